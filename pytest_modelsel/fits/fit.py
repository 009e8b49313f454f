"""What a method states about its fit."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from pytest_modelsel.errors import FitError
from pytest_modelsel.shapes import Curve

_Numbers = Mapping[str, float] | ArrayLike


class Fit:
    """A method's own account of its fit. What is given is believed, and the rest is derived.

    A measure receives a `Fit` in which everything has been derived: `selected` and `nonlinear`
    are sets of names, `interactions` is a set of pairs, the numbers are dicts, `predict` and
    `curve` work, and `model` is what the method returned.

    Parameters
    ----------
    selected, nonlinear : names, positions or a mask, optional
        The variables in the model, and those among them whose effect bends. The name of a group
        stands for all of its members.
    predict : callable, optional
        From a DataFrame to the mean of y: one column for each output or class, if y has several.
    linear_predictor : callable, optional
        From a DataFrame to the link scale. The design's link gives either from the other.
    coefficients, pvalues, scores : mapping, Series or array, optional
        A number for each name, or an array in the column order of X. A higher score means a more
        important variable.
    intervals : mapping, DataFrame or array, optional
        Likewise, with a pair (lower, upper) for each.
    interactions : pairs of names or of positions, or a square mask, optional
        The pairs of variables whose effects do not add up.

    Examples
    --------
    >>> def first_two(X, y):
    ...     return Fit(selected=["x1", "x2"], predict=lambda X: X["x1"] + X["x2"])
    >>> def correlations(X, y):
    ...     return Fit(scores=X.corrwith(y).abs())
    """

    def __init__(
        self,
        selected: Iterable[Any] | None = None,
        nonlinear: Iterable[Any] | None = None,
        predict: Callable[[pd.DataFrame], Any] | None = None,
        linear_predictor: Callable[[pd.DataFrame], Any] | None = None,
        coefficients: _Numbers | None = None,
        pvalues: _Numbers | None = None,
        intervals: Mapping[str, Any] | ArrayLike | None = None,
        scores: _Numbers | None = None,
        interactions: Iterable[Any] | None = None,
    ) -> None:
        self.selected: Any = selected
        self.nonlinear: Any = nonlinear
        self.predict: Any = predict
        self.linear_predictor: Any = linear_predictor
        self.coefficients: Any = coefficients
        self.pvalues: Any = pvalues
        self.intervals: Any = intervals
        self.scores: Any = scores
        self.interactions: Any = interactions

    #: In a measure, what the method returned; for an estimator, its fitted copy.
    model: Any = None

    def curve(self, name: str) -> Curve:
        """The fitted effect of one variable on its grid, on the link scale."""
        raise FitError(
            "A Fit has curves only once a study has read it.",
            "Call curve() inside a measure, or on the fit from study.replay(r).",
        )

    def __repr__(self) -> str:
        given = [f"{key}={value!r}" for key, value in vars(self).items() if value is not None]
        return f"Fit({', '.join(given)})"
