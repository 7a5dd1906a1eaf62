"""Halofit, as revised by Takahashi et al. (2012, arXiv:1208.2701).

Equation numbers are theirs. The terms in f_nu are those of Bird, Viel and Haehnelt
(2012, arXiv:1109.4416), in the later fit that CLASS and CAMB both use.
"""

import math

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.errors import DomainError
from ...core.jit import inline, kernel
from ...core.lanes import WIDTH, if_above
from ...core.records import Record
from ...core.rows import read_some, write_some
from ...core.vector_math import exp, log, logs_of, polynomial
from .matter import neutrino_fraction, shares, unclustered_fraction
from .one_halo import take_logs
from .recipes import Recipe
from .request import Request
from .spheres import LOG_GAUSSIAN_RADII, integrate, sample
from .tables import MARGIN, RADIUS_STEP, crossing, fill_slope, value_at

_RADII, _LN10 = len(LOG_GAUSSIAN_RADII), math.log(10)
# The powers of Omega_m in f1, f2 and f3 (Eq. A14): in a flat and in an open universe.
_F1, _F2, _F3 = (-0.0307, -0.0732), (-0.0585, -0.1423), (0.0743, 0.0725)
# Both codes set f = 1 while |1 - Omega_m| < 0.01. We spread that step over this range.
_MATTER_ERA = (0.009, 0.011)


class _Shape(Record):
    """The spectrum at its nonlinear scale (Eq. A4-A5).

    ``log_radius`` is ln(1 / k_sigma), in Mpc/h, or -inf where there is no such scale.
    """

    log_radius: float
    n_eff: float
    curvature: float


_SHAPE_SIZE = _Shape.SIZE


@kernel
def _variances(
    bgs: Array,
    scale: Array,
    tables: Array,
    cold: Array | None,
    k: Array,
    gaussians: Array,
) -> tuple[Array, Array]:
    """Return ln sigma^2(R) of Eq. A4, and f_nu; their first axes are (cosmology, z).

    Given the tables of ``cold`` matter, f_nu is `unclustered_fraction`.
    """
    power = sample(bgs, scale, tables, k)
    variances, f_nu = (
        integrate(power, gaussians),
        np.empty((len(bgs), power.shape[1], 1)),
    )
    if cold is not None:
        cold_power = sample(bgs, scale, cold, k)
    for b in range(len(bgs)):
        for m in range(power.shape[1]):
            take_logs(variances[b, m])
            f_nu[b, m, 0] = neutrino_fraction(bgs[b])
            if cold is not None:
                f_nu[b, m, 0] = unclustered_fraction(
                    bgs[b], power[b, m], cold_power[b, m]
                )
    return variances, f_nu


@kernel
def _read_shapes(
    bgs: Array, rules: Array, cold: bool, log_variance: Array
) -> tuple[Array, bool]:
    """Return `_Shape` rows, and whether every nonlinear scale is within the table."""
    out, recipe = (
        np.empty((len(bgs), log_variance.shape[1], _SHAPE_SIZE)),
        Recipe(rules),
    )
    first, second = np.empty(_RADII - 2 * MARGIN), np.empty(_RADII - 4 * MARGIN)
    for b in range(len(bgs)):
        least = recipe.least_gaussian + recipe.least_gaussian_mpc * Background(bgs[b]).h
        limit = (log(least) - LOG_GAUSSIAN_RADII[0]) / RADIUS_STEP
        # Cold matter turns linear with all matter, whose sigma is lower by 1 - f_nu.
        level = -2 * math.log1p(-neutrino_fraction(bgs[b])) if cold else 0.0
        for m in range(out.shape[1]):
            row, shape = log_variance[b, m], _Shape(out[b, m])
            if row[-2 * MARGIN - 1] >= 0:
                return out, False
            place = crossing(row[2 * MARGIN : -2 * MARGIN], 0.0)
            shape.log_radius = LOG_GAUSSIAN_RADII[2 * MARGIN] + RADIUS_STEP * place
            if value_at(row, limit) < level:
                shape.log_radius = -math.inf
            fill_slope(row, first)
            fill_slope(first, second)
            shape.n_eff = -3 - value_at(first, place + MARGIN)
            shape.curvature = -value_at(second, place)
    return out, True


def _shapes(request: Request) -> tuple[Array, Array]:
    """Return `_Shape` rows and f_nu, both with the first axes (cosmology, z)."""
    point, spheres, recipe = request.point, request.spheres, request.recipe
    cold = (
        point.density_tables(request.table_z)[0]
        if Recipe(recipe).measures_neutrinos
        else None
    )
    tables = point.bgs, point.scale, point.table(request.table_z, request.pair), cold
    variances, f_nu = _variances(*tables, spheres.k, spheres.gaussians)
    shapes, found = _read_shapes(
        point.bgs, recipe, request.cold, request.spread(variances)
    )
    if not found:
        raise DomainError(
            "Halofit has no answer: sigma(R) exceeds 1 at R = 150 Mpc/h.",
            "halofit's nonlinear radius < 150 Mpc/h",
        )
    return shapes, request.spread(0 * f_nu if request.cold else f_nu)


