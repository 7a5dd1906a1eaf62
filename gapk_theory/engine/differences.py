"""Derivatives of a batched function, by differences that turn aside at its domain's edges."""

from collections.abc import Callable, Sequence

import numpy as np

from ..core.arrays import Array
from ..core.errors import DomainError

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


def _steps(values: Array, names: Sequence[str], step: float) -> Array:
    sizes = np.maximum(abs(values), [_LEAST_SIZES.get(name, 0.0) for name in names])
    return step * (sizes + (sizes == 0))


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
    count, wanted = len(columns), [names[column] for column in columns]
    values = points[:, columns]
    steps = _steps(values, wanted, step)
    ends = np.empty((len(points), count, 2))
    ends[..., 0], ends[..., 1] = values - steps, values + steps
    if "m_nu" in wanted:
        mass = wanted.index("m_nu")
        ends[values[:, mass] == 0, mass] = _FIRST_MASSES
    shifted = np.empty((len(points), count, 2, points.shape[1]))
    shifted[:] = points[:, None, None]
    for i, column in enumerate(columns):
        shifted[:, i, :, column] = ends[:, i]
    results = function(shifted.reshape(-1, points.shape[1]))
    results = results.reshape(len(points), count, 2, results.shape[1])
    slopes = results[:, :, 1] - results[:, :, 0]
    slopes /= ends[..., 1:] - ends[..., :1]
    # A rejected point has NaN for every result.
    for row, i in zip(*np.isnan(slopes[..., :1]).nonzero()[:2], strict=True):
        slopes[row, i] = _one_sided(function, points[row], columns[i], steps[row, i])
    return slopes
