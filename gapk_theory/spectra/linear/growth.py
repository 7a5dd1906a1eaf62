"""The scale-dependent growth D(k, a), from recombination to today.

With ' = d / d ln a, and V the cold matter's velocity divergence over -aH:

    D' = V
    V' = -(2 + H'/H) V + S D,    S = (3/2) mu (Omega_cb + sum of Omega_nu R)
    R'' = -(2 + H'/H + 2 V/D) R' + S (1 - R) - (c_s k / aH)^2 R

R is a neutrino fluid's contrast over the cold one, and mu is the strength of gravity
(Eq. 68-69). D is a + (2/3) a_eq until neutrino masses, curvature or dark energy matter.
The unknowns are d = D / (a + offset) and v = V / a, which are constant till then.
Runge-Kutta steps advance them; R is stiff, and takes implicit ones.

Dark energy is smooth here, and `dark_energy` adds its perturbations. Only for a file of
format 1 are that module's PPF equations solved here instead, for g = -E / a.
"""

import math
from typing import Any

import numpy as np

from ...background.friedmann import (
    Background,
    curvature_of,
    densities_of,
    evolves_as_last,
)
from ...core.arrays import Array
from ...core.jit import inline, kernel
from ...core.lanes import Lanes
from ...core.rows import read, repeat, write
from ...core.vector_math import exp, log
from ...formulas.grid import GROWTH_NODES, GROWTH_X
from .growth_background import (
    COLD_SOURCE,
    DARK_SOURCE,
    FRICTION,
    HORIZON,
    INERTIA,
    LOG_A,
    NU_PRESSURE,
    NU_WEIGHT,
    PPF_SPEED_SQUARED,
    SHARE,
    growth_factors,
    species_count,
)

#: The axis of `growth` after redshift.
COLD, ALL_MATTER = range(2)

_N = GROWTH_NODES
# The rows of a neutrino fluid's state: R, R', and both of them half a step earlier.
_R, _R_SLOPE, _LAST_R, _LAST_SLOPE, _FLUID_ROWS = range(5)


@inline
def _gravity(
    factors: Array, mu: Array | None, origin: tuple[int, int], t: int
) -> Lanes:
    """Return the source of growth at half step t, as if R were 0."""
    source = repeat(factors[COLD_SOURCE, t], _N)
    if mu is not None:
        source *= read(mu, (origin[0], origin[1] + t, 0), _N)
    return source


@inline
def _advance_neutrinos(
    fluid: Array,
    factors: Array,
    i: int,
    t: int,
    pulls: tuple[Lanes, Lanes],
    rate: Lanes,
) -> Lanes:
    """Take species i to half step t by a backward difference.

    ``pulls`` is S and k^2, and ``rate`` is V / D. The result is what the species adds to
    S, as a share of cold matter's part.
    """
    step = factors[LOG_A, t] - factors[LOG_A, t - 1]
    last = factors[LOG_A, t - 1] - factors[LOG_A, t - 2] if t > 1 else 1e9
    memory = step * step / (last * (last + 2 * step))
    h = step - memory * last
    value, slope = read(fluid, (i, _R, 0), _N), read(fluid, (i, _R_SLOPE, 0), _N)
    base = value + memory * (value - read(fluid, (i, _LAST_R, 0), _N))
    base_slope = slope + memory * (slope - read(fluid, (i, _LAST_SLOPE, 0), _N))
    source, k2 = pulls
    spring = source + factors[NU_PRESSURE + i, t] * k2
    drag = 1 + h * (factors[FRICTION, t] + 2 * rate + h * spring)
    new_slope = (base_slope + h * (source - spring * base)) / drag
    write(fluid, (i, _LAST_R, 0), value)
    write(fluid, (i, _LAST_SLOPE, 0), slope)
    write(fluid, (i, _R, 0), base + h * new_slope)
    write(fluid, (i, _R_SLOPE, 0), new_slope)
    return factors[NU_WEIGHT + i, t] * (base + h * new_slope)


@inline
def _ppf_rates(factors: Array, t: int, k2: Lanes) -> tuple[Lanes, Lanes]:
    """Return how v drives g at half step t, and how both make matter flow."""
    inside = k2 * factors[HORIZON, t]
    pressure = PPF_SPEED_SQUARED * inside
    drive = factors[DARK_SOURCE, t] / (1 + pressure)
    return drive, 3 * pressure / (inside + factors[INERTIA, t])


@inline
def _advance_ppf(factors: Array, t: int, k2: Lanes, g: Lanes, drive: Lanes) -> Lanes:
    """Take g from half step t to t + 2, given the sum of its ``drive`` at both."""
    half = factors[LOG_A, t + 1] - factors[LOG_A, t]
    before = 2 * factors[FRICTION, t] + PPF_SPEED_SQUARED * factors[HORIZON, t] * k2
    after = (
        2 * factors[FRICTION, t + 2] + PPF_SPEED_SQUARED * factors[HORIZON, t + 2] * k2
    )
    return (g * (1 - half * before) + half * drive) / (1 + half * after)


