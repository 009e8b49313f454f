"""Scores for the Gaussian family, whose deviance is n log RSS plus a constant."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
from scipy import special
from scipy.linalg import lapack

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.columns import COLLINEAR, ROUNDING, standardise
from pytest_modelsel.methods.equations import EstimatedEquation
from pytest_modelsel.methods.fitter import Rule

# Shares of a sum of squares below which rounding decides: for residuals computed one by one, and
# for a sum found by subtraction.
PERFECT = 1e-20
CANCELLED = 1e-11


class LeastSquares:
    """A `Fitter`. Sums of squares are shares of y's, and never below `floor`.

    So all perfect fits tie, and the smallest of them wins under any criterion. The F test of a
    change in deviance is the Wald test already, so `wald` changes nothing.
    """

    def __init__(self, y: Floats) -> None:
        columns, means, lengths = standardise(y[None])
        self.observations = len(y)
        self.y: Floats = columns[0]
        self.mean = float(means[0])
        self.length = float(lengths[0]) if np.isfinite(lengths[0]) else 0.0
        self.floor = max(PERFECT, len(y) * (ROUNDING * self.mean / float(lengths[0])) ** 2)

    def regress(self, base: Floats) -> tuple[Floats, Floats, float]:
        """The inverse Gram matrix, the coefficients and the residual sum of squares."""
        inverse = _inverse_gram(base)
        slopes = inverse @ (base @ self.y)
        residuals = self.y - slopes @ base
        return inverse, slopes, float(residuals @ residuals)

    def losses(self, base: Floats) -> Floats:
        inverse, slopes, rss = self.regress(base)
        without = np.maximum(rss + slopes * slopes / inverse.diagonal(), self.floor)
        return np.asarray(self.observations * np.log(without / max(rss, self.floor)))

    def weakest(self, base: Floats, among: Indices, wald: bool) -> tuple[int, float]:
        losses = self.losses(base)[among]
        j = int(losses.argmin())
        return j, float(losses[j])

    def strongest(self, base: Floats, pool: Floats, wald: bool) -> tuple[int, float]:
        gains = self._gains(base, pool)
        j = int(gains.argmax())
        return j, float(gains[j])

    def choose(self, base: Floats, pool: Floats, sets: Indices, rule: Rule) -> int:
        scores = np.zeros(1 + len(sets))
        scores[1:] = self._gains(base, pool, sets if len(pool) > 1 else None)
        return rule.choose(scores)

    def _gains(self, base: Floats, pool: Floats, sets: Indices | None = None) -> Floats:
        """The fall in deviance from adding each set of columns, or else each column alone."""
        residuals = np.concatenate([pool, self.y[None]])
        residuals -= (residuals @ base.T @ _inverse_gram(base)) @ base
        cross = residuals @ residuals[-1]
        rss = max(float(cross[-1]), self.floor)
        if sets is None:
            squares = np.einsum("ij,ij->i", residuals[:-1], residuals[:-1])
            explained = cross[:-1] ** 2 / _pivots(squares)
        else:
            explained = _explained(residuals @ residuals.T, cross, sets.T)
        remaining = np.maximum(rss - explained, max(self.floor, CANCELLED * rss))
        return np.asarray(self.observations * np.log(rss / remaining))

    def f_statistic(self, change: float, df: int, residual_df: int) -> float:
        """The partial F statistic behind a change in deviance."""
        return math.expm1(max(change, 0.0) / self.observations) * residual_df / df

    def pvalue(self, change: float, df: int, residual_df: int) -> float:
        return float(special.fdtrc(df, residual_df, self.f_statistic(change, df, residual_df)))

    def estimate(self, columns: Floats, terms: Sequence[Hashable]) -> EstimatedEquation:
        m, n = columns.shape
        standardised, means, lengths = standardise(columns)
        # QR, since the two columns of a fractional polynomial can be too alike for a Gram matrix.
        factor = lapack.dgeqrf(np.concatenate([standardised, self.y[None]]).T)[0]
        inverse = np.linalg.inv(np.triu(factor[:m, :m])) * (self.length / lengths)[:, None]
        sigma = math.sqrt(max(factor[m, m] ** 2, self.floor) / (n - 1 - m))
        root = np.zeros((m + 1, m + 1))
        root[0, 0] = self.length / math.sqrt(n)
        root[1:, 1:] = inverse
        slopes = inverse @ factor[:m, m]
        return EstimatedEquation(terms, slopes, means, self.mean, sigma * root, n - 1 - m)


def _inverse_gram(base: Floats) -> Floats:
    if not len(base):
        return np.empty((0, 0))
    factor, failed = lapack.dpotrf(base @ base.T)
    if failed:
        raise InputError(
            "The terms that the search chose are collinear.",
            "Drop columns that are functions of others.",
        )
    root: Floats = lapack.dtrtri(factor)[0]
    return root @ root.T


def _pivots(squares: Floats) -> Floats:
    """Dividing by these makes a column that adds nothing new explain nothing."""
    return np.where(squares > COLLINEAR, squares, np.inf)


def _explained(gram: Floats, cross: Floats, sets: Indices) -> Floats:
    """The sum of squares that each set explains, by elimination on all the sets at once."""
    grams, crosses = gram[sets[:, None], sets], cross[sets]
    explained = np.zeros(sets.shape[1])
    while True:
        pivots = _pivots(grams[0, 0])
        explained += crosses[0] ** 2 / pivots
        if len(crosses) == 1:
            return explained
        ratios = grams[1:, 0] / pivots
        crosses = crosses[1:] - ratios * crosses[0]
        grams = grams[1:, 1:] - ratios[:, None] * grams[0, 1:]
