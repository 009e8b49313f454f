"""The test that is running, and what its studies have said so far."""

import re
import shlex
from dataclasses import replace
from functools import cached_property
from typing import Any

import pytest

from pytest_modelsel.display import text
from pytest_modelsel.plugin import marks
from pytest_modelsel.plugin.failure import ClaimFailure
from pytest_modelsel.plugin.options import Options
from pytest_modelsel.plugin.shelf import Shelf
from pytest_modelsel.records import Record
from pytest_modelsel.studies.report import Report

PROPERTY = "modelsel: "


class Current:
    """One run of one test."""

    def __init__(self, item: Any, options: Options) -> None:
        self.item, self.options = item, options
        #: The marker's study, once something has needed it.
        self.study: Any = None
        self.replayed = self.body_ended = False
        #: What a replayed method raised, where the test had to go on to its other studies.
        self.postponed: Exception | None = None
        self.shelf = Shelf(item.path, self.name)
        self._reports: list[Report] = []
        self._unsent: list[Record] = []
        # A rerun must not repeat the properties of the run before it.
        item.user_properties[:] = [
            entry for entry in item.user_properties if not str(entry[0]).startswith(PROPERTY)
        ]

    @property
    def marked(self) -> marks.Marked | None:
        """The test's markers, to which a fixture or the body may still add."""
        return marks.read(self.item)

    @cached_property
    def name(self) -> str:
        """The test's id within its file, without the group that xdist may append."""
        chain = self.item.listchain()
        start = chain.index(self.item.getparent(pytest.File)) + 1
        return "::".join(node.name for node in chain[start:])

    def stamp(self, record: Record) -> Record:
        """The record, with this test's id and the command that reruns it."""
        path, here = self.item.path, self.item.config.invocation_params.dir
        test = f"{self.item.nodeid.partition('::')[0]}::{self.name}"
        path = path.relative_to(here) if path.is_relative_to(here) else path
        target = f"{path.as_posix()}::{self.name}"
        # Double quotes work in every shell, but some characters stay live inside them.
        quoted = shlex.quote(target) if re.search(r'["$`\\!]', target) else f'"{target}"'
        pins_seed = "seed" in self.options.command_line or self.options.random_seed is not None
        return replace(record, test=test, command=f"pytest {quoted}", pins_seed=pins_seed)

    def add(self, record: Record) -> Report:
        """Take a record into the summary, and keep an eye on its report."""
        record = self.stamp(record)
        self._unsent.append(record)
        self._reports.append(Report(record))
        for v in record.verdicts:
            bounds = text.pair(v.lower, v.upper)
            value = f"{v.outcome.upper()}: {text.figure(v.estimate)} {bounds}, {v.reps} reps"
            self.item.user_properties.append((PROPERTY + text.printable(v.claim), value))
        return self._reports[-1]

    def tables(self) -> str:
        """The tables of the reports that did not pass."""
        return "\n".join(str(report) for report in self._reports if not report.record.passed)

    def require_heeded(self) -> None:
        """Fail for a report that did not pass and was never looked at, and for any drift."""
        reports, self._reports = self._reports, []
        if missed := [r for r in reports if not (r.looked_at or r.record.passed)]:
            cause = "A report did not pass, and the test never looked at it."
            raise ClaimFailure(
                "\n".join([cause, "Write: assert study.shows(...)", *map(str, missed)])
            )
        if drifted := [r for r in reports if r.record.drifted]:
            raise ClaimFailure("\n".join(["A measure has drifted.", *map(str, drifted)]))

    def forget_reports(self) -> None:
        """Stop watching the reports so far: the test has had its outcome."""
        self._reports = []

    def parcel(self, report: pytest.TestReport) -> dict[str, Any] | None:
        """What travels to the controller on this report, in built-in types alone."""
        records, self._unsent = self._unsent, []
        if not records:
            return None
        indices = list(getattr(getattr(self.item, "callspec", None), "indices", {}).values())
        parcel: dict[str, Any] = {
            "records": [record.to_dict() for record in records],
            "order": [str(self.item.path), self.item.location[1] or 0, indices, self.name],
        }
        if baselines := self.shelf.text(whole=report.when == "call" and report.passed):
            parcel["baseline"] = [str(self.shelf.path), baselines]
        return parcel
