"""Real estimators, crossed with ways of altering their data: each is read rightly, or refused."""

import copy
import threading
import warnings
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import RFE, SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Lasso, LogisticRegression, PoissonRegressor, SGDRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import pytest_modelsel as ms
from pytest_modelsel.errors import FitError, InputError
from pytest_modelsel.fits.method import Method

pytestmark = pytest.mark.filterwarnings("ignore")

ESTIMATORS = {
    "lasso": ("gaussian", Lasso(0.1)),
    "tree": ("gaussian", DecisionTreeRegressor(max_depth=2, random_state=0)),
    "logistic": ("binomial", LogisticRegression()),
    "counts": ("poisson", make_pipeline(StandardScaler(with_mean=False), PoissonRegressor())),
}


class Change(NamedTuple):
    """What is done to the columns, to y and to the rows, and whether the model must be read."""

    sound: bool
    X: Callable = lambda X: X
    y: Callable = lambda y: y
    rows: Callable = lambda n: np.arange(n)


def resampled(n):
    return np.random.default_rng(0).integers(n, size=n)


CHANGES = {
    "nothing": Change(True),
    "array": Change(True, pd.DataFrame.to_numpy, np.asarray),
    "float32": Change(True, lambda X: X.astype(np.float32)),
    "sparse": Change(True, lambda X: sparse.csr_matrix(X.to_numpy())),
    "named columns": Change(True, lambda X: X[["x3", "x1"]]),
    "new labels": Change(True, lambda X: pd.DataFrame(X.to_numpy())),
    "every other row": Change(True, rows=lambda n: np.arange(0, n, 2)),
    "resampled array": Change(True, pd.DataFrame.to_numpy, np.asarray, resampled),
    "tanh": Change(False, np.tanh),
    "winsorised": Change(False, lambda X: X.clip(-2, 2)),
    "slightly rescaled": Change(False, lambda X: X * 1.02),
    "two swapped": Change(False, lambda X: X.to_numpy()[:, [1, 0, 2, 3]]),
    "mislabelled": Change(False, lambda X: X.set_axis(["x1", "x3", "x2", "x4"], axis=1)),
    "fewer in an array": Change(False, lambda X: X.to_numpy()[:, 1:]),
    "resampled hinge": Change(False, lambda X: X.assign(x2=X.x2.clip(0)), rows=resampled),
    "y reflected": Change(False, y=lambda y: y.max() - y),
    "y shifted": Change(False, y=lambda y: y + 1),
}


def as_fitted(model, X, y):
    return model.fit(X, y)


def by_keywords_after_another_fit(model, X, y):
    return model.fit(X, np.asarray(y)[::-1]).fit(X=X, y=y)


def from_a_pipeline(model, X, y):
    return make_pipeline(FunctionTransformer(), model).fit(X, y)[-1]


def as_a_copy(model, X, y):
    return copy.deepcopy(model.fit(X, y))


HAND_OVERS = as_fitted, by_keywords_after_another_fit, from_a_pipeline, as_a_copy


@pytest.fixture(scope="module")
def small():
    return {
        family: ms.Design(ms.covariates.normal(4), {"x1": 0.8, "x2": -0.6}, 80, family=family)
        for family in ("gaussian", "binomial", "poisson", "cox")
    }


