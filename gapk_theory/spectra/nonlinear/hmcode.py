"""The stages that every version of HMcode goes through."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.errors import DomainError
from . import nfw
from .haloes import FAULTS, NO_FAULT, populate
from .linear_field import Field, linear_fields
from .one_halo import one_halo, reach
from .recipes import Recipe
from .request import Request
from .tail import K_END, tail_over_linear


class HaloModel(NamedTuple):
    """The haloes of a request.

    Attributes:
        fields: `Field` rows, with axes (cosmology, z, field).
        one_halo: See `one_halo`.
        node_fields: The same rows at the request's nodes.
        haloes: From `populate`, at those nodes.
    """

    fields: Array
    one_halo: Array
    node_fields: Array
    haloes: Array


class Version(NamedTuple):
    """A version of HMcode.

    Attributes:
        fit: Given a request and its `histories`, sets its part of the `Field` rows.
        finish: Given a request, its model and k in 1/Mpc, makes the linear spectrum
            nonlinear in place. That has the axes (cosmology, the request's times, k).
        recent: Whether it is of 2020, and so damps the wiggles of today's spectrum and
            follows `Recipe.fitted_mass_function`.
    """

    fit: Callable[[Request, Array, Array], None]
    finish: Callable[[Request, HaloModel, Array, Array], None]
    recent: bool

    def _populate(self, request: Request) -> tuple[Array, Array]:
        history, fields, log_sigma = linear_fields(request, self.recent)
        self.fit(request, history, fields)
        haloes, fault = populate(
            request.point.bgs, request.recipe, history, fields, log_sigma
        )
        if fault != NO_FAULT:
            raise DomainError(*FAULTS[fault])
        return fields, haloes

    def power(self, request: Request, k: Array) -> Array:
        """Return the spectrum in Mpc^3, with axes (cosmology, z, ``k`` in 1/Mpc)."""
        if self.recent:
            request.include_today()
        request.point.expect_both_densities(request.times)
        power = request.point.power(k, request.times, request.pair)
        fields, haloes = self._populate(request)
        k_max, nodes = reach(request.point.bgs, k)
        term = one_halo(nfw.auxiliary(), fields, haloes, nodes)
        model = HaloModel(request.spread(fields), request.spread(term), fields, haloes)
        if k_max > K_END and Recipe(request.recipe).power_law_tail:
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
        field = Field(self._populate(request)[0])
        return np.where(field.excess > 0, field.log_radius, -np.inf)
