"""Probing functions whose structure is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Lasso, LogisticRegression, PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import pytest_modelsel as ms
from pytest_modelsel.errors import FitError

FORMS = {
    "unused": np.zeros_like,
    "straight": lambda z: z,
    "square": np.square,
    "wave": np.sin,
    "kink": np.abs,
    "step": lambda z: 1.0 * (z > 0),
    "bump": lambda z: np.exp(-4 * z**2),
}
terms = st.lists(
    st.tuples(st.sampled_from(list(FORMS)), st.floats(0.2, 1.5), st.sampled_from([-1, 1])),
    min_size=6,
    max_size=6,
)
seeded = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def additive(terms):
    return lambda X: sum(
        sign * size * FORMS[form](X[name].to_numpy())
        for name, (form, size, sign) in zip(X, terms, strict=True)
    )


def assert_recovered(fit, terms, unit=1.0, error=1e-6):
    forms = {f"x{j + 1}": form for j, (form, _, _) in enumerate(terms)}
    assert fit.selected == {name for name in forms if forms[name] != "unused"}
    assert fit.nonlinear == {name for name in fit.selected if forms[name] != "straight"}
    assert "; additive" in repr(fit)
    for name, (form, size, sign) in zip(forms, terms, strict=True):
        curve = fit.curve(name)
        true = sign * size * FORMS[form](curve.grid)
        assert error is None or curve.values / unit == pytest.approx(true - true.mean(), abs=error)


@pytest.fixture(scope="module")
def scaled_designs(normal):
    return {unit: normal.replace(effects={"x1": unit}, snr=1) for unit in (1e-6, 1.0, 1e6)}


@seeded
@given(terms, st.sampled_from([1e-6, 1.0, 1e6]), st.sampled_from([0, 1e4, 1e6]), st.integers(0, 99))
def test_additive_structure_is_recovered_at_any_scale(
    probe, scaled_designs, terms, unit, shift, replication
):
    fit = probe(lambda X: unit * (additive(terms)(X) + shift), scaled_designs[unit], replication)
    assert_recovered(fit, terms, unit)


@seeded
@given(terms, st.sampled_from([0, 1e4]), st.integers(0, 99))
def test_additive_structure_is_recovered_in_float32(probe, normal, terms, shift, replication):
    def predict(X):
        return (additive(terms)(X.astype(np.float32)) + shift).astype(np.float32).astype(float)

    assert_recovered(probe(predict, normal, replication), terms, error=5e-3)


@pytest.fixture(scope="module")
def linked(normal):
    return {family: normal.replace(family=family, snr=None) for family in ("binomial", "poisson")}


@seeded
@given(terms, st.sampled_from(["binomial", "poisson"]), st.sampled_from("fd"), st.integers(0, 99))
def test_additive_structure_is_recovered_from_means(
    probe, linked, terms, family, dtype, replication
):
    mean = expit if family == "binomial" else np.exp
    fit = probe(lambda X: mean(additive(terms)(X).astype(dtype)), linked[family], replication)
    assert_recovered(fit, terms, error=None if family == "binomial" else 1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("steepness", [1, 5, 30])
@pytest.mark.parametrize("form", [expit, lambda z: 1 - expit(-z)], ids=["direct", "complement"])
def test_probabilities_near_0_and_1_bend_no_straight_line(probe, designs, dtype, steepness, form):
    def predict(X):
        logit = (X.x1 - 55) / 10 - X.x6 / 200 + X.x8 - ((X.x11 - 55) / 20) ** 2
        return form((steepness * logit).to_numpy(dtype))

    for replication in range(4):
        fit = probe(predict, designs["binomial"], replication)
        assert (fit.selected, fit.nonlinear) == ({"x1", "x6", "x8", "x11"}, {"x11"})
        assert fit.slope("x1") == pytest.approx(steepness / 10, rel=1e-3)


@pytest.mark.filterwarnings("ignore")
def test_a_separated_logistic_fit_is_linear_or_refused(read, linked):
    def separated(X, y):
        model = LogisticRegression(C=1e12, tol=1e-7).fit(X, X.x1 + X.x2 > 0)
        return ms.Fit(predict=lambda X: model.predict_proba(X)[:, 1])

    readings = [repr(read(separated, linked["binomial"], r)) for r in range(10)]
    assert all("nonlinear: none" in text or "close to their bounds" in text for text in readings)
    assert any("nonlinear: none" in text for text in readings)


def test_a_jump_from_0_to_1_beside_a_level_leaf_is_a_bend(probe, linked):
    fit = probe(lambda X: np.where(X.x1 > 0, 0.5, X.x2 > 0), linked["binomial"])
    assert fit.nonlinear == {"x1", "x2"}


def test_a_dummy_that_can_move_only_where_probabilities_saturate_is_refused(probe, designs):
    fit = probe(lambda X: expit(X.x4b / 2 + 25 * X.x4a + X.x1 / 99), designs["binomial"])
    with pytest.raises(FitError, match=r"(?s)close to their bounds.*linear_predictor"):
        _ = fit.selected


def test_exact_probabilities_are_clipped_and_keep_their_order(probe, linked):
    def leaves(X):
        return np.array([0, 0.001, 0.999, 1])[np.digitize(X.x1, [-1, 0, 1])]

    assert np.diff(probe(leaves, linked["binomial"]).curve("x1").values).min() == 0
    fit = probe(lambda X: np.array([0, 0.5, 1])[np.digitize(X.x1, [-1, 1])], linked["binomial"])
    assert np.ptp(fit.curve("x1").values) == pytest.approx(2 * np.log(199))


def test_float32_near_a_million_shows_selection_and_refuses_shape(probe):
    fit = probe(lambda X: (1e6 + X.x1 / 10).astype(np.float32))
    assert fit.selected == {"x1"}
    with pytest.raises(FitError, match="too coarse"):
        _ = fit.nonlinear


@pytest.mark.parametrize("shift", [1e4, 1e6])
def test_a_small_step_far_from_zero_is_a_bend(probe, shift):
    assert probe(lambda X: shift + 0.1 * (X.x1 > 55)).nonlinear == {"x1"}


def test_a_slight_bend_far_from_zero_shows_in_float64(probe):
    assert probe(lambda X: 1e4 + X.x1 / 7 + 1e-6 * X.x1**2).nonlinear == {"x1"}


def test_rounding_in_a_matrix_product_selects_nothing(probe, binder):
    beta = np.zeros(17, dtype=np.float32)
    beta[[0, 2, 6, 12]] = 200, 0.3, 0.01, -0.4
    for n in range(197, 204):
        fit = probe(lambda X: X.to_numpy(np.float32) @ beta, binder.replace(n=n))
        assert (fit.selected, fit.nonlinear) == ({"x1", "x3", "x6", "x11"}, set())


@pytest.mark.parametrize(
    ("size", "selected", "remarked"),
    [(1e-6, set(), False), (2e-5, {"x8"}, True), (1e-3, {"x8"}, False)],
)
def test_selection_is_a_movement_beyond_the_tolerance(probe, binder, size, selected, remarked):
    fit = probe(lambda X: size * binder.draw().y.std() * X.x8)
    assert fit.selected == selected
    assert any("tolerance=1e-05" in remark for remark in fit.remarks()) == remarked


@pytest.mark.parametrize("n", [200, 3000])
def test_an_effect_in_the_tail_alone_is_found(probe, binder, n):
    design = binder.replace(n=n)
    edge = np.sort(design.draw().X.x10)[-2]
    fit = probe(lambda X: np.maximum(X.x10 - edge, 0), design)
    assert fit.selected == fit.nonlinear == {"x10"}


@pytest.mark.parametrize("pair", [("x8", "x10"), ("x4b", "x9b"), ("x1", "x11")])
@pytest.mark.parametrize("beside", [0, 1])
def test_a_pure_interaction_is_selected_straight_and_not_additive(probe, pair, beside):
    for replication in range(3):
        fit = probe(
            lambda X: X[pair[0]] * X[pair[1]] + beside * np.sqrt(X.x3), replication=replication
        )
        assert fit.selected - {"x3"} == set(pair)
        assert fit.nonlinear - {"x3"} == set()
        assert "partial dependence" in fit.remarks()[0]


def test_the_curve_of_an_interaction_is_its_partial_dependence(probe, binder):
    curve = probe(lambda X: X.x1**2 * X.x3).curve("x1")
    expected = curve.grid**2 * binder.draw().X.x3[:20].mean()
    assert curve.values == pytest.approx(expected - expected.mean())


def test_dummies_stay_valid_for_a_model_that_rebuilds_the_factor(probe):
    def predict(X):
        stage = [{(0, 0): 0, (1, 0): 1, (1, 1): 5}[pair] for pair in zip(X.x4a, X.x4b, strict=True)]
        kind = [{(0, 0): 0, (1, 0): 2, (0, 1): 3}[pair] for pair in zip(X.x9a, X.x9b, strict=True)]
        return np.add(stage, kind) + X.x8 * X.x1**2

    for replication in range(5):
        fit = probe(predict, replication=replication)
        assert fit.selected == {"x4a", "x4b", "x9a", "x9b", "x8", "x1"}
        assert [fit.slope(name) for name in ("x4a", "x4b", "x9a", "x9b")] == [1, 4, 2, 3]


def test_a_model_may_write_into_its_input(probe):
    def predict(X):
        X.loc[:, "x6"] = np.log(X.x6 + 1)
        X.loc[:, "x1"] -= 50
        return X.x6 + X.x1

    fit = probe(predict)
    assert (fit.selected, fit.nonlinear, fit.slope("x1")) == ({"x1", "x6"}, {"x6"}, 1)


def test_float32_noise_makes_no_inflection(probe):
    fit = probe(lambda X: (X.x1 / 7 + np.log(X.x6 + 1)).astype(np.float32))
    assert fit.curve("x1").inflections == fit.curve("x6").inflections == []


def test_a_linear_spline_bends_without_inflections(probe):
    curve = probe(lambda X: np.abs(X.x1 - 45) + np.abs(X.x1 - 60)).curve("x1")
    assert (curve.slope, curve.inflections) == (None, [])


@pytest.mark.parametrize(
    "predict",
    [lambda X: X.x1 + np.random.default_rng(0).random(len(X)), lambda X: X.x1 - X.x1.mean()],
    ids=["random", "centred on the batch"],
)
def test_predictions_that_are_no_function_of_the_row_are_refused(probe, predict):
    with pytest.raises(FitError, match="two different predictions"):
        _ = probe(predict).selected


@pytest.mark.parametrize("n", [200, 500])
def test_a_smooth_additive_model_takes_two_calls_and_few_rows(probe, binder, n):
    for replication in range(20):
        calls = []

        def predict(X, calls=calls):
            calls.append(len(X))
            return sum(np.sqrt(X[name]) for name in binder.features) + X.x4a - (X.x1 - 50) ** 2 / 50

        probe(predict, binder.replace(n=n), replication).curves(binder.features)
        assert len(calls) == 2
        assert sum(calls) <= n + 2500


def test_many_unused_columns_are_searched_in_groups(probe):
    calls = []

    def predict(X):
        calls.append(len(X))
        return X.x7 * (X.x900 > 1.5)

    design = ms.Design(ms.covariates.normal(1000), n=100)
    assert probe(predict, design).selected == {"x7", "x900"}
    assert sum(calls) < 1000 * 100 / 4


def test_a_wide_model_is_not_swept_column_by_column(read):
    rows = []

    class Counted(DecisionTreeRegressor):
        def predict(self, X):
            rows.append(len(X))
            return super().predict(X)

    fit = read(Counted(max_depth=4), ms.Design(ms.covariates.normal(3000), n=60))
    assert fit.selected == fit.nonlinear == {f"x{j + 1}" for j in fit.model.tree_.feature if j >= 0}
    assert sum(rows) < 3 * 3000  # what a sweep of every column would take by itself


@pytest.mark.parametrize("n", [2, 3, 5, 10, 20])
def test_few_rows_and_constant_columns_are_read(probe, binder, n):
    design = binder.replace(n=n)
    for replication in range(10):
        varying = {name for name, x in design.draw(0, replication).X.items() if x.nunique() > 1}
        fit = probe(lambda X: X.x3**2 / 50 + X.x5 + X.x9b - X.x8, design, replication)
        assert fit.selected == {"x3", "x5", "x9b", "x8"} & varying
        assert fit.nonlinear == {"x3"}


@pytest.fixture(scope="module")
def clinic():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "age (years)": rng.normal(50, 10, 500),
            "site": rng.choice(list("abcdefghijkl"), 500),
            "const": rng.integers(0, 4, 500),
            "größe": rng.choice(["low", "high"], 500),
            7: rng.random(500) < 0.3,
        }
    )
    return ms.Design(ms.covariates.resample(frame), effects={"age (years)": 0.1}, n=150)


def test_a_single_level_of_a_factor_is_found(probe, clinic):
    for level in "abcdefghijkl":
        fit = probe(lambda X, level=level: 1.0 * (X.site == level), clinic)
        assert (fit.selected, fit.nonlinear) == ({"site"}, set())
        assert fit.curve("site").values.argmax() == ord(level) - ord("a")


def test_a_few_valued_column_gets_only_its_own_values(probe, clinic):
    fit = probe(lambda X: X.const.map({0: 0, 1: 1, 2: 4, 3: 9}) + X["7"], clinic)
    assert (fit.selected, fit.nonlinear) == ({"const", "7"}, {"const"})


@pytest.mark.parametrize("model", [Lasso(0.02), DecisionTreeRegressor(max_depth=3)], ids=str)
def test_a_pipeline_may_encode_factors(read, clinic, model):
    encoder = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["site", "größe"]),
        remainder="passthrough",
        verbose_feature_names_out=False,
    )
    pipeline = make_pipeline(encoder, model)
    fit = read(pipeline.fit, clinic)
    weights = getattr(model, "coef_", None)
    used = (model.feature_importances_ if weights is None else weights) != 0
    assert fit.selected == {name.split("_")[0] for name in encoder.get_feature_names_out()[used]}


class Counts:
    """Predicts a Poisson regression's mean, or its logarithm as a bare booster does."""

    def __init__(self, logarithm):
        self.logarithm = logarithm

    def fit(self, X, y):
        self.model_ = PoissonRegressor(alpha=0).fit(X, y)
        return self

    def predict(self, X):
        mean = self.model_.predict(X)
        return np.log(mean) if self.logarithm else mean


