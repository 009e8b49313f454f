"""Sound methods pass each invariance that they have in theory.

With PROPERTY_SEEDS=N, every check runs in full on N seeds.
"""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectFdr, SelectKBest, f_regression
from sklearn.linear_model import (
    Lasso,
    LassoCV,
    LassoLarsIC,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import pytest_modelsel as ms
from pytest_modelsel import methods
from pytest_modelsel.fits.method import label
from pytest_modelsel.properties import INVARIANCES, check
from pytest_modelsel.properties.comparing import Comparer


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


def t_tests(X, y):
    pvalues = sm.OLS(y, sm.add_constant(X)).fit().pvalues
    kept = [name for name in X if pvalues[name] < 0.1]
    return sm.OLS(y, sm.add_constant(X)[["const", *kept]]).fit()


def spline_formula(X, y):
    return smf.ols("y ~ x1 + x2 + bs(x6, df=4)", X.assign(y=y)).fit()


def logit(X, y):
    return sm.Logit(y, sm.add_constant(X)).fit(disp=0)


def poisson_glm(X, y):
    return sm.GLM(y, sm.add_constant(X), family=sm.families.Poisson()).fit()


def proportional_hazards(X, y):
    return sm.PHReg(y["time"], X, status=y["event"]).fit()


# What each lacks: folds follow the rows, a fixed penalty has units, powers have an origin, and
# a tree breaks ties between columns by their position.
SOUND = [
    (methods.Stepwise(), "gaussian", ""),
    (methods.Stepwise("forward", hybrid=True, criterion="pvalue"), "gaussian", ""),
    (methods.BestSubset(), "gaussian", ""),
    (methods.Hierarchical([["x1", "x2"], ["x3", "x4"], ["x6", "x8"]]), "gaussian", ""),
    (methods.Lasso(0.1), "gaussian", "response_scale"),
    (methods.Ridge(0.1), "gaussian", ""),
    (methods.Lasso(), "gaussian", "row_order"),
    (methods.Ridge(), "gaussian", "row_order"),
    *[
        entry
        for family in ("gaussian", "binomial", "poisson", "cox")
        for entry in [
            (methods.Stepwise(criterion="bic", family=family), family, ""),
            (methods.MFP(family=family), family, "column_shift"),
            (methods.Splines(family=family), family, ""),
        ]
    ],
    (LinearRegression(), "gaussian", ""),
    (Lasso(0.05), "gaussian", "column_scale response_scale"),
    (scaled(LassoCV()), "gaussian", "row_order"),
    (scaled(LassoLarsIC()), "gaussian", ""),
    (SelectKBest(f_regression, k=3), "gaussian", ""),
    (SelectFdr(f_regression), "gaussian", ""),
    (scaled(KNeighborsRegressor()), "gaussian", ""),
    (scaled(SVR()), "gaussian", "response_scale"),
    (DecisionTreeRegressor(random_state=0), "gaussian", "column_order"),
    (RandomForestRegressor(5, random_state=0), "gaussian", "row_order column_order"),
    (scaled(LogisticRegression()), "binomial", ""),
    (LogisticRegression(C=1e12, max_iter=5000), "binomial", ""),
    (scaled(PoissonRegressor(alpha=0.1)), "poisson", ""),
    (t_tests, "gaussian", ""),
    (spline_formula, "gaussian", ""),
    (logit, "binomial", ""),
    (poisson_glm, "poisson", ""),
    (proportional_hazards, "cox", ""),
]


@pytest.mark.parametrize(("method", "family", "lacks"), SOUND, ids=[label(m) for m, *_ in SOUND])
def test_sound_method_passes(method, family, lacks, seeds):
    invariances, options = INVARIANCES, {}
    if len(seeds) == 1:  # the methods take turns at the invariances
        turn = [entry[0] for entry in SOUND].index(method) % 2
        invariances, options = INVARIANCES[turn::2], {"examples": 1}
    for invariance in invariances:
        if family in invariance.families and invariance.name not in lacks:
            for seed in seeds:
                check(method, invariance, family=family, seed=seed, **options)


def passes_only_by(guard, monkeypatch, *arguments, **options):
    """The check passes, and would not if this guard always blamed the method."""
    check(*arguments, **options)
    monkeypatch.setattr(Comparer, guard, lambda self, pair: guard == "_outlasts_nudges")
    with pytest.raises(AssertionError):
        check(*arguments, **options)


def test_near_tie_within_a_solvers_error_is_no_alarm(monkeypatch):
    design = ms.designs.tibshirani()
    data = design.draw(seed=0, replication=0)
    edge = data.X["x1"].corr(data.y)

    def method(X, y):
        error = 1e-4 if X["x1"].corr(data.X["x1"]) > 0.99 else -1e-4
        return ["x1"] * bool(X["x1"].corr(y) + error > edge)

    options = {"design": design, "examples": 1}
    passes_only_by("_outlasts_nudges", monkeypatch, method, "row_order", **options)


def test_exact_tie_between_indicators_is_no_alarm(monkeypatch):
    flags = np.arange(40) % 2
    frame = pd.DataFrame({"a": flags, "b": flags})
    design = ms.Design(ms.covariates.resample(frame), {"a": 1.0}, n=30)

    def best(X, y):
        return [X.corrwith(y).abs().round(9).idxmax()]

    options = {"design": design, "examples": 3}
    passes_only_by("_outlasts_nudges", monkeypatch, best, "column_order", **options)


def test_splits_that_rounding_decides_are_no_alarm(monkeypatch):
    tree = DecisionTreeRegressor(random_state=0)
    passes_only_by("_is_rounding", monkeypatch, tree, "response_scale", examples=5)
