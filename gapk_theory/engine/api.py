"""The Python interface: functions of a `Cosmology`, in Mpc and 1/Mpc.

Results have the axes of the cosmology's parameters, then those of z, then those of k or
R. A wrong set-up raises `InputError`, and a cosmology outside the domain `DomainError`.
Equation numbers are those of the spectrum paper (arXiv:2407.16640).
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..background import density
from ..background.cosmology import Cosmology
from ..background.distances import ANGULAR, HUBBLE, RADIAL
from ..background.friedmann import backgrounds
from ..core.arguments import grid_of, redshifts
from ..core.arrays import Array, Value
from ..core.errors import DomainError, InputError, check_choice
from ..spectra.fields import TODAY, matter_pair
from ..spectra.gravity import HU_SAWICKI
from .batches import check_cosmology, flattened, for_each, on_grid, split_options
from .derived import derived_function
from .point import Point

# `in_domain` tries this many cosmologies at once.
_TRIED_AT_ONCE = 64


def linear_power(
    cosmo: Cosmology,
    k: ArrayLike,
    z: ArrayLike = 0.0,
    *,
    cold: bool = False,
    **options: Any,
) -> Array:
    """Return the linear spectrum in Mpc^3, with the axes of ``cosmo``, z and k (Eq. 2-4).

    Args:
        cosmo: One cosmology, or a batch.
        k: Wavenumbers, in 1/Mpc.
        z: Redshifts.
        cold: Take cold matter and baryons, and not all matter.
        **options: Any of these:

            - ``model``, ``gravity`` and ``sound_horizon``, as in the manual;
            - the parameters of that gravity, which may be arrays too;
            - ``coefficients``: a file from ``gapk calibrate``;
            - ``dialect``: "class" or "camb", the code to follow;
            - ``dark_energy``: "ppf" or "fluid", how its perturbations evolve;
            - ``neutrino_fluid``, ``synchronous_matter``: see `Settings`;
            - ``cores``: how many threads share a batch, or "all"; by default, 1.
    """
    pair = matter_pair(cold)
    return on_grid(cosmo, k, z, options, lambda p, k, z: p.power(k, z, pair))


def no_wiggle_power(
    cosmo: Cosmology,
    k: ArrayLike,
    z: ArrayLike = 0.0,
    *,
    cold: bool = False,
    **options: Any,
) -> Array:
    """Return `linear_power` without its acoustic wiggles (Eq. 29), in Mpc^3.

    Args:
        cosmo: One cosmology, or a batch.
        k: Wavenumbers, in 1/Mpc.
        z: Redshifts.
        cold: Take cold matter and baryons, and not all matter.
        **options: As for `linear_power`.
    """
    pair = matter_pair(cold)
    return on_grid(
        cosmo, k, z, options, lambda p, k, z: p.power(k, z, pair, wiggly=False)
    )


@cache
def _nonlinear() -> Any:
    """Import the nonlinear models, which a linear spectrum need not wait for."""
    from ..spectra import nonlinear

    return nonlinear


def nonlinear_power(
    cosmo: Cosmology,
    k: ArrayLike,
    z: ArrayLike = 0.0,
    *,
    method: str = "hmcode2020",
    log10_T_agn: Value | None = None,
    c_min: Value | None = None,
    eta_0: Value | None = None,
    cold: bool = False,
    **options: Any,
) -> Array:
    """Return the nonlinear spectrum in Mpc^3, with the axes of ``cosmo``, z and k.

    Args:
        cosmo: One cosmology, or a batch.
        k: Wavenumbers, in 1/Mpc.
        z: Redshifts.
        method: "hmcode2020", "hmcode2020_feedback", "hmcode2016" or "halofit".
        log10_T_agn: The strength of "hmcode2020_feedback"; 7.8 by default.
        c_min: The least concentration of "hmcode2016"; 3.13 by default.
        eta_0: Its bloating of haloes; 0.603 by default. In CLASS's dialect, if only one
            of the two is given, the other follows from eta_0 = 0.98 - 0.12 c_min.
        cold: Give the spectrum of cold matter and baryons, and not of all matter.
        **options: As for `linear_power`.
    """
    baryons = {"log10_T_agn": log10_T_agn, "c_min": c_min, "eta_0": eta_0}
    given = {key: value for key, value in baryons.items() if value is not None}
    model, pair = _nonlinear().named(method, given), matter_pair(cold)

    def compute(point: Point, k: Array, z: Array) -> Array:
        return model.power(point, k, z, pair)

    return on_grid(cosmo, k, z, options, compute, extra=given)


def growth_factor(
    cosmo: Cosmology, k: ArrayLike, z: ArrayLike, *, cold: bool = False, **options: Any
) -> Array:
    """Return D(k, z) = sqrt(P(k, z) / P(k, 0)), with the axes of ``cosmo``, z and k.

    Args:
        cosmo: One cosmology, or a batch.
        k: Wavenumbers, in 1/Mpc.
        z: Redshifts.
        cold: Take cold matter and baryons, and not all matter.
        **options: As for `linear_power`.
    """
    pair = matter_pair(cold)

    def compute(point: Point, k: Array, z: Array) -> Array:
        return np.sqrt(point.power(k, z, pair) / point.power(k, TODAY, pair))

    return on_grid(cosmo, k, z, options, compute)


def growth_rate(
    cosmo: Cosmology,
    k: ArrayLike,
    z: ArrayLike = 0.0,
    *,
    cold: bool = False,
    **options: Any,
) -> Array:
    """Return f(k, z) = d ln D / d ln a, with the axes of ``cosmo``, z and k.

    Args:
        cosmo: One cosmology, or a batch.
        k: Wavenumbers, in 1/Mpc.
        z: Redshifts.
        cold: Take cold matter and baryons, and not all matter.
        **options: As for `linear_power`.
    """
    pair = matter_pair(cold)
    return on_grid(cosmo, k, z, options, lambda p, k, z: p.growth_rate(k, z, pair))


def sigma_r(
    cosmo: Cosmology,
    r: ArrayLike,
    z: ArrayLike = 0.0,
    *,
    cold: bool = False,
    **options: Any,
) -> Array:
    """Return the rms linear contrast in spheres (Eq. 25); axes of ``cosmo``, z and r.

    Args:
        cosmo: One cosmology, or a batch.
        r: Radii, in Mpc.
        z: Redshifts.
        cold: Take cold matter and baryons, and not all matter.
        **options: As for `linear_power`.
    """

    def compute(point: Point, r: Array, z: Array) -> Array:
        return np.sqrt(point.variance(tuple(r.tolist()), z, matter_pair(cold)))

    return on_grid(cosmo, r, z, options, compute, "R")


def sigma8(
    cosmo: Cosmology, z: ArrayLike = 0.0, *, cold: bool = False, **options: Any
) -> Array:
    """Return `sigma_r` at a radius of 8 Mpc/h, with the axes of ``cosmo`` and z.

    Args:
        cosmo: One cosmology, or a batch.
        z: Redshifts.
        cold: Take cold matter and baryons, and not all matter.
        **options: As for `linear_power`.
    """
    pair = matter_pair(cold)
    return on_grid(cosmo, None, z, options, lambda p, _, z: p.sigma8(z, pair))


def fsigma8(cosmo: Cosmology, z: ArrayLike = 0.0, **options: Any) -> Array:
    """Return fsigma8, with the axes of ``cosmo`` and z.

    It is classy's difference of sigma8 in z or, with ``dialect="camb"``, CAMB's
    variance of velocity with density, over sigma8.

    Args:
        cosmo: One cosmology, or a batch.
        z: Redshifts.
        **options: As for `linear_power`.
    """
    return on_grid(cosmo, None, z, options, lambda p, _, z: p.fsigma8(z))


def _expansion(cosmo: Cosmology, z: ArrayLike, row: int) -> Array:
    zs, shape, _ = redshifts(z)
    return for_each(cosmo, {}, shape, lambda point: point.expansion(zs)[:, row])


def hubble(cosmo: Cosmology, z: ArrayLike) -> Array:
    """Return H(z) / c, in 1/Mpc, with the axes of ``cosmo`` and z.

    Args:
        cosmo: One cosmology, or a batch.
        z: Redshifts.
    """
    return _expansion(cosmo, z, HUBBLE)


def comoving_distance(cosmo: Cosmology, z: ArrayLike) -> Array:
    """Return the comoving radial distance, in Mpc, with the axes of ``cosmo`` and z.

    Args:
        cosmo: One cosmology, or a batch.
        z: Redshifts.
    """
    return _expansion(cosmo, z, RADIAL)


def angular_distance(cosmo: Cosmology, z: ArrayLike) -> Array:
    """Return the angular diameter distance, in Mpc, with the axes of ``cosmo`` and z.

    Args:
        cosmo: One cosmology, or a batch.
        z: Redshifts.
    """
    return _expansion(cosmo, z, ANGULAR)


def transverse_distance(cosmo: Cosmology, z: ArrayLike) -> Array:
    """Return D_M = (1 + z) D_A, in Mpc, with the axes of ``cosmo`` and z.

    Args:
        cosmo: One cosmology, or a batch.
        z: Redshifts.
    """
    return angular_distance(cosmo, z) * (1 + np.asarray(z))


def luminosity_distance(cosmo: Cosmology, z: ArrayLike) -> Array:
    """Return D_L = (1 + z)^2 D_A, in Mpc, with the axes of ``cosmo`` and z.

    Args:
        cosmo: One cosmology, or a batch.
        z: Redshifts.
    """
    return transverse_distance(cosmo, z) * (1 + np.asarray(z))


def density_fraction(cosmo: Cosmology, part: str, z: ArrayLike = 0.0) -> Array:
    """Return a share Omega(z) of the critical density, with the axes of ``cosmo`` and z.

    Args:
        cosmo: One cosmology, or a batch.
        part: "baryons", "cdm", "neutrinos" (the massive ones), "matter" or "dark_energy".
        z: Redshifts.
    """
    check_choice("part", part, density.PARTS)
    zs, shape, _ = redshifts(z)

    def compute(point: Point) -> Array:
        return np.array([density.density_fraction(bg, part, zs) for bg in point.bgs])

    return for_each(cosmo, {}, shape, compute)


def drag_horizon(cosmo: Cosmology, **options: Any) -> Array:
    """Return r_d, the sound horizon at the drag epoch, in Mpc, with the axes of ``cosmo``.

    Args:
        cosmo: One cosmology, or a batch.
        **options: As for `linear_power`.
    """
    return for_each(cosmo, options, (), Point.drag_horizon)


def derived_parameter(cosmo: Cosmology, name: str, **options: Any) -> Array:
    """Return a derived parameter, in its code's units, with the axes of ``cosmo``.

    Args:
        cosmo: One cosmology, or a batch.
        name: CLASS's or CAMB's, such as "age" or "theta_s_100".
        **options: As for `linear_power`.
    """
    function = derived_function(name)
    # It may need a spectrum, whose tables call for smaller groups.
    return for_each(cosmo, options, (), lambda p: np.asarray(function(p)), tables=1)


def in_domain(
    cosmo: Cosmology, of: str = "spectrum", **options: Any
) -> NDArray[np.bool_]:
    """Tell which cosmologies give a result, and not `DomainError`.

    Args:
        cosmo: One cosmology, or a batch.
        of: The result: a linear "spectrum", "r_d", or the "cmb".
        **options: As for `linear_power`.
    """
    check_choice("domain", of, ("spectrum", "r_d", "cmb"))
    check_cosmology(cosmo)
    options.pop("cores", None)
    settings, parameters = split_options(options)
    batch, rows, arrays = flattened(cosmo, parameters)
    domains = (
        settings.spectrum_domains if of == "spectrum" else [settings.horizon_domain]
    )
    bgs = backgrounds(rows.copy())
    inside = np.all([domain.contains(bgs) for domain in domains], axis=0)
    # The ranges are not all: there may be no big bang, or gravity may refuse. So the
    # rest are computed, and a group that fails is halved until the culprits are found.
    left = np.flatnonzero(inside)
    size = 1 if of == "cmb" else _TRIED_AT_ONCE
    groups = [left[i : i + size] for i in range(0, len(left), size)]
    while groups:
        group = groups.pop()
        try:
            given = parameters | {name: a[group] for name, a in arrays.items()}
            point = Point(rows[group], settings, given)
            if of == "spectrum":
                point.power(np.ones(1), TODAY)
            elif of == "r_d":
                point.drag_horizon()
            else:
                from .cmb import Cmb, Extras, Recipe

                Cmb(point, Recipe(settings, _nonlinear().named("hmcode2020")), Extras())
        except DomainError:
            if len(group) > 1:
                groups += np.array_split(group, 2)
            else:
                inside[group] = False
    return inside.reshape(batch)[()]


def hu_sawicki_boost(
    cosmo: Cosmology, k: ArrayLike, z: ArrayLike, fR0: Value, **options: Any
) -> tuple[Array, Array]:
    """Return P / P_GR and f - f_GR of cold matter, to apply to any code's spectrum.

    Both have the axes of ``cosmo``, z and k (Eq. 68-69). There is no limit on densities.

    Args:
        cosmo: One flat LCDM cosmology, or a batch.
        k: Wavenumbers, in 1/Mpc.
        z: Redshifts.
        fR0: The scalaron today, of either sign; an array broadcasts with ``cosmo``.
        **options: As for `linear_power`. Every model has the same boost.
    """
    if options.setdefault("gravity", HU_SAWICKI.name) != HU_SAWICKI.name:
        raise InputError(f"hu_sawicki_boost takes no gravity={options['gravity']!r}.")
    ks, k_shape = grid_of("k", k)
    zs, z_shape, _ = redshifts(z)

    def compute(point: Point) -> Array:
        strengths = np.broadcast_to(point.parameters["fR0"], len(point.bgs))
        pairs = [
            [HU_SAWICKI.boost(bg, ks, at)({"fR0": strength}) for at in zs]
            for bg, strength in zip(point.bgs, strengths.tolist(), strict=True)
        ]
        return np.moveaxis(np.array(pairs), 2, 3)

    both = for_each(cosmo, options | {"fR0": fR0}, (*z_shape, *k_shape, 2), compute)
    return both[..., 0][()], both[..., 1][()]
