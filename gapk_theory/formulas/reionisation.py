"""The optical depth of reionisation, and the redshift that gives one.

CLASS and CAMB share one model: hydrogen and the first
electron of helium follow a tanh in (1 + z)^1.5, of width 0.5 in z, and the second
electron follows at z = 3.5. Above z = 4 a sharp step has the same depth, to 0.03%.
"""

import math

from ..background.friedmann import Background, densities_of
from ..core.arrays import Array
from ..core.constants import (
    CRITICAL_DENSITY,
    H100,
    HELIUM_TO_HYDROGEN_MASS,
    HYDROGEN_KG,
    MPC_IN_M,
    THOMSON_M2,
)
from ..core.jit import inline, kernel
from ..core.lanes import Lanes
from ..core.quadrature import gauss_rule
from ..core.rows import read, total
from ..core.vector_math import exp
from .terms import evaluate, logarithms

#: The one slot of the reionisation formula is ln(1 + z_reio); see `reio_variables`.
REIO_VARIABLES = ("t", "M")
#: CLASS's, if it is given neither a redshift nor an optical depth.
DEFAULT_Z_REIO = 7.6711

_Z_HELIUM = 3.5
_WIDTH = 0.5
# Below this z_reio, the shape of the step matters.
_Z_SHARP = 4.0
# Thomson depth per Mpc, today, for one electron per hydrogen mass and omega_b = 1.
_OPACITY = CRITICAL_DENSITY / HYDROGEN_KG * THOMSON_M2 * MPC_IN_M

_POINTS = 16
_NODES, _WEIGHTS = gauss_rule(_POINTS)
_FINE_NODES, _FINE_WEIGHTS = gauss_rule(48)


@inline
def _slowness(bg: Array, log_a: Lanes) -> tuple[Lanes, Lanes]:
    """Return a, and a^-2 times the conformal time per e-fold, in Mpc."""
    a = exp(log_a)
    return a, 1 / (H100 * a * math.sqrt(densities_of(bg, a, log_a).total))


@kernel
def _depths_to(bg: Array, z: float) -> tuple[float, float, float]:
    """Integrate a^-2 and a^-3 over conformal time, from today back to z.

    The third number is the slope of the first in ln(1 + z).
    """
    span = math.log(1 + z)
    a, slowness = _slowness(bg, -span * read(_NODES, 0, _POINTS))
    steps = span * read(_WEIGHTS, 0, _POINTS) * slowness
    return total(steps), total(steps / a), _slowness(bg, -span)[1]


@kernel
def _gradual_depth(bg: Array, z_reio: float) -> tuple[float, float]:
    """Integrate a^-2 times the tanh over conformal time; and its slope in ln(1 + z)."""
    span = math.log(1 + z_reio + 8 * _WIDTH)
    depth = slope = 0.0
    for j in range(0, len(_FINE_NODES), _POINTS):
        a, slowness = _slowness(bg, -span * read(_FINE_NODES, j, _POINTS))
        steps = span * read(_FINE_WEIGHTS, j, _POINTS) * slowness
        share, change = ionised_share(a, z_reio)
        depth += total(steps * share)
        slope += total(steps * change)
    return depth, slope


@inline
def ionised_share(a: Lanes, z_reio: float) -> tuple[Lanes, Lanes]:
    """Return the share of hydrogen that is ionised again, and its slope in ln(1 + z_reio).

    Args:
        a: Scale factors.
        z_reio: The redshift at which the share is a half.
    """
    sharpness = (1 + z_reio) / (1.5 * _WIDTH)
    since = a * (1 + z_reio)
    earliness = 1 / (since * math.sqrt(since))
    share = 1 / (1 + exp(2 * sharpness * (earliness - 1)))
    return share, share * (1 - share) * sharpness * (2 + earliness)


@kernel
def reio_depths(bg: Array, y_he: float, z_reio: float) -> tuple[float, float, float]:
    """Return the depths of a reionisation at ``z_reio``.

    Args:
        bg: A `Background` row.
        y_he: The helium mass fraction.
        z_reio: The redshift at which half the hydrogen is ionised.

    Returns:
        The optical depth tau; the drag depth, which weighs it by the photons' momentum
        over the baryons'; and d tau / d ln(1 + z_reio).
    """
    cosmo = Background(bg)
    second_electrons = _OPACITY * cosmo.omega_b * y_he / HELIUM_TO_HYDROGEN_MASS
    first_electrons = _OPACITY * cosmo.omega_b * (1 - y_he) + second_electrons
    depth, drag, slope = _depths_to(bg, z_reio)
    if z_reio < _Z_SHARP:
        depth, slope = _gradual_depth(bg, z_reio)
    late_depth, late_drag, _ = _depths_to(bg, _Z_HELIUM)
    loading = 0.75 * cosmo.omega_b / cosmo.omega_photons
    return (
        first_electrons * depth + second_electrons * late_depth,
        (first_electrons * drag + second_electrons * late_drag) / loading,
        first_electrons * slope,
    )


# `printing` copies this docstring, less its summary, into the formulas that it prints.
@kernel
def reio_variables(bg: Array, y_he: float, tau: float) -> Array:
    """Return ln of `REIO_VARIABLES` for a background ``bg``, helium ``y_he`` and ``tau``.

    t = 15 tau sqrt(omega_m / 0.14) (0.0224 / omega_b) / (1 - 0.75 YHe) is near
    1 for Planck's values, and M is Omega_m / 0.3.
    """
    cosmo = Background(bg)
    electrons = cosmo.omega_b / 0.0224 * (1 - 0.75 * y_he)
    t = 15 * tau * math.sqrt(cosmo.omega_m / 0.14) / electrons
    return logarithms((t, cosmo.omega_m / cosmo.h**2 / 0.3))


@kernel
def reio_redshift(bg: Array, y_he: float, formula: Array, slack: float) -> float:
    """Return z_reio: as given, or from tau.

    The formula knows only LCDM, so Newton's method takes it to the exact integral.

    Args:
        bg: A `Background` row.
        y_he: The helium mass fraction.
        formula: The packed first guess.
        slack: How far tau may fall short of the depth of a reionisation at z = 0.

    Returns:
        The redshift, or NaN if none gives tau.
    """
    cosmo = Background(bg)
    if cosmo.tau_reio < 0:
        return cosmo.z_reio if cosmo.z_reio >= 0 else DEFAULT_Z_REIO
    guess = evaluate(formula, reio_variables(bg, y_he, cosmo.tau_reio), 1)[0]
    log_redshift = guess if 0.1 < guess < 5 else 2.0
    for _ in range(30):
        depth, _, slope = reio_depths(bg, y_he, math.expm1(log_redshift))
        if log_redshift == 0 and depth > cosmo.tau_reio:
            return 0.0 if depth - cosmo.tau_reio < slack else math.nan
        step = (cosmo.tau_reio - depth) / slope
        log_redshift = max(log_redshift + min(step, 1.0), 0.0)
        if abs(step) < 1e-5:
            return math.expm1(log_redshift)
    return math.nan
