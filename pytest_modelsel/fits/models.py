"""Finding how a fitted model predicts, by what it offers and never by its package."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.errors import FitError, interrupts
from pytest_modelsel.fits.account import SAY_IT_YOURSELF, Account, Predictor
from pytest_modelsel.fits.links import (
    find,
    linear_form,
    link_method,
    log_hazard,
    margin,
    offered,
    searched,
)
from pytest_modelsel.fits.selections import fitted_columns, knows_names, read_support
from pytest_modelsel.fits.watching import require_order, require_raw, training_of


def read_model(model: Any, data: Dataset, guessed: bool) -> Account:
    """The account of an estimator, a pipeline, a search or a selector."""
    kind, names = type(model).__name__, data.design.variables
    # Only a model that the method fitted itself can have seen other columns than ours.
    columns = fitted_columns(model, names) if guessed else names
    training = training_of(model, data)
    functions = _functions(model, data.design.family)
    selected = read_support(searched(model), columns)
    if selected is None and not functions:
        selected = _passed_through(searched(model), columns)
    if selected is None and not functions:
        offers = "only class labels" if _classes(model) else "neither predictions nor a selection"
        raise FitError(
            f"The method returned a {kind}, which offers {offers}.",
            f"Return a fitted model or the selected names, or {SAY_IT_YOURSELF}",
        )
    if training and selected is not None and not knows_names(model, names):
        require_order(training, columns, data)
    fed = {
        role: Predictor(f"{kind}.{found.name}", _Feeder(found.call, columns, names))
        for role, found in functions.items()
    }
    audit = None
    if training and fed:
        role = next(iter(fed))
        audit = partial(require_raw, training, functions[role].call, fed[role], data)
    return Account(
        f"a {kind}" if fed else f"a selector, {kind}",
        selected,
        mean=fed.get("mean"),
        link=fed.get("link"),
        score=fed.get("score"),
        hazard=fed.get("hazard"),
        audit=audit,
        guessed=guessed,
    )


def _functions(model: Any, family: str) -> dict[str, Predictor]:
    """A model's prediction functions, by their role in an `Account`; the most telling is first."""
    predict = offered(model, "predict")
    classifier = bool(_classes(model)) or hasattr(model, "predict_proba")
    found: dict[str, Predictor | None]
    if family == "gaussian" and not classifier:
        return {"mean": predict} if predict else {}
    named = find(model, link_method)
    link = named or find(model, margin)
    if classifier and family == "binomial":
        mean = _probabilities(model)
        found = {"link": link or (None if mean else find(model, linear_form)), "mean": mean}
    elif classifier:
        found = {"score": link or _probabilities(model)}
    elif family != "cox":
        found = {"link": link, "mean": predict}
    elif named:
        found = {"link": named}
    else:  # predict may give a time, a hazard ratio or its logarithm
        found = {"link": link, "score": predict, "hazard": predict and find(model, log_hazard)}
    return {role: function for role, function in found.items() if function}


def _classes(model: Any) -> int:
    classes = getattr(model, "classes_", None)
    return 0 if classes is None else len(classes)


def _probabilities(model: Any) -> Predictor | None:
    if _classes(model) not in (0, 2):
        raise FitError(
            f"{type(model).__name__} was fitted on {len(model.classes_)} classes, not two.",
            "Use a larger n or a prevalence nearer 0.5, and fit on y as it is given.",
        )
    if not (found := offered(model, "predict_proba")):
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
