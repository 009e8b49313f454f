"""Measures of which pairs of variables were fitted as interacting."""

import math
from collections.abc import Iterator

from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.designs.terms import Pair, title
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.builtin import builtin
from pytest_modelsel.measures.counting import counted, variables_in
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Fact, Scorer


def _interactions(fit: ReadFit, data: Dataset) -> tuple[Pair, ...]:
    return tuple(sorted(fit.interactions))


INTERACTIONS = Fact(_interactions, size=1000)


class _Pairs:
    """The pairs that hold a named variable and no ignored one. There may be too many to list."""

    def __init__(self, measure: Measure, design: Design) -> None:
        self._named = set(counted(measure, design, "variables"))
        self._ignored = set(variables_in(measure.ignored, design))
        kept = len(design.variables) - len(self._ignored)
        self.count = math.comb(kept, 2) - math.comb(kept - len(self._named), 2)
        self.true = [pair for pair in design.interactions if pair in self]

    def __contains__(self, pair: Pair) -> bool:
        return not self._named.isdisjoint(pair) and self._ignored.isdisjoint(pair)


@builtin((0, 1))
def type1_interaction(measure: Measure, design: Design) -> Scorer:
    """The share of additive pairs that are fitted as interacting.

    It is ``|fitted pairs - true pairs| / |all pairs - true pairs|``, on the link scale.
    ``ms.type1_interaction["x1"]`` counts the pairs that hold x1.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(predict=lambda X: X["x1"] * X["x2"])
    >>> study = ms.Study(method, ms.designs.null(ms.covariates.normal(5)), reps=2)
    >>> study.estimate(ms.type1_interaction).value
    0.1
    >>> study.estimate(ms.type1_interaction["x1"]).value
    0.25
    """
    pairs, true = _Pairs(measure, design), set(design.interactions)
    if not (additive := pairs.count - len(pairs.true)):
        raise ClaimError(
            f"{measure} counts pairs that do not interact, and {design!r} has none.",
            "Use a design with more variables.",
        )

    def false(fitted: tuple[Pair, ...]) -> list[Pair]:
        return [pair for pair in fitted if pair in pairs and pair not in true]

    def blame(too_high: bool, fitted: tuple[Pair, ...]) -> Iterator[tuple[str, str]]:
        if too_high:
            yield from ((title(pair), "interacting") for pair in false(fitted))

    return Scorer((INTERACTIONS,), lambda fitted: len(false(fitted)) / additive, blame)


@builtin((0, 1))
def type2_interaction(measure: Measure, design: Design) -> Scorer:
    """The share of true interactions that are missed.

    It is ``|true pairs - fitted pairs| / |true pairs|``. ``ms.type2_interaction["x1"]`` counts
    the pairs that hold x1.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> design = ms.Design(ms.covariates.normal(4), {("x1", "x2"): 1, ("x3", "x4"): 1})
    >>> def method(X, y):
    ...     return ms.Fit(predict=lambda X: X["x1"] * X["x2"] + X["x3"])
    >>> ms.Study(method, design, reps=2).estimate(ms.type2_interaction).value
    0.5
    """
    if not (true := _Pairs(measure, design).true):
        raise ClaimError(
            f"{measure} counts true interactions, and has none to count in {design!r}.",
            "Give the design one, as in effects={('x1', 'x2'): 0.5}.",
        )

    def blame(too_high: bool, fitted: tuple[Pair, ...]) -> Iterator[tuple[str, str]]:
        for pair in true:
            if (pair not in fitted) == too_high:
                yield title(pair), "not interacting" if too_high else "interacting"

    return Scorer((INTERACTIONS,), lambda fitted: len(set(true) - set(fitted)) / len(true), blame)
