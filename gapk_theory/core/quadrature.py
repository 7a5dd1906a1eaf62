"""The Gauss rule, cubic pieces, and the nodes for spectra with acoustic wiggles."""

from typing import NamedTuple

import numpy as np

from .arrays import Array, Value
from .jit import formula


def gauss_rule(count: int) -> tuple[Array, Array]:
    """Return ``count`` Gauss-Legendre points on 0 to 1, and their weights."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


class WiggleNodes(NamedTuple):
    """Nodes in x = k r_d that are even in ln x, with more of them on the wiggles.

    Attributes:
        first_log_x: About where node 0 is.
        per_e_fold: Their density far from the wiggles.
        on_wiggles: How many more are spread evenly in x over the wiggles.
        wiggles_end: The x near which those thin out.
    """

    first_log_x: float
    per_e_fold: float
    on_wiggles: float
    wiggles_end: float

    def number(self, x: Value) -> Value:
        """Return `node_number` of an array ``x``."""
        return node_number(self, x, np.log(x))

    def log_x_at(self, numbers: Array) -> Array:
        """Return ln x of the nodes with these ``numbers``, whole or not.

        It bisects by hand, since importing SciPy's solvers would slow down a program's
        first spectrum by a third.
        """
        low, step = np.full(len(numbers), self.first_log_x - 1), 32.0
        for _ in range(52):
            step /= 2
            low += step * (self.number(np.exp(low + step)) < numbers)
        return low


@formula
def node_number(nodes: WiggleNodes, x: Value, log_x: Value) -> Value:
    """Return where ``x``, whose logarithm is ``log_x``, falls among the ``nodes``."""
    crowding = x / np.sqrt(x * x + nodes.wiggles_end**2)
    return nodes.per_e_fold * (log_x - nodes.first_log_x) + nodes.on_wiggles * crowding


def cubic_pieces(values: Array, slopes: Array) -> Array:
    """Return the cubics that join ``values`` one unit apart, with these ``slopes``.

    Each has four coefficients in turn, the constant first.
    """
    rise, left, right = np.diff(values), slopes[:-1], slopes[1:]
    pieces = [values[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise]
    return np.transpose(pieces).ravel()
