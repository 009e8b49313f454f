"""The pytest plugin: its hooks and fixtures. It imports no NumPy until a test needs a study."""

from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any

import pytest

from pytest_modelsel.plugin import marks, options
from pytest_modelsel.plugin.running import Running
from pytest_modelsel.plugin.summary import Summary

if TYPE_CHECKING:
    from pytest_modelsel import Dataset, Design, Study

_RUNNING = pytest.StashKey[Running]()


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "modelsel(*claims, method=, design=, **study_options): run the method over replications "
        "of the design, and judge the claims.",
    )
    chosen = options.Options(config)
    config.stash[_RUNNING] = Running(chosen)
    config.pluginmanager.register(config.stash[_RUNNING])
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Summary(chosen))


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> None:
    marks.refuse_swallowed(collector, name, obj)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    crashed = report.failed and "TypeError" in report.longreprtext
    if crashed and (hint := marks.explain_swallowed(collector.path)):
        report.longrepr = f"{report.longreprtext}\n{hint}"
    return report


@pytest.fixture(scope="session")
def modelsel(pytestconfig: pytest.Config) -> "Callable[..., Study]":
    """``modelsel(method, design=None, **options)``: a study with the run's settings.

    Whatever it shows appears in the summary, and a report that did not pass fails the test if
    nothing looked at it.
    """
    from pytest_modelsel.plugin.hosted import HostedStudy
    from pytest_modelsel.plugin.marked import design_of, shared_design

    running = pytestconfig.stash[_RUNNING]

    def study(method: Any, design: "Design | None" = None, **options: Any) -> "Study":
        if design is None:
            design = (shared_design if running.shared_setups else design_of)(running.current())
        return HostedStudy(running.current, method, design, options)

    return study


@pytest.fixture
def modelsel_study(pytestconfig: pytest.Config) -> "Study":
    """The marked test's own study."""
    from pytest_modelsel.plugin.marked import study_of

    return study_of(pytestconfig.stash[_RUNNING].current, shared=True)


@pytest.fixture
def modelsel_design(request: pytest.FixtureRequest) -> "Design":
    """The marker's design, else ``binder()``. Override it in a conftest to change the default."""
    from pytest_modelsel.designs import binder

    marked = marks.read(request.node)
    design: Design | None = marked.keywords.get("design") if marked else None
    return binder() if design is None else design


@pytest.fixture
def modelsel_datasets(
    pytestconfig: pytest.Config, modelsel_design: "Design"
) -> "Sequence[Dataset]":
    """The design's seeded data sets, each drawn when it is asked for."""
    from pytest_modelsel.plugin.marked import datasets_of

    return datasets_of(pytestconfig.stash[_RUNNING].current())


@pytest.fixture
def modelsel_data(modelsel_datasets: "Sequence[Dataset]") -> "Dataset":
    """The design's first seeded data set."""
    return modelsel_datasets[0]
