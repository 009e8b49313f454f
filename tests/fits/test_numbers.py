"""The p-values, intervals, scores and coefficients that a fit gives, and their scales."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from statsmodels.discrete.truncated_model import HurdleCountModel

import pytest_modelsel as ms
from pytest_modelsel.errors import FitError, MethodError, UnanswerableError
from pytest_modelsel.methods import Stepwise

pytestmark = pytest.mark.filterwarnings("ignore")


def formula(terms):
    return lambda X, y: smf.ols(f"y ~ {terms}", X.join(y)).fit()


def test_a_rescaled_term_has_the_pvalue_and_interval_of_its_variable(read, normal):
    plain, other = (read(formula(t), normal) for t in ("x1 + x2", "center(x1) + I(3 - 2 * x2)"))
    assert other.pvalues == pytest.approx(plain.pvalues)
    assert other.intervals["x2"] == pytest.approx(plain.intervals["x2"])


@pytest.mark.parametrize(
    ("term", "name"),
    [("x3 + I(x3 ** 2)", "x3"), ("0 + C(x8)", "x8"), ("cr(x3, df=4, constraints='center')", "x3")],
)
def test_several_terms_of_a_variable_are_tested_together(read, term, name):
    fit, without = read(formula(f"x1 + {term}")), read(formula("x1"))
    assert fit.pvalues[name] == pytest.approx(fit.model.compare_f_test(without.model)[1])
    assert list(fit.intervals) == ["x1"]


def test_a_main_effect_beside_its_interaction_is_not_the_variables_test(read, normal):
    assert list(read(formula("x1 * x2 + x3"), normal).pvalues) == ["x3"]


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame], ids=["array", "frame"])
def test_parameters_go_by_their_labels(read, normal, wrap):
    counts = normal.replace(family="poisson", snr=None)

    def fitted(kind):
        return read(
            lambda X, y: kind(y, wrap(sm.add_constant(X[["x4", "x1"]]))).fit(disp=0), counts
        )

    fit = fitted(sm.ZeroInflatedPoisson)
    assert [fit.pvalues[name] for name in ("x4", "x1")] == fit.model.pvalues.tolist()[-2:]
    fit = fitted(sm.NegativeBinomialP)
    assert fit.coefficient("x1") == pytest.approx(fit.model.params.iloc[2])
    assert fitted(HurdleCountModel).pvalues == {}


def test_nan_is_a_failure_unless_the_variable_was_dropped(read, normal):
    numbers = {
        "pvalues": {"x1": 0.01, "x2": np.nan},
        "intervals": {"x1": (1, 2), "x2": (0, np.nan), "x3": (0, 0)},
    }
    fit = read(lambda X, y: ms.Fit(selected=["x1"], **numbers), normal)
    assert (fit.pvalues, fit.intervals) == ({"x1": 0.01}, {"x1": (1, 2)})
    for selected in (["x1", "x2"], None):
        fit = read(lambda X, y, s=selected: ms.Fit(selected=s, **numbers), normal)
        for question in (fit.check_reported, lambda fit=fit: fit.intervals):
            with pytest.raises(MethodError, match="NaN for x2"):
                question()


def test_a_refit_reports_only_what_it_kept(read, normal):
    fit = read(lambda X, y: sm.OLS(y, X).fit_regularized(alpha=0.3, refit=True), normal)
    assert set(fit.pvalues) == set(fit.intervals) == fit.selected == {"x1", "x2"}


def test_a_reference_method_reports_under_the_designs_names(read, normal):
    data = normal.draw()
    for method in (Stepwise(), lambda X, y: Stepwise().fit(X.to_numpy(), y)):
        fit = read(method, normal)
        refit = sm.OLS(data.y, sm.add_constant(data.X[sorted(fit.selected)])).fit()
        assert fit.pvalues == pytest.approx(refit.pvalues.drop("const").to_dict())
        assert fit.intervals["x1"] == pytest.approx(tuple(refit.conf_int().loc["x1"]))
    behind_a_scaler = read(make_pipeline(StandardScaler(), Stepwise()), normal)
    assert behind_a_scaler.pvalues == pytest.approx(fit.pvalues)
    with pytest.raises(UnanswerableError):
        _ = behind_a_scaler.intervals


def test_a_probit_is_straight_and_its_coefficient_is_in_logits(read, probe, normal):
    binary = normal.replace(family="binomial", snr=None)
    fit = read(lambda X, y: sm.Probit(y, sm.add_constant(X[["x1"]])).fit(disp=0), binary)
    twin = probe(lambda X: fit.model.predict(np.c_[np.ones(len(X)), X.x1]), binary)
    assert fit.nonlinear == set()
    assert fit.coefficient("x1") == pytest.approx(twin.coefficient("x1"))
    assert 1.6 < fit.coefficient("x1") / fit.model.params["x1"] < 1.8
    with pytest.raises(UnanswerableError, match="are on another"):
        _ = fit.intervals


def test_tolerances_are_in_standard_deviations_of_the_error(read, normal):
    def slight(X, y):
        return ms.Fit(predict=lambda X: X.x1 + 1e-7 * X.x2 + 1e-6 * X.x1**2)

    noisy, quiet = (normal.replace(snr=snr) for snr in (1, 1e8))
    assert (read(slight, noisy).selected, read(slight, noisy).nonlinear) == ({"x1"}, set())
    assert (read(slight, quiet).selected, read(slight, quiet).nonlinear) == ({"x1", "x2"}, {"x1"})
    assert read(slight, quiet, bend_tolerance=1).nonlinear == set()


@pytest.mark.parametrize("snr", [1e6, 1e12, 1e24, np.inf])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_no_bend_however_small_the_error(read, normal, snr, dtype):
    def rounded(X, y):
        model = LinearRegression().fit(X.astype(dtype), y)
        return ms.Fit(predict=lambda X: X.to_numpy(dtype).astype(float) @ model.coef_)

    for replication in range(5):
        fit = read(rounded, normal.replace(snr=snr), replication)
        assert (fit.nonlinear, fit.interactions) == (set(), set())


def test_least_squares_without_noise_keeps_only_the_true_variables(read, normal):
    assert read(LinearRegression(), normal.replace(snr=np.inf)).selected == {"x1", "x2"}


def test_scores_come_from_the_first_source_that_a_model_has(read, normal):
    def scores(method):
        fit = read(method, normal)
        return list(fit.scores.values()), fit.model

    found, forest = scores(RandomForestRegressor(3))
    assert found == forest.feature_importances_.tolist()
    found, chooser = scores(SelectFromModel(RandomForestRegressor(3)))
    assert found == chooser.estimator_.feature_importances_.tolist()
    found, best = scores(SelectKBest(f_regression, k=2))
    assert found == best.scores_.tolist()
    assert list(read(best, normal).pvalues.values()) == best.pvalues_.tolist()
    found, elimination = scores(RFE(LinearRegression()))
    assert found == (-elimination.ranking_).tolist()
    found, results = scores(formula("x2 + x1"))
    assert found == [-results.pvalues.x1, -results.pvalues.x2, *[-np.inf] * 4]


def test_scores_follow_their_columns_through_a_pipeline(read, normal):
    reorder = make_column_transformer((StandardScaler(), ["x5", "x1"]), ("passthrough", ["x2"]))
    fit = read(make_pipeline(reorder, RandomForestRegressor(3)), normal)
    own = dict(zip(["x5", "x1", "x2"], fit.model[-1].feature_importances_, strict=True))
    assert fit.scores == dict.fromkeys(normal.variables, -np.inf) | own


def test_other_numbers_are_not_scores(read, normal):
    class Validated(RidgeCV):
        scores_ = np.arange(6.0)

    for method in (Validated(), make_pipeline(PolynomialFeatures(), RandomForestRegressor(2))):
        with pytest.raises(UnanswerableError, match=r"ms\.Fit\(scores="):
            _ = read(method, normal).scores


def test_a_series_of_numbers_goes_by_its_labels(read, normal):
    fit = read(lambda X, y: ms.Fit(scores=pd.Series(np.arange(6.0)).iloc[::-1]), normal)
    assert list(fit.scores.values()) == [0, 1, 2, 3, 4, 5]
    with pytest.raises(FitError, match="3 values and no names"):
        read(lambda X, y: ms.Fit(scores=pd.Series([1.0, 2, 3])), normal)


def test_signed_coefficients_are_not_importances(read):
    xgboost = pytest.importorskip("xgboost")
    design = ms.Design(ms.covariates.normal(3), {"x1": 1.0, "x2": -0.7}, n=100)
    fit = read(xgboost.XGBRegressor(booster="gblinear", n_estimators=5, n_jobs=1), design)
    with pytest.raises(UnanswerableError, match="coefficients with their signs"):
        _ = fit.scores


def test_a_regression_on_signed_times_has_no_log_hazard(read):
    class Regression(LinearRegression):
        def linear_predictor(self, X):
            return self.predict(X)

    def method(X, y):
        return Regression().fit(X, np.where(y["event"], y["time"], -y["time"]))

    design = ms.Design(ms.covariates.normal(2), {"x1": 1.0}, n=200, family="cox", censoring=0.7)
    with pytest.raises(UnanswerableError, match="link scale"):
        read(method, design).coefficient("x1")


@pytest.mark.parametrize(
    ("family", "labels"), [("gaussian", ["y1", "y2", "y3"]), ("multinomial", [0, 1, 2])]
)
def test_predictions_of_several_outputs_follow_their_labels(probe, family, labels):
    design = ms.Design(ms.covariates.normal(2), {"x1": [1, 0, -1]}, n=50, family=family)
    means = dict(zip(labels, [0.2, 0.3, 0.5], strict=True))
    fit = probe(lambda X: pd.DataFrame(means, X.index)[labels[::-1]], design)
    assert fit.predict(design.draw().X)[0].tolist() == [0.2, 0.3, 0.5]


def test_an_exhaustive_search_gives_its_best_subset(read, normal):
    selection = pytest.importorskip("mlxtend.feature_selection")
    search = selection.ExhaustiveFeatureSelector(
        LinearRegression(), 2, 2, scoring="r2", cv=0, print_progress=False
    )
    fit = read(search, normal)
    assert fit.selected == set(fit.model.best_feature_names_) == {"x1", "x2"}


def test_negative_means_of_several_outputs_keep_their_link(probe):
    family = ms.Family(lambda rng, signal: np.sinh(signal), mean=np.sinh, link=np.arcsinh)
    design = ms.Design(ms.covariates.normal(2), {"x1": [1, -1]}, n=50, family=family)
    fit, data = probe(lambda X: np.sinh(np.outer(X["x1"], [1, -1])), design), design.draw()
    np.testing.assert_allclose(fit.linear_predictor(data.X), data.signal)


def test_a_subclass_that_reorders_the_columns_keeps_their_scores(read, normal):
    class Reversed(SelectKBest):
        def fit(self, X, y):
            return super().fit(X.iloc[:, ::-1], y)

    fit = read(Reversed(f_regression, k=2), normal)
    assert fit.selected == {"x1", "x2"}
    assert fit.scores == pytest.approx(read(SelectKBest(f_regression, k=2), normal).scores)


def test_the_names_that_a_pipeline_makes_up_are_not_those_of_variables(read, normal):
    def nested(X, y):
        inner = make_pipeline(SelectKBest(f_regression, k=3), SelectKBest(f_regression, k=2))
        outer = make_pipeline(StandardScaler(), inner).set_output(transform="pandas")
        return outer.fit(X.to_numpy(), y)

    later = normal.replace(effects={"x2": 1, "x3": 1, "x4": 1})
    assert read(nested, later).selected == read(SelectKBest(f_regression, k=2), later).selected


def test_a_name_within_another_name_or_a_level_is_not_a_term(read):
    def covariates(rng, n):
        X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["age", "age group", "T"])
        return X.assign(site=rng.choice(["age", "Lyon"], n))

    fit = read(formula("age + Q('age group') + site"), ms.Design(covariates, {"age": 1}))
    labels = {"age": "age", "age group": "Q('age group')", "site": "site[T.age]"}
    assert fit.pvalues == {name: fit.model.pvalues[label] for name, label in labels.items()}
