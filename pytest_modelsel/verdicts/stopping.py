"""Watching values arrive, to stop at the first that settles a question.

Bounds cost time in proportion to the sample, so running sums say when they are worth computing.
"""

import math

import numpy as np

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
        self._total = 0.0
        least, most = question.support
        # A limit at the edge of the support holds by itself, and no bet could show that.
        self.limits = [
            Limit(question, limit, sign)
            for limit, sign in ((question.low, 1), (question.high, -1))
            if sign * limit > (least if sign > 0 else -most)
        ]

    def settled_by(self, value: float) -> bool:
        """Take the next value, and say whether the values so far settle the question."""
        question = self.question
        self.values.append(value)
        self._total += value
        shown = question.quantile is not None or question.met_by(self._total / len(self.values))
        refuted = False
        for limit in self.limits:
            shown &= limit.showing.wins(limit.share(value, question.slack))
            refuted |= limit.refuting.wins(1 - limit.share(value))
        if len(self.values) < FIRST or not (shown or refuted):
            return False
        return question.answer(np.array(self.values)) != "undecided"


class Limit:
    """One limit, restated as: the mean of `share(value)`, in [0, 1], is at least `needs()`.

    `sign` is 1 for a lower limit and -1 for an upper one.
    """

    def __init__(self, question: Question, limit: float, sign: int) -> None:
        self._quantile, self._limit, self._sign = question.quantile, limit, sign
        self._worst, self._best = question.support[::sign]
        self.showing = Wager(self.needs(question.slack), question.risk)
        self.refuting = Wager(1 - self.needs(), question.refuting_risk)

    def share(self, value: float, slack: float = 0.0) -> float:
        """How good a value is, from 0 to 1."""
        if self._quantile is not None:
            return float(self._sign * (value - self._limit) >= -slack)
        return min(max((value - self._worst) / (self._best - self._worst), 0.0), 1.0)

    def needs(self, slack: float = 0.0) -> float:
        """The mean share at which the limit, moved by this slack, is just met."""
        if self._quantile is not None:
            return 1 - self._quantile if self._sign > 0 else self._quantile
        return self.share(self._limit - math.copysign(slack, self._sign))
