"""What a nonlinear model is asked for, and the linear tables from which it starts."""

from collections.abc import Mapping

import numpy as np

from ...core.arrays import Array
from ..fields import COLD_MATTER, TOTAL_MATTER, LinearSpectrum, Pair
from .nodes import DENSE_STEP, FIRST_FORMAT_STEP, redshift_nodes
from .recipes import RECIPES, Recipe
from .spheres import spheres


class Request:
    """What a model is asked for.

    Args:
        point: The cosmologies.
        z: Redshifts, all on one side of ``z_infinity``.
        pair: The spectrum that is wanted.
        values: The model's parameters, each with one value for each cosmology.
        z_infinity: The early redshift of Dolag's correction, which ends there.
        fluid: Whether CLASS's input makes dark energy a fluid, even at w = -1.

    Attributes:
        recipe: The `Recipe` row to follow.
        first_format: Whether the coefficients have format 1, whose numerics are kept.
        spheres: The sums over k.
        cold: Whether the model is to be of cold matter, and not of all matter.
        pair: That spectrum.
        times: ``z``, then today unless that is the first; one solution serves them all.
        today: The place of today among them.
        nodes: The redshifts at which the model is worked out: ``z``, unless they are
            interpolated.
        is_thinned: Whether `thin_out` chose them.
    """

    def __init__(
        self,
        point: LinearSpectrum,
        z: Array,
        pair: Pair,
        values: Mapping[str, Array],
        z_infinity: float,
        fluid: bool,
    ) -> None:
        self.point, self.values = point, values
        self.z_infinity, self.fluid = z_infinity, fluid
        self.first_format = first_format = point.coefficients_format == 1
        self.recipe, self.spheres = (
            RECIPES[point.dialect, first_format],
            spheres(first_format),
        )
        self.cold = pair == COLD_MATTER and bool(Recipe(self.recipe).models_cold_matter)
        self.pair = COLD_MATTER if self.cold else TOTAL_MATTER
        self.z = self.times = self.nodes = z
        self.today, self.is_thinned, self._weights = 0, False, None
        if first_format:
            self.nodes, self._weights = redshift_nodes(z.tobytes(), FIRST_FORMAT_STEP)

    @property
    def dolag_redshift(self) -> float:
        """``z_infinity``; or 0 if the redshifts are past it, and have no correction."""
        return self.z_infinity if self.z[0] < self.z_infinity else 0.0

    def include_today(self) -> None:
        """Make sure that today is among the ``times``."""
        if self.z[0]:
            self.today, self.times = len(self.z), np.array([*self.z.tolist(), 0.0])

    def thin_out(self) -> None:
        """Interpolate the model's smooth parts in z, if that saves over a third of them."""
        if self._weights is None:
            nodes, weights = redshift_nodes(self.z.tobytes(), DENSE_STEP)
            if 1.5 * len(nodes) < len(self.z):
                self.nodes, self._weights, self.is_thinned = nodes, weights, True

    def skip_nodes(self) -> None:
        """Work the model out at ``z`` itself, whatever the format."""
        self.nodes, self._weights, self.is_thinned = self.z, None, False

    @property
    def table_z(self) -> Array:
        """The redshifts of the linear tables. The first of them are the ``nodes``."""
        return self.times if self._weights is None else self.nodes

    def spread(self, table: Array) -> Array:
        """Take ``table``, whose last axis but one is the nodes, to ``z``."""
        return table if self._weights is None else self._weights @ table
