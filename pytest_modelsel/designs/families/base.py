"""What every family has, and what most of them share."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.random import Generator

from pytest_modelsel.arguments import between, whole
from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import DesignError
from pytest_modelsel.risk_sets import martingale_residuals


class BaseFamily:
    """A distribution of the response, and all that other modules need to know about it.

    Attributes
    ----------
    identity_link, log_link : bool
        Whether the link scale is that of y, or that of its logarithm.
    survival : bool
        Whether y is a time and an event. The link scale is then known only up to a constant.
    has_mean, has_variance, has_link : bool
        Whether y has a mean to predict, and whether `variance` and `link` are known.
    has_intercept : bool
        Whether a constant is added to the effects, to meet the parameters.
    probabilities : bool
        Whether the mean is the probability of a class, or of each class.
    classes : int or None
        The number of values of y, if they are the labels 0, 1, ...
    continuous, has_unit, whole_numbers : bool
        Whether y may be any real number, may be multiplied by one, and is always whole.
    sets_noise : bool
        Whether ``snr`` sets the error variance. Otherwise it scales the effects.
    """

    name: str
    title: str
    link_name: str
    residual_name = "residual"
    identity_link = log_link = survival = probabilities = False
    has_mean = has_variance = has_link = has_intercept = True
    continuous = has_unit = whole_numbers = sets_noise = False
    classes: int | None = None
    mean_range = (-math.inf, math.inf)

    #: The keywords of `Design` that belong to the family.
    defaults: ClassVar[Mapping[str, float]] = {}
    allows_outputs: ClassVar[bool] = False

    def __init__(self, outputs: int = 1, **stated: object) -> None:
        if outputs > 1 and not self.allows_outputs:
            raise DesignError(
                f"The effects are for {outputs} outputs, and {self.a_response} has one.",
                'Give one number for each effect, or use family="gaussian" or "multinomial".',
            )
        self.outputs = outputs
        self.parameters = {**self.defaults} | {
            name: _checked_parameter(name, value) for name, value in stated.items()
        }

    def __repr__(self) -> str:
        return f"<{self.title} family>"

    @property
    def noise(self) -> float:
        """The variance of the error on the link scale, to which a signal-to-noise ratio refers."""
        raise NotImplementedError

    def draw(self, rng: Generator, signal: Floats, noise: float) -> Floats:
        """A response for each row. `noise` is the design's, for a family that lets it be set."""
        raise NotImplementedError

    def mean(self, signal: Floats) -> Floats:
        """The mean of y."""
        return np.exp(signal) if self.log_link else signal

    def link(self, mean: Floats) -> Floats:
        """The signal that gives this mean."""
        return np.log(mean) if self.log_link else mean

    def variances(self, signal: Floats, noise: float) -> Floats:
        """The variance of each of the `outcomes`, given the signal."""
        raise NotImplementedError

    def variance(self, signal: Floats, noise: float) -> float:
        """The expected squared error of the true means, over rows with this signal."""
        return self.average(self.variances(signal, noise))

    def average(self, squares: Floats) -> float:
        """One number from a squared error for each of the `outcomes`."""
        return float(squares.sum()) / squares.size

    def outcomes(self, response: Floats) -> Floats:
        """The response in the form of its mean: a value for each row and each output."""
        return response.T

    def intercept(self, population_signal: Floats) -> float:
        """The constant on the link scale with which the population meets the parameters."""
        raise NotImplementedError

    def visible(self, signal: Floats) -> Floats:
        """The part of a signal that changes the response."""
        return signal

    def residuals(self, response: Floats, prediction: Floats) -> Floats:
        """What a prediction leaves of y; for survival times, the prediction is the log hazard."""
        if not self.survival:
            return self.outcomes(response) - prediction
        time, event = response
        return martingale_residuals(time, event, prediction)

    @property
    def has_ordered_classes(self) -> bool:
        """Whether y is a class, and its mean the expected number of the class."""
        return bool(self.classes) and not self.probabilities

    @property
    def a_response(self) -> str:
        """As in "an ordinal response", for messages."""
        return f"{'an' if self.title[0] in 'aeiou' else 'a'} {self.title} response"

    def rescaled(self, response: Floats, factor: float) -> Floats:
        """The response in another unit."""
        return np.asarray(response * np.array([[factor], [1]] if self.survival else factor))

    def y(self, response: Floats) -> Any:
        """The response as a method gets it, in new memory."""
        if self.survival:
            time, event = response
            return pd.DataFrame({"time": time, "event": event.astype(np.int64)})
        values = response.T.astype(np.int64 if self.whole_numbers else float)
        if response.ndim == 1:
            return pd.Series(values, name="y", copy=False)
        return pd.DataFrame(values, columns=[f"y{j + 1}" for j in range(len(response))])

    def impossible(self, response: Floats) -> str:
        """What the response holds that a method for this family could not take; else ''."""
        if not np.isfinite(response).all():
            return "missing or infinite values"
        if self.survival:
            sound = response[0].min() >= 0 and np.isin(response[1], (0, 1)).all()
            return "" if sound else "negative times, or events other than 0 and 1"
        if self.whole_numbers and (response % 1).any():
            return "fractions"
        low, high = (0, self.classes - 1) if self.classes else self.mean_range
        if response.min() < low or response.max() > high:
            return f"values outside [{low:g}, {high:g}]"
        return ""


def _checked_parameter(name: str, value: object) -> float:
    if name == "classes":
        return whole(name, value, 2, DesignError)
    if name in ("error_variance", "censoring") and value == 0:
        return 0.0
    highest = {"prevalence": 1, "censoring": 1, "mean_count": 1e9, "dispersion": 20}
    return between(name, value, 0, highest.get(name, math.inf), DesignError)
