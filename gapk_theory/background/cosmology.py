"""The parameters of a cosmology, or of an array of cosmologies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any, TypeAlias

import numpy as np

from ..core.arrays import Array, Value
from ..core.constants import N_EFF_PER_MASSIVE, T_CMB
from ..core.errors import InputError, UnphysicalError, check_choice
from ..core.jit import kernel
from ..core.records import Record

MAX_SPECIES = 3
#: A field with a number for each species of massive neutrinos.
PerSpecies: TypeAlias = Annotated[Array, MAX_SPECIES]


class Parameters(Record):
    """A `Cosmology` as compiled code sees it. A field that was left as None is -1.

    Attributes:
        nu_mass: The mass of one neutrino of each species, in eV.
        nu_count: How many neutrinos each species has; 0 if it has no mass.
    """

    h: Value
    omega_b: Value
    omega_cdm: Value
    A_s: Value
    k_pivot: Value
    T_cmb: Value
    varying_alpha: Value
    m_nu: Value
    N_eff: Value
    n_s: Value
    alpha_s: Value
    w0: Value
    wa: Value
    Omega_k: Value
    YHe: Value
    tau_reio: Value
    z_reio: Value
    nu_mass: PerSpecies
    nu_count: PerSpecies


#: The fields of `Cosmology` that are one number, in the order of its rows.
ROW_FIELDS = Parameters.FIELDS[: Parameters.FIELDS.index("nu_mass")]

_TINY = math.ulp(0.0)
_POSITIVE = ("h", "omega_b", "A_s", "k_pivot", "T_cmb", "varying_alpha")
_OPTIONAL = ("YHe", "tau_reio", "z_reio")
_NOT_NEGATIVE = ("omega_cdm", "m_nu", "N_eff", *_OPTIONAL)
_LOWEST = tuple(
    _TINY if name in _POSITIVE else 0.0 if name in _NOT_NEGATIVE else -1e300
    for name in ROW_FIELDS
)
_INDEX = {name: index for index, name in enumerate(ROW_FIELDS)}
_M_NU, _N_EFF, _SIZE = _INDEX["m_nu"], _INDEX["N_eff"], Parameters.SIZE
_LOWEST_ARRAY = np.array(_LOWEST)
# The fields that must be checked together with others.
_WITH_RULES = frozenset({"N_eff", *_OPTIONAL})
#: The fields that hold a number for each species of neutrino.
SPECIES_FIELDS = ("mass_fractions", "nu_degeneracy")
_NAMES = (*ROW_FIELDS, *SPECIES_FIELDS)


@dataclass(frozen=True, init=False, eq=False)
class Cosmology:
    """A cosmology, from keywords; the defaults are CLASS's. Any number may be an array.

    Attributes:
        h: H0 over 100 km/s/Mpc.
        omega_b: Omega_b h^2.
        omega_cdm: Omega_cdm h^2.
        n_s: The primordial tilt at ``k_pivot``.
        A_s: The primordial amplitude at ``k_pivot``.
        m_nu: The summed neutrino mass, in eV.
        w0: The equation of state of dark energy today.
        wa: Its slope, in w = w0 + wa (1 - a).
        Omega_k: The curvature; positive is open. Dark energy fills the rest.
        N_eff: All neutrinos, massive ones too, while they are relativistic.
        alpha_s: The running of the tilt.
        k_pivot: In 1/Mpc.
        T_cmb: In K.
        YHe: The helium mass fraction; by default, that of BBN.
        varying_alpha: The fine-structure constant before z = 50, over today's.
        tau_reio: The optical depth of reionisation. Give this or ``z_reio``.
        z_reio: Its redshift; 7.6711 if neither is given.
        mass_fractions: The share of ``m_nu`` in each of up to three species.
        nu_degeneracy: How many neutrinos each species has: a number, or a tuple with
            one for each species. Three equal masses are ``nu_degeneracy=3``.
        rows: The `Parameters` for compiled code, along one more, last, axis.
    """

    h: Value = 0.6781
    omega_b: Value = 0.0223828
    omega_cdm: Value = 0.1201075
    n_s: Value = 0.9660499
    A_s: Value = 2.100549e-9
    m_nu: Value = 0.0
    w0: Value = -1.0
    wa: Value = 0.0
    Omega_k: Value = 0.0
    N_eff: Value = 3.044
    alpha_s: Value = 0.0
    k_pivot: Value = 0.05
    T_cmb: Value = T_CMB
    YHe: Value | None = None
    varying_alpha: Value = 1.0
    tau_reio: Value | None = None
    z_reio: Value | None = None
    mass_fractions: tuple[Value, ...] = (1.0,)
    nu_degeneracy: Value | tuple[Value, ...] = 1.0
    rows: Array = field(init=False, repr=False)

    def __init__(self, **given: Value) -> None:
        # Only what is given is checked, which halves the cost of a new cosmology.
        own, values = vars(self), _DEFAULT_ROW.copy()
        own.update(given)
        plain = True
        for name, value in given.items():
            index = _INDEX.get(name)
            if index is None:
                if name not in SPECIES_FIELDS:
                    check_choice("parameter", name, _NAMES)
                plain = False
            elif value.__class__ is float and _LOWEST[index] <= value <= 1e300:
                values[index] = value
            elif value is not None or name not in _OPTIONAL:
                own[name] = values[index] = _checked(name, value, _LOWEST[index])
                plain = False
        if self.tau_reio is not None and self.z_reio is not None:
            raise InputError("Give tau_reio or z_reio, not both.")
        values += self._species(values[_M_NU], values[_N_EFF])
        own["rows"] = np.fromiter(values, float, _SIZE) if plain else _stack(values)

    def _species(self, m_nu: Value, n_eff: Value) -> list[Value]:
        """Return the mass of one neutrino of each species, then their numbers."""
        fractions, states = self.mass_fractions, self.nu_degeneracy
        # One plain species needs none of the checks below.
        if fractions.__class__ is tuple and len(fractions) == 1:
            share: Value = fractions[0]
            count = (
                states[0] if states.__class__ is tuple and len(states) == 1 else states
            )
            plain = share.__class__ is count.__class__ is n_eff.__class__ is float
            if plain and share == 1 and 0 < count * N_EFF_PER_MASSIVE < n_eff:
                return [m_nu / count, 0.0, 0.0, count * (m_nu > 0), 0.0, 0.0]
        if not isinstance(states, tuple):
            states = (states,) * len(fractions)
        if not 0 < len(fractions) == len(states) <= MAX_SPECIES:
            raise InputError(
                "mass_fractions and nu_degeneracy must each have one entry for each "
                f"of 1 to {MAX_SPECIES} neutrino species."
            )
        packed: list[Value] = [0.0] * (2 * MAX_SPECIES)
        total = massive = 0.0
        for i in range(len(states)):
            fraction = _checked("mass_fractions", fractions[i], 0.0)
            count = _checked("nu_degeneracy", states[i], _TINY)
            packed[i] = m_nu * fraction / count
            packed[MAX_SPECIES + i] = count * (packed[i] > 0)
            total, massive = total + fraction, massive + packed[MAX_SPECIES + i]
        if _any(abs(total - 1) > 1e-9):
            raise InputError(f"mass_fractions must add up to 1, not {total}.")
        # Three massive neutrinos are 3.0396; leave room for rounded inputs.
        if _any(massive * N_EFF_PER_MASSIVE > n_eff + 1e-3):
            raise UnphysicalError(
                f"N_eff = {np.min(n_eff):g} is impossible: the massive neutrinos alone "
                f"give {np.max(massive) * N_EFF_PER_MASSIVE:.4f}.",
                "N_eff >= the massive neutrinos' share",
            )
        return packed

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the parameters, broadcast together."""
        return self.rows.shape[:-1]

    @property
    def omega_cb(self) -> Value:
        """omega_b + omega_cdm: the omega_m of the published formulas."""
        return self.omega_b + self.omega_cdm

    def __getitem__(self, index: Any) -> "Cosmology":
        """Index the parameter axes, as one would an array."""

        def pick(value: Value) -> Value:
            if isinstance(value, tuple):
                return tuple(map(pick, value))
            return None if value is None else np.broadcast_to(value, self.shape)[index]

        return Cosmology(**{name: pick(getattr(self, name)) for name in _NAMES})

    def with_rows(self, names: Sequence[str], values: Array) -> "Cosmology":
        """Return a row of cosmologies that differ from this one, which is not a batch.

        It is the constructor's result, in a fifth of the time.

        Args:
            names: Some of the fields that are one number.
            values: Theirs, with axes (cosmology, name).
        """
        rows, usual = _changed_rows(self.rows, _places(tuple(names)), values)
        fields = vars(self).copy()
        fields.update(zip(names, values.T, strict=True), rows=rows)
        if not usual or not _WITH_RULES.isdisjoint(names):
            del fields["rows"]
            return Cosmology(**fields)
        batch = object.__new__(Cosmology)
        object.__setattr__(batch, "__dict__", fields)
        return batch

    def _identity(self) -> tuple[tuple[int, ...], bytes]:
        return self.shape, self.rows.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cosmology) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())


