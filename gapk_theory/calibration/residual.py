"""Fit the extended model's two polynomials to what the closed form leaves unexplained.

They are fitted first to CAMB, whose runs are cheap and many. CLASS's are those plus a
fit to the difference, which is small but for its approximation of neutrinos as a fluid.
Leave out the difference's terms with neutrinos, and it is CLASS with exact ones.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..formulas.grid import GROWTH_NODES, GROWTH_X, NODES, grid
from ..formulas.residual import MOMENTS, SHAPES
from ..formulas.weights import PREFIXES
from .codes import REDSHIFTS
from .polynomials import largest_terms
from .ridge import fit_columns
from .runs import Run
from .targets import Model

#: Runs with spectra, each with the error that is tolerated in it, in any one unit.
Weighted = Sequence[tuple[Run, float]]

# The change with time is measured from this redshift, where dark energy and radiation
# both matter little.
_ANCHOR = list(REDSHIFTS).index(2.0)
# How much each redshift counts.
_TIME_WEIGHTS = np.where(REDSHIFTS > 3, 0.5, 1.0)
# The expected size of a term is the product of these, one for each of its factors.
_TRANSFER_SIZES = {
    **{"b": 0.45, "m": 0.55, "f_b": 0.4, "N": 0.22, "Y": 0.04, "alpha": 0.09},
    **{"f_nu": 0.3, "K": 0.035, "reio": 0.05, "dark": 0.02},
    **{name: 0.7 * 0.55**n for n, name in enumerate(MOMENTS)},
    "nu_light": 0.015,
    "states": 0.04,
}
_GROWTH_SIZES = {
    **{"b": 0.12, "m": 0.45, "f_b": 0.15, "N": 0.1, "f_nu": 0.25, "time": 0.45},
    **{"reio": 0.05, "late": 0.3, "dark": 0.01},
    **{name: 0.9 * 0.65**n for n, name in enumerate(MOMENTS)},
    "nu_light": 0.03,
    "states": 0.01,
}
_TRANSFER_TERMS = largest_terms(_TRANSFER_SIZES, 448)
_GROWTH_TERMS = largest_terms(_GROWTH_SIZES, 176)


class _Polynomials(NamedTuple):
    """Weights for the terms times their sizes, with axes (term, node)."""

    transfer: Array
    growth: Array


def _on_growth_nodes(change: Array) -> Array:
    """Return the values at the growth nodes whose spline best fits ``change``.

    Its last axis is the nodes, and NaN at the ends. So is the result's, past the data.
    """
    nodes = grid()
    known = np.isfinite(change.reshape(-1, NODES)[0])
    weight = np.sqrt(np.gradient(nodes.log_x))[known]
    spline = nodes.from_growth[:, known] * weight
    # A slight stiffness decides the nodes that the data hardly reach.
    bends = 0.01 * np.diff(np.eye(GROWTH_NODES), 2)
    projection = np.linalg.solve(spline @ spline.T + bends @ bends.T, spline)
    low, high = nodes.x[known][[0, -1]]
    reached = (low / 1.5 < GROWTH_X) & (2.5 * high > GROWTH_X)
    return np.where(reached, (change[..., known] * weight) @ projection.T, np.nan)


def _fit_growth(design: Array, misfits: Array, trust: Array) -> Array:
    """Fit the change with time of cold matter, and how all matter differs from it."""
    cold, total = misfits[:, 0], misfits[:, 1]
    changes = np.stack([cold - cold[:, _ANCHOR, None], total - cold], axis=2)
    targets = np.concatenate([_on_growth_nodes(change) for change in changes])
    runs = np.repeat(np.arange(len(trust)), len(REDSHIFTS))
    weight = np.outer(trust, _TIME_WEIGHTS).reshape(-1, 1)
    design = design * weight
    of_cold = fit_columns(design, targets[:, 0] * weight, runs)
    # All matter differs from cold matter only by terms that vanish with the masses.
    of_total, massive = of_cold.copy(), _GROWTH_TERMS.massive
    if design[:, massive].any():
        of_total[massive] += fit_columns(
            design[:, massive], targets[:, 1] * weight, runs
        )
    return np.hstack([of_cold, of_total])


def _fit(model: Model, data: Weighted) -> tuple[_Polynomials, Array]:
    """Fit what ``model`` leaves. Also return the weighted design of ln T."""
    found = [model.misfit(run, ("cold", "total"), len(REDSHIFTS)) for run, _ in data]
    values, misfits = (np.array(part) for part in zip(*found, strict=True))
    trust = np.array([1 / tolerance for _, tolerance in data])
    design = _GROWTH_TERMS.design(np.concatenate(values))
    growth = _fit_growth(design, misfits, trust)
    # T takes the mean over time of what is left, and so any steady error of the growth.
    grown = (design @ growth[:, :GROWTH_NODES]) @ grid().from_growth
    left = misfits[:, 0] - grown.reshape(len(data), -1, NODES)
    steady = np.average(left, axis=1, weights=_TIME_WEIGHTS**2) * trust[:, None]
    design = _TRANSFER_TERMS.design(values[:, 0]) * trust[:, None]
    transfer = fit_columns(design, steady, np.arange(len(data)))
    return _Polynomials(transfer, growth), design


def _arrays(reference: str, found: _Polynomials, design: Array) -> dict[str, Array]:
    """Return a reference's arrays; ``design`` has the cosmologies that choose the shapes."""
    spread = (design @ found.transfer).T
    shapes = np.linalg.eigh(spread @ spread.T)[1][:, : -SHAPES - 1 : -1].T
    prefix = PREFIXES[reference]
    return {
        f"{prefix}transfer_weights": shapes @ found.transfer.T * _TRANSFER_TERMS.sizes,
        f"{prefix}transfer_shapes": shapes,
        f"{prefix}growth_weights": found.growth.T * _GROWTH_TERMS.sizes,
    }


def fit(about: Mapping[str, Any], camb: Weighted, classy: Weighted) -> dict[str, Array]:
    """Return the arrays of the polynomials, for each reference.

    Args:
        about: The record of the coefficients file, with its formulas and domains.
        camb, classy: The runs of each code.
    """
    arrays = {
        "transfer_terms": _TRANSFER_TERMS.table,
        "growth_terms": _GROWTH_TERMS.table,
    }
    nothing = _Polynomials(
        np.zeros((len(_TRANSFER_TERMS.sizes), NODES)),
        np.zeros((len(_GROWTH_TERMS.sizes), 2 * GROWTH_NODES)),
    )
    for reference in PREFIXES:
        arrays |= _arrays(reference, nothing, nothing.transfer.T)
    base, camb_design = _fit(Model(about, arrays, "camb"), camb)
    for reference in PREFIXES:
        arrays |= _arrays(reference, base, camb_design)
    extra, class_design = _fit(Model(about, arrays, "class"), classy)
    # The base goes on as it is stored, with its few shapes, since the difference is from that.
    shapes = arrays["camb_transfer_shapes"]
    stored = base.transfer @ shapes.T @ shapes
    for reference, neutrinos in (("class", True), ("exact", False)):
        in_transfer = (neutrinos | ~_TRANSFER_TERMS.massive)[:, None]
        in_growth = (neutrinos | ~_GROWTH_TERMS.massive)[:, None]
        total = _Polynomials(
            stored + extra.transfer * in_transfer,
            base.growth + extra.growth * in_growth,
        )
        arrays |= _arrays(reference, total, class_design)
    return arrays
