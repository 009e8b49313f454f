"""What a method's result states about itself, in the same terms for every kind of result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

#: Closes every message about a model that cannot be read.
STATE_PREDICTIONS = (
    "say how it predicts from the raw columns:\n"
    "    def predict(X):\n"
    "        return model.predict(prepare(X))  # the mean of y\n"
    "    return ms.Fit(predict=predict)  # or linear_predictor=, on the link scale"
)


class Predictor(NamedTuple):
    """A function of a DataFrame like X, and its name in messages."""

    name: str
    call: Callable[[pd.DataFrame], Any]


@dataclass(frozen=True)
class Statement:
    """All that an adapter found. None means that the result does not say.

    Attributes
    ----------
    source : str
        What was returned, to follow "the method returned only".
    mean : Predictor
        The mean of y.
    link : Predictor
        Known to be on the design's link scale.
    margin : Predictor
        The model's own linear predictor, whose link may be another than the design's.
    output : Predictor
        Moves with the model on an unknown scale, so it shows selection and no shape.
    pvalues, intervals, scores : callable
        Each gives a mapping from names, and is called only when a measure asks.
    by_user : bool
        The user wrote it in an `ms.Fit`, so its scales are not checked.
    is_probability : bool
        The `mean` is known not to be a class label.
    is_risk : bool
        The `output` is a survival model's prediction, and so may rank the rows by their hazard.
    """

    source: str
    selected: frozenset[str] | None = None
    nonlinear: frozenset[str] | None = None
    interactions: frozenset[tuple[str, str]] | None = None
    mean: Predictor | None = None
    link: Predictor | None = None
    margin: Predictor | None = None
    output: Predictor | None = None
    coefficients: Mapping[str, float] | None = None
    pvalues: Callable[[], Mapping[str, float]] | None = None
    intervals: Callable[[], Mapping[str, tuple[float, float]]] | None = None
    scores: Callable[[], Mapping[str, float]] | None = None
    by_user: bool = False
    is_probability: bool = False
    is_risk: bool = False

    @property
    def predicts(self) -> bool:
        """Whether there is any function to probe."""
        return bool(self.mean or self.link or self.margin or self.output)
