"""Benjamini and Hochberg's rule holds the false discovery rate; unadjusted tests do not."""

import pytest
import statsmodels.api as sm
from statsmodels.stats.multitest import fdrcorrection

import pytest_modelsel as ms


def pvalues(X, y):
    return sm.OLS(y.to_numpy(), sm.add_constant(X.to_numpy())).fit().pvalues[1:]


def benjamini_hochberg(X, y):
    return fdrcorrection(pvalues(X, y), alpha=0.2)[0]


def unadjusted(X, y):
    return pvalues(X, y) <= 0.2


too_many = pytest.mark.xfail(raises=ms.ClaimRefuted, strict=True, reason="20 tests are made")


@pytest.mark.parametrize("method", [benjamini_hochberg, pytest.param(unadjusted, marks=too_many)])
@pytest.mark.modelsel(
    ms.fdr <= ms.nominal(0.2),
    ms.power >= 0.85,
    design=ms.designs.sparse_linear(n=200, p=20, s=5, rho=0),
)
def test_holds_the_false_discovery_rate(method):
    """With 15 of 20 variables noise, theory bounds the rule's rate by 0.2 * 15 / 20 = 0.15."""
