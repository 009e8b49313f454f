"""A search stops fitting a candidate as soon as bounds rule it out, so the bounds must hold."""

import numpy as np
import pytest
from sklearn.base import clone

from pytest_modelsel.methods import MFP, Splines, Stepwise
from pytest_modelsel.methods.families import regression_for
from pytest_modelsel.methods.newton import ABSENT, Models

families = pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])


@families
@pytest.mark.parametrize("start", ["null", "near", "far"])
def test_the_least_deviance_lies_between_the_bounds_at_every_step(simulate, oracle, family, start):
    X, y = simulate(family)
    regression = regression_for(family)
    likelihood = regression.fitter(regression.read(y)).likelihood
    intercepts = len(likelihood.start)
    columns = np.vstack([np.ones((intercepts, len(X))), X.T, X.T**-2])[:, likelihood.order]
    subsets = [[0, 1, 2], [0, 1, 6], [1, 2, 3], [3, 4, 11], [0, 6, 2], [1, 2], [0, 7], [4]]
    positions = np.full((len(subsets), intercepts + 3), ABSENT)
    for row, subset in zip(positions, subsets, strict=True):
        row[: intercepts + len(subset)] = [*range(intercepts), *np.add(subset, intercepts)]
    candidates = np.hstack([X, X**-2])
    fits = [oracle(family, candidates[:, subset], y) for subset in subsets]
    least = np.array([-2 * fit.llf if family == "cox" else fit.deviance for fit in fits])
    origin = {
        "null": np.full(len(X), likelihood.start.sum()),
        "near": fits[0].params @ columns[positions[0]],
        "far": np.random.default_rng(0).normal(0, 3, len(X)),
    }[start]
    gaps = []

    def check(low, high):
        assert (low - 1e-6 <= -least).all()
        assert (-least <= high + 1e-6).all()
        gaps.extend(high - low)
        return np.ones(len(low), dtype=bool)

    models = Models(likelihood, columns, positions, origin)
    models.converge(check)
    assert models.deviances == pytest.approx(least, abs=1e-6)
    assert any(1e-4 < gap < 1 for gap in gaps)


@families
@pytest.mark.parametrize(
    "method",
    [MFP(), MFP(0.3, 0.3), MFP(criterion="aic"), Splines(), Stepwise("forward", hybrid=True)],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_search_ends_as_if_every_candidate_were_fitted(simulate, monkeypatch, family, method):
    def predictions():
        datasets = (simulate(family, n=80, seed=seed) for seed in range(3))
        return [clone(method).set_params(family=family).fit(X, y).predict(X) for X, y in datasets]

    early, converge = predictions(), Models.converge
    monkeypatch.setattr(Models, "converge", lambda models, wanted=None: converge(models))
    np.testing.assert_allclose(early, predictions())


@pytest.mark.parametrize("criterion", ["bic", "pvalue"])
def test_a_forward_search_finds_a_column_among_hundreds(criterion):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 250))
    y = 2 * X[:, 230] - X[:, 120] + rng.logistic(size=300) > 0
    steps = Stepwise("forward", False, criterion, 1e-4, family="binomial").fit(X, y).steps_
    assert list(steps["term"][:2]) == ["x230", "x120"]
