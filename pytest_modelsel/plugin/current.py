"""The test that is running, and what its studies have said so far."""

import re
import shlex
from dataclasses import replace
from functools import cached_property
from typing import Any

import pytest

from pytest_modelsel.errors import BaselineError
from pytest_modelsel.plugin.failure import ClaimFailure
from pytest_modelsel.plugin.marks import Marked
from pytest_modelsel.plugin.options import Options
from pytest_modelsel.records import Record
from pytest_modelsel.reports import text
from pytest_modelsel.studies import baseline_files
from pytest_modelsel.studies.baseline_files import Baseline
from pytest_modelsel.studies.report import Report

PROPERTY = "modelsel: "


class Current:
    """One run of one test."""

    def __init__(self, item: Any, marked: Marked | None, options: Options) -> None:
        self.item, self.marked, self.options = item, marked, options
        #: The marker's study, once something has needed it.
        self.study: Any = None
        self.replayed = self.body_ended = False
        self._comparisons = 0
        self._reports: list[Report] = []
        self._unsent: list[Record] = []
        self._studies: list[object] = []
        self._saving: dict[int, Baseline] = {}
        # A rerun must not repeat the properties of the run before it.
        item.user_properties[:] = [
            entry for entry in item.user_properties if not str(entry[0]).startswith(PROPERTY)
        ]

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
            bounds = text.interval(v.lower, v.upper)
            value = f"{v.outcome.upper()}: {text.figure(v.estimate)} {bounds}, {v.reps} reps"
            self.item.user_properties.append((PROPERTY + text.printable(v.claim), value))
        return self._reports[-1]

    def tables(self) -> str:
        """The tables of the reports that did not pass."""
        return "\n".join(str(report) for report in self._reports if not report.record.passed)

    def require_looked_at(self) -> None:
        """Fail if a report did not pass, and nothing ever asked whether it had."""
        missed = [r for r in self._reports if not (r.looked_at or r.record.passed)]
        self.forget_reports()
        if missed:
            tables = "\n".join(map(str, missed))
            raise ClaimFailure(
                "A report did not pass, and the test never looked at it.\n"
                f"Write: assert study.shows(...)\n{tables}"
            )

    def forget_reports(self) -> None:
        """Stop watching the reports so far: the test has had its outcome."""
        self._reports = []

    def baseline(self, study: object) -> Baseline:
        """The stored baseline of a study, known by its place among those of this test."""
        stored, place = self._stored, self.place(study)
        if place >= len(stored):
            raise BaselineError(
                f"The baseline {self._path} was saved before the test had study number "
                f"{place + 1}.",
                baseline_files.RESAVE,
            )
        return stored[place]

    def drift_risk(self, risk: float) -> float:
        """The share of the test's risk for its next comparison with the baseline.

        A marker alone makes one comparison. A body may make any number, so the k-th gets
        1 / (k (k + 1)) of the risk, and these shares add up to 1.
        """
        self._comparisons += 1
        alone = self._comparisons == 1 and self.body_ended
        return risk if alone else risk / (self._comparisons * (self._comparisons + 1))

    def save(self, study: object, baseline: Baseline) -> None:
        """Have a study's baseline written when the test ends, with any that it gave earlier."""
        earlier = self._saving.get(self.place(study), baseline)
        self._saving[self.place(study)] = replace(baseline, values=earlier.values | baseline.values)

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
        if self._saving:
            whole = report.when == "call" and report.passed
            baselines = list(self._saving.values()) if whole else self._with_unreached()
            parcel["baseline"] = [str(self._path), baseline_files.dumps(self.name, baselines)]
        return parcel

    def _with_unreached(self) -> list[Baseline]:
        """The new baselines, and whatever is stored that a test cut short did not get to."""
        try:
            baselines = dict(enumerate(self._stored))
        except BaselineError:
            baselines = {}
        for place, new in self._saving.items():
            old = baselines.get(place, new)
            same_data = (old.fingerprint, old.data) == (new.fingerprint, new.data)
            baselines[place] = replace(new, values=old.values | new.values) if same_data else new
        return [baselines[place] for place in sorted(baselines)]

    def place(self, study: object) -> int:
        """A study's number among those that this test has put claims to."""
        if not any(study is other for other in self._studies):
            self._studies.append(study)
        return next(k for k, other in enumerate(self._studies) if other is study)

    @cached_property
    def _path(self) -> Any:
        return baseline_files.location(self.item.path, self.name)

    @cached_property
    def _stored(self) -> list[Baseline]:
        return baseline_files.load(self._path)
