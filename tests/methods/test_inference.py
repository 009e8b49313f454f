"""The p-values and intervals of the final model, against statsmodels and R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pytest_modelsel as ms
from pytest_modelsel.methods import MFP, BestSubset, Hierarchical, Lasso, Ridge, Splines, Stepwise

FAMILIES = ["gaussian", "binomial", "poisson", "cox"]
# R's lm, glm and coxph(ties = "breslow") of ns(x3, 4) + ns(x5, 4) + x8: the p-value of each
# variable from car::linearHypothesis, and the interval of x8 from confint or confint.default.
FROM_R = {
    "gaussian": ([7.8744548e-07, 1.1900192e-13, 0.0004745203], (0.17561249, 0.61979394)),
    "binomial": ([0.01298764, 1.3037834e-05, 0.0092298112], (0.12814839, 0.90882404)),
    "poisson": ([0.0061153839, 1.7606136e-05, 0.026920507], (0.012716973, 0.20998141)),
    "cox": ([0.00021349991, 7.3128431e-07, 0.11865985], (-0.047102369, 0.4150232)),
}


@pytest.mark.parametrize(
    "method",
    [
        *(Stepwise(family=family) for family in FAMILIES),
        BestSubset(),
        Hierarchical([["a", "b"], ["c"], ["d"]]),
    ],
    ids=repr,
)
def test_a_linear_model_has_the_pvalues_and_intervals_of_statsmodels(simulate, oracle, method):
    X, y = simulate(method.family)
    model = method.fit(X, y)
    expected, count = oracle(method.family, X[model.selected_], y), len(model.selected_)
    assert list(model.pvalues_) == list(model.intervals_) == model.selected_
    assert_allclose(list(model.pvalues_.values()), expected.pvalues[-count:], rtol=1e-4)
    assert_allclose(list(model.pvalues_.values()), model.summary()["p"].iloc[-count:])
    assert_allclose(list(model.intervals_.values()), expected.conf_int()[-count:], rtol=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_spline_has_the_joint_test_of_r(family):
    frame = pd.read_csv(Path(__file__).parents[1] / "data" / "binder_n500_a.csv")
    y = frame["y"]
    responses = {
        "gaussian": y,
        "binomial": y > y.median(),
        "poisson": np.floor(y - y.min()),
        "cox": pd.DataFrame({"time": np.ceil(y.max() - y), "event": np.arange(500) % 3 > 0}),
    }
    model = Splines(1, 1, family=family).fit(frame[["x3", "x5", "x8"]], responses[family])
    pvalues, interval = FROM_R[family]
    assert model.df_ == {"x3": 4, "x5": 4, "x8": 1}
    assert_allclose(list(model.pvalues_.values()), pvalues, rtol=1e-5)
    assert model.intervals_["x8"] == pytest.approx(interval, rel=1e-5)


@pytest.mark.parametrize("powers", [(0,), (-1, 2)])
def test_a_fractional_polynomial_has_the_f_test_of_its_columns_and_their_mean_slope(oracle, powers):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.uniform(0.2, 5, 40), "age": rng.normal(size=40)})
    y = sum(X["dose"] ** p if p else np.log(X["dose"]) for p in powers) + X["age"]
    y += rng.normal(0, 0.01, 40)
    model = MFP().fit(X, y)
    assert model.powers_ == {"dose": powers, "age": (1,)}
    columns = [X["dose"] ** p if p else np.log(X["dose"]) for p in powers]
    full = oracle("gaussian", np.column_stack([*columns, X["age"]]), y)
    expected = full.compare_f_test(oracle("gaussian", X[["age"]], y))[1]
    assert model.pvalues_["dose"] == pytest.approx(expected, rel=1e-6, abs=0)
    assert model.intervals_["age"] == pytest.approx(tuple(full.conf_int()[-1]))
    slopes = [np.polyfit(X["dose"], column, 1)[0] for column in columns]
    assert_allclose(model.intervals_["dose"], full.t_test([0, *slopes, 0]).conf_int()[0])


def test_without_selection_the_interval_of_a_curve_covers_a_straight_effect():
    design = ms.Design(ms.covariates.uniform(1), {"x1": 2.0}, n=15)
    study = ms.Study(Splines(1, 1, df=3), design, reps=200)
    assert study.replay(0)[1].nonlinear == {"x1"}
    assert study.estimate(ms.coverage).value == pytest.approx(0.95, abs=3 * 0.0154)


def test_without_selection_the_pvalues_of_noise_are_uniform():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(15, 2))
    fits = [Splines(1, 1, df=3).fit(X, rng.normal(size=15)) for _ in range(200)]
    assert stats.kstest([fit.pvalues_["x1"] for fit in fits], "uniform").pvalue > 0.001


def test_in_a_perfect_fit_rounding_does_not_make_a_column_significant(simulate):
    X, _ = simulate()
    model = Stepwise(forced=list("def")).fit(X, 3 + 2 * X["b"])
    assert model.pvalues_ == pytest.approx({"b": 0, "d": 1, "e": 1, "f": 1}, abs=0.01)
    for name, (low, high) in model.intervals_.items():
        assert low < (2 if name == "b" else 0) < high < low + 1e-8


def test_a_constant_response_rejects_nothing(simulate):
    X, _ = simulate()
    model = Stepwise(forced="a").fit(X, np.ones(len(X)))
    assert (model.pvalues_, model.intervals_) == ({"a": 1}, {"a": (0, 0)})


@pytest.mark.parametrize("family", FAMILIES)
def test_the_empty_model_has_no_pvalues_or_intervals(simulate, family):
    model = MFP(select=1e-99, family=family).fit(*simulate(family))
    assert model.pvalues_ == model.intervals_ == {}


@pytest.mark.parametrize("method", [Lasso, Ridge])
def test_a_penalised_fit_offers_no_inference(simulate, method):
    model = method(0.1).fit(*simulate())
    assert not hasattr(model, "pvalues_")
    assert not hasattr(model, "intervals_")
