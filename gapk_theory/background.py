"""The Friedmann equation.

Densities are kept as a^4 Omega h^2, which is finite at every scale factor a. A
"background" is the row of numbers that `backgrounds` makes of a cosmology.
"""

import math

import numpy as np

from .constants import (
    EV_PER_KELVIN,
    H100,
    N_EFF_PER_MASSIVE,
    NEUTRINO_TO_PHOTONS,
    OMEGA_PHOTONS,
    T_CMB,
    T_NCDM,
)
from .cosmology import (
    MASSES,
    MAX_SPECIES,
    N_EFF,
    OMEGA_B,
    OMEGA_CDM,
    OMEGA_K,
    ROW_SIZE,
    STATES,
    T_0,
    W0,
    WA,
    Array,
    H,
)
from .jit import inline, kernel
from .neutrinos import neutrino_density
from .vector_math import exp

#: A background is a cosmology's row, then these Omega h^2 of today ...
PHOTONS, RADIATION, DARK_ENERGY, NEUTRINOS, MATTER = range(ROW_SIZE, ROW_SIZE + 5)
#: ... then, for each massive species, that which it would have with no mass, and its
#: mass over its temperature today.
NU_MASSLESS = MATTER + 1
NU_COLDNESS = NU_MASSLESS + MAX_SPECIES
BACKGROUND_SIZE = NU_COLDNESS + MAX_SPECIES

#: The rows of `densities`: the total, its derivative in ln a, dark energy, massive
#: neutrinos, and each species' part of rho - 3 p, which counts as matter.
TOTAL, SLOPE, DARK, NU, NU_MATTER = range(5)


@kernel
def set_hubble(bg: Array, h: float) -> None:
    """Change h in place, at fixed Omega h^2 and Omega_k; dark energy fills the gap."""
    bg[H] = h
    rest = bg[OMEGA_B] + bg[OMEGA_CDM] + bg[RADIATION] + bg[NEUTRINOS]
    bg[DARK_ENERGY] = h * h * (1 - bg[OMEGA_K]) - rest


@kernel
def backgrounds(rows: Array) -> Array:
    """Return the background of each row of `Cosmology.rows`."""
    result = np.zeros((len(rows), BACKGROUND_SIZE))
    for b in range(len(rows)):
        bg = result[b]
        for i in range(ROW_SIZE):
            bg[i] = rows[b, i]
        bg[PHOTONS] = OMEGA_PHOTONS * (bg[T_0] / T_CMB) ** 4
        unit = bg[PHOTONS] * NEUTRINO_TO_PHOTONS
        bg[RADIATION] = bg[PHOTONS] + unit * bg[N_EFF]
        bg[MATTER] = bg[OMEGA_B] + bg[OMEGA_CDM]
        for i in range(MAX_SPECIES):
            massless = unit * N_EFF_PER_MASSIVE * bg[STATES + i]
            coldness = bg[MASSES + i] / (EV_PER_KELVIN * T_NCDM * bg[T_0])
            density, matter = neutrino_density(coldness)
            bg[NU_MASSLESS + i], bg[NU_COLDNESS + i] = massless, coldness
            bg[RADIATION] -= massless
            bg[NEUTRINOS] += massless * density
            bg[MATTER] += massless * matter
        set_hubble(bg, bg[H])
    return result


@kernel
def densities(bg: Array, a: Array, log_a: Array) -> Array:
    """Return a^4 Omega h^2 at each a, in the rows `TOTAL` to `NU_MATTER` + 2."""
    out = np.zeros((NU_MATTER + MAX_SPECIES, len(a)))
    radiation, cold, dark_today = (
        bg[RADIATION],
        bg[OMEGA_B] + bg[OMEGA_CDM],
        bg[DARK_ENERGY],
    )
    curvature, wa = bg[OMEGA_K] * bg[H] ** 2, bg[WA]
    early_power = 1 - 3 * (bg[W0] + wa)
    for j in range(len(a)):
        out[DARK, j] = dark_today * exp(early_power * log_a[j] - 3 * wa * (1 - a[j]))
    for j in range(len(a)):
        x, dark = a[j], out[DARK, j]
        out[TOTAL, j] = radiation + x * (cold + x * curvature) + dark
        out[SLOPE, j] = x * (cold + 2 * x * curvature) + dark * (
            early_power + 3 * wa * x
        )
    for i in range(MAX_SPECIES):
        massless, coldness = bg[NU_MASSLESS + i], bg[NU_COLDNESS + i]
        if massless > 0:
            for j in range(len(a)):
                density, matter = neutrino_density(coldness * a[j])
                out[TOTAL, j] += massless * density
                out[NU, j] += massless * density
                out[SLOPE, j] += massless * matter
                out[NU_MATTER + i, j] = massless * matter
    return out


@inline
def curvature_of(bg: Array) -> float:
    """Return K, in 1/Mpc^2; positive is closed."""
    return -bg[OMEGA_K] * (bg[H] * H100) ** 2


@inline
def transverse(curvature: float, radial: float) -> float:
    """Return the transverse comoving distance for a radial one."""
    root = math.sqrt(abs(curvature))
    if curvature > 0:
        return math.sin(root * radial) / root
    return math.sinh(root * radial) / root if curvature < 0 else radial


def columns(bgs: Array) -> Array:
    """Return each field as a column, to broadcast against k; for one row, as a number.

    NumPy is ten times faster with numbers than with arrays of one element.
    """
    return bgs[0] if len(bgs) == 1 else bgs.T[..., None]
