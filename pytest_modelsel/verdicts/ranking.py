"""Which of many samples to add to, so that a broken limit is found soon."""

import math

from pytest_modelsel.verdicts.question import Question
from pytest_modelsel.verdicts.stopping import Monitor

#: The priority of a sample that has no value yet. It gives way to one that looks bad.
UNTRIED = 0.8


class Suspicion:
    """How far beyond its limits a question's values look.

    Distances are in standard deviations of a yes/no value at the limit, so that questions about
    different ranges can be ranked together.
    """

    def __init__(self, question: Question) -> None:
        self._limits = Monitor(question).limits
        self._totals = [0.0] * len(self._limits)
        self._count = self._skipped = 0

    def add(self, value: float) -> None:
        """Take the next value."""
        self._count += 1
        for k, limit in enumerate(self._limits):
            self._totals[k] += limit.share(value)

    def skip(self) -> None:
        """Note a turn that gave no value, so that a sample without any cannot take every turn."""
        self._skipped += 1

    def excess(self, errors: float = 0.0) -> float:
        """The mean's distance beyond the limits, plus this many standard errors."""
        if not self._count:
            return -math.inf
        distances = []
        for limit, total in zip(self._limits, self._totals, strict=True):
            needs = limit.needs()
            spread = math.sqrt(max(needs * (1 - needs), 1e-12))
            distances.append((needs - total / self._count) / spread)
        return max(distances) + errors / math.sqrt(self._count)

    @property
    def priority(self) -> float:
        """An optimistic bound on the excess: the sample with the highest is added to next."""
        return self.excess(errors=1.0) if self._count else UNTRIED / (1 + self._skipped)
