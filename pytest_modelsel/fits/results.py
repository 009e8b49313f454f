"""Reading regression results in the style of statsmodels.

Their `predict` is positional, and their column names cannot be trusted: the columns of a bare
array are called x1, x2, ..., and a logged column keeps its name. So each column of the model is
recognised by its values.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.errors import FitError, interrupts, listing
from pytest_modelsel.fits.account import SAY_IT_YOURSELF, Account, Predictor
from pytest_modelsel.fits.links import takes


class _Term(NamedTuple):
    """A column of the model: a variable, the indicator of one of its levels, or a constant."""

    row: int | None
    value: float | None = None


def is_results(returned: Any) -> bool:
    """Whether this has parameters and the model, with its data, that they were fitted to."""
    return hasattr(getattr(returned, "model", None), "exog") and hasattr(returned, "params")


def read_results(results: Any, data: Dataset) -> Account:
    """The account of fitted results, checked against the data that they were fitted on."""
    model, schema = results.model, data.design.schema
    kind = type(model).__name__
    if model.exog is None:
        _refuse(f"The {kind} model has no columns.")
    rows = _rows(model, data)
    block = data.block[:, rows]
    terms = _terms(model, block, data)
    formula = getattr(model, "formula", None) is not None
    if not formula and None in terms:
        strays = [name for name, t in zip(model.exog_names, terms, strict=True) if t is None]
        _refuse(f"The {kind} model has columns that are not raw columns of X: {listing(strays)}.")

    def exog(X: pd.DataFrame) -> Any:
        return X if formula else _matrix([t for t in terms if t], schema.block(X))

    mean, link = _functions(results, data.design.family)
    own = mean or link
    assert own is not None
    try:
        same = np.allclose(own[1](exog(schema.frame(block.copy()))), own[1](None), 1e-6, 1e-9)
    except Exception as error:
        if interrupts(error):
            raise
        _refuse(f"The {kind} model cannot predict from the raw columns of X: {error}")
    if not same:
        _refuse(f"From the raw columns of X, the {kind} model misses its own fitted values.")

    def predictor(found: tuple[str, Callable[[Any], Any]] | None) -> Predictor | None:
        return Predictor(f"{kind}.{found[0]}", lambda X: found[1](exog(X))) if found else None

    raw = {
        schema.names[term.row]: k
        for k, term in enumerate(terms)
        if term and term.row is not None and sum(t[0] == term.row for t in terms if t) == 1
    }
    inference = hasattr(results, "conf_int")
    return Account(
        f"{kind} results",
        mean=predictor(mean),
        link=predictor(link),
        pvalues=(lambda: _pick(results.pvalues, raw)) if inference else None,
        intervals=(lambda: _pick(results.conf_int(), raw)) if inference else None,
    )


_Function = tuple[str, Callable[[Any], Any]]


def _functions(results: Any, family: str) -> tuple[_Function | None, _Function | None]:
    """The functions for the mean and for the link scale; given None, they predict in sample."""
    if takes(results.model.predict, "pred_type"):
        return None, (
            'predict(pred_type="lhr")',
            lambda exog: results.predict(exog=exog, pred_type="lhr").predicted_values,
        )
    if family == "cox":
        _refuse(f"A {type(results.model).__name__} model does not predict a log hazard.")
    linear = family != "gaussian" and takes(results.model.predict, "which")
    link = ('predict(which="linear")', partial(results.predict, which="linear"))
    return ("predict", results.predict), link if linear else None


def _rows(model: Any, data: Dataset) -> Any:
    """The training rows that the model was fitted on, in its order."""
    y = data.response[0] if data.design.family == "cox" else data.response
    endog = np.asarray(model.endog, dtype=float)
    if endog.shape == y.shape and np.allclose(endog, y, 1e-6, 0):
        return slice(None)
    labels = np.asarray(getattr(getattr(model, "data", None), "row_labels", None))
    known = labels.dtype.kind in "iu" and labels.shape == endog.shape and labels.max() < len(y)
    if known and np.allclose(endog, y[labels], 1e-6, 0):
        return labels
    # Bare arrays have no labels, but a response without ties identifies its rows.
    rows = pd.Index(y).get_indexer_for(pd.Index(endog.ravel()))
    if len(rows) != len(endog) or (rows < 0).any():
        _refuse(
            f"The {type(model).__name__} model was fitted to another response than y, or to "
            "rows that have lost their index."
        )
    return rows


def _terms(model: Any, block: Floats, data: Dataset) -> list[_Term | None]:
    schema = data.design.schema

    def recognise(name: str, column: Floats) -> _Term | None:
        j = schema.position.get(name)
        if j is not None and name not in schema.levels and np.array_equal(column, block[j]):
            return _Term(j)
        if (column == column[0]).all():
            return _Term(None, float(column[0]))
        numeric = np.flatnonzero(np.isclose(block[:, 0], column[0], 1e-6, 0))
        same = [j for j in numeric.tolist() if np.allclose(column, block[j], 1e-6, 0)]
        if len(same) == 1:
            return _Term(same[0])
        for j in map(schema.position.__getitem__, schema.levels):
            level = block[j, column.argmax()]
            if np.array_equal(column, block[j] == level):
                return _Term(j, float(level))
        return None

    exog = np.asarray(model.exog, dtype=float)
    return [recognise(name, column) for name, column in zip(model.exog_names, exog.T, strict=False)]


def _matrix(terms: list[_Term], block: Floats) -> Floats:
    matrix = np.empty((len(terms), block.shape[1]))
    for k, (row, value) in enumerate(terms):
        if row is None:
            matrix[k] = value
        else:
            matrix[k] = block[row] if value is None else block[row] == value
    return matrix.T


def _pick(table: Any, positions: dict[str, int]) -> dict[str, Any]:
    rows = np.asarray(table, dtype=float).tolist()
    return {name: rows[k] for name, k in positions.items()}


def _refuse(cause: str) -> NoReturn:
    raise FitError(
        cause,
        f"Fit it to y and raw columns of X, transform inside a formula, or {SAY_IT_YOURSELF}",
    )
