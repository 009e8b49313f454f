"""Lets the engine see what pytest's monkeypatch has in force."""

import pytest

from pytest_modelsel.engine.patches import PATCHERS, Patch


def register() -> None:
    """From now on, a study under a monkeypatch stays in this process and reuses nothing."""
    PATCHERS[pytest.MonkeyPatch] = _in_force


def _in_force(monkeypatch: pytest.MonkeyPatch) -> list[Patch]:
    # pytest has no public way to ask a MonkeyPatch what it has changed.
    return [(target, key) for target, key, _ in (*monkeypatch._setattr, *monkeypatch._setitem)]
