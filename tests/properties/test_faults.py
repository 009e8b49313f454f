"""Each invariance catches a method that was given its fault, and says what it found."""

import re
import textwrap

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

import pytest_modelsel as ms
from pytest_modelsel.properties import INVARIANCES, InvarianceFailure, check


def t_statistics(X, y):
    x, y = X.to_numpy(float), y.to_numpy(float)
    r = np.corrcoef(x, y, rowvar=False)[-1, :-1]
    return np.abs(r) * np.sqrt((len(y) - 2) / (1 - r**2))


def sound(X, y):
    return t_statistics(X, y) > 2.5


def draws_unseeded(X, y):
    return t_statistics(X, y) + np.random.default_rng().normal(size=X.shape[1]) > 2.5


def centres_in_place(X, y):
    X -= X.mean()
    return sound(X, y)


def skips_the_last_row(X, y):
    return sound(X.iloc[:-1], y.iloc[:-1])


def skips_the_first_column(X, y):
    return sound(X, y) & (np.arange(X.shape[1]) > 0)


def thresholds_raw_slopes(X, y):
    return (X.apply(y.cov) / X.var() / y.std()).abs() > 0.3


def forgets_to_centre(X, y):
    return (X.T @ y).abs() / np.sqrt((X**2).sum() * (y @ y)) > 0.3


def assumes_unit_variance(X, y):
    return t_statistics(X, y) * y.std() > 2.5


def truncates_its_scores(X, y):
    scores = np.empty_like(X.to_numpy()[0])
    scores[:] = t_statistics(X, y)
    return scores > 2.5


def matches_y_by_position(X, y):
    return X.corrwith(pd.Series(y.to_numpy())).abs() > 0.3


FAULTY = {
    "repeatable": draws_unseeded,
    "input_untouched": centres_in_place,
    "row_order": skips_the_last_row,
    "column_order": skips_the_first_column,
    "column_scale": thresholds_raw_slopes,
    "column_shift": forgets_to_centre,
    "response_scale": assumes_unit_variance,
    "integer_dtype": truncates_its_scores,
    "index_labels": matches_y_by_position,
}


def caught(method, invariance, **options):
    with pytest.raises(InvarianceFailure) as raised:
        check(method, invariance, **options)
    return raised.value


def chosen(method, X, y):
    return set(X.columns[np.asarray(method(X, y))])


def scripts(failure):
    """The printed code up to the first fit, and from there to the second."""
    code = "\n".join(line for line in str(failure).splitlines() if line.startswith("    "))
    return textwrap.dedent(code).split("# first fit here")


@pytest.mark.parametrize("invariance", INVARIANCES, ids=str)
def test_catches_its_fault_on_a_small_data_set(invariance, seeds):
    for seed in seeds:
        failure = caught(FAULTY[invariance.name], invariance, seed=seed)
        assert isinstance(failure, AssertionError)
        assert str(failure).startswith(f"{invariance}: {FAULTY[invariance.name].__name__} ")
        assert failure.X.size <= 100  # of 320 to 800


@pytest.mark.parametrize("name", list(FAULTY)[2:])
def test_printed_code_shows_the_variables_named(name):
    failure, scope = caught(FAULTY[name], name), {"pd": pd}
    selections = []
    expected = [(failure.X, failure.y), (failure.changed_X, failure.changed_y)]
    for code, (X, y) in zip(scripts(failure), expected, strict=True):
        exec(code, scope)
        pd.testing.assert_frame_equal(scope["X"], X)
        pd.testing.assert_series_equal(scope["y"], y)
        selections.append(chosen(FAULTY[name], X, y))
    assert set(failure.variables) == selections[0] ^ selections[1] != set()
    assert f"changed: {', '.join(failure.variables)}\n" in str(failure)


def test_printed_call_gives_the_same_failure():
    design = ms.designs.tibshirani()
    text = str(caught(forgets_to_centre, "column_shift", design=design, seed=7, examples=5))
    call = re.search("reproduce: (.*)", text)[1]
    with pytest.raises(InvarianceFailure) as again:
        eval(call, {"ms": ms, "method": forgets_to_centre, "design": design})
    assert str(again.value) == text
    assert str(caught(forgets_to_centre, "column_shift", design=design, seed=8)) != text


