"""The redshifts of the thermal history, and the lengths, times and angles at them.

Each function takes a `Point`. For one cosmology, its other arguments and its result are
numbers, with which Python is fastest; for more, they have one entry for each.
"""

import math

import numpy as np

from ..background.distances import (
    ages,
    angular_distance,
    distance_table,
    equality_redshift,
    hubble_rate,
    radial_distance,
)
from ..background.friedmann import Background
from ..core.arrays import Array, Value
from ..core.errors import DomainError, InputError
from ..core.jit import kernel
from ..core.records import Record
from ..core.vector_math import all_finite
from ..formulas.history import CambExtras, History, camb_extras, check_reionisation
from ..formulas.thermal import MAX_TAU_FOR_Z_STAR, sound_distance, sound_horizon_at
from ..spectra.fields import TODAY
from .point import Point

#: The acoustic angles: the epoch of each, and whose definition of it.
ANGLES = {
    "theta_s_100": ("z_rec", "class"),
    "theta_star_100": ("z_star", "class"),
    "thetastar": ("z_star", "camb"),
    "cosmomc_theta": ("z_star", "hu_sugiyama"),
}
_IN_HISTORY = {name: place for place, name in enumerate(History.FIELDS)}


def column(rows: Array, place: int) -> Value:
    """Return the entry at ``place`` of each of ``rows``: a number, if there is one row."""
    return rows.item(place) if len(rows) == 1 else rows[:, place]


def _extremes(values: Value) -> tuple[float, float]:
    if isinstance(values, float):
        return values, values
    return values.min(), values.max()


def _from_history(point: Point, name: str, dialect: str | None, checked: bool) -> Value:
    return column(point.history(dialect, checked=checked), _IN_HISTORY[name])


def redshift(point: Point, epoch: str, dialect: str, checked: bool = True) -> Value:
    """Return the redshift of an epoch.

    Args:
        point: The cosmologies.
        epoch: "z_d", "z_rec" or "z_star".
        dialect: Whose definition: "class", "camb" or, for z_star, "hu_sugiyama".
        checked: Whether to reject a cosmology outside the formula's domain.
    """
    if dialect == "hu_sugiyama":
        cosmo = point.cosmo
        return _hu_sugiyama_redshift(cosmo.omega_b, cosmo.omega_cdm + cosmo.omega_nu)
    if checked and epoch == "z_star" and dialect == "class":
        tau = _extremes(_from_history(point, "tau_reio", dialect, checked))[1]
        if tau > MAX_TAU_FOR_Z_STAR:
            raise DomainError(
                f"tau_reio = {tau:g} is outside the domain of z_star: 0 to "
                f"{MAX_TAU_FOR_Z_STAR}.",
                f"tau_reio <= {MAX_TAU_FOR_Z_STAR}",
            )
    return _from_history(point, epoch, dialect, checked)


def _hu_sugiyama_redshift(omega_b: Value, omega_dm: Value) -> Value:
    """Return z_* by the fit of Hu and Sugiyama (1996), which defines CosmoMC's theta."""
    strength = 0.0783 * omega_b**-0.238 / (1 + 39.5 * omega_b**0.763)
    matter = (omega_dm + omega_b) ** (0.560 / (1 + 21.1 * omega_b**1.81))
    return 1048 * (1 + 0.00124 * omega_b**-0.738) * (1 + strength * matter)


def require_bbn(point: Point, dialect: str) -> None:
    """Raise `DomainError` if ``point`` is outside the domain of a ``dialect``'s BBN."""
    point.require(point.settings.fits.domains[dialect + "_bbn"])


def helium(point: Point) -> Value:
    """Return the YHe of ``point``, which has limits only where it comes from BBN."""
    given = point.cosmo.YHe
    if _extremes(given)[0] >= 0:
        return given
    require_bbn(point, point.dialect)
    return _from_history(point, "YHe", None, False)


def reionisation(point: Point, name: str) -> Value:
    """Return "z_reio" or "tau_reio" of ``point``, whichever is ``name``.

    An exact integral relates them, given helium.
    """
    helium(point)
    check_reionisation(_from_history(point, "z_reio", None, False), point.dialect)
    return _from_history(point, name, None, False)


def camb_extra(point: Point, name: str) -> Value:
    """Return the field ``name`` of the `CambExtras` of ``point``."""
    fits = point.settings.fits
    if not fits.tables["camb_extras"].size:
        raise InputError(
            f"The coefficients {fits.label} have no formula for CAMB's kd, thetad, "
            "taurend and tau_maxvis: use the shipped ones, or calibrate again."
        )
    point.history("camb")
    rows = camb_extras(
        point.bgs, fits.tables["camb_helium"], fits.tables["camb_extras"]
    )
    return column(rows, CambExtras.FIELDS.index(name))


class _Distances(Record):
    """A row of `_distances`."""

    transverse: Value
    conformal_time: Value
    age: Value


_DISTANCES_SIZE = _Distances.SIZE


@kernel
def _fill_distances(bgs: Array, z: Array, out: Array) -> None:
    for b in range(len(bgs)):
        table, row = distance_table(bgs[b]), _Distances(out[b])
        if table.shape[1]:
            row.age, conformal_age = ages(table)
            row.transverse = angular_distance(bgs[b], table, z[b]) * (1 + z[b])
            row.conformal_time = conformal_age - radial_distance(table, z[b])


