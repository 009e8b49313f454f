"""The data of one fit, and the ways in which they can be altered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.families import BaseFamily
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.fits.probing.predictions import completed

_TEST_ROWS = 100


@dataclass(frozen=True, eq=False)
class Example:
    """The rows that a method is fitted on, the rows that it predicts, and their form.

    Attributes
    ----------
    block, response, test_block : ndarray
        As in a `Dataset`, with the columns in the order of X.
    row_numbers : ndarray
        The place of each row in `source`, by which a change knows it after others are dropped.
    factors, offsets, y_factor, y_offset
        The units of the columns and of y, relative to those of the design.
    integers, integer_y
        The columns that reach the method as int64, and whether y does.
    labels : list, optional
        The index of X and y.
    sparse : str
        The class in ``scipy.sparse`` that holds X, if any.
    weights : ndarray, optional
    given : pair, optional
        X and y as a user's change made them, for one fit. A copy could have another memory layout.
    old_names : mapping
        For a column that was renamed, its name in the design.
    """

    source: Dataset
    schema: Schema
    block: Floats
    response: Floats
    test_block: Floats
    row_numbers: Indices
    factors: Mapping[str, float] = field(default_factory=dict)
    offsets: Mapping[str, float] = field(default_factory=dict)
    y_factor: float = 1
    y_offset: float = 0
    integers: tuple[str, ...] = ()
    integer_y: bool = False
    labels: Sequence[Any] | None = None
    sparse: str = ""
    weights: Indices | None = None
    given: tuple[Any, Any] | None = None
    old_names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Dataset) -> "Example":
        """All of a data set's training rows."""
        test_block = completed(data.test_block)[:, :_TEST_ROWS]
        rows = np.arange(data.design.n)
        whole = cls(data, data.design.schema, data.block, data.response, test_block, rows)
        return whole.columns(data.columns)

    @property
    def family(self) -> BaseFamily:
        return self.source.design.truth.family

    @property
    def n(self) -> int:
        return int(self.block.shape[1])

    @property
    def numeric(self) -> list[str]:
        """The columns that are not categorical."""
        return [name for name in self.schema.names if name not in self.schema.levels]

    @property
    def measured(self) -> list[str]:
        """The columns that have a unit: numeric, and not indicators."""
        return [name for name in self.numeric if len(np.unique(self.present(name))) > 2]

    @property
    def outcome(self) -> Floats:
        """The response, or its first column: the times, or the first output."""
        outcome: Floats = np.atleast_2d(self.response)[0]
        return outcome

    def column(self, name: str) -> Floats:
        """One variable's training values."""
        column: Floats = self.block[self.schema.position[name]]
        return column

    def present(self, name: str) -> Floats:
        """One variable's training values, without the missing ones."""
        column = self.column(name)
        return column[~np.isnan(column)]

    def is_whole(self, name: str) -> bool:
        """Whether a variable's training values are all whole numbers."""
        return not (self.present(name) % 1).any()

    def old_name(self, name: str) -> str:
        """A column's name before any change."""
        return self.old_names.get(name, name)

    def X(self) -> Any:
        """The covariates, which may be overwritten."""
        if self.given:
            return self.given[0]
        X = self.schema.frame(self.block.copy())
        if self.integers:
            X = X.astype(dict.fromkeys(self.integers, np.int64))
        return self.as_sparse(X) if self.sparse else self._labelled(X)

    def y(self) -> Any:
        """The response, which may be overwritten."""
        if self.given:
            return self.given[1]
        y = self.family.y(self.response)
        return self._labelled(y.astype(np.int64) if self.integer_y else y)

    def as_sparse(self, X: pd.DataFrame) -> Any:
        """Rows in the sparse container that X is in."""
        import scipy.sparse

        return getattr(scipy.sparse, self.sparse)(X.to_numpy())

    def rows(self, positions: Indices) -> "Example":
        """These training rows, in this order."""
        return replace(
            self,
            block=self.block.take(positions, axis=1),
            response=self.response.take(positions, axis=-1),
            row_numbers=self.row_numbers[positions],
        )

    def columns(self, names: Sequence[str]) -> "Example":
        """These columns, in this order."""
        at = [self.schema.position[name] for name in names]
        levels = {name: dtype for name, dtype in self.schema.levels.items() if name in names}
        schema = Schema(tuple(names), levels)
        return replace(self, schema=schema, block=self.block[at], test_block=self.test_block[at])

    def in_units(
        self, factors: Mapping[str, float], offsets: Mapping[str, float], y_factor: float = 1
    ) -> "Example":
        """With columns multiplied and then shifted, and y, or the survival times, multiplied."""
        names = self.schema.names
        factor, offset = per_column(names, factors, 1), per_column(names, offsets, 0)
        total_factor = per_column(names, self.factors, 1) * factor
        total_offset = per_column(names, self.offsets, 0) * factor + offset
        return replace(
            self,
            block=self.block * factor + offset,
            test_block=self.test_block * factor + offset,
            response=self.family.rescaled(self.response, y_factor),
            factors=dict(zip(names, total_factor.ravel().tolist(), strict=True)),
            offsets=dict(zip(names, total_offset.ravel().tolist(), strict=True)),
            y_factor=self.y_factor * y_factor,
        )

    def jittered(self, rng: Generator, names: list[str], size: float, whole: bool) -> "Example":
        """With noise of `size` standard deviations in these columns, and in a continuous y."""

        def moved(values: Floats) -> Floats:
            noisy = values + rng.normal(0, size * float(np.nanstd(values)), values.shape)
            if whole:  # rounding to the nearest would undo all of so small a move
                return (noisy + rng.random(values.shape)) // 1
            return np.where(values == 0, 0, noisy)  # a sparse column stays sparse

        block = self.block.copy()
        for name in names:
            block[self.schema.position[name]] = moved(self.column(name))
        response = moved(self.response) if self.family.continuous else self.response
        return replace(self, block=block, response=response)

    def _labelled(self, table: Any) -> Any:
        return table if self.labels is None else table.set_axis(pd.Index(self.labels))


def per_column(names: Sequence[str], numbers: Mapping[str, float], default: float) -> Floats:
    """A number for each variable, in the shape that combines with a block."""
    return np.array([[numbers.get(name, default)] for name in names], dtype=float)
