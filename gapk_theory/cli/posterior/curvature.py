"""The curvature of a log-posterior, by differences along its own axes.

A first, rough matrix gives the axes and lengths of the steps for the next. So a step is the
same share of a standard deviation in every direction, however strong the degeneracies.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.errors import InputError

#: From the sampled parameters to ln of the posterior, then any derived parameters.
Posterior = Callable[[Array], Array]

_ROUNDS, _MOST_HALVINGS = 4, 8
# The errors have settled once a round changes none by more than this share.
_SETTLED = 0.02


class Priors(NamedTuple):
    """Each sampled parameter's prior: its ends, which may be infinite, and its deviation."""

    low: Array
    high: Array
    sigma: Array


class Curvature(NamedTuple):
    """A Gaussian that approximates a posterior.

    Attributes:
        covariance: Of the sampled parameters.
        slopes: The derivatives of the derived parameters; axes (derived, sampled).
        to_peak: From the point to the Gaussian's peak.
        pull: How far the Gaussian's peak is from the point, in standard deviations.
        free: The directions in which the data do not curve it, as rows of unit length in
            units of the priors' deviations. There the covariance is the priors'.
    """

    covariance: Array
    slopes: Array
    to_peak: Array
    pull: float
    free: Array

    @property
    def errors(self) -> Array:
        """The marginalised standard deviation of each sampled parameter."""
        return np.sqrt(np.diag(self.covariance))


def _differences(
    posterior: Posterior, point: Array, steps: Array, priors: Priors
) -> tuple[Array, Array] | None:
    """Return the Hessian of -ln P and all results' slopes, in units of the columns ``steps``.

    The result is None if a point is rejected. Near the end of a prior, they all move inwards.
    """
    reach = 2.001 * abs(steps).max(axis=1)
    middle = np.clip(point, priors.low + reach, priors.high - reach)
    here, count = posterior(middle), len(point)
    ahead, behind = (
        np.array([posterior(middle + s * step) for step in steps.T]) for s in (1, -1)
    )
    bends = 2 * here[0] - ahead[:, 0] - behind[:, 0]
    if not np.isfinite(bends).all():
        return None
    hessian = np.diag(bends)
    for i, j in zip(*np.triu_indices(count, 1), strict=True):
        both = steps[:, i] + steps[:, j]
        bend = 2 * here[0] - posterior(middle + both)[0] - posterior(middle - both)[0]
        hessian[i, j] = hessian[j, i] = (bend - bends[i] - bends[j]) / 2
    return (hessian, (ahead - behind).T / 2) if np.isfinite(hessian).all() else None


def _measure(
    posterior: Posterior, point: Array, steps: Array, priors: Priors
) -> Curvature:
    for _ in range(_MOST_HALVINGS):
        if found := _differences(posterior, point, steps, priors):
            break
        steps = steps / 2
    else:
        raise InputError(
            "The posterior is zero at or right beside this point: choose another with --at."
        )
    hessian, slopes = found
    # In these units a prior alone has the curvature 1, or 0 if it is uniform.
    to_steps = np.linalg.solve(steps, np.diag(priors.sigma))
    strengths, axes = np.linalg.eigh(to_steps.T @ hessian @ to_steps)
    root = priors.sigma[:, None] * axes / np.sqrt(np.maximum(strengths, 1))
    slopes = slopes @ np.linalg.inv(steps)
    pull = float(np.linalg.norm(slopes[0] @ root))
    return Curvature(
        root @ root.T,
        slopes[1:],
        root @ root.T @ slopes[0],
        pull,
        axes.T[strengths < 0.9],
    )


def _first_steps(
    posterior: Posterior, point: Array, priors: Priors, step: float
) -> Array:
    """Return a step for each parameter alone: about ``step`` deviations, with the rest fixed."""
    lengths = step * priors.sigma
    for i, unit in enumerate(np.eye(len(point))):
        for _ in range(40):
            middle = point.copy()
            middle[i] = np.clip(
                point[i],
                priors.low[i] + 1.001 * lengths[i],
                priors.high[i] - 1.001 * lengths[i],
            )
            values = [posterior(middle + n * lengths[i] * unit)[0] for n in (-1, 0, 1)]
            if np.isfinite(values).all() and abs(np.diff(values, 2)[0]) < 4 * step**2:
                break
            lengths[i] /= 3
    return np.diag(lengths)


def along_axes(
    posterior: Posterior, point: Array, priors: Priors, known: Curvature, step: float
) -> Curvature:
    """Measure the curvature with steps along the axes of one that is ``known``.

    Args:
        posterior, point, priors, step: As for `curvature`.
        known: An earlier measurement.
    """
    errors = known.errors
    variances, axes = np.linalg.eigh(known.covariance / np.outer(errors, errors))
    steps = step * errors[:, None] * axes * np.sqrt(np.maximum(variances, 1e-14))
    return _measure(posterior, point, steps, priors)


def curvature(
    posterior: Posterior, point: Array, priors: Priors, step: float
) -> Curvature:
    """Return the Gaussian that has a posterior's second derivatives.

    Args:
        posterior: The function.
        point: Where to differentiate it.
        priors: Those of the sampled parameters.
        step: Of the differences, in standard deviations.
    """
    found = _measure(
        posterior, point, _first_steps(posterior, point, priors, step), priors
    )
    for _ in range(_ROUNDS):
        before, found = found, along_axes(posterior, point, priors, found, step)
        if abs(found.errors / before.errors - 1).max() < _SETTLED:
            break
    return found
