"""What the benchmarks share: interleaved timing, and the form of a result."""

import statistics
import time
from collections.abc import Callable

#: What was measured, beside what, the figure, and its target.
Row = tuple[str, str, float, str]


def ratio(
    first: Callable[[], object],
    second: Callable[[], object],
    rounds: int = 7,
    clock: Callable[[], float] = time.process_time,
) -> float:
    """The median time of `first` over that of `second`, taking turns so that both meet one load."""

    def seconds(work: Callable[[], object]) -> float:
        start = clock()
        work()
        return clock() - start

    first(), second()
    return statistics.median(seconds(first) / seconds(second) for _ in range(rounds))
