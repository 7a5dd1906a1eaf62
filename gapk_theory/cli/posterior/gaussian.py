"""The Gaussian that approximates a Cobaya model's posterior."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from cobaya.model import Model

from ...core.arrays import Array
from .curvature import Curvature, Posterior, Priors, along_axes, curvature
from .peak import minimum

#: The steps that are tried, in standard deviations. The long one strides over the stairs of a
#: tabulated likelihood, such as Planck's low-l EE, and over a theory's numerical noise.
STEPS = (0.1, 1.5)
#: An error is unstable if half the step changes it by more than this share.
STABLE = 0.1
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
        step: That of the differences, in standard deviations.
        change: The share by which each of their errors changes when the step is halved.
    """

    names: list[str]
    point: Array
    covariance: Array
    sampled: Curvature
    step: float
    change: Array


def gaussian_of(
    model: Model, point: Array | None = None, steps: Sequence[float] = STEPS
) -> Gaussian:
    """Measure a posterior's curvature.

    Args:
        model: Cobaya's.
        point: Where; by default, at the best fit.
        steps: Of the differences, in standard deviations. The first that gives a stable and
            regular matrix is used; failing that, the most nearly stable.
    """
    start, tried = minimum(model).point if point is None else point, []
    for step in steps:
        found = _with_step(model, start, step, at_best=point is None)
        if found.change.max() <= STABLE and not len(found.sampled.free):
            return found
        tried.append(found)
    return min(tried, key=lambda found: max(found.change.max(), STABLE))


def _with_step(model: Model, point: Array, step: float, at_best: bool) -> Gaussian:
    posterior, priors = posterior_of(model), priors_of(model)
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
        step,
        abs(halved.errors / found.errors - 1),
    )
