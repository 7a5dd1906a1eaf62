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
from ..core.records import Record
from ..core.rows import read, repeat, write
from ..core.vector_math import exp
from .grid import GROWTH_NODES, NODES

#: The correction of ln T is a sum of this many principal shapes.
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
    out[0] = 1.0
    for n in range(1, len(terms)):
        out[n] = out[terms[n, 0]] * values[terms[n, 1]]


@kernel
def monomials(values: Array, terms: Array) -> Array:
    """Return each term of a polynomial.

    Args:
        values: A row of `Variables`.
        terms: Term 0 is 1. Term n is the term ``terms[n, 0]`` times the variable in
            the place ``terms[n, 1]``.
    """
    out = np.empty(len(terms))
    _fill_monomials(values, terms, out)
    return out


@inline
def set_time(values: Array, z: float, log_growth: float) -> None:
    """Set the two variables that change with redshift, ``time`` and ``late``.

    Args:
        values: A row of `Variables`, which is changed in place.
        z: The redshift.
        log_growth: ln D there, for k -> 0.
    """
    time = math.log(1 + z)
    late = log_growth + time
    if time > _LAST_TIME:
        time = _LAST_TIME + _LEVELLING * math.tanh((time - _LAST_TIME) / _LEVELLING)
    values[_TIME] = time / 1.2 - 0.9
    values[_LATE] = late / math.sqrt(1 + late**2)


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
    products, amplitudes = np.empty(len(terms)), np.empty(SHAPES)
    for b in range(len(table)):
        _fill_monomials(values[b], terms, products)
        summed = repeat(0.0, SHAPES)
        for n in range(len(terms)):
            # Most cosmologies leave some of the variables at 0.
            if products[n] != 0:
                summed += products[n] * read(weights, (n, 0), SHAPES)
        write(amplitudes, 0, summed)
        row = read(table, (b, 0), NODES)
        for i in range(SHAPES):
            row += amplitudes[i] * read(shapes, (i, 0), NODES)
        write(table, (b, 0), row)


def split_by_time(terms: Array) -> tuple[Array, Array]:
    """Factor each of a polynomial's ``terms`` into a steady part and a part in time.

    Returns:
        ``terms`` with a third column, the number of that part in time; and those few
        parts, as terms of ``time`` and ``late`` alone.
    """
    powers, parts, numbers = [(0, 0)], [(0, 0)], [0]
    for parent, variable in terms[1:].tolist():
        time, late = powers[numbers[parent]]
        own = time + (variable == _TIME), late + (variable == _LATE)
        if own not in powers:
            powers.append(own)
            parts.append((numbers[parent], variable))
        numbers.append(powers.index(own))
    return np.c_[terms, numbers].astype(np.uint32), np.array(parts, np.uint32)


@kernel
def corrected_growth(
    table: Array,
    matter: int,
    values: Array,
    z: Array,
    terms: Array,
    in_time: Array,
    weights: Array,
) -> Array:
    """Return ln D with its residual, with axes (cosmology, z, growth node).

    The steady factors are summed once, so that each redshift costs only a few terms.

    Args:
        table: The result of `growth`.
        matter: `COLD` or `ALL_MATTER`.
        values: Each cosmology's `Variables`.
        z: The redshifts of ``table``.
        terms, in_time: From `split_by_time`.
        weights: Axes (``matter``, term, growth node).
    """
    out = np.empty((len(table), len(z), GROWTH_NODES))
    row, products = np.empty(values.shape[1]), np.empty(len(terms))
    parts = np.empty((len(in_time), GROWTH_NODES))
    for b in range(len(table)):
        for i in range(len(row)):
            row[i] = values[b, i]
        row[_TIME] = row[_LATE] = 1.0
        _fill_monomials(row, terms, products)
        for i in range(len(parts)):
            write(parts, (i, 0), repeat(0.0, GROWTH_NODES))
        for n in range(len(terms)):
            part, own = (terms[n, 2], 0), read(weights, (matter, n, 0), GROWTH_NODES)
            write(parts, part, read(parts, part, GROWTH_NODES) + products[n] * own)
        for m in range(len(z)):
            set_time(row, z[m], table[b, m, 0, 0])
            _fill_monomials(row, in_time, products)
            summed = read(table, (b, m, matter, 0), GROWTH_NODES)
            for i in range(len(parts)):
                summed += products[i] * read(parts, (i, 0), GROWTH_NODES)
            write(out, (b, m, 0), summed)
    return out
