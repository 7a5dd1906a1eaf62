"""The CLASS runs from which the shipped coefficients are fitted and tested."""

from .boxes import BOXES
from .runs import Sample

#: Most runs stop at this wavenumber; the few that reach the domain's end cost 8 times
#: as much.
K_MAX, K_MAX_DEEP = 10.0, 110.0


def _samples(role: str, *rows: tuple[str, int, float]) -> dict[str, Sample]:
    samples = {}
    for box, size, k_max in rows:
        name = f"{box}_deep" if k_max == K_MAX_DEEP else box
        samples[name] = Sample(f"{role}_{name}", BOXES[box], size, k_max)
    return samples


TRAINING = _samples(
    "train",
    ("horizon", 600, 0),
    ("horizon_log", 1200, 0),
    ("horizon_early", 200, 0),
    ("paper", 60, K_MAX),
    ("survey", 150, K_MAX),
    ("wide", 450, K_MAX),
    ("domain", 1000, K_MAX),
    ("domain", 70, K_MAX_DEEP),
    ("survey", 6, K_MAX_DEEP),
)
TESTING = _samples(
    "test",
    ("horizon", 300, 0),
    ("horizon_log", 300, 0),
    ("horizon_early", 50, 0),
    ("paper", 60, K_MAX),
    ("survey", 80, K_MAX),
    ("wide", 120, K_MAX),
    ("domain", 150, K_MAX),
    ("domain", 16, K_MAX_DEEP),
)
