"""The binomial, Poisson and Cox likelihoods, for many models at once.

`eta` holds one linear predictor in each row, and `designs` has shape (models, columns, rows).
"""

from typing import Any, Protocol

import numpy as np
from scipy import special

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.methods.risk_sets import RiskSets


class Likelihood(Protocol):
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
    """The partial likelihood with Breslow's rule for ties."""

    def __init__(self, y: Floats) -> None:
        self.sets = RiskSets(*y)
        self.order: Indices | slice = self.sets.order
        self.observations = len(self.sets.events)
        self.start: Floats = np.empty(0)

    def _risks(self, eta: Floats) -> tuple[Floats, Floats]:
        risks = np.exp(eta - eta.max(axis=1, keepdims=True))
        return risks, self.sets.totals(risks)

    def deviance(self, eta: Floats) -> Floats:
        risks, totals = self._risks(eta)
        # Risks near underflow cannot be differentiated, so such a model is out of bounds.
        totals[totals < 1e-280] = np.nan
        return np.asarray(-2 * np.log(risks[:, self.sets.events] / totals).sum(axis=1))

    def derivatives(self, designs: Floats, eta: Floats) -> tuple[Floats, Floats]:
        risks, totals = self._risks(eta)
        expected = risks * self.sets.cumulative_hazard(totals)
        means = self.sets.totals(designs * risks[:, None]) / totals[:, None]
        information = _weighted_gram(designs, expected) - means @ means.transpose(0, 2, 1)
        return self.sets.event - expected, information

    def model(self, design: Floats) -> Any:
        from statsmodels.duration.hazard_regression import PHReg

        return PHReg(self.sets.time, design, status=self.sets.event, ties="breslow")


def _weighted_gram(designs: Floats, weights: Floats) -> Floats:
    return (designs * weights[:, None]) @ designs.transpose(0, 2, 1)
