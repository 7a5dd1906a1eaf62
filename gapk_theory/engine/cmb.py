"""The CMB at a `Point`, with the checks of its domain."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import DomainError, InputError
from ..formulas.history import History
from ..spectra.cmb import coefficients
from ..spectra.cmb.acoustic import TYPICAL_POTENTIAL
from ..spectra.cmb.integral import integrated_potential
from ..spectra.cmb.limits import (
    DOMAIN,
    LENSING_STRENGTH,
    PIVOT,
    POTENTIAL_LEFT,
    check_limit,
)
from ..spectra.cmb.nodes import LAST_MULTIPOLE, POTENTIAL_NODES, STANDARD_ANGLE
from ..spectra.cmb.potential import POTENTIAL_VARIABLES
from ..spectra.cmb.scales import primordial_at
from ..spectra.cmb.sky import DEFAULT_HEATING, LINEAR, Sky, whole_potential
from ..spectra.cmb.tensors import Tensors, consistent_shape
from ..spectra.nonlinear import MODELS, NonlinearModel
from .point import Point
from .settings import Settings

_WEYL = ("weyl", "weyl")
_HEATING = "log10_T_agn"
# Last scattering is never later than this.
_Z_SOURCE = 1200.0
_LEFT_AT_ONE = POTENTIAL_VARIABLES.index("left_1")
_NEAR_300 = int(np.abs(POTENTIAL_NODES - 300).argmin())


class Extras(NamedTuple):
    """The numbers that shape the CMB alone.

    Attributes:
        A_L: The factor on the spectrum of the lensing potential.
        r: The ratio of tensor to scalar power at ``tensor_pivot``.
        n_t: The tensor tilt there; by default, that of single-field inflation.
        alpha_t: Its running; likewise.
        tensor_pivot: In 1/Mpc; by default, the scalars' pivot.
    """

    A_L: float = 1.0
    r: float = 0.0
    n_t: float | None = None
    alpha_t: float | None = None
    tensor_pivot: float | None = None


def check_multipole(lmax: Any) -> int:
    """Return ``lmax`` as a whole number, or raise `InputError`."""
    if not (isinstance(lmax, int | float | np.integer) and 2 <= lmax <= LAST_MULTIPOLE):
        raise InputError(
            f"The CMB is served from l = 2 to {LAST_MULTIPOLE}, not to {lmax!r}."
        )
    return int(lmax)


@dataclass(frozen=True)
class Recipe:
    """How a run computes its CMB.

    Attributes:
        settings: The run's.
        nonlinear: The model that lensing follows, or None for linear theory.
        keys: The keys of the run's inputs.
        potential_only: Whether only the lensing potential is wanted. Outside the CMB's
            domain it is then the integral of the run's matter spectrum.
    """

    settings: Settings
    nonlinear: NonlinearModel | None
    keys: frozenset[str] = field(default_factory=frozenset)
    potential_only: bool = False

    def __post_init__(self) -> None:
        if not self.settings.gravity_model.is_gr:
            raise InputError(
                f"There is no CMB for gravity: {self.settings.gravity}, which would "
                "change its lensing and its large scales. Use gravity: gr."
            )
        if self.potential_only:
            self.settings.check_redshift(_Z_SOURCE)
        elif self.uncalibrated:
            raise InputError(
                f"gapk_theory's CMB does not follow {' or '.join(self.uncalibrated)}: "
                "remove it, or use CLASS or CAMB."
            )

    @cached_property
    def uncalibrated(self) -> list[str]:
        """The run's choices that the calibrated spectra do not follow."""
        settings, model = self.settings, self.nonlinear
        # A closed form is too rough: the peaks would not be where theta puts them.
        found = ["sound_horizon"] * (settings.sound_horizon != "integral")
        found += ["model"] * (settings.model != "extended")
        found += ["the settings of these coefficients"] * bool(
            settings.fits.about["settings"]
        )
        if model is not None:
            usual, given = MODELS[model.name], self.keys - {_HEATING}
            found += [
                p.names[settings.dialect] for p in model.parameters if p.key in given
            ]
            found += ["feedback_model"] * (model.parameters != usual.parameters)
            found += ["z_infinity"] * (model.z_infinity != usual.z_infinity)
            found += [model.name] * (model.name not in coefficients.NONLINEAR_MODELS)
        return found

    @cached_property
    def fits(self) -> coefficients.CmbCoefficients:
        """The coefficients, which are read when they are first needed."""
        return coefficients.load(self.settings.cmb_coefficients)


