"""The results for a parameter point, each computed when it is first asked for."""

import math
from collections.abc import Mapping

import numpy as np

from . import gravity, residual
from .background import MATTER, NU, backgrounds, columns, curvature_of
from .constants import H100
from .cosmology import A_S, M_NU, OMEGA_B, OMEGA_CDM, W0, WA, Array, H, Value
from .distances import densities_at, distance_table, expansions
from .domain import Domain
from .errors import DomainError
from .growth import ALL_MATTER, COLD, growth
from .history import HISTORY, MAX_Z_REIO, thermal_history
from .jit import kernel
from .models import Transfer, transfer
from .settings import Settings
from .sound_horizon import drag_horizon_eisenstein_hu, drag_horizon_wide
from .spectrum import fill_power, tabulate
from .variance import sphere_weights
from .vector_math import all_finite

#: What a spectrum can be of: all matter; cold matter and baryons; their velocity
#: divergence over -aH; and k^2 times the Weyl potential.
FIELDS = ("total", "cold", "velocity", "weyl")
_POTENTIALS = FIELDS[2:]
Pair = tuple[str, str]
TOTAL_MATTER, COLD_MATTER = ("total", "total"), ("cold", "cold")
TODAY = np.zeros(1)

_R_D = HISTORY.index("r_d")
_MAX_TABLES = 256
# The step in ln a over which growth rates are taken.
_RATE_STEP = 2e-3


@kernel
def _start(rows: Array) -> tuple[Array, float]:
    """Return the backgrounds, and their highest w0 + wa."""
    highest = -math.inf
    for b in range(len(rows)):
        highest = max(highest, rows[b, W0] + rows[b, WA])
    return backgrounds(rows), highest


def _no_big_bang() -> DomainError:
    return DomainError("This cosmology has no big bang: H^2 falls to 0.", "a big bang")


