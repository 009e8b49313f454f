import math

import numpy as np
import pytest
from scipy.optimize import brentq

from pytest_modelsel.verdicts import betting
from pytest_modelsel.verdicts.planning import safe_limit
from pytest_modelsel.verdicts.question import Question

UNIT = (0, 1)
VALUES = np.random.default_rng(0).binomial(9, 0.2, 60) / 9


def test_the_upper_bound_is_the_limit_at_which_wealth_just_reaches_its_goal():
    def surplus(t):
        bets = np.array(betting._STAKES) / (1 - t)
        return np.prod(1 + np.outer(bets, t - VALUES), axis=1) @ betting._SHARES - 100

    assert sum(betting._SHARES) == pytest.approx(1)
    upper = Question(high=0.3, support=UNIT).bounds(VALUES)[1]
    assert upper == pytest.approx(brentq(surplus, VALUES.mean(), 0.9), abs=1e-8)


def test_only_the_refuting_side_pays_for_the_number_of_claims():
    alone = Question(high=0.3, support=UNIT).bounds(VALUES)
    among = Question(high=0.3, support=UNIT, among=5).bounds(VALUES)
    assert among[1] == alone[1]
    assert among[0] == Question(high=0.3, support=UNIT, risk=0.002).bounds(VALUES)[0] < alone[0]


def test_bounds_follow_a_change_of_scale():
    lower, upper = Question(high=0.3, support=UNIT).bounds(VALUES)
    moved = Question(high=0.2, support=(-1, 3)).bounds(4 * VALUES - 1)
    assert moved == pytest.approx((4 * lower - 1, 4 * upper - 1))


@pytest.mark.parametrize(("limits", "usual"), [({"high": 0}, 0.0), ({"low": 1}, 1.0)])
def test_one_exception_refutes_a_limit_at_the_edge(limits, usual):
    question, values = Question(**limits, support=UNIT), np.full(20_000, usual)
    assert question.outcome(*question.bounds(values)) == "undecided"
    values[-1] = 0.5
    assert question.outcome(*question.bounds(values)) == "fail"


def test_a_quantile_may_equal_its_limit():
    question = Question(high=0, support=UNIT, quantile=0.5)
    assert question.outcome(*question.bounds(np.zeros(10))) == "pass"


def test_constant_values_at_the_limit_show_nothing_about_an_unbounded_mean():
    question = Question(high=0)
    assert question.outcome(*question.bounds(np.zeros(500))) == "undecided"


def test_the_projection_settles_the_question_and_little_less_does():
    question = Question(high=VALUES.mean() + 0.02, support=UNIT)
    times = question.needed(VALUES) / len(VALUES)
    assert question.outcome(*question.bounds(VALUES, times)) == "pass"
    assert question.outcome(*question.bounds(VALUES, 0.95 * times)) == "undecided"
    assert Question(high=VALUES.mean(), support=UNIT).needed(VALUES) is None


def test_the_error_of_a_median_is_that_of_normal_theory():
    values = np.random.default_rng(0).standard_normal(100_000)
    expected = math.sqrt(math.pi / 2 / len(values))
    assert Question(quantile=0.5).mcse(values) == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("upper", [True, False])
@pytest.mark.parametrize("quantile", [None, 0.5])
def test_a_safe_limit_is_shown_by_new_samples(upper, quantile):
    rng, pilot = np.random.default_rng(0), Question(support=UNIT, quantile=quantile)
    for _ in range(30):
        limit = safe_limit(pilot, rng.beta(2, 5, 200), upper, budget=300, doubt=0.01)
        question = Question(**{"high" if upper else "low": limit}, support=UNIT, quantile=quantile)
        assert question.outcome(*question.bounds(rng.beta(2, 5, 300))) == "pass"
        assert abs(limit - 0.28) < 0.22
