"""Calibrated corrections that change with time on every node: for early times, and for
the velocities and the Weyl potential.

Until z = 10 or so, the growing mode alone describes matter. Before that, the decaying
mode and the radiation still leave wiggles that change with time, and the velocities
remember them for longer. A `Correction` holds such a change of ln(field) as a short sum
of products: a polynomial in the residual's variables, a cubic B-spline in time, and a
shape on the nodes.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..background.friedmann import Background
from ..core.arrays import Array
from ..core.constants import T_CMB
from ..core.jit import inline, kernel
from ..core.vector_math import add_product, dots, log
from .residual import monomials

#: The highest redshift of a spectrum.
MAX_EARLY_Z = 2000.0
#: That of a field that sound waves take through 0 before then.
MAX_FIELD_Z = {"baryon_velocity": 100.0}
#: The number of B-splines. Number n is centred where `clock` is n - 1.
SPLINES = 40
#: Matter's corrections have none before this one, and so vanish below `FIRST_EARLY_Z`.
FIRST_EARLY_SPLINE, FIRST_EARLY_Z = 9, 9.0
# The splines are even in ln a, with more in z for recombination and the sound waves.
_PER_E_FOLD, _PER_REDSHIFT = 2.4, 1 / 130


class Correction(NamedTuple):
    """One correction of ln(field).

    Attributes:
        weights: From the terms to a few amplitudes; axes (amplitude, term).
        core: From those to the last of the `SPLINES`; axes (spline, amplitude, shape).
        shapes: Axes (shape, node).
    """

    weights: Array
    core: Array
    shapes: Array


def corrections_in(arrays: Mapping[str, Array]) -> dict[str, Correction]:
    """Return the corrections among a file's arrays, by name."""
    names = [name.removesuffix("_core") for name in arrays if name.endswith("_core")]
    return {
        name: Correction(*(arrays[f"{name}_{part}"] for part in Correction._fields))
        for name in names
    }


@inline
def clock(bg: Array, z: float) -> float:
    """Return the time in which the splines are even: 0 today, and 34 at z = 2000.

    Recombination happens at a fixed temperature over alpha^2, so z is scaled by that.

    Args:
        bg: A `Background` row.
        z: The redshift.
    """
    cosmo = Background(bg)
    scaled = z * cosmo.T_cmb / (T_CMB * cosmo.varying_alpha**2)
    return _PER_E_FOLD * log(1 + scaled) + _PER_REDSHIFT * scaled


@kernel
def clocks(bg: Array, z: Array) -> Array:
    """Return the `clock` of the `Background` row ``bg`` at each of the redshifts ``z``."""
    out = np.empty(len(z))
    for m in range(len(z)):
        out[m] = clock(bg, z[m])
    return out


@kernel
def add_correction(
    table: Array,
    bgs: Array,
    variables: Array,
    z: Array,
    terms: Array,
    weights: Array,
    core: Array,
    shapes: Array,
) -> None:
    """Add a correction to ``table``, whose axes are (cosmology, z, node).

    Args:
        table: ln(field) on the nodes.
        bgs: A `Background` row for each cosmology.
        variables: Each one's `Variables`.
        z: The redshifts. Past the last spline, the correction is level.
        terms: The polynomial's terms; see `monomials`.
        weights, core, shapes: The `Correction`.
    """
    first, nodes = SPLINES - len(core), shapes.shape[1]
    rows, mixture = np.empty((len(core), nodes)), np.empty(len(shapes))
    # Only the splines that the redshifts touch are worked out.
    known = np.empty(len(core), np.bool_)
    for b in range(len(table)):
        amplitudes = dots(weights, monomials(variables[b], terms))
        known.fill(False)
        for m in range(len(z)):
            time = min(clock(bgs[b], z[m]), SPLINES - 3.0)
            start = min(max(int(time), 0), SPLINES - 4)
            t = time - start
            cubics = (
                (1 - t) ** 3,
                4 + t * t * (3 * t - 6),
                1 + 3 * t * (1 + t * (1 - t)),
                t**3,
            )
            for n in range(max(start, first) - first, start + 4 - first):
                if not known[n]:
                    known[n] = True
                    mixture.fill(0.0)
                    add_product(amplitudes, core[n], mixture)
                    rows[n].fill(0.0)
                    add_product(mixture, shapes, rows[n])
                weight = cubics[n + first - start] / 6
                for j in range(nodes):
                    table[b, m, j] += weight * rows[n, j]
