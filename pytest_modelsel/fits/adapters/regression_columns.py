"""Identifying the rows and the columns of a statsmodels model by their values."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.errors import FitError, listing
from pytest_modelsel.fits.rows import equal, find_rows, labelled_rows, numbers, occurs
from pytest_modelsel.fits.statement import STATE_PREDICTIONS
from pytest_modelsel.fits.tables import typed_like


class Columns(NamedTuple):
    """How a model's columns come from X.

    Attributes
    ----------
    rows : ndarray
        The block of its training rows, in its order.
    exog : callable
        From a DataFrame like X to what its `predict` takes.
    labels : list of str
        Its own label for each column of its design matrix.
    own : callable
        Gives, for each variable that shares no column with another, the positions of its columns.
    unknown : list
        The columns that its formula mentions and X does not have.
    """

    rows: Floats
    exog: Callable[[pd.DataFrame], Any]
    labels: list[str]
    own: Callable[[], dict[str, list[int]]]
    unknown: Sequence[Hashable] = ()


class _Term(NamedTuple):
    """A column of the model: a variable, the indicator of one of its levels, or a constant."""

    row: int | None
    value: float | None = None


def identify(model: Any, data: Dataset) -> Columns:
    """Refuses a model whose data are not rows of X and y."""
    exog = np.asarray(model.exog, dtype=float).T
    labels = _labels(model, len(exog))
    if getattr(model, "formula", None) is None:
        return _of_matrix(model, exog, labels, data)
    return _of_formula(model, exog, labels, data)


def refuse(cause: str) -> NoReturn:
    """Raise the error for results that cannot be read."""
    raise FitError(
        cause,
        f"Fit it to y and raw columns of X, transform inside a formula, or {STATE_PREDICTIONS}",
    )


def _of_matrix(model: Any, exog: Floats, labels: list[str], data: Dataset) -> Columns:
    schema = data.design.schema
    named = isinstance(model.data.orig_exog, pd.DataFrame | pd.Series)
    given = list(zip(labels if named else [None] * len(exog), exog, strict=True))
    block = _rows(model, given, data)
    # Most columns are what their labels say, which is quick to confirm for all at once.
    claimed = [
        -1 if label in schema.levels else schema.position.get(label or "", -1) for label, _ in given
    ]
    confirmed = equal(exog, block[claimed]).tolist()
    found = [
        _Term(j) if j >= 0 and same else _term(column, block, schema)
        for j, same, column in zip(claimed, confirmed, exog, strict=True)
    ]
    if strays := [label for label, term in zip(labels, found, strict=True) if term is None]:
        refuse(
            f"The {type(model).__name__} model has columns that are not raw columns of X: "
            f"{listing(strays)}."
        )
    terms = [term for term in found if term is not None]

    def matrix(X: pd.DataFrame) -> Floats:
        as_it_is = not schema.levels and not data.design.shuffle_columns
        new = X.to_numpy().T if as_it_is else data.to_block(X)
        columns = np.empty((len(terms), len(X)))
        for k, (row, value) in enumerate(terms):
            if row is None:
                columns[k] = value
            else:
                columns[k] = new[row] if value is None else new[row] == value
        return columns.T

    def own() -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for k, (row, _) in enumerate(terms):
            if row is not None:
                found.setdefault(schema.names[row], []).append(k)
        return found

    return Columns(block, matrix, labels, own)


def _of_formula(model: Any, exog: Floats, labels: list[str], data: Dataset) -> Columns:
    schema, frame = data.design.schema, pd.DataFrame(model.data.frame)
    if len(frame) != exog.shape[1]:  # rows with missing values were dropped
        frame = frame.iloc[np.delete(np.arange(len(frame)), model.data.missing_row_idx)]
    names_in = _name_finder(frame.columns.tolist())
    right = names_in(" ".join([str(model.formula).partition("~")[2], *labels]))
    used = [label for label in frame.columns.tolist() if str(label) in right]
    block = _rows(model, [(label, frame[label]) for label in used], data)
    found = {label: _variable(label, frame[label], block, schema) for label in used}
    source = {label: schema.names[j] for label, j in found.items() if j is not None}
    typed = typed_like(frame, source)
    unchanged = all(source.get(label) == label for label in used)

    def renamed(X: pd.DataFrame) -> pd.DataFrame:
        if not unchanged:
            X = pd.DataFrame({label: X[name] for label, name in source.items()}, X.index)
        return typed(X)

    def own() -> dict[str, list[int]]:
        variable = {str(label): name for label, name in source.items()}
        holds = [{variable[x] for x in names_in(text) if x in variable} for text in labels]
        shared = {name for names in holds if len(names) > 1 for name in names}
        return {
            name: [k for k, names in enumerate(holds) if name in names]
            for name in set().union(*holds) - shared
        }

    return Columns(block, renamed, labels, own, [x for x in used if x not in source])


def _labels(model: Any, count: int) -> list[str]:
    given = model.data.orig_exog
    if isinstance(given, pd.DataFrame) and given.shape[1] == count:
        return [str(label) for label in given.columns.tolist()]
    # Some models add the names of further parameters, before or after those of the columns.
    names = [str(name) for name in model.exog_names]
    if len(names) > count:
        names = [
            name
            for name in names
            if re.fullmatch(r"const|x\d+", name) or name == getattr(given, "name", None)
        ]
    if len(names) != count:
        refuse(f"The {type(model).__name__} model does not label each of its columns.")
    return names


def _rows(model: Any, columns: Sequence[tuple[Any, Any]], data: Dataset) -> Floats:
    """The training rows that the model was fitted on, in its order."""
    true = np.atleast_2d(data.response)
    y = np.asarray(model.endog, dtype=float)
    y = y.reshape(len(y), -1).T
    if data.design.truth.family.survival:
        status = getattr(model, "status", None)
        y, true = (y, true[:1]) if status is None else (np.vstack([status, y]), true[::-1])
    elif hasattr(model, "J") or hasattr(model, "k_levels"):  # it numbers the classes that occur
        true = np.unique(true, return_inverse=True)[1].reshape(true.shape).astype(float)
    indexes = [getattr(model.data, "row_labels", None)]
    if len(y) == len(true):
        for rows in labelled_rows(y.shape[1], true.shape[1], indexes):
            if equal(y, true[:, rows]).all():
                return data.block[:, rows]
        # The rows have lost their index, so the columns that can be placed must help to find them.
        anchors = [found for column in columns if (found := _anchor(*column, data))]
        seen = np.vstack([*(values for _, values in anchors), y])
        raw = np.vstack([data.block[[j for j, _ in anchors]], true])
        if len(np.unique(true[-1])) == true.shape[1]:  # a response without ties needs no help
            seen, raw = np.vstack([y, y]), np.vstack([true, true])
        if (found_rows := find_rows(seen, raw, ())) is not None:
            return data.block[:, found_rows]
    refuse(
        f"The {type(model).__name__} model was fitted to another response than y, or to rows "
        "that cannot be shown to be rows of X and y (keep their index)."
    )


def _anchor(label: Any, column: Any, data: Dataset) -> tuple[int, Floats] | None:
    """The one variable among whose values are all those of a column."""
    schema = data.design.schema
    values = numbers(column, label, schema)
    if label in schema.position and occurs(values, data.block[schema.position[label]]):
        return schema.position[label], values
    if (values == values[0]).all():
        return None
    candidates = [j for j, raw in enumerate(data.block) if occurs(values, raw)]
    return (candidates[0], values) if len(candidates) == 1 else None


def _variable(label: Any, column: Any, block: Floats, schema: Schema) -> int | None:
    """The variable that a column equals. Its label decides only between equal variables."""
    named = schema.position.get(label)
    if named is not None and equal(numbers(column, label, schema), block[named]):
        return named
    same = equal(numbers(column, None, schema), block)
    for name in schema.levels:
        j = schema.position[name]
        same[j] = equal(numbers(column, name, schema), block[j])
    return int(same.argmax()) if same.sum() == 1 else None


def _term(column: Floats, block: Floats, schema: Schema) -> _Term | None:
    if (column == column[0]).all():
        return _Term(None, float(column[0]))
    terms = [_Term(j) for j in equal(column, block).nonzero()[0].tolist()]
    for j in map(schema.position.__getitem__, schema.levels):
        level = block[j, column.argmax()]
        if _Term(j) not in terms and np.array_equal(column, block[j] == level):
            terms.append(_Term(j, float(level)))
    return terms[0] if len(terms) == 1 else None


def _name_finder(labels: Sequence[Hashable]) -> Callable[[str], set[str]]:
    """A function that finds these labels in a formula: "age group" before "age".

    An attribute, a function, a keyword and the T or the level in site[T.Oslo] are no labels.
    """
    names = "|".join(map(re.escape, sorted(map(str, labels), key=lambda x: (-len(x), x))))
    pattern = re.compile(rf"\[T\.[^\]]*\]|(?<![\w.])({names})(?![\w(]|\s*=[^=])")
    return lambda text: set(pattern.findall(text))
