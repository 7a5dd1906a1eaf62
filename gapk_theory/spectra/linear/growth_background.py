"""The time steps of the growth equation, and its factors that do not depend on scale."""

import math

import numpy as np

from ...background.cosmology import MAX_SPECIES
from ...background.friedmann import Background, densities_of
from ...core.arrays import Array
from ...core.constants import H100, T_CMB
from ...core.jit import inline, kernel
from ...core.lanes import PART
from ...core.rows import lane, read_some, total, write_some
from ...core.vector_math import exp

_STEPS = 16
# ln a = -(LATE v + EARLY v^3), with v even from 1 to 0: short steps for dark energy.
_LATE, _EARLY = 2.4, 4.5
# Only so many of the last steps are ever divided. The others must stay: the residual
# has learnt the neutrinos' error in them.
_LATE_STEPS = 11
# Between these values of `roughness`, the result goes over to that of steps half as long.
_SMOOTH, _ROUGH = 0.2, 0.28
# Over a half step as long as this, even a mild change spoils the growth rate.
_LONG = 0.15
# An expansion that is still rough after so many halvings has all but stopped.
_MAX_LEVEL = 8
# Format 1 halves any step that changes by more than the first, up to so many steps.
_FIRST_MAX_CHANGE, _FIRST_MAX_STEPS = 0.4, 200
#: (c_Gamma c_s)^2 of the PPF scheme, at CLASS's and CAMB's defaults.
PPF_SPEED_SQUARED = 0.16
# A slow neutrino gas has the sound speed sqrt((5/9) <v^2>) = 2.68 T / m.
_NU_SPEED_SQUARED = 2.68**2

#: The rows of `growth_factors`, which has a column for each half step:
#: ln a; a / (a + offset); 2 + H'/H; (3/2) Omega_cb (a + offset) / a; (aH)^-2;
#: -(3/2)(1 + w) Omega_de; and (9/2) Omega_m + 3 Omega_k.
LOG_A, SHARE, FRICTION, COLD_SOURCE, HORIZON, DARK_SOURCE, INERTIA = range(7)
#: Then, for each neutrino species, its matter over the cold matter, and (c_s / aH)^2.
NU_WEIGHT = INERTIA + 1
NU_PRESSURE = NU_WEIGHT + MAX_SPECIES


@kernel
def _factors(bg: Array, ends: Array) -> tuple[Array, float]:
    """Return `growth_factors` for steps with these ends in ln a."""
    cosmo = Background(bg)
    out = np.empty((NU_PRESSURE + MAX_SPECIES, 2 * len(ends) - 1))
    out[LOG_A, 0] = ends[0]
    for s in range(1, len(ends)):
        out[LOG_A, 2 * s - 1], out[LOG_A, 2 * s] = (ends[s - 1] + ends[s]) / 2, ends[s]
    cold, curvature = cosmo.omega_b + cosmo.omega_cdm, cosmo.Omega_k * cosmo.h**2
    offset = 0.0
    for t in range(0, out.shape[1], PART):
        log_a = read_some(out, (LOG_A, t), PART)
        a = exp(log_a)
        rho = densities_of(bg, a, log_a)
        if t == 0:
            matter = cold * a + rho.nu_matter[0] + rho.nu_matter[1] + rho.nu_matter[2]
            radiation = rho.total - rho.dark - curvature * a * a - matter
            offset = lane(2 / 3 * a * radiation / matter, 0)
        inverse, one_plus_w = 1 / rho.total, 1 + cosmo.w0 + cosmo.wa * (1 - a)
        horizon = a * a * inverse * (1 / H100**2)
        inertia = (4.5 * cosmo.omega_m + 3 * curvature * a) * a * inverse
        write_some(out, (SHARE, t), a / (a + offset))
        write_some(out, (FRICTION, t), 0.5 * rho.slope * inverse)
        write_some(out, (COLD_SOURCE, t), 1.5 * cold * (a + offset) * inverse)
        write_some(out, (HORIZON, t), horizon)
        write_some(out, (DARK_SOURCE, t), -1.5 * one_plus_w * rho.dark * inverse)
        write_some(out, (INERTIA, t), inertia)
        for i in range(species_count(bg)):
            slowness = cosmo.nu_coldness[i] ** 2 / _NU_SPEED_SQUARED
            write_some(out, (NU_WEIGHT + i, t), rho.nu_matter[i] / (cold * a))
            write_some(out, (NU_PRESSURE + i, t), horizon / (3 + slowness * a * a))
    return out, offset