_DEFAULT_ROW = [
    -1.0 if name in _OPTIONAL else getattr(Cosmology, name) for name in ROW_FIELDS
]


@lru_cache(maxsize=64)
def _places(names: tuple[str, ...]) -> Array:
    return np.array([_INDEX[name] for name in names], np.intp)


@kernel
def _changed_rows(row: Array, places: Array, values: Array) -> tuple[Array, bool]:
    """Return copies of ``row`` with ``values`` at ``places``, and whether they are sound.

    They are not if a value is unphysical, or if a neutrino gains or loses all its mass.
    """
    rows, usual = np.empty((len(values), _SIZE)), True
    for b in range(len(values)):
        for j in range(_SIZE):
            rows[b, j] = row[j]
        for i, place in enumerate(places):
            rows[b, place] = values[b, i]
            usual &= _LOWEST_ARRAY[place] <= values[b, i] <= 1e300
        before, cosmo = Parameters(row), Parameters(rows[b])
        usual &= (before.m_nu > 0) == (cosmo.m_nu > 0)
        for i in range(MAX_SPECIES if before.m_nu > 0 else 0):
            cosmo.nu_mass[i] *= cosmo.m_nu / before.m_nu
    return rows, usual


def _any(condition: Value) -> bool:
    return condition if isinstance(condition, bool) else bool(condition.any())


