"""Whether a worker, by importing the user's modules, gets what the test process has in them."""

import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from pytest_modelsel.engine.reuse.fingerprint import fingerprint
from pytest_modelsel.engine.user_modules import file_of, is_test

#: A module's name and a name in it, such as ("helpers", "Selector.alpha").
Name = tuple[str, str]

_SCALARS = (type(None), bool, int, float, str, bytes, np.ndarray, np.generic)

#: In a worker: what each name stood for before any replication could change it, and whether
#: that was an empty container or 0.
_imported: dict[Name, tuple[str | None, bool]] = {}


class Expected(NamedTuple):
    """What a method or a measure must find in a worker, beyond what its pickle brings."""

    #: A digest of each function and constant that it reaches in a module that is imported.
    digests: dict[Name, str]
    #: Those of them that it adds to. One that starts empty or at 0 is a cache, a log or a count.
    filled: frozenset[str]
    in_formulas: Mapping[tuple[FunctionType, str], Any]

    def settle_in(self) -> Name | None:
        """In a worker: supply what formulas name, and find a name that means something else."""
        for (function, name), value in self.in_formulas.items():
            function.__globals__.setdefault(name, value)
        for (module, name), expected in self.digests.items():
            digest, is_empty = _as_imported(module, name)
            is_cache = is_empty and name.rpartition(".")[2] in self.filled
            if digest not in (None, expected) and not is_cache:
                return module, name
        return None


def expected_by(part: object) -> Expected:
    """What this method or measure finds in the test process."""
    reached, digests = fingerprint(part), {}
    for (module, name), value in reached.definitions.items():
        if _is_imported(module) and (id(vars(sys.modules[module])), name) not in reached.assigned:
            for dotted, item in _by_field(name, value).items():
                digests[module, dotted] = _digest(item)
    copied = {k: v for k, v in reached.in_formulas.items() if not _is_imported(k[0].__module__)}
    known = {name: digest for name, digest in digests.items() if digest}
    return Expected(known, reached.filled, copied)


def _is_imported(module: str) -> bool:
    """Whether a worker imports it, as against getting copies of what it defines."""
    has_file = module != "__main__" and bool(file_of(sys.modules.get(module)))
    return has_file and not is_test(sys.modules[module])


def _as_imported(module: str, name: str) -> tuple[str | None, bool]:
    if module in sys.modules and (module, name) not in _imported:
        value: Any = sys.modules[module]
        for part in name.split("."):
            value = _member(value, part)
        is_empty = isinstance(value, list | dict | set | int | float) and not value
        _imported[module, name] = _digest(value), is_empty
    return _imported.get((module, name), (None, False))


def _member(owner: Any, name: str) -> Any:
    """A field that is missing is a difference. A module or a class may get its member later."""
    if owner is None or type(owner) is SimpleNamespace or is_dataclass(type(owner)):
        return _fields(owner).get(name, "no such field")
    return getattr(owner, "__dict__", {}).get(name, ...)


def _fields(value: Any) -> dict[str, Any]:
    """Those of a dataclass or a namespace; none of anything else."""
    if type(value) is SimpleNamespace:
        return vars(value)
    names = [field.name for field in fields(value)] if is_dataclass(type(value)) else []
    return {name: getattr(value, name, None) for name in names}


def _by_field(name: str, value: Any) -> dict[str, Any]:
    """Each field by itself, since one object may hold both a setting and a count."""
    return {f"{name}.{field}": item for field, item in _fields(value).items()} or {name: value}


def _digest(value: Any) -> str | None:
    try:
        return fingerprint(_plain(value)).digest
    except TypeError:
        return None


def _plain(value: Any, depth: int = 8) -> object:
    """Settings and functions, without what those reach. Raises a TypeError for anything else."""
    kind = type(value)
    if isinstance(value, _SCALARS):
        return value
    if depth and kind is FunctionType:
        return value.__code__, _digest(value.__defaults__)
    if depth and (kind is SimpleNamespace or is_dataclass(kind)):
        return _plain(_fields(value), depth)
    if depth and kind in (list, tuple, set, frozenset, dict):
        items = [_plain(item, depth - 1) for item in (value.items() if kind is dict else value)]
        return frozenset(items) if kind in (set, frozenset) else tuple(items)
    raise TypeError
