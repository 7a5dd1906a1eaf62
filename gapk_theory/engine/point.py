"""The results for a parameter point, each computed when it is first asked for."""

import math
from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np

from ..background.distances import distance_table, expansions
from ..background.domain import Domain
from ..background.friedmann import (
    Background,
    backgrounds,
    columns,
)
from ..core.arrays import Array, Value
from ..core.errors import DomainError, UnphysicalError
from ..core.jit import kernel
from ..core.vector_math import all_finite
from ..formulas.history import History, check_history, thermal_history
from ..sound_horizon import drag_horizon_eisenstein_hu, drag_horizon_wide
from ..spectra.fields import TODAY, TOTAL_MATTER, Pair, rate_of
from ..spectra.gravity.base import shaped
from ..spectra.linear.tables import Tables, no_big_bang
from ..spectra.linear.variance import sphere_weights
from .settings import Settings


@kernel
def _start(rows: Array) -> tuple[Array, float, bool, bool]:
    """Return the backgrounds, and what decides whether they have spectra.

    That is their highest w0 + wa, whether any w is not -1, and whether any crosses it.
    """
    bgs, highest = backgrounds(rows), -math.inf
    dynamic = crossing = False
    for b in range(len(bgs)):
        cosmo = Background(bgs[b])
        highest = max(highest, cosmo.w0 + cosmo.wa)
        dynamic |= cosmo.w0 != -1 or cosmo.wa != 0
        crossing |= (1 + cosmo.w0) * (1 + cosmo.w0 + cosmo.wa) < -1e-12
    return bgs, highest, dynamic, crossing


@lru_cache(maxsize=16)
def _class_differences(redshifts: bytes, step: float) -> tuple[Array, Array]:
    """Return the ends of CLASS's differences in z, the low ones first, and (1 + z) / dz."""
    z = np.frombuffer(redshifts)
    down = np.minimum(z, step) * (z > step / 10)
    up = np.maximum(down, step / 10)
    return np.concatenate([z - down, z + up]), (1 + z) / (down + up)


