"""Identifying the rows and the columns of a statsmodels model by their values."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.errors import FitError, listing
from pytest_modelsel.fits.rows import equal, find_rows, has_no_ties, labelled_rows, numbers, occurs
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


def classes_of(model: Any, data: Dataset) -> Floats:
    """The classes of y that a model numbers from 0: those in its rows, in increasing order."""
    every = np.unique(data.response)
    own = np.unique(numbers(model.data.orig_endog, None, data.design.schema))
    count = getattr(model, "k_levels", getattr(model, "J", None))
    return own if len(own) == count and np.isin(own, every).all() else every


def refuse(cause: str) -> NoReturn:
    """Raise the error for results that cannot be read."""
    raise FitError(
        cause,
        f"Fit it to y and raw columns of X, transform inside a formula, or {STATE_PREDICTIONS}",
    )


def _of_matrix(model: Any, exog: Floats, labels: list[str], data: Dataset) -> Columns:
    schema = data.design.schema
    named = isinstance(model.data.orig_exog, pd.DataFrame | pd.Series)
    guesses: list[Sequence[Any]] = [labels if named else [None] * len(exog)]
    if 0 <= len(exog) - len(data.columns) <= 1:  # it may be all of X, and a constant
        constant = [None] * (len(exog) - len(data.columns))
        guesses += [[*constant, *data.columns], [*data.columns, *constant]]
    for block in _rows(model, exog, guesses, data):
        if all(found := _readings(exog, labels if named else None, block, data)):
            break
    kind = type(model).__name__
    if strays := [label for label, terms in zip(labels, found, strict=True) if not terms]:
        refuse(f"The {kind} model has columns that are not raw columns of X: {listing(strays)}.")
    if twins := [label for label, terms in zip(labels, found, strict=True) if len(terms) > 1]:
        raise FitError(
            f"The {kind} model has columns that equal several columns of X: {listing(twins)}.",
            f"Fit it on a DataFrame that keeps the names of X, or {STATE_PREDICTIONS}",
        )
    terms = [term for [term] in found]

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
    readings = []
    for block in _rows(model, [frame[label] for label in used], [used], data):
        found = {label: _variable(label, frame[label], block, schema) for label in used}
        readings.append((block, {x: schema.names[j] for x, j in found.items() if j is not None}))
        if None not in found.values():
            break
    block, source = max(readings, key=lambda reading: len(reading[1]))
    typed = typed_like(frame, source)
    unchanged = all(source.get(label) == label for label in used)

    def renamed(X: pd.DataFrame) -> pd.DataFrame:
        if not unchanged:
            X = pd.DataFrame({label: X[name] for label, name in source.items()}, X.index)
        return typed(X)

    def own() -> dict[str, list[int]]:
        variable = {str(label): name for label, name in source.items()}
        holds = [{variable[x] for x in names_in(text) if x in variable} for text in labels]
        if labels[0] == "Intercept" and (exog[0] == 1).all():  # X may have a column of that name
            holds[0] = set()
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


def _rows(
    model: Any, columns: Any, guesses: Sequence[Sequence[Any]], data: Dataset
) -> Iterator[Floats]:
    """Training rows that have the model's response, in its order; with ties, maybe several.

    Each of the `guesses` has a name or None for each column.
    """
    true = np.atleast_2d(data.response)
    y = np.asarray(model.endog, dtype=float)
    y = y.reshape(len(y), -1).T
    if data.design.truth.family.survival:
        status = getattr(model, "status", None)
        y, true = (y, true[:1]) if status is None else (np.vstack([status, y]), true[::-1])
    elif hasattr(model, "J") or hasattr(model, "k_levels"):  # it numbers the classes that occur
        y = np.append(classes_of(model, data), np.inf).take(y.astype(int), mode="clip")
    indexes = [getattr(model.data, "row_labels", None)]
    any_found = False
    if len(y) == len(true):
        for rows in labelled_rows(y.shape[1], true.shape[1], indexes):
            if equal(y, true[:, rows]).all():
                any_found = True
                yield data.block[:, rows]
        # The rows have lost their index, so the columns that can be placed must help to find them.
        for names in [()] if has_no_ties(true[-1]) else guesses:
            placed = (_anchor(*column, data) for column in zip(names, columns, strict=False))
            anchors = [found for found in placed if found]
            seen = np.vstack([*(values for _, values in anchors), y])
            raw = np.vstack([data.block[[j for j, _ in anchors]], true])
            if (found_rows := find_rows(seen, raw, ())) is not None:
                any_found = True
                yield data.block[:, found_rows]
    if not any_found:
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


def _readings(
    exog: Floats, labels: list[str] | None, block: Floats, data: Dataset
) -> list[list[_Term]]:
    """What each column equals. Its label or its place decides only between equal variables."""
    schema, given = data.design.schema, labels or [""] * len(exog)
    # Most columns are what their labels say, which is quick to confirm for all at once.
    claimed = [-1 if label in schema.levels else schema.position.get(label, -1) for label in given]
    confirmed = equal(exog, block[claimed]).tolist()
    found = [
        [_Term(j)] if j >= 0 and same else _terms(label, column, block, schema)
        for j, same, label, column in zip(claimed, confirmed, given, exog, strict=True)
    ]
    if any(len(terms) > 1 for terms in found):
        order = [schema.position[name] for name in data.columns]
        for start in range(len(exog) - len(order) + 1):  # all of X, beside a constant
            if equal(exog[start : start + len(order)], block[order]).all():
                found[start : start + len(order)] = [[_Term(j)] for j in order]
                break
    return found


def _terms(label: str, column: Floats, block: Floats, schema: Schema) -> list[_Term]:
    if (column == column[0]).all():
        return [_Term(None, float(column[0]))]
    terms = [_Term(j) for j in equal(column, block).nonzero()[0].tolist()]
    for j in map(schema.position.__getitem__, schema.levels):
        level = block[j, column.argmax()]
        if _Term(j) not in terms and np.array_equal(column, block[j] == level):
            terms.append(_Term(j, float(level)))
    # The label of an indicator starts with the name of its factor, as in site_Oslo.
    factors = {schema.position[name] for name in schema.levels if label.startswith(f"{name}_")}
    return [term for term in terms if term.row in factors] or terms


def _name_finder(labels: Sequence[Hashable]) -> Callable[[str], set[str]]:
    """A function that finds these labels in a formula: "age group" before "age".

    An attribute, a function, a keyword and the T or the level in site[T.Oslo] are no labels, and
    a number is one only in quotes.
    """
    ordered = sorted(map(str, labels), key=lambda x: (-len(x), x))
    names = "|".join(f"(?<=['\"`]){x}" if x.isdigit() else re.escape(x) for x in ordered)
    pattern = re.compile(rf"\[T\.[^\]]*\]|(?<![\w.])({names})(?![\w(]|\s*=[^=])")
    return lambda text: set(pattern.findall(text))
