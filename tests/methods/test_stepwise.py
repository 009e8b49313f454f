"""Stepwise in every family, against searches that refit each model with statsmodels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from pytest_modelsel.errors import InputError
from pytest_modelsel.methods import MFP, Hierarchical, Splines, Stepwise

families = pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "cox"])


@families
@pytest.mark.parametrize("direction", ["backward", "forward"])
def test_a_hybrid_search_equals_one_that_refits_every_model(simulate, oracle, family, direction):
    X, y = simulate(family)
    cost = np.log(y["event"].sum() if family == "cox" else len(X))

    def bic(terms):
        return -2 * oracle(family, X[sorted(terms)], y).llf + cost * len(terms)

    terms = set(X) if direction == "backward" else {"f"}
    while (best := min([terms, *(terms ^ {name} for name in "abcde")], key=bic)) != terms:
        terms = best
    model = Stepwise(direction, True, "bic", family=family, forced="f").fit(X, y)
    assert model.selected_ == sorted(terms)


@families
def test_pvalues_are_wald_tests(simulate, oracle, family):
    X, y = simulate(family)
    terms, removed = list(X), []
    while (p := oracle(family, X[terms], y).pvalues[-len(terms) :]).max() >= 0.01:
        removed.append((terms.pop(p.argmax()), pytest.approx(p.max(), rel=1e-4)))
    steps = Stepwise(criterion="pvalue", p_remove=0.01, family=family).fit(X, y).steps_
    assert removed
    assert list(zip(steps["term"], steps["p"], strict=True)) == removed

    first = Stepwise("forward", criterion="pvalue", family=family).fit(X, y).steps_.iloc[0]
    alone = {name: oracle(family, X[[name]], y).pvalues[-1] for name in X}
    assert first["term"] == min(alone, key=alone.get)
    assert first["p"] == pytest.approx(min(alone.values()), rel=1e-2, abs=0)


@families
def test_the_summary_and_predictions_equal_statsmodels(simulate, oracle, family):
    X, y = simulate(family)
    model = Stepwise(family=family).fit(X, y)
    expected, summary = oracle(family, X[model.selected_], y), model.summary()
    assert list(summary.index) == ["(Intercept)"] * (family != "cox") + model.selected_
    assert_allclose(summary["coef"], expected.params, rtol=1e-6)
    assert_allclose(summary["se"], expected.bse, rtol=1e-6)
    assert_allclose(summary["p"], expected.pvalues, rtol=1e-4)
    eta = X @ model.coef_ + model.intercept_
    assert_allclose(model.linear_predictor(X), eta, atol=1e-12)
    assert_allclose(
        model.predict(X), eta - eta.mean() if family == "cox" else expected.fittedvalues
    )


@families
@pytest.mark.parametrize("direction", ["backward", "forward"])
def test_the_empty_model_predicts_the_mean(simulate, family, direction):
    X, y = simulate(family)
    model = Stepwise(direction, False, "pvalue", 1e-99, 1e-99, family=family).fit(X, y)
    assert model.selected_ == []
    assert_allclose(model.predict(X), 0 if family == "cox" else y.mean())
    assert len(model.summary()) == (family != "cox")


def test_a_forward_search_takes_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 200))
    y = 3 * X[:, 7] - 3 * X[:, 150] + rng.normal(size=40)
    assert Stepwise("forward", criterion="pvalue", p_enter=1e-5).fit(X, y).selected_ == [
        "x7",
        "x150",
    ]
    with pytest.raises(InputError, match="needs at least 41 rows"):
        Stepwise("forward").fit(X, y)


@pytest.mark.parametrize(
    "method",
    [
        Stepwise(),
        Stepwise(criterion="pvalue"),
        Stepwise("forward", criterion="pvalue"),
        MFP(),
        Splines(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("family", ["binomial", "cox"])
def test_complete_separation_is_refused_by_name(simulate, method, family):
    X, _ = simulate(n=60)
    y = X["d"] > 1 if family == "binomial" else pd.DataFrame({"time": X["d"], "event": 1})
    with pytest.raises(InputError, match=r"separation by (ns\()?d"):
        method.set_params(family=family).fit(X, y)


@pytest.mark.parametrize("criterion", ["aic", "pvalue"])
@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
def test_partial_separation_warns_and_reaches_the_limit(simulate, oracle, family, criterion):
    X, y = simulate(family)
    nothing = (y["event"] if family == "cox" else y) == 0
    rare = nothing & (nothing.cumsum() <= 15)
    with pytest.warns(ConvergenceWarning, match="separation by rare:"):
        model = Stepwise(criterion=criterion, family=family).fit(X.assign(rare=rare), y)
    # In the limit the separated rows say nothing about the other coefficients.
    others = model.selected_[:-1]
    expected = oracle(family, X.loc[~rare, others], y[~rare]).params[-len(others) :]
    assert_allclose(model.summary().loc[others, "coef"], expected, rtol=1e-6)
    assert model.coef_[-1] < -15


def test_blocks_are_tested_after_the_forced_columns_and_all_earlier_blocks(simulate, oracle):
    X, y = simulate()
    model = Hierarchical({"noise": ["e", "f"], "signal": ["a", "c"]}, forced="b").fit(X, y)
    fits = [oracle("gaussian", X[list(terms)], y) for terms in ("b", "bef", "befac")]
    expected = [fits[1].compare_f_test(fits[0]), fits[2].compare_f_test(fits[1])]
    assert_allclose(model.table_.loc[["noise", "signal"], ["F", "p", "df1"]], expected)
    assert_allclose(model.table_["r2_change"], np.diff([fit.rsquared for fit in fits]))
    assert model.selected_ == ["a", "b", "c"]
    assert_allclose(model.predict(X), oracle("gaussian", X[["a", "b", "c"]], y).fittedvalues)
