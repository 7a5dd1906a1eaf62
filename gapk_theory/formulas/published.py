"""The GA spectrum as the paper publishes it, with its misprints mended.

Equations and tables are those of arXiv:2407.16640. The functions share their arguments,
which are numbers or arrays that broadcast together; so does each result:

    k: The wavenumber, in 1/Mpc.
    k_h: The same, in h/Mpc.
    h: H0 over 100 km/s/Mpc.
    omega_b: Omega_b h^2.
    omega_m: omega_b + omega_cdm.
    n_s: The primordial tilt.

They check no range; `linear_power` does.
"""

import math

import numpy as np

from ..core.arrays import Value
from ..core.constants import H100, T_CMB
from ..core.jit import formula
from ..core.vector_math import polynomial
from ..sound_horizon import drag_horizon_narrow
from .baselines import eisenstein_hu_zero_baryon

#: Where the fit ends, in h/Mpc.
K_END = 1.5
#: Table 2: the a_i and b_i of Eq. 20.
_SMOOTH_TERMS = (
    (101.855, 1.483),
    (21112.189, 3.972),
    (35913.065, 6.097),
    (1428.081, 7.507),
)
#: Height, centre and width, in h/Mpc, of the dip in T (Eq. 40-41) ...
_SILK_DIP = (-0.006249, 0.199435, 0.062686)
#: ... and of the three patches to P (Eq. 44).
_PATCHES = (
    (0.00837, 0.081, 0.0404),
    (-0.012538, 0.14376, 0.007586),
    (-0.0038985, 1.1791, 0.3),
)
_PEAK_SKEW = 0.4
_PEAK_WIDTHS = (0.007, 0.010)
# The peak's width is solved at this A_s, so that P stays proportional to A_s.
_PEAK_A_S = 2.1e-9
# e^(x^2) erf(x) / x in powers of x^2. Times the peak's Gaussian, it is good to 1e-12.
_ERF_SERIES = tuple(1 / math.gamma(n + 1.5) for n in range(12, -1, -1))
_LEVELLING = 0.2


@formula
def smooth_transfer(k: Value, omega_b: Value, omega_m: Value) -> Value:
    """Return T_nw, the transfer function without wiggles (Eq. 18 and 20).

    Args:
        k: The wavenumber, in 1/Mpc.
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
    """
    log_q = np.log(k / (omega_m - omega_b))
    series = 1 + 0 * log_q
    for a, b in _SMOOTH_TERMS:
        series = series + a * np.exp(b * log_q)
    return 1 / np.sqrt(np.sqrt(series))


@formula
def silk_scale(omega_b: Value, omega_m: Value) -> Value:
    """Return k_Silk, in 1/Mpc (Eq. 35).

    Args:
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
    """
    return 0.373 * omega_b**0.419 + 0.195 * omega_m**1.0957


@formula
def _wiggle_amplitude(x: Value, omega_b: Value, omega_m: Value) -> Value:
    """Eq. 31, 36 and 37."""
    height = 0.10047 - 0.1485 * omega_b**0.76324 + 0.0005236 * omega_m**1.49987
    onset = 1.47345 - 49.99978 * omega_b**0.96164 + 46.02641 * omega_m**1.24458
    return height / (1.03922 + (onset / x) ** 2.7345)


@formula
def _wiggle_phase(x: Value, omega_m: Value) -> Value:
    """Eq. 33 and 38."""
    node_shift = 1.0049 * omega_m**0.234948
    stretch = (0.7349 + (node_shift / x) ** 1.19806) ** 0.739668
    return 0.78991 * (x + 0.5426 * omega_m**-0.26955) / stretch


