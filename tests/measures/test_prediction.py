"""Measures of predictions, for each family, against closed forms and other packages."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

import pytest_modelsel as ms
from pytest_modelsel.errors import ClaimError

NORMAL = ms.covariates.normal(2)
LISTS = {"x1": [1, 0, -1], "x2": [0, 1, 0]}
PROBIT = ms.Family(
    lambda rng, signal: signal > rng.normal(size=len(signal)),
    special.ndtr,
    lambda mean: mean * (1 - mean),
    special.ndtri,
)
FAMILIES = [
    "gaussian",
    "binomial",
    "poisson",
    "cox",
    "gamma",
    "negative_binomial",
    "ordinal",
    PROBIT,
]


def one_effect(family, **options):
    return ms.Design(NORMAL, {"x1": 1}, family=family, **options)


def estimate(measure, design, reps=20, **stated):
    return ms.Study(lambda X, y: ms.Fit(**stated), design, reps=reps).estimate(measure)


def is_near(found, expected):
    return abs(found.value - expected) <= 3.5 * found.mcse < 0.1 * expected


@pytest.mark.parametrize("family", FAMILIES)
def test_twice_the_true_signal_has_half_the_slope(family):
    design = one_effect(family)
    twice = {"linear_predictor": lambda X: 2 * X.x1 + design.truth.intercept}
    assert is_near(estimate(ms.calibration_slope, design, **twice), 0.5)
    assert estimate(ms.relative_risk, design, **twice).value == pytest.approx(1, abs=0.01)


def test_the_concordance_of_the_truth_has_its_closed_form():
    truth = {"linear_predictor": lambda X: X.x1}
    # For normals with the correlation rho, Kendall's tau is 2 arcsin(rho) / pi.
    assert is_near(estimate(ms.concordance, one_effect("gaussian"), **truth), 0.75)
    assert is_near(estimate(ms.concordance, one_effect("binomial"), **truth), 0.74)
    uncensored = stats.norm(0, 2**0.5).expect(lambda gap: special.expit(abs(gap)))
    assert is_near(estimate(ms.concordance, one_effect("cox", censoring=0), **truth), uncensored)


def test_a_constant_has_chance_concordance_a_relative_risk_of_one_and_no_slope():
    design, constant = one_effect("gaussian"), ms.Fit(predict=lambda X: np.zeros(len(X)))
    data, fit = ms.Study(lambda X, y: constant, design).replay(0)
    assert ms.concordance(fit, data) == 0.5
    assert ms.relative_risk(fit, data) == pytest.approx(1, abs=0.01)
    assert np.isnan(ms.calibration_slope(fit, data))


def test_a_log_hazard_is_compared_up_to_a_constant():
    found = estimate(ms.relative_risk, one_effect("cox"), linear_predictor=lambda X: X.x1 + 7)
    assert found.value == pytest.approx(0)


def test_a_classifier_is_scored_as_scikit_learn_and_statsmodels_score_it():
    data, fit = ms.Study(LogisticRegression(), one_effect("binomial")).replay(0)
    logit = fit.model.decision_function(data.X_test)
    assert ms.concordance(fit, data) == pytest.approx(roc_auc_score(data.y_test, logit))
    refitted = sm.Logit(data.y_test.to_numpy(), sm.add_constant(logit)).fit(disp=0)
    assert ms.calibration_slope(fit, data) == pytest.approx(refitted.params[1], rel=1e-5)


def test_several_classes_are_scored_by_brier_and_each_against_the_rest():
    study = ms.Study(LogisticRegression(), ms.Design(NORMAL, LISTS, family="multinomial"))
    data, fit = study.replay(0)
    true, fitted = special.softmax(data.signal_test, 1), fit.model.predict_proba(data.X_test)
    brier = sum(true[:, k] * ((np.eye(3)[k] - fitted) ** 2).sum(axis=1) for k in range(3))
    assert ms.pmse(fit, data) == pytest.approx(brier.mean())
    ovr = roc_auc_score(data.y_test, fitted, multi_class="ovr")
    assert ms.concordance(fit, data) == pytest.approx(ovr)
    assert 0 < ms.relative_risk(fit, data) < 0.2


def test_several_outputs_are_averaged():
    design = ms.Design(NORMAL, LISTS, error_variance=2)
    first_doubled = {"predict": lambda X: np.column_stack([2 * X.x1, X.x2, -X.x1])}
    assert is_near(estimate(ms.pmse, design, **first_doubled), 2 + 1 / 3)
    assert is_near(estimate(ms.relative_risk, design, **first_doubled), 1 / 3)
    assert is_near(estimate(ms.calibration_slope, design, **first_doubled), 2.5 / 3)


@pytest.mark.parametrize("family", ["gamma", "negative_binomial", "ordinal", PROBIT])
def test_pmse_is_the_expected_squared_error_for_fresh_y(family):
    @ms.measure
    def observed(fit, data):
        return np.mean((data.y_test - 0.7) ** 2)

    design, constant = ms.Design(NORMAL, {"x1": 0.4}, family=family), lambda X: 0 * X.x1 + 0.7
    expected = estimate(ms.pmse, design, predict=constant).value
    assert is_near(estimate(observed, design, predict=constant), expected)


def test_measurement_error_of_equal_variance_halves_the_slope_and_leaves_it_calibrated():
    design = one_effect("gaussian", observe=lambda rng, X, y: (X + rng.normal(size=X.shape), y))
    study = ms.Study(LinearRegression(), design.replace(n=2000, error_variance=1), reps=30)
    assert study.estimate(ms.bias["x1"]).value == pytest.approx(-0.5, abs=0.02)
    assert study.estimate(ms.squared_error["x1"]).value == pytest.approx(0.25, abs=0.02)
    assert study.estimate(ms.pmse).value == pytest.approx(1.5, abs=0.03)
    assert is_near(study.estimate(ms.calibration_slope), 1)


def test_the_width_and_the_error_of_least_squares_have_their_closed_forms():
    design = one_effect("gaussian", n=50, error_variance=4)
    study = ms.Study(lambda X, y: sm.OLS(y, X).fit(), design, reps=150)
    # The width is 2 t sigma sqrt(F / 49), with F on 48 and 49 degrees of freedom.
    width = 2 * stats.t(48).ppf(0.975) * 2 * stats.f(48, 49).expect(np.sqrt) / 7
    assert is_near(study.estimate(ms.interval_width), width)
    error = study.estimate(ms.squared_error)
    assert abs(error.value - 4 / 47) < 3.5 * error.mcse


def test_a_dropped_variable_has_no_width_or_the_width_zero():
    stated = {"selected": ["x1"], "intervals": {"x1": (0, 3)}}
    design = one_effect("gaussian")
    assert estimate(ms.interval_width.given_selected(), design, **stated).value == 3
    assert estimate(ms.interval_width.unconditional(), design, **stated).value == 1.5
    with pytest.raises(ms.ModelselError, match="given_selected"):
        estimate(ms.interval_width, design, **stated)


DRAW_ALONE = ms.Family(PROBIT.draw)


@pytest.mark.parametrize(
    ("measure", "design", "cause"),
    [
        (ms.pmse, one_effect(DRAW_ALONE), "mean and variance"),
        (ms.relative_risk, one_effect(DRAW_ALONE), "link="),
        (ms.ped0, one_effect(DRAW_ALONE), "no link"),
        (ms.relative_risk, ms.designs.null(), "no signal"),
        (ms.calibration_slope, ms.Design(NORMAL, LISTS, family="multinomial"), "no single"),
        *(
            (m, ms.Design(NORMAL, LISTS), "3 outputs")
            for m in (ms.bias["x1"], ms.type2_shape, ms.kappa)
        ),
    ],
)
def test_a_measure_that_the_response_cannot_have_is_refused(measure, design, cause):
    with pytest.raises(ClaimError, match=cause):
        measure.scorer(design)


def test_without_noise_rounding_is_no_error():
    study = ms.Study(lambda X, y: sm.OLS(y, X).fit(), ms.designs.davey(30, snr=np.inf), reps=5)
    assert study.estimate(ms.coverage).value == 1
    assert study.estimate(ms.pmse).value == study.estimate(ms.relative_risk).value == 0
