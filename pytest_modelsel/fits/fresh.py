"""Copies of an estimator that hold nothing of an earlier fit."""

import copy
import dis
import inspect
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.fits.signatures import parameters
from pytest_modelsel.names import names_in


def is_estimator(given: Any) -> bool:
    """Whether this is an object with a `fit` method."""
    return not isinstance(given, type) and callable(getattr(given, "fit", None))


def pipeline_steps(method: Any) -> list[tuple[str, Any]]:
    """The named steps of a pipeline; none for another method, whatever its `steps` may be."""
    return list(method.steps) if hasattr(type(method), "named_steps") else []


def copied(estimator: Any) -> Any:
    """A deep copy."""
    memo: dict[int, Any] = {}
    twin = copy.deepcopy(estimator, memo)
    # Copying leaves a cache on each class, and Numba refuses to compile a class that has it.
    for kind in set(map(type, memo.values())):
        if "__slotnames__" in vars(kind):
            with suppress(AttributeError):  # another thread was first
                delattr(kind, "__slotnames__")
    return twin


def unfitted(estimator: Any) -> Any:
    """A copy in which the estimator, and every estimator inside it, has not been fitted.

    scikit-learn's `clone` is used only on the parts that were fitted, since it empties a pyGAM
    model, raises on lifelines, and drops attributes that were set by hand.
    """
    if not _is_frozen(estimator):
        fresh = _reset(copied(estimator), {})
        if not (left := [name for part in _parts(fresh, set()) for name in _learned(part)]):
            return fresh
    sign = "it is frozen" if _is_frozen(estimator) else f"it has {listing(left, most=3)}"
    kind = type(estimator).__name__
    raise InputError(
        f"This {kind} was fitted before ({sign}), and that fit could affect every replication.",
        f"Give a new {kind}(...) that has not been fitted.",
    )


def resumes(estimator: Any, always: bool) -> bool:
    """Whether the next fit would build on an earlier one: `always`, or by a warm start."""
    return _is_frozen(estimator) or any(
        (always or np.array_equal(getattr(part, "warm_start", False), True)) and _learned(part)
        for part in _parts(estimator, set())
    )


def _reset(value: Any, done: dict[int, Any]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_reset(item, done) for item in value)
    if type(value) is dict:
        return {key: _reset(item, done) for key, item in value.items()}
    if not _holds_state(value):
        return value
    if id(value) not in done:
        done[id(value)] = value
        fresh = _cloned(value) if _learned(value) else value
        for name in vars(fresh).keys() & vars(value).keys():
            if fresh is value or name in parameters(value.__init__):
                vars(fresh)[name] = _reset(vars(value)[name], done)
        done[id(value)] = fresh
    return done[id(value)]


def _cloned(estimator: Any) -> Any:
    """Its unfitted twin; itself if it does not follow scikit-learn's conventions."""
    try:
        return estimator.__sklearn_clone__()
    except (AttributeError, RuntimeError, TypeError):
        return estimator


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    """The estimator, and those inside it."""
    if type(value) in (list, tuple, dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item, seen)
    elif _holds_state(value) and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _parts(vars(value), seen)


def _holds_state(value: Any) -> bool:
    return hasattr(type(value), "fit") and hasattr(value, "__dict__") and not _is_frozen(value)


def _is_frozen(estimator: Any) -> bool:
    return type(estimator).__name__ == "FrozenEstimator"


def _learned(estimator: Any) -> list[str]:
    """The attributes that a fit has left: they look like results, and a new object lacks them."""
    settings, held = parameters(estimator.__init__), vars(estimator)
    others = {name: x for name, x in held.items() if name not in settings and x is not None}
    found = [name for name, value in others.items() if _is_result(name, value)]
    arrays = [name for name, value in others.items() if isinstance(value, np.ndarray | pd.Series)]
    filled = [name for name, value in others.items() if type(value) in (list, dict, set) and value]
    if hasattr(estimator, "get_params"):  # by convention, its results end in an underscore
        arrays, filled = [], []
    if not (found or arrays or filled):
        return []
    if (new := _rebuilt(estimator)) is None:
        return [name for name in found if not isinstance(held[name], list | dict) or held[name]]
    grown = [name for name in filled if type(new.get(name)) is type(held[name]) and not new[name]]
    collected = [name for name in grown if _is_collected(estimator, name)]
    return [name for name in dict.fromkeys(found + arrays) if new.get(name) is None] + collected


def _is_collected(estimator: Any, name: str) -> bool:
    """Whether a container was filled by a fit, as against by a user who added settings to it."""
    held = vars(estimator)[name]
    if any(getattr(item, "ndim", 0) for item in (held.values() if type(held) is dict else held)):
        return True
    return any(
        name in names_in(code).filled or name in _assigned_attributes(code)
        for code in _run_by(type(estimator), "fit", set())
    )


def _run_by(kind: type, name: str, seen: set[str]) -> Iterator[CodeType]:
    """The code of a class's method, with that of its bases and of the methods that it calls."""
    if name in seen:
        return
    seen.add(name)
    for base in kind.__mro__:
        if inspect.isfunction(method := vars(base).get(name)):
            code = inspect.unwrap(method).__code__
            yield code
            for called in code.co_names:
                yield from _run_by(kind, called, seen)


def _assigned_attributes(code: CodeType) -> set[str]:
    return {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_ATTR"}


def _is_result(name: str, value: Any) -> bool:
    is_booster = hasattr(type(value), "predict") and not hasattr(type(value), "fit")
    return not name.startswith("__") and (name.endswith("_") or (name[0] == "_" and is_booster))


def _rebuilt(estimator: Any) -> dict[str, Any] | None:
    """The attributes of a new object with the same settings; None if those are not all kept."""
    kind, held = type(estimator), vars(estimator)
    try:
        return dict(vars(kind(**{name: held[name] for name in inspect.signature(kind).parameters})))
    except Exception:
        return None
