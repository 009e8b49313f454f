"""How a response arises from the signal."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import DesignError


@dataclass(frozen=True)
class Family:
    """A response distribution, with one `parameter` beside the signal.

    `noise` is the variance of the error on the link scale, which a signal-to-noise ratio refers
    to. `intercept` finds, from a population's signal, the constant that meets the parameter.
    """

    name: str
    parameter: str
    default: float
    limits: tuple[float, float]
    link_name: str
    link: Callable[[Floats], Floats]
    mean: Callable[[Floats], Floats]
    variance: Callable[[Floats, float], float]
    noise: Callable[[float], float]
    intercept: Callable[[Floats, float], float] | None
    draw: Callable[[Generator, Floats, float], Floats]


def expit(x: Floats) -> Floats:
    """The logistic function, without overflow."""
    return np.exp(-np.logaddexp(0, -x))


def _logit(p: Floats) -> Floats:
    return np.log(p) - np.log1p(-p)


def _same(x: Floats) -> Floats:
    return x


def _logistic_intercept(signal: Floats, share: float) -> float:
    from scipy.optimize import brentq

    low, high = -signal.max() - 40, -signal.min() + 40
    return float(brentq(lambda b: expit(signal + b).mean() - share, low, high, maxiter=500))


def _poisson_intercept(signal: Floats, mean: float) -> float:
    top = float(signal.max())
    weights = np.exp(signal - top)
    if weights.sum() < 20:
        raise DesignError(
            f"The signal's standard deviation on the log scale is {signal.std():.3g}, so a few "
            "rows would hold nearly all of the counts.",
            "Use smaller effects, or give snr= to have them scaled.",
        )
    return math.log(mean) - top - math.log(weights.mean())


def _cox_intercept(signal: Floats, censoring: float) -> float:
    # With exponential times, the event comes before censoring with probability expit(signal).
    return _logistic_intercept(signal, 1 - censoring) if censoring else -float(signal.mean())


def _survival(rng: Generator, signal: Floats, censoring: float) -> Floats:
    event, lost = rng.standard_exponential((2, len(signal)))
    event *= np.exp(-signal)
    if not censoring:
        lost[:] = np.inf
    return np.array([np.minimum(event, lost), event <= lost])


_ALL = (
    Family(
        "gaussian",
        parameter="error_variance",
        default=1.0,
        limits=(0, math.inf),
        link_name="identity",
        link=_same,
        mean=_same,
        variance=lambda mean, error_variance: error_variance,
        noise=lambda error_variance: error_variance,
        intercept=None,
        draw=lambda rng, signal, v: signal + math.sqrt(v) * rng.standard_normal(len(signal)),
    ),
    Family(
        "binomial",
        parameter="prevalence",
        default=0.5,
        limits=(0, 1),
        link_name="logit",
        link=_logit,
        mean=expit,
        variance=lambda mean, prevalence: float(np.mean(mean * (1 - mean))),
        noise=lambda prevalence: math.pi**2 / 3,
        intercept=_logistic_intercept,
        draw=lambda rng, signal, _: (rng.random(len(signal)) < expit(signal)).astype(float),
    ),
    Family(
        "poisson",
        parameter="mean_count",
        default=2.0,
        limits=(0, 1e9),
        link_name="log",
        link=np.log,
        mean=np.exp,
        variance=lambda mean, mean_count: float(mean.mean()),
        noise=lambda mean_count: math.log1p(1 / mean_count),
        intercept=_poisson_intercept,
        draw=lambda rng, signal, _: rng.poisson(np.exp(signal)).astype(float),
    ),
    Family(
        "cox",
        parameter="censoring",
        default=0.3,
        limits=(0, 1),
        link_name="log hazard",
        link=np.log,
        mean=np.exp,
        variance=lambda mean, censoring: math.nan,
        noise=lambda censoring: math.pi**2 / 6,
        intercept=_cox_intercept,
        draw=_survival,
    ),
)

FAMILIES = {family.name: family for family in _ALL}
