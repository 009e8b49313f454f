"""Estimators, pipelines, searches and selectors: read if we know what they were fitted on."""

import sys
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.adapters import functions, survival
from pytest_modelsel.fits.adapters.attributes import Attributes
from pytest_modelsel.fits.adapters.feeder import Feeder
from pytest_modelsel.fits.adapters.result import Result
from pytest_modelsel.fits.evidence import Training, response_label
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.fits.probing.predictions import completed
from pytest_modelsel.fits.statement import STATE_PREDICTIONS, Predictor, Statement

_PREDICTING = ("predict", "predict_proba", "linear_predictor", "decision_function")
_SELECTING = ("get_support", "support_", "k_feature_idx_")
_NAMING = ("feature_names_in_", "feature_names_", "feature_name")


def fit(estimator: Any, data: Dataset) -> Result:
    """Fit an estimator ourselves. What its `fit` returns may be a part of it, so is not used."""
    X, y = data.new_X(), data.new_y()
    response = response_label(getattr(estimator, "__dict__", {}).get("formula"))
    if data.design.truth.family.survival:
        returned = survival.fit(estimator, X, y)
    elif response == "y" and "y" not in X:
        returned = estimator.fit(X.assign(y=y))
    else:
        returned = estimator.fit(X, y)
    if returned is not None and returned is not estimator:
        # Some classes keep nothing of their fit, and return it as statsmodels does.
        is_empty = not any(hasattr(estimator, name) for name in (*_PREDICTING, *_SELECTING))
        if is_empty or isinstance(returned, Fit):
            return Result(list(returned) if isinstance(returned, Iterator) else returned)
    return Result(estimator, Training(data.columns))


def recognises(model: object) -> bool:
    """Whatever no other adapter reads is taken for a model."""
    return True


def read(result: Result, data: Dataset) -> Statement:
    """The selection, the prediction functions and the numbers that the model offers."""
    model = result.model
    kind, training = type(model).__name__, _training(result, data.columns)
    attributes = Attributes(model, training.names, training.labels)
    if training.problem and not (attributes.is_selector and training.names):
        raise _refusal(f"{kind} {training.problem}.", attributes.is_selector)
    selected = attributes.selected()
    if training.problem:  # a selector on rescaled columns selects the same variables
        if selected is None:
            raise _refusal(f"{kind} {training.problem}.", True)
        source = f"a selector, {kind}, which {training.problem}"
        return Statement(source, selected, scores=attributes.scores(), pvalues=attributes.pvalues())

    def fed(found: Predictor) -> Predictor:
        return Predictor(f"{kind}.{found.name}", Feeder(model, found.call, training.feed))

    if data.design.truth.family.survival:
        roles = survival.of_hazard(model, data, training.whole_response, fed)
    else:
        roles = {role: f and fed(f) for role, f in functions.of_mean(model, data.design).items()}
    predicts = any(roles.values())
    if predicts and functions.last_step(model)[0]:
        selected = None  # the earlier steps may pass on more than their columns' names say
    elif attributes.is_selector and selected is None:
        rows = training.feed(data.frame(completed(data.block).copy()))
        roles = {"output": fed(attributes.kept_columns(rows))}
    scores = attributes.scores()
    if not (predicts or attributes.is_selector or scores):
        raise _offers_nothing(model)
    return Statement(
        f"a selector, {kind}" if attributes.is_selector and not predicts else f"a {kind}",
        selected,
        mean=roles.get("mean"),
        link=roles.get("link"),
        margin=roles.get("margin"),
        output=roles.get("output"),
        pvalues=attributes.pvalues(),
        intervals=attributes.intervals(),
        scores=scores,
        is_probability=functions.is_classifier(model),
        is_risk=predicts and data.design.truth.family.survival,
    )


def _training(result: Result, columns: tuple[str, ...]) -> Training:
    model = result.model
    if result.training is not None:
        return result.training
    if not hasattr(model, "fit"):
        if not any(callable(getattr(model, name, None)) for name in _PREDICTING):
            raise _offers_nothing(model)
        if _is_users_own(model, result.package):
            own = _own_columns(model, columns)
            return Training(own) if own == columns else Training(own, lambda X: X[list(own)])
    return Training(
        problem="was not seen being fitted in this replication (it may be a copy, or have been "
        "fitted earlier, in another process, or by something other than its fit method), so its "
        "columns are not known"
    )


def _is_users_own(model: Any, package: str) -> bool:
    """Whether the user wrote its predictions: in no installed package, or in the method's own."""
    for kind in type(model).__mro__:
        if not vars(kind).keys().isdisjoint(_PREDICTING):
            path = PurePath(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
            installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
            return not installed or kind.__module__.partition(".")[0] == package
    return True


def _own_columns(model: Any, columns: tuple[str, ...]) -> tuple[str, ...]:
    """The columns of X that an object says it takes; all of them if it names none."""
    given = next((getattr(model, name) for name in _NAMING if hasattr(model, name)), None)
    names = given() if callable(given) else given
    variable = {name.replace(" ", "_"): name for name in columns} | {n: n for n in columns}
    if names is None or not all(name in variable for name in names):
        return columns
    return tuple(variable[name] for name in names)


def _refusal(cause: str, is_selector: bool) -> FitError:
    if is_selector:
        return FitError(
            cause,
            "Return the names of its columns: ms.Fit(selected=names[selector.get_support()]).",
        )
    return FitError(
        cause,
        "Fit it on X and y as they are, with any transformation in a Pipeline or a "
        f"TransformedTargetRegressor, or {STATE_PREDICTIONS}",
    )


def _offers_nothing(model: Any) -> FitError:
    labels = functions.is_classifier(model)
    offers = "only class labels" if labels else "neither predictions nor a selection"
    return FitError(
        f"The method returned a {type(model).__name__}, which offers {offers}.",
        "Return a fitted model or the selected names. Give importances as ms.Fit(scores=...) and "
        f"p-values as ms.Fit(pvalues=...), or {STATE_PREDICTIONS}",
    )
