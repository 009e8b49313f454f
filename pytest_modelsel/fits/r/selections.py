"""R's vectors as sets of variables, or as a number for each: read if they have one meaning."""

from typing import Any

import numpy as np

from pytest_modelsel.errors import FitError, listing
from pytest_modelsel.fits.r.columns import Names
from pytest_modelsel.fits.r.result import Plain

_BY_NAME = "Return the names, as in names(X)[keep]."


def variables(plain: Plain, names: Names, what: str) -> list[str]:
    """The names that names, flags or positions stand for. `what` gave them."""
    kind, values, labels = plain
    if kind == "NULL":
        raise FitError(
            f"{what} returned NULL, which is also what R gives for names that do not exist.",
            "For an empty selection return character(0), as as.character(selected) does.",
        )
    if values is None or values.ndim > 1:
        got = "a matrix" if values is not None else f"an object of class {kind}"
        raise FitError(f"{what} returned {got}, which is not a set of variables.", _BY_NAME)
    if kind == "character" or not len(values):
        return [names.variable(label) for label in values]
    if np.isnan(values).any():
        raise FitError(
            f"{what} returned a vector with NA, which says neither yes nor no.",
            "If NA means not selected, return names(which(keep)).",
        )
    columns = names.columns
    if kind == "logical" or _are_flags(values, labels, columns):
        if labels:
            return [names.variable(one) for one, flag in zip(labels, values, strict=True) if flag]
        if len(values) != len(columns):
            raise FitError(
                f"{what} returned {len(values)} flags without names, and X has {len(columns)} "
                "columns.",
                _BY_NAME,
            )
        return [name for name, flag in zip(columns, values, strict=True) if flag]
    return _at_positions(plain, names, what)


def by_variable(plain: Plain, names: Names, keyword: str) -> Any:
    """Numbers as `ms.Fit` takes them: by name, or as an array in the column order of X."""
    kind, values, labels = plain
    if values is None or (len(values) and kind != "numeric"):
        raise FitError(
            f"The function for {keyword}= returned an object of class {kind}.",
            "Return a numeric vector with the names of the variables; for intervals, a matrix.",
        )
    if len(values) and not labels:
        return values
    found = {}
    for label, value in zip(labels or (), values, strict=True):
        if (name := names.variable(label)) in found:
            raise FitError(
                f"The function for {keyword}= returned more than one value for {name}.",
                "Return one for each column of X, also for a factor.",
            )
        found[name] = value
    return found


def _are_flags(values: Any, labels: list[str] | None, columns: tuple[str, ...]) -> bool:
    """Whether these are 0 and 1; a single 1 is a position."""
    whole = labels is not None or len(values) == len(columns)
    return whole and bool(np.isin(values, (0, 1)).all()) and values.tolist() != [1]


def _at_positions(plain: Plain, names: Names, what: str) -> list[str]:
    columns, values = names.columns, plain.values
    if (values != values.round()).any() or not np.isfinite(values).all():
        raise FitError(
            f"{what} returned numbers that could be coefficients, scores or p-values.",
            'Say which, as in ms.R(code, scores="identity"); or coefficients=, or pvalues=.',
        )
    positions = values.astype(int).tolist()
    if len(positions) >= len(columns) and positions != sorted(positions):
        raise FitError(
            f"{what} returned {listing(positions)}, which looks like a ranking.",
            'Return the best few, as in head(ranking, 3), or give scores="function(model) ...".',
        )
    if plain.labels:
        # which() keeps the names, and counts the intercept if that was among the coefficients.
        chosen = [names.variable(label) for label in plain.labels]
        for counted in (columns, ("(Intercept)", *columns)):
            if set(zip(positions, chosen, strict=True)) <= set(enumerate(counted, 1)):
                return chosen
        raise FitError(
            f"{what} returned {listing(positions)} with the names {listing(plain.labels)}, which "
            "are not the columns at those positions.",
            "If the names are the selection, return names(...) of it.",
        )
    if len(set(positions)) < len(positions) or not 1 <= min(positions) <= max(positions) <= len(
        columns
    ):
        raise FitError(
            f"{what} returned {listing(positions)}, which are not distinct positions from 1 to "
            f"{len(columns)}.",
            _BY_NAME,
        )
    return [columns[position - 1] for position in positions]
