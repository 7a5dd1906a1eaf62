"""Distances and ages, from a table of the Friedmann integral.

The table is even in t = a^(1/4), from the big bang to today. It holds the integrand
and its slope, so that the distance between nodes is the integral of a cubic.
"""

import math

import numpy as np

from ..core.arrays import Array
from ..core.constants import H100, MPC_PER_GYR
from ..core.jit import inline, kernel
from ..core.vector_math import log
from .friedmann import (
    SLOPE,
    TOTAL,
    Background,
    curvature_of,
    densities,
    densities_of,
    transverse,
)

_INTERVALS = 128
_MAX_INTERVALS = 2**15
# The integrand's third difference, over its size, at which errors reach 1e-6.
_MAX_ROUGHNESS = 2e-4
_DISTANCE, _VALUE, _SLOPE = range(3)


@kernel
def _integrand(bg: Array, n: int) -> Array:
    """Return the conformal time per step, and its change per step, at n + 1 nodes."""
    a, log_a = np.empty(n + 1), np.empty(n + 1)
    for i in range(n + 1):
        a[i] = (max(i, 1e-9) / n) ** 4
        log_a[i] = log(a[i])
    rho = densities(bg, a, log_a)
    table = np.zeros((3, n + 1))
    for i in range(1, n + 1):
        inverse = 1 / (i * rho[TOTAL, i])
        table[_VALUE, i] = 4 / H100 * a[i] * math.sqrt(rho[TOTAL, i]) * inverse
        table[_SLOPE, i] = (
            table[_VALUE, i] * (3 * rho[TOTAL, i] - 2 * rho[SLOPE, i]) * inverse
        )
    return table


