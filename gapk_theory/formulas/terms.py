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
from ..core.jit import inline, kernel
from ..core.lanes import WIDTH, Lanes, if_above
from ..core.rows import read_some, write
from ..core.vector_math import exp

MAX_LOG_POWER = 4
#: {slot: [{"coefficient": c, "powers": {variable: power}, "logs": {variable: n}}]}
Formula: TypeAlias = Mapping[str, Sequence[Mapping[str, Any]]]
# The rows of a packed formula, which has a column for each term. From `_POWERS` on, each
# variable has two: its power, and that of its logarithm.
_COEFFICIENT, _SLOT, _POWERS = range(3)


def pack(formula: Formula, slots: Sequence[str], variables: Sequence[str]) -> Array:
    """Pack a stored formula for `evaluate`.

    Args:
        formula: The terms of some or all of the slots.
        slots: The template's slots, in the order in which they are returned.
        variables: Its variables, in the order in which they are given.

    Returns:
        A column for each term.
    """
    columns = []
    for slot, terms in formula.items():
        for term in terms:
            powers, logs = term.get("powers", {}), term.get("logs", {})
            if unknown := ({*powers, *logs} - {*variables}) | ({slot} - {*slots}):
                raise InputError(f"A formula has unknown names: {sorted(unknown)}.")
            if any(n not in range(MAX_LOG_POWER + 1) for n in logs.values()):
                raise InputError(f"A formula has an unsupported power of ln: {logs}.")
            own = [each.get(name, 0) for name in variables for each in (powers, logs)]
            columns.append([term["coefficient"], slots.index(slot), *own])
    table = np.array(columns, float).reshape(-1, _POWERS + 2 * len(variables))
    return table.T.copy()


def listing(formula: Formula, slots: Sequence[str], variables: Sequence[str]) -> Array:
    """Return a formula's numbers as a set's label hashes them, which must never change.

    Args:
        formula, slots, variables: As for `pack`.

    Returns:
        For each factor of each term: its variable, its power and that of its logarithm; then
        the slot and the coefficient if it ends the term, and otherwise -1 and 0.
    """
    rows = []
    for slot, terms in formula.items():
        for term in terms:
            powers, logs = term.get("powers", {}), term.get("logs", {})
            # A constant is written as the first variable to the power 0.
            for name in sorted({*powers, *logs}) or variables[:1]:
                own = variables.index(name), powers.get(name, 0), logs.get(name, 0)
                rows.append([*own, -1, 0])
            rows[-1][-2:] = slots.index(slot), term["coefficient"]
    return np.array(rows, float)


@kernel
def logarithms(values: tuple[float, ...]) -> Array:
    """Return the logarithms of the variables' ``values``, as `evaluate` takes them."""
    logs = np.empty(len(values))
    for i in range(len(values)):
        logs[i] = math.log(values[i])
    return logs


@inline
def _terms(table: Array, logs: Array, first: int) -> Lanes:
    """Return the values of the terms from the ``first`` on."""
    product = read_some(table, (_COEFFICIENT, first), WIDTH)
    exponent = 0 * product
    for v in range((len(table) - _POWERS) // 2):
        power = read_some(table, (_POWERS + 2 * v, first), WIDTH)
        log_power = read_some(table, (_POWERS + 2 * v + 1, first), WIDTH)
        # A variable that a term does not have may be NaN.
        exponent += if_above(abs(power), 0.0, power * logs[v], 0.0)
        for n in range(MAX_LOG_POWER):
            product = if_above(log_power, n, product * logs[v], product)
    return product * exp(exponent)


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
    # The terms wait behind the slots, since a second array would cost as much as ten.
    values, count, total = np.empty(n_slots + WIDTH), table.shape[1], 0.0
    for slot in range(n_slots):
        values[slot] = 0.0
    for first in range(0, count, WIDTH):
        write(values, n_slots, _terms(table, logs, first))
        for t in range(first, min(first + WIDTH, count)):
            total += values[np.uint32(n_slots + t - first)]
            if t + 1 == count or table[_SLOT, t + 1] != table[_SLOT, t]:
                values[np.uint32(table[_SLOT, t])], total = total, 0.0
    return values[:n_slots]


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
