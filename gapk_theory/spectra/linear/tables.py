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

# In the order of `COLD` and `ALL_MATTER`.
_DENSITIES = ("cold", "total")
_NO_EFFECT = -1
# Whose growth each field has, and which effects of the baryons' pressure and of dark energy.
_PARTS = {
    "cold": (COLD, pressure.DENSITY, dark_energy.DENSITY),
    "total": (ALL_MATTER, pressure.DENSITY, dark_energy.DENSITY),
    "weyl": (ALL_MATTER, pressure.DENSITY, _NO_EFFECT),
    "velocity": (COLD, pressure.DARK_VELOCITY, dark_energy.VELOCITY),
    "baryon_velocity": (COLD, pressure.BARYON_VELOCITY, dark_energy.VELOCITY),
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
def _tables(
    bgs: Array,
    scale: Array,
    x: Array,
    z: Array,
    log_transfer: Array,
    log_growth: Array,
    from_growth: Array,
    matters: tuple[int, int],
    variables: Array | None,
    terms: Array,
    weights: Array,
    reio: Array | None,
    under_pressure: int,
    from_dark: Array | None,
    fluid: bool | None,
    response: int,
) -> Array:
    """Return ln(T D) on the nodes ``x``, with axes (matter, cosmology, z, node).

    It is one kernel because each call from Python costs as much as one of its parts.

    Args:
        bgs, scale, x, z: The cosmologies, their nodes and the redshifts.
        log_transfer, from_growth: As for `tabulate`.
        log_growth: From `growth`.
        matters: The start and the stop of a range of `COLD` and `ALL_MATTER`.
        variables, terms, weights: As for `corrected_growth`; with None, there is no residual.
        reio, under_pressure: As for `pressure.add_effect`, or `_NO_EFFECT`.
        from_dark, fluid, response: As for `add_response`; with None, dark energy is smooth.
    """
    start, stop = matters
    out = np.empty((stop - start, len(bgs), len(z), len(x)))
    rest = out[-1]
    for b in range(len(bgs)):
        for m in range(len(z)):
            for j in range(len(x)):
                rest[b, m, j] = 0.0
    if variables is not None and under_pressure != _NO_EFFECT:
        pressure.add_effect(rest, bgs, scale, x, variables, reio, z, under_pressure)
    if from_dark is not None and response != _NO_EFFECT:
        dark_energy.add_response(rest, bgs, scale, z, fluid, response, from_dark)
    for matter in range(start, stop):
        grown = corrected_growth(log_growth, matter, variables, z, terms, weights)
        tabulate(log_transfer, grown, rest, from_growth, out[matter - start])
    return out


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

    def _log_rate(self, z: Array) -> Array:
        """Return ln f of cold matter on the nodes, if dark energy were smooth."""
        shape, weights = self.transfer, self._residual.growth

        def log_density(at: Array) -> Array:
            return corrected_growth(
                self.log_growth(at), COLD, shape.variables, at, *weights
            )

        rate = np.maximum(rate_of(log_density, z, axis=1), _LEAST_RATE)
        return np.log(rate) @ shape.nodes.from_growth

    def _log_poisson(self, z: Array) -> Array:
        """Return ln of k^2 times the potential, over all matter's contrast."""
        matter = np.array([densities_at(bg, z)[NU] for bg in self._bgs]) * (1 + z)
        cosmo = columns(self._bgs)
        matter += cosmo.omega_b + cosmo.omega_cdm
        return np.log(1.5 * H100**2 * matter * (1 + z))[..., None]

    def _correct(self, table: Array, field: str, z: Array, wiggly: bool) -> None:
        """Add a field's `Correction`."""
        if (variables := self.transfer.variables) is None:
            return
        if (latest := z.max(initial=0.0)) > MAX_FIELD_Z.get(field, np.inf):
            raise InputError(
                f"z = {latest:g} is outside the domain of the spectrum of {field}: 0 to "
                f"{MAX_FIELD_Z[field]:g}. Before that, sound waves take it through 0."
            )
        change = table if wiggly else np.zeros_like(table)
        for arrays in self._residual.corrections.get(field, ()):
            add_correction(change, self._bgs, variables, z, *arrays)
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

    def _work_out(
        self, fields: tuple[str, ...], z: Array, wiggly: bool, kept: _Kept
    ) -> None:
        """Put the table of one field, or those of both `_DENSITIES`, into ``kept``."""
        shape, residual = self.transfer, self._residual
        matter, under_pressure, response = _PARTS[fields[0]]
        tables = _tables(
            self._bgs,
            shape.scale,
            shape.nodes.x,
            z,
            shape.log_transfer if wiggly else self._smooth_transfer(),
            kept["growth"],
            shape.nodes.from_growth,
            (matter, matter + len(fields)),
            shape.variables,
            *residual.growth,
            self._coefficients.tables["reio"] if residual.heated else None,
            _NO_EFFECT if residual.first_format else under_pressure,
            shape.nodes.from_dark if self._dark else None,
            self._dark == "fluid" or None,
            response,
        )
        early = max(z.tolist() or [0]) >= FIRST_EARLY_Z
        for i, field in enumerate(fields):
            table = tables[i]
            if field not in _DENSITIES:
                table += self._log_poisson(z) if field == "weyl" else self._log_rate(z)
            if field not in _DENSITIES or early:
                self._correct(table, field, z, wiggly)
            kept[field, wiggly] = table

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
        kept, (first, second) = self._at(z), pair
        if (first, wiggly) not in kept:
            self._work_out((first,), z, wiggly, kept)
        if second == first:
            return kept[first, wiggly]
        return (kept[first, wiggly] + self.table(z, (second, second), wiggly)) / 2

    def densities(self, z: Array) -> tuple[Array, Array]:
        """Return `table` at ``z`` of cold matter and of all matter, worked out together."""
        kept = self._at(z)
        if ("cold", True) not in kept or ("total", True) not in kept:
            self._work_out(_DENSITIES, z, True, kept)
        return kept["cold", True], kept["total", True]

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