@pytest.mark.parametrize("mean_count", [8, 30, 1000])
def test_the_logarithm_of_a_mean_is_not_taken_for_the_mean(read, mean_count):
    design = ms.Design(ms.covariates.uniform(3), {"x1": 1}, family="poisson", mean_count=mean_count)
    X = design.draw().X
    assert read(Counts(False), design).predict(X).mean() == pytest.approx(mean_count, rel=0.1)
    for ask in (lambda fit: fit.predict(X), lambda fit: fit.coefficients):
        fit = read(Counts(True), design)
        with pytest.raises(FitError, match=r"(?s)its logarithm.*linear_predictor="):
            ask(fit)
        assert fit.selected == {"x1", "x2", "x3"}


def test_an_estimator_may_have_steps_that_are_no_pipeline(read, normal):
    method = Counts(False)
    method.steps = [10, 20]
    assert read(method, normal.replace(family="poisson")).selected == set(normal.variables)


def test_a_curve_is_whole_when_the_table_is_too_wide_to_ask_for_it_at_once(probe):
    design = ms.Design(ms.covariates.normal(4000), {"x1": 1.0}, n=25)
    fit = probe(lambda X: np.sin(X["x1"]) * np.exp(X["x2"]), design)
    curve, factor = fit.curve("x1"), np.exp(design.draw().X["x2"][:20]).mean()
    expected = factor * np.sin(curve.grid)
    assert curve.values == pytest.approx(expected - expected.mean())
