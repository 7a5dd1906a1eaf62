"""What HMcode takes from the linear spectrum."""

import math
from typing import TypeAlias

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.jit import inline, kernel
from ...core.lanes import WIDTH
from ...core.records import Record
from ...core.rows import read, write
from ...core.vector_math import fill_product, log
from .collapse import LOG_GROWTH, histories, step_of
from .matter import fill_fitted_cold, neutrino_fraction, unclustered_fraction
from .recipes import Recipe
from .request import Request
from .spheres import DISPLACEMENT, EIGHT, FLOW, TOP_HATS, sample
from .tables import value_at
from .tail import continue_as_power_law

#: CAMB leaves the two-halo term linear once its damping is no deeper than this.
LEAST_DAMPING = 1e-3
#: The spectra whose variances are kept: cold matter's; that which counts the haloes; and
#: the request's own.
COLD, OF_HALOES, _OWN, _SPECTRA = range(4)
# In ln(h/Mpc), at this h.
_FIRST_NODE, _USUAL_H = -5.4, 0.68
#: The backgrounds and the recipe; the scale, and the tables of the request's pair and of cold
#: matter; z; and the `Spheres`' k and top hats. A plain tuple is the fastest to hand to a kernel.
FieldSources: TypeAlias = tuple[Array, ...]


class Field(Record):
    """HMcode's numbers at one redshift. Lengths are in Mpc/h.

    Attributes:
        step: The redshift, as a fractional step of a history.
        first_node: ln k of the one-halo term's first node, below which it is level.
        f_nu: The share of matter that stays out of haloes.
        log_sigma8: ln sigma8 of cold matter.
        own_sigma8: sigma8 of the request's spectrum.
        log_sigma_v2: ln of the variance of displacements along one axis.
        log_flow: The same, for their mean within 100 Mpc/h.
        threshold: delta_c. A version of HMcode sets it, and the next four.
        overdensity: Delta_v.
        dolag: ln of the factor by which dark energy changes concentrations.
        log_floor: ln B, the least concentration.
        bloating: eta, by which a halo is nu^eta times larger.
        log_radius: ln R of the sphere whose cold matter has sigma = delta_c. `populate`
            sets it, and the next two.
        n_eff: The spectral index there.
        excess: ln(sigma / delta_c) of the recipe's lightest halo.
    """

    step: float
    first_node: float
    f_nu: float
    log_sigma8: float
    own_sigma8: float
    log_sigma_v2: float
    log_flow: float
    threshold: float
    overdensity: float
    dolag: float
    log_floor: float
    bloating: float
    log_radius: float
    n_eff: float
    excess: float


_FIELD_SIZE = Field.SIZE


@inline
def is_nonlinear(row: Array, recipe: Array) -> bool:
    """Tell whether the `Field` ``row`` keeps its haloes, by the `Recipe` row ``recipe``."""
    return Field(row).excess > 0 or not Recipe(recipe).needs_collapse


@inline
def _fill_spectra(
    bg: Array, rules: Array, k: Array, own: Array, cold: Array, spectra: Array
) -> float:
    """Set the rows `COLD` and `_OWN` of ``spectra``, and return f_nu."""
    recipe, f_nu = Recipe(rules), neutrino_fraction(bg)
    low, high = 0.0, math.inf
    if recipe.measures_neutrinos:
        f_nu = unclustered_fraction(bg, own, cold)
        low, high = 1.0, 1 / (1 - f_nu) ** 2
    for j in range(0, len(k), WIDTH):
        power = read(own, j, WIDTH)
        write(spectra, (_OWN, j), power)
        write(
            spectra,
            (COLD, j),
            min(max(read(cold, j, WIDTH), low * power), high * power),
        )
    if recipe.power_law_tail:
        continue_as_power_law(k, spectra[_OWN])
        continue_as_power_law(k, spectra[COLD])
    return f_nu


@kernel
def linear_fields(
    sources: FieldSources, fit_haloes: bool
) -> tuple[Array, Array, Array]:
    """Return what HMcode needs of the linear density field.

    Args:
        sources: From `field_sources`.
        fit_haloes: Whether to follow `Recipe.fitted_mass_function`.

    Returns:
        The `histories`; `Field` rows, with axes (cosmology, z, field); and ln sigma, with
        axes (cosmology, z, `COLD` or `OF_HALOES`, radius).
    """
    bgs, rules, scale, tables, cold_tables, z, k, top_hats = sources
    recipe = Recipe(rules)
    history, fields = (
        histories(bgs, recipe.flat_growth),
        np.empty((len(bgs), len(z), _FIELD_SIZE)),
    )
    log_sigma = np.empty((len(bgs), len(z), _OWN, TOP_HATS))
    own, cold = sample(bgs, scale, tables, k), sample(bgs, scale, cold_tables, k)
    spectra, sums = np.empty((_SPECTRA, len(k))), np.empty((_SPECTRA, TOP_HATS))
    for b in range(len(bgs)):
        bg, counts = bgs[b], Background(bgs[b]).nu_count
        first_node = _FIRST_NODE - (
            0.0 if recipe.nodes_in_h else log(Background(bg).h / _USUAL_H)
        )
        for n in range(len(z)):
            field = Field(fields[b, n])
            field.step, field.first_node = step_of(z[n]), first_node
            field.f_nu = _fill_spectra(bg, rules, k, own[b, n], cold[b, n], spectra)
            grown = value_at(history[b, LOG_GROWTH], field.step)
            if recipe.fitted_cold:
                species = counts[0] + counts[1] + counts[2]
                fill_fitted_cold(bg, grown, k, own[b, n], species, spectra[COLD])
            if fit_haloes and recipe.fitted_mass_function:
                fill_fitted_cold(bg, grown, k, own[b, n], 1.0, spectra[OF_HALOES])
            else:
                for j in range(0, len(k), WIDTH):
                    write(spectra, (OF_HALOES, j), read(spectra, (COLD, j), WIDTH))
            fill_product(spectra, _SPECTRA, top_hats, sums)
            for row in range(_OWN):
                for i in range(0, TOP_HATS, WIDTH):
                    write(
                        log_sigma,
                        (b, n, row, i),
                        0.5 * log(read(sums, (row, i), WIDTH)),
                    )
            field.log_sigma8 = log_sigma[b, n, COLD, EIGHT]
            field.own_sigma8 = math.sqrt(sums[_OWN, EIGHT])
            field.log_sigma_v2, field.log_flow = (
                log(sums[_OWN, DISPLACEMENT]),
                log(sums[_OWN, FLOW]),
            )
    return history, fields, log_sigma


def field_sources(request: Request) -> FieldSources:
    """Return the `FieldSources` at the nodes of ``request``."""
    point, spheres = request.point, request.spheres
    cold, total = point.density_tables(request.table_z)
    return (
        point.bgs,
        request.recipe,
        point.scale,
        cold if request.cold else total,
        cold,
        request.nodes,
        spheres.k,
        spheres.top_hats,
    )
