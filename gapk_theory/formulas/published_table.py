"""The published spectrum on the nodes, in compiled code."""

import numpy as np

from ..background.friedmann import Background
from ..core.arrays import Array
from ..core.jit import kernel
from ..core.lanes import WIDTH
from ..core.rows import read_some, write_some
from ..core.vector_math import log
from . import published
from .baselines import at_standard_temperature


@kernel
def _matter_fractions(bgs: Array) -> Array:
    out = np.empty(len(bgs))
    for b in range(len(bgs)):
        cosmo = Background(bgs[b])
        out[b] = at_standard_temperature(cosmo)[2] / cosmo.h**2
    return out


@kernel
def _tabulate(bgs: Array, growth: Array, x: Array, wiggly: bool) -> tuple[Array, Array]:
    scale, table = np.empty(len(bgs)), np.empty((len(bgs), len(x)))
    for b in range(len(bgs)):
        cosmo = Background(bgs[b])
        cooling, omega_b, omega_m, scale[b] = at_standard_temperature(cosmo)
        densities, k_per_x = (cosmo.h, omega_b, omega_m), cooling / scale[b]
        peak = published.peak_of(*densities, cosmo.n_s, growth[b])
        for j in range(0, len(x), WIDTH):
            k = k_per_x * read_some(x, j, WIDTH)
            if wiggly:
                transfer = published.transfer_with(peak, k, *densities)
            else:
                transfer = published.continued_smooth_transfer(k, *densities)
            write_some(table, (b, j), log(transfer))
    return scale, table


def published_table(bgs: Array, x: Array, wiggly: bool) -> tuple[Array, Array]:
    """Return each cosmology's s, in Mpc, and ln T with axes (cosmology, node).

    Args:
        bgs: A `Background` row for each cosmology.
        x: The nodes, k s.
        wiggly: If false, give only the smooth part.
    """
    return _tabulate(
        bgs, published.lcdm_growth_today(_matter_fractions(bgs)), x, wiggly
    )
