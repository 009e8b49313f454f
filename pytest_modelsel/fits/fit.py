"""What a method states about its fit."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from pytest_modelsel.errors import FitError
from pytest_modelsel.shapes import Curve


class Fit:
    """A method's own account of its fit. What is given is believed, and the rest is derived.

    A measure receives a `Fit` in which everything has been derived: `selected` and `nonlinear`
    are sets of names, and `predict` and `curve` work.

    Parameters
    ----------
    selected, nonlinear : names, positions or a mask, optional
        The variables in the model, and those among them whose effect bends.
    predict : callable, optional
        From a DataFrame to the mean of y.
    linear_predictor : callable, optional
        From a DataFrame to the link scale. The design's link gives either from the other.
    coefficients, pvalues, intervals : mapping or pandas object, optional
        From names to numbers, or to (lower, upper) pairs.

    Examples
    --------
    >>> def first_two(X, y):
    ...     return Fit(selected=["x1", "x2"], predict=lambda X: X["x1"] + X["x2"])
    """

    def __init__(
        self,
        selected: Iterable[Any] | None = None,
        nonlinear: Iterable[Any] | None = None,
        predict: Callable[[pd.DataFrame], Any] | None = None,
        linear_predictor: Callable[[pd.DataFrame], Any] | None = None,
        coefficients: "Mapping[str, float] | pd.Series[float] | None" = None,
        pvalues: "Mapping[str, float] | pd.Series[float] | None" = None,
        intervals: Mapping[str, Any] | pd.DataFrame | None = None,
    ) -> None:
        self.selected: Any = selected
        self.nonlinear: Any = nonlinear
        self.predict: Any = predict
        self.linear_predictor: Any = linear_predictor
        self.coefficients: Any = coefficients
        self.pvalues: Any = pvalues
        self.intervals: Any = intervals

    def curve(self, name: str) -> Curve:
        """The fitted effect of one variable on its grid, on the link scale."""
        raise FitError(
            "A Fit has curves only once a study has read it.",
            "Call curve() inside a measure, or on the fit from study.replay(r).",
        )

    def __repr__(self) -> str:
        given = [f"{key}={value!r}" for key, value in vars(self).items() if value is not None]
        return f"Fit({', '.join(given)})"
