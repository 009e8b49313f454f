"""An `ms.Fit`: always read, since it is the user's own statement."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.terms import Pair
from pytest_modelsel.errors import FitError, MethodError, UnanswerableError, listing
from pytest_modelsel.fits.adapters import selections
from pytest_modelsel.fits.adapters.result import Result
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.fits.statement import Predictor, Statement


def recognises(model: object) -> bool:
    """Whether this is an `ms.Fit`."""
    return isinstance(model, Fit)


def read(result: Result, data: Dataset) -> Statement:
    """Check each field, and put it in terms of the design's names."""
    fit = result.model
    # It may be read again, when a generator would be empty.
    vars(fit).update({k: list(v) for k, v in vars(fit).items() if isinstance(v, Iterator)})
    selected, nonlinear = (
        None if given is None else selections.variables(given, data)
        for given in (fit.selected, fit.nonlinear)
    )
    interactions = None if fit.interactions is None else _pairs(fit.interactions, data)
    if selected is not None:
        _require_selected("nonlinear", set(nonlinear or ()) - selected, data)
        _require_selected("interacting", set().union(*interactions or ()) - selected, data)
    coefficients = _by_name("coefficients", fit.coefficients, data)
    if coefficients and not all(map(math.isfinite, coefficients.values())):
        raise MethodError("The method's coefficients are not all finite.", "Return numbers.")
    pvalues = _by_name("pvalues", fit.pvalues, data)
    intervals = _by_name("intervals", fit.intervals, data)
    scores = _by_name("scores", fit.scores, data)
    of_groups = pvalues is not None and _names_a_group(fit.pvalues, data)
    if pvalues is not None and of_groups and scores is None:
        scores = {name: -value for name, value in pvalues.items()}

    def own_pvalues() -> dict[str, float]:
        if of_groups or pvalues is None:
            raise UnanswerableError(
                "a p-value for each variable, and that of a group is no test of its members.",
                "Return ms.Fit(selected=the_rejected_groups), and use ms.type1.by_group().",
            )
        return pvalues

    return Statement(
        f"an ms.Fit with {listing(k for k, v in vars(fit).items() if v is not None) or 'nothing'}",
        selected,
        nonlinear,
        interactions,
        mean=_function("predict", fit.predict),
        link=_function("linear_predictor", fit.linear_predictor),
        coefficients=coefficients,
        pvalues=None if pvalues is None else own_pvalues,
        intervals=None if intervals is None else lambda: intervals,
        scores=None if scores is None else lambda: scores,
        by_user=True,
    )


def _names_a_group(given: Any, data: Dataset) -> bool:
    labels = given.keys() if isinstance(given, Mapping | pd.Series) else ()
    return any(len(data.design.groups.get(label, ())) > 1 for label in labels)


def _require_selected(kind: str, others: set[str], data: Dataset) -> None:
    if others:
        raise FitError(
            f"The Fit calls {listing(data.design.schema.ordered(others))} {kind}, "
            "but not selected.",
            f"List every variable in the model under selected=, the {kind} ones too.",
        )


def _function(name: str, given: Any) -> Predictor | None:
    if given is not None and not callable(given):
        raise FitError(
            f"Fit({name}=...) needs a function, and was given a {type(given).__name__}.",
            f"Pass the function itself, as in {name}=model.predict.",
        )
    return None if given is None else Predictor(name, given)


def _by_name(what: str, given: Any, data: Dataset) -> dict[str, Any] | None:
    if given is None:
        return None
    shape, each = ((2,), "a pair (lower, upper)") if what == "intervals" else ((), "a number")
    remedy = f"Give {each} for each name in a dict, or for each column of X in an array."
    if data.design.groups and not shape:
        remedy += " For groups, give dict(zip(group_names, values))."
    if isinstance(given, Mapping):
        labels, values = list(given), list(given.values())
    elif isinstance(given, pd.Series | pd.DataFrame):
        labels, values = given.index.tolist(), list(given.to_numpy())
    else:
        array = np.asarray(given, dtype=object)
        if not shape and array.shape == (1, len(data.columns)):  # as a classifier's coef_
            array = array[0]
        if array.shape != (len(data.columns), *shape):
            raise FitError(
                f"Fit({what}=...) has shape {array.shape}, and X has {len(data.columns)} columns, "
                "so it does not say which variable each is for.",
                remedy,
            )
        labels, values = list(data.columns), list(array)

    found = {}
    for label, value in zip(selections.labelled(labels, data), values, strict=True):
        try:
            number = np.asarray(value, dtype=float).reshape(shape)
        except (TypeError, ValueError):
            raise FitError(f"Fit({what}=...) has {value!r} for {label}.", remedy) from None
        if label in data.design.groups and what in ("coefficients", "intervals"):
            raise FitError(f"Fit({what}=...) names the group {label}.", remedy)
        for name in selections.named([label], data):
            if name in found:
                raise FitError(f"Fit({what}=...) has more than one value for {name}.", remedy)
            found[name] = tuple(number.tolist()) if shape else float(number)
    return found


def _pairs(given: Any, data: Dataset) -> frozenset[Pair]:
    columns = data.columns
    if isinstance(given, Mapping):
        raise FitError(
            "Fit(interactions=...) is a dict, whose values may rule some of its pairs out.",
            "Give those that interact, as in [pair for pair in found if found[pair]].",
        )
    if isinstance(given, pd.DataFrame) and set(given.index) == set(given.columns) == set(columns):
        given = given.loc[list(columns), list(columns)].to_numpy()
    if isinstance(given, np.ndarray) and given.dtype == bool and given.shape == (len(columns),) * 2:
        given = [(i, j) for i, j in np.argwhere(given).tolist() if i != j]
    return frozenset(_pair(pair, data) for pair in given)


def _pair(given: Any, data: Dataset) -> Pair:
    columns, is_pair = data.columns, selections.recognises(given) and not isinstance(given, str)
    names = [
        columns[item] if isinstance(item, int | np.integer) and 0 <= item < len(columns) else item
        for item in (given if is_pair else ())
    ]
    if len(names) != 2 or names[0] == names[1] or not all(name in columns for name in names):
        raise FitError(
            f"Fit(interactions=...) has {given!r:.60}, which is not a pair of columns.",
            'Give a list of pairs, as in interactions=[("x1", "x2")].',
        )
    return data.design.schema.pair(*map(str, names))
