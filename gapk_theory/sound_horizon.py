"""The closed forms of the sound-horizon paper (arXiv:2106.00428), and Eisenstein-Hu's.

Lengths are in Mpc, and no range is checked. The functions share their arguments, which
are numbers or arrays that broadcast together; so does each result:

    omega_b: Omega_b h^2.
    omega_m: omega_b + omega_cdm.
    omega_nu: Omega h^2 of massive neutrinos.
"""

import numpy as np

from .core.arrays import Value
from .core.jit import formula


@formula
def drag_horizon_narrow(omega_b: Value, omega_m: Value) -> Value:
    """Return r_d by Eq. 7, for omega_b 0.0214-0.0234 and omega_m 0.13-0.15."""
    return 1 / (
        0.00785436 * omega_b**0.177084
        + 0.00912388 * omega_m**0.618711
        + 11.9611 * omega_b**2.81343 * omega_m**0.784719
    )


def drag_horizon_wide(omega_b: Value, omega_m: Value) -> Value:
    """Return r_d by Eq. 8, for omega_b 0.016-0.03 and omega_m 0.05-0.25."""
    inverse = (
        0.00257366 * omega_b**0.05032
        + 0.013 * omega_b**0.7720642 * omega_m**0.24346362
        + 0.00641072 * omega_m**0.5350899
    )
    return 1 / inverse - 32.7525 / omega_m**0.315473


def drag_horizon_neutrinos(omega_b: Value, omega_m: Value, omega_nu: Value) -> Value:
    """Return r_d by Eq. 10, with massive neutrinos, in the range of Eq. 7.

    Args:
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
        omega_nu: Omega h^2 of massive neutrinos.
    """
    return (0.0034917 * np.exp(-19.972694 * (0.000336186 + omega_nu) ** 2)) / (
        0.0000305 * omega_b**0.22752
        + 0.00003142567 * omega_m**0.5453798
        + 374.14994 * (omega_b * omega_m) ** 4.022356899
    )


def drag_redshift(omega_b: Value, omega_m: Value) -> Value:
    """Return z_d, the redshift of the drag epoch, by Eq. A2.

    Args:
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
    """
    baryons = 428.169 * omega_b**0.256459 * omega_m**0.616388
    return (1 + baryons + 925.56 * omega_m**0.751615) / omega_m**0.714129


def recombination_redshift(omega_b: Value, omega_m: Value) -> Value:
    """Return CLASS's z_rec, the peak of the visibility, by Eq. A4.

    Args:
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
    """
    bracket = 391.672 * omega_m**-0.372296 + 937.422 * omega_b**-0.97966
    return bracket * omega_m**0.0192951 * omega_b**0.93681 + omega_m**-0.731631


@formula
def drag_horizon_eisenstein_hu(omega_b: Value, omega_m: Value) -> Value:
    """Return the r_d of Eisenstein and Hu (1998), which is about 2% too long.

    Args:
        omega_b, omega_m: Omega h^2 of baryons, and of baryons and cold dark matter.
    """
    return 44.5 * np.log(9.83 / omega_m) / np.sqrt(1 + 10 * omega_b**0.75)
