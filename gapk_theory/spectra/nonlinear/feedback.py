"""HMcode 2020's baryonic feedback (Mead et al. 2021, arXiv:2009.01858).

HMcode 2020 is multiplied by the ratio of a plain halo model with baryons to one without.
The numbers are those of the paper's Table 5, and "heat" is log10 T_AGN - 7.8.
"""

import math

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.jit import kernel
from ...core.lanes import WIDTH
from ...core.rows import read, read_some, total, write_some
from ...core.vector_math import exp, log, logs_of
from . import hmcode2020, nfw
from .haloes import MASSES, VOLUMES
from .hmcode import HaloModel, Version
from .hmcode2020 import damped_wiggles, one_halo_onset
from .linear_field import Field, is_nonlinear
from .matter import CRITICAL_DENSITY, matter_density
from .one_halo import at_wavenumbers, fill_profiles, take_logs, weights_to
from .recipes import Recipe
from .request import Request
from .wiggles import wiggle_share, wiggle_sources

# The least concentration of the plain halo model (Bullock et al. 2001).
_PLAIN_CONCENTRATION = 4.0
_LN10 = math.log(10)
# The one-halo terms: the plain one, and the parts of the other in 1, 2 f_star and f_star^2.
_PLAIN, _STARLESS, _CROSS, _STARS, _TERMS = range(5)


@kernel
def _one_halo_terms(
    table: Array,
    bgs: Array,
    heats: Array,
    z: Array,
    cold_masses: bool,
    fields: Array,
    haloes: Array,
    nodes: int,
) -> Array:
    """Return ln of the one-halo terms, with axes (term, cosmology, z, node in k).

    The stars' share has a corner in z, where it reaches that of all baryons, and so is
    kept out of what may be interpolated.
    """
    out, u = np.empty((_TERMS, len(bgs), len(z), nodes)), np.zeros((nodes, MASSES))
    for b in range(len(bgs)):
        cosmo, heat, omega_m = Background(bgs[b]), heats[b], matter_density(bgs[b])
        f_b = cosmo.omega_b / omega_m
        density = (
            CRITICAL_DENSITY * (omega_m - cold_masses * cosmo.omega_nu) / cosmo.h**2
        )
        for n in range(len(z)):
            f_cold, first = 1 - Field(fields[b, n]).f_nu, Field(fields[b, n]).first_node
            end = fill_profiles(
                table, haloes[b, n], first, math.log(_PLAIN_CONCENTRATION), 0.0, u
            )
            weight = weights_to(haloes[b, n], end)
            for j in range(nodes):
                out[_PLAIN, b, n, j] = total(
                    weight * (f_cold * read(u, (j, 0), MASSES)) ** 2
                )
            log_floor = log(3.44 - 0.496 * heat) - _LN10 * z[n] * (
                0.0671 + 0.0371 * heat
            )
            fill_profiles(table, haloes[b, n], first, log_floor, 0.0, u)
            # Haloes of this mass have lost half of their gas.
            log10_mass = 13.87 + 1.81 * heat + z[n] * (-0.108 + 0.195 * heat)
            half_empty = exp(2 * _LN10 * log10_mass) / density**2
            kept = 1 / (1 + half_empty / read(VOLUMES, 0, MASSES) ** 2)
            for j in range(nodes):
                profile = read(u, (j, 0), MASSES)
                matter = profile * (f_cold - f_b + f_b * kept)
                # The tiny excess keeps a logarithm if all haloes keep their gas.
                star = (1 + 1e-9) - profile * kept
                out[_STARLESS, b, n, j] = total(weight * matter * matter)
                out[_CROSS, b, n, j] = total(weight * matter * star)
                out[_STARS, b, n, j] = total(weight * star * star)
            for term in range(_TERMS):
                take_logs(out[term, b, n])
    return out


@kernel
def _response(
    bgs: Array,
    rules: Array,
    heats: Array,
    z: Array,
    fields: Array,
    terms: Array,
    wiggle: Array,
    k: Array,
    linear: Array,
) -> Array:
    """Return the ratio of the two halo models, with the axes of ``linear``."""
    out, log_k = np.ones(linear.shape), logs_of(k)
    for b in range(len(bgs)):
        cosmo, heat = Background(bgs[b]), heats[b]
        for m in range(len(z)):
            if not is_nonlinear(fields[b, m], rules):
                continue
            field, log_h = Field(fields[b, m]), log(cosmo.h)
            f_star = (0.0201 - 0.0030 * heat) * exp(
                _LN10 * z[m] * (0.409 + 0.0224 * heat)
            )
            f_star = min(f_star, cosmo.omega_b / matter_density(bgs[b]))
            onset = (one_halo_onset(field.log_sigma8) * cosmo.h) ** 4
            sigma_v2 = exp(field.log_sigma_v2) / cosmo.h**2
            for j in range(0, len(k), WIDTH):
                at, log_at = read_some(k, j, WIDTH), read_some(log_k, j, WIDTH)
                if Recipe(rules).undamped_feedback:
                    factor = damped_wiggles(
                        read_some(wiggle, (b, j), WIDTH), at, sigma_v2
                    )
                else:
                    # Damping both one-halo terms is the same as raising the two-halo term.
                    factor = 1 + onset / at**4
                two_halo, where = (
                    factor * read_some(linear, (b, m, j), WIDTH),
                    (field.first_node, log_at, log_h),
                )
                plain = exp(at_wavenumbers(terms[_PLAIN, b, m], *where))
                starless = exp(at_wavenumbers(terms[_STARLESS, b, m], *where))
                cross = exp(at_wavenumbers(terms[_CROSS, b, m], *where))
                stars = exp(at_wavenumbers(terms[_STARS, b, m], *where))
                baryonic = starless + f_star * (2 * cross + f_star * stars)
                write_some(out, (b, m, j), (two_halo + baryonic) / (two_halo + plain))
    return out


def _finish(request: Request, model: HaloModel, k: Array, power: Array) -> None:
    bgs, recipe = request.point.bgs, request.recipe
    heats = request.values["log10_T_agn"] - 7.8
    cold_masses = request.cold and bool(Recipe(recipe).undamped_feedback)
    haloes = model.node_fields, model.haloes, model.one_halo.shape[2]
    terms = _one_halo_terms(
        nfw.auxiliary(request.first_format),
        bgs,
        heats,
        request.nodes,
        cold_masses,
        *haloes,
    )
    wiggle, terms = (
        wiggle_share(wiggle_sources(request), k, power),
        request.spread(terms),
    )
    response = _response(
        bgs, recipe, heats, request.z, model.fields, terms, wiggle, k, power
    )
    hmcode2020.join(bgs, recipe, model.fields, model.one_halo, wiggle, k, power)
    power *= response


VERSION = Version(hmcode2020.sums, _finish, recent=True)
