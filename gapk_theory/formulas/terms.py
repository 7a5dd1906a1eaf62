"""The grammar of the evolved formulas, which are stored as data.

A template has named slots. Each slot is a sum of terms, and each term is

    coefficient x product over the variables v of  v^power x (ln v)^n

with any real power, and a whole n up to `MAX_LOG_POWER`.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.jit import kernel
from ..core.lanes import WIDTH
from ..core.records import Record
from ..core.rows import read_some, write_some
from ..core.vector_math import exp

MAX_LOG_POWER = 4
#: {slot: [{"coefficient": c, "powers": {variable: power}, "logs": {variable: n}}]}
Formula: TypeAlias = Mapping[str, Sequence[Mapping[str, Any]]]
_NOT_LAST = -1


class Factor(Record):
    """A row of a packed formula: one factor v^power (ln v)^log_power of a term.

    Attributes:
        variable: The index of v.
        slot: For a term's last factor, the index of the term's slot; otherwise -1.
        coefficient: For a term's last factor, the term's coefficient.
    """

    variable: float
    power: float
    log_power: float
    slot: float
    coefficient: float


def pack(formula: Formula, slots: Sequence[str], variables: Sequence[str]) -> Array:
    """Pack a stored formula for `evaluate`.

    Args:
        formula: The terms of some or all of the slots.
        slots: The template's slots, in the order in which they are returned.
        variables: Its variables, in the order in which they are given.

    Returns:
        A `Factor` row for each factor of each term.
    """
    rows = []
    for slot, terms in formula.items():
        for term in terms:
            powers, logs = term.get("powers", {}), term.get("logs", {})
            if unknown := ({*powers, *logs} - {*variables}) | ({slot} - {*slots}):
                raise InputError(f"A formula has unknown names: {sorted(unknown)}.")
            if any(n not in range(MAX_LOG_POWER + 1) for n in logs.values()):
                raise InputError(f"A formula has an unsupported power of ln: {logs}.")
            # A constant is written as the first variable to the power 0.
            names = sorted({*powers, *logs}) or variables[:1]
            endings = [(_NOT_LAST, 0)] * (len(names) - 1)
            endings.append((slots.index(slot), term["coefficient"]))
            rows += [
                (variables.index(name), powers.get(name, 0), logs.get(name, 0), *ending)
                for name, ending in zip(names, endings, strict=True)
            ]
    return np.array(rows, dtype=float).reshape(-1, Factor.SIZE)


@kernel
def logarithms(values: tuple[float, ...]) -> Array:
    """Return the logarithms of the variables' ``values``, as `evaluate` takes them."""
    logs = np.empty(len(values))
    for i in range(len(values)):
        logs[i] = math.log(values[i])
    return logs


# The rows of the scratch array of `evaluate`, which is one array because each new one
# costs as much as ten terms. Row `_LOG_POWERS` + n holds (ln v)^n of each variable.
_EXPONENTS, _VALUES, _SLOTS, _LOG_POWERS = range(4)


@kernel
def evaluate(table: Array, logs: Array, n_slots: int) -> Array:
    """Evaluate a formula.

    Args:
        table: The result of `pack`.
        logs: The logarithm of each variable.
        n_slots: The number of slots in the template.

    Returns:
        The value of each slot; 0 for one with no terms.
    """
    work = np.empty((_LOG_POWERS + MAX_LOG_POWER + 1, max(len(table), len(logs))))
    for v in range(len(logs)):
        work[_LOG_POWERS, v] = 1.0
        for n in range(_LOG_POWERS, _LOG_POWERS + MAX_LOG_POWER):
            work[n + 1, v] = work[n, v] * logs[v]
    # Unsigned indices spare Numba's test for negative ones.
    terms = np.uint32(0)
    exponent, product = 0.0, 1.0
    for i in range(len(table)):
        factor = Factor(table[i])
        variable = np.uint32(factor.variable)
        exponent += factor.power * logs[variable]
        product *= work[np.uint32(_LOG_POWERS + factor.log_power), variable]
        if factor.slot >= 0:
            work[_EXPONENTS, terms] = exponent
            work[_VALUES, terms] = product * factor.coefficient
            work[_SLOTS, terms] = factor.slot
            terms = np.uint32(terms + 1)
            exponent, product = 0.0, 1.0
    exponents = work[_EXPONENTS, :terms]
    for t in range(0, terms, WIDTH):
        write_some(exponents, t, exp(read_some(exponents, t, WIDTH)))
    values, total = np.empty(n_slots), 0.0
    for slot in range(n_slots):
        values[slot] = 0.0
    for t in range(terms):
        total += work[_VALUES, t] * exponents[t]
        if t + 1 == terms or work[_SLOTS, t + 1] != work[_SLOTS, t]:
            values[np.uint32(work[_SLOTS, t])] = total
            total = 0.0
    return values


@kernel
def evaluate_each(table: Array, logs: Array, n_slots: int) -> Array:
    """Apply `evaluate` to each row of ``logs``; the result has axes (row, slot).

    Args:
        table: The result of `pack`.
        logs: The logarithms of the variables, with axes (row, variable).
        n_slots: The number of slots in the template.
    """
    values = np.empty((len(logs), n_slots))
    for row in range(len(logs)):
        slots = evaluate(table, logs[row], n_slots)
        for slot in range(n_slots):
            values[row, slot] = slots[slot]
    return values
