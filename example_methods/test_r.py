"""Five methods from R. They need R, the extra `r`, and mgcv, glmnet, survival and rms."""

import shutil
from importlib.util import find_spec

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.methods import Stepwise

pytestmark = pytest.mark.skipif(
    not (find_spec("rpy2") and shutil.which("R")), reason="needs R and rpy2"
)

linear = ms.Design(ms.covariates.normal(6), {"x1": 0.5, "x2": 0.5}, n=200, error_variance=1)
curved = linear.replace(effects={"x1": np.square, "x2": 0.5})


def test_step_keeps_about_a_sixth_of_the_noise_as_ours_does():
    """AIC keeps a noise variable if its chi-square exceeds 2, which has probability 0.157."""
    study = ms.Study(ms.R("function(X, y) step(lm(y ~ ., X))"), linear)
    assert study.shows(ms.type1 <= 0.3, ms.type1 <= ms.type1.of(Stepwise(criterion="aic")) + 0.1)


def test_gam_finds_the_bend():
    gam = ms.R("function(X, y) mgcv::gam(y ~ s(x1) + x2, data = X)")
    assert ms.Study(gam, curved).shows(ms.type2_shape <= 0.3, ms.pmse.median() <= 1.2)


def test_cv_glmnet_keeps_the_true_variables():
    code = "function(X, y) glmnet::cv.glmnet(as.matrix(X), y, nfolds = 3)"
    lasso = ms.R(code, predict="function(model, X) predict(model, as.matrix(X))")
    assert ms.Study(lasso, linear).shows(ms.type2 <= 0.2)


def test_coxph_intervals_cover():
    cox = ms.R("function(X, y) survival::coxph(y ~ ., X)")
    design = ms.Design(ms.covariates.normal(4), {"x1": 0.5}, n=200, family="cox")
    assert ms.Study(cox, design).shows(ms.coverage >= ms.nominal(0.95))


def test_rms_splines_predict_almost_as_well_as_the_truth():
    ols = ms.R("library(rms); function(X, y) ols(y ~ rcs(x1, 5) + x2, data = X)")
    assert ms.Study(ols, curved).shows(ms.pmse.median() <= 1.2)
