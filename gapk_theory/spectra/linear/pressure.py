"""What the pressure of the baryons does to matter, at k above 10 /Mpc or so.

Dark matter and baryons are followed as two fluids from z = 1000, and divided by their
solution for k = 0. With ' = d / d ln a, and p = a^2 H delta' for each fluid:

    p' = [(3/2) omega_cb H100^2 delta_cb / a - (c_s k)^2 delta] / H

where only the baryons have a sound speed, c_s^2 = (k_B T / m)(1 - T' / 3 T) (Ma and
Bertschinger 1995, Eq. 68). Free electrons hold their temperature near the photons':

    T' = -2 T + (Gamma / H)(T_cmb / a - T)

CLASS lets reionisation's electrons do so too, which lowers P by up to a quarter at
100 /Mpc. CAMB does not. The calibrated residual corrects what this picture leaves out.
"""

import math

import numpy as np

from ...background.friedmann import Background, densities_of, evolves_as_last
from ...core.arrays import Array
from ...core.constants import H100, HELIUM_TO_HYDROGEN_MASS, T_CMB
from ...core.jit import inline, kernel
from ...core.lanes import PART, Lanes
from ...core.rows import lane, read, repeat, write
from ...core.vector_math import exp, log
from ...formulas.grid import NODES
from ...formulas.reionisation import ionised_share, reio_redshift
from ...formulas.residual import helium_in

#: What an effect can be on: cold matter's density, and the velocity of either part.
DENSITY, DARK_VELOCITY, BARYON_VELOCITY = range(3)

# The steps are even in ln a until reionisation begins. Then they lengthen from a short one.
_EARLY_STEPS, _LATE_STEPS, _LOG_A_START = 12, 20, math.log(1e-3)
_STEPS = _EARLY_STEPS + _LATE_STEPS
_LATE = np.clip((np.arange(_STEPS + 1.0) - _EARLY_STEPS) / _LATE_STEPS, 0, 1)
_LATE_LEFT = 1 - _LATE * (0.3 + 0.7 * _LATE)
_EARLY_LEFT = np.clip(1 - np.arange(_STEPS + 1.0) / _EARLY_STEPS, 0, 1)
# Reionisation begins this much before z_reio, which is at most the second number.
_LEAD, _MAX_Z_REIO = 1.5, 50.0
# Gamma, in 1/Mpc, today, if every particle were an electron; and k_B T_cmb / m_H c^2.
_COMPTON_RATE, _SPEED_SQUARED = 2.791e-6, 2.502e-13
# The electrons that recombination leaves, for each hydrogen atom, times omega_b / sqrt(omega_cb).
_FREEZE_OUT = 1.25e-5

# The solution is a polynomial in q = (k / `_K_LEVEL`)^2, through these values of q. Far
# beyond the domain, q levels off at 1.
_K_LEVEL = 200.0
_Q = np.sin(np.linspace(0, math.pi / 2, PART)) ** 2
_TO_POWERS = np.linalg.inv(np.vander(_Q)).T.copy()
# Only the last so many nodes feel the pressure.
_REACH = 48
_FIRST = NODES - _REACH
# The baryons' velocity may pass through 0 beyond the domain. Its ratio bends to this.
_LEAST = 0.03

# The rows of the factors, which have a column for each step: half its change of delta
# for each p; its change of p for each delta_cb, and for each q delta; the theta = a T /
# T_cmb that it tends to, and the share of the gap that it leaves; and 1 over its length.
_DRIFT, _PULL, _PUSH, _WARMTH, _MEMORY, _PACE, _FACTORS = range(7)


@inline
def _fill_factors(
    bg: Array, y_he: float, z_reio: float, ends: Array, out: Array
) -> None:
    """Work out the factors of the steps between ``ends``; a ``z_reio`` of -1 is none."""
    cosmo = Background(bg)
    cold, warmth = cosmo.omega_b + cosmo.omega_cdm, cosmo.T_cmb / T_CMB
    helium = y_he / (HELIUM_TO_HYDROGEN_MASS * (1 - y_he))
    for s in range(0, _STEPS, PART):
        length = read(ends, s + 1, PART) - read(ends, s, PART)
        log_a = read(ends, s, PART) + length / 2
        a = exp(log_a)
        slowness = 1 / (H100 * math.sqrt(densities_of(bg, a, log_a).total))
        electrons = _FREEZE_OUT * math.sqrt(cold) / cosmo.omega_b * (1 + 0.003 / a)
        if z_reio >= 0:
            electrons += (1 + helium) * ionised_share(a, z_reio)[0]
        particles = 1 + helium + electrons
        coupling = (
            _COMPTON_RATE * warmth**4 * slowness * electrons / (particles * a * a)
        )
        kick = length * slowness * a
        speed = _SPEED_SQUARED * warmth * (1 - y_he) * particles
        write(out, (_DRIFT, s), length / 2 * slowness)
        write(out, (_PULL, s), kick * (1.5 * cold * H100**2))
        write(out, (_PUSH, s), kick * speed * _K_LEVEL**2)
        write(out, (_WARMTH, s), coupling / (1 + coupling))
        write(out, (_MEMORY, s), exp(-(1 + coupling) * length))
        write(out, (_PACE, s), 1 / length)


