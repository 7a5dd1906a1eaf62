"""The grammar of the evolved formulas, which are stored as data.

A template has named slots. Each slot is a sum of terms, and each term is

    coefficient x product over the variables v of  v^power x (ln v)^n

with any real power, and a whole n up to `MAX_LOG_POWER`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .cosmology import Array
from .errors import InputError
from .jit import kernel
from .vector_math import exp

MAX_LOG_POWER = 4
#: {slot: [{"coefficient": c, "powers": {variable: power}, "logs": {variable: n}}]}
Formula: TypeAlias = Mapping[str, Sequence[Mapping[str, Any]]]


def pack(formula: Formula, slots: Sequence[str], variables: Sequence[str]) -> Array:
    """Return a column for each term: slot, coefficient, powers, then each n."""
    columns = []
    for slot, terms in formula.items():
        for term in terms:
            powers, logs = term.get("powers", {}), term.get("logs", {})
            if unknown := ({*powers, *logs} - {*variables}) | ({slot} - {*slots}):
                raise InputError(f"A formula has unknown names: {sorted(unknown)}.")
            if any(n not in range(MAX_LOG_POWER + 1) for n in logs.values()):
                raise InputError(f"A formula has an unsupported power of ln: {logs}.")
            columns.append(
                [slots.index(slot), term["coefficient"]]
                + [part.get(name, 0) for part in (powers, logs) for name in variables]
            )
    return np.ascontiguousarray(np.array(columns, dtype=float).T)


@kernel
def evaluate(table: Array, logs: Array, n_slots: int) -> Array:
    """Return each slot of a packed formula, given the logarithms of its variables."""
    n_variables, n_terms = (table.shape[0] - 2) // 2, table.shape[1]
    work = np.empty((2, n_terms))
    for t in range(n_terms):
        work[0, t], work[1, t] = 0.0, table[1, t]
    for v in range(n_variables):
        x = logs[v]
        for t in range(n_terms):
            work[0, t] += table[2 + v, t] * x
            n = table[2 + n_variables + v, t]
            factor = 1.0
            for order in range(MAX_LOG_POWER):
                factor *= x if n > order else 1.0
            work[1, t] *= factor
    for t in range(n_terms):
        work[1, t] *= exp(work[0, t])
    values = np.zeros(n_slots)
    for t in range(n_terms):
        values[int(table[0, t])] += work[1, t]
    return values
