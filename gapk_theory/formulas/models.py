"""The choices of `model`: each is a transfer function on the nodes, and a domain."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..background.cosmology import (
    MAX_SPECIES,
)
from ..background.domain import EARLY_DARK_ENERGY, Domain
from ..background.friedmann import Background, evolves_as_last
from ..core.arrays import Array
from ..core.constants import EV_PER_OMEGA_NU
from ..core.errors import DomainError
from ..core.jit import kernel
from ..core.lanes import WIDTH
from ..core.rows import read, read_some, write, write_some
from ..core.vector_math import all_finite
from . import baseline_tables
from .closed_form import closed_horizon, fill_log_transfer
from .coefficients import Coefficients
from .early import MAX_EARLY_Z
from .grid import NODES, Grid, grid
from .history import wiggle_scale
from .residual import VARIABLES, correct_transfer, fill_variables
from .thermal import helium
from .weights import Residual

_N_VARIABLES = len(VARIABLES)
MODELS = ("extended", "closed_form", "published", "eisenstein_hu", "bbks")
# The highest redshift of a spectrum. The baselines end only with the growth equation.
_MAX_Z = dict.fromkeys(MODELS[:3], 10.0) | dict.fromkeys(MODELS[3:], 200.0)

#: What a formula that knows nothing of helium or alpha can stand for.
STANDARD_ATOMS = {"YHe": (0.23, 0.26), "varying_alpha": (1.0, 1.0)}
#: What one that knows nothing of radiation or early dark energy can stand for, too.
STANDARD_RADIATION = {"N_eff": (3.03, 3.06), EARLY_DARK_ENERGY: (0.0, 1e-3)}
_DOMAINS = {
    "published": Domain(
        "the published spectrum",
        {
            "omega_b": (0.0214, 0.0234),
            "omega_b + omega_cdm": (0.13, 0.15),
            "m_nu": (0.0, 0.15),
            "T_cmb": (2.72, 2.73),
            **STANDARD_RADIATION,
            **STANDARD_ATOMS,
        },
    ),
    "eisenstein_hu": Domain("the Eisenstein-Hu spectrum", STANDARD_ATOMS),
    "bbks": Domain("the BBKS spectrum", STANDARD_ATOMS),
}


def max_redshift(model: str, coefficients: Coefficients) -> float:
    """Return the highest redshift of a ``model``'s spectrum.

    The extended model reaches early times only if ``coefficients`` has weights for them.
    """
    if model == "extended" and not coefficients.weights.first_format:
        return MAX_EARLY_Z
    return _MAX_Z[model]


def spectrum_domain(model: str, coefficients: Coefficients) -> Domain:
    """Return the domain of a ``model``'s spectrum.

    Those of the extended model and the closed form come from ``coefficients``.
    """
    return _DOMAINS.get(model) or coefficients.domains[model]


@dataclass(slots=True)
class Transfer:
    """ln T of each cosmology, on ``nodes`` in x = k ``scale``.

    ``variables`` are those of the calibrated residual, for the model that has one.
    """

    scale: Array
    nodes: Grid
    log_transfer: Array
    variables: Array | None = None


@kernel
def closed_forms(
    bgs: Array,
    bbn: Array,
    drag: Array,
    formula: Array,
    x: Array,
    wiggly: bool,
    as_fluid: bool,
    terms: Array | None,
    weights: Any,
    shapes: Any,
) -> tuple[Array, Array, Array]:
    """Evaluate the closed form for each cosmology.

    Args:
        bgs: A `Background` row for each cosmology.
        bbn, drag, formula: `Coefficients.transfer_formulas`, of helium, z_d and the slots.
        x: The `NODES` values of k times the scale, ascending.
        wiggly: If false, give ln T_nw, with no residual.
        as_fluid: Whether the variables follow CLASS's approximation of neutrinos as a
            fluid.
        terms, weights, shapes: `Residual.transfer`, for the extended model, whose scale is
            the integral for r_d. With None, it is the closed form of that too.

    Returns:
        The scale, in Mpc; ln T, with axes (cosmology, node); and the residual's variables,
        with a row for each cosmology.
    """
    scale, table = np.empty(len(bgs)), np.empty((len(bgs), NODES))
    variables, y_he = np.empty((len(bgs), _N_VARIABLES)), 0.0
    for b in range(len(bgs)):
        bg = bgs[b]
        if evolves_as_last(bgs, b):
            scale[b] = scale[b - 1]
            write(table, (b, 0), read(table, (b - 1, 0), NODES))
        else:
            y_he = helium(bg, bbn)
            if terms is None:
                scale[b] = closed_horizon(bg, formula)
            if terms is not None:
                scale[b] = wiggle_scale(bg, y_he, drag)
            fill_log_transfer(bg, scale[b], formula, x, table[b], wiggly)
        fill_variables(bg, y_he, as_fluid, variables[b])
    if terms is not None and wiggly:
        correct_transfer(table, variables, terms, weights, shapes)
    return scale, table, variables


@cache
def _smoother() -> Array:
    from ..dewiggle import smoother

    return np.ascontiguousarray(smoother(grid().x).T)


def smooth_part(table: Array) -> Array:
    """Take the wiggles out of ``table``, a correction whose last axis is the nodes."""
    return table.dot(_smoother())


def _evolved(
    bgs: Array,
    coefficients: Coefficients,
    residual: Residual,
    extended: bool,
    wiggly: bool,
) -> Transfer:
    nodes = grid()
    weights = residual.transfer if extended else (None, None, None)
    scale, table, variables = closed_forms(
        bgs,
        *coefficients.transfer_formulas,
        nodes.x,
        wiggly,
        residual.as_fluid,
        *weights,
    )
    if extended:
        return Transfer(scale, nodes, table, variables)
    _add_neutrino_mass_gain(table, bgs, nodes.x, scale)
    return Transfer(scale, nodes, table)


@kernel
def _add_neutrino_mass_gain(table: Array, bgs: Array, x: Array, scale: Array) -> None:
    """Add the change of ln T on scales beyond the neutrinos' longest free path.

    There they count in the Poisson factor from the start, while the growth equation
    sees them only once they are slow. The extended model's residual holds this itself;
    the three numbers here are matched to it for masses up to 0.15 eV.
    """
    for b in range(len(bgs)):
        cosmo = Background(bgs[b])
        cold = cosmo.omega_b + cosmo.omega_cdm
        for i in range(MAX_SPECIES):
            mass = cosmo.nu_mass[i]
            gain = math.log1p(mass * cosmo.nu_count[i] / (EV_PER_OMEGA_NU * cold))
            x_slow = (0.0045 + 0.026 * mass) * math.sqrt(cold) * scale[b]
            for j in range(0, len(x) if mass > 0 else 0, WIDTH):
                loss = 1.27 * gain / (1 + (read_some(x, j, WIDTH) / x_slow) ** 2)
                write_some(table, (b, j), read_some(table, (b, j), WIDTH) - loss)


def transfer(
    model: str,
    bgs: Array,
    coefficients: Coefficients,
    residual: Residual,
    wiggly: bool = True,
) -> Transfer:
    """Tabulate a model's T. The caller checks the domain.

    Args:
        model: One of `MODELS`.
        bgs: A `Background` row for each cosmology.
        coefficients: The formulas.
        residual: The extended model's weights, from the same file.
        wiggly: If false, give only the formula's smooth part.
    """
    if model in ("extended", "closed_form"):
        return _evolved(bgs, coefficients, residual, model == "extended", wiggly)
    # The published patches are narrower than a wiggle.
    nodes = grid(3)
    scale, table = baseline_tables.tabulated(model, bgs, nodes.x, wiggly)
    if not all_finite(table):
        raise DomainError(f"The {model} formula has no value here.")
    _add_neutrino_mass_gain(table, bgs, nodes.x, scale)
    return Transfer(scale, nodes, table)


def without_wiggles(
    model: str,
    whole: Transfer,
    bgs: Array,
    coefficients: Coefficients,
    residual: Residual,
) -> Array:
    """Return ln T_nw on the nodes, with the smooth part of any residual.

    Args:
        model, bgs, coefficients, residual: As for `transfer`.
        whole: Its result, with the wiggles.
    """
    smooth = transfer(model, bgs, coefficients, residual, wiggly=False).log_transfer
    if whole.variables is not None:
        smooth += smooth_part(whole.log_transfer - smooth)
    return smooth
