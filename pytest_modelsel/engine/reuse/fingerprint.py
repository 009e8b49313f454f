"""A digest of an object, and of all the user's code and values that it reaches.

Code counts by what it does, and not by its place in a file. What is installed counts by its name
and by the file that defines it.
"""

import copyreg
import hashlib
import importlib.util
import io
import os
import random
import re
import sys
import threading
import weakref
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import PurePath
from types import CodeType, FunctionType, GetSetDescriptorType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from pytest_modelsel.designs.truth import Truth
from pytest_modelsel.engine.reuse.files import digest_of, source_of
from pytest_modelsel.engine.user_modules import file_of, is_test, is_users
from pytest_modelsel.fits.r.method import R
from pytest_modelsel.names import Dotted, names_in

_SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes, type(...), range})
_LOCKS = type(threading.Lock()), type(threading.RLock())

#: With these, code can reach what it does not name.
_UNNAMED = frozenset(
    {"builtins.eval", "builtins.exec", "builtins.globals", "builtins.__import__"}
    | {"importlib.import_module", "sys.modules"}
)

_PICKLING = "__getstate__", "__reduce__", "__reduce_ex__"

#: Those that are called, or that stand in a call; a bare one is a column.
_NAMES_IN_A_FORMULA = re.compile(r"\w+(?=\s*[(.,)])|(?<=[@=(*/,])\s*\w+")

#: Entries of a class or a module that Python fills in, some of them only when first needed.
_BOOKKEEPING = re.compile(
    r"__(dict|weakref|doc|slotnames|firstlineno|annotat\w+|builtins|cached|file|loader|path|spec"
    r"|warningregistry)__|_abc_impl|@py.*"
)


_CONSTANT = (
    *("pytest_modelsel.designs.", "pytest_modelsel.shapes."),
    *("scipy.stats.", "logging.", "enum.", "re.", "pathlib.", "numpy.dtypes."),
)


@dataclass(frozen=True)
class Fingerprint:
    """What was found on the way from an object.

    Attributes
    ----------
    digest : str
    doubt : str
        What was reached and cannot be compared from run to run; empty if nothing.
    assigned : set
        The variables that the code assigns, each as the id of its scope and its name.
    filled : set
        The names of the variables and attributes to which it adds.
    definitions : mapping
        The values reached in the user's modules, by module and name.
    in_formulas : mapping
        The globals that only a formula may name, by a function that has them and by name.
    in_r : list
        The methods written in R, whose packages the digest does not cover.
    texts, folders : set of str
        The strings and paths reached, any of which may name a file; and the folders of the code.
    """

    digest: str
    doubt: str
    assigned: frozenset[Hashable]
    filled: frozenset[str]
    definitions: Mapping[tuple[str, str], Any]
    in_formulas: Mapping[tuple[FunctionType, str], Any]
    in_r: list[R]
    texts: frozenset[str]
    folders: frozenset[str]


def fingerprint(*roots: object) -> Fingerprint:
    """The same in every process, for the same code and values."""
    return _Walk().run(roots)


def share_state(method: object, fact: object) -> bool:
    """Whether a fact may read what a method leaves behind outside its fit."""
    reader, writer = _StateWalk(), _StateWalk()
    reader.run([fact])
    if not reader.mutable and not reader.read:
        return False
    writer.run([method])
    return bool(reader.mutable.keys() & writer.mutable.keys() or reader.read & writer.assigned)


def _instructions(code: CodeType) -> tuple[Any, ...]:
    """All of a code object but its place in a file."""
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    return code.co_code, code.co_exceptiontable, code.co_consts, arguments, names


