"""Read real CLASS and CAMB by our names, and carry their results into other gravities."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline

from ...core.arrays import Array
from ...core.errors import InputError
from ...engine.derived import DERIVED
from ...engine.epochs import helium
from ...engine.inputs import Inputs
from ...engine.point import Point
from ...formulas.thermal import in_class_bbn_table

#: From a name to the real code's value, or NaN if the code has none.
Reader = Callable[[str], float]

#: What a code may lack, from what both have.
_DEFINITIONS: dict[str, Callable[[Reader], float]] = {
    "S8": lambda get: get("sigma8") * math.sqrt(get("omegam") / 0.3),
    "omega_m": lambda get: get("omegam") * get("h") ** 2,
    "omega_b": lambda get: get("omegab") * get("h") ** 2,
    "omega_cdm": lambda get: get("omegac") * get("h") ** 2,
    "ln_A_s_1e10": lambda get: math.log(1e10 * get("As")),
    "a_eq": lambda get: 1 / (1 + get("zeq")),
}
#: Names whose definition follows the dialect, and the other code's name for each.
_COUNTERPARTS = {"omegam": "Omega_m", "Omega_m": "omegam", "z_eq": "zeq"}
#: Twice the last digit of the coarsest BBN table, for helium and deuterium. The codes'
#: splines pass through the rounding errors, which can reach 0.2 sigma of a posterior.
#: Our formulas are smooth, so a difference below this is not theirs.
_TABLE_ROUNDING = {"YHe": 2e-5, "Y_p": 2e-5, "DH": 2e-8}


def require(code: str) -> None:
    """Raise `InputError` unless the package ``code`` is installed."""
    if not find_spec(code):
        raise InputError(f"This input is written for {code}: pip install {code}.")


def class_helium(inputs: Inputs, point: Point) -> dict[str, float | str]:
    """Return what CLASS needs beside the ``inputs`` to run at ``point``.

    Beyond its BBN table it fails unless it is given YHe, so there it is given ours.
    """
    if "YHe" in inputs.varying_keys or inputs.fixed.get("YHe") is not None:
        return {}
    cosmo = point.cosmo
    tabulated = in_class_bbn_table({"omega_b": cosmo.omega_b, "N_eff": cosmo.N_eff})
    return {"YHe": "BBN" if tabulated else float(helium(point))}


def needs_spectrum(names: Iterable[str]) -> bool:
    """Tell whether any of these ``names`` of derived parameters comes from P(k)."""
    return any(re.match("sigma8|S_?8", name) for name in names)


def _number(owners: Sequence[Any], attributes: Sequence[str]) -> float:
    """Return the first of these numbers, or methods of nothing, that an owner has."""
    for owner in owners:
        for attribute in attributes:
            # Both codes raise errors of their own for what they have not computed.
            with suppress(Exception):
                value = getattr(owner, attribute)
                return float(value() if callable(value) else value)
    return math.nan


def read_class(code: Any, name: str) -> float:
    """Return the derived parameter ``name`` of a computed classy ``code``, or NaN."""
    with suppress(Exception):
        return float(code.get_current_derived_parameters([name])[name])
    return _number([code], [name])


def read_camb(results: Any, predictor: Any, name: str) -> float:
    """Return a derived parameter of a ``camb.CAMBdata``, or NaN.

    Args:
        results: The ``CAMBdata``.
        predictor: The run's ``camb.bbn`` table, which the results do not keep.
        name: CAMB's.
    """
    if name in (derived := results.get_derived_params()):
        return derived[name]
    given = results.Params
    given.bbn_predictor = predictor
    attribute = {"sigma8": "sigma8_0", "tau": "optical_depth"}.get(name, name)
    owners = [results, given, given.InitPower, given.DarkEnergy, given.Reion]
    return _number(owners, [attribute, f"get_{attribute}"])


def _spellings(name: str, inputs: Inputs) -> list[str]:
    function, same = inputs.derived(name), [name]
    for other in DERIVED:
        with suppress(InputError):  # A run's settings may rule some names out.
            same += [other] * (inputs.derived(other) is function)
    return [*same, _COUNTERPARTS.get(name, name)]


def _look_up(name: str, read: Reader, inputs: Inputs) -> float:
    spellings = _spellings(name, inputs)
    for value in map(read, spellings):
        if not math.isnan(value):
            return value
    for other in _DEFINITIONS.keys() & spellings:
        return _DEFINITIONS[other](lambda part: _look_up(part, read, inputs))
    return math.nan


def real_value(name: str, ours: float, read: Reader, inputs: Inputs) -> float:
    """Return the real code's value of one of our derived parameters, or NaN.

    Args:
        name: Any of our spellings.
        ours: Our value in GR. It stands if the code's differs only by a table's rounding.
        read: Gives the code's value for a name of its own.
        inputs: The run's, which decide the names that mean the same.
    """
    value = _look_up(name, read, inputs)
    rounding = max(_TABLE_ROUNDING.get(n, 0.0) for n in _spellings(name, inputs))
    return ours if abs(value - ours) < rounding else value


def corrected(modified: Any, real: Any, plain: Any) -> Any:
    """Return our result in modified gravity, times the real code's over ours in GR.

    Args:
        modified: Ours in modified gravity. Of a tuple, only the last item is corrected.
        real: The real code's, in GR.
        plain: Ours in GR. Where it is 0, the result is ``real``.
    """
    if isinstance(modified, tuple):
        return (*modified[:-1], corrected(modified[-1], real[-1], plain[-1]))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(plain == 0, real, modified * np.divide(real, plain))[()]


def corrected_grid(modified: Any, real: Any, plain: Any) -> tuple[Array, Array, Array]:
    """Do `corrected` for Cobaya's (k, z, P), where the real code has another grid.

    Args:
        modified: Our (k, z, P) in modified gravity. The result is on its grid.
        real: The real code's, in GR.
        plain: Ours in GR, on the grid of ``modified``.
    """
    k, z, power = modified
    real_k, real_z, real_power = real
    inside = (k[0] <= real_k) & (real_k <= k[-1])
    rows = [np.abs(z - redshift).argmin() for redshift in real_z]
    shared = np.isclose(z[rows], real_z, rtol=0, atol=1e-6)
    ours = make_interp_spline(np.log(k), np.log(abs(plain[2][rows])), axis=1)
    ratios = abs(real_power[:, inside]) / np.exp(ours(np.log(real_k[inside])))
    # The ratio is near 1 and smooth, so straight lines between its nodes will do.
    on_k = np.array([np.interp(k, real_k[inside], row) for row in ratios[shared]])
    on_grid = np.array([np.interp(z, real_z[shared], column) for column in on_k.T]).T
    return k, z, power * on_grid
