"""Trying a claim on many designs, with the work going first to the design that looks worst."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pytest_modelsel.designs.grid import Grid
from pytest_modelsel.errors import ClaimError, NothingToCountError, RivalError
from pytest_modelsel.measures.claims import Claim
from pytest_modelsel.studies.feeding import Consumer, Feeder
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.trial import Trial
from pytest_modelsel.verdicts.ranking import UNTRIED, Suspicion


@dataclass
class Sweep:
    """One claim's trials on the designs at some positions of a grid.

    Attributes
    ----------
    trials : dict
        Those that have begun, by position.
    passed_over : dict
        For each design that the claim does not apply to, the reason.
    refuted : Trial or None
    spare : list
        Positions that take the place of those that are passed over, the last first.
    """

    claim: Claim
    grid: Grid
    positions: Sequence[int]
    new_trial: Callable[[int], Trial]
    spare: list[int] = field(default_factory=list)
    trials: dict[int, Trial] = field(default_factory=dict)
    passed_over: dict[int, str] = field(default_factory=dict)
    refuted: Trial | None = None
    _suspicions: dict[int, Suspicion] = field(default_factory=dict)

    def run(
        self,
        feeder: Feeder,
        pilot: Callable[[Trial], Series],
        later: Callable[[int], Sequence[Consumer]],
        most: int | None = None,
    ) -> None:
        """Go on until a design refutes the claim, all have ended, or `most` replications have run.

        The order of work depends on the values alone. `later` gives the other claims' trials on a
        design, whose facts are noted from the same fits.
        """
        queue = [(-UNTRIED, turn, position) for turn, position in enumerate(self.positions)]
        while queue and not feeder.out_of_time and (most is None or feeder.fed < most):
            _, turn, position = heapq.heappop(queue)
            try:
                trial = self.trials.get(position) or self._begin(position, pilot)
                if trial is not None:
                    self._advance(position, feeder, later(position))
            except RivalError as error:
                self.trials.pop(position, None)
                self.passed_over[position] = error.cause.splitlines()[0]
                trial = None
            if trial is None:
                if self.spare:
                    heapq.heappush(queue, (-UNTRIED, turn, self.spare.pop()))
            elif not trial.ended:
                heapq.heappush(queue, (-self._suspicions[position].priority, turn, position))
            elif trial.outcome() == "fail":
                self.refuted = trial
                return
        if feeder.out_of_time:  # a trial may have refuted the claim on its way to `reps`
            self.refuted = next((t for t in self.trials.values() if t.outcome() == "fail"), None)
        if not self.trials and not feeder.out_of_time:
            reason = next(iter(self.passed_over.values()), "The search was too short.")
            raise ClaimError(
                f"{self.claim} could be tried on none of the designs. On the first: {reason}",
                "Use other designs, or another claim.",
            )

    @property
    def is_complete(self) -> bool:
        """Whether every design has been tried or passed over."""
        return len(self.trials) + len(self.passed_over) == len(self.positions)

    def worst(self, among: Sequence[int], errors: float = 0.0) -> Trial:
        """The trial whose values look worst, after adding this many standard errors."""
        return self.trials[max(among, key=lambda k: (self._suspicions[k].excess(errors), -k))]

    def _begin(self, position: int, pilot: Callable[[Trial], Series]) -> Trial | None:
        try:
            trial = self.new_trial(position)
            if self.claim.cannot_fail(trial.attainable):
                self.passed_over[position] = "No method could break the claim."
                return None
            trial.check()
        except NothingToCountError as error:
            self.passed_over[position] = error.cause
            return None
        except ClaimError as error:
            cause = f"On {self.grid.source(position)}: {error.cause}"
            raise ClaimError(cause, error.remedy) from None
        trial.prepare(pilot)
        self.trials[position], self._suspicions[position] = trial, Suspicion(trial.question)
        return trial

    def _advance(self, position: int, feeder: Feeder, later: Sequence[Consumer]) -> None:
        trial = self.trials[position]
        r, seen = trial.sampling.first + trial.taken, len(trial.values)
        # Workers may run ahead by as much as the design has had so far.
        with trial.simulation.naming_design():
            feeder.feed([trial], range(r, r + 1), horizon=r + trial.taken + 2, later=later)
        suspicion = self._suspicions[position]
        if len(trial.values) > seen:
            suspicion.add(trial.values[-1])
        elif trial.taken % trial.span == 0:
            suspicion.skip()
