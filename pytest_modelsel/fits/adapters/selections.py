"""Names, positions and masks: read if they can mean only one set of variables."""

from collections.abc import Iterable, Iterator, KeysView, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import FitError, choose_from, listing
from pytest_modelsel.fits.adapters.result import Result
from pytest_modelsel.fits.statement import Statement

#: What regression packages call the intercept.
INTERCEPTS = frozenset({"const", "Intercept", "intercept", "(Intercept)"})

_COLLECTIONS = str, list, tuple, range, Set, KeysView, Iterator, np.ndarray, pd.Index, pd.Series

_BY_NAME = "Return the names, as in X.columns[mask], or ms.Fit(selected=..., predict=...)."


def recognises(model: object) -> bool:
    """Whether this is a plain collection; a named tuple with a `predict` is a model."""
    kinds = (*_COLLECTIONS, pd.api.extensions.ExtensionArray)
    return isinstance(model, kinds) and not callable(getattr(model, "predict", None))


def read(result: Result, data: Dataset) -> Statement:
    """A selection and nothing else."""
    return Statement("a list of names", variables(result.model, data))


def variables(given: Any, data: Dataset) -> frozenset[str]:
    """The variables that a collection of names, of positions or of flags stands for."""
    if not recognises(given):
        raise FitError(f"A {type(given).__name__} is not a set of variables.", _BY_NAME)
    if isinstance(given, np.ndarray) and given.ndim == 2 and given.shape[1] == 1:
        given = given.ravel()  # as np.argwhere gives it
    elif isinstance(given, np.ndarray) and given.shape == (1, 2) and given.dtype.kind in "iu":
        raise FitError(f"{given.tolist()} could be two positions, or a row and a column.", _BY_NAME)
    items = [given] if isinstance(given, str) else list(given)
    if len(items) == 1 and isinstance(items[0], np.ndarray):  # as np.nonzero gives it
        items = list(items[0])
    if all(isinstance(item, str) for item in items):
        return named(items, data)
    if not all(isinstance(item, int | float | np.number | np.bool_) for item in items):
        kinds = listing(sorted({type(item).__name__ for item in items}))
        raise FitError(f"A collection of {kinds} is not a set of variables.", _BY_NAME)

    values, columns = np.array(items), data.columns
    flags = bool(((values == 0) | (values == 1)).all())
    labels = given.index.tolist() if isinstance(given, pd.Series) else None
    by_name = labels is not None and all(isinstance(label, str) for label in labels)
    if values.dtype.kind in "iu" and not by_name:
        if isinstance(given, Set):
            return _positions(sorted(values.tolist()), columns)
        if not flags or len(values) != len(columns):
            if labels not in (None, values.tolist(), list(range(len(values)))):
                raise FitError("The Series could have positions as labels or as values.", _BY_NAME)
            return _positions(values.tolist(), columns)
        if len(set(values)) == len(values) and values.max() < len(columns):
            raise FitError(f"{values.tolist()} could be positions or a mask.", _BY_NAME)
    if not flags:
        raise FitError(
            "A vector of numbers could hold coefficients, scores or p-values, so it is not read.",
            "Say which: ms.Fit(coefficients=vector), ms.Fit(scores=vector) or "
            "ms.Fit(pvalues=vector). If it marks the selected ones, return vector != 0.",
        )
    if labels is None:
        return masked(values == 1, columns)
    names = labelled(labels, data)
    return named([name for name, flag in zip(names, values, strict=True) if flag], data)


def named(names: Iterable[str], data: Dataset) -> frozenset[str]:
    """The variables with these names. A group stands for its members, an intercept for none."""
    known, groups = data.design.schema.position, data.design.groups
    found: set[str] = set()
    for name in sorted(map(str, names)):
        if name in known:
            found.add(name)
        elif name in groups:
            found.update(groups[name])
        elif name not in INTERCEPTS:
            raise FitError(
                f"The method named {name!r}, which is no column.",
                choose_from(name, [*known, *groups]),
            )
    return frozenset(found)


def labelled(labels: Sequence[Any], data: Dataset) -> list[str]:
    """The names that the index of a Series stands for: it holds names, or else positions."""
    if all(isinstance(label, str) for label in labels):
        return list(labels)
    columns = data.columns
    whole = all(isinstance(label, int) and 0 <= label < len(columns) for label in labels)
    if not whole or len(set(labels)) < len(labels):
        raise FitError(
            f"The labels [{listing(labels)}] are neither names nor distinct positions from 0 to "
            f"{len(columns) - 1}.",
            "Make the Series with index=X.columns.",
        )
    if len(labels) < len(columns) and labels == list(range(len(labels))):
        raise FitError(
            f"The Series has {len(labels)} values and no names, and X has {len(columns)} columns.",
            "Give it the names of its columns as its index.",
        )
    return [columns[label] for label in labels]


def masked(mask: Any, columns: Sequence[str]) -> frozenset[str]:
    """The columns that a mask picks."""
    if mask.shape != (len(columns),) or not ((mask == 0) | (mask == 1)).all():
        raise FitError(
            f"The mask has shape {mask.shape}, and is not a flag for each of "
            f"{len(columns)} columns.",
            _BY_NAME,
        )
    return frozenset(columns[j] for j in np.flatnonzero(mask).tolist())


def _positions(values: list[int], columns: Sequence[str]) -> frozenset[str]:
    if len(set(values)) < len(values) or not all(0 <= j < len(columns) for j in values):
        raise FitError(
            f"[{listing(values)}] is neither a mask nor distinct positions from 0 to "
            f"{len(columns) - 1}.",
            _BY_NAME,
        )
    if len(values) == len(columns) and values != sorted(values):
        raise FitError(
            f"[{listing(values)}] holds every position, unsorted, so it looks like a ranking.",
            "Return the best few, as in order[:3], or ms.Fit(scores=importances). If every "
            "variable is selected, return the names.",
        )
    return frozenset(columns[j] for j in values)
