"""The Friedmann equation.

Densities are kept as a^4 Omega h^2, which is finite at every scale factor a. A
"background" is the row of numbers that `backgrounds` makes of a cosmology.
"""

import math
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Value
from ..core.constants import (
    EV_PER_KELVIN,
    H100,
    N_EFF_PER_MASSIVE,
    NEUTRINO_TO_PHOTONS,
    OMEGA_PHOTONS,
    T_CMB,
    T_NCDM,
)
from ..core.jit import inline, kernel
from ..core.lanes import PART, Lanes
from ..core.rows import read_some, write_some
from ..core.vector_math import exp
from .cosmology import (
    MAX_SPECIES,
    Parameters,
    PerSpecies,
)
from .neutrinos import neutrino_density


class Background(Parameters):
    """A cosmology's `Parameters`, then what follows from them for today.

    Each density is Omega h^2. Throughout the package, ``bg`` is such a row of numbers,
    ``bgs`` has one for each cosmology, and ``cosmo = Background(bg)`` names its fields.

    Attributes:
        omega_photons: The density of photons.
        omega_radiation: That of photons and massless neutrinos.
        omega_de: That of dark energy.
        omega_nu: That of massive neutrinos.
        omega_m: That of baryons, cold matter and the massive neutrinos' rho - 3 p.
        nu_massless: The density that each massive species would have with no mass.
        nu_coldness: Each one's mass over its temperature.
    """

    omega_photons: Value
    omega_radiation: Value
    omega_de: Value
    omega_nu: Value
    omega_m: Value
    nu_massless: PerSpecies
    nu_coldness: PerSpecies


_SIZE, _GIVEN = Background.SIZE, Parameters.SIZE

#: The rows of `densities`: the total, its derivative in ln a, dark energy, massive
#: neutrinos, and each species' part of rho - 3 p, which counts as matter.
TOTAL, SLOPE, DARK, NU, NU_MATTER = range(5)


@kernel
def backgrounds(rows: Array) -> Array:
    """Return a `Background` row for each row of `Parameters` in ``rows``."""
    result = np.empty((len(rows), _SIZE))
    for b in range(len(rows)):
        for i in range(_SIZE):
            result[b, i] = rows[b, i] if i < rows.shape[1] else 0.0
        cosmo = Background(result[b])
        cosmo.omega_photons = OMEGA_PHOTONS * (cosmo.T_cmb / T_CMB) ** 4
        unit = cosmo.omega_photons * NEUTRINO_TO_PHOTONS
        cosmo.omega_radiation = cosmo.omega_photons + unit * cosmo.N_eff
        cosmo.omega_m = cosmo.omega_b + cosmo.omega_cdm
        for i in range(MAX_SPECIES):
            massless = unit * N_EFF_PER_MASSIVE * cosmo.nu_count[i]
            coldness = cosmo.nu_mass[i] / (EV_PER_KELVIN * T_NCDM * cosmo.T_cmb)
            density, matter = neutrino_density(coldness)
            cosmo.nu_massless[i], cosmo.nu_coldness[i] = massless, coldness
            cosmo.omega_radiation -= massless
            cosmo.omega_nu += massless * density
            cosmo.omega_m += massless * matter
        rest = cosmo.omega_b + cosmo.omega_cdm + cosmo.omega_radiation + cosmo.omega_nu
        cosmo.omega_de = cosmo.h**2 * (1 - cosmo.Omega_k) - rest
    return result


_PRIMORDIAL = tuple(map(Background.FIELDS.index, ("A_s", "k_pivot", "n_s", "alpha_s")))


@inline
def evolves_as_last(bgs: Array, b: int) -> bool:
    """Tell whether the row ``b`` of ``bgs`` differs from the last only in its primordial spectrum.

    Then T and D need not be worked out again.
    """
    i = 0
    while b > 0 and i < _GIVEN and (bgs[b, i] == bgs[b - 1, i] or i in _PRIMORDIAL):
        i += 1
    return i == _GIVEN


