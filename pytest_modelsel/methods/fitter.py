"""What a search needs from a family: deviances of sets of columns, and one final fit."""

from collections.abc import Hashable, Sequence
from functools import cache
from typing import Protocol

import numpy as np
from scipy import special

from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.methods.equations import EstimatedEquation


class Rule(Protocol):
    """A choice among models by their scores: minus their deviances, plus any one constant."""

    def choose(self, scores: Floats) -> int:
        """The position of the chosen model."""

    def undecided(self, low: Floats, high: Floats) -> Mask:
        """The models whose scores must be known more closely than these bounds.

        If there is none, `choose` gives the same answer for `low` as for the exact scores.
        """


class Fitter(Protocol):
    """Compares standardised columns by the deviance, -2 times the maximised log-likelihood.

    With `wald`, a column's Wald statistic takes the place of its change in deviance.
    """

    observations: int  # the n of BIC

    def losses(self, base: Floats) -> Floats:
        """The rise in deviance from leaving out each column of `base`."""

    def weakest(self, base: Floats, among: Indices, wald: bool) -> tuple[int, float]:
        """The position in `among` of the column of `base` with the least loss, and that loss."""

    def strongest(self, base: Floats, pool: Floats, wald: bool) -> tuple[int, float]:
        """The column of `pool` that lowers the deviance of `base` most, and by how much."""

    def choose(self, base: Floats, pool: Floats, sets: Indices, rule: Rule) -> int:
        """Choose between `base` alone, which is model 0, and `base` with each set from `pool`.

        A row of `sets` may repeat its last column, to fill its length.
        """

    def pvalue(self, change: float, df: int, residual_df: int) -> float:
        """The family's usual test of a change in deviance."""

    def estimate(self, columns: Floats, terms: Sequence[Hashable]) -> EstimatedEquation:
        """Fit the model of these columns, on their own scale."""


def may_be_best(low: Floats, high: Floats) -> Mask:
    """The models that may have the highest score, given bounds on each."""
    return np.asarray(high >= low.max())


@cache
def chi_square_critical(level: float, df: int) -> float:
    """The change in deviance above which the likelihood-ratio test rejects."""
    return float(special.chdtri(df, level))


def f_critical(level: float, df: int, residual_df: int, observations: int) -> float:
    """The change in the Gaussian deviance, n log RSS, above which the F test rejects."""
    # Without an effect, the ratio of the two sums of squares has a beta distribution.
    return float(-observations * np.log(special.betaincinv(residual_df / 2, df / 2, level)))


def cost_per_df(criterion: str, observations: int) -> float:
    """What AIC or BIC charges for one degree of freedom."""
    return 2.0 if criterion == "aic" else float(np.log(observations))
