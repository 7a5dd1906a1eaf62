"""Time things side by side: in turns, by the processor time they use."""

import time
from collections.abc import Callable, Mapping


def side_by_side(
    calls: Mapping[str, Callable[[int], object]],
    rounds: int = 5,
    seconds: float = 0.15,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Return the seconds for each call: the best of some rounds' means.

    Each call is given a counter, so that it can take a new point every time.
    """
    best, counter = dict.fromkeys(calls, float("inf")), 0
    for call in calls.values():
        call(counter)
    for _ in range(rounds):
        for name, call in calls.items():
            start, first = clock(), counter
            while counter == first or clock() - start < seconds:
                # Reading the clock takes a microsecond, so it is read ever less often.
                for _ in range(1 + (counter - first) // 4):
                    counter += 1
                    call(counter)
            spent = clock() - start
            best[name] = min(best[name], spent / (counter - first))
    return best
