"""The haloes of every version of HMcode: how many there are, and their sizes.

They are Sheth and Tormen's, with the concentrations of Bullock et al., as in Eq. 20-22 of
Mead et al. (2021, arXiv:2009.01858). Lengths are in Mpc/h.
"""

import math

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.jit import inline, kernel
from ...core.lanes import WIDTH, Lanes
from ...core.rows import read, write
from ...core.vector_math import exp, log
from .collapse import LOG_GROWTH, TIME_STEP, on_line, step_at_growth
from .linear_field import COLD, OF_HALOES, Field
from .matter import log_radius_of
from .recipes import Recipe
from .spheres import TOP_HATS
from .tables import (
    LOG_RADII,
    MARGIN,
    RADII,
    RADIUS_STEP,
    STEPS_PER_HUNDREDFOLD_MASS,
    crossing,
    fill_slope,
    value_at,
)

#: The rows of a population, which has a column for each mass: its part of the one-halo
#: term at k = 0, in (Mpc/h)^3; ln nu, for nu = delta_c / sigma; ln r_v; and ln(c / B).
WEIGHT, LOG_HEIGHT, LOG_RADIUS, LOG_CONCENTRATION, _ROWS = range(5)
#: The number of columns. The last few have no weight.
MASSES = 6 * WIDTH
# A halo's formation time needs the table's radius for 1% of its mass.
_LIGHTEST = STEPS_PER_HUNDREDFOLD_MASS
_LOG_RADII = LOG_RADII[_LIGHTEST] + RADIUS_STEP * np.arange(MASSES)
#: The volume from which each halo collapses.
VOLUMES = 4 * math.pi / 3 * np.exp(3 * _LOG_RADII)
_SHELLS = RADIUS_STEP * VOLUMES * (np.arange(MASSES) < RADII - MARGIN - _LIGHTEST)
# The heaviest halo must be at least this rare, for the sum over masses to be complete.
_MIN_TOP_HEIGHT = 4.0
# Delta_v is usually 178 or more. Where its fit falls to this, it is about to cross 0.
_MIN_OVERDENSITY = 20.0
# The floor on concentrations is rounded over this range of ln sigma.
_FLOOR_WIDTH = 0.05

#: What may be wrong with a population: the message and the limit of a `DomainError`.
FAULTS = (
    (
        "HMcode's fits to spherical collapse fail in this cosmology.",
        f"HMcode's Delta_v > {_MIN_OVERDENSITY:g}",
    ),
    (
        "HMcode has no answer: the amplitude makes haloes of over 300 Mpc/h.",
        "haloes below 300 Mpc/h",
    ),
)
NO_FAULT, _NO_COLLAPSE, _TOO_HEAVY = range(-1, 2)


@inline
def _sheth_tormen(log_height: Lanes) -> Lanes:
    """Return the share of the mass in haloes, for each unit of ln nu."""
    log_scaled = math.log(0.707) + 2 * log_height
    rarity = min(exp(log_scaled) / 2, 500.0)
    return 0.21616 * (1 + exp(-0.3 * log_scaled)) * exp(log_height - rarity)


@inline
def _growth_since_formation(log_height: float) -> float:
    """Return ln(g / g_formed), given ln nu of the 1% of a halo that formed first.

    A halo forms when that part collapses, or now if it has not. The corner which this
    makes in c(M) is rounded, keeping its area, so that a sum over few masses is smooth.
    """
    t = log_height * (-1 / _FLOOR_WIDTH)
    if not abs(t) <= 7:
        return _FLOOR_WIDTH * max(t, 0.0)
    below = 0.5 * math.erfc(-t / math.sqrt(2))
    return _FLOOR_WIDTH * (t * below + exp(-t * t / 2) / math.sqrt(8 * math.pi))


@inline
def _fill_population(
    row: Array, log_sigma: Array, slope: Array, log_growth: Array, out: Array
) -> None:
    """Work out the haloes of the `Field` ``row``. ``slope`` is that of ``log_sigma``."""
    field = Field(row)
    log_threshold, shrink = log(field.threshold), log(field.overdensity) / 3
    for i in range(0, MASSES, WIDTH):
        log_height = log_threshold - read(log_sigma, i + _LIGHTEST, WIDTH)
        span = abs(read(slope, i + _LIGHTEST - MARGIN, WIDTH))
        write(
            out, (WEIGHT, i), read(_SHELLS, i, WIDTH) * _sheth_tormen(log_height) * span
        )
        write(out, (LOG_HEIGHT, i), log_height)
        write(out, (LOG_RADIUS, i), read(_LOG_RADII, i, WIDTH) - shrink)
    now, formed = on_line(log_growth, field.step), field.step
    for i in range(MASSES):
        since = _growth_since_formation(log_threshold - log_sigma[i])
        guess, formed = int(formed), field.step
        if since != 0:
            formed = step_at_growth(log_growth, now - since, guess)
        out[LOG_CONCENTRATION, i] = TIME_STEP * (formed - field.step) + field.dolag


@inline
def _set_collapse_scale(
    bg: Array, rules: Array, row: Array, log_sigma: Array, slope: Array
) -> None:
    """Set the last three of a `Field`. As in CAMB, n_eff is kept from n_s - 4 to n_s."""
    field, recipe, tilt = Field(row), Recipe(rules), Background(bg).n_s
    lightest = (
        log_radius_of(bg, recipe.lightest_halo) - LOG_RADII[MARGIN]
    ) / RADIUS_STEP
    level = log(field.threshold)
    place = crossing(log_sigma[MARGIN : RADII - MARGIN], level)
    field.log_radius = LOG_RADII[MARGIN] + RADIUS_STEP * place
    if not recipe.needs_collapse:
        place = max(place, lightest)
    index = -3 - 2 * value_at(slope[: RADII - 2 * MARGIN], place)
    field.n_eff = min(max(index, tilt - 4), tilt)
    field.excess = value_at(log_sigma[:RADII], lightest + MARGIN) - level


@kernel
def populate(
    bgs: Array, recipe: Array, history: Array, fields: Array, log_sigma: Array
) -> tuple[Array, int]:
    """Return the haloes, with axes (cosmology, node, `WEIGHT` and so on, mass).

    The second result is `NO_FAULT`, or the number of one of the `FAULTS`.

    Args:
        bgs: A `Background` row for each cosmology.
        recipe: A `Recipe` row.
        history, fields, log_sigma: From `linear_fields`, once a version has set its part.
    """
    out = np.empty((len(bgs), fields.shape[1], _ROWS, MASSES))
    slope = np.empty(TOP_HATS - 2 * MARGIN)
    for b in range(len(bgs)):
        for n in range(fields.shape[1]):
            row, field, counted = (
                fields[b, n],
                Field(fields[b, n]),
                log_sigma[b, n, OF_HALOES],
            )
            sound = math.isfinite(field.dolag + history[b, LOG_GROWTH, 0] + counted[0])
            if not (
                sound
                and field.threshold > 0
                and _MIN_OVERDENSITY < field.overdensity < math.inf
            ):
                return out, _NO_COLLAPSE
            if field.threshold < _MIN_TOP_HEIGHT * exp(counted[RADII - 1]):
                return out, _TOO_HEAVY
            fill_slope(counted, slope)
            _fill_population(row, counted, slope, history[b, LOG_GROWTH], out[b, n])
            fill_slope(log_sigma[b, n, COLD], slope)
            _set_collapse_scale(bgs[b], recipe, row, log_sigma[b, n, COLD], slope)
    return out, NO_FAULT
