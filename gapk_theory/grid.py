"""The nodes on which every spectrum is tabulated.

They stand still in x = k s, where s is the model's sound horizon, and so keep their
places on the acoustic wiggles. They are even in ln x, with more where the wiggles are.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from .cosmology import Array
from .jit import inline
from .vector_math import aligned

NODES = 208
_LOG_X_MIN = math.log(1e-3)
_PER_E_FOLD, _ON_WIGGLES, _WIGGLES_END = 3.5, 126.0, 80.0

#: Growth is far smoother, and is solved at these x only.
GROWTH_NODES = 24
GROWTH_X = np.geomspace(4e-3, 3e4, GROWTH_NODES)


@inline
def position(x: float, log_x: float) -> float:
    """Return where x falls among the `NODES` nodes, counting from 0."""
    crowding = x / np.sqrt(x * x + _WIGGLES_END**2)
    return _PER_E_FOLD * (log_x - _LOG_X_MIN) + _ON_WIGGLES * crowding


@dataclass(frozen=True)
class Grid:
    """The nodes, and the matrix that takes values at `GROWTH_X` to them."""

    x: Array
    log_x: Array
    from_growth: Array


def growth_spline(log_x: Array) -> Array:
    """Return the cubic spline from `GROWTH_X` to ``log_x``, level at both ends."""
    knots = np.log(GROWTH_X)

    def b_splines(points: Array) -> Array:
        t = np.clip((points - knots[0]) / (knots[1] - knots[0]), 0, GROWTH_NODES - 1)
        gap = np.abs(t - np.arange(-1, GROWTH_NODES + 1)[:, None])
        basis = np.maximum(2 - gap, 0) ** 3 - 4 * np.maximum(1 - gap, 0) ** 3
        basis[[2, -3]] += basis[[0, -1]]
        return basis[1:-1]

    return aligned(np.linalg.solve(b_splines(knots), b_splines(log_x)))


@cache
def grid(refinement: int = 1) -> Grid:
    """Return the nodes, with ``refinement`` intervals in place of each."""
    wanted = np.linspace(0, NODES - 1, (NODES - 1) * refinement + 1)
    low, step = np.full_like(wanted, _LOG_X_MIN - 1), 32.0
    place = position.py_func  # type: ignore[attr-defined]
    for _ in range(52):
        step /= 2
        low += step * (place(np.exp(low + step), low + step) < wanted)
    return Grid(np.exp(low), low, growth_spline(low))