@pytest.mark.parametrize(("name", "hand_over"), [*product(ESTIMATORS, HAND_OVERS)])
def test_every_combination_is_right_or_refused(read, small, name, hand_over):
    family, estimator = ESTIMATORS[name]
    for replication, (what, change) in enumerate(CHANGES.items()):

        def method(X, y, change=change):
            rows = change.rows(len(X))
            return hand_over(clone(estimator), change.X(X.iloc[rows]), change.y(y.iloc[rows]))

        sound = change.sound and hand_over is not as_a_copy
        if not sound:
            with pytest.raises(FitError, match=r"ms\.Fit\(predict=predict\)"):
                read(method, small[family], replication)
            continue
        fit = read(method, small[family], replication)

        def predict(X, model=fit.model, change=change):
            if family == "binomial":
                return model.predict_proba(change.X(X))[:, 1]
            return model.predict(change.X(X))

        twin = read(
            lambda X, y, predict=predict: ms.Fit(predict=predict), small[family], replication
        )
        assert (fit.selected, fit.nonlinear) == (twin.selected, twin.nonlinear), what
        assert fit.coefficients == pytest.approx(twin.coefficients, abs=1e-4), what


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("what", [c for c in CHANGES if c != "sparse"])
def test_regression_results_are_right_or_refused(read, small, family, what):
    change = CHANGES[what]

    def method(X, y):
        rows, model = change.rows(len(X)), sm.OLS if family == "gaussian" else sm.Logit
        response = np.asarray(change.y(y.iloc[rows])).clip(max=1 if model is sm.Logit else np.inf)
        return model(response, change.X(X.iloc[rows])).fit(
            disp=0, method="pinv" if model is sm.OLS else "bfgs"
        )

    # Its columns are identified by their values, so neither order nor labels matter.
    if not (change.sound or what in ("two swapped", "mislabelled", "fewer in an array")):
        with pytest.raises(FitError, match=r"ms\.Fit\("):
            read(method, small[family])
        return
    fit, X = read(method, small[family]), small[family].draw().X
    assert fit.predict(X) == pytest.approx(fit.model.predict(np.asarray(change.X(X))), abs=1e-5)


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1), slice(5, None, 2)], ids=str)
def test_few_discrete_values_do_not_make_altered_rows_look_resampled(read, rows):
    design = ms.Design(ms.covariates.binary(2), {"x1": 1.0}, 400, family="binomial")
    for wrap in (np.asarray, lambda part: part):
        with pytest.raises(FitError):
            read(lambda X, y, f=wrap: LogisticRegression().fit(f(X[rows]), f(1 - y[rows])), design)
    assert read(lambda X, y: LogisticRegression().fit(X[rows], y[rows]), design).slope("x1") > 0


def test_swapped_discrete_columns_are_never_taken_for_a_resample(read):
    design = ms.Design(ms.covariates.binary(3), {"x1": 3.0, "x2": 2.0}, 80, family="binomial")
    for replication in range(40):
        with pytest.raises(FitError):
            read(
                lambda X, y: LogisticRegression().fit(X.values[1::3, ::-1], y.values[1::3]),
                design,
                replication,
            )


def test_weights_are_fine_and_any_other_number_for_each_row_is_not(read, normal):
    class Shifted(Lasso):
        def fit(self, X, y, sample_weight=None, shift=None):
            return super().fit(X, y - (0 if shift is None else shift), sample_weight)

    assert read(lambda X, y: Shifted(0.3).fit(X, y, np.ones(100)), normal).selected == {"x1", "x2"}
    with pytest.raises(FitError, match="fitted with shift="):
        read(lambda X, y: Shifted(0.3).fit(X, y, None, X.x1), normal)


def test_a_fit_that_builds_on_another_needs_both_to_be_sound(read, normal):
    def batches(first):
        return lambda X, y: SGDRegressor().partial_fit(first(X), y).partial_fit(X[50:], y[50:])

    assert "x1" in read(batches(lambda X: X), normal).selected
    with pytest.raises(FitError, match="transformed"):
        read(batches(np.tanh), normal)
    shared = RandomForestRegressor(2, warm_start=True).fit(*(normal.draw(1).X, normal.draw(1).y))
    with pytest.raises(FitError, match="not made in this replication"):
        read(lambda X, y: shared.fit(X, y), normal)


def test_the_best_of_a_search_is_read(read, normal):
    def best(X, y):
        return GridSearchCV(Lasso(), {"alpha": [0.3, 9]}, cv=2).fit(X, y).best_estimator_

    assert read(best, normal).selected == {"x1", "x2"}


def test_a_selector_on_rescaled_columns_selects_and_does_not_predict(read, normal):
    fit = read(lambda X, y: RFE(Lasso(0.1), n_features_to_select=2).fit(X * 5 + 1, y), normal)
    assert fit.selected == {"x1", "x2"}
    with pytest.raises(FitError, match=r"(?s)needs predictions.*transformed"):
        fit.predict(normal.draw().X)


def test_a_selector_after_steps_that_mix_columns_selects_what_reaches_it(read, normal):
    mixed = FunctionTransformer(lambda X: np.c_[X.x6, X.x1 + X.x2, X.x3])
    assert read(make_pipeline(mixed, SelectKBest(f_regression, k=1)), normal).selected == {
        "x1",
        "x2",
    }


def test_an_object_of_an_installed_package_is_no_statement(read, normal):
    lightgbm = pytest.importorskip("lightgbm")

    def booster(X, y):
        return lightgbm.train({"verbose": -1}, lightgbm.Dataset(np.tanh(X), y), 2)

    with pytest.raises(FitError, match="not seen being fitted"):
        read(booster, normal)


