"""The hooks around each test. A test that uses no study costs next to nothing here."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any, Literal

import pytest

from pytest_modelsel.plugin import marks
from pytest_modelsel.plugin.options import Options

if TYPE_CHECKING:
    from pytest_modelsel.plugin.current import Current


class Running:
    """Knows which test is running, and judges its claims when its body has ended."""

    def __init__(self, options: Options) -> None:
        self.options = options
        #: How many fixtures that outlive one test are being set up.
        self.shared_setups = 0
        self._item: pytest.Item | None = None
        self._current: Current | None = None

    def current(self) -> "Current":
        """The state of the running test, made when it is first needed."""
        if self._current is None:
            from pytest_modelsel.plugin.current import Current

            assert self._item is not None
            self._current = Current(self._item, self.options)
        return self._current

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        self._item, self._current = item, None
        yield

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, object, object]:
        __tracebackhide__ = True
        shared = fixturedef.scope != "function"
        self.shared_setups += shared
        try:
            return (yield)
        finally:
            self.shared_setups -= shared

    # pytest_pyfunc_call would never be called for a unittest.TestCase.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        marks.refuse_misspelt(item)
        if item.get_closest_marker(marks.NAME):
            marks.refuse_async(item)
            self._step("check")
        try:
            yield
        except AssertionError as error:
            if self._current is None or not self._current.replayed:
                if self._current and (tables := self._current.tables()):
                    error.add_note(tables)
                raise
        if getattr(item, "_excinfo", None):  # unittest has kept the body's failure or skip
            return
        if self._current or item.get_closest_marker(marks.NAME):
            self._step("conclude")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        __tracebackhide__ = True
        if self._current:
            self._current.forget_reports()
        yield
        if self._current:
            self._current.require_heeded()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._current and (parcel := self._current.parcel(report)):
            report.modelsel = parcel  # type: ignore[attr-defined]
        return report

    def _step(self, step: Literal["check", "conclude"]) -> None:
        from pytest_modelsel.errors import ModelselError
        from pytest_modelsel.plugin import marked

        try:
            getattr(marked, step)(self.current)
        except ModelselError as error:
            # A marker has no line of the user's to point at, so a traceback would be noise.
            raise pytest.fail.Exception(str(error), pytrace=False) from None