def _checked(name: str, value: Value, lowest: float) -> Value:
    """Return ``value`` as a float or a read-only array, if it is physical."""
    if isinstance(value, float) and lowest <= value <= 1e300:
        return float(value)
    if np.asarray(value).dtype.kind not in "fiu":
        raise InputError(f"{name} must be a number or an array of them, not {value!r}.")
    array = np.array(value, dtype=float)
    good = (array >= lowest) & (array <= 1e300)
    if not good.all():
        rule = "> 0" if lowest > 0 else ">= 0" if lowest == 0 else "finite"
        raise UnphysicalError(
            f"{name} = {array[~good].flat[0]:g} is unphysical: it must be {rule}.",
            f"{name} {rule}",
        )
    array.flags.writeable = False
    return array if array.ndim else float(array)


def _stack(values: list[Value]) -> Array:
    """Broadcast ``values`` together and join them along a new last axis."""
    if np.ndarray not in map(type, values):
        return np.array(values)
    shapes = [value.shape for value in values if isinstance(value, np.ndarray)]
    try:
        rows = np.empty((*np.broadcast_shapes(*shapes), Parameters.SIZE))
    except ValueError:
        raise InputError(
            f"The parameters' shapes {sorted(set(shapes))} do not broadcast together."
        ) from None
    for index, value in enumerate(values):
        rows[..., index] = value
    return rows
