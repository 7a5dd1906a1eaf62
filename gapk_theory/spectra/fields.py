"""What a spectrum is of, and the wavenumbers and redshifts on which it is read."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ..core.arrays import Array, Value
from ..core.errors import InputError
from ..formulas.grid import grid

if TYPE_CHECKING:
    from .gravity.base import Gravity

#: What a spectrum can be of: all matter; cold matter and baryons; the velocity divergence
#: of cold dark matter over -aH, in the Newtonian gauge; that of baryons; and k^2 times
#: the Weyl potential.
FIELDS = ("total", "cold", "velocity", "baryon_velocity", "weyl")
#: Two of `FIELDS`.
Pair = tuple[str, str]
TOTAL_MATTER, COLD_MATTER = ("total", "total"), ("cold", "cold")
#: z = 0, as a grid of redshifts.
TODAY = np.zeros(1)
#: r_d near Planck's values, in Mpc: it turns nodes in x = k r_d into fixed wavenumbers.
TYPICAL_HORIZON = 147.0

_K_MIN = 1e-5
# The step in ln a over which growth rates are taken.
_RATE_STEP = 2e-3


class LinearSpectrum(Protocol):
    """What a model that builds on the linear spectrum may use of a `Point`.

    Attributes:
        bgs: A `Background` row for each cosmology.
        gravity: The model of gravity.
        dialect: Whose definitions to follow: "class" or "camb".
        coefficients_format: That of the coefficients file, whose results are kept.
        parameters: Those of gravity and of feedback: numbers, or one for each row.
    """

    bgs: Array
    gravity: "Gravity"
    dialect: str
    coefficients_format: int
    parameters: Mapping[str, Value]

    def power(
        self, k: Array, z: Array, pair: Pair = TOTAL_MATTER, *, in_h: bool = False
    ) -> Array:
        """Return P in Mpc^3, with axes (cosmology, z, k); see `Point.power`."""

    def table(self, z: Array, pair: Pair = TOTAL_MATTER) -> Array:
        """Return ln(T D) on its nodes; see `Point.table`."""

    def density_tables(self, z: Array) -> tuple[Array, Array]:
        """Return `table` at ``z`` of cold matter and of all matter."""

    @property
    def scale(self) -> Array:
        """The s of x = k s, in Mpc, in which `table` has its nodes."""


def matter_pair(cold: bool) -> Pair:
    """Return the `Pair` of cold matter and baryons if ``cold``, or else of all matter."""
    return COLD_MATTER if cold else TOTAL_MATTER


def wavenumbers(k_max: float) -> Array:
    """Return k in 1/Mpc that follow the wiggles, to past ``k_max`` and past 1/Mpc.

    The grid for a higher ``k_max`` begins with that for a lower one.
    """
    k = grid(2).x / TYPICAL_HORIZON
    if not k_max < k[-2]:
        raise InputError(
            f"k_max = {k_max:g} /Mpc is above the limit of {k[-2]:.0f} /Mpc."
        )
    return k[np.searchsorted(k, _K_MIN) - 1 : np.searchsorted(k, max(k_max, 1.0)) + 1]


def rate_ends(z: Array) -> Array:
    """Return the redshifts just after each of ``z``, then those just before.

    The first may be just below 0. One solution of the growth equation serves them all.
    """
    later = (1 + z) * math.exp(-_RATE_STEP / 2)
    return np.concatenate([later - 1, later * math.exp(_RATE_STEP) - 1])


def rate_between(log_amplitude: Array, axis: int = 0) -> Array:
    """Return d ln(amplitude) / d ln a, by a central difference.

    Args:
        log_amplitude: ln(amplitude) at the redshifts of `rate_ends`.
        axis: Which of its axes is the redshifts'. The result's is half as long.
    """
    half, before = log_amplitude.shape[axis] // 2, (slice(None),) * axis
    later = log_amplitude[(*before, slice(half))]
    return (later - log_amplitude[(*before, slice(half, None))]) / _RATE_STEP


def rate_of(log_amplitude: Callable[[Array], Array], z: Array, axis: int = 0) -> Array:
    """Return d ln(amplitude) / d ln a, by a central difference.

    Args:
        log_amplitude: Gives ln(amplitude) at redshifts, which may be just below 0.
        z: Where to differentiate. The result has the axes of ``log_amplitude(z)``.
        axis: Which of those is the redshifts'.
    """
    return rate_between(log_amplitude(rate_ends(z)), axis)
