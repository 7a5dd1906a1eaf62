"""What is left of a CLASS spectrum once all that physics gives exactly is taken out."""

import numpy as np

from ..background import backgrounds
from ..cosmology import Array
from ..grid import grid
from ..growth import ALL_MATTER, COLD, growth
from ..spectrum import fill_power
from .runs import REDSHIFTS, Run


def log_transfers(run: Run, scale: float) -> Array:
    """Return ln T, with axes (total or cold matter, `REDSHIFTS`, ``run.k``).

    It is CLASS's spectrum over the primordial, Poisson and growth factors; ``scale``
    places the nodes of the last.
    """
    bgs, scales = backgrounds(run.cosmology.rows[None]), np.array([scale])
    log_growth = growth(bgs, scales, np.zeros(1), REDSHIFTS)[0]
    tables = log_growth[:, [ALL_MATTER, COLD]].swapaxes(0, 1) @ grid().from_growth
    bare = np.empty((1, 2 * len(REDSHIFTS), len(run.k)))
    tables = tables.reshape(1, 2 * len(REDSHIFTS), -1)
    fill_power(bgs, scales, tables, run.k, False, bare)
    return 0.5 * np.log(run.power / bare.reshape(run.power.shape))
