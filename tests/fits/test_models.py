"""Each model's probed structure against its own account of itself."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.interpolate import interp1d
from sklearn import ensemble, linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE, SelectKBest, f_regression
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import pytest_modelsel as ms
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.method import Method
from pytest_modelsel.methods import MFP, Stepwise

pytestmark = pytest.mark.filterwarnings("ignore")

NAMES = np.array(ms.designs.binder().variables)
CONTINUOUS = {"x1", "x3", "x5", "x6", "x7", "x10", "x11", "x12", "x13"}
SOME = ["x11", "x1", "x8", "x6"]
BINARY = np.array(["x2", "x8", "x14"])
need = pytest.importorskip


class Case(NamedTuple):
    """`make` gives the method; `own` gives the fitted model's names, or weights over columns."""

    family: str
    make: Callable
    own: Callable
    bent: object = frozenset()


def scaled(*steps):
    return make_pipeline(StandardScaler(), *steps)


def coef(model):
    return model[-1].coef_ if hasattr(model, "steps") else model.coef_


def splits(model):
    trees = np.ravel(getattr(model, "estimators_", [model]))
    return {NAMES[j] for tree in trees for j in tree.tree_.feature if j >= 0}


def boosted(model):
    return set(model.get_booster().get_score(importance_type="weight"))


def params(results):
    return np.asarray(results.params)[-len(NAMES) :]


def everything(model):
    return set(NAMES)


def some(model):
    return set(SOME)


def on_some(kind, *args, **options):
    return lambda: lambda X, y: kind(y, sm.add_constant(X[SOME]), *args).fit(**options)


def xgboost(kind="XGBRegressor", **options):
    return lambda: getattr(need("xgboost"), kind)(n_estimators=4, n_jobs=1, **options)


def gam(kind):
    return lambda: getattr(pygam := need("pygam"), kind)(pygam.s(0, 6) + pygam.l(12) + pygam.f(8))


def far_from_zero(X, y):
    model = scaled(Lasso(0.1)).fit(X.astype(np.float32), (y + 10_000).astype(np.float32))
    fit = ms.Fit(predict=lambda X: model.predict(X.astype(np.float32)).astype(float))
    fit.coef_ = coef(model)
    return fit


def lifelines_on_some(kind="CoxPHFitter", **options):
    fitter = getattr(need("lifelines"), kind)
    return lambda X, y: fitter(**options).fit(X[SOME].join(y), "time", "event")


def lifelines_spline():
    return lifelines_on_some(baseline_estimation_method="spline", n_baseline_knots=2)


def sksurv(kind, **options):
    return getattr(need("sksurv.linear_model"), kind)(**options)


def lightgbm(kind, **options):
    return lambda: getattr(need("lightgbm"), kind)(n_estimators=4, n_jobs=1, verbose=-1, **options)


def catboost(kind):
    quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    return lambda: getattr(need("catboost"), kind)(iterations=4, depth=2, **quiet)


def glum(**options):
    return lambda: need("glum").GeneralizedLinearRegressor(**options)


def gam_search():
    make = gam("LinearGAM")
    make()
    return lambda X, y: make().gridsearch(X.to_numpy(), y, lam=[1, 10], progress=False)


def importances(model):
    return model.feature_importances_


def mfp(family):
    def bent(model):
        kept = zip(NAMES[model[-1].get_support()], model[-1].powers_.values(), strict=True)
        return {name for name, powers in kept if powers != (1,)}

    return Case(family, lambda: scaled(MFP(family=family)), lambda m: m[-1].get_support(), bent)


G, B, P, C = FAMILIES = "gaussian", "binomial", "poisson", "cox"
FOREST = {"n_estimators": 4, "max_depth": 3}
GAM = {"x1", "x8", "x11"}
FORMULA = "bs(x1, df=4) + np.log(x6 + 1) + x8 * x11"

