"""The stages that every version of HMcode goes through."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import Array
from ...core.errors import DomainError
from ...core.jit import kernel
from ...core.vector_math import log
from .haloes import FAULTS, NO_FAULT, populate
from .linear_field import Field
from .one_halo import one_halo, reach
from .recipes import Recipe
from .request import Request
from .tail import K_END, tail_over_linear

# A fourth difference of ln Delta_v above this would make errors of over 0.03% between nodes.
_ROUGH = 0.01
#: The `Field` rows, the haloes, their `one_halo`, any fault, and the highest k in h/Mpc.
Sums: TypeAlias = tuple[Array, Array, Array, int, float]


@kernel
def sum_haloes(
    bgs: Array,
    recipe: Array,
    linear: tuple[Array, Array, Array],
    table: Array,
    k: Array,
) -> Sums:
    """Return the `Sums` of some cosmologies.

    Args:
        bgs: A `Background` row for each.
        recipe: A `Recipe` row.
        linear: From `linear_fields`, once a version has set its part of them.
        table: From `nfw.auxiliary`.
        k: The wavenumbers that will be wanted, in 1/Mpc.
    """
    history, fields, log_sigma = linear
    haloes, fault = populate(bgs, recipe, history, fields, log_sigma)
    k_max, nodes = reach(bgs, fields, k)
    sound = fields[: len(fields) if fault == NO_FAULT else 0]
    return fields, haloes, one_halo(table, sound, haloes, nodes), fault, k_max


@kernel
def _is_rough(fields: Array) -> bool:
    """Tell whether Delta_v changes too fast for the nodes, as it does if expansion stalls."""
    for b in range(len(fields)):
        for n in range(fields.shape[1] - 4):
            difference = 0.0
            for i, weight in enumerate((1, -4, 6, -4, 1)):
                difference += weight * log(Field(fields[b, n + i]).overdensity)
            if abs(difference) > _ROUGH:
                return True
    return False


class HaloModel(NamedTuple):
    """The haloes of a request.

    Attributes:
        fields: `Field` rows, with axes (cosmology, z, field).
        one_halo: See `one_halo`.
        node_fields: The same rows at the request's nodes.
        haloes: From `populate`, at those nodes.
        k_max: The highest wavenumber, in h/Mpc.
    """

    fields: Array
    one_halo: Array
    node_fields: Array
    haloes: Array
    k_max: float


class Version(NamedTuple):
    """A version of HMcode.

    Attributes:
        sums: Gives the `Sums` of a request, at its nodes, for k in 1/Mpc.
        finish: Given a request, its model and k in 1/Mpc, makes the linear spectrum
            nonlinear in place. That has the axes (cosmology, the request's times, k).
        recent: Whether it is of 2020, and so damps the wiggles of today's spectrum.
    """

    sums: Callable[[Request, Array], Sums]
    finish: Callable[[Request, HaloModel, Array, Array], None]
    recent: bool

    def _model(self, request: Request, k: Array) -> HaloModel:
        fields, haloes, term, fault, k_max = self.sums(request, k)
        if request.is_thinned and (fault != NO_FAULT or _is_rough(fields)):
            request.skip_nodes()
            return self._model(request, k)
        if fault != NO_FAULT:
            raise DomainError(*FAULTS[fault])
        return HaloModel(
            request.spread(fields), request.spread(term), fields, haloes, k_max
        )

    def power(self, request: Request, k: Array) -> Array:
        """Return the spectrum of ``request`` in Mpc^3; axes (cosmology, z, ``k`` in 1/Mpc)."""
        if self.recent:
            request.include_today()
        model = self._model(request, k)
        power = request.point.power(k, request.times, request.pair)
        if model.k_max > K_END and Recipe(request.recipe).power_law_tail:
            # The boost that the power law is given passes to the true spectrum.
            factor = tail_over_linear(request, k, power)
            power *= factor
            self.finish(request, model, k, power)
            power /= factor
        else:
            self.finish(request, model, k, power)
        return power[:, :-1].copy() if request.today else power

    def log_radius(self, request: Request) -> Array:
        """Return ln R, in Mpc/h, of the sphere whose cold matter has sigma = delta_c.

        It has the axes (cosmology, z) of ``request``, and is -inf where not even the
        recipe's lightest haloes have collapsed.
        """
        field = Field(self._model(request, np.ones(1)).fields)
        return np.where(field.excess > 0, field.log_radius, -np.inf)
