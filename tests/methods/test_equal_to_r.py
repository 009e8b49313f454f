"""Every method against R's answers, which tests/data/README.md describes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pytest_modelsel.methods import MFP, BestSubset, Hierarchical, Lasso, Ridge, Stepwise

STEPAIC = {
    "backward_aic": {},
    "forward_aic": {"direction": "forward"},
    "both_from_full_aic": {"hybrid": True},
    "both_from_null_aic": {"direction": "forward", "hybrid": True},
    "backward_bic": {"criterion": "bic"},
}


def slopes(data, answer):
    return np.array([answer["coefficients"].get(name, 0) for name in data.X])


def assert_same_model(model, data, answer):
    assert model.selected_ == answer["terms"]
    assert_allclose(model.coef_, slopes(data, answer), rtol=1e-6)
    if data.family != "cox":
        assert model.intercept_ == pytest.approx(answer["coefficients"]["(Intercept)"], rel=1e-6)


def test_stepwise_by_criterion_follows_stepaic(reference):
    for setting in reference.stepaic.keys() - {"backward_aic_efron"}:
        answer = reference.stepaic[setting]
        model = Stepwise(**STEPAIC[setting], family=reference.family).fit(reference.X, reference.y)
        assert_same_model(model, reference, answer)
        signs = model.steps_["action"].map({"add": "+", "remove": "-"})
        assert list(signs + model.steps_["term"]) == answer["path"]


def test_stepwise_by_pvalue_follows_partial_f_tests(gaussian):
    for mode, answer in [
        *gaussian.pvalue_stepwise.items(),
        *gaussian.pvalue_stepwise_forced.items(),
    ]:
        model = Stepwise(
            direction=mode.removesuffix("_stepwise"),
            hybrid=mode.endswith("_stepwise"),
            criterion="pvalue",
            p_enter=answer["pe"] or 0.05,
            p_remove=answer["pr"] or 0.1,
            forced=answer["forced"],
        ).fit(gaussian.X, gaussian.y)
        assert_same_model(model, gaussian, answer)
        expected = [{**step, "p": pytest.approx(step["p"], 1e-6, 0)} for step in answer["path"]]
        assert model.steps_.to_dict("records") == expected


def test_best_subsets_equal_leaps(gaussian):
    answer = gaussian.best_subset
    path = BestSubset().fit(gaussian.X, gaussian.y).path_
    assert list(path["size"]) == list(range(gaussian.X.shape[1] + 1))
    assert list(path["terms"]) == [(), *(tuple(row["terms"]) for row in answer["by_size"])]
    expected = [answer["null_rss"], *(row["rss"] for row in answer["by_size"])]
    assert_allclose(path["rss"], expected, rtol=1e-9)
    for criterion, choice in answer["choice"].items():
        assert BestSubset(criterion).fit(gaussian.X, gaussian.y).selected_ == choice["terms"]


def test_block_tests_equal_anova(gaussian):
    blocks = gaussian.block_tests
    model = Hierarchical([block["terms"] for block in blocks]).fit(gaussian.X, gaussian.y)
    for column in ("F", "df1", "df2", "p", "r2", "r2_change"):
        assert_allclose(model.table_[column], [block[column] for block in blocks], rtol=1e-6)
    assert model.selected_ == [term for b in blocks if b["p"] < 0.05 for term in b["terms"]]


@pytest.mark.parametrize("method", [Lasso, Ridge])
def test_penalised_coefficients_equal_glmnet(gaussian, method):
    sds = gaussian.X.std(ddof=0).to_numpy()
    for answer in gaussian.glmnet[method.__name__.lower()]:
        penalty = answer["lambda"] / (gaussian.glmnet["sd_y"] if method is Ridge else 1)
        model = method(penalty).fit(gaussian.X, gaussian.y)
        expected = slopes(gaussian, answer)
        assert_allclose(sds * model.coef_, sds * expected, atol=1e-4, rtol=0)
        assert model.selected_ == list(gaussian.X.columns[expected != 0])
        fitted = answer["coefficients"]["(Intercept)"] + gaussian.X @ expected
        assert_allclose(model.predict(gaussian.X), fitted, atol=1e-4, rtol=0)


def test_cross_validated_lasso_equals_cv_glmnet(gaussian):
    answer = gaussian.glmnet["cv_lasso"]
    for rule in ("min", "1se"):
        model = Lasso(answer["lambda"], rule=rule).fit(gaussian.X, gaussian.y)
        assert model.penalty_ == answer[f"lambda_{rule}"]
    assert_allclose(model.cv_["error"], answer["cvm"], rtol=1e-5)
    assert_allclose(model.cv_["se"], answer["cvsd"], rtol=1e-5)


def test_the_lasso_path_starts_where_glmnet_does(gaussian):
    path = Lasso().fit(gaussian.X, gaussian.y).path_
    assert path.index[0] == pytest.approx(gaussian.glmnet["lambda_max"], rel=1e-9)
    assert not path.iloc[0].any()
    assert path.iloc[1].any()


def test_ridge_fits_in_folds_give_cv_glmnets_errors(gaussian):
    answer = gaussian.glmnet["cv_ridge"]
    X, y = gaussian.X.to_numpy(), gaussian.y.to_numpy()
    squares = np.zeros(len(answer["lambda"]))
    for fold in range(10):
        test = np.arange(len(y)) % 10 == fold
        # glmnet divides the penalty by the SD of y in each training set.
        path = Ridge(answer["lambda"] / y[~test].std(), cv=2).fit(X[~test], y[~test]).path_
        predictions = y[~test].mean() + path.to_numpy() @ (X[test] - X[~test].mean(axis=0)).T
        squares += ((predictions - y[test]) ** 2).sum(axis=1)
    assert_allclose(squares / len(y), answer["cvm"], rtol=1e-5)


def test_mfp_equals_mfp2(reference):
    for answer in reference.mfp2.values():
        options = {key: answer["args"][key] for key in ("select", "alpha", "criterion", "ftest")}
        options = {key: value for key, value in options.items() if value is not None}
        model = MFP(**options, family=reference.family).fit(reference.X, reference.y)
        powers = {name: tuple(v["powers"]) for name, v in answer["variables"].items()}
        assert model.powers_ == {name: p for name, p in powers.items() if p}
        assert_allclose(model.predict(reference.X)[:10], answer["fitted_first10"], rtol=1e-6)
        expected = [
            answer["coefficients"][f"{name}.{i + 1}"]
            for name in model.selected_
            for i in range(len(powers[name]))
        ]
        coefficients = model.summary()["coef"].drop("(Intercept)", errors="ignore")
        assert_allclose(coefficients, expected, rtol=1e-6)