CASES = {
    "lasso": Case(G, lambda: Lasso(0.05), coef),
    "lasso that overwrites X": Case(G, lambda: Lasso(0.05, copy_X=False), coef),
    "lasso in a pipeline": Case(G, lambda: scaled(Lasso(0.1)), coef),
    "lasso on an array": Case(G, lambda: lambda X, y: Lasso(0.05).fit(X.to_numpy(), y), coef),
    "lasso in float32 near 10,000": Case(G, lambda: far_from_zero, coef),
    "ridge on chosen columns": Case(G, lambda: lambda X, y: Ridge().fit(X[SOME], y), some),
    "search": Case(
        G,
        lambda: GridSearchCV(scaled(SelectKBest(f_regression, k=4), Ridge()), {}, cv=2),
        lambda m: m.best_estimator_[1].get_support(),
    ),
    "elimination": Case(G, lambda: RFE(Ridge(), step=5), lambda m: m.support_),
    "scaled response": Case(
        G,
        lambda: TransformedTargetRegressor(Lasso(0.1), transformer=StandardScaler()),
        lambda m: m.regressor_.coef_,
    ),
    "bagged lassos": Case(
        G,
        lambda: ensemble.BaggingRegressor(Lasso(0.2), 3),
        lambda m: sum(abs(lasso.coef_) for lasso in m.estimators_),
    ),
    "kernel machine": Case(G, lambda: scaled(SVR()), everything, CONTINUOUS),
    "tree": Case(G, lambda: DecisionTreeRegressor(max_depth=5), splits, CONTINUOUS),
    "forest": Case(G, lambda: ensemble.RandomForestRegressor(**FOREST), splits, CONTINUOUS),
    "boosting": Case(G, lambda: ensemble.GradientBoostingRegressor(**FOREST), splits, CONTINUOUS),
    "logistic": Case(B, lambda: scaled(LogisticRegression()), coef),
    "linear margin": Case(B, lambda: scaled(SVC(kernel="linear")), coef),
    "calibrated": Case(
        B, lambda: CalibratedClassifierCV(scaled(LogisticRegression()), ensemble=False), everything
    ),
    "pure leaves": Case(B, DecisionTreeClassifier, splits, CONTINUOUS),
    "voting forest": Case(B, lambda: ensemble.RandomForestClassifier(**FOREST), splits, CONTINUOUS),
    "poisson regressor": Case(P, lambda: scaled(linear_model.PoissonRegressor()), coef),
    "tree on counts": Case(P, lambda: DecisionTreeRegressor(max_depth=5), splits, CONTINUOUS),
    "OLS": Case(G, on_some(sm.OLS), some),
    "OLS on an array": Case(G, lambda: lambda X, y: sm.OLS(y.values, X[SOME].values).fit(), some),
    "OLS on half of an array": Case(
        G, lambda: lambda X, y: sm.OLS(y.values[::2], X[SOME].values[::2]).fit(), some
    ),
    "OLS without variables": Case(
        G, lambda: lambda X, y: sm.OLS(y, sm.add_constant(X[[]])).fit(), lambda m: set()
    ),
    "regularised OLS": Case(
        G, lambda: lambda X, y: sm.OLS(y, X).fit_regularized(alpha=0.1, maxiter=3), params
    ),
    "formula": Case(
        G, lambda: lambda X, y: smf.ols(f"y ~ {FORMULA}", X.join(y)).fit(), some, {"x1", "x6"}
    ),
    "RLM": Case(G, on_some(sm.RLM), some),
    "QuantReg": Case(G, on_some(sm.QuantReg), some),
    "Logit": Case(B, on_some(sm.Logit, disp=0), some),
    "Probit": Case(B, on_some(sm.Probit, disp=0), some),
    "GLM": Case(P, on_some(sm.GLM, sm.families.Poisson()), some),
    "PHReg": Case(C, lambda: lambda X, y: sm.PHReg(y.time, X[SOME], y.event).fit(), some),
    "regularised PHReg": Case(
        C,
        lambda: lambda X, y: sm.PHReg(y.time, X[BINARY], y.event).fit_regularized(alpha=0.03),
        lambda results: set(BINARY[np.asarray(results.params) != 0]),
    ),
    **{
        f"Stepwise, {f}": Case(f, lambda f=f: Stepwise(family=f), lambda m: set(m.selected_))
        for f in FAMILIES
    },
    **{f"MFP in a pipeline, {family}": mfp(family) for family in FAMILIES},
    "LinearGAM": Case(G, gam("LinearGAM"), lambda m: GAM, {"x1"}),
    "LogisticGAM": Case(B, gam("LogisticGAM"), lambda m: GAM, {"x1"}),
    "PoissonGAM": Case(P, gam("PoissonGAM"), lambda m: GAM, {"x1"}),
    "XGBoost": Case(G, xgboost(max_depth=3), boosted, CONTINUOUS),
    "XGBoost, linear": Case(G, xgboost(booster="gblinear", reg_alpha=0.05), coef),
    "XGBoost classifier": Case(B, xgboost("XGBClassifier", max_depth=2), boosted, CONTINUOUS),
    "XGBoost on counts": Case(P, xgboost(booster="gblinear", objective="count:poisson"), coef),
    "XGBoost, Cox": Case(C, xgboost(max_depth=2, objective="survival:cox"), boosted, CONTINUOUS),
    "lifelines": Case(
        C, lambda: need("lifelines").CoxPHFitter(penalizer=0.1), lambda m: m.params_.values
    ),
    "lifelines on chosen columns": Case(C, lifelines_on_some, some),
    "lifelines with a spline baseline": Case(C, lifelines_spline, some),
    "lifelines, Weibull": Case(C, lambda: lifelines_on_some("WeibullAFTFitter"), some),
    "scikit-survival": Case(C, lambda: sksurv("CoxPHSurvivalAnalysis", alpha=1), coef),
    "Coxnet behind a scaler": Case(
        C, lambda: scaled(sksurv("CoxnetSurvivalAnalysis", alphas=[0.1])), coef
    ),
    "LightGBM": Case(G, lightgbm("LGBMRegressor"), importances, CONTINUOUS),
    "LightGBM classifier": Case(B, lightgbm("LGBMClassifier"), importances, CONTINUOUS),
    "LightGBM on counts": Case(
        P, lightgbm("LGBMRegressor", objective="poisson"), importances, CONTINUOUS
    ),
    "CatBoost": Case(G, catboost("CatBoostRegressor"), importances, CONTINUOUS),
    "CatBoost classifier": Case(B, catboost("CatBoostClassifier"), importances, CONTINUOUS),
    "glum": Case(P, glum(family="poisson", alpha=0.05, l1_ratio=1), coef),
    "glum with a formula": Case(G, glum(formula="x11 + np.log(x6 + 1) + x1 + x8"), some, {"x6"}),
    "glum with y in its formula": Case(G, glum(formula="y ~ x11 + x6 + x1 + x8"), some),
    "glum with y in its frame": Case(
        G, lambda: lambda X, y: glum(formula="y ~ x11 + x6 + x1 + x8")().fit(X.join(y)), some
    ),
    "abess": Case(G, lambda: need("abess").LinearRegression(support_size=4), coef),
    "abess classifier": Case(B, lambda: need("abess").LogisticRegression(support_size=4), coef),
    "abess, Cox": Case(C, lambda: need("abess").CoxPHSurvivalAnalysis(support_size=3), coef),
    "celer": Case(G, lambda: need("celer").Lasso(0.1), coef),
    "pyGAM's search": Case(G, gam_search, lambda m: GAM, {"x1"}),
    "skglm, Cox": Case(C, lambda: scaled(need("skglm").CoxEstimator(alpha=0.1)), coef),
    "skglm classifier": Case(B, lambda: scaled(need("skglm").SparseLogisticRegression(0.03)), coef),
    "skglm": Case(
        G,
        lambda: need("skglm").GeneralizedLinearEstimator(penalty=need("skglm.penalties").L1(0.1)),
        coef,
    ),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_reading_agrees_with_the_models_own_account(case, designs):
    method = Method(case.make())
    for replication in range(3):
        data = designs[case.family].draw(0, replication)
        fit = method.read(method.call(data), data)
        model = fit.model
        own = case.own(model)
        own = own if isinstance(own, set) else set(NAMES[np.ravel(own) != 0])
        assert fit.selected == own
        assert fit.nonlinear == own & (case.bent(model) if callable(case.bent) else case.bent)


@pytest.mark.parametrize("name", ["logistic", "poisson regressor"])
def test_slopes_are_the_coefficients_on_the_link_scale(name, designs):
    method, data = Method(CASES[name].make()), designs[CASES[name].family].draw()
    fit = method.read(method.call(data), data)
    expected = dict(zip(NAMES, np.ravel(coef(fit.model)) / fit.model[0].scale_, strict=True))
    assert fit.coefficients == pytest.approx(expected)


@pytest.mark.parametrize("names", [["a", "b", "c", "d"], [1, 2, 3, 4]], ids=["letters", "numbers"])
def test_mlxtend_selector_gives_its_positions(read, names):
    def covariates(rng, n):
        return pd.DataFrame(rng.normal(size=(n, 4)), columns=names)

    design = ms.Design(covariates, {names[1]: 1.0, names[2]: 1.0}, snr=9)
    selector = need("mlxtend.feature_selection").SequentialFeatureSelector(Ridge(), 2, cv=0)
    for method in (selector, scaled(selector), lambda X, y: selector.fit(X.to_numpy(), y)):
        assert read(method, design).selected == {str(name) for name in names[1:3]}


def test_boruta_gives_its_mask(read, normal):
    forest = ensemble.RandomForestRegressor(max_depth=3)
    boruta = need("boruta").BorutaPy(forest, n_estimators=8, max_iter=10, random_state=0)
    fit = read(boruta, normal)
    assert fit.selected == set(normal.draw().X.columns[fit.model.support_]) != set()
    fit = read(scaled(boruta), normal)
    assert fit.selected == set(normal.draw().X.columns[fit.model[-1].support_]) != set()


def test_feature_engine_gives_what_it_does_not_drop(read):
    fit = read(need("feature_engine.selection").DropCorrelatedFeatures(threshold=0.5))
    assert fit.selected == set(NAMES) - set(fit.model.features_to_drop_) != set(NAMES)


def test_interpret_gives_its_terms(read, normal):
    machine = need("interpret.glassbox").ExplainableBoostingRegressor
    options = {"outer_bags": 1, "max_rounds": 20, "n_jobs": 1, "smoothing_rounds": 5}
    fit = read(machine(exclude=["x4", "x6"], interactions=[(0, 1)], **options), normal)
    terms = [tuple(name.split(" & ")) for name in fit.model.term_names_]
    assert fit.selected == {term[0] for term in terms} == {"x1", "x2", "x3", "x5"}
    assert fit.interactions == {term for term in terms if len(term) == 2} != set()


def test_only_a_log_hazard_has_shapes(read, designs):
    forest = need("sksurv.ensemble").RandomSurvivalForest(3, max_depth=2)
    for method in (forest, lifelines_on_some("LogNormalAFTFitter")):
        fit = read(method, designs[C])
        assert fit.selected in (set(SOME), splits(fit.model) if method is forest else None)
        with pytest.raises(FitError, match="is unknown"):
            _ = fit.nonlinear


def test_the_log_hazard_of_a_spline_model_has_its_coefficients(read, designs):
    fit = read(lifelines_spline(), designs[C])
    assert fit.coefficients == pytest.approx(fit.model.params_["beta_"][SOME].to_dict())


def test_a_pipeline_that_ends_in_a_selector_gives_what_it_lets_through(read, normal):
    assert read(scaled(SelectKBest(f_regression, k=2)), normal).selected == {"x1", "x2"}


def test_stated_support_is_believed_over_probing(read):
    class Screened(Lasso):
        def get_support(self):
            return NAMES == "x2"

    assert read(Screened(0.05)).selected == {"x2"}


@pytest.mark.parametrize("family", [B, P])
def test_an_identity_link_is_not_taken_for_the_designs(read, designs, family):
    class LeastSquares:
        def fit(self, X, y):
            return self

        def predict(self, X, output_margin=False):
            return 0.1 + X["x1"] / 200

    fit = read(LeastSquares(), designs[family])
    assert fit.nonlinear == {"x1"}
    assert f"{designs[family].truth.family.link_name} of LeastSquares.predict" in repr(fit)


def test_a_margin_gives_curves_but_no_probabilities(read, designs):
    fit = read(scaled(SVC(kernel="linear")), designs[B])
    assert "decision_function" in repr(fit)
    with pytest.raises(FitError, match="needs probabilities"):
        fit.predict(designs[B].draw().X)


def test_a_probits_mean_is_its_own_probability(read, designs):
    fit = read(CASES["Probit"].make(), designs[B])
    assert fit.predict(designs[B].draw().X) == pytest.approx(fit.model.predict())


@pytest.mark.parametrize(("family", "name"), [(B, "Classifier"), (C, "CoxModel")])
def test_a_linear_model_without_a_method_for_the_link_is_read(read, designs, family, name):
    class Linear:
        coef_ = np.where(NAMES == "x3", 0.5, 0)
        classes_ = (0, 1) if family == B else None

        def fit(self, X, y):
            return self

        def predict(self, X):
            return X @ self.coef_ > 10 if family == B else X @ self.coef_

    fit = read(type(name, (Linear,), {})(), designs[family])
    assert (fit.selected, fit.curve("x3").slope) == ({"x3"}, pytest.approx(0.5))
    if family == C:
        assert fit.coefficients == pytest.approx({"x3": 0.5})
    else:  # nothing shows that this margin is a logit
        with pytest.raises(FitError, match="coef_ is unknown"):
            fit.coefficient("x3")


def test_labels_are_refused(read, probe, designs):
    with pytest.raises(FitError, match=r"(?s)only class labels.*ms\.Fit"):
        read(ensemble.VotingClassifier([("tree", DecisionTreeClassifier())]), designs[B])
    with pytest.raises(FitError, match="gives class labels"):
        _ = probe(lambda X: X["x1"] > 55, designs[B]).selected


class Risk:
    """In the manner of scikit-survival."""

    def fit(self, X, y):
        if not isinstance(y, np.ndarray):
            raise ValueError("y must be a structured array")
        assert [y.dtype[k] for k in (0, 1)] == [bool, float]
        return self

    def predict(self, X):
        return X["x1"].to_numpy() / 50


def test_a_risk_score_shows_selection_and_no_shape(read, designs):
    fit = read(Risk(), designs[C])
    assert fit.selected == {"x1"}
    with pytest.raises(FitError, match=r"(?s)scale of Risk.predict is unknown.*linear_pred"):
        _ = fit.nonlinear


@pytest.mark.parametrize(("hazard", "known"), [(np.exp, True), (np.sqrt, False)])
def test_a_risk_score_is_the_link_scale_if_the_hazard_bears_it_out(read, designs, hazard, known):
    class WithHazard(Risk):
        def predict_cumulative_hazard_function(self, X):
            return [interp1d([0, 1], [0, 3 * hazard(risk)]) for risk in self.predict(X)]

    assert ("nonlinear: none" in repr(read(WithHazard(), designs[C]))) == known


@pytest.mark.parametrize(
    "make",
    [
        lambda: lambda X, y: sm.PHReg(y.time, X[["x1"]], y.event, strata=X["x8"]).fit(),
        lambda: need("lifelines").CoxPHFitter(penalizer=0.1, strata=["x8"]),
    ],
    ids=["statsmodels", "lifelines"],
)
def test_strata_are_refused(read, designs, make):
    with pytest.raises(FitError, match=r"(?s)has strata.*ms\.Fit"):
        read(make(), designs[C])


def test_categories_that_are_whole_numbers_stay_so(read):
    make = catboost("CatBoostRegressor")
    make()
    fit = read(lambda X, y: make().fit(X[BINARY].astype(int), y, cat_features=list(BINARY)))
    assert fit.selected == set(BINARY[importances(fit.model) > 0]) != set()
