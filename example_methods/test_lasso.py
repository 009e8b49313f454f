"""scikit-learn's LassoCV, with no glue: the plugin finds what it selected by probing."""

import pytest
from sklearn.linear_model import LassoCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pytest_modelsel as ms
from pytest_modelsel.methods import Stepwise

lasso = make_pipeline(StandardScaler(), LassoCV(cv=3, eps=0.01))
pytestmark = pytest.mark.modelsel(method=lasso, design=ms.designs.binder(n=500))


@pytest.mark.modelsel(ms.type2 <= 0.2, ms.pmse.median() <= 1.15)
def test_lasso_keeps_the_true_variables_and_predicts_well():
    """A penalty tuned for prediction misses little."""


@pytest.mark.xfail(raises=ms.ClaimFailure, strict=True, reason="it is tuned for prediction")
@pytest.mark.modelsel(ms.type1 <= 0.2)
def test_lasso_drops_the_noise():
    """It keeps over half of the noise variables."""


def test_lasso_keeps_more_noise_than_elimination_by_bic(modelsel_study):
    assert modelsel_study.shows(ms.type1 >= ms.type1.of(Stepwise(criterion="bic")))
