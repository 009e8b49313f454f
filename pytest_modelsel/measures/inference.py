"""Measures of the p-values, intervals and coefficients that a method reports."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from pytest_modelsel.arguments import between
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import ClaimError, UnanswerableError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.builtin import builtin, documented
from pytest_modelsel.measures.counting import bits, counted, counted_curves
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.prediction import HUGE
from pytest_modelsel.measures.quantity import number
from pytest_modelsel.measures.scoring import Fact, Scorer
from pytest_modelsel.measures.selection import SELECTED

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
            "Name the variables that enter as one linear term. Or report one, with "
            f"ms.Fit({'pvalues' if what == 'p-value' else 'intervals'}=...).",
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
    names = counted(measure, design, "noise variables", usual=design.noise)
    fact = Fact(_pvalues, size=100 * len(design.variables))
    return _share_of_hits(
        *_reader(measure, design, names, fact, "p-value", dropped=1.0),
        lambda _, p: p <= level,
        ("not rejected", "rejected"),
    )


def _with_coefficient(measure: Measure, design: Design) -> dict[str, float]:
    """The true coefficient of each variable that the measure runs over."""
    truth = design.truth

    def has_coefficient(name: str) -> bool:
        return name not in design.schema.levels and truth.kinds.get(name) != "nonlinear"

    kind = "numeric variables that are noise or linear"
    names = counted_curves(measure, design, kind, has_coefficient)
    return {name: truth.slopes.get(name) or 0.0 for name in names}


def _interval_reader(
    measure: Measure, design: Design, names: Iterable[str]
) -> tuple[tuple[Fact, ...], Callable[..., dict[str, Any]]]:
    fact = Fact(_intervals, size=200 * len(design.variables))
    return _reader(measure, design, tuple(names), fact, "interval", dropped=(0.0, 0.0))


def _mean_error(measure: Measure, design: Design, exponent: int) -> Scorer:
    true = _with_coefficient(measure, design)
    flags = [bits(design, [name]) for name in true]

    def value(selected: int, *fitted: float) -> float:
        errors = [
            0.0 if math.isclose(estimate, slope, rel_tol=_ROUNDING) else estimate - slope
            for estimate, slope, flag in zip(fitted, true.values(), flags, strict=True)
            if selected & flag or measure.denominator != "given_selected"
        ]
        powers = [math.copysign(min(abs(error), HUGE), error) ** exponent for error in errors]
        return min(math.fsum(powers) / len(powers), HUGE) if powers else math.nan

    return Scorer((SELECTED, *(Fact(_coefficient, (name,), 100) for name in true)), value)


def rejection(level: float = 0.05) -> Measure:
    """The share of p-values at or below a level.

    It is ``|p <= level| / |variables|`` over the noise variables, which is the size of the test, or
    over those named, as in ``ms.rejection(0.05)["x1"]`` for its power. If a variable can be
    dropped, say how it counts, with ``.given_selected()`` or ``.unconditional()``.

    Parameters
    ----------
    level : float
        Between 0 and 1.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(pvalues={"x6": 0.01, "x7": 0.4})
    >>> study = ms.Study(method, ms.designs.davey(), reps=2)
    >>> study.estimate(ms.rejection(0.05)["x6", "x7"]).value
    0.5
    """
    level = between("The level of rejection()", level, 0, 1, ClaimError)
    name = f"rejection({number(level)})"
    measure = Measure(name, partial(_rejection, level), (0, 1), by_selection=True)
    return documented(measure, rejection)


@builtin((0, 1), by_selection=True)
def coverage(measure: Measure, design: Design) -> Scorer:
    """The share of intervals that hold the true coefficient.

    It is ``|lower <= true coefficient <= upper| / |variables|`` over the numeric noise and linear
    variables, or those named. If a variable can be dropped, say how it counts, with
    ``.given_selected()`` or ``.unconditional()``.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(intervals={"x1": (0.5, 2), "x6": (0.5, 1)})
    >>> study = ms.Study(method, ms.designs.davey(), reps=2)
    >>> study.estimate(ms.coverage["x1", "x6"]).value  # the truth is 1 and 0
    0.5
    """
    true = _with_coefficient(measure, design)
    # Without noise an interval is a point, which misses the truth by rounding.
    slopes = () if design.error_variance else design.truth.slopes.values()
    slack = _ROUNDING * max((abs(slope or 0.0) for slope in slopes), default=0.0)
    return _share_of_hits(
        *_interval_reader(measure, design, true),
        lambda name, interval: interval[0] - slack <= true[name] <= interval[1] + slack,
        ("not covered", "covered"),
    )


@builtin((0, math.inf), by_selection=True)
def interval_width(measure: Measure, design: Design) -> Scorer:
    """The mean width of the intervals.

    It is the mean of ``upper - lower`` over the variables that `coverage` counts, each in its own
    units. With ``.unconditional()`` a dropped variable has the width 0. An infinite width counts as
    1e100.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(intervals={"x1": (0.5, 2), "x6": (0.5, 1)})
    >>> study = ms.Study(method, ms.designs.davey(), reps=2)
    >>> study.estimate(ms.interval_width["x1"]).value
    1.5
    """
    facts, read = _interval_reader(measure, design, _with_coefficient(measure, design))

    def value(*noted: Any) -> float:
        widths = [min(HUGE, high - low) for low, high in read(*noted).values()]
        return math.fsum(widths) / len(widths) if widths else math.nan

    return Scorer(facts, value)


@builtin(by_selection=True)
def bias(measure: Measure, design: Design) -> Scorer:
    """The error of a variable's coefficient.

    It is ``estimate - true coefficient``, and needs a name, as in ``ms.bias["x1"]``. A variable
    that was not selected has the estimate 0, or with ``.given_selected()`` is left out. For a
    fitted curve, the estimate is the slope of the best straight line.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(coefficients={"x1": 0.5})
    >>> study = ms.Study(method, ms.designs.davey(), reps=2)
    >>> study.estimate(ms.bias["x1"]).value  # the truth is 1
    -0.5
    """
    if measure.variables is None:
        raise ClaimError(
            "Biases of different variables would cancel, so bias needs a name.",
            f'Write, say, ms.bias["{design.variables[0]}"].',
        )
    return _mean_error(measure, design, 1)


@builtin((0, math.inf), by_selection=True)
def squared_error(measure: Measure, design: Design) -> Scorer:
    """The squared error of the coefficients.

    It is the mean of ``(estimate - true coefficient) ** 2`` over the numeric noise and linear
    variables, or those named, with the estimates of `bias`.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(coefficients={"x1": 0.5})
    >>> study = ms.Study(method, ms.designs.davey(), reps=2)
    >>> study.estimate(ms.squared_error["x1"]).value  # the truth is 1
    0.25
    """
    return _mean_error(measure, design, 2)
