"""The values of measures, replication after replication."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.engine.replication import StoredError
from pytest_modelsel.engine.runs import Runs
from pytest_modelsel.errors import (
    ClaimError,
    FitError,
    MethodError,
    ModelselError,
    Place,
    RivalError,
    UnanswerableError,
)
from pytest_modelsel.measures.quantity import Bounds, Quantity, difference_bounds
from pytest_modelsel.studies.feeding import Latest, Needs

#: Blame is counted over at most this many replications.
_MOST_INSPECTED = 2000

#: Two values that agree to this many digits differ by rounding alone.
_SAME = 1e-6


def difference(own: float, other: float, margin: float = math.inf) -> float:
    """A paired difference. Rounding counts for nothing, unless it could matter to a `margin`."""
    is_rounding = math.isclose(own, other, rel_tol=_SAME, abs_tol=1e-20)
    return 0.0 if is_rounding and abs(own - other) <= _SAME * margin else own - other


class Blame(NamedTuple):
    """How often each (variable, event) pushed a measure one way, and in how many replications.

    `excess` leaves out what happens as often on the other side of a difference.
    """

    events: Counter[tuple[str, str]]
    excess: Counter[tuple[str, str]]
    inspected: int


class Series(ABC):
    """A measure's uncapped values, one for each `span` replications; NaN where there is none.

    Attributes
    ----------
    bounds : pair of float
        The range of the values on this design.
    best, worst : float
        The least and the most that their mean can be.
    most : float
        How many replications there are to be had.
    """

    def __init__(
        self,
        measure: Quantity,
        bounds: Bounds,
        span: int,
        best: float | None = None,
        worst: float | None = None,
    ) -> None:
        self.measure, self.bounds, self.span = measure, bounds, span
        self.best = bounds[0] if best is None else best
        self.worst = bounds[1] if worst is None else worst
        self.most = math.inf
        self.values: list[float] = []
        if measure.cap is not None and measure.cap <= max(self.best, -bounds[1]):
            raise ClaimError(
                f"On this design {measure.raw} is not expected below {self.best:.4g}, so every "
                f"method has the same {measure}.",
                "Give a larger cap, or leave it out: a claim on a mean is given one.",
            )

    @property
    def support(self) -> Bounds:
        """The range of the values, after the measure's cap."""
        return self.measure.support(self.bounds)

    @property
    def attainable(self) -> Bounds:
        """The range of their mean, after the measure's cap."""
        return self.measure.support((self.best, self.worst))

    @property
    @abstractmethod
    def sources(self) -> "list[Measured]":
        """The series of fits from which the values come."""

    @property
    def refusal(self) -> str:
        """Why the fits cannot answer the measure, if that has ended the series."""
        return next(filter(None, (source.unanswered for source in self.sources)), "")

    @property
    def first_failure(self) -> str:
        """The first failure of a method, if there was one."""
        return next(filter(None, (source.failure for source in self.sources)), "")

    def needs(self) -> Needs:
        """The facts that the next replication must have."""
        return [(source.runs, source.scorer.facts) for source in self.sources]

    @abstractmethod
    def take(self, r: int, latest: Latest) -> bool:
        """Note replication r. Returns whether that ends the series."""

    def ahead(self) -> None:
        """A series goes on for as long as it is fed."""
        return

    def array(self) -> Floats:
        """The values, after the measure's cap."""
        return np.array(list(map(self.measure.cut, self.values)), dtype=float)

    def blame(self, too_high: bool) -> Blame:
        """What pushed the values that way."""
        return Blame(Counter(), Counter(), 0)


