"""What hidimstat tests on one to ten data sets, as claims about many.

Each level is the one asked of the method, and limits on power follow the package's own tests.
The designs are smaller than theirs, to keep the run short.
"""

import numpy as np
import pytest
from sklearn.cluster import FeatureAgglomeration
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.linear_model import Lasso, LassoCV, LinearRegression, MultiTaskLassoCV
from sklearn.model_selection import KFold, train_test_split

import pytest_modelsel as ms

hidimstat = pytest.importorskip("hidimstat")

independent = ms.designs.sparse_linear(n=200, p=10, s=3, rho=0, snr=8)
# Only x1 is true, and x2 is correlated with it at 0.8.
twins = ms.Design(ms.covariates.normal(4, ms.covariates.ar1(0.8)), {"x1": 1}, n=200, snr=8)
FEW = {"n_permutations": 5}
IMPORTANCES = {"PFI": FEW, "CFI": FEW, "LOCO": {}, "LOCI": {}}


def lasso():
    """A new one each time: hidimstat fits it in place, and does not refit a fitted one."""
    return LassoCV(alphas=10, cv=3)


def fitted(model, X, y):
    """hidimstat computes its p-values in a second step, and some of its classes need arrays."""
    model.fit_importance(X.to_numpy(), y.to_numpy())
    return model


def test_the_desparsified_lasso_keeps_its_coverage_and_size(modelsel):
    def desparsified(X, y):
        model = fitted(hidimstat.DesparsifiedLasso(lasso(), confidence=0.9), X, y)
        bounds = np.column_stack([model.confidence_bound_min_, model.confidence_bound_max_])
        return ms.Fit(pvalues=model.pvalues_, intervals=bounds)

    study = modelsel(desparsified, independent)
    assert study.shows(ms.coverage >= ms.nominal(0.9), ms.rejection(0.1) <= ms.nominal(0.1))


def test_the_desparsified_lasso_holds_the_fdr(modelsel):
    def desparsified(X, y):
        model = fitted(hidimstat.DesparsifiedLasso(lasso(), dof_ajdustement=True), X, y)
        return model.fdr_selection(0.1) != 0

    assert modelsel(desparsified, independent).shows(ms.fdr <= ms.nominal(0.1), ms.power >= 0.8)


def test_the_desparsified_lasso_holds_the_fwer_for_several_outputs(modelsel):
    def desparsified(X, y):
        model = hidimstat.DesparsifiedLasso(MultiTaskLassoCV(alphas=10, cv=3), test="F")
        return fitted(model, X, y).fwer_selection(0.1)

    design = independent.replace(effects={"x1": [1, 1, 1], "x2": [1, 0, -1]})
    assert modelsel(desparsified, design).shows(ms.fwer <= ms.nominal(0.1), ms.power >= 0.8)


@pytest.mark.filterwarnings("ignore:. won't be used")
def test_clustered_inference_holds_the_fwer_away_from_the_true_variables(modelsel):
    """The guarantee needs distant variables to be uncorrelated (Chevalier et al. 2022)."""

    def clustered(X, y):
        ward = FeatureAgglomeration(5, connectivity=grid_to_graph(40, 1))
        model = hidimstat.ClusterImportance(hidimstat.DesparsifiedLasso(lasso()), ward)
        return fitted(model, X, y).fwer_selection(0.1)

    blocks = ms.covariates.normal(40, ms.covariates.blocks(8, 0.9))
    design = ms.Design(blocks, dict.fromkeys(["x1", "x2", "x3", "x4"], 1), n=100, snr=8)
    far = ms.fwer.ignoring("x5", "x6", "x7", "x8")
    assert modelsel(clustered, design).shows(far <= ms.nominal(0.1), ms.power >= 0.5)


def test_knockoffs_hold_the_fdr(modelsel):
    def knockoffs(X, y):
        return fitted(hidimstat.ModelXKnockoff(lasso()), X, y).fdr_selection(0.2)

    design = ms.designs.sparse_linear(n=200, p=30, s=10, rho=0, snr=10)
    assert modelsel(knockoffs, design).shows(ms.fdr <= ms.nominal(0.2), ms.power >= 0.7)


def test_aggregated_knockoffs_hold_the_fdr(modelsel):
    def knockoffs(X, y):
        model = fitted(hidimstat.ModelXKnockoff(lasso(), n_repeats=3), X, y)
        return model.fdr_selection(0.2, fdr_control="ebh", evalues=True)

    design = ms.designs.sparse_linear(n=200, p=30, s=10, rho=0, snr=32)
    assert modelsel(knockoffs, design).shows(ms.fdr <= ms.nominal(0.2), ms.power >= 0.2)


def test_the_conditional_randomization_test_keeps_its_size(modelsel):
    no_screening = {"lasso_screening": None, "screening_threshold": None}

    def distilled(X, y, design):
        known = design.covariates.covariance.to_numpy()
        model = hidimstat.D0CRT(Lasso(0.01), sigma_X=known, **no_screening)
        return ms.Fit(pvalues=fitted(model, X, y).pvalues_)

    size, power = ms.rejection(0.1), ms.rejection(0.1)["x1"]
    assert modelsel(distilled, twins).shows(size <= ms.nominal(0.1), power >= 0.8)


def test_leaving_out_one_covariate_holds_the_fdr(modelsel):
    def leave_out(X, y):
        return fitted(hidimstat.LOCOCV(LinearRegression(), KFold(5)), X, y).fdr_selection(0.1)

    assert modelsel(leave_out, twins).shows(ms.fdr <= ms.nominal(0.1), ms.power >= 0.8)


@pytest.mark.parametrize(("kind", "options"), IMPORTANCES.items(), ids=IMPORTANCES)
def test_importances_put_the_true_variables_first(modelsel, kind, options):
    def importances(X, y):
        X, X_test, y, y_test = train_test_split(X.to_numpy(), y.to_numpy())
        model = getattr(hidimstat, kind)(LinearRegression().fit(X, y), **options).fit(X, y)
        return ms.Fit(scores=model.importance(X_test, y_test))

    assert modelsel(importances, independent).shows(ms.auc >= 0.8)


def test_importances_of_groups_put_the_true_group_first(modelsel):
    groups = {"true": ["x1", "x2", "x3"], "noise": [f"x{j}" for j in range(4, 11)]}

    def importances(X, y):
        X, X_test, y, y_test = train_test_split(X, y)
        model = hidimstat.PFI(LinearRegression(), features_groups=groups, **FEW).fit(X, y)
        return ms.Fit(scores=dict(zip(groups, model.importance(X_test, y_test), strict=True)))

    assert modelsel(importances, independent.replace(groups=groups)).shows(ms.auc.by_group() >= 0.8)
