"""Finding the function with which a model gives the link scale, and checking that it does."""

import inspect
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.account import Account, Predictor
from pytest_modelsel.fits.predictions import predictions

#: Methods that give the link scale.
_METHODS = ("linear_predictor", "predict_log_partial_hazard", "decision_function")

#: Keywords that make `predict` give it.
_KEYWORDS = {"output_margin": True, "raw_score": True, "prediction_type": "RawFormulaVal"}

_COMPARED_ROWS = 20


def takes(function: Any, keyword: str) -> bool:
    """Whether a function or method has a parameter of this name."""
    return keyword in _parameters(getattr(function, "__func__", function))


@lru_cache(maxsize=64)
def _parameters(function: Any) -> frozenset[str]:
    try:
        return frozenset(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # a compiled function may not say
        return frozenset()


def offered(model: Any, name: str) -> Predictor | None:
    """A model's method of this name, if it has one."""
    method = getattr(model, name, None)
    return Predictor(name, method) if callable(method) else None


def searched(model: Any) -> Any:
    """The model that a search settled on; any other model is itself."""
    return getattr(model, "best_estimator_", model)


def find(model: Any, finder: Callable[[Any], Predictor | None]) -> Predictor | None:
    """Look for a function on a model, or on the last step of a pipeline, which hides it."""
    model = searched(model)
    if (found := finder(model)) or not isinstance(getattr(model, "steps", None), list):
        return found
    last = find(model[-1], finder)
    if last and len(model) > 1:
        return Predictor(last.name, lambda X: last.call(model[:-1].transform(X)))
    return last


def link_method(model: Any) -> Predictor | None:
    """A method whose name says that it gives the link scale."""
    return next(filter(None, (offered(model, name) for name in _METHODS)), None)


def margin(model: Any) -> Predictor | None:
    """`predict`, asked to leave out its last transformation."""
    predict = getattr(model, "predict", None)
    for key, value in _KEYWORDS.items():
        if predict and takes(predict, key):
            return Predictor(f"predict({key}={value!r})", partial(predict, **{key: value}))
    return None


def linear_form(model: Any) -> Predictor | None:
    """The columns times the model's coefficients; of a path of them, the last."""
    if (coef := getattr(model, "coef_", None)) is None:
        return None
    intercept = getattr(model, "intercept_", 0.0)
    return Predictor(
        "coef_", lambda X: np.asarray(X) @ coef.reshape(X.shape[1], -1)[:, -1] + intercept
    )


def log_hazard(model: Any) -> Predictor | None:
    """A log hazard with which to compare `predict`, whose scale differs between packages."""
    if "Cox" in repr(model) and (found := linear_form(model)):
        return found
    if not (found := offered(model, "predict_cumulative_hazard_function")):
        return None
    return Predictor(found.name, lambda X: np.log([f(f.x[-1]) for f in found.call(X)]))


def checked_link(account: Account, data: Dataset) -> Predictor | None:
    """The function that gives the design's link scale, where there is one.

    A model has its own link, which for least squares on counts is not the design's.
    """
    link, family = account.link, data.design.family

    def values(predictor: Predictor) -> Any:
        return predictions(predictor, data.block[:, :_COMPARED_ROWS].copy(), data)

    def parallel(a: Any, b: Any) -> bool:
        return bool(np.ptp(a - b) <= 1e-4 * np.ptp(a) + 1e-6 * np.abs(a).max())

    if account.hazard and account.score:
        try:
            return (
                account.score if parallel(values(account.score), values(account.hazard)) else None
            )
        except FitError:  # it was fitted without a baseline hazard
            return None
    plain = account.mean or account.score
    if account.stated or not link or not plain or plain.name.endswith("predict_proba"):
        return link
    own, other = values(link), values(plain)
    if family == "poisson":
        return link if other.min() > 0 and np.allclose(own, np.log(other), 0, 1e-4) else None
    return None if np.array_equal(own, other) else link