@inline
def _slopes(
    factors: Array,
    t: int,
    source: Lanes,
    dark: tuple[Lanes, ...] | None,
    d: Lanes,
    v: Lanes,
) -> tuple[Lanes, Lanes]:
    """Return d' and v' at half step t. ``dark`` is None, or g and its `_ppf_rates`."""
    d_slope, v_slope = v - d, source * d - (factors[FRICTION, t] + 1) * v
    if dark is not None:
        g, drive, leak = dark
        d_slope -= leak * (drive * v + g)
        v_slope -= g
    return factors[SHARE, t] * d_slope, v_slope


@inline
def _advance_cold(
    factors: Array,
    t: int,
    sources: tuple[Lanes, Lanes],
    darks: tuple[Any, Any],
    state: tuple[Lanes, ...],
) -> tuple[Lanes, ...]:
    """Take the ``state``, d, v, d' and v', from half step t to t + 2.

    ``sources`` and ``darks`` have the arguments of `_slopes` at t + 1 and t + 2.
    """
    half = factors[LOG_A, t + 1] - factors[LOG_A, t]
    (middle, end), (middle_dark, end_dark), (d, v, d1, v1) = sources, darks, state
    d2, v2 = _slopes(factors, t + 1, middle, middle_dark, d + half * d1, v + half * v1)
    d3, v3 = _slopes(factors, t + 1, middle, middle_dark, d + half * d2, v + half * v2)
    d4, v4 = _slopes(
        factors, t + 2, end, end_dark, d + 2 * half * d3, v + 2 * half * v3
    )
    d += half * (1 / 3) * (d1 + 2 * (d2 + d3) + d4)
    v += half * (1 / 3) * (v1 + 2 * (v2 + v3) + v4)
    return (d, v, *_slopes(factors, t + 2, end, end_dark, d, v))


