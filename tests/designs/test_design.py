import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import pytest_modelsel as ms
from pytest_modelsel.errors import InputError

NORMAL = ms.covariates.normal(3)


def test_a_replication_depends_on_its_seed_and_number_alone():
    design = ms.designs.binder()
    first = design.draw(3, 7)
    design.draw(3, 6).X_test.head()
    again = ms.designs.binder().draw(3, 7)
    assert again.X_test.equals(first.X_test)
    assert again.X.equals(first.X)
    assert again.y.equals(first.y)
    assert not design.draw(7, 3).y.equals(first.y)


def test_test_rows_are_fresh_and_carry_their_own_signal():
    data = ms.designs.davey().draw()
    assert not np.isin(data.X_test, data.X).any()
    assert data.signal_test == pytest.approx(data.X_test.iloc[:, :5].sum(axis=1).to_numpy())


def test_a_design_cannot_be_changed_in_place():
    design = ms.designs.davey()
    with pytest.raises(AttributeError, match="replace"):
        design.n = 5
    with pytest.raises(TypeError):
        design.effects["x9"] = ms.Effect(1.0)
    assert (design.replace(n=5).n, design.n) == (5, 1000)


def test_a_function_is_classed_by_what_it_does():
    effects = {"x1": lambda x: 2 * x + 1, "x2": lambda x: 0 * x, "x3": lambda x: (x - 2.5).clip(0)}
    design = ms.Design(NORMAL + ms.covariates.binary(1), effects | {"x4": np.exp})
    assert (design.noise, design.linear, design.nonlinear) == (("x2",), ("x1", "x4"), ("x3",))
    assert list(design.features) == ["x1"]


def test_an_effect_that_writes_into_its_argument_does_not_change_the_data():
    def double(x):
        x *= 2
        return x

    data = ms.Design(NORMAL, {"x1": double}).draw()
    assert data.signal == pytest.approx(2 * data.X.x1.to_numpy())


def test_the_population_is_not_drawn_until_it_is_needed():
    sizes = []

    def rows(rng, n):
        sizes.append(n)
        return pd.DataFrame({"a": rng.random(n)})

    design = ms.Design(rows, {"a": ms.Effect(np.sqrt, [ms.shapes.increasing()])})
    assert max(sizes) <= 1000
    design.draw(), design.describe(), design.replace(n=50).draw()
    assert sum(size > 1000 for size in sizes) == 1


@pytest.mark.parametrize(
    ("family", "options", "statistic", "expected"),
    [
        ("binomial", {"prevalence": 0.15}, np.mean, 0.15),
        ("poisson", {"mean_count": 4}, np.mean, 4),
        ("cox", {"censoring": 0.6}, lambda y: 1 - y.event.mean(), 0.6),
        ("cox", {"censoring": 0}, lambda y: y.event.mean(), 1),
    ],
)
def test_a_family_meets_its_parameter(family, options, statistic, expected):
    design = ms.designs.binder(n=100_000, family=family, **options)
    assert statistic(design.draw().y) == pytest.approx(expected, rel=0.025)


@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
def test_effects_are_coefficients_on_the_link_scale(family):
    data = ms.Design(NORMAL, {"x1": 0.7, "x2": -0.3}, n=4000, family=family).draw()
    if family == "cox":
        fit = sm.PHReg(data.y.time, data.X, status=data.y.event).fit()
    else:
        fit = {"binomial": sm.Logit, "poisson": sm.Poisson}[family](data.y, sm.add_constant(data.X))
        fit = fit.fit(disp=0)
    errors = (np.asarray(fit.params)[-3:] - [0.7, -0.3, 0]) / np.asarray(fit.bse)[-3:]
    assert np.abs(errors).max() < 3.5


@pytest.mark.parametrize(
    ("family", "noise"),
    [("binomial", math.pi**2 / 3), ("poisson", math.log(1.5)), ("cox", math.pi**2 / 6)],
)
def test_snr_scales_the_effects_against_the_latent_noise(family, noise):
    design = ms.Design(NORMAL, {"x1": 5.0}, snr=2, family=family)
    assert design.effects["x1"]([1])[0] == pytest.approx(math.sqrt(2 * noise), rel=0.01)


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age (years)": rng.integers(20, 90, 300),
            "<b>smokes</b>": rng.random(300) < 0.3,
            "stage": pd.array(rng.integers(1, 5, 300), dtype="Int64"),
            "site": rng.choice(["Oslo", "Lyon", "Pune"], 300),
            7: pd.Categorical(rng.choice([10, 20], 300)),
        },
        index=rng.permutation(300) // 2,
    )


