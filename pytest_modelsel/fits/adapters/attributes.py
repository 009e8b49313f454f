"""What a fitted estimator says of each of its columns: support, scores, p-values, intervals."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import FitError, UnanswerableError, interrupts
from pytest_modelsel.fits.adapters.functions import last_step, prepared
from pytest_modelsel.fits.adapters.selections import masked
from pytest_modelsel.fits.statement import Predictor


class Attributes:
    """Reads the last step of a model whose input has these variables as its columns."""

    def __init__(
        self, model: Any, names: Sequence[str], labels: Sequence[Hashable] | None = None
    ) -> None:
        self._steps, self._last = last_step(model)
        self._inputs, self._input_labels = names, labels or names
        self.is_selector = (
            callable(getattr(self._last, "get_support", None))
            or self._support_attribute is not None
            or self._chosen_positions is not None
        )

    def selected(self) -> frozenset[str] | None:
        """What a selector kept; None if it is no selector, or its columns are not variables."""
        if not self.is_selector or self._names is None:
            return None
        support = self._support(len(self._names))
        if isinstance(support, pd.Series):
            flags = self._labelled(support, self._names)
            if flags is None:
                raise FitError(
                    f"The support of {type(self._last).__name__} has labels that are no columns.",
                    "Return the names of the selected columns.",
                )
            return masked(np.array(list(flags.values())), list(flags))
        return masked(np.asarray(support), self._names)

    def kept_columns(self, X: Any) -> Predictor:
        """A sum of the columns that a pipeline's selector keeps, standardised on the table X."""

        def kept(X: Any) -> Any:
            columns = prepared(self._steps, X)
            columns = np.asarray(columns.toarray() if hasattr(columns, "toarray") else columns)
            return columns[:, np.asarray(self._support(columns.shape[1])) == 1].astype(float)

        spread = kept(X).std(axis=0)
        # Unequal weights keep the indicators of a factor from adding up to a constant.
        weights = np.sqrt(np.arange(2, len(spread) + 2)) / np.where(spread > 0, spread, 1)
        return Predictor("transform", lambda X: kept(X) @ weights)

    def scores(self) -> Callable[[], dict[str, float]] | None:
        """Importances. Only a selector's `scores_` are: a cross-validated model's are not."""
        sources = [("feature_importances_", 1)]
        if self.is_selector:
            sources += [("scores_", 1), ("ranking_", -1)]
        if not (sources := [source for source in sources if self._declares(source[0])]):
            return self._inner_scores()

        def read() -> dict[str, float]:
            for attribute, sign in sources:
                if getattr(self._last, attribute, None) is not None:
                    values = self._by_name(attribute, "scores")
                    if self._are_coefficients(np.array(list(values.values()))):
                        raise self._unanswerable(
                            "scores", f"has coefficients with their signs as its {attribute}"
                        )
                    # A selector ranks a column last if it has no score, as a constant one.
                    return {name: sign * x for name, x in values.items() if not np.isnan(x)}
            raise self._unanswerable("scores", "has none with these settings")

        return read

    def pvalues(self) -> Callable[[], dict[str, Any]] | None:
        """The p-values of a selector."""
        if not self.is_selector or not self._declares("pvalues_"):
            return None
        return lambda: self._by_name("pvalues_", "pvalues")

    def intervals(self) -> Callable[[], dict[str, Any]] | None:
        """The intervals of a selector, unless earlier steps may have changed their units."""
        if not self.is_selector or self._steps or not self._declares("intervals_"):
            return None
        return lambda: self._by_name("intervals_", "intervals")

    def _are_coefficients(self, scores: Floats) -> bool:
        """Whether strong negative effects would get the lowest scores, as in a linear booster."""
        if not (scores < 0).any() or np.size(getattr(self._last, "coef_", ())) != len(scores):
            return False
        coefficients = np.ravel(self._last.coef_)
        return bool(np.allclose(scores / scores.sum(), coefficients / coefficients.sum(), 1e-4))

    def _inner_scores(self) -> Callable[[], dict[str, float]] | None:
        """The importances by which a selector such as SelectFromModel chose."""
        inner = getattr(self._last, "estimator_", None) if self.is_selector else None
        if inner is None or self._names is None:
            return None
        return Attributes(inner, self._names, range(len(self._names))).scores()

    @cached_property
    def _names(self) -> Sequence[str] | None:
        """The variable in each column of the last step, if each holds one."""
        names = list(self._inputs)
        if not self._steps:  # a subclass may have reordered the columns
            own = _labels(self._last, names)
            is_reordering = set(own) == set(names) and own != _numbered(own)
            return own if is_reordering else names
        try:
            for step in self._steps:
                variable = dict(zip(_labels(step, names), names, strict=True))
                # A ColumnTransformer puts a transformer's name and "__" before the column's.
                names = [
                    variable[label if label in variable else label.partition("__")[2]]
                    for label in step.get_feature_names_out(list(variable))
                ]
        except Exception as error:  # a step need not name its output, or keep the variables
            if interrupts(error):
                raise
            return None
        return names if len(set(names)) == len(names) else None

    @property
    def _support_attribute(self) -> Any:
        support = getattr(self._last, "support_", None)
        # A support vector machine has a support_ too, but it holds row numbers.
        return support if isinstance(support, np.ndarray) and support.dtype == bool else None

    @property
    def _chosen_positions(self) -> Any:
        """As mlxtend's sequential and exhaustive selectors give them."""
        return getattr(self._last, "k_feature_idx_", getattr(self._last, "best_idx_", None))

    def _support(self, columns: int) -> Any:
        if callable(getattr(self._last, "get_support", None)):
            return self._last.get_support()
        if self._support_attribute is not None:
            return self._support_attribute
        return np.isin(np.arange(columns), self._chosen_positions)

    def _declares(self, attribute: str) -> bool:
        """Whether the model may have an attribute, without the cost of working it out."""
        own = getattr(self._last, "__dict__", {}).get(attribute)
        return own is not None or hasattr(type(self._last), attribute)

    def _by_name(self, attribute: str, field: str) -> dict[str, Any]:
        if (names := self._names) is None:
            raise self._unanswerable(field, f"has {attribute} for other columns than those of X")
        values: Any = getattr(self._last, attribute, None)
        if isinstance(values, Mapping | pd.Series):
            if (found := self._labelled(values, names)) is not None:
                return found
        elif np.shape(values) == ((len(names), 2) if field == "intervals" else (len(names),)):
            return dict(zip(names, np.asarray(values, dtype=float).tolist(), strict=True))
        raise self._unanswerable(field, f"has no single {attribute} for each of its columns")

    def _labelled(self, values: Any, names: Sequence[str]) -> dict[str, Any] | None:
        """Values by variable, from values by the last step's own label or by position."""
        positions = list(range(len(names)))
        given: list[Any] = list(self._input_labels)
        if self._steps:  # a model that counts its columns and has no names was given an array
            given = positions if hasattr(self._last, "n_features_in_") else list(names)
        if given == positions:
            given = _numbered(names)
        elif not all(isinstance(label, str) for label in given):
            return None  # a number could be a label or a position
        variable: dict[Any, str] = dict(enumerate(names))
        variable.update(zip(_labels(self._last, given), names, strict=True))
        if all(label in variable for label, _ in values.items()):
            return {variable[label]: value for label, value in values.items()}
        return None

    def _unanswerable(self, field: str, reason: str) -> UnanswerableError:
        return UnanswerableError(
            f"{field}, and {type(self._last).__name__} {reason}.",
            f"Return ms.Fit({field}=...), with a value for each column of X.",
        )


def _labels(model: Any, default: list[str]) -> list[str]:
    """What the model calls its columns."""
    labels = getattr(model, "feature_names_in_", None)
    return default if labels is None else list(labels)


def _numbered(columns: Sequence[str]) -> list[str]:
    """What scikit-learn calls the columns of an array."""
    return [f"x{j}" for j in range(len(columns))]
