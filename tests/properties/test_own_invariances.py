"""Changes that users write, and agreement between two methods."""

import re
import textwrap

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pytest_modelsel as ms
from pytest_modelsel.properties import Invariance, InvarianceFailure, agrees, check


def correlated(X, y):
    return np.abs(np.corrcoef(X, y, rowvar=False)[-1, :-1]) > 0.3


def by_ranks(X, y):
    return correlated(X.rank(), y.rank())


def nearly_all_rows(X, y):
    return LinearRegression().fit(X[:-9], y[:-9])


def negate_in_place(X, y):
    X *= -1
    return X, y


def shuffle(X, y, rng):
    rows = rng.permutation(len(y))
    return X.iloc[rows], y.iloc[rows]


def shuffle_and_forget(rng, X, y):
    return tuple(part.reset_index(drop=True) for part in shuffle(X, y, rng))


def by_names(X, y):
    return Ridge(1 if next(iter(getattr(X, "columns", ["?"]))).startswith("x") else 100).fit(X, y)


#: A change, a method that it leaves alone, and one that it does not.
CHANGES = {
    "signs": (negate_in_place, Lasso(0.05), Lasso(0.05, positive=True)),
    "shift of y": (lambda X, y: (X, y + 9), Ridge(), Ridge(fit_intercept=False)),
    "sign of y": (lambda X, y: (X, -y), Lasso(0.05), Lasso(0.05, positive=True)),
    "units": (lambda X, y: (X * 9, y / 2), make_pipeline(StandardScaler(), Ridge()), Ridge(30)),
    "ranks": (lambda X, y: (np.exp(X), np.exp(y)), by_ranks, correlated),
    "shuffle": (shuffle, Ridge(), nearly_all_rows),
    "shuffle without labels": (shuffle_and_forget, Ridge(), nearly_all_rows),
    "twice": (lambda X, y: (pd.concat([X, X]), pd.concat([y, y])), Lasso(0.05), Ridge(30)),
    "constant": (lambda X, y: (X.assign(one=1.0), y), Ridge(), Ridge(fit_intercept=False)),
    "names": (lambda X, y: (X.add_prefix("new "), y), Ridge(), by_names),
    "arrays": (lambda X, y: (X.to_numpy(), y.to_numpy()), Ridge(), by_names),
    "outlier": (
        lambda X, y: (X, y.mask(y == y.max(), 99)),
        lambda X, y: ms.Fit(predict=lambda new: np.full(len(new), y.median())),
        Ridge(),
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_own_change_parts_the_sound_from_the_faulty(name, unshrunk):
    change, sound, faulty = CHANGES[name]
    check(sound, Invariance(name, change), examples=3)
    with pytest.raises(InvarianceFailure, match=f"^{name}: "):
        check(faulty, Invariance(name, change))


def test_probabilities_follow_classes_that_change_places(unshrunk):
    swapped = Invariance("swapped", lambda X, y: (X, 1 - y))
    check(LogisticRegression(), swapped, family="binomial", examples=2)
    with pytest.raises(InvarianceFailure):
        check(LogisticRegression(class_weight={0: 1, 1: 5}), swapped, family="binomial")


def test_own_invariance_is_not_taken_for_ours_of_the_same_name():
    check(Ridge(), Invariance("column_scale", lambda X, y: (-X, y)), examples=2)


def test_the_memory_layout_reaches_the_method(unshrunk):
    def reads_by_rows(X, y):
        return correlated(X.ravel("K").reshape(X.shape) if isinstance(X, np.ndarray) else X, y)

    by_columns = Invariance("by columns", lambda X, y: (np.asfortranarray(X), y))
    check(correlated, by_columns, examples=2)
    with pytest.raises(InvarianceFailure):
        check(reads_by_rows, by_columns)


def test_a_change_that_draws_from_the_global_generator_depends_on_the_seed_alone():
    def sampled(X, y):
        X = X.sample(frac=1)
        orders.append(list(X.index))
        return X, y[X.index]

    orders = []
    for seed in (0, 0, 1):
        np.random.random()  # noqa: NPY002
        check(correlated, Invariance("sampled", sampled), seed=seed, examples=1)
    assert orders[0] == orders[1] != orders[2]


def test_printed_code_calls_the_change():
    with pytest.raises(InvarianceFailure) as raised:
        check(nearly_all_rows, Invariance("shuffle", shuffle))
    code = "\n".join(line for line in str(raised.value).splitlines() if line.startswith("    "))
    scope = {"pd": pd, "np": np, "change": shuffle}
    exec(textwrap.dedent(code), scope)
    assert scope["X"].equals(raised.value.changed_X)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (3, "a name and a function"),
        (lambda X: X, "cannot be called on X and y"),
        (lambda X, y: (X.rename(columns={"absent": "age"}), y.copy()), "as they were"),
        (lambda X, y: (X, np.exp(y)), "kept every variable"),
        (lambda X, y: X, "returned a DataFrame"),
        (lambda X, y: (X, y[1:]), "of shape"),
        (lambda X, y: (X["absent"], y), "raised KeyError"),
        (lambda X, y: (X.to_numpy()[:, 1:], y), "no names"),
        (lambda X, y: (X.add_prefix("log ") ** 3, y), "Keep the name"),
    ],
)
def test_bad_change_is_refused(change, words):
    with pytest.raises(ms.InputError, match=words):
        check(Ridge(), Invariance("mine", change))


