"""The private names of pytest that the plugin needs, since pytest has no public ones for them."""

from collections.abc import Iterable
from typing import Any

import pytest


def fixture_value(item: Any, name: str) -> Any:
    """A fixture's value for a test.

    A marker alone must be able to use the `modelsel_design` fixture, and a hook has no `request`.
    """
    return item._request.getfixturevalue(name)


def patched_by(monkeypatch: pytest.MonkeyPatch) -> list[tuple[Any, Any]]:
    """Each object and key that a monkeypatch has changed, which it has no public way to tell."""
    return [(target, key) for target, key, _ in (*monkeypatch._setattr, *monkeypatch._setitem)]


def add_suite_properties(config: pytest.Config, properties: Iterable[tuple[str, str]]) -> None:
    """Add properties to the test suite in the JUnit file.

    The public way, the `record_testsuite_property` fixture, does nothing under xdist.
    """
    from _pytest.junitxml import xml_key

    for name, value in properties:
        config.stash[xml_key].add_global_property(name, value)
