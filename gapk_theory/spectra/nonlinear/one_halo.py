"""The one-halo term of every version of HMcode, and how it joins the two-halo term.

It is smooth, and so is summed on coarse nodes in k. Lengths are in Mpc/h.
"""

import math

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.jit import inline, kernel
from ...core.lanes import WIDTH, Lanes, if_above
from ...core.rows import lane, read, read_some, repeat, total, write, write_some
from ...core.vector_math import exp, log
from . import nfw
from .haloes import LOG_CONCENTRATION, LOG_HEIGHT, LOG_RADIUS, MASSES, WEIGHT
from .linear_field import Field
from .tables import value_at

# The nodes are this far apart in ln k.
_LOG_K_STEP = 0.3
# Heavy haloes that weigh less than this share of all are left out.
_NEGLIGIBLE = 1e-9
_NUMBERS = np.arange(float(MASSES))


@kernel
def reach(bgs: Array, fields: Array, k: Array) -> tuple[float, int]:
    """Return the highest wavenumber in h/Mpc, and how many nodes cover it.

    Args:
        bgs: A `Background` row for each cosmology.
        fields: Their `Field` rows.
        k: In 1/Mpc.
    """
    highest = in_h = span = 0.0
    for j in range(len(k)):
        highest = k[j] if k[j] > highest else highest
    for b in range(len(bgs)):
        own = highest / Background(bgs[b]).h
        in_h, span = (
            max(in_h, own),
            max(span, log(own) - Field(fields[b, 0]).first_node),
        )
    return in_h, max(int(span / _LOG_K_STEP) + 3, 4)


@inline
def count_that_matter(weight: Array) -> int:
    """Return how many haloes, from the lightest, have a ``weight`` worth summing."""
    least, count = _NEGLIGIBLE * total(read(weight, 0, MASSES)), MASSES
    while count > 1 and weight[count - 1] < least:
        count -= 1
    return count


@kernel
def fill_profiles(
    table: Array,
    haloes: Array,
    first_node: float,
    log_floor: float,
    bloating: float,
    out: Array,
) -> int:
    """Work out u(k) of the haloes that matter.

    Args:
        table: From `nfw.auxiliary`.
        haloes: One population; see `populate`.
        first_node, log_floor, bloating: As in `Field`.
        out: Receives u, with axes (node in k, mass).

    Returns:
        How many masses it filled, from the lightest.
    """
    # The lanes end with the last mass that matters, so that none is wasted on heavier ones.
    end = count_that_matter(haloes[WEIGHT])
    for stop in range(end, 0, -WIDTH):
        i = max(stop - WIDTH, 0)
        height = read(haloes, (LOG_HEIGHT, i), WIDTH)
        shape = nfw.shape_of(
            read(haloes, (LOG_RADIUS, i), WIDTH) + bloating * height,
            read(haloes, (LOG_CONCENTRATION, i), WIDTH) + log_floor,
        )
        smallest = largest = lane(shape.radius, 0)
        for other in range(1, WIDTH):
            radius = lane(shape.radius, other)
            smallest, largest = min(smallest, radius), max(largest, radius)
        k, log_k = exp(first_node), first_node
        for j in range(len(out)):
            u = repeat(1.0, WIDTH)
            if k * largest > nfw.POINT_LIKE:
                u = nfw.transform(
                    table, shape, k, log_k, k * smallest < nfw.RIPPLES_END
                )
            write(out, (j, i), u)
            k, log_k = k * math.exp(_LOG_K_STEP), log_k + _LOG_K_STEP
    return end


@kernel
def one_halo(table: Array, fields: Array, haloes: Array, nodes: int) -> Array:
    """Return ln P_1h, undamped, in (Mpc/h)^3, with axes (cosmology, z, node in k).

    Args:
        table: From `nfw.auxiliary`.
        fields: The `Field` rows, with their least concentrations and bloating.
        haloes: From `populate`.
        nodes: How many there are in k; see `reach`.
    """
    out, u = np.empty((len(fields), fields.shape[1], nodes)), np.zeros((nodes, MASSES))
    for b in range(len(fields)):
        for n in range(fields.shape[1]):
            field, row = Field(fields[b, n]), out[b, n]
            end = fill_profiles(
                table,
                haloes[b, n],
                field.first_node,
                field.log_floor,
                field.bloating,
                u,
            )
            weight = weights_to(haloes[b, n], end)
            for j in range(nodes):
                row[j] = total(weight * read(u, (j, 0), MASSES) ** 2)
            take_logs(row)
    return out


@inline
def weights_to(haloes: Array, end: int) -> Lanes:
    """Return the weights of a population of ``haloes``, but 0 from the mass ``end`` on."""
    return if_above(
        float(end), read(_NUMBERS, 0, MASSES), read(haloes, (WEIGHT, 0), MASSES), 0.0
    )


@inline
def take_logs(row: Array) -> None:
    """Replace each number of ``row`` with its logarithm."""
    for j in range(0, len(row), WIDTH):
        write_some(row, j, log(read_some(row, j, WIDTH)))


@inline
def at_wavenumbers(row: Array, first_node: float, log_k: Lanes, log_h: float) -> Lanes:
    """Return ln P_1h in Mpc^3 at ``log_k``, in 1/Mpc, from a ``row`` of `one_halo`.

    ``first_node`` is its `Field`'s, and ``log_h`` is ln h.
    """
    place = max((log_k - (log_h + first_node)) * (1 / _LOG_K_STEP), 0.0)
    return value_at(row, place) - 3 * log_h


@inline
def blend(two_halo: Array, log_one_halo: Array, alpha: float) -> None:
    """Turn ``two_halo`` into (P_2h^alpha + P_1h^alpha)^(1/alpha), in place.

    Args:
        two_halo: P_2h at each k.
        log_one_halo: ln(P_1h / P_2h) at each k. It is overwritten.
        alpha: The sharpness of the transition; both codes hold it from 0.5 to 2.
    """
    alpha = min(max(alpha, 0.5), 2.0)
    for j in range(0, len(two_halo), WIDTH):
        write_some(log_one_halo, j, 1 + exp(alpha * read_some(log_one_halo, j, WIDTH)))
    take_logs(log_one_halo)
    for j in range(0, len(two_halo), WIDTH):
        boost = exp(read_some(log_one_halo, j, WIDTH) * (1 / alpha))
        write_some(two_halo, j, boost * read_some(two_halo, j, WIDTH))
