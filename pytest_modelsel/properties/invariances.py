"""The invariances, each a way of choosing a change to a sample."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.properties.cases import Case, Sample

#: Columns that differ by much more than this stop a sound quasi-Newton solver early.
_FACTORS = (10.0, 0.1, 3.0, 0.3)
_Y_FACTORS = (10.0, 0.1, 100.0, 0.01)

#: In standard deviations of the column.
_OFFSETS = (3, -3, 10, -10)

#: A column is stretched to this standard deviation, so that rounding leaves it informative.
_WHOLE_SPREAD = 4


@dataclass(frozen=True, repr=False)
class Invariance:
    """Something that should not affect a method's answer. It prints as its name.

    Attributes
    ----------
    name : str
    families : tuple of str
        The families in which it has a meaning.

    Examples
    --------
    >>> [invariance for invariance in INVARIANCES if "binomial" not in invariance.families]
    [response_scale]
    """

    name: str
    fault: str
    case: Callable[[Sample, Generator], Case] = field(compare=False)
    families: tuple[str, ...] = tuple(FAMILIES)

    @property
    def changes_data(self) -> bool:
        """Whether the second fit, if there is one, sees other data than the first."""
        return self.case is not _unchanged

    def __repr__(self) -> str:
        return self.name


def _unchanged(sample: Sample, rng: Generator) -> Case:
    return Case(sample)


def _row_order(sample: Sample, rng: Generator) -> Case:
    # Files often come sorted by the outcome, and that is the order which does most harm.
    by_outcome = np.atleast_2d(sample.response)[0]
    keys = [rng.random(sample.n), -np.arange(sample.n, dtype=float), by_outcome]
    return Case(sample, row_keys=keys[rng.integers(len(keys))])


def _column_order(sample: Sample, rng: Generator) -> Case:
    names = sample.schema.names
    keys = rng.permutation(len(names)).tolist()
    keys = keys[::-1] if keys == sorted(keys) else keys
    return Case(sample, column_keys=dict(zip(names, keys, strict=True)))


def _column_scale(sample: Sample, rng: Generator) -> Case:
    return Case(sample, factors={name: float(rng.choice(_FACTORS)) for name in sample.measured})


def _column_shift(sample: Sample, rng: Generator) -> Case:
    offsets = {name: rng.choice(_OFFSETS) * sample.column(name).std() for name in sample.measured}
    return Case(sample, offsets={name: float(f"{x:.1g}") for name, x in offsets.items()})


def _response_scale(sample: Sample, rng: Generator) -> Case:
    return Case(sample, y_factor=float(rng.choice(_Y_FACTORS)))


def _integer_dtype(sample: Sample, rng: Generator) -> Case:
    def stretch(values: np.ndarray) -> float:
        is_whole = (values == values.round()).all()
        return 1.0 if is_whole else max(_WHOLE_SPREAD / (float(values.std()) or np.inf), 1.0)

    gaussian = sample.family == "gaussian"
    factors = {name: stretch(sample.column(name)) for name in sample.numeric}
    sample = sample.in_units(factors, {}, stretch(sample.response) if gaussian else 1)
    # Rounding up keeps a positive column positive, for methods that take logarithms.
    response = np.ceil(sample.response) if gaussian else sample.response
    sample = replace(sample, block=np.ceil(sample.block) + 0.0, response=response + 0.0)
    return Case(sample, integers=tuple(sample.numeric), integer_y=gaussian)


REPEATABLE = Invariance("repeatable", "gives two answers on the same data", _unchanged)
INPUT_UNTOUCHED = Invariance("input_untouched", "overwrites its input", _unchanged)

#: Every invariance that `check` knows.
INVARIANCES = (
    REPEATABLE,
    INPUT_UNTOUCHED,
    Invariance("row_order", "depends on the order of the rows", _row_order),
    Invariance("column_order", "depends on the order of the columns", _column_order),
    Invariance("column_scale", "depends on the units of the columns", _column_scale),
    Invariance("column_shift", "depends on the origin of the columns", _column_shift),
    Invariance("response_scale", "depends on the units of y", _response_scale, ("gaussian", "cox")),
    Invariance("integer_dtype", "treats integers unlike the same values as floats", _integer_dtype),
)
