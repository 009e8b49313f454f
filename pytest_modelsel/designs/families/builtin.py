"""The families that a design can name."""

import math
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.families.base import BaseFamily
from pytest_modelsel.errors import DesignError


def expit(x: Floats) -> Floats:
    """The logistic function, without overflow."""
    return np.asarray(1 / (1 + np.exp(np.minimum(-x, 700))))


def _logit(p: Floats) -> Floats:
    return np.log(p) - np.log1p(-p)


class Gaussian(BaseFamily):
    """The signal plus normal errors, which are independent between outputs."""

    name, title, link_name = "gaussian", "Gaussian", "identity"
    identity_link = continuous = has_unit = sets_noise = allows_outputs = True
    has_intercept = False
    defaults: ClassVar = {"error_variance": 1.0}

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
    has_intercept = False
    mean_range = (0, 1)
    defaults: ClassVar = {"classes": 3}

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
