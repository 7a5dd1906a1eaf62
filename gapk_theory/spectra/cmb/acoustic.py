"""The templates of the temperature and polarisation spectra.

Every spectrum here is l (l + 1) C_l / (2 pi), without units. A table has the rows TT,
EE, TE and BB, or the first three; a residual lists all rows' outputs node by node.
"""

import cmath
import math

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.jit import kernel
from ...core.vector_math import exp
from .nodes import (
    ACOUSTIC_NODES,
    LARGE_SCALES,
    STANDARD_ANGLE,
    at_whole_multipoles,
    potential_at,
)
from .scales import Scales, potential_left, primordial_at, tilt_at

SPECTRA = ("tt", "ee", "te", "bb")
TT, EE, TE, BB = range(4)
#: See the functions of the same names.
ACOUSTIC_VARIABLES = (
    *("baryons", "equality", "damping", "streaming", "slowed", "heaviness"),
    *("stretch", "early_dark", "tau", "tilt", "running", "helium"),
)
_SHAPE_MULTIPOLES = np.array([300.0, 25.0, 90.0, 700.0, 1500.0, 3000.0, 6000.0])
LENSING_VARIABLES = (
    *ACOUSTIC_VARIABLES,
    "lensing",
    *(f"shape_{m:.0f}" for m in _SHAPE_MULTIPOLES[1:]),
)
# The number of cosines of `Scales.reionisation`, and the range of it that they span.
_RIPPLES, _RIPPLE_START, _RIPPLE_SPAN = 8, 0.4, 4.4
LARGE_SCALE_VARIABLES = (
    *("baryons", "equality", "streaming", "neutrinos", "heaviness", "stretch"),
    *("damping", "curvature", "left_0", "left_0.5", "left_1.5", "left_4", "hubble"),
    *("tau", "log_tau", "reionisation", "tilt", "running"),
    *(f"ripple_{n}" for n in range(1, _RIPPLES + 1)),
)
#: The large scales' own residual takes over below `LARGE_SCALES`, and wholly here.
WHOLLY_LARGE = 60
_LOG_NODES = np.log(ACOUSTIC_NODES)
# Lensing by a mode L moves power over about this range of m, the width of the peaks' hump.
_MIXING_RANGE = 600.0
# The mean squared gradient of the temperature, halved, over the primordial spectrum.
_GRADIENT = 7e4
#: A typical lensing potential at the first of the shape's multipoles.
TYPICAL_POTENTIAL = 4e-8


@kernel
def acoustic_variables(bg: Array, scales: Array) -> Array:
    """Return `ACOUSTIC_VARIABLES`, for a background ``bg`` and its row of ``scales``.

    ln C_l is nearly linear in "damping", the 1.2th power of the diffusion length over
    the sound horizon. The tilt is that at a fixed phase of the sound waves.
    """
    s = Scales(scales)
    return np.array(
        [
            math.log(s.baryons),
            math.log(s.equality * (1 + s.z_star)),
            (s.damping / s.horizon) ** 1.2,
            s.streaming,
            s.slowed,
            s.heaviness,
            s.stretch,
            s.early_dark,
            s.tau,
            tilt_at(bg, 10 / s.horizon),
            Background(bg).alpha_s,
            s.helium,
        ]
    )


@kernel
def acoustic_template(bg: Array, scales: Array, count: int) -> Array:
    """Return exp(-2 tau) times the primordial spectrum, at the acoustic nodes.

    Args:
        bg: A `Background` row.
        scales: Its `Scales`.
        count: How many nodes, from the first.
    """
    s = Scales(scales)
    log_k = _LOG_NODES[:count] + math.log(STANDARD_ANGLE / s.horizon)
    return math.exp(-2 * s.tau) * primordial_at(bg, log_k)


def bend(curvature: float) -> float:
    """Return 1 less the slope of the transverse distance at last scattering.

    That slope sets the angle under which the thickness of last scattering is seen, and
    so how much it blurs the peaks. The residual for curvature is in proportion to this.

    Args:
        curvature: `Scales.curvature`.
    """
    return 1 - cmath.cos(cmath.sqrt(curvature)).real


@kernel
def corrected(template: Array, residual: Array) -> Array:
    """Return a table of spectra, from one template for all and its residual.

    At each node the residual has ln(TT / template), ln(EE / template), the correlation
    TE / sqrt(TT EE), and perhaps ln(BB / template).
    """
    count = len(template)
    rows = len(residual) // count
    table = np.ascontiguousarray(residual.reshape(count, rows).T)
    for row in range(rows):
        if row != TE:
            for j in range(count):
                table[row, j] = template[j] * exp(table[row, j])
    for j in range(count):
        table[TE, j] *= math.sqrt(table[TT, j] * table[EE, j])
    return table


@kernel
def lensing_variables(
    acoustic: Array, potential: Array, stretch: float, a_lens: float
) -> Array:
    """Return `LENSING_VARIABLES`: the acoustic ones, and the potential's size and shape.

    Args:
        acoustic: The `acoustic_variables`.
        potential: The lensing potential at its nodes, before ``a_lens``.
        stretch: theta* over `STANDARD_ANGLE`.
        a_lens: A_L, the factor on the potential's spectrum.
    """
    samples = potential_at(potential, _SHAPE_MULTIPOLES / stretch)
    own = np.log(samples / samples[0])
    own[0] = a_lens * samples[0] / TYPICAL_POTENTIAL
    return np.concatenate((acoustic, own))


