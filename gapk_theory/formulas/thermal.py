"""Helium, and the epochs at which photons and baryons part.

Evolved formulas give the redshifts; the sound horizon is then the exact integral.
Recombination feels the rest of the universe mainly through the expansion rate of its
time. The formulas take that rate, and so know about N_eff, neutrino masses and early
dark energy. At another T_cmb the same history happens at the same temperatures.
"""

import math
from collections.abc import Mapping

import numpy as np

from ..background.cosmology import MAX_SPECIES
from ..background.friedmann import Background, curvature_of, densities_of, transverse
from ..background.neutrinos import neutrino_density
from ..core.arrays import Array
from ..core.constants import H100, T_CMB
from ..core.jit import inline, kernel
from ..core.quadrature import gauss_rule
from ..core.rows import read, total
from ..core.vector_math import exp
from .terms import evaluate, logarithms

#: The variables of the formulas for BBN; see `helium_variables`.
CLASS_BBN_VARIABLES = ("b", "N")
HELIUM_VARIABLES = (*CLASS_BBN_VARIABLES, "eta", "R")
#: CAMB's tables end at this omega_b, and it gives their last values beyond.
CAMB_BBN_END = 0.04
#: The BBN tables that each code offers, its default first. Each has a formula.
BBN_TABLES = {
    "class": (
        *("sBBN_2025.dat", "sBBN_2025_primat.dat", "sBBN_2017.dat"),
        *("sBBN_2017_marcucci.dat", "sBBN.dat"),
    ),
    "camb": (
        *("PRIMAT_Yp_DH_ErrorMC_2024.dat", "PRIMAT_Yp_DH_ErrorMC_2021.dat"),
        *("PRIMAT_Yp_DH_Error.dat", "PArthENoPE_880.2_standard.dat"),
        "PArthENoPE_880.2_marcucci.dat",
    ),
}
# Where every BBN table of CLASS has values.
_CLASS_BBN_RANGES = {"omega_b": (0.0074, 0.0328), "N_eff": (0.05, 6.04)}
#: The slots of the epoch formulas are ln[(1 + z) T_cmb / (2.7255 K alpha^2)], at the
#: drag epoch, the peak of the visibility, and optical depth one.
EPOCHS = ("z_d", "z_rec", "z_star")
#: See `epoch_variables`.
EPOCH_VARIABLES = ("b", "Y", "alpha", "E", "S", "drag", "depth", "C", "X", "N", "T")
#: The slots of the formula for what only CAMB reports: ln[k_D (2.7255 K / T_cmb) Mpc] of
#: photon diffusion; and, as in `EPOCHS`, the peak and the end of its visibility.
CAMB_EXTRAS = ("kd", "z_peak", "z_end")
#: The ranges on which the epoch formulas are evolved. Beyond, a correction is added.
INNER_RANGES = {
    "omega_b": (0.005, 0.06),
    "N_eff": (1.0, 7.0),
    "YHe": (0.18, 0.32),
    "z_reio": (0.0, 30.0),
}
#: The largest drag depth of reionisation in them.
INNER_DRAG = 0.04
#: CLASS's z_star has a formula only up to this optical depth; at 1 it does not exist.
MAX_TAU_FOR_Z_STAR = 0.3

_Z_RECOMBINATION = 1090.0
_EARLIER = 0.8
_MAX_OMEGA_B, _MAX_Z_REIO = INNER_RANGES["omega_b"][1], INNER_RANGES["z_reio"][1]
_MIN_N_EFF, _MAX_N_EFF = INNER_RANGES["N_eff"]
_MIN_HELIUM, _MAX_HELIUM = INNER_RANGES["YHe"]
# The correction has its full weight from this fraction beyond a range.
_RAMP = 0.05
_BARYONS, _EXPANSION = EPOCH_VARIABLES.index("b"), EPOCH_VARIABLES.index("E")
#: Above this mass over temperature (1.68 eV), CLASS counts a neutrino as cold matter
#: in recombination, and its redshifts step by about 0.01%.
_COLD_NEUTRINO = 1e4

