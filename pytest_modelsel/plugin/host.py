"""Answering a study's questions inside pytest: by the run's options, and for the running test."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

import pytest

from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import InputError, ModelselError, interrupts
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.claims import Claim, check_claims
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.measures.usual import usual_facts
from pytest_modelsel.plugin.progress import progress_line
from pytest_modelsel.plugin.running_test import RunningTest
from pytest_modelsel.records import Estimated, Record
from pytest_modelsel.studies import replaying, suggesting, tables
from pytest_modelsel.studies.experiment import Designs, Experiment
from pytest_modelsel.studies.judging import Judgement
from pytest_modelsel.studies.report import Report
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.settings import Settings, check_options
from pytest_modelsel.studies.simulation import (
    LENIENT,
    Sampling,
    Setup,
    Simulation,
    as_method,
    counts_failures,
)
from pytest_modelsel.studies.study import Standalone


class PytestHost:
    """The host of a study that may outlive one test, and so asks each time which one is running.

    A study that is not `shared` with a test's body is asked one question, and notes only what
    that needs.
    """

    def __init__(
        self,
        running: Callable[[], RunningTest],
        method: Any,
        designs: Designs,
        own: dict[str, Any],
        shared: bool = True,
    ) -> None:
        check_options(own)
        self._running, test = running, running()
        options = self._options = test.options
        settings = Settings(**options.settings(own))
        asks_again = shared or options.save or options.compare or options.suggest
        setup = Setup(
            as_method(method, settings),
            settings,
            noted=_facts_for_page if options.html else usual_facts if asks_again else lambda _: (),
            asks_again=asks_again,
            progress=lambda claims: progress_line(running().item, claims),
        )
        self.experiment = Experiment(setup, designs)
        self._plain = Standalone(self.experiment)
        #: Whether anything was ever asked of the study.
        self.asked = False

    def shows(self, claims: Sequence[Claim]) -> Report:
        __tracebackhide__ = True
        self.asked, test = True, self._running()
        test.unclaimed[self] = None
        check_claims(claims)
        if self._options.replay is not None:
            measures = [claim.measure for claim in claims]
            record = self._replay(self._replayed(), measures, counts_failures(measures))
            return _ReplayReport(record, self._running)
        with self._explained():
            start = time.perf_counter()
            record, trials, _ = self._judge(claims, test)
            if self._options.suggest:
                baselines = None if self._options.save else test.store.baselines(self.experiment)
                record.notes.extend(suggesting.looseness(self.experiment, claims, baselines))
            worst = next(
                (t for t, v in zip(trials, record.verdicts, strict=True) if not v), trials[0]
            )
            reps = max(trial.taken for trial in trials if trial.simulation is worst.simulation)
            record = self._finished(record, claims, worst.simulation, reps)
        return Report(test.add(replace(record, seconds=time.perf_counter() - start)))

    def survey(
        self, simulation: Simulation, measures: Sequence[Quantity], sampling: Sampling
    ) -> list[Series]:
        __tracebackhide__ = True
        self.asked = True
        if (r := self._options.replay) is not None:
            # The body goes on to its claims, with estimates from the one replication.
            self._replay(simulation, measures if len(measures) == 1 else [], tolerant=False)
            return simulation.survey(measures, 1, replace(LENIENT, first=r))
        with self._explained():
            found = self._plain.survey(simulation, measures, sampling)
        if self._options.html or self._options.json:
            self._note_estimates(simulation, found, is_table=sampling.optional)
        return found

    def replay(self, simulation: Simulation, r: int) -> tuple[Dataset, ReadFit]:
        self.asked = True
        return self._plain.replay(simulation, r)

    def suggest(self) -> None:
        """Report suggestions for a study that has no claims yet."""
        start, experiment = time.perf_counter(), self.experiment
        reps = experiment.settings.reps or suggesting.SUGGESTING_REPS
        with self._explained():
            record = self._finished(experiment.record(reps), (), experiment.at(0), reps)
        self._running().add(replace(record, seconds=time.perf_counter() - start))

    def replay_alone(self) -> None:
        """Tell the run's one replication, for a study that has no claims."""
        self._replay(self._replayed(), [], tolerant=False)

    def _judge(self, claims: Sequence[Claim], test: RunningTest) -> Judgement:
        experiment, trace = self.experiment, self._options.html is not None
        if self._options.save:
            return test.store.saving(experiment, claims, trace)
        if self._options.compare:
            return test.store.comparing(experiment, claims, test.body_ended, trace)
        return test.store.judging(experiment, claims, trace)

    def _finished(
        self, record: Record, claims: Sequence[Claim], simulation: Simulation, reps: int
    ) -> Record:
        if self._options.suggest and not record.only_estimates:
            record = replace(record, suggestions=suggesting.suggest(self.experiment, claims))
            if not record.suggestions:
                record.notes.append("no claim is sure to pass within the replications allowed")
        if self._options.html and reps:
            from pytest_modelsel.reports.detail import detail

            record = replace(record, detail=detail(simulation, reps))
        return record

    def _note_estimates(self, simulation: Simulation, found: list[Series], is_table: bool) -> None:
        """Have the estimates reported when the test ends, unless the study gets claims."""
        unclaimed = self._running().unclaimed
        if self not in unclaimed:
            self._estimates: dict[str, Estimated] = {}
            reps = max((source.taken for each in found for source in each.sources), default=0)
            unclaimed[self] = partial(self._estimates_record, simulation, reps)
        for series in [] if is_table or unclaimed[self] is None else found:
            name, estimate = str(series.measure), tables.estimate(series)
            self._estimates[name] = Estimated(name, estimate.value, estimate.mcse, estimate.reps)

    def _estimates_record(self, simulation: Simulation, reps: int) -> Record:
        estimates = list(self._estimates.values())
        record = replace(self.experiment.record(reps), estimates=estimates, only_estimates=True)
        return self._finished(record, (), simulation, reps)

    def _replayed(self) -> Simulation:
        experiment = self.experiment
        position = 0 if isinstance(experiment.designs, Design) else self._options.design or 0
        if position >= len(experiment.grid):
            raise InputError(
                f"{experiment.designs!r} has no design at position {position}.",
                "Copy the replay command from the row that failed.",
            )
        return experiment.at(position)

    def _replay(
        self, simulation: Simulation, measures: Sequence[Quantity], tolerant: bool
    ) -> Record:
        """Tell the run's one replication, for each method and design that the measures involve."""
        test, r = self._running(), self._options.replay or 0
        test.replayed = False  # what the method raises now must fail the test
        notes = []
        for task, asked in replaying.tasks(simulation, measures).items():
            try:
                notes += replaying.narrate(
                    task, r, asked, task.design is not self.experiment.designs
                )
            except Exception as error:
                if interrupts(error) or not tolerant:
                    raise
                test.postponed = test.postponed or error
        test.replayed = True
        return test.add(replace(self.experiment.record(1), notes=notes))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Give an error this test's replay command, in place of our frames."""
        __tracebackhide__ = True
        try:
            yield
        except ModelselError as error:
            if error.where:
                stamped = self._running().stamp(self.experiment.record(0))
                error.replay = stamped.replay_command(error.where)
            raise error.with_traceback(None) from None


class _ReplayReport(Report):
    """Lets a body go on to its next study, but lets no test that looks at it pass."""

    def __init__(self, record: Record, running: Callable[[], RunningTest]) -> None:
        super().__init__(record)
        self._running = running

    @property
    def verdicts(self) -> NoReturn:
        pytest.skip("one replayed replication gives no verdicts")

    def __bool__(self) -> bool:
        self._running().replayed = True
        return True


def _facts_for_page(design: Design) -> Sequence[Fact]:
    from pytest_modelsel.reports.detail import facts

    return facts(design)
