"""Natural cubic splines of many columns at once, for compiled code."""

import numpy as np

from .arrays import Array
from .jit import kernel


@kernel
def fill_curvatures(x: Array, y: Array, out: Array) -> None:
    """Fill ``out`` with y''/6 of the natural cubic spline of each column of ``y``.

    ``x`` is the ascending nodes; ``y`` and ``out`` have the axes (node, column).
    """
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
    """Spline the columns of ``y``, known at ``x``, to the ascending ``wanted``.

    The result has the axes (wanted, column), and is level past the ends.
    """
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
