"""Put the linear spectra of some cosmologies together, from T, D and their corrections."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...background.distances import densities_at
from ...background.friedmann import NU, columns, curvature_of
from ...core.arrays import Array, Value
from ...core.constants import H100
from ...core.errors import InputError, UnphysicalError
from ...core.vector_math import all_finite
from ...formulas.coefficients import Coefficients
from ...formulas.early import FIRST_EARLY_Z, MAX_FIELD_Z, add_correction
from ...formulas.grid import dark_spline
from ...formulas.models import Transfer, smooth_part, transfer
from ...formulas.residual import corrected_growth
from ...formulas.weights import Residual
from ..fields import Pair, rate_of
from . import dark_energy, pressure
from .growth import ALL_MATTER, COLD
from .power import fill_power, tabulate

if TYPE_CHECKING:
    from ..gravity.base import Gravity

_DENSITIES = {"cold": COLD, "total": ALL_MATTER}
_UNDER_PRESSURE = {
    "cold": pressure.DENSITY,
    "weyl": pressure.DENSITY,
    "velocity": pressure.DARK_VELOCITY,
    "baryon_velocity": pressure.BARYON_VELOCITY,
}
_MAX_KEPT = 256
# Where matter stops growing, a velocity's logarithm is that of this rate.
_LEAST_RATE = 1e-3


def no_big_bang() -> UnphysicalError:
    """Return the error for a cosmology whose expansion stops in the past."""
    return UnphysicalError(
        "This cosmology has no big bang: H^2 falls to 0.", "a big bang"
    )


class Tables:
    """The linear spectra of a row of cosmologies, which the caller has checked.

    Args:
        bgs: A `Background` row for each cosmology.
        model: One of `MODELS`.
        coefficients: The formulas.
        residual: The calibrated weights, from the same file.
        gravity: The model of gravity. One that only deforms the spectrum is not applied.
        parameters: Its parameters: numbers, or one for each cosmology.
        dark: "ppf" or "fluid"; or None if dark energy is a constant in every row.

    Attributes:
        transfer: The model's T.
    """

    def __init__(
        self,
        bgs: Array,
        model: str,
        coefficients: Coefficients,
        residual: Residual,
        gravity: "Gravity",
        parameters: Mapping[str, Value],
        dark: str | None,
    ) -> None:
        self._bgs, self._model, self._coefficients = bgs, model, coefficients
        self._residual, self._gravity, self._parameters = residual, gravity, parameters
        # With format 1, the growth equation itself has dark energy's perturbations.
        self._dark = None if residual.first_format else dark
        self.transfer = transfer(model, bgs, coefficients, residual, wiggly=True)
        self._smooth: Transfer | None = None
        self._kept: dict[tuple[object, bytes], Array] = {}

    def _keep(self, key: tuple[object, bytes], result: Array) -> Array:
        if len(self._kept) > _MAX_KEPT:
            self._kept.clear()
        self._kept[key] = result
        return result

    def log_growth(self, z: Array) -> Array:
        """Return `growth` at the redshifts ``z``, in this gravity and with no residual."""
        key = "growth", z.tobytes()
        if key in self._kept:
            return self._kept[key]
        scale, first_format = self.transfer.scale, self._residual.first_format
        result = self._gravity.log_growth(
            self._bgs, scale, z, self._parameters, first_format
        )
        if not all_finite(result):
            raise no_big_bang()
        return self._keep(key, result)

    def _log_density(self, matter: int, z: Array) -> Array:
        """Return ln D of `COLD` or `ALL_MATTER`, with its residual."""
        key = matter, z.tobytes()
        if key in self._kept:
            return self._kept[key]
        bare, variables = self.log_growth(z), self.transfer.variables
        if variables is None:
            return bare[:, :, matter]
        result = corrected_growth(bare, matter, variables, z, *self._residual.growth)
        return self._keep(key, result)

    def _log_field(self, field: str, z: Array) -> Array:
        """Return ln |field / T| on the growth nodes, if dark energy were smooth."""
        if field in _DENSITIES:
            return self._log_density(_DENSITIES[field], z)
        if field == "weyl":
            matter = np.array([densities_at(bg, z)[NU] for bg in self._bgs]) * (1 + z)
            cosmo = columns(self._bgs)
            matter += cosmo.omega_b + cosmo.omega_cdm
            poisson = np.log(1.5 * H100**2 * matter * (1 + z))
            return self._log_density(ALL_MATTER, z) + poisson[..., None]
        rate = rate_of(lambda at: self._log_density(COLD, at), z, axis=1)
        return self._log_density(COLD, z) + np.log(np.maximum(rate, _LEAST_RATE))

    def _response(self, of: int, z: Array) -> Array:
        """Return `dark_energy.response`."""
        key = ("dark", of), z.tobytes()
        if key in self._kept:
            return self._kept[key]
        scale, fluid = self.transfer.scale, self._dark == "fluid"
        return self._keep(key, dark_energy.response(self._bgs, scale, z, fluid or None, of))

    def _beyond_growth(self, field: str, z: Array) -> Array:
        """Return what the baryons' pressure and dark energy add to a field's table."""
        kind = "cold" if field == "total" else field
        key = ("beyond", kind), z.tobytes()
        if key in self._kept:
            return self._kept[key]
        shape, heated = self.transfer, self._residual.heated
        if shape.variables is None or self._residual.first_format:
            table = np.zeros((len(self._bgs), len(z), len(shape.nodes.x)))
        else:
            of, reio = _UNDER_PRESSURE[kind], self._coefficients.tables["reio"]
            table = pressure.effect(
                self._bgs, shape.scale, shape.nodes.x, shape.variables, reio, heated, z, of
            )
        if self._dark and field != "weyl":
            of = dark_energy.DENSITY if kind == "cold" else dark_energy.VELOCITY
            dark_energy.add_response(table, self._response(of, z), shape.nodes.from_dark)
        return self._keep(key, table)

    def _correct(
        self, table: Array, field: str, z: Array, share: float, wiggly: bool
    ) -> None:
        """Add ``share`` of a field's `Correction`."""
        shape, dense = self.transfer, field in _DENSITIES
        latest = max(z.tolist(), default=0.0)
        if shape.variables is None or (dense and latest < FIRST_EARLY_Z):
            return
        if latest > MAX_FIELD_Z.get(field, np.inf):
            raise InputError(
                f"z = {latest:g} is outside the domain of the spectrum of {field}: 0 to "
                f"{MAX_FIELD_Z[field]:g}. Before that, sound waves take it through 0."
            )
        change = table if wiggly else np.zeros_like(table)
        for arrays in self._residual.corrections.get(field, ()):
            add_correction(change, self._bgs, shape.variables, z, share, *arrays)
        if not wiggly:
            table += smooth_part(change)

    def _log_transfer(self, wiggly: bool) -> Array:
        if wiggly:
            return self.transfer.log_transfer
        if self._smooth is None:
            self._smooth = transfer(
                self._model, self._bgs, self._coefficients, self._residual, wiggly=False
            )
        return self._smooth.log_transfer

    def table(self, z: Array, pair: Pair, wiggly: bool) -> Array:
        """Return ln(T D) on the model's nodes, with axes (cosmology, z, node).

        For two fields it is their mean. A velocity lacks a factor for curvature, and
        the Weyl potential one for dark energy too, which `power` applies. The table is
        kept, and must not be changed.

        Args:
            z: Redshifts.
            pair: The two `FIELDS`.
            wiggly: If false, leave out the acoustic wiggles.
        """
        key = (pair, wiggly), z.tobytes()
        if key in self._kept:
            return self._kept[key]
        first, second = pair
        fields, rest = self._log_field(first, z), self._beyond_growth(first, z)
        if second != first:
            fields = (fields + self._log_field(second, z)) / 2
            rest = (rest + self._beyond_growth(second, z)) / 2
        spline = self.transfer.nodes.from_growth
        table = tabulate(self._log_transfer(wiggly), fields, rest, spline)
        if second == first:
            self._correct(table, first, z, 1.0, wiggly)
        else:
            self._correct(table, first, z, 0.5, wiggly)
            self._correct(table, second, z, 0.5, wiggly)
        return self._keep(key, table)

    def power(self, k: Array, z: Array, pair: Pair, wiggly: bool, in_h: bool) -> Array:
        """Return the spectrum, with axes (cosmology, z, k); see `Point.power`."""
        bgs, scale = self._bgs, self.transfer.scale
        out = np.empty((len(bgs), len(z), len(k)))
        fill_power(bgs, scale, self.table(z, pair, wiggly), k, in_h, out)
        if potentials := (pair[0] not in _DENSITIES) + (pair[1] not in _DENSITIES):
            in_mpc = k * columns(bgs).h if in_h else k
            curvature = np.array([[curvature_of(bg)] for bg in bgs])
            # No mode is longer than this; the factor stays level beyond it.
            inside = np.maximum(in_mpc**2, np.maximum(8 * curvature, -curvature))
            weyls = pair.count("weyl")
            factor = (-1) ** weyls * (1 - 3 * curvature / inside) ** -potentials
            out *= factor[:, None]
            if weyls and self._dark:
                # It may change sign, and so cannot be part of a table of logarithms.
                change = self._response(dark_energy.POTENTIAL, z) - 1
                splines = np.array([dark_spline(x) for x in in_mpc * scale[:, None]])
                out *= (1 + change @ splines) ** weyls
        return out
