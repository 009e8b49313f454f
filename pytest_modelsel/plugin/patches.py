"""Lets the engine see what pytest's monkeypatch has in force."""

import pytest

from pytest_modelsel.engine.patches import PATCHERS
from pytest_modelsel.plugin.private import patched_by


def register() -> None:
    """From now on, a study under a monkeypatch stays in this process and reuses nothing."""
    PATCHERS[pytest.MonkeyPatch] = patched_by
