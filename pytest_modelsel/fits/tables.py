"""The containers in which models take their columns: frames, arrays and sparse matrices."""

from collections.abc import Callable, Container, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.fits.rows import numbers


@dataclass(frozen=True)
class Table:
    """What a model was given as X. `rebuild` puts a DataFrame into the same kind of container."""

    frame: pd.DataFrame
    labelled: bool
    rebuild: Callable[[pd.DataFrame], Any]

    def block(self, labels: Sequence[Hashable], names: Sequence[str], schema: Schema) -> Floats:
        """The columns with these labels, as a block would hold the variables with these names."""
        frame = self.frame
        if schema.levels.keys().isdisjoint(names):
            if list(labels) != frame.columns.tolist():
                frame = frame[list(labels)]
            if (values := frame.to_numpy()).dtype.kind in "biuf":
                return values.astype(float, copy=False).T
        pairs = zip(labels, names, strict=True)
        columns = [numbers(frame[label], name, schema) for label, name in pairs]
        return np.array(columns).reshape(len(names), len(frame))


def read_table(X: Any) -> Table | None:
    """None if this is not a table with distinct columns."""
    kind = type(X)
    if isinstance(X, pd.DataFrame):
        return Table(X, True, typed_like(X, X.columns)) if X.columns.is_unique else None
    if isinstance(X, pd.Series):
        return Table(X.to_frame(), True, lambda new: new.iloc[:, 0])
    if hasattr(X, "tocsr"):  # XGBoost takes the zeros of a sparse matrix for missing values
        return Table(pd.DataFrame(X.toarray()), False, lambda new: kind(new.to_numpy(float)))
    if labels := list(getattr(X, "column_names", None) or getattr(X, "columns", ())):
        frame = pd.DataFrame({label: np.asarray(X[label]) for label in labels})
        make = getattr(kind, "from_pydict", kind)
        return Table(frame, True, lambda new: make({c: np.asarray(new[c]) for c in new}))
    array = X.toarray() if hasattr(X, "toarray") else np.asarray(X)
    if array.ndim != 2:
        return None
    return Table(pd.DataFrame(array, copy=False), False, lambda new: new.to_numpy(copy=True))


def typed_like(
    X: pd.DataFrame, among: Container[Hashable]
) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """A function that gives these columns of a frame the types that they have in X.

    To a model that was given the level 1 or "1", the number 1.0 may be a new level.
    """
    whole: dict[Any, list[Hashable]] = {}
    coded: dict[Hashable, tuple[Any, dict[float, Any]]] = {}
    for label, dtype in zip(X.columns.tolist(), X.dtypes.tolist(), strict=True):
        if dtype.kind in "biu" and label in among:
            whole.setdefault(dtype, []).append(label)
        elif dtype.kind == "O" and label in among:
            coded[label] = dtype, _spellings(X[label])

    def typed(new: pd.DataFrame) -> pd.DataFrame:
        parts = [_as_levels(new[label], *coded[label]) for label in coded if label in new]
        for dtype, labels in whole.items():
            if present := [label for label in labels if label in new]:
                parts.append(_as_whole(new[present], dtype))
        if not parts:
            return new
        changed = [label for part in parts for label in part.columns]
        return pd.concat([new.drop(columns=changed), *parts], axis=1)[new.columns]

    return typed


def _spellings(column: pd.Series) -> dict[float, Any]:
    """Each level that stands for a number, by that number."""
    found = {}
    for level in column.dropna().unique():
        with suppress(TypeError, ValueError):
            found[float(level)] = level
    return found


def _as_levels(column: pd.Series, dtype: Any, spellings: dict[float, Any]) -> pd.DataFrame:
    if column.dtype.kind == "f":
        levels = [spellings.get(value, value) for value in column.tolist()]
        column = pd.Series(levels, column.index, object, column.name)
    return pd.DataFrame(column.astype(dtype))


def _as_whole(columns: pd.DataFrame, dtype: Any) -> pd.DataFrame:
    """Those of the columns whose values all fit this type."""
    values = columns.to_numpy(dtype=float)
    with np.errstate(invalid="ignore"):
        same = values.astype(dtype.type) == values
    return pd.DataFrame(columns.loc[:, same.all(axis=0)].astype(dtype))
