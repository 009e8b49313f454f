"""A data set, and the change to it that should make no difference."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.schema import Schema

_TEST_ROWS = 100


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that a method is fitted on, and the fresh ones that it predicts.

    `block` and `response` are as in a `Dataset`. The columns named in `integers`, and y if
    `integer_y`, reach the method as int64.
    """

    source: Dataset
    schema: Schema
    block: Floats
    response: Floats
    test_block: Floats
    integers: tuple[str, ...] = ()
    integer_y: bool = False

    @classmethod
    def of(cls, data: Dataset) -> "Sample":
        """All of a data set's training rows."""
        test_block = data.test_block[:, :_TEST_ROWS]
        return cls(data, data.design.schema, data.block, data.response, test_block)

    @property
    def family(self) -> str:
        return self.source.design.family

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
        return [name for name in self.numeric if len(np.unique(self.column(name))) > 2]

    def column(self, name: str) -> Floats:
        """One variable's training values."""
        column: Floats = self.block[self.schema.position[name]]
        return column

    def X(self) -> pd.DataFrame:
        """The covariates, in a copy that may be overwritten."""
        X = self.schema.frame(self.block.copy())
        return X.astype(dict.fromkeys(self.integers, np.int64)) if self.integers else X

    def y(self) -> Any:
        """The response, in a copy that may be overwritten."""
        y = replace(self.source, response=self.response).new_y()
        return y.astype(np.int64) if self.integer_y else y

    def rows(self, positions: Any) -> "Sample":
        """These training rows, in this order."""
        block, response = self.block.take(positions, axis=1), self.response.take(positions, axis=-1)
        return replace(self, block=block, response=response)

    def columns(self, names: list[str]) -> "Sample":
        """These columns, in this order."""
        at = [self.schema.position[name] for name in names]
        levels = {name: dtype for name, dtype in self.schema.levels.items() if name in names}
        schema = Schema(tuple(names), levels)
        return replace(self, schema=schema, block=self.block[at], test_block=self.test_block[at])

    def in_units(
        self, factors: Mapping[str, float], offsets: Mapping[str, float], y_factor: float = 1
    ) -> "Sample":
        """With columns multiplied and then shifted, and y, or the survival times, multiplied."""
        factor = np.array([[factors.get(name, 1.0)] for name in self.schema.names])
        offset = np.array([[offsets.get(name, 0.0)] for name in self.schema.names])
        return replace(
            self,
            block=self.block * factor + offset,
            test_block=self.test_block * factor + offset,
            response=self.response
            * np.array([[y_factor], [1]] if self.family == "cox" else y_factor),
        )

    def jittered(self, rng: Generator, names: list[str], size: float, whole: bool) -> "Sample":
        """With noise of `size` standard deviations in these columns, and in a Gaussian y."""

        def moved(values: Floats) -> Floats:
            values = values + rng.normal(0, size * float(values.std()), len(values))
            # Rounding to the nearest would undo all of so small a move.
            return (values + rng.random(len(values))) // 1 if whole else values

        block = self.block.copy()
        for name in names:
            block[self.schema.position[name]] = moved(self.column(name))
        response = moved(self.response) if self.family == "gaussian" else self.response
        return replace(self, block=block, response=response)


@dataclass(frozen=True, eq=False)
class Case:
    """A sample, and what is done to it before the second fit.

    Rows are sorted by their `row_keys`, and columns by their `column_keys`, so that the change
    keeps its meaning when some of either are dropped.
    """

    sample: Sample
    row_keys: Floats | None = None
    column_keys: Mapping[str, float] = field(default_factory=dict)
    factors: Mapping[str, float] = field(default_factory=dict)
    offsets: Mapping[str, float] = field(default_factory=dict)
    y_factor: float = 1
    integers: tuple[str, ...] = ()
    integer_y: bool = False

    @property
    def whole(self) -> bool:
        """Whether the values must stay whole numbers."""
        return bool(self.integers) or self.integer_y

    def changed(self) -> Sample:
        """The sample of the second fit."""
        sample = self.sample.in_units(self.factors, self.offsets, self.y_factor)
        sample = sample.rows(self._row_order()).columns(self._column_order())
        return replace(sample, integers=self.integers, integer_y=self.integer_y)

    def code(self) -> list[str]:
        """Statements that turn X and y into those of the second fit; none if nothing changes."""
        lines = [f"X[{name!r}] *= {factor!r}" for name, factor in self.factors.items()]
        lines += [f"X[{name!r}] += {offset!r}" for name, offset in self.offsets.items()]
        if self.y_factor != 1:
            target = "y['time']" if self.sample.family == "cox" else "y"
            lines.append(f"{target} *= {self.y_factor!r}")
        if (rows := self._row_order()) != sorted(rows):
            lines.append(f"X, y = (part.iloc[{rows}].reset_index(drop=True) for part in (X, y))")
        if (columns := self._column_order()) != list(self.sample.schema.names):
            lines.append(f"X = X[{columns!r}]")
        if self.integers:
            lines.append(f"X = X.astype({dict.fromkeys(self.integers, 'int64')!r})")
        if self.integer_y:
            lines.append("y = y.astype('int64')")
        return lines

    def without_rows(self, dropped: slice) -> "Case":
        """The same change to the other rows."""
        kept = np.delete(np.arange(self.sample.n), dropped)
        keys = None if self.row_keys is None else self.row_keys[kept]
        return replace(self, sample=self.sample.rows(kept), row_keys=keys)

    def without_columns(self, dropped: Collection[str]) -> "Case":
        """The same change to the other columns."""
        kept = [name for name in self.sample.schema.names if name not in dropped]
        return replace(self._sparing(dropped), sample=self.sample.columns(kept))

    def milder(self) -> Iterator["Case"]:
        """The change with y, or one column, left out of it."""
        if self.integer_y:
            yield replace(self, integer_y=False)
        for name in (*self.factors, *self.offsets, *self.integers):
            yield self._sparing([name])

    def _sparing(self, names: Collection[str]) -> "Case":
        return replace(
            self,
            factors={name: x for name, x in self.factors.items() if name not in names},
            offsets={name: x for name, x in self.offsets.items() if name not in names},
            integers=tuple(name for name in self.integers if name not in names),
        )

    def _row_order(self) -> list[int]:
        keys = np.arange(self.sample.n) if self.row_keys is None else self.row_keys
        order: list[int] = np.argsort(keys, kind="stable").tolist()
        return order

    def _column_order(self) -> list[str]:
        return sorted(self.sample.schema.names, key=lambda name: self.column_keys.get(name, 0))
