"""How a response arises from the signal.

A response has its rows on the last axis, as a block has. A signal or a mean has one value for
each row, or with several outputs a column for each.
"""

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


def expit(x: Floats) -> Floats:
    """The logistic function, without overflow."""
    return np.asarray(1 / (1 + np.exp(np.minimum(-x, 700))))


def _logit(p: Floats) -> Floats:
    return np.log(p) - np.log1p(-p)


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
    has_mean = has_variance = has_link = True
    continuous = has_unit = whole_numbers = sets_noise = False
    classes: int | None = None
    mean_range = (-math.inf, math.inf)

    #: The keywords of `Design` that belong to the family.
    defaults: ClassVar[Mapping[str, float]] = {}
    allows_outputs: ClassVar[bool] = False
    parameter: ClassVar[str] = ""

    def __init__(self, outputs: int = 1, **stated: object) -> None:
        if outputs > 1 and not self.allows_outputs:
            raise DesignError(
                f"The effects are for {outputs} outputs, and a {self.title} response has one.",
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
        return float(squares.mean())

    def outcomes(self, response: Floats) -> Floats:
        """The response in the form of its mean: a value for each row and each output."""
        return response.T

    def intercept(self, population_signal: Floats) -> float:
        """The constant on the link scale with which the population meets the parameters."""
        raise NotImplementedError

    @property
    def has_intercept(self) -> bool:
        """Whether a constant is added to the effects."""
        return type(self).intercept is not BaseFamily.intercept

    def visible(self, signal: Floats) -> Floats:
        """The part of a signal that changes the response."""
        return signal

    def residuals(self, response: Floats, prediction: Floats) -> Floats:
        """What a prediction leaves of y; for survival times, the prediction is the log hazard."""
        if not self.survival:
            return self.outcomes(response) - prediction
        time, event = response
        return martingale_residuals(time, event, prediction)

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


class Gaussian(BaseFamily):
    """The signal plus normal errors, which are independent between outputs."""

    name, title, link_name = "gaussian", "Gaussian", "identity"
    identity_link = continuous = has_unit = sets_noise = allows_outputs = True
    defaults: ClassVar = {"error_variance": 1.0}
    parameter = "error_variance"

    @property
    def noise(self) -> float:
        return self.parameters["error_variance"]

    def draw(self, rng: Generator, signal: Floats, noise: float) -> Floats:
        return signal.T + math.sqrt(noise) * rng.standard_normal(signal.T.shape)

    def variance(self, signal: Floats, noise: float) -> float:
        return noise

    def variances(self, signal: Floats, noise: float) -> Floats:
        return np.full(signal.shape, noise)


class Binomial(BaseFamily):
    """0 or 1, by the logit link."""

    name = title = "binomial"
    link_name = "logit"
    probabilities = whole_numbers = True
    classes, mean_range = 2, (0, 1)
    defaults: ClassVar = {"prevalence": 0.5}
    parameter = "prevalence"

    @property
    def noise(self) -> float:
        return math.pi**2 / 3

    def draw(self, rng: Generator, signal: Floats, noise: float) -> Floats:
        return (rng.random(len(signal)) < expit(signal)).astype(float)

    def mean(self, signal: Floats) -> Floats:
        return expit(signal)

    def link(self, mean: Floats) -> Floats:
        return _logit(mean)

    def variances(self, signal: Floats, noise: float) -> Floats:
        mean = self.mean(signal)
        return mean * (1 - mean)

    def intercept(self, population_signal: Floats) -> float:
        return _logistic_intercept(population_signal, self.parameters["prevalence"])


class Poisson(BaseFamily):
    """Counts, by the log link."""

    name, title, link_name = "poisson", "Poisson", "log"
    log_link = whole_numbers = True
    mean_range = (0, math.inf)
    defaults: ClassVar = {"mean_count": 2.0}
    parameter = "mean_count"

    @property
    def noise(self) -> float:
        return math.log1p(1 / self.parameters["mean_count"])

    def draw(self, rng: Generator, signal: Floats, noise: float) -> Floats:
        return rng.poisson(np.exp(signal)).astype(float)

    def variances(self, signal: Floats, noise: float) -> Floats:
        return self.mean(signal)

    def intercept(self, population_signal: Floats) -> float:
        return _log_intercept(population_signal, self.parameters["mean_count"])


class NegativeBinomial(Poisson):
    """Counts with the variance mean + dispersion * mean ** 2, by the log link."""

    name, title = "negative_binomial", "negative binomial"
    defaults: ClassVar = {"mean_count": 2.0, "dispersion": 0.5}

    @property
    def noise(self) -> float:
        return math.log1p(1 / self.parameters["mean_count"] + self.parameters["dispersion"])

    def draw(self, rng: Generator, signal: Floats, noise: float) -> Floats:
        return rng.poisson(_gamma(rng, signal, self.parameters["dispersion"])).astype(float)

    def variances(self, signal: Floats, noise: float) -> Floats:
        mean = self.mean(signal)
        return mean + self.parameters["dispersion"] * mean**2


class Gamma(BaseFamily):
    """Positive numbers with the variance dispersion * mean ** 2, by the log link."""

    name = title = "gamma"
    link_name = "log"
    log_link = has_unit = True
    mean_range = (0, math.inf)
    defaults: ClassVar = {"dispersion": 0.5}
    parameter = "dispersion"

    @property
    def noise(self) -> float:
        from scipy.special import polygamma

        return float(polygamma(1, 1 / self.parameters["dispersion"]))

    def draw(self, rng: Generator, signal: Floats, noise: float) -> Floats:
        return _gamma(rng, signal, self.parameters["dispersion"])

    def variances(self, signal: Floats, noise: float) -> Floats:
        return self.parameters["dispersion"] * self.mean(signal) ** 2

    def intercept(self, population_signal: Floats) -> float:
        return _log_intercept(population_signal, 1.0)


class Cox(BaseFamily):
    """Exponential times to an event and to censoring; the signal is the log hazard."""

    name, title, link_name = "cox", "Cox", "log hazard"
    residual_name = "martingale residual"
    survival = log_link = has_unit = True
    has_mean = has_variance = False
    mean_range = (0, math.inf)
    defaults: ClassVar = {"censoring": 0.3}
    parameter = "censoring"

    @property
    def noise(self) -> float:
        return math.pi**2 / 6

    def draw(self, rng: Generator, signal: Floats, noise: float) -> Floats:
        event, lost = rng.standard_exponential((2, len(signal)))
        event *= np.exp(-signal)
        if not self.parameters["censoring"]:
            lost[:] = np.inf
        return np.array([np.minimum(event, lost), event <= lost])

    def intercept(self, population_signal: Floats) -> float:
        if censoring := self.parameters["censoring"]:
            # With exponential times, the event comes first with probability expit(signal).
            return _logistic_intercept(population_signal, 1 - censoring)
        return -float(population_signal.mean())


class Ordinal(BaseFamily):
    """Ordered classes with proportional odds, equally likely at the mean signal.

    The mean of y is the expected number of the class.
    """

    name = title = "ordinal"
    link_name = "cumulative logit"
    whole_numbers = True
    defaults: ClassVar = {"classes": 4}
    parameter = "classes"

    def __init__(self, outputs: int = 1, **stated: object) -> None:
        super().__init__(outputs, **stated)
        self.classes = classes = int(self.parameters["classes"])
        self.mean_range = (0, classes - 1)
        self._thresholds = _logit(np.arange(1.0, classes) / classes)

    @property
    def noise(self) -> float:
        return math.pi**2 / 3

    def draw(self, rng: Generator, signal: Floats, noise: float) -> Floats:
        latent = signal + rng.logistic(size=len(signal))
        return self._thresholds.searchsorted(latent).astype(float)

    def mean(self, signal: Floats) -> Floats:
        return np.asarray(self._above(signal).sum(axis=-1))

    def link(self, mean: Floats) -> Floats:
        target = _logit(mean / len(self._thresholds))
        signal = goal = np.clip(target, -300, 300)
        for _ in range(6):  # Newton's method, on a scale where the function is nearly straight
            above, below = self._above(signal), self._above(-signal)[..., ::-1]
            up, down = above.sum(axis=-1), below.sum(axis=-1)
            slope = (above * below).sum(axis=-1) * (1 / up + 1 / down)
            signal = signal - (np.log(up / down) - goal) / slope
        return np.where(np.isfinite(target), signal, target)

    def variances(self, signal: Floats, noise: float) -> Floats:
        odd_numbers = 2 * np.arange(len(self._thresholds)) + 1
        above = self._above(signal)
        return np.asarray(above @ odd_numbers - above.sum(axis=-1) ** 2)

    def intercept(self, population_signal: Floats) -> float:
        return -float(population_signal.mean())

    def _above(self, signal: Floats) -> Floats:
        """The probabilities of y >= 1, y >= 2, ..."""
        return expit(np.asarray(signal)[..., None] - self._thresholds)


class Multinomial(BaseFamily):
    """Unordered classes, by the softmax of one signal for each."""

    name = title = "multinomial"
    link_name = "centred log probability"
    probabilities = whole_numbers = allows_outputs = True
    mean_range = (0, 1)
    defaults: ClassVar = {"classes": 3}
    parameter = "classes"

    def __init__(self, outputs: int = 1, **stated: object) -> None:
        super().__init__(outputs, **({"classes": outputs} if outputs > 1 else {}) | stated)
        self.classes = self.outputs = int(self.parameters["classes"])

    @property
    def noise(self) -> float:
        return math.pi**2 / 6 * (1 - 1 / self.outputs)  # Gumbel errors, centred as the signal is

    def draw(self, rng: Generator, signal: Floats, noise: float) -> Floats:
        return np.asarray((signal + rng.gumbel(size=signal.shape)).argmax(axis=1), float)

    def mean(self, signal: Floats) -> Floats:
        odds = np.exp(signal - signal.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    def link(self, mean: Floats) -> Floats:
        return self.visible(np.log(mean))

    def visible(self, signal: Floats) -> Floats:
        shifted = signal - signal[..., :1]  # equal signals then give exactly 0
        return np.asarray(shifted - shifted.mean(axis=-1, keepdims=True))

    def variances(self, signal: Floats, noise: float) -> Floats:
        mean = self.mean(signal)
        return mean * (1 - mean)

    def average(self, squares: Floats) -> float:
        return float(squares.sum()) / len(squares)  # Brier's score adds up the classes

    def outcomes(self, response: Floats) -> Floats:
        return np.asarray(np.eye(self.outputs)[response.astype(int)])


FAMILIES: dict[str, type[BaseFamily]] = {
    family.name: family
    for family in (Gaussian, Binomial, Poisson, Cox, Gamma, NegativeBinomial, Ordinal, Multinomial)
}

#: Every keyword of `Design` that belongs to some family.
PARAMETERS = tuple({name: None for family in FAMILIES.values() for name in family.defaults})


def _checked_parameter(name: str, value: object) -> float:
    if name == "classes":
        return whole(name, value, 2, DesignError)
    if name in ("error_variance", "censoring") and value == 0:
        return 0.0
    highest = {"prevalence": 1, "censoring": 1, "mean_count": 1e9, "dispersion": 20}
    return between(name, value, 0, highest.get(name, math.inf), DesignError)


def _gamma(rng: Generator, signal: Floats, dispersion: float) -> Floats:
    return np.asarray(np.exp(signal) * rng.gamma(1 / dispersion, dispersion, len(signal)))


def _logistic_intercept(signal: Floats, share: float) -> float:
    from scipy import optimize, special

    def excess(intercept: float) -> float:
        return float(special.expit(signal + intercept).mean()) - share

    return float(optimize.brentq(excess, -signal.max() - 40, -signal.min() + 40, maxiter=500))


def _log_intercept(signal: Floats, mean: float) -> float:
    top = float(signal.max())
    weights = np.exp(signal - top)
    if weights.sum() < 20:
        raise DesignError(
            f"The signal's standard deviation on the log scale is {signal.std():.3g}, so a few "
            "rows would hold nearly all of the sum of y.",
            "Use smaller effects, or give snr= to have them scaled.",
        )
    return math.log(mean) - top - math.log(weights.mean())
