"""From a table of ln(T D) to the linear power spectrum (Eq. 2-4 and 66)."""

import math
from typing import NamedTuple

import numpy as np

from ...background.friedmann import Background, curvature_of
from ...core.arrays import Array
from ...core.constants import H100
from ...core.jit import inline, kernel
from ...core.lanes import WIDTH, Lanes, if_above
from ...core.rows import four_at, read, read_some, write, write_some
from ...core.vector_math import exp, log, logs_of
from ...formulas.grid import GROWTH_NODES, NODES, position

# The slope at a node takes this many neighbours on each side.
_MARGIN = 3
# So many wavenumbers at a time keep the work in the processor's cache.
_BLOCK = 512
# A table is made so many nodes at a time.
_STRETCH = NODES // 2
_COUNT = np.arange(float(_STRETCH))
#: The rows that `fill_places` writes for each k: the three results of `node_place`, and
#: the two of `primordial_at`.
_CUBIC, _PLACE, _BEYOND, _LOG_FACTOR, _FACTOR, PLACE_ROWS = range(6)


@inline
def tabulate(
    log_transfer: Array, log_growth: Array, rest: Array, spline: Array, out: Array
) -> None:
    """Work out ln(T D).

    Args:
        log_transfer: ln T, with axes (cosmology, node).
        log_growth: ln D, with axes (cosmology, z, growth node).
        rest: What to add to them, with axes (cosmology, z, node).
        spline: `Grid.from_growth`, which takes the growth nodes to the others.
        out: Receives the sum. It may be ``rest``.
    """
    for b in range(len(out)):
        for m in range(out.shape[1]):
            for j in range(0, out.shape[2], _STRETCH):
                # The last stretch overlaps the one before, and keeps only its own part.
                start = min(j, out.shape[2] - _STRETCH)
                row = read(log_transfer, (b, start), _STRETCH) + read(
                    rest, (b, m, start), _STRETCH
                )
                for i in range(GROWTH_NODES):
                    row += log_growth[b, m, i] * read(spline, (i, start), _STRETCH)
                done = read(out, (b, m, start), _STRETCH)
                write(
                    out,
                    (b, m, start),
                    if_above(float(j - start), read(_COUNT, 0, _STRETCH), done, row),
                )


@inline
def fill_cubics(table: Array, cubics: Array) -> None:
    """Join the nodes with cubics that have sixth-order slopes.

    Args:
        table: The values at the nodes. The first and last three serve only for slopes.
        cubics: Receives the value and the slope at each other node, in turn. It is
            twice as long as ``table``.
    """
    for i in range(len(table) - 2 * _MARGIN):
        near, mid = table[i + 4] - table[i + 2], table[i + 5] - table[i + 1]
        cubics[2 * i] = table[i + 3]
        cubics[2 * i + 1] = (
            0.75 * near - 0.15 * mid + (table[i + 6] - table[i]) * (1 / 60)
        )


