"""A fault in scikit-learn 1.9, and a way round it. docs/faults.md has the cause."""

import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import pytest_modelsel as ms

TOL = -0.01


def backward(X, y):
    """Should drop a variable only if that costs less than 0.01 of cross-validated R^2."""
    selector = SequentialFeatureSelector(LinearRegression(), direction="backward", tol=TOL, cv=3)
    return selector.fit(X, y)


def checked_backward(X, y):
    """Makes the comparison that the selector leaves out: its first step against the full model."""
    X, y = X.to_numpy(), y.to_numpy()

    def score(columns):
        return cross_val_score(LinearRegression(), columns, y, cv=3).mean()

    first = SequentialFeatureSelector(
        LinearRegression(), direction="backward", n_features_to_select=X.shape[1] - 1, cv=3
    )
    if score(first.fit_transform(X, y)) - score(X) < TOL:
        return range(X.shape[1])
    return backward(X, y).get_support()


# Not strict, so that a release which fixes the fault does not fail the run.
drops_one = pytest.mark.xfail(raises=ms.ClaimFailure, strict=False, reason="it always drops one")


@pytest.mark.parametrize("method", [pytest.param(backward, marks=drops_one), checked_backward])
@pytest.mark.modelsel(
    ms.true_model >= 0.8,
    design=ms.Design(ms.covariates.normal(3), {"x1": 1, "x2": 1, "x3": 1}, n=200, snr=9),
)
def test_keeps_every_variable_when_all_matter(method):
    """Each variable explains 30% of the variance of y."""
