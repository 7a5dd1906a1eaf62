"""The calibrated residual of the extended model: two polynomials.

One corrects ln T at each node in k r_d. The other corrects ln D at each growth node
and redshift, for what the growth equation leaves out: radiation near the horizon, the
early free streaming of neutrinos, and the baryons' pressure.

The weights are stored in single precision, but summed in double, so that results are smooth.
"""

import math
from typing import Annotated

import numpy as np

from ..background.cosmology import MAX_SPECIES
from ..background.friedmann import Background
from ..core.arrays import Array, Value
from ..core.constants import EV_PER_OMEGA_NU, T_CMB
from ..core.jit import inline, kernel
from ..core.lanes import PART
from ..core.records import Record
from ..core.rows import read, repeat, write
from ..core.vector_math import STRIP, exp, fill_product, log
from .grid import GROWTH_NODES, NODES

#: The correction of ln T is a sum of at most this many principal shapes.
SHAPES = 32
_MOMENTS = 8
_MIDDLE_HELIUM, _HELIUM_RANGE = 0.25, 0.07
# The mass, in eV, at which half of the offset that ``states`` carries is on.
_LIGHTEST = 1e-5
# The mass, in eV, of a neutrino that slows down at about z = 10.
_LATELY_SLOW = 0.006
# ln(1 + z) at recombination.
_RECOMBINATION = 7.0
# CLASS's default z_reio, as (1 + z)^(3/2).
_USUAL_REIONISATION = 8.6711**1.5
# The fit ends at z = 10. Past this ln(1 + z), ``time`` levels off within `_LEVELLING`.
_LAST_TIME, _LEVELLING = math.log(13.5), 0.25


class Variables(Record):
    """What the polynomials depend on, each scaled to about -1 to 1 over the domain.

    Files refer to them by their places, so a new one goes last.

    Attributes:
        b: ln omega_b, at the standard T_cmb.
        m: The same for omega_b + omega_cdm.
        f_b: The baryons' share of that.
        N: The density of radiation, through N_eff.
        Y: YHe.
        alpha: The fine-structure constant.
        f_nu: The neutrinos' share of matter.
        K: The curvature over k_eq^2.
        time: ln(1 + z).
        nu: Sums over the species of their share of matter, times each power of a
            variable that runs with their mass.
        states: The number of massive neutrinos. CLASS treats even the lightest as a
            fluid, which moves P by up to 0.3%; without that approximation it is 0.
        reio: How early reionisation is. It drags the baryons, and in CLASS heats them.
        dark: Dark energy's density at recombination, over matter's.
        late: How far the growth on the largest scales has left that of matter alone.
        nu_light: The share of matter in neutrinos that have only lately slowed down.
    """

    b: Value
    m: Value
    f_b: Value
    N: Value
    Y: Value
    alpha: Value
    f_nu: Value
    K: Value
    time: Value
    nu: Annotated[Array, _MOMENTS]
    states: Value
    reio: Value
    dark: Value
    late: Value
    nu_light: Value


#: The name of each place in a row of `Variables`.
VARIABLES = tuple(
    place
    for name in Variables.FIELDS
    for place in ([f"nu{n}" for n in range(_MOMENTS)] if name == "nu" else [name])
)
#: Those that are sums over the species. No term has two of them.
MOMENTS = tuple(name for name in VARIABLES if name.startswith(("nu", "states")))
_N_VARIABLES = len(VARIABLES)
_TIME, _LATE = VARIABLES.index("time"), VARIABLES.index("late")


@inline
def _reionisation(bg: Array, y_he: float) -> float:
    """Return (1 + z_reio)^(3/2); from tau, roughly, as in a universe of matter."""
    cosmo = Background(bg)
    if cosmo.tau_reio >= 0:
        electrons = 0.0513 * cosmo.omega_b * (1 - y_he)
        return 1.8 + cosmo.tau_reio * math.sqrt(cosmo.omega_m) / electrons
    if cosmo.z_reio >= 0:
        return (1 + cosmo.z_reio) * math.sqrt(1 + cosmo.z_reio)
    return _USUAL_REIONISATION


@inline
def fill_variables(bg: Array, y_he: float, as_fluid: bool, row: Array) -> None:
    """Write `Variables`, but for ``time`` and ``late``, into ``row``.

    Args:
        bg: A `Background` row.
        y_he: Its helium fraction.
        as_fluid: Whether to follow CLASS's approximation of neutrinos as a fluid.
        row: The result.
    """
    for i in range(len(row)):
        row[i] = 0.0
    cosmo, v = Background(bg), Variables(row)
    cold = cosmo.omega_b + cosmo.omega_cdm
    cooling = (T_CMB / cosmo.T_cmb) ** 3
    v.b = math.log(cosmo.omega_b * cooling / 0.022)
    v.m = math.log(cold * cooling / 0.16) / 1.5
    v.f_b = 4 * cosmo.omega_b / cold - 0.7
    v.N = math.log((cosmo.N_eff + 4.4) / 7.8) / 0.38
    v.Y = (y_he - _MIDDLE_HELIUM) / _HELIUM_RANGE
    v.alpha = (cosmo.varying_alpha - 1) / 0.05
    v.f_nu = 5 * (1 - cold / cosmo.omega_m)
    v.K = cosmo.Omega_k * (cosmo.h / cold) ** 2 * (cosmo.N_eff + 4.4) / 200
    # It levels off beyond z_reio = 30, where the runs end.
    early = (_reionisation(bg, y_he) - _USUAL_REIONISATION) / 120
    v.reio = early / math.sqrt(1 + 0.5 * early**2)
    thinning = 3 * (_RECOMBINATION * (cosmo.w0 + cosmo.wa) - cosmo.wa)
    v.dark = 1000 * cosmo.omega_de / cosmo.omega_m * exp(thinning)
    for i in range(MAX_SPECIES):
        if cosmo.nu_massless[i] > 0:
            mass = cosmo.nu_mass[i]
            term = 5 * cosmo.nu_count[i] * mass / (EV_PER_OMEGA_NU * cosmo.omega_m)
            heaviness = math.log((mass + 0.04) / 0.25) / 1.8
            v.nu_light += 50 * term * _LATELY_SLOW / (mass + _LATELY_SLOW)
            for n in range(_MOMENTS):
                v.nu[n] += term
                term *= heaviness
            v.states += as_fluid * cosmo.nu_count[i] / 3 * mass / (mass + _LIGHTEST)


