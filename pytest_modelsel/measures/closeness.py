"""Measures of how far predictions and curves lie from the truth, and from each other."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import ClaimError, UnanswerableError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures import derivatives
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Blame, Fact, Scorer, counted

_POSITIVE = (0, math.inf)


def _squared_error(fit: ReadFit, data: Dataset) -> float:
    """BSR, equation 3, with the test rows' own noise taken in expectation."""
    truth = data.design.truth
    fit.mean_predictor()  # a fit that cannot predict need not have test rows drawn for it
    predicted = fit.mean(data.test_block)
    mean = truth.family.mean(data.signal_test)
    gap = mean - predicted
    with np.errstate(over="ignore"):
        # Squares of wild predictions may overflow, and means of them must not.
        return truth.family.variance(mean, truth.parameter) + min(
            float(gap @ gap) / len(gap), 1e100
        )


PMSE = Fact(_squared_error)


def _pmse(measure: Measure, design: Design) -> Scorer:
    if design.family == "cox":
        raise ClaimError(
            "pmse is undefined for a Cox design, which has no mean to predict.",
            "Use ped0, the mean squared gap between the fitted and the true curves.",
        )
    truth = design.truth
    if design.family == "gaussian":
        return Scorer((PMSE,), float, bounds=(truth.parameter, math.inf))
    means = truth.family.mean(design.draw(0, 2**40).signal_test)
    return Scorer((PMSE,), float, best=truth.family.variance(means, truth.parameter))


def _test_values(data: Dataset, name: str, ends: bool = True) -> tuple[Floats, Floats]:
    """A variable's distinct test values within its shape range, and the count of each."""
    x, grid = data.test_block[data.design.schema.position[name]], data.design.truth.grid(name)
    inside = (x >= grid[0]) & (x <= grid[-1]) if ends else (x > grid[0]) & (x < grid[-1])
    x, counts = np.unique(x[inside], return_counts=True)
    return x, counts.astype(float)


def _gap(fit: ReadFit, data: Dataset, name: str) -> float:
    """The mean squared gap between the centred fitted and true curves."""
    truth = data.design.truth
    if fit.slope(name) == 0 and name not in truth.slopes:
        return 0.0
    x, counts = _test_values(data, name)
    gap = fit.effects({name: x})[name] - truth.signal.part(name, x)
    gap -= gap @ counts / counts.sum()
    return float(gap**2 @ counts / counts.sum())


def _derivative_gaps(fit: ReadFit, data: Dataset, name: str) -> tuple[float, float]:
    """BSR, equation 5, for the first and the second derivative."""
    truth = data.design.truth
    slope, true_slope = fit.slope(name, exact=True), truth.slopes.get(name, 0.0)
    if slope is not None and true_slope is not None:
        return (slope - true_slope) ** 2, 0.0
    # A quantile that falls in a point mass trims nothing, and the rows there would decide all.
    x, counts = _test_values(data, name, ends=False)
    if not len(x):
        return math.nan, math.nan
    points = derivatives.stencils(x, *truth.grid(name)[[0, -1]])

    def differentiate(values: Floats, fault: str, remedy: str) -> derivatives.Derivatives:
        values = values.reshape(points.shape)
        found = derivatives.differentiate(points, values)
        if not derivatives.usable(x, values[0], found):
            raise UnanswerableError(f"derivatives, and {fault}.", remedy)
        return found

    fitted = differentiate(
        fit.effects({name: points.ravel()}, exact=True)[name],
        f"the fitted curve of {name} has no usable ones: it is a step function, or is computed "
        "in float32",
        "Use ped0, which compares the curves themselves.",
    )
    true = differentiate(
        truth.signal.part(name, points.ravel()),
        f"the true curve of {name} has no usable ones",
        "Use ped0, or name the variables whose curves are smooth.",
    )
    weights = counts * (fitted.smooth & true.smooth)
    first, second = fitted.first - true.first, fitted.second - true.second
    return float(first**2 @ weights / weights.sum()), float(second**2 @ weights / weights.sum())


