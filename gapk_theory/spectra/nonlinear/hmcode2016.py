"""HMcode 2016 (Mead et al. 2016, arXiv:1602.02154), whose Table 1 has the numbers.

The model itself is that of Mead et al. (2015, arXiv:1505.07833).
"""

import math

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.jit import kernel
from ...core.lanes import WIDTH, if_above
from ...core.rows import read_some, write_some
from ...core.vector_math import exp, log, logs_of
from . import nfw
from .collapse import LOG_GROWTH, index_growth, on_line, step_of
from .hmcode import HaloModel, Sums, Version, sum_haloes
from .linear_field import (
    LEAST_DAMPING,
    Field,
    field_sources,
    is_nonlinear,
    linear_fields,
)
from .matter import shares
from .one_halo import at_wavenumbers, blend
from .recipes import Recipe
from .request import Request


@kernel
def _dolag(bg: Array, as_class: float, z_infinity: float, log_growth: Array) -> float:
    """Return ln of the factor by which dark energy changes the concentrations."""
    # CLASS takes both growth factors from the growth index.
    own = index_growth(bg, 1.0, False, z_infinity) if as_class else log_growth
    lcdm, early = index_growth(bg, as_class, True, z_infinity), step_of(z_infinity)
    return 1.5 * (on_line(own, early) - own[0] - on_line(lcdm, early))


@kernel
def _set_fields(
    bgs: Array,
    rules: Array,
    z: Array,
    z_infinity: float,
    c_min: Array,
    eta_0: Array,
    history: Array,
    fields: Array,
) -> None:
    recipe = Recipe(rules)
    for b in range(len(bgs)):
        dolag = _dolag(bgs[b], recipe.flat_growth, z_infinity, history[b, LOG_GROWTH])
        for n in range(len(z)):
            field, matter = (
                Field(fields[b, n]),
                shares(bgs[b], z[n], recipe.counts_radiation)[0],
            )
            threshold = (1.59 + 0.0314 * math.log(field.own_sigma8)) * (
                1 + 0.262 * field.f_nu
            )
            field.threshold = threshold * (1 + 0.0123 * math.log10(matter))
            field.overdensity = 418 * matter**-0.352 * (1 + 0.916 * field.f_nu)
            field.dolag, field.log_floor = dolag, math.log(c_min[b])
            field.bloating = eta_0[b] - 0.3 * field.own_sigma8


def _sums(request: Request, k: Array) -> Sums:
    bgs, recipe = request.point.bgs, request.recipe
    linear = history, fields, _ = linear_fields(field_sources(request), False)
    times = request.nodes, request.dolag_redshift
    baryons = request.values["c_min"], request.values["eta_0"]
    _set_fields(bgs, recipe, *times, *baryons, history, fields)
    return sum_haloes(bgs, recipe, linear, nfw.auxiliary(request.first_format), k)


@kernel
def _join(
    bgs: Array, recipe: Array, fields: Array, term: Array, k: Array, power: Array
) -> None:
    """Damp and blend the two terms."""
    log_k, halo = logs_of(k), np.empty(len(k))
    for b in range(len(bgs)):
        h = Background(bgs[b]).h
        for m in range(fields.shape[1]):
            if not is_nonlinear(fields[b, m], recipe):
                continue
            field, row, table = Field(fields[b, m]), power[b, m], term[b, m]
            sigma_v = exp(field.log_sigma_v2 / 2) / h
            depth = min(0.0095 * exp(1.37 / 2 * field.log_flow), 0.99)
            length = sigma_v / math.sqrt(depth)
            for j in range(0, len(k) if depth > LEAST_DAMPING else 0, WIDTH):
                tanh = 2 / (1 + exp(-2 * length * read_some(k, j, WIDTH))) - 1
                write_some(row, j, read_some(row, j, WIDTH) * (1 - depth * tanh * tanh))
            for j in range(0, len(k), WIDTH):
                x = (read_some(k, j, WIDTH) * (sigma_v / 0.584)) ** 2
                # For a small x, 1 - exp(-x) would lose its digits.
                onset = if_above(x, 1e-4, 1 - exp(-x), x * (1 - x / 2))
                undamped = at_wavenumbers(
                    table, field.first_node, read_some(log_k, j, WIDTH), log(h)
                )
                write_some(halo, j, undamped + log(onset / read_some(row, j, WIDTH)))
            blend(row, halo, 3.24 * 1.85**field.n_eff)


def _finish(request: Request, model: HaloModel, k: Array, power: Array) -> None:
    _join(request.point.bgs, request.recipe, model.fields, model.one_halo, k, power)


VERSION = Version(_sums, _finish, recent=False)
