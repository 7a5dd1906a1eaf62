"""HMcode 2020 (Mead et al. 2021, arXiv:2009.01858), whose Table 2 has the numbers."""

import math
from typing import Any

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.jit import inline, kernel
from ...core.lanes import WIDTH, Lanes
from ...core.rows import read_some, write_some
from ...core.vector_math import exp, log, logs_of
from . import nfw
from .collapse import LOG_GROWTH, index_growth, on_line, spherical_collapse, step_of
from .hmcode import HaloModel, Sums, Version, sum_haloes
from .linear_field import (
    LEAST_DAMPING,
    Field,
    FieldSources,
    field_sources,
    is_nonlinear,
    linear_fields,
)
from .one_halo import at_wavenumbers, blend
from .recipes import Recipe
from .request import Request
from .tables import value_at
from .wiggles import wiggle_share, wiggle_sources

_LEAST_CONCENTRATION, _DAMPING_POWER = 5.196, 2.85


@kernel
def _fit(
    bgs: Array,
    rules: Array,
    z_infinity: float,
    fluid: bool,
    history: Array,
    fields: Array,
) -> None:
    """Set this version's part of the `Field` rows. ``z_infinity`` is 0 once it is past."""
    as_class = Recipe(rules).flat_growth
    for b in range(len(bgs)):
        cosmo, own = Background(bgs[b]), history[b, LOG_GROWTH]
        # The nodes of format 1 may lie a little past z_infinity.
        lcdm = index_growth(bgs[b], as_class, True, 1.3 * z_infinity + 0.4)
        # With a cosmological constant, CLASS makes Dolag's factor 1 today instead.
        constant = as_class and not fluid and cosmo.w0 == -1 and cosmo.wa == 0
        early = 0.0 if constant else step_of(z_infinity)
        for n in range(fields.shape[1]):
            field = Field(fields[b, n])
            collapse = spherical_collapse(history[b], field.step, field.f_nu)
            field.threshold, field.overdensity = collapse
            field.dolag = 0.0
            if z_infinity:
                field.dolag = on_line(own, early) - on_line(lcdm, early)
                field.dolag -= value_at(own, field.step) - value_at(lcdm, field.step)
            field.log_floor = math.log(_LEAST_CONCENTRATION)
            field.bloating = 0.1281 * exp(-0.3644 * field.log_sigma8)


@kernel
def _sums(
    sources: FieldSources,
    cold: bool,
    z_infinity: float,
    fluid: bool,
    table: Array,
    k: Array,
) -> Sums:
    (bgs, recipe), linear = sources[:2], linear_fields(sources, not cold)
    history, fields, _ = linear
    _fit(bgs, recipe, z_infinity, fluid, history, fields)
    return sum_haloes(bgs, recipe, linear, table, k)


def sums(request: Request, k: Array) -> Sums:
    """Return the `Sums` of ``request``, for ``k`` in 1/Mpc."""
    dolag = request.dolag_redshift, request.fluid
    return _sums(
        field_sources(request),
        request.cold,
        *dolag,
        nfw.auxiliary(request.first_format),
        k,
    )


@inline
def one_halo_onset(log_sigma8: float) -> float:
    """Return k_star, in h/Mpc, below which P_1h falls as k^4, given ``log_sigma8``."""
    return 0.05618 * exp(-1.013 * log_sigma8)


@inline
def damped_wiggles(share: Lanes, k: Lanes, sigma_v2: float) -> Lanes:
    """Return P with damped wiggles over the linear P (Eq. 15).

    Args:
        share: The share of P that is wiggle.
        k: The wavenumber.
        sigma_v2: The variance of displacements, in the units of 1 / k^2.
    """
    return 1 - share * (1 - exp(-k * k * sigma_v2))


@kernel
def join(
    bgs: Array,
    recipe: Array,
    fields: Array,
    term: Array,
    wiggle: Array,
    k: Array,
    power: Array,
) -> None:
    """Damp the two terms (Eq. 16-17), and blend them (Eq. 23).

    Args:
        bgs: A `Background` row for each cosmology.
        recipe: A `Recipe` row.
        fields, term: The `Field` rows, and `one_halo`, of a `HaloModel`.
        wiggle: From `wiggle_share`.
        k: In 1/Mpc.
        power: The linear spectrum, which is made nonlinear; axes (cosmology, z, k).
    """
    log_k, steep, halo = logs_of(k), np.empty(len(k)), np.empty(len(k))
    for j in range(0, len(k), WIDTH):
        write_some(steep, j, exp(_DAMPING_POWER * read_some(log_k, j, WIDTH)))
    for b in range(len(bgs)):
        h, log_h = Background(bgs[b]).h, log(Background(bgs[b]).h)
        for m in range(fields.shape[1]):
            if not is_nonlinear(fields[b, m], recipe):
                continue
            field, row, table = Field(fields[b, m]), power[b, m], term[b, m]
            depth = min(0.2696 * exp(0.9403 * field.log_sigma8), 0.99)
            sigma_v2 = exp(field.log_sigma_v2) / h**2
            scale = exp(
                -_DAMPING_POWER * (math.log(0.05699) + log_h - 1.089 * field.log_sigma8)
            )
            for j in range(0, len(k) if depth > LEAST_DAMPING else 0, WIDTH):
                x, share = (
                    read_some(steep, j, WIDTH) * scale,
                    read_some(wiggle, (b, j), WIDTH),
                )
                factor = damped_wiggles(share, read_some(k, j, WIDTH), sigma_v2)
                write_some(
                    row,
                    j,
                    read_some(row, j, WIDTH) * factor * (1 - depth * x / (1 + x)),
                )
            # Neutrinos stay out of the haloes.
            onset, cold = (
                (one_halo_onset(field.log_sigma8) * h) ** 4,
                (1 - field.f_nu) ** 2,
            )
            for j in range(0, len(k), WIDTH):
                k4 = read_some(k, j, WIDTH) ** 4
                damping = log(cold * k4 / ((k4 + onset) * read_some(row, j, WIDTH)))
                undamped = at_wavenumbers(
                    table, field.first_node, read_some(log_k, j, WIDTH), log_h
                )
                write_some(halo, j, undamped + damping)
            blend(row, halo, 1.875 * exp(math.log(1.603) * field.n_eff))


@kernel
def _damp_and_join(
    sources: tuple[Any, ...],
    recipe: Array,
    fields: Array,
    term: Array,
    k: Array,
    power: Array,
) -> None:
    bgs, wiggle = sources[0], wiggle_share(sources, k, power)
    join(bgs, recipe, fields, term, wiggle, k, power)


def _finish(request: Request, model: HaloModel, k: Array, power: Array) -> None:
    sources = wiggle_sources(request)
    _damp_and_join(sources, request.recipe, model.fields, model.one_halo, k, power)


VERSION = Version(sums, _finish, recent=True)
