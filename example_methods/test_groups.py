"""A group selector takes all of a group or none of it, so its errors are counted by group."""

import pytest
import statsmodels.api as sm

import pytest_modelsel as ms

GROUPS = {f"gene{g + 1}": [f"x{3 * g + j}" for j in (1, 2, 3)] for g in range(5)}
design = ms.Design(
    ms.covariates.normal(15, correlation=ms.covariates.blocks(3, 0.5)),
    effects={"x1": 1, "x4": -1},
    groups=GROUPS,
    n=200,
    error_variance=1,
)


def f_tests(X, y):
    """One F test for each group, at 10%. A method may return the names of groups."""
    results = sm.OLS(y, sm.add_constant(X)).fit()
    return [name for name, members in GROUPS.items() if results.f_test(members).pvalue <= 0.1]


@pytest.mark.modelsel(
    ms.type1.by_group() <= ms.nominal(0.1),
    ms.power.by_group() >= 0.9,
    ms.fdr >= 0.5,
    method=f_tests,
    design=design,
)
def test_f_tests_keep_their_level_by_group():
    """Counted by variable, even the right groups give a false discovery rate of 2/3."""


def test_the_group_lasso_finds_the_true_groups(modelsel):
    lasso = pytest.importorskip("skglm").GroupLasso(groups=3, alpha=0.4)
    assert modelsel(lasso, design).shows(ms.true_model.by_group() >= 0.8)
