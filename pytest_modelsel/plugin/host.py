"""Answering a study's questions inside pytest: by the run's options, and for the running test."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NoReturn

import pytest

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import ModelselError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.claims import Claim, check_claims
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.measures.usual import usual_facts
from pytest_modelsel.plugin.progress import progress_line
from pytest_modelsel.plugin.running_test import RunningTest
from pytest_modelsel.records import Record
from pytest_modelsel.reports import recording
from pytest_modelsel.reports.data.detail import detail_of_claims
from pytest_modelsel.reports.data.facts import page_facts
from pytest_modelsel.studies import suggesting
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
        asks_usual = options.save or options.compare or options.suggest
        setup = Setup(
            as_method(method, settings),
            settings,
            noted=page_facts if options.html else usual_facts if asks_usual else lambda _: (),
            asks_again=shared or asks_usual,
            progress=lambda claims: progress_line(running().item, claims),
        )
        self.experiment = Experiment(setup, designs)
        self._plain = Standalone(self.experiment)
        self._estimates: recording.Estimates | None = None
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
                record = recording.with_suggestions(record, self.experiment, claims)
            if self._options.html:
                record = replace(record, detail=detail_of_claims(self.experiment, record, trials))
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
        start = time.perf_counter()
        with self._explained():
            record = recording.first_suggestions(self.experiment, bool(self._options.html))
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

    def _note_estimates(self, simulation: Simulation, found: list[Series], is_table: bool) -> None:
        """Have the estimates reported when the test ends, unless the study gets claims."""
        unclaimed = self._running().unclaimed
        if self not in unclaimed:
            for_page = bool(self._options.html)
            self._estimates = recording.Estimates(self.experiment, simulation, for_page)
            unclaimed[self] = self._estimates.record
        if self._estimates and unclaimed[self]:
            self._estimates.add(found, is_table)

    def _replayed(self) -> Simulation:
        return recording.simulation_to_replay(self.experiment, self._options.design)

    def _replay(
        self, simulation: Simulation, measures: Sequence[Quantity], tolerant: bool
    ) -> Record:
        test, r = self._running(), self._options.replay or 0
        test.replayed = False  # what the method raises now must fail the test
        record, error = recording.replay(self.experiment, simulation, r, measures, tolerant)
        test.replayed, test.postponed = True, test.postponed or error
        return test.add(record)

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
