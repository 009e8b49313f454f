"""P-values and intervals are not valid after stepwise selection, as Davey (2015) warns."""

import pytest
import statsmodels.api as sm

import pytest_modelsel as ms
from pytest_modelsel.methods import Stepwise


def full_model(X, y):
    return sm.OLS(y, sm.add_constant(X)).fit()


def after_stepwise(X, y):
    return full_model(X[Stepwise().fit(X, y).selected_], y)


selected = pytest.mark.xfail(raises=ms.ClaimRefuted, strict=True, reason="the data chose the model")
pytestmark = [
    pytest.mark.parametrize("method", [full_model, pytest.param(after_stepwise, marks=selected)]),
    pytest.mark.modelsel(design=ms.designs.davey(n=200)),
]


@pytest.mark.modelsel(ms.rejection(0.05).given_selected() <= ms.nominal(0.05))
def test_noise_is_seldom_significant(method):
    """Of the noise that AIC keeps, a third is significant."""


@pytest.mark.modelsel(
    ms.coverage["x6", "x7", "x8", "x9", "x10"].given_selected() >= ms.nominal(0.95)
)
def test_intervals_of_noise_cover_zero(method):
    """AIC keeps the noise whose estimate is far from zero."""
