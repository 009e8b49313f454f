"""Probed interactions against the models' own account of them."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy.special import softmax
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor

import pytest_modelsel as ms
from pytest_modelsel.errors import FitError


@pytest.fixture(scope="module")
def crossed():
    effects = {
        "x1": 1.0,
        "x5": np.abs,
        ("x1", "x2"): 1.0,
        ("x3", "x4"): lambda a, b: a * np.tanh(b),
    }
    return ms.Design(ms.covariates.normal(6), effects, n=200, snr=9)


def pairs(*groups):
    return {pair for group in groups for pair in combinations(group.split(), 2)}


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("x1 + bs(x3, df=4) + x4a + x4b", set()),
        ("x1 * x8 + np.log(x3)", pairs("x1 x8")),
        ("x1:x3:x11 + x5", pairs("x1 x3 x11")),
        ("cr(x1, df=3):x4a + x4b + x9a * x2 + x9b", pairs("x1 x4a", "x2 x9a")),
        ("I((x1 - 50) ** 2):I(x11 > 60) + x3", pairs("x1 x11")),
    ],
)
def test_the_pairs_are_those_of_a_formula(read, terms, expected):
    for replication in range(3):
        fit = read(lambda X, y: smf.ols(f"y ~ {terms}", X.join(y)).fit(), replication=replication)
        assert fit.interactions == expected


def test_a_logistic_model_is_additive_on_its_link(read, designs):
    def logistic(terms):
        return lambda X, y: smf.logit(f"y ~ {terms}", X.join(y)).fit(disp=0)

    assert read(logistic("x1 + x3 + x8"), designs["binomial"]).interactions == set()
    assert read(logistic("x1 + x3 * x8"), designs["binomial"]).interactions == pairs("x3 x8")


def on_one_path(feature, left, right, node=0, above=()):
    if left[node] <= 0:
        return {(f"x{i + 1}", f"x{j + 1}") for i, j in combinations(sorted(set(above)), 2)}
    above = (*above, int(feature[node]))
    return set().union(*(on_one_path(feature, left, right, k[node], above) for k in (left, right)))


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("p", [6, 30])
def test_the_pairs_are_those_on_the_paths_of_boosted_trees(read, crossed, depth, p):
    design = crossed.replace(covariates=ms.covariates.normal(p))
    model = GradientBoostingRegressor(n_estimators=8, max_depth=depth, max_features=0.5)
    for replication in range(3):
        fit = read(model, design, replication)
        trees = [estimator.tree_ for estimator in fit.model.estimators_.ravel()]
        own = [on_one_path(t.feature, t.children_left, t.children_right) for t in trees]
        assert fit.interactions == set().union(*own)


@pytest.mark.parametrize(
    ("constraint", "allowed"),
    [("no_interactions", set()), ([[0, 1], [2, 3, 4], [5]], pairs("x1 x2", "x3 x4 x5"))],
    ids=["none", "groups"],
)
def test_an_interaction_constraint_is_seen_to_hold(read, crossed, constraint, allowed):
    fit = read(HistGradientBoostingRegressor(max_iter=30, interaction_cst=constraint), crossed)
    nodes = [predictor.nodes for (predictor,) in fit.model._predictors]
    own = set().union(*(on_one_path(n["feature_idx"], n["left"], n["right"]) for n in nodes))
    assert fit.interactions == own <= allowed
    assert bool(own) == bool(allowed)


@pytest.mark.parametrize("constraint", [None, [["x1", "x2"], ["x3", "x4"], ["x5"], ["x6"]]])
def test_the_pairs_are_those_of_xgboost(read, crossed, constraint):
    options = {"n_estimators": 10, "max_depth": 2, "n_jobs": 1}
    model = pytest.importorskip("xgboost").XGBRegressor(
        interaction_constraints=constraint, **options
    )
    fit = read(model, crossed)
    splits = fit.model.get_booster().trees_to_dataframe().query("Feature != 'Leaf'")
    below = splits.merge(splits.query("Node == 0"), on="Tree").query("Feature_x != Feature_y")
    assert fit.interactions == {
        tuple(sorted(p)) for p in zip(below.Feature_x, below.Feature_y, strict=True)
    }


def test_an_interaction_that_is_level_at_both_ends_is_found(probe, normal):
    fit = probe(lambda X: (X.x1.abs() < 0.3) * (X.x2.abs() < 0.5) + X.x3, normal)
    assert fit.interactions == pairs("x1 x2")


@pytest.mark.parametrize("form", [lambda x: x, np.sin], ids=["straight", "curved"])
@pytest.mark.parametrize(("product", "most"), [(0, 2), (1, 30)], ids=["additive", "one pair"])
def test_one_pair_among_a_hundred_variables_takes_few_calls(probe, form, product, most):
    calls = []

    def predict(X):
        calls.append(len(X))
        return form(X.to_numpy()).sum(axis=1) + product * X.x7 * X.x93

    fit = probe(predict, ms.Design(ms.covariates.normal(100), n=200))
    assert fit.interactions == (pairs("x7 x93") if product else set())
    assert len(calls) <= most


@pytest.mark.parametrize(
    "given",
    [
        [("x4", "x2")],
        {frozenset({"x2", "x4"})},
        np.array([[3, 1]]),
        np.eye(6)[1, :, None] * np.eye(6)[3] > 0,
    ],
    ids=["names", "sets", "positions", "mask"],
)
def test_stated_pairs_are_put_in_order(read, normal, given):
    assert read(lambda X, y: ms.Fit(interactions=given), normal).interactions == pairs("x2 x4")


@pytest.mark.parametrize(
    "given", [["x1:x2"], ("x1", "x2"), [("x1", "x1")], [("x1", "x2", "x3")]], ids=str
)
def test_what_is_no_pair_is_refused(read, normal, given):
    with pytest.raises(FitError, match="not a pair of columns"):
        read(lambda X, y: ms.Fit(interactions=given), normal)


def test_a_monotone_fit_must_be_so_in_every_row(probe, normal):
    rising, strictly = ms.shapes.increasing(strict=False), ms.shapes.increasing()
    for form in (lambda x: x, np.tanh):
        for factor, expected in [(0.5, [True, True]), (0, [True, False]), (-0.5, [False, False])]:
            fit = probe(lambda X, f=form, k=factor: f(X.x1) * np.where(X.x2 > 1.5, k, 1), normal)
            assert strictly.holds(fit.curve("x1"))
            assert [fit.has("x1", rising), fit.has("x1", strictly)] == expected


@pytest.mark.parametrize("family", ["gaussian", "multinomial"])
@pytest.mark.parametrize("field", ["predict", "linear_predictor"])
def test_an_interaction_in_one_of_several_outputs_is_found(read, family, field):
    effects = {"x3": [1, -1, 0], "x4": [0, 1, 0], ("x1", "x2"): [0, 0, 1]}
    design = ms.Design(ms.covariates.normal(5), effects, n=100, family=family)

    def predict(X):
        signal = np.column_stack([X["x3"], np.abs(X["x4"]) - X["x3"], X["x1"] * X["x2"]])
        is_softmax = (family, field) == ("multinomial", "predict")
        return softmax(signal, axis=1) if is_softmax else signal

    assert read(lambda X, y: ms.Fit(**{field: predict}), design).interactions == {("x1", "x2")}


def hide_some(rng, X, y):
    return X.mask(rng.random(X.shape) < 0.2), y


@pytest.mark.parametrize(
    ("predict", "expected"),
    [
        (lambda X: X["x1"].isna() * X["x2"].fillna(0) + X["x3"].fillna(0), pairs("x1 x2")),
        (lambda X: X["x1"].isna() * X["x2"].isna() * 1.0, pairs("x1 x2")),
        (lambda X: X["x4"].isna() * (X["x2"] * X["x3"]).fillna(0), pairs("x2 x3 x4")),
        (lambda X: X.isna().sum(axis=1) + X.fillna(0).sum(axis=1), set()),
    ],
)
def test_a_pair_may_interact_only_where_a_value_is_missing(probe, normal, predict, expected):
    assert probe(predict, normal.replace(observe=hide_some)).interactions == expected
