"""Derivatives of a batched function, by differences that turn aside at its domain's edges."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from ..core.arrays import Array
from ..core.errors import DomainError
from ..core.jit import kernel

#: From points, with axes (point, parameter), to results with axes (point, result).
Batched = Callable[[Array], Array]

#: The usual step, as a share of a parameter's size.
STEP = 1e-4
# The least size of a parameter that may be near 0. Any other that is 0 has the size 1.
_LEAST_SIZES = {
    **dict.fromkeys(("w0", "wa", "n_t", "alpha_t"), 1.0),
    **dict.fromkeys(("Omega_k", "alpha_s", "r", "m_nu"), 0.1),
}
# Below 5e-4 eV a neutrino is still radiation, so the true slope at zero mass is 0, and would
# tell a forecast nothing. It is taken between these masses, in eV, instead.
_FIRST_MASSES = (2e-4, 0.0102)


def or_nan(function: Batched, size: int) -> Batched:
    """Return ``function``, but with ``size`` NaNs for each point that it rejects."""

    def lenient(points: Array) -> Array:
        try:
            return function(points)
        except DomainError:
            if len(points) < 2:
                return np.full((len(points), size), np.nan)
        return np.concatenate([lenient(half) for half in np.array_split(points, 2)])

    return lenient


@lru_cache(maxsize=64)
def _plan(names: tuple[str, ...], columns: tuple[int, ...]) -> tuple[Array, Array, int]:
    """Return the columns, their least sizes, and which is the neutrinos' mass, or -1."""
    least = [_LEAST_SIZES.get(names[column], 0.0) for column in columns]
    mass = names.index("m_nu") if "m_nu" in names else -1
    return np.array(columns, np.intp), np.array(least), mass


@kernel
def _shifted(
    points: Array, columns: Array, least: Array, mass: int, step: float
) -> tuple[Array, Array]:
    """Return the two ends of each difference in turn, and each one's half-width."""
    ends = np.empty((2 * len(points) * len(columns), points.shape[1]))
    steps = np.empty((len(points), len(columns)))
    for p in range(len(points)):
        for i, column in enumerate(columns):
            value, n = points[p, column], 2 * (p * len(columns) + i)
            low, high = _FIRST_MASSES
            if value != 0 or column != mass:
                half = step * (max(abs(value), least[i]) or 1.0)
                low, high = value - half, value + half
            for j in range(points.shape[1]):
                ends[n, j] = ends[n + 1, j] = points[p, j]
            ends[n, column], ends[n + 1, column] = low, high
            steps[p, i] = (high - low) / 2
    return ends, steps


@kernel
def _quotients(results: Array, steps: Array) -> tuple[Array, bool]:
    """Return the slopes from the results at `_shifted` points, and whether all exist."""
    points, count = steps.shape
    slopes, complete = np.empty((points, count, results.shape[1])), True
    for p in range(points):
        for i in range(count):
            n, inverse = 2 * (p * count + i), 0.5 / steps[p, i]
            for j in range(results.shape[1]):
                slopes[p, i, j] = (results[n + 1, j] - results[n, j]) * inverse
            # A rejected point has NaN for every result.
            complete &= results.shape[1] == 0 or not math.isnan(slopes[p, i, 0])
    return slopes, complete


def _one_sided(function: Batched, point: Array, column: int, step: float) -> Array:
    """Return a derivative to second order, from whichever side is within the domain."""
    points = np.tile(point, (5, 1))
    points[:, column] += step * np.arange(-2, 3)
    far_below, below, here, above, far_above = function(points)
    if np.isnan(far_above + above).any():
        step, above, far_above = -step, below, far_below
    return (4 * above - 3 * here - far_above) / (2 * step)


def derivatives(
    function: Batched,
    points: Array,
    names: Sequence[str],
    columns: Sequence[int],
    step: float = STEP,
) -> Array:
    """Return the derivatives of a function, with axes (point, ``columns``, result).

    They are NaN at a point that has the domain on neither side.

    Args:
        function: From `or_nan`.
        points: With axes (point, parameter).
        names: The parameters'.
        columns: Which of them to differentiate by.
        step: Of the differences, as a share of each parameter's size.
    """
    ends, steps = _shifted(points, *_plan(tuple(names), tuple(columns)), step)
    slopes, complete = _quotients(np.ascontiguousarray(function(ends), float), steps)
    for row, i in () if complete else np.argwhere(np.isnan(slopes[..., 0])):
        slopes[row, i] = _one_sided(function, points[row], columns[i], steps[row, i])
    return slopes
