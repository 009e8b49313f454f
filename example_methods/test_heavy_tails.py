"""Huber's estimator gains much over least squares under heavy tails, and loses little without."""

import pytest
import statsmodels.api as sm
from scipy import stats

import pytest_modelsel as ms

normal = ms.Design(ms.covariates.normal(10), {"x1": 1, "x2": 1}, n=200, error_variance=1)


def huber(X, y):
    return sm.RLM(y, sm.add_constant(X)).fit()


def least_squares(X, y):
    return sm.OLS(y, sm.add_constant(X)).fit()


@pytest.mark.modelsel(
    ms.squared_error <= ms.squared_error.of(least_squares) * 0.8,
    method=huber,
    design=normal.replace(errors=stats.t(3)),
)
def test_huber_beats_least_squares_under_heavy_tails():
    """With t errors on 3 degrees of freedom, its variance is about half as large."""


@pytest.mark.modelsel(
    ms.squared_error <= ms.squared_error.of(least_squares) * 1.25, method=huber, design=normal
)
def test_huber_loses_little_under_normal_errors():
    """It is tuned to an efficiency of 95%."""
