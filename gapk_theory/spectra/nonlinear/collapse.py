"""What HMcode takes from the expansion history: growth, and spherical collapse.

The model was fitted with a growth factor g(a) of its own: that of a universe with no
radiation, in which neutrinos cluster as cold matter does. g is a at early times.
"""

import math

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.jit import inline, kernel
from ...core.lanes import WIDTH, Lanes, if_above
from ...core.rows import read, total, write
from ...core.vector_math import exp, log
from .matter import matter_density
from .tables import value_at

#: Step i of a history is at ln a = -i times this, from today back to a = 1e-4.
TIME_STEP = 0.025
_LAST = 368
_SIZE = _LAST + WIDTH
#: The rows of a history: ln g; G, the integral of g d ln a; and Omega_m(a).
LOG_GROWTH, ACCUMULATED, MATTER, _ROWS = range(4)
#: The redshift at which a history starts.
Z_START = math.expm1(TIME_STEP * _LAST)
# The steps, and the points half a step before them.
_LOG_A = -TIME_STEP * np.minimum(np.arange(_SIZE) + np.array([[0], [0.5]]), _LAST)
_A = np.exp(_LOG_A)

# Mead (2017), Appendix A: the weights of 1, 1 - g/a, (1 - g/a)^2 and 1 - G/a.
_THRESHOLD_CONSTANT = (0.0001, -0.0647, -0.0417, 0.0646)
_THRESHOLD_LINEAR = (-0.0069, -0.0208, 0.0312, 0.0021)
_VIRIAL_LINEAR = (-0.79, -10.17, 2.51, 6.51)
_VIRIAL_QUADRATIC = (-1.89, 0.38, 18.8, -15.87)


@inline
def _expansion(today: tuple[float, ...], half: int, i: int) -> tuple[Lanes, Lanes]:
    """Return Omega_m(a) and 2 + d ln H / d ln a, from step i on, or ``half`` a step before.

    ``today`` is Omega_m, Omega_k, w0 and wa.
    """
    omega_m, omega_k, w0, wa = today
    a, log_a = read(_A, (half, i), WIDTH), read(_LOG_A, (half, i), WIDTH)
    dark = (1 - omega_m - omega_k) * exp(-3 * (w0 + wa) * log_a - 3 * wa * (1 - a))
    inverse, w = 1 / (omega_m + omega_k * a + dark), w0 + wa * (1 - a)
    return omega_m * inverse, 0.5 + (0.5 * omega_k * a - 1.5 * w * dark) * inverse


@inline
def _pull(rates: Array, half: int, i: int, g: Lanes, v: Lanes) -> Lanes:
    """Return dv / d ln a, where v = dg / d ln a. ``rates`` holds `_expansion`."""
    matter, friction = (
        read(rates, (half, 0, i), WIDTH),
        read(rates, (half, 1, i), WIDTH),
    )
    return 1.5 * matter * g - friction * v


@inline
def _fill_steps(rates: Array, g: float, v: float, out: Array) -> None:
    """Work out where a Runge-Kutta step to each time takes g and v, and what it adds to G."""
    h = TIME_STEP
    for i in range(0, _LAST, WIDTH):
        pull1 = _pull(rates, 0, i + 1, g, v)
        g2, v2 = g + h / 2 * v, v + h / 2 * pull1
        pull2 = _pull(rates, 1, i, g2, v2)
        g3, v3 = g + h / 2 * v2, v + h / 2 * pull2
        pull3 = _pull(rates, 1, i, g3, v3)
        g4, v4 = g + h * v3, v + h * pull3
        pull4 = _pull(rates, 0, i, g4, v4)
        write(out, (0, i), g + h / 6 * (v + 2 * (v2 + v3) + v4))
        write(out, (1, i), v + h / 6 * (pull1 + 2 * (pull2 + pull3) + pull4))
        write(out, (2, i), h / 6 * (g + 2 * (g2 + g3) + g4))