class Cmb:
    """The CMB of a point's one cosmology, which is checked against the domain.

    Spectra are l (l + 1) C_l / (2 pi) without units, from l = 0, in the rows TT, EE, TE
    and BB. The lensing potential's is [L (L + 1)]^2 C_L / (2 pi).

    Args:
        point: The cosmology.
        recipe: How to compute.
        extras: The numbers that shape the CMB alone.

    Raises:
        DomainError: If the point is outside the domain.
    """

    def __init__(self, point: Point, recipe: Recipe, extras: Extras) -> None:
        self._point, self._recipe, self._a_lens = point, recipe, extras.A_L
        if not recipe.potential_only:
            point.require(DOMAIN)
            self._start(extras)
            return
        check_limit("A_L", min(extras.A_L, 0.0))
        # Within the CMB's domain, the potential is the one that comes with the spectra.
        if not recipe.uncalibrated:
            with suppress(DomainError):
                self._start(Extras())
                return
        self._potential = self._integrated_potential()

    def _start(self, extras: Extras) -> None:
        """Check the CMB's domain, and find the potential."""
        point, recipe = self._point, self._recipe
        # A trial point has only been checked in part, and the kernels trust their input.
        DOMAIN.check(point.bgs)
        history, fits = History(point.history()[0]), recipe.fits
        heating = float(point.parameters.get(_HEATING, DEFAULT_HEATING))
        self._check_inputs(history, heating, extras.A_L)
        self._tensors = self._tensors_of(extras)
        self._sky = sky = Sky(
            point.first,
            point.distance_table,
            history.YHe,
            history.tau_reio,
            fits.formula,
            fits.residuals,
        )
        check_limit("100 theta*", 100 * STANDARD_ANGLE * sky.scales.stretch)
        model = recipe.nonlinear.name if recipe.nonlinear else LINEAR
        template = sky.potential_template(heating)
        check_limit(POTENTIAL_LEFT, math.exp(template[2][_LEFT_AT_ONE]))
        self._potential = sky.potential_table(model, template)
        strength = extras.A_L * self._potential[_NEAR_300] / TYPICAL_POTENTIAL
        check_limit(LENSING_STRENGTH, strength)

    def _scalar_power(self, k: float) -> float:
        return float(primordial_at(self._point.first, np.log([k]))[0])

    def _check_inputs(self, history: History, heating: float, a_lens: float) -> None:
        cosmo = self._point.cosmo
        check_limit("tau_reio", history.tau_reio)
        check_limit("YHe", history.YHe)
        check_limit("alpha_s", cosmo.alpha_s)
        check_limit("n_s", cosmo.n_s + cosmo.alpha_s * math.log(PIVOT / cosmo.k_pivot))
        check_limit("ln(1e10 A_s)", math.log(1e10 * self._scalar_power(PIVOT) + 1e-300))
        check_limit("w0 + wa", cosmo.w0 + cosmo.wa)
        check_limit("A_L", a_lens)
        check_limit(_HEATING, heating)
        if cosmo.m_nu > 0:
            shares = cosmo.nu_mass / cosmo.m_nu
            check_limit(
                "the number of massive neutrinos", 1 / (cosmo.nu_count @ shares**2)
            )

    def _tensors_of(self, extras: Extras) -> Tensors | None:
        check_limit("r", extras.r)
        if extras.r <= 0:
            return None
        cosmo = self._point.cosmo
        pivot = cosmo.k_pivot if extras.tensor_pivot is None else extras.tensor_pivot
        check_limit("the tensors' pivot", pivot)
        tilt, running = consistent_shape(extras.r, cosmo.n_s)
        tensors = Tensors(
            extras.r * self._scalar_power(pivot),
            tilt if extras.n_t is None else extras.n_t,
            running if extras.alpha_t is None else extras.alpha_t,
            pivot,
        )
        check_limit("alpha_t", tensors.running)
        check_limit("n_t", tensors.central_tilt)
        return tensors

    def _integrated_potential(self) -> Array:
        point, model = self._point, self._recipe.nonlinear
        linear = partial(point.power, pair=_WEYL)
        late = partial(model.power, point, pair=_WEYL) if model else linear
        return integrated_potential(
            point.first,
            float(History(point.history()[0]).z_rec),
            lambda k, z: linear(k, z)[0],
            lambda k, z: late(k, z)[0],
        )

    def potential(self, lmax: int) -> Array:
        """Return the lensing potential, times A_L, up to ``lmax``."""
        return whole_potential(self._a_lens * self._potential, lmax)

    def cross_spectra(self, lmax: int) -> Array:
        """Return the potential's spectra with T and with E, up to ``lmax``."""
        unlensed = self.spectra(lmax, lensed=False, tensors=False)
        return self._sky.cross_spectra(unlensed, self.potential(lmax))

    def spectra(self, lmax: int, *, lensed: bool = True, tensors: bool = True) -> Array:
        """Return the four spectra up to ``lmax``: ``lensed`` or not, with any ``tensors``."""
        sky = self._sky
        unlensed = sky.acoustic_table(lmax)
        lensing = (
            sky.lensing_table(unlensed, self._potential, self._a_lens)
            if lensed
            else None
        )
        return sky.spectra(lmax, unlensed, lensing, self._tensors if tensors else None)


@lru_cache(maxsize=8)
def ell_factors(lmax: int) -> tuple[Array, Array, Array]:
    """Return what turns `Cmb`'s spectra, cross-spectra and potential into plain C_l.

    Each is an array from l = 0 to ``lmax``.
    """
    ell = np.arange(lmax + 1)
    inverse = np.divide(1, ell * (ell + 1.0), where=ell > 0, out=np.zeros(lmax + 1))
    return 2 * math.pi * inverse, 2 * math.pi * inverse**1.5, 2 * math.pi * inverse**2
