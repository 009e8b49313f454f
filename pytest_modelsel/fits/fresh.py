"""Copies of an estimator that hold nothing of an earlier fit."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.fits.signatures import parameters


def is_estimator(given: Any) -> bool:
    """Whether this is an object with a `fit` method."""
    return not isinstance(given, type) and callable(getattr(given, "fit", None))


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
    if _is_frozen(estimator):
        raise _fitted_before(estimator, "it is frozen")
    return _reset(copied(estimator), {})


def resumes(estimator: Any, always: bool) -> bool:
    """Whether the next fit would build on an earlier one: `always`, or by a warm start."""
    return any(
        (always or getattr(part, "warm_start", None) is True) and _learned(part)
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
        fresh = _cloned(value, learned) if (learned := _learned(value)) else value
        for name in vars(fresh).keys() & vars(value).keys():
            if fresh is value or name in parameters(value.__init__):
                vars(fresh)[name] = _reset(vars(value)[name], done)
        done[id(value)] = fresh
    return done[id(value)]


def _cloned(estimator: Any, learned: list[str]) -> Any:
    try:
        return estimator.__sklearn_clone__()
    except (AttributeError, RuntimeError, TypeError):
        raise _fitted_before(estimator, f"it has {listing(learned, most=3)}") from None


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    """The estimator, and those inside it."""
    if type(value) in (list, tuple):
        for item in value:
            yield from _parts(item, seen)
    elif _holds_state(value) and id(value) not in seen:
        seen.add(id(value))
        yield value
        yield from _parts(list(vars(value).values()), seen)


def _holds_state(value: Any) -> bool:
    return hasattr(type(value), "fit") and hasattr(value, "__dict__") and not _is_frozen(value)


def _is_frozen(estimator: Any) -> bool:
    return type(estimator).__name__ == "FrozenEstimator"


def _learned(estimator: Any) -> list[str]:
    """The attributes that a fit has left: they look like results, and a new object lacks them."""
    settings, held = parameters(estimator.__init__), vars(estimator)
    found = [name for name in held if name not in settings and _is_result(name, held[name])]
    if not found:
        return []
    try:
        new = vars(type(estimator)(**{name: held[name] for name in settings if name in held}))
    except Exception:  # its settings are kept under other names
        return [name for name in found if name.endswith("_")]
    return [name for name in found if new.get(name) is None]


def _is_result(name: str, value: Any) -> bool:
    if value is None or name.startswith("__"):
        return False
    is_model = hasattr(type(value), "fit") or hasattr(type(value), "predict")
    is_array = isinstance(value, np.ndarray | pd.Series)
    return name.endswith("_") or is_array or (is_model and name.startswith("_"))


def _fitted_before(estimator: Any, sign: str) -> InputError:
    kind = type(estimator).__name__
    return InputError(
        f"This {kind} was fitted before ({sign}), and that fit could affect every replication.",
        f"Give a new {kind}(...) that has not been fitted.",
    )