class Point:
    """One cosmology, or a row of them, and what has been computed for it.

    Every result has the cosmologies as its first axis. Arguments are 1-D float arrays,
    which the caller has checked. A result checks the domain of its own formula.

    Args:
        rows: `Cosmology.rows`, with one leading axis.
        settings: How to compute.
        parameters: Those of gravity and of feedback: numbers, or one for each row.
        only: For a trial of a run's fixed values; see `Domain.check`.
    """

    def __init__(
        self,
        rows: Array,
        settings: Settings,
        parameters: Mapping[str, Value],
        only: frozenset[str] | None = None,
    ) -> None:
        self._only = only
        self.domains: list[Domain] = []
        self.bgs, self._early_w = _start(rows)
        self.first = self.bgs[0]
        self.settings, self.parameters = settings, parameters
        if self._early_w >= 1 / 3:
            raise DomainError(
                f"w0 + wa = {self._early_w:g} leaves no era of radiation.",
                "w0 + wa < 1/3",
            )
        self._distance_table: Array | None = None
        self._histories: dict[str, Array] = {}
        self._transfers: dict[bool, Transfer] = {}
        self._growths: dict[bytes, Array] = {}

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
                raise _no_big_bang()
            self._distance_table = table
        return self._distance_table

    def expansion(self, z: Array) -> Array:
        """Return `expansions`: H / c, and the radial and angular distances."""
        result = expansions(self.bgs, z)
        if not all_finite(result):
            raise _no_big_bang()
        return result

    def history(self, dialect: str | None = None, *, checked: bool = True) -> Array:
        """Return the columns of `HISTORY`, by CLASS's definitions or CAMB's."""
        dialect = dialect or self.settings.dialect
        if dialect in self._histories:
            return self._histories[dialect]
        fits, prefix = self.settings.fits, "camb_" if dialect == "camb" else ""
        tables = fits.tables
        result = thermal_history(
            self.bgs,
            tables[prefix + "helium"],
            tables["reio"],
            tables[prefix + "epochs"],
        )
        if checked:
            self.require(fits.domains["horizon"])
            if not all_finite(result):
                raise DomainError(
                    f"No reionisation from z = 0 to {MAX_Z_REIO:g} has this optical depth.",
                    "a reachable tau_reio",
                )
            self._histories[dialect] = result
        return result

    def drag_horizon(self, *, checked: bool = True) -> Array:
        """Return r_d, in Mpc."""
        choice = self.settings.sound_horizon
        if choice == "integral":
            return self.history(checked=checked)[:, _R_D]
        if checked:
            self.require(self.settings.horizon_domain)
        formula = drag_horizon_wide if choice == "ga" else drag_horizon_eisenstein_hu
        omega_b = self.bgs[:, OMEGA_B]
        return formula(omega_b, omega_b + self.bgs[:, OMEGA_CDM])

    def _transfer(self, wiggly: bool = True) -> Transfer:
        if wiggly not in self._transfers:
            if self._early_w >= 0:
                raise DomainError(
                    f"w0 + wa = {self._early_w:g} leaves no era of matter.",
                    "w0 + wa < 0",
                )
            settings = self.settings
            for domain in settings.spectrum_domains:
                self.require(domain)
            self._transfers[wiggly] = transfer(
                settings.model, self.bgs, settings.fits, wiggly, settings.dialect
            )
        return self._transfers[wiggly]

    def log_growth(self, z: Array) -> Array:
        """Return ln D, with axes (cosmology, z, `COLD` or `ALL_MATTER`, growth node)."""
        key = z.tobytes()
        if key not in self._growths:
            shape, f_r0 = self._transfer(), np.zeros(len(self.bgs))
            if self.settings.gravity == "hu_sawicki":
                f_r0 += gravity.scalaron_today(self.parameters)
            result = growth(self.bgs, shape.scale, f_r0, z)
            if shape.variables is not None:
                arrays = self.settings.fits.growth_residual
                residual.correct_growth(result, shape.variables, z, *arrays)
            if not all_finite(result):
                raise _no_big_bang()
            if len(self._growths) > _MAX_TABLES:
                self._growths.clear()
            self._growths[key] = result
        return self._growths[key]

    def _log_field(self, field: str, z: Array) -> Array:
        """Return ln |field / T| on the growth nodes, but for a factor of curvature."""
        log_growth = self.log_growth(z)
        if field == "velocity":
            later, earlier = (self.log_growth(x)[:, :, COLD] for x in rate_redshifts(z))
            rate = (later - earlier) / _RATE_STEP
            return log_growth[:, :, COLD] + np.log(np.maximum(rate, 1e-3))
        if field == "weyl":
            matter = np.array([densities_at(bg, z)[NU] for bg in self.bgs]) * (1 + z)
            matter += self.bgs[:, OMEGA_B, None] + self.bgs[:, OMEGA_CDM, None]
            poisson = np.log(1.5 * H100**2 * matter * (1 + z))
            return log_growth[:, :, ALL_MATTER] + poisson[..., None]
        return log_growth[:, :, COLD if field == "cold" else ALL_MATTER]

    def table(self, z: Array, pair: Pair = TOTAL_MATTER, wiggly: bool = True) -> Array:
        """Return ln(T D) on the model's nodes, with axes (cosmology, z, node)."""
        shape, fields = self._transfer(wiggly), self._log_field(pair[0], z)
        if pair[1] != pair[0]:
            fields = (fields + self._log_field(pair[1], z)) / 2
        return tabulate(shape.log_transfer, fields, shape.nodes.from_growth)

    @property
    def scale(self) -> Array:
        """The s of x = k s, in which `table` has its nodes."""
        return self._transfer().scale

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

        With ``in_h``, k is in h/Mpc.
        """
        bgs = self.bgs
        out = np.empty((len(bgs), len(z), len(k)))
        fill_power(bgs, self.scale, self.table(z, pair, wiggly), k, in_h, out)
        if self.settings.gravity.endswith("deformation"):
            out *= self.deformation(k if in_h else k / bgs[:, H, None])[:, None]
        if potentials := (pair[0] in _POTENTIALS) + (pair[1] in _POTENTIALS):
            stretch = bgs[:, H, None] if in_h else 1.0
            curvature = np.array([[curvature_of(bg)] for bg in bgs])
            inside = np.maximum(
                (k * stretch) ** 2, np.maximum(8 * curvature, -curvature)
            )
            sign = (-1) ** pair.count("weyl")
            out *= (sign * (1 - 3 * curvature / inside) ** -potentials)[:, None]
        return out

    def deformation(self, k_h: Array) -> Array:
        """Return the deformation of P, with axes (cosmology, k), at k in h/Mpc."""
        known = gravity.GRAVITIES[self.settings.gravity]
        given = {
            name: value[:, None] if isinstance(value, np.ndarray) else value
            for name, value in self.parameters.items()
            if name in known
        }
        if self.settings.gravity == "deformation":
            form = gravity.deformation_form(k_h)
        else:
            h, omega_b, omega_cdm, m_nu = columns(self.bgs)[
                [H, OMEGA_B, OMEGA_CDM, M_NU]
            ]
            form = gravity.published_form(k_h, h, omega_b, omega_b + omega_cdm, m_nu)
        return np.atleast_2d(form(given))

    def variance(
        self, radii: tuple[float, ...], z: Array, pair: Pair, *, in_h: bool = False
    ) -> Array:
        """Return sigma^2, with axes (cosmology, z, R); ``in_h`` puts R in Mpc/h."""
        k, weights = sphere_weights(radii)
        power = self.power(k, z, pair, in_h=in_h)
        result = power.reshape(-1, len(k)).dot(weights).reshape(len(power), len(z), -1)
        return result * self.bgs[:, H, None, None] ** 3 if in_h else result

    def sigma8(self, z: Array = TODAY, pair: Pair = TOTAL_MATTER) -> Array:
        """Return sigma8, with axes (cosmology, z)."""
        return np.sqrt(self.variance((8.0,), z, pair, in_h=True)[..., 0])

    def fsigma8(self, z: Array, step: float = 0.1) -> Array:
        """Return fsigma8 as the dialect defines it, with axes (cosmology, z).

        CLASS's is -(1 + z) d sigma8 / dz, by a central difference of this step, which
        shrinks near z = 0. CAMB's is the velocity-density variance over sigma8.
        """
        if self.settings.dialect == "camb":
            cross = self.variance((8.0,), z, ("velocity", "total"), in_h=True)
            return cross[..., 0] / self.sigma8(z)
        down = np.minimum(z, step) * (z > step / 10)
        up = np.maximum(down, step / 10)
        ends = self.sigma8(np.concatenate([z - down, z + up]))
        return (ends[:, : len(z)] - ends[:, len(z) :]) * ((1 + z) / (down + up))

    def matter_fraction(self) -> Array:
        """Return Omega_m today, massive neutrinos included."""
        return self.bgs[:, MATTER] / self.bgs[:, H] ** 2

    def normalise(self, sigma8: Value) -> None:
        """Change A_s so that sigma8 has this value. No stored result depends on it."""
        self.bgs[:, A_S] *= (sigma8 / self.sigma8()[:, 0]) ** 2

    def growth_rate(self, k: Array, z: Array, pair: Pair = TOTAL_MATTER) -> Array:
        """Return f = (1/2) d ln P / d ln a, with axes (cosmology, z, k)."""
        later, earlier = (self.power(k, x, pair) for x in rate_redshifts(z))
        return np.log(later / earlier) / (2 * _RATE_STEP)


def rate_redshifts(z: Array) -> tuple[Array, Array]:
    """Return the redshifts just after and before ``z``, for a growth rate."""
    later = (1 + z) * math.exp(-_RATE_STEP / 2)
    return later - 1, later * math.exp(_RATE_STEP) - 1
