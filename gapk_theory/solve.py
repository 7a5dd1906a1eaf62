"""Find the h that gives an acoustic angle."""

import math
from collections.abc import Callable

from .errors import DomainError

_STARTS = (0.68, 1.0, 0.45, 1.6, 0.3, 2.5, 0.15)
# d ln theta / d ln h near Planck's values, for the first step.
_SLOPE = 0.19
_MAX_STEP, _TOLERANCE, _LOG_H_LIMIT = 0.7, 1e-9, 5.0


def solve_hubble(angle_of: Callable[[float], float], angle: float) -> float:
    """Return the h at which ``angle_of(h)`` is ``angle``, by secant steps in ln h.

    ``angle_of`` raises `DomainError` for an impossible h; a step there is halved.
    """

    def miss(log_h: float) -> float:
        try:
            return math.log(angle_of(math.exp(log_h)) / angle)
        except (DomainError, ValueError, ZeroDivisionError):
            return math.nan

    for start in _STARTS:
        if math.isfinite(error := miss(x := math.log(start))):
            break
    step = -error / _SLOPE
    for _ in range(80):
        if not (math.isfinite(step) and abs(x) < _LOG_H_LIMIT):
            break
        if abs(error) < _TOLERANCE:
            return math.exp(x)
        step = max(-_MAX_STEP, min(_MAX_STEP, step))
        new_error = miss(x + step)
        if not math.isfinite(new_error):
            step /= 2
        elif new_error == error:
            break
        else:
            x, error, step = x + step, new_error, step * new_error / (error - new_error)
    raise DomainError(f"No H0 gives 100 theta = {100 * angle:g}.", "a reachable theta")