def _distances(point: Point, z: Value) -> _Distances:
    out = np.full((len(point.bgs), _DISTANCES_SIZE), math.nan)
    _fill_distances(point.bgs, _for_each(point, z), out)
    if not all_finite(out):
        point.expansion(TODAY)  # This says which has no big bang.
    return _Distances(out)


def _for_each(point: Point, z: Value) -> Array:
    return np.full(len(point.bgs), z, float)


def transverse_distance(point: Point, z: Value) -> Value:
    """Return the transverse comoving distance to ``z``, in Mpc, for ``point``."""
    if len(point.bgs) > 1:
        return _distances(point, z).transverse
    return angular_distance(point.first, point.distance_table, z) * (1 + z)


def conformal_time(point: Point, z: Value) -> Value:
    """Return the conformal time from the big bang to ``z``, in Mpc, for ``point``."""
    if len(point.bgs) > 1:
        return _distances(point, z).conformal_time
    return ages(point.distance_table)[1] - radial_distance(point.distance_table, z)


def age(point: Point) -> Value:
    """Return the age of the universe, in Gyr, for ``point``."""
    if len(point.bgs) > 1:
        return _distances(point, 0.0).age
    return ages(point.distance_table)[0]


@kernel
def _hubble_rates(bgs: Array, z: Array) -> Array:
    return np.array([hubble_rate(bgs[b], z[b]) for b in range(len(bgs))])


def expansion_rate(point: Point, z: Value) -> Value:
    """Return H(z) / c, in 1/Mpc, for ``point``."""
    if len(point.bgs) > 1:
        return _hubble_rates(point.bgs, _for_each(point, z))
    return hubble_rate(point.first, z)


@kernel
def _equality_redshifts(bgs: Array) -> Array:
    return np.array([equality_redshift(bgs[b]) for b in range(len(bgs))])


def class_equality(point: Point) -> Value:
    """Return CLASS's z_eq for ``point``: a neutrino's rho - 3 p counts as matter."""
    if len(point.bgs) > 1:
        return _equality_redshifts(point.bgs)
    return equality_redshift(point.first)


def camb_equality(point: Point) -> Value:
    """Return CAMB's z_eq for ``point``: as if neutrinos had no mass."""
    cosmo = point.cosmo
    radiation = cosmo.omega_radiation + cosmo.nu_massless.sum(axis=-1)
    return (cosmo.omega_b + cosmo.omega_cdm) / radiation - 1


@kernel
def _sound_horizons(bgs: Array, z: Array, as_camb: bool) -> Array:
    out = np.empty(len(bgs))
    for b in range(len(bgs)):
        bg = bgs[b]
        out[b] = sound_distance(bg, z[b]) if as_camb else sound_horizon_at(bg, z[b])
    return out


def _integrated_horizon(point: Point, bgs: Array, z: Value) -> Value:
    as_camb = point.dialect == "camb" and point.settings.fits.format > 1
    if len(bgs) > 1:
        return _sound_horizons(bgs, _for_each(point, z), as_camb)
    return (sound_distance if as_camb else sound_horizon_at)(bgs[0], z)


def drag_horizon(point: Point, checked: bool = True) -> Value:
    """Return r_d, in Mpc.

    Args:
        point: The cosmologies.
        checked: Whether to reject a cosmology outside the formula's domain.
    """
    horizons = point.drag_horizon(checked=checked)
    return horizons.item() if len(horizons) == 1 else horizons


def sound_horizon(point: Point, z: Value, checked: bool = True) -> Value:
    """Return the comoving sound horizon at z, in Mpc.

    If the settings choose a closed form for r_d, every horizon is rescaled with it.

    Args:
        point: The cosmologies.
        z: The redshift; over 100.
        checked: Whether that rescaling rejects a cosmology outside the domain of r_d.
    """
    horizon = _integrated_horizon(point, point.bgs, z)
    if point.settings.sound_horizon != "integral":
        exact = _from_history(point, "r_d", None, checked)
        horizon *= drag_horizon(point, checked) / exact
    return horizon


def acoustic_angle(point: Point, name: str, checked: bool = True) -> Value:
    """Return the angle that the sound horizon subtends, in radians.

    Args:
        point: The cosmologies.
        name: One of `ANGLES`.
        checked: Whether to reject a cosmology outside the formula's domain.
    """
    z = redshift(point, *ANGLES[name], checked)
    least, most = _extremes(z)
    if not 100 < least <= most < 1e4:
        raise DomainError("There is no last scattering in this cosmology.")
    if name != "cosmomc_theta":
        return sound_horizon(point, z, checked) / transverse_distance(point, z)
    # CosmoMC rounds the baryon loading to 3e4 omega_b a, and starts at a = 1e-8.
    rounded = point.bgs.copy()
    Background(rounded).omega_photons = 0.75 / 3e4
    horizon = _integrated_horizon(point, rounded, z)
    horizon -= _integrated_horizon(point, rounded, 1e8)
    return horizon / transverse_distance(point, z)
