"""Measures of the p-values, intervals and coefficients that a method reports."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from pytest_modelsel.arguments import between
from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.measure import Measure, number
from pytest_modelsel.measures.scoring import Fact, Scorer, counted


def _pvalues(fit: ReadFit, data: Dataset) -> Mapping[str, float]:
    return fit.pvalues


def _intervals(fit: ReadFit, data: Dataset) -> Mapping[str, tuple[float, float]]:
    return fit.intervals


def _coefficient(fit: ReadFit, data: Dataset, name: str) -> float:
    return fit.coefficient(name)


def _share_reported(
    fact: Fact, names: tuple[str, ...], hit: Callable[[str, Any], bool], words: tuple[str, str]
) -> Scorer:
    """The share of hits among the reported; a replication that reports none is left out."""

    def value(reported: Mapping[str, Any]) -> float:
        hits = [hit(name, reported[name]) for name in names if name in reported]
        return sum(hits) / len(hits) if hits else math.nan

    def blame(too_high: bool, reported: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
        for name in names:
            if name in reported and hit(name, reported[name]) == too_high:
                yield name, words[too_high]

    return Scorer((fact,), value, blame)


def _rejection(level: float, measure: Measure, design: Design) -> Scorer:
    names = counted(
        measure.name, measure.variables, design, design.variables, "noise variables", design.noise
    )
    fact = Fact(_pvalues, size=100 * len(design.variables))
    return _share_reported(fact, names, lambda _, p: p <= level, ("not rejected", "rejected"))


def _with_coefficient(measure: Measure, design: Design) -> dict[str, float]:
    """The true coefficient of each variable that the measure runs over."""
    numeric = set(design.noise + design.linear) - design.schema.levels.keys()
    kind = "numeric variables that are noise or linear"
    names = counted(measure.name, measure.variables, design, numeric, kind)
    return {name: design.truth.slopes.get(name) or 0.0 for name in names}


def _coverage(measure: Measure, design: Design) -> Scorer:
    true = _with_coefficient(measure, design)
    return _share_reported(
        Fact(_intervals, size=200 * len(design.variables)),
        tuple(true),
        lambda name, interval: interval[0] <= true[name] <= interval[1],
        ("not covered", "covered"),
    )


def _bias(measure: Measure, design: Design) -> Scorer:
    if measure.variables is None:
        raise ClaimError(
            "Biases of different variables would cancel, so bias needs a name.",
            f'Write, say, ms.bias["{design.variables[0]}"].',
        )
    true = _with_coefficient(measure, design)
    total = math.fsum(true.values())
    facts = tuple(Fact(_coefficient, (name,), 100) for name in true)
    return Scorer(facts, lambda *fitted: (math.fsum(fitted) - total) / len(fitted))


def rejection(level: float = 0.05) -> Measure:
    """The share of reported p-values, of noise variables or those named, at or below a level.

    Examples
    --------
    >>> rejection(0.05).between(0.03, 0.07)
    rejection(0.05) between 0.03 and 0.07
    """
    level = between("The level of rejection()", level, 0, 1, ClaimError)
    return Measure(f"rejection({number(level)})", partial(_rejection, level), (0, 1))


#: The share of the reported intervals of noise and linear variables that hold the truth.
coverage = Measure("coverage", _coverage, (0, 1))

#: A variable's reported or probed coefficient, 0 if it is not selected, less the true one.
bias = Measure("bias", _bias)