class Densities(NamedTuple):
    """a^4 Omega h^2 at some scale factors, as in the rows of `densities`.

    Attributes:
        total: That of everything.
        slope: Its derivative in ln a.
        dark: Dark energy's.
        neutrinos: That of the massive neutrinos.
        nu_matter: For each species, its rho - 3 p, which counts as matter.
    """

    total: Lanes
    slope: Lanes
    dark: Lanes
    neutrinos: Lanes
    nu_matter: tuple[Lanes, ...]


@inline
def _species(bg: Array, i: int, a: Lanes) -> tuple[Lanes, Lanes]:
    """Return a^4 rho and a^4 (rho - 3 p) of the neutrinos of species i."""
    cosmo = Background(bg)
    massless = cosmo.nu_massless[i]
    if massless == 0:
        return 0 * a, 0 * a
    density, matter = neutrino_density(cosmo.nu_coldness[i] * a)
    return massless * density, massless * matter


@inline
def densities_of(bg: Array, a: Lanes, log_a: Lanes) -> Densities:
    """Return the `Densities` of the `Background` row ``bg`` at ``a`` = e^``log_a``."""
    cosmo = Background(bg)
    cold, curvature = cosmo.omega_b + cosmo.omega_cdm, cosmo.Omega_k * cosmo.h**2
    early_power = 1 - 3 * (cosmo.w0 + cosmo.wa)
    dark = cosmo.omega_de * exp(early_power * log_a - 3 * cosmo.wa * (1 - a))
    first, second, third = _species(bg, 0, a), _species(bg, 1, a), _species(bg, 2, a)
    neutrinos, matter = first[0] + second[0] + third[0], (first[1], second[1], third[1])
    total = cosmo.omega_radiation + a * (cold + a * curvature) + dark + neutrinos
    slope = a * (cold + 2 * a * curvature) + dark * (early_power + 3 * cosmo.wa * a)
    slope += matter[0] + matter[1] + matter[2]
    return Densities(total, slope, dark, neutrinos, matter)


@kernel
def densities(bg: Array, a: Array, log_a: Array) -> Array:
    """Return a^4 Omega h^2 of the components, with axes (`TOTAL` ... `NU_MATTER`, a).

    Args:
        bg: One cosmology's `Background` row.
        a: A 1-D array of scale factors.
        log_a: Their logarithms.
    """
    out = np.empty((NU_MATTER + MAX_SPECIES, len(a)))
    for j in range(0, len(a), PART):
        rho = densities_of(bg, read_some(a, j, PART), read_some(log_a, j, PART))
        write_some(out, (TOTAL, j), rho.total)
        write_some(out, (SLOPE, j), rho.slope)
        write_some(out, (DARK, j), rho.dark)
        write_some(out, (NU, j), rho.neutrinos)
        for i in range(MAX_SPECIES):
            write_some(out, (NU_MATTER + i, j), rho.nu_matter[i])
    return out


@inline
def curvature_of(bg: Array) -> float:
    """Return K, in 1/Mpc^2, of the `Background` row ``bg``; positive is closed."""
    cosmo = Background(bg)
    return -cosmo.Omega_k * (cosmo.h * H100) ** 2


@inline
def transverse(curvature: float, radial: float) -> float:
    """Return the transverse comoving distance for a ``radial`` one, both in Mpc.

    ``curvature`` is K, in 1/Mpc^2.
    """
    root = math.sqrt(abs(curvature))
    if curvature > 0:
        return math.sin(root * radial) / root
    return math.sinh(root * radial) / root if curvature < 0 else radial


def columns(bgs: Array) -> Background:
    """Return the fields of ``bgs`` as columns, to broadcast against k.

    For one cosmology they are numbers, with which NumPy is ten times faster.
    """
    return Background(bgs[0] if len(bgs) == 1 else bgs[:, None])
