"""Cobaya's `PowerSpectrumInterpolator`, with the same spline built and read faster.

A lensing likelihood reads it at tens of thousands of points a step, which would cost
several times more than the spectrum itself.
"""

import math
from typing import Any

import numpy as np
from cobaya.theories.cosmo.boltzmannbase import PowerSpectrumInterpolator
from scipy.interpolate import RectBivariateSpline

from ..core.arrays import Array
from ..core.jit import inline, kernel
from ..core.vector_math import all_positive, logs_of

# An interpolator's redshifts are this far apart in ln(1 + z): at most, so that a cubic
# follows the growth, and at least, so that it does not magnify round-off.
_WIDEST_GAP, _NARROWEST_GAP = 0.12, 1e-4
# It reaches at least to this redshift, which leaves room for four nodes.
_LEAST_REACH = 0.03


def padded(z: Array) -> Array:
    """Return the ascending ``z``, with z = 0 and enough others for a cubic spline."""
    ends = np.union1d(z, [0.0, max(z[-1], _LEAST_REACH)])
    spans = np.diff(np.log1p(ends))
    counts = np.ceil(spans / min(_WIDEST_GAP, spans.sum() / 3) - 1e-9).astype(int)
    fills = [
        np.expm1(np.log1p(start) + span * np.arange(1, count) / count)
        for start, span, count in zip(ends, spans, counts, strict=False)
    ]
    return np.union1d(ends, np.concatenate(fills))


@kernel
def _well_apart(z: Array) -> Any:
    """Tell which of the ascending ``z`` are nodes: both ends, and no two close together."""
    keep: Any = np.ones(len(z), np.bool_)
    last = z[0]
    for i in range(1, len(z) - 1):
        keep[i] = min(z[i] - last, z[-1] - z[i]) > _NARROWEST_GAP * (1 + z[i])
        last = z[i] if keep[i] else last
    return keep


@inline
def _basis(t: Array, x: float, i: int) -> tuple[int, float, float, float, float]:
    """Return x's interval among the knots, seeking from i, and its cubic B-splines."""
    last = len(t) - 5
    x = t[3] if x < t[3] else t[last + 1] if x > t[last + 1] else x
    while i < last and x >= t[i + 1]:
        i += 1
    while i > 3 and x < t[i]:
        i -= 1
    left1, left2, left3 = x - t[i], x - t[i - 1], x - t[i - 2]
    right1, right2, right3 = t[i + 1] - x, t[i + 2] - x, t[i + 3] - x
    # The recursion of Cox and de Boor.
    a = 1 / (right1 + left1)
    b0, b1 = right1 * a / (right1 + left2), left1 * a / (right2 + left1)
    c0 = right1 * b0 / (right1 + left3)
    c1 = (left2 * b0 + right2 * b1) / (right2 + left2)
    c2 = left1 * b1 / (right3 + left1)
    return (
        i,
        right1 * c0,
        left3 * c0 + right2 * c1,
        left2 * c1 + right3 * c2,
        left1 * c2,
    )


@kernel
def _evaluate(tx: Array, ty: Array, c: Array, x: Array, y: Array) -> Array:
    """Return the bicubic spline with knots tx and ty at each pair of x and y."""
    out, width, i, j = np.empty(len(x)), len(ty) - 4, 3, 3
    for p in range(len(x)):
        i, u0, u1, u2, u3 = _basis(tx, x[p], i)
        j, v0, v1, v2, v3 = _basis(ty, y[p], j)
        total, at = 0.0, (i - 3) * width + j - 3
        for u in (u0, u1, u2, u3):
            total += u * (v0 * c[at] + v1 * c[at + 1] + v2 * c[at + 2] + v3 * c[at + 3])
            at += width
        out[p] = total
    return out


@kernel
def _evaluate_grid(tx: Array, ty: Array, c: Array, x: Array, y: Array) -> Array:
    """Return `_evaluate` at every x with every y."""
    width, i, j = len(ty) - 4, 3, 3
    out, rows = np.empty((len(x), len(y))), np.empty((width, len(x)))
    for p in range(len(x)):
        i, u0, u1, u2, u3 = _basis(tx, x[p], i)
        for n in range(width):
            at = (i - 3) * width + n
            rows[n, p] = u0 * c[at] + u1 * c[at + width] + u2 * c[at + 2 * width]
            rows[n, p] += u3 * c[at + 3 * width]
    for q in range(len(y)):
        j, v0, v1, v2, v3 = _basis(ty, y[q], j)
        for p in range(len(x)):
            near = v0 * rows[j - 3, p] + v1 * rows[j - 2, p]
            out[p, q] = near + v2 * rows[j - 1, p] + v3 * rows[j, p]
    return out


@inline
def _subtract(row: Array, factor: float, other: Array) -> None:
    for j in range(len(row)):
        row[j] -= factor * other[j]


