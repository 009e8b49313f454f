"""What check() accepts, what it refuses, and what it leaves alone."""

import random
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning

import pytest_modelsel as ms
from pytest_modelsel.errors import FitError, InputError, MethodError
from pytest_modelsel.properties import INVARIANCES, check


def correlated(X, y):
    return np.abs(np.corrcoef(X, y, rowvar=False)[-1, :-1]) > 0.3


class Hazards:
    """Takes the response as lifelines does."""

    def fit(self, frame, duration_col, event_col):
        self.slope = frame["x1"].corr(frame[duration_col]) / frame["x1"].std()
        return self

    def predict_log_partial_hazard(self, X):
        return self.slope * X["x1"]


def test_invariances_print_as_their_names():
    assert " ".join(map(str, INVARIANCES)) == (
        "repeatable input_untouched row_order column_order column_scale column_shift "
        "response_scale integer_dtype index_labels"
    )


@pytest.mark.parametrize(
    ("method", "family"),
    [
        (correlated, "gaussian"),
        (lambda X, y: np.flatnonzero(correlated(X, y)), "gaussian"),
        (lambda X, y: list(X.columns[correlated(X, y)]), "poisson"),
        (lambda X, y, rng: list(rng.choice(sorted(X), 3, replace=False)), "binomial"),
        (lambda X, y: ms.Fit(coefficients={"x1": X["x1"].cov(y) / X["x1"].var()}), "gaussian"),
        (Hazards(), "cox"),
    ],
    ids=["mask", "positions", "names", "rng", "coefficients", "duration_col"],
)
def test_takes_every_form_of_method(method, family):
    for invariance in INVARIANCES:
        if family in invariance.families:
            check(method, invariance, family=family, examples=2)


def test_own_design_keeps_its_categories_and_indicators():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"age": rng.normal(50, 9, 99), "site": rng.choice(list("abc"), 99), "ill": [0, 1, 1] * 33}
    )
    design = ms.Design(ms.covariates.resample(frame), {"age": 0.1, "site": {"b": 1}}, n=50)
    seen = []

    def method(X, y):
        seen.append((list(X["site"].cat.categories), set(X["ill"]), len(X)))
        return ["site"]

    for invariance in INVARIANCES:
        check(method, invariance, design=design, examples=2)
    assert seen == [(["a", "b", "c"], {0, 1}, 50)] * 35


def raises(X, y):
    raise ZeroDivisionError("mine")


@pytest.mark.parametrize("invariance", INVARIANCES, ids=str)
@pytest.mark.parametrize(
    ("method", "error"),
    [
        (raises, MethodError),
        (lambda X, y: None, FitError),
        (lambda X, y: object(), FitError),
        (lambda X, y: ms.Fit(selected=["x1"], predict=lambda X: X["absent"]), FitError),
        (lambda X, y: ms.Fit(selected=["x1"], predict=lambda X: X["x1"] * np.nan), MethodError),
    ],
    ids=["raises", "none", "object", "broken predict", "nan"],
)
def test_method_that_gives_nothing_to_compare_is_an_error(method, error, invariance):
    with pytest.raises(error):
        check(method, invariance, examples=2)


def test_one_unreadable_fit_is_an_error():
    with pytest.raises(FitError, match="returned None"):
        check(lambda X, y: None if len(X) == 100 else correlated(X, y), "row_order", examples=3)


def test_error_keeps_the_methods_traceback():
    with pytest.raises(MethodError) as raised:
        check(raises, "row_order", examples=1)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_half_of_the_data_sets_must_be_compared():
    def needing(rows):
        return lambda X, y: correlated(X, y) if len(X) >= rows else raises(X, y)

    check(needing(70), "row_order", examples=3)
    with pytest.raises(MethodError, match="2 of 3"):
        check(needing(100), "row_order", examples=3)


def test_fits_that_never_converge_pass_only_if_all_agree():
    def method(X, y):
        warnings.warn("too few steps", ConvergenceWarning, stacklevel=1)
        return [0] if len(X) == 40 else []

    check(method, "row_order", examples=3)
    with pytest.raises(MethodError, match="too few steps"):
        check(method, "column_order", examples=6)


@pytest.mark.parametrize("invariance", ["column_order", "column_scale", "column_shift"])
def test_design_with_nothing_to_change_is_an_error(invariance):
    design = ms.Design(ms.covariates.binary(1), n=30)
    with pytest.raises(InputError, match="nothing to change"):
        check(correlated, invariance, design=design)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"invariance": "row_ordr"}, "Did you mean 'row_order'"),
        ({"invariance": "response_scale", "family": "binomial"}, "has no meaning"),
        ({"family": "logistic"}, "no family 'logistic'"),
        ({"family": "cox", "design": ms.designs.tibshirani()}, "family is 'gaussian'"),
        ({"design": "binder"}, "design"),
        ({"examples": 0}, "examples"),
        ({"seed": -1}, "seed"),
        ({"precision": float("nan")}, "precision"),
        ({"method": 3}, "not callable"),
    ],
)
def test_bad_argument_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        check(**{"method": correlated, "invariance": "row_order"} | arguments)


def test_precision_sets_the_gap_that_counts():
    def method(X, y):
        return ms.Fit(predict=lambda new: np.full(len(new), y.mean() + 1e-3 * y.iloc[0]))

    check(method, "row_order", examples=3)
    with pytest.raises(AssertionError, match="predictions differ"):
        check(method, "row_order", examples=3, precision=1e-6)


def test_skip_passes_through():
    with pytest.raises(pytest.skip.Exception):
        check(lambda X, y: pytest.skip("not today"), "row_order")


def test_global_generators_are_left_as_they_were():
    def states():
        return random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002

    before = states()
    check(correlated, "repeatable", examples=1)
    assert states() == before


def test_needs_no_pytest_and_writes_no_files(tmp_path):
    code = """
import sys
from pytest_modelsel.properties import check
try:
    check(lambda X, y: [0], "column_order")
except AssertionError:
    print("pytest" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.strip() == "False", run.stderr
    assert not list(tmp_path.iterdir())