@kernel
def histories(bgs: Array, flat: float) -> Array:
    """Return HMcode's universes, with axes (cosmology, `LOG_GROWTH` and so on, step).

    ln g is NaN if such a universe has no big bang.

    Args:
        bgs: A `Background` row for each cosmology.
        flat: Whether to leave out their curvature.
    """
    out, rates = np.empty((len(bgs), _ROWS, _SIZE)), np.empty((2, 2, _SIZE))
    # The equation is linear, so all its steps can be worked out at once.
    of_g, of_v = np.empty((3, _LAST)), np.empty((3, _LAST))
    for b in range(len(bgs)):
        cosmo = Background(bgs[b])
        omega_m, omega_k = matter_density(bgs[b]) / cosmo.h**2, cosmo.Omega_k
        if flat:
            omega_m, omega_k = omega_m / (1 - omega_k), 0.0
        stops = 0.0
        for half in range(2):
            for i in range(0, _SIZE, WIDTH):
                matter, friction = _expansion(
                    (omega_m, omega_k, cosmo.w0, cosmo.wa), half, i
                )
                write(rates, (half, 0, i), matter)
                write(rates, (half, 1, i), friction)
                stops += total(if_above(matter, 0.0, 0.0, math.nan))
        _fill_steps(rates, 1.0, 0.0, of_g)
        _fill_steps(rates, 0.0, 1.0, of_v)
        rate = 1 - 0.6 * (1 - rates[0, 0, _LAST])
        g = accumulated = exp(_LOG_A[0, _LAST] * rate)
        v = rate * g
        for i in range(_LAST, _SIZE):
            out[b, LOG_GROWTH, i], out[b, ACCUMULATED, i] = g, g
        for back in range(_LAST):
            i = _LAST - 1 - back
            accumulated += of_g[2, i] * g + of_v[2, i] * v
            g, v = of_g[0, i] * g + of_v[0, i] * v, of_g[1, i] * g + of_v[1, i] * v
            out[b, LOG_GROWTH, i], out[b, ACCUMULATED, i] = g, accumulated
        for i in range(0, _SIZE, WIDTH):
            write(
                out,
                (b, LOG_GROWTH, i),
                log(read(out, (b, LOG_GROWTH, i), WIDTH)) + stops,
            )
            write(out, (b, MATTER, i), read(rates, (0, 0, i), WIDTH))
    return out


@inline
def step_of(z: float) -> float:
    """Return the fractional step of a history at the redshift ``z``."""
    return math.log1p(z) / TIME_STEP


@inline
def on_line(row: Array, step: float) -> float:
    """Return the straight line between two of ``row``'s values, at a fractional ``step``."""
    i = int(step)
    return row[i] + (step - i) * (row[i + 1] - row[i])


@inline
def step_at_growth(log_growth: Array, wanted: float, start: int) -> float:
    """Return the fractional step at which ``log_growth`` is ``wanted``, seeking from ``start``."""
    i = min(max(start, 0), _LAST - 1)
    while i < _LAST - 1 and log_growth[i + 1] > wanted:
        i += 1
    while i > 0 and log_growth[i] < wanted:
        i -= 1
    return i + min((log_growth[i] - wanted) / (log_growth[i] - log_growth[i + 1]), 1.0)


@kernel
def index_growth(bg: Array, curved: float, lcdm: bool, z_end: float) -> Array:
    """Return ln g from the growth index (Linder 2005, astro-ph/0507263), 0 today.

    Args:
        bg: A `Background` row.
        curved: Keep its curvature; else dark energy takes its place.
        lcdm: Put a cosmological constant in place of its dark energy.
        z_end: The steps go on to past this redshift.

    Returns:
        The value at each step; NaN from where that universe stops expanding.
    """
    cosmo, steps = Background(bg), min(int(step_of(z_end)) + 3, _LAST)
    w0, wa = (-1.0, 0.0) if lcdm else (cosmo.w0, cosmo.wa)
    today = matter_density(bg) / cosmo.h**2, cosmo.Omega_k * curved, w0, wa
    index, out = 0.55 + (0.05 if w0 > -1 else 0.02) * (1 + w0), np.empty(steps + WIDTH)
    out[0] = summed = 0.0
    for i in range(0, steps, WIDTH):
        matter = _expansion(today, 1, i)[0]
        write(out, i + 1, if_above(matter, 0.0, exp(index * log(matter)), math.nan))
    for i in range(1, steps + 1):
        summed -= TIME_STEP * out[i]
        out[i] = summed
    return out[: steps + 1]


@inline
def _fit(weights: tuple[float, ...], lag: float, total_lag: float) -> float:
    constant, linear, quadratic, accumulated = weights
    return constant + lag * (linear + lag * quadratic) + accumulated * total_lag


@inline
def spherical_collapse(history: Array, step: float, f_nu: float) -> tuple[float, float]:
    """Return delta_c and Delta_v (Mead 2017, arXiv:1606.05345, Appendix A).

    Args:
        history: One of `histories`.
        step: The fractional step of the redshift.
        f_nu: The neutrinos' share of matter.
    """
    lag = 1 - exp(value_at(history[LOG_GROWTH], step) + TIME_STEP * step)
    total_lag = 1 - value_at(history[ACCUMULATED], step) * exp(TIME_STEP * step)
    x = math.log10(value_at(history[MATTER], step))
    low = 1 + _fit(_THRESHOLD_CONSTANT, lag, total_lag)
    low += x * _fit(_THRESHOLD_LINEAR, lag, total_lag)
    high = 1 + x * _fit(_VIRIAL_LINEAR, lag, total_lag)
    high += x * x * _fit(_VIRIAL_QUADRATIC, lag, total_lag)
    threshold = 0.15 * (12 * math.pi) ** (2 / 3) * low * (1 - 0.041 * f_nu)
    return threshold, 18 * math.pi**2 * high * (1 + 0.763 * f_nu)
