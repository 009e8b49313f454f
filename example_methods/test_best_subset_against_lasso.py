"""Hastie, Tibshirani and Tibshirani (2020): which of the two predicts better depends on the signal.

This is their low-dimensional setting, with ten-fold cross-validation in place of their validation
set. Both methods see the same data and the same folds.
"""

import pytest

import pytest_modelsel as ms
from pytest_modelsel.methods import BestSubset, Lasso

pytestmark = pytest.mark.modelsel(method=BestSubset(criterion="cv"))


@pytest.mark.modelsel(ms.pmse <= ms.pmse.of(Lasso()), design=ms.designs.sparse_linear(snr=6))
def test_best_subset_wins_where_the_signal_is_strong():
    """It finds the true variables, and does not shrink them."""


@pytest.mark.modelsel(ms.pmse >= ms.pmse.of(Lasso()), design=ms.designs.sparse_linear(snr=0.25))
def test_best_subset_loses_where_the_signal_is_weak():
    """Its choice is unstable, and shrinking pays."""
