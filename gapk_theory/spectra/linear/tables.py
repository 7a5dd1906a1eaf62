"""Put the linear spectra of some cosmologies together, from T, D and their corrections."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ...background.distances import densities_at
from ...background.friedmann import NU, columns, curvature_of
from ...core.arrays import Array, Value
from ...core.constants import H100
from ...core.errors import InputError, UnphysicalError
from ...core.jit import kernel
from ...core.vector_math import all_finite
from ...formulas.coefficients import Coefficients
from ...formulas.early import FIRST_EARLY_Z, MAX_FIELD_Z, add_correction
from ...formulas.grid import dark_spline
from ...formulas.models import smooth_part, transfer, without_wiggles
from ...formulas.residual import corrected_growth
from ...formulas.weights import Residual
from ..fields import Pair, rate_of
from . import dark_energy, pressure
from .growth import ALL_MATTER, COLD
from .power import fill_power, tabulate

if TYPE_CHECKING:
    from ..gravity.base import Gravity

_DENSITIES = {"cold": COLD, "total": ALL_MATTER}
# Which effect of the baryons' pressure, and which of dark energy, each field feels.
_RESPONSES = {
    **dict.fromkeys(_DENSITIES, (pressure.DENSITY, dark_energy.DENSITY)),
    "weyl": (pressure.DENSITY, dark_energy.POTENTIAL),
    "velocity": (pressure.DARK_VELOCITY, dark_energy.VELOCITY),
    "baryon_velocity": (pressure.BARYON_VELOCITY, dark_energy.VELOCITY),
}
# Results are kept for so many sets of redshifts.
_MAX_KEPT = 64
_Kept: TypeAlias = dict[object, Array]
# Where matter stops growing, a velocity's logarithm is that of this rate.
_LEAST_RATE = 1e-3


def no_big_bang() -> UnphysicalError:
    """Return the error for a cosmology whose expansion stops in the past."""
    return UnphysicalError(
        "This cosmology has no big bang: H^2 falls to 0.", "a big bang"
    )


@kernel
def _extras(
    bgs: Array,
    scale: Array,
    x: Array,
    z: Array,
    variables: Array | None,
    reio: Array | None,
    under_pressure: int,
    from_dark: Array | None,
    fluid: bool | None,
    response: int,
) -> Array:
    """Return `pressure.effect` with `dark_energy.add_response`, on the nodes ``x``.

    The first is left out if ``variables`` is None, and the second if ``from_dark`` is.
    """
    if variables is None:
        table = np.zeros((len(bgs), len(z), len(x)))
    if variables is not None:
        table = pressure.effect(bgs, scale, x, variables, reio, z, under_pressure)
    if from_dark is not None and response != dark_energy.POTENTIAL:
        dark_energy.add_response(table, bgs, scale, z, fluid, response, from_dark)
    return table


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
        self.transfer = transfer(model, bgs, coefficients, residual)
        self._smooth: Array | None = None
        self._kept: dict[bytes, _Kept] = {}

    def _at(self, z: Array) -> _Kept:
        """Return what has been worked out at the redshifts ``z``, their growth at least."""
        kept = self._kept.get(when := z.tobytes())
        if kept is None:
            if len(self._kept) > _MAX_KEPT:
                self._kept.clear()
            scale, first_format = self.transfer.scale, self._residual.first_format
            growth = self._gravity.log_growth(
                self._bgs, scale, z, self._parameters, first_format
            )
            if not all_finite(growth):
                raise no_big_bang()
            kept = self._kept[when] = {"growth": growth}
        return kept

    def log_growth(self, z: Array) -> Array:
        """Return `growth` at the redshifts ``z``, in this gravity and with no residual."""
        return self._at(z)["growth"]

    def _log_density(self, matter: int, z: Array, kept: _Kept) -> Array:
        """Return ln D of `COLD` or `ALL_MATTER`, with its residual."""
        if matter not in kept:
            bare, variables = kept["growth"], self.transfer.variables
            if variables is None:
                return bare[:, :, matter].copy()
            kept[matter] = corrected_growth(
                bare, matter, variables, z, *self._residual.growth
            )
        return kept[matter]

    def _log_field(self, field: str, z: Array, kept: _Kept) -> Array:
        """Return ln |field / T| on the growth nodes, if dark energy were smooth."""
        if field in _DENSITIES:
            return self._log_density(_DENSITIES[field], z, kept)
        if field == "weyl":
            matter = np.array([densities_at(bg, z)[NU] for bg in self._bgs]) * (1 + z)
            cosmo = columns(self._bgs)
            matter += cosmo.omega_b + cosmo.omega_cdm
            poisson = np.log(1.5 * H100**2 * matter * (1 + z))
            return self._log_density(ALL_MATTER, z, kept) + poisson[..., None]
        rate = rate_of(lambda at: self._log_density(COLD, at, self._at(at)), z, axis=1)
        return self._log_density(COLD, z, kept) + np.log(np.maximum(rate, _LEAST_RATE))

    def _beyond_growth(self, field: str, z: Array, kept: _Kept) -> Array:
        """Return what the baryons' pressure and dark energy add to a field's table."""
        key = under_pressure, response = _RESPONSES[field]
        if key not in kept:
            shape, residual = self.transfer, self._residual
            variables = None if residual.first_format else shape.variables
            kept[key] = _extras(
                self._bgs,
                shape.scale,
                shape.nodes.x,
                z,
                variables,
                self._coefficients.tables["reio"] if residual.heated else None,
                under_pressure,
                shape.nodes.from_dark if self._dark else None,
                self._dark == "fluid" or None,
                response,
            )
        return kept[key]

    def _correct(
        self, table: Array, field: str, z: Array, share: float, wiggly: bool
    ) -> None:
        """Add ``share`` of a field's `Correction`."""
        variables, latest = self.transfer.variables, max(z.tolist(), default=0.0)
        if variables is None or (latest < FIRST_EARLY_Z and field in _DENSITIES):
            return
        if latest > MAX_FIELD_Z.get(field, np.inf):
            raise InputError(
                f"z = {latest:g} is outside the domain of the spectrum of {field}: 0 to "
                f"{MAX_FIELD_Z[field]:g}. Before that, sound waves take it through 0."
            )
        change = table if wiggly else np.zeros_like(table)
        for arrays in self._residual.corrections.get(field, ()):
            add_correction(change, self._bgs, variables, z, share, *arrays)
        if not wiggly:
            table += smooth_part(change)

    def _smooth_transfer(self) -> Array:
        if self._smooth is None:
            self._smooth = without_wiggles(
                self._model,
                self.transfer,
                self._bgs,
                self._coefficients,
                self._residual,
            )
        return self._smooth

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
        kept, key = self._at(z), (pair, wiggly)
        if key in kept:
            return kept[key]
        first, second = pair
        fields, rest = (
            self._log_field(first, z, kept),
            self._beyond_growth(first, z, kept),
        )
        if second != first:
            fields = (fields + self._log_field(second, z, kept)) / 2
            rest = (rest + self._beyond_growth(second, z, kept)) / 2
        log_transfer = self.transfer.log_transfer if wiggly else self._smooth_transfer()
        table = tabulate(log_transfer, fields, rest, self.transfer.nodes.from_growth)
        self._correct(table, first, z, 1.0 if second == first else 0.5, wiggly)
        if second != first:
            self._correct(table, second, z, 0.5, wiggly)
        kept[key] = table
        return table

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
                fluid = self._dark == "fluid" or None
                change = (
                    dark_energy.response(bgs, scale, z, fluid, dark_energy.POTENTIAL)
                    - 1
                )
                splines = np.array([dark_spline(x) for x in in_mpc * scale[:, None]])
                out *= (1 + change @ splines) ** weyls
        return out
