"""The tables that classy's ``get_background`` and ``get_primordial`` return."""

import numpy as np
from scipy.interpolate import CubicSpline

from .background import (
    DARK,
    NU,
    NU_COLDNESS,
    NU_MASSLESS,
    PHOTONS,
    RADIATION,
    SLOPE,
    TOTAL,
    curvature_of,
    transverse,
)
from .constants import H100, MPC_PER_GYR
from .cosmology import (
    A_S,
    K_PIVOT,
    MAX_SPECIES,
    N_S,
    OMEGA_B,
    OMEGA_CDM,
    OMEGA_K,
    RUNNING,
    W0,
    WA,
    Array,
    H,
)
from .density import density_fraction
from .distances import HUBBLE, densities_at
from .errors import InputError
from .neutrinos import neutrino_density
from .point import Point
from .smooth_growth import growth_at, growth_table

_ROWS, _Z_MAX = 4000, 1e12


def times(point: Point) -> tuple[Array, Array]:
    """Return z, from the radiation era to today, and three integrals up to each.

    They are the age in Gyr, the conformal time and the sound horizon.
    """
    bg, log_a = point.first, np.linspace(-np.log1p(_Z_MAX), 0, _ROWS)
    z = np.abs(np.expm1(-log_a))
    step = (1 + z) / point.expansion(z)[0, HUBBLE]
    speed = (3 + 2.25 * bg[OMEGA_B] / (bg[PHOTONS] * (1 + z))) ** -0.5
    steps = step * np.array([1 / (MPC_PER_GYR * (1 + z)), np.ones(_ROWS), speed])
    before = steps[:, :1] * [[0.5], [1.0], [1.0]]
    return z, before + CubicSpline(log_a, steps, axis=1).antiderivative()(log_a)


def redshift_at(point: Point, tau: Array) -> Array:
    """Return the redshift at conformal times."""
    z, (_, conformal, _) = times(point)
    if not np.all((conformal[0] <= tau) & (tau <= conformal[-1] * (1 + 1e-6))):
        raise InputError(
            f"tau must lie from {conformal[0]:g} to {conformal[-1]:g} Mpc."
        )
    spline = CubicSpline(np.log(conformal), np.log1p(z))
    return np.maximum(np.expm1(spline(np.log(tau))), 0.0)


def background_table(point: Point, fluid: bool) -> dict[str, Array]:
    """Return CLASS's columns, in time order. Densities are 8 pi G rho / 3, in 1/Mpc^2."""
    bg, (z, (age, conformal, horizon)) = point.first, times(point)
    hubble, radial, angular = point.expansion(z)[0]
    rho, a = densities_at(bg, z), 1 / (1 + z)
    unit, curvature = H100**2 / a**4, bg[OMEGA_K] * bg[H] ** 2 * a**2
    parts = {
        "rho_g": bg[PHOTONS],
        "rho_b": bg[OMEGA_B] * a,
        "rho_cdm": bg[OMEGA_CDM] * a,
        "rho_fld" if fluid else "rho_lambda": rho[DARK],
        "rho_ur": bg[RADIATION] - bg[PHOTONS],
        "rho_crit": rho[TOTAL],
        "rho_tot": rho[TOTAL] - curvature,
        "p_tot": (rho[TOTAL] - rho[SLOPE] + curvature) / 3,
    }
    for i in range(MAX_SPECIES):
        if massless := bg[NU_MASSLESS + i]:
            both = [neutrino_density(x) for x in bg[NU_COLDNESS + i] * a]
            density, matter = massless * np.transpose(both)
            parts |= {f"rho_ncdm[{i}]": density, f"p_ncdm[{i}]": (density - matter) / 3}
    matter = density_fraction(bg, "matter", z) * rho[TOTAL]
    others = bg[RADIATION] + rho[NU] + (bg[OMEGA_B] + bg[OMEGA_CDM]) * a
    table = {
        "z": z,
        "proper time [Gyr]": age,
        "conf. time [Mpc]": conformal,
        "H [1/Mpc]": hubble,
        "comov. dist.": radial,
        "ang.diam.dist.": angular,
        "lum. dist.": angular / a**2,
        "comov.snd.hrz.": np.array([transverse(curvature_of(bg), r) for r in horizon]),
        **{f"(.){name}": value * unit for name, value in parts.items()},
        "Omega_r(z)": (others - matter) / parts["rho_crit"],
        "Omega_m(z)": matter / parts["rho_crit"],
    }
    if fluid:
        table["(.)w_fld"] = bg[W0] + bg[WA] * (1 - a)
    if point.settings.gravity != "hu_sawicki":
        growth = growth_table(bg)
        both = [growth_at(growth, x) for x in z]
        table["gr.fac. D"], table["gr.fac. f"] = np.transpose(both)
    return table


def primordial_table(bg: Array) -> dict[str, Array]:
    """Return the dimensionless spectrum of curvature."""
    k = np.geomspace(1e-6, 1e4, 201)
    u = np.log(k / bg[K_PIVOT])
    power = bg[A_S] * np.exp(u * (bg[N_S] - 1 + bg[RUNNING] * u / 2))
    return {"k [1/Mpc]": k, "P_scalar(k)": power}
