"""The Gaussian that approximates a Cobaya model's posterior."""

from typing import NamedTuple

import numpy as np
from cobaya.model import Model

from ...core.arrays import Array
from .curvature import Curvature, Posterior, Priors, along_axes, curvature
from .peak import minimum

#: The usual step of the differences, in standard deviations.
STEP = 0.1
# The minimiser's best fit is refined, so many times at most, while it is this many standard
# deviations from the peak.
_REFINEMENTS, _OFF_PEAK = 3, 0.01


def priors_of(model: Model) -> Priors:
    """Return the priors of the sampled parameters of ``model``."""
    low, high = np.transpose([prior.support() for prior in model.prior.pdf])
    sigma = np.array([prior.std() for prior in model.prior.pdf])
    quartiles = np.array([np.ptp(prior.interval(0.5)) for prior in model.prior.pdf])
    return Priors(low, high, np.where(np.isfinite(sigma), sigma, quartiles))


def posterior_of(model: Model) -> Posterior:
    """Return ln of the posterior of ``model``, followed by its derived parameters."""
    count = len(model.parameterization.derived_params())

    def posterior(point: Array) -> Array:
        result = model.logposterior(point)
        known = np.isfinite(result.logpost)
        return np.array(
            [result.logpost, *(result.derived if known else [np.nan] * count)], float
        )

    return posterior


class Gaussian(NamedTuple):
    """A posterior's curvature at a point.

    Attributes:
        names: The sampled parameters, then the derived ones that vary.
        point: Their values.
        covariance: Theirs.
        sampled: The curvature in the sampled ones alone.
        change: The share by which each of their errors changes when the step is halved.
    """

    names: list[str]
    point: Array
    covariance: Array
    sampled: Curvature
    change: Array


def gaussian_of(
    model: Model, point: Array | None = None, step: float = STEP
) -> Gaussian:
    """Measure a posterior's curvature.

    Args:
        model: Cobaya's.
        point: Where; by default, at the best fit.
        step: Of the differences, in standard deviations.
    """
    posterior, priors, at_best = posterior_of(model), priors_of(model), point is None
    if point is None:
        point = minimum(model).point
    found = curvature(posterior, point, priors, step)
    for _ in range(_REFINEMENTS * at_best):
        if found.pull < _OFF_PEAK:
            break
        # Near the peak Newton's step serves; further off, the minimiser now knows the curvature.
        newton = np.clip(point + found.to_peak, priors.low, priors.high)
        better = newton if found.pull < 0.3 else minimum(model, found.covariance).point
        if not posterior(better)[0] > posterior(point)[0] + _OFF_PEAK**2 / 4:
            break
        point, found = better, along_axes(posterior, better, priors, found, step)
    halved = along_axes(posterior, point, priors, found, step / 2)
    derived = model.parameterization.derived_params()
    # A chi2 has no slope at the best fit, and so no Gaussian error.
    kept = [
        i
        for i, name in enumerate(derived)
        if not name.startswith("chi2")
        and np.isfinite(found.slopes[i]).all()
        and found.slopes[i].any()
    ]
    slopes = np.vstack([np.eye(len(point)), found.slopes[kept]])
    return Gaussian(
        [*model.parameterization.sampled_params(), *([*derived][i] for i in kept)],
        np.r_[point, posterior(point)[1:][kept]],
        slopes @ found.covariance @ slopes.T,
        found,
        abs(halved.errors / found.errors - 1),
    )
