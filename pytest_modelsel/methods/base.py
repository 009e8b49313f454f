"""What all the estimators share: the scikit-learn protocol around one fitted equation."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError

from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.methods.families import Binomial, Cox, Poisson, mean_of
from pytest_modelsel.methods.inputs import Sample, read_columns, read_sample
from pytest_modelsel.methods.least_squares import LeastSquares
from pytest_modelsel.methods.likelihood import Likelihood
from pytest_modelsel.methods.scoring import Equation, Scorer


def scorer_for(family: str, y: Floats, wald: bool = False) -> Scorer:
    """The scorer of a family. In least squares the Wald test is the F test already."""
    if family == "gaussian":
        return LeastSquares(y)
    if family == "cox":
        return Likelihood(Cox(y), wald)
    return Likelihood(Binomial(y) if family == "binomial" else Poisson(y), wald)


class Selector(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """An estimator that selects columns. Subclasses write `_select`."""

    family: str = "gaussian"
    forced: Any

    def _select(self, sample: Sample) -> tuple[Mask, Equation]:
        """Run the method: the selected columns, and the equation in their terms."""
        raise NotImplementedError

    def _terms(self, selected: Floats) -> Floats:
        """The columns of the equation, from the selected columns of X."""
        return selected

    def fit(self, X: Any, y: Any) -> Self:
        """Select among the columns of X, an array or a DataFrame, and fit the chosen model."""
        sample = read_sample(X, y, self.family, self.forced)
        self._support, self._equation = self._select(sample)
        self._labels = sample.names if isinstance(X, pd.DataFrame) else None
        self.selected_: list[Hashable] = sample.named(self._support)
        self.n_features_in_ = len(sample.names)
        self.__dict__.pop("feature_names_in_", None)
        if self._labels and all(isinstance(name, str) for name in self._labels):
            self.feature_names_in_ = np.array(self._labels, dtype=object)
        return self

    def linear_predictor(self, X: Any) -> Floats:
        """Predict on the scale of the link. A DataFrame's columns are matched by name."""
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
        """The mean of y; for a Cox model, the log hazard relative to the average training row."""
        return mean_of(self.family, self.linear_predictor(X))

    def get_support(self, indices: bool = False) -> Mask | Indices:
        """The selected columns, as a mask or as positions."""
        self._require_fitted()
        return np.flatnonzero(self._support) if indices else self._support.copy()

    def summary(self) -> pd.DataFrame:
        """The fitted model, one row for each term. Standard errors ignore the selection."""
        self._require_fitted()
        return self._equation.table()

    def _require_fitted(self) -> None:
        if not hasattr(self, "selected_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.\nCall fit first.")


class LinearSelector(Selector):
    """A selector whose terms are the columns themselves."""

    @property
    def coef_(self) -> Floats:
        """One coefficient for each column of X: 0 for those left out."""
        self._require_fitted()
        coefficients = np.zeros(self.n_features_in_)
        coefficients[self._support] = self._equation.slopes
        return coefficients

    @property
    def intercept_(self) -> float:
        """The linear predictor where every column is 0."""
        self._require_fitted()
        return self._equation.intercept
