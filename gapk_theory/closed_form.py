"""The spectrum paper's template T = T_nw T_w (its Eq. 29-30), evolved again.

Each slot is the logarithm of a positive number, and the factors are ratios of
polynomials with those as coefficients, so none can have a pole. `printing` runs these
same functions on SymPy symbols. x is k times the sound horizon, and q is proportional
to k over its value at matter-radiation equality.
"""

import math

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from .constants import T_CMB
from .cosmology import N_EFF, OMEGA_B, OMEGA_CDM, T_0, Array
from .jit import inline, kernel
from .terms import evaluate
from .vector_math import exp, log, sin

#: Baryon loading, equality, the radiation, and the shares of baryons and cold matter.
VARIABLES = ("B", "Q", "R", "F", "D")
#: ``horizon`` is s T_cmb / 2.7255 K, in Mpc. The rest are the factors' arguments.
SLOTS = (
    *("knee", "knee_end", "growth"),
    *("up2", "up3", "up4", "down2", "down3", "down4"),
    *("amplitude", "onset", "silk", "silk_tail"),
    *("rate", "shift", "shift_onset", "chirp"),
    "horizon",
)
_N_SLOTS = len(SLOTS)


@inline
def variables(
    omega_b: float, omega_cdm: float, n_eff: float, theta: float
) -> tuple[float, float, float, float, float]:
    """Return `VARIABLES`, all near 1 for Planck's values; theta is T_cmb / 2.7255 K."""
    omega_m, radiation = omega_b + omega_cdm, (4.4 + n_eff) / 7.444
    return (
        omega_b / (0.0224 * theta**3),
        omega_m / (0.142 * theta**3 * radiation),
        radiation,
        omega_b / (0.158 * omega_m),
        omega_cdm / (0.842 * omega_m),
    )


@inline
def equality_scale(equality: float, radiation: float, theta: float) -> float:
    """Return q / k, in Mpc: 1 / omega_m for the standard T_cmb and N_eff."""
    return 1 / (0.142 * equality * theta * radiation**0.5)


@inline
def turnover(q: float, knee: float, knee_end: float, growth: float) -> float:
    """Modes that enter before equality grow only as ln a, so T falls as ln k / k^2."""
    logarithm = log(math.e + growth * q)
    return logarithm / (logarithm + q**2 * (14.2 + knee / (1 + knee_end * q)))


@inline
def step(x: float, second: float, third: float, fourth: float) -> float:
    """The numerator or the denominator of the fall in power inside the horizon s."""
    return 1 + x**2 * (second + x * (third + x * fourth))


@inline
def envelope(
    x: float, amplitude: float, onset: float, silk: float, tail: float
) -> float:
    """Eq. 31-32: wiggles begin inside the sound horizon, and diffusion erases them."""
    return amplitude * x**3 / (onset + x**3) * exp(-(x**2) / (silk + tail * x))


@inline
def phase(x: float, rate: float, shift: float, onset: float, chirp: float) -> float:
    """Eq. 33: nearly x, but the first nodes are shifted, and later ones drift."""
    return x * (rate + x * (chirp + shift / (onset + x**2)))


@inline
def smooth_factor(x: float, q: float, p: tuple[float, ...]) -> float:
    """Return T_nw, given the exponentials of `SLOTS`."""
    baryons = step(x, p[3], p[4], p[5]) / step(x, p[6], p[7], p[8])
    return turnover(q, p[0], p[1], p[2]) * baryons


@inline
def wiggle_factor(x: float, p: tuple[float, ...]) -> float:
    """Return T_w (Eq. 30), given the exponentials of `SLOTS`."""
    wave = sin(phase(x, p[13], p[14], p[15], p[16]))
    return 1 + envelope(x, p[9], p[10], p[11], p[12]) * wave


@kernel
def log_variables(bg: Array) -> tuple[Array, float]:
    """Return the logarithms of `VARIABLES`, and q / k."""
    theta = bg[T_0] / T_CMB
    values = variables(bg[OMEGA_B], bg[OMEGA_CDM], bg[N_EFF], theta)
    logs = np.empty(len(values))
    for i in range(len(values)):
        logs[i] = math.log(values[i])
    return logs, equality_scale(values[1], values[2], theta)


@kernel
def fill_from_slots(
    slots: Array, q_per_x: float, x: Array, smooth: Array, wiggle: Array
) -> None:
    """Write ln T_nw and ln T_w at ``x``, given the values of `SLOTS`."""
    numbers = np.empty(_N_SLOTS)
    for i in range(_N_SLOTS):
        numbers[i] = exp(slots[i])
    p = to_fixed_tuple(numbers, _N_SLOTS)
    # Short loops let the processor work on several nodes at once.
    for j in range(len(x)):
        smooth[j] = smooth_factor(x[j], q_per_x * x[j], p)
    for j in range(len(x)):
        wiggle[j] = wiggle_factor(x[j], p)
    for j in range(len(x)):
        smooth[j] = log(smooth[j])
    for j in range(len(x)):
        wiggle[j] = log(wiggle[j])


@kernel
def fill_log_transfer(
    bg: Array,
    r_d: float,
    table: Array,
    x: Array,
    log_x: Array,
    smooth: Array,
    wiggle: Array,
) -> None:
    """Write ln T_nw and ln T_w at x = k ``r_d``; this template needs no ``log_x``."""
    logs, q_per_k = log_variables(bg)
    fill_from_slots(evaluate(table, logs, _N_SLOTS), q_per_k / r_d, x, smooth, wiggle)


@kernel
def closed_horizon(bg: Array, table: Array) -> float:
    """Return s, the closed form that stands for r_d, in Mpc."""
    slots = evaluate(table, log_variables(bg)[0], _N_SLOTS)
    return exp(slots[_N_SLOTS - 1]) * T_CMB / bg[T_0]
