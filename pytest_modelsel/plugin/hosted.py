"""A study inside pytest: it follows the run's options, and reports to the running test."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NoReturn, TypeVar

import pytest

from pytest_modelsel.baselines import comparison as baselines
from pytest_modelsel.baselines.files import Baseline
from pytest_modelsel.designs.design import Design
from pytest_modelsel.engine.replication import Replication, Task
from pytest_modelsel.engine.runs import Runs
from pytest_modelsel.errors import ModelselError, interrupts
from pytest_modelsel.measures.measure import Claim, Measure
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.plugin.current import Current
from pytest_modelsel.plugin.progress import ProgressLine
from pytest_modelsel.records import Record
from pytest_modelsel.studies import suggesting
from pytest_modelsel.studies.replaying import narrate
from pytest_modelsel.studies.report import Report
from pytest_modelsel.studies.series import Series, feed
from pytest_modelsel.studies.study import Study, check_claims, check_options

T = TypeVar("T")


@dataclass(frozen=True)
class _Replayed(Task):
    """A task whose first replication is the one to replay."""

    first: int

    def run(self, replication: int, facts: Sequence[Fact]) -> Replication:
        return super().run(self.first + replication, facts)


class _ReplayReport(Report):
    """Lets a body go on to its next study, but lets no test that looks at it pass."""

    def __init__(self, record: Record, current: Callable[[], Current]) -> None:
        super().__init__(record)
        self._current = current

    @property
    def verdicts(self) -> NoReturn:
        pytest.skip("one replayed replication gives no verdicts")

    def __bool__(self) -> bool:
        self._current().replayed = True
        return True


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
            from pytest_modelsel.reports.detail import facts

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
        if self._options.replay is None:
            return self._watched(0, partial(super().survey, measures, *args, **keywords))
        # The body goes on to its claims, with estimates from the one replication.
        task = self.runs().task
        self._replay({task: list(measures) * (len(measures) == 1)}, tolerant=False)
        alone = Runs(_Replayed(task.method, task.design, task.seed, self._options.replay), jobs=1)
        series = [Series(measure, alone, tolerant=True, optional=True) for measure in measures]
        feed(series, 1)
        return series

    def replay(self, r: int) -> Any:
        self.asked = True
        return super().replay(r)

    @property
    def asker(self) -> object:
        return self._current()

    def _replay_claims(self, claims: Sequence[Claim]) -> Report:
        # The replay command gives the baseline's seed, so the baseline itself is not needed.
        check_claims(claims)
        tolerant = self.tolerates(claims)
        tasks = {self.runs().task: [claim.measure for claim in claims]}
        rivals: dict[int, Task] = {}
        for claim in claims:
            if claim.yardstick is not None and (rival := claim.yardstick.method) is not None:
                task = rivals.setdefault(id(rival), self.task_of(rival))
                tasks.setdefault(task, []).append(claim.measure)
        return _ReplayReport(self._replay(tasks, tolerant), self._current)

    def _replay(self, tasks: dict[Task, list[Measure]], tolerant: bool) -> Record:
        """Tell the run's one replication of each task."""
        current, r = self._current(), self._options.replay or 0
        current.replayed = False  # what the method raises now must fail the test
        notes = []
        for task, measures in tasks.items():
            try:
                notes += narrate(task, r, measures)
            except Exception as error:
                if interrupts(error) or not tolerant:
                    raise
                current.postponed = current.postponed or error
        current.replayed = True
        return current.add(replace(self.record(1), notes=notes)).record

    def _record(self, claims: Sequence[Claim]) -> Record:
        options, current, start = self._options, self._current(), time.perf_counter()
        shelf = current.shelf
        check_claims(claims)
        shelf.enrol(self, claims)
        notes: list[str] = []

        @cache
        def baseline() -> Baseline:
            if options.save:
                return baselines.take(self, claims)
            stored = shelf.stored(self)
            baselines.require_match(stored, self.design)
            if stored.method != self.method.label:
                notes.append(f"the baseline was saved for {stored.method}")
            return stored

        def saved(measure: Measure) -> tuple[int, Sequence[float]]:
            return baselines.saved_values(baseline(), measure)

        for claim in claims if options.compare else ():  # before any fit
            saved(claim.measure)
        record = self.judge(claims, saved, trace=options.html is not None)
        record.notes.extend(notes)
        if options.save:
            shelf.save(self, baseline())
            record.notes.append(f"saved a baseline of {baseline().reps} replications")
        if options.compare:
            risk = shelf.drift_risk(self.settings.risk, last=current.body_ended)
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
            from pytest_modelsel.reports.detail import detail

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
