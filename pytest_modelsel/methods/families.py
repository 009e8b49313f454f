"""The binomial, Poisson and Cox likelihoods, for many models at once.

`eta` holds one linear predictor in each row, and `designs` has shape (models, columns, rows).
"""

from typing import Any, Protocol

import numpy as np
from scipy import special

from pytest_modelsel.arrays import Floats, Indices


class Family(Protocol):
    """A likelihood of one response."""

    observations: int
    order: Indices | slice  # the order in which the methods want the rows
    start: Floats  # the null model's intercept, if there is one

    def deviance(self, eta: Floats) -> Floats:
        """-2 times the log-likelihood, up to a constant."""

    def derivatives(self, designs: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """The residuals, whose product with a design is its score, and the information."""

    def model(self, design: Floats) -> Any:
        """The statsmodels model of a design of shape (rows, columns)."""


def mean_of(family: str, eta: Floats) -> Floats:
    """The inverse link. Cox models have no mean, and predict the log relative hazard."""
    if family == "binomial":
        return np.asarray(special.expit(eta))
    return np.exp(eta) if family == "poisson" else eta


class Binomial:
    """Logistic regression of zeros and ones."""

    order: Indices | slice = slice(None)

    def __init__(self, y: Floats) -> None:
        self.y = y
        self.observations = len(y)
        self.start: Floats = special.logit([y.mean()])

    def deviance(self, eta: Floats) -> Floats:
        against = eta * (1 - 2 * self.y)
        terms = np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
        return np.asarray(2 * terms.sum(axis=1))

    def derivatives(self, designs: Floats, eta: Floats) -> tuple[Floats, Floats]:
        # From the chance of the outcome that did not happen, which keeps its digits near 0 and 1.
        sign = 2 * self.y - 1
        missed = 1 / (1 + np.exp(sign * eta))
        return sign * missed, _weighted_gram(designs, missed * (1 - missed))

    def model(self, design: Floats) -> Any:
        from statsmodels.discrete.discrete_model import Logit

        return Logit(self.y, design, check_rank=False)


class Poisson:
    """Log-linear regression of counts."""

    order: Indices | slice = slice(None)

    def __init__(self, y: Floats) -> None:
        self.y = y
        self.observations = len(y)
        self.start: Floats = np.log([y.mean()])
        self.saturated: Floats = special.xlogy(y, y) - y

    def deviance(self, eta: Floats) -> Floats:
        return np.asarray(2 * (self.saturated + np.exp(eta) - self.y * eta).sum(axis=1))

    def derivatives(self, designs: Floats, eta: Floats) -> tuple[Floats, Floats]:
        mean = np.exp(eta)
        return self.y - mean, _weighted_gram(designs, mean)

    def model(self, design: Floats) -> Any:
        from statsmodels.discrete import discrete_model

        return discrete_model.Poisson(self.y, design, check_rank=False)


class Cox:
    """The partial likelihood with Breslow's rule for ties.

    Rows run from the latest time to the earliest, so a risk set is a leading run of them.
    """

    def __init__(self, y: Floats) -> None:
        self.order: Indices | slice = np.argsort(-y[0], kind="stable")
        self.time, self.event = y[:, self.order]
        self.observations = int(self.event.sum())
        self.start: Floats = np.empty(0)
        self.events = np.flatnonzero(self.event)
        event_times = -self.time[self.events]
        self.last_at_risk = np.searchsorted(-self.time, event_times, side="right") - 1
        self.first_event_faced = np.searchsorted(event_times, -self.time, side="left")

    def _risks(self, eta: Floats) -> tuple[Floats, Floats]:
        risks = np.exp(eta - eta.max(axis=1, keepdims=True))
        return risks, risks.cumsum(axis=1)[:, self.last_at_risk]

    def deviance(self, eta: Floats) -> Floats:
        risks, totals = self._risks(eta)
        # Risks near underflow cannot be differentiated, so such a model is out of bounds.
        totals[totals < 1e-280] = np.nan
        return np.asarray(-2 * np.log(risks[:, self.events] / totals).sum(axis=1))

    def derivatives(self, designs: Floats, eta: Floats) -> tuple[Floats, Floats]:
        risks, totals = self._risks(eta)
        hazards = np.zeros((len(eta), self.observations + 1))
        hazards[:, :-1] = (1 / totals)[:, ::-1].cumsum(axis=1)[:, ::-1]
        expected = risks * hazards[:, self.first_event_faced]
        sums = (designs * risks[:, None]).cumsum(axis=2)
        means = sums.take(self.last_at_risk, axis=2) / totals[:, None]
        information = _weighted_gram(designs, expected) - means @ means.transpose(0, 2, 1)
        return self.event - expected, information

    def model(self, design: Floats) -> Any:
        from statsmodels.duration.hazard_regression import PHReg

        return PHReg(self.time, design, status=self.event, ties="breslow")


def _weighted_gram(designs: Floats, weights: Floats) -> Floats:
    return (designs * weights[:, None]) @ designs.transpose(0, 2, 1)
