"""From a finished trial to its verdict, with the reasons for it."""

import math
from collections import Counter
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.display.text import counted, figure
from pytest_modelsel.errors import listing
from pytest_modelsel.measures.quantity import number
from pytest_modelsel.records import Verdict
from pytest_modelsel.studies.series import Differences
from pytest_modelsel.studies.sweep import Sweep
from pytest_modelsel.studies.trial import Trial
from pytest_modelsel.verdicts import estimates

_MOST_BLAMED = 4
_MOST_NAMED = 5
_TRACE_POINTS = 24


def verdict(trial: Trial, trace: bool) -> Verdict:
    """Judge a trial on the values that it has."""
    question, values, outcome = trial.question, trial.array(), trial.outcome()
    trial.require_refutable(len(values))
    estimate, (lower, upper) = trial.estimate(), question.bounds(values)
    notes = _pairing(trial) + _lacking(trial) + _beyond_cap(trial, values)
    notes += [s.failure for s in trial.series.sources if s.scorer.counts_failures and s.failure]
    replay, blamed = None, dict[str, str]()
    if outcome == "undecided":
        notes += _unsettled(trial, values, lower, upper)
    if outcome != "pass" and len(values):
        mean = estimates.estimate(values, question.quantile)
        too_high = question.high - mean < mean - question.low
        blamed = _blamed(trial, too_high)
        notes += list(blamed.values())[:_MOST_BLAMED]
        if len(blamed) > _MOST_BLAMED:
            notes.append(f"and {counted(len(blamed) - _MOST_BLAMED, 'more variable')}")
        replay = trial.replications[values.argmax() if too_high else values.argmin()]
    place = trial.simulation.place(0, trial.sampling.seed)
    estimated = values if trial.settings.rule == "estimate" else question.clipped(values)
    return Verdict(
        claim=trial.claim.written(_cap(trial)),
        outcome=outcome,
        estimate=estimate,
        lower=float(lower),
        upper=float(upper),
        reps=len(values) * trial.span,
        low=question.low,
        high=question.high,
        approximate=False,
        notes=notes,
        seed=place.seed,
        replay=replay,
        mcse=estimates.mcse(estimated, question.quantile),
        measure=str(trial.claim.measure),
        is_difference=trial.claim.measure.sides is not None,
        slack=question.slack,
        cap=list(map(float, question.support)) if trial.is_capped else None,
        design=place.design or trial.simulation.design.source,
        position=place.position,
        blamed=list(blamed)[:_MOST_BLAMED],
        trace=_trace(trial, values) if trace else [],
    )


def grid_notes(sweep: Sweep, verdict: Verdict, unsettled: int) -> list[str]:
    """What a row on a grid says of the designs other than the one that it shows."""
    grid, tried = sweep.grid, counted(len(sweep.trials), "design")
    if verdict.outcome == "fail":
        about = f"the first of {counted(len(grid), 'design')} to refute it"
    elif not sweep.is_complete:
        about = f"max_seconds was up after {tried} of {len(grid)}; this is the worst of them"
    elif verdict:
        about = f"holds on {tried}; this is the closest call"
    else:
        about = f"unsettled on {unsettled} of {tried}; this is the worst of them"
    return [about, *_passed_over(sweep)]


def search_notes(sweep: Sweep, verdict: Verdict, fits: int) -> list[str]:
    """What a row on the worst design says of the search."""
    about = (
        f"the worst of {counted(len(sweep.trials), 'design')} tried in {counted(fits, 'fit')}, "
        "judged on fresh replications"
    )
    if verdict:
        about += "; the PASS says nothing of the other designs"
    return [about, *_passed_over(sweep)]


def rounded(value: float, up: bool, digits: int) -> float:
    """A limit rounded outward to a few significant digits."""
    context = Context(digits, ROUND_CEILING if up else ROUND_FLOOR)
    return float(context.create_decimal(f"{value:.14g}"))


def _passed_over(sweep: Sweep) -> list[str]:
    grid, skipped = sweep.grid, sorted(sweep.passed_over.items())
    notes = [f"passed over {grid.label(k)!r}: {reason}" for k, reason in skipped[:_MOST_NAMED]]
    if rest := [repr(grid.label(k)) for k, _ in skipped[_MOST_NAMED:]]:
        notes.append(f"also passed over: {listing(rest)}")
    return notes


def _cap(trial: Trial) -> str:
    if not trial.is_capped:
        return ""
    (least, most), (low, high) = trial.series.support, trial.question.support
    if low == least:
        return f"cap {number(high)}"
    return f"cap {number(low)}" if high == most else f"cap {number(low)} to {number(high)}"


def _pairing(trial: Trial) -> list[str]:
    series = trial.series
    if not isinstance(series, Differences) or not trial.values:
        return []
    used = (np.array(trial.replications) - trial.sampling.first) // trial.span
    left, right = (figure(float(part.array()[used].mean())) for part in series.parts)
    first, second = series.sides
    whose = f" for {first.name}" if first.is_foreign or not second.is_foreign else ""
    times = "" if first.factor == 1 else f" of {number(first.factor)} times the first"
    times += "" if second.factor == 1 else f" from {number(second.factor)} times that"
    notes = [
        f"{left}{whose} against {right} for {second.name}; the row shows the difference{times}"
    ]
    if means := series.own_means():
        notes.append(
            "that is where both have a value; over all of its own values, each side has "
            f"{figure(means[0])} against {figure(means[1])}"
        )
    return notes