@kernel
def _coefficients(t: Array, x: Array, values: Array) -> Array:
    """Overwrite each column of ``values`` at x with its spline's coefficients.

    Element (p, q) of the banded system is at (p, q - p + 3). B-splines need no pivots.
    """
    n, i = len(x), 3
    band = np.zeros((n, 7))
    for p in range(n):
        i, b0, b1, b2, b3 = _basis(t, x[p], i)
        for offset, b in enumerate((b0, b1, b2, b3)):
            band[p, i - p + offset] = b
    for p in range(n):
        for q in range(p + 1, min(p + 3, n)):
            factor = band[q, p - q + 3] / band[p, 3]
            for offset in range(3):
                band[q, p - q + 3 + offset] -= factor * band[p, 3 + offset]
            _subtract(values[q], factor, values[p])
    for p in range(n - 1, -1, -1):
        for q in range(p + 1, min(p + 3, n)):
            _subtract(values[p], band[p, q - p + 3], values[q])
        inverse = 1 / band[p, 3]
        for j in range(values.shape[1]):
            values[p, j] *= inverse
    return values


def _knots(x: Array) -> Array:
    return np.concatenate([x[[0] * 4], x[2:-2], x[[-1] * 4]])


class _Spline(RectBivariateSpline):
    """SciPy's interpolating bicubic spline, which has not-a-knot ends."""

    def __init__(self, x: Array, y: Array, values: Array) -> None:
        tx, ty = _knots(x), _knots(y)
        along_y = _coefficients(ty, y, np.array(values.T, dtype=float, order="C"))
        self.tck = (tx, ty, _coefficients(tx, x, along_y.T.copy()).ravel())
        self.degrees, self.fp = (3, 3), 0.0

    def __call__(
        self, x: Any, y: Any, dx: int = 0, dy: int = 0, grid: bool = True
    ) -> Any:
        x, y = np.asarray(x, float), np.asarray(y, float)
        if dx or dy or (grid and max(x.ndim, y.ndim) > 1):
            return super().__call__(x, y, dx, dy, grid)
        if grid:
            return _evaluate_grid(*self.tck, x.flatten(), y.flatten())
        x, y = np.broadcast_arrays(x, y)
        return _evaluate(*self.tck, x.flatten(), y.flatten()).reshape(x.shape)


def _continued(
    log_k: Array, logs: Array, end: int, reach: float
) -> tuple[Array, Array]:
    """Return Cobaya's two nodes that continue the ``end`` 0 or -1 of a table to ln k = ``reach``.

    ``logs`` is ln P, with axes (k, z).
    """
    inner, shares = (1, [1, 0.9]) if end == 0 else (-2, [0.9, 1])
    slope = (logs[end] - logs[inner]) / (log_k[end] - log_k[inner])
    steps = (reach - log_k[end]) * np.array(shares)
    return log_k[end] + steps, logs[end] + steps[:, None] * slope


class PowerInterpolator(PowerSpectrumInterpolator, _Spline):
    """A `PowerSpectrumInterpolator` in every way, to round-off."""

    @classmethod
    def of_grid(
        cls, k: Array, z: Array, power: Array, k_min: float | None, k_max: float | None
    ) -> "PowerInterpolator":
        """Interpolate ln |P|; or, as Cobaya does, P itself if that changes sign.

        Args:
            k: Ascending wavenumbers, in 1/Mpc.
            z: Redshifts from `padded`.
            power: P, with axes (z, k).
            k_min, k_max: How far to continue it as a power law, if at all.
        """
        if not (nodes := _well_apart(z)).all():
            z, power = z[nodes], power[nodes]
        sign = -1 if power[0, 0] < 0 else 1
        sizes = power if sign > 0 else -power
        if not all_positive(sizes):
            build: Any = cls  # Cobaya's constructor, which mypy cannot see
            return build(z, k, power, k_min, k_max)
        # That constructor would sort and copy the table, for twice as long as its spline takes.
        made = cls.__new__(cls)
        made.z, made.k, made.zmin, made.zmax = z.copy(), k.copy(), z[0], z[-1]
        made.islog, made.logsign = True, sign
        made.extrap_kmin, made.extrap_kmax = k_min, k_max
        logs = logs_of(sizes.ravel()).reshape(sizes.shape)
        parts = [(np.log(k), logs.T)]
        if k_min and k_min < k[0]:
            parts.insert(0, _continued(*parts[0], 0, math.log(k_min)))
        if k_max and k_max > k[-1]:
            parts.append(_continued(*parts[-1], -1, math.log(k_max)))
        log_k, columns = map(np.concatenate, zip(*parts, strict=True))
        _Spline.__init__(made, z, log_k, columns.T)
        return made

    def check_ranges(self, z: Any, k: Any) -> None:
        """Raise Cobaya's error if any ``z`` or ``k`` is outside the spline."""
        z, k = np.asarray(z), np.asarray(k)
        if not (
            self.zmin <= z.min() <= z.max() <= self.zmax
            and self.kmin <= k.min() <= k.max() <= self.kmax
        ):
            super().check_ranges(z, k)