@inline
def _integrate(factors: Array, f_b: float, of: int, out: Array) -> None:
    """Fill ``out`` with the field ``of`` at each step's end and `_Q`, by leapfrog."""
    q, theta = read(_Q, 0, PART), 1.0
    dark, baryons = repeat(1.0, PART), repeat(0.0, PART)
    # Dark matter alone grows as about a^0.7 at first.
    dark_p, baryon_p = dark * (0.35 / (factors[_PACE, 0] * factors[_DRIFT, 0])), baryons
    write(out, (0, 0), dark)
    for s in range(_STEPS):
        drift, limit = factors[_DRIFT, s], factors[_WARMTH, s]
        before, theta = theta, limit + (theta - limit) * factors[_MEMORY, s]
        heat = (2 * (before + theta) - (theta - before) * factors[_PACE, s]) * (1 / 3)
        dark, baryons = dark + drift * dark_p, baryons + drift * baryon_p
        pull = factors[_PULL, s] * ((1 - f_b) * dark + f_b * baryons)
        dark_p, baryon_p = (
            dark_p + pull,
            baryon_p + pull - factors[_PUSH, s] * heat * q * baryons,
        )
        dark, baryons = dark + drift * dark_p, baryons + drift * baryon_p
        if of == DENSITY:
            write(out, (s + 1, 0), (1 - f_b) * dark + f_b * baryons)
        else:
            write(out, (s + 1, 0), dark_p if of == DARK_VELOCITY else baryon_p)


@inline
def _solve(
    bg: Array, y_he: float, reio: Array | None, of: int, out: tuple[Array, ...]
) -> None:
    """Fill ``out``: the steps' ends in ln a, their factors, and `_integrate`'s solution."""
    cosmo, (ends, factors, solution) = Background(bg), out
    z_reio, begin = -1.0, -log(1 + _LEAD + _MAX_Z_REIO)
    if reio is not None:
        # An optical depth that no reionisation reaches takes the nearest.
        z_reio = reio_redshift(bg, y_he, reio, math.inf)
        z_reio = z_reio if z_reio < _MAX_Z_REIO else _MAX_Z_REIO
        begin = -log(1 + _LEAD + z_reio)
    for s in range(_STEPS + 1):
        ends[s] = begin * _LATE_LEFT[s] + (_LOG_A_START - begin) * _EARLY_LEFT[s]
    _fill_factors(bg, y_he, z_reio, ends, factors)
    _integrate(factors, cosmo.omega_b / (cosmo.omega_b + cosmo.omega_cdm), of, solution)


@inline
def _ratio(solution: Array, s: int) -> Lanes:
    return read(solution, (s, 0), PART) * (1 / solution[s, 0])


@inline
def _log_ratio(ends: Array, solution: Array, z: float, q: Lanes) -> Lanes:
    """Return ln of the field at z and ``q``, over that at k = 0."""
    log_a, s = max(-log(1 + z), ends[0]), _STEPS - 1
    while s > 0 and ends[s] > log_a:
        s -= 1
    t = (log_a - ends[s]) / (ends[s + 1] - ends[s])
    known = (1 - t) * _ratio(solution, s) + t * _ratio(solution, s + 1)
    powers = repeat(0.0, PART)
    for i in range(PART):
        powers += lane(known, i) * read(_TO_POWERS, (i, 0), PART)
    ratio = 0 * q
    for i in range(PART):
        ratio = ratio * q + lane(powers, i)
    return log(
        (ratio + math.sqrt(ratio**2 + _LEAST**2)) / (1 + math.sqrt(1 + _LEAST**2))
    )


@kernel
def add_effect(
    table: Array,
    bgs: Array,
    scale: Array,
    x: Array,
    variables: Array,
    reio: Array | None,
    z: Array,
    of: int,
) -> None:
    """Add the change of ln(field) to ``table``.

    Args:
        table: Has the axes (cosmology, z, node).
        bgs: A `Background` row for each cosmology.
        scale: Each one's s, in Mpc.
        x: k s at the `NODES`.
        variables: Each one's `Variables`, which hold its helium.
        reio: The packed formula of z_reio, if reionisation heats the baryons; or None.
        z: The redshifts.
        of: `DENSITY`, `DARK_VELOCITY` or `BARYON_VELOCITY`.
    """
    ends = np.empty(_STEPS + 1)
    factors, solution = np.empty((_FACTORS, _STEPS)), np.empty((_STEPS + 1, PART))
    for b in range(len(bgs)):
        if not evolves_as_last(bgs, b):
            _solve(bgs[b], helium_in(variables[b]), reio, of, (ends, factors, solution))
        q = (read(x, _FIRST, _REACH) * (1 / (scale[b] * _K_LEVEL))) ** 2
        q /= math.sqrt(math.sqrt(math.sqrt(1 + q**8)))
        for m in range(len(z)):
            place = b, m, _FIRST
            write(
                table,
                place,
                read(table, place, _REACH) + _log_ratio(ends, solution, z[m], q),
            )