@formula
def wiggle_transfer(k: Value, omega_b: Value, omega_m: Value) -> Value:
    """Return T_w, by which the wiggles multiply T_nw (Eq. 30 and 32).

    Args:
        k: The wavenumber, in 1/Mpc.
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
    """
    x = k * drag_horizon_narrow(omega_b, omega_m)
    silk_damping = np.exp(-1.36418 * (k / silk_scale(omega_b, omega_m)) ** 0.9914)
    amplitude = _wiggle_amplitude(x, omega_b, omega_m)
    return 1 + amplitude * silk_damping * np.sin(_wiggle_phase(x, omega_m))


@formula
def _bump(k_h: Value, height: float, centre: float, width: float) -> Value:
    return 1 + height * np.exp(-(((k_h - centre) / width) ** 2))


@formula
def gaussian_corrections(k_h: Value) -> Value:
    """Return the four Gaussian corrections at ``k_h``, as one factor of P (Eq. 40-45)."""
    factor = _bump(k_h, *_SILK_DIP) ** 2
    for patch in _PATCHES:
        factor = factor * _bump(k_h, *patch)
    return factor


@formula
def corrected_shape(
    k_h: Value, h: Value, omega_b: Value, omega_m: Value, n_s: Value
) -> Value:
    """Return P over A_0, before the correction of the peak (Eq. 45).

    Args:
        k_h: The wavenumber, in h/Mpc.
        h: H0 over 100 km/s/Mpc.
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
        n_s: The primordial tilt.
    """
    smooth = smooth_transfer(k_h * h, omega_b, omega_m)
    wiggles = wiggle_transfer(k_h * h, omega_b, omega_m)
    return k_h**n_s * (smooth * wiggles) ** 2 * gaussian_corrections(k_h)


@formula
def peak_scale(h: Value, omega_b: Value, omega_m: Value, n_s: Value) -> Value:
    """Return k_max, where P peaks, in h/Mpc (Eq. 57).

    Args:
        h: H0 over 100 km/s/Mpc.
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
        n_s: The primordial tilt.
    """
    baryons = (1 + 1.2025 * omega_b) ** 3.3395
    return 0.07066 * omega_m**0.8824 * n_s**0.939 / (h**1.00649 * baryons)


def lcdm_growth_today(matter_fraction: Value) -> Value:
    """Return D / a today in flat LCDM whose Omega_m is ``matter_fraction``."""
    from scipy.special import hyp2f1

    return hyp2f1(1 / 3, 1, 11 / 6, 1 - 1 / matter_fraction)


@formula
def _peak_curvature(
    h: Value, omega_b: Value, omega_m: Value, n_s: Value, growth: Value
) -> Value:
    """Return CLASS's P'' at the peak (Eq. 56), over A_0 (Eq. 66 times (D/a)^2)."""
    exponent = (
        10.904067
        + omega_b
        - np.cos(h)
        - 1.1083639 / (h + 3 * omega_b)
        - np.log(n_s)
        - 7.28427 * omega_m
        + 0.43375605 * np.log(1e9 * _PEAK_A_S)
    )
    poisson = 0.4 * h**2 / (omega_m * H100**2) * growth
    return -(10.0**exponent) / (
        2 * np.pi**2 * _PEAK_A_S * (h / 0.05) ** (n_s - 1) * poisson**2
    )


@formula
def _peak_width(height: Value, slope: Value, excess: Value, skew: float) -> Value:
    """Solve Eq. 54-55 for sigma_max: the smaller modulus, held within its limits."""
    linear, constant = 2 * slope * skew * (1 + height), height * (1 + 2 * skew**2)
    gap = linear**2 - 4 * excess * constant
    real = np.abs(linear) + np.sqrt(np.maximum(gap, 0.0))
    width = 2 * np.abs(constant) / np.sqrt(real**2 + np.maximum(-gap, 0.0))
    return np.minimum(np.maximum(width, _PEAK_WIDTHS[0]), _PEAK_WIDTHS[1])


