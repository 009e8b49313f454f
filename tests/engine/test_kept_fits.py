"""A later question is answered from kept fits, exactly as fresh ones would answer it."""

import os
import threading

import numpy as np
import pytest
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression

import pytest_modelsel as ms
from pytest_modelsel.studies.study import experiment_of

REPS = 12
SHARED = {}


@ms.measure
def first_prediction(fit, data):
    return fit.predict(data.X_test)[0]


def slope(X, y):
    return X["x1"] @ y / (X["x1"] @ X["x1"])


def squared(x):
    return x**2


class Line:
    def __init__(self):
        self.lock = threading.Lock()

    def predict(self, X):
        with self.lock:
            return self.slope * X["x1"]


class Plain:
    def predict(self, X):
        return self.slope * X["x1"]


def closure(X, y):
    b = slope(X, y)
    return ms.Fit(predict=lambda X: b * X["x1"])


def formula(X, y):
    return smf.ols("y ~ x1 + squared(x2)", X.assign(y=y)).fit()


def with_a_lock(X, y):
    line = Line()
    line.slope = slope(X, y)
    return line


def local_class(X, y):
    class Model:
        def predict(self, new):
            return slope(X, y) * new["x1"]

    return Model()


def same_object(X, y, line=Plain()):  # noqa: B008
    line.slope = slope(X, y)
    return line


def predict_from_a_global(X):
    return SHARED["slope"] * X["x1"]


def through_a_global(X, y):
    SHARED["slope"] = slope(X, y)
    return ms.Fit(predict=predict_from_a_global)


class OnTheClass:
    def predict(self, X):
        return OnTheClass.slope * X["x1"]


def through_a_class(X, y):
    OnTheClass.slope = slope(X, y)
    return OnTheClass()


@pytest.fixture
def later(design, log):
    """The fits that a second question takes, once its values are known to be the fresh ones."""

    def ask(method, measure=first_prediction, jobs=1):
        study = ms.Study(lambda X, y: log.note() or method(X, y), design, reps=REPS, jobs=jobs)
        study.values(ms.size)
        before = sum(log.calls().values())
        fresh = ms.Study(method, design, reps=REPS).values(measure)
        assert len(set(fresh)) == REPS
        assert study.values(measure).tolist() == fresh.tolist()
        return sum(log.calls().values()) - before

    return ask


def estimator(X, y):
    return LinearRegression().fit(X, y)


@pytest.mark.parametrize(
    "method", [closure, estimator, formula, with_a_lock, local_class, same_object, through_a_global]
)
def test_a_later_question_does_not_refit(later, method):
    assert later(method) == 0


@pytest.mark.parametrize("method", [closure, estimator, local_class, same_object, through_a_global])
def test_fits_come_back_from_workers(later, log, method):
    assert later(method, jobs=2) == 0
    assert log.workers()


def test_a_fit_from_a_worker_leaves_the_users_class_as_it_was(later):
    before = Plain.predict
    later(same_object, jobs=2)
    assert Plain.predict is before


def test_a_fit_that_cannot_travel_is_made_again(later):
    assert later(with_a_lock, jobs=2) >= REPS - 2


def test_fits_that_share_what_was_not_copied_are_made_again(later):
    assert later(through_a_class) == REPS


def test_a_measure_that_reads_what_the_method_leaves_behind_gets_new_fits(later):
    assert later(through_a_global, ms.measure(lambda fit, data: SHARED["slope"])) == REPS


def test_a_measure_may_share_constants_with_the_method(later, design):
    def method(X, y):
        return closure(X[list(design.linear)], y)

    def measure(fit, data):
        return fit.predict(data.X)[design.n - 1]

    assert later(method, ms.measure(measure)) == 0


def test_a_measure_draws_the_same_numbers_from_a_kept_fit(later):
    assert later(closure, ms.measure(lambda fit, data: np.random.normal())) == 0  # noqa: NPY002


def test_a_measure_cannot_change_a_kept_fit(design):
    def method(X, y):
        b = np.array([slope(X, y)])
        return ms.Fit(predict=lambda X: b.__imul__(1 if len(X) > 1 else 0)[0] * X["x1"])

    study = ms.Study(method, design, reps=3)
    assert not study.values(ms.measure(lambda fit, data: fit.predict(data.X[:1])[0])).any()
    assert study.values(first_prediction).all()


def test_a_rival_is_fitted_once(design, log):
    def rival(X, y):
        log.note()
        return closure(X, y)

    study = ms.Study(closure, design, reps=REPS)
    study.shows(ms.type1 <= ms.type1.of(rival) + 0.9)
    study.estimate(first_prediction - first_prediction.of(rival))
    assert log.calls() == {os.getpid(): REPS}


def test_a_method_a_rival_or_a_measure_that_was_changed_is_not_answered_from_memory(design, log):
    own, other, least = [1], [1], [0]

    def method(X, y):
        log.note()
        return list(X)[: own[0]]

    def rival(X, y):
        return list(X)[: other[0]]

    study = ms.Study(method, design, reps=REPS)
    lead, large = (
        ms.size - ms.size.of(rival),
        ms.measure(lambda fit, _: len(fit.selected) > least[0]),
    )

    def answers():
        return *(each.value for each in study.estimate(lead, large)), log.calls()[os.getpid()]

    assert answers() == (0, 1, REPS)
    other[0], least[0] = 3, 1
    assert answers() == (-2, 0, REPS)
    own[0] = 4
    assert study.shows(ms.size <= 1).verdicts[0].outcome == "fail"
    assert answers() == (1, 1, 2 * REPS)


def test_a_counter_of_the_methods_own_may_be_reset_without_a_refit(design):
    fits = [0]

    def method(X, y):
        fits[0] += 1
        return closure(X, y)

    study = ms.Study(method, design, reps=REPS)
    for measure, expected in (ms.size, REPS), (ms.type1, 0), (first_prediction, 0):
        fits[0] = 0
        study.estimate(measure)
        assert fits[0] == expected


def test_only_the_fits_past_the_budget_are_made_again(design, log):
    def large(X, y):
        log.note()
        b = np.full(12_500, slope(X, y))  # 100 kB
        return ms.Fit(predict=lambda X: b[0] * X["x1"])

    study = ms.Study(large, design, reps=REPS)
    experiment_of(study).setup.budget.fits = 550_000
    study.values(ms.size), study.values(first_prediction)
    assert log.calls() == {os.getpid(): REPS + (REPS - 5)}


def test_a_replication_that_failed_is_not_fitted_again_for_a_later_question():
    fits = []

    def fragile(X, y):
        fits.append(1)
        if y[0] > 0:
            raise ValueError("no convergence")
        return closure(X, y)

    design = ms.designs.davey(n=30)
    study = ms.Study(fragile, design, reps=REPS)
    study.estimate(ms.type1, ms.failures)
    later, _ = study.estimate(first_prediction, ms.failures)
    sound = sum(design.draw(0, r).y[0] <= 0 for r in range(REPS))
    assert (len(fits), later.reps) == (REPS, sound)
    assert sound < REPS
    with pytest.raises(ms.MethodError, match="no convergence"):
        study.estimate(ms.ped0)
    assert len(fits) == REPS


def test_a_question_probes_no_more_than_it_needs():
    rows = []

    def method(X, y):
        return ms.Fit(predict=lambda X: rows.append(len(X)) or X["x1"] * np.exp(X["x2"]))

    ms.Study(method, ms.designs.davey(n=30), reps=REPS).estimate(ms.pmse)
    assert set(rows) <= {30, 1000}  # the check of a kept fit, and the test rows
