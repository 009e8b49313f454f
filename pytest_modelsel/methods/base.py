"""What all the estimators share: the scikit-learn protocol around one fitted equation."""

from collections.abc import Hashable
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError

from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.methods.equations import Equation, EstimatedEquation
from pytest_modelsel.methods.families import regression_for
from pytest_modelsel.methods.inputs import Inputs, read_columns, read_inputs


class Selector(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """An estimator that selects columns. Subclasses write `_select`."""

    family: str = "gaussian"
    forced: Any

    def _select(self, inputs: Inputs) -> tuple[Mask, Equation]:
        """Run the method: the selected columns, and the equation in their terms."""
        raise NotImplementedError

    def _terms(self, selected: Floats) -> Floats:
        """The columns of the equation, from the selected columns of X."""
        return selected

    def fit(self, X: Any, y: Any) -> Self:
        """Select among the columns of X, and fit the chosen model.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            Finite numbers. The columns of an array are named ``x0``, ``x1``, and so on.
        y : Series, DataFrame or array
            The response, matched to X by position. For ``family="cox"``, a DataFrame with the
            columns ``time`` and ``event``, or an array of those two columns.

        Returns
        -------
        self

        Raises
        ------
        InputError
            If an option or the data cannot be used.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Stepwise
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> Stepwise().fit(X, y).selected_
        ['sex', 'bmi', 'bp', 's1', 's2', 's5']
        """
        inputs = read_inputs(X, y, regression_for(self.family).read, self.forced)
        self._support, self._equation = self._select(inputs)
        self._labels = inputs.names if isinstance(X, pd.DataFrame) else None
        self.selected_: list[Hashable] = inputs.named(self._support)
        self.n_features_in_ = len(inputs.names)
        self.__dict__.pop("feature_names_in_", None)
        if self._labels and all(isinstance(name, str) for name in self._labels):
            self.feature_names_in_ = np.array(self._labels, dtype=object)
        return self

    def linear_predictor(self, X: Any) -> Floats:
        """Predict on the scale of the link: the log odds, the log mean or the log hazard.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            All the columns that `fit` was given, selected or not. A DataFrame's match by name.

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Stepwise
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> model = Stepwise(family="binomial").fit(X, y > 140)
        >>> model.linear_predictor(X[:2]).round(1).tolist()
        [1.8, -2.8]
        """
        self._require_fitted()
        if self._labels and isinstance(X, pd.DataFrame) and X.columns.tolist() != self._labels:
            if missing := [name for name in self._labels if name not in X.columns]:
                raise InputError(
                    f"X lacks the column {listing(missing)}.",
                    "Pass the columns that fit was given.",
                )
            X = X.take(X.columns.get_indexer_for(pd.Index(self._labels)), axis=1)
        columns, _ = read_columns(X)
        if len(columns) != self.n_features_in_:
            raise InputError(
                f"X has {len(columns)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input.",
                "Pass all the columns that fit was given, selected or not.",
            )
        return self._equation(self._terms(columns[self._support]))

    def predict(self, X: Any) -> Floats:
        """Predict the mean of y.

        A Cox model has none, and gives the log hazard relative to the average training row.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            All the columns that `fit` was given, selected or not. A DataFrame's match by name.

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Stepwise
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> model = Stepwise(family="binomial").fit(X, y > 140)
        >>> model.predict(X[:2]).round(2).tolist()
        [0.86, 0.06]
        """
        return regression_for(self.family).prediction(self.linear_predictor(X))

    def get_support(self, indices: bool = False) -> Mask | Indices:
        """The selected columns.

        Parameters
        ----------
        indices : bool
            Give their positions instead of a mask.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Stepwise
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> Stepwise().fit(X, y).get_support(indices=True).tolist()
        [1, 2, 3, 4, 5, 8]
        """
        self._require_fitted()
        return np.flatnonzero(self._support) if indices else self._support.copy()

    def summary(self) -> pd.DataFrame:
        """The fitted model, as a table.

        Returns
        -------
        DataFrame
            A row for each term, with ``coef``, its standard error ``se``, ``statistic`` =
            coef / se, and the two-sided ``p``. These ignore the selection. A penalised fit has
            only ``coef``.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Stepwise
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> Stepwise().fit(X, y).summary().loc["bmi"].round(1).to_dict()
        {'coef': 529.9, 'se': 65.6, 'statistic': 8.1, 'p': 0.0}
        """
        self._require_fitted()
        return self._equation.table()

    def _require_fitted(self) -> None:
        if not hasattr(self, "selected_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.\nCall fit first.")


class LinearSelector(Selector):
    """A selector whose terms are the columns themselves."""

    @property
    def coef_(self) -> Floats:
        """One coefficient for each column of X, on its own scale: 0 for those left out.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import BestSubset
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> BestSubset(size=2).fit(X, y).coef_.round().tolist()
        [0.0, 0.0, 675.0, 0.0, 0.0, 0.0, 0.0, 0.0, 615.0, 0.0]
        """
        self._require_fitted()
        coefficients = np.zeros(self.n_features_in_)
        coefficients[self._support] = self._equation.slopes
        return coefficients

    @property
    def intercept_(self) -> float:
        """The linear predictor where every column is 0.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import BestSubset
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> round(BestSubset().fit(X, y).intercept_, 1)
        152.1
        """
        self._require_fitted()
        return self._equation.intercept


class UnpenalisedSelector(Selector):
    """A selector whose final model is a maximum-likelihood fit, and so has Wald inference."""

    _equation: EstimatedEquation

    def _trends(self) -> list[Floats]:
        """For each selected variable, the least-squares slope of each of its terms on itself."""
        return [np.ones(1)] * len(self.selected_)

    @property
    def pvalues_(self) -> dict[Hashable, float]:
        """The p-value of each selected variable in the final model, by name.

        It is the Wald test that all the variable's coefficients b are 0, from b' cov(b)^-1 b: an
        F test in least squares, and else a chi-square test. For one coefficient it is the `p` of
        `summary`. It takes the selected variables, powers and knots as if they had been chosen
        in advance, so it tends to be too small.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Stepwise
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> round(Stepwise().fit(X, y).pvalues_["sex"], 5)
        0.00018
        """
        self._require_fitted()
        return {name: self._equation.pvalue(terms) for name, terms in self._positions().items()}

    @property
    def intervals_(self) -> dict[Hashable, tuple[float, float]]:
        """The 95% interval (low, high) of each selected variable's slope, by name.

        It is ``coef`` plus or minus a quantile times ``se``, both from `summary`. The quantile is
        Student's in least squares, and else the normal one. The interval ignores the selection.

        For a variable that was fitted as a curve, it is the interval of the slope of the straight
        line that best fits that curve over the training rows. This slope is a weighted sum of the
        curve's coefficients. If the true effect is straight, it estimates the true slope.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Stepwise
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> [round(end) for end in Stepwise().fit(X, y).intervals_["bmi"]]
        [401, 659]
        """
        self._require_fitted()
        variables = zip(self._positions().items(), self._trends(), strict=True)
        return {name: self._equation.interval(terms, trend) for (name, terms), trend in variables}

    def _positions(self) -> dict[Hashable, slice]:
        """Where each selected variable's terms stand in the equation."""
        ends = pairwise(accumulate(map(len, self._trends()), initial=0))
        return {name: slice(*pair) for name, pair in zip(self.selected_, ends, strict=True)}