class Point:
    """One cosmology, or a row of them, and what has been computed for it.

    Every result has the cosmologies as its first axis. Arguments are 1-D float arrays,
    which the caller has checked. A result checks the domain of its own formula.

    Args:
        rows: `Cosmology.rows`, with one leading axis.
        settings: How to compute.
        parameters: Those of gravity and of feedback: numbers, or one for each row.
        only: For a trial of a run's fixed values; see `Domain.check`.

    Attributes:
        given: The values of a host's varying inputs, by its own names.
    """

    given: Mapping[str, Any] = MappingProxyType({})
    _distance_table: Array | None = None
    _checked_histories: tuple[str, ...] = ()
    _tables: Tables | None = None

    def __init__(
        self,
        rows: Array,
        settings: Settings,
        parameters: Mapping[str, Value],
        only: frozenset[str] | None = None,
    ) -> None:
        self._only = only
        self.domains: list[Domain] = []
        self.bgs, self._early_w, self._dynamic, self._crossing = _start(rows)
        self.first = self.bgs[0]
        self.settings, self.parameters = settings, parameters
        self.gravity, self.dialect = settings.gravity_model, settings.dialect
        self.coefficients_format = settings.fits.format
        if self._early_w >= 1 / 3:
            raise UnphysicalError(
                f"w0 + wa = {self._early_w:g} leaves no era of radiation.",
                "w0 + wa < 1/3",
            )
        self._histories: dict[str, Array] = {}

    @property
    def cosmo(self) -> Background:
        """The named fields: numbers for one cosmology, and otherwise 1-D arrays."""
        return Background(self.first if len(self.bgs) == 1 else self.bgs)

    def require(self, domain: Domain) -> None:
        """Raise `DomainError` outside ``domain``, and note it in ``domains``."""
        if domain not in self.domains:
            domain.check(self.bgs, self._only)
            self.domains.append(domain)

    @property
    def distance_table(self) -> Array:
        """The first cosmology's table, for the functions of `distances`."""
        if self._distance_table is None:
            table = distance_table(self.first)
            if table.shape[1] == 0:
                raise no_big_bang()
            self._distance_table = table
        return self._distance_table

    def expansion(self, z: Array) -> Array:
        """Return `expansions` at ``z``: H / c, and the radial and angular distances."""
        result = expansions(self.bgs, z)
        if not all_finite(result):
            raise no_big_bang()
        return result

    def history(self, dialect: str | None = None, *, checked: bool = True) -> Array:
        """Return `History` rows, by CLASS's definitions or CAMB's.

        Args:
            dialect: "class" or "camb"; by default, that of the settings.
            checked: Whether to reject a cosmology outside the formulas' domain. If not,
                what cannot be computed is NaN.
        """
        dialect, fits = dialect or self.dialect, self.settings.fits
        if dialect not in self._histories:
            self._histories[dialect] = thermal_history(self.bgs, fits.tables, dialect)
        if checked and dialect not in self._checked_histories:
            self.require(fits.domains[dialect + "_horizon"])
            check_history(self._histories[dialect], dialect)
            self._checked_histories += (dialect,)
        return self._histories[dialect]

    def drag_horizon(self, *, checked: bool = True) -> Array:
        """Return r_d, in Mpc. Its formula's domain is enforced only if ``checked``."""
        choice = self.settings.sound_horizon
        if choice == "integral":
            return History(self.history(checked=checked)).r_d
        if checked:
            self.require(self.settings.horizon_domain)
        formula = drag_horizon_wide if choice == "ga" else drag_horizon_eisenstein_hu
        cosmo = Background(self.bgs)
        return formula(cosmo.omega_b, cosmo.omega_b + cosmo.omega_cdm)

    def _spectra(self) -> Tables:
        """Check the domain of the spectra, once, and return them."""
        if self._tables is None:
            settings = self.settings
            if self._early_w >= 0:
                raise DomainError(
                    f"w0 + wa = {self._early_w:g} leaves no era of matter.",
                    "w0 + wa < 0",
                )
            if self._crossing and settings.dark_energy == "fluid":
                raise UnphysicalError(
                    "A fluid cannot cross w = -1: CLASS needs use_ppf: 'yes' (in "
                    "quotes), and CAMB dark_energy_model: ppf.",
                    "no crossing of w = -1",
                )
            for domain in settings.spectrum_domains:
                self.require(domain)
            self._tables = Tables(
                self.bgs,
                settings.model,
                settings.fits,
                settings.residual,
                self.gravity,
                self.parameters,
                settings.dark_energy if self._dynamic else None,
            )
        return self._tables

    def log_growth(self, z: Array) -> Array:
        """Return `growth` at the redshifts ``z``: ln D, if dark energy were smooth."""
        return self._spectra().log_growth(z)

    def table(self, z: Array, pair: Pair = TOTAL_MATTER, wiggly: bool = True) -> Array:
        """Return ln(T D) on the model's nodes, with axes (cosmology, z, node).

        The arguments are those of `power`; see `Tables.table`.
        """
        return self._spectra().table(z, pair, wiggly)

    def density_tables(self, z: Array) -> tuple[Array, Array]:
        """Return `table` at ``z`` of cold matter and of all matter, sooner than two calls."""
        return self._spectra().densities(z)

    @property
    def scale(self) -> Array:
        """The s of x = k s, in Mpc, in which `table` has its nodes."""
        return self._spectra().transfer.scale

    def power(
        self,
        k: Array,
        z: Array,
        pair: Pair = TOTAL_MATTER,
        *,
        wiggly: bool = True,
        in_h: bool = False,
    ) -> Array:
        """Return the linear spectrum in Mpc^3, with axes (cosmology, z, k).

        Args:
            k: Wavenumbers, in 1/Mpc.
            z: Redshifts.
            pair: The two `FIELDS`. Each "weyl" adds a factor of 1/Mpc^2 to the unit.
            wiggly: If false, leave out the acoustic wiggles.
            in_h: Whether k is in h/Mpc instead.
        """
        out = self._spectra().power(k, z, pair, wiggly, in_h)
        if self.gravity.deforms:
            out *= self.deformation(k if in_h else k / columns(self.bgs).h)[:, None]
        return out

    def deformation(self, k_h: Array) -> Array:
        """Return gravity's factor on P at ``k_h``, in h/Mpc, with axes (cosmology, k)."""
        form = self.gravity.form(columns(self.bgs), k_h)
        return np.atleast_2d(form(shaped(self.parameters, (-1, 1))))

    def variance(
        self, radii: tuple[float, ...], z: Array, pair: Pair, *, in_h: bool = False
    ) -> Array:
        """Return the linear variance in spheres, sigma^2, with axes (cosmology, z, R).

        Args:
            radii: The values of R, in Mpc.
            z: Redshifts.
            pair: The two `FIELDS`; different ones give their covariance.
            in_h: Whether R is in Mpc/h instead.
        """
        k, weights = sphere_weights(radii)
        power = self.power(k, z, pair, in_h=in_h)
        result = power.reshape(-1, len(k)).dot(weights).reshape(len(power), len(z), -1)
        if in_h:
            result.T[...] *= self.cosmo.h**3
        return result

    def sigma8(self, z: Array = TODAY, pair: Pair = TOTAL_MATTER) -> Array:
        """Return sigma8 of a ``pair`` of `FIELDS`, with axes (cosmology, z)."""
        return np.sqrt(self.variance((8.0,), z, pair, in_h=True)[..., 0])

    def fsigma8(self, z: Array, step: float = 0.1) -> Array:
        """Return fsigma8 as the dialect defines it, with axes (cosmology, z).

        CLASS's is -(1 + z) d sigma8 / dz, by a central difference of this step, which
        shrinks near z = 0. CAMB's is the velocity-density variance over sigma8.
        """
        if self.settings.dialect == "camb":
            cross = self.variance((8.0,), z, ("velocity", "total"), in_h=True)
            return cross[..., 0] / self.sigma8(z)
        either_side, factor = _class_differences(z.tobytes(), step)
        ends = self.sigma8(either_side)
        return (ends[:, : len(z)] - ends[:, len(z) :]) * factor

    def matter_fraction(self) -> Array:
        """Return Omega_m today, massive neutrinos included."""
        cosmo = Background(self.bgs)
        return cosmo.omega_m / cosmo.h**2

    def normalise(self, sigma8: Value) -> None:
        """Change A_s so that sigma8 has this value. No stored result depends on it."""
        Background(self.bgs).A_s *= (sigma8 / self.sigma8()[:, 0]) ** 2

    def growth_rate(self, k: Array, z: Array, pair: Pair = TOTAL_MATTER) -> Array:
        """Return f = (1/2) d ln P / d ln a, with axes (cosmology, z, k).

        Args:
            k, z, pair: As for `power`.
        """
        return rate_of(
            lambda at: 0.5 * np.log(np.abs(self.power(k, at, pair))), z, axis=1
        )
