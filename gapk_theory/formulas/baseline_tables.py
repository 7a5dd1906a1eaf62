"""The published spectrum and its two baselines on the nodes, in compiled code."""

import math

import numpy as np

from ..background.friedmann import Background
from ..core.arrays import Array
from ..core.constants import T_CMB
from ..core.jit import inline, kernel
from ..core.lanes import WIDTH, Lanes, if_above
from ..core.rows import lane, read_some, write_some
from ..core.vector_math import log
from ..sound_horizon import drag_horizon_eisenstein_hu
from . import baselines, published

# Past this k, in 1/Mpc, the published wiggles and patches are below 1e-15.
_FEATURES_END = 4.0


@inline
def _at_standard_temperature(bg: Array) -> tuple[float, float, float, float]:
    """Return omega_b, omega_m, the nodes' s in Mpc, and k / x, for T_cmb = 2.7255 K.

    At another T_cmb, the same physics happens at rescaled densities and wavenumbers.
    """
    cosmo = Background(bg)
    cooling = T_CMB / cosmo.T_cmb
    omega_b = cosmo.omega_b * cooling**3
    omega_m = omega_b + cosmo.omega_cdm * cooling**3
    horizon = max(drag_horizon_eisenstein_hu(omega_b, omega_m), 10.0)
    return omega_b, omega_m, horizon * cooling, 1 / horizon


@inline
def _checked_log(transfer: Lanes) -> Lanes:
    return if_above(transfer, 0.0, log(transfer), math.nan)


@kernel
def _matter_fractions(bgs: Array) -> Array:
    out = np.empty(len(bgs))
    for b in range(len(bgs)):
        out[b] = _at_standard_temperature(bgs[b])[1] / Background(bgs[b]).h ** 2
    return out


@kernel
def _published(
    bgs: Array, growth: Array, x: Array, wiggly: bool
) -> tuple[Array, Array]:
    scale, table = np.empty(len(bgs)), np.empty((len(bgs), len(x)))
    for b in range(len(bgs)):
        cosmo = Background(bgs[b])
        omega_b, omega_m, scale[b], k_per_x = _at_standard_temperature(bgs[b])
        densities = cosmo.h, omega_b, omega_m
        peak = published.peak_of(*densities, cosmo.n_s, growth[b])
        for j in range(0, len(x), WIDTH):
            k = k_per_x * read_some(x, j, WIDTH)
            if lane(k, WIDTH - 1) < published.K_END * cosmo.h:
                transfer = published.smooth_transfer(k, omega_b, omega_m)
            else:
                transfer = published.continued_smooth_transfer(k, *densities)
            if wiggly and lane(k, 0) < _FEATURES_END:
                transfer *= published.on_top_of_smooth(k, *densities, peak)
            write_some(table, (b, j), _checked_log(transfer))
    return scale, table


@kernel
def _baseline(bgs: Array, bbks: bool, x: Array, wiggly: bool) -> tuple[Array, Array]:
    scale, table = np.empty(len(bgs)), np.empty((len(bgs), len(x)))
    for b in range(len(bgs)):
        omega_b, omega_m, scale[b], k_per_x = _at_standard_temperature(bgs[b])
        for j in range(0, len(x), WIDTH):
            k = k_per_x * read_some(x, j, WIDTH)
            if bbks:
                transfer = baselines.bbks(k, omega_b, omega_m, Background(bgs[b]).N_eff)
            elif wiggly:
                transfer = baselines.eisenstein_hu(k, omega_b, omega_m)
            else:
                transfer = baselines.eisenstein_hu_zero_baryon(
                    k, omega_b, omega_m, T_CMB
                )
            write_some(table, (b, j), _checked_log(transfer))
    return scale, table


def tabulated(model: str, bgs: Array, x: Array, wiggly: bool) -> tuple[Array, Array]:
    """Return each cosmology's s, in Mpc, and ln T with axes (cosmology, node).

    Args:
        model: "published", "eisenstein_hu" or "bbks".
        bgs: A `Background` row for each cosmology.
        x: The nodes, k s.
        wiggly: If false, give only the smooth part.
    """
    if model != "published":
        return _baseline(bgs, model == "bbks", x, wiggly)
    return _published(
        bgs, published.lcdm_growth_today(_matter_fractions(bgs)), x, wiggly
    )
