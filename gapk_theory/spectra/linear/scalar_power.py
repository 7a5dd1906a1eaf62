"""The spectrum at one wavenumber, for callers that loop."""

import math

import numpy as np

from ...core.arrays import Array
from ...core.jit import kernel
from .power import fill_cubics, node_place, on_cubics, primordial_at, primordial_of


@kernel
def cubics_of(table: Array) -> Array:
    """Return the cubics that join the nodes of ``table``, one row of ln(T D)."""
    cubics = np.empty(2 * len(table))
    fill_cubics(table, cubics)
    return cubics


@kernel
def power_at(bg: Array, scale: float, cubics: Array, k: float) -> float:
    """Return what `fill_power` would, at one wavenumber: P in Mpc^3.

    Args:
        bg: A `Background` row.
        scale: Its s, in Mpc, of the nodes x = k s.
        cubics: From `cubics_of`, for the redshift wanted.
        k: The wavenumber, in 1/Mpc.
    """
    log_factor, factor = primordial_at(primordial_of(bg, 1.0), k, math.log(k))
    place = node_place(len(cubics) // 2, k * scale, math.log(k * scale))
    return factor * math.exp(2 * on_cubics(cubics, *place) + log_factor)
