"""Collecting the records of a run on the controller, and writing them out."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_modelsel.plugin.options import Options
from pytest_modelsel.records import Failure, Record, Run
from pytest_modelsel.writing import replace_file

if TYPE_CHECKING:
    from pytest_modelsel.reports.page import Page

_COLOURS = {"pass": "green", "fail": "red", "undecided": "yellow"}

_LONGEST_ERROR = 4000

_BROKEN_OFF = (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR)


@dataclass
class _Result:
    """What has arrived of one test. It has `records` once it has ended."""

    order: list[Any] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    reason: str = ""
    parcels: list[dict[str, Any]] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)


class Summary:
    """The terminal summary, the report files and the baselines."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._results: dict[str, _Result] = {}
        self._failed_elsewhere: set[str] = set()
        self._unwritten: dict[Path, str] = {}
        self._page: Page | None = None
        self._interrupted = False

    def pytest_report_header(self) -> list[str]:
        seed = self._options.random_seed
        return [] if seed is None else [f"modelsel: random seed {seed}"]

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["modelsel_seed"] = self._options.random_seed

    def pytest_sessionstart(self) -> None:
        self._write_reports(finished=False)  # or an earlier run's could be taken for this one's

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if hasattr(report, "modelsel"):
            self._results[report.nodeid] = _Result(
                ["", 0, [], report.nodeid], errors=[_error(report)]
            )
        elif report.failed:
            self._failed_elsewhere.add(report.nodeid)

    # Only a test's last run counts. In a rerun, subtests report before the setup does.
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._results.pop(nodeid, None)
        self._failed_elsewhere.discard(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        parcel = getattr(report, "modelsel", None)
        if parcel is None and report.nodeid not in self._results:
            if report.failed:
                self._failed_elsewhere.add(report.nodeid)
            return
        result = self._results.setdefault(report.nodeid, _Result())
        if parcel:
            result.order = parcel["order"]
            result.parcels.append(parcel)
        if report.failed:
            result.errors.append(_error(report))
        if hasattr(report, "wasxfail"):
            result.reason = report.wasxfail.removeprefix("reason: ")
        elif report.skipped:
            result.reason = "it was skipped"
        if report.when not in ("setup", "call"):  # the teardown, or the death of an xdist worker
            self._end(result)
            self._write_reports(finished=False)

    def pytest_keyboard_interrupt(self) -> None:
        self._interrupted = True  # by pytest.exit too, whose code may be 0

    # First, since the JUnit file is written in this hook too.
    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        for result in self._results.values():
            self._end(result)
        stopped = self._interrupted or session.shouldfail or session.exitstatus in _BROKEN_OFF
        self._write_reports(finished=not stopped)
        if self._results:
            from pytest_modelsel.plugin import junit

            junit.add_to_suite(session.config, self._run().records)
        if self._unwritten and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        paths = [path for path in (self._options.json, self._options.html) if path]
        if not (self._results or paths):
            return
        from pytest_modelsel.display import text

        writer, run = config.get_terminal_writer(), self._run()
        records = [record for record in run.records if not record.only_estimates]
        if not (records or run.failures or paths):
            return

        def paint(word: str, outcome: str) -> str:
            return writer.markup(word, bold=True, **{_COLOURS[outcome]: True})

        terminalreporter.section("modelsel")
        width, test = max(writer.fullwidth, 60), None
        for record in records:
            if record.test != test:
                if test is not None:
                    writer.line()
                writer.line(text.printable(test := record.test), bold=True)
            # One at a time, since a line that the terminal cannot encode is escaped as a whole.
            for line in text.table(record, width, paint):
                writer.line(line)
        for line in text.other_failures(run, width):
            writer.line(line, red=True)
        for path in paths:
            if path not in self._unwritten:
                writer.line(f"wrote {path}")
        for path, error in self._unwritten.items():
            writer.line(f"could not write {path}: {error}. Fix that, and run again.", red=True)
        if run.failures or any(record.verdicts for record in records):
            writer.line(text.totals(run))

    def _end(self, result: _Result) -> None:
        """Make the records of a test that has ended, and write its baseline."""
        parcels, result.parcels = result.parcels, []
        for parcel in parcels:
            result.records += [
                replace(Record.from_dict(each), expected=not result.errors, reason=result.reason)
                for each in parcel.get("records", ())
            ]
            baseline = parcel.get("baseline")
            if not (baseline and result.records):
                continue
            notes = result.records[-1].notes
            if baseline["text"] is None:
                notes.append("the baseline was left as it was, since the test failed")
            elif self._write(Path(baseline["path"]), baseline["text"]):
                notes.append(f"saved a baseline of {baseline['reps']} replications")

    def _run(self, finished: bool = True) -> Run:
        """In the order of the source, whatever order the tests ran in."""
        results = sorted(self._results.items(), key=lambda entry: entry[1].order)
        return Run(
            [record for _, result in results for record in result.records],
            [Failure(test, "\n".join(result.errors)) for test, result in results if result.errors],
            finished,
            len(self._failed_elsewhere),
        )

    def _write_reports(self, finished: bool) -> None:
        """Write all that has ended so far, since the run may be killed at any time."""
        if path := self._options.json:
            from pytest_modelsel.reports.json_report import json_report

            self._write(path, json_report(self._run(finished)))
        if path := self._options.html:
            from pytest_modelsel.reports.page import Page

            self._page = self._page or Page()
            self._write(path, self._page.html(self._run(finished)))

    def _write(self, path: Path, text: str) -> bool:
        self._unwritten.pop(path, None)
        try:
            replace_file(path, text)
        except OSError as error:
            self._unwritten[path] = str(error)
        return path not in self._unwritten


def _error(report: pytest.TestReport | pytest.CollectReport) -> str:
    """The exception's own words; of a failure without one, the end of what pytest prints."""
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is None:
        # Not longreprtext, which under xdist begins with a line about the worker.
        return str(report.longrepr).strip()[-_LONGEST_ERROR:]
    message = re.sub(r" at 0x[0-9a-fA-F]+", "", crash.message)  # so that equal runs read alike
    return message[:_LONGEST_ERROR].removeprefix("Failed: ")
