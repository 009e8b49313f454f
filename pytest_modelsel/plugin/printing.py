"""Shows what a method printed in one replication only, where pytest captures the output."""

import sys

import pytest

from pytest_modelsel.engine.printing import Captured


def register(config: pytest.Config) -> None:
    """With ``-s`` or ``--capture=tee-sys``, all output is wanted."""
    if config.getoption("capture", "no") in ("fd", "sys"):
        config.pluginmanager.register(_Printing())


class _Printing:
    def __init__(self) -> None:
        self._outer = Captured.current

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        # These are pytest's own streams, since no fixture such as capsys has run yet.
        files = [getattr(stream, "buffer", None) for stream in (sys.stdout, sys.stderr)]
        usable = [file for file in files if file and file.readable() and file.seekable()]
        Captured.current = Captured(usable)

    def pytest_unconfigure(self) -> None:
        Captured.current = self._outer
