"""Reading a set of variables from names, positions, a mask or a fitted selector."""

import re
from collections.abc import Iterator, KeysView, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.errors import FitError, choose_from, listing
from pytest_modelsel.fits.account import INTERCEPTS, SAY_IT_YOURSELF

_NAME_ATTRIBUTES = ("feature_names_in_", "feature_names_", "feature_name")

_BY_NAME = "Return the names, as in X.columns[mask], or ms.Fit(selected=..., predict=...)."


def is_selection(returned: object) -> bool:
    """Whether this is a plain collection, as opposed to a model."""
    kinds = str, list, tuple, range, Set, KeysView, Iterator, np.ndarray, pd.Index, pd.Series
    return isinstance(returned, (*kinds, pd.api.extensions.ExtensionArray))


def read_selection(given: Any, columns: Sequence[str]) -> frozenset[str]:
    """The names that a collection of names, of positions or of flags stands for."""
    if not is_selection(given):
        raise FitError(f"A {type(given).__name__} is not a set of variables.", _BY_NAME)
    items = [given] if isinstance(given, str) else list(given)
    if len(items) == 1 and isinstance(items[0], np.ndarray):  # as np.nonzero gives it
        items = list(items[0])
    if all(isinstance(item, str) for item in items):
        return _names(items, columns)
    if not all(isinstance(item, int | float | np.number | np.bool_) for item in items):
        kinds = listing(sorted({type(item).__name__ for item in items}))
        raise FitError(f"A collection of {kinds} is not a set of variables.", _BY_NAME)
    values = np.array(items)
    flags = bool(((values == 0) | (values == 1)).all())
    if isinstance(given, pd.Series) and all(isinstance(label, str) for label in given.index):
        if flags:
            return _names(given.index[values == 1], columns)
    elif values.dtype.kind == "b" or (flags and values.dtype.kind == "f"):
        return _mask(values == 1, columns)
    elif values.dtype.kind in "iu":
        return _whole_numbers(values.tolist(), flags and not isinstance(given, Set), columns)
    raise FitError(
        "A vector of numbers could hold coefficients, scores or p-values, so it is not read.",
        "Say which: ms.Fit(coefficients=dict(zip(X.columns, vector))), or ms.Fit(selected=...).",
    )


def read_support(model: Any, columns: Sequence[str]) -> frozenset[str] | None:
    """Which of its columns a fitted selector says it kept; None if it is not a selector."""
    if callable(getattr(model, "get_support", None)):
        return _mask(np.asarray(model.get_support()), columns)
    support = getattr(model, "support_", None)
    # A support vector machine has a support_ too, but it holds row numbers.
    if isinstance(support, np.ndarray) and support.dtype == bool:
        return _mask(support, columns)
    if getattr(model, "k_feature_idx_", None) is not None:
        if hasattr(model, "k_feature_names_") and knows_names(model, columns):
            return frozenset(model.k_feature_names_)
        return _whole_numbers(list(model.k_feature_idx_), False, columns)
    return None


def knows_names(model: Any, columns: Sequence[str]) -> bool:
    """Whether a model refers to columns of X by name."""
    names = getattr(model, "k_feature_names_", None) or _own_names(model, columns)
    return bool(names) and set(names) <= set(columns)


def _own_names(model: Any, columns: Sequence[str]) -> list[str]:
    """The names that a model has for its columns; none if it made them up from positions."""
    found = (getattr(model, attribute, None) for attribute in _NAME_ATTRIBUTES)
    given = next((names for names in found if names is not None), ())
    names = [str(name) for name in (given() if callable(given) else given)]
    if set(names) <= set(columns):
        return names
    if all(re.fullmatch(rf"\D*0*{j}", name) for j, name in enumerate(names)):
        return []
    spaced = {column.replace(" ", "_"): column for column in columns}  # as LightGBM has them
    return [name if name in columns else spaced.get(name, name) for name in names]


def fitted_columns(model: Any, columns: Sequence[str]) -> Sequence[str]:
    """The columns that a model was fitted on, in its order."""
    kind = type(model).__name__
    if names := _own_names(model, columns):
        if unknown := [name for name in names if name not in columns]:
            raise FitError(
                f"{kind} was fitted on columns that X does not have: {listing(unknown)}.",
                f"Put the step that makes them in a Pipeline, or {SAY_IT_YOURSELF}",
            )
        return names
    count = getattr(model, "n_features_in_", None)
    if count and count != len(columns):
        raise FitError(
            f"{kind} was fitted on {count} unnamed columns, and X has {len(columns)}.",
            "Fit it on a DataFrame such as X[chosen], use a Pipeline, or return "
            "ms.Fit(predict=lambda X: model.predict(X[chosen].to_numpy())).",
        )
    return columns


def _names(names: Any, columns: Sequence[str]) -> frozenset[str]:
    found = frozenset(map(str, names))
    unknown = found.difference(columns)
    for name in sorted(unknown - INTERCEPTS):
        raise FitError(
            f"The method named {name!r}, which is no column.", choose_from(name, columns)
        )
    return found - unknown


def _mask(mask: Any, columns: Sequence[str]) -> frozenset[str]:
    if mask.shape != (len(columns),) or not ((mask == 0) | (mask == 1)).all():
        raise FitError(
            f"The mask has shape {mask.shape}, and is not a flag for each of "
            f"{len(columns)} columns.",
            _BY_NAME,
        )
    return frozenset(columns[j] for j in np.flatnonzero(mask).tolist())


def _whole_numbers(values: list[int], flags: bool, columns: Sequence[str]) -> frozenset[str]:
    positions = len(set(values)) == len(values) and all(0 <= j < len(columns) for j in values)
    if flags and len(values) == len(columns):
        if positions:
            raise FitError(f"{values} could be positions or a mask.", _BY_NAME)
        return _mask(np.array(values), columns)
    if not positions:
        raise FitError(
            f"[{listing(values)}] is neither a mask nor distinct positions from 0 to "
            f"{len(columns) - 1}.",
            _BY_NAME,
        )
    return frozenset(columns[j] for j in values)
