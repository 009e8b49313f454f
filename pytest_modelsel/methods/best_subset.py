"""Best subset regression, and its error by size under cross-validation."""

from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arguments import one_of
from pytest_modelsel.arrays import Floats, Mask
from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.base import LinearSelector, UnpenalisedSelector
from pytest_modelsel.methods.branch_and_bound import best_subsets
from pytest_modelsel.methods.columns import full_rank
from pytest_modelsel.methods.equations import Equation
from pytest_modelsel.methods.fitter import cost_per_df
from pytest_modelsel.methods.folds import pool_errors, splits
from pytest_modelsel.methods.inputs import (
    Inputs,
    read_inputs,
    read_numbers,
    require_count,
)
from pytest_modelsel.methods.least_squares import LeastSquares


class BestSubset(LinearSelector, UnpenalisedSelector):
    """Find the best least-squares model of every size, and choose among them.

    With RSS the residual sum of squares of k columns, the chosen size has the least of

    - "aic": ``n * log(RSS) + 2 * k``;
    - "bic": ``n * log(RSS) + log(n) * k``;
    - "cp": ``RSS / s2 + 2 * k``, where s2 is the error variance estimated from all the columns;
    - "adjr2": ``RSS / (n - 1 - k)``;
    - "cv": the out-of-sample error of `size_curve`.

    Parameters
    ----------
    criterion : {"bic", "aic", "cp", "adjr2", "cv"}
        How the size is chosen.
    size : int or None
        Take the model of this many columns, forced ones included, whatever the criterion.
    cv : int, scikit-learn splitter or list of (train, test) rows
        The splits for cross-validation. With k folds, row i is in fold i mod k.
    forced : names or positions
        Columns that are in every model. At most 50 others are allowed.

    Attributes
    ----------
    selected_ : list
        The names of the selected columns, in the order of X.
    coef_ : ndarray
        A coefficient for each column of X: 0 for those left out.
    intercept_ : float
        The linear predictor where every column is 0.
    pvalues_ : dict
        The Wald p-value of each selected variable, which ignores the selection.
    intervals_ : dict
        The 95% Wald interval of each selected variable, which ignores it too.
    path_ : DataFrame
        The best model of each size.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> BestSubset().fit(X, y).selected_
    ['sex', 'bmi', 'bp', 's3', 's5']
    """

    def __init__(
        self, criterion: str = "bic", size: int | None = None, *, cv: Any = 10, forced: Any = ()
    ) -> None:
        self.criterion = criterion
        self.size = size
        self.cv = cv
        self.forced = forced

    @property
    def path_(self) -> pd.DataFrame:
        """The best model of each size, rising: `size`, `terms` and `rss`.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import BestSubset
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> BestSubset().fit(X, y).path_["terms"].tolist()[:3]
        [(), ('bmi',), ('bmi', 's5')]
        """
        self._require_fitted()
        terms = [tuple(self._names[j] for j in np.flatnonzero(row)) for row in self._subsets]
        return pd.DataFrame({"size": self._subsets.sum(axis=1), "terms": terms, "rss": self._rss})

    def _select(self, inputs: Inputs) -> tuple[Mask, Equation]:
        one_of("criterion", self.criterion, ("bic", "aic", "cp", "adjr2", "cv"))
        smallest = int(inputs.forced.sum())
        if self.size is not None:
            require_count("size", self.size, smallest, len(inputs.names))
        fitter = LeastSquares(inputs.y)
        subsets, rss = best_subsets(fitter, full_rank(inputs.columns, inputs.names), inputs.forced)
        if self.size is None:
            kept = subsets[self._scores(inputs, fitter, rss, subsets.sum(axis=1)).argmin()]
        else:
            kept = subsets[self.size - smallest]
        self._names, self._subsets, self._rss = inputs.names, subsets, rss * fitter.length**2
        return kept, fitter.estimate(inputs.columns[kept], inputs.named(kept))

    def _scores(self, inputs: Inputs, fitter: LeastSquares, rss: Floats, sizes: Floats) -> Floats:
        """The criterion of each size, up to a rising transformation. The least is the best."""
        n, rss = inputs.n, np.maximum(rss, fitter.floor)
        if self.criterion == "cv":
            perfect = fitter.floor * fitter.length**2 / n
            return np.maximum(_errors_by_size(inputs, self.cv)[1], perfect)
        if self.criterion == "adjr2":
            return rss / (n - 1 - sizes)
        if self.criterion == "cp":
            return np.asarray(rss / rss[-1] * (n - 1 - sizes[-1]) + 2 * sizes)
        return np.asarray(n * np.log(rss) + cost_per_df(self.criterion, n) * sizes)


def size_curve(X: Any, y: Any, cv: Any = 10, *, forced: Any = ()) -> pd.DataFrame:
    """The error of the best subset of each size, on the rows that chose it and on the others.

    The search is repeated in every training set.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns)
        Finite numbers.
    y : Series or array
        The response, matched to X by position.
    cv : int, scikit-learn splitter or list of (train, test) rows
        With k folds, row i is in fold i mod k.
    forced : names or positions
        Columns that are in every model.

    Returns
    -------
    DataFrame
        A row for each `size`, with the mean squared errors `in_sample` and `out_of_sample`, and
        `se`, the standard error of the latter between splits (NaN if there is only one).

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> curve = size_curve(X, y, cv=5)
    >>> curve["in_sample"].is_monotonic_decreasing, curve["out_of_sample"].is_monotonic_decreasing
    (True, False)
    """
    inputs = read_inputs(X, y, read_numbers, forced)
    full_rank(inputs.columns, inputs.names)
    inside, outside, se = _errors_by_size(inputs, cv)
    sizes = np.arange(inputs.forced.sum(), len(inputs.names) + 1)
    return pd.DataFrame({"size": sizes, "in_sample": inside, "out_of_sample": outside, "se": se})


def _errors_by_size(inputs: Inputs, cv: Any) -> tuple[Floats, Floats, Floats]:
    inside, outside, trained, tested = [], [], [], []
    for number, (train, test) in enumerate(splits(cv, inputs)):
        columns, fitter = inputs.columns.take(train, axis=1), LeastSquares(inputs.y[train])
        try:
            standardised = full_rank(columns, inputs.names)
        except InputError as error:
            cause = f"In the training rows of split {number}: {error.cause}"
            raise InputError(cause, error.remedy) from None
        subsets, rss = best_subsets(fitter, standardised, inputs.forced)
        held_out = inputs.columns[:, test]
        predictions = [fitter.estimate(columns[kept], ())(held_out[kept]) for kept in subsets]
        inside.append(rss * fitter.length**2 / len(train))
        outside.append(((np.array(predictions) - inputs.y[test]) ** 2).mean(axis=1))
        trained.append(len(train))
        tested.append(len(test))
    return pool_errors(inside, trained)[0], *pool_errors(outside, tested)