def test_a_users_frame_gets_a_known_truth(patients):
    effects = {"age (years)": 0.03, "site": {"Lyon": 1, "Pune": -2}, "stage": np.log, 7: {20: 0.5}}
    design = ms.Design(ms.covariates.resample(patients), effects)
    X = design.draw().X
    expected = 0.03 * X["age (years)"] + np.log(X.stage) + 0.5 * (X["7"] == 20)
    expected += (X.site == "Lyon") - 2 * (X.site == "Pune")
    assert design.draw().signal == pytest.approx(expected.to_numpy())
    assert (design.linear, design.nonlinear) == (("age (years)", "site", "7"), ("stage",))
    kinds = ["continuous", "binary", "discrete", "categorical", "categorical"]
    assert design.describe().type.tolist() == kinds


def test_dtypes_and_index_do_not_change_the_draw(patients):
    clean = patients.reset_index(drop=True).astype(dict.fromkeys(patients.columns[:3], float))
    draws = [
        ms.Design(ms.covariates.resample(frame), {"stage": 1}).draw()
        for frame in (
            clean,
            patients,
            patients.convert_dtypes(),
            patients.astype({"stage": object}),
        )
    ]
    assert all(d.X.equals(draws[0].X) and d.y.equals(draws[0].y) for d in draws)


@pytest.mark.parametrize("column", ["stage", "site"])
def test_missing_values_are_refused_by_column(patients, column):
    patients = patients.reset_index(drop=True)
    patients.loc[5, column] = None
    with pytest.raises(InputError, match=f"missing or infinite values: {column}"):
        ms.covariates.resample(patients)


def unseeded(rng, n):
    return pd.DataFrame({"a": np.random.default_rng().random(n)})


def frame_of(**columns):
    return ms.covariates.resample(pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"n": 1}, "n cannot be 1"),
        ({"n": 2.5}, "n cannot be 2.5"),
        ({"n": 10**12}, r"about [\d,.]+ GB"),
        ({"effects": {"x4": 1}}, "no variable 'x4'"),
        ({"effects": [1, 2]}, "map names"),
        ({"effects": {"x1": math.nan}}, "cannot be nan"),
        ({"effects": {"x1": "big"}}, "not an effect"),
        ({"effects": {"x1": np.log}}, "x1 is not finite"),
        ({"effects": {"x1": math.exp}}, "fails on an array"),
        ({"effects": {"x1": np.sum}}, "one number for each"),
        ({"effects": {"x1": {"a": 1}}}, "x1 is numeric"),
        ({"effects": {"x1": ms.Effect(np.square, [ms.shapes.increasing()])}}, "misses its own"),
        ({"effects": {"x1": ms.Effect(1.0, [ms.shapes.increasing(above=9)])}}, "misses its own"),
        ({"effects": {}, "snr": 1}, "no signal-to-noise"),
        ({"snr": 0}, "snr cannot be 0"),
        ({"snr": 1, "error_variance": 1}, "both set"),
        ({"family": "logistic"}, "Choose from: gaussian"),
        ({"prevalence": 0.2}, "belongs to the binomial"),
        ({"family": "binomial", "prevalence": 1}, "prevalence cannot be 1"),
        ({"forced": "x9"}, "no variable 'x9'"),
        ({"shape_range": (0.9, 0.1)}, "shape_range cannot"),
        ({"nsr": 1}, "no 'nsr'"),
        ({"covariates": pd.DataFrame({"x1": [1, 2]})}, "resample"),
        ({"covariates": lambda rng, n: rng.random((n, 2))}, "returned ndarray"),
        ({"covariates": unseeded}, "same seed"),
        ({"covariates": frame_of(x1=["a", "b"])}, "x1 is categorical"),
        ({"covariates": frame_of(x1=["a", "b"]), "effects": {"x1": {"c": 1}}}, "no level 'c'"),
    ],
)
def test_bad_input_is_refused_at_once_with_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause) as caught:
        ms.Design(**{"covariates": NORMAL, "effects": {"x1": 1}} | arguments)
    assert caught.value.remedy


def test_a_column_of_dates_is_refused_by_name():
    with pytest.raises(InputError, match="Column seen holds neither"):
        frame_of(seen=pd.to_datetime(["2020-01-01", "2020-01-02"]))


@pytest.mark.parametrize(
    ("effects", "cause"), [({"a": 2.0}, "only one value"), ({"b": {"w": 1}}, "never occurs")]
)
def test_an_effect_that_cannot_show_is_refused(effects, cause):
    covariates = frame_of(a=[1, 1], b=pd.Categorical(["u", "v"], categories=["u", "v", "w"]))
    with pytest.raises(InputError, match=cause):
        ms.Design(covariates, effects, error_variance=1).describe()


def test_selection_measures_need_no_population_when_the_noise_is_given():
    sizes = []

    def rows(rng, n):
        sizes.append(n)
        return pd.DataFrame(rng.random((n, 3)), columns=["a", "b", "c"])

    design = ms.Design(rows, {"a": 1.0, "b": np.square}, error_variance=1)
    design.draw()
    assert (design.linear, design.nonlinear, design.noise) == (("a",), ("b",), ("c",))
    assert max(sizes) <= 1000
