"""A study's progress: on a terminal a line that leaves nothing behind; in a log, a rare one."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TextIO

import pytest

_QUIET_SECONDS = 2.0
_EVERY_SECONDS = 0.2
_LOG_SECONDS = 30.0


@contextmanager
def progress_line(item: pytest.Item, claims: int) -> Iterator[Callable[[int, int], None]]:
    """Shows a study's replications and settled claims, once it is slow."""
    config = item.config
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    is_worker = hasattr(config, "workerinput")
    watched = bool(reporter and reporter.isatty) and not os.environ.get("CI") and not is_worker
    due, shown = time.monotonic() + (_QUIET_SECONDS if watched else _LOG_SECONDS), 0

    def draw(text: str) -> None:
        nonlocal shown
        writer = config.get_terminal_writer()
        # Backspaces return to where pytest left off, as long as the line does not wrap.
        room = writer.fullwidth - writer.width_of_current_line % writer.fullwidth - 1
        text = text[:room].ljust(shown)
        shown = len(text)
        _write(config, text + "\b" * len(text), sys.__stdout__)

    def progress(replications: int, settled: int) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + (_EVERY_SECONDS if watched else _LOG_SECONDS)
        text = f"{replications} replications" + (
            f", {settled}/{claims} claims settled" * (claims > 0)
        )
        if watched:
            draw(f" {text}")
        else:  # of an xdist worker's output, only the error stream reaches the log
            name = item.nodeid.encode("unicode_escape").decode()
            _write(
                config,
                f"\nmodelsel: {name}: {text}\n",
                sys.__stderr__ if is_worker else sys.__stdout__,
            )

    try:
        yield progress
    finally:
        if shown:
            draw("")


def _write(config: pytest.Config, text: str, stream: TextIO | None) -> None:
    capture = config.pluginmanager.get_plugin("capturemanager")
    with capture.global_and_fixture_disabled() if capture else nullcontext():
        print(text, end="", file=stream, flush=True)
