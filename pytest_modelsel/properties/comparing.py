"""Whether two fits differ, and whether a near-tie or rounding explains it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import FitError, MethodError, ModelselError
from pytest_modelsel.properties.answers import SCALES, Answer
from pytest_modelsel.properties.changes import (
    Again,
    Call,
    Case,
    Change,
    Inspection,
    NothingToChangeError,
    Sparse,
    Units,
)
from pytest_modelsel.properties.invariances import REPEATABLE, Invariance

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
        sets = [(a.selected, b.selected), (a.nonlinear, b.nonlinear)]
        return frozenset().union(*(x ^ y for x, y in sets if x is not None and y is not None))

    @property
    def gap(self) -> float:
        """The distance between the predictions; 0 if there are none."""
        a, b = self.first, self.second
        if isinstance(b, ModelselError) or a.predictions is None or b.predictions is None:
            return 0.0
        return distance(a.predictions, b.predictions)

    @property
    def unsettled(self) -> str:
        """A warning that a fit did not converge, after which any change may move it."""
        if self.case.change.same_numbers:
            return ""
        return self.first.unsettled or getattr(self.second, "unsettled", "")

    @cached_property
    def harm(self) -> list[str]:
        """What a fit did to its input: any fit that is inspected, or only the sparse of two."""
        if isinstance(self.case.change, Inspection):
            return self.first.harm()
        if isinstance(self.case.change, Sparse) and isinstance(self.second, Answer):
            harm = self.second.harm()
            return [] if harm and self.first.harm() else harm
        return []

    def other_numbers(self, precision: float) -> list[tuple[str, str]]:
        """Each kind of number, and each variable, for which the fits report different values."""
        a, b = self.first, self.second
        if isinstance(b, ModelselError):
            return []
        # The p-values of a selector and those of a model test different things.
        if (a.scale is None) != (b.scale is None) and not (a.only_numbers or b.only_numbers):
            return []
        return [
            (kind, name)
            for kind, numbers in a.numbers.items()
            for name, value in numbers.items()
            if not _are_close(value, b.numbers.get(kind, {}).get(name, value), precision)
        ]

    def kind(self, precision: float) -> str | None:
        """The plainest way in which the fits differ, if there is one."""
        if self.harm:
            return "input"
        if isinstance(self.second, ModelselError):
            return "error"
        if self.switched:
            return "selection"
        if self.gap > precision:
            return "predictions"
        return "numbers" if self.other_numbers(precision) else None


def distance(a: Floats, b: Floats) -> float:
    """The root mean square difference, relative to the predictions' own spread if that is wider."""
    return float(np.sqrt(np.mean((a - b) ** 2)) / max(1.0, min(a.std(), b.std())))


def _are_close(a: Floats, b: Floats, precision: float) -> bool:
    """The ends of an interval are measured by its width."""
    width = np.ptp(a) if np.ndim(a) and np.isfinite(a).all() else 1.0
    return bool(np.allclose(a, b, rtol=1e-9, atol=precision * width))


@dataclass(frozen=True)
class Comparer:
    """Makes and compares the fits of one check."""

    fit: Callable[[Call], Answer]
    precision: float

    def pair(self, invariance: Invariance, case: Case) -> Pair:
        """Fit both sides. Raises if there is no change to make, or if the first fit fails."""
        example, change = case
        if change.is_idle(example):
            raise NothingToChangeError(
                "The data offered nothing to change.",
                "Give a design with two or more columns, one of them continuous.",
            )
        call, other = change.calls(example)
        first = self.fit(call)
        if isinstance(change, Inspection):
            return Pair(invariance, case, first, first)
        second = self._attempt(other)
        if isinstance(second, FitError) and not change.must_be_readable:
            raise second
        if isinstance(second, Answer):
            first, second = _comparable(first, second)
        return Pair(invariance, case, first, second)

    def unrepeatable(self, pair: Pair) -> Pair | None:
        """Two differing fits of the same call, which would explain any other difference."""
        if pair.invariance is REPEATABLE or pair.harm:
            return None
        return self.refitted(pair, Again(pair.first.call))

    def refitted(self, pair: Pair, change: Change) -> Pair | None:
        """The pair's first fit and the same fit made now, if they differ."""
        call = pair.first.call
        again = Pair(REPEATABLE, Case(call.example, change), pair.first, self._like(pair, call))
        return again if again.kind(self.precision) else None

    def is_fault(self, pair: Pair) -> bool:
        """Whether the fits differ by more than a near-tie or rounding can explain."""
        if pair.harm:
            return True
        if not pair.kind(self.precision) or pair.unsettled:
            return False
        if pair.case.change.same_numbers:
            return True
        return self._outlasts_nudges(pair) and not self._is_rounding(pair)

    def _outlasts_nudges(self, pair: Pair) -> bool:
        """A near-tie is gone once the data move a little, while a fault is still there."""
        (example, change), rng = pair.case, np.random.default_rng(0)
        names = example.measured
        # Two indicators can tie exactly, and then only moving them parts them.
        indicators = [name for name in example.numeric if name in pair.switched - set(names)]
        if len(indicators) > 1:
            names += indicators
        for _ in range(_NUDGES):
            nudged = Case(example.jittered(rng, names, _NUDGE, change.whole), change)
            try:
                if not self.pair(pair.invariance, nudged).kind(self.precision / 2):
                    return False
            except ModelselError:
                continue  # a method that refuses the nudged data has not been cleared by it
        return True

    def _is_rounding(self, pair: Pair) -> bool:
        """Some ties survive any nudge, as when two splits of a tree part the same rows."""
        if pair.case.change.whole or isinstance(pair.second, ModelselError):
            return False
        call, rng = pair.first.call, np.random.default_rng(0)
        example = call.example
        # A method may read whole numbers as codes, and for those no change is small.
        names = [name for name in example.measured if not example.is_whole(name)]
        for _ in range(_TREMORS):
            y_factor, *factors = (1 + _TREMOR * rng.random(len(names) + 1)).tolist()
            tremor = Units(
                factors=dict(zip(names, factors, strict=True)),
                y_factor=y_factor if example.family.continuous else 1,
            )
            second = self._like(pair, call._replace(example=tremor.changed(example)))
            shaken = Pair(pair.invariance, Case(example, tremor), pair.first, second)
            moved = shaken.kind(self.precision) not in (None, "error")
            if moved and pair.gap <= _ABOVE_ROUNDING * shaken.gap:
                return True
        return False

    def _attempt(self, call: Call) -> Answer | ModelselError:
        try:
            return self.fit(call)
        except (FitError, MethodError) as error:
            return error

    def _like(self, pair: Pair, call: Call) -> Answer | ModelselError:
        """Another fit, on the scale of the pair's first."""
        found, scale = self._attempt(call), pair.first.scale
        if isinstance(found, Answer) and found.fit and scale and found.scale != scale:
            return found.on_scale(scale)
        return found


def _comparable(a: Answer, b: Answer) -> tuple[Answer, Answer]:
    """The two answers, with their predictions on one scale."""
    both_select = a.selected is not None and b.selected is not None
    if not (both_select or a.numbers.keys() & b.numbers.keys()):
        raise FitError(
            "One fit has a selection and the other has only scores, so they cannot be compared.",
            "Return the same from both, as in ms.Fit(selected=...) or ms.Fit(scores=...).",
        )
    if a.scale and b.scale and a.scale != b.scale and a.fit and b.fit:
        scale = max(a.scale, b.scale, key=SCALES.index)
        return a.on_scale(scale), b.on_scale(scale)
    return a, b
