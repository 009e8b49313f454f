"""Fitting an estimator to censored times, for which packages share no convention."""

from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.fits.links import takes

_TIME, _EVENT = "modelsel_time", "modelsel_event"


def fit_survival(estimator: Any, X: pd.DataFrame, y: pd.DataFrame) -> Any:
    """Call `fit` with the times and events in the form that the estimator asks for."""
    time, event = y["time"].to_numpy(copy=True), y["event"].to_numpy(dtype=bool)
    if takes(estimator.fit, "duration_col"):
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


def _boosts_cox_loss(estimator: Any) -> bool:
    """Boosting packages take one number for each row, which is negative if it is censored."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return any(
        key.endswith(("objective", "loss_function")) and str(value) in ("survival:cox", "Cox")
        for key, value in settings.items()
    )
