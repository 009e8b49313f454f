"""A study inside pytest: it follows the run's options, and reports to the running test."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import pytest

from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import ModelselError
from pytest_modelsel.measures.measure import Claim, Measure
from pytest_modelsel.plugin.current import Current
from pytest_modelsel.plugin.progress import ProgressLine
from pytest_modelsel.records import Record
from pytest_modelsel.studies import baselines, suggesting
from pytest_modelsel.studies.baseline_files import Baseline
from pytest_modelsel.studies.replaying import narrate
from pytest_modelsel.studies.replication import Task
from pytest_modelsel.studies.report import Report
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.study import Study, check_claims, check_options

T = TypeVar("T")


class HostedStudy(Study):
    """A `Study` that may outlive one test, and so asks each time which test is running."""

    def __init__(
        self, current: Callable[[], Current], method: Any, design: Design, own: dict[str, Any]
    ) -> None:
        check_options(own)
        self._current, self._options = current, current().options
        #: Whether anything was ever asked of the study.
        self.asked = False
        super().__init__(method, design, **self._options.settings(own))
        if self._options.html:
            from pytest_modelsel.studies.detail import facts

            self.for_report = facts(design)

    def shows(self, *claims: Claim) -> Report:
        __tracebackhide__ = True
        self.asked = True
        if self._options.replay is not None:
            return self._replay_claims(claims)
        return self._current().add(self._watched(len(claims), partial(self._record, claims)))

    def suggest(self) -> None:
        """Report suggestions for a study that has no claims yet."""
        record = self.record(self.settings.reps or suggesting.PILOT_REPS)
        self._current().add(self._finished(record, (), time.perf_counter()))

    def survey(self, measures: Sequence[Measure], *args: Any, **keywords: Any) -> list[Series]:
        __tracebackhide__ = True
        self.asked = True
        if self._options.replay is not None:
            self.replay_tasks({self.runs().task: list(measures) * (len(measures) == 1)})
            pytest.skip(f"replayed replication {self._options.replay} alone")
        return self._watched(0, partial(super().survey, measures, *args, **keywords))

    def replay(self, r: int) -> Any:
        self.asked = True
        return super().replay(r)

    def replay_tasks(self, tasks: dict[Task, list[Measure]]) -> Report:
        """Tell the run's one replication of each task, in a report that nothing is wrong with."""
        current, r = self._current(), self._options.replay or 0
        current.replayed = False  # what the method raises now must fail the test
        notes = [line for task, measures in tasks.items() for line in narrate(task, r, measures)]
        current.replayed = True
        return current.add(replace(self.record(1), notes=notes))

    def _replay_claims(self, claims: Sequence[Claim]) -> Report:
        # The replay command gives the baseline's seed, so the baseline itself is not needed.
        stand_in = self.settings.seed, [0.0] * self.settings.max_reps
        tasks: dict[Task, list[Measure]] = {}
        for trial in self.trials(claims, lambda measure: stand_in):
            for series in filter(None, (trial.own, trial.other)):
                tasks.setdefault(series.runs.task, []).append(series.measure)
        return self.replay_tasks(tasks)

    def _record(self, claims: Sequence[Claim]) -> Record:
        options, current, start = self._options, self._current(), time.perf_counter()
        check_claims(claims)
        current.place(self)

        @cache
        def baseline() -> Baseline:
            if options.save:
                return baselines.take(self, claims)
            stored = current.baseline(self)
            baselines.require_match(stored, self.design)
            return stored

        def saved(measure: Measure) -> tuple[int, Sequence[float]]:
            return baselines.saved_values(baseline(), measure)

        for claim in claims if options.compare else ():  # before any fit
            saved(claim.measure)
        record = self.judge(claims, saved, trace=options.html is not None)
        if options.save:
            current.save(self, baseline())
            record.notes.append(f"saved a baseline of {baseline().reps} replications")
        if options.compare:
            risk = current.drift_risk(self.settings.risk)
            record = replace(record, drifts=baselines.drifts(self, claims, baseline(), risk))
        if options.suggest:
            record.notes.extend(suggesting.looseness(self, claims, saved))
        return self._finished(record, claims, start)

    def _finished(self, record: Record, claims: Sequence[Claim], start: float) -> Record:
        if self._options.suggest:
            record = replace(record, suggestions=suggesting.suggest(self, claims))
            if not record.suggestions:
                record.notes.append("no claim is sure to pass within the replications allowed")
        if self._options.html:
            from pytest_modelsel.studies.detail import detail

            record = replace(record, detail=detail(self, record))
        return replace(record, seconds=time.perf_counter() - start)

    def _watched(self, claims: int, work: Callable[[], T]) -> T:
        """Show progress, and give an error this test's replay command in place of our frames."""
        __tracebackhide__ = True
        current, outer = self._current(), self.progress
        config = current.item.config
        line = ProgressLine(config, claims) if ProgressLine.wanted(config) else None
        if isinstance(outer, ProgressLine):
            outer.clear()
        self.progress = line
        try:
            return work()
        except ModelselError as error:
            if error.where:
                seed, r = error.where
                error.replay = current.stamp(self.record(0)).replay_command(r, seed)
            raise error.with_traceback(None) from None
        finally:
            self.progress = outer
            if line:
                line.clear()
