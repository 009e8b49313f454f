"""The fits that a verdict takes, beside pytest-stochastic and pytest-probability.

Each tool must show that a rate is at most a limit, and may pass a rate at the limit with
probability 0.01. The method keeps each of 9 noise variables independently; variables that are kept
together would save us less. Our figure is the median number of its calls. A peer that is not
installed is skipped.

To be fair to pytest-stochastic: it is given the bounds (0, 1) and a one-sided test, and picks its
best inequality. It passes an estimate below a threshold, so to tell the rate from the limit at the
same risk on both sides, the threshold lies halfway. That buys it a 99% chance to pass, where a
median is the price of a 50% chance. So further rows set it beside our 99th percentile; put its
threshold at the rate, which leaves it a 50% chance; and tell it the variance, which we are not
told.

To be fair to pytest-probability: it takes one yes or no for each run, and gets that of one
variable, which has the same rate. (The 9 may count as separate runs only if they are independent,
which no user knows.) It may stop at its first run, and has no budget. Its confidence of 0.99
guarantees 0.01 for a false pass, as we do, but covers a false fail within the same 0.01; so
further rows let it use 0.98. For yes/no outcomes the medians of both tools are exact, from their
own verdicts on every path, since the worst of several simulated ratios would be mostly noise.
"""

import math
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from statistics import geometric_mean

import numpy as np

import pytest_modelsel as ms
from benchmarks.timing import Row
from pytest_modelsel.verdicts.question import Question
from pytest_modelsel.verdicts.stopping import FIRST

RISK = 0.01
STUDIES = 201

#: Usual rates, each with a near and a far limit.
LIMITS = {0.01: (0.05, 0.1), 0.05: (0.1, 0.2), 0.1: (0.15, 0.2), 0.2: (0.3, 0.4), 0.5: (0.6, 0.7)}
GRID = [(rate, limit) for rate, limits in LIMITS.items() for limit in limits]

NOISE = 9
TINY = ms.Design(ms.covariates.normal(NOISE + 1), {"x1": 1.0}, n=5, error_variance=1)

#: The verdict on a limit, after so many yeses in so many runs.
Judge = Callable[[float, int, int], str]


def calls(design: ms.Design, rate: float, limit: float, seed: int) -> float:
    """How often a study calls the method to show type1 <= limit; infinite if it never does."""
    count = 0

    def keep(X, y, rng):
        nonlocal count
        count += 1
        return rng.random(X.shape[1]) < rate

    shown = ms.Study(keep, design, seed=seed, risk=RISK, jobs=1).shows(ms.type1 <= limit)
    return count if shown else math.inf


def exact_median(judge: Judge, rate: float, limit: float) -> int:
    """The run by which half of all yes/no sequences have passed."""
    running, passed, runs = np.array([1.0]), 0.0, 0
    while passed < 0.5:
        runs += 1
        running = np.convolve(running, [1 - rate, rate])
        counts = np.flatnonzero(running).tolist()
        for outcome, from_its_end in (("pass", counts), ("fail", counts[::-1])):
            for yeses in from_its_end:
                if judge(limit, yeses, runs) != outcome:
                    break
                passed += running[yeses] * (outcome == "pass")
                running[yeses] = 0
    return runs


def our_verdict(limit: float, yeses: int, runs: int) -> str:
    if runs < FIRST:
        return "undecided"
    question = Question(high=limit, support=(0, 1), risk=RISK)
    return question.outcome(*question.bounds(1.0 * (np.arange(runs) < yeses)))


def sequential_gate(confidence: float) -> Judge:
    """The verdict of --prob-stop=sequential, where a run passes if the variable is dropped."""
    from pytest_probability.plugin import Gate, StatsConfig

    def judge(limit: float, yeses: int, runs: int) -> str:
        gate = Gate("rate", StatsConfig(level=confidence), min_rate=1 - limit).as_sequential()
        return gate.verdict(runs - yeses, runs)

    return judge


def _beside_stochastic(medians: np.ndarray, slowest: np.ndarray) -> Iterator[Row]:
    from pytest_stochastic.selection import select_bound

    def sizes(share_of_gap: float, knows_variance: bool = False) -> Iterator[int]:
        for rate, limit in GRID:
            known = {"bounds": (0, 1)}
            if knows_variance:  # the larger of the two, so that the risk holds at the limit too
                known["variance"] = max(p * (1 - p) for p in (rate, limit)) / NOISE
            yield select_bound(known, share_of_gap * (limit - rate), RISK, side="less")[1]

    for which, how, theirs, ours, target in (
        ("", "given the bounds", sizes(0.5), medians, "5"),
        (" at our 99th percentile", "given the bounds", sizes(0.5), slowest, ""),
        ("", "passing half of the time", sizes(1), medians, ""),
        ("", "given the variance too", sizes(0.5, knows_variance=True), medians, ""),
    ):
        what = f"a rate over {NOISE} variables: times fewer fits{which}"
        yield what, f"pytest-stochastic, {how}", geometric_mean(list(theirs) / ours), target


def _beside_probability(medians: np.ndarray) -> Iterator[Row]:
    def exact(judge: Judge) -> np.ndarray:
        return np.array([exact_median(judge, rate, limit) for rate, limit in GRID])

    yes_or_no = exact(our_verdict)
    for confidence, targets in ((1 - RISK, ("3", "at least 1")), (1 - 2 * RISK, ("", ""))):
        theirs = exact(sequential_gate(confidence))
        beside = f"pytest-probability, sequential at {confidence:g}"
        what = f"a rate over {NOISE} variables: times fewer fits"
        yield what, beside, geometric_mean(theirs / medians), targets[0]
        what = "a yes/no outcome: times fewer fits"
        yield what, beside, geometric_mean(theirs / yes_or_no), ""
        yield f"{what}, at worst", beside, float(min(theirs / yes_or_no)), targets[1]


def run() -> Iterator[Row]:
    binder = ms.designs.binder()
    median = float(np.median([calls(binder, 0.2, 0.3, seed) for seed in range(STUDIES)]))
    yield "median fits to show type1 <= 0.3 on binder() at a rate of 0.2", "", median, "at most 55"
    stochastic, probability = find_spec("pytest_stochastic"), find_spec("pytest_probability")
    if not (stochastic or probability):
        return
    counts = [[calls(TINY, *cell, seed) for seed in range(STUDIES)] for cell in GRID]
    medians, slowest = np.quantile(counts, [0.5, 0.99], axis=1, method="higher")
    if stochastic:
        yield from _beside_stochastic(medians, slowest)
    if probability:
        yield from _beside_probability(medians)
