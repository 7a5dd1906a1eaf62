"""The spectrum paper's deformation, in its two forms (Eq. 65-71).

Both are ratios P / P_GR at ``k_h`` in h/Mpc, the unit of k_MG and k_T too.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import NoReturn

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array, Value
from ...core.constants import EV_PER_OMEGA_NU
from ...core.errors import DomainError, UnphysicalError
from ...core.jit import inline, kernel
from ...core.lanes import WIDTH, Lanes
from ...core.rows import read_some, write_some
from ...core.vector_math import exp, log
from ...formulas.published import lcdm_growth_today, level_off, smooth_transfer
from .base import Deformation, GravityParameter, Values

_SEVEN = {
    "s_MG": GravityParameter(r"s_\mathrm{MG}", 0.0, (-0.9, 1.0), 0.2, False),
    "alpha_MG": GravityParameter(r"\alpha_\mathrm{MG}", 0.0, (-1.0, 0.7), 0.1, False),
    "gamma_MG": GravityParameter(r"\gamma_\mathrm{MG}", 0.0, (-0.5, 1.0), 0.2),
    "k_MG": GravityParameter(r"k_\mathrm{MG}", 0.1, (0.02, 0.5), 0.08),
    "sigma_MG": GravityParameter(r"\sigma_\mathrm{MG}", 2.0, (0.5, 4.0), 0.5, False),
    "k_T": GravityParameter(r"k_\mathrm{T}", 1e-3, (1e-4, 5e-3), 5e-4, False),
    "beta_T": GravityParameter(r"\beta_\mathrm{T}", 0.45, (0.1, 0.55), 0.05, False),
}
_IN_ORDER = itemgetter(*_SEVEN)
# The published form's large-scale term grows without end, so it is level above this k_h.
_K_LEVEL = 1.7


def _refuse(condition: str, consequence: str) -> NoReturn:
    raise UnphysicalError(f"{consequence} unless {condition}.", condition)


@inline
def _logistic(u: Lanes) -> Lanes:
    return 1 / (1 + exp(-u))


@kernel
def _ratios(
    k_h: Array,
    large_scale_shape: Array,
    large_scale_gain: float,
    amplitude: float,
    gamma: float,
    log_k_mg: float,
    sigma: float,
    log_k_t: float,
    steepness: float,
) -> Array:
    """Return Eq. 65, 67, 70 and 71, over the spectrum of GR."""
    out = np.empty(len(k_h))
    for j in range(0, len(k_h), WIDTH):
        log_k = log(read_some(k_h, j, WIDTH))
        small = amplitude * (1 + gamma * _logistic(sigma * (log_k - log_k_mg)))
        large = large_scale_gain * read_some(large_scale_shape, j, WIDTH)
        weight = _logistic(steepness * (log_k_t - log_k))
        write_some(out, j, small + (large - small) * weight)
    return out


@kernel
def _level_and_shape(bgs: Array, k_h: Array) -> Array:
    """Level ``k_h`` off, in place, and return 1 / T_nw^2 there; axes (cosmology, k)."""
    out = np.empty(k_h.shape)
    for b in range(len(bgs)):
        cosmo = Background(bgs[b])
        for j in range(0, k_h.shape[1], WIDTH):
            k = level_off(read_some(k_h, (b, j), WIDTH), _K_LEVEL)
            transfer = smooth_transfer(
                k * cosmo.h, cosmo.omega_b, cosmo.omega_b + cosmo.omega_cdm
            )
            write_some(k_h, (b, j), k)
            write_some(out, (b, j), transfer**-2)
    return out


class SampledDeformation(Deformation):
    """The form to sample, which is 1 at s_MG = alpha_MG = gamma_MG = 0.

    Attributes:
        max_beta_t: The widest transition that is accepted.
        needs_cosmology: Whether `form` reads the cosmology.
    """

    name = "deformation"
    parameters: Mapping[str, GravityParameter] = _SEVEN
    max_beta_t = math.inf
    needs_cosmology = False

    def form(self, cosmo: Background, k_h: Array) -> Callable[[Values], Value]:
        """Return the factor on P; see `Gravity.form`."""
        return self._form(k_h, 1.0)

    def _one_row(self, k_h: Array, shape: Array, numbers: Sequence[float]) -> Array:
        s, alpha, gamma, k_mg, sigma, k_t, beta = map(float, numbers)
        if not (k_mg > 0 and k_t > 0 and beta > 0 and sum(map(abs, numbers)) < 1e50):
            _refuse(
                "k_MG, k_T, beta_T > 0, and all is finite", "There is no deformation"
            )
        # The first bracket of Eq. 67.
        amplitude = 1 + alpha**3 * (0.711 + alpha * (1.88 + 0.939 * alpha))
        if not (s > -1 and gamma > -1 and amplitude > 0):
            _refuse("s_MG > -1, gamma_MG > -1 and alpha_MG > -1.8", "P is negative")
        if beta > self.max_beta_t:
            limit = f"beta_T <= {self.max_beta_t}"
            raise DomainError(f"Large-scale power leaks unless {limit}.", limit)
        log_k_mg, log_k_t = math.log(k_mg), math.log(k_t)
        return _ratios(
            k_h, shape, 1 + s, amplitude, gamma, log_k_mg, sigma, log_k_t, 1 / beta
        )

    def _form(self, k_h: Value, large_scale_shape: Value) -> Callable[[Values], Value]:
        """Return `_ratios` at ``k_h``. Each set of parameters has a row of the result."""
        k, shapes = np.array(k_h, float, order="C"), np.empty(np.shape(k_h))
        shapes[...] = large_scale_shape
        flat_k, flat_shapes, defaults = k.ravel(), shapes.ravel(), self.defaults

        def ratio(values: Values) -> Value:
            numbers = _IN_ORDER({**defaults, **values})
            if np.ndarray not in map(type, numbers):
                return self._one_row(flat_k, flat_shapes, numbers).reshape(k.shape)
            sets = np.column_stack([a.ravel() for a in np.broadcast_arrays(*numbers)])
            rows = [a.copy() for a in np.broadcast_arrays(k, shapes, sets[:, :1])[:2]]
            return np.array([*map(self._one_row, *rows, sets.tolist())])

        return ratio


class PublishedDeformation(SampledDeformation):
    """Eq. 71 over the smooth LCDM spectrum of today. Its zeros are not GR.

    The defaults are the row of Table 4 that is nearest to GR, and the priors hold every
    row. Above `max_beta_t`, its large-scale term swamps the BAO scales.
    """

    name = "published_deformation"
    parameters: Mapping[str, GravityParameter] = {
        "s_MG": replace(_SEVEN["s_MG"], value=-0.378),
        "alpha_MG": replace(_SEVEN["alpha_MG"], value=-0.373),
        "gamma_MG": replace(_SEVEN["gamma_MG"], value=-0.376, bounds=(-0.75, 0.0)),
        "k_MG": replace(_SEVEN["k_MG"], value=1.853, bounds=(0.05, 2.5)),
        "sigma_MG": replace(_SEVEN["sigma_MG"], value=-1.385, bounds=(-3.0, -0.3)),
        "k_T": replace(_SEVEN["k_T"], value=0.679e-3),
        "beta_T": replace(_SEVEN["beta_T"], value=0.441),
    }
    max_beta_t = 0.55
    needs_cosmology = True

    def form(self, cosmo: Background, k_h: Array) -> Callable[[Values], Value]:
        """Return the factor on P; see `Gravity.form`."""
        h, omega_cb = cosmo.h, cosmo.omega_b + cosmo.omega_cdm
        rows = np.empty((np.size(h), np.shape(k_h)[-1]))
        rows[...] = k_h
        shape = _level_and_shape(cosmo.row.reshape(len(rows), -1), rows)
        if np.ndim(h) == 0:
            rows, shape = rows[0], shape[0]
        growth = lcdm_growth_today((omega_cb + cosmo.m_nu / EV_PER_OMEGA_NU) / h**2)
        ratio, scale = self._form(rows, shape), growth**-2
        return lambda values: ratio(values) * scale
