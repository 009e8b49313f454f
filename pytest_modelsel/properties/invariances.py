"""The invariances, each a way of choosing a change to an example."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.properties import changes
from pytest_modelsel.properties.changes import Case, Change
from pytest_modelsel.properties.examples import Example
from pytest_modelsel.properties.own_change import FORM, OwnChange, arguments

#: Columns that differ by much more than this stop a sound quasi-Newton solver early.
_FACTORS = (10.0, 0.1, 3.0, 0.3)
_Y_FACTORS = (10.0, 0.1, 100.0, 0.01)

#: In standard deviations of the column.
_OFFSETS = (3, -3, 10, -10)

#: A column is stretched to this standard deviation, so that rounding leaves it informative.
_WHOLE_SPREAD = 4

#: Each needs a process. With these, a set of any two of x1 to x10 takes both of its orders.
_HASH_SEEDS = (1, 12, 2, 14)

#: The chances of the weights 0, 1, 2, ...
_WEIGHT_CHANCES = (0.2, 0.35, 0.2, 0.1, 0.05, 0.05, 0.05)


@dataclass(frozen=True, repr=False)
class Invariance:
    """A change to the data that should not affect a method's answer. It prints as its name.

    The selections are always compared. So are the predictions, for the training rows that can be
    found in both data sets by their labels or by their values. If the change multiplies or shifts
    y, the predictions must follow; if it recodes y in another way, they are not compared.

    Parameters
    ----------
    name : str
    change : callable
        ``change(X, y)`` returns the X and y of the second fit. It may overwrite its arguments. If
        it has a parameter named ``rng``, it gets a seeded generator.

    Attributes
    ----------
    families : tuple of str
        The families in which the invariance has a meaning.

    Examples
    --------
    >>> from pytest_modelsel.properties import check
    >>> signs = Invariance("signs", lambda X, y: (-X, y))
    >>> check(lambda X, y: X.corrwith(y).abs() > 0.3, signs, examples=3)
    >>> check(lambda X, y: X.corrwith(y) > 0.3, signs)
    Traceback (most recent call last):
    pytest_modelsel.properties.failure.InvarianceFailure: signs: <lambda> gives another answer...
    """

    name: str
    change: Callable[..., Any]
    fault: str = field(default="gives another answer after the change", init=False)
    needs_unit: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not callable(self.change):
            raise InputError(
                f"An invariance needs a name and a function, not {self.name!r:.40} and "
                f"{self.change!r:.40}.",
                'Write, say, Invariance("signs", lambda X, y: (-X, y)).',
            )
        try:
            arguments(self.change, None, None, None)
        except TypeError as error:
            raise InputError(f"The change cannot be called on X and y: {error}.", FORM) from None

    @property
    def families(self) -> tuple[str, ...]:
        if self.needs_unit:
            return tuple(name for name, each in FAMILIES.items() if each.has_unit)
        return (*FAMILIES, "custom")

    def case(self, example: Example, rng: Generator) -> Case:
        """Choose what is done to an example."""
        return Case(example, OwnChange(self.change, int(rng.integers(2**16))))

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, repr=False)
class BuiltIn(Invariance):
    """One of ours. Its `change` takes an example and a generator, and gives the case."""

    fault: str = ""
    needs_unit: bool = False

    def __post_init__(self) -> None:
        pass

    def case(self, example: Example, rng: Generator) -> Case:
        case: Case = self.change(example, rng)
        return case


def _always(change: Change) -> Callable[[Example, Generator], Case]:
    return lambda example, rng: Case(example, change)


def _in_turn(example: Example, *choices: Any) -> Any:
    """The data sets take turns, so that a few of them cover every choice."""
    return choices[example.source.replication % len(choices)]


def _row_order(example: Example, rng: Generator) -> Case:
    # Files often come sorted by the outcome, and that is the order which does most harm.
    keys = [rng.random(example.n), -np.arange(example.n, dtype=float), example.outcome]
    return Case(example, changes.RowOrder(keys[rng.integers(len(keys))]))


def _column_order(example: Example, rng: Generator) -> Case:
    names = example.schema.names
    keys = rng.permutation(len(names)).tolist()
    keys = keys[::-1] if keys == sorted(keys) else keys
    return Case(example, changes.ColumnOrder(dict(zip(names, keys, strict=True))))


def _column_scale(example: Example, rng: Generator) -> Case:
    factors = {name: float(rng.choice(_FACTORS)) for name in example.measured}
    return Case(example, changes.Units(factors=factors))


def _column_shift(example: Example, rng: Generator) -> Case:
    moves = {name: rng.choice(_OFFSETS) * example.present(name).std() for name in example.measured}
    return Case(example, changes.Units(offsets={k: float(f"{x:.1g}") for k, x in moves.items()}))


def _response_scale(example: Example, rng: Generator) -> Case:
    return Case(example, changes.Units(y_factor=float(rng.choice(_Y_FACTORS))))


def _integer_dtype(example: Example, rng: Generator) -> Case:
    def stretch(values: Floats) -> float:
        if (values == values.round()).all() or not values.std():
            return 1.0
        return max(_WHOLE_SPREAD / float(values.std()), 1.0)

    with_y = example.family.continuous
    factors = {name: stretch(example.present(name)) for name in example.numeric}
    example = example.in_units(factors, {}, stretch(example.response) if with_y else 1)
    # Rounding up keeps a positive column positive, for methods that take logarithms.
    response = np.ceil(example.response) if with_y else example.response
    example = replace(example, block=np.ceil(example.block) + 0.0, response=response + 0.0)
    complete = (name for name in example.numeric if len(example.present(name)) == example.n)
    return Case(example, changes.Integers(frozenset(complete), with_y))


def _index_labels(example: Example, rng: Generator) -> Case:
    shuffled, in_order = rng.random(example.n), np.arange(example.n, dtype=float)
    change = _in_turn(
        example,
        changes.Labels(shuffled),  # as after sorting or shuffling
        changes.Labels(shuffled, step=2),  # as after a split into training and test rows
        changes.Labels(shuffled, text=True),
        changes.Labels(in_order, step=3),  # as after a filter
    )
    return Case(example, change)


def _weights_as_rows(example: Example, rng: Generator) -> Case:
    weights = rng.choice(len(_WEIGHT_CHANCES), example.n, p=_WEIGHT_CHANCES)
    if example.source.replication % 4 == 1:  # some methods refuse a weight of 0
        weights = np.maximum(weights, 1)
    unused = weights == 0
    block, response = example.block.copy(), example.response.copy()
    # Moving upward keeps a positive column positive.
    for name in example.measured:
        moves = rng.uniform(0, 10, unused.sum()) * example.present(name).std()
        if example.is_whole(name):
            moves = moves.round()
        block[example.schema.position[name], unused] += moves
    if example.family.continuous:
        response[..., unused] += 10 * response.std()
    else:  # the largest response that occurs is one that the family allows
        response[..., unused] = response[..., [example.outcome.argmax()]]
    return Case(replace(example, block=block, response=response), changes.Weights(weights))


def _sparse_input(example: Example, rng: Generator) -> Case:
    if levels := example.schema.levels:
        raise InputError(
            f"A sparse matrix cannot hold categorical columns: {listing(levels)}.",
            "Give a design whose columns are numbers.",
        )
    block, test_block = example.block.copy(), example.test_block.copy()
    for name in example.measured:
        j, cut = example.schema.position[name], np.median(example.present(name))
        for values in (block[j], test_block[j]):
            values[values < cut if j % 2 == 0 else values > cut] = 0
    container = _in_turn(example, "csr_matrix", "csc_matrix")
    return Case(replace(example, block=block, test_block=test_block), changes.Sparse(container))


def _hash_seed(example: Example, rng: Generator) -> Case:
    first, *others = _HASH_SEEDS
    return Case(example, changes.OtherProcess((first, _in_turn(example, *others))))


REPEATABLE = BuiltIn(
    "repeatable", _always(changes.OtherGlobals()), "gives two answers on the same data"
)

#: The invariances that any method can be asked.
INVARIANCES: tuple[Invariance, ...] = (
    REPEATABLE,
    BuiltIn("input_untouched", _always(changes.Inspection()), "overwrites its input"),
    BuiltIn("row_order", _row_order, "depends on the order of the rows"),
    BuiltIn("column_order", _column_order, "depends on the order of the columns"),
    BuiltIn("column_scale", _column_scale, "depends on the units of the columns"),
    BuiltIn("column_shift", _column_shift, "depends on the origin of the columns"),
    BuiltIn("response_scale", _response_scale, "depends on the units of y", needs_unit=True),
    BuiltIn("integer_dtype", _integer_dtype, "treats integers unlike the same values as floats"),
    BuiltIn("index_labels", _index_labels, "depends on the labels of the rows"),
)

#: These are for a method that takes weights, takes a sparse X, or can be pickled.
_BY_NAME_ONLY = (
    BuiltIn("weights_as_rows", _weights_as_rows, "treats weights unlike repeated rows"),
    BuiltIn("sparse_input", _sparse_input, "treats a sparse X unlike a dense one"),
    BuiltIn("hash_seed", _hash_seed, "gives another answer in another process"),
)

BY_NAME = {each.name: each for each in (*INVARIANCES, *_BY_NAME_ONLY)}

AGREES = BuiltIn("agrees", _always(changes.OtherMethod()), "differs from its reference")