@inline
def species_count(bg: Array) -> int:
    """Return how many of the species of ``bg`` reach the last one that has a mass."""
    count = MAX_SPECIES
    while count > 0 and Background(bg).nu_massless[count - 1] == 0:
        count -= 1
    return count


@inline
def roughness(log_a: Array, friction: Array, long: float) -> float:
    """Return about the largest change of the expansion in one interval of ``log_a``.

    ``friction`` is 2 + H'/H. Intervals beyond ``long`` count for much more. Unlike a
    maximum, the result is smooth in the parameters.
    """
    summed = 0.0
    for t in range(0, len(log_a) - 1, PART):
        before, after = read_some(friction, t, PART), read_some(friction, t + 1, PART)
        step = read_some(log_a, t + 1, PART) - read_some(log_a, t, PART)
        # Where H'/H is large, what counts is its change by a share of itself.
        change = (after - before) ** 2 / (1 + (before - 0.5) ** 2 / 16)
        beyond = ((after - 0.5) * step) ** 2
        summed += total(((change + beyond) * (1 + (step / long) ** 6)) ** 4)
    return math.sqrt(math.sqrt(math.sqrt(summed)))


@kernel
def _step_ends(bg: Array, parts: int) -> Array:
    """Return the ends of the steps in ln a, with each late one in so many ``parts``."""
    early = _EARLY - math.log(Background(bg).T_cmb / T_CMB)
    first_late = _STEPS - _LATE_STEPS
    ends = np.empty(first_late + _LATE_STEPS * parts + 1)
    for s in range(len(ends)):
        place = s if s < first_late else first_late + (s - first_late) / parts
        v = 1 - place / _STEPS
        ends[s] = -v * (_LATE + early * v * v)
    return ends


@inline
def _expands(factors: Array) -> bool:
    """Tell whether H^2 is positive at every half step."""
    expands = True
    for t in range(factors.shape[1]):
        expands &= factors[HORIZON, t] > 0
    return expands


@kernel
def _first_format_factors(bg: Array) -> tuple[Array, float]:
    """Return the factors and offset for format 1, whose steps are halved one by one."""
    ends = _step_ends(bg, 1)
    while True:
        factors, offset = _factors(bg, ends)
        log_a, friction = factors[LOG_A], factors[FRICTION]
        finer, count = np.empty(len(log_a)), 1
        finer[0] = log_a[0]
        for t in range(0, len(log_a) - 1, 2):
            largest = 0.0
            for half in (t, t + 1):
                change = friction[half + 1] - friction[half]
                beyond = (friction[half + 1] - 0.5) * (log_a[half + 1] - log_a[half])
                largest = max(largest, abs(change), 2 * abs(beyond))
            if not largest < _FIRST_MAX_CHANGE:
                finer[count] = log_a[t + 1]
                count += 1
            finer[count] = log_a[t + 2]
            count += 1
        if not _expands(factors) or count > _FIRST_MAX_STEPS:
            return factors, math.nan
        if count == len(ends):
            return factors, offset
        ends = finer[:count]


@kernel
def growth_factors(
    bg: Array, level: int, first_format: bool | None
) -> tuple[Array, float, float]:
    """Return the factors of the growth equation that do not depend on scale.

    Args:
        bg: A `Background` row.
        level: How many times the late steps are halved.
        first_format: True for the steps of a file of format 1, at level 0; else None,
            so that they are not even compiled.

    Returns:
        The factors; offset = (2/3) a_eq, which is NaN with no big bang; and the share
        of the result, from 0 to 1, that must come from the next level.
    """
    if first_format is not None:
        factors, offset = _first_format_factors(bg)
        return factors, offset, 0.0
    factors, offset = _factors(bg, _step_ends(bg, 1 << level))
    if level > _MAX_LEVEL or not _expands(factors):
        return factors, math.nan, 0.0
    late = 2 * (_STEPS - _LATE_STEPS)
    rough = roughness(factors[LOG_A, late:], factors[FRICTION, late:], _LONG)
    t = min(max((rough - _SMOOTH) / (_ROUGH - _SMOOTH), 0.0), 1.0)
    return factors, offset, t * t * (3 - 2 * t)
