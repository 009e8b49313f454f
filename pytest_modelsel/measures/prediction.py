"""Measures of a fit's predictions for the test rows."""

import math
from functools import partial

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures import validation
from pytest_modelsel.measures.builtin import builtin
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Fact, Scorer

#: Squares of wild predictions may overflow, and means of them must not.
HUGE = 1e100

_ROUNDING = 1e-12


def _require(design: Design, measure: Measure, *functions: str) -> None:
    """Refuse a family of the user's that lacks one of these."""
    family = design.truth.family
    known = {"mean": family.has_mean, "variance": family.has_variance, "link": family.has_link}
    if lacking := [name for name in functions if not known[name]]:
        raise ClaimError(
            f"{measure.name} needs the family's {' and '.join(lacking)}, which it was not given.",
            f"Write ms.Family(..., {', '.join(f'{name}=...' for name in lacking)}), or use "
            "measures of selection and of scores.",
        )


def _columns(values: Floats) -> Floats:
    """A row for each output."""
    return values.reshape(len(values), -1).T


def _squares(gap: Floats, true: Floats) -> Floats:
    """The squares of gaps from true values; 0 if rounding alone made the gaps."""
    sizes = np.abs(gap)
    if (largest := sizes.max()) <= _ROUNDING * np.abs(true).max():
        return np.zeros(gap.shape)
    if largest > math.sqrt(HUGE):
        sizes = np.minimum(sizes, math.sqrt(HUGE))
    return np.asarray(sizes * sizes)


def _pmse(fit: ReadFit, data: Dataset) -> float:
    truth = data.design.truth
    fit.mean_predictor()  # a fit that cannot predict need not have test rows drawn for it
    predicted = fit.mean(data.test_block)
    mean = truth.family.mean(data.signal_test)
    gap = truth.family.average(_squares(mean - predicted, mean))
    return truth.family.variance(data.signal_test, truth.noise_variance) + gap


PMSE = Fact(_pmse)


@builtin((0, math.inf), by_variable=False)
def pmse(measure: Measure, design: Design) -> Scorer:
    """The mean squared error of predictions for fresh rows.

    It is the mean over the test rows of ``var(y | x) + (true mean - predicted mean) ** 2``
    (Binder, Sauerbrei and Royston 2011, equation 3, with the rows' own noise in expectation).
    For classes it is the Brier score, summed over the classes of a multinomial response. For
    several Gaussian outputs it is their mean. The prediction is made from the observed X, and
    is held against a fresh y for the true X, which ``observe`` has not seen.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(predict=lambda X: X.iloc[:, :5].sum(axis=1) + 2)
    >>> round(ms.Study(method, ms.designs.davey(), reps=2).estimate(ms.pmse).value, 6)  # 25 + 4
    29.0
    """
    truth = design.truth
    if truth.family.survival:
        raise ClaimError(
            "pmse is undefined for a Cox design, which has no mean to predict.",
            "Use concordance, relative_risk, or ped0 for the gap between fitted and true curves.",
        )
    _require(design, measure, "mean", "variance")
    if truth.family.sets_noise:
        return Scorer((PMSE,), float, bounds=(truth.noise_variance, math.inf))
    # Probabilities miss one class by at most 1; among several, they miss two.
    worst = min(design.outputs, 2) if truth.family.probabilities else None
    return Scorer((PMSE,), float, best=truth.least_error, worst=worst)


def _relative_risk(fit: ReadFit, data: Dataset) -> float:
    family = data.design.truth.family
    predicted = fit.link(data.test_block)
    signal = family.visible(data.signal_test)
    if not np.ptp(signal, axis=0).any():  # a rare effect may be in none of the test rows
        return math.nan
    gap = signal - family.visible(predicted)
    # A baseline hazard, or the thresholds between ordered classes, can take up any constant.
    if family.survival or family.has_ordered_classes:
        gap -= gap.mean()
    return float(_squares(gap, signal).mean() / signal.var(axis=0).mean())


