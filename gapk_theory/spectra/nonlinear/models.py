"""The table of nonlinear models. To add one, add an entry to `MODELS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.errors import DomainError, InputError
from ...core.vector_math import all_positive
from ..fields import TOTAL_MATTER, LinearSpectrum, Pair
from ..gravity.base import Gravity
from . import feedback, halofit, hmcode2016, hmcode2020
from .request import Request

#: From this redshift on, every model gives the linear spectrum: nothing has collapsed.
Z_LINEAR = 500.0


class Parameter(NamedTuple):
    """A number that a model reads, which may be sampled.

    Attributes:
        key: Its name in the Python interface and in a point's parameters.
        default: Its value, in both codes, when it is left out.
        low: It must be above this ...
        high: ... and below this.
        names: Its name in each dialect.
    """

    key: str
    default: float
    low: float
    high: float
    names: Mapping[str, str]


def check_gravity(gravity: Gravity) -> None:
    """Raise `InputError` unless the models hold for this ``gravity``."""
    if not gravity.is_gr:
        raise InputError(
            f"There is no nonlinear spectrum for gravity: {gravity.name}, since "
            "halofit and HMcode were fitted to simulations of GR. Ask for the linear one."
        )


@dataclass(frozen=True, kw_only=True)
class NonlinearModel:
    """A way to make a linear spectrum nonlinear.

    Attributes:
        name: Its ``method`` in the Python interface.
        halofit_version: CAMB's values for it; the first is the usual one.
        non_linear: CLASS's value for its family.
        hmcode_version: CLASS's values for it within that family, likewise.
        classy_number: classy's ``nonlinear_method``.
        compute: Gives a `Request`'s spectrum at k in 1/Mpc, as `power` does.
        log_radius: Gives ln of a `Request`'s nonlinear radius in Mpc/h, or -inf.
        parameters: The numbers that it reads.
        presets: CLASS's named sets of their values.
        class_complete: Adds the values that CLASS infers from those that are given.
        z_infinity: The redshift at which HMcode's correction for dark energy ends; None
            for a model that has none.
        fluid: Whether CLASS's input makes dark energy a fluid, even at w = -1.
    """

    name: str
    halofit_version: tuple[str, ...]
    non_linear: str
    hmcode_version: tuple[str, ...] = ()
    classy_number: int
    compute: Callable[[Request, Array], Array]
    log_radius: Callable[[Request], Array]
    parameters: tuple[Parameter, ...] = ()
    presets: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    class_complete: Callable[[dict[str, Any]], dict[str, Any]] = dict
    z_infinity: float | None = None
    fluid: bool = False

    def _values(self, point: LinearSpectrum) -> dict[str, Array]:
        """Return each parameter's checked value for each cosmology."""
        dialect, values = point.dialect, {}
        keys = [p.key for p in self.parameters if p.key in point.parameters]
        given = {key: point.parameters[key] for key in keys}
        if dialect == "class":
            given = self.class_complete(given)
        # What the user gave is checked first, so that a message names it.
        ordered = sorted(self.parameters, key=lambda p: p.key not in keys)
        for key, default, low, high, names in ordered:
            value = values[key] = np.full(
                len(point.bgs), given.get(key, default), float
            )
            if not (good := (low < value) & (value < high)).all():
                raise DomainError(
                    f"{key} ({names[dialect]}) = {value[~good][0]:g} is outside "
                    f"{self.name}'s range, {low:g} to {high:g}.",
                    f"{low:g} < {key} < {high:g}",
                )
        return values

    def _request(
        self, point: LinearSpectrum, z: Array, pair: Pair, thin: bool = False
    ) -> Request:
        values = self._values(point) if self.parameters else {}
        request = Request(
            point, z, pair, values, self.z_infinity or Z_LINEAR, self.fluid
        )
        if thin:
            request.thin_out()
        return request

    def power(
        self,
        point: LinearSpectrum,
        k: Array,
        z: Array,
        pair: Pair = TOTAL_MATTER,
        thin: bool = False,
    ) -> Array:
        """Return the nonlinear spectrum in Mpc^3, with axes (cosmology, z, k).

        Args:
            point: The cosmologies, with the model's parameters.
            k: A 1-D array, in 1/Mpc.
            z: A 1-D array of redshifts.
            pair: What it is the spectrum of. As in both codes, any pair gets the boost
                of all matter, except that CLASS models cold matter itself.
            thin: Whether a dense ``z`` may have the model's smooth parts interpolated.

        Raises:
            DomainError: If the model has no answer for some cosmology.
        """
        check_gravity(point.gravity)
        if not len(k) * len(z):
            return np.empty((len(point.bgs), len(z), len(k)))
        request = self._request(point, z, pair, thin)
        step = min(request.z_infinity, Z_LINEAR)
        if max(z.tolist()) < step:
            result = self.compute(request, k)
        else:
            # The models may step at z_infinity, so each era is worked out apart.
            result = point.power(k, z, request.pair)
            for era in filter(np.any, (z < step, (step <= z) & (z < Z_LINEAR))):
                result[:, era] = self.compute(
                    self._request(point, z[era], pair, thin), k
                )
        if not all_positive(result):
            raise DomainError(
                f"{self.name} has no finite, positive spectrum here.",
                "a finite nonlinear spectrum",
            )
        if pair != request.pair:
            result *= point.power(k, z, pair) / point.power(k, z, request.pair)
        return result

    def scale(
        self, point: LinearSpectrum, z: Array, pair: Pair = TOTAL_MATTER
    ) -> Array:
        """Return the first cosmology's k_nl = 1 / R, in 1/Mpc, as CLASS defines it.

        For halofit, sigma is 1 in a Gaussian window of radius R. For HMcode, cold
        matter's sigma is the threshold of collapse in a sphere. Where there is no such
        scale, k_nl is infinite.

        Args:
            point: The cosmologies.
            z: A 1-D array of redshifts.
            pair: All matter or cold matter.
        """
        check_gravity(point.gravity)
        result, era = np.full(len(z), np.inf), z < Z_LINEAR
        if era.any():
            request = self._request(point, z[era], pair)
            request.skip_nodes()
            # The radius does not depend on Dolag's correction, which only some z have.
            request.z_infinity = 0.0
            result[era] = Background(point.bgs).h[0] * np.exp(
                -self.log_radius(request)[0]
            )
        return result


