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
from scipy import integrate, stats

import pytest_modelsel as ms
from pytest_modelsel.baselines import comparison
from pytest_modelsel.baselines.drift import drifts
from pytest_modelsel.baselines.files import Baseline
from pytest_modelsel.measures.claims import Claim
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.records import Drift, Verdict
from pytest_modelsel.studies.experiment import Designs, Experiment
from pytest_modelsel.studies.judging import judge
from pytest_modelsel.studies.settings import Settings
from pytest_modelsel.studies.simulation import Setup, as_method
from pytest_modelsel.verdicts import caps, estimates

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
    design: Designs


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


def keep_by_rows(X, y, rng):
    """The coin, by other draws for each number of rows. A grid gives each design the same `rng`."""
    return rng.random(X.shape)[-1] < RATE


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


#: The second is a little worse nearly always, and far better in the mean.
BLOWING_UP_OFTEN = erring(lambda rng: rng.exponential(0.5) + 500 * (rng.random() < 0.02))
TAMED = erring(lambda rng: rng.exponential(0.5) + 0.01)
TAMED_AT_A_PRICE = erring(lambda rng: rng.exponential(0.5) + 1)

#: Four designs on each of which the coin's type1 is the same.
FOUR = ms.Grid(TEN, n=[5, 6, 7, 8])

#: The same draws as LIGHT and the same median, log 2, but spread more widely around it.
WIDER = erring(lambda rng: rng.exponential() ** 2 / math.log(2))


@dataclass(frozen=True)
class Kind:
    """A kind of claim. `claim(d)` holds with d to spare, and is false if d is negative.

    If its mean gets a cap, `capped_mean` gives the true mean under any cap. `wrong` has the
    outcomes that are errors when d is 0.
    """

    subject: Subject
    claim: Callable[[float], Claim]
    distances: tuple[float, ...] = ()
    capped_mean: Callable[[float, float], float] | None = None
    wrong: tuple[str, ...] = ("pass", "fail")


def _capped_mean(above: Callable[[float], float], start: float) -> Callable[[float, float], float]:
    """For values from `start` up, of which the share `above(x)` exceeds `start + x`."""

    def mean(low: float, high: float) -> float:
        low = max(low, start)
        return low + integrate.quad(above, low - start, high - start, limit=200)[0]

    return mean


def _upper_mean(subject: Subject, above: Callable[[float], float], distances: tuple = ()) -> Kind:
    """A claim on pmse whose limit is the mean under the very cap that this limit gets."""
    mean, limit = _capped_mean(above, 1), 2.0
    for _ in range(50):
        limit = mean(1, caps.above_best(1, limit))
    return Kind(subject, _at_most(ms.pmse, limit), distances, mean)


def _normal_mean(low: float, high: float) -> float:
    return _capped_mean(lambda x: stats.norm.sf(x - 40), -40)(low, high)


def _laplace_mean(low: float, high: float) -> float:
    return (math.exp(low) - math.exp(-high)) / 2


def _squared_normal(x: float) -> float:
    return float(stats.chi2.sf(x / _VARIANCE_OF_X, 1))


def _at_most(measure: Measure, truth: float) -> Callable[[float], Claim]:
    return lambda distance: measure <= truth + distance


def _between(distance: float) -> Claim:
    low = RATE - distance
    return ms.type1.between(low, RATE + distance if distance > 0 else low + RATE)


_RATES, _ERRORS = (0.08, 0.05, 0.03), (0.6, 0.4, 0.2)
_VARIANCE_OF_X = float(ONE.truth.landmarks("x1").var())
WOBBLING = Subject(wobble, ONE)

_SETTLED = _VARIANCE_OF_X
for _ in range(50):
    _SETTLED = _capped_mean(_squared_normal, 0)(0, caps.above_best(0, _SETTLED))