@inline
def helium_in(row: Array) -> float:
    """Return the YHe that a ``row`` of `Variables` stands for."""
    return _MIDDLE_HELIUM + _HELIUM_RANGE * Variables(row).Y


@inline
def _fill_monomials(values: Array, terms: Array, out: Array) -> None:
    """Do as `monomials` for `PART` rows at once, which are the last axis."""
    write(out, (0, 0), repeat(1.0, PART))
    for n in range(1, len(terms)):
        parent, variable = (terms[n, 0], 0), (terms[n, 1], 0)
        write(out, (n, 0), read(out, parent, PART) * read(values, variable, PART))


@inline
def _set_column(columns: Array, i: int, values: Array) -> None:
    for v in range(len(values)):
        columns[v, i] = values[v]


@kernel
def _room(terms: Array) -> tuple[Array, Array]:
    """Return arrays for the arguments of `_fill_monomials`."""
    columns = np.empty((_N_VARIABLES, PART))
    for v in range(_N_VARIABLES):
        write(columns, (v, 0), repeat(0.0, PART))
    return columns, np.empty((len(terms), PART))


@kernel
def monomials(values: Array, terms: Array) -> Array:
    """Return each term of a polynomial.

    Args:
        values: A row of `Variables`.
        terms: Term 0 is 1. Term n is the term ``terms[n, 0]`` times the variable in
            the place ``terms[n, 1]``.
    """
    columns, products = _room(terms)
    _set_column(columns, 0, values)
    _fill_monomials(columns, terms, products)
    return products[:, 0].copy()


@inline
def _times(z: float, log_growth: float) -> tuple[float, float]:
    time = log(1 + z)
    late = log_growth + time
    if time > _LAST_TIME:
        time = _LAST_TIME + _LEVELLING * math.tanh((time - _LAST_TIME) / _LEVELLING)
    return time / 1.2 - 0.9, late / math.sqrt(1 + late**2)


def set_time(values: Array, z: float, log_growth: float) -> None:
    """Set the two variables that change with redshift, ``time`` and ``late``.

    Args:
        values: A row of `Variables`, which is changed in place.
        z: The redshift.
        log_growth: ln D there, for k -> 0.
    """
    values[_TIME], values[_LATE] = _times(z, log_growth)


@kernel
def correct_transfer(
    table: Array, values: Array, terms: Array, weights: Array, shapes: Array
) -> None:
    """Add the residual to ln T.

    Args:
        table: ln T, with axes (cosmology, node).
        values: Each cosmology's `Variables`.
        terms: See `monomials`.
        weights: Axes (term, `SHAPES`).
        shapes: Axes (`SHAPES`, node).
    """
    (columns, products), amplitudes = _room(terms), np.empty((PART, SHAPES))
    change = np.empty((PART, NODES))
    for first in range(0, len(table), PART):
        count = min(len(table) - first, PART)
        for i in range(count):
            _set_column(columns, i, values[first + i])
        _fill_monomials(columns, terms, products)
        fill_product(products.T, count, weights, amplitudes)
        fill_product(amplitudes, count, shapes, change)
        for i in range(count):
            place = first + i, 0
            write(table, place, read(table, place, NODES) + read(change, (i, 0), NODES))


@kernel
def corrected_growth(
    table: Array,
    matter: int,
    values: Array | None,
    z: Array,
    terms: Array,
    weights: Array,
) -> Array:
    """Return ln D with its residual, with axes (cosmology, z, growth node).

    Args:
        table: The result of `growth`.
        matter: `COLD` or `ALL_MATTER`.
        values: Each cosmology's `Variables`, or None for a model with no residual.
        z: The redshifts of ``table``.
        terms: See `monomials`.
        weights: Axes (``matter``, term, growth node), with the last padded to `STRIP`.
    """
    out = np.empty((len(table), len(z), GROWTH_NODES))
    for b in range(len(table)):
        for m in range(len(z)):
            write(out, (b, m, 0), read(table, (b, m, matter, 0), GROWTH_NODES))
    if values is not None:
        (columns, products), change = _room(terms), np.empty((PART, STRIP))
        pairs = len(table) * len(z)
        for first in range(0, pairs, PART):
            count = min(pairs - first, PART)
            for i in range(count):
                b, m = (first + i) // len(z), (first + i) % len(z)
                _set_column(columns, i, values[b])
                columns[_TIME, i], columns[_LATE, i] = _times(z[m], table[b, m, 0, 0])
            _fill_monomials(columns, terms, products)
            fill_product(products.T, count, weights[matter], change)
            for i in range(count):
                place = (first + i) // len(z), (first + i) % len(z), 0
                write(
                    out,
                    place,
                    read(out, place, GROWTH_NODES) + read(change, (i, 0), GROWTH_NODES),
                )
    return out
