"""Finding how a fitted model predicts, by what it offers and never by its package."""

import inspect
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.errors import FitError, interrupts
from pytest_modelsel.fits.account import SAY_IT_YOURSELF, Account, Predictor
from pytest_modelsel.fits.selections import fitted_columns, read_support

#: Methods that give the link scale.
_LINK_METHODS = ("linear_predictor", "predict_log_partial_hazard", "decision_function")

#: Keywords that make `predict` give it.
_LINK_KEYWORDS = ("output_margin", "raw_score")


def read_model(model: Any, data: Dataset, guessed: bool) -> Account:
    """The account of an estimator, a pipeline, a search or a selector."""
    kind, names, family = type(model).__name__, data.design.variables, data.design.family
    # Only a model that the method fitted itself can have seen other columns than ours.
    columns = fitted_columns(model, names) if guessed else names
    mean = link = score = None
    classifier = hasattr(model, "classes_") or hasattr(model, "predict_proba")
    if family != "gaussian":
        link = _link(model)
    if classifier and family == "binomial":
        mean = _probabilities(model)
    elif classifier:
        score, link = _link(model) or _probabilities(model), None
    elif family == "cox":  # it may be a time, a hazard ratio or its logarithm
        score = _offered(model, "predict")
    else:
        mean = _offered(model, "predict")
    selected = read_support(_searched(model), names)
    if selected is None and not (mean or link or score):
        selected = _passed_through(model, columns)
    if selected is None and not (mean or link or score):
        offers = "only class labels" if classifier else "neither predictions nor a selection"
        raise FitError(
            f"The method returned a {kind}, which offers {offers}.",
            f"Return a fitted model or the selected names, or {SAY_IT_YOURSELF}",
        )
    mean, link, score = (
        Predictor(f"{kind}.{found.name}", _Feeder(found.call, columns, names)) if found else None
        for found in (mean, link, score)
    )
    source = f"a {kind}" if mean or link or score else f"a selector, {kind}"
    return Account(source, selected, mean=mean, link=link, score=score, guessed=guessed)


def takes(function: Any, keyword: str) -> bool:
    """Whether a function or method has a parameter of this name."""
    return keyword in _parameters(getattr(function, "__func__", function))


@lru_cache(maxsize=64)
def _parameters(function: Any) -> frozenset[str]:
    try:
        return frozenset(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # a compiled function may not say
        return frozenset()


def _offered(model: Any, name: str) -> Predictor | None:
    method = getattr(model, name, None)
    return Predictor(name, method) if callable(method) else None


def _searched(model: Any) -> Any:
    return getattr(model, "best_estimator_", model)


def _link(model: Any) -> Predictor | None:
    model = _searched(model)
    for name in _LINK_METHODS:
        if found := _offered(model, name):
            return found
    if isinstance(getattr(model, "steps", None), list):  # a pipeline hides its last step's methods
        last = _link(model[-1])
        if last and len(model) > 1:
            return Predictor(last.name, lambda X: last.call(model[:-1].transform(X)))
        return last
    predict = getattr(model, "predict", None)
    for keyword in _LINK_KEYWORDS:
        if predict and takes(predict, keyword):
            return Predictor(f"predict({keyword}=True)", partial(predict, **{keyword: True}))
    return None


def _probabilities(model: Any) -> Predictor | None:
    if len(getattr(model, "classes_", (0, 1))) != 2:
        raise FitError(
            f"{type(model).__name__} was fitted on {len(model.classes_)} classes, not two.",
            "Use a larger n or a prevalence nearer 0.5, and fit on y as it is given.",
        )
    if not (found := _offered(model, "predict_proba")):
        return None

    def of_one(X: pd.DataFrame) -> Any:
        probabilities = np.asarray(found.call(X))
        return probabilities[:, -1] if probabilities.ndim == 2 else probabilities

    return Predictor(found.name, of_one)


def _passed_through(model: Any, columns: Sequence[str]) -> frozenset[str] | None:
    """What a pipeline that ends in a selector lets through, if those are columns of X."""
    if not (isinstance(getattr(model, "steps", None), list) and hasattr(model[-1], "get_support")):
        return None
    names = frozenset(model.get_feature_names_out(list(columns)))
    return names if names <= set(columns) else None


class _Feeder:
    """Gives a model its own columns: as a DataFrame, or as an array if it cannot take one."""

    def __init__(
        self, call: Callable[[Any], Any], columns: Sequence[str], names: Sequence[str]
    ) -> None:
        self._call = call
        self._columns = None if tuple(columns) == tuple(names) else list(columns)
        self._as_array: bool | None = None

    def __call__(self, X: pd.DataFrame) -> Any:
        X = X if self._columns is None else X[self._columns]
        if self._as_array is not None:
            return self._call(X.to_numpy(copy=True) if self._as_array else X)
        try:
            result, self._as_array = self._call(X.copy()), False
        except Exception as error:
            if interrupts(error):
                raise
            try:
                result, self._as_array = self._call(X.to_numpy(copy=True)), True
            except Exception:
                raise error from None
        return result
