"""From a finished trial to its verdict, with the reasons for it."""

import math
from collections import Counter
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.display.text import figure
from pytest_modelsel.measures.measure import number
from pytest_modelsel.records import Outcome, Verdict
from pytest_modelsel.studies.trial import Trial
from pytest_modelsel.verdicts import asymptotic

_MOST_BLAMED = 4
_TRACE_POINTS = 24


def verdict(trial: Trial, trace: bool) -> Verdict:
    """Judge a trial on the values that it has."""
    question, values = trial.question, trial.array()
    trial.require_refutable(len(values))
    estimate, (lower, upper) = question.estimate(values), trial.bounds(values)
    outcome: Outcome = question.outcome(lower, upper) if len(values) else "undecided"
    if trial.settings.rule == "estimate" and len(values):
        outcome = "pass" if question.met_by(estimate) else "fail"
    notes = _pairing(trial) + _lacking(trial) + _dominant(trial, values)
    if trial.own.scorer.counts_failures and trial.own.first_failure:
        notes.append(trial.own.first_failure)
    replay = None
    if outcome == "undecided":
        notes += _unsettled(trial, values, estimate, lower, upper)
    if outcome != "pass" and len(values):
        too_high = question.high - estimate < estimate - question.low
        notes += _blamed(trial, too_high)
        replay = trial.replications[values.argmax() if too_high else values.argmin()]
    return Verdict(
        claim=str(trial.claim),
        outcome=outcome,
        estimate=estimate,
        lower=float(lower),
        upper=float(upper),
        reps=len(values) * trial.span,
        low=question.low,
        high=question.high,
        approximate=not question.exact,
        notes=notes,
        seed=trial.own.runs.task.seed,
        replay=replay,
        trace=_trace(trial, values) if trace else [],
    )


def rounded(value: float, up: bool, digits: int) -> float:
    """A limit rounded outward to a few significant digits."""
    context = Context(digits, ROUND_CEILING if up else ROUND_FLOOR)
    return float(context.create_decimal(f"{value:.14g}"))


def approximation_note(trials: list[Trial]) -> list[str]:
    """What the mark on an approximate row means."""
    sizes = [len(trial.values) for trial in trials if not trial.question.exact and trial.values]
    if not sizes:
        return []
    share = asymptotic.unseen(min(sizes), trials[0].question.risk)
    return [
        f"~ approximate: a blow-up of any size in up to {share:.1%} of replications could have "
        "gone unseen. Claims on .median() and .capped() are exact."
    ]


def _pairing(trial: Trial) -> list[str]:
    yardstick = trial.claim.yardstick
    if yardstick is None or trial.theirs is None or not trial.values:
        return []
    used = np.array(trial.replications) // trial.span
    theirs = np.mean([trial.claim.measure.cut(trial.theirs[k]) for k in used])
    times = "" if yardstick.factor == 1 else f" from {number(yardstick.factor)} times that"
    return [
        f"{figure(trial.own.array()[used].mean())} against {figure(float(theirs))} for "
        f"{yardstick.name}; the row shows the difference{times}"
    ]


def _lacking(trial: Trial) -> list[str]:
    run = len(trial.own.values) * trial.span
    if not (lacking := run - len(trial.values) * trial.span):
        return []
    reasons = ["the method failed"] * bool(failed := trial.own.failed)
    if trial.other and trial.other.failed:
        failed += trial.other.failed
        reasons.append(f"{trial.other.runs.task.method.label} failed ({trial.other.first_failure})")
    reasons += ["nothing was reported"] * (failed * trial.span < lacking)
    return [f"lacks {lacking} of {run} replications run, in which {' or '.join(reasons)}"]


def _dominant(trial: Trial, values: Floats) -> list[str]:
    """Name the few replications, if any, that make up most of an unbounded mean's spread."""
    if trial.question.exact or len(values) < asymptotic.FEWEST:
        return []
    sizes = np.abs(values - np.median(values))
    top = np.argsort(-sizes, kind="stable")[:3]
    if sizes[top].sum() <= sizes.sum() / 2:
        return []
    named = ", ".join(
        f"{trial.replications[k]} ({figure(values[k])})"
        for k in top
        if sizes[k] > sizes[top[0]] / 20
    )
    median = figure(float(np.median(values)))
    return [f"a few replications dominate the mean: {named}; the median is {median}"]


def _unsettled(
    trial: Trial, values: Floats, estimate: float, lower: float, upper: float
) -> list[str]:
    question, claim = trial.question, trial.claim
    if not len(values):
        return ["no replication gave a value"]
    fewest = asymptotic.FEWEST if trial.settings.reps else asymptotic.FIRST
    if not question.exact and len(values) < fewest:
        return [f"an unbounded mean needs at least {fewest * trial.span} replications"]
    limits: dict[str, Any] = {}
    low, high = rounded(lower, up=False, digits=3), rounded(upper, up=True, digits=3)
    if math.isfinite(question.low) and low > question.support[0]:
        limits["low"] = min(low, question.low)
    if math.isfinite(question.high) and high < question.support[1]:
        limits["high"] = max(high, question.high)
    if claim.yardstick is not None and not values.any():
        margin = max(map(abs, limits.values()), default=0) or abs(trial.own.array()).mean() / 100
        sign = "+" if math.isfinite(question.high) else "-"
        return [
            "the two agree exactly, and equal values can show an inequality only with a margin, "
            f"such as {sign} {number(rounded(float(margin) or 0.01, up=True, digits=1))}"
        ]
    supported = "the evidence supports no limit yet"
    if len(limits) == math.isfinite(question.low) + math.isfinite(question.high):
        (limit, *_) = limits.values()
        yardstick = None if claim.yardstick is None else replace(claim.yardstick, margin=limit)
        supported = f"the evidence supports {replace(claim, **limits, yardstick=yardstick)}"
    needed = question.needed(values)
    if needed is None:
        return [f"{supported}; the estimate is too near the limit asked for to ever settle it"]
    total = rounded(needed * len(trial.own.values) / len(values) * trial.span, up=True, digits=2)
    way = "show" if question.met_by(estimate) else "refute"
    return [f"{supported}; about {total:,.0f} replications would {way} the limit asked for"]


def _blamed(trial: Trial, too_high: bool) -> list[str]:
    events, inspected = trial.own.blame(too_high)
    # Against another method, only what happens more often than with that one is to blame.
    excess = events - trial.other.blame(too_high)[0] if trial.other else events
    totals: Counter[str] = Counter()
    for (name, _), count in excess.items():
        totals[name] += count
    notes = []
    for name, _ in totals.most_common(_MOST_BLAMED):
        first, *rest = (f"{what} in {n}" for (v, what), n in events.most_common() if v == name)
        notes.append("; ".join([f"{name}: {first} of {inspected}", *rest]))
    if (others := len(totals) - _MOST_BLAMED) > 0:
        notes.append(f"and {others} more variable{'s' * (others > 1)}")
    return notes


def _trace(trial: Trial, values: Floats) -> list[list[float]]:
    if not len(values):
        return []
    sizes = np.unique(np.geomspace(min(5, len(values)), len(values), _TRACE_POINTS).round())
    return [
        [n * trial.span, trial.question.estimate(values[:n]), *map(float, trial.bounds(values[:n]))]
        for n in sizes.astype(int).tolist()
    ]
