"""What holds of every design that the strategies can make."""

import os

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, find, given, settings
from hypothesis import strategies as st

import pytest_modelsel as ms
from pytest_modelsel.errors import InputError
from pytest_modelsel.properties import datasets, designs

FAMILIES = ["gaussian", "binomial", "poisson", "cox"]
RATES = [
    "type1",
    "type2",
    "power",
    "inclusion",
    "fdr",
    "fwer",
    "true_model",
    "type1_shape",
    "type2_shape",
]

seeded = settings(
    max_examples=4 * int(os.environ.get("PROPERTY_SEEDS", "1")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)


def model_of(design, effects):
    """A method that states only its link scale, so that all the rest is probed."""

    def link(X):
        parts = (effect(X[name]) for name, effect in effects.items())
        return sum(parts, np.full(len(X), design.truth.intercept))

    return lambda X, y: ms.Fit(linear_predictor=link)


def countable(design, name):
    """Whether the design has variables of the kind that a measure runs over."""

    def can_bend(names):
        return any(design.describe()["type"][list(names)] == "continuous")

    if name == "type1_shape":
        return can_bend(design.noise + design.linear)
    return name != "type2_shape" or bool(design.features)


def noise_of(data):
    """The variance of y given X, averaged over the test rows."""
    if data.design.family == "gaussian":
        return data.design.error_variance
    if data.design.family == "poisson":
        return np.exp(data.signal_test).mean()
    p = 1 / (1 + np.exp(-data.signal_test))
    return np.mean(p * (1 - p))


@pytest.mark.parametrize("family", FAMILIES)
@seeded
@given(data=st.data())
def test_true_model_makes_no_error(family, data):
    design = data.draw(designs(family, categorical=True))
    seed = data.draw(st.integers(0, 99))
    study = ms.Study(model_of(design, design.effects), design, seed=seed, reps=2, jobs=1)
    errors = ["type1", "type2", "type1_shape", "type2_shape", "ped0", "cost", "fdr", "fwer"]
    for name, right in (dict.fromkeys(errors, 0) | {"kappa": 1, "true_model": 1}).items():
        if countable(design, name):
            assert study.values(getattr(ms, name)) == pytest.approx([right] * 2, abs=1e-12), name
    if family != "cox":
        noise = [noise_of(design.draw(seed, r)) for r in range(2)]
        assert study.values(ms.pmse) == pytest.approx(noise, rel=1e-9)


@settings(seeded, max_examples=3 * seeded.max_examples)
@given(designs(FAMILIES, categorical=True), st.data())
def test_rates_lie_in_the_unit_interval_for_any_selection(design, data):
    effects = {}
    for name in data.draw(st.lists(st.sampled_from(design.variables), unique=True)):
        forms = [{"b": 1.0}] if name == "group" else [1.0, -2.0, np.square, np.tanh]
        effects[name] = ms.Effect(data.draw(st.sampled_from(forms)))
    study = ms.Study(model_of(design, effects), design, reps=1, jobs=1)
    rates = {name: study.values(getattr(ms, name))[0] for name in RATES if countable(design, name)}
    assert all(0 <= rate <= 1 for rate in rates.values()), rates
    assert -1 <= study.values(ms.kappa)[0] <= 1
    assert rates["type1"] == pytest.approx(np.mean([name in effects for name in design.noise]))
    assert rates["type2"] + rates["power"] == pytest.approx(1)


@seeded
@given(datasets())
def test_default_data_suit_any_regression_method(data):
    assert data.design.family == "gaussian"
    assert (data.X.dtypes == np.float64).all()
    assert np.linalg.matrix_rank(data.X.assign(const=1)) == data.X.shape[1] + 1
    assert data.X.equals(data.design.draw(data.seed, data.replication).X)


@seeded
@given(datasets(ms.designs.tibshirani()))
def test_data_can_come_from_one_design(data):
    assert repr(data).startswith("tibshirani(")


def test_designs_shrink_to_the_plainest():
    design = find(designs(), lambda design: True, settings=seeded)
    assert repr(design) == "Design(covariates=normal(2), effects={'x1': 1.0}, n=40, snr=1.0)"


def test_designs_reach_categories_curves_and_correlations():
    def is_rich(design):
        return "group" in design.linear and design.nonlinear and "correlation" in repr(design)

    search = settings(seeded, max_examples=500, phases=[Phase.generate])
    assert find(designs(categorical=True), is_rich, settings=search).schema.levels


@pytest.mark.parametrize(
    "make", [lambda: designs("logistic"), lambda: designs([]), lambda: datasets("binomial")]
)
def test_bad_argument_is_refused_at_once(make):
    with pytest.raises(InputError):
        make()
