"""Results in the style of statsmodels: read if the data that they hold are rows of X and y.

Their `predict` is positional, and their column names cannot be trusted: the columns of a bare
array are called x1, x2, ..., and a logged column keeps its name. So each column of the model is
identified by its values.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import interrupts, listing
from pytest_modelsel.fits.adapters import survival
from pytest_modelsel.fits.adapters.regression_columns import Columns, classes_of, identify, refuse
from pytest_modelsel.fits.adapters.result import Result
from pytest_modelsel.fits.rows import equal
from pytest_modelsel.fits.signatures import parameters
from pytest_modelsel.fits.statement import Predictor, Statement

#: A name, and a function of the model's columns that predicts in sample when given None.
_Function = tuple[str, Callable[[Any], Any]]


def recognises(model: object) -> bool:
    """Whether this has parameters, and the model with the data that they were fitted to."""
    if not (hasattr(getattr(model, "model", None), "exog") and hasattr(model, "params")):
        return False
    # A wrapper may hold both as well, and have its own way to predict from X.
    kind = type(model)
    if any(base.__module__.startswith("statsmodels.") for base in kind.__mro__):
        return True
    return not (hasattr(kind, "predict") or "predict" in getattr(model, "__dict__", ()))


def read(result: Result, data: Dataset) -> Statement:
    """The predictions, p-values and intervals of fitted results."""
    results = result.model
    model, kind = results.model, type(results.model).__name__
    if model.exog is None:
        refuse(f"The {kind} model has no columns.")
    for extra in ("offset", "exposure", "entry"):
        if np.any(getattr(model, extra, None)):
            refuse(f"The {kind} model has an {extra}, which its predictions from X leave out.")
    survival.refuse_strata(model)
    columns = identify(model, data)
    roles = _functions(results, data)
    _require_reproduced(next(iter(roles.values()))[1], columns, kind, data)

    def predictor(role: str) -> Predictor | None:
        if role not in roles:
            return None
        name, call = roles[role]
        return Predictor(f"{kind}.{name}", lambda X: call(columns.exog(X)))

    one_equation = np.ndim(results.params) == 1
    inference = hasattr(results, "conf_int")
    return Statement(
        f"{kind} results",
        mean=predictor("mean"),
        link=predictor("link"),
        margin=predictor("margin"),
        output=predictor("output"),
        pvalues=partial(_pvalues, results, columns) if inference else None,
        intervals=partial(_intervals, results, columns, data)
        if inference and one_equation
        else None,
        is_probability=bool(data.design.truth.family.classes) and _has_link(roles),
    )


def _has_link(roles: dict[str, _Function]) -> bool:
    """Whether the mean is not the margin itself, and so is a probability even if it is 0 or 1."""
    if "margin" not in roles:
        return "link" in roles
    return not np.array_equal(roles["mean"][1](None), roles["margin"][1](None))


def _functions(results: Any, data: Dataset) -> dict[str, _Function]:
    """The prediction functions, by their role in a `Statement`."""
    model, family = results.model, data.design.truth.family
    keywords = parameters(model.predict)
    if "pred_type" in keywords:
        log_hazard = (
            'predict(pred_type="lhr")',
            lambda exog: results.predict(exog=exog, pred_type="lhr").predicted_values,
        )
        return {"link" if family.survival else "output": log_hazard}
    if family.survival:
        return {"output": ("predict", results.predict)}

    def mean(exog: Any) -> Any:
        values = results.predict(exog)
        if np.ndim(values) == 1 or np.shape(values)[1] == 1 or family.continuous:
            return values
        return _from_probabilities(np.asarray(values), classes_of(model, data), data)

    found: dict[str, _Function] = {"mean": ("predict", mean)}
    if hasattr(model, "transform_threshold_params"):  # an ordinal model, which has many means
        # Its thresholds hold its intercept, which only ordered classes can do without.
        is_link = model.distr.name == "logistic" and family.has_ordered_classes
        role = "link" if is_link else "margin"
        if data.design.outputs == 1:
            found[role] = 'predict(which="linpred")', partial(results.predict, which="linpred")
    elif "which" in keywords and np.ndim(results.params) == 1:
        found["margin"] = 'predict(which="linear")', partial(results.predict, which="linear")
    return found


def _from_probabilities(probabilities: Floats, classes: Floats, data: Dataset) -> Floats:
    if data.design.outputs == 1:
        return probabilities @ classes
    every = np.zeros((len(probabilities), data.design.outputs))
    every[:, classes.astype(int)] = probabilities
    return every


def _require_reproduced(
    predict: Callable[[Any], Any], columns: Columns, kind: str, data: Dataset
) -> None:
    # In reverse order, so that whatever the model takes from elsewhere than X does not fit.
    rows = data.frame(columns.rows[:, ::-1].copy())
    try:
        ours, own = np.asarray(predict(columns.exog(rows)))[::-1], np.asarray(predict(None))
    except Exception as error:
        if interrupts(error):
            raise
        if columns.unknown:
            refuse(
                f"The formula of the {kind} model has columns that are not raw columns of X: "
                f"{listing(columns.unknown)}."
            )
        refuse(f"The {kind} model cannot predict from the raw columns of X: {error}")
    if np.array_equal(ours, own):
        return
    size = np.abs(own[np.isfinite(own)]).max(initial=0)
    if ours.shape != own.shape or not np.allclose(ours, own, 0, 1e-5 * size, equal_nan=True):
        refuse(f"From the raw columns of X, the {kind} model misses its own fitted values.")


def _pvalues(results: Any, columns: Columns) -> dict[str, float]:
    """The p-value of each variable's parameter; of several, Wald's test that it has no effect."""
    found = {}
    # A multinomial model has one column of parameters for each equation.
    single = np.asarray(results.pvalues, dtype=float).reshape(len(results.params), -1)
    equations = single.shape[1]
    for name, (own, places) in _parameters(results, columns).items():
        if len(places) == equations == 1:
            found[name] = float(single[places[0], 0])
            continue
        # No effect means a constant term. For cell means, that is equal and not zero parameters.
        terms = np.asarray(results.model.exog, dtype=float)[:, own]
        terms = terms - terms.mean(axis=0)
        sizes = np.linalg.norm(terms, axis=0).clip(1e-300)
        _, singular, contrasts = np.linalg.svd(terms / sizes, full_matrices=False)
        contrasts = contrasts[singular > 1e-8 * singular[0]] * sizes
        restriction = np.zeros((len(contrasts), len(single)))
        restriction[:, places] = contrasts
        in_each = np.kron(np.eye(equations), restriction)
        testable = len(contrasts) and np.isfinite(single[places]).all()
        test = results.wald_test(in_each, scalar=True) if testable else None
        found[name] = float(test.pvalue) if test else np.nan
    return found


def _intervals(results: Any, columns: Columns, data: Dataset) -> dict[str, tuple[float, float]]:
    """The interval for the slope of each variable that enters as one straight line."""
    ends, found = np.asarray(results.conf_int(), dtype=float), {}
    exog = np.asarray(results.model.exog, dtype=float)
    for name, (own, places) in _parameters(results, columns).items():
        x = columns.rows[data.design.schema.position[name]]
        if len(own) == 1 and (slope := _slope(exog[:, own[0]], x)):
            low, high = (ends[places[0]] * slope).tolist()
            found[name] = (low, high) if slope > 0 else (high, low)
    return found


def _parameters(results: Any, columns: Columns) -> dict[str, tuple[list[int], list[int]]]:
    """For each variable, the positions of its own columns, and of their parameters by label."""
    params, labels = results.params, columns.labels
    given = (
        params.index
        if isinstance(params, pd.Series | pd.DataFrame)
        else results.model.data.param_names
    )
    names = [str(name) for name in given]
    # A model in two parts, such as a hurdle model, labels its second parameter "zm_x1".
    doubled = {name.partition("_")[2] for name in set(names).difference(labels)}
    counts = Counter(names)
    unique = {name: k for k, name in enumerate(names) if counts[name] == 1}
    # A label may come twice, as when a column of X is called const.
    in_order = names[: len(labels)] == labels
    place = {
        k: k if in_order else unique[label]
        for k, label in enumerate(labels)
        if (in_order or label in unique) and label not in doubled
    }
    return {
        variable: (own, [place[k] for k in own])
        for variable, own in columns.own().items()
        if all(k in place for k in own)
    }


def _slope(column: Floats, x: Floats) -> float | None:
    """The slope of a column that is a straight line in x."""
    if equal(column, x):
        return 1.0
    low, high = x.argmin(), x.argmax()
    if x[low] == x[high]:
        return None
    slope = float((column[high] - column[low]) / (x[high] - x[low]))
    gaps = column - column[low] - slope * (x - x[low])
    return slope if np.abs(gaps).max() <= 1e-9 * np.abs(column).max() else None