@kernel
def lensing_templates(
    bg: Array, scales: Array, temperature: Array, potential: Array
) -> tuple[Array, Array]:
    """Return the rough size of lensing's change to TT, EE and TE, and that of BB.

    Among the peaks, lensing smooths in proportion to the potential. Far past them it
    makes power from the large-scale gradient, which is the potential's spectrum times a
    constant (Lewis and Challinor, astro-ph/0601594, Eq. 4.16).

    Args:
        bg: A background.
        scales: Its `Scales`.
        temperature: The unlensed TT, at the first acoustic nodes.
        potential: The lensing potential at its nodes, times A_L.
    """
    s, m = Scales(scales), ACOUSTIC_NODES[: len(temperature)]
    at_peaks = primordial_at(bg, np.full(1, math.log(10 / s.horizon)))[0]
    gradient = _GRADIENT * math.exp(-2 * s.tau) * at_peaks
    strength = potential_at(potential, _SHAPE_MULTIPOLES[:1] / s.stretch)[0]
    from_gradient = potential_at(
        potential, np.sqrt(m**2 + _MIXING_RANGE**2) / s.stretch
    )
    change = np.empty(len(m))
    for j in range(len(m)):
        onset = m[j] ** 2 / (m[j] ** 2 + 1500.0**2)
        from_gradient[j] *= gradient * onset
        smoothing = 0.1 * strength / TYPICAL_POTENTIAL * onset * temperature[j]
        change[j] = smoothing + onset**2 * from_gradient[j]
    return change, from_gradient


@kernel
def lensing_change(change: Array, from_gradient: Array, residual: Array) -> Array:
    """Return the lensed less the unlensed spectra, with axes (spectrum, node).

    Args:
        change, from_gradient: The `lensing_templates`: of TT, EE and TE, and of BB.
        residual: At each node, the change to TT, EE and TE over its template, and the
            logarithm of BB over its own.
    """
    table = np.ascontiguousarray(residual.reshape(len(change), len(SPECTRA)).T)
    for row in (TT, EE, TE):
        for j in range(len(change)):
            table[row, j] *= change[j]
    for j in range(len(change)):
        table[BB, j] = from_gradient[j] * exp(table[BB, j])
    return table


@kernel
def large_scale_variables(bg: Array, scales: Array, growths: Array) -> Array:
    """Return `LARGE_SCALE_VARIABLES`.

    "left" is the logarithm of `potential_left` at a redshift. Its fall is the source of
    the late integrated Sachs-Wolfe effect. The ripples of EE pass over each multipole as
    reionisation moves, which cosines follow far better than powers do.

    Args:
        bg: A `Background` row.
        scales: Its `Scales`.
        growths: Its `growth_table`.
    """
    cosmo, s = Background(bg), Scales(scales)
    phase = math.pi * (s.reionisation - _RIPPLE_START) / _RIPPLE_SPAN
    smooth = np.array(
        [
            math.log(s.baryons),
            math.log(s.equality * (1 + s.z_star)),
            s.streaming,
            s.neutrino_share,
            s.heaviness,
            s.stretch,
            s.damping / s.horizon,
            s.curvature,
            math.log(potential_left(growths, s.neutrino_share, 0.0)),
            math.log(potential_left(growths, s.neutrino_share, 0.5)),
            math.log(potential_left(growths, s.neutrino_share, 1.5)),
            math.log(potential_left(growths, s.neutrino_share, 4.0)),
            math.log(cosmo.h * s.radial),
            s.tau,
            math.log(s.tau),
            math.log(s.reionisation),
            tilt_at(bg, 20 / s.distance),
            cosmo.alpha_s,
        ]
    )
    return np.concatenate((smooth, np.cos(phase * np.arange(1, _RIPPLES + 1))))


@kernel
def large_scale_template(bg: Array, scales: Array) -> Array:
    """Return the primordial spectrum at k = (l + 1/2) / D, for l = 2 to `LARGE_SCALES`.

    Args:
        bg: A `Background` row.
        scales: Its `Scales`. D is their transverse distance to last scattering.
    """
    multipoles = np.arange(2.5, LARGE_SCALES + 1)
    return primordial_at(bg, np.log(multipoles / Scales(scales).distance))


@kernel
def assemble(
    large: Array, unlensed: Array, lensing: Array, stretch: float, lmax: int
) -> Array:
    """Return the four spectra at l = 0 to ``lmax``, which is at least `LARGE_SCALES`.

    Args:
        large: The unlensed TT, EE and TE at l = 2 to `LARGE_SCALES`.
        unlensed: The same at the acoustic nodes.
        lensing: What lensing adds there to all four.
        stretch: theta* over `STANDARD_ANGLE`.
        lmax: The last multipole.
    """
    total = lensing.copy()
    for row in (TT, EE, TE):
        for j in range(total.shape[1]):
            total[row, j] += unlensed[row, j]
    out = at_whole_multipoles(total, stretch, lmax)
    replaced = at_whole_multipoles(unlensed, stretch, LARGE_SCALES)
    for ell in range(2, LARGE_SCALES + 1):
        t = max(ell - WHOLLY_LARGE, 0) / (LARGE_SCALES - WHOLLY_LARGE)
        share = 1 - t * t * (3 - 2 * t)
        for row in (TT, EE, TE):
            out[row, ell] += share * (large[row, ell - 2] - replaced[row, ell])
    return out
