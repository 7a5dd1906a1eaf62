"""The redshifts between which a coefficients file of format 1 interpolates the models."""

from functools import lru_cache

import numpy as np

from ...core.arrays import Array
from .tables import stencil

# The nodes are this far apart in ln(1 + z).
_STEP = 0.1


@lru_cache(maxsize=64)
def redshift_nodes(redshifts: bytes) -> tuple[Array, Array]:
    """Return the nodes that some ``redshifts`` need, and weights with axes (z, node)."""
    places = np.log1p(np.frombuffer(redshifts)) / _STEP
    first, *weights = stencil(places, 1 << 30)
    numbers, columns = np.unique(first[:, None] + np.arange(4), return_inverse=True)
    matrix = np.zeros((len(places), len(numbers)))
    np.put_along_axis(matrix, columns.reshape(-1, 4), np.transpose(weights), axis=1)
    # Today is itself a node, and needs no neighbours.
    needed = matrix.any(axis=0)
    return np.expm1(_STEP * numbers[needed]), matrix[:, needed]
