"""The promise, on thousands of streams whose truth sits exactly at the limit."""

import math

import numpy as np
import pytest

from pytest_modelsel.verdicts.question import Question
from pytest_modelsel.verdicts.stopping import Monitor

UNIT = (0, 1)


def stop(question, stream):
    monitor = Monitor(question)
    for value in stream.tolist():
        if monitor.settled_by(value):
            return question.answer(np.array(monitor.values)), len(monitor.values)
    return "undecided", len(stream)


def rates(question, streams):
    outcomes = [stop(question, stream)[0] for stream in streams]
    return outcomes.count("pass") / len(streams), outcomes.count("fail") / len(streams)


# A risk of 0.05 and short streams keep this quick, and make a broken bound easier to see.
AT_THE_LIMIT = {
    "rate": ({"high": 0.1, "support": UNIT}, lambda rng, size: rng.binomial(9, 0.1, size) / 9),
    "yes or no": ({"low": 0.8, "support": UNIT}, lambda rng, size: 1.0 * (rng.random(size) < 0.8)),
    "quantile": ({"high": math.log(10), "quantile": 0.9}, lambda rng, n: rng.exponential(size=n)),
    "capped mean": (
        {"high": 1 - math.exp(-3), "support": (0, 3)},
        lambda rng, size: rng.exponential(size=size),
    ),
}


@pytest.mark.parametrize("kind", AT_THE_LIMIT)
def test_false_passes_and_false_fails_stay_within_the_risk(kind):
    limits, draw = AT_THE_LIMIT[kind]
    passed, failed = rates(
        Question(**limits, risk=0.05), draw(np.random.default_rng(0), (2000, 150))
    )
    assert 0 < passed <= 0.05
    assert 0 < failed <= 0.05


def test_the_exact_chance_of_a_false_pass_is_within_the_risk():
    """For yes/no values every path can be counted, so no simulation error is left."""
    question, rate = Question(high=0.2, support=UNIT), 0.2
    alive, passed = np.array([1.0]), 0.0
    for n in range(1, 201):
        alive = np.convolve(alive, [1 - rate, rate])
        for ones in np.flatnonzero(alive) if n >= 10 else ():
            if question.outcome(*question.bounds(1.0 * (np.arange(n) < ones))) != "pass":
                break
            passed, alive[ones] = passed + alive[ones], 0
    assert 0.003 < passed <= 0.01


@pytest.mark.parametrize(("rate", "limit", "most"), [(0.2, 0.3, 55), (0.05, 0.1, 125)])
def test_a_clear_claim_is_shown_soon(rate, limit, most):
    streams = np.random.default_rng(0).binomial(9, rate, (200, 1000)) / 9
    stops = [stop(Question(high=limit, support=UNIT), stream) for stream in streams]
    assert {outcome for outcome, _ in stops} == {"pass"}
    assert np.median([n for _, n in stops]) <= most


@pytest.mark.parametrize(
    "question",
    [
        Question(high=0.45, support=UNIT),
        Question(low=0.35, support=UNIT, among=4),
        Question(0.1, 0.5, UNIT),
        Question(0.45, 0.6, UNIT),
        Question(high=0.4, quantile=0.5),
        Question(0.3, 0.9, quantile=0.8),
        Question(high=0.33, support=(0, 0.5)),
        Question(high=0.28, support=UNIT, slack=0.06),
        Question(low=0.3, quantile=0.5, slack=0.1),
    ],
)
def test_the_monitor_stops_at_the_first_value_that_settles_the_bounds(question):
    stream = np.random.default_rng(1).beta(2, 5, 400)
    first = next(n for n in range(10, 400) if question.answer(stream[:n]) != "undecided")
    assert stop(question, stream)[1] == first
