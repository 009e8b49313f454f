"""The columns of X on their way to R, and their names on the way back."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.r import session


class Names(NamedTuple):
    """The columns of X in its order, and those that each name in R could stand for."""

    columns: tuple[str, ...]
    meanings: dict[str, set[str]]

    def variable(self, label: str) -> str:
        """The column that a label stands for. One that stands for none is left as it is."""
        if label in self.columns and label not in self.meanings:
            raise FitError(
                f"In R, {label} is the response, and the column of that name is called {label}.1.",
                "Take the names from names(X).",
            )
        found = self.meanings.get(label, {label})
        if len(found) > 1:
            raise FitError(
                f"In R, {label} could stand for {' or for '.join(sorted(found))}, since the name "
                "of a factor is joined to that of its level.",
                "Return a logical vector without names, as in unname(keep), or rename a column.",
            )
        return next(iter(found))


def describe(schema: Schema, code: Any) -> tuple[Any, Names]:
    """What R needs to make a data.frame for this code, and the way back from its names."""
    dtypes = [schema.levels.get(name) for name in schema.names]
    levels = tuple(None if t is None else list(map(str, t.categories)) for t in dtypes)
    ordered = np.array([t is not None and bool(t.ordered) for t in dtypes])
    in_r = session.call("describe_columns", code, list(schema.names), levels, ordered)
    meanings = defaultdict(set)
    for spellings in session.call("spellings", in_r):
        for name, dtype, spelling in zip(schema.names, dtypes, spellings, strict=True):
            meanings[spelling].add(name)
            for label in () if dtype is None else _coded(spelling, dtype, schema):
                meanings[label].add(name)
    return in_r, Names(schema.names, dict(meanings))


def training_rows(data: Dataset) -> tuple[Floats, Indices | None, list[str] | None, Floats]:
    """X as a block, the positions of its integer columns, its row names, and y as a block."""
    if type(data) is Dataset:  # only an invariance changes the types or the index
        return data.block[data.order], None, None, data.response
    X, y = data.new_X(), data.new_y()
    integers = 1 + np.flatnonzero([dtype.kind in "iu" for dtype in X.dtypes.tolist()])
    row_names = None if X.index.equals(pd.RangeIndex(len(X))) else list(map(str, X.index))
    return values_of(X, data), integers, row_names, y.to_numpy(dtype=float).T


def values_of(X: pd.DataFrame, data: Dataset) -> Floats:
    """A DataFrame like X as a block, in the column order of X."""
    schema = data.design_for_method.schema
    return schema.values(X) if schema.levels else X.to_numpy(dtype=float).T


def _coded(name: str, dtype: pd.CategoricalDtype, schema: Schema) -> list[str]:
    """The names that a factor's columns may have in a model matrix."""
    first, *others = (f"{name}{level}" for level in dtype.categories)
    if dtype.ordered:
        powers = [".L", ".Q", ".C", *(f"^{k}" for k in range(4, len(dtype.categories)))]
        others += [name + power for power in powers]
    # The first level has a column only in a model without an intercept.
    return others if first in schema.position else [first, *others]
