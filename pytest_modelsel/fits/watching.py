"""Seeing what a function fits its model on.

A fitted model does not say whether its columns were scaled or reordered, or its response
logged, and its predictions need not give that away. So a function's first replications run under
a profile hook that notes the arguments of each call of `fit`.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple, TypeGuard
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.account import SAY_IT_YOURSELF, Predictor
from pytest_modelsel.fits.predictions import predictions

#: The hook slows Python code down, and a function that misleads does so from the start.
WATCHED = 2

_FITTING = frozenset({"fit", "gridsearch"})
_KEPT_FITS = 100


class Training(NamedTuple):
    """The arguments of one call of fit."""

    model: Any
    X: Any
    y: Any


_seen: WeakKeyDictionary[Dataset, deque[Training]] = WeakKeyDictionary()


@contextmanager
def watching(data: Dataset) -> Iterator[None]:
    """Note the outermost calls of any ``fit(self, X, ...)``, unless a profiler is at work."""
    if sys.getprofile() is not None:
        yield
        return
    fits = _seen[data] = deque(maxlen=_KEPT_FITS)
    outermost = None

    def hook(frame: FrameType, event: str, _: object) -> None:
        nonlocal outermost
        if outermost is not None:
            if frame is outermost and event == "return":
                outermost = None
        elif event == "call" and (code := frame.f_code).co_name in _FITTING:
            given = [frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount]]
            model, X, y = [*given, None, None, None][:3]
            if _is_table(X, 2) and code.co_varnames[0] == "self":
                outermost = frame
                # A fit may overwrite its arguments.
                fits.append(Training(model, X.copy(), y.copy() if _is_table(y) else None))

    sys.setprofile(hook)
    try:
        yield
    finally:
        sys.setprofile(None)


def training_of(model: Any, data: Dataset) -> Training | None:
    """What a model was last seen to be fitted on."""
    return next((fit for fit in reversed(_seen.pop(data, ())) if fit.model is model), None)


def require_raw(
    training: Training, call: Callable[[Any], Any], predictor: Predictor, data: Dataset
) -> None:
    """Refuse a model whose predictions from the raw columns are not those of y that it made.

    Rows may have been left out, repeated or added, so only a share of them need agree.
    """
    kind, y = type(training.model).__name__, _response(training)
    numeric = data.design.family in ("gaussian", "poisson")
    if numeric and y is not None and _found(y, data.response).mean() < 0.25:
        raise FitError(
            f"{kind} was fitted to another response than y.",
            f"Use a TransformedTargetRegressor, or {SAY_IT_YOURSELF}",
        )
    ours = predictions(predictor, data.block.copy(), data)
    try:
        own = np.asarray(call(training.X), dtype=float).ravel()
    except (KeyError, TypeError, ValueError):  # its fit takes another table than its predict
        return
    agree = _close(own, ours) if _same_rows(training, data) else _found(own, ours)
    if agree.mean() < 0.25:
        raise FitError(
            f"{kind} was fitted on transformed or reordered columns, so it cannot predict from "
            "those of X.",
            f"Put the transformation in a Pipeline, or {SAY_IT_YOURSELF}",
        )


def require_order(training: Training, columns: Sequence[str], data: Dataset) -> None:
    """Refuse a selector that knows its columns by position, if those are not the positions in X.

    Rescaled columns are fine.
    """
    X, schema = training.X, data.design.schema
    if isinstance(X, pd.DataFrame) and set(X.columns) <= set(schema.names):
        in_order = list(X.columns) == list(columns)
    elif (in_order := X.shape[1] == len(columns)) and not schema.levels:
        own, raw = np.asarray(X, dtype=float).T, data.block[[schema.position[c] for c in columns]]
        if _same_rows(training, data):
            likeness = np.abs(_standardised(own) @ _standardised(raw).T)
            in_order = bool((likeness.diagonal() >= likeness.max(axis=1) - 0.1).all())
        else:  # a column that is not its own must at least not be another
            strays = [x for x, mine in zip(own, raw, strict=True) if not _found(x, mine).all()]
            in_order = not any(_found(x, raw.ravel()).all() for x in strays)
    if not in_order:
        raise FitError(
            f"{type(training.model).__name__} was fitted on other columns than those of X in "
            "their order, and it does not know their names.",
            "Return the names, as in columns[selector.get_support()], or ms.Fit(selected=...).",
        )


def _is_table(given: object, least: int = 1) -> TypeGuard[Any]:
    return isinstance(given, np.ndarray | pd.DataFrame | pd.Series) and least <= given.ndim <= 2


def _response(training: Training) -> Floats | None:
    y = np.asarray(training.y)
    return y.astype(float).ravel() if y.dtype.kind in "biuf" else None


def _same_rows(training: Training, data: Dataset) -> bool:
    y = _response(training)
    return y is not None and y.shape == data.response.shape and _close(y, data.response).all()


def _close(a: Floats, b: Floats) -> Any:
    """Equal up to the rounding of float32."""
    return np.abs(a - b) <= 1e-6 * np.abs(b) + 1e-5 * b.std()


def _found(values: Floats, among: Floats) -> Any:
    among = np.sort(among)
    above = among.searchsorted(values).clip(1, len(among) - 1)
    return _close(values, among[above]) | _close(values, among[above - 1])


def _standardised(block: Floats) -> Floats:
    centred: Floats = block - block.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-300)
    return centred
