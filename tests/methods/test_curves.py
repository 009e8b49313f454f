"""MFP and Splines against a closed test that refits every candidate with statsmodels."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline
from scipy.stats import chi2
from sklearn.exceptions import ConvergenceWarning

from pytest_modelsel.errors import InputError
from pytest_modelsel.methods import MFP, Splines, Stepwise, closed_test

POWERS = (-2, -1, -0.5, 0, 0.5, 1, 2, 3)
families = pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "cox"])


def fp_basis(x, powers):
    columns = [np.log(x) if p == 0 else x**p for p in powers]
    if len(set(powers)) < len(powers):
        columns[1] = columns[1] * np.log(x)
    return np.column_stack(columns)


def spline_basis(x, df, at=None):
    """Interpolating natural splines, continued along their tangents."""
    at = np.asarray(x if at is None else at)
    spline = CubicSpline(
        np.quantile(x, np.linspace(0, 1, df + 1)), np.eye(df + 1)[:, 1:], bc_type="natural"
    )
    inside = np.clip(at, x.min(), x.max())
    return spline(inside) + (at - inside)[:, None] * spline(inside, 1)


def plain_closed_test(X, fit, basis, forms, line):
    """The chosen functions; `forms` maps degrees of freedom to candidates, simplest first."""

    def design(state):
        return np.hstack([X.iloc[:, :0], *(basis(X[name], f) for name, f in state.items() if f)])

    def deviance(state):
        return -2 * fit(design(state)).llf

    state = dict.fromkeys(X, line)
    order = sorted(X, key=lambda name: -deviance({**state, name: None}))
    for _ in range(5):
        before = dict(state)
        for name in order:
            allowed = {0: [None], **(forms if X[name].nunique() > 3 else {1: [line]})}
            *simpler, (top_df, top_deviance, state[name]) = [
                (df, *min((deviance({**state, name: f}), f) for f in candidates))
                for df, candidates in allowed.items()
            ]
            for df, value, f in simpler:
                if chi2.sf(value - top_deviance, top_df - df) >= 0.05:
                    state[name] = f
                    break
        if state == before:
            break
    return {name: f for name, f in state.items() if f}, design(state)


def assert_same_predictor(model, X, design, result):
    expected = design @ result.params[-design.shape[1] :]
    eta = model.linear_predictor(X)
    assert_allclose(eta - eta.mean(), expected - expected.mean(), atol=1e-6)


@families
def test_splines_equal_a_plain_closed_test(simulate, oracle, family):
    X, y = simulate(family)
    forms = {df: [df] for df in range(1, 5)}
    chosen, design = plain_closed_test(X, lambda d: oracle(family, d, y), spline_basis, forms, 1)
    model = Splines(family=family).fit(X, y)
    assert model.df_ == chosen
    assert chosen["a"] > 1
    assert_same_predictor(model, X, design, oracle(family, design, y))


@families
def test_mfp_equals_a_plain_closed_test(simulate, oracle, family):
    X, y = simulate(family)
    X = X[["a", "c"]]
    forms = {
        1: [(1,)],
        2: [(p,) for p in POWERS if p != 1],
        4: list(combinations_with_replacement(POWERS, 2)),
    }
    chosen, design = plain_closed_test(X, lambda d: oracle(family, d, y), fp_basis, forms, (1,))
    model = MFP(family=family).fit(X, y)
    assert model.powers_ == chosen
    assert chosen["a"] != (1,)
    assert_same_predictor(model, X, design, oracle(family, design, y))


def test_a_spline_continues_along_its_tangents(simulate, oracle):
    X, y = simulate()
    model, x, grid = Splines(alpha=1).fit(X[["a"]], y), X["a"], np.linspace(-50, 50, 201)
    assert_allclose(model.knots_["a"], x.quantile([0, 0.25, 0.5, 0.75, 1]))
    level, *slopes = oracle("gaussian", spline_basis(x, 4), y).params
    assert_allclose(model.predict(grid[:, None]), level + spline_basis(x, 4, grid) @ slopes)


def test_a_spline_bends_a_column_that_is_mostly_zero():
    x = np.append(np.zeros(160), np.linspace(0.1, 4, 40))
    model = Splines().fit(x[:, None], np.sin(x))
    assert_allclose(model.knots_["x0"], [0, 1, 2, 3, 4])
    assert_allclose(model.predict(x[:, None]), np.sin(x), atol=0.1)


@pytest.mark.parametrize(("values", "df"), [(3, 1), (4, 2), (5, 2), (6, 5), (30, 6)])
def test_few_distinct_values_limit_the_degrees_of_freedom(values, df):
    x = np.arange(120.0)[:, None] % values
    assert Splines(1, 1, df=6).fit(x, np.exp(x[:, 0] / 2)).df_ == {"x0": df}


@pytest.mark.parametrize("powers", [(0,), (3,), (-2, -2), (0, 0), (-0.5, 2), (1, 1)])
@pytest.mark.parametrize("low", [0.5, -3])
def test_mfp_recovers_an_exact_fractional_polynomial(powers, low):
    x = low + 0.25 * np.arange(40)
    y = fp_basis(x if low > 0 else x + 3.25, powers).sum(axis=1)
    model = MFP().fit(x[:, None], y)
    assert model.powers_ == {"x0": powers}
    assert_allclose(model.summary()["coef"], [0] + [1] * len(powers), atol=1e-8)


@pytest.mark.parametrize("mean", [1e2, 1e4])
def test_mfp_finds_a_bend_far_from_zero(mean):
    x = np.linspace(-1, 1, 50)
    model = MFP().fit(mean + x[:, None], x**2)
    assert_allclose(model.predict(mean + x[:, None]), x**2, atol=1e-4)


def test_mfp_refuses_a_column_too_narrow_for_its_mean(simulate):
    X, y = simulate()
    with pytest.raises(InputError, match="Column b runs from 1000000000"):
        MFP().fit(X.assign(b=X["b"] + 1e9), y)


def test_mfp_holds_a_curve_constant_outside_the_training_range_unless_told():
    X = pd.DataFrame({"dose": np.linspace(1, 5, 40), "age": np.arange(40.0) % 7})
    y = np.log(X["dose"]) + X["age"]
    new = pd.DataFrame({"dose": [0.5, 10], "age": [-20, 20]})
    held, continued = MFP().fit(X, y), MFP(extrapolation="continue").fit(X, y)
    assert list(held.summary().index) == ["(Intercept)", "log(dose)", "age"]
    assert_allclose(held.predict(new), np.log([1, 5]) + new["age"])
    assert_allclose(continued.predict(new), np.log([0.5, 10]) + new["age"])
    with pytest.raises(InputError, match="of dose are undefined at -10"):
        continued.predict(-new)


@pytest.mark.parametrize("powers", [(0,), (3,), (-2, -2), (0, 0), (-0.5, 2), (1, 1)])
@pytest.mark.parametrize("shift", [0, -3])
def test_mfp_can_continue_along_its_tangents(powers, shift):
    def truth(z):
        return fp_basis(z, powers).sum(axis=1)

    z = 0.25 * np.arange(1, 41)
    model = MFP(extrapolation="tangent").fit(z[:, None] + shift, truth(z))
    ends, beyond = z[[0, -1]], np.array([-5, 5])
    slopes = (truth(ends + 1e-6) - truth(ends - 1e-6)) / 2e-6
    predictions = model.predict((ends + beyond + shift)[:, None])
    assert_allclose(predictions, truth(ends) + beyond * slopes, rtol=1e-6)


def test_a_spline_can_be_held_constant_while_a_line_continues():
    X = pd.DataFrame({"dose": np.linspace(1, 5, 40), "age": np.arange(40.0) % 7})
    y = np.log(X["dose"]) + X["age"]
    model = Splines(extrapolation="constant").fit(X, y)
    assert_allclose(model.predict(X), Splines().fit(X, y).predict(X))
    ends = model.predict(pd.DataFrame({"dose": [1, 5], "age": 0}))
    new = pd.DataFrame({"dose": [-3, 10], "age": [-20, 20]})
    assert_allclose(model.predict(new), ends + new["age"], atol=0.02)


@pytest.mark.parametrize("factor", [0.999, 1.001])
def test_at_equal_levels_all_three_searches_drop_a_line_at_the_same_pvalue(oracle, factor):
    rng = np.random.default_rng(0)
    X, y = np.arange(20.0)[:, None] % 2, rng.normal(size=20)
    level = factor * oracle("gaussian", X, y).pvalues[-1]
    for method in (
        Stepwise(criterion="pvalue", p_remove=level),
        MFP(level, level, ftest=True),
        Splines(level, level, ftest=True),
    ):
        assert method.fit(X, y).selected_ == (["x0"] if factor > 1 else [])


@families
@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_splines_by_a_criterion_take_its_best_degrees_of_freedom(
    simulate, oracle, family, criterion
):
    X, y = simulate(family)
    cost = 2 if criterion == "aic" else np.log(y["event"].sum() if family == "cox" else len(X))

    def value(df):
        return -2 * oracle(family, spline_basis(X["a"], df), y).llf + cost * df

    model = Splines(df=6, criterion=criterion, family=family, forced="a").fit(X[["a"]], y)
    assert model.df_ == {"a": min(range(1, 7), key=value)}


def test_a_forced_variable_still_gets_its_curve(simulate):
    X, y = simulate()
    powers = MFP(select=1e-99, forced=["a", "f"]).fit(X, y).powers_
    assert list(powers) == ["a", "f"]
    assert powers["a"] != (1,)


def test_a_search_that_has_not_settled_warns(simulate, monkeypatch):
    X, y = simulate()
    assert MFP().fit(X, y).converged_
    monkeypatch.setattr(closed_test, "CYCLES", 1)
    with pytest.warns(ConvergenceWarning, match="had not settled after 1 cycles"):
        assert not MFP().fit(X, y).converged_


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.filterwarnings("ignore:There is separation")  # of the outlier's own row
def test_a_power_that_is_all_outlier_still_fits_the_other_rows(oracle, family):
    # The shift puts the least value at 1e-5, so that its negative powers dwarf all the others.
    x = np.append([-3, -2, -2 + 1e-5], np.linspace(-1.99, 3, 2000))
    eta = 2 - 6 / (x[1:] + 3) ** 2
    rng = np.random.default_rng(0)
    y = eta + rng.logistic(size=len(eta)) > 0 if family == "binomial" else rng.poisson(np.exp(eta))
    model = MFP(family=family).fit(x[:, None], np.append(0, y))
    assert min(model.powers_["x0"]) < 0
    rest = oracle(family, fp_basis(x[1:] + 3 + 1e-5, model.powers_["x0"]), y.astype(float))
    assert_allclose(model.predict(x[1:, None]), rest.fittedvalues, rtol=1e-4)