def test_any_column_name_and_level_survives_printing():
    rng, name = np.random.default_rng(0), 'it\'s\n"dose" {mg}'
    frame = pd.DataFrame({name: rng.normal(size=99), "site": rng.choice(["a'", "b\\"], 99)})
    design = ms.Design(ms.covariates.resample(frame), {name: 1.0}, n=30)

    def method(X, y):
        return ["site"] if X[name].std() > 3 and X["site"].dtype == "category" else []

    failure, scope = caught(method, "column_scale", design=design), {"pd": pd}
    exec("".join(scripts(failure)), scope)
    pd.testing.assert_frame_equal(scope["X"], failure.changed_X)
    assert failure.variables == ("site",)


@pytest.mark.parametrize(
    ("method", "family"), [(Ridge(), "gaussian"), (LogisticRegression(), "binomial")]
)
def test_predictions_are_compared_where_the_selection_agrees(method, family):
    failure = caught(method, "column_scale", family=family)
    assert f"changed: the effect of {failure.variables[0]}" in str(failure)


def test_binary_response_does_not_shrink_into_separation():
    def method(X, y):
        return ["x1"] * bool(X["x1"].mean() > 1)

    # At this prevalence, most small sets of rows hold a single class.
    design = ms.Design(ms.covariates.normal(1), n=100, family="binomial", prevalence=0.05)
    failure = caught(method, "column_shift", design=design)
    ones, zeros = (failure.X["x1"][failure.y == value] for value in (1, 0))
    assert ones.min() < zeros.max()
    assert zeros.min() < ones.max()


def test_cox_predictions_are_compared():
    def method(X, y):
        return ms.Fit(selected=["x1"], linear_predictor=lambda new: new["x1"] * y["time"].mean())

    assert caught(method, "response_scale", family="cox").variables == ("x1",)


def test_stated_coefficients_are_compared():
    def method(X, y):
        return ms.Fit(coefficients={"x1": X["x1"].cov(y)})

    assert caught(method, "column_scale").variables == ("x1",)


def test_stated_bends_are_compared():
    def method(X, y):
        return ms.Fit(selected=["x1"], nonlinear=["x1"] * bool(X["x1"].min() > 0))

    assert "x1 (nonlinear)" in str(caught(method, "column_shift"))


def test_integer_response_is_tried():
    def method(X, y):
        centred = np.zeros_like(y)
        centred[:] = (y - y.mean()) / y.std()
        return ms.Fit(predict=LinearRegression().fit(X, centred * y.std() + y.mean()).predict)

    failure = caught(method, "integer_dtype")
    assert failure.changed_y.dtype == np.int64
    assert (failure.changed_X.dtypes == np.float64).all()


def test_raising_only_after_the_change_is_a_failure():
    def method(X, y):
        values = X.to_numpy(copy=True)
        values /= values.std(axis=0)
        return sound(X, y)

    failure = caught(method, "integer_dtype")
    assert "only the second fit failed" in str(failure)
    assert isinstance(failure.__cause__, TypeError)


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda X, y: X.insert(0, "const", 1.0), "const was added to X"),
        (lambda X, y: X.pop("x2"), "x2 was dropped from X"),
        (lambda X, y: X.insert(1, "x1", X.pop("x1")), "the columns of X were reordered"),
        (lambda X, y: y.sort_values(inplace=True), "the index of y was changed"),
        (lambda X, y: y.update(y * 2), "y was overwritten"),
        (lambda X, y: y.rename("z", inplace=True), "y was renamed"),
        (lambda X, y: X.update(X - X.mean()), "was overwritten"),
    ],
)
def test_each_harm_to_the_input_is_named(harm, words):
    def method(X, y):
        harm(X, y)
        return []

    assert words in str(caught(method, "input_untouched"))


def test_drawing_from_the_global_generator_is_not_repeatable():
    def method(X, y):
        return np.random.random(X.shape[1]) < 0.5  # noqa: NPY002

    assert "random_state" in str(caught(method, "repeatable"))
    check(method, "row_order", examples=3)


def test_state_from_fits_to_other_data_is_not_repeatable(unshrunk):
    kept = set()

    def method(X, y):
        kept.update(X.corrwith(y).abs().nlargest(3).index)
        return kept

    assert "followed fits to other data" in str(caught(method, "repeatable"))


def test_randomness_is_not_blamed_on_the_change():
    assert str(caught(draws_unseeded, "column_scale")).startswith("repeatable: ")


def test_data_that_cannot_shrink_is_not_printed():
    def method(X, y):
        return [0] * (len(X) >= 500)

    failure = caught(method, "column_order", design=ms.designs.tibshirani().replace(n=500))
    assert failure.X.shape == (500, 2)
    assert len(str(failure)) < 500
