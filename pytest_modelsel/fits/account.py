"""What a returned object offers, whatever its kind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

#: Closes every message about a model that cannot be read.
SAY_IT_YOURSELF = (
    "say how it predicts from the raw columns:\n"
    "    def predict(X):\n"
    "        return model.predict(prepare(X))  # the mean of y\n"
    "    return ms.Fit(predict=predict)  # or linear_predictor=, on the link scale"
)

#: What regression packages call the intercept.
INTERCEPTS = frozenset({"const", "Intercept", "intercept", "(Intercept)"})


class Predictor(NamedTuple):
    """A function of the raw covariates, and its name in messages."""

    name: str
    call: Callable[[pd.DataFrame], Any]


@dataclass(frozen=True)
class Account:
    """The statements and prediction functions found on what a method returned.

    `mean` predicts the mean of y, `link` the link scale, and `score` something that moves with
    them on an unknown scale, which shows selection and nothing else, unless it runs parallel to
    `hazard`. A `guessed` model may have been fitted on other columns than the raw ones, so its
    predictions are checked, by `audit` too, while what is `stated` in an ms.Fit is believed.
    """

    source: str
    selected: frozenset[str] | None = None
    nonlinear: frozenset[str] | None = None
    mean: Predictor | None = None
    link: Predictor | None = None
    score: Predictor | None = None
    hazard: Predictor | None = None
    audit: Callable[[], None] | None = None
    coefficients: Mapping[str, float] | None = None
    pvalues: Callable[[], Mapping[str, float]] | None = None
    intervals: Callable[[], Mapping[str, tuple[float, float]]] | None = None
    guessed: bool = False
    stated: bool = False
