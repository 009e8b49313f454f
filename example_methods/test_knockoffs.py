"""Model-X knockoffs (Candes et al. 2018) need the covariance of X, which a design knows."""

import numpy as np
import pytest

import pytest_modelsel as ms

knockpy = pytest.importorskip("knockpy")


def knockoffs(X, y, design):
    """A parameter named `design` gets the design."""
    known = {"mu": np.zeros(X.shape[1]), "Sigma": design.covariates.covariance.to_numpy()}
    selector = knockpy.KnockoffFilter(fstat="ols")
    return selector.forward(X.to_numpy(), y.to_numpy(), fdr=0.2, **known)


@pytest.mark.modelsel(
    ms.fdr <= ms.nominal(0.2),
    ms.power >= 0.8,
    method=knockoffs,
    design=ms.designs.sparse_linear(n=300, p=20, s=10, snr=4, shuffle_columns=True),
)
def test_holds_the_false_discovery_rate():
    """The columns come in a new order each time, and the covariance follows them."""
