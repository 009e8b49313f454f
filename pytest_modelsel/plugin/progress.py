"""A line of progress on a terminal, which leaves nothing behind."""

import os
import sys
import time
from contextlib import nullcontext

import pytest

_QUIET_SECONDS = 2.0
_EVERY_SECONDS = 0.2


class ProgressLine:
    """Shows a study's replications and settled claims after the test's name, once it is slow."""

    def __init__(self, config: pytest.Config, claims: int) -> None:
        self._config, self._claims = config, claims
        self._due = time.monotonic() + _QUIET_SECONDS
        self._shown = 0

    @staticmethod
    def wanted(config: pytest.Config) -> bool:
        """Whether a person is watching this process's output."""
        reporter = config.pluginmanager.get_plugin("terminalreporter")
        watched = bool(reporter and reporter.isatty) and not os.environ.get("CI")
        return watched and not hasattr(config, "workerinput")

    def __call__(self, replications: int, unsettled: int) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _EVERY_SECONDS
            settled = f", {self._claims - unsettled}/{self._claims} claims settled"
            self._draw(f" {replications} replications{settled if self._claims else ''}")

    def clear(self) -> None:
        """Erase the line, if it was ever drawn."""
        if self._shown:
            self._draw("")

    def _draw(self, text: str) -> None:
        writer = self._config.get_terminal_writer()
        # Backspaces return to where pytest left off, as long as the line does not wrap.
        room = writer.fullwidth - writer.width_of_current_line % writer.fullwidth - 1
        text = text[:room].ljust(self._shown)
        self._shown = len(text)
        capture = self._config.pluginmanager.get_plugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            print(text + "\b" * len(text), end="", file=sys.__stdout__, flush=True)
