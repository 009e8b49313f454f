"""A binary and a survival response. Curves and coefficients are read on the link scale."""

import pytest
import statsmodels.api as sm

import pytest_modelsel as ms

covariates = ms.covariates.normal(6, correlation=ms.covariates.ar1(0.3))
effects = {"x1": 1.0, "x4": -0.7}


def logistic(X, y):
    """Refit on the variables that are significant in the full model."""
    full = sm.Logit(y, sm.add_constant(X)).fit(disp=False)
    keep = full.pvalues[X.columns] <= 0.05
    return sm.Logit(y, sm.add_constant(X.loc[:, keep])).fit(disp=False)


@pytest.mark.modelsel(
    ms.type1 <= 0.2,
    ms.type2 <= 0.15,
    ms.type1_shape <= 0.15,
    ms.pmse.median() <= 0.18,
    method=logistic,
    design=ms.Design(covariates, effects, n=400, family="binomial", prevalence=0.3),
)
def test_logistic_regression():
    """pmse is the Brier score here; always predicting 0.3 scores 0.21."""


def cox(X, y):
    """The same, for y with the columns time and event."""
    full = sm.PHReg(y["time"], X, status=y["event"]).fit()
    return sm.PHReg(y["time"], X.loc[:, full.pvalues <= 0.05], status=y["event"]).fit()


@pytest.mark.modelsel(
    ms.type1 <= 0.25,
    ms.type2 <= 0.2,
    ms.bias["x1"].median().between(-0.2, 0.2),
    method=cox,
    design=ms.Design(covariates, effects, n=120, family="cox", censoring=0.4),
)
def test_cox_regression():
    """A Cox model has no pmse, so the claim on accuracy is about a log hazard ratio."""
