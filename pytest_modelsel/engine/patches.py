"""Patches in force in this process, which a worker lacks and an earlier run may have lacked."""

import gc
import inspect
import os
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from pytest_modelsel.usage import PATCHERS

#: What is patched: an object and the name of its attribute, or a mapping and its key.
Patch = tuple[object, object]

#: pytest and its plugins patch these for the length of a run.
_TEST_TOOLS = ("_pytest.", "unittest.mock", "mock.mock")


def patches(environment: bool) -> list[tuple[str, object]]:
    """The name and the value of each thing that is patched; environment variables if asked."""
    patchers = dict(PATCHERS)
    for name in ("unittest.mock", "mock.mock"):
        if mock := sys.modules.get(name):
            patchers[type(mock.patch("never.started"))] = _mocked_attribute
            patchers[mock.patch.dict] = _mocked_items
    # Neither library lists the patchers that are in use, but each instance refers to its class.
    referrers = gc.get_referrers(*patchers) if patchers else ()
    found = [
        _described(target, key)
        for patcher in referrers
        if type(patcher) in patchers
        for target, key in patchers[type(patcher)](patcher)
        if (environment or target is not os.environ) and not _name(target).startswith(_TEST_TOOLS)
    ]
    return sorted(found, key=lambda patch: patch[0])


def _described(target: object, key: object) -> tuple[str, object]:
    if isinstance(target, Mapping):
        return f"{_name(target)}[{key!r}]", target.get(key, ...)
    return f"{_name(target)}.{key}", inspect.getattr_static(target, str(key), ...)


def _mocked_attribute(patcher: Any) -> Iterator[Patch]:
    if hasattr(patcher, "target") and hasattr(patcher, "temp_original"):  # both go when it stops
        yield patcher.target, patcher.attribute


def _mocked_items(patcher: Any) -> Iterator[Patch]:
    """patch.dict does not say whether it has stopped, so look for its values in the mapping."""
    mapping, values = patcher.in_dict, patcher.values
    if isinstance(mapping, str):  # it has never started
        return
    for key, value in values.items():
        # The environment makes a new string each time.
        if key in mapping and (mapping[key] is value or _same_text(mapping[key], value)):
            yield mapping, key
    if patcher.clear and all(key in values for key in mapping):
        yield mapping, ...


def _same_text(first: object, second: object) -> bool:
    return isinstance(first, str) and isinstance(second, str) and first == second


def _name(target: object) -> str:
    if isinstance(target, ModuleType):
        return target.__name__
    if target is os.environ:
        return "os.environ"
    kind = target if isinstance(target, type) else type(target)
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
