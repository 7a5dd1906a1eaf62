"""The table in radius on which the models work, and local cubics to read any table."""

import math

import numpy as np

from ...core.arrays import Array
from ...core.jit import formula, inline
from ...core.lanes import WIDTH, Lanes, if_above
from ...core.rows import four_at, read_some, write_some

#: A sphere that is this many radii down the table holds 1% of the mass.
STEPS_PER_HUNDREDFOLD_MASS = 10
RADIUS_STEP = math.log(100) / (3 * STEPS_PER_HUNDREDFOLD_MASS)
#: ln R, for R from 5e-5 to 300 Mpc/h.
LOG_RADII = RADIUS_STEP * np.arange(-64, 38)
RADII = len(LOG_RADII)
#: `fill_slope` drops this many radii at each end.
MARGIN = 2


@formula
def stencil(place: Lanes, size: int) -> tuple[Lanes, ...]:
    """Return the first of the four nearest nodes, and their Lagrange weights.

    Args:
        place: A fractional node number. Even if it is NaN, the nodes exist.
        size: The number of nodes.
    """
    first = if_above(place, 1.0, np.minimum(np.floor(place) - 1, size - 4.0), 0.0)
    t = place - first
    low, high = t * (t - 1), (t - 2) * (t - 3)
    return first, (1 - t) * high / 6, t * high / 2, (3 - t) * low / 2, (t - 2) * low / 6


@inline
def value_at(row: Array, place: Lanes) -> Lanes:
    """Return the local cubic through ``row`` at the fractional index ``place``."""
    first, w0, w1, w2, w3 = stencil(place, len(row))
    y0, y1, y2, y3 = four_at(row, 0, first)
    return w0 * y0 + w1 * y1 + w2 * y2 + w3 * y3


@inline
def fill_slope(row: Array, out: Array) -> None:
    """Fill ``out`` with d ``row`` / d ln R, to fourth order, from radius `MARGIN` on."""
    for i in range(0, len(out), WIDTH):
        near = read_some(row, i + 3, WIDTH) - read_some(row, i + 1, WIDTH)
        far = read_some(row, i + 4, WIDTH) - read_some(row, i, WIDTH)
        write_some(out, i, (8 * near - far) * (1 / (12 * RADIUS_STEP)))


@inline
def crossing(row: Array, level: float) -> float:
    """Return the index at which a falling ``row`` passes ``level``, or its nearer end."""
    i = last = len(row) - 1
    while i >= 0 and not row[i] > level:
        i -= 1
    place = float(max(i, 0))
    if 0 <= i < last:
        run = 1 / (row[i] - row[i + 1])
        for _ in range(8):
            place = min(max(place + (value_at(row, place) - level) * run, i), i + 1)
    return place
