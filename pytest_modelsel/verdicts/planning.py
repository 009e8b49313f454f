"""Limits that a new sample will show, worked out from a pilot sample."""

import bisect
import math
from functools import lru_cache

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.verdicts.betting import lower_bound, shows_share
from pytest_modelsel.verdicts.question import Question
from pytest_modelsel.verdicts.stopping import Monitor


def safe_limit(question: Question, pilot: Floats, upper: bool, budget: int, doubt: float) -> float:
    """An upper or lower limit that `budget` new values show, except with probability `doubt`.

    The limit is infinite if the pilot supports none.
    """
    sign, n = (1 if upper else -1), len(pilot)
    if question.quantile is not None:
        wanted = question.quantile if upper else 1 - question.quantile

        def enough(within: int) -> bool:
            counts = np.array([within, n - within], dtype=float)
            return _safe_share(np.array([1.0, 0]), counts, budget, doubt, question.risk) >= wanted

        within = bisect.bisect_left(range(n + 1), True, key=enough)
        return sign * (float(np.sort(sign * pilot)[within - 1]) if within <= n else math.inf)
    best, worst = question.support[::sign]
    shares = ((pilot - worst) / (best - worst)).clip(0, 1)
    share = _safe_share(shares, np.ones(n), budget, doubt, question.risk)
    return worst + share * (best - worst) if share > 1e-6 else sign * math.inf


def _safe_share(values: Floats, counts: Floats, budget: int, doubt: float, risk: float) -> float:
    """Step down three times: to the least plausible mean of the population; from there to the
    least plausible mean of a new sample; and from there to the bound that such a sample shows.
    """
    total = float(values @ counts)
    mean = lower_bound(values, counts, doubt / 2)
    for level in (doubt / 2, risk) if total else ():
        # The mean is lowered in the way that is hardest to judge: by adding the worst value.
        kept = counts * mean / total
        mean = lower_bound(np.append(values, 0), budget * np.append(kept, 1 - kept.sum()), level)
    return mean


@lru_cache
def values_for_nominal(question: Question, most: int) -> int | None:
    """How many yes/no values, with their mean at the limit, nearly always show it within its slack.

    None if `most` are too few. The chance of a false no takes up nearly all of the promised 1%,
    so only one run in a thousand may be left undecided, by all the questions together.
    """
    from scipy.stats import binom

    (limit,) = Monitor(question).limits
    n = 100
    while n <= most:
        hits = np.array([binom.ppf(0.001 / question.among, n, limit.needs())])
        if shows_share(hits, n, limit.needs(question.slack), question.risk)[0]:
            return n
        n += n // 10
    return None
