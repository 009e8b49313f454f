"""Designs draw what release 0.1.0 drew, and measures give what it gave.

Users' baselines rest on both. released.json holds that release's answers to the cases below, and
is never written again: a new design or measure gets a file of its own.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

import pytest_modelsel as ms

EFFECTS = {"x1": 0.8, "x2": lambda x: 0.5 * x**2, "x3": -0.4}


def patients():
    rng = np.random.default_rng(7)
    site = rng.choice(["north", "south", "west"], 90)
    return pd.DataFrame({"age": rng.normal(60, 9, 90), "site": site, "dose": rng.random(90)})


def skewed(rng, n):
    return pd.DataFrame({"a": rng.exponential(size=n), "b": rng.integers(4, size=n)})


def own(covariates, **options):
    return lambda: ms.Design(covariates, EFFECTS, 150, **options)


DESIGNS = {
    "binder": ms.designs.binder,
    "binder, strong": lambda: ms.designs.binder(n=500, snr=4),
    "binder, binomial": lambda: ms.designs.binder(family="binomial"),
    "binder, cox": lambda: ms.designs.binder(family="cox"),
    "davey": lambda: ms.designs.davey(200),
    "friedman_silverman": ms.designs.friedman_silverman,
    "kipruto_sauerbrei": ms.designs.kipruto_sauerbrei,
    "lin_zhang": ms.designs.lin_zhang,
    "lin_zhang, t": lambda: ms.designs.lin_zhang(t=1),
    "lin_zhang, rho": lambda: ms.designs.lin_zhang(p=60, rho=0.5),
    "null": ms.designs.null,
    **{f"tibshirani {k}": lambda k=k: ms.designs.tibshirani(example=k) for k in (1, 2, 3)},
    **{f"sparse {k}": lambda k=k: ms.designs.sparse_linear(p=30, beta_type=k) for k in (1, 2, 3)},
    "snr": own(ms.covariates.normal(5, ms.covariates.ar1(0.5)), snr=2),
    "forced": own(ms.covariates.truncated(5), error_variance=0.5, forced=["x3"]),
    "binomial": own(ms.covariates.normal(5), family="binomial", prevalence=0.3),
    "poisson": own(ms.covariates.uniform(5), family="poisson", snr=1),
    "cox": own(ms.covariates.normal(5, ms.covariates.compound_symmetry(0.3)), family="cox"),
    "cox, no censoring": own(ms.covariates.binder_tutz(), family="cox", censoring=0),
    "zhang": own(ms.covariates.zhang()),
    "avalos": own(ms.covariates.avalos(0.5)),
    "copula": own(ms.covariates.uniform(3, correlation=ms.covariates.ar1(0.4)) + skewed),
    "resample": lambda: ms.Design(
        ms.covariates.resample(patients()), {"age": 0.1, "site": {"west": 1.0}}
    ),
}


def least_squares(X, y):
    return sm.OLS(y, sm.add_constant(X)).fit()


def coin(X, y, rng):
    return rng.random(X.shape[1]) < 0.5


def global_coin(X, y):
    return np.random.random(X.shape[1]) < 0.5  # noqa: NPY002


SELECTION = "type1 type2 power inclusion size fdr fwer true_model cost"
SHAPE = "type1_shape type2_shape kappa ped0 variability"

#: The method, the design, and the measures that are pinned for them.
STUDIES = {
    "mfp": (ms.methods.MFP(), "binder", f"{SELECTION} {SHAPE} pmse ped1:x3 ped2:x5 failures"),
    "stepwise": (ms.methods.Stepwise(), "forced", f"{SELECTION} {SHAPE} pmse ped1 bias:x1"),
    "least squares": (least_squares, "davey", "size pmse coverage rejection bias:x2 ped0"),
    "tree": (DecisionTreeRegressor(max_depth=3), "snr", "type1 type2 pmse ped0"),
    "logistic": (LogisticRegression(tol=1e-10), "binomial", f"size {SHAPE} pmse bias:x1"),
    "poisson": (ms.methods.Stepwise(family="poisson"), "poisson", "type1 type2 pmse ped0"),
    "cox": (ms.methods.Stepwise(family="cox"), "cox", f"{SELECTION} ped0 bias:x1"),
    "rng": (coin, "resample", "type1 type2 size"),
    "global generator": (global_coin, "null", "type1 fwer"),
}


@cache
def design(name):
    return DESIGNS[name]()


def checksums(table):
    """Weighted means of each column, which a change to any value or to the order moves."""
    frame = pd.DataFrame(table).apply(lambda c: c.cat.codes if c.dtype == "category" else c)
    values = np.arcsinh(frame.to_numpy(float))
    return (np.linspace(1, 2, len(values)) @ values / len(values)).tolist()


def draws(name):
    found = [design(name).error_variance]
    for data in (design(name).draw(), design(name).draw(seed=11, replication=3)):
        for table in (data.X, data.y, data.signal, data.X_test, data.signal_test):
            found += checksums(table)
    return found


def values(name):
    method, where, measures = STUDIES[name]
    study, found = ms.Study(method, design(where), seed=5, reps=6, jobs=1), {}
    for written in measures.split():
        title, _, variable = written.partition(":")
        measure = ms.rejection(0.05) if title == "rejection" else getattr(ms, title)
        found[written] = study.values(measure[variable] if variable else measure).tolist()
    return found


@pytest.fixture(scope="module")
def released():
    return json.loads(Path(__file__).with_name("released.json").read_bytes())


@pytest.mark.parametrize("name", DESIGNS)
def test_a_design_draws_what_it_drew(released, name):
    assert draws(name) == pytest.approx(released["draws"][name], rel=1e-9, abs=1e-10)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", STUDIES)
def test_measures_give_what_they_gave(released, name):
    pinned = released["values"][name]
    assert values(name) == {key: pytest.approx(pinned[key], rel=1e-5, abs=1e-9) for key in pinned}
