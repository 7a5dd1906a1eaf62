"""Arithmetic for kernels; exp, log and sin are good to 1e-12.

A call to the C library stops a loop from using the processor's vector units. These are
plain arithmetic, take `Lanes` too, and cost a fifth as much. They check no argument.
"""

import operator
from math import factorial, inf, isfinite, pi
from math import log as _log
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from .arrays import Array
from .jit import formula, inline, kernel
from .lanes import WIDTH, Lanes, LanesType, exponent, two_to
from .rows import read, read_some, repeat, write, write_some

#: `fill_product` works on so many columns at a time, and needs at least that many.
STRIP = 32

_INLINED: Any = {"forceinline": True, "fastmath": {"contract"}}
_LN2 = _log(2)
_EXP_SERIES = tuple(1 / factorial(n) for n in range(10, -1, -1))
_SIN_SERIES = tuple((-1) ** n / factorial(2 * n + 1) for n in range(8, -1, -1))
_ATANH_SERIES = tuple(2 / (2 * n + 1) for n in range(7, -1, -1))


@formula
def polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """Return a polynomial at ``x``, given its ``coefficients``, the highest power first.

    There are at least four. The processor works on the even and the odd powers at once.
    """
    square = x * x
    first = coefficients[0] * square + coefficients[2]
    second = coefficients[1] * square + coefficients[3]
    for i in range(4, len(coefficients)):
        first, second = second, first * square + coefficients[i]
    return first * x + second


@inline
def exp(x: Lanes) -> Lanes:
    """Return e^x, with x held within +-700."""
    x = min(max(x, -700.0), 700.0)
    n = np.rint(x * (1 / _LN2))
    return polynomial(_EXP_SERIES, x - n * _LN2) * two_to(n)


@inline
def log(x: Lanes) -> Lanes:
    """Return ln x, for a positive and finite x."""
    n = exponent(x)
    power = two_to(n)
    s = (x - power) / (x + power)
    return n * _LN2 + s * polynomial(_ATANH_SERIES, s * s)


def _also_for_lanes(function: Any, ours: Any) -> None:
    """Let formulas that are written for NumPy take lanes in compiled code."""

    def compiled(x: Any) -> Any:
        return ours(x)

    @overload(function, jit_options=_INLINED)
    def _choose(x: Any) -> Any:
        return compiled if isinstance(x, LanesType) else None


@inline
def sin(x: Lanes) -> Lanes:
    """Return sin x."""
    n = np.rint(x * (1 / pi))
    r = (x - n * pi) * (1 - 2 * (n - 2 * np.floor(0.5 * n)))
    return r * polynomial(_SIN_SERIES, r * r)


for _function, _ours in ((np.exp, exp), (np.log, log), (np.sin, sin)):
    _also_for_lanes(_function, _ours)


def _real_power(x: Any, power: Any) -> Any:
    return exp(power * log(x))


@overload(operator.pow, jit_options=_INLINED)
def _choose_power(x: Any, power: Any) -> Any:
    real = isinstance(x, LanesType) and isinstance(power, types.Float)
    return _real_power if real else None


@kernel
def logs_of(values: Array) -> Array:
    """Return the `log` of each of ``values``, a 1-D array."""
    logs = np.empty(len(values))
    for j in range(0, len(values), WIDTH):
        write_some(logs, j, log(read_some(values, j, WIDTH)))
    return logs


@kernel
def fill_product(left: Array, count: int, right: Array, out: Array) -> None:
    """Fill the first ``count`` rows of ``out`` with those of ``left @ right``.

    Four rows share each reading of ``right``.
    """
    if count == 1:
        for start in range(0, right.shape[1], STRIP):
            j, a = min(start, right.shape[1] - STRIP), repeat(0.0, STRIP)
            for n in range(len(right)):
                # Many of a polynomial's terms are 0.
                if left[0, n] != 0:
                    a += left[0, n] * read(right, (n, j), STRIP)
            write(out, (0, j), a)
        return
    for i in range(0, count, 4):
        second, third, fourth = (
            min(i + 1, count - 1),
            min(i + 2, count - 1),
            min(i + 3, count - 1),
        )
        for start in range(0, right.shape[1], STRIP):
            j = min(start, right.shape[1] - STRIP)
            a = b = c = d = repeat(0.0, STRIP)
            for n in range(len(right)):
                strip = read(right, (n, j), STRIP)
                a, b = a + left[i, n] * strip, b + left[second, n] * strip
                c, d = c + left[third, n] * strip, d + left[fourth, n] * strip
            write(out, (i, j), a)
            write(out, (second, j), b)
            write(out, (third, j), c)
            write(out, (fourth, j), d)


@kernel
def add_product(vector: Array, matrix: Array, out: Array) -> None:
    """Add ``vector @ matrix`` to ``out``.

    For our sizes this is as fast as BLAS, starts no threads, and rounds a cosmology in
    a batch just as it rounds one alone.
    """
    whole = len(vector) // 8 * 8
    for i in range(0, whole, 8):
        a, b, c, d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        e, f, g, h = vector[i + 4], vector[i + 5], vector[i + 6], vector[i + 7]
        for j in range(len(out)):
            total = a * matrix[i, j] + b * matrix[i + 1, j] + c * matrix[i + 2, j]
            total += d * matrix[i + 3, j] + e * matrix[i + 4, j] + f * matrix[i + 5, j]
            out[j] += total + g * matrix[i + 6, j] + h * matrix[i + 7, j]
    for i in range(whole, len(vector)):
        for j in range(len(out)):
            out[j] += vector[i] * matrix[i, j]


@kernel
def dots(matrix: Array, vector: Array) -> Array:
    """Return ``matrix @ vector``. For a long vector it is faster than `add_product`."""
    out, last = np.empty(len(matrix), vector.dtype), len(matrix) - 1
    for i in range(0, len(matrix), 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a = b = c = d = vector.dtype.type(0)
        for n in range(len(vector)):
            x = vector[n]
            a, b = a + x * matrix[i, n], b + x * matrix[j, n]
            c, d = c + x * matrix[k, n], d + x * matrix[m, n]
        out[i], out[j], out[k], out[m] = a, b, c, d
    return out


@kernel
def all_finite(values: Array) -> bool:
    """Tell whether the array ``values`` has no NaN or infinity."""
    together = 0.0
    for value in values.flat:
        together += value
    return isfinite(together)


@kernel
def all_positive(values: Array) -> bool:
    """Tell whether every number of the array ``values`` is finite and above 0."""
    good = 0
    for value in values.flat:
        good += int((value > 0) & (value < inf))
    return good == values.size


def aligned(array: Any, kind: Any = float) -> Array:
    """Return a copy of ``array``, of the type ``kind``, that starts on a cache line.

    Products with such an array are a fifth faster.
    """
    room = np.empty(array.size + 64, kind)
    start = -room.ctypes.data % 64 // room.itemsize
    copy = room[start : start + array.size].reshape(array.shape)
    copy[...] = array
    return copy