class _Walk:
    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self._queue: deque[Any] = deque()
        #: The number of each object visited, which is held so that its id is not used again.
        self._seen: dict[int, tuple[int, object]] = {}
        self._doubt = ""
        #: The objects reached that can change, by id; and the variables read and assigned.
        self.mutable: dict[int, object] = {}
        self.read: set[Hashable] = set()
        self.assigned: set[Hashable] = set()
        self._definitions: dict[tuple[str, str], Any] = {}
        self._filled: set[str] = set()
        self._packages: set[str] = set()
        self._texts: set[str] = set()
        #: One function for each set of globals.
        self._scopes: dict[int, FunctionType] = {}
        self._in_formulas: dict[tuple[FunctionType, str], Any] = {}
        self._in_r: list[R] = []

    def run(self, roots: Iterable[object]) -> Fingerprint:
        self._queue.extend(roots)
        while self._queue:
            while self._queue:
                self._visit(self._queue.popleft())
            self._follow_formulas()
        self._write(repr(list(map(source_of, sorted(self._packages)))))
        self._write(repr(_environment(self._texts)))
        digest = self._hash.hexdigest()[:24]
        return Fingerprint(
            digest,
            self._doubt,
            frozenset(self.assigned),
            frozenset(self._filled),
            self._definitions,
            self._in_formulas,
            self._in_r,
            frozenset(self._texts),
            frozenset(os.path.dirname(f.__code__.co_filename) for f in self._scopes.values()),
        )

    def _follow_formulas(self) -> None:
        """A formula names the user's functions in text, as does a query its variables."""
        texts = (text for text in self._texts if "\n\n" not in text)  # not documentation
        formulas = " ".join(text for text in texts if "~" in text or "@" in text)
        words = sorted({word.strip() for word in _NAMES_IN_A_FORMULA.findall(formulas)})
        for function in self._scopes.values():
            for word in words:
                if word in function.__globals__ and (function, word) not in self._in_formulas:
                    self._in_formulas[function, word] = function.__globals__[word]
                    self._queue.extend((word, function.__globals__[word]))

    def _write(self, text: str) -> None:
        self._hash.update(f"{len(text)}:{text}".encode(errors="backslashreplace"))

    def _visit(self, value: Any) -> None:
        kind = type(value)
        if kind is str:
            self._texts.add(value)
        if kind in _SCALARS:
            return self._write(hex(value) if kind is int else repr(value))
        if id(value) in self._seen:
            return self._write(f"as number {self._seen[id(value)][0]}")
        if kind not in (tuple, frozenset, CodeType):  # whether two are one object is an accident
            self._seen[id(value)] = len(self._seen), value
        try:
            parts = list(self._parts(value))
        except Exception:
            parts = []
            self._doubt = self._doubt or f"an object of type {kind.__qualname__}"
        self._queue.extend(parts)
        return self._write(f"{kind.__qualname__} of {len(parts)}")

    def _parts(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        if kind in (list, dict, set):
            self.mutable[id(value)] = value
        if kind in (list, tuple):
            return [repr(value)] if len(value) > 100 and set(map(type, value)) <= {float} else value
        if kind in (dict, MappingProxyType):
            return [part for item in value.items() for part in item]
        if kind in (set, frozenset):
            return sorted(value, key=_sort_key)
        if kind is CodeType:
            return _instructions(value)
        if kind is FunctionType:
            return self._function(value)
        if issubclass(kind, type):
            return self._class(value)
        if issubclass(kind, ModuleType):
            return self._module(value)
        if kind is np.ndarray and not value.dtype.hasobject:
            self.mutable[id(value)] = value
            return repr(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
        return self._instance(value)

    def _instance(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        seeded_by_us = np.random.random.__self__, random.random.__self__  # type: ignore[attr-defined]
        if kind in _LOCKS or any(value is one for one in (os.environ, *seeded_by_us)):
            return ()
        if kind in (staticmethod, classmethod):
            return [value.__func__]
        if kind is partial:
            return value.func, value.args, tuple(value.keywords.items()), tuple(vars(value).items())
        if kind is property:
            return value.fget, value.fset, value.fdel
        if kind is GetSetDescriptorType or kind.__name__ == "fortran":  # SciPy's LAPACK routines
            return value.__name__, value.__doc__
        if kind is threading.local:
            return [vars(value)]
        if kind is weakref.ref:
            return [value()]
        if issubclass(kind, PurePath):
            self._texts.add(str(value))
        if kind is np.ufunc and value.__name__.endswith("(vectorized)"):  # it hides its function
            raise TypeError
        if kind is R:
            self._in_r.append(value)
        if kind is Truth:  # its private fields are caches
            return [getattr(value, f.name) for f in fields(value) if not f.name.startswith("_")]
        if kind.__module__.startswith("numba.") and hasattr(value, "py_func"):
            return value.py_func, value.targetoptions
        if any(base.__name__ == "NonCallableMock" for base in kind.__mro__):
            raise TypeError
        if issubclass(kind, io.IOBase) and not value.readable():
            return ()
        reducer = copyreg.dispatch_table.get(kind)
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):  # it goes by its name, as a compiled or a cached function does
            return *self._installed(value, reduced), getattr(value, "__wrapped__", None)
        make, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        if kind.__module__.startswith("pytest_modelsel.") and isinstance(state, dict | None):
            state = state or {}
            cached = {k for k in state if isinstance(getattr(kind, k, None), cached_property)}
            state = tuple((k, state[k]) for k in sorted(state.keys() - cached))
        elif hasattr(value, "__dict__") or state or items or pairs:
            self.mutable[id(value)] = value
            if any(_is_users_function(getattr(kind, name)) for name in _PICKLING):
                state = state, object.__getstate__(value)  # what a pickle leaves out counts too
        return make, arguments, state, tuple(items or ()), tuple(pairs or ())

    def _installed(self, value: Any, name: str) -> tuple[str, ...]:
        home = str(getattr(value, "__module__", None))
        if f"{home}.{name}" in _UNNAMED:
            self._reaches_unnamed(name)
        # A wrapper takes the module of the user's function, whose file does not count as a whole.
        file = "" if _is_defined_by_user(value) else file_of(sys.modules.get(home))
        return home, name, digest_of(file)

    def _class(self, kind: type) -> Iterator[Any]:
        if not _is_defined_by_user(kind):
            yield self._installed(kind, kind.__qualname__)
            # The user may have replaced one of its methods.
            members = (member for base in kind.__mro__ for member in vars(base).values())
            yield from filter(_is_users_function, members)
            return
        yield kind.__qualname__, type(kind), kind.__bases__
        for name, member in list(vars(kind).items()):
            if not _BOOKKEEPING.fullmatch(name):
                self._definitions[kind.__module__, f"{kind.__qualname__}.{name}"] = member
                yield name, member

    def _module(self, module: ModuleType) -> Iterator[Any]:
        yield module.__name__
        if _is_users_module(module) and not file_of(module).endswith((".so", ".pyd")):
            for name in sorted(vars(module)):
                if not _BOOKKEEPING.fullmatch(name):
                    yield from self._variable(vars(module), (name,))
        else:
            yield digest_of(file_of(module))

    def _function(self, function: FunctionType) -> Iterator[Any]:
        code, scope = function.__code__, function.__globals__
        names, theirs = names_in(code), is_users(code.co_filename)
        if theirs:
            yield code
            self._scopes.setdefault(id(scope), function)
            self.assigned.update((id(scope), name) for name in names.assigned)
            self._filled.update(names.filled)
            for dotted in names.globals:
                yield from self._variable(scope, dotted)
            for name, taken, level in names.imports:
                yield from self._import(scope, name, taken, level)
        else:
            yield self._installed(function, function.__qualname__), code.co_firstlineno
            if "<" not in function.__qualname__ and not _is_defined_by_user(function):
                return
        yield function.__defaults__, function.__kwdefaults__, tuple(vars(function).items())
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self.read.add((id(cell), name))
            self.assigned.update((id(cell), one) for one in names.assigned)
            with suppress(ValueError):  # the variable has no value yet
                for dotted in [d for d in names.enclosed if d[0] == name] or [(name,)]:
                    yield from self._attributes(cell.cell_contents, dotted, scope)

    def _variable(self, scope: dict[str, Any], dotted: Dotted) -> Iterator[Any]:
        name = dotted[0]
        self.read.add((id(scope), name))
        if name in scope:
            self._definitions[scope.get("__name__", ""), name] = scope[name]
            yield from self._attributes(scope[name], dotted, scope)
        elif f"builtins.{name}" in _UNNAMED:
            self._reaches_unnamed(name, scope)

    def _attributes(self, value: Any, dotted: Dotted, scope: dict[str, Any]) -> Iterator[Any]:
        """Of a module, only the attribute that the code takes."""
        yield dotted
        if "__subclasses__" in dotted:
            self._reaches_unnamed("__subclasses__", scope)
        if type(value) is list and dotted[1:] == ("append",):  # a log, whose contents do not matter
            self.mutable[id(value)] = value
        elif value is importlib.import_module:
            self._reaches_unnamed("import_module", scope)
        elif not issubclass(type(value), ModuleType) or len(dotted) == 1:
            yield value
        elif _is_users_module(value) and dotted[1] in vars(value):
            yield from self._variable(vars(value), dotted[1:])
        elif _is_users_module(value):
            yield value
        elif f"{value.__name__}.{dotted[1]}" in _UNNAMED:
            self._reaches_unnamed(f"{value.__name__}.{dotted[1]}", scope)
        else:
            member = getattr(value, dotted[1], None)
            if callable(member) or isinstance(member, ModuleType) or type(member) in _SCALARS:
                yield from self._attributes(member, dotted[1:], scope)

    def _reaches_unnamed(self, how: str, scope: dict[str, Any] | None = None) -> None:
        """In a package, all of its source then counts. Elsewhere there is no telling."""
        name = (scope or {}).get("__name__", "")
        package = name.partition(".")[0]
        in_package = name in sys.modules and hasattr(sys.modules.get(package), "__path__")
        if in_package and not is_test(sys.modules[name]):
            self._packages.add(package)
        else:
            self._doubt = self._doubt or f"a use of {how}"

    def _import(
        self, scope: dict[str, Any], name: str, taken: tuple[str, ...], level: int
    ) -> Iterator[Any]:
        """What an import statement in a function would give, if that is the user's."""
        top = name.partition(".")[0]
        if top in ("importlib", "runpy"):
            self._reaches_unnamed(top, scope)
        if not level:
            spec = None if top in sys.modules else importlib.util.find_spec(top)
            origin = (spec.origin or "a namespace") if spec else ""
            if origin in ("built-in", "frozen") or not (
                _is_users_module(sys.modules.get(top)) or (origin and is_users(origin))
            ):
                return
        with suppress(ImportError):
            module = __import__(name, scope, None, taken, level)
            wanted: list[Dotted] = [(top, one) for one in taken]
            for dotted in wanted or [(top,)]:
                yield from self._attributes(module, dotted, scope)


class _StateWalk(_Walk):
    """Passes over what no method would use to leave something for a measure."""

    def _instance(self, value: Any) -> Iterable[Any]:
        homes = (f"{base.__module__}." for base in type(value).__mro__)
        if any(home.startswith(_CONSTANT) for home in homes):
            return ()
        return super()._instance(value)

    def _class(self, kind: type) -> Iterator[Any]:
        if _is_defined_by_user(kind):
            yield kind.__bases__
            for name, member in list(vars(kind).items()):
                if callable(member) or not name.startswith(("__", "_field", "_abc_")):
                    yield member


def _environment(texts: set[str]) -> list[tuple[str, str]]:
    """The variables that these texts name, in full or by a prefix such as "MINE_"."""
    names = texts - {"_"}  # a shell sets this one for each command
    prefixes = tuple(text for text in names if text.endswith("_") and text.isupper())
    return sorted((k, v) for k, v in os.environ.items() if k in names or k.startswith(prefixes))


def _sort_key(item: object) -> str:
    return repr(item) if type(item) in _SCALARS else fingerprint(item).digest


def _is_users_module(module: Any) -> bool:
    if not isinstance(module, ModuleType):
        return False
    if file := file_of(module):
        return is_users(file)
    if folders := list(vars(module).get("__path__", ())):  # a package without __init__.py
        return any(map(is_users, folders))
    top = module.__name__.partition(".")[0]
    if top != module.__name__:
        return _is_users_module(sys.modules.get(top))
    return top not in sys.builtin_module_names  # a notebook, or a module made by hand


def _is_defined_by_user(value: Any) -> bool:
    """Whether a class or a function is the user's own, and written in Python."""
    home = sys.modules.get(str(getattr(value, "__module__", "builtins")))
    if home is None:  # as for a doctest; some compiled classes give a module that does not exist
        return not isinstance(value, type) or "__dict__" in dir(value) or "__slots__" in dir(value)
    return _is_users_module(home) and not file_of(home).endswith((".so", ".pyd"))


def _is_users_function(value: object) -> bool:
    if type(value) is not FunctionType:
        return False
    file = value.__code__.co_filename
    return is_users(file) and not file.startswith("<string>")  # as a dataclass writes them
