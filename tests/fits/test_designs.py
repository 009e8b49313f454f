"""Reading fits on designs with groups, shuffled columns, missing values and other responses."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit
from sklearn import linear_model
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from statsmodels.miscmodels.ordinal_model import OrderedModel

import pytest_modelsel as ms
from pytest_modelsel.errors import FitError, UnanswerableError

pytestmark = pytest.mark.filterwarnings("ignore")

TWO = ["x3", "x1"]


def of_family(family, effects=None, **options):
    effects = effects or {"x1": 0.8, "x2": -0.5}
    return ms.Design(ms.covariates.normal(4), effects, 200, family=family, **options)


def splits(tree):
    return {f"x{j + 1}" for j in tree.tree_.feature if j >= 0}


def test_a_group_stands_for_its_members(read, normal):
    grouped = normal.replace(groups={"genes": ["x2", "x5"]})
    assert read(lambda X, y: ["genes", "x1"], grouped).selected == {"x1", "x2", "x5"}
    assert read(lambda X, y: ms.Fit(scores={"genes": 2}), grouped).scores["x5"] == 2


def by_position(X, y):
    return np.flatnonzero(X.columns.isin(["x1", "x2"]))


def by_covariance(X, y, design):
    assert list(design.covariates.covariance) == list(X)
    return X.columns.isin(design.active)


@pytest.mark.parametrize(
    "method",
    [
        Lasso(0.3),
        SelectKBest(f_regression, k=2),
        by_position,
        by_covariance,
        lambda X, y: Lasso(0.3).fit(X.to_numpy(), y),
        lambda X, y: ms.Fit(coefficients=Lasso(0.3).fit(X, y).coef_),
        lambda X, y: ms.Fit(predict=Lasso(0.3).fit(X.to_numpy(), y).predict),
        lambda X, y: sm.OLS(y, X.to_numpy()[:, by_position(X, y)]).fit(),
    ],
    ids=lambda method: type(method).__name__,
)
def test_positions_are_those_of_the_replications_own_columns(read, normal, method):
    shuffled = normal.replace(shuffle_columns=True, snr=9)
    assert [read(method, shuffled, r).selected for r in range(3)] == [{"x1", "x2"}] * 3


def test_a_default_for_design_is_kept(read, normal):
    other = normal.replace(effects={"x6": 1.0})
    assert read(lambda X, y, design=other: design.active, normal).selected == {"x6"}


@pytest.fixture(scope="module")
def gappy(normal):
    return normal.replace(n=200, observe=lambda rng, X, y: (X.mask(rng.random(X.shape) < 0.15), y))


def test_a_model_that_takes_missing_values_is_read(read, gappy):
    fit = read(lambda X, y: make_pipeline(SimpleImputer(), Lasso(0.2)).fit(X[::2], y[::2]), gappy)
    own = dict(zip(gappy.variables, fit.model[-1].coef_, strict=True))
    assert fit.coefficients == pytest.approx({name: x for name, x in own.items() if x})
    X = gappy.draw().X_test
    assert fit.predict(X) == pytest.approx(fit.model.predict(X))
    for replication in range(5):
        fit = read(DecisionTreeRegressor(max_depth=4), gappy, replication)
        assert fit.selected == splits(fit.model)
    additive = HistGradientBoostingRegressor(max_iter=5, interaction_cst="no_interactions")
    assert read(additive, gappy).interactions == set()


def test_what_matters_only_where_a_value_is_missing_is_selected(probe, gappy):
    assert probe(lambda X: X.x1.fillna(X.x6).fillna(0) + X.x3.isna(), gappy).selected == {
        "x1",
        "x3",
        "x6",
    }


@pytest.mark.parametrize(
    "method",
    [
        lambda X, y: Lasso(0.01).fit(rows := X[TWO].dropna(), y[rows.index]),
        lambda X, y: sm.OLS(y, X[TWO], missing="drop").fit(),
        lambda X, y: smf.ols("y ~ x3 + x1", X.join(y)).fit(),
    ],
    ids=["estimator", "results", "formula"],
)
def test_a_model_of_complete_rows_is_read_and_cannot_predict_the_others(read, gappy, method):
    fit = read(method, gappy)
    assert (fit.selected, fit.nonlinear) == (set(TWO), set())
    with pytest.raises(UnanswerableError, match=r"(?s)missing values.*imputer"):
        fit.predict(gappy.draw().X_test)


def test_filled_values_are_not_those_of_X(read, gappy):
    with pytest.raises(FitError, match="transformed"):
        read(lambda X, y: Lasso().fit(X.fillna(0), y), gappy)


def test_a_variable_is_selected_if_any_output_moves(read, probe):
    design = of_family("gaussian", {"x1": [1, -1, 0], "x2": [0, 0, 1]}, error_variance=0.1)
    fit = read(lambda X, y: linear_model.MultiTaskLasso(0.2).fit(X, y), design)
    assert fit.selected == {"x1", "x2"}
    assert fit.predict(design.draw().X).shape == (200, 3)
    assert probe(lambda X: np.c_[X.x1, X.x4 - X.x1, -X.x4], design).selected == {"x1", "x4"}
    with pytest.raises(UnanswerableError, match="3 outputs"):
        fit.curve("x1")
    with pytest.raises(FitError, match="3 numbers, one for each output"):
        probe(lambda X: X.x1, design).predict(design.draw().X)


def test_models_of_several_classes_are_read(read):
    design = of_family("multinomial", {"x1": [1, 0, -1], "x2": [0, 1, 0]})
    X = design.draw().X
    fit = read(lambda X, y: LogisticRegression().fit(X[TWO], y), design)
    assert fit.selected == set(TWO)
    assert fit.predict(X) == pytest.approx(fit.model.predict_proba(X[TWO]))
    fit = read(lambda X, y: sm.MNLogit(y, X[TWO]).fit(disp=0), design)
    assert fit.selected == set(TWO)
    assert fit.predict(X) == pytest.approx(fit.model.predict())
    fit = read(LinearSVC(penalty="l1", C=0.02), design)
    assert fit.selected == set(X.columns[fit.model.coef_.any(axis=0)]) != set(X)
    fit = read(DecisionTreeClassifier(max_depth=2), design)
    assert fit.selected == splits(fit.model)
    without_1 = read(lambda X, y: LogisticRegression().fit(X[y != 1], y[y != 1]), design)
    assert without_1.predict(X).any(axis=0).tolist() == [True, False, True]


def test_a_classifier_of_counts_is_refused_with_its_cause(read):
    with pytest.raises(FitError, match=r"classifier of \d+ classes, and the design has a Poisson"):
        read(LogisticRegression(), of_family("poisson"))
    with pytest.raises(FitError, match="another response than y, with the 3 classes"):
        read(lambda X, y: LogisticRegression().fit(X, y.clip(upper=2)), of_family("poisson"))


@pytest.mark.parametrize(
    ("family", "method"),
    [
        ("gamma", lambda X, y: linear_model.GammaRegressor().fit(X[TWO], y)),
        ("gamma", lambda X, y: sm.GLM(y, X[TWO], sm.families.Gamma(sm.families.links.Log())).fit()),
        ("negative_binomial", lambda X, y: sm.NegativeBinomial(y, X[TWO]).fit(disp=0)),
        ("ordinal", lambda X, y: OrderedModel(y, X[TWO], distr="logit").fit(disp=0)),
    ],
)
def test_slopes_are_the_coefficients_in_other_families(read, family, method):
    fit = read(method, of_family(family))
    own = fit.model.coef_ if hasattr(fit.model, "coef_") else fit.model.params.to_numpy()[:2]
    assert fit.coefficients == pytest.approx(dict(zip(TWO, own, strict=True)))
    assert fit.nonlinear == set()
    if not hasattr(fit.model, "coef_"):
        assert fit.intervals["x1"] == pytest.approx(tuple(fit.model.conf_int().loc["x1"]))


def test_the_mean_of_ordered_classes_is_their_expected_number(read):
    design = of_family("ordinal")
    fit, X = read(DecisionTreeClassifier(max_depth=2), design), design.draw().X
    assert fit.predict(X) == pytest.approx(fit.model.predict_proba(X) @ np.arange(4))
    assert fit.selected == splits(fit.model)


def test_a_users_family_gives_shapes_only_with_a_link(read):
    def draw(rng, signal):
        return 1e-7 * rng.gamma(2, np.exp(signal) / 2)

    bare = read(
        lambda X, y: linear_model.GammaRegressor().fit(X[TWO], y), of_family(ms.Family(draw))
    )
    assert bare.selected == set(TWO)
    with pytest.raises(UnanswerableError, match="link="):
        _ = bare.nonlinear
    linked = ms.Family(draw, mean=lambda s: 1e-7 * np.exp(s), link=lambda m: np.log(m * 1e7))
    fit = read(lambda X, y: linear_model.GammaRegressor().fit(X[TWO], y), of_family(linked))
    assert fit.coefficients == pytest.approx(dict(zip(TWO, fit.model.coef_, strict=True)))


def test_proportional_odds_are_straight_whatever_their_thresholds(read, probe):
    class Odds:
        classes_ = (0, 1, 2, 3)

        def predict_proba(self, X):
            below = expit(np.array([-2, 0.5, 0.7]) - (1.5 * X.x1 - X.x2).to_numpy()[:, None])
            return np.diff(below, prepend=0, append=1)

    design = of_family("ordinal")
    fit = read(lambda X, y: Odds(), design)
    assert (fit.nonlinear, fit.interactions) == (set(), set())
    assert fit.coefficients == pytest.approx({"x1": 1.5, "x2": -1})
    mean_only = probe(lambda X: Odds().predict_proba(X) @ np.arange(4), design)
    assert mean_only.selected == {"x1", "x2"}
    with pytest.raises(UnanswerableError, match="predict_proba"):
        _ = mean_only.nonlinear


def test_the_pvalue_of_a_group_is_no_test_of_its_members(read, normal):
    fit = read(lambda X, y: ms.Fit(pvalues={"a": 0.01}), normal.replace(groups={"a": TWO}))
    fit.check_reported()
    assert fit.scores["x3"] == -0.01
    with pytest.raises(UnanswerableError, match="by_group"):
        _ = fit.pvalues


@pytest.mark.parametrize("wrap", [np.asarray, lambda X: X], ids=["array", "frame"])
def test_a_variable_is_tested_in_every_equation_of_a_multinomial_model(read, wrap):
    design = of_family("multinomial", {"x1": [1, 0, -1]})
    fit = read(lambda X, y: sm.MNLogit(wrap(y), wrap(X[TWO])).fit(disp=0), design)
    beta, covariance = np.asarray(fit.model.params)[0], np.asarray(fit.model.cov_params())
    wald = beta @ np.linalg.solve(covariance[::2, ::2], beta)
    assert fit.pvalues["x3"] == pytest.approx(np.exp(-wald / 2))  # chi-squared, 2 df


@pytest.mark.parametrize("kind", [sm.MNLogit, OrderedModel])
def test_a_class_that_no_training_row_has_is_passed_over(read, kind):
    design = of_family("ordinal", classes=4, observe=lambda rng, X, y: (X, y.replace(1, 0)))
    fit, X = read(lambda X, y: kind(y, X[TWO]).fit(disp=0), design), design.draw().X
    assert fit.predict(X) == pytest.approx(np.asarray(fit.model.predict()) @ [0, 2, 3])


@pytest.mark.parametrize("family", ["ordinal", "binomial"])
def test_thresholds_take_the_place_of_an_intercept(family):
    design = ms.Design(ms.covariates.uniform(1), {"x1": 4}, 1000, family=family)
    study = ms.Study(lambda X, y: OrderedModel(y, X, distr="logit").fit(disp=0), design)
    data, fit = study.replay(0)
    slope, threshold = fit.model.params.iloc[:2]
    gap = data.signal_test - (slope * data.X_test["x1"] - threshold)
    error = np.var(gap) if family == "ordinal" else np.mean(gap**2)
    assert ms.relative_risk(fit, data) == pytest.approx(error / np.var(data.signal_test))
