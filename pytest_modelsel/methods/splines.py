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
    """Select variables, and a natural cubic spline for each, by MFP's closed test.

    The spline of `df` degrees of freedom is tested against leaving the variable out, against a
    line, and then against splines of 2, 3, ... degrees of freedom. The first that is not rejected
    is taken. Knots are at evenly spaced quantiles, from the minimum to the maximum.

    Parameters
    ----------
    select, alpha : float
        The levels at which a variable is kept, and at which its function may be more complex.
    df : int
        The degrees of freedom of the most complex spline, from 1 to 20.
    family : {"gaussian", "binomial", "poisson", "cox"}
    forced : names or positions
        Variables that are never dropped. Their functions are still selected.

    Attributes
    ----------
    selected_, df_, knots_, converged_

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
        """The degrees of freedom of each selected variable: 1 is linear."""
        self._require_fitted()
        return dict(zip(self.selected_, self._widths(), strict=True))

    @property
    def knots_(self) -> dict[Hashable, tuple[float, ...]]:
        """The knots of each nonlinear variable, the outer two included."""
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
