"""Judging whether a call of `fit` was given rows of X and y, with every value untouched."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import listing
from pytest_modelsel.fits.rows import equal, find_rows, labelled_rows, numbers, occurs
from pytest_modelsel.fits.tables import Table, read_table

#: Arguments of `fit` that add something to the model which `predict(X)` leaves out.
_OFFSET = re.compile("offset|exposure|base_margin$|init_score$|baseline$|_model$|entry")

#: Arguments that may have a number for each row. Any other such argument could be an offset.
_HARMLESS = re.compile(
    "weight|group|cluster|fold|eval|valid|(^|_)val(_|$)|_init$|timeline|^lam$|classes$|feature_name"
)


class FitCall(NamedTuple):
    """The arguments of one call of `fit`, and the formula of the model if it has one."""

    X: Any
    y: Any
    others: Mapping[str, Any]
    formula: Any


def _as_it_is(X: pd.DataFrame) -> pd.DataFrame:
    return X


@dataclass(frozen=True)
class Training:
    """What a model was fitted on.

    Attributes
    ----------
    names : tuple of str
        The variable in each of the model's columns; empty if that is not certain.
    feed : callable
        From a DataFrame like X to what the model takes.
    problem : str
        Why the model cannot predict y from X, to follow its name; empty if it can.
    whole_response : bool
        False if it was fitted on one column for a survival response: events, or (signed) times.
    labels : tuple, optional
        The labels of its columns, if not the `names`. Those of an array are its positions.
    """

    names: tuple[str, ...] = ()
    feed: Callable[[pd.DataFrame], Any] = _as_it_is
    problem: str = ""
    whole_response: bool = True
    labels: tuple[Hashable, ...] | None = None


def examine(call: FitCall, data: Dataset) -> Training:
    """Hold the arguments of a fit against the data set."""
    if (table := read_table(call.X)) is None:
        return Training(
            problem=f"was fitted on a {type(call.X).__name__}, whose columns cannot be checked"
        )
    y, response_labels = _response(call, table.frame)
    labels = [label for label in table.frame.columns.tolist() if label not in response_labels]
    known = data.design.schema.position
    names: Sequence[Any] = [label for label in labels if label in known]
    if len(names) < len(labels) and not response_labels and call.formula is None:
        if names or len(labels) != len(known):
            return Training(problem=_unknown_columns(table, labels, data))
        names = data.columns
    else:  # any other column is left out when it predicts, which fails if it is in the model
        labels = list(names)

    seen = table.block(labels, names, data.design.schema)
    raw = data.block[[known[name] for name in names]]
    indexes = [part.index for part in (call.X, y) if isinstance(part, pd.Series | pd.DataFrame)]
    feed = _feeder(table, labels, names, data)
    responses = list(_responses(y, seen.shape[1], data, "duration_col" in call.others))
    for given, true, whole in responses:
        if find_rows(np.vstack([seen, given]), np.vstack([raw, true]), indexes) is not None:
            return Training(tuple(names), feed, _offset(call, seen.shape[1]), whole, tuple(labels))

    problem = _altered(seen, raw, names, y, responses)
    certain = tuple(names) if _rescaled(seen, raw, indexes, responses) else ()
    return Training(certain, feed, problem, labels=tuple(labels))


def response_label(formula: Any) -> str | None:
    """What stands to the left of the ~ in a formula."""
    left, tilde, _ = str(formula).partition("~")
    return (left.strip().strip("`") or None) if tilde else None


def _response(call: FitCall, frame: pd.DataFrame) -> tuple[Any, list[Hashable]]:
    """The response, and the labels of the columns that hold it if it is a part of the table."""
    if call.y is not None:
        return call.y, []
    labels = [call.others.get("duration_col") or response_label(call.formula)]
    if (event := call.others.get("event_col")) is not None:
        labels.append(event)
    if not all(label in frame.columns for label in labels):
        return None, []
    return frame[labels], labels


def _responses(
    y: Any, rows: int, data: Dataset, time_first: bool
) -> Iterator[tuple[Floats, Floats, bool]]:
    """The response as given, each form of y that it could be, and whether that is all of y."""
    if y is None:
        return
    if fields := getattr(getattr(y, "dtype", None), "names", None):
        y = np.column_stack([y[field] for field in fields])
    given = numbers(y, None, data.design.schema)
    if given.shape[:1] != (rows,):
        return
    given, true = given.reshape(rows, -1).T, np.atleast_2d(data.response)
    forms = [(true, True)]
    if data.design.truth.family.survival:
        time, event = true[:1], true[1:]
        forms.append((time, False))
        if not time_first:
            forms += [(true[::-1], True), (np.where(event, time, -time), False), (event, False)]
    for form, whole in forms:
        if len(form) == len(given):
            yield given, form, whole


def _feeder(
    table: Table, labels: Sequence[Hashable], names: Sequence[str], data: Dataset
) -> Callable[[pd.DataFrame], Any]:
    # The table itself must not be kept alive by the model's functions.
    rebuild, relabel = table.rebuild, table.labelled and list(labels) != list(names)
    take = None if tuple(names) == data.columns else list(names)

    def feed(X: pd.DataFrame) -> Any:
        X = X if take is None else X[take]
        return rebuild(X.set_axis(list(labels), axis=1) if relabel else X)

    return feed


def _offset(call: FitCall, rows: int) -> str:
    for key, value in call.others.items():
        for_each_row = not isinstance(value, str | Mapping) and _length(value) == rows
        if value is not None and (
            _OFFSET.search(key) or (for_each_row and not _HARMLESS.search(key))
        ):
            return f"was fitted with {key}=, which its predictions from X leave out"
    return ""


def _length(value: Any) -> int | None:
    shape = getattr(value, "shape", (len(value),) if isinstance(value, list | tuple) else ())
    return shape[0] if isinstance(shape, tuple) and shape else None


def _unknown_columns(table: Table, labels: Sequence[Hashable], data: Dataset) -> str:
    if table.labelled:
        unknown = [label for label in labels if label not in data.columns]
        return f"was fitted on columns that X does not have: {listing(unknown)}"
    return f"was fitted on {len(labels)} columns without names, and X has {len(data.columns)}"


def _altered(
    seen: Floats,
    raw: Floats,
    names: Sequence[str],
    y: Any,
    responses: Sequence[tuple[Floats, Floats, bool]],
) -> str:
    """Which part of the rows is not as it was."""
    if seen.shape == raw.shape and (same := equal(seen, raw)).any():
        changed = [name for name, kept in zip(names, same, strict=True) if not kept]
    else:
        changed = [name for name, a, b in zip(names, seen, raw, strict=True) if not occurs(a, b)]
    if changed:
        return f"was fitted on transformed or reordered columns: {listing(changed, most=5)}"
    if seen.shape == raw.shape or not any(occurs(a, b) for a, b, _ in responses):
        values = pd.unique(np.ravel(y)) if y is not None and np.ndim(y) == 1 else ()
        classes = f", with the {len(values)} classes {listing(values)}" * (0 < len(values) <= 12)
        if seen.shape != raw.shape or equal(seen, raw).all():
            return f"was fitted on another response than y{classes}"
    return "was fitted on rows that cannot be shown to be rows of X and y (keep their index)"


def _rescaled(
    seen: Floats,
    raw: Floats,
    indexes: Sequence[Any],
    responses: Sequence[tuple[Floats, Floats, bool]],
) -> bool:
    """Whether each column is its own variable, in other units or from another origin."""
    candidates = list(labelled_rows(seen.shape[1], raw.shape[1], indexes))
    for given, true, _ in responses:  # a response without ties identifies its rows
        order = true[0].argsort()
        candidates.append(order.take(true[0, order].searchsorted(given[0]), mode="clip"))
    for rows in candidates:
        # Where X has no value, the method is free to put one.
        present = ~np.isnan(raw[:, rows])
        a, b = _standardised(seen, present), _standardised(raw[:, rows], present)
        if (np.minimum(np.abs(a - b).max(axis=1), np.abs(a + b).max(axis=1)) < 1e-4).all():
            return True
    return False


def _standardised(block: Floats, present: Any) -> Floats:
    with np.errstate(all="ignore"):
        block = np.where(present, block, 0)
        mean = block.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True).clip(1)
        centred = np.where(present, block - mean, 0)
        size = np.abs(centred).max(axis=1, keepdims=True)
        scaled: Floats = centred / np.where(size > 1e-14 * np.abs(mean), size, np.inf)
    return scaled
