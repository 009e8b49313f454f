"""What a function may return, and what is refused."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, scale
from sklearn.tree import DecisionTreeRegressor

import pytest_modelsel as ms
from pytest_modelsel.errors import FitError, MethodError

MASK = np.array([0, 1, 0, 1, 0, 0])


@pytest.mark.parametrize(
    "returned",
    [
        ["x2", "x4"],
        {"x4", "const", "x2"},
        pd.Index(["x2", "x4"]),
        [3, 1],
        MASK.nonzero(),
        np.argwhere(MASK),
        pd.Series(MASK == 1).sort_values(),
        MASK,
        MASK == 1,
        MASK.astype(np.float32),
        pd.Series({"x4": True, "x1": False, "x2": True}),
        ms.Fit(coefficients={"x1": 0, "x2": 1, "x4": -1}),
    ],
    ids=lambda returned: type(returned).__name__,
)
def test_names_positions_and_masks_are_read(read, normal, returned):
    assert read(lambda X, y: returned, normal).selected == {"x2", "x4"}


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (MASK * 0.7, r"(?s)coefficients, scores or p-values.*ms\.Fit"),
        (MASK[:5] == 1, "not a flag for each of 6"),
        ([1, 6], "neither a mask nor distinct positions"),
        (np.argwhere([[0, 0, 0, 1, 0, 0]]), "a row and a column"),
        ([5, 4, 3, 2, 0, 1], "looks like a ranking"),
        (["x22"], "Did you mean 'x2'"),
        (None, "returned None"),
        (object(), r"(?s)neither predictions nor a selection.*ms\.Fit\(predict=predict\)"),
        (ms.Fit(selected=["x1"], nonlinear=["x2"]), "nonlinear, but not selected"),
        (ms.Fit(interactions={("x1", "x2"): False}), "those that interact"),
        (ms.Fit(predict=np.zeros(3)), "needs a function"),
        (ms.Fit(coefficients=np.ones(5)), "which variable each is for"),
        (ms.Fit(predict=lambda X: X[["x1", "x2"]]), "one number for each row"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_ambiguous_is_refused(read, normal, returned, message):
    with pytest.raises(FitError, match=message):
        _ = read(lambda X, y: returned, normal).selected


def best_two(X, y):
    return SelectKBest(f_regression, k=2).fit(X, y)


MISLEADING = {
    "reordered": lambda X, y: Lasso(0.1).fit(X.to_numpy()[:, [1, 0, 2, 3, 4, 5]], y),
    "reordered half": lambda X, y: Lasso(0.1).fit(X.to_numpy()[:50, ::-1], y[:50]),
    "reordered tree": lambda X, y: DecisionTreeRegressor(max_depth=4).fit(X.values[:, ::-1], y),
    "subset": lambda X, y: Lasso(0.1).fit(X.to_numpy()[:, :3], y),
    "halved": lambda X, y: Lasso(0.01).fit(X / 2, y),
    "one column changed": lambda X, y: Lasso(0.1).fit(X.assign(x1=np.tanh(X.x1)), y),
    "new column": lambda X, y: Lasso(0.1).fit(X.assign(square=X.x1**2), y),
    "response changed": lambda X, y: Lasso(0.1).fit(X, np.arcsinh(y)),
    "selector, reordered": lambda X, y: best_two(X.to_numpy()[:, ::-1], y),
    "selector, reordered and scaled": lambda X, y: best_two(scale(X)[:, ::-1], y),
    "selector, reordered half": lambda X, y: best_two(X.to_numpy()[:50, ::-1], y[:50]),
    "selector, subset": lambda X, y: best_two(X.to_numpy()[:, 1:], y),
    "OLS, column changed": lambda X, y: sm.OLS(y, np.tanh(X[["x1"]])).fit(),
    "OLS, response changed": lambda X, y: sm.OLS(np.arcsinh(y), X).fit(),
    "formula, column changed": lambda X, y: smf.ols("y ~ x1", np.tanh(X).join(y)).fit(),
}

HONEST = {
    "half": lambda X, y: Lasso(0.1).fit(X[["x1", "x2"]][::2], y[::2]),
    "bootstrap": lambda X, y: Lasso(0.1).fit(X.loc[rows := X.index // 2, ["x1", "x2"]], y[rows]),
    "float32": lambda X, y: Lasso(0.3).fit(X.to_numpy(np.float32), y.to_numpy(np.float32)),
    "overwritten": lambda X, y: Lasso(0.3, copy_X=False).fit(np.array(X, order="F"), y),
    "named in another order": lambda X, y: Lasso(0.3).fit(X.iloc[:, ::-1], y),
    "refitted": lambda X, y: Lasso(0.3).fit(X / 2, y).fit(X, y),
    "selector, scaled": lambda X, y: best_two(scale(X), y),
    "selector, scaled half": lambda X, y: best_two(scale(X)[:70], y[:70]),
    "selector, named": lambda X, y: best_two(X.iloc[:, ::-1], y),
    "OLS, array in another order": lambda X, y: sm.OLS(y, X.to_numpy()[:, 1::-1]).fit(),
}


@pytest.mark.parametrize("method", MISLEADING.values(), ids=MISLEADING)
def test_a_model_of_other_data_is_refused(read, normal, method):
    with pytest.raises(FitError, match=r"ms\.Fit\("):
        _ = read(method, normal).selected


@pytest.mark.parametrize("method", HONEST.values(), ids=HONEST)
def test_a_model_of_the_raw_columns_is_read(read, normal, method):
    assert read(method, normal).selected == {"x1", "x2"}


def test_a_model_of_other_data_is_refused_in_any_replication(normal):
    def at_times(X, y):
        return Lasso(0.05).fit(X.clip(-3.5, 3.5), y)

    study, refused = ms.Study(at_times, normal), []
    for replication in range(20):
        try:
            study.replay(replication)
        except FitError:
            refused.append(replication)
    assert refused == [r for r in range(20) if normal.draw(0, r).X.abs().max().max() > 3.5] != []


@pytest.mark.parametrize(
    ("names", "order"),
    [(["x_2", "x1"], ["x 2", "x1"]), (["Column_0", "Column_1"], ["x1", "x 2"])],
    ids=["spaces replaced", "made up"],
)
def test_a_packages_own_names_for_columns_are_understood(read, names, order):
    def covariates(rng, n):
        return pd.DataFrame(rng.normal(size=(n, 2)), columns=["x1", "x 2"])

    class Model:
        feature_names_ = names

        def predict(self, X):
            return X.to_numpy()[:, 0] / 100

    assert read(lambda X, y: Model(), ms.Design(covariates)).selected == {order[0]}


def test_a_model_that_takes_only_arrays_is_given_one(read, normal):
    class Model:
        def predict(self, X):
            return X[:, 0]

    assert read(lambda X, y: Model(), normal).selected == {"x1"}


def test_labelled_predictions_follow_their_index(probe, binder):
    fit, X = probe(lambda X: X.sort_values("x6").x1), binder.draw().X
    assert fit.selected == {"x1"}
    assert fit.predict(X).tolist() == X.x1.tolist()


def test_a_spline_formula_shows_its_shape_and_needs_clip_for_test_rows(read, binder):
    def spline(X, y):
        return smf.ols("y ~ bs(x1, df=4) + bs(x3, df=4) + x8", X.join(y)).fit()

    data, fit = binder.draw(), read(spline)
    with pytest.raises(FitError, match="clip=True"):
        fit.predict(data.X_test)
    assert (fit.nonlinear, fit.curve("x1").slope) == ({"x1", "x3"}, None)
    inside = data.X_test.clip(data.X.min(), data.X.max(), axis=1)
    expected = spline(data.X, data.y).predict(inside).to_numpy()
    assert read(spline, clip=True).predict(data.X_test) == pytest.approx(expected)


def test_results_report_pvalues_and_intervals_under_the_designs_names(read, normal):
    data, fit = normal.draw(), read(lambda X, y: sm.OLS(y, X[["x5", "x1"]].values).fit(), normal)
    named = sm.OLS(data.y, data.X[["x5", "x1"]]).fit()
    assert fit.pvalues == pytest.approx(named.pvalues.to_dict())
    assert fit.intervals["x5"] == pytest.approx(tuple(named.conf_int().loc["x5"]))


def test_a_failing_probe_spoils_only_the_measures_that_need_it(normal):
    def centred(X, y):
        return ms.Fit(selected=["x1"], predict=lambda X: X.x1 - X.x1.mean())

    study = ms.Study(centred, normal, reps=3, jobs=1)
    assert study.estimate(ms.type2).value == 0.5
    assert study.estimate(ms.pmse).value > normal.error_variance
    with pytest.raises(FitError, match="two different predictions"):
        study.estimate(ms.type2_shape)


def test_predictions_that_are_not_finite_are_the_methods_failure(probe):
    with pytest.raises(MethodError, match="NaN or infinite"):
        _ = probe(lambda X: np.log(X.x6)).selected


def test_least_squares_on_a_binary_response_shows_selection_and_no_shape(probe, designs):
    fit = probe(lambda X: X.x1 / 50 - 0.6, designs["binomial"])
    assert fit.selected == {"x1"}
    with pytest.raises(FitError, match="cannot be means of a binomial response"):
        _ = fit.nonlinear


def test_repr_says_how_the_fit_was_read(read, probe, normal, designs):
    assert repr(read(Lasso(0.3), normal)).splitlines() == [
        "Fit read from a Lasso",
        "  selected:  x1, x2 (probed)",
        "  nonlinear: none (probed)",
        "  curves:    Lasso.predict, on the scale of y; additive",
        "  mean of y: Lasso.predict",
    ]
    assert "selected:  x1 (stated)" in repr(read(lambda X, y: ["x1"]))
    text = repr(probe(lambda X: X.x1 + X.x3, designs["poisson"]))
    assert "log of predict, on the link scale; not additive" in text


def test_a_wrong_form_makes_a_noise_variable_useful(read, binder):
    design = binder.replace(n=500, snr=4)
    fits = [read(lambda X, y: sm.OLS(y, sm.add_constant(X)).fit(), design, r) for r in range(20)]
    assert sum(fit.pvalues["x4b"] < 0.05 for fit in fits) > 5  # chance 0.0003 at the nominal level


def test_each_replication_has_its_own_estimator_and_data(normal):
    class Vandal(LinearRegression):
        def fit(self, X, y):
            assert not hasattr(self, "coef_")
            super().fit(X.copy(), y.copy())
            X.iloc[:], y.iloc[:] = 0.0, 0.0
            return self

    study = ms.Study(Vandal(), normal, jobs=1)
    for replication in (0, 1):
        data, fit = study.replay(replication)
        fresh = normal.draw(0, replication)
        assert data.X.equals(fresh.X)
        assert data.y.equals(fresh.y)
        assert fit.slope("x1") == pytest.approx(LinearRegression().fit(data.X, data.y).coef_[0])


def test_a_copy_leaves_classes_as_numba_needs_them(read, normal):
    class Compiled(LinearRegression):
        def fit(self, X, y):
            return ms.Fit(selected=["x1"] if "__slotnames__" in vars(Compiled) else [])

    assert read(Compiled(), normal).selected == set()


def test_global_generators_are_seeded_for_each_replication_and_restored(read):
    def draws(X, y):
        return ms.Fit(coefficients={"x1": np.random.random()})  # noqa: NPY002

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, second = (read(draws, replication=r).slope("x1") for r in (0, 0, 1))
    assert first == again != second
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_the_test_rows_are_predicted_once_for_all_measures(probe, normal):
    calls, block = [], normal.draw().test_block
    fit = probe(lambda X: calls.append(1) or X.x1, normal)
    fit.mean(block)[:] = 0
    assert (fit.mean(block).tolist(), calls) == (block[0].tolist(), [1])


@pytest.mark.parametrize(
    "types", [[int], [bool], [int, str], [int, str, "category"], [object]], ids=str
)
def test_a_column_comes_back_in_the_type_that_the_model_was_given(read, binder, types):
    def typed(X):
        for dtype in types:
            X = X.astype({"x8": dtype})
        return X

    def coded(X, y):
        coding = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["x8"]))
        return make_pipeline(coding, LinearRegression()).fit(typed(X), y)

    data = binder.draw()
    gap = data.y[data.X["x8"] == 1].mean() - data.y[data.X["x8"] == 0].mean()
    for method in (coded, lambda X, y: smf.ols("y ~ C(x8)", typed(X).join(y)).fit()):
        assert read(method).coefficients == pytest.approx({"x8": gap})


def test_a_wrapper_is_not_read_through_the_model_inside_it(read, normal):
    class Wrapper:
        def fit(self, X, y):
            self.steps = [("add", "x1")]
            self.best_estimator_ = LogisticRegression().fit(np.tanh(X), y)
            return self

        def predict_proba(self, X):
            return self.best_estimator_.predict_proba(np.tanh(X))

    class Subclass(LogisticRegression):
        def fit(self, X, y):
            return super().fit(np.tanh(X), y)

        def predict_proba(self, X):
            return super().predict_proba(np.tanh(X))

    binary = normal.replace(family="binomial")
    for method in (Wrapper(), Subclass()):
        assert read(method, binary).nonlinear == set(binary.variables)


def test_a_margin_is_turned_round_if_the_second_class_is_the_lower(read, normal):
    class Reversed(LogisticRegression):
        def fit(self, X, y):
            super().fit(X, 1 - y)
            self.classes_ = self.classes_[::-1]
            return self

    binary = normal.replace(family="binomial")
    slopes = [read(kind(), binary).curve("x1").slope for kind in (Reversed, LogisticRegression)]
    assert slopes[0] == pytest.approx(slopes[1], rel=1e-3)
