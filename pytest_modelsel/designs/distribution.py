"""A distribution of covariates, and the ways to make one from the user's own data or code."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.designs.source import brief, call, code
from pytest_modelsel.errors import DesignError, listing

Drawer = Callable[[Generator, int], Any]

#: The seed of the samples that stand for the population.
SEED = 2011


@dataclass(frozen=True, eq=False)
class Covariates:
    """A distribution of rows, as the functions of ``ms.covariates`` return it.

    Call it with a generator and a number of rows for a DataFrame; add two to `combine` them.

    Attributes
    ----------
    covariance : DataFrame
    source : str

    Examples
    --------
    >>> from pytest_modelsel import covariates
    >>> rows = covariates.normal(2, correlation=covariates.ar1(0.5))
    >>> rows(np.random.default_rng(0), 10).shape
    (10, 2)
    >>> rows.covariance
         x1   x2
    x1  1.0  0.5
    x2  0.5  1.0
    """

    call: str
    schema: Schema
    block: Callable[[Generator, int], Floats]
    write: Callable[[], str] | None = None
    exact_covariance: Callable[[], Floats] | None = None

    def __call__(self, rng: Generator, n: int) -> pd.DataFrame:
        return self.schema.frame(self.block(rng, n))

    def __add__(self, other: Drawer) -> "Covariates":
        return combine(self, other)

    def __repr__(self) -> str:
        return self.call

    @property
    def source(self) -> str:
        """Code that makes these covariates again."""
        return self.write() if self.write else self.call

    @property
    def covariance(self) -> pd.DataFrame:
        """The covariance of the columns: exact where a formula is known, else the population's."""
        if self.schema.levels:
            raise DesignError(
                f"Categorical columns have no covariance: {listing(self.schema.levels)}.",
                "Code them as numbers in the covariates, as with pd.get_dummies(frame).",
            )
        names = self.schema.index
        return pd.DataFrame(self._covariance, index=names, columns=names.view(), copy=True)

    @property
    def population_rows(self) -> int:
        """200,000, or fewer where that would be more than 10 million numbers."""
        return min(max(10**7 // len(self.schema.names), 2000), 200_000)

    def population(self) -> Floats:
        """A large block from a fixed seed, which stands for the population."""
        return _population(self)

    def pilot(self) -> Floats:
        """A small block from a fixed seed, for quick checks."""
        return _pilot(self)

    def reordered(self, order: Indices) -> "Covariates":
        """The same distribution, with its columns in another order."""
        return Covariates(
            self.call,
            self.schema.reordered(order),
            lambda rng, n: self.block(rng, n)[order],
            self.write,
            lambda: self._covariance[np.ix_(order, order)],
        )

    @cached_property
    def _covariance(self) -> Floats:
        if self.exact_covariance:
            return self.exact_covariance()
        return _covariance(self.population())


@lru_cache(maxsize=2)
def _population(covariates: Covariates) -> Floats:
    return _fixed_block(covariates, covariates.population_rows)


@lru_cache(maxsize=32)
def _pilot(covariates: Covariates) -> Floats:
    return _fixed_block(covariates, min(max(30_000 // len(covariates.schema.names), 50), 1000))


def _fixed_block(covariates: Covariates, rows: int) -> Floats:
    block = covariates.block(np.random.default_rng(SEED), rows)
    block.flags.writeable = False
    return block


def _covariance(block: Floats) -> Floats:
    return np.atleast_2d(np.cov(block, bias=True))


def combine(*parts: Drawer) -> Covariates:
    """Independent sets of covariates side by side; also written ``a + b``.

    Columns named x1, x2, ... are numbered by their place in the whole; others keep their names.

    Parameters
    ----------
    *parts : covariates, or functions ``f(rng, n) -> DataFrame``

    Examples
    --------
    >>> from pytest_modelsel import covariates
    >>> combine(covariates.uniform(2), covariates.binary(1)).schema.names
    ('x1', 'x2', 'x3')
    """
    if not parts:
        raise DesignError("combine() was given nothing.", "Give it one or more sets of covariates.")
    sets = [as_covariates(part) for part in parts]
    names: list[str] = []
    levels = {}
    for schema in (part.schema for part in sets):
        numbered = schema.names == Schema.numbered(len(schema.names)).names
        for name in schema.names:
            names.append(f"x{len(names) + 1}" if numbered else name)
            if name in schema.levels:
                levels[names[-1]] = schema.levels[name]
    if len(set(names)) < len(names):
        twice = {name for name in names if names.count(name) > 1}
        raise DesignError(f"More than one part has a column {listing(twice)}.", "Rename one.")

    def covariance() -> Floats:
        from scipy.linalg import block_diag

        return np.asarray(block_diag(*(part.covariance for part in sets)))

    return Covariates(
        f"combine({', '.join(map(repr, sets))})",
        Schema(tuple(names), levels),
        lambda rng, n: np.concatenate([part.block(rng, n) for part in sets]),
        lambda: call("ms.covariates.combine", *sets),
        covariance,
    )


def resample(frame: Any) -> Covariates:
    """Rows drawn with replacement from your own data.

    Numeric and boolean columns reach the method as floats. A text or categorical column is one
    variable, and reaches it as a pandas category with all of its levels.

    Parameters
    ----------
    frame : pandas or polars DataFrame
        Without missing values.

    Examples
    --------
    >>> patients = pd.DataFrame({"age": [31, 58, 44], "site": ["Oslo", "Lyon", "Oslo"]})
    >>> resample(patients)(np.random.default_rng(0), 5).dtypes.map(str).tolist()
    ['float64', 'category']
    """
    rows = _as_pandas(frame)
    if rows is None:
        raise DesignError(
            f"resample() needs a pandas or polars DataFrame, not {type(frame).__name__}.",
            "Wrap the data in pd.DataFrame(...), or collect() a lazy frame.",
        )
    schema = Schema.of(rows)
    source = schema.block(rows)
    return Covariates(
        f"resample(<{len(rows)} x {len(schema.names)} frame>)",
        schema,
        lambda rng, n: source.take(rng.integers(source.shape[1], size=n), axis=1),
        lambda: "ms.covariates.resample(frame)",
        lambda: _covariance(source),
    )


def as_covariates(draw: Drawer) -> Covariates:
    """Adopt any ``f(rng, n) -> DataFrame``."""
    if isinstance(draw, Covariates):
        return draw
    if not callable(draw):
        raise DesignError(
            f"The covariates must be a function f(rng, n), not {type(draw).__name__}.",
            "Use a block such as ms.covariates.normal(8), or ms.covariates.resample(frame).",
        )
    name = brief(draw)

    def checked(rng: Generator, n: int) -> pd.DataFrame:
        returned = draw(rng, n)
        frame = _as_pandas(returned)
        if frame is None or len(frame) != n:
            got = type(returned).__name__ if frame is None else f"{len(frame)} rows"
            raise DesignError(
                f"Asked for {n} rows, {name} returned {got}.",
                "Return a pandas or polars DataFrame of n rows.",
            )
        return frame

    try:
        sample = checked(np.random.default_rng(0), 20)
    except TypeError as error:
        raise DesignError(
            f"Calling {name}(rng, n) failed: {error}", "Write it as f(rng, n) -> DataFrame."
        ) from error
    if not sample.equals(checked(np.random.default_rng(0), 20)):
        raise DesignError(
            f"{name} gave different rows for the same seed, so no study could be repeated.",
            "Draw everything from the rng that it is given.",
        )
    schema = Schema.of(sample)
    if schema.levels:  # a rare level of a text column needs a larger sample to appear
        schema = Schema.of(checked(np.random.default_rng(0), 5000))
    return Covariates(
        name, schema, lambda rng, n: schema.block(checked(rng, n)), lambda: code(draw)
    )


def _as_pandas(frame: Any) -> pd.DataFrame | None:
    if isinstance(frame, pd.DataFrame):
        return frame
    if not hasattr(frame, "get_columns"):
        return None
    # Column by column, since polars' own to_pandas() needs pyarrow.
    return pd.DataFrame({column.name: _from_polars(column) for column in frame.get_columns()})


def _from_polars(column: Any) -> Any:
    if (levels := getattr(column.dtype, "categories", None)) is not None and hasattr(
        levels, "to_list"
    ):
        return pd.Categorical(column.to_list(), levels.to_list())  # an Enum keeps its order
    return column.to_numpy() if column.dtype.is_numeric() else column.to_list()
