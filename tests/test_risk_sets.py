import numpy as np
from numpy.testing import assert_allclose

from pytest_modelsel.risk_sets import RiskSets, martingale_residuals


def test_sums_and_maxima_follow_the_definition_where_times_tie():
    rng = np.random.default_rng(0)
    sets = RiskSets(rng.integers(0, 8, 30) * 1.0, (rng.random(30) < 0.4) * 1.0)
    at_risk = sets.time >= sets.time[sets.events, None]
    by_row, by_event = rng.normal(size=(2, 30)), rng.normal(size=len(sets.events))
    assert_allclose(sets.totals(by_row), by_row @ at_risk.T)
    assert_allclose(sets.accumulate(np.add, by_event), by_event @ at_risk)
    highest = np.where(at_risk, by_event[:, None], -np.inf).max(axis=0)
    assert_allclose(sets.accumulate(np.maximum, by_event, -np.inf), highest)


def test_martingale_residuals_use_breslows_hazard():
    time, event = np.array([2.0, 1, 3, 2, 4]), np.array([1.0, 0, 1, 1, 0])
    risks = np.array([1.0, 5, 2, 3, 4])
    # Two events among risks that sum to 10 at time 2, and one among 6 at time 3.
    hazard = np.array([2 / 10, 0, 2 / 10 + 1 / 6, 2 / 10, 2 / 10 + 1 / 6])
    residuals = martingale_residuals(time, event, 1000 + np.log(risks))
    assert_allclose(residuals, event - risks * hazard)


def test_without_events_every_residual_is_zero():
    assert not martingale_residuals(np.arange(3.0), np.zeros(3), np.zeros(3)).any()
