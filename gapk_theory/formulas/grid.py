"""The nodes on which every spectrum is tabulated.

They stand still in x = k s, where s is the model's sound horizon, and so keep their
places on the acoustic wiggles. They are even in ln x, with more where the wiggles are.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..core.arrays import Array
from ..core.jit import inline
from ..core.lanes import Lanes
from ..core.quadrature import WiggleNodes, node_number
from ..core.vector_math import aligned

NODES = 208
_SPACING = WiggleNodes(
    first_log_x=math.log(1e-3), per_e_fold=3.5, on_wiggles=126.0, wiggles_end=80.0
)

#: Growth is far smoother, and is solved at these x only.
GROWTH_NODES = 24
GROWTH_X = np.geomspace(4e-3, 3e4, GROWTH_NODES)

#: Dark energy clusters only near the horizon, and is solved at these x. They are even in
#: asinh(x / `_DARK_KNEE`), because its effect is an even function of k.
DARK_NODES = 15
_DARK_KNEE, _DARK_LAST = 0.02, 2.0
_DARK_STEP = math.asinh(_DARK_LAST / _DARK_KNEE) / (DARK_NODES - 1)
DARK_X = _DARK_KNEE * np.sinh(_DARK_STEP * np.arange(DARK_NODES))
# The effect falls as 1 / x^2 past the first, and is faded out by the second.
_DARK_TAIL, _DARK_END = 0.3, 16.0
#: So many of the `NODES` cover that.
DARK_REACH = 64


@inline
def position(x: Lanes, log_x: Lanes) -> Lanes:
    """Return where x, whose logarithm is ``log_x``, falls among the `NODES`, from 0."""
    return node_number(_SPACING, x, log_x)


@dataclass(frozen=True)
class Grid:
    """The nodes.

    Attributes:
        x, log_x: Their places.
        from_growth: The `growth_spline` to them.
        from_dark: The `dark_spline` to the first of them; it is 0 at the rest.
    """

    x: Array
    log_x: Array
    from_growth: Array
    from_dark: Array


def _level_spline(count: int, places: Array) -> Array:
    """Return the cubic spline from 0, 1 ... ``count`` - 1 to ``places``, with level ends."""

    def b_splines(points: Array) -> Array:
        gap = np.abs(np.clip(points, 0, count - 1) - np.arange(-1, count + 1)[:, None])
        basis = np.maximum(2 - gap, 0) ** 3 - 4 * np.maximum(1 - gap, 0) ** 3
        basis[[2, -3]] += basis[[0, -1]]
        return basis[1:-1]

    at_nodes = b_splines(np.arange(float(count)))
    return np.linalg.solve(at_nodes, b_splines(places)).astype(float)


def growth_spline(log_x: Array) -> Array:
    """Return the matrix that takes values at `GROWTH_X` to ``log_x``.

    It is a cubic spline, level at both ends, with axes (growth node, ``log_x``).
    """
    first, second = np.log(GROWTH_X[:2])
    return aligned(_level_spline(GROWTH_NODES, (log_x - first) / (second - first)))


def dark_spline(x: Array) -> Array:
    """Return the matrix that takes dark energy's effect from `DARK_X` to ``x``.

    It has the axes (node, ``x``), with a last row of zeros for k -> infinity.
    """
    spline = _level_spline(DARK_NODES, np.arcsinh(x / _DARK_KNEE) / _DARK_STEP)

    def envelope(at: Array) -> Array:
        fade = np.maximum(1 - (at / _DARK_END) ** 4, 0) ** 3
        return fade / (1 + (at / _DARK_TAIL) ** 2)

    return np.vstack([spline * envelope(x) / envelope(DARK_X)[:, None], 0 * x])


@cache
def grid(refinement: int = 1) -> Grid:
    """Return the nodes, with ``refinement`` intervals in place of each."""
    wanted = np.linspace(0, NODES - 1, (NODES - 1) * refinement + 1)
    log_x = _SPACING.log_x_at(wanted)
    x = np.exp(log_x)
    return Grid(
        x,
        log_x,
        growth_spline(log_x),
        aligned(dark_spline(x[: DARK_REACH * refinement])),
    )
