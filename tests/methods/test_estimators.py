"""What holds for every estimator: the protocol, untidy input and awkward data."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pytest_modelsel.errors import InputError
from pytest_modelsel.methods import MFP, BestSubset, Hierarchical, Lasso, Ridge, Splines, Stepwise

UNPENALISED = [
    Stepwise(),
    Stepwise("forward", hybrid=True, criterion="pvalue"),
    BestSubset(),
    BestSubset("cv"),
    Hierarchical([[0], [1, 2], [3, 4, 5]]),
    MFP(),
    Splines(),
]
PENALISED = [Lasso(), Ridge()]
ITERATIVE = [
    method(family=family)
    for method in (Stepwise, MFP, Splines)
    for family in ("binomial", "poisson", "cox")
]


def each(methods):
    return pytest.mark.parametrize("method", methods, ids=lambda m: "".join(repr(m).split()))


gaussian = each(UNPENALISED + PENALISED)
every = each(UNPENALISED + PENALISED + ITERATIVE)


def fit(method, X, y, **options):
    return clone(method).set_params(**options).fit(X, y)


def assert_same_fit(method, X, y, other_X, other_y, atol=1e-7):
    one, other = fit(method, X, y), fit(method, other_X, other_y)
    assert one.selected_
    assert_array_equal(one.get_support(), other.get_support())
    assert_allclose(other.linear_predictor(other_X), one.linear_predictor(X), atol=atol)


@parametrize_with_checks(
    [Stepwise(), BestSubset(), Hierarchical([[0], [1]]), Lasso(), Ridge(), MFP(), Splines()]
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@gaussian
def test_it_works_in_a_pipeline(method, simulate):
    X, y = simulate()
    scaled = StandardScaler().fit_transform(X)
    pipeline = make_pipeline(StandardScaler(), clone(method)).fit(X, y)
    assert_allclose(pipeline.predict(X), fit(method, scaled, y).predict(scaled))


@every
def test_a_fit_describes_itself_travels_and_leaves_its_input_alone(method, simulate):
    X, y = simulate(method.family)
    values = np.asfortranarray(X)
    values.flags.writeable = False
    model = fit(method, X, y, forced=["f"])
    assert "f" in model.selected_
    assert model.selected_ == list(X.columns[model.get_support()])
    assert model.selected_ == list(X.columns[model.get_support(indices=True)])
    assert np.isfinite(model.summary()).all(axis=None)
    assert_array_equal(fit(method, values, y.to_numpy(), forced=[5]).predict(X), model.predict(X))
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert_array_equal(twin.predict(X), model.predict(X))
    pd.testing.assert_frame_equal(X, simulate(method.family)[0])
    assert y.equals(simulate(method.family)[1])


@every
def test_the_scale_of_a_column_does_not_matter(method, simulate):
    X, y = simulate(method.family)
    assert_same_fit(method, X, y, X * [1e-8, 1e8, 1e-8, 1, 1e8, 3], y)


@each([m for m in UNPENALISED + PENALISED + ITERATIVE if not isinstance(m, MFP)])
def test_a_mean_of_1e9_does_not_matter(method, simulate):
    X, y = simulate(method.family)
    shifted = X + 1e9
    assert_same_fit(method, shifted - 1e9, y, shifted, y, atol=1e-5)


@gaussian
@pytest.mark.parametrize(("scale", "shift"), [(1e-8, 0), (-1e8, 0), (1, 1e9)])
def test_the_units_of_y_do_not_matter(method, simulate, scale, shift):
    X, y = simulate()
    predictions = (fit(method, X, y * scale + shift).predict(X) - shift) / scale
    assert_allclose(predictions, fit(method, X, y).predict(X), atol=1e-5)


@each([Stepwise(hybrid=True), BestSubset(), Lasso(0.05), Ridge(0.05), MFP(), Splines(), *ITERATIVE])
def test_the_order_of_rows_and_columns_does_not_matter(method, simulate):
    X, y = simulate(method.family)
    reversed_fit = fit(method, X.iloc[::-1, ::-1], y.iloc[::-1])
    assert_allclose(reversed_fit.predict(X), fit(method, X, y).predict(X), atol=1e-7)


@gaussian
def test_untidy_frames_give_the_same_fit(method, simulate):
    X, y = simulate()
    X, y = (X * [100, 100, 1, 100, 100, 100]).round(), y.round()
    dtypes = ["int16", "Int64", "boolean", "Float64", object, "float32"]
    untidy = X.astype(dict(zip(X, dtypes, strict=True))).set_axis(["row"] * len(X))
    untidy.columns = [("a", 1), 1, "c d", 2.5, None, "f"]
    assert_same_fit(method, X, y, untidy, y.astype("Int64"))
    assert len(fit(method, untidy, y).summary()) == len(fit(method, X, y).summary())


@each([m for m in UNPENALISED if not isinstance(m, Hierarchical)])
def test_a_perfect_fit_selects_exactly_its_columns(method, simulate):
    X, _ = simulate()
    y = 3 + 2 * X["b"] - X["e"]
    model = fit(method, X, y)
    assert model.selected_ == ["b", "e"]
    assert_allclose(model.predict(X), y, atol=1e-12)


@each([Stepwise(criterion="bic"), BestSubset(), MFP(), Splines()])
def test_a_nearly_perfect_fit_keeps_its_weak_effect(method, simulate):
    X, _ = simulate()
    noise = np.random.default_rng(0).normal(size=len(X))
    weak = 2 * X["e"] + noise
    expected = fit(method, X, weak + 100 * X["b"]).selected_
    assert fit(method, X, X["b"] + 1e-8 * weak).selected_ == expected
    assert {"b", "e"} <= set(expected)


@gaussian
def test_a_constant_response_selects_nothing(method, simulate):
    X, _ = simulate()
    model = fit(method, X, np.full(len(X), 0.1))
    assert model.selected_ == []
    assert_allclose(model.predict(X), 0.1)


@each(UNPENALISED + ITERATIVE)
@pytest.mark.parametrize(
    ("column", "message"),
    [
        (lambda X: 0.1, "constant in column f"),
        (lambda X: np.where(X["c"], 0.1 + 0.2, 0.3), "constant in column f"),
        (lambda X: X["b"], "f is collinear with b:"),
        (lambda X: 1 + X["a"] - 2 * X["d"], "f is collinear with a, d:"),
    ],
)
def test_a_redundant_column_is_refused_by_name(method, simulate, column, message):
    X, y = simulate(method.family)
    with pytest.raises(InputError, match=message):
        fit(method, X.assign(f=column), y)


@each([m for m in UNPENALISED if getattr(m, "direction", "") != "forward"])
def test_too_few_rows_are_refused(method, simulate):
    with pytest.raises(InputError, match="6 columns needs at least 8 rows, but has 7"):
        fit(method, *simulate(n=7))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X.assign(d=X["d"].shift()), "Column d of X holds NaN"),
        (lambda X: X.assign(c=X["c"].shift().astype("Int64")), "Column c of X holds NaN"),
        (lambda X: X.assign(c=X["c"].shift().astype("boolean")), "Column c of X holds NaN"),
        (lambda X: X.assign(d=np.inf), "Column d of X holds NaN, infinity"),
        (lambda X: X.assign(d="tall"), "Column d of X is not numeric"),
        (lambda X: X.assign(c=X["c"].astype("category")), "Column c of X is not numeric"),
        (lambda X: X.assign(d=pd.Timestamp("2020")), "Column d of X is not numeric"),
        (lambda X: pd.concat([X, X["a"]], axis=1), "repeats the column name a"),
    ],
)
def test_unusable_columns_are_refused_by_name(simulate, spoil, message):
    X, y = simulate()
    with pytest.raises(InputError, match=message):
        Stepwise().fit(spoil(X), y)
    with pytest.raises(InputError, match=message):
        Stepwise().fit(X, y).predict(spoil(X))


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        ("gaussian", np.full(150, np.nan), "y holds NaN"),
        ("gaussian", np.ones(3), "150 rows, but y has 3"),
        ("binomial", np.arange(150) % 2 + 1, "needs both 0 and 1"),
        ("binomial", np.ones(150), "needs both 0 and 1"),
        ("poisson", np.arange(150) - 1, "needs counts"),
        ("cox", np.ones(150), r"shape \(150,\)"),
        ("cox", pd.DataFrame({"time": np.ones(150), "status": 1}), "columns time, status"),
        ("cox", np.tile([1, 0], (150, 1)), "at least one event"),
        ("cox", np.tile([1, 7], (150, 1)), "Code an event as 1"),
        ("cox", np.tile([-1, 1], (150, 1)), "time in y is negative"),
    ],
)
def test_a_response_outside_the_family_is_refused(simulate, family, y, message):
    with pytest.raises(InputError, match=message):
        Stepwise(family=family).fit(simulate()[0], y)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (Stepwise("backwards"), "Did you mean 'backward'"),
        (Stepwise(family="logit"), "no family 'logit'"),
        (Stepwise(forced=["z"]), "forced names 'z'"),
        (Stepwise(forced=[True, False]), "not a mask"),
        (Stepwise(p_enter=5), "p_enter cannot be 5"),
        (Stepwise(hybrid=True, criterion="pvalue", p_enter=0.1), "smaller than p_remove"),
        (BestSubset(size=1, forced=["a", "b"]), "from 2 to 6"),
        (BestSubset("cv", cv=151), "from 2 to 150"),
        (Hierarchical([["a"], ["a", "b"]]), "a is in two blocks"),
        (Hierarchical([]), "blocks is empty"),
        (Hierarchical([["a"], []]), "Block 1 is empty"),
        (Hierarchical("a"), "not a list of blocks"),
        (Lasso(-1), "penalty=-1"),
        (Lasso(cv="loo"), "does not describe splits"),
        (Lasso(cv=[]), "does not describe splits"),
        (Lasso(cv=[(range(150), [])]), "150 training and 0 test rows"),
        (Ridge(cv=[(range(100), range(100, 150))], rule="1se"), "one split"),
        (MFP(ftest=True, family="poisson"), "no F test"),
        (MFP(extrapolation="linear"), "no extrapolation 'linear'"),
        (Splines(ftest="yes"), "Give True or False"),
        (Splines(df=2.5), "whole number from 1 to 20"),
    ],
)
def test_a_wrong_option_is_refused(simulate, method, message):
    with pytest.raises(InputError, match=message):
        method.fit(*simulate("poisson"))


def test_predict_matches_columns_by_name(simulate):
    X, y = simulate()
    model = MFP().fit(X, y)
    assert_array_equal(model.predict(X.iloc[:, ::-1].assign(note="spare")), model.predict(X))
    with pytest.raises(InputError, match="lacks the column b"):
        model.predict(X.drop(columns="b"))


def test_an_unfitted_estimator_says_so():
    with pytest.raises(NotFittedError, match="Call fit first"):
        MFP().summary()