@kernel
def _integrate(
    factors: Array,
    k2: Lanes,
    mu: Array | None,
    origin: tuple[int, int],
    species: int,
    ppf: bool | None,
) -> Array:
    """Return the solution, with axes (end of a step, cold matter then each species, k).

    The last axis has d or R, and then its slope. ``origin`` is the cosmology and the
    time in ``mu`` of the first half step.
    """
    fluids = np.empty((species, _FLUID_ROWS, _N))
    out = np.empty((factors.shape[1] // 2 + 1, 1 + species, 2 * _N))
    nothing = g = drive = clumping = repeat(0.0, _N)
    state = nothing + 1, nothing + 1, nothing, nothing
    for i in range(species):
        write(fluids, (i, _R, 0), 1 / (1 + 4 * factors[NU_PRESSURE + i, 0] * k2))
        for row in range(_R_SLOPE, _FLUID_ROWS):
            write(fluids, (i, row, 0), nothing)
    for s in range(len(out)):
        d, v, d_slope, v_slope = state
        write(out, (s, 0, 0), d)
        write(out, (s, 0, _N), d_slope)
        for i in range(species):
            write(out, (s, 1 + i, 0), read(fluids, (i, _R, 0), _N))
            write(out, (s, 1 + i, _N), read(fluids, (i, _R_SLOPE, 0), _N))
        if s == len(out) - 1:
            break
        t, lagging = 2 * s, 1 + clumping
        half = factors[LOG_A, t + 1] - factors[LOG_A, t]
        sources = nothing, nothing
        for ahead in range(1, 3):
            gravity = _gravity(factors, mu, origin, t + ahead)
            share = factors[SHARE, t + ahead]
            rate = share * (v + ahead * half * v_slope) / (d + ahead * half * d_slope)
            pulls, clumping = (share * gravity * lagging, k2), nothing
            for i in range(species):
                clumping += _advance_neutrinos(
                    fluids, factors, i, t + ahead, pulls, rate
                )
            sources = sources[1], gravity * (1 + clumping)
        if ppf is None:
            state = _advance_cold(factors, t, sources, (None, None), state)
        if ppf is not None:
            middle, end = _ppf_rates(factors, t + 1, k2), _ppf_rates(factors, t + 2, k2)
            drives = drive * v + end[0] * (v + 2 * half * v_slope)
            g_end = _advance_ppf(factors, t, k2, g, drives)
            darks = ((g + g_end) / 2, *middle), (g_end, *end)
            state, g, drive = (
                _advance_cold(factors, t, sources, darks, state),
                g_end,
                end[0],
            )
    return out


@inline
def _step_at(factors: Array, log_a: float) -> int:
    """Return the step that holds ln a."""
    s = factors.shape[1] // 2 - 1
    while s > 0 and factors[LOG_A, 2 * s] > log_a:
        s -= 1
    return s


@inline
def _between(solution: Array, s: int, i: int, t: float, step: float) -> Lanes:
    """Return unknown i at the share ``t`` of step s, whose length is ``step``."""
    left, right = read(solution, (s, i, 0), _N), read(solution, (s + 1, i, 0), _N)
    bend = (1 - t) * read(solution, (s, i, _N), _N) - t * read(
        solution, (s + 1, i, _N), _N
    )
    return left + t * t * (3 - 2 * t) * (right - left) + step * t * (1 - t) * bend


@inline
def _read_off(
    bg: Array, factors: Array, offset: float, solution: Array, z: float
) -> tuple[Lanes, Lanes]:
    """Return ln D at z, of cold matter and of all matter."""
    cosmo = Background(bg)
    a, log_a = 1 / (1 + z), -log(1 + z)
    s = _step_at(factors, log_a)
    step = factors[LOG_A, 2 * s + 2] - factors[LOG_A, 2 * s]
    t = (log_a - factors[LOG_A, 2 * s]) / step
    rho, cold = densities_of(bg, a, log_a), (cosmo.omega_b + cosmo.omega_cdm) * a
    clustered = repeat(cold, _N)
    for i in range(solution.shape[1] - 1):
        clustered += rho.nu_matter[i] * _between(solution, s, 1 + i, t, step)
    grown = (a + offset) * _between(solution, s, 0, t, step)
    return log(grown), log(grown * clustered * (1 / (cold + rho.neutrinos)))


@inline
def _wavenumbers(bg: Array, scale: float, first_format: bool | None) -> Lanes:
    k = read(GROWTH_X, 0, _N) * (1 / scale)
    if first_format is not None:
        # The PPF equations of a closed universe have no mode below k^2 = 3 K.
        k = max(k, math.sqrt(max(3 * curvature_of(bg), 0.0)))
    return k


@kernel
def growth_points(
    bgs: Array, scale: Array, first_format: bool | None
) -> tuple[Array, Array]:
    """Return the k, in 1/Mpc, and the a at which `growth` reads the strength of gravity.

    Both have the axes (cosmology, time, k), with length 1 where they do not vary. The times
    are those of each level of steps in turn; a cosmology with fewer than another has a = 1
    for the rest.

    Args:
        bgs, scale, first_format: As for `growth`.
    """
    k = np.empty((len(bgs), 1, _N))
    levels, most = [], 0
    for b in range(len(bgs)):
        write(k, (b, 0, 0), _wavenumbers(bgs[b], scale[b], first_format))
        level, start, finer = 0, 0, 1.0
        while finer > 0:
            factors, _, finer = growth_factors(bgs[b], level, first_format)
            levels.append((b, start, factors))
            level, start = level + 1, start + factors.shape[1]
        most = max(most, start)
    a = np.ones((len(bgs), most, 1))
    for b, start, factors in levels:
        for t in range(factors.shape[1]):
            a[b, start + t, 0] = exp(factors[LOG_A, t])
    return k, a


@kernel
def growth(
    bgs: Array, scale: Array, z: Array, mu: Array | None, first_format: bool | None
) -> Array:
    """Solve the growth equation.

    Where the expansion changes fast, the result is blended with that of shorter steps,
    so that it never jumps as the parameters change.

    Args:
        bgs: A `Background` row for each cosmology.
        scale: Each one's s, in Mpc, of the nodes x = k s.
        z: The redshifts.
        mu: G_eff / G at the `growth_points`, or None in GR.
        first_format: True to solve it as a file of format 1 was calibrated with; else
            None. What a None rules out is not compiled.

    Returns:
        ln D with axes (cosmology, z, `COLD` or `ALL_MATTER`, `GROWTH_X`). It is NaN if
        there is no big bang.
    """
    out = np.empty((len(bgs), len(z), 2, _N))
    for b in range(len(bgs)):
        if mu is None and evolves_as_last(bgs, b) and scale[b] == scale[b - 1]:
            for m in range(len(z)):
                write(out, (b, m, 0, 0), read(out, (b - 1, m, 0, 0), _N))
                write(out, (b, m, 1, 0), read(out, (b - 1, m, 1, 0), _N))
            continue
        bg, species = bgs[b], species_count(bgs[b])
        k2 = _wavenumbers(bg, scale[b], first_format) ** 2
        for m in range(len(z)):
            write(out, (b, m, COLD, 0), repeat(0.0, _N))
            write(out, (b, m, ALL_MATTER, 0), repeat(0.0, _N))
        level, start, left = 0, 0, 1.0
        while left > 0:
            factors, offset, finer = growth_factors(bg, level, first_format)
            if finer < 1:
                solution = _integrate(
                    factors, k2, mu, (b, start), species, first_format
                )
                # With no big bang, this share is NaN.
                share = left * (1 - finer) + 0 * offset
                for m in range(len(z)):
                    logs = _read_off(bg, factors, offset, solution, z[m])
                    for i in range(2):
                        place = b, m, i, 0
                        write(out, place, read(out, place, _N) + share * logs[i])
            level, start, left = level + 1, start + factors.shape[1], left * finer
    return out