_POINTS = 16
_NODES, _WEIGHTS = gauss_rule(_POINTS)
_LOG_NODES = np.log(_NODES)


def in_class_bbn_table(values: Mapping[str, float]) -> bool:
    """Tell whether CLASS finds YHe itself, given ``values`` that may have omega_b and N_eff."""
    ranges = _CLASS_BBN_RANGES.items()
    return all(
        low < values[name] < high for name, (low, high) in ranges if name in values
    )


@kernel
def sound_distance(bg: Array, z: float) -> float:
    """Return how far sound has travelled by z: the integral of c_s / H above z.

    Args:
        bg: A `Background` row.
        z: The redshift; over 100.

    Returns:
        The comoving length, in Mpc. This is CAMB's sound horizon.
    """
    cosmo = Background(bg)
    end, log_end = 1 / (1 + z), -math.log(1 + z)
    root = read(_NODES, 0, _POINTS)
    a = end * root * root
    rho = densities_of(bg, a, log_end + 2 * read(_LOG_NODES, 0, _POINTS))
    loading = 0.75 * cosmo.omega_b / cosmo.omega_photons
    slowness = math.sqrt(3 * (1 + loading * a) * rho.total)
    return 2 * end / H100 * total(read(_WEIGHTS, 0, _POINTS) * root / slowness)


@kernel
def sound_horizon_at(bg: Array, z: float) -> float:
    """Return CLASS's sound horizon, in Mpc: `sound_distance`, made transverse.

    Args:
        bg, z: As for `sound_distance`.
    """
    return transverse(curvature_of(bg), sound_distance(bg, z))


@inline
def radiation(n_eff: float) -> float:
    """Return the density of all radiation, for this N_eff, over its standard value."""
    return (4.4 + n_eff) / 7.444


@kernel
def helium_variables(bg: Array) -> Array:
    """Return the logarithms of `HELIUM_VARIABLES`, for ``bg``, a row of `Parameters`.

    CLASS's tables are read at b = omega_b / 0.0224 and N = N_eff / 3.044.
    CAMB's are read at eta = min(omega_b (2.7255 K / T_cmb)^3, 0.04) / 0.0224 and
    R = (4.4 + N_eff) / 7.444.
    """
    cosmo = Background(bg)
    per_photon = min(cosmo.omega_b * (T_CMB / cosmo.T_cmb) ** 3, CAMB_BBN_END)
    for_class = cosmo.omega_b / 0.0224, cosmo.N_eff / 3.044
    return logarithms((*for_class, per_photon / 0.0224, radiation(cosmo.N_eff)))


@kernel
def from_bbn(rows: Array, formula: Array, slot: int, n_slots: int) -> Array:
    """Return one slot of a BBN formula, for each cosmology.

    Args:
        rows: A row of `Parameters` for each.
        formula: The packed formula.
        slot: The index of the slot to return.
        n_slots: The number of slots in its template.
    """
    values = np.empty(len(rows))
    for b in range(len(rows)):
        values[b] = evaluate(formula, helium_variables(rows[b]), n_slots)[slot]
    return values


@kernel
def helium(bg: Array, formula: Array) -> float:
    """Return YHe: as given, or from BBN, where CLASS takes it to scale with alpha.

    Args:
        bg: A `Background` row.
        formula: The packed formula of a BBN table.
    """
    cosmo = Background(bg)
    if cosmo.YHe >= 0:
        return cosmo.YHe
    return evaluate(formula, helium_variables(bg), 1)[0] * cosmo.varying_alpha


@inline
def _cold_matter(bg: Array) -> float:
    """Return the Omega h^2 that CLASS hands to HyRec as baryons and cold matter."""
    cosmo = Background(bg)
    total = cosmo.omega_b + cosmo.omega_cdm
    for i in range(MAX_SPECIES):
        if cosmo.nu_coldness[i] > _COLD_NEUTRINO:
            total += cosmo.nu_massless[i] * neutrino_density(cosmo.nu_coldness[i])[0]
    return total


