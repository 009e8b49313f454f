"""What a test runner and a study know of each other: unused claims and reports, patches, output.

This module imports little, since the plugin needs it in every run.
"""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import Any, BinaryIO

MARKER = "modelsel"

#: The name under which the plugin registers its hooks.
PLUGIN = "modelsel-running"

#: For each of the runner's classes of patcher: from an instance to each object and key that it has
#: patched. A study under such a patch stays in this process, and reuses nothing.
PATCHERS: dict[type, Callable[[Any], Iterable[tuple[object, object]]]] = {}

_GUARD = "modelsel-guard"


class Usage:
    """What was done with the package during one test, or during the collection of one file.

    Attributes
    ----------
    discarded : list of str
        Where each claim was made that nothing used before it was thrown away.
    reports : list of Report
    unread : int
        How many of its claims nothing has used so far.
    output : list of files
        Where the runner collects what the test prints, if it does.
    """

    def __init__(self) -> None:
        self.used = False
        self.discarded: list[str] = []
        self.reports: list[Any] = []
        self.unread = 0
        self.output: list[BinaryIO] = []


#: The innermost is last: a test may run pytest itself.
active: list[Usage] = []


def current() -> Usage:
    """The usage to add to. Outside a test runner, nobody reads it."""
    usage = active[-1] if active else Usage()
    usage.used = True
    return usage


def caller() -> str:
    """The file and line from which the package was called."""
    frame = next(frame for package, frame in _stack() if package != "pytest_modelsel")
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def guard_markers() -> None:
    """If pytest is running without the plugin, make every marked test an error.

    Such a test would pass unjudged. No hook of ours is called then, so the run's configuration
    can only be found on the stack.
    """
    for package, frame in _stack():
        if package == "_pytest" and "config" in frame.f_code.co_varnames:
            plugins = getattr(frame.f_locals.get("config"), "pluginmanager", None)
            if plugins is None:
                continue
            if not (plugins.has_plugin(PLUGIN) or plugins.has_plugin(_GUARD)):
                plugins.register(_Guard(), _GUARD)
            return


def _stack() -> Iterator[tuple[str, FrameType]]:
    """Each frame, from the innermost outward, with the package that its code belongs to."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield str(frame.f_globals.get("__name__")).partition(".")[0], frame


class _Guard:
    def pytest_runtest_setup(self, item: Any) -> None:
        if item.get_closest_marker(MARKER) and not item.config.pluginmanager.has_plugin(PLUGIN):
            sys.modules["pytest"].fail(
                "The test has a modelsel marker, but the plugin is not loaded, so nothing would "
                "judge its claims.\nRun pytest with -p pytest_modelsel.plugin.",
                pytrace=False,
            )
