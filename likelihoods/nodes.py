"""The grids of a template, in x = k r_d, and the splines on them.

In units of r_d the wiggles stand still, so one grid serves every cosmology.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from gapk_theory.cosmology import Array
from gapk_theory.jit import inline, kernel

ELLS = (0, 2, 4)
#: Beyond this x the spectrum is continued as a power law.
LAST_KNOWN_X = 200.0

_FIRST_LOG_X, _TABLE_NODES = math.log(5e-3), 213
_PER_E_FOLD, _ON_WIGGLES, _WIGGLES_WIDTH = 6.0, 130.0, 60.0
_ANGLES, _ANGLE_CROWDING = 12, 2.5


@inline
def place(x: float, log_x: float) -> float:
    """Return where x falls in the table, whose nodes are at whole numbers."""
    wiggles = _ON_WIGGLES * x / np.sqrt(x * x + _WIGGLES_WIDTH**2)
    return _PER_E_FOLD * (log_x - _FIRST_LOG_X) + wiggles


def places(x: Array) -> Array:
    """Return `place` for an array."""
    return place.py_func(x, np.log(x))  # type: ignore[attr-defined]


def _x_at(wanted: Array) -> Array:
    log_x = np.linspace(_FIRST_LOG_X - 1, 12, 2000)
    guess = np.interp(wanted, places(np.exp(log_x)), log_x)
    for _ in range(4):
        here, ahead = places(np.exp(guess)), places(np.exp(guess + 1e-6))
        guess += (wanted - here) * 1e-6 / (ahead - here)
    return np.exp(guess)


@cache
def table_x() -> Array:
    """Return the x at which a spectrum is tabulated."""
    return _x_at(np.arange(float(_TABLE_NODES)))


@dataclass(frozen=True, eq=False)
class Nodes:
    """Where P(k, mu) is evaluated; ``weights`` (l, mu) take it to multipoles."""

    x: Array
    log_x: Array
    mu: Array
    weights: Array


def legendre(mu: Array, ells: tuple[int, ...] = ELLS) -> Array:
    """Return the Legendre polynomials, with axes (l, mu)."""
    return np.array(
        np.polynomial.legendre.legvander(mu, max(ells)).T[list(ells)], float
    )


def gauss_rule(count: int) -> tuple[Array, Array]:
    """Return Gauss-Legendre points and weights on 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


@cache
def nodes(refinement: int = 1) -> Nodes:
    """Return the nodes, ``refinement`` times denser than usual in both k and mu."""
    # The table reaches further at each end, for dilation.
    x = _x_at(np.arange(4, _TABLE_NODES - 4, 2 / refinement))
    # A Finger of God leaves power at small mu only, so the angles crowd there.
    t, weights = gauss_rule(_ANGLES * refinement)
    mu = np.sinh(_ANGLE_CROWDING * t) / math.sinh(_ANGLE_CROWDING)
    weights = weights * np.cosh(_ANGLE_CROWDING * t)
    weights = (2 * np.array(ELLS)[:, None] + 1) * legendre(mu) * weights / weights.sum()
    return Nodes(x, np.log(x), mu, np.ascontiguousarray(weights))


@inline
def fill_curvatures(x: Array, y: Array, out: Array) -> None:
    """Fill ``out`` with y''/6 of the natural cubic spline of each column of ``y``."""
    n, columns = y.shape
    ratios = np.zeros(n)
    for c in range(columns):
        out[0, c] = out[n - 1, c] = 0.0
    for i in range(1, n - 1):
        left, right = x[i] - x[i - 1], x[i + 1] - x[i]
        pivot = 1 / (2 * (left + right) - left * ratios[i - 1])
        ratios[i] = right * pivot
        for c in range(columns):
            bend = (y[i + 1, c] - y[i, c]) / right - (y[i, c] - y[i - 1, c]) / left
            out[i, c] = (bend - left * out[i - 1, c]) * pivot
    for i in range(n - 2, 0, -1):
        for c in range(columns):
            out[i, c] -= ratios[i] * out[i + 1, c]


@kernel
def resample(x: Array, y: Array, wanted: Array) -> Array:
    """Spline the columns of ``y`` to the ascending ``wanted``; level past the ends."""
    bends, out = np.empty(y.shape), np.empty((len(wanted), y.shape[1]))
    fill_curvatures(x, y, bends)
    i = 0
    for j in range(len(wanted)):
        while i < len(x) - 2 and x[i + 1] < wanted[j]:
            i += 1
        step = x[i + 1] - x[i]
        b = min(max((wanted[j] - x[i]) / step, 0.0), 1.0)
        a = 1 - b
        for c in range(y.shape[1]):
            bend = (a * a - 1) * a * bends[i, c] + (b * b - 1) * b * bends[i + 1, c]
            out[j, c] = a * y[i, c] + b * y[i + 1, c] + step * step * bend
    return out