# `printing` copies this docstring, less its summary, into the formulas that it prints.
@kernel
def epoch_variables(bg: Array, y_he: float, depth: float, drag: float) -> Array:
    """Return ln of `EPOCH_VARIABLES` for a background ``bg`` with helium ``y_he``.

    All are near 1 for Planck's values:

    - b: the hydrogen, Y omega_b (2.7255 K / T_cmb)^3 / 0.0224;
    - Y: (1 - YHe) / 0.755, and alpha: `Cosmology.varying_alpha`;
    - E: the whole density at 1 + z = 1090 alpha^2 (2.7255 K / T_cmb), as the omega_m
      that would give it, times (2.7255 K / T_cmb)^3, over 0.19;
    - S: d ln H / d ln(1 + z) at that time, over 1.62;
    - drag, depth: 1 less the drag depth or the optical depth of reionisation;
    - C: a^4 times the density at 0.8 of that scale factor, over its value if only
      matter and radiation made up E and S. Heavy neutrinos and dark energy move it;
    - X: e to the share of the density that acts as matter but is not cold, and
      N: (4.4 + N_eff) / 7.444. HyRec-2 corrects its radiative transfer with these;
    - T: T_cmb / 2.7255 K, for what the scaling with temperature leaves over.
    """
    cosmo = Background(bg)
    cooling = T_CMB / cosmo.T_cmb
    a = 1 / (_Z_RECOMBINATION * cosmo.varying_alpha**2 * cooling)
    log_a = math.log(a)
    rho = densities_of(bg, a, log_a)
    earlier = densities_of(bg, _EARLIER * a, log_a + math.log(_EARLIER))
    return logarithms(
        (
            (1 - y_he) / 0.755 * cosmo.omega_b * cooling**3 / 0.0224,
            (1 - y_he) / 0.755,
            cosmo.varying_alpha,
            rho.total / a * cooling**3 / 0.19,
            (2 - 0.5 * rho.slope / rho.total) / 1.62,
            1 - drag,
            1 - depth,
            earlier.total / (rho.total - (1 - _EARLIER) * rho.slope),
            exp((rho.slope - a * _cold_matter(bg)) / rho.total),
            radiation(cosmo.N_eff),
            1 / cooling,
        )
    )


@inline
def epoch_redshift(bg: Array, slot: float) -> float:
    """Turn ``slot``, the value of one of `EPOCHS`, into a redshift.

    Args:
        bg: A `Background` row, whose T_cmb and alpha rescale it.
        slot: ln[(1 + z) T_cmb / (2.7255 K alpha^2)].
    """
    cosmo = Background(bg)
    return exp(slot) * cosmo.varying_alpha**2 * T_CMB / cosmo.T_cmb - 1


# `printing` copies this docstring, less its summary, into the formulas that it prints.
@inline
def correction_weight(bg: Array, y_he: float, z_reio: float, drag: float) -> float:
    """Return the weight of the epochs' correction for a background ``bg`` and ``y_he``.

    The weight is 0 for omega_b to 0.06, N_eff from 1 to 7, YHe from 0.18 to 0.32, z_reio
    to 30 and a drag depth to 0.04, and rises evenly to 1 at 5% beyond any of these.
    """
    cosmo = Background(bg)
    excess = max(
        cosmo.omega_b / _MAX_OMEGA_B - 1,
        cosmo.N_eff / _MAX_N_EFF - 1,
        1 - cosmo.N_eff / _MIN_N_EFF,
        y_he / _MAX_HELIUM - 1,
        1 - y_he / _MIN_HELIUM,
        z_reio / _MAX_Z_REIO - 1,
        drag / INNER_DRAG - 1,
    )
    return min(max(excess / _RAMP, 0.0), 1.0)


@inline
def camb_correction_weight(logs: Array) -> float:
    """Return the least weight of CAMB's correction; ``logs`` is from `epoch_variables`.

    CAMB's own formulas favour Planck's densities, so its correction begins 35% from them.
    """
    distance = max(abs(logs[_BARYONS]), abs(logs[_EXPANSION])) - 0.3
    return min(max(distance / _RAMP, 0.0), 1.0)
