"""The acoustic wiggles that HMcode 2020 damps (Mead et al. 2021, Eq. 15).

They are what a Gaussian filter in ln k removes from the ratio of P to Eisenstein and
Hu's spectrum without wiggles. Their share of P is taken today.
"""

from typing import Any

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.constants import T_CMB
from ...core.jit import inline, kernel
from ...core.lanes import WIDTH, Lanes, if_above
from ...core.rows import read, read_some, total, write, write_some
from ...core.vector_math import exp, log, logs_of
from ...formulas.baselines import eisenstein_hu_zero_baryon
from .matter import matter_density
from .request import Request
from .spheres import WIGGLES_END, WIGGLES_START, integrate, sample
from .tables import value_at


@inline
def _shape_of(bg: Array) -> tuple[float, float, float]:
    """Return omega_b, omega_m and n_s.

    Read ahead of a loop over k, they let the compiler move their powers out of it.
    """
    return Background(bg).omega_b, matter_density(bg), Background(bg).n_s


@inline
def _no_wiggles(shape: tuple[float, float, float], k: Lanes, log_k: Lanes) -> Lanes:
    """Return Eisenstein and Hu's P, in any unit, at k in 1/Mpc."""
    omega_b, omega_m, n_s = shape
    return exp(n_s * log_k) * eisenstein_hu_zero_baryon(k, omega_b, omega_m, T_CMB) ** 2


@kernel
def wiggle_share(sources: tuple[Any, ...], k: Array, power: Array) -> Array:
    """Return the share of P that is wiggle, with axes (cosmology, k).

    Args:
        sources: From `wiggle_sources`.
        k: In 1/Mpc.
        power: The linear spectrum there, at the request's times.
    """
    bgs, scale, tables, today, table_k, smoothing, smooth_k = sources
    ratios = sample(bgs, scale, tables[:, today : today + 1].copy(), table_k)
    table_log_k = logs_of(table_k)
    for b in range(len(bgs)):
        shape, h = _shape_of(bgs[b]), Background(bgs[b]).h
        for j in range(0, len(table_k), WIDTH):
            smooth = _no_wiggles(
                shape, h * read(table_k, j, WIDTH), log(h) + read(table_log_k, j, WIDTH)
            )
            write(ratios, (b, 0, j), read(ratios, (b, 0, j), WIDTH) / (h**3 * smooth))
    levels, log_k = integrate(ratios, smoothing), logs_of(k)
    out, (first, step) = np.empty((len(bgs), len(k))), smooth_k
    for b in range(len(bgs)):
        shape, h = _shape_of(bgs[b]), Background(bgs[b]).h
        for j in range(0, len(k), WIDTH):
            at, log_at = read_some(k, j, WIDTH), read_some(log_k, j, WIDTH)
            fade = if_above(
                at, WIGGLES_START * h, max(1 - (at / (WIGGLES_END * h)) ** 2, 0.0), 0.0
            )
            if total(fade) > 0:
                level = value_at(levels[b, 0], (log_at - (log(h) + first)) / step)
                smooth = level * _no_wiggles(shape, at, log_at)
                share = 1 - smooth / read_some(power, (b, today, j), WIDTH)
                fade = if_above(fade, 0.0, fade * share, 0.0)
            write_some(out, (b, j), fade)
    return out


def wiggle_sources(request: Request) -> tuple[Any, ...]:
    """Return the backgrounds of a ``request``, then all else that `wiggle_share` reads."""
    point, spheres = request.point, request.spheres
    linear = point.bgs, point.scale, point.table(request.times, request.pair)
    return (*linear, request.today, spheres.k, spheres.smoothing, spheres.smooth_k)
