"""Whether two fits differ, and whether a near-tie or rounding explains it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import InputError, ModelselError
from pytest_modelsel.properties.answers import Answer
from pytest_modelsel.properties.cases import Case, Sample
from pytest_modelsel.properties.invariances import INPUT_UNTOUCHED, REPEATABLE, Invariance

#: In standard deviations: far above a solver's error, and far below sampling error.
_NUDGE = 0.01
_NUDGES = 5

#: A change of units this small alters nothing but the rounding.
_TREMOR = 1e-12
_TREMORS = 8

#: How many times the gap that rounding alone opens a gap must be, to count.
_ABOVE_ROUNDING = 4


@dataclass(frozen=True, eq=False)
class Pair:
    """The two fits of a case. The second may be the error that took its place."""

    invariance: Invariance
    case: Case
    first: Answer
    second: Answer | ModelselError

    @property
    def switched(self) -> frozenset[str]:
        """The variables that are selected, or nonlinear, in one fit only."""
        a, b = self.first, self.second
        if isinstance(b, ModelselError):
            return frozenset()
        if a.nonlinear is None or b.nonlinear is None:
            return a.selected ^ b.selected
        return (a.selected ^ b.selected) | (a.nonlinear ^ b.nonlinear)

    @property
    def gap(self) -> float:
        """The distance between the predictions; 0 if there are none."""
        a, b = self.first, self.second
        if isinstance(b, ModelselError) or a.predictions is None or b.predictions is None:
            return 0.0
        return distance(a.predictions, b.predictions)

    @property
    def unsettled(self) -> Warning | None:
        """A warning that a fit did not converge, after which any change may move it."""
        if not self.invariance.changes_data:
            return None
        fits = (fit for fit in (self.first, self.second) if isinstance(fit, Answer))
        return next((fit.unsettled for fit in fits if fit.unsettled), None)

    def kind(self, precision: float) -> str | None:
        """The plainest way in which the fits differ, if there is one."""
        if self.invariance is INPUT_UNTOUCHED:
            return "input" if self.first.overwritten else None
        if isinstance(self.second, ModelselError):
            return "error"
        if self.switched:
            return "selection"
        return "predictions" if self.gap > precision else None


def distance(a: Floats, b: Floats) -> float:
    """The root mean square difference, relative to the predictions' own spread if that is wider."""
    return float(np.sqrt(np.mean((a - b) ** 2)) / max(1.0, min(a.std(), b.std())))


@dataclass(frozen=True)
class Comparer:
    """Compares the fits of one method. `fit` is `answer` with the method filled in."""

    fit: Callable[[Sample, bool], Answer]
    precision: float

    def pair(self, invariance: Invariance, case: Case) -> Pair:
        """Fit both sides. Raises if there is no change to make, or if the first fit fails."""
        if invariance.changes_data and not case.code():
            raise InputError(
                "The data offered nothing to change.",
                "Give a design with two or more columns, one of them continuous.",
            )
        first = self.fit(case.sample, False)
        if invariance is INPUT_UNTOUCHED:
            return Pair(invariance, case, first, first)
        return self._beside(first, invariance, case, other_globals=invariance is REPEATABLE)

    def unrepeatable(self, pair: Pair) -> Pair | None:
        """Two differing fits of the unchanged sample, which would explain any other difference."""
        again = self._beside(pair.first, REPEATABLE, Case(pair.case.sample))
        return again if again.kind(self.precision) else None

    def is_fault(self, pair: Pair) -> bool:
        """Whether the fits differ by more than a near-tie or rounding can explain."""
        if not pair.kind(self.precision) or pair.unsettled:
            return False
        if not pair.invariance.changes_data:
            return True
        return self._outlasts_nudges(pair) and not self._is_rounding(pair)

    def _outlasts_nudges(self, pair: Pair) -> bool:
        """A near-tie is gone once the data move a little, while a fault is still there."""
        case, sample, rng = pair.case, pair.case.sample, np.random.default_rng(0)
        names = sample.measured
        # Two indicators can tie exactly, and then only moving them parts them.
        indicators = [name for name in sample.numeric if name in pair.switched - set(names)]
        names += indicators if len(indicators) > 1 else []
        for _ in range(_NUDGES):
            nudged = replace(case, sample=sample.jittered(rng, names, _NUDGE, case.whole))
            try:
                if not self.pair(pair.invariance, nudged).kind(self.precision / 2):
                    return False
            except ModelselError:
                continue  # a method that refuses the nudged data has not been cleared by it
        return True

    def _is_rounding(self, pair: Pair) -> bool:
        """Some ties survive any nudge, as when two splits of a tree part the same rows."""
        if pair.case.whole or isinstance(pair.second, ModelselError):
            return False
        sample, rng = pair.case.sample, np.random.default_rng(0)
        # A method may read whole numbers as codes, and for those no change is small.
        names = [name for name in sample.measured if (sample.column(name) % 1).any()]
        for _ in range(_TREMORS):
            y_factor, *factors = (1 + _TREMOR * rng.random(len(names) + 1)).tolist()
            tremor = Case(
                sample,
                factors=dict(zip(names, factors, strict=True)),
                y_factor=y_factor if sample.family == "gaussian" else 1,
            )
            shaken = self._beside(pair.first, pair.invariance, tremor)
            moved = shaken.kind(self.precision) in ("selection", "predictions")
            if moved and pair.gap <= _ABOVE_ROUNDING * shaken.gap:
                return True
        return False

    def _beside(
        self, first: Answer, invariance: Invariance, case: Case, other_globals: bool = False
    ) -> Pair:
        try:
            return Pair(invariance, case, first, self.fit(case.changed(), other_globals))
        except ModelselError as error:
            return Pair(invariance, case, first, error)
