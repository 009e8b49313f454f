"""The columns of a design: between the user's DataFrames and one block of floats.

Inside the package, covariates are an array with one row for each variable, in which a
categorical variable holds the codes of its levels, and a missing value is NaN.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.errors import DesignError, listing


@dataclass(frozen=True, eq=False)
class Schema:
    """The names of the variables, and the levels of the categorical ones."""

    names: tuple[str, ...]
    levels: Mapping[str, pd.CategoricalDtype] = field(default_factory=dict)

    @classmethod
    def numbered(cls, p: int) -> "Schema":
        """Numeric variables x1, x2, ..."""
        return cls(tuple(f"x{j}" for j in range(1, p + 1)))

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Schema":
        """Read a frame's columns: numbers and booleans are numeric, text is categorical."""
        names = [str(name) for name in frame.columns]
        if not names or len(frame) < 2:
            raise DesignError(
                f"The covariates have {len(frame)} rows and {len(names)} columns.",
                "Give at least two rows and one column.",
            )
        if len(set(names)) < len(names):
            twice = {name for name in names if names.count(name) > 1}
            raise DesignError(f"More than one column is named {listing(twice)}.", "Rename them.")
        levels = {
            name: _levels(name, frame.iloc[:, j])
            for j, (name, dtype) in enumerate(zip(names, frame.dtypes, strict=True))
            if dtype.kind not in "biuf" and not _holds_numbers(frame.iloc[:, j])
        }
        return cls(tuple(names), levels)

    @cached_property
    def position(self) -> dict[str, int]:
        """Each variable's row in a block."""
        return {name: j for j, name in enumerate(self.names)}

    @cached_property
    def index(self) -> "pd.Index[str]":
        """The names, as the labels of a frame."""
        return pd.Index(self.names)

    def frame(self, block: Floats) -> pd.DataFrame:
        """A DataFrame over the block's memory."""
        frame = pd.DataFrame(block.T, columns=self.index.view(), copy=False)
        for name, dtype in self.levels.items():
            j = self.position[name]
            codes = np.fmax(block[j], -1).astype(int)  # NaN becomes -1, the code of a missing level
            frame.isetitem(j, pd.Categorical.from_codes(codes, dtype=dtype))
        return frame

    def block(self, frame: pd.DataFrame) -> Floats:
        """A new block from a frame with these columns, and without missing values."""
        if tuple(map(str, frame.columns)) != self.names:
            raise DesignError(
                f"The covariates have the columns {listing(frame.columns)}, "
                f"not {listing(self.names)}.",
                "Return the same columns, in the same order, every time.",
            )
        block = self.values(frame)
        if not (finite := np.asarray(np.isfinite(block).all(axis=1))).all():
            raise DesignError(
                f"These columns have missing or infinite values: {listing(self.at(~finite))}.",
                "Drop or fill those rows first, as with frame.dropna().",
            )
        return block

    def values(self, frame: pd.DataFrame) -> Floats:
        """A new block from a frame's columns, taken by position. A missing value is NaN."""
        if self.levels or any(dtype.kind == "O" for dtype in frame.dtypes):
            return np.array([self._column(n, frame.iloc[:, j]) for n, j in self.position.items()])
        return np.array(frame.to_numpy(dtype=float, na_value=np.nan).T, order="C")

    def reordered(self, order: Indices) -> "Schema":
        """The same variables, in another order."""
        return Schema(tuple(self.names[j] for j in order.tolist()), self.levels)

    def pair(self, a: str, b: str) -> tuple[str, str]:
        """Two names, in column order."""
        return (a, b) if self.position[a] < self.position[b] else (b, a)

    def at(self, mask: NDArray[np.bool_]) -> list[str]:
        """The names that a mask picks."""
        return [self.names[j] for j in mask.nonzero()[0].tolist()]

    def ordered(self, names: Iterable[str]) -> tuple[str, ...]:
        """The names, in column order."""
        return tuple(sorted(names, key=self.position.__getitem__))

    def _column(self, name: str, column: "pd.Series[float]") -> Floats:
        if name not in self.levels:
            return np.asarray(column.to_numpy(dtype=float, na_value=np.nan), dtype=float)
        codes = self.levels[name].categories.get_indexer(pd.Index(column))
        missing = column.isna().to_numpy()
        if (unknown := (codes < 0) & ~missing).any():
            raise DesignError(
                f"Column {name} has a level that its first draw lacked: "
                f"{column[unknown].iloc[0]!r}.",
                "Return it as pd.Categorical(values, categories=[...]) with all of its levels.",
            )
        return np.where(missing, np.nan, codes)


def _holds_numbers(column: "pd.Series[float]") -> bool:
    numbers = ("boolean", "decimal", "floating", "integer", "mixed-integer-float")
    return column.dtype == object and pd.api.types.infer_dtype(column) in numbers


def _levels(name: str, column: "pd.Series[float]") -> pd.CategoricalDtype:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.dtype
    if pd.api.types.infer_dtype(column) not in ("string", "empty"):
        raise DesignError(
            f"Column {name} holds neither numbers nor text alone (its dtype is {column.dtype}).",
            "Convert it to numbers, to text or to a category, or drop it.",
        )
    return pd.CategoricalDtype(sorted(set(column.dropna())))
