"""What a model leaves unexplained of a run's spectrum."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline, make_interp_spline

from ..background.friedmann import backgrounds
from ..core.arrays import Array
from ..core.vector_math import all_finite
from ..formulas.coefficients import Coefficients
from ..formulas.grid import grid
from ..formulas.residual import set_time
from ..formulas.weights import Residual
from ..spectra.fields import TODAY, TYPICAL_HORIZON
from ..spectra.gravity.base import Gravity
from ..spectra.linear.growth import ALL_MATTER, COLD, growth
from ..spectra.linear.power import fill_power
from ..spectra.linear.tables import Tables
from .codes import REDSHIFTS
from .runs import Run

# In x = k r_d.
_HALF_WIGGLE, _LAST_WIGGLE = 3.0, 150.0


def has_big_bang(run: Run) -> bool:
    """Tell whether the growth equation has a solution for the cosmology of ``run``.

    The codes let through a few whose expansion all but stops.
    """
    bgs = backgrounds(run.cosmology.rows[None])
    return all_finite(growth(bgs, np.full(1, TYPICAL_HORIZON), TODAY, None, None))


def log_transfers(run: Run, scale: float) -> Array:
    """Return ln T, with axes (total or cold matter, `REDSHIFTS`, ``run.k``).

    It is CLASS's spectrum over the primordial, Poisson and growth factors, for a run
    with a cosmological constant. ``scale``, in Mpc, places the nodes of the growth.
    """
    bgs, scales = backgrounds(run.cosmology.rows[None]), np.array([scale])
    log_growth = growth(bgs, scales, REDSHIFTS, None, None)[0]
    tables = log_growth[:, [ALL_MATTER, COLD]].swapaxes(0, 1) @ grid().from_growth
    bare = np.empty((1, 2 * len(REDSHIFTS), len(run.k)))
    tables = tables.reshape(1, 2 * len(REDSHIFTS), -1)
    fill_power(bgs, scales, tables, run.k, False, bare)
    return 0.5 * np.log(run.power / bare.reshape(run.power.shape))


class Model:
    """The extended model, with the weights that are fitted so far.

    Args:
        about: The record of a coefficients file, with its formulas and domains.
        arrays: Its weights.
        reference: Whom to follow: one of `PREFIXES`.
        synchronous: Whether matter is in the synchronous gauge.
    """

    def __init__(
        self,
        about: Mapping[str, Any],
        arrays: Mapping[str, Array],
        reference: str,
        synchronous: bool = False,
    ) -> None:
        self._coefficients = Coefficients(about, arrays)
        self._synchronous = synchronous
        self._residual: Residual = self._coefficients.weights.residual(
            "camb" if reference == "camb" else "class",
            reference != "exact",
            synchronous,
        )

    def tables(self, run: Run) -> Tables:
        """Return its spectra for the cosmology of ``run``."""
        bgs, dark = backgrounds(run.cosmology.rows[None]), run.options["dark_energy"]
        return Tables(
            bgs, "extended", self._coefficients, self._residual, Gravity(), {}, dark
        )

    def misfit(
        self, run: Run, fields: Sequence[str], times: int
    ) -> tuple[Array, Array]:
        """Return the run's `Variables`, and ln(its field / ours) on the nodes.

        The first has a row for each of the first ``times`` of ``run.z``. The second has
        the axes (``fields``, those times, node), and is NaN where the run does not reach.
        """
        tables, z = self.tables(run), run.z[:times]
        ratios = [
            run.spectrum(name, self._synchronous)[:times]
            / tables.power(run.k, z, (name, name), True, False)[0]
            for name in fields
        ]
        shape = tables.transfer
        assert shape.variables is not None
        values = np.repeat(shape.variables, times, axis=0)
        for row, at, grown in zip(values, z, tables.log_growth(z)[0], strict=True):
            set_time(row, at, grown[COLD, 0])
        return values, on_nodes(0.5 * np.log(ratios), run.k * shape.scale[0])


def on_nodes(values: Array, x: Array) -> Array:
    """Spline the last axis of ``values`` from ``x`` to the nodes; NaN outside ``x``."""
    log_x, nodes = np.log(x), grid()
    result = CubicSpline(log_x, values, axis=-1, extrapolate=False)(nodes.log_x)
    # Where CAMB's wavenumbers stop following the last wiggles, a cubic would overshoot.
    sparse = np.interp(nodes.x, x[1:], np.diff(x)) > _HALF_WIGGLE
    sparse &= (nodes.x < _LAST_WIGGLE) & (nodes.x < x[-1])
    lines = make_interp_spline(log_x, values, k=1, axis=-1)
    result[..., sparse] = lines(nodes.log_x[sparse])
    return result
