"""The test that is running, and what its studies have said so far."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pytest

from pytest_modelsel.baselines.store import store_of
from pytest_modelsel.display import text
from pytest_modelsel.plugin import commands, junit, marks
from pytest_modelsel.plugin.failure import ClaimFailure
from pytest_modelsel.plugin.options import Options
from pytest_modelsel.records import Record


class RunningTest:
    """One run of one test that uses the plugin.

    Attributes
    ----------
    host : PytestHost or None
        That of the marker's study, once something has needed it.
    postponed : Exception or None
        What a replayed method raised, where the test had to go on to its other studies.
    unclaimed : dict
        For each study that has only been asked for estimates, a function that gives its record.
    """

    def __init__(self, item: Any, options: Options) -> None:
        self.item, self.options, self.name = item, options, commands.name_in_file(item)
        self.store = store_of(item.path, self.name)
        self.host: Any = None
        self.replayed = self.body_ended = False
        self.postponed: Exception | None = None
        self.unclaimed: dict[object, Callable[[], Record] | None] = {}
        self._drifted: list[Record] = []
        self._unsent: list[Record] = []
        self._failed = self._ran_whole = False
        junit.clear_properties(item)  # a rerun must not repeat those of the run before it

    @property
    def marked(self) -> marks.Marked | None:
        """The test's markers, to which a fixture or the body may still add."""
        return marks.read(self.item)

    def stamp(self, record: Record) -> Record:
        """The record, with this test's id and the command that reruns it."""
        options = self.options
        return replace(
            record,
            test=f"{self.item.nodeid.partition('::')[0]}::{self.name}",
            command=commands.rerun(self.item),
            pins_seed="seed" in options.command_line or options.random_seed is not None,
        )

    def add(self, record: Record) -> Record:
        """Take a record into the summary."""
        record = self.stamp(record)
        self._unsent.append(record)
        self._drifted += [record] * record.drifted
        junit.add_properties(self.item, record)
        return record

    def add_unclaimed(self) -> None:
        """Take in the studies that were given no claim."""
        makers, self.unclaimed = filter(None, self.unclaimed.values()), {}
        for make in makers:
            self.add(make())

    def require_no_drift(self) -> None:
        """Fail for a drift, even if the test looked at its report."""
        drifted, self._drifted = self._drifted, []
        if drifted:
            tables = (line for record in drifted for line in text.table(record))
            raise ClaimFailure("\n".join(["A measure has drifted.", *tables]))

    def forget_drifts(self) -> None:
        """The test has had its outcome, so the drifts so far can no longer fail it."""
        self._drifted = []

    def parcel(self, report: pytest.TestReport) -> dict[str, Any]:
        """What travels to the controller on this report, in built-in types alone."""
        records, self._unsent = self._unsent, []
        self._failed |= report.failed
        self._ran_whole |= report.when == "call" and report.passed
        parcel: dict[str, Any] = {"records": [record.to_dict() for record in records]}
        if report.when == "teardown" and (baselines := self.store.text(self._ran_whole)):
            parcel["baseline"] = {
                "path": str(self.store.path),
                "text": None if self._failed else baselines,
                "reps": self.store.saved_reps,
            }
        return parcel