@inline
def node_place(n: int, x: Lanes, log_x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Return where x's cubic starts, x's place on it, and its distance past the last.

    Args:
        n: The number of nodes: `NODES`, or more on a refined grid.
        x: k s, where s is the model's sound horizon.
        log_x: Its logarithm.
    """
    u = (n - 1) / (NODES - 1) * position(x, log_x) - _MARGIN
    u = if_above(u, 0.0, u, 0.0)
    inside = min(u, n - 2 * _MARGIN - 1.000001)
    return 2 * np.floor(inside), inside - np.floor(inside), u - inside


@inline
def on_cubics(cubics: Array, start: Lanes, t: Lanes, beyond: Lanes) -> Lanes:
    """Return the value of ``cubics`` at `node_place`'s ``start``, ``t`` and ``beyond``."""
    left, left_slope, right, right_slope = four_at(cubics, 0, start)
    third = left_slope + right_slope - 2 * (right - left)
    second = right - left - left_slope - third
    return left + beyond * right_slope + t * (left_slope + t * (second + t * third))


class Primordial(NamedTuple):
    """The numbers in the factors of P that do not depend on T D.

    Attributes:
        A_s, tilt, running: The primordial spectrum's; the last is half of alpha_s.
        amplitude: ln(P / A_s) at the pivot, for T D = 1, with P in Mpc^3.
        log_pivot: ln k there.
        curvature: K, in the units of k^2.
    """

    A_s: float
    tilt: float
    running: float
    amplitude: float
    log_pivot: float
    curvature: float


@inline
def primordial_of(bg: Array, stretch: float) -> Primordial:
    """Return the `Primordial` of the row ``bg``, for k in units of ``stretch`` / Mpc."""
    cosmo = Background(bg)
    poisson = 0.4 / ((cosmo.omega_b + cosmo.omega_cdm) * H100**2)
    return Primordial(
        cosmo.A_s,
        cosmo.n_s,
        0.5 * cosmo.alpha_s,
        log(2 * math.pi**2 * poisson**2 * cosmo.k_pivot),
        log(cosmo.k_pivot / stretch),
        curvature_of(bg) / stretch**2,
    )


@inline
def primordial_at(p: Primordial, k: Lanes, log_k: Lanes) -> tuple[Lanes, Lanes]:
    """Return ln(P / A_s) for T D = 1 in flat space, and A_s times curvature's factor.

    ``p`` is the cosmology's; ``k`` is in its units, and ``log_k`` is the logarithm.
    """
    u, factor = log_k - p.log_pivot, 0 * k + p.A_s
    if p.curvature != 0:
        # No mode is longer than this; the factor stays level beyond it.
        longest = 8 * p.curvature if p.curvature > 0 else -p.curvature
        factor *= (1 - 3 * p.curvature / max(k * k, longest)) ** 2
    return p.amplitude + u * (p.tilt + p.running * u), factor


@kernel
def fill_places(
    bg: Array, scale: float, n: int, k: Array, log_k: Array, stretch: float, out: Array
) -> None:
    """Work out all that `fill_row` needs to know of some wavenumbers.

    Args:
        bg: A `Background` row.
        scale: Its s, in Mpc, of the nodes x = k s.
        n: The number of nodes.
        k: Wavenumbers, in units of ``stretch`` / Mpc.
        log_k: Their logarithms.
        stretch: h if k is in h/Mpc, and 1 if it is in 1/Mpc.
        out: Has `PLACE_ROWS` rows, at least `WIDTH` longer than ``k``.
    """
    primordial, log_s = primordial_of(bg, stretch), log(scale * stretch)
    for j in range(0, len(k), WIDTH):
        at, log_at = read_some(k, j, WIDTH), read_some(log_k, j, WIDTH)
        cubic, place, beyond = node_place(n, at * (scale * stretch), log_at + log_s)
        log_factor, factor = primordial_at(primordial, at, log_at)
        write(out, (_CUBIC, j), cubic)
        write(out, (_PLACE, j), place)
        write(out, (_BEYOND, j), beyond)
        write(out, (_LOG_FACTOR, j), log_factor)
        write(out, (_FACTOR, j), factor)


@kernel
def fill_row(table: Array, places: Array, cubics: Array, out: Array) -> None:
    """Work out one spectrum.

    Args:
        table: ln(T D) on the nodes.
        places: From `fill_places`.
        cubics: Room for `fill_cubics`.
        out: Receives P, in Mpc^3, at each wavenumber.
    """
    fill_cubics(table, cubics)
    for j in range(0, len(out), WIDTH):
        cubic, place = (
            read(places, (_CUBIC, j), WIDTH),
            read(places, (_PLACE, j), WIDTH),
        )
        log_field = on_cubics(cubics, cubic, place, read(places, (_BEYOND, j), WIDTH))
        log_power = 2 * log_field + read(places, (_LOG_FACTOR, j), WIDTH)
        write_some(out, j, read(places, (_FACTOR, j), WIDTH) * exp(log_power))


@kernel
def fill_power(
    bgs: Array, scale: Array, tables: Array, k: Array, in_h: bool, out: Array
) -> None:
    """Work out the spectrum from tables of ln(T D).

    Below the nodes a table is level; above them, beyond k = 10^4 /Mpc, it keeps its last
    slope.

    Args:
        bgs: A `Background` row for each cosmology.
        scale: Each one's s, in Mpc, of the nodes x = k s.
        tables: ln(T D), with axes (cosmology, z, node).
        k: Wavenumbers, in 1/Mpc.
        in_h: Whether k is in h/Mpc instead.
        out: Receives P, in Mpc^3 either way, with axes (cosmology, z, k).
    """
    n, most = tables.shape[2], min(len(k), _BLOCK)
    places, cubics = np.empty((PLACE_ROWS, most + WIDTH)), np.empty(2 * n)
    for start in range(0, len(k), _BLOCK):
        some = k[start : start + _BLOCK]
        log_k = logs_of(some)
        for b in range(len(bgs)):
            stretch = Background(bgs[b]).h if in_h else 1.0
            fill_places(bgs[b], scale[b], n, some, log_k, stretch, places)
            for m in range(tables.shape[1]):
                fill_row(
                    tables[b, m], places, cubics, out[b, m, start : start + _BLOCK]
                )
