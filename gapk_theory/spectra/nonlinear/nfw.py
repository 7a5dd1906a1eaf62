"""The Fourier transform of the NFW profile, cut at the virial radius.

It is Eq. 81 of Cooray and Sheth (2002, astro-ph/0206508), with the sine and cosine
integrals split into smooth parts, which are tabulated, and ripples.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.jit import inline
from ...core.lanes import Lanes, if_above
from ...core.quadrature import cubic_pieces
from ...core.rows import four_at
from ...core.vector_math import exp, log, sin

# The table's rows, and its range in ln x.
_G, _F = range(2)
_FIRST, _LAST = -14, 9
#: Below this k r_v a halo is a point.
POINT_LIKE = 0.01
#: By this k r_v the ripples from a halo's edge have faded, before they could beat with
#: the steps in mass.
RIPPLES_END = 40.0
# Below this the profile is 1/r throughout, and the transform loses its digits.
_LEAST_CONCENTRATION = 0.05


@cache
def auxiliary(first_format: bool) -> Array:
    """Return `cubic_pieces` in ln x of g(x), and of 1/x - f(x): the smooth parts of Ci and Si.

    For the ``first_format`` the pieces are straight, and shorter.
    """
    from scipy.special import sici

    step = 1 / (128 if first_format else 16)
    x = np.exp(np.arange(_FIRST, _LAST + step / 2, step))
    si, ci = sici(x)
    rest = math.pi / 2 - si
    f = 1 / x - (ci * np.sin(x) + rest * np.cos(x))
    g = rest * np.sin(x) - ci * np.cos(x)
    if first_format:
        return np.array(
            [np.c_[y[:-1], np.diff(y), 0 * y[1:], 0 * y[1:]].ravel() for y in (g, f)]
        )
    return np.array(
        [cubic_pieces(g, -step * x * f), cubic_pieces(f, step * (x * g - 1 / x))]
    )


@inline
def _look_up(table: Array, row: int, log_x: Lanes) -> Lanes:
    """Read a ``row`` of `auxiliary`. Beyond its end, which is near 0, it stays level."""
    pieces = table.shape[1] // 4
    place = (log_x - _FIRST) * (pieces / (_LAST - _FIRST))
    place = if_above(place, 0.0, min(place, pieces - 0.001), 0.0)
    c0, c1, c2, c3 = four_at(table, (row, 0), 4 * np.floor(place))
    t = place - np.floor(place)
    return c0 + t * (c1 + t * (c2 + t * c3))


class Shape(NamedTuple):
    """What `transform` needs of some haloes.

    Attributes:
        radius: r_v.
        log_core: ln r_s.
        widen: ln(1 + c).
        inverse_mass: 1 over the mass, in units of 4 pi rho_s r_s^3.
    """

    radius: Lanes
    log_core: Lanes
    widen: Lanes
    inverse_mass: Lanes


@inline
def shape_of(log_radius: Lanes, log_concentration: Lanes) -> Shape:
    """Return the `Shape` of haloes, given ``log_radius`` and ``log_concentration``."""
    log_c = max(log_concentration, math.log(_LEAST_CONCENTRATION))
    c = exp(log_c)
    widen = log(1 + c)
    return Shape(exp(log_radius), log_radius - log_c, widen, 1 / (widen - c / (1 + c)))


@inline
def transform(
    table: Array, shape: Shape, k: float, log_k: float, ripples: bool
) -> Lanes:
    """Return u(k), which is 1 at k = 0. As in CAMB, it is kept from 0 to 1.

    Args:
        table: From `auxiliary`.
        shape: The haloes.
        k: The wavenumber, in the inverse of their unit of length.
        log_k: Its logarithm.
        ripples: May be false if every k r_v is past `RIPPLES_END`.
    """
    y, log_x = k * shape.radius, log_k + shape.log_core
    u = _look_up(table, _G, log_x)
    if ripples:
        g = _look_up(table, _G, log_x + shape.widen)
        f = _look_up(table, _F, log_x + shape.widen)
        t = min(max(y * (2 / RIPPLES_END) - 1, 0.0), 1.0)
        u -= (g * sin(y + math.pi / 2) + f * sin(y)) * (1 - t * t * (3 - 2 * t))
    return if_above(y, POINT_LIKE, min(max(u * shape.inverse_mass, 0.0), 1.0), 1.0)
