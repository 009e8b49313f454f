"""What a search needs from a family: scores for sets of columns, and one final fit."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from scipy import special

from pytest_modelsel.arrays import Floats, Indices

INTERCEPT = "(Intercept)"


@dataclass(frozen=True)
class Equation:
    """A linear predictor, held about the columns' means so that large means cost no digits."""

    terms: Sequence[Hashable]
    slopes: Floats
    means: Floats
    level: float

    @property
    def intercept(self) -> float:
        return self.level - float(self.slopes @ self.means)

    def __call__(self, columns: Floats) -> Floats:
        return self.level + self.slopes @ (columns - self.means[:, None])

    def table(self) -> pd.DataFrame:
        """The coefficients, one row for each term."""
        terms = pd.Index([INTERCEPT, *self.terms], name="term", tupleize_cols=False)
        return pd.DataFrame({"coef": [self.intercept, *self.slopes]}, index=terms)


@dataclass(frozen=True)
class EstimatedEquation(Equation):
    """An equation with standard errors. A Cox model's level has no variance: it is arbitrary."""

    root: Floats  # root @ root.T is the covariance of the level, if estimated, and the slopes
    residual_df: float  # infinite where the dispersion is known

    def table(self) -> pd.DataFrame:
        """The coefficients with their Wald tests, which ignore the selection."""
        table = super().table()
        root = self.root.copy()
        if len(root) > len(self.slopes):
            root[0] -= self.means @ root[1:]
        else:
            table = table.iloc[1:]
        table = table.assign(se=np.linalg.norm(root, axis=1))
        statistic = table["coef"] / table["se"]
        p = 2 * special.stdtr(self.residual_df, -statistic.abs())
        return table.assign(statistic=statistic, p=p)


class Scorer(Protocol):
    """Scores standardised columns by the deviance, -2 times the maximised log-likelihood."""

    observations: int  # the n of BIC

    def losses(self, base: Floats) -> Floats:
        """The rise in deviance from leaving out each column of `base`."""

    def gains(self, base: Floats, pool: Floats, sets: Indices | None = None) -> Floats:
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
