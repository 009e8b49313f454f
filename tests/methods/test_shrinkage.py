"""The lasso and ridge against the conditions that define their minima."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import hadamard

from pytest_modelsel.errors import InputError
from pytest_modelsel.methods import Lasso, Ridge


def awkward(kind):
    rng = np.random.default_rng(0)
    if kind == "tied":
        X = hadamard(32)[:, 1:9].astype(float)
        return X, X @ [1, 1, 1, -1, 2, 2, 0, 0]
    X = rng.normal(size=(30, 80 if kind == "wide" else 8))
    if kind == "duplicated":
        X[:, 5] = X[:, 1]
    if kind == "collinear":
        X[:, 5] = X[:, 0] + X[:, 1]
    if kind == "constant":
        X[:, 5] = 7
    return X, X[:, :3].sum(axis=1) + rng.normal(size=30) * (kind != "perfect")


@pytest.mark.parametrize("method", [Lasso, Ridge])
@pytest.mark.parametrize("forced", [[], [0, 6]])
@pytest.mark.parametrize(
    "kind", ["plain", "wide", "duplicated", "collinear", "constant", "perfect", "tied"]
)
def test_the_whole_path_is_at_the_minimum(method, forced, kind):
    X, y = awkward(kind)
    model = method(cv=3, forced=forced).fit(X, y)
    sds, centred = X.std(axis=0), X - X.mean(axis=0)
    assert not model.path_.loc[:, sds == 0].any(axis=None)
    for penalty, slopes in zip(model.path_.index, model.path_.to_numpy(), strict=True):
        gradient = (y - centred @ slopes) @ centred / len(y) / np.where(sds, sds, 1)
        weights = np.where(np.isin(range(X.shape[1]), forced), 0, penalty)
        if method is Ridge:
            assert_allclose(gradient, weights * slopes * sds, atol=1e-8)
        else:
            assert (np.abs(gradient) <= weights + 1e-6).all()
            assert_allclose(
                gradient[slopes != 0], (weights * np.sign(slopes))[slopes != 0], atol=1e-6
            )
    assert_allclose(model.coef_, model.path_.loc[model.penalty_])


@pytest.mark.parametrize("method", [Lasso, Ridge])
def test_cross_validation_equals_separate_fits(method, simulate):
    X, y = simulate(n=50)
    penalties, folds = [1.0, 0.1, 0.01], np.arange(50) % 4
    expected = np.zeros(3)
    for i, penalty in enumerate(penalties):
        for test in folds == np.arange(4)[:, None]:
            model = method(penalty, forced="e").fit(X[~test], y[~test])
            expected[i] += ((model.predict(X[test]) - y[test]) ** 2).sum() / 50
    model = method(penalties, cv=4, forced="e").fit(X, y)
    assert_allclose(model.cv_["error"], expected)
    assert model.penalty_ == penalties[expected.argmin()]


@pytest.mark.parametrize("method", [Lasso, Ridge])
def test_no_penalty_is_least_squares(method, simulate, oracle):
    X, y = simulate()
    expected = oracle("gaussian", X, y).params
    assert_allclose(method(0).fit(X, y).summary()["coef"], expected)
    assert_allclose(method(forced=list(X)).fit(X, y).summary()["coef"], expected)
    with pytest.raises(InputError, match="f is collinear with a"):
        method(0).fit(X.assign(f=X["a"]), y)
