"""Fit the corrections for early times, the velocities and the Weyl potential."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.interpolate import BSpline, CubicSpline

from ..background.friedmann import backgrounds
from ..core.arrays import Array
from ..formulas.early import (
    FIRST_EARLY_SPLINE,
    MAX_FIELD_Z,
    SPLINES,
    Correction,
    clocks,
)
from ..formulas.grid import NODES, grid
from ..formulas.residual import MOMENTS
from ..spectra.fields import FIELDS
from .codes import ALL_REDSHIFTS, RATIOS
from .polynomials import largest_terms
from .residual import Weighted
from .ridge import ridge
from .runs import Run
from .samples import K_MAX_FULL
from .targets import Model

_SIZES = {
    **{"b": 0.35, "m": 0.55, "f_b": 0.35, "N": 0.2, "Y": 0.04, "alpha": 0.06},
    **{"f_nu": 0.2, "K": 0.01, "reio": 0.06, "dark": 0.01},
    **{name: 0.45 * 0.6**n for n, name in enumerate(MOMENTS)},
    "nu_light": 0.01,
    "states": 0.02,
}
_TERMS = largest_terms(_SIZES, 240)
# The numbers of amplitudes and of shapes: for CAMB, and for what is added to that.
_RANKS = {"camb": (28, 36), "class": (20, 28), "comoving": (8, 10)}
# The times at which the B-splines are fitted, and their values there.
_TIMES = np.linspace(0, SPLINES - 3, 4 * (SPLINES - 3) + 1)
_BASIS = BSpline.design_matrix(_TIMES, np.arange(-3.0, SPLINES + 1), 3).toarray()
# Errors before z = 100 count for less, down to a tenth at recombination.
_IMPORTANCE = np.interp(np.arange(SPLINES), [13, 22], [1.0, 0.1])[:, None]


def _is_deep(run: Run) -> bool:
    return bool(run.k[-1] > K_MAX_FULL / 2)


def _continued(misfit: Array, slope_lasts: float) -> Array:
    """Fill the NaN at the ends of the nodes: level below, and levelling off above."""
    log_x = grid().log_x
    first, last = np.flatnonzero(np.isfinite(misfit[0]))[[0, -1]]
    held = misfit[:, np.clip(np.arange(NODES), first, last)]
    slope = (misfit[:, last] - misfit[:, last - 1]) / (log_x[last] - log_x[last - 1])
    beyond = -np.expm1(-np.maximum(log_x - log_x[last], 0))
    return held + slope_lasts * np.outer(slope, beyond)


def _splined(run: Run, misfit: Array, inverse: Array) -> Array:
    """Turn the first axis of ``misfit`` from the run's redshifts into B-splines."""
    times = clocks(backgrounds(run.cosmology.rows[None])[0], run.z[: len(misfit)])
    resample = CubicSpline(times, np.eye(len(times)))(np.minimum(_TIMES, times[-1]))
    # Only the baryons' pressure still rises at the end of a run, and only of a deep one.
    return (inverse @ resample) @ _continued(misfit, _is_deep(run))


def _compressed(design: Array, targets: Array, ranks: tuple[int, int]) -> Correction:
    """Fit targets with axes (run, spline, node); both arrays are weighted by run."""
    amplitudes, count = ranks
    importance = _IMPORTANCE[-targets.shape[1] :]
    rows = (targets * importance).reshape(-1, NODES)
    shapes = np.linalg.eigh(rows.T @ rows)[1][:, : -count - 1 : -1].T
    reduced = (rows @ shapes.T).reshape(len(targets), -1)
    patterns = np.linalg.svd(reduced, full_matrices=False)[2][:amplitudes]
    weights = ridge(design, reduced @ patterns.T, np.arange(len(design)))
    core = patterns.reshape(len(patterns), -1, count) / importance
    return Correction(weights.T * _TERMS.sizes, core.swapaxes(0, 1), shapes)


def _fit(model: Model, data: Weighted, field: str, layer: str) -> Correction:
    """Fit what ``model`` leaves of one field."""
    times = int((MAX_FIELD_Z.get(field, np.inf) >= ALL_REDSHIFTS).sum())
    inverse = np.linalg.pinv(_BASIS[:, 0 if field in RATIOS else FIRST_EARLY_SPLINE :])
    values, targets, reaches = [], [], []
    for run, tolerance in data:
        variables, (misfit,) = model.misfit(run, (field,), times)
        values.append(variables[0])
        targets.append(_splined(run, misfit, inverse) / tolerance)
        reaches.append(np.flatnonzero(np.isfinite(misfit[0]))[-1])
    tolerances = np.array([[tolerance] for _, tolerance in data])
    design, wanted = _TERMS.design(np.array(values)) / tolerances, np.array(targets)
    # The few deep runs say how the others go on past their ends.
    deep = np.array([_is_deep(run) for run, _ in data])
    if deep.any():
        weights, core, shapes = _compressed(design[deep], wanted[deep], _RANKS[layer])
        for i in np.flatnonzero(~deep):
            tail = (weights / _TERMS.sizes) @ design[i] @ core @ shapes[:, reaches[i] :]
            wanted[i, :, reaches[i] :] += tail - tail[:, :1]
    return _compressed(design, wanted, _RANKS[layer])


def _named(name: str, correction: Correction) -> dict[str, Array]:
    return {f"{name}_{part}": array for part, array in correction._asdict().items()}


def fit(
    about: Mapping[str, Any],
    polynomials: Mapping[str, Array],
    camb: Weighted,
    classy: Weighted,
) -> dict[str, Array]:
    """Return the arrays of the corrections.

    Args:
        about: The record of the coefficients file, with its formulas and domains.
        polynomials: The result of `residual.fit`.
        camb, classy: The full runs of each code.
    """
    arrays = {"correction_terms": _TERMS.table}

    def model(reference: str, synchronous: bool = True) -> Model:
        return Model(about, {**polynomials, **arrays}, reference, synchronous)

    for field in FIELDS:
        arrays |= _named(f"camb_{field}", _fit(model("camb"), camb, field, "camb"))
        extra = _fit(model("class"), classy, field, "class")
        arrays |= _named(f"class_{field}", extra)
        massless = extra._replace(weights=extra.weights * ~_TERMS.massive)
        arrays |= _named(f"exact_{field}", massless)
        if field not in RATIOS:
            gauge = _fit(model("class", synchronous=False), classy, field, "comoving")
            arrays |= _named(f"comoving_{field}", gauge)
    return arrays
