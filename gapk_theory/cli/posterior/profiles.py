"""The profile of a posterior in one parameter."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ...core.arrays import Array
from ...core.errors import InputError
from .curvature import Priors
from .gaussian import Gaussian
from .peak import minimum, model_of

# The minimiser starts this many conditional deviations around its guess.
_SCATTER = 0.1


class Slice(NamedTuple):
    """One minimisation.

    Attributes:
        info: The input, with the profiled parameter fixed and the others' starts set.
        covariance: That of the others.
    """

    info: Mapping[str, Any]
    covariance: Array


def slice_at(
    info: Mapping[str, Any],
    params: Mapping[str, Any],
    found: Gaussian,
    priors: Priors,
    name: str,
    value: float,
) -> Slice:
    """Fix a parameter, and start the others where the Gaussian puts their best fit.

    Args:
        info: The user's input.
        params: Its parameters, with those that its likelihoods bring.
        found: The posterior's Gaussian at the best fit.
        priors: Those of the sampled parameters.
        name, value: What to fix.
    """
    whole, fixed = found.sampled.covariance, found.names.index(name)
    others = [i for i in range(len(whole)) if i != fixed]
    follows = whole[others, fixed] / whole[fixed, fixed]
    covariance = whole[np.ix_(others, others)] - np.outer(follows, whole[fixed, others])
    spread = _SCATTER / np.sqrt(np.diag(np.linalg.inv(covariance)))
    guess = found.point[others] + follows * (value - found.point[fixed])
    guess = np.clip(
        guess, priors.low[others] + 2 * spread, priors.high[others] - 2 * spread
    )
    kept = {
        key: v for key, v in params[name].items() if key in ("drop", "latex", "renames")
    }
    changed = {name: kept | {"value": float(value)}}
    for i, middle, width in zip(others, guess.tolist(), spread.tolist(), strict=True):
        start = {"min": middle - width, "max": middle + width}
        changed[found.names[i]] = params[found.names[i]] | {"ref": start}
    return Slice(
        {**info, "params": {**(info.get("params") or {}), **changed}}, covariance
    )


def least_chi2(job: Slice) -> tuple[float, str]:
    """Return -2 ln of the highest posterior in a ``job``; or NaN, and why there is none."""
    try:
        model = model_of(job.info)
        if len(job.covariance):
            return minimum(model, job.covariance).chi2, ""
        return -2 * model.logposterior([]).logpost, ""
    except InputError as error:
        return np.nan, str(error)


def interval(values: Array, change: Array, level: float) -> tuple[float, float]:
    """Return the ends of the range where a profile is below a ``level``.

    Args:
        values: The ascending values of the parameter.
        change: The change in chi2 at each.
        level: Such as 1, for 68%. An end that the profile does not reach is NaN.
    """
    fine = np.linspace(values[0], values[-1], 4001)
    inside = np.flatnonzero(CubicSpline(values, change)(fine) < level)
    if not len(inside):
        return np.nan, np.nan
    return (
        fine[inside[0]] if inside[0] else np.nan,
        fine[inside[-1]] if inside[-1] < len(fine) - 1 else np.nan,
    )
