"""The pytest plugin: its hooks and fixtures. It imports no NumPy until a test needs a study."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import pytest

import pytest_modelsel.usage as usage  # "from pytest_modelsel" would load the public names
from pytest_modelsel.plugin import options, slips
from pytest_modelsel.plugin.running import Running

if TYPE_CHECKING:
    from pytest_modelsel.designs.design import Dataset
    from pytest_modelsel.plugin.summary import Summary
    from pytest_modelsel.studies.experiment import Designs
    from pytest_modelsel.studies.study import Study

_RUNNING = pytest.StashKey[Running]()


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "modelsel(*claims, method=, design=, **study_options): run the method over replications "
        "of the design, and judge the claims.",
    )
    usage.PATCHERS[pytest.MonkeyPatch] = _patched_by
    chosen = options.Options(config)
    config.stash[_RUNNING] = Running(chosen)
    config.pluginmanager.register(config.stash[_RUNNING], usage.PLUGIN)
    if hasattr(config, "workerinput"):
        return
    if chosen.json or chosen.html or chosen.random_seed is not None:
        _start_summary(config)
    else:
        config.pluginmanager.register(_SummaryWhenNeeded(config))


def _start_summary(config: pytest.Config) -> "Summary":
    from pytest_modelsel.plugin.summary import Summary

    summary = Summary(config.stash[_RUNNING].options)
    config.pluginmanager.register(summary)
    return summary


class _SummaryWhenNeeded:
    """Gives way to the summary at the first report that concerns the plugin."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if hasattr(report, "modelsel"):
            self._give_way().pytest_collectreport(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "modelsel"):
            self._give_way().pytest_runtest_logreport(report)

    def _give_way(self) -> "Summary":
        self._config.pluginmanager.unregister(self)
        return _start_summary(self._config)


def _patched_by(monkeypatch: pytest.MonkeyPatch) -> list[tuple[Any, Any]]:
    from pytest_modelsel.plugin.private import patched_by

    return patched_by(monkeypatch)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> None:
    slips.refuse_swallowed(collector, name, obj)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if wanted := config.option.modelsel_test:
        from pytest_modelsel.plugin.commands import key

        config.hook.pytest_deselected(items=[item for item in items if key(item) != wanted])
        items[:] = [item for item in items if key(item) == wanted]


@pytest.fixture(scope="session")
def modelsel(pytestconfig: pytest.Config) -> "Callable[..., Study]":
    """``modelsel(method, design=None, **options)``: a study with the run's settings.

    Whatever it shows appears in the summary, and a report that did not pass fails the test if
    nothing looked at it.
    """
    from pytest_modelsel.plugin.host import PytestHost
    from pytest_modelsel.plugin.marked import design_of, shared_design
    from pytest_modelsel.studies.study import hosted

    running = pytestconfig.stash[_RUNNING]

    def study(method: Any, design: "Designs | None" = None, **options: Any) -> "Study":
        if design is None:
            design = (shared_design if running.shared_setups else design_of)(running.test())
        return hosted(PytestHost(running.test, method, design, options))

    return study


@pytest.fixture
def modelsel_study(pytestconfig: pytest.Config) -> "Study":
    """The marked test's own study."""
    from pytest_modelsel.plugin.marked import host_of
    from pytest_modelsel.studies.study import hosted

    return hosted(host_of(pytestconfig.stash[_RUNNING].test, shared=True))


@pytest.fixture
def modelsel_design(request: pytest.FixtureRequest) -> "Designs":
    """The marker's design, else ``binder()``. Override it in a conftest to change the default."""
    from pytest_modelsel.designs import binder
    from pytest_modelsel.plugin import marks

    marked = marks.read(request.node)
    design: Designs | None = marked.keywords.get("design") if marked else None
    return binder() if design is None else design


@pytest.fixture
def modelsel_datasets(
    pytestconfig: pytest.Config, modelsel_design: "Designs"
) -> "Sequence[Dataset]":
    """The design's seeded data sets, each drawn when it is asked for."""
    from pytest_modelsel.plugin.marked import datasets_of

    return datasets_of(pytestconfig.stash[_RUNNING].test())


@pytest.fixture
def modelsel_data(modelsel_datasets: "Sequence[Dataset]") -> "Dataset":
    """The design's first seeded data set."""
    return modelsel_datasets[0]