KINDS = {
    "rate": Kind(COIN, _at_most(ms.type1, RATE), _RATES),
    "per-variable rate": Kind(COIN, _at_most(ms.type1["x2"], RATE), _RATES),
    "between": Kind(COIN, _between, _RATES),
    "paired": Kind(COIN, lambda d: ms.type1 <= ms.type1.of(OTHER_COIN.method) + d, _RATES),
    "saved": Kind(COIN, lambda d: ms.type1 <= ms.type1.saved() + d, _RATES),
    "median": Kind(LIGHT, _at_most(ms.pmse.median(), 1 + math.log(2)), _ERRORS),
    "0.9 quantile": Kind(LIGHT, _at_most(ms.pmse.quantile(0.9), 1 + math.log(10)), (1.2, 0.8, 0.4)),
    "capped mean": Kind(LIGHT, _at_most(ms.pmse.capped(3), 2 - math.exp(-2)), _ERRORS),
    "mean, light tail": _upper_mean(LIGHT, stats.expon.sf, _ERRORS),
    "mean, moderate tail": _upper_mean(
        MODERATE, stats.lognorm(1, scale=math.exp(-0.5)).sf, _ERRORS
    ),
    "mean, heavy tail": _upper_mean(HEAVY, stats.lognorm(2, scale=math.exp(-2)).sf),
    "mean, rare blow-up": _upper_mean(BLOWING_UP, lambda x: 0.999 * math.exp(-2 * x) + 0.001),
    "mean, lower limit": Kind(
        LIGHT, lambda d: ms.pmse >= 2 - d, _ERRORS, _capped_mean(stats.expon.sf, 1)
    ),
    "bias": Kind(WOBBLING, _at_most(ms.bias["x1"], 0), _ERRORS, _normal_mean),
    "paired mean": Kind(
        LIGHT, lambda d: ms.pmse <= ms.pmse.of(OTHER_LIGHT.method) + d, _ERRORS, _laplace_mean
    ),
    "variability": Kind(
        WOBBLING, _at_most(ms.variability, _SETTLED), (), _capped_mean(_squared_normal, 0)
    ),
    "nominal, at the level": Kind(COIN, lambda d: ms.type1 <= ms.nominal(RATE), wrong=("fail",)),
    "nominal, at level + slack": Kind(
        COIN, lambda d: ms.type1 <= ms.nominal(RATE / 1.5), wrong=("pass",)
    ),
    "grid of 4, equal": Kind(replace(COIN, design=FOUR), _at_most(ms.type1, RATE)),
    "grid of 4, independent": Kind(Subject(keep_by_rows, FOUR), _at_most(ms.type1, RATE)),
    "worst of 4, independent": Kind(
        Subject(keep_by_rows, ms.worst(FOUR, fits=60)), _at_most(ms.type1, RATE)
    ),
}


@dataclass(frozen=True)
class Change:
    """A method when its baseline was saved, and now. Of the claim, only the side counts."""

    then: Subject
    now: Subject
    claim: Claim


#: Changes that leave the claimed mean or quantile where it was, or improve it.
HARMLESS = {
    "rate, redrawn": Change(OTHER_COIN, COIN, ms.type1 <= 0.5),
    "capped mean, redrawn": Change(OTHER_LIGHT, LIGHT, ms.pmse.capped(3) <= 2),
    "mean, light tail, redrawn": Change(OTHER_LIGHT, LIGHT, ms.pmse <= 3),
    "mean, blow-up removed": Change(BLOWING_UP_OFTEN, TAMED, ms.pmse <= 3),
    "mean, blow-up removed at a price": Change(BLOWING_UP_OFTEN, TAMED_AT_A_PRICE, ms.pmse <= 3),
    "median, redrawn": Change(OTHER_LIGHT, LIGHT, ms.pmse.median() <= 2),
    "median of a rate, redrawn": Change(OTHER_COIN, COIN, ms.type1.median() <= 0.5),
    "median, narrower spread": Change(WIDER, LIGHT, ms.pmse.median() <= 2),
}


class Seeded:
    """The studies of one seed. Claims are judged one at a time, and share the fits."""

    def __init__(self, seed: int, max_reps: int) -> None:
        self.seed, self.max_reps = seed, max_reps
        self._experiments: dict[Subject, Experiment] = {}
        self._baselines: dict[Subject, Baseline] = {}

    def verdict(self, kind: Kind, distance: float, risk: float) -> Verdict:
        claim = kind.claim(distance)

        def baselines(_: object) -> tuple[int, Callable]:
            baseline = self._baseline(OTHER_COIN, claim)
            return baseline.seed, partial(comparison.saved_values, baseline)

        return judge(self._experiment(kind.subject, risk), [claim], baselines).record.verdicts[0]

    def drift(self, change: Change, risk: float, stops_early: bool = True) -> Drift:
        baseline = self._baseline(change.then, change.claim)
        now = self._experiment(change.now) if stops_early else self._new(change.now, baseline.reps)
        (drift,) = drifts(now.at(0), [change.claim], baseline, risk)
        return drift

    def _experiment(self, subject: Subject, risk: float = RISK) -> Experiment:
        if subject not in self._experiments:
            self._experiments[subject] = self._new(subject)
        experiment = self._experiments[subject]
        for simulation in map(experiment.at, range(len(experiment.grid))):
            simulation.settings = replace(simulation.settings, risk=risk)
        return experiment

    def _baseline(self, subject: Subject, claim: Claim) -> Baseline:
        if subject not in self._baselines:
            experiment = self._new(subject, min(self.max_reps, comparison.SAVED_REPS))
            self._baselines[subject] = comparison.take(experiment.at(0), [claim])
        return self._baselines[subject]

    def _new(self, subject: Subject, reps: int | None = None) -> Experiment:
        settings = Settings(self.seed, reps, self.max_reps)
        setup = Setup(as_method(subject.method, settings), settings, lambda _: (), asks_again=False)
        return Experiment(setup, subject.design)


