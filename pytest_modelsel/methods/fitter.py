"""What a search needs from a family: deviances of sets of columns, and one final fit."""

from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np
from scipy import special

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.methods.equations import EstimatedEquation


class Fitter(Protocol):
    """Scores standardised columns by the deviance, -2 times the maximised log-likelihood."""

    observations: int  # the n of BIC

    def losses(self, base: Floats, wald: bool = False) -> Floats:
        """The rise in deviance from leaving out each column of `base`, or its Wald statistic."""

    def gains(
        self, base: Floats, pool: Floats, sets: Indices | None = None, wald: bool = False
    ) -> Floats:
        """The fall in deviance from adding to `base` each set of columns of `pool`.

        A row of `sets` may repeat a column, to fill its length. None means each column alone.
        """

    def pvalue(self, change: float, df: int, residual_df: int) -> float:
        """The family's usual test of a change in deviance."""

    def estimate(self, columns: Floats, terms: Sequence[Hashable]) -> EstimatedEquation:
        """Fit the model of these columns, on their own scale."""


def chi_square_pvalue(change: float, df: int) -> float:
    """The likelihood-ratio test. Models that are not nested can give a negative change: p = 1."""
    return float(special.chdtrc(df, max(change, 0.0)))


def cost_per_df(criterion: str, observations: int) -> float:
    """What AIC or BIC charges for one degree of freedom."""
    return 2.0 if criterion == "aic" else float(np.log(observations))