def _on_the_baryon_line(given: dict[str, Any]) -> dict[str, Any]:
    """Tie eta_0 to c_min if only one is given (Joudaki et al. 2018, arXiv:1707.06627)."""
    if "c_min" in given:
        return {"eta_0": 0.98 - 0.12 * given["c_min"]} | given
    return given and {"c_min": (0.98 - given["eta_0"]) / 0.12} | given


_HMCODE: dict[str, Any] = {
    "non_linear": "hmcode",
    "classy_number": 2,
    "z_infinity": 10.0,
}
_TABLE = (
    NonlinearModel(
        name="halofit",
        halofit_version=("takahashi", "4"),
        non_linear="halofit",
        classy_number=1,
        compute=halofit.power,
        log_radius=halofit.log_radius,
    ),
    NonlinearModel(
        name="hmcode2016",
        halofit_version=("mead2016", "mead", "5"),
        # CLASS's "2015" is the model of 2016 too, unlike CAMB's.
        hmcode_version=("2016", "2015", "16", "15"),
        compute=hmcode2016.VERSION.power,
        log_radius=hmcode2016.VERSION.log_radius,
        parameters=(
            Parameter(
                "c_min", 3.13, 0.1, 20, {"class": "c_min", "camb": "HMCode_A_baryon"}
            ),
            Parameter(
                "eta_0",
                0.603,
                -0.5,
                1.5,
                {"class": "eta_0", "camb": "HMCode_eta_baryon"},
            ),
        ),
        # Mead et al. (2015), Table 4, as CLASS has it.
        presets={
            "emu_dmonly": {"c_min": 3.13, "eta_0": 0.603},
            "owls_dmonly": {"c_min": 3.43, "eta_0": 0.64},
            "owls_ref": {"c_min": 3.91, "eta_0": 0.68},
            "owls_agn": {"c_min": 2.32, "eta_0": 0.76},
            "owls_dblim": {"c_min": 3.01, "eta_0": 0.70},
        },
        class_complete=_on_the_baryon_line,
        **_HMCODE,
    ),
    NonlinearModel(
        name="hmcode2020",
        halofit_version=("mead2020", "9"),
        hmcode_version=("2020", "20"),
        compute=hmcode2020.VERSION.power,
        log_radius=hmcode2020.VERSION.log_radius,
        **_HMCODE,
    ),
    NonlinearModel(
        name="hmcode2020_feedback",
        halofit_version=("mead2020_feedback", "10"),
        hmcode_version=(
            *("2020_baryonic_feedback", "2020_baryonic", "2020_baryon"),
            *("2020baryonic", "2020baryon"),
        ),
        compute=feedback.VERSION.power,
        log_radius=feedback.VERSION.log_radius,
        # It was fitted from 7.6 to 8.0. Beyond this range its concentration or its
        # stellar mass soon turns negative.
        parameters=(
            Parameter(
                "log10_T_agn",
                7.8,
                0,
                14,
                {"class": "log10T_heat_hmcode", "camb": "HMCode_logT_AGN"},
            ),
        ),
        **_HMCODE,
    ),
)
#: Every model, by its name.
MODELS = {model.name: model for model in _TABLE}
#: That of CAMB, of Cobaya's classy and of the Python interface, when none is named.
DEFAULT = MODELS["hmcode2020"]
