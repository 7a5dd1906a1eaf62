"""The transfer functions that the spectrum paper compares itself with.

k is in 1/Mpc, ``omega_m`` is omega_b + omega_cdm, and T_cmb is 2.7255 K unless ``t_cmb``
gives it. Arguments are numbers or arrays that broadcast together, and each T tends to 1
at k = 0. Equation numbers are those of the spectrum paper (arXiv:2407.16640).
"""

import numpy as np

from ..core.arrays import Value
from ..core.constants import NEUTRINO_TO_PHOTONS, T_CMB
from ..core.jit import formula
from ..sound_horizon import drag_horizon_eisenstein_hu

_THETA = T_CMB / 2.7


@formula
def bbks(k: Value, omega_b: Value, omega_m: Value, n_eff: Value = 3.044) -> Value:
    """Return the transfer function of Bardeen, Bond, Kaiser and Szalay (Eq. 15-16).

    Args:
        k: The wavenumber, in 1/Mpc.
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
        n_eff: N_eff, which sets the density of radiation and so the scale of equality.
    """
    q = k * np.sqrt((1 + NEUTRINO_TO_PHOTONS * n_eff) / 1.68) / (omega_m - omega_b)
    series = 1 + 3.89 * q + (16.1 * q) ** 2 + (5.46 * q) ** 3 + (6.71 * q) ** 4
    return np.log(1 + 2.34 * q) / (2.34 * q) * series**-0.25


@formula
def _pressureless(q: Value, logarithm: Value, coefficient: Value) -> Value:
    return logarithm / (logarithm + coefficient * q**2)


@formula
def eisenstein_hu_zero_baryon(
    k: Value, omega_b: Value, omega_m: Value, t_cmb: Value = T_CMB
) -> Value:
    """Return Eisenstein and Hu's transfer function without wiggles (Eq. 8-14).

    Args:
        k: The wavenumber, in 1/Mpc.
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
        t_cmb: The CMB's temperature today, in K.
    """
    fraction = omega_b / omega_m
    suppression = (
        1
        - 0.328 * np.log(431 * omega_m) * fraction
        + 0.38 * np.log(22.3 * omega_m) * fraction**2
    )
    inside = 1 + (0.43 * k * drag_horizon_eisenstein_hu(omega_b, omega_m)) ** 4
    q = k * (t_cmb / 2.7) ** 2 / (omega_m * (suppression + (1 - suppression) / inside))
    return _pressureless(q, np.log(2 * np.e + 1.8 * q), 14.2 + 731 / (1 + 62.5 * q))


@formula
def eisenstein_hu_silk_scale(omega_b: Value, omega_m: Value) -> Value:
    """Return Eisenstein and Hu's Silk wavenumber, in 1/Mpc (Eq. 84).

    Args:
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
    """
    return 1.6 * omega_b**0.52 * omega_m**0.73 * (1 + (10.4 * omega_m) ** -0.95)


@formula
def _drag_redshift(omega_b: Value, omega_m: Value) -> Value:
    """Eq. 111-113."""
    strength = 0.313 * omega_m**-0.419 * (1 + 0.607 * omega_m**0.674)
    baryons = 1 + strength * omega_b ** (0.238 * omega_m**0.223)
    return 1291 * omega_m**0.251 / (1 + 0.659 * omega_m**0.828) * baryons


@formula
def _cold_suppression(fraction: Value, omega_m: Value) -> tuple[Value, Value]:
    """Return alpha_c and beta_c (Eq. 104-109)."""
    a1 = (46.9 * omega_m) ** 0.670 * (1 + (32.1 * omega_m) ** -0.532)
    a2 = (12.0 * omega_m) ** 0.424 * (1 + (45.0 * omega_m) ** -0.582)
    b1, b2 = 0.944 / (1 + (458 * omega_m) ** -0.708), (0.395 * omega_m) ** -0.0266
    return a1**-fraction * a2 ** -(fraction**3), 1 / (
        1 + b1 * ((1 - fraction) ** b2 - 1)
    )


@formula
def _cold(q: Value, suppression: Value, shift: Value) -> Value:
    """Eq. 90 and 92."""
    coefficient = 14.2 / suppression + 386 / (1 + 69.9 * q**1.08)
    return _pressureless(q, np.log(np.e + 1.8 * shift * q), coefficient)


@formula
def eisenstein_hu(k: Value, omega_b: Value, omega_m: Value) -> Value:
    """Return Eisenstein and Hu's full transfer function (Eq. 87-113).

    Args:
        k: The wavenumber, in 1/Mpc.
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
    """
    fraction = omega_b / omega_m
    z_eq, z_d = 2.5e4 * omega_m / _THETA**4, _drag_redshift(omega_b, omega_m)
    k_eq = 7.46e-2 * omega_m / _THETA**2
    load_eq = 31.5e3 * omega_b / _THETA**4 / z_eq
    load_d = load_eq * z_eq / z_d
    ratio = (np.sqrt(1 + load_d) + np.sqrt(load_d + load_eq)) / (1 + np.sqrt(load_eq))
    horizon = 2 / (3 * k_eq) * np.sqrt(6 / load_eq) * np.log(ratio)
    q, x = k / (13.41 * k_eq), k * horizon

    suppression, shift = _cold_suppression(fraction, omega_m)
    outside = 1 / (1 + (x / 5.4) ** 4)
    cold = outside * _cold(q, 1.0, shift) + (1 - outside) * _cold(q, suppression, shift)

    y = (1 + z_eq) / (1 + z_d)
    root = np.sqrt(1 + y)
    infall = y * (-6 * root + (2 + 3 * y) * np.log((root + 1) / (root - 1)))
    amplitude = 2.07 * k_eq * horizon * (1 + load_d) ** -0.75 * infall
    onset = 0.5 + fraction + (3 - 2 * fraction) * np.sqrt((17.2 * omega_m) ** 2 + 1)
    damping = np.exp(-((k / eisenstein_hu_silk_scale(omega_b, omega_m)) ** 1.4))
    phase = x / (1 + (8.41 * omega_m**0.435 / x) ** 3) ** (1 / 3)
    envelope = _cold(q, 1.0, 1.0) / (1 + (x / 5.2) ** 2)
    envelope += amplitude / (1 + (onset / x) ** 3) * damping
    return fraction * envelope * np.sin(phase) / phase + (1 - fraction) * cold
