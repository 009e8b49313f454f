"""Effects that are lists give several outputs, or classes. A variable is true if it moves any."""

import pytest
from sklearn.feature_selection import SelectFwe, f_classif
from sklearn.linear_model import MultiTaskLasso

import pytest_modelsel as ms

outputs = ms.Design(
    ms.covariates.normal(10), {"x1": [1, 0, -1], "x2": [0, 1.5, 0]}, n=200, error_variance=1
)


@pytest.mark.modelsel(
    ms.fwer <= ms.nominal(0.2),
    ms.power >= 0.9,
    method=SelectFwe(f_classif, alpha=0.2),
    design=outputs.replace(family="multinomial"),
)
def test_analysis_of_variance_selects_among_three_classes():
    """Bonferroni's bound is 0.2 * 8 / 10 = 0.16, since 8 of the 10 variables are noise."""


@pytest.mark.modelsel(
    ms.true_model >= 0.8,
    ms.relative_risk <= 0.25,
    method=MultiTaskLasso(alpha=0.35),
    design=outputs,
)
def test_the_multi_task_lasso_selects_for_three_outputs():
    """Its penalty shrinks each effect by 0.35 in length, which costs about 0.06 of the signal."""
