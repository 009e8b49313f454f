"""The values of measures, replication after replication."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.engine.replication import Replication, StoredError, controlled
from pytest_modelsel.engine.runs import Runs
from pytest_modelsel.errors import FitError, MethodError
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Fact

Latest = Mapping[Runs, Replication]

#: Is told, after each replication, how many have run and how many consumers are still open.
Progress = Callable[[int, int], None]

#: Blame is counted over at most this many replications.
_MOST_INSPECTED = 2000


class Series:
    """One measure's uncapped values for one method; NaN where a replication gives none.

    Unless `tolerant`, a failure of the method is an error. Unless `optional`, so is a fit that
    cannot answer the measure; if it is, the series ends there and keeps the reason in `refusal`.
    """

    def __init__(
        self, measure: Measure, runs: Runs, tolerant: bool = False, optional: bool = False
    ) -> None:
        self.measure, self.runs = measure, runs
        self.scorer = measure.scorer(runs.task.design)
        self.values: list[float] = []
        self.failed = 0
        self.refusal = self.first_failure = ""
        self.pool = self.scorer.pool() if self.scorer.pool else None
        self._tolerant, self._optional = tolerant, optional
        self._waiting: list[object] = []
        self._spoilt = False

    def needs(self) -> list[tuple[Runs, Sequence[Fact]]]:
        """The facts that the next replication must have."""
        return [(self.runs, self.scorer.facts)]

    def take(self, r: int, current: Latest) -> bool:
        """Note replication r. Returns whether that ends the series."""
        noted, scorer = current[self.runs].facts, self.scorer
        facts = [noted[fact] for fact in scorer.facts]
        problem = next((fact for fact in facts if type(fact) is StoredError), None)
        if problem is not None and problem.kind is MethodError and not self.first_failure:
            self.first_failure = f"first in replication {r}: {problem.cause.splitlines()[0]}"
        if problem is None:
            self._waiting += facts
            if self.pool:
                self.pool.add(*facts)
        elif problem.kind is MethodError and scorer.counts_failures:
            self._waiting.append(1.0)
        elif problem.kind is MethodError and self._tolerant:
            self._spoilt = True
            self.failed += 1
        elif issubclass(problem.kind, FitError) and self._optional:
            self.refusal = f"{problem.reason(self.measure.name)}\n{problem.remedy}"
            self.values, self.pool = [], None
            return True
        else:
            raise problem.error(self.measure.name).arose_in(self.runs.task.seed, r)
        if (r + 1) % scorer.span == 0:
            self.values.append(math.nan if self._spoilt else scorer.value(*self._waiting))
            self._waiting, self._spoilt = [], False
        return False

    def ahead(self) -> int | None:
        """A series goes on for as long as it is fed."""
        return None

    def array(self) -> Floats:
        """The values, after the measure's cap."""
        return np.array(list(map(self.measure.cut, self.values)), dtype=float)

    def blame(self, too_high: bool) -> tuple[Counter[tuple[str, str]], int]:
        """How often each variable pushed the value that way, and in how many replications."""
        events: Counter[tuple[str, str]] = Counter()
        blame, facts, inspected = self.scorer.blame, self.scorer.facts, 0
        if blame is None:
            return events, inspected
        needed = set(facts)
        for r, value in enumerate(self.values[:_MOST_INSPECTED]):
            noted = self.runs.kept[r].facts
            if not math.isnan(value) and noted.keys() >= needed:
                events.update(blame(too_high, *map(noted.get, facts)))
                inspected += 1
        return events, inspected


class Consumer(Protocol):
    """Something that is fed replications until it has had enough."""

    def needs(self) -> list[tuple[Runs, Sequence[Fact]]]: ...

    def take(self, r: int, current: Latest) -> bool: ...

    def ahead(self) -> int | None:
        """A guess at how many more replications it wants; None for all that there are."""


def feed(consumers: Sequence[Consumer], most: int, progress: Progress | None = None) -> int:
    """Feed replications in order until no consumer wants more. Returns how many that took."""
    hungry, r = list(consumers), 0

    def ahead() -> int:
        return min(most - r, max(consumer.ahead() or most for consumer in hungry))

    with controlled() as control:
        wanted = _wanted(hungry)
        while hungry and r < most:
            current = {runs: runs.get(r, facts, control, ahead) for runs, facts in wanted.items()}
            still = [consumer for consumer in hungry if not consumer.take(r, current)]
            if len(still) < len(hungry):
                hungry, wanted = still, _wanted(still)
            r += 1
            if progress:
                progress(r, len(hungry))
    return r


def _wanted(consumers: Sequence[Consumer]) -> dict[Runs, list[Fact]]:
    wanted: dict[Runs, dict[Fact, None]] = {}
    for consumer in consumers:
        for runs, facts in consumer.needs():
            wanted.setdefault(runs, {}).update(dict.fromkeys(facts))
    return {runs: list(facts) for runs, facts in wanted.items()}
