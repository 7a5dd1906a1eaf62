"""The ranges within which each formula may be used."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Array
from ..core.errors import DomainError, InputError, check_choice
from ..core.jit import inline, kernel
from .friedmann import Background, densities_of

EARLY_DARK_ENERGY = "dark energy's share at recombination"
#: What a limit can apply to, and the `Cosmology` fields that decide it.
QUANTITIES = {
    **{name: (name,) for name in ("omega_b", "omega_cdm", "m_nu", "N_eff", "h")},
    **{name: (name,) for name in ("Omega_k", "w0", "wa", "T_cmb", "varying_alpha")},
    **{name: (name,) for name in ("YHe", "tau_reio", "z_reio")},
    "omega_b + omega_cdm": ("omega_b", "omega_cdm"),
    "baryon fraction": ("omega_b", "omega_cdm"),
    "heaviest neutrino": ("m_nu",),
    "Omega_m": ("omega_b", "omega_cdm", "m_nu", "h"),
    EARLY_DARK_ENERGY: ("w0", "wa", "omega_b", "omega_cdm", "h", "Omega_k"),
}
_NAMES = tuple(QUANTITIES)
_LOG_A_RECOMBINATION = -math.log(1090)
# Our masses are those of neutrinos at CLASS's temperature. CAMB's are a little hotter,
# so its mnu = 5 is our 5.005 to 5.008, which must still be within a limit of 5.
_SLACK = {"m_nu": 2e-3, "heaviest neutrino": 2e-3}


class FixedValueError(DomainError):
    """The values that a run holds fixed put every one of its points outside a domain."""


@inline
def _if_given(value: float) -> float:
    return value if value >= 0 else math.nan


@kernel
def quantities(bg: Array) -> tuple[float, ...]:
    """Return `QUANTITIES` for the `Background` row ``bg``.

    Those left to their defaults are NaN, and pass any limit.
    """
    cosmo = Background(bg)
    rho = densities_of(bg, math.exp(_LOG_A_RECOMBINATION), _LOG_A_RECOMBINATION)
    cold = cosmo.omega_b + cosmo.omega_cdm
    return (
        cosmo.omega_b,
        cosmo.omega_cdm,
        cosmo.m_nu,
        cosmo.N_eff,
        cosmo.h,
        cosmo.Omega_k,
        cosmo.w0,
        cosmo.wa,
        cosmo.T_cmb,
        cosmo.varying_alpha,
        _if_given(cosmo.YHe),
        _if_given(cosmo.tau_reio),
        _if_given(cosmo.z_reio),
        cold,
        cosmo.omega_b / cold,
        max(cosmo.nu_mass[0], cosmo.nu_mass[1], cosmo.nu_mass[2]),
        cosmo.omega_m / cosmo.h**2,
        abs(rho.dark / rho.total),
    )


@inline
def _broken_limit(bg: Array, bounds: Array) -> int:
    """Return the first limit that a background breaks, or -1."""
    values = quantities(bg)
    for i in range(len(values)):
        if values[i] < bounds[0, i] or values[i] > bounds[1, i]:
            return i
    return -1


@kernel
def _next_outside(bgs: Array, bounds: Array, start: int) -> tuple[int, int]:
    """Return the first row from ``start`` on that breaks a limit, and which; or -1."""
    for b in range(start, len(bgs)):
        limit = _broken_limit(bgs[b], bounds)
        if limit >= 0:
            return b, limit
    return -1, -1


class Domain:
    """Limits on some of `QUANTITIES`.

    Args:
        subject: The formula that has them, as a message should name it.
        limits: The lowest and highest value of each quantity that is limited.
    """

    def __init__(self, subject: str, limits: Mapping[str, Sequence[float]]) -> None:
        self.subject = subject
        self.limits = dict(limits)
        self._bounds = np.array([[-np.inf], [np.inf]]).repeat(len(_NAMES), axis=1)
        for name, (low, high) in limits.items():
            check_choice("limit", name, _NAMES)
            # A value on a limit is inside, even after a change of units.
            slack = 1e-12 * max(abs(low), abs(high))
            highest = high * (1 + _SLACK.get(name, 0.0))
            self._bounds[:, _NAMES.index(name)] = low - slack, highest + slack

    def contains(self, bgs: Array) -> NDArray[np.bool_]:
        """Tell which of the `Background` rows ``bgs`` are inside."""
        inside, row = np.ones(len(bgs), bool), -1
        while (row := _next_outside(bgs, self._bounds, row + 1)[0]) >= 0:
            inside[row] = False
        return inside

    def check(self, bgs: Array, only: frozenset[str] | None = None) -> None:
        """Raise `DomainError` for the first background that is outside.

        Args:
            bgs: `Background` rows.
            only: The `Cosmology` fields that a run holds fixed. Then just the limits
                that they decide are checked, and the error is a `FixedValueError`.

        Raises:
            InputError: If a quantity with one allowed value is not decided by ``only``.
        """
        bounds = self._bounds
        if only is not None:
            for name, (low, high) in self.limits.items():
                if low == high and not only.issuperset(QUANTITIES[name]):
                    raise InputError(
                        f"{name} cannot vary in {self.subject}: it is {low:g}."
                    )
            decided = [only.issuperset(fields) for fields in QUANTITIES.values()]
            bounds = np.where(decided, bounds, [[-np.inf], [np.inf]])
        row, limit = _next_outside(bgs, bounds, 0)
        if row >= 0:
            name, value = _NAMES[limit], quantities(bgs[row])[limit]
            low, high = self.limits[name]
            allowed = f"{low:g}" if low == high else f"{low:g} to {high:g}"
            kind = DomainError if only is None else FixedValueError
            raise kind(
                f"{name} = {value:.6g} is outside the domain of {self.subject}: {allowed}.",
                f"{name} >= {low:g}" if value < low else f"{name} <= {high:g}",
            )

    def distances(self, bgs: Array) -> dict[str, Array]:
        """Return how far samples are from each limit, in their standard deviations.

        Args:
            bgs: Equally weighted `Background` rows.

        Returns:
            A distance for each row, under names such as "m_nu <= 5". Quantities that do
            not vary are left out, and so are limits of 0, which physics itself sets.
        """
        samples = dict(zip(_NAMES, np.transpose([*map(quantities, bgs)]), strict=True))
        found = {}
        for name, (low, high) in self.limits.items():
            # This share spans many decades within one posterior.
            scale: Any = np.log if name == EARLY_DARK_ENERGY else np.asarray
            values = scale(samples[name] + 1e-300)
            if values.std() > 1e-9 * abs(values.mean()):
                for sign, bound in {">=": low, "<=": high}.items():
                    if bound:
                        distance = abs(values - scale(bound)) / values.std()
                        found[f"{name} {sign} {bound:g}"] = distance
        return found
