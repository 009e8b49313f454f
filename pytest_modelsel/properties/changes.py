"""What is done to an example between two fits, and the code that does the same.

A change names columns, and knows rows by their `row_numbers`, so it keeps its meaning when some
of either are dropped.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.errors import InputError
from pytest_modelsel.properties.examples import Example


class NothingToChangeError(InputError):
    """The change would leave this example as it is."""


class Call(NamedTuple):
    """One fit: its data, and the conditions under which it is made."""

    example: Example
    other_globals: bool = False
    hash_seed: int | None = None
    of_reference: bool = False


class Change:
    """No change, and the base of all others.

    Attributes
    ----------
    same_numbers : bool
        Whether a sound method does the very same arithmetic in both fits.
    whole : bool
        Whether the values must stay whole numbers.
    new_input : str
        What the second fit is given that a sound method may not take at all.
    must_be_readable : bool
        Whether it is the method's fault if only the first fit can be read.
    titles : pair of str
        What messages call the two fits.
    """

    same_numbers = True
    whole = False
    new_input = ""
    must_be_readable = True
    titles = "the first fit", "the second fit"

    def calls(self, example: Example) -> tuple[Call, Call]:
        """The two fits."""
        return Call(example), Call(example)

    def script(self, example: Example) -> list[str]:
        """Code that leads from the example's X and y to both fits."""
        return ["# first fit here", "# second fit here"]

    def is_idle(self, example: Example) -> bool:
        """Whether the example offers nothing to change."""
        return False

    def milder(self, example: Example) -> Iterator["Change"]:
        """The change with a part left out."""
        return iter(())


class Case(NamedTuple):
    """An example, and what is done to it."""

    example: Example
    change: Change


class Inspection(Change):
    """There is no second fit: X and y are looked at after the first."""

    def script(self, example: Example) -> list[str]:
        return ["# fit here, then look at X and y"]


class OtherGlobals(Change):
    """The global random generators are in another state."""

    def calls(self, example: Example) -> tuple[Call, Call]:
        return Call(example), Call(example, other_globals=True)


@dataclass(frozen=True)
class Again(Change):
    """The same call twice."""

    call: Call

    def calls(self, example: Example) -> tuple[Call, Call]:
        return self.call._replace(example=example), self.call._replace(example=example)


class Later(Change):
    """Other data are fitted between the two fits."""

    titles = "the first fit", "the fit that followed fits to other data"

    def script(self, example: Example) -> list[str]:
        return ["# fit here, then on other data, then here again"]


@dataclass(frozen=True)
class OtherProcess(Change):
    """Each fit is in a process with its own hashes of strings."""

    seeds: tuple[int, int]

    def calls(self, example: Example) -> tuple[Call, Call]:
        return Call(example, hash_seed=self.seeds[0]), Call(example, hash_seed=self.seeds[1])

    def script(self, example: Example) -> list[str]:
        return [f"# fit here, with PYTHONHASHSEED={self.seeds[0]} and with {self.seeds[1]}"]


class OtherMethod(Change):
    """The first fit is the reference's."""

    same_numbers = must_be_readable = False
    titles = "the reference", "the method"

    def calls(self, example: Example) -> tuple[Call, Call]:
        return Call(example, of_reference=True), Call(example)

    def script(self, example: Example) -> list[str]:
        return ["# fit both here"]


class OtherData(Change):
    """The second fit has other data than the first."""

    same_numbers = False

    def changed(self, example: Example) -> Example:
        """The data of the second fit."""
        raise NotImplementedError

    def code(self, example: Example) -> list[str]:
        """Statements that turn X and y into those of the second fit; none if nothing changes."""
        raise NotImplementedError

    def calls(self, example: Example) -> tuple[Call, Call]:
        return Call(example), Call(self.changed(example))

    def script(self, example: Example) -> list[str]:
        return ["# first fit here", *self.code(example), "# second fit here"]

    def is_idle(self, example: Example) -> bool:
        return not self.code(example)


@dataclass(frozen=True, eq=False)
class RowOrder(OtherData):
    """The rows are sorted by their keys."""

    keys: Floats

    def changed(self, example: Example) -> Example:
        return example.rows(self._order(example))

    def code(self, example: Example) -> list[str]:
        rows = self._order(example).tolist()
        if rows == sorted(rows):
            return []
        return [f"X, y = (part.iloc[{rows}].reset_index(drop=True) for part in (X, y))"]

    def _order(self, example: Example) -> Indices:
        return np.argsort(self.keys[example.row_numbers], kind="stable")


@dataclass(frozen=True)
class ColumnOrder(OtherData):
    """The columns are sorted by their keys."""

    keys: Mapping[str, int]

    def changed(self, example: Example) -> Example:
        return example.columns(self._order(example))

    def code(self, example: Example) -> list[str]:
        names = self._order(example)
        return [] if tuple(names) == example.schema.names else [f"X = X[{names!r}]"]

    def _order(self, example: Example) -> list[str]:
        return sorted(example.schema.names, key=self.keys.__getitem__)