class Measured(Series):
    """The values for one method on one design, from the replication at `start` on.

    Unless `tolerant`, a failure of the method is an error. Unless `optional`, so is a fit that
    cannot answer the measure; if it is, the series ends there.
    """

    def __init__(
        self,
        measure: Quantity,
        runs: Runs,
        start: Place,
        tolerant: bool = False,
        optional: bool = False,
        is_rival: bool = False,
    ) -> None:
        self.scorer = scorer = measure.scorer(runs.task.design)
        super().__init__(
            measure, scorer.bounds or measure.bounds, scorer.span, scorer.best, scorer.worst
        )
        self.runs, self.start, self.is_rival = runs, start, is_rival
        self.taken = 0
        self.failed: list[int] = []
        self.unanswered = self.failure = ""
        self.pool = scorer.pool() if scorer.pool else None
        self._tolerant, self._optional = tolerant, optional
        self._waiting: list[Any] = []
        self._spoilt = False

    @property
    def sources(self) -> "list[Measured]":
        return [self]

    def take(self, r: int, latest: Latest) -> bool:
        noted = latest[self.runs].facts
        return self.take_facts(r, [noted[fact] for fact in self.scorer.facts])

    def take_facts(self, r: int, facts: list[Any]) -> bool:
        """`take`, given the values of the scorer's facts."""
        self.taken += 1
        stored = next((fact for fact in facts if type(fact) is StoredError), None)
        if stored is None:
            self._waiting += facts
            if self.pool:
                self.pool.add(*facts)
        elif stored.kind is MethodError and (self._tolerant or self.scorer.counts_failures):
            self._note_failure(r, stored)
        else:
            return self._refuse(
                r, stored.error(self.measure.name), stored.reason(self.measure.name)
            )
        if self.taken % self.span == 0:
            try:
                self.values.append(math.nan if self._spoilt else self.scorer.value(*self._waiting))
            except UnanswerableError as unanswerable:
                error = unanswerable.asked_by(self.measure.name)
                return self._refuse(r, error, error.cause)
            self._waiting, self._spoilt = [], False
        return False

    def blame(self, too_high: bool) -> Blame:
        events: Counter[tuple[str, str]] = Counter()
        blame, facts, inspected = self.scorer.blame, self.scorer.facts, 0
        needed = set(facts)
        for r, value in enumerate(self.values[:_MOST_INSPECTED], self.start.replication):
            if blame and not math.isnan(value):
                noted = self.runs.kept[r].facts
                if noted.keys() >= needed:
                    events.update(blame(too_high, *map(noted.get, facts)))
                    inspected += 1
        return Blame(events, events, inspected)

    def _note_failure(self, r: int, stored: StoredError) -> None:
        self.failure = self.failure or f"first in replication {r}: {stored.cause.splitlines()[0]}"
        if self.scorer.counts_failures:
            self._waiting.append(1.0)
        else:
            self._spoilt = True
            self.failed.append(r)

    def _refuse(self, r: int, error: ModelselError, reason: str) -> bool:
        if self._optional and isinstance(error, FitError):
            self.unanswered = f"{reason}\n{error.remedy}"
            self.values, self.pool = [], None
            return True
        if self.is_rival and isinstance(error, MethodError):
            error = RivalError(error.cause, error.remedy)
        raise error.arose_in(*self.start._replace(replication=r)) from None


class Saved(Series):
    """The values that a baseline holds in place of those of a series."""

    def __init__(self, like: Series, values: Sequence[float]) -> None:
        super().__init__(like.measure, like.bounds, like.span, like.best, like.worst)
        self.values, self.most = list(values), len(values) * like.span

    @property
    def sources(self) -> list[Measured]:
        return []

    def take(self, r: int, latest: Latest) -> bool:
        return False


class Differences(Series):
    """One series less another, replication by replication."""

    def __init__(self, measure: Quantity, left: Series, right: Series, margin: float) -> None:
        assert measure.sides
        if left.span != right.span:
            raise ClaimError(
                f"In {measure}, one side has a value for each replication and the other for each "
                "pair of them.",
                "Subtract measures of the same kind.",
            )
        self.sides, self.parts, self._margin = measure.sides, (left, right), margin
        first, second = self.sides
        bounds = difference_bounds(first.range(left.support), second.range(right.support))
        best, worst = difference_bounds(
            first.range(left.attainable), second.range(right.attainable)
        )
        super().__init__(measure, bounds, left.span, best, worst)
        self.most = min(left.most, right.most)
        # A rival goes first, so that its failure is seen even if both methods fail.
        self._in_turn = (right, left) if second.is_foreign else (left, right)
        self._taken = 0

    @property
    def sources(self) -> list[Measured]:
        return self.parts[0].sources + self.parts[1].sources

    def take(self, r: int, latest: Latest) -> bool:
        if any(part.take(r, latest) for part in self._in_turn):
            self.values = []
            return True
        self._taken += 1
        if self._taken % self.span == 0:
            left, right = (
                side.factor * part.measure.cut(part.values[len(self.values)]) + side.margin
                for side, part in zip(self.sides, self.parts, strict=True)
            )
            self.values.append(difference(left, right, self._margin))
        return False

    def own_means(self) -> tuple[float, float] | None:
        """Each side's mean over all of its values; None unless some of them have no partner.

        Replications in which a method failed count for neither side.
        """
        left, right = (part.array()[: len(self.values)] for part in self.parts)
        for source in self.sources:
            failed = [(r - source.start.replication) // self.span for r in source.failed]
            failed = [k for k in failed if k < len(self.values)]
            left[failed] = right[failed] = math.nan
        if np.array_equal(np.isnan(left), np.isnan(right)) or np.isnan(left + right).all():
            return None
        return float(np.nanmean(left)), float(np.nanmean(right))

    def blame(self, too_high: bool) -> Blame:
        left, right = self.parts
        if self.sides[0].is_foreign:
            left, right, too_high = right, left, not too_high
        own = left.blame(too_high)
        return own._replace(excess=own.events - right.blame(too_high).events)
