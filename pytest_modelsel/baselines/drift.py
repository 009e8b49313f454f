"""Whether measures have moved since their baseline, toward a side that a claim forbids."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.baselines.comparison import OutOfTimeError, saved_values, watched
from pytest_modelsel.baselines.files import Baseline, as_stored
from pytest_modelsel.errors import BaselineError
from pytest_modelsel.measures.claims import Claim
from pytest_modelsel.measures.quantity import difference_bounds
from pytest_modelsel.records import Drift
from pytest_modelsel.studies.series import Series, difference
from pytest_modelsel.studies.simulation import (
    PILOT,
    Sampling,
    Simulation,
    counts_failures,
    restartable,
)
from pytest_modelsel.verdicts import caps
from pytest_modelsel.verdicts.estimates import estimate
from pytest_modelsel.verdicts.question import Question
from pytest_modelsel.verdicts.shifts import least_rise

#: A comparison ends if this many replications are identical.
IDENTICAL_REPS = 100

#: A solver that stops early magnifies rounding, but to far less than this share of the values' SD.
_NEGLIGIBLE = 0.1


@restartable
def drifts(
    simulation: Simulation,
    claims: Sequence[Claim],
    baseline: Baseline,
    risk: float,
    seconds: float | None = None,
) -> list[Drift]:
    """Repeat the baseline's replications, until a measure drifts or all are seen to be unchanged.

    The measures share the risk. The bounds hold at every number of replications, so looking
    along the way adds nothing to it.
    """
    limits = {m: pair for m, pair in watched(claims).items() if simulation.applies(m)}
    tolerant = counts_failures([claim.measure for claim in claims])
    sampling, fixed = Sampling(baseline.seed, tolerant=tolerant), simulation.settings.reps
    reps = min(baseline.reps, fixed or baseline.reps)
    changes = [
        _Change(
            simulation.series(measure, sampling),
            saved_values(baseline, measure),
            reps,
            Question(low, high, risk=risk, among=len(limits)),
        )
        for measure, (low, high) in limits.items()
    ]
    if not changes:
        return []
    series, done, is_early = [change.series for change in changes], 0, False
    with simulation.setup.feeding(seconds=seconds) as feeder:

        def pilot(of: Series) -> Floats:
            later = [simulation.series(m, replace(sampling, first=PILOT)) for m in limits]
            return simulation.pilot(of.measure, sampling, feeder, later=later).array()

        for look in [reps] if fixed else _looks(reps):
            done += feeder.feed(series, range(done, look))
            moved = {change: change.drift(pilot) for change in changes if not change.is_identical()}
            if any(drift.outcome == "drifted" for drift in moved.values()):
                break
            # Time that is up may also have cut a pilot short, and so spoilt a cap.
            if feeder.out_of_time and (moved or done < look):
                raise OutOfTimeError(
                    f"max_seconds was up after {done} of the baseline's {reps} replications, so "
                    "the comparison cannot exclude a drift."
                )
            if not moved and IDENTICAL_REPS <= done < reps:
                is_early = True
                break
        else:
            for change in changes:
                change.require_enough()
        found = [moved.get(change) or change.drift(pilot) for change in changes]
    place = simulation.place(0, baseline.seed)
    if is_early:
        found = [replace(d, unseen=c.unseen(risk)) for d, c in zip(found, changes, strict=True)]
    return [
        replace(d, seed=place.seed, design=place.design, position=place.position) for d in found
    ]


def _looks(reps: int) -> Iterator[int]:
    """The numbers of replications at which the values are looked at."""
    look = 14
    while look < reps:
        yield look
        later = look + look // 4 + 1
        look = IDENTICAL_REPS if look < IDENTICAL_REPS < later else later
    yield reps


class _Change:
    """One measure's values, now and then."""

    def __init__(
        self, series: Series, saved: Sequence[float], reps: int, question: Question
    ) -> None:
        saved = saved[: reps // series.span]
        self.series, self._level = series, series.measure.level
        self._saved = np.array([as_stored(series.measure.cut(value)) for value in saved])
        support = difference_bounds(series.support, series.support)
        self._question = replace(question, support=support)
        self._needs_cap = self._level is None and math.isinf(support[1])
        self._cap: list[float] | None = None

    def is_identical(self) -> bool:
        """Whether the values so far are the saved ones, apart from rounding."""
        *_, moves = self._pairs()
        return not moves.any() and self._has_same_gaps()

    def drift(self, pilot: Callable[[Series], Floats]) -> Drift:
        """The change so far. `pilot` gives other values of the measure, to choose a cap."""
        paired, now, then, moves = self._pairs()
        identical = self.is_identical()
        if self._needs_cap and self._cap is None and not identical:
            values = pilot(self.series)
            support = caps.for_changes(values[~np.isnan(values)])
            self._question, self._cap = replace(self._question, support=support), list(support)
        question = self._question
        lower, upper = self._bounds(np.where(moves == 0, then, now), then)
        all_now, all_then = (values[~np.isnan(values)] for values in self._so_far())
        if len(paired) and not self._has_same_gaps():
            # The pairs miss a change in which replications give a value.
            missed = self._rise(all_now, all_then) - self._rise(now, then)
            lower, upper = lower + min(missed, 0), upper + max(missed, 0)
        drifted = question.outcome(lower, upper) == "fail"
        if drifted and self._cap:
            # Clipping must not turn a change for the better, such as a blow-up removed, around.
            rise = estimate(moves)
            drifted = not (question.met_by(rise) or question.met_by(rise - self._still_to_come()))
        worst = int(paired[moves.argmax() if lower > 0 else moves.argmin()]) if drifted else None
        forbidden = [upper] * (question.high == 0) + [lower] * (question.low == 0)
        return Drift(
            measure=str(self.series.measure),
            outcome="identical" if identical else "drifted" if drifted else "not shown",
            saved=estimate(all_then, self._level),
            now=estimate(all_now, self._level),
            lower=float(lower),
            upper=float(upper),
            unexcluded=float(max(forbidden, key=abs)),
            of_share=self._level is not None,
            reps=len(paired) * self.series.span,
            seed=0,
            replay=None if worst is None else worst * self.series.span,
            cap=self._cap,
        )

    def unseen(self, risk: float) -> float | None:
        """The largest share of changed values that so many identical ones leave possible."""
        paired, *_ = self._pairs()
        return 1 - risk ** (1 / len(paired)) if len(paired) else None

    def require_enough(self) -> None:
        """Refuse a real change that so few pairs could never show to be a drift."""
        paired, _, then, moves = self._pairs()
        if self._has_same_gaps() and (
            not moves.any() or np.abs(moves).mean() <= _NEGLIGIBLE * then.std()
        ):
            return
        extremes = (self._bounds(then + far, then) for far in (-1e100, 1e100))
        if all(self._question.outcome(*bounds) != "fail" for bounds in extremes):
            raise BaselineError(
                f"{self.series.measure} has changed, and {len(paired)} pairs of values are too few "
                "for any drift to be shown.",
                "Give the test more reps, and save its baseline again.",
            )

    def _has_same_gaps(self) -> bool:
        now, then = self._so_far()
        return np.array_equal(np.isnan(now), np.isnan(then))

    def _so_far(self) -> tuple[Floats, Floats]:
        """The values now and then, rounded alike so that equal ones tie."""
        now = np.array(list(map(as_stored, self.series.array().tolist())))
        return now, self._saved[: len(now)]

    def _rise(self, now: Floats, then: Floats) -> float:
        """The change in the mean, or in the share of values above the old quantile."""
        if self._level is None:
            return estimate(now) - estimate(then)
        old = estimate(then, self._level)
        return float(np.mean(now > old) - np.mean(then > old))

    def _still_to_come(self) -> float:
        """How much the baseline's far values that have not been reached will add to its mean."""
        centred = self._saved - np.nanmedian(self._saved)
        far = centred - self._question.clipped(centred)
        return float(np.nanmean(far) - np.nanmean(far[: len(self.series.values)]))

    def _pairs(self) -> tuple[Indices, Floats, Floats, Floats]:
        """Where both have a value: the positions, the values now and then, and the moves."""
        now, then = self._so_far()
        paired = np.flatnonzero(~np.isnan(now + then))
        now, then = now[paired], then[paired]
        moves = np.array([difference(a, b) for a, b in zip(now, then, strict=True)], dtype=float)
        return paired, now, then, moves

    def _bounds(self, now: Floats, then: Floats) -> tuple[float, float]:
        if self._level is not None:
            risk = self._question.refuting_risk
            rise = least_rise(now, then, self._level, risk)
            return rise, -least_rise(-now, -then, 1 - self._level, risk)
        if self._needs_cap and self._cap is None:  # nothing has moved, so no cap was chosen
            return self._question.support
        return self._question.bounds(now - then)