@kernel
def distance_table(bg: Array) -> Array:
    """Tabulate the comoving distance of the `Background` row ``bg``, to 1e-6.

    Returns:
        The distance in Mpc, its integrand and that one's slope, at each node. With no
        big bang there are no nodes.
    """
    n = _INTERVALS
    while n <= _MAX_INTERVALS:
        table = _integrand(bg, n)
        value, slope = table[_VALUE], table[_SLOPE]
        scale, rough = table[_VALUE, n // 2], 0
        for i in range(n):
            third = value[i + 1] - value[i] - 0.5 * (slope[i] + slope[i + 1])
            rough += not abs(third) < _MAX_ROUGHNESS * (value[i + 1] + 0.5 * scale)
        total = 0.0
        for i in range(n - 1, -1, -1):
            total += 0.5 * (value[i] + value[i + 1]) + (slope[i] - slope[i + 1]) / 12
            table[_DISTANCE, i] = total
        if not math.isfinite(total):
            break
        if rough == 0:
            return table
        n *= 4
    return np.empty((3, 0))


@kernel
def radial_distance(table: Array, z: float) -> float:
    """Return the comoving radial distance to one finite ``z`` >= 0, in Mpc.

    ``table`` is a `distance_table`.
    """
    n = table.shape[1] - 1
    # 1 - a^(1/4), written to keep its precision near z = 0.
    root = math.sqrt(1 + z)
    fourth = math.sqrt(root)
    steps = n * z / ((1 + root) * (1 + fourth) * fourth)
    whole = min(int(steps), n - 1)
    t, i = steps - whole, n - whole
    near, rise = table[_VALUE, i], table[_VALUE, i - 1] - table[_VALUE, i]
    left, right = -table[_SLOPE, i], -table[_SLOPE, i - 1]
    cubic, quartic = rise - (2 * left + right) / 3, (left + right - 2 * rise) / 4
    return table[_DISTANCE, i] + t * (near + t * (left / 2 + t * (cubic + t * quartic)))


@kernel
def angular_distance(bg: Array, table: Array, z: float) -> float:
    """Return the angular diameter distance, in Mpc.

    Args:
        bg: One cosmology's `Background` row.
        table: Its `distance_table`.
        z: One finite redshift, 0 or above.
    """
    return transverse(curvature_of(bg), radial_distance(table, z)) / (1 + z)


@inline
def _rate(density: float, a: float) -> float:
    return H100 * math.sqrt(density) / (a * a)


@kernel
def densities_at(bg: Array, z: Array) -> Array:
    """Return the `densities` of the `Background` row ``bg`` at a 1-D array of ``z``."""
    a, log_a = np.empty(len(z)), np.empty(len(z))
    for j in range(len(z)):
        a[j] = 1 / (1 + z[j])
        log_a[j] = log(a[j])
    return densities(bg, a, log_a)


@kernel
def hubble_rate(bg: Array, z: float) -> float:
    """Return H / c, in 1/Mpc, of the `Background` row ``bg`` at one ``z``."""
    a = 1 / (1 + z)
    return _rate(densities_of(bg, a, log(a)).total, a)


@kernel
def ages(table: Array) -> tuple[float, float]:
    """Return the age in Gyr and the conformal age in Mpc, from a `distance_table` ``table``."""
    n, total = table.shape[1] - 1, 0.0
    for i in range(1, n):
        total += table[_VALUE, i] * (i / n) ** 4
    today = table[_VALUE, n]
    total += today / 2 - (table[_SLOPE, n] + 4 * today / n) / 12
    return total / MPC_PER_GYR, table[_DISTANCE, 0]


#: The quantities of `expansions`.
HUBBLE, RADIAL, ANGULAR = range(3)


@kernel
def fill_expansion(bg: Array, table: Array, z: Array, out: Array) -> None:
    """Compute one cosmology's `expansions`.

    Args:
        bg: One cosmology's `Background` row.
        table: Its `distance_table`.
        z: A 1-D array.
        out: Where to write, with axes (quantity, z).
    """
    rho, curvature = densities_at(bg, z), curvature_of(bg)
    for j in range(len(z)):
        out[HUBBLE, j] = _rate(rho[TOTAL, j], 1 / (1 + z[j]))
    for j in range(len(z)):
        out[RADIAL, j] = radial_distance(table, z[j])
        out[ANGULAR, j] = transverse(curvature, out[RADIAL, j]) / (1 + z[j])


@kernel
def expansions(bgs: Array, z: Array) -> Array:
    """Return H / c in 1/Mpc, and the radial and angular diameter distances in Mpc.

    Args:
        bgs: A `Background` row for each cosmology.
        z: A 1-D array.

    Returns:
        Axes (cosmology, `HUBBLE` or `RADIAL` or `ANGULAR`, z); NaN with no big bang.
    """
    out = np.empty((len(bgs), 3, len(z)))
    for b in range(len(bgs)):
        table = distance_table(bgs[b])
        if table.shape[1] == 0:
            out[b].fill(math.nan)
        else:
            fill_expansion(bgs[b], table, z, out[b])
    return out


@kernel
def equality_redshift(bg: Array) -> float:
    """Return the redshift at which matter and radiation are equal, by CLASS's definition.

    ``bg`` is a `Background` row. A massive neutrino's rho - 3 p counts as matter.
    """
    cosmo = Background(bg)
    low, high = 0.0, 20.0
    for _ in range(45):
        middle = (low + high) / 2
        a = math.exp(-middle)
        rho, cold = densities_of(bg, a, -middle), (cosmo.omega_b + cosmo.omega_cdm) * a
        matter = cold + rho.nu_matter[0] + rho.nu_matter[1] + rho.nu_matter[2]
        both = cold + cosmo.omega_radiation + rho.neutrinos
        low, high = (middle, high) if 2 * matter > both else (low, middle)
    return math.expm1(low)


@kernel
def between(bg: Array, table: Array, pairs: Array) -> Array:
    """Return the angular diameter distance of each z2 from its z1, in Mpc.

    Args:
        bg: One cosmology's `Background` row.
        table: Its `distance_table`.
        pairs: A row (z1, z2) for each; where z1 > z2, the distance is 0.
    """
    out = np.empty(len(pairs))
    for j in range(len(pairs)):
        gap = radial_distance(table, pairs[j, 1]) - radial_distance(table, pairs[j, 0])
        out[j] = transverse(curvature_of(bg), max(gap, 0.0)) / (1 + pairs[j, 1])
    return out
