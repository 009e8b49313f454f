"""Whether a worker, by importing the user's modules, gets what the test process has in them."""

import sys
from types import FunctionType
from typing import Any

import numpy as np

from pytest_modelsel.engine.reuse.fingerprint import fingerprint
from pytest_modelsel.engine.user_modules import file_of, is_test

#: A module's name and a name in it, such as ("helpers", "Selector.alpha").
Name = tuple[str, str]

_SCALARS = (type(None), bool, int, float, str, bytes, np.ndarray, np.generic)

#: In a worker: what each name stood for before any replication could change it.
_imported: dict[Name, str | None] = {}


def definitions(work: object) -> dict[Name, str]:
    """A digest of each function and constant that the work reaches in a module that is imported."""
    reached = fingerprint(work)
    return {
        (module, name): digest
        for (module, name), value in reached.definitions.items()
        if module != "__main__" and file_of(home := sys.modules.get(module)) and home
        if not is_test(home) and (id(vars(home)), name) not in reached.assigned
        if (digest := _digest(value))
    }


def first_difference(theirs: dict[Name, str]) -> Name | None:
    """In a worker that has imported the modules: a name that stands for something else here."""
    for (module, name), digest in theirs.items():
        if module in sys.modules and (module, name) not in _imported:
            value: Any = sys.modules[module]
            for part in name.split("."):
                value = getattr(value, "__dict__", {}).get(part, ...)
            # What starts empty is a cache or a log, and fills as the method runs.
            is_empty = isinstance(value, list | dict | set) and not value
            _imported[module, name] = None if is_empty else _digest(value)
        if _imported.get((module, name)) not in (None, digest):
            return module, name
    return None


def _digest(value: Any) -> str | None:
    if type(value) is FunctionType:
        return fingerprint(value.__code__, _digest(value.__defaults__)).digest
    return fingerprint(value).digest if _is_constant(value) else None


def _is_constant(value: Any, depth: int = 4) -> bool:
    if type(value) in (list, tuple, set, frozenset, dict):
        items = value.items() if type(value) is dict else value
        return depth > 0 and all(_is_constant(item, depth - 1) for item in items)
    return isinstance(value, _SCALARS)
