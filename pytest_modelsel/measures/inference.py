"""Measures of the p-values, intervals and coefficients that a method reports."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from pytest_modelsel.arguments import between
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import ClaimError, UnanswerableError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.quantity import number
from pytest_modelsel.measures.scoring import Fact, Scorer, counted
from pytest_modelsel.measures.selection import SELECTED, bits

#: A coefficient this near the true one, as a share of it, differs by rounding alone.
_ROUNDING = 1e-12


def _pvalues(fit: ReadFit, data: Dataset) -> Mapping[str, float]:
    return fit.pvalues


def _intervals(fit: ReadFit, data: Dataset) -> Mapping[str, tuple[float, float]]:
    return fit.intervals


def _coefficient(fit: ReadFit, data: Dataset, name: str) -> float:
    return fit.coefficient(name)


def _in_model(fit: ReadFit, data: Dataset, reported: Fact) -> int:
    """The selected variables. A fit that states nothing else has those that it reports on."""
    try:
        return bits(data.design, fit.selected)
    except UnanswerableError:
        return bits(data.design, reported.compute(fit, data))


def _reader(
    measure: Measure, design: Design, names: tuple[str, ...], fact: Fact, what: str, dropped: Any
) -> tuple[tuple[Fact, ...], Callable[..., dict[str, Any]]]:
    """The facts to note, and a function from them to what counts for each variable.

    `dropped` stands for the p-value or interval of a variable that was not selected.
    """
    flags = {name: bits(design, [name]) for name in names}

    def read(reported: Mapping[str, Any], selected: int | None = None) -> dict[str, Any]:
        found = {}
        for name in names:
            if selected is not None and not selected & flags[name]:
                if measure.denominator == "unconditional":
                    found[name] = dropped
            elif name in reported:
                found[name] = reported[name]
            else:
                raise _unreported(measure, name, what)
        return found

    return (fact,) if measure.denominator is None else (fact, Fact(_in_model, (fact,))), read


def _unreported(measure: Measure, name: str, what: str) -> UnanswerableError:
    if measure.denominator is not None:
        return UnanswerableError(
            f"the {what} of {name}, which was selected, but the fit has none for it.",
            "Report one in ms.Fit(...), or name the variables that enter as one linear term.",
        )
    plain = measure.raw.source
    return UnanswerableError(
        f"the {what} of every variable that it counts, and the fit has none for {name}.",
        f"Say how a dropped variable counts: {plain}.given_selected() leaves it out, and "
        f"{plain}.unconditional() counts it as not rejected, with the interval [0, 0].",
    )


def _share_of_hits(
    facts: tuple[Fact, ...],
    read: Callable[..., dict[str, Any]],
    hit: Callable[[str, Any], bool],
    words: tuple[str, str],
) -> Scorer:
    def value(*noted: Any) -> float:
        hits = [hit(name, reported) for name, reported in read(*noted).items()]
        return sum(hits) / len(hits) if hits else math.nan

    def blame(too_high: bool, *noted: Any) -> Iterator[tuple[str, str]]:
        for name, reported in read(*noted).items():
            if hit(name, reported) == too_high:
                yield name, words[too_high]

    return Scorer(facts, value, blame)


def _rejection(level: float, measure: Measure, design: Design) -> Scorer:
    names = counted(
        measure.name, measure.variables, design, design.variables, "noise variables", design.noise
    )
    fact = Fact(_pvalues, size=100 * len(design.variables))
    return _share_of_hits(
        *_reader(measure, design, names, fact, "p-value", dropped=1.0),
        lambda _, p: p <= level,
        ("not rejected", "rejected"),
    )


def _with_coefficient(measure: Measure, design: Design) -> dict[str, float]:
    """The true coefficient of each variable that the measure runs over."""
    numeric = set(design.noise + design.linear) - design.schema.levels.keys()
    kind = "numeric variables that are noise or linear"
    names = counted(measure.name, measure.variables, design, numeric, kind)
    return {name: design.truth.slopes.get(name) or 0.0 for name in names}


def _coverage(measure: Measure, design: Design) -> Scorer:
    true = _with_coefficient(measure, design)
    fact = Fact(_intervals, size=200 * len(design.variables))
    return _share_of_hits(
        *_reader(measure, design, tuple(true), fact, "interval", dropped=(0.0, 0.0)),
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
    flags = [bits(design, [name]) for name in true]

    def value(selected: int, *fitted: float) -> float:
        errors = [
            0.0 if math.isclose(estimate, slope, rel_tol=_ROUNDING) else estimate - slope
            for estimate, slope, flag in zip(fitted, true.values(), flags, strict=True)
            if selected & flag or measure.denominator != "given_selected"
        ]
        return math.fsum(errors) / len(errors) if errors else math.nan

    return Scorer((SELECTED, *(Fact(_coefficient, (name,), 100) for name in true)), value)


def rejection(level: float = 0.05) -> Measure:
    """The share of p-values, of noise variables or those named, at or below a level.

    Examples
    --------
    >>> rejection(0.05).between(0.03, 0.07)
    rejection(0.05) between 0.03 and 0.07
    """
    level = between("The level of rejection()", level, 0, 1, ClaimError)
    name = f"rejection({number(level)})"
    return Measure(name, partial(_rejection, level), (0, 1), by_selection=True)


#: The share of the intervals of noise and linear variables that hold the truth.
coverage = Measure("coverage", _coverage, (0, 1), by_selection=True)

#: A variable's reported or probed coefficient, 0 if it is not selected, less the true one.
bias = Measure("bias", _bias, by_selection=True)
