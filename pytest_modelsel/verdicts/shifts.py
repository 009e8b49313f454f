"""Whether a quantile has moved between two paired samples."""

from functools import cache

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.verdicts.betting import lower_bound
from pytest_modelsel.verdicts.question import Question


def least_rise(now: Floats, then: Floats, quantile: float, risk: float) -> float:
    """A lower bound for how far the share of `now` above the true quantile of `then` exceeds
    ``1 - quantile``. If it is positive, the quantile has risen.

    That true quantile is unknown, and an estimate of it from the same values would tilt the test.
    So half of the risk goes on bounding it, and the worst case within the bounds counts.
    """

    @cache
    def least(*counts: int) -> float:
        values = np.linspace(0, 1, len(counts))
        return lower_bound(values, np.array(counts, dtype=float), risk / 4)

    def bound(threshold: float) -> float:
        above = (now > threshold).astype(int)
        paired = np.bincount(above - (then >= threshold) + 1, minlength=3)
        # Pairing is the sharper test, except where many old values tie at the threshold.
        alone = least(*np.bincount(above, minlength=2).tolist()) - (1 - quantile)
        return max(2 * least(*paired.tolist()) - 1, alone)

    low, high = Question(quantile=quantile, risk=risk / 4).bounds(then)
    return min(map(bound, np.unique(np.concatenate([now, then, [low, high]]).clip(low, high))))
