"""Backward elimination on statsmodels. The function returns the fitted model, and that is all."""

import pytest
import statsmodels.api as sm

import pytest_modelsel as ms


def backward_elimination(X, y, level=0.05):
    """Drop the least significant variable until all are significant."""
    X = sm.add_constant(X)
    while True:
        model = sm.OLS(y, X).fit()
        pvalues = model.pvalues.drop("const")
        if (pvalues <= level).all():
            return model
        X = X.drop(columns=pvalues.idxmax())


@pytest.mark.modelsel(
    ms.type1 <= 0.2,
    ms.type2 <= 0.15,
    ms.pmse.median() <= 26,
    method=backward_elimination,
    design=ms.designs.davey(),
)
def test_finds_a_linear_truth():
    """Five of ten variables matter, and no model can have a pmse below 25."""


@pytest.mark.xfail(raises=ms.ClaimFailure, strict=True, reason="the true effects are not linear")
@pytest.mark.modelsel(
    ms.type1["x4b"] <= 0.2,
    method=backward_elimination,
    design=ms.designs.binder(n=500, snr=4),
)
def test_drops_noise_that_is_correlated_with_a_curved_effect():
    """x4b has no effect, but it makes up for some of what a straight line in x6 misses."""