@inline
def _density_factor(powers: tuple[float, float], matter: float, dark: float) -> float:
    """Return f1, f2 or f3, between the flat and the open universe's."""
    start, end = _MATTER_ERA
    t = min((abs(1 - matter) - start) / (end - start), 1.0)
    if t <= 0:
        return 1.0
    flat_power, open_power = powers
    flat, open_ = exp(flat_power * log(matter)), exp(open_power * log(matter))
    return 1 + t * t * (3 - 2 * t) * (open_ + dark / (1 - matter) * (flat - open_) - 1)


@kernel
def _apply(
    bgs: Array,
    rules: Array,
    z: Array,
    shapes: Array,
    neutrinos: Array,
    k_mpc: Array,
    power: Array,
) -> None:
    """Make ``power`` nonlinear, given the results of `_shapes`."""
    recipe, log_k_mpc = Recipe(rules), logs_of(k_mpc)
    two_halo = np.empty(len(k_mpc))
    for i in range(len(bgs)):
        cosmo = Background(bgs[i])
        for m in range(len(z)):
            shape, f_nu, row = _Shape(shapes[i, m]), neutrinos[i, m, 0], power[i, m]
            if shape.log_radius == -math.inf:
                continue
            n, curve = shape.n_eff, shape.curvature
            omega_m, omega_w = shares(bgs[i], z[m], recipe.counts_radiation)
            quintessence = omega_w * (1 + cosmo.w0 + cosmo.wa * z[m] / (1 + z[m]))
            # Eq. A6-A14.
            a = polynomial((0.2250, 0.9903, 2.3706, 2.8553, 1.5222), n) - 0.6038 * curve
            a = exp(_LN10 * (a + 0.1749 * quintessence)) * (1 + 0.977 * f_nu)
            b = -0.5642 + n * (0.5864 + 0.5716 * n) - 1.5474 * curve
            b = exp(_LN10 * (b + 0.2279 * quintessence))
            log_c = _LN10 * (0.3698 + n * (2.0404 + 0.8161 * n) + 0.5869 * curve)
            gamma = 0.1971 - 0.0843 * n + 0.8460 * curve
            alpha = abs(6.0835 + n * (1.3373 - 0.1959 * n) - 5.5274 * curve)
            beta = polynomial((0.3980, 1.2490, 0.3157, -0.7354, 2.0379), n)
            beta += f_nu * (1.081 + 0.395 * n * n) - 0.1682 * curve
            nu = exp(_LN10 * (5.2105 + 3.6902 * n))
            f1 = _density_factor(_F1, omega_m, omega_w)
            f2 = _density_factor(_F2, omega_m, omega_w)
            log_c += math.log(_density_factor(_F3, omega_m, omega_w))
            log_r = shape.log_radius - log(cosmo.h)
            radius, h2 = exp(log_r), cosmo.h**2
            for j in range(0, len(row), WIDTH):
                k, linear = read_some(k_mpc, j, WIDTH), read_some(row, j, WIDTH)
                # Eq. A2.
                streaming, y = 47.48 * k * k / (h2 + 1.5 * k * k), k * radius
                delta2 = linear * k**3 * (1 / (2 * math.pi**2)) * (1 + f_nu * streaming)
                boost = exp(beta * log(1 + delta2) - y / 4 - y * y / 8)
                write_some(two_halo, j, linear * boost / (1 + alpha * delta2))
            for j in range(0, len(row), WIDTH):
                k, log_y = (
                    read_some(k_mpc, j, WIDTH),
                    read_some(log_k_mpc, j, WIDTH) + log_r,
                )
                # Eq. A3.
                turn = 1 + b * exp(f2 * log_y) + exp((3 - gamma) * (log_c + log_y))
                rise = a * exp(3 * f1 * log_y) * (2 * math.pi**2 * radius**2)
                one_halo = rise / (turn * ((k * radius) ** 2 + nu) * k)
                both, linear = (
                    read_some(two_halo, j, WIDTH) + one_halo,
                    read_some(row, j, WIDTH),
                )
                write_some(
                    row, j, if_above(k, recipe.halofit_k_min * cosmo.h, both, linear)
                )


def power(request: Request, k: Array) -> Array:
    """Return the spectrum of ``request`` in Mpc^3; axes (cosmology, z, ``k`` in 1/Mpc)."""
    point = request.point
    shapes = _shapes(request)
    result = point.power(k, request.z, request.pair)
    _apply(point.bgs, request.recipe, request.z, *shapes, k, result)
    return result


def log_radius(request: Request) -> Array:
    """Return ln R, in Mpc/h, at which sigma is 1 in a Gaussian window (Eq. A4).

    The result has axes (cosmology, z) of ``request``, and is -inf where P is linear.
    """
    return np.asarray(_Shape(_shapes(request)[0]).log_radius)
