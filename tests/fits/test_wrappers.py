"""The code that users write around models, and the coincidences of small data sets."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, SGDClassifier, SGDRegressor
from sklearn.pipeline import make_pipeline
from statsmodels.miscmodels.ordinal_model import OrderedModel

import pytest_modelsel as ms
from pytest_modelsel.errors import FitError, InputError
from pytest_modelsel.methods import Stepwise

pytestmark = pytest.mark.filterwarnings("ignore")


def design_of(family, n=80, **settings):
    return ms.Design(ms.covariates.normal(4), {"x1": 1.5, "x2": -1.0}, n, family=family, **settings)


class Screen(BaseEstimator):
    """Its results are labelled, in another order than the columns."""

    def fit(self, X, y):
        self.scores_ = X.corrwith(y).abs().sort_values()
        self.pvalues_ = {"x1": 0.01, "x2": 0.02}
        return self

    def get_support(self):
        return self.scores_ >= self.scores_.iloc[-2]


def test_what_a_selector_labels_goes_by_its_labels(read, normal):
    fit, data = read(Screen(), normal), normal.draw()
    assert fit.selected == {"x1", "x2"}
    assert fit.pvalues == {"x1": 0.01, "x2": 0.02}
    assert fit.scores == pytest.approx(data.X.corrwith(data.y).abs().to_dict())


def test_a_series_with_positions_on_both_sides_is_refused(read, normal):
    flags = pd.Series([0, 0, 0, 1, 0, 0])
    with pytest.raises(FitError, match="as labels or as values"):
        read(lambda X, y: flags[flags == 1], normal)
    assert read(lambda X, y: pd.Series(range(6))[flags == 1], normal).selected == {"x4"}


class Generating:
    def fit(self, X, y):
        return (name for name in X if name == "x1")


def generated(X, y):
    return ms.Fit(selected=Generating().fit(X, y), predict=lambda X: 1.5 * X.x1)


def test_a_generator_is_not_empty_for_a_later_question(normal):
    study = ms.Study(generated, normal, reps=3)
    study.estimate(ms.pmse)
    assert study.estimate(ms.bias["x1"]).value == pytest.approx(0.5)
    study = ms.Study(Generating(), normal, reps=12)
    study.estimate(ms.failures)
    assert study.estimate(ms.type2).value == 0.5


class Holding:
    def __init__(self, X=None, y=None):
        if X is not None:
            self.model = sm.OLS(y, np.tanh(X[["x2", "x1"]]))
            self.params = self.model.fit().params

    def predict(self, X):
        return np.tanh(X[["x2", "x1"]]) @ self.params


class HoldingEstimator(Holding):
    def fit(self, X, y):
        self.__init__(X, y)


@pytest.mark.parametrize("method", [lambda X, y: Holding(X, y), HoldingEstimator()])
def test_a_wrapper_that_holds_a_model_and_params_predicts_for_itself(read, normal, method):
    assert read(method, normal).nonlinear == {"x1", "x2"}


class Stateless(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def transform(self, X):
        return np.c_[np.tanh(X.x1), X.x2, X.x4]


def test_a_step_that_learns_nothing_may_come_before_the_last(read):
    design = design_of("binomial")
    fit = read(make_pipeline(Stateless(), "passthrough", LogisticRegression()), design)
    assert (fit.selected, fit.nonlinear) == ({"x1", "x2", "x4"}, {"x1"})
    assert read(make_pipeline(Stateless(), SelectKBest(k=2)), design).selected == {"x1", "x2"}


def test_columns_may_be_called_as_the_intercept_is(read):
    def covariates(rng, n):
        return pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "Intercept", "const"])

    design = ms.Design(covariates, {"a": 1.0}, 50)
    assert list(read(lambda X, y: smf.ols("y ~ a", X.join(y)).fit(), design).pvalues) == ["a"]
    fit = read(lambda X, y: sm.OLS(y, sm.add_constant(X)).fit(), design)
    assert list(fit.pvalues.values()) == fit.model.pvalues.tolist()[1:]


@pytest.mark.parametrize("formula", [False, True])
@pytest.mark.parametrize("index", ["kept", "lost"])
def test_a_bootstrap_within_classes_is_read(read, formula, index):
    def method(X, y, rng):
        rows = np.arange(len(y))
        for value in (0, 1):
            rows[y == value] = rng.choice(rows[y == value], sum(y == value))
        frame = X.join(y).iloc[rows]
        frame = frame if index == "kept" else frame.reset_index(drop=True)
        model = smf.logit("y ~ x2 - 1", frame) if formula else sm.Logit(frame.y, frame.x2)
        return model.fit(disp=0)

    fit = read(method, design_of("binomial"))
    assert fit.coefficients == pytest.approx(fit.model.params.to_dict())


@pytest.mark.parametrize("absent", [0, 1, 3])
@pytest.mark.parametrize("kind", [OrderedModel, sm.MNLogit])
def test_a_resample_may_lack_a_class(read, kind, absent):
    design = design_of("ordinal", classes=4)
    fit = read(lambda X, y: kind(y[y != absent], X[y != absent]).fit(disp=0), design)
    X = design.draw().X
    expected = fit.model.predict(X.to_numpy()) @ np.delete(np.arange(4), absent)
    assert fit.predict(X) == pytest.approx(expected)


def test_columns_that_are_equal_by_chance_are_told_apart_by_label_or_order(read):
    def covariates(rng, n):
        a = rng.integers(2, size=n)
        return pd.DataFrame({"a": a, "b": a, "c": rng.normal(size=n)})

    design = ms.Design(covariates, {"c": 1.0}, 30)
    fit = read(lambda X, y: sm.OLS(y, sm.add_constant(X.to_numpy())).fit(), design)
    assert list(fit.coefficients.values()) == pytest.approx(fit.model.params.tolist()[1:])
    assert read(lambda X, y: sm.OLS(y, X[["b"]]).fit(), design).selected == {"b"}
    with pytest.raises(FitError, match="equal several columns of X"):
        read(lambda X, y: sm.OLS(y, X.to_numpy()[:, 1:]).fit(), design)


def test_an_indicator_that_equals_another_goes_by_its_label(read):
    def covariates(rng, n):
        site = pd.Categorical(rng.choice(["p", "q", "r"], n), ["p", "q", "r"])
        return pd.DataFrame({"site": site, "flag": 1.0 * (site == "q"), "c": rng.normal(size=n)})

    design = ms.Design(covariates, {"c": 1.0}, 30)
    fit = read(lambda X, y: sm.OLS(y, pd.get_dummies(X[["site"]], dtype=float)).fit(), design)
    assert fit.selected == {"site"}


def test_a_variable_without_ties_identifies_the_rows(read):
    design = ms.Design(ms.covariates.binary(5, 0.1), {"x1": 1.0}, 20)
    for replication in range(20):
        fit = read(lambda X, y: Ridge().fit(X.values[1::2], y.values[1::2]), design, replication)
        X = design.draw(0, replication).X
        assert fit.predict(X) == pytest.approx(fit.model.predict(X.values))


def test_batches_may_be_tiny(read):
    def method(X, y):
        model = SGDClassifier(random_state=0)
        for rows in np.arange(len(y)).reshape(-1, 2):
            model.partial_fit(X.values[rows], y.values[rows], classes=[0, 1])
        return model

    assert "x1" in read(method, design_of("binomial", n=20)).selected


def test_an_offset_is_refused_whatever_its_name_and_container(read, normal):
    class Shifted(Lasso):
        def fit(self, X, y, known_values):
            return super().fit(X, y - np.array(known_values))

    with pytest.raises(FitError, match="fitted with known_values="):
        read(lambda X, y: Shifted().fit(X, y, tuple(X.x1)), normal)


def test_a_warm_start_may_be_a_numpy_flag(read, normal):
    shared = SGDRegressor(warm_start=np.True_).fit(normal.draw(1).X, normal.draw(1).y)
    with pytest.raises(FitError, match="not made in this replication"):
        read(lambda X, y: shared.fit(X, y), normal)


def test_durations_must_be_the_times_and_need_no_censoring(read):
    cox = pytest.importorskip("lifelines").CoxPHFitter
    design = design_of("cox", censoring=0)

    def resampled(X, y, rng):
        frame = X.join(y).sample(frac=1, replace=True, random_state=rng, ignore_index=True)
        return cox().fit(frame, "time", "event")

    fit = read(resampled, design)
    assert fit.coefficients == pytest.approx(fit.model.params_.to_dict())
    with pytest.raises(FitError, match="another response"):
        read(lambda X, y: cox().fit(X.join(y), "event", "time"), design_of("cox"))


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 2, 1, 3]], ids=["in order", "swapped"])
def test_a_resampled_array_with_ties_in_every_column_is_right_or_refused(read, order):
    def covariates(rng, n):
        flags = pd.DataFrame(rng.integers(2, size=(n, 3)), columns=["a", "b", "c"])
        return flags.assign(z=rng.normal(size=n).round(1))

    def method(X, y, rng):
        rows = rng.integers(len(X), size=len(X))
        return sm.Poisson(y.values[rows], sm.add_constant(X.values[rows][:, order])).fit(disp=0)

    design = ms.Design(covariates, {"b": 0.5, "z": 0.5}, 60, family="poisson")
    for replication in range(10):
        try:
            fit = read(method, design, replication)
        except FitError:
            assert order != sorted(order)
        else:
            slopes = [fit.coefficient(design.variables[j]) for j in order]
            assert slopes == pytest.approx(fit.model.params[1:])


def test_an_estimator_that_has_collected_rows_is_refused(read, normal):
    class Collecting:
        def __init__(self):
            self.seen, self.names = [], ["x1"]

        def fit(self, X, y):
            self.seen.append(X)
            return self.names

    assert read(Collecting(), normal).selected == {"x1"}
    used = Collecting()
    used.fit(normal.draw(1).X, None)
    with pytest.raises(InputError, match=r"fitted before \(it has seen\)"):
        read(used, normal)


def test_the_probabilities_of_separated_classes_are_no_labels(read):
    def method(X, y):
        results = sm.GLM(y, X[["x1"]], sm.families.Binomial()).fit()
        return results.model.fit(start_params=[1e9], maxiter=0, method="bfgs")

    design = design_of("binomial")
    X = design.draw().X
    assert read(method, design).predict(X).tolist() == (X.x1 > 0).tolist()


def test_numbers_that_label_columns_are_not_taken_for_positions(read, normal):
    fit = read(lambda X, y: Stepwise().fit(X.set_axis([5, 4, 3, 2, 1, 0], axis=1), y), normal)
    assert fit.selected >= {"x1", "x2"}
    with pytest.raises(FitError, match=r"ms\.Fit\(pvalues="):
        _ = fit.pvalues


def test_a_number_in_a_formula_is_a_column_only_in_quotes(read):
    def covariates(rng, n):
        return pd.DataFrame(rng.normal(size=(n, 2)), columns=["1", "2"])

    def method(X, y):
        return smf.ols('y ~ I(Q("1") ** 2) + Q("2")', X.join(y)).fit()

    fit = read(method, ms.Design(covariates, {"1": 1.0}, 50))
    assert list(fit.pvalues.values()) == fit.model.pvalues.tolist()[1:]


def test_settings_that_were_added_to_an_estimator_are_not_taken_for_a_fit(read, normal):
    class Voting:
        def __init__(self):
            self.forced, self.votes = [], {}

        def force(self, name):
            self.forced.append(name)
            return self

        def fit(self, X, y):
            self._count()
            return self.forced

        def _count(self):
            for name in self.forced:
                self.votes[name] = self.votes.get(name, 0) + 1

    estimator = Voting().force("x2")
    assert read(estimator, normal).selected == {"x2"}
    estimator.fit(None, None)
    with pytest.raises(InputError, match=r"fitted before \(it has votes\)"):
        read(estimator, normal)
