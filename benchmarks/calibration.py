"""How often verdicts are wrong, and how soon they come: python -m benchmarks.calibration [table]

Prints the tables of docs/calibration.md, or those named: limit, needed, drift, power. Every figure
comes from whole studies of methods that ignore their data, so that the truth has a closed form.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import pytest_modelsel as ms
from pytest_modelsel.baselines import comparison as baselines
from pytest_modelsel.baselines.files import Baseline
from pytest_modelsel.measures.measure import Claim, Measure
from pytest_modelsel.records import Verdict
from pytest_modelsel.verdicts.question import Question

RISK, MAX_REPS = 0.01, 2000

#: A larger risk makes wrong verdicts frequent enough to count.
RISKS = RISK, 0.1

#: At the limit nearly every study runs to its end, so that end is what a run's time can afford.
LIMIT_REPS = 500

RATE = 0.1
TEN = ms.Design(ms.covariates.normal(10), {"x1": 1.0}, n=5, error_variance=1)
ONE = ms.Design(ms.covariates.normal(1), {"x1": 1.0}, n=5, error_variance=1)


@dataclass(frozen=True)
class Subject:
    """A method, and the design on which its measures are known."""

    method: Callable[..., object]
    design: ms.Design


def keeping(rate: float, redrawn: bool = False) -> Subject:
    """Keeps each variable with this probability; if `redrawn`, by draws that others do not use."""

    def keep(X, y, rng):
        return rng.random((2, X.shape[1]))[int(redrawn)] < rate

    return Subject(keep, TEN)


def erring(excess: Callable[[np.random.Generator], float]) -> Subject:
    """Predicts the truth plus a constant, so that pmse is 1 plus a draw of `excess`."""

    def err(X, y, rng):
        offset = math.sqrt(excess(rng))
        return ms.Fit(predict=lambda X: X.to_numpy()[:, 0] + offset)

    return Subject(err, ONE)


def wobble(X, y, rng):
    """A line whose slope has variance 1, so that variability is the variance of x."""
    slope = rng.normal(1)
    return ms.Fit(predict=lambda X: X.to_numpy()[:, 0] * slope)


COIN, OTHER_COIN = keeping(RATE), keeping(RATE, redrawn=True)

# Each excess has mean 1.
LIGHT = erring(lambda rng: rng.exponential())
OTHER_LIGHT = erring(lambda rng: rng.exponential(size=2)[1])
MODERATE = erring(lambda rng: rng.lognormal(-0.5, 1))
HEAVY = erring(lambda rng: rng.lognormal(-2, 2))
BLOWING_UP = erring(lambda rng: rng.exponential(0.5) + 500 * (rng.random() < 0.001))

#: The same draws as LIGHT and the same median, log 2, but spread more widely around it.
WIDER = erring(lambda rng: rng.exponential() ** 2 / math.log(2))


@dataclass(frozen=True)
class Kind:
    """A kind of claim. `claim(d)` holds with d to spare, and is false if d is negative."""

    subject: Subject
    claim: Callable[[float], Claim]
    distances: tuple[float, ...]


def _at_most(measure: Measure, truth: float) -> Callable[[float], Claim]:
    return lambda distance: measure <= truth + distance


def _between(distance: float) -> Claim:
    low = RATE - distance
    return ms.type1.between(low, RATE + distance if distance > 0 else low + RATE)


_RATES, _ERRORS = (0.08, 0.05, 0.03), (0.6, 0.4, 0.2)
_VARIANCE_OF_X = float(ONE.truth.landmarks("x1").var())

KINDS = {
    "rate": Kind(COIN, _at_most(ms.type1, RATE), _RATES),
    "per-variable rate": Kind(COIN, _at_most(ms.type1["x2"], RATE), _RATES),
    "between": Kind(COIN, _between, _RATES),
    "paired": Kind(COIN, lambda d: ms.type1 <= ms.type1.of(OTHER_COIN.method) + d, _RATES),
    "saved": Kind(COIN, lambda d: ms.type1 <= ms.type1.saved() + d, _RATES),
    "median": Kind(LIGHT, _at_most(ms.pmse.median(), 1 + math.log(2)), _ERRORS),
    "0.9 quantile": Kind(LIGHT, _at_most(ms.pmse.quantile(0.9), 1 + math.log(10)), (1.2, 0.8, 0.4)),
    "capped mean": Kind(LIGHT, _at_most(ms.pmse.capped(3), 2 - math.exp(-2)), _ERRORS),
    "mean, light tail": Kind(LIGHT, _at_most(ms.pmse, 2), _ERRORS),
    "mean, moderate tail": Kind(MODERATE, _at_most(ms.pmse, 2), _ERRORS),
    "mean, heavy tail": Kind(HEAVY, _at_most(ms.pmse, 2), ()),
    "mean, rare blow-up": Kind(BLOWING_UP, _at_most(ms.pmse, 2), ()),
    "variability": Kind(Subject(wobble, ONE), _at_most(ms.variability, _VARIANCE_OF_X), _ERRORS),
}


@dataclass(frozen=True)
class Change:
    """A method when its baseline was saved, and now. Of the claim, only the side counts."""

    then: Subject
    now: Subject
    claim: Claim


#: Changes that leave the claimed mean or quantile where it was.
HARMLESS = {
    "rate, redrawn": Change(OTHER_COIN, COIN, ms.type1 <= 0.5),
    "capped mean, redrawn": Change(OTHER_LIGHT, LIGHT, ms.pmse.capped(3) <= 2),
    "mean, light tail, redrawn": Change(OTHER_LIGHT, LIGHT, ms.pmse <= 3),
    "median, redrawn": Change(OTHER_LIGHT, LIGHT, ms.pmse.median() <= 2),
    "median, narrower spread": Change(WIDER, LIGHT, ms.pmse.median() <= 2),
}


class Seeded:
    """The studies of one seed. Claims are judged one at a time, and share the fits."""

    def __init__(self, seed: int, max_reps: int) -> None:
        self.seed, self.max_reps = seed, max_reps
        self._studies: dict[Subject, ms.Study] = {}
        self._baselines: dict[Subject, Baseline] = {}

    def verdict(self, kind: Kind, distance: float, risk: float) -> Verdict:
        study, claim = self._study(kind.subject), kind.claim(distance)
        study.settings = replace(study.settings, risk=risk)

        def saved(measure: Measure) -> tuple[int, list[float]]:
            return baselines.saved_values(self._baseline(OTHER_COIN, claim), measure)

        return study.judge([claim], saved).verdicts[0]

    def drifts(self, change: Change, risk: float) -> bool:
        baseline = self._baseline(change.then, change.claim)
        (drift,) = baselines.drifts(self._study(change.now), [change.claim], baseline, risk)
        return drift.outcome == "drifted"

    def _study(self, subject: Subject) -> ms.Study:
        if subject not in self._studies:
            self._studies[subject] = self._new(subject, max_reps=self.max_reps)
        return self._studies[subject]

    def _baseline(self, subject: Subject, claim: Claim) -> Baseline:
        if subject not in self._baselines:
            study = self._new(subject, reps=min(self.max_reps, baselines.SAVED_REPS))
            self._baselines[subject] = baselines.take(study, [claim])
        return self._baselines[subject]

    def _new(self, subject: Subject, **options: int) -> ms.Study:
        study = ms.Study(subject.method, subject.design, seed=self.seed, jobs=1, **options)
        study.provident = False
        return study


def _seeds(studies: int, max_reps: int) -> Iterator[Seeded]:
    return (Seeded(seed, max_reps) for seed in range(studies))


def at_the_limit(
    names: Sequence[str], studies: int, risks: Sequence[float], max_reps: int
) -> Counter[tuple[str, float, str]]:
    """For each kind, risk and outcome, how many studies gave it with the truth at the limit."""
    return Counter(
        (name, risk, seeded.verdict(KINDS[name], 0, risk).outcome)
        for seeded in _seeds(studies, max_reps)
        for name in names
        for risk in risks
    )


def stops(cases: Sequence[tuple[str, float]], studies: int) -> dict[tuple[str, float], list[float]]:
    """For each kind and distance, when each study gave the right verdict; infinite if never."""
    found: dict[tuple[str, float], list[float]] = {case: [] for case in cases}
    for seeded in _seeds(studies, MAX_REPS):
        for name, distance in cases:
            verdict = seeded.verdict(KINDS[name], distance, RISK)
            right = verdict.outcome == ("pass" if distance > 0 else "fail")
            found[name, distance].append(verdict.reps if right else math.inf)
    return found


def drifted(
    changes: dict[str, Change],
    studies: int,
    risks: Sequence[float],
    reps: int = baselines.SAVED_REPS,
) -> Counter[tuple[str, float]]:
    """For each change and risk, how many studies reported a drift from their own baseline."""
    return Counter(
        (name, risk)
        for seeded in _seeds(studies, reps)
        for name, change in changes.items()
        for risk in risks
        if seeded.drifts(change, risk)
    )


def limit_table(studies: int) -> Iterator[str]:
    counts = at_the_limit(list(KINDS), studies, RISKS, LIMIT_REPS)
    columns = [(risk, outcome) for risk in RISKS for outcome in ("pass", "fail")]
    yield f"Percent of {studies} studies, `max_reps={LIMIT_REPS}`:"
    yield from _markdown(
        ["kind", *(f"{outcome.upper()}, risk {risk}" for risk, outcome in columns)],
        ([name, *(_percent(counts[name, *c], studies) for c in columns)] for name in KINDS),
    )


def needed_table(studies: int) -> Iterator[str]:
    kinds = {name: kind.distances for name, kind in KINDS.items() if kind.distances}
    found = stops([(name, s * d) for name in kinds for s in (1, -1) for d in kinds[name]], studies)
    yield f"Median of {studies} studies, `risk={RISK}`, `max_reps={MAX_REPS}`:"
    yield from _markdown(
        ["kind", "distances", "to PASS", "to FAIL"],
        (
            [
                name,
                ", ".join(map(str, distances)),
                *(", ".join(_median(found[name, s * d]) for d in distances) for s in (1, -1)),
            ]
            for name, distances in kinds.items()
        ),
    )
    ends = (np.quantile(reps, [0.5, 0.9], method="higher") for reps in found.values())
    ratios = [late / median for median, late in ends if math.isfinite(late)]
    yield (
        f"Nine studies in ten ended within {np.median(ratios):.1f} times the median in a typical "
        f"case, and {max(ratios):.1f} times in the worst of those where nine in ten ended.\n"
    )


def drift_table(studies: int) -> Iterator[str]:
    counts = drifted(HARMLESS, studies, RISKS)
    yield f"Percent of {studies} studies, each with a baseline of its own:"
    yield from _markdown(
        ["measure and change", *(f"DRIFT, risk {risk}" for risk in RISKS)],
        ([name, *(_percent(counts[name, risk], studies) for risk in RISKS)] for name in HARMLESS),
    )


def power_table(studies: int) -> Iterator[str]:
    rises, draws = (0.01, 0.02, 0.04), {"same draws": COIN, "redrawn": OTHER_COIN}
    risen = {rise: keeping(RATE + rise) for rise in rises}
    changes = {
        f"{name} {rise}": Change(then, risen[rise], ms.type1 <= 0.5)
        for name, then in draws.items()
        for rise in rises
    }
    counts = drifted(changes, studies, [RISK])
    yield f"Percent of {studies} studies that report DRIFT, `risk={RISK}`:"
    yield from _markdown(
        [f"type1 rises from {RATE} by", *map(str, rises)],
        (
            [name, *(_percent(counts[f"{name} {r}", RISK], studies) for r in rises)]
            for name in draws
        ),
    )


def _percent(count: int, studies: int) -> str:
    share = count / studies
    error = math.sqrt(share * (1 - share) / studies)
    return f"{100 * share:.1f} ± {100 * error:.1f}" if error else f"{100 * share:.0f}"


def _median(reps: Sequence[float]) -> str:
    values, median = np.minimum(reps, MAX_REPS + 1), Question(quantile=0.5)
    if median.estimate(values) > MAX_REPS:
        return "unsettled"
    return f"{median.estimate(values):.0f} ± {median.mcse(values):.0f}"


def _markdown(head: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield ""
    for row in (head, ["---"] * len(head), *rows):
        yield f"| {' | '.join(row)} |"
    yield ""


TABLES = {
    "limit": partial(limit_table, 600),
    "needed": partial(needed_table, 81),
    "drift": partial(drift_table, 300),
    "power": partial(power_table, 60),
}

if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        print(*TABLES[table](), sep="\n", flush=True)