def _lacking(trial: Trial) -> list[str]:
    run = len(trial.series.values) * trial.span
    if not (lacking := run - len(trial.values) * trial.span):
        return []
    failing = [source for source in trial.series.sources if source.failed]
    reasons = [
        f"{source.runs.task.method.label} failed ({source.failure})"
        if source.is_rival
        else "the method failed"
        for source in failing
    ]
    if sum(len(source.failed) for source in failing) * trial.span < lacking:
        conditional = trial.claim.measure.denominator == "given_selected"
        reasons.append("nothing counted was selected" if conditional else "there was no value")
    why = " or ".join(dict.fromkeys(reasons))
    return [f"lacks {lacking} of {run} replications run, in which {why}"]


def _beyond_cap(trial: Trial, values: Floats) -> list[str]:
    """Name the replications whose values were clipped, the farthest first."""
    cut = np.abs(values - trial.question.clipped(values))
    if not trial.is_capped or not (count := np.count_nonzero(cut)):
        return []
    farthest = np.argsort(-cut, kind="stable")[:count]
    named = listing(
        (f"{trial.replications[k]} ({figure(values[k])})" for k in farthest), _MOST_NAMED
    )
    where = "above" if (values[farthest] > trial.question.support[1]).all() else "beyond"
    return [
        f"{where} the cap: replication{'s' if count > 1 else ''} {named}; "
        f"the uncapped mean is {figure(estimates.estimate(values))}"
    ]


def _unsettled(trial: Trial, values: Floats, lower: float, upper: float) -> list[str]:
    question, claim, taken = trial.question, trial.claim, counted(trial.taken, "replication")
    stopped = [] if trial.ended else [f"max_seconds was up after {taken}"]
    if not len(values):
        return stopped or ["no replication gave a value"]
    if trial.is_disputed():
        return [
            *stopped,
            "the pairs and the sides' own means give different answers; give each side a limit "
            "of its own, or use a measure that always has a value",
        ]
    if question.outcome(lower, upper) == "pass":
        return [
            *stopped,
            "the capped mean is within the limit, but the uncapped one is not; claim median() or "
            "capped() if the rare values do not matter",
        ]
    limits: dict[str, Any] = {}
    low, high = rounded(lower, up=False, digits=3), rounded(upper, up=True, digits=3)
    if math.isfinite(question.low) and low > trial.attainable[0] and lower > question.support[0]:
        limits["low"] = min(low, question.low)
    if math.isfinite(question.high) and high < question.support[1]:
        limits["high"] = max(high, question.high)
    if isinstance(trial.series, Differences) and claim.is_comparison and not values.any():
        size = np.nanmean(np.abs(trial.series.parts[0].array()))
        margin = float(max(map(abs, limits.values()), default=0) or size / 100 or 0.01)
        sign = "+" if math.isfinite(question.high) else "-"
        return [
            *stopped,
            "the two agree exactly, and equal values can show an inequality only with a margin, "
            f"such as {sign} {number(rounded(margin, up=True, digits=1))}",
        ]
    supported = "the evidence supports no limit yet"
    if len(limits) == math.isfinite(question.low) + math.isfinite(question.high):
        supported = f"the evidence supports {replace(claim, **limits, slack=0.0)}"
    if (needed := question.needed(values)) is None:
        return [*stopped, f"{supported}; values like these would never settle the limit asked for"]
    total = rounded(needed * trial.taken / len(values), up=True, digits=2)
    way = "show" if question.answer(values, needed / len(values)) == "pass" else "refute"
    return [
        *stopped,
        f"{supported}; about {total:,.0f} replications would {way} the limit asked for",
    ]


def _blamed(trial: Trial, too_high: bool) -> dict[str, str]:
    """A note on each variable that pushed the values that way, the worst first."""
    events, excess, inspected = trial.series.blame(too_high)
    totals: Counter[str] = Counter()
    for (name, _), count in excess.items():
        totals[name] += count
    happened: dict[str, list[str]] = {}
    for (name, what), count in events.most_common():
        happened.setdefault(name, []).append(f"{what} in {count}")
    notes = {}
    for name, _ in totals.most_common():
        first, *rest = happened[name]
        notes[name] = "; ".join([f"{name}: {first} of {inspected}", *rest])
    return notes


def _trace(trial: Trial, values: Floats) -> list[list[float]]:
    if not len(values):
        return []
    question = trial.question
    sizes = np.unique(np.geomspace(min(5, len(values)), len(values), _TRACE_POINTS).round())
    return [
        [n * trial.span, question.estimate(values[:n]), *map(float, question.bounds(values[:n]))]
        for n in sizes.astype(int).tolist()
    ]