@formula
def peak_of(
    h: Value, omega_b: Value, omega_m: Value, n_s: Value, growth: Value
) -> tuple[Value, ...]:
    """Return the place, height, tilt and width of the peak's correction (Eq. 46-55).

    Args:
        h: H0 over 100 km/s/Mpc.
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
        n_s: The primordial tilt.
        growth: `lcdm_growth_today` of omega_m / h^2.
    """
    cosmo, step = (h, omega_b, omega_m, n_s), 1e-5
    k_max, skew = peak_scale(*cosmo), _PEAK_SKEW * np.sqrt(2 / np.pi)
    peak = corrected_shape(k_max, *cosmo)
    below, above = (
        corrected_shape(k_max - step, *cosmo),
        corrected_shape(k_max + step, *cosmo),
    )
    slope = (above - below) / (2 * step * peak)
    curvature = (above - 2 * peak + below) / (step**2 * peak)
    height = (
        0.6461 - 0.0097 * h**2 + 0.0307 * n_s + 7.1728 * omega_b + 0.0239 / omega_m - 1
    )
    excess = _peak_curvature(*cosmo, growth) / peak - (curvature - 2 * slope**2) * (
        1 + height
    )
    width = _peak_width(height, slope, excess, skew)
    return k_max, height, -slope * (1 + height) - skew * height / width, width


@formula
def _peak_correction(k_h: Value, peak: tuple[Value, ...]) -> Value:
    """Return the skew-normal factor of P that mends its peak, given `peak_of`."""
    k_max, height, tilt, width = peak
    u = (k_h - k_max) / (np.sqrt(2) * width)
    x = _PEAK_SKEW * u
    # This is e^(-u^2) (1 + erf x).
    skewed = np.exp(-(u**2)) + np.exp(-(u**2) - x**2) * x * polynomial(
        _ERF_SERIES, x**2
    )
    return 1 + (tilt * (k_h - k_max) + height) * skewed


@formula
def level_off(k: Value, end: Value) -> Value:
    """Return k up to ``end``, then turn smoothly to a constant, `_LEVELLING` e-folds on."""
    fading = np.maximum(k / end, 1.0) ** (-2 / _LEVELLING)
    return np.minimum(k, end) * np.exp(_LEVELLING * (1 - fading) / (1 + fading))


@formula
def continued_smooth_transfer(
    k: Value, h: Value, omega_b: Value, omega_m: Value
) -> Value:
    """Return T_nw, continued beyond `K_END` with the zero-baryon Eisenstein-Hu shape.

    Args:
        k: The wavenumber, in 1/Mpc.
        h: H0 over 100 km/s/Mpc, which puts `K_END` in 1/Mpc.
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
    """
    held = level_off(k, K_END * h)
    shape = eisenstein_hu_zero_baryon(k, omega_b, omega_m, T_CMB)
    held_shape = eisenstein_hu_zero_baryon(held, omega_b, omega_m, T_CMB)
    return smooth_transfer(held, omega_b, omega_m) * shape / held_shape


@formula
def on_top_of_smooth(
    k: Value, h: Value, omega_b: Value, omega_m: Value, peak: tuple[Value, ...]
) -> Value:
    """Return what multiplies T_nw: the wiggles, the Gaussians and the peak's correction.

    Args:
        k, h, omega_b, omega_m: As for `transfer`.
        peak: From `peak_of`.
    """
    patches = gaussian_corrections(k / h) * _peak_correction(k / h, peak)
    return wiggle_transfer(k, omega_b, omega_m) * np.sqrt(patches)


def transfer(k: Value, h: Value, omega_b: Value, omega_m: Value, n_s: Value) -> Value:
    """Return the whole published model, as a transfer function.

    Args:
        k: The wavenumber, in 1/Mpc.
        h: H0 over 100 km/s/Mpc.
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
        n_s: The primordial tilt, on which the correction of the peak depends.
    """
    peak = peak_of(h, omega_b, omega_m, n_s, lcdm_growth_today(omega_m / h**2))
    smooth = continued_smooth_transfer(k, h, omega_b, omega_m)
    return smooth * on_top_of_smooth(k, h, omega_b, omega_m, peak)
