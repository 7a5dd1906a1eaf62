"""The share of each component in the critical density."""

from .background import DARK, NU, NU_MATTER, TOTAL
from .cosmology import OMEGA_B, OMEGA_CDM, Array
from .distances import densities_at

PARTS = ("baryons", "cdm", "neutrinos", "matter", "dark_energy")


def density_fraction(bg: Array, part: str, z: Array) -> Array:
    """Return Omega(z) of one of `PARTS`. Matter has the massive neutrinos' rho - 3 p."""
    rho, a = densities_at(bg, z), 1 / (1 + z)
    if part == "matter":
        density = (bg[OMEGA_B] + bg[OMEGA_CDM]) * a + rho[NU_MATTER:].sum(axis=0)
    elif part in ("baryons", "cdm"):
        density = bg[OMEGA_B if part == "baryons" else OMEGA_CDM] * a
    else:
        density = rho[NU if part == "neutrinos" else DARK]
    return density / rho[TOTAL]
