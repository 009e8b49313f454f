"""Measures of how far fitted curves lie from the truth, and from each other."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import UnanswerableError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures import derivatives
from pytest_modelsel.measures.builtin import builtin
from pytest_modelsel.measures.counting import counted_curves
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Blame, Fact, Scorer
from pytest_modelsel.verdicts import estimates

_POSITIVE = (0, math.inf)


def _test_values(data: Dataset, name: str, ends: bool = True) -> tuple[Floats, Floats]:
    """A variable's distinct test values within its shape range, and the count of each."""
    x, grid = data.true_test_block[data.design.schema.position[name]], data.design.truth.grid(name)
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


@builtin(_POSITIVE)
def ped0(measure: Measure, design: Design) -> Scorer:
    """The mean squared gap between the fitted and the true curves.

    It is the mean of ``(fitted(x) - true(x)) ** 2`` over the test rows within ``shape_range``,
    with both curves centred and on the link scale (Binder, Sauerbrei and Royston 2011,
    equation 5). It is averaged over the variables named, or over all.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> design = ms.Design(ms.covariates.uniform(1), {"x1": 6}, shape_range=(0, 1))
    >>> def flat(X, y):
    ...     return ms.Fit(predict=lambda X: 0 * X["x1"])
    >>> round(ms.Study(flat, design, reps=20).estimate(ms.ped0).value)  # the variance of 6 x
    3
    """
    names = counted_curves(measure, design, "variables")
    return Scorer(
        tuple(Fact(_gap, (name,), 100) for name in names),
        lambda *gaps: math.fsum(gaps) / len(gaps),
        _largest(names, None),
    )


def _ped(order: int, measure: Measure, design: Design) -> Scorer:
    names = counted_curves(measure, design, "continuous variables", design.truth.is_continuous)
    return Scorer(
        tuple(Fact(_derivative_gaps, (name,), 200) for name in names),
        lambda *gaps: math.fsum(gap[order] for gap in gaps) / len(gaps),
        _largest(names, order),
    )


@builtin(_POSITIVE)
def ped1(measure: Measure, design: Design) -> Scorer:
    """The mean squared gap between the slopes of the fitted and the true curves.

    It is the mean of ``(fitted'(x) - true'(x)) ** 2`` over the test rows strictly within
    ``shape_range`` (Binder, Sauerbrei and Royston 2011, equation 5). Slopes are in each variable's
    own units, so name one, as in ``ms.ped1["x1"]``. A step function has no slope to compare.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> design = ms.Design(ms.covariates.uniform(1), {"x1": 6}, shape_range=(0, 1))
    >>> def flat(X, y):
    ...     return ms.Fit(predict=lambda X: 0 * X["x1"])
    >>> ms.Study(flat, design, reps=2).estimate(ms.ped1["x1"]).value
    36.0
    """
    return _ped(0, measure, design)


@builtin(_POSITIVE)
def ped2(measure: Measure, design: Design) -> Scorer:
    """The mean squared gap between the curvatures of the fitted and the true curves.

    It is the mean of ``(fitted''(x) - true''(x)) ** 2``, over the same rows as `ped1`.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> design = ms.Design(ms.covariates.uniform(1), {"x1": lambda x: x**2}, shape_range=(0, 1))
    >>> def flat(X, y):
    ...     return ms.Fit(predict=lambda X: 0 * X["x1"])
    >>> round(ms.Study(flat, design, reps=2).estimate(ms.ped2["x1"]).value, 3)
    4.0
    """
    return _ped(1, measure, design)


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
        #: What each replication added to the sum of squares. All but the first have one mean.
        self._terms: list[float] = []

    def add(self, *profiles: Floats | float) -> None:
        count, added = len(self._terms) + 1, 0.0
        for k, (x, profile) in enumerate(zip(self._centred, profiles, strict=True)):
            added += _mean_square(x, profile, self._means[k]) * (1 - 1 / count)
            profile, mean = _alike(x, profile, self._means[k])
            self._means[k] = mean + (profile - mean) / count
        self._terms.append(added / len(self._centred))

    def estimate(self) -> tuple[float, float]:
        terms = np.array(self._terms[1:])
        share = len(terms) / len(self._terms)
        return share * estimates.estimate(terms, None), share * estimates.mcse(terms, None)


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


@builtin(_POSITIVE)
def variability(measure: Measure, design: Design) -> Scorer:
    """The variance of the fitted curves between replications.

    Its estimate is the mean of ``(fitted(x) - mean of all fitted(x)) ** 2`` over 1,000 quantiles of
    each variable, with centred curves (Binder, Sauerbrei and Royston 2011, equation 4). Its values,
    on which claims rest, are half the mean squared gap between replications 2k and 2k + 1.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def least_squares(X, y):
    ...     return ms.Fit(coefficients={"x1": X["x1"].cov(y) / X["x1"].var()})
    >>> design = ms.designs.null(ms.covariates.normal(1), n=100)
    >>> round(ms.Study(least_squares, design, reps=100).estimate(ms.variability).value, 2)  # 1 / n
    0.01
    """
    names = counted_curves(measure, design, "variables")
    centred = [x - x.mean() for x in map(design.truth.landmarks, names)]

    def half_gap(*profiles: Floats | float) -> float:
        pairs = zip(centred, profiles[: len(names)], profiles[len(names) :], strict=True)
        return math.fsum(_mean_square(*pair) for pair in pairs) / len(names) / 2

    facts = tuple(Fact(_profile, (name,), 8000) for name in names)
    return Scorer(facts, half_gap, span=2, pool=partial(_Spread, centred))
