import numpy as np
import pandas as pd
import pytest
from scipy import interpolate, stats

import pytest_modelsel as ms
from pytest_modelsel.errors import DesignError

NORMAL = ms.covariates.normal(6)
SITES = ms.covariates.resample(pd.DataFrame({"age": range(30), "site": ["Oslo", "Lyon"] * 15}))


def test_a_pair_is_an_interaction_and_its_variables_are_true():
    effects = {("x4", "x3"): lambda a, b: a * np.tanh(b), ("x1", "x2"): 0.5, ("x5", "x6"): 0}
    design = ms.Design(NORMAL, effects | {"x1": 1.0, "x5": 2.0}, error_variance=1)
    X = design.draw().X
    expected = X.x4 * np.tanh(X.x3) + 0.5 * X.x1 * X.x2 + X.x1 + 2 * X.x5
    assert design.draw().signal == pytest.approx(expected.to_numpy())
    assert design.interactions == (("x1", "x2"), ("x3", "x4"))
    assert (design.noise, design.linear, design.nonlinear) == (("x6",), ("x5",), ())
    assert list(design.features) == ["x5"]


def test_the_table_counts_an_interaction_for_both_of_its_variables():
    design = ms.Design(NORMAL, {("x1", "x2"): 1, "x3": 1}, snr=2, groups={"g": ["x3", "x4"]})
    assert design.error_variance == pytest.approx(1, rel=0.02)
    table = design.describe()
    assert table.delta_r2.tolist() == pytest.approx([0.5, 0.5, 0.5, 0, 0, 0], abs=0.01)
    assert table.correlation[:3].tolist() == pytest.approx([3**-0.5] * 3, abs=0.01)
    assert table.interacts_with[:3].tolist() == ["x2", "x1", ""]
    assert table.group[1:4].tolist() == ["", "g", "g"]


def test_a_category_enters_an_interaction_by_its_levels():
    data = ms.Design(SITES, {("site", "age"): lambda site, age: (site == "Oslo") * age}).draw()
    assert data.signal.tolist() == (data.X.age * (data.X.site == "Oslo")).tolist()


def test_a_variable_in_no_group_is_its_own():
    design = ms.Design(ms.covariates.normal(4), groups={1: ["x4", "x2"]})
    assert design.groups == {"1": ("x2", "x4")}
    assert design.partition == {"x1": ("x1",), "1": ("x2", "x4"), "x3": ("x3",)}


@pytest.mark.parametrize(
    "effect",
    [
        lambda x: x / x.max(),
        lambda x: x - x.mean(),
        lambda x: x - x.min(),
        lambda x: x / x.std(),
        lambda x: 1000 + x - np.median(x),
        lambda x: x > np.median(x),
        lambda x: x / len(x),
        lambda x: x * np.sign(x[0]),
        lambda x: x.clip(*np.quantile(x, [0.001, 0.999])),
        lambda x: x.clip(max=x.mean() + 6 * x.std()),
        lambda x: pd.qcut(x, 4, labels=False),
        lambda x: pd.cut(x, 3, labels=False),
        lambda x: x + np.random.default_rng().normal(0, 0.01, len(x)),
        lambda x: x + np.random.default_rng(0).normal(0, 0.01, len(x)),
        stats.rankdata,
        np.cumsum,
        np.sort,
    ],
)
def test_an_effect_that_depends_on_the_other_rows_is_refused(effect):
    for effects in (
        {"x1": effect},
        {("x1", "x2"): lambda a, b: a * effect(b)},
        {"x1": [1, effect]},
    ):
        with pytest.raises(DesignError, match="depends on the other rows"):
            ms.Design(NORMAL, effects)


@pytest.mark.parametrize(
    "effect",
    [
        lambda x: 1e9 + x,
        lambda x: x > 0,
        lambda x: np.exp(5 * x),
        lambda x: np.tanh(np.outer(x, np.arange(50)).astype("f") / 9) @ np.ones(50, "f"),
        lambda x: pd.cut(x, [-9, 0, 1, 9], labels=False),
        lambda x: np.squeeze(x[:, None] ** 2),
        np.vectorize(lambda x: max(x, 0.0)),
        interpolate.CubicSpline([-2, 0, 1, 2], [0, 1, 0, 3]),
    ],
)
def test_an_effect_of_the_row_alone_is_taken(effect):
    data = ms.Design(NORMAL, {"x1": effect}, error_variance=1).draw()
    assert data.signal == pytest.approx(np.asarray(effect(data.X.x1.to_numpy()), float))


INCREASING = ms.Effect(1.0, [ms.shapes.increasing()])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"effects": {("x1", "x1"): 1}}, "with itself"),
        ({"effects": {("x1", "x2", "x3"): 1}}, "between two variables"),
        ({"effects": {("x1", "x9"): 1}}, "no variable 'x9'"),
        ({"effects": {("x1", "x2"): 1, ("x2", "x1"): 1}}, "given twice"),
        ({"effects": {("x1", "x2"): lambda a, b: a**2 + b}}, "no interaction"),
        ({"effects": {("x1", "x2"): lambda a: a}}, "fails on two arrays"),
        ({"effects": {("x1", "x2"): 1, "x1": INCREASING}}, "no single curve"),
        ({"covariates": SITES, "effects": {("age", "site"): 1}}, "a function of both"),
        ({"effects": {"x1": [1, 2], "x2": 1}}, "on 2 outputs, and x2 on 1"),
        ({"effects": {"x1": [1]}}, "two or more"),
        ({"groups": ["x1", "x2"]}, "must map names"),
        ({"groups": {"a": []}}, "is empty"),
        ({"groups": {"a": ["x7"]}}, "no variable 'x7'"),
        ({"groups": {"x1": ["x1", "x2"]}}, "of a group and of a variable"),
        ({"groups": {"a": ["x1", "x2"], "b": ["x2"]}}, "in the groups a and b"),
    ],
)
def test_a_term_that_makes_no_sense_is_refused(arguments, cause):
    with pytest.raises(DesignError, match=cause):
        ms.Design(**{"covariates": NORMAL} | arguments)
