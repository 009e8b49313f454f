"""The checks work on every kind of design, and on grids."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pytest_modelsel as ms
from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.properties import INVARIANCES, InvarianceFailure, check

COLUMNS = ms.covariates.normal(3, ms.covariates.ar1(0.5))
PLAIN = ms.Design(COLUMNS, {"x1": 1.0, "x2": 0.5}, n=40)
DESIGNS = {
    "interaction": PLAIN.replace(effects={"x1": 1, ("x2", "x3"): 1}),
    "groups": PLAIN.replace(groups={"pair": ["x1", "x2"]}),
    "missing": PLAIN.replace(observe=lambda rng, X, y: (X.mask(rng.random(X.shape) < 0.1), y)),
    "shuffled": PLAIN.replace(shuffle_columns=True),
    "outputs": PLAIN.replace(effects={"x1": [1, 0], "x2": [0.5, 1]}),
    "no noise": PLAIN.replace(error_variance=0),
    "own family": PLAIN.replace(family=ms.Family(lambda rng, s: rng.laplace(s), mean=lambda s: s)),
}


def sound(last):
    return make_pipeline(SimpleImputer(), StandardScaler(), last)


@pytest.mark.parametrize("kind", DESIGNS)
def test_sound_method_passes_and_faulty_one_fails(kind):
    design = DESIGNS[kind]
    for invariance in INVARIANCES:
        if design.family in invariance.families:
            check(sound(Ridge()), invariance, design=design, examples=1)
    check(sound(Ridge()), "repeatable", design=design, examples=1, clip=False)
    with pytest.raises(InvarianceFailure) as raised:
        check(lambda X, y: X.std() > 2, "column_scale", design=design)
    scope = {"pd": pd}
    exec("\n".join(re.findall("(?m)^    (.*)", str(raised.value))), scope)
    assert scope["X"].equals(raised.value.changed_X)


@pytest.mark.parametrize("family", ["gamma", "negative_binomial", "ordinal", "multinomial"])
def test_built_in_design_has_every_family(family, unshrunk):
    last = LogisticRegression() if FAMILIES[family].probabilities else LinearRegression()

    def skips_rows(X, y):
        return ms.Fit(selected=X[9:].corrwith(y[9:]).abs() > 0.15)

    method = sound(last) if family == "multinomial" else lambda X, y: X.corrwith(y).abs() > 0.15
    for invariance in INVARIANCES:
        if family in invariance.families:
            check(method, invariance, family=family, examples=1)
    with pytest.raises(InvarianceFailure):
        check(skips_rows, "row_order", family=family)


def test_method_may_return_a_group():
    with pytest.raises(InvarianceFailure, match="changed: x1"):
        check(
            lambda X, y: ["pair"] * int(X["x1"].std() > 2), "column_scale", design=DESIGNS["groups"]
        )


def test_design_that_a_method_gets_follows_the_change():
    def known_covariance(X, y, design):
        assert design.variables == tuple(X) == tuple(design.covariates.covariance)
        assert (design.forced, set(design.active)) == (("x3",), {"x1", "x2"})
        covariance = design.covariates.covariance.to_numpy()
        slopes = np.linalg.solve(covariance, X.apply(y.cov))
        return ms.Fit(coefficients=slopes * y.std() / np.sqrt(design.error_variance))

    design = DESIGNS["shuffled"].replace(forced=["x3"])
    for invariance in INVARIANCES:
        check(known_covariance, invariance, design=design, examples=2)


def test_every_design_of_a_grid_is_checked():
    def method(X, y):
        return [0] * (len(X.columns) > len(X))

    grid = ms.designs.edge_cases()
    with pytest.raises(InvarianceFailure, match=r'design=.*edge_cases\(\)\["more columns than'):
        check(method, "column_order", design=grid, examples=1)


def test_design_of_a_grid_that_cannot_be_checked_is_named():
    grid = ms.Grid(PLAIN, n=[40, 20])
    with pytest.raises(ms.MethodError, match=r"This was on .*n=20"):
        check(lambda X, y: ["x1"] * int(y[30] < 99), "repeatable", design=grid, examples=2)


def test_design_of_a_grid_with_nothing_to_change_is_passed_over():
    grid = ms.Grid([ms.Design(ms.covariates.binary(2)), PLAIN])
    check(LinearRegression(), "column_scale", design=grid, examples=1)


def test_search_for_the_worst_is_refused():
    with pytest.raises(ms.InputError, match=r"ms\.Grid"):
        check(Ridge(), "row_order", design=ms.worst(ms.Grid([PLAIN])))


@pytest.mark.parametrize("invariance", ["row_order", "weights_as_rows", "sparse_input"])
def test_model_fitted_on_altered_columns_is_refused(invariance):
    def method(X, y, sample_weight=None):
        return Ridge().fit(X * 2, y, sample_weight)

    with pytest.raises(ms.FitError, match="transformed"):
        check(method, invariance, examples=1)


def test_clip_decides_whether_extrapolation_is_compared(unshrunk):
    def method(X, y):
        low, high = (-np.inf, np.inf) if y.iloc[0] > y.iloc[-1] else X["x1"].agg(["min", "max"])
        return ms.Fit(predict=lambda new: new["x1"].clip(low, high))

    design = PLAIN.replace(n=20, snr=9)
    check(method, "row_order", design=design, examples=6)
    with pytest.raises(InvarianceFailure):
        check(method, "row_order", design=design, examples=6, clip=False)


def test_bend_tolerance_has_the_curves_compared(unshrunk):
    def method(X, y):
        curvature = 0.002 * (X.columns[0] == "x1")
        return ms.Fit(predict=lambda new: new["x1"] + curvature * new["x1"] ** 2)

    check(method, "column_order", design=PLAIN, examples=3)
    check(method, "column_order", design=PLAIN, examples=3, bend_tolerance=0.1)
    with pytest.raises(InvarianceFailure, match=r"x1 \(nonlinear\)"):
        check(method, "column_order", design=PLAIN, examples=3, bend_tolerance=1e-4)
