"""The hooks around each test. A test that uses no study costs next to nothing here."""

import functools
import gc
import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pytest

from pytest_modelsel import usage
from pytest_modelsel.plugin import slips
from pytest_modelsel.plugin.options import Options

if TYPE_CHECKING:
    from pytest_modelsel.plugin.running_test import RunningTest

_FIXTURES = frozenset(
    {"modelsel", "modelsel_study", "modelsel_design", "modelsel_data", "modelsel_datasets"}
)


class Running:
    """Knows which test is running, and judges its claims when its body has ended."""

    def __init__(self, options: Options) -> None:
        self.options = options
        #: How many fixtures that outlive one test are being set up.
        self.shared_setups = 0
        self._item: pytest.Item | None = None
        self._test: RunningTest | None = None
        self._usage = usage.Usage()
        self._module_reports: dict[Path, list[Any]] = {}
        usage.active.append(self._usage)

    def test(self) -> "RunningTest":
        """The state of the running test, made when it is first needed."""
        if self._test is None:
            from pytest_modelsel.plugin.running_test import RunningTest

            assert self._item is not None
            self._test = RunningTest(self._item, self.options)
        return self._test

    def pytest_unconfigure(self) -> None:
        usage.active.remove(self._usage)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        used = self._renew_usage()
        report = yield
        if not isinstance(collector, pytest.File):
            return report
        if used.reports:  # the file's tests may still look at them
            self._module_reports[collector.path] = used.reports
        if report.passed and (message := slips.discarded(used)):
            report.outcome, report.longrepr, report.result = "failed", message, []
        if report.failed and slips.mentioned_in(collector.path):
            report.modelsel = {}  # type: ignore[attr-defined]
            if "TypeError" in report.longreprtext and (
                hint := slips.explain_swallowed(collector.path)
            ):
                report.longrepr = f"{report.longreprtext}\n{hint}"
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        self._item, self._test = item, None
        self._renew_usage()
        yield
        if self._module_reports and (reports := self._module_reports.pop(item.path, None)):
            file = next(node for node in item.listchain() if isinstance(node, pytest.File))
            file.addfinalizer(functools.partial(slips.require_heeded, reports))

    # After pytest has begun to capture, and before a fixture such as capsys takes over.
    @pytest.hookimpl(specname="pytest_runtest_setup", tryfirst=True)
    def pytest_runtest_setup_output(self, item: pytest.Item) -> None:
        if item.config.getoption("capture", "no") in ("fd", "sys"):  # else all output is wanted
            files = [getattr(stream, "buffer", None) for stream in (sys.stdout, sys.stderr)]
            self._usage.output = [f for f in files if f and f.readable() and f.seekable()]

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        __tracebackhide__ = True
        if request.scope == "function":
            return (yield)
        self.shared_setups += 1
        reports = self._usage.reports
        before = len(reports)
        try:
            return (yield)
        finally:
            self.shared_setups -= 1
            if made := reports[before:]:  # any of the tests that share them may look at them
                del reports[before:]
                request.addfinalizer(functools.partial(slips.require_heeded, made))

    # pytest_pyfunc_call would never be called for a unittest.TestCase.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        slips.refuse_misspelt(item)
        if item.get_closest_marker(usage.MARKER):
            slips.refuse_async(item)
            self._step("check")
        if self._is_named(item) and _is_unittest(item):
            yield from self._inside_body(item)
            return
        try:
            yield
        except AssertionError as error:
            self._annotate(error)
        self._conclude(item)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        __tracebackhide__ = True
        # What the test left unheeded has failed it, or did not matter since it had failed.
        self._usage.reports.clear()
        if self._test:
            self._test.forget_drifts()
            self._test.add_unclaimed()
        yield
        slips.require_heeded(self._usage.reports)
        if self._test:
            self._test.require_no_drift()

    # First, so as to see the outcome that xfail and the other plugins leave.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._test or self._usage.used or self._is_named(item):
            parcel = self._test.parcel(report) if self._test else {}
            indices = list(getattr(getattr(item, "callspec", None), "indices", {}).values())
            order = [str(item.path), item.location[1] or 0, indices, item.name]
            report.modelsel = parcel | {"order": order}  # type: ignore[attr-defined]
        return report

    def _is_named(self, item: pytest.Item) -> bool:
        """Whether the test has our marker or one of our fixtures."""
        has_fixture = not _FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))
        return has_fixture or item.get_closest_marker(usage.MARKER) is not None

    def _inside_body(self, item: Any) -> Generator[None, None, None]:
        """Conclude before unittest takes the outcome, which `expectedFailure` goes by."""
        __tracebackhide__ = True
        body = item.obj

        @functools.wraps(body)
        def concluded(*args: Any, **keywords: Any) -> None:
            __tracebackhide__ = True
            try:
                body(*args, **keywords)
            except AssertionError as error:
                self._annotate(error)
            self._conclude(item)

        item.obj = concluded
        try:
            yield
        finally:
            item.obj = body

    def _annotate(self, error: AssertionError) -> None:
        """Raise the body's failure with its tables, unless one replayed replication caused it."""
        __tracebackhide__ = True
        if self._test and self._test.replayed:
            return
        if tables := [str(report) for report in self._usage.reports if not report.record.passed]:
            error.add_note("\n".join(tables))
        raise error

    def _conclude(self, item: pytest.Item) -> None:
        __tracebackhide__ = True
        if self._test or item.get_closest_marker(usage.MARKER):
            self._step("conclude")
        if isinstance(item, pytest.DoctestItem):  # it looks at a report by printing it
            return
        slips.require_heeded(self._usage.reports)
        if self._usage.unread:
            gc.collect()  # a traceback in a cycle may still hold the variables of the test's body
        if message := slips.discarded(self._usage):
            pytest.fail(message, pytrace=False)

    def _step(self, step: Literal["check", "conclude"]) -> None:
        from pytest_modelsel.errors import ModelselError
        from pytest_modelsel.plugin import marked

        try:
            getattr(marked, step)(self.test)
        except ModelselError as error:
            # A marker has no line of the user's to point at, so a traceback would be noise.
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def _renew_usage(self) -> usage.Usage:
        place = usage.active.index(self._usage)
        self._usage = usage.active[place] = usage.Usage()
        return self._usage


def _is_unittest(item: pytest.Item) -> bool:
    unittest = sys.modules.get("unittest")
    return unittest is not None and isinstance(getattr(item, "instance", None), unittest.TestCase)