def _largest(names: tuple[str, ...], order: int | None) -> Blame:
    def blame(too_high: bool, *gaps: float | tuple[float, float]) -> Iterator[tuple[str, str]]:
        if too_high and len(names) > 1:
            sizes = np.array(gaps) if order is None else np.array(gaps)[:, order]
            yield names[sizes.argmax()], "the largest gap"

    return blame


def _ped0(measure: Measure, design: Design) -> Scorer:
    names = counted(measure.name, measure.variables, design, design.variables, "variables")
    return Scorer(
        tuple(Fact(_gap, (name,), 100) for name in names),
        lambda *gaps: math.fsum(gaps) / len(gaps),
        _largest(names, None),
    )


def _ped(order: int, measure: Measure, design: Design) -> Scorer:
    continuous = list(filter(design.truth.is_continuous, design.variables))
    names = counted(measure.name, measure.variables, design, continuous, "continuous variables")
    return Scorer(
        tuple(Fact(_derivative_gaps, (name,), 200) for name in names),
        lambda *gaps: math.fsum(gap[order] for gap in gaps) / len(gaps),
        _largest(names, order),
    )


def _profile(fit: ReadFit, data: Dataset, name: str) -> Floats | float:
    """The centred curve at test values that all replications share; for a line, its slope."""
    if (slope := fit.slope(name)) is not None:
        return slope
    x, where = np.unique(data.design.truth.landmarks(name), return_inverse=True)
    values: Floats = fit.effects({name: x})[name][where]
    return values - float(values.mean())


class _Spread:
    """BSR, equation 4: the mean squared gap between each curve and the mean of all curves."""

    def __init__(self, centred: list[Floats]) -> None:
        self._centred = centred
        self._means: list[Floats | float] = [0.0] * len(centred)
        self._count, self._squares = 0, 0.0

    def add(self, *profiles: Floats | float) -> None:
        self._count += 1
        for k, (x, profile) in enumerate(zip(self._centred, profiles, strict=True)):
            self._squares += _mean_square(x, profile, self._means[k]) * (1 - 1 / self._count)
            profile, mean = _alike(x, profile, self._means[k])
            self._means[k] = mean + (profile - mean) / self._count

    def estimate(self) -> float:
        return self._squares / self._count / len(self._centred) if self._count else math.nan


def _alike(
    x: Floats, a: Floats | float, b: Floats | float
) -> tuple[Floats | float, Floats | float]:
    """Two profiles as slopes if both are, else both as values."""
    if isinstance(a, float) == isinstance(b, float):
        return a, b
    return (a * x, b) if isinstance(a, float) else (a, b * x)


def _mean_square(x: Floats, a: Floats | float, b: Floats | float) -> float:
    a, b = _alike(x, a, b)
    gap = a - b
    return float(gap**2 * (x @ x) if isinstance(gap, float) else gap @ gap) / len(x)


def _variability(measure: Measure, design: Design) -> Scorer:
    names = counted(measure.name, measure.variables, design, design.variables, "variables")
    centred = [x - x.mean() for x in map(design.truth.landmarks, names)]

    def half_gap(*profiles: Floats | float) -> float:
        pairs = zip(centred, profiles[: len(names)], profiles[len(names) :], strict=True)
        return math.fsum(_mean_square(*pair) for pair in pairs) / len(names) / 2

    facts = tuple(Fact(_profile, (name,), 8000) for name in names)
    return Scorer(facts, half_gap, span=2, pool=partial(_Spread, centred))


#: The predictive mean squared error on fresh rows (BSR, equation 3).
pmse = Measure("pmse", _pmse, _POSITIVE, by_variable=False)

#: The mean squared gap between the centred fitted and true curves.
ped0 = Measure("ped0", _ped0, _POSITIVE)

#: The mean squared gap between their first derivatives (BSR, equation 5).
ped1 = Measure("ped1", partial(_ped, 0), _POSITIVE)

#: The mean squared gap between their second derivatives.
ped2 = Measure("ped2", partial(_ped, 1), _POSITIVE)

#: The variance of the centred fitted curves over replications (BSR, equation 4).
variability = Measure("variability", _variability, _POSITIVE)
