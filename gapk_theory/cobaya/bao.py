"""Let Cobaya's own BAO likelihoods ask for all their redshifts at once.

They ask row by row, which takes three quarters of a step once the theory is fast. Their
own formulas, data and covariance are still what is evaluated, as they are at each step.
"""

import math
from typing import Any

import numpy as np
from cobaya.likelihoods.base_classes import BAO

from .internals import table_contents


class _RowsTogether:
    """Stands in for `BAO.logp`, for as long as it is known to give the same value."""

    def __init__(self, likelihood: Any) -> None:
        self._likelihood = likelihood
        self._checked_on: Any = None

    def _group(self) -> None:
        data = self._likelihood.data
        z, kinds = data["z"].to_numpy(dtype=float), data["observable"].to_numpy()
        self._observed = data["value"].to_numpy(dtype=float, copy=True)
        self._groups = [
            (np.flatnonzero(kinds == kind), z[kinds == kind], kind)
            for kind in sorted(set(kinds))
        ]

    def _grouped_logp(self) -> float:
        likelihood, miss = self._likelihood, -self._observed
        for rows, z, kind in self._groups:
            miss[rows] += likelihood.theory_fun(z, kind)
        return -0.5 * miss.dot(likelihood.invcov).dot(miss)

    def __call__(self, **parameters: Any) -> float:
        likelihood = self._likelihood
        # A script may edit the table between steps, to make a mock or to drop a row.
        contents = table_contents(likelihood.data), likelihood.logpdf
        if "theory_fun" in vars(likelihood):
            return BAO.logp(likelihood, **parameters)
        if contents == self._checked_on:
            return self._grouped_logp()
        self._group()
        reference = BAO.logp(likelihood, **parameters)
        if math.isclose(self._grouped_logp(), reference, rel_tol=1e-9, abs_tol=1e-12):
            self._checked_on = contents
        else:
            del likelihood.logp
        return reference


def speed_up(likelihood: Any) -> None:
    """Group the rows of a Gaussian BAO ``likelihood``, unless a subclass has changed it."""
    if (
        isinstance(likelihood, BAO)
        and type(likelihood).logp is BAO.logp
        and type(likelihood).theory_fun is BAO.theory_fun
        and "logp" not in vars(likelihood)
        and hasattr(likelihood, "invcov")
        and not likelihood.is_debug()
    ):
        likelihood.logp = _RowsTogether(likelihood)
