import numpy as np
import pytest
from scipy import stats

import pytest_modelsel as ms
from pytest_modelsel.reports import wording
from pytest_modelsel.reports.data.formulas import formula
from pytest_modelsel.reports.data.recipe import recipe

NUMPY = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "pi")}


@pytest.mark.parametrize(
    "design",
    [
        ms.designs.binder(),
        ms.designs.lin_zhang(),
        ms.designs.friedman_silverman(family="binomial", snr=2),
    ],
    ids=repr,
)
def test_the_written_signal_is_the_signal(design):
    found, data = recipe(design), design.draw()
    written = eval(wording.signal(found.terms), NUMPY | dict(data.X.items()))
    signal = found.intercept + found.factor * written.to_numpy()
    assert signal == pytest.approx(data.signal)
    assert found.sources == [repr(design).partition("(")[0]]


def smoothed(x):
    return np.interp(x, np.arange(3), [0, 1, 0])


@pytest.mark.parametrize(
    ("term", "effect", "written"),
    [
        (("a", "b"), -0.5, "-0.5 * a * b"),
        (("a", "b"), lambda u, v: u * np.tanh(v), "a * tanh(b)"),
        ("a", lambda x: x > 1, "(a > 1)"),
        ("a", lambda x: np.where(x < 0, 0, (-2) ** 2 * x), "where(a < 0, 0, 4 * a)"),
        ("a", {"low": 0, "high": 2}, "2 * (a == 'high')"),
        ("a", [1, 0, np.square], "[a, 0, a ** 2]"),
        ("a", smoothed, "smoothed(a)"),
    ],
)
def test_each_kind_of_effect_has_a_formula(term, effect, written):
    assert formula(term, ms.Effect(effect)) == written


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_correlation_with_y_is_pearsons_with_its_sign(family):
    effects = {"x1": -1.0, "x2": np.square}
    design = ms.Design(ms.covariates.normal(3, ms.covariates.ar1(0.5)), effects, family=family)
    data = design.replace(n=50_000).draw()
    found = recipe(design)
    expected = {name: stats.pearsonr(data.X[name], data.y)[0] for name in design.variables}
    assert {v.name: v.correlation for v in found.variables} == pytest.approx(expected, abs=0.02)
    pairs = {(pair.first, pair.second): pair.correlation for pair in found.correlations}
    assert pairs == {("x1", "x2"): 0.5, ("x2", "x3"): 0.5, ("x1", "x3"): 0.25}