def test_a_model_of_the_events_alone_shows_selection_and_no_shape(read, small):
    fit = read(lambda X, y: LogisticRegression().fit(X[["x1"]], y.event), small["cox"])
    assert fit.selected == {"x1"}
    with pytest.raises(FitError, match="is unknown"):
        _ = fit.nonlinear


def test_an_unforeseen_class_costs_one_repeat_and_warns_once(normal):
    class Unforeseen(Lasso):
        pass

    hidden, draws = {"class": Unforeseen}, []

    def method(X, y, rng):
        warnings.warn("once", stacklevel=1)
        draws.append((rng.random(), np.random.random()))  # noqa: NPY002
        return hidden["class"](0.3).fit(X, y)

    runner = Method(method)
    with warnings.catch_warnings(action="always"):
        outcomes = [runner.attempt(normal.draw(0, r)) for r in range(3)]
    assert [len(outcome.warnings) for outcome in outcomes] == [1, 1, 1]
    assert (len(draws), draws[0]) == (4, draws[1])
    assert "fit" not in vars(Unforeseen)


def test_a_class_that_the_function_names_costs_no_repeat(normal):
    class Named(Lasso):
        pass

    calls = []
    Method(lambda X, y: calls.append(1) or Named().fit(X, y)).call(normal.draw())
    assert calls == [1]


def test_classes_are_restored_after_errors_and_threads(normal):
    before, barrier, outcomes = dict(vars(Lasso)), threading.Barrier(3), []

    def method(X, y):
        barrier.wait()
        model = Lasso(0.3).fit(X, y)
        return 1 / 0 if threading.current_thread().name == "0" else model

    def run(replication):
        try:
            outcomes.append(Method(method).call(normal.draw(0, replication)).training.problem)
        except ZeroDivisionError:
            outcomes.append("raised")

    threads = [threading.Thread(target=run, args=[k], name=str(k)) for k in range(3)]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert sorted(outcomes) == ["", "", "raised"]
    assert vars(Lasso).get("fit") is before.get("fit")


@pytest.mark.parametrize(
    "wrap",
    [lambda m: m, make_pipeline, lambda m: GridSearchCV(m, {}, cv=2)],
    ids=["alone", "step", "search"],
)
def test_an_estimator_that_was_fitted_before_starts_afresh(read, normal, wrap):
    X = normal.draw(9).X
    forest = RandomForestRegressor(3, max_depth=1, warm_start=True).fit(X, 9 * X.x6)
    assert "x6" not in read(wrap(forest), normal).selected
    assert len(forest.estimators_) == 3


def test_settings_are_not_taken_for_an_earlier_fit(read, normal):
    class Renaming:
        def __init__(self, weights=None):
            self.w, self._inner = weights, Lasso(0.3)

        def fit(self, X, y):
            return X.columns[self._inner.fit(X, y).coef_ * self.w != 0]

    by_hand = Lasso(0.3)
    by_hand.prior = np.ones(6)
    assert read(Renaming(np.arange(6)), normal).selected == {"x2"}
    assert read(by_hand, normal).model.prior.sum() == 6


def test_a_frozen_model_is_not_fitted_by_its_fit(read, normal):
    with pytest.raises(FitError, match="not made in this replication"):
        read(lambda X, y: FrozenEstimator(Lasso(0.1).fit(np.tanh(X), y)).fit(X, y), normal)
    with pytest.raises(InputError, match="frozen"):
        Method(FrozenEstimator(read(Lasso(), normal).model))


def test_a_fitted_model_that_cannot_be_reset_is_refused(normal):
    class Running:
        def __init__(self, lambda_=1.0):
            self.lambda_, self.coef_, self.log_ = lambda_, None, ["new"]

        def fit(self, X, y):
            self.coef_ = np.ones(6)
            return self

    Method(Running())
    with pytest.raises(InputError, match=r"fitted before \(it has coef_\)"):
        Method(Running().fit(None, None))


@pytest.mark.parametrize(
    ("package", "kind"), [("pygam", "LinearGAM"), ("lifelines", "CoxPHFitter")]
)
def test_a_fitted_model_of_another_package_is_refused(read, small, package, kind):
    model = getattr(pytest.importorskip(package), kind)()
    fitted = read(model, small["cox" if package == "lifelines" else "gaussian"]).model
    with pytest.raises(InputError, match="fitted before"):
        Method(fitted)
