"""Seeing the calls of `fit` that a function makes.

A fitted model does not say whether its columns were scaled or reordered, or its response
logged, and its predictions need not show it. So while a function runs, the fitting methods of the
classes that it is expected to return are wrapped, and note their arguments.
"""

import inspect
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.fits.evidence import FitCall, Training, examine
from pytest_modelsel.fits.fresh import resumes
from pytest_modelsel.fits.signatures import parameters

#: The methods that fit a model, and whether each always builds on the fit before it.
FITTING = {
    "fit": False,
    "fit_transform": False,
    "fit_predict": False,
    "partial_fit": True,
    "gridsearch": True,
}

#: A larger table is examined at once, since a copy for each of many models could fill the memory.
_MOST_COPIED = 50_000

_EARLIER = Training(problem="builds on a fit that was not made in this replication")

_Evidence = Callable[[], Training]


class Watch:
    """The fits that were seen during one call of a function."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._fits: dict[int, tuple[Callable[[], Any], list[_Evidence]]] = {}

    def finish(self, model: Any) -> Training | None:
        """What this very object was fitted on, or None if that was not seen. Frees the copies."""
        fits = [evidence() for evidence in self._fits_of(model)]
        self._fits.clear()
        return next((fit for fit in fits if fit.problem), fits[-1]) if fits else None

    def before(self, model: Any, name: str, call: FitCall) -> list[_Evidence]:
        """The evidence that will stand for the model if this call succeeds."""
        earlier = self._fits_of(model)
        self._fits.pop(id(model), None)
        if not resumes(model, always=FITTING[name]):
            earlier = []
        elif not earlier:
            earlier = [lambda: _EARLIER]
        if np.prod(getattr(call.X, "shape", ())) > _MOST_COPIED:
            training = examine(call, self._data)
            return [*earlier, lambda: training]
        # A fit may overwrite its arguments.
        kept = call._replace(X=_copy(call.X), y=_copy(call.y))
        return [*earlier, partial(examine, kept, self._data)]

    def after(self, model: Any, evidence: list[_Evidence]) -> None:
        """Keep the evidence for as long as the model exists."""
        key, fits = id(model), self._fits
        try:
            fits[key] = weakref.ref(model, lambda _: fits.pop(key, None)), evidence
        except TypeError:  # it has slots
            fits[key] = lambda: model, evidence

    def _fits_of(self, model: Any) -> list[_Evidence]:
        return self._fits[id(model)][1] if id(model) in self._fits else []


# Methods may fit in threads, and studies may run in threads, so each watch sees every fit.
_lock = threading.Lock()
_watches: list[Watch] = []
_watchers: Counter[type] = Counter()
_being_fitted: set[int] = set()


@contextmanager
def watching(classes: Collection[type], data: Dataset) -> Iterator[Watch]:
    """See the fits of objects of exactly these classes, which are left as they were found."""
    watch = Watch(data)
    with _lock:
        _watches.append(watch)
        for kind in classes:
            _watchers[kind] += 1
            if _watchers[kind] == 1:
                _wrap(kind)
    try:
        yield watch
    finally:
        with _lock:
            _watches.remove(watch)
            for kind in classes:
                _watchers[kind] -= 1
                if not _watchers[kind]:
                    del _watchers[kind]
                    _unwrap(kind)


def mentioned_classes(function: Any) -> set[type]:
    """The classes with a `fit` that a function's own code refers to: a guess at what it returns."""
    if isinstance(function, partial):
        values = [*function.args, *function.keywords.values()]
        return mentioned_classes(function.func) | _fitting(values)
    if inspect.ismethod(function):
        return mentioned_classes(function.__func__) | _fitting([function.__self__])
    if not inspect.isfunction(function):
        return set()
    names = function.__code__.co_names
    values = [function.__globals__.get(name) for name in names]
    values += function.__defaults__ or ()
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the variable has no value yet
            values.append(cell.cell_contents)
    for module in [value for value in values if inspect.ismodule(value)]:
        values += [vars(module).get(name) for name in names]
    for value in [value for value in values if inspect.isfunction(value)]:
        if value.__name__ == "make_pipeline":
            values.append(value.__globals__.get("Pipeline"))
    return _fitting(values)


def _fitting(values: list[Any]) -> set[type]:
    kinds = (value if isinstance(value, type) else type(value) for value in values)
    return {kind for kind in kinds if hasattr(kind, "fit")}


class _Watched:
    """Stands in for a fitting method. Seen from the class or a subclass, it is that method."""

    def __init__(self, kind: type, name: str, original: Any) -> None:
        self.kind, self.name, self.original = kind, name, original
        self.inherited = name not in vars(kind)

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        method = self.original.__get__(model, owner)
        if type(model) is not self.kind or id(model) in _being_fitted:
            return method

        @wraps(method)
        def watched(*args: Any, **keywords: Any) -> Any:
            return _fit_watched(model, self.name, method, args, keywords)

        return watched


def _fit_watched(
    model: Any, name: str, method: Any, args: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    call = _as_call(model, method, args, keywords)
    evidence = [(watch, watch.before(model, name, call)) for watch in list(_watches)]
    _being_fitted.add(id(model))
    try:
        result = method(*args, **keywords)
    finally:
        _being_fitted.discard(id(model))
    for watch, found in evidence:
        watch.after(model, found)
    return result


def _as_call(model: Any, method: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> FitCall:
    names = [*parameters(method)]
    names += ["X", "y", *(f"argument {k + 1}" for k in range(2, len(args)))][len(names) :]
    given = dict(zip(names, args, strict=False)) | keywords
    X, y = given.pop(names[0], None), None if "duration_col" in names else given.pop(names[1], None)
    return FitCall(
        X, y, given, given.get("formula") or getattr(model, "__dict__", {}).get("formula")
    )


def _wrap(kind: type) -> None:
    for name in FITTING:
        original = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
        if hasattr(original, "__get__"):
            with suppress(TypeError):  # a compiled class cannot be changed, so its fits go unseen
                setattr(kind, name, _Watched(kind, name, original))


def _unwrap(kind: type) -> None:
    for name in FITTING:
        if isinstance(watched := vars(kind).get(name), _Watched):
            if watched.inherited:
                delattr(kind, name)
            else:
                setattr(kind, name, watched.original)


def _copy(table: Any) -> Any:
    if isinstance(table, pd.DataFrame | pd.Series | np.ndarray) or hasattr(table, "tocsr"):
        return table.copy()
    return np.array(table, dtype=object) if isinstance(table, list) else table
