"""Methods whose behaviour is known in theory, for tests all over the package."""

import numpy as np
import pytest
from scipy import stats

import pytest_modelsel as ms


def _least_squares(X, y):
    A = np.column_stack([np.ones(len(X)), X.to_numpy()])
    inverse = np.linalg.inv(A.T @ A)
    beta = inverse @ A.T @ y.to_numpy()
    df = len(A) - A.shape[1]
    se = np.sqrt(np.diag(inverse) * np.sum((y.to_numpy() - A @ beta) ** 2) / df)
    return beta, se, df


@pytest.fixture(scope="session")
def t_tests():
    """t_tests(level): keeps what is significant in the full least-squares fit."""

    def make(level):
        def t_test(X, y):
            beta, se, df = _least_squares(X, y)
            return 2 * stats.t.sf(np.abs(beta / se), df)[1:] <= level

        return t_test

    return make


@pytest.fixture(scope="session")
def full_model():
    """Least squares on every column."""

    def full_model(X, y):
        beta = _least_squares(X, y)[0]
        return ms.Fit(predict=lambda X: beta[0] + X.to_numpy() @ beta[1:])

    return full_model


@pytest.fixture(scope="session")
def coin():
    """coin(rate): keeps x1, and each other variable with this probability."""

    def make(rate):
        def coin(X, y, rng):
            mask = rng.random(X.shape[1]) < rate
            mask[0] = True
            return mask

        return coin

    return make


@pytest.fixture(scope="session")
def tiny():
    """One true variable and nine noise variables, on very few rows."""
    return ms.Design(ms.covariates.normal(10), {"x1": 1.0}, n=5, error_variance=1)


@pytest.fixture(scope="session")
def additive():
    """additive(**curves): a method that ignores its data and predicts the sum of the curves."""

    def make(intercept=0.0, **curves):
        def predict(X):
            return sum((f(X[v].to_numpy()) for v, f in curves.items()), np.full(len(X), intercept))

        return lambda X, y: ms.Fit(predict=predict)

    return make
