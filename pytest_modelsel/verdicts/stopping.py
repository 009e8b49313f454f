"""Watching values arrive, to stop at the first that settles a question.

Bounds cost time in proportion to the sample, so running sums say when they are worth computing.
"""

import math
from collections.abc import Callable

import numpy as np

from pytest_modelsel.verdicts import asymptotic
from pytest_modelsel.verdicts.betting import Wager
from pytest_modelsel.verdicts.question import Question

#: No question is settled on fewer values.
FIRST = 10


class Monitor:
    """Takes a question's values one at a time, in constant time for each.

    Examples
    --------
    >>> monitor = Monitor(Question(high=0.1, support=(0, 1)))
    >>> while not monitor.settled_by(0.0):
    ...     pass
    >>> len(monitor.values)
    54
    """

    def __init__(self, question: Question) -> None:
        self.question = question
        self.values: list[float] = []
        self._first = FIRST if question.exact else asymptotic.FIRST
        self._promising = _betting(question) if question.exact else _Moments(question).promising

    def settled_by(self, value: float) -> bool:
        """Take the next value, and say whether the values so far settle the question."""
        self.values.append(value)
        if not self._promising(value) or len(self.values) < self._first:
            return False
        return self.question.outcome(*self.question.bounds(np.array(self.values))) != "undecided"


def _betting(question: Question) -> Callable[[float], bool]:
    sides = []
    for limit, sign in ((question.low, 1), (question.high, -1)):
        # A limit at the edge of the support holds by itself, and no bet could show that.
        if math.isfinite(limit) and limit != question.support[::sign][0]:
            support, mean = _as_share(question, limit, sign)
            wagers = Wager(mean, question.risk), Wager(1 - mean, question.refuting_risk)
            sides.append((support, *wagers))

    def promising(value: float) -> bool:
        shown, refuted = True, False
        for support, showing, refuting in sides:
            share = support(value)
            shown &= showing.wins(share)
            refuted |= refuting.wins(1 - share)
        return shown or refuted

    return promising


def _as_share(
    question: Question, limit: float, sign: int
) -> tuple[Callable[[float], float], float]:
    """Restate one limit as: the mean of this function, which lies in [0, 1], is at least that."""
    if question.quantile is not None:
        share = 1 - question.quantile if sign > 0 else question.quantile
        return lambda value: float(sign * value >= sign * limit), share
    worst, best = question.support[::sign]
    return lambda value: (value - worst) / (best - worst), (limit - worst) / (best - worst)


class _Moments:
    """Welford's running mean and variance, with the extremes."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.n = 0
        self.mean = self.squares = 0.0
        self.least, self.most = math.inf, -math.inf

    def promising(self, value: float) -> bool:
        self.n += 1
        step = value - self.mean
        self.mean += step / self.n
        self.squares += step * (value - self.mean)
        self.least, self.most = min(self.least, value), max(self.most, value)
        if self.n < asymptotic.FIRST:
            return False
        q, sd = self.question, math.sqrt(self.squares / (self.n - 1))

        def bounds(risk: float) -> tuple[float, float]:
            below = asymptotic.reach(self.n, sd, self.mean - self.least, risk)
            above = asymptotic.reach(self.n, sd, self.most - self.mean, risk)
            return max(self.mean - below, q.support[0]), min(self.mean + above, q.support[1])

        if q.low <= self.mean <= q.high:
            return q.outcome(*bounds(q.risk)) == "pass"
        return q.outcome(*bounds(q.refuting_risk)) == "fail"
