import math

import numpy as np
import pytest
from scipy.optimize import brentq

from pytest_modelsel.verdicts import betting, caps, estimates
from pytest_modelsel.verdicts.planning import safe_limit, values_for_nominal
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


def test_there_is_no_yes_while_the_unclipped_mean_is_beyond_the_limit():
    question, values = Question(high=1, support=(0, 10)), np.full(300, 0.5)
    assert question.answer(values) == "pass"
    values[7] = 1000
    assert question.outcome(*question.bounds(values)) == "pass"
    assert (question.answer(values), question.needed(values)) == ("undecided", None)


@pytest.mark.parametrize(
    ("rate", "n", "outcome"),
    [(0.1, 1000, "pass"), (0.125, 20_000, "fail"), (0.125, 200, "undecided"), (0.3, 100, "fail")],
)
def test_a_slack_loosens_the_yes_alone_and_a_no_wins(rate, n, outcome):
    values = 1.0 * (np.arange(n) < rate * n)
    assert Question(high=0.1, support=UNIT, slack=0.05).answer(values) == outcome
    assert Question(low=0.9, support=UNIT, slack=0.05).answer(1 - values) == outcome


@pytest.mark.parametrize("level", [0.01, 0.05, 0.5])
def test_a_nominal_budget_shows_a_yes_or_no_measure_at_its_level_99_times_in_100(level):
    """Every path is counted, so no simulation error is left."""
    question = Question(high=level, support=UNIT, slack=level / 2)
    budget = values_for_nominal(question, 10**6)
    alive, first, passed = np.array([1.0]), 0, 0.0
    for n in range(1, budget + 1):
        alive = np.convolve(alive, [1 - level, level])
        if n >= 10:
            ones = first + np.arange(len(alive), dtype=float)
            refuted = betting.shows_share(ones, n, level, 0.01)
            shown = betting.shows_share(n - ones, n, 1 - 1.5 * level, 0.01) & ~refuted
            passed += alive[shown].sum()
            first += int(shown.sum())
            alive = alive[~(shown | refuted)]
        if len(alive) == 0:
            break
    assert passed >= 0.99


def test_a_cap_holds_its_limits_well_inside_and_ignores_one_wild_value():
    pilot = np.random.default_rng(0).normal(5, 1, 20)
    low, high = caps.around(pilot, [5.2])
    assert low < 5 - 4 < 5 + 4 < high < 15
    assert caps.around(np.append(pilot, 1e9), [5.2])[1] < 20
    for constant in (np.zeros(20), np.full(20, 3.0), np.empty(0)):
        for limit in (0, 3):
            low, high = caps.around(constant, [limit])
            assert low + 0.5 < limit < high - 0.5


def test_the_projection_settles_the_question_and_little_less_does():
    question = Question(high=VALUES.mean() + 0.02, support=UNIT)
    times = question.needed(VALUES) / len(VALUES)
    assert question.outcome(*question.bounds(VALUES, times)) == "pass"
    assert question.outcome(*question.bounds(VALUES, 0.95 * times)) == "undecided"
    assert Question(high=VALUES.mean(), support=UNIT).needed(VALUES) is None


def test_the_error_of_a_median_is_that_of_normal_theory():
    values = np.random.default_rng(0).standard_normal(100_000)
    expected = math.sqrt(math.pi / 2 / len(values))
    assert estimates.mcse(values, 0.5) == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("upper", [True, False])
@pytest.mark.parametrize("quantile", [None, 0.5])
def test_a_safe_limit_is_shown_by_new_samples(upper, quantile):
    rng, pilot = np.random.default_rng(0), Question(support=UNIT, quantile=quantile)
    for _ in range(30):
        limit = safe_limit(pilot, rng.beta(2, 5, 200), upper, budget=300, doubt=0.01)
        question = Question(**{"high" if upper else "low": limit}, support=UNIT, quantile=quantile)
        assert question.outcome(*question.bounds(rng.beta(2, 5, 300))) == "pass"
        assert abs(limit - 0.28) < 0.22
