"""Estimators for censored times, whose packages share no convention for y or for predictions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import FitError, ModelselError
from pytest_modelsel.fits.adapters.functions import (
    Functions,
    any_margin,
    find,
    is_classifier,
    last_step,
    linear_form,
    of_mean,
    offered,
)
from pytest_modelsel.fits.probing.predictions import completed, predictions, rises_with_hazard
from pytest_modelsel.fits.signatures import parameters
from pytest_modelsel.fits.statement import Predictor

_TIME, _EVENT = "modelsel_time", "modelsel_event"

_COMPARED_ROWS = 20


def fit(estimator: Any, X: pd.DataFrame, y: pd.DataFrame) -> Any:
    """Call `fit` with the times and events in the form that the estimator asks for."""
    time, event = y["time"].to_numpy(copy=True), y["event"].to_numpy(dtype=bool)
    if "duration_col" in parameters(estimator.fit):
        X[_TIME], X[_EVENT] = y["time"], y["event"]
        return estimator.fit(X, duration_col=_TIME, event_col=_EVENT)
    if _boosts_cox_loss(estimator):
        return estimator.fit(X, np.where(event, time, -time))
    try:
        return estimator.fit(X.copy(), y)
    except ValueError as error:
        if "structured array" not in str(error):
            raise
    return estimator.fit(X, np.rec.fromarrays([event, time], [("event", bool), ("time", float)]))


def refuse_strata(model: Any) -> None:
    """Each stratum has its own baseline hazard, which acts as an offset does."""
    if (strata := getattr(model, "strata", None)) is not None and np.size(strata):
        raise FitError(
            f"The {type(model).__name__} model has strata, which its predictions from X leave out.",
            "Say whether their variables count as selected: return ms.Fit(selected=names, "
            "linear_predictor=...), with the log hazard within a stratum.",
        )


def of_hazard(
    model: Any, data: Dataset, whole_response: bool, fed: Callable[[Predictor], Predictor]
) -> Functions:
    """A log hazard, where the model shows that it has one; else whatever shows its selection.

    `predict` may give a time, a hazard ratio, its logarithm or a rank.
    """

    def found(finder: Callable[[Any], Predictor | None]) -> Predictor | None:
        predictor = find(model, finder)
        return predictor and fed(predictor)

    refuse_strata(last_step(model)[1])
    if is_classifier(model):  # of the events; its `predict` gives labels
        return {role: f and fed(f) for role, f in of_mean(model, data.design).items()}
    if named := found(lambda last: offered(last, "predict_log_partial_hazard")):
        return {"link": named}
    risk = found(lambda last: offered(last, "predict"))
    times = np.quantile(data.response[0], [0.3, 0.7])
    early, late = (found(partial(_log_cumulative_hazard, time)) for time in times)
    if early and late and _parallel(early, late, data):  # the hazards are proportional
        return {"link": risk if risk and _parallel(risk, late, data) else late}

    if _is_cox(last_step(model)[1]):
        if margin := found(any_margin):
            return {"link": margin}
        if risk and (linear := found(linear_form)):
            ratio = risk.call
            logged = Predictor(risk.name, lambda X: np.log(ratio(X)))
            if _parallel(risk, linear, data) or _parallel(logged, linear, data):
                return {"link": linear}
    own = found(lambda last: offered(last, "linear_predictor"))
    if own and whole_response and rises_with_hazard(own, data):
        return {"link": own}
    return {"output": risk or late or found(any_margin)}


def _log_cumulative_hazard(time: float, model: Any) -> Predictor | None:
    def from_table(X: Any) -> Any:  # as in lifelines
        return np.log(model.predict_cumulative_hazard(X, times=[time]).to_numpy()[0])

    def from_functions(X: Any) -> Any:  # as in scikit-survival
        functions = model.predict_cumulative_hazard_function(X)
        return np.log([f(np.clip(time, f.x[0], f.x[-1])) for f in functions])

    if offered(model, "predict_cumulative_hazard"):
        return Predictor("predict_cumulative_hazard", from_table)
    if offered(model, "predict_cumulative_hazard_function"):
        return Predictor("predict_cumulative_hazard_function", from_functions)
    return None


def _parallel(first: Predictor, second: Predictor, data: Dataset) -> bool:
    """Whether two functions differ by a constant. One that cannot be worked out is not known to."""
    rows = completed(data.block)[:, :_COMPARED_ROWS]
    try:
        a, b = (predictions(predictor, rows.copy(), data) for predictor in (first, second))
    except ModelselError:
        return False
    return bool(np.ptp(a - b) <= 1e-4 * np.ptp(a) + 1e-6 * np.abs(a).max())


def _is_cox(model: Any) -> bool:
    """Whether the name of the model's class, or its choice of a loss, says that it is Cox's."""
    losses = [getattr(model, name, None) for name in ("family", "loss", "datafit")]
    names = [loss if isinstance(loss, str) else type(loss).__name__ for loss in (model, *losses)]
    return any("Cox" in name or name.startswith("cox") for name in names) or _boosts_cox_loss(model)


def _boosts_cox_loss(estimator: Any) -> bool:
    """Boosting packages take one number for each row, which is negative if it is censored."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return any(
        key.endswith(("objective", "loss_function")) and str(value) in ("survival:cox", "Cox")
        for key, value in settings.items()
    )
