"""Copies of what a method returned, as it was then.

A copy has a known size, and neither a later fit nor a measure can change it. These pickles never
leave the memory of the test process and its workers.
"""

import importlib
import io
import marshal
import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.engine.user_modules import is_users
from pytest_modelsel.names import names_in

#: The memory, in bytes, for the fits of one study.
FITS_BUDGET = 150_000_000

#: A formula's parsed form never changes, and cannot always be rebuilt from its text.
_FORMULAS = ("patsy.", "formulaic.")

#: The memory behind such a handle may be freed with the object that holds it.
_POINTERS = ("ctypes", "_ctypes", "_cffi_backend")


@dataclass(slots=True)
class Snapshot:
    """A pickle, and the objects that it refers to by position.

    It is not `sized` if some of those were made by the fit. A `proof` is a checksum of what the
    fit predicted when it was new.
    """

    pickled: bytes
    referred: Sequence[Any]
    sized: bool = True
    proof: int | None = None

    def restore(self, data: Dataset) -> Any:
        """A new copy, for a new draw of the same data set."""
        return _Unpickler(self.pickled, [*_parts(data), *self.referred]).load()


def take(result: Any, data: Dataset, common: Sequence[type] | None = None) -> Snapshot | None:
    """None if the result cannot be copied, or is too large.

    A worker gives the classes that it has in `common` with the test process. That process must
    put its own in place of `referred`.
    """
    file = _Bounded()
    pickler = _ForHere(file, data) if common is None else _ForElsewhere(file, data, common)
    try:
        pickler.dump(result)
    except Exception:
        return None
    return Snapshot(file.getvalue(), tuple(pickler.referred), pickler.sized)


def _parts(data: Dataset) -> tuple[object, ...]:
    return data, data.design, data.design_for_method


class _Bounded(io.BytesIO):
    def write(self, piece: Any, /) -> int:
        if self.tell() + memoryview(piece).nbytes > FITS_BUDGET:
            raise MemoryError
        return super().write(piece)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, data: Dataset, common: Sequence[type] = ()) -> None:
        super().__init__(file)
        known = [*_parts(data), *common]
        self._positions, self._known = {id(v): i for i, v in enumerate(known)}, len(known)
        self.referred: list[object] = []
        self.sized = True

    def reducer_override(self, value: Any) -> Any:
        if id(value) in self._positions:
            return _referred, (self._positions[id(value)],)
        if type(value) is FunctionType:
            if value.__globals__ is globals():
                return NotImplemented
            if "<" in value.__qualname__ or is_users(value.__code__.co_filename):
                return _reduce_function(value)
        return self._reduce(value)


class _ForElsewhere(_Pickler):
    def _reduce(self, value: Any) -> Any:
        if type(value) is CodeType:
            return _code, (marshal.dumps(value),)
        return cloudpickle.Pickler.reducer_override(self, value)


class _ForHere(_Pickler):
    """Refers to whatever need not be copied, or cannot be."""

    def _reduce(self, value: Any) -> Any:
        if isinstance(value, type):
            return self._refer(value, sized="<locals>" not in value.__qualname__)
        if isinstance(value, CodeType | FunctionType | ModuleType):
            return self._refer(value)
        kind: Any = type(value)
        home = str(kind.__module__)
        if home.startswith(_FORMULAS) or (hasattr(kind, "__del__") and not _pickles_itself(kind)):
            return self._refer(value, sized=False)
        if home == "statsmodels.base.data":  # its own pickle drops the formula
            return _reduce_attributes(value)
        if kind in _WITH_REDUCERS:
            return NotImplemented
        try:
            reduced = value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        except Exception:
            if any(base.__module__.startswith(_POINTERS) for base in kind.__mro__):
                raise
            with suppress(TypeError):  # a compiled object has no attributes to copy
                return _reduce_attributes(value)
            return self._refer(value, sized=False)
        return self._refer(value) if isinstance(reduced, str) else reduced

    def _refer(self, value: object, sized: bool = True) -> Any:
        self.sized &= sized
        self.referred.append(value)
        return _referred, (self._known + len(self.referred) - 1,)


_WITH_REDUCERS = frozenset(cloudpickle.Pickler.dispatch_table)


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, referred: list[Any]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._referred = referred

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._referred.__getitem__ if found is _referred else found


def _referred(position: int) -> Any:
    """Stands in a pickle for the look-up that `_Unpickler` makes."""
    raise pickle.UnpicklingError("Only Snapshot.restore can read this pickle.")


def _pickles_itself(kind: Any) -> bool:
    return kind.__getstate__ is not object.__getstate__ or kind.__reduce__ is not object.__reduce__


def _reduce_attributes(value: Any) -> Any:
    return _blank, (type(_blank(type(value))),), vars(value), None, None, _set_attributes


def _blank(kind: type) -> Any:
    return object.__new__(kind)


def _set_attributes(value: Any, attributes: dict[str, Any]) -> None:
    vars(value).update(attributes)


def _reduce_function(function: FunctionType) -> Any:
    """With copies of the variables that it encloses; if it is the user's, of its globals too."""
    code, scope = function.__code__, function.__globals__
    own_scope = is_users(code.co_filename)
    used = (dotted[0] for dotted in names_in(code).globals) if own_scope else ()
    enclosed = {}
    for i, cell in enumerate(function.__closure__ or ()):
        with suppress(ValueError):  # the variable has no value yet
            enclosed[i] = cell.cell_contents
    state = (
        {name: scope[name] for name in used if name in scope},
        enclosed,
        function.__defaults__,
        function.__kwdefaults__,
        vars(function),
    )
    arguments = code, scope.get("__name__", ""), own_scope, function.__name__
    return _function, arguments, state, None, None, _fill_function


def _function(code: CodeType, module: str, own_scope: bool, name: str) -> FunctionType:
    if own_scope:
        scope = dict(getattr(sys.modules.get(module), "__dict__", {"__name__": module}))
    else:
        scope = vars(importlib.import_module(module))
    return FunctionType(code, scope, name, None, tuple(CellType() for _ in code.co_freevars))


def _fill_function(function: Any, state: Any) -> None:
    scope, enclosed, function.__defaults__, function.__kwdefaults__, attributes = state
    function.__globals__.update(scope)
    vars(function).update(attributes)
    for i, value in enclosed.items():
        function.__closure__[i].cell_contents = value


@lru_cache(maxsize=256)
def _code(marshalled: bytes) -> Any:
    return marshal.loads(marshalled)
