import json
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

DATA = Path(__file__).parents[1] / "data"
SIMULATED = [
    *(f"binder_n{n}_{draw}" for n in (200, 500) for draw in "abc"),
    *("corr_p25", "davey_a", "davey_b", "reversal_a"),
]
GAUSSIAN = [*SIMULATED, "art", "prostate"]


def load(name):
    folder = DATA if name in SIMULATED else os.environ.get("MODELSEL_REFERENCE_DATA")
    if not folder:
        pytest.skip(f"{name} has another licence: set MODELSEL_REFERENCE_DATA to its folder")
    answers = json.loads(Path(folder, f"{name}.json").read_text())
    frame = pd.read_csv(Path(folder, f"{name}.csv"))
    if answers["family"] == "cox":
        y = pd.DataFrame({"time": frame["time"], "event": frame["status"]})
    else:
        y = frame["y"]
    return SimpleNamespace(X=frame[answers["predictors"]], y=y, **answers)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session", params=GAUSSIAN)
def gaussian(request):
    """A least-squares data set, with R's answers as attributes."""
    return load(request.param)


@pytest.fixture(scope="session", params=[*GAUSSIAN, "pima", "gbsg"])
def reference(request):
    """A data set of any family, with R's answers as attributes."""
    return load(request.param)


@pytest.fixture
def simulate():
    """Draw positive, correlated columns a to f, of which a (bent), b and c act on y."""

    def draw(family="gaussian", n=150, seed=0):
        rng = np.random.default_rng(seed)
        z = rng.normal(size=(n, 6)) + 0.6 * rng.normal(size=(n, 1))
        X = pd.DataFrame(np.exp(0.4 * z), columns=list("abcdef"))
        X["c"] = (z[:, 2] > 0).astype(float)
        eta = 5 * np.log(X["a"]) ** 2 + 1.2 * X["b"] - 1.5 * X["c"] - 1.5
        if family == "cox":
            # Rounding makes ties.
            time = np.ceil(20 * rng.exponential(np.exp(-eta)))
            end = np.ceil(20 * rng.exponential(3, n))
            return X, pd.DataFrame({"time": np.minimum(time, end), "event": time <= end})
        if family == "binomial":
            return X, (eta + rng.logistic(size=n) > 0).astype(int)
        if family == "poisson":
            return X, pd.Series(rng.poisson(np.exp(eta / 2)))
        return X, eta + rng.normal(size=n)

    return draw


@pytest.fixture
def oracle():
    """Fit a model of any family with statsmodels alone."""
    import statsmodels.api as sm

    def fit(family, X, y):
        X = np.asarray(X, dtype=float)
        if family == "cox":
            model = sm.PHReg(y["time"], X, status=y["event"].astype(int), ties="breslow")
            # Its Newton solver never shortens a step, and overshoots from a start at zero.
            rough = minimize(
                lambda b: -model.loglike(b),
                np.zeros(X.shape[1]),
                jac=lambda b: -model.score(b),
                tol=1,
            )
            return model.fit(start_params=rough.x)
        design = np.column_stack([np.ones(len(y)), X])
        if family == "gaussian":
            return sm.OLS(np.asarray(y), design).fit()
        kind = sm.families.Binomial() if family == "binomial" else sm.families.Poisson()
        return sm.GLM(np.asarray(y), design, kind).fit(tol=1e-12)

    return fit
