"""Reading an `ms.Fit` that a method returned."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.errors import FitError, MethodError, listing
from pytest_modelsel.fits.account import Account, Predictor
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.fits.selections import read_selection


def read_statements(fit: Fit, schema: Schema) -> Account:
    """Check each statement, and put it in terms of the design's names."""
    selected, nonlinear = (
        None if given is None else read_selection(given, schema.names)
        for given in (fit.selected, fit.nonlinear)
    )
    if selected is not None and nonlinear is not None and nonlinear - selected:
        raise FitError(
            f"The Fit calls {listing(schema.ordered(nonlinear - selected))} nonlinear, "
            "but not selected.",
            "List every variable in the model under selected=, the nonlinear ones too.",
        )
    coefficients = _by_name("coefficients", fit.coefficients, schema)
    if coefficients and not all(map(math.isfinite, coefficients.values())):
        raise MethodError("The method's coefficients are not all finite.", "Return numbers.")
    pvalues = _by_name("pvalues", fit.pvalues, schema)
    intervals = _by_name("intervals", fit.intervals, schema)
    return Account(
        f"an ms.Fit with {listing(k for k, v in vars(fit).items() if v is not None) or 'nothing'}",
        selected,
        nonlinear,
        mean=_function("predict", fit.predict),
        link=_function("linear_predictor", fit.linear_predictor),
        coefficients=coefficients,
        pvalues=None if pvalues is None else lambda: pvalues,
        intervals=None if intervals is None else lambda: intervals,
        stated=True,
    )


def _function(name: str, given: Any) -> Predictor | None:
    if given is not None and not callable(given):
        raise FitError(
            f"Fit({name}=...) needs a function, and was given a {type(given).__name__}.",
            f"Pass the function itself, as in {name}=model.predict.",
        )
    return None if given is None else Predictor(name, given)


def _by_name(what: str, given: Any, schema: Schema) -> dict[str, Any] | None:
    if given is None:
        return None
    if isinstance(given, pd.DataFrame):
        given = dict(zip(given.index, given.to_numpy(), strict=True))
    pairs = what == "intervals"
    remedy = f"Give a dict from column names to {'(lower, upper) pairs' if pairs else 'numbers'}."
    if not isinstance(given, Mapping | pd.Series) or not all(
        isinstance(name, str) for name, _ in given.items()
    ):
        raise FitError(f"Fit({what}=...) does not say which variable each is for.", remedy)
    known = read_selection([name for name, _ in given.items()], schema.names)
    found = {}
    for name in known:
        try:
            value = np.asarray(given[name], dtype=float).reshape((2,) if pairs else ())
        except (TypeError, ValueError):
            raise FitError(f"Fit({what}=...) has {given[name]!r} for {name}.", remedy) from None
        found[name] = tuple(value.tolist()) if pairs else float(value)
    return found
