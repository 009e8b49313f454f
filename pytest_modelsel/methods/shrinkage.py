"""The lasso and ridge regression, on scikit-learn's solvers."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from pytest_modelsel.arguments import one_of
from pytest_modelsel.arrays import Floats, Mask
from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.base import LinearSelector
from pytest_modelsel.methods.columns import COLLINEAR, full_rank, standardise
from pytest_modelsel.methods.equations import Equation
from pytest_modelsel.methods.folds import pool_errors, splits
from pytest_modelsel.methods.inputs import Inputs
from pytest_modelsel.methods.least_squares import LeastSquares

GRID = 100
NEGLIGIBLE = 1e-12  # as a standardised coefficient


class PenalisedRegression(NamedTuple):
    """A penalised regression on standardised columns, with the forced ones regressed out."""

    columns: Floats  # the penalised columns
    y: Floats  # of length 1 before the forced columns were regressed out
    on_forced: Floats  # the coefficients of those columns and of y on the forced ones
    forced: Mask
    means: Floats
    scales: Floats  # turn standardised coefficients into those of X and y
    level: float
    sd: float  # of y

    @classmethod
    def of(cls, columns: Floats, y: Floats, forced: Mask) -> "PenalisedRegression":
        standardised, means, lengths = standardise(columns)
        response = LeastSquares(y)
        rest = np.concatenate([standardised[~forced], response.y[None]])
        on_forced = np.empty((0, len(rest)))
        if forced.any():
            on_forced = np.linalg.lstsq(standardised[forced].T, rest.T, rcond=None)[0]
            rest -= on_forced.T @ standardised[forced]
            rest[(rest**2).sum(axis=1) < COLLINEAR**2] = 0
        scales, sd = response.length / lengths, response.length / len(y) ** 0.5
        return cls(rest[:-1], rest[-1], on_forced, forced, means, scales, response.mean, sd)

    def slopes(self, penalised: Floats) -> Floats:
        """Coefficients for all of X, from those of the penalised columns: a row for each fit."""
        slopes = np.empty((len(penalised), len(self.forced)))
        slopes[:, ~self.forced] = penalised
        slopes[:, self.forced] = self.on_forced[:, -1] - penalised @ self.on_forced[:, :-1].T
        return slopes * self.scales


class Shrinkage(LinearSelector):
    """A path of penalised fits, and cross-validation along it."""

    def __init__(
        self, penalty: Any = None, cv: Any = 10, rule: str = "min", *, forced: Any = ()
    ) -> None:
        self.penalty = penalty
        self.cv = cv
        self.rule = rule
        self.forced = forced

    def _grid(self, regression: PenalisedRegression) -> Floats:
        """The default penalties, falling."""
        raise NotImplementedError

    def _solve(self, regression: PenalisedRegression, penalties: Floats) -> Floats:
        """The coefficients of the penalised columns, a row for each of the falling penalties."""
        raise NotImplementedError

    @property
    def path_(self) -> pd.DataFrame:
        """The coefficients of X's columns, indexed by the falling penalty.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Lasso
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> Lasso([1, 10, 100]).fit(X, y).path_["bmi"].round().to_dict()
        {100.0: 0.0, 10.0: 475.0, 1.0: 522.0}
        """
        self._require_fitted()
        penalties = pd.Index(self._penalties, name="penalty")
        return pd.DataFrame(self._path, index=penalties, columns=self._names, copy=True)

    @property
    def cv_(self) -> pd.DataFrame | None:
        """The cross-validated mean squared `error` and its `se`; None for a fixed penalty.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Lasso
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> Lasso([1, 10, 100]).fit(X, y).cv_["error"].round().to_dict()
        {100.0: 5962.0, 10.0: 3258.0, 1.0: 2977.0}
        """
        self._require_fitted()
        if self._errors is None:
            return None
        error, se = self._errors
        return pd.DataFrame({"error": error, "se": se}, index=self.path_.index)

    def _select(self, inputs: Inputs) -> tuple[Mask, Equation]:
        one_of("rule", self.rule, ("min", "1se"))
        full_rank(inputs.columns[inputs.forced], inputs.named(inputs.forced))
        regression = PenalisedRegression.of(inputs.columns, inputs.y, inputs.forced)
        penalties = self._penalties_for(regression)
        if self.penalty is None or np.ndim(self.penalty):
            errors = self._cross_validate(inputs, penalties)
            chosen = self._choose(*errors)
        else:
            errors, chosen = None, int(np.flatnonzero(penalties == float(self.penalty))[0])
        if penalties[-1] == 0:
            full_rank(inputs.columns, inputs.names)
        path = self._slopes(regression, penalties)
        self._names, self._penalties, self._path = inputs.names, penalties, path
        self._errors = errors
        self.penalty_ = float(penalties[chosen])
        kept = (path[chosen] != 0) | inputs.forced
        equation = Equation(
            inputs.named(kept), path[chosen, kept], regression.means[kept], regression.level
        )
        return kept, equation

    def _penalties_for(self, regression: PenalisedRegression) -> Floats:
        if self.penalty is None:
            return self._grid(regression)
        given = np.ravel(self.penalty)
        numeric = given.size and given.dtype.kind in "iuf"
        if not (numeric and np.isfinite(given).all() and given.min() >= 0):
            raise InputError(
                f"penalty={self.penalty!r} cannot be used.",
                "Give a number of at least 0, several to cross-validate, or None.",
            )
        if not np.ndim(self.penalty):
            given = np.append(given, self._grid(regression))
        return np.unique(given.astype(np.float64))[::-1]

    def _slopes(self, regression: PenalisedRegression, penalties: Floats) -> Floats:
        penalised = np.zeros((len(penalties), len(regression.columns)))
        varying = regression.columns.any(axis=1)
        if varying.any() and regression.y.any():
            # The input is checked already, and checking it again costs as much as solving.
            with config_context(assume_finite=True, skip_parameter_validation=True):
                reduced = regression._replace(columns=regression.columns[varying])
                penalised[:, varying] = self._solve(reduced, penalties)
        return regression.slopes(penalised)

    def _cross_validate(self, inputs: Inputs, penalties: Floats) -> tuple[Floats, Floats]:
        errors, sizes = [], []
        for train, test in splits(self.cv, inputs):
            regression = PenalisedRegression.of(
                inputs.columns.take(train, axis=1), inputs.y[train], inputs.forced
            )
            centred = inputs.columns[:, test] - regression.means[:, None]
            misses = self._slopes(regression, penalties) @ centred - (
                inputs.y[test] - regression.level
            )
            errors.append(np.einsum("ij,ij->i", misses, misses) / len(test))
            sizes.append(len(test))
        return pool_errors(errors, sizes)

    def _choose(self, error: Floats, se: Floats) -> int:
        best = int(error.argmin())
        if self.rule == "min":
            return best
        if np.isnan(se[best]):
            raise InputError(
                "rule='1se' needs a standard error, but cv gives one split.",
                "Use several splits, or rule='min'.",
            )
        return int(np.argmax(error <= error[best] + se[best]))


class Lasso(Shrinkage):
    """Least squares with a penalty on the absolute coefficients, which sets some to 0.

    It minimises ``RSS / (2 * n) + penalty * sum(abs(b))``, on columns standardised with divisor n.
    The penalty is the lambda of R's glmnet.

    Parameters
    ----------
    penalty : float, list of floats or None
        A list is cross-validated. None cross-validates 100 values, even in the logarithm,
        from the least that selects nothing to 1e-4 of it (1e-2 if columns outnumber rows).
    cv : int, scikit-learn splitter or list of (train, test) rows
        The splits for cross-validation. With k folds, row i is in fold i mod k.
    rule : {"min", "1se"}
        Take the least error, or the largest penalty within one standard error of it.
    forced : names or positions
        Columns that are not penalised.

    Attributes
    ----------
    selected_ : list
        The names of the forced columns and of those with a coefficient, in the order of X.
    coef_ : ndarray
        A coefficient for each column of X: 0 for those left out.
    intercept_ : float
        The linear predictor where every column is 0.
    penalty_ : float
        The penalty that was used.
    path_ : DataFrame
        The coefficients at each penalty.
    cv_ : DataFrame or None
        The cross-validated error at each penalty.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> Lasso(penalty=10).fit(X, y).selected_
    ['bmi', 'bp', 's3', 's5']
    """

    def _grid(self, regression: PenalisedRegression) -> Floats:
        # With nothing to explain every penalty gives the same fit, so any scale will do.
        largest = regression.sd * np.abs(regression.columns @ regression.y).max(initial=0) or 1.0
        wide = len(regression.forced) > len(regression.y)
        return np.asarray(largest * np.logspace(0, -2 if wide else -4, GRID))

    def _solve(self, regression: PenalisedRegression, penalties: Floats) -> Floats:
        from sklearn.linear_model import lasso_path

        columns, y, limits = regression.columns, regression.y, penalties / regression.sd
        path = _least_angle(columns, y, limits)
        # Where a column enters or leaves, rounding must not select it.
        path[np.abs(path) < NEGLIGIBLE] = 0
        # Least angle regression is exact, but loses its way where columns tie or repeat.
        gradients = columns @ y - np.linalg.multi_dot([path, columns, columns.T])
        bounds = limits[:, None]
        gaps = np.where(
            path, np.abs(gradients - bounds * np.sign(path)), np.abs(gradients) - bounds
        )
        lost = ~(gaps.max(axis=1) < 1e-9)
        if lost.any():
            alphas = limits[lost] / len(y)
            path[lost] = lasso_path(columns.T, y, alphas=alphas, tol=1e-14, max_iter=100_000)[1].T
            path[np.abs(path) < NEGLIGIBLE] = 0
        return path


class Ridge(Shrinkage):
    """Least squares with a penalty on the squared coefficients, which drops no column.

    It minimises ``RSS / (2 * n) + penalty / 2 * sum(b ** 2)``, on columns standardised with
    divisor n. The penalty is the lambda of R's glmnet, divided by the standard deviation of y.

    Parameters
    ----------
    penalty : float, list of floats or None
        A list is cross-validated. None cross-validates 100 values, even in the logarithm,
        from 1e3 to 1e-4.
    cv : int, scikit-learn splitter or list of (train, test) rows
        The splits for cross-validation. With k folds, row i is in fold i mod k.
    rule : {"min", "1se"}
        Take the least error, or the largest penalty within one standard error of it.
    forced : names or positions
        Columns that are not penalised.

    Attributes
    ----------
    selected_ : list
        The names of the columns that vary, in the order of X.
    coef_ : ndarray
        A coefficient for each column of X: 0 for those left out.
    intercept_ : float
        The linear predictor where every column is 0.
    penalty_ : float
        The penalty that was used.
    path_ : DataFrame
        The coefficients at each penalty.
    cv_ : DataFrame or None
        The cross-validated error at each penalty.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> round(Ridge(penalty=1.0).fit(X, y).score(X, y), 2)
    0.45
    """

    def _grid(self, regression: PenalisedRegression) -> Floats:
        return np.logspace(3, -4, GRID)

    def _solve(self, regression: PenalisedRegression, penalties: Floats) -> Floats:
        from sklearn.linear_model import ridge_regression

        responses = np.tile(regression.y[:, None], len(penalties))
        path = ridge_regression(regression.columns.T, responses, penalties, solver="svd")
        return np.reshape(path, (len(penalties), -1))


def _least_angle(columns: Floats, y: Floats, limits: Floats) -> Floats:
    """Minimise RSS / 2 + limit * sum |b| for each limit, by interpolating the exact path."""
    from sklearn.linear_model import lars_path

    # The solver's tolerances are absolute, so a longer y makes it follow the path further down.
    stretch = 1e4 * len(y)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the caller checks the solution
        alphas, _, corners = lars_path(
            columns.T,
            stretch * y,
            Gram="auto",
            method="lasso",
            alpha_min=limits[-1] * stretch / len(y),
            max_iter=10 * min(columns.shape) + 100,
        )
    positions = np.interp(-limits * stretch / len(y), -alphas, np.arange(len(alphas)))
    left = positions.astype(np.intp)
    right, shares = np.minimum(left + 1, len(alphas) - 1), (positions - left)[:, None]
    return np.asarray(((1 - shares) * corners.T[left] + shares * corners.T[right]) / stretch)
