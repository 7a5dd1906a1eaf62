"""The spectrum paper's template T = T_nw T_w (its Eq. 29-30), evolved again.

Each slot is the logarithm of a positive number, and the factors are ratios of
polynomials with those as coefficients, so none can have a pole. `printing` runs these
same functions on SymPy symbols. q is proportional to k over its value at
matter-radiation equality. y is k times a power law that is close to the sound horizon
s; only the phase needs s itself, which keeps the formula short.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from ..background.friedmann import Background
from ..core.arrays import Array
from ..core.constants import T_CMB
from ..core.jit import inline, kernel
from ..core.lanes import WIDTH
from ..core.rows import read_some, write_some
from ..core.vector_math import exp, log, sin
from .terms import evaluate, logarithms
from .thermal import radiation

#: Baryons, cold dark matter, their sum, and radiation; see `variables`.
VARIABLES = ("B", "C", "M", "R")


class Slots(NamedTuple):
    """The exponentials of the slots, each of which is a function of `VARIABLES`.

    Attributes:
        knee, knee_end, growth: The arguments of `turnover`.
        up2, up3, up4: Those of the numerator's `step`.
        down2, down3, down4: Those of the denominator's.
        amplitude, onset, silk, silk_tail: Those of `envelope`.
        rate, shift, shift_onset, chirp: Those of `phase`.
        horizon: A power law that is close to the sound horizon s at the standard
            T_cmb, in Mpc.
        bend: s over that power law.
    """

    knee: float
    knee_end: float
    growth: float
    up2: float
    up3: float
    up4: float
    down2: float
    down3: float
    down4: float
    amplitude: float
    onset: float
    silk: float
    silk_tail: float
    rate: float
    shift: float
    shift_onset: float
    chirp: float
    horizon: float
    bend: float


SLOTS = Slots._fields
_N_SLOTS = len(SLOTS)
_HORIZON, _BEND = SLOTS.index("horizon"), SLOTS.index("bend")
# After this many e-folds of Silk damping, the wiggles are not worth computing.
_ERASED = 25.0


@inline
def variables(omega_b: float, omega_cdm: float, n_eff: float) -> tuple[float, ...]:
    """Return `VARIABLES` at T_cmb = 2.7255 K. All are near 1 for Planck's values.

    Args:
        omega_b, omega_cdm: Omega h^2 of baryons and of cold dark matter.
        n_eff: N_eff, which gives the density of radiation.
    """
    omega_m = omega_b + omega_cdm
    return omega_b / 0.0224, omega_cdm / 0.12, omega_m / 0.142, radiation(n_eff)


@inline
def equality_scale(matter: float, radiance: float) -> float:
    """Return q / k, in Mpc: it is 1 / omega_m for the standard N_eff.

    Args:
        matter, radiance: M and R of `VARIABLES`.
    """
    return radiance**0.5 / (0.142 * matter)


@inline
def turnover(q: float, knee: float, knee_end: float, growth: float) -> float:
    """Return T without baryons, in the form of Eisenstein and Hu (1998).

    Modes that enter before equality grow only as ln a, so T falls as ln k / k^2.

    Args:
        q: k times `equality_scale`.
        knee, knee_end: The coefficient of q^2 is 14.2 + knee / (1 + knee_end q).
        growth: The factor on q inside the logarithm.
    """
    return 1 / (
        1 + q**2 * (14.2 + knee / (1 + knee_end * q)) / log(math.e + growth * q)
    )


@inline
def step(y: float, second: float, third: float, fourth: float) -> float:
    """Return the numerator or the denominator of the fall in power inside the horizon s.

    Args:
        y: k times `Slots.horizon`, which is nearly k s.
        second, third, fourth: The coefficients of those powers of y.
    """
    return 1 + second * y**2 + third * y**3 + fourth * y**4


@inline
def envelope(
    y: float, amplitude: float, onset: float, silk: float, tail: float
) -> float:
    """Return the size of the wiggles (Eq. 31-32).

    They begin inside the sound horizon, and diffusion erases them.

    Args:
        y: k times `Slots.horizon`, which is nearly k s.
        amplitude: Their size between those two scales.
        onset: The y^3 at which they have risen to half of it.
        silk, tail: Diffusion damps them by y^2 / (silk + tail y) e-folds.
    """
    u = 1 / y
    return amplitude / (1 + onset * u**3) * exp(-1 / (silk * u**2 + tail * u))


@inline
def phase(y: float, rate: float, shift: float, onset: float, chirp: float) -> float:
    """Return the phase of the wiggles, in radians (Eq. 33).

    It is nearly k s, but the first nodes are shifted, and later ones drift.

    Args:
        y: k times `Slots.horizon`, which is nearly k s.
        rate: The coefficient of y.
        shift: What is added to the phase at large y.
        onset: The y^2 at which half of that is added.
        chirp: The coefficient of y^2, which makes the drift.
    """
    return rate * y + shift / (1 + onset * (1 / y) ** 2) + chirp * y**2


@inline
def smooth_factor(y: float, q: float, p: Slots) -> float:
    """Return T_nw, the transfer function without wiggles.

    Args:
        y: k times `Slots.horizon`, which is nearly k s.
        q: k times `equality_scale`.
        p: The cosmology's values of the slots.
    """
    baryons = step(y, p.up2, p.up3, p.up4) / step(y, p.down2, p.down3, p.down4)
    return turnover(q, p.knee, p.knee_end, p.growth) * baryons


@inline
def wiggle_factor(y: float, p: Slots) -> float:
    """Return T_w (Eq. 30), by which the wiggles multiply T_nw.

    Args:
        y: k times `Slots.horizon`, which is nearly k s.
        p: The cosmology's values of the slots.
    """
    wave = sin(phase(y, p.rate * p.bend, p.shift, p.shift_onset, p.chirp))
    return 1 + envelope(y, p.amplitude, p.onset, p.silk, p.silk_tail) * wave


@kernel
def log_variables(bg: Array) -> tuple[Array, float]:
    """Return ln of `VARIABLES` for the `Background` row ``bg``, and q / k in Mpc.

    At another T_cmb, the same physics happens at rescaled densities and wavenumbers.
    """
    cosmo = Background(bg)
    cooling = T_CMB / cosmo.T_cmb
    values = variables(
        cosmo.omega_b * cooling**3, cosmo.omega_cdm * cooling**3, cosmo.N_eff
    )
    _, _, matter, radiance = values
    return logarithms(values), cooling * equality_scale(matter, radiance)


@kernel
def fill_from_slots(
    slots: Array, q_per_x: float, x: Array, out: Array, wiggly: bool
) -> None:
    """Evaluate the template.

    Args:
        slots: The logarithms of `Slots`.
        q_per_x: q / x.
        x: k s, ascending.
        out: Receives ln T at each x.
        wiggly: If false, it receives ln T_nw.
    """
    numbers = np.empty(_N_SLOTS)
    for i in range(0, _N_SLOTS, WIDTH):
        write_some(numbers, i, exp(read_some(slots, i, WIDTH)))
    p = Slots(*to_fixed_tuple(numbers, _N_SLOTS))  # type: ignore[call-arg]
    y_per_x = 1 / p.bend
    x_erased = p.bend * (_ERASED * p.silk_tail + math.sqrt(_ERASED * p.silk))
    # Short loops let the processor work on several turns at once.
    for j in range(0, len(x), WIDTH):
        at = read_some(x, j, WIDTH)
        write_some(out, j, smooth_factor(y_per_x * at, q_per_x * at, p))
    for j in range(0, len(x) if wiggly else 0, WIDTH):
        if x[j] < x_erased:
            wiggles = wiggle_factor(y_per_x * read_some(x, j, WIDTH), p)
            write_some(out, j, wiggles * read_some(out, j, WIDTH))
    for j in range(0, len(x), WIDTH):
        write_some(out, j, log(read_some(out, j, WIDTH)))


@kernel
def fill_log_transfer(
    bg: Array, r_d: float, table: Array, x: Array, out: Array, wiggly: bool
) -> None:
    """Evaluate the closed form for one cosmology.

    Args:
        bg: A `Background` row.
        r_d: The sound horizon that sets the wiggles' phase, in Mpc.
        table: The packed formula of the slots.
        x: k ``r_d``, ascending.
        out: Receives ln T at each x.
        wiggly: If false, it receives ln T_nw.
    """
    logs, q_per_k = log_variables(bg)
    fill_from_slots(evaluate(table, logs, _N_SLOTS), q_per_k / r_d, x, out, wiggly)


@kernel
def closed_horizon(bg: Array, table: Array) -> float:
    """Return s, the closed form for r_d, in Mpc.

    Args:
        bg: A `Background` row.
        table: The packed formula of the slots.
    """
    cosmo = Background(bg)
    slots = evaluate(table, log_variables(bg)[0], _N_SLOTS)
    return exp(slots[_HORIZON] + slots[_BEND]) * T_CMB / cosmo.T_cmb
