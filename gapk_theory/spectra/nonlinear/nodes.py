"""Redshifts between which the smooth parts of a model may be interpolated."""

from functools import lru_cache

import numpy as np

from ...core.arrays import Array
from .tables import stencil

#: How far apart they are in ln(1 + z): for a dense grid, and for coefficients of format 1.
DENSE_STEP, FIRST_FORMAT_STEP = 0.05, 0.1


@lru_cache(maxsize=64)
def redshift_nodes(redshifts: bytes, step: float) -> tuple[Array, Array]:
    """Return the nodes that some ``redshifts`` need, and weights with axes (z, node).

    The nodes are ``step`` apart in ln(1 + z).
    """
    places = np.log1p(np.frombuffer(redshifts)) / step
    first, *weights = stencil(places, 1 << 30)
    numbers, columns = np.unique(first[:, None] + np.arange(4), return_inverse=True)
    matrix = np.zeros((len(places), len(numbers)))
    np.put_along_axis(matrix, columns.reshape(-1, 4), np.transpose(weights), axis=1)
    # Today is itself a node, and needs no neighbours.
    needed = matrix.any(axis=0)
    return np.expm1(step * numbers[needed]), matrix[:, needed]
