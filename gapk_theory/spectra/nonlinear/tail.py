"""The power law with which CAMB's HMcode continues the spectrum beyond 100 h/Mpc.

It sets the variance of the lightest haloes, and so matters at high z or low amplitude.
"""

import math

import numpy as np

from ...background.friedmann import Background
from ...core.arrays import Array, Value
from ...core.jit import formula, inline
from ...core.lanes import WIDTH, if_above
from ...core.rows import read, write
from ...core.vector_math import exp, log
from .request import Request
from .spheres import PROBES

_LAST_STEP = np.array(PROBES[-2:])
#: Where CAMB's table ends, in h/Mpc.
K_END = PROBES[-1]
_LOG_STEP = math.log(K_END / PROBES[-2])
# The most that d ln P / d ln k may be, so that variances converge.
_SHALLOWEST = -2.0


@formula
def _slope(before: Value, last: Value) -> Value:
    """Return d ln P / d ln k of the tail, given P at the ends of the last step."""
    return np.minimum(np.log(last / before) / _LOG_STEP, _SHALLOWEST)


@inline
def continue_as_power_law(k: Array, power: Array) -> None:
    """Put the tail into ``power``, a spectrum at the ``k`` of the `Spheres`."""
    slope, last = _slope(power[-2], power[-1]), power[-1]
    for j in range(0, len(k), WIDTH):
        beyond = read(k, j, WIDTH) / K_END
        tail = last * exp(slope * log(beyond))
        write(power, j, if_above(beyond, 1.0, tail, read(power, j, WIDTH)))


def tail_over_linear(request: Request, k: Array, power: Array) -> Array:
    """Return the power law over the linear spectrum, and 1 below `K_END`.

    Args:
        request: The cosmologies and redshifts.
        k: In 1/Mpc.
        power: The linear spectrum in Mpc^3, with axes (cosmology, the request's times, k).
    """
    point = request.point
    ends = point.power(_LAST_STEP, request.times, request.pair, in_h=True)
    slope = _slope(ends[..., :1], ends[..., 1:])
    beyond = k / (K_END * Background(point.bgs).h[:, None, None])
    return np.where(
        beyond > 1, ends[..., 1:] * np.maximum(beyond, 1) ** slope / power, 1.0
    )