@builtin((0, math.inf), by_variable=False)
def relative_risk(measure: Measure, design: Design) -> Scorer:
    """The squared gap from the true signal, over the signal's variance.

    It is ``mean((signal - prediction) ** 2) / var(signal)`` over the test rows, on the link scale
    (Hastie, Tibshirani and Tibshirani 2020): 0 for the truth, and 1 for the best constant. A log
    hazard, or the cumulative logit of an ordinal response, is compared up to a constant.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def half_of_the_truth(X, y):
    ...     return ms.Fit(predict=lambda X: X.iloc[:, :5].sum(axis=1) / 2)
    >>> study = ms.Study(half_of_the_truth, ms.designs.davey(), reps=2)
    >>> round(study.estimate(ms.relative_risk).value, 2)
    0.25
    """
    _require(design, measure, "link")
    if not design.active:
        raise ClaimError(
            f"relative_risk divides by the variance of the signal, and {design!r} has no signal.",
            "Use pmse, or a design with an effect.",
        )
    return Scorer((Fact(_relative_risk),), float)


def _concordance(fit: ReadFit, data: Dataset) -> float:
    family = data.design.truth.family
    if family.survival:
        risk = fit.ranking(data.test_block)
        time, event = data.test_response
        return validation.survival_concordance(time, event, risk)
    predicted = (fit.ranking if family.outputs == 1 else fit.mean)(data.test_block)
    outcomes = family.outcomes(data.test_response)
    each = map(validation.concordance, _columns(outcomes), _columns(predicted))
    return _mean_of_known(list(each))


def _mean_of_known(values: list[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return math.fsum(known) / len(known) if known else math.nan


@builtin((0, 1), by_variable=False)
def concordance(measure: Measure, design: Design) -> Scorer:
    """The chance that predictions put two fresh rows in the order of their y.

    Among the pairs of test rows whose `y_test` differs, it is the share in which the larger y has
    the larger prediction; equal predictions count a half. For a binary y this is the area under
    the ROC curve, and for survival times it is Harrell's C. With several outputs it is their
    mean, each class being held against the rest.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> design = ms.Design(ms.covariates.normal(2), {"x1": 1}, family="binomial")
    >>> def the_truth(X, y):
    ...     return ms.Fit(linear_predictor=lambda X: X["x1"])
    >>> round(ms.Study(the_truth, design, reps=50).estimate(ms.concordance).value, 2)
    0.74
    """
    return Scorer((Fact(_concordance),), float)


def _calibration_slope(fit: ReadFit, data: Dataset) -> float:
    truth, family = data.design.truth, data.design.truth.family
    predicted = fit.link(data.test_block)

    def slope(y: Floats, x: Floats) -> float:
        if np.ptp(x) <= _ROUNDING * np.abs(x).max():
            return math.nan
        if family.survival:
            return validation.cox_slope(y[0], y[1], x)
        if family.sets_noise:
            return validation.linear_slope(y, x)
        if not np.ptp(y):
            return math.nan
        variance = partial(family.variances, noise=truth.noise_variance)
        start = float(family.link(y.mean(keepdims=True))[0])
        return validation.glm_slope(y, x, start, family.mean, variance)

    if family.outputs == 1:
        return slope(data.test_response, predicted)
    return _mean_of_known(list(map(slope, data.test_response, predicted.T)))


@builtin(by_variable=False)
def calibration_slope(measure: Measure, design: Design) -> Scorer:
    """The slope of fresh y on the predictions, which is below 1 if they are too extreme.

    It is b in the model ``link(mean of y_test) = a + b * linear predictor``, fitted in the
    design's family: by least squares, logistic or Cox regression, and so on. A replication whose
    predictions are constant has no slope, and is left out. With several Gaussian outputs it is
    their mean.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> design = ms.Design(ms.covariates.normal(2), {"x1": 1}, family="binomial")
    >>> def twice_the_truth(X, y):
    ...     return ms.Fit(linear_predictor=lambda X: 2 * X["x1"])
    >>> round(ms.Study(twice_the_truth, design, reps=20).estimate(ms.calibration_slope).value, 1)
    0.5
    """
    family = design.truth.family
    if family.outputs > 1 and not family.sets_noise:
        raise ClaimError(
            f"A {family.title} response with {family.outputs} signals has no single calibration "
            "slope.",
            "Use pmse or relative_risk.",
        )
    _require(design, measure, *(["link"] if family.survival else ["mean", "variance", "link"]))
    return Scorer((Fact(_calibration_slope),), float)
