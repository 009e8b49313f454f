"""Verdicts as properties in the JUnit file.

The default schema, xunit2, allows properties in a test suite only. The older ones allow them in a
test case too.
"""

from collections.abc import Iterator, Sequence

import pytest

from pytest_modelsel.display import text
from pytest_modelsel.plugin.private import add_suite_properties
from pytest_modelsel.records import Record

_PREFIX = "modelsel: "


def add_properties(item: pytest.Item, record: Record) -> None:
    """Give a test its verdicts, if the schema allows that."""
    if _family(item.config) not in (None, "xunit2"):
        item.user_properties.extend(_properties(record, _PREFIX))


def clear_properties(item: pytest.Item) -> None:
    """Take a test's verdicts away."""
    item.user_properties[:] = [p for p in item.user_properties if not str(p[0]).startswith(_PREFIX)]


def add_to_suite(config: pytest.Config, records: Sequence[Record]) -> None:
    """Give the suite its tests' verdicts, if they cannot hold them."""
    if _family(config) == "xunit2":
        for record in records:
            prefix = f"{_PREFIX}{text.printable(record.test)}: "
            add_suite_properties(config, _properties(record, prefix))


def _family(config: pytest.Config) -> str | None:
    return config.getini("junit_family") if config.getoption("xmlpath", None) else None


def _properties(record: Record, prefix: str) -> Iterator[tuple[str, str]]:
    for verdict in record.verdicts:
        figures = f"{text.figure(verdict.estimate)} {text.bounds_of(verdict)}"
        value = f"{verdict.outcome.upper()}: {figures}, {verdict.reps} reps"
        yield prefix + text.printable(verdict.claim), value
