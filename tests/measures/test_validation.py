"""The statistics behind concordance and calibration_slope, against other packages."""

import math
from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import roc_auc_score

from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.measures import validation


def tied_times(n):
    rng = np.random.default_rng(n)
    risk = rng.normal(size=n).round(1)
    return np.ceil(9 * rng.exponential(np.exp(-risk))), (rng.random(n) < 0.7) * 1.0, risk


@pytest.mark.parametrize("n", [9, 16, 17, 300])
def test_harrells_c_counts_the_pairs_of_its_definition(n):
    time, event, risk = tied_times(n)
    later = (time > time[:, None]) | ((time == time[:, None]) & (event == 0))
    expected = (np.sign(risk[:, None] - risk)[later & (event[:, None] == 1)] + 1).mean() / 2
    assert validation.survival_concordance(time, event, risk) == pytest.approx(expected)


def test_harrells_c_is_that_of_lifelines():
    utils = pytest.importorskip("lifelines.utils")
    time, event, risk = tied_times(1000)
    expected = utils.concordance_index(time, -risk, event)
    assert validation.survival_concordance(time, event, risk) == pytest.approx(expected)


def test_concordance_is_the_roc_area_for_two_classes_and_somers_d_for_more():
    counts, _, risk = tied_times(500)
    short = (counts < 5) * 1.0
    assert validation.concordance(short, risk) == pytest.approx(roc_auc_score(short, risk))
    somers = stats.somersd(counts, risk).statistic
    assert validation.concordance(counts, risk) == pytest.approx((somers + 1) / 2)


def test_without_a_pair_to_compare_there_is_no_concordance():
    assert math.isnan(validation.concordance(np.ones(5), np.arange(5.0)))
    assert math.isnan(validation.survival_concordance(np.arange(5.0), np.zeros(5), np.ones(5)))


@pytest.mark.parametrize("outlier", [0, 60])
@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("binomial", sm.families.Binomial()),
        ("poisson", sm.families.Poisson()),
        ("negative_binomial", sm.families.NegativeBinomial(alpha=0.5)),
        ("gamma", sm.families.Gamma(sm.families.links.Log())),
    ],
)
def test_the_slope_is_that_of_statsmodels_glm(name, theirs, outlier):
    rng, family = np.random.default_rng(0), FAMILIES[name]()
    signal = rng.normal(size=1000)
    y, x = family.draw(rng, signal, 1), 3 * signal + 50
    x[0] += outlier
    found = validation.glm_slope(y, x, 0.0, family.mean, partial(family.variances, noise=1))
    expected = sm.GLM(y, sm.add_constant(x), theirs).fit(tol=1e-12).params[1]
    assert found == pytest.approx(expected, rel=1e-4)


def test_the_slope_is_that_of_statsmodels_cox_model():
    time, event, risk = tied_times(300)
    expected = sm.PHReg(time, risk[:, None], status=event).fit().params[0]
    assert validation.cox_slope(time, event, 1000 + risk / 50) == pytest.approx(50 * expected)


def test_predictions_that_separate_the_outcomes_have_a_huge_slope():
    x, family = np.linspace(-1, 1, 100), FAMILIES["binomial"]()
    slope = validation.glm_slope(
        1.0 * (x > 0), x, 0, family.mean, partial(family.variances, noise=1)
    )
    assert 100 < slope < math.inf
    assert 100 < validation.cox_slope(2 - x, np.ones(100), x) < math.inf
