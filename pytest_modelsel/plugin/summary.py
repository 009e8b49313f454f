"""Collecting the records of a run on the controller, and writing them out."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_modelsel.plugin.options import Options

if TYPE_CHECKING:
    from pytest_modelsel.records import Record

_COLOURS = {"pass": "green", "fail": "red", "undecided": "yellow"}


class Summary:
    """The terminal summary, the report files and the baselines."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._parcels: dict[str, list[dict[str, Any]]] = {}
        self._unexpected: set[str] = set()
        self._written: list[str] = []
        self._unwritten: list[str] = []

    def pytest_report_header(self) -> list[str]:
        seed = self._options.random_seed
        return [] if seed is None else [f"modelsel: random seed {seed}"]

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["modelsel_seed"] = self._options.random_seed

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "setup":  # only a test's last run counts
            self._parcels.pop(report.nodeid, None)
            self._unexpected.discard(report.nodeid)
        if not (report.passed or hasattr(report, "wasxfail")):
            self._unexpected.add(report.nodeid)
        if parcel := getattr(report, "modelsel", None):
            self._parcels.setdefault(report.nodeid, []).append(parcel)
            if "baseline" in parcel:
                from pytest_modelsel.baselines.files import write

                path, text = parcel["baseline"]
                self._write(Path(path), text, write)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if path := self._options.json:
            from pytest_modelsel.reports.json_report import json_report

            self._report(path, json_report(self._records()))
        if path := self._options.html:
            from pytest_modelsel.reports.page import page

            self._report(path, page(self._records()))
        if self._unwritten and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        if not (self._parcels or self._written or self._unwritten):
            return
        from pytest_modelsel.display import text

        writer, records = config.get_terminal_writer(), self._records()

        def paint(word: str, outcome: str) -> str:
            return writer.markup(word, bold=True, **{_COLOURS[outcome]: True})

        terminalreporter.section("modelsel")
        test = None
        for record in records:
            if record.test != test:
                if test is not None:
                    writer.line()
                writer.line(text.printable(test := record.test), bold=True)
            writer.line("\n".join(text.table(record, max(writer.fullwidth, 60), paint)))
        if any(record.verdicts for record in records):
            writer.line(text.totals(records))
        for line in self._written:
            writer.line(line)
        for line in self._unwritten:
            writer.line(line, red=True)

    def _records(self) -> "list[Record]":
        """In the order of the source, whatever order the tests ran in."""
        from pytest_modelsel.records import Record

        return [
            Record.from_dict(fields | {"expected": test not in self._unexpected})
            for test in sorted(self._parcels, key=lambda test: self._parcels[test][0]["order"])
            for parcel in self._parcels[test]
            for fields in parcel["records"]
        ]

    def _report(self, path: Path, text: str) -> None:
        if self._write(path, text, lambda path, text: path.write_text(text, encoding="utf-8")):
            self._written.append(f"wrote {path}")

    def _write(self, path: Path, text: str, write: Callable[[Path, str], object]) -> bool:
        try:
            write(path, text)
        except OSError as error:
            self._unwritten.append(f"could not write {path}: {error}. Mend that, and run again.")
            return False
        return True