@dataclass(frozen=True)
class Units(OtherData):
    """Columns are multiplied or shifted, or y is multiplied."""

    factors: Mapping[str, float] = field(default_factory=dict)
    offsets: Mapping[str, float] = field(default_factory=dict)
    y_factor: float = 1

    def changed(self, example: Example) -> Example:
        return example.in_units(self.factors, self.offsets, self.y_factor)

    def code(self, example: Example) -> list[str]:
        lines = [
            f"X[{name!r}] {sign}= {numbers[name]!r}"
            for sign, numbers in (("*", self.factors), ("+", self.offsets))
            for name in example.schema.names
            if name in numbers
        ]
        if self.y_factor != 1:
            target = "y['time']" if example.family.survival else "y"
            lines.append(f"{target} *= {self.y_factor!r}")
        return lines

    def milder(self, example: Example) -> Iterator[Change]:
        for spared in example.schema.names:
            if spared in self.factors or spared in self.offsets:
                yield replace(
                    self,
                    factors={name: x for name, x in self.factors.items() if name != spared},
                    offsets={name: x for name, x in self.offsets.items() if name != spared},
                )


@dataclass(frozen=True)
class Integers(OtherData):
    """Columns of whole numbers, and perhaps y, are given as int64."""

    names: frozenset[str]
    y: bool

    whole = True

    def changed(self, example: Example) -> Example:
        return replace(example, integers=self._columns(example), integer_y=self.y)

    def code(self, example: Example) -> list[str]:
        lines = []
        if names := self._columns(example):
            lines.append(f"X = X.astype({dict.fromkeys(names, 'int64')!r})")
        if self.y:
            lines.append("y = y.astype('int64')")
        return lines

    def milder(self, example: Example) -> Iterator[Change]:
        if self.y:
            yield replace(self, y=False)
        for spared in self._columns(example):
            yield replace(self, names=self.names - {spared})

    def _columns(self, example: Example) -> tuple[str, ...]:
        return tuple(name for name in example.schema.names if name in self.names)


@dataclass(frozen=True, eq=False)
class Labels(OtherData):
    """X and y share another index: the ranks of the keys, with gaps or as text if need be."""

    keys: Floats
    step: int = 1
    text: bool = False

    def changed(self, example: Example) -> Example:
        return replace(example, labels=self._labels(example))

    def code(self, example: Example) -> list[str]:
        labels = self._labels(example)
        return [] if labels == list(range(example.n)) else [f"X.index = y.index = {labels!r}"]

    def _labels(self, example: Example) -> list[int | str]:
        numbers = self.keys[example.row_numbers].argsort().argsort() * self.step
        return [f"id{number}" if self.text else number for number in numbers.tolist()]


@dataclass(frozen=True)
class Sparse(OtherData):
    """X is in this class of ``scipy.sparse``."""

    container: str

    new_input = "a sparse X"
    must_be_readable = False
    titles = "the dense fit", "the sparse fit"

    def changed(self, example: Example) -> Example:
        return replace(example, sparse=self.container)

    def code(self, example: Example) -> list[str]:
        return ["import scipy.sparse", f"X = scipy.sparse.{self.container}(X.to_numpy())"]


@dataclass(frozen=True, eq=False)
class Weights(Change):
    """The first fit has each row as often as its weight says, and the second has the weights."""

    weights: Indices

    same_numbers = must_be_readable = False
    new_input = "weights, as an array of integers"
    titles = "the fit to repeated rows", "the fit with weights"

    def calls(self, example: Example) -> tuple[Call, Call]:
        weights = self.weights[example.row_numbers]
        repeated = example.rows(np.arange(example.n).repeat(weights))
        # Rows of weight 0 widen the training range, to which each fit would clip the test rows.
        low, high = (f.reduce(repeated.block, axis=1, keepdims=True) for f in (np.fmin, np.fmax))
        test_block = np.fmin(np.fmax(example.test_block, low), high)
        return (
            Call(replace(repeated, test_block=test_block)),
            Call(replace(example, test_block=test_block, weights=weights)),
        )

    def script(self, example: Example) -> list[str]:
        return [
            f"weights = pd.Series({self.weights[example.row_numbers].tolist()}).to_numpy()",
            "# fit here, with sample_weight=weights",
            "rows = X.index.repeat(weights)",
            "X, y = (part.iloc[rows].reset_index(drop=True) for part in (X, y))",
            "# fit here, without weights",
        ]

    def is_idle(self, example: Example) -> bool:
        weights = self.weights[example.row_numbers]
        return bool((weights == 1).all() or not weights.any())
