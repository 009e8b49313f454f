"""What a method in R returned: a vector, a model, or whatever the keywords of `ms.R` explain."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import FitError, listing
from pytest_modelsel.fits.adapters import stated
from pytest_modelsel.fits.adapters.result import Result
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.fits.probing.predictions import completed
from pytest_modelsel.fits.r import columns, models, selections, session
from pytest_modelsel.fits.r.result import RResult
from pytest_modelsel.fits.statement import Statement


def recognises(model: object) -> bool:
    """Whether this came from R."""
    return isinstance(model, RResult)


def read(result: Result, data: Dataset) -> Statement:
    """The keywords are the user's statement, as an `ms.Fit` is. A model is read on evidence."""
    answer: RResult = result.model
    plain, keywords = answer.returned, answer.stated
    is_model = plain.values is None and plain.kind != "NULL"
    if is_model and not keywords:
        return models.read(answer, data)
    if not keywords:
        chosen = Fit(selected=selections.variables(plain, answer.names, "The R function"))
        return replace(stated.read(Result(chosen), data), source="a set of variables from R")

    fields = {keyword: _field(keyword, answer, data) for keyword in keywords}
    source = f"an R object of class {plain.kind}, with {listing(f'{k}=' for k in keywords)}"
    said = replace(stated.read(Result(Fit(**fields)), data), source=source)
    if said.predicts or not is_model:
        return said
    try:
        found = models.read(answer, data)
    except FitError:  # then the keywords are all that is known
        return said
    given: dict[str, Any] = {k: getattr(said, k) for k in keywords}
    return replace(found, **given)


def _field(keyword: str, answer: RResult, data: Dataset) -> Any:
    plain, names = answer.stated[keyword], answer.names
    if plain is None:
        function = partial(_predictions, keyword, answer, data)
        if keyword == "predict":
            _require_mean(function, data)
        return function
    if keyword in ("selected", "nonlinear"):
        return selections.variables(plain, names, f"The function for {keyword}=")
    return selections.by_variable(plain, names, keyword)


def _predictions(keyword: str, answer: RResult, data: Dataset, X: pd.DataFrame) -> Floats:
    values = columns.values_of(X, data)
    return session.matrix(session.call("stated_prediction", answer.in_r, keyword, values))


def _require_mean(predict: Any, data: Dataset) -> None:
    """Most of R's predict() methods give the link scale unless they are told otherwise."""
    family = data.design.truth.family
    if family.survival:
        raise FitError(
            "predict= gives the mean of y, and a Cox model has none.",
            "Give the log hazard as linear_predictor=.",
        )
    if family.identity_link:
        return
    try:
        means = predict(data.frame(completed(data.block)))
    except session.RError:  # it is reported when a measure needs predictions
        return
    low, high = family.mean_range
    if (means < low).any() or (means > high + 1e-6).any():
        raise FitError(
            f"predict= gives values from {means.min():.3g} to {means.max():.3g}, which cannot be "
            f"means of {family.a_response}.",
            'Add type = "response", or give the same function as linear_predictor=. If they are '
            "means, limit them with pmin() and pmax().",
        )
