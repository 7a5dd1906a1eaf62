"""The wavenumbers at which the models sample the linear spectrum, and their sums over them.

Each sum is defined on a fine, even grid. The spectrum is smooth but for its wiggles, so it
is sampled on a quarter as many, and the interpolation is made part of the weights. The
grids are fixed, so a result does not depend on what else was asked for. Lengths are in Mpc/h.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array
from ...core.jit import kernel
from ...core.lanes import WIDTH
from ...core.quadrature import WiggleNodes
from ...core.rows import read, write
from ...core.vector_math import aligned, fill_product
from ..linear.power import fill_power
from ..linear.variance import sphere_weights, top_hat_squared
from .tables import LOG_RADII, RADII

#: The last three wavenumbers have no weight. They are where CAMB looks at the neutrinos,
#: about the scale of a galaxy's halo; and the ends of the last step of its table.
PROBES = (3.0, 97.77, 100.0)
#: The columns of `Spheres.top_hats` after the `RADII`: sigma^2 at 8 Mpc/h, and the variance
#: of displacements along one axis, at a point and within 100 Mpc/h. Then their number.
EIGHT, DISPLACEMENT, FLOW, TOP_HATS = RADII, RADII + 1, RADII + 2, 112
#: ln R of `Spheres.gaussians`. No recipe looks for a nonlinear scale near smaller radii.
LOG_GAUSSIAN_RADII = LOG_RADII[math.log(1.5e-3) < LOG_RADII]
#: The range of k that has wiggles.
WIGGLES_START, WIGGLES_END = 5e-3, 5.0

_COUNT, _ORDER = 160 - len(PROBES), 6
_SPACING = WiggleNodes(
    math.log(9e-6), per_e_fold=2.9, on_wiggles=80.0, wiggles_end=0.45
)
# The width in ln k of the filter that removes the wiggles (Mead et al. 2021, Eq. 15).
_SMOOTHING = 0.25


class Spheres(NamedTuple):
    """Wavenumbers, and weights with the axes (k, sum).

    Attributes:
        k: In h/Mpc; a multiple of `WIDTH` of them, ending with the `PROBES`.
        top_hats: They take P to sigma^2 at `LOG_RADII`, and to `EIGHT` and so on.
        gaussians: They take P to sigma^2 in Gaussian windows.
        smoothing: They take a nearly level function to its mean near each ``smooth_k``.
        smooth_k: ln k of the first of those, and their spacing.
    """

    k: Array
    top_hats: Array
    gaussians: Array
    smoothing: Array
    smooth_k: tuple[float, float]


def _interpolation(fine: Array) -> tuple[Array, Array]:
    """Return the sparse k, and the matrix that takes values there to ``fine``."""
    places = _SPACING.number(fine)
    first = np.clip(places.astype(int) - _ORDER // 2 + 1, 0, _COUNT - _ORDER)
    matrix, near = np.zeros((_COUNT, len(fine))), range(_ORDER)
    for i in near:
        factors = [(places - first - j) / (i - j) for j in near if j != i]
        matrix[first + i, np.arange(len(fine))] = np.prod(factors, axis=0)
    return np.exp(_SPACING.log_x_at(np.arange(float(_COUNT)))), matrix


def _rough_power(k: Array) -> Array:
    return k / (1 + (k / 0.025) ** 2) ** 1.8


@cache
def spheres(first_format: bool) -> Spheres:
    """Return the `Spheres`. For the ``first_format`` of coefficients, k is the fine grid."""
    fine, top_hats = sphere_weights((*np.exp(LOG_RADII).tolist(), 8.0))
    step = math.log(fine[1] / fine[0])
    flows = fine * step / (6 * math.pi**2) * [fine**0, top_hat_squared(100 * fine)]
    top_hats = np.pad(
        np.c_[top_hats, flows.T], ((0, 0), (0, TOP_HATS - FLOW - 1)), "edge"
    )
    windows = np.exp(-np.minimum(np.outer(fine, np.exp(LOG_GAUSSIAN_RADII)) ** 2, 200))
    gaussians = (step / (2 * math.pi**2) * fine**3 * (fine < 4e3))[:, None] * windows

    wavy = (fine > WIGGLES_START / 3) & (fine < WIGGLES_END * 3)
    stride = 1 if first_format else 4
    centres = fine[wavy][::stride]
    gaps = np.minimum(np.abs(np.log(fine[:, None] / centres)) / _SMOOTHING, 20)
    smoothing = np.exp(-0.5 * gaps**2) * wavy[:, None]

    k, level = (fine, np.eye(len(fine))) if first_format else _interpolation(fine)
    of_power = level * _rough_power(fine) / _rough_power(k)[:, None]
    extra = len(PROBES) + -(len(k) + len(PROBES)) % WIDTH
    weights = (
        of_power @ top_hats,
        of_power @ gaussians,
        level @ smoothing / smoothing.sum(0),
    )
    # Single precision halves what must be read. The sums are in double.
    kind = float if first_format else np.float32
    top_hats, gaussians, smoothing = (
        aligned(np.pad(each, ((0, extra), (0, 0))), kind) for each in weights
    )
    k = np.r_[k, np.ones(extra - len(PROBES)), PROBES]
    return Spheres(
        k, top_hats, gaussians, smoothing, (math.log(centres[0]), stride * step)
    )


@kernel
def sample(bgs: Array, scale: Array, tables: Array, k: Array) -> Array:
    """Return the linear spectrum in (Mpc/h)^3, with axes (cosmology, z, k).

    Args:
        bgs, scale, tables: As for `fill_power`.
        k: That of the `Spheres`.
    """
    power = np.empty((len(bgs), tables.shape[1], len(k)))
    fill_power(bgs, scale, tables, k, True, power)
    for b in range(len(bgs)):
        volume = Background(bgs[b]).h ** 3
        for m in range(power.shape[1]):
            for j in range(0, len(k), WIDTH):
                write(power, (b, m, j), volume * read(power, (b, m, j), WIDTH))
    return power


@kernel
def integrate(values: Array, weights: Array) -> Array:
    """Apply ``weights`` to ``values``, whose last of three axes is k."""
    rows = values.shape[0] * values.shape[1]
    sums = np.empty((values.shape[0], values.shape[1], weights.shape[1]))
    fill_product(values.reshape(rows, -1), rows, weights, sums.reshape(rows, -1))
    return sums
