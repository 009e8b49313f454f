"""The containers in which models take their columns: frames, arrays and sparse matrices."""

from collections.abc import Callable, Hashable, Sequence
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
        return Table(X, True, _like_frame(X)) if X.columns.is_unique else None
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


def _like_frame(X: pd.DataFrame) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """A model that was given categories or text must get them again, and not numbers."""
    pairs = zip(X.columns.tolist(), X.dtypes.tolist(), strict=True)
    if not (dtypes := {label: dtype for label, dtype in pairs if dtype.kind == "O"}):
        return lambda new: new
    return lambda new: new.astype({label: dtypes[label] for label in new if label in dtypes})
