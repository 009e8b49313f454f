"""The checks take methods that are written in R."""

import pytest
from sklearn.linear_model import LinearRegression

import pytest_modelsel as ms
from pytest_modelsel.fits.r.method import R
from pytest_modelsel.properties import INVARIANCES, InvarianceFailure, agrees, check

pytest.importorskip("rpy2")

LEAST_SQUARES = "function(X, y) lm(y ~ ., X)"


@pytest.mark.parametrize("invariance", INVARIANCES, ids=str)
def test_sound_method_passes(invariance):
    check(R(LEAST_SQUARES), invariance, examples=3)


@pytest.mark.parametrize(
    ("invariance", "code"),
    [
        ("column_scale", "function(X, y) abs(cov(X, y)[, 1]) > 0.3"),
        ("integer_dtype", "function(X, y) sapply(X, is.double)"),
        ("index_labels", "function(X, y) abs(cor(X[order(rownames(X)), ], y)[, 1]) > 0.2"),
    ],
)
def test_fault_is_caught(invariance, code, unshrunk):
    with pytest.raises(InvarianceFailure, match=f"^{invariance}: "):
        check(R(code), invariance)


def test_r_agrees_with_python(unshrunk):
    agrees(LinearRegression(), R(LEAST_SQUARES), examples=3)
    with pytest.raises(InvarianceFailure):
        agrees(LinearRegression(fit_intercept=False), R(LEAST_SQUARES))


@pytest.mark.parametrize("invariance", ["weights_as_rows", "sparse_input"])
def test_input_that_r_never_gets_is_refused(invariance):
    with pytest.raises(ms.InputError, match="cannot be checked"):
        check(R(LEAST_SQUARES), invariance)
