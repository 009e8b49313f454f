"""A fitted linear predictor, and the Wald inference on its coefficients."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, special

from pytest_modelsel.arrays import Floats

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

    def pvalue(self, terms: slice) -> float:
        """The Wald test that these slopes are all 0: F, or chi-square for a known dispersion."""
        slopes = self.slopes[terms]
        if not slopes.any():  # as for a constant y, where the standard errors are 0 too
            return 1.0
        # A triangular root of their covariance, which itself would lose twice the digits.
        triangle = np.linalg.qr(self._root_of_slopes[terms].T, mode="r")
        statistic = (linalg.solve_triangular(triangle, slopes, trans="T") ** 2).sum()
        if np.isinf(self.residual_df):
            return float(special.chdtrc(len(slopes), statistic))
        return float(special.fdtrc(len(slopes), self.residual_df, statistic / len(slopes)))

    def interval(self, terms: slice, weights: Floats) -> tuple[float, float]:
        """The 95% Wald interval of a weighted sum of these slopes."""
        se = np.linalg.norm(weights @ self._root_of_slopes[terms])
        margin = special.stdtrit(self.residual_df, 0.975) * se
        estimate = weights @ self.slopes[terms]
        return float(estimate - margin), float(estimate + margin)

    @property
    def _root_of_slopes(self) -> Floats:
        return self.root[len(self.root) - len(self.slopes) :]
