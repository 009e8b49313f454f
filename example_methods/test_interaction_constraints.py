"""Boosted trees obey an interaction constraint, but for a fault: see docs/faults.md."""

import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

import pytest_modelsel as ms


def site(rng, n):
    return pd.DataFrame({"site": rng.choice(["Lyon", "Oslo"], n)})


def boosting(**options):
    return HistGradientBoostingRegressor(max_iter=5, max_depth=3, **options)


numbers = ms.Design(ms.covariates.normal(3), {"x1": 1, "x2": 1, ("x1", "x2"): 1}, n=200, snr=9)
site_last = numbers.replace(covariates=ms.covariates.combine(numbers.covariates, site))


@pytest.mark.modelsel(ms.type2_interaction <= 0.2, method=boosting(), design=numbers)
def test_free_trees_find_the_interaction():
    pass


# Not strict, so that a release which fixes the fault does not fail the run.
misplaced = pytest.mark.xfail(
    raises=ms.ClaimRefuted, strict=False, reason="the constraint lands on the categorical column"
)


@pytest.mark.parametrize(
    "design", [numbers, pytest.param(site_last, marks=misplaced)], ids=["numbers", "site last"]
)
@pytest.mark.modelsel(
    ms.type2_interaction["x1"] >= 0.9,
    ms.type1_interaction["x1"] <= 0.2,
    ms.power >= 0.8,
    method=boosting(interaction_cst=[[0]]),
)
def test_the_first_column_interacts_with_no_other(design):
    """The constraint must hold even against a true interaction, and leave both variables in use."""