def ols(X, y):
    return sm.OLS(y, sm.add_constant(X)).fit()


def stated(field, factor=1):
    def method(X, y):
        results = ols(X, y)
        values = {
            "coefficients": results.params,
            "pvalues": results.pvalues,
            "intervals": results.conf_int(),
        }
        fields = {field: values[field].iloc[1:] * factor}
        return ms.Fit(**fields, predict=None if field == "coefficients" else predictor(results))

    return method


def predictor(results):
    return lambda X: results.params.iloc[0] + X @ results.params.iloc[1:]


def only_pvalues(factor):
    return lambda X, y: ms.Fit(pvalues=ols(X, y).pvalues.iloc[1:] * factor)


def scores(power):
    return lambda X, y: ms.Fit(scores=X.corrwith(y).abs() ** power)


def three_best(X, y):
    return ols(X[X.corrwith(y).abs().nlargest(3).index], y)


@pytest.mark.parametrize(
    ("method", "reference"),
    [
        (LinearRegression(), ols),
        (stated("coefficients"), LinearRegression()),
        (stated("pvalues"), ols),
        (only_pvalues(1), ols),
        (three_best, SelectKBest(f_regression, k=3)),
        (scores(2), scores(2)),
        (ms.methods.Lasso(0.1), make_pipeline(StandardScaler(), Lasso(0.1))),
    ],
)
def test_the_same_method_in_another_form_agrees(method, reference):
    agrees(method, reference, examples=3)


@pytest.mark.parametrize(
    ("method", "reference", "words"),
    [
        (Lasso(0.1), Lasso(0.2), "the reference selected"),
        (Ridge(5), ols, "predictions differ"),
        (stated("coefficients", 1.2), LinearRegression(), "predictions differ"),
        (stated("pvalues", 0.5), ols, "changed: the p-values of"),
        (only_pvalues(0.5), ols, "changed: the p-values of"),
        (stated("intervals", 1.2), ols, "changed: the intervals of"),
        (scores(1), scores(2), "changed: the scores of"),
        (lambda X, y: X["absent"], ols, "only the method failed"),
    ],
)
def test_difference_between_methods_is_named(method, reference, words, unshrunk):
    with pytest.raises(InvarianceFailure, match=words):
        agrees(method, reference)


def test_printed_call_gives_the_same_disagreement():
    scope = {"ms": ms, "method": lambda X, y: correlated(X, y**2), "reference": correlated}
    with pytest.raises(InvarianceFailure) as first:
        agrees(scope["method"], correlated, seed=3)
    with pytest.raises(InvarianceFailure) as again:
        eval(re.search("reproduce: (.*)", str(first.value))[1], scope)
    assert str(again.value) == str(first.value)


@pytest.mark.parametrize(
    ("method", "reference", "error"),
    [
        (ols, lambda X, y: X["absent"], ms.MethodError),
        (scores(1), correlated, ms.FitError),
        (lambda X, y: Ridge().fit(X * 2, y), Ridge(), ms.FitError),
        (ols, None, ms.InputError),
    ],
)
def test_methods_that_cannot_be_compared_are_refused(method, reference, error):
    with pytest.raises(error):
        agrees(method, reference, examples=2)
