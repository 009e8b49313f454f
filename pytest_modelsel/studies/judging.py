"""From claims to the record of their verdicts: on one design, on a grid, or on the worst found."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import BaselineError, ClaimError
from pytest_modelsel.measures.claims import Claim, check_claims
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.records import Record, Verdict
from pytest_modelsel.studies import explaining
from pytest_modelsel.studies.experiment import Experiment
from pytest_modelsel.studies.feeding import Feeder, countdown
from pytest_modelsel.studies.observations import observations
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.simulation import (
    PILOT,
    PILOT_VALUES,
    SEARCH,
    Sampling,
    Simulation,
    counts_failures,
    restartable,
)
from pytest_modelsel.studies.sweep import Sweep
from pytest_modelsel.studies.trial import Trial
from pytest_modelsel.studies.worst import Worst

#: For claims against a baseline: from a simulation to the baseline's seed, and to its values.
Baselines = Callable[[Simulation], tuple[int, Callable[[Quantity], Sequence[float]]]]

#: A search looks at no more designs than it can give this many replications, on average.
_REPS_EACH = 3

_LONG_SECONDS = 20


class Judgement(NamedTuple):
    """A record, with the trial that decided each verdict, and the designs behind any verdict."""

    record: Record
    trials: list[Trial]
    judged: set[Simulation]


@restartable
def judge(
    experiment: Experiment,
    claims: Sequence[Claim],
    baselines: Baselines | None = None,
    trace: bool = False,
    seconds: float | None = None,
) -> Judgement:
    """Judge the claims together, within `seconds` if the caller has spent some of `max_seconds`.

    With `trace`, the verdicts show how their bounds narrowed.
    """
    check_claims(claims)
    if not claims:
        raise ClaimError(
            "There is no claim to judge, so nothing could fail.",
            "Give one or more, as in study.shows(ms.type1 <= 0.1).",
        )
    start, designs = time.perf_counter(), experiment.designs
    left = countdown(experiment.settings.max_seconds if seconds is None else seconds)
    work = _Judge(experiment, claims, baselines, trace, left)
    with experiment.setup.question():
        if isinstance(designs, Design):
            decided = work.side_by_side()
        elif isinstance(designs, Worst):
            decided = [work.on_worst(claim, designs.fits) for claim in claims]
        else:
            decided = [work.on_grid(claim) for claim in claims]
    seconds = time.perf_counter() - start
    is_long = seconds > _LONG_SECONDS and experiment.settings.jobs is None
    record = replace(
        experiment.record(work.replications()),
        verdicts=[verdict for verdict, _ in decided],
        notes=observations([trial.series for trial in work.begun]),
        seconds=seconds,
        could_use_workers=is_long and (os.cpu_count() or 1) > 1,
    )
    judged = {trial.simulation for trial in work.begun}
    return Judgement(record, [trial for _, trial in decided], judged)


def uses_baseline(measure: Quantity) -> bool:
    """Whether some part of a measure is `saved()`."""
    return any(side.is_saved or uses_baseline(side.measure) for side in measure.sides or ())


class _Judge:
    """The state of one call of `judge`."""

    def __init__(
        self,
        experiment: Experiment,
        claims: Sequence[Claim],
        baselines: Baselines | None,
        trace: bool,
        left: Callable[[], float],
    ) -> None:
        self._experiment, self._claims = experiment, claims
        self._baselines, self._trace, self._left = baselines, trace, left
        self._sampling = Sampling(tolerant=counts_failures([claim.measure for claim in claims]))
        self._settled = 0
        self._others = cache(self._series_on)
        #: Every trial that a verdict rests on.
        self.begun: list[Trial] = []

    def replications(self) -> int:
        """How many replications the trials took, over all designs."""
        taken: dict[Simulation, int] = {}
        for trial in self.begun:
            taken[trial.simulation] = max(taken.get(trial.simulation, 0), trial.taken)
        return sum(taken.values())

    def side_by_side(self) -> list[tuple[Verdict, Trial]]:
        """All the claims on the one design, from the same fits."""
        return self._fresh(self._claims, 0, self._sampling)

    def on_grid(self, claim: Claim) -> tuple[Verdict, Trial]:
        """A claim that must hold on every design. They share the risk of a false FAIL."""
        grid, sampling = self._experiment.grid, replace(self._sampling, tolerates_rivals=False)
        new_trial = partial(self._trial, claim, sampling, len(self._claims) * len(grid))
        sweep = Sweep(claim, grid, range(len(grid)), new_trial)
        with self._feeding() as feeder:
            sweep.run(feeder, partial(_pilot, feeder), partial(self._others, sampling))
        self.begun += sweep.trials.values()
        self._settled += 1
        if not sweep.refuted:
            self._require_refutable(sweep)
        if not sweep.trials:
            return self._without_time(claim)
        unsettled = [k for k, trial in sweep.trials.items() if trial.outcome() != "pass"]
        trial = sweep.refuted or sweep.worst(unsettled or list(sweep.trials))
        verdict = explaining.verdict(trial, self._trace)
        if verdict and not sweep.is_complete:
            verdict = replace(verdict, outcome="undecided")
        notes = explaining.grid_notes(sweep, verdict, len(unsettled))
        return replace(verdict, notes=notes + verdict.notes), trial

    def on_worst(self, claim: Claim, fits: int) -> tuple[Verdict, Trial]:
        """A claim on fresh replications of the design that a search finds worst."""
        if uses_baseline(claim.measure):
            raise BaselineError(
                f"{claim} needs a baseline of each design, and a search tries new ones.",
                "Make the claim on a grid, or use --modelsel-compare.",
            )
        grid, cost = self._experiment.grid, _fits_per_replication(claim.measure)
        most = max(fits // cost, 1)
        order = np.random.default_rng(self._experiment.settings.seed).permutation(len(grid))
        positions = order[: max(most // _REPS_EACH, 2)].tolist()
        sampling = replace(self._sampling, first=SEARCH, tolerates_rivals=False)
        new_trial = partial(self._trial, claim, sampling, len(positions))
        sweep = Sweep(claim, grid, positions, new_trial, order[len(positions) :].tolist())
        pilots: list[Series] = []

        def shared_pilot(trial: Trial) -> Series:
            # The search needs no guarantee, so one design's cap serves them all.
            if not pilots:
                pilots.append(_pilot(feeder, trial, min(PILOT_VALUES, most // 8)))
            return pilots[0]

        with self._feeding() as feeder:
            sweep.run(feeder, shared_pilot, partial(self._others, sampling), most)
        if not sweep.trials:
            return self._without_time(claim)
        found = sweep.refuted or sweep.worst(list(sweep.trials), errors=-1.0)
        ((verdict, trial),) = self._fresh([claim], found.simulation.position or 0, self._sampling)
        notes = explaining.search_notes(sweep, verdict, feeder.fed * cost)
        return replace(verdict, notes=notes + verdict.notes), trial

    def _fresh(
        self, claims: Sequence[Claim], position: int, sampling: Sampling
    ) -> list[tuple[Verdict, Trial]]:
        trials = [self._trial(claim, sampling, len(self._claims), position) for claim in claims]
        for trial in trials:
            trial.check()
        with self._feeding() as feeder, trials[0].simulation.naming_design():
            for trial in trials:
                trial.prepare(partial(_pilot, feeder, others=[each.claim for each in trials]))
            later = self._others(sampling, position) if len(claims) < len(self._claims) else ()
            feeder.feed(trials, range(PILOT), later=later)  # each trial ends itself
        self.begun += trials
        self._settled += len(trials)
        return [(explaining.verdict(trial, self._trace), trial) for trial in trials]

    def _require_refutable(self, sweep: Sweep) -> None:
        """Under the rule "not_refuted", each design must have had the chance to refute."""
        if self._experiment.settings.rule == "not_refuted" and not sweep.is_complete:
            raise ClaimError(
                f"max_seconds was up before {sweep.claim} was tried on every design, so under the "
                'rule "not_refuted" it would pass on designs that never ran.',
                "Allow more time.",
            )
        for trial in sweep.trials.values():
            trial.require_refutable(len(trial.values))

    def _without_time(self, claim: Claim) -> tuple[Verdict, Trial]:
        """The row of a claim whose turn came too late."""
        for position in range(len(self._experiment.grid)):
            with suppress(ClaimError):
                return self._fresh([claim], position, self._sampling)[0]
        raise ClaimError(
            f"max_seconds was up before {claim} could be tried on any design.", "Allow more time."
        )

    def _trial(self, claim: Claim, sampling: Sampling, among: int, position: int) -> Trial:
        simulation = self._experiment.at(position)
        if self._baselines and uses_baseline(claim.measure):
            seed, saved = self._baselines(simulation)
            sampling = replace(sampling, seed=seed, saved=saved)
        margins = [abs(x) for x in (claim.low, claim.high, claim.slack) if x != 0]
        sampling = replace(sampling, margin=min(margins))
        return Trial(claim, simulation, sampling, among)

    def _series_on(self, sampling: Sampling, position: int) -> list[Series]:
        """What each of the claims will want of a design's fits."""
        return _series(self._experiment.at(position), self._claims, sampling)

    def _feeding(self) -> AbstractContextManager[Feeder]:
        return self._experiment.setup.feeding(len(self._claims), self._left(), self._settled)


def _pilot(
    feeder: Feeder, trial: Trial, values: int = PILOT_VALUES, others: Sequence[Claim] = ()
) -> Series:
    simulation, sampling = trial.simulation, trial.sampling
    later = _series(simulation, others, Sampling(sampling.seed, PILOT))
    return simulation.pilot(trial.claim.measure, sampling, feeder, values, later)


def _series(simulation: Simulation, claims: Sequence[Claim], sampling: Sampling) -> list[Series]:
    """A series for each claim that applies to the design and needs no baseline."""
    found = []
    for claim in claims:
        with suppress(ClaimError, BaselineError):
            found.append(simulation.series(claim.measure, sampling))
    return found


def _fits_per_replication(measure: Quantity) -> int:
    sides = measure.sides or ()
    elsewhere = sum(side.rival is not None or side.design is not None for side in sides)
    return max((_fits_per_replication(side.measure) for side in sides), default=1) * (1 + elsewhere)
