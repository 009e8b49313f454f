"""The script of Davey (2015), Sample Statistical Workflow: Model Building, step by step.

The script draws one data set: 1,000 rows, ten variables, five effects, and an error variance of 25.
Here each step is judged over many.
"""

import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import RepeatedKFold, cross_val_score

import pytest_modelsel as ms
from pytest_modelsel.methods import BestSubset, Hierarchical, Lasso, Ridge, Stepwise, size_curve

pytestmark = pytest.mark.modelsel(design=ms.designs.davey())


@pytest.mark.parametrize("method", [BestSubset(size=k) for k in range(1, 6)], ids=range(1, 6))
@pytest.mark.modelsel(ms.fwer <= 0.1)
def test_best_subsets_up_to_size_five_hold_no_noise(method):
    """tryem y x*, k(k) best(min) stat(rmse)"""


@pytest.mark.parametrize(
    "method",
    [
        Stepwise("forward", criterion="pvalue", p_enter=0.1),
        Stepwise("backward", criterion="pvalue", p_remove=0.1),
        Stepwise("backward", hybrid=True, criterion="pvalue", p_enter=0.1, p_remove=0.100001),
    ],
    ids=["forward", "backward", "hybrid"],
)
@pytest.mark.modelsel(ms.type1.between(0.05, 0.15), ms.type2 <= 0.05)
def test_stepwise_keeps_the_effects_and_a_tenth_of_the_noise(method):
    """sw, pe(.1); sw, pr(.1); sw, pe(.10) pr(.100001)"""


def cross_validated_subset(X, y):
    curve = size_curve(X, y, cv=RepeatedKFold(n_splits=5, n_repeats=2))
    return BestSubset(size=curve["size"][curve["out_of_sample"].idxmin()]).fit(X, y)


@pytest.mark.modelsel(ms.type1 <= 0.3, ms.type2 <= 0.15, method=cross_validated_subset)
def test_two_rounds_of_five_folds_find_the_size():
    """The loop over folds: the error out of sample is least near the true size."""


@ms.measure
def cross_validated_mae(fit, data):
    scoring = "neg_mean_absolute_error"
    X, y = data.X[sorted(fit.selected)].to_numpy(), data.y.to_numpy()
    return -cross_val_score(LinearRegression(), X, y, cv=10, scoring=scoring).mean()


@pytest.mark.modelsel(cross_validated_mae.median().between(3.8, 4.25), method=LinearRegression())
def test_ten_folds_estimate_the_error_of_the_full_model():
    """crossfold reg y x*, k(10) mae. The noise alone gives 5 sqrt(2 / pi) = 3.99."""


@pytest.mark.modelsel(ms.type2 <= 0.15, ms.type1 >= 0.3, ms.pmse.median() <= 25.5, method=Lasso())
def test_the_lasso_keeps_the_effects_and_much_of_the_noise():
    """lars y x*, algorithm(lasso), with the penalty chosen by cross-validation."""


# The text describes two more methods, which the script does not run.


@pytest.mark.modelsel(
    ms.true_model >= 0.85,
    method=Hierarchical([["x1", "x2", "x3"], ["x4", "x5"], ["x6", "x7", "x8", "x9", "x10"]]),
)
def test_hierarchical_blocks_stop_at_the_noise():
    """nestreg. The last block enters 5% of the time."""


@pytest.mark.modelsel(ms.type1 >= 0.8, ms.pmse.median() <= 25.5, method=Ridge())
def test_ridge_predicts_as_well_and_drops_nothing():
    """ridgereg"""
