"""The binomial, Poisson and Cox likelihoods, for many models at once.

`eta` and `move` hold one model in each row, and `designs` has shape (models, columns, rows).

A Newton step predicts that each fitted probability or mean m changes to m (1 + t). These new values
solve the score equations, so by convex duality they bound the deviance, provided that none is
negative: it cannot fall below its quadratic approximation by more than the sum of
m (2 (1 + t) log(1 + t) - 2 t - t^2). That is at most the sum of m |t|^3 over the negative t, which
is called the `excess` here.
"""

from typing import Protocol

import numpy as np
from scipy import special

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.risk_sets import RiskSets

# Rows that promise less than this have reached their limit, as far as convergence can tell.
NEGLIGIBLE = 1e-6


class Expansion(Protocol):
    """A likelihood near given linear predictors."""

    residuals: Floats  # their product with a design is its score

    def information(self, designs: Floats) -> Floats:
        """The information matrix of each model."""

    def excess(self, move: Floats) -> Floats:
        """How far the least deviance can lie below the one that a Newton step predicts."""


class Likelihood(Protocol):
    """The likelihood of one response."""

    observations: int
    order: Indices | slice  # the order in which the methods want the rows
    start: Floats  # the null model's intercept, if there is one

    def deviance(self, eta: Floats) -> Floats:
        """-2 times the log-likelihood, up to a constant."""

    def near(self, eta: Floats) -> Expansion:
        """The derivatives at these linear predictors."""


class Binomial:
    """Logistic regression of zeros and ones."""

    order: Indices | slice = slice(None)

    def __init__(self, y: Floats) -> None:
        self.signs = 2 * y - 1
        self.observations = len(y)
        self.start: Floats = special.logit([y.mean()])

    def deviance(self, eta: Floats) -> Floats:
        return np.asarray(2 * np.log(1 + np.exp(eta * -self.signs)).sum(axis=1))

    def near(self, eta: Floats) -> Expansion:
        return _NearBinomial(self.signs, eta)


class _NearBinomial:
    def __init__(self, signs: Floats, eta: Floats) -> None:
        self.signs = signs
        # The chance of the outcome that did not happen keeps its digits in a near perfect fit.
        self.missed = 1 / (1 + np.exp(signs * eta))
        self.weights = self.missed * (1 - self.missed)
        self.residuals = signs * self.missed

    def information(self, designs: Floats) -> Floats:
        return _weighted_gram(designs, self.weights)

    def excess(self, move: Floats) -> Floats:
        better = self.signs * move
        worse = -better * self.missed
        return _excess(self.weights * np.abs(move), np.maximum(better + worse, worse))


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

    def near(self, eta: Floats) -> Expansion:
        return _NearPoisson(self.y, eta)


class _NearPoisson:
    def __init__(self, y: Floats, eta: Floats) -> None:
        self.means = np.exp(eta)
        self.residuals = y - self.means

    def information(self, designs: Floats) -> Floats:
        return _weighted_gram(designs, self.means)

    def excess(self, move: Floats) -> Floats:
        shares = np.maximum(-move, 0)
        return _excess(self.means * shares, shares)


class Cox:
    """The partial likelihood with Breslow's rule for ties."""

    def __init__(self, y: Floats) -> None:
        self.sets = RiskSets(*y)
        self.order: Indices | slice = self.sets.order
        self.observations = len(self.sets.events)
        self.start: Floats = np.empty(0)

    def deviance(self, eta: Floats) -> Floats:
        eta = eta - eta.max(axis=1, keepdims=True)
        totals = self.sets.totals(np.exp(eta))
        # Risks near underflow cannot be differentiated, so such a model is out of bounds.
        totals[totals < 1e-280] = np.nan
        return np.asarray(2 * (np.log(totals) - eta.take(self.sets.events, axis=1)).sum(axis=1))

    def near(self, eta: Floats) -> Expansion:
        return _NearCox(self.sets, eta)


class _NearCox:
    def __init__(self, sets: RiskSets, eta: Floats) -> None:
        self.sets = sets
        self.risks = np.exp(eta - eta.max(axis=1, keepdims=True))
        self.totals = sets.totals(self.risks)
        self.expected = self.risks * sets.accumulate(np.add, 1 / self.totals)
        self.residuals = sets.event - self.expected

    def information(self, designs: Floats) -> Floats:
        means = self.sets.totals(designs * self.risks[:, None]) / self.totals[:, None]
        return _weighted_gram(designs, self.expected) - means @ means.transpose(0, 2, 1)

    def excess(self, move: Floats) -> Floats:
        # A row's share of a risk set changes by its own move less the set's mean move.
        means = self.sets.totals(move * self.risks) / self.totals
        highest = self.sets.accumulate(np.maximum, means, -np.inf)
        shares = np.maximum(highest - move, 0)
        return _excess(self.expected * shares, shares)


def _weighted_gram(designs: Floats, weights: Floats) -> Floats:
    return (designs * weights[:, None]) @ designs.transpose(0, 2, 1)


def _excess(falls: Floats, shares: Floats) -> Floats:
    """The bound for these falls of the fitted values, which are these shares of them."""
    squares = falls * shares
    # Under separation a share is 1 exactly, and rounding must not decide.
    emptied = (shares > 0.999) & (squares > NEGLIGIBLE)
    return np.where(emptied.any(axis=1), np.inf, np.einsum("ij,ij->i", squares, shares))
