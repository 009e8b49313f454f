"""Selection of natural cubic splines."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.methods.closed_test import Candidates, CurveSelector
from pytest_modelsel.methods.function_choice import Complexity
from pytest_modelsel.methods.inputs import require_count

MOST_DF = 20


@dataclass(frozen=True)
class NaturalSpline:
    """Cubic between the knots and straight beyond the outer two, or constant there if `held`."""

    name: Hashable
    knots: tuple[float, ...]
    held: bool

    def columns(self, x: Floats) -> Floats:
        """The truncated power basis, on a scale where the outer knots are 0 and 1."""
        low, width = self.knots[0], self.knots[-1] - self.knots[0]
        u, knots = (x - low) / width, (np.array(self.knots[:-1])[:, None] - low) / width
        if self.held:
            u = np.clip(u, 0, 1)
        past = np.maximum(np.minimum(u, 1) - knots, 0)
        # Past the last knot only the tangent is left: the cubes would cancel, and lose digits.
        cubics = past * (past * past / (1 - knots) + 3 * np.maximum(u - 1, 0))
        return np.concatenate([u[None], cubics[:-1] - cubics[-1]])

    def terms(self) -> Sequence[Hashable]:
        return [f"ns({self.name}){i}" for i in range(1, len(self.knots))]


def _knots(ordered: Floats, distinct: Floats, df: int) -> tuple[float, ...]:
    """Evenly spaced quantiles: of the distinct values, where ties make the data's coincide."""
    for values in (ordered, distinct):
        positions = np.arange(df + 1) * (len(values) - 1) / df
        knots = np.interp(positions, np.arange(len(values)), values)
        if (knots[1:] > knots[:-1]).all():
            break
    return tuple(knots.tolist())


class Splines(CurveSelector):
    """Select variables, and a natural cubic spline for each, by the closed test of `MFP`.

    A spline of d degrees of freedom is cubic between d + 1 knots, which lie at the quantiles 0,
    1/d, ..., 1 of the variable. With D for -2 times the log-likelihood, the spline of `df` degrees
    of freedom is tested by its fall in D against leaving the variable out, against a line, and
    then against splines of 2, 3, ... degrees of freedom. The first that is not rejected is taken.

    Parameters
    ----------
    select : float
        The level at which a variable is kept. With 1, every variable is.
    alpha : float
        The level at which its function may be more complex.
    df : int
        The degrees of freedom of the most complex spline, from 1 to 20.
    criterion : {"pvalue", "aic", "bic"}
        The last two ignore the levels, and take the function with the least ``D + c * df``, where
        c is 2 for AIC and log(n) for BIC.
    ftest : bool
        Use F tests instead of chi-square tests; Gaussian only.
    extrapolation : {"tangent", "constant", "continue"}
        Outside the training range a nonlinear function follows its tangent, or keeps its last
        value. For a natural spline "continue" is the same as "tangent". A line always continues.
    family : {"gaussian", "binomial", "poisson", "cox"}
        Least squares, or logistic, log-linear or Cox regression (with Breslow's rule for ties).
    forced : names or positions
        Variables that are never dropped. Their functions are still selected.

    Attributes
    ----------
    selected_ : list
        The names of the selected columns, in the order of X.
    df_ : dict
        The degrees of freedom of each selected variable.
    knots_ : dict
        The knots of each nonlinear variable.
    pvalues_ : dict
        The Wald p-value of each selected variable, which ignores the selection.
    intervals_ : dict
        The 95% Wald interval of each selected variable's slope, which ignores it too. For a curve
        it is the slope of the best straight line.
    converged_ : bool
        Whether the search settled within five cycles over the variables.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-3, 3, (300, 2))
    >>> y = np.sin(X[:, 0]) + X[:, 1] + rng.normal(0, 0.3, 300)
    >>> Splines().fit(X, y).df_
    {'x0': 4, 'x1': 1}
    """

    def __init__(
        self,
        select: float = 0.05,
        alpha: float = 0.05,
        df: int = 4,
        *,
        criterion: str = "pvalue",
        ftest: bool = False,
        extrapolation: str = "tangent",
        family: str = "gaussian",
        forced: Any = (),
    ) -> None:
        self.select = select
        self.alpha = alpha
        self.df = df
        self.criterion = criterion
        self.ftest = ftest
        self.extrapolation = extrapolation
        self.family = family
        self.forced = forced

    @property
    def df_(self) -> dict[Hashable, int]:
        """The degrees of freedom of each selected variable: 1 is linear.

        Examples
        --------
        >>> import numpy as np
        >>> x = np.linspace(1, 5, 41)
        >>> Splines().fit(x[:, None], 2 * x).df_
        {'x0': 1}
        """
        self._require_fitted()
        return dict(zip(self.selected_, map(len, self._trends()), strict=True))

    @property
    def knots_(self) -> dict[Hashable, tuple[float, ...]]:
        """The knots of each nonlinear variable, the outer two included.

        Examples
        --------
        >>> import numpy as np
        >>> x = np.linspace(1, 5, 41)
        >>> Splines(df=2).fit(x[:, None], x**2).knots_
        {'x0': (1.0, 3.0, 5.0)}
        """
        self._require_fitted()
        return {c.name: c.knots for c in self._bases if isinstance(c, NaturalSpline)}

    def _check_options(self) -> None:
        super()._check_options()
        require_count("df", self.df, 1, MOST_DF)

    def _candidates(self, name: Hashable, x: Floats, distinct: Floats, few: bool) -> Candidates:
        most = min(self.df, 2 if few else len(distinct) - 1)
        dfs, ordered = range(1, most + 1), np.sort(x)
        held = self.extrapolation == "constant"
        splines = [NaturalSpline(name, _knots(ordered, distinct, df), held) for df in dfs]
        sets = [df * (df - 1) // 2 + np.minimum(np.arange(most), df - 1) for df in dfs]
        return Candidates(
            np.concatenate([spline.columns(x) for spline in splines]),
            np.array(sets),
            [Complexity(df, slice(df, df + 1)) for df in dfs],
            splines.__getitem__,
        )
