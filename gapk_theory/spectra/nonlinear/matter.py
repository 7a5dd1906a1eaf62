"""How much matter there is, and how much of it is cold, as the models count it."""

import math

from ...background.friedmann import Background, densities_of
from ...core.arrays import Array
from ...core.jit import inline, kernel
from ...core.lanes import WIDTH
from ...core.rows import read, write
from ...core.vector_math import exp, log
from .spheres import PROBES

#: In (Msun/h) / (Mpc/h)^3.
CRITICAL_DENSITY = 2.775e11


@inline
def matter_density(bg: Array) -> float:
    """Return Omega_m h^2 of a background ``bg``, with all the massive neutrinos' energy."""
    cosmo = Background(bg)
    return cosmo.omega_b + cosmo.omega_cdm + cosmo.omega_nu


@inline
def log_radius_of(bg: Array, mass: float) -> float:
    """Return ln R, in Mpc/h, of the sphere that holds a mass at the mean density.

    Args:
        bg: A `Background` row.
        mass: In Msun/h.
    """
    density = CRITICAL_DENSITY * matter_density(bg) / Background(bg).h ** 2
    return log(3 * mass / (4 * math.pi * density)) / 3


@inline
def neutrino_fraction(bg: Array) -> float:
    """Return f_nu = Omega_nu / Omega_m today, for the `Background` row ``bg``."""
    return Background(bg).omega_nu / matter_density(bg)


@inline
def unclustered_fraction(bg: Array, total: Array, cold: Array) -> float:
    """Return CAMB's f_nu: the share of matter that does not cluster at 3 h/Mpc.

    Args:
        bg: A `Background` row.
        total: The spectrum of all matter, at the k of the `Spheres`.
        cold: That of cold matter.
    """
    missing = 1 - math.sqrt(total[-len(PROBES)] / cold[-len(PROBES)])
    return min(max(missing, 0.0), neutrino_fraction(bg))


@kernel
def fill_fitted_cold(
    bg: Array, log_growth: float, k: Array, total: Array, species: float, out: Array
) -> None:
    """Work out cold matter's spectrum as Eisenstein and Hu (1999, Eq. 11-14) fitted it.

    Args:
        bg: A `Background` row.
        log_growth: ln g, where g is a at early times.
        k: That of the `Spheres`.
        total: The spectrum of all matter there.
        species: How many neutrinos share the mass.
        out: Receives the result.
    """
    cosmo, omega_m = Background(bg), matter_density(bg)
    f_nu, theta = max(neutrino_fraction(bg), 1e-15), cosmo.T_cmb / 2.7
    q_per_k = cosmo.h * theta**2 / omega_m * species / f_nu
    y_per_k2 = 17.2 * f_nu * (1 + 0.488 * exp(-7 / 6 * log(f_nu))) * q_per_k**2
    power = 24 * f_nu / (5 + math.sqrt(25 - 24 * f_nu)) / (4 * 0.7)
    floor = exp(math.log1p(-f_nu) / power)
    since_equality = log(1 + 2.5e4 * omega_m / theta**4) + log_growth
    for j in range(0, len(k), WIDTH):
        infall = exp(
            0.7 * (since_equality - log(1 + y_per_k2 * read(k, j, WIDTH) ** 2))
        )
        write(out, j, (1 + infall) / (floor + infall))
    for j in range(0, len(k), WIDTH):
        write(out, j, read(total, j, WIDTH) * exp(2 * power * log(read(out, j, WIDTH))))


@kernel
def shares(bg: Array, z: float, counts_radiation: float) -> tuple[float, float]:
    """Return Omega_m(z) and Omega_w(z).

    Args:
        bg: A `Background` row.
        z: The redshift.
        counts_radiation: See `Recipe`.
    """
    cosmo, a = Background(bg), 1 / (1 + z)
    rho, cold = densities_of(bg, a, log(a)), (cosmo.omega_b + cosmo.omega_cdm) * a
    curved = cosmo.Omega_k * (cosmo.h * a) ** 2
    if counts_radiation:
        slow = rho.nu_matter[0] + rho.nu_matter[1] + rho.nu_matter[2]
        return (cold + slow) / rho.total, (rho.dark + curved) / rho.total
    total = cold + cosmo.omega_nu * a + curved + rho.dark
    return (cold + cosmo.omega_nu * a) / total, rho.dark / total