def is_wrong(kind: Kind, verdict: Verdict) -> bool:
    """Whether a verdict at the limit is an error. A cap from a pilot moves the truth a little."""
    if verdict.outcome not in kind.wrong:
        return False
    if kind.capped_mean is None:
        return True
    mean = kind.capped_mean(*verdict.cap)
    to_spare = min(mean - verdict.low, verdict.high - mean)
    return to_spare < 1e-3 if verdict else to_spare > -1e-3


def _seeds(studies: int, max_reps: int) -> Iterator[Seeded]:
    return (Seeded(seed, max_reps) for seed in range(studies))


def at_the_limit(
    names: Sequence[str], studies: int, risks: Sequence[float], max_reps: int
) -> Counter[tuple[str, float, str]]:
    """For each kind, risk and outcome, how many studies gave it wrongly at the limit."""
    return Counter(
        (name, risk, verdict.outcome)
        for seeded in _seeds(studies, max_reps)
        for name in names
        for risk in risks
        if is_wrong(KINDS[name], verdict := seeded.verdict(KINDS[name], 0, risk))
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
    reps: int = comparison.SAVED_REPS,
    stops_early: bool = True,
) -> Counter[tuple[str, float]]:
    """For each change and risk, how many studies reported a drift from their own baseline."""
    return Counter(
        (name, risk)
        for seeded in _seeds(studies, reps)
        for name, change in changes.items()
        for risk in risks
        if seeded.drift(change, risk, stops_early).outcome == "drifted"
    )


def limit_table(studies: int) -> Iterator[str]:
    counts = at_the_limit(list(KINDS), studies, RISKS, LIMIT_REPS)
    columns = [(risk, outcome) for risk in RISKS for outcome in ("pass", "fail")]
    yield f"Percent of {studies} studies, `max_reps={LIMIT_REPS}`:"
    yield from _markdown(
        ["kind", *(f"{outcome.upper()}, risk {risk}" for risk, outcome in columns)],
        (
            [name]
            + [_percent(counts[name, *c], studies) if c[1] in kind.wrong else "" for c in columns]
            for name, kind in KINDS.items()
        ),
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
    changes = {
        f"{rise}, {draws}": Change(then, keeping(RATE + rise), ms.type1 <= 0.5)
        for draws, then in (("same draws", COIN), ("redrawn", OTHER_COIN))
        for rise in (0.01, 0.02, 0.04)
    }
    changes |= {
        f"to 1 in {share:.0%} of replications": Change(COIN, _breaking(share), ms.type1 <= 0.5)
        for share in (0.01, 0.02, 0.04)
    }
    early, whole = (drifted(changes, studies, [RISK], stops_early=b) for b in (True, False))
    yield f"Percent of {studies} studies that report DRIFT, `risk={RISK}`:"
    yield from _markdown(
        [f"type1 rises from {RATE}", "stopping early", "all 500 replications"],
        ([name, *(_percent(c[name, RISK], studies) for c in (early, whole))] for name in changes),
    )


def _breaking(share: float) -> Subject:
    """The coin, except that in this share of the replications it keeps everything."""

    def keep(X, y, rng):
        return COIN.method(X, y, rng) | (rng.random() < share)

    return Subject(keep, TEN)


def _percent(count: int, studies: int) -> str:
    share = count / studies
    error = math.sqrt(share * (1 - share) / studies)
    return f"{100 * share:.1f} ± {100 * error:.1f}" if error else f"{100 * share:.0f}"


def _median(reps: Sequence[float]) -> str:
    values = np.minimum(reps, MAX_REPS + 1)
    if (median := estimates.estimate(values, 0.5)) > MAX_REPS:
        return "unsettled"
    return f"{median:.0f} ± {estimates.mcse(values, 0.5):.0f}"


def _markdown(head: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield ""
    for row in (head, ["---"] * len(head), *rows):
        yield f"| {' | '.join(row)} |"
    yield ""


TABLES = {
    "limit": partial(limit_table, 400),
    "needed": partial(needed_table, 81),
    "drift": partial(drift_table, 200),
    "power": partial(power_table, 60),
}

if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        print(*TABLES[table](), sep="\n", flush=True)
