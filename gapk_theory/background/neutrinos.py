"""The energy density of massive neutrinos, from the Fermi-Dirac integral."""

import numpy as np

from ..core.arrays import Array
from ..core.jit import inline
from ..core.lanes import Lanes, if_above
from ..core.quadrature import cubic_pieces
from ..core.rows import four_at

_INTERVALS = 96
_KNEE = 3.0


def _table() -> Array:
    """Cubic pieces of (1 - v) rho(y) / rho(0), which is smooth in v = y / (y + 3)."""
    v = np.linspace(0, 1, _INTERVALS + 1)[:, None]
    q = np.exp(np.linspace(-7, 4, 100))
    weight = q**3 / (np.exp(q) + 1)
    weight /= weight @ q
    energy = np.hypot(q * (1 - v), _KNEE * v)
    value = energy @ weight
    slope = ((_KNEE**2 * v - q**2 * (1 - v)) / energy) @ weight / _INTERVALS
    return cubic_pieces(value, slope)


_TABLE = _table()


@inline
def neutrino_density(y: Lanes) -> tuple[Lanes, Lanes]:
    """Return rho and rho - 3 p at y = mass / temperature, over the massless rho."""
    v = y / (y + _KNEE)
    # Even NaN falls in the table.
    i = if_above(v, 0.0, np.floor(min(v * _INTERVALS, _INTERVALS - 1.0)), 0.0)
    t = v * _INTERVALS - i
    c0, c1, c2, c3 = four_at(_TABLE, 0, 4 * i)
    density = (c0 + t * (c1 + t * (c2 + t * c3))) * (1 + y * (1 / _KNEE))
    return density, v * (density + (c1 + t * (2 * c2 + 3 * t * c3)) * _INTERVALS)
