"""Whether a worker, by importing the user's modules, gets what the test process has in them."""

import sys
from collections.abc import Mapping
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from pytest_modelsel.engine.reuse.fingerprint import fingerprint
from pytest_modelsel.engine.user_modules import file_of, is_test

#: A module's name and a name in it, such as ("helpers", "Selector.alpha").
Name = tuple[str, str]

_SCALARS = (type(None), bool, int, float, str, bytes, np.ndarray, np.generic)

#: In a worker: what each name stood for before any replication could change it.
_imported: dict[Name, str | None] = {}


class Expected(NamedTuple):
    """What a method or a measure must find in a worker, beyond what its pickle brings."""

    #: A digest of each function and constant that it reaches in a module that is imported.
    digests: dict[Name, str]
    in_formulas: Mapping[tuple[FunctionType, str], Any]

    def settle_in(self) -> Name | None:
        """In a worker: supply what formulas name, and find a name that means something else."""
        for (function, name), value in self.in_formulas.items():
            function.__globals__.setdefault(name, value)
        differing = (n for n, d in self.digests.items() if _as_imported(*n) not in (None, d))
        return next(differing, None)


def expected_by(part: object) -> Expected:
    """What this method or measure finds in the test process."""
    reached, digests = fingerprint(part), {}
    for (module, name), value in reached.definitions.items():
        if _is_imported(module) and (id(vars(sys.modules[module])), name) not in reached.assigned:
            digests[module, name] = _digest(value)
    copied = {k: v for k, v in reached.in_formulas.items() if not _is_imported(k[0].__module__)}
    return Expected({name: digest for name, digest in digests.items() if digest}, copied)


def _is_imported(module: str) -> bool:
    """Whether a worker imports it, as against getting copies of what it defines."""
    has_file = module != "__main__" and bool(file_of(sys.modules.get(module)))
    return has_file and not is_test(sys.modules[module])


def _as_imported(module: str, name: str) -> str | None:
    if module in sys.modules and (module, name) not in _imported:
        value: Any = sys.modules[module]
        for part in name.split("."):
            value = getattr(value, "__dict__", {}).get(part, ...)
        # What starts empty is a cache or a log, and fills as the method runs.
        is_empty = isinstance(value, list | dict | set) and not value
        _imported[module, name] = None if is_empty else _digest(value)
    return _imported.get((module, name))


def _digest(value: Any) -> str | None:
    if type(value) is FunctionType:
        return fingerprint(value.__code__, _digest(value.__defaults__)).digest
    return fingerprint(value).digest if _is_constant(value) else None


def _is_constant(value: Any, depth: int = 4) -> bool:
    if type(value) in (list, tuple, set, frozenset, dict):
        items = value.items() if type(value) is dict else value
        return depth > 0 and all(_is_constant(item, depth - 1) for item in items)
    return isinstance(value, _SCALARS)
