"""A forest's impurity importances favour columns of many values (Strobl et al. 2007)."""

import pytest
from sklearn.ensemble import RandomForestRegressor

import pytest_modelsel as ms

forest = RandomForestRegressor(n_estimators=10)
coins = ms.Design(ms.covariates.binary(3), {"x1": 1}, n=200, error_variance=2)
mixed = coins.replace(covariates=ms.covariates.binary(1) + ms.covariates.normal(2))


@pytest.mark.modelsel(ms.auc >= 0.7, method=forest, design=coins)
def test_a_true_binary_column_outscores_binary_noise():
    """Scores that know nothing have an AUC of 0.5."""


@pytest.mark.modelsel(ms.auc <= 0.3, method=forest, design=mixed)
def test_continuous_noise_outscores_the_same_column():
    """It offers 199 splits, and the true column one. So the ranking is worse than chance."""
