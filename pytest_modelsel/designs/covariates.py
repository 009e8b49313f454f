"""Building blocks for the covariates of a design. The columns are named x1, x2, ..."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike

from pytest_modelsel.arguments import between, whole
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.correlations import (
    Correlation,
    ar1,
    blocks,
    compound_symmetry,
    structure,
)
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.errors import DesignError, listing

__all__ = [
    "Covariates",
    "ar1",
    "avalos",
    "binary",
    "binder_tutz",
    "blocks",
    "combine",
    "compound_symmetry",
    "normal",
    "resample",
    "truncated",
    "uniform",
    "zhang",
]

Drawer = Callable[[Generator, int], pd.DataFrame]
Structure = Correlation | ArrayLike | None


@dataclass(frozen=True, eq=False)
class Covariates:
    """A distribution of rows. Call it with a generator and a number of rows for a DataFrame."""

    call: str
    schema: Schema
    block: Callable[[Generator, int], Floats]

    def __call__(self, rng: Generator, n: int) -> pd.DataFrame:
        return self.schema.frame(self.block(rng, n))

    def __add__(self, other: Drawer) -> "Covariates":
        return combine(self, other)

    def __repr__(self) -> str:
        return self.call


def normal(p: int, correlation: Structure = None) -> Covariates:
    """Standard normal columns, independent unless a structure or a matrix is given.

    Examples
    --------
    >>> normal(3, correlation=ar1(0.5))(np.random.default_rng(0), 10).shape
    (10, 3)
    """
    return _margins("normal", p, correlation, lambda z: z)


def uniform(p: int, low: float = 0, high: float = 1, correlation: Structure = None) -> Covariates:
    """Uniform columns on [low, high]; `correlation` is that of the normals behind them."""
    low, high = _interval(low, high)
    shown = "" if (low, high) == (0, 1) else f", low={low:g}, high={high:g}"
    return _from_uniform("uniform", p, correlation, lambda u: low + (high - low) * u, shown)


def binary(p: int, probability: float = 0.5, correlation: Structure = None) -> Covariates:
    """Columns of zeros and ones; `correlation` is that of the normals behind them."""
    cut = NormalDist().inv_cdf(between("probability", probability, 0, 1, DesignError))
    shown = "" if probability == 0.5 else f", probability={probability:g}"
    return _margins("binary", p, correlation, lambda z: (z < cut).astype(float), shown)


def truncated(
    p: int, low: float = -2, high: float = 2, correlation: Structure = None
) -> Covariates:
    """Standard normal columns, given that they lie in [low, high].

    `correlation` is that of the normals behind them.
    """
    low, high = _interval(low, high)
    first, last = NormalDist().cdf(low), NormalDist().cdf(high)

    if last - first < 1e-9:
        raise DesignError(
            f"A standard normal is hardly ever in [{low:g}, {high:g}].", "Give limits nearer to 0."
        )

    def invert(u: Floats) -> Floats:
        from scipy.special import ndtri

        return np.asarray(ndtri(first + (last - first) * u)).clip(low, high)

    return _from_uniform("truncated", p, correlation, invert, f", low={low:g}, high={high:g}")


def combine(*parts: Drawer) -> Covariates:
    """Independent sets of covariates side by side; also written ``a + b``.

    Columns named x1, x2, ... are numbered by their place in the whole; others keep their names.

    Examples
    --------
    >>> combine(uniform(2), binary(1)).schema.names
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
    return Covariates(
        f"combine({', '.join(map(repr, sets))})",
        Schema(tuple(names), levels),
        lambda rng, n: np.concatenate([part.block(rng, n) for part in sets]),
    )


def resample(frame: pd.DataFrame) -> Covariates:
    """Rows drawn with replacement from your own data.

    Numeric and boolean columns reach the method as floats. A text or categorical column is one
    variable, and reaches it as a pandas category with all of its levels.

    Examples
    --------
    >>> patients = pd.DataFrame({"age": [31, 58, 44], "site": ["Oslo", "Lyon", "Oslo"]})
    >>> resample(patients)(np.random.default_rng(0), 5).dtypes.map(str).tolist()
    ['float64', 'category']
    """
    if not isinstance(frame, pd.DataFrame):
        raise DesignError(
            f"resample() needs a DataFrame, not {type(frame).__name__}.",
            "Wrap the data in pd.DataFrame(...).",
        )
    schema = Schema.of(frame)
    source = schema.block(frame)
    return Covariates(
        f"resample(<{len(frame)} x {len(schema.names)} frame>)",
        schema,
        lambda rng, n: source.take(rng.integers(source.shape[1], size=n), axis=1),
    )


def zhang() -> Covariates:
    """Ten uniform and two binary columns, all independent, as in Zhang et al. (2004)."""
    return combine(uniform(10), binary(2))


def avalos(rho: float, p: int = 18) -> Covariates:
    """Normals in blocks of three with correlation ``rho ** distance`` (Avalos et al. 2007)."""
    return normal(p, correlation=blocks(3, ar1(rho)))


def binder_tutz(p: int = 10) -> Covariates:
    """Independent normals truncated to [-2, 2], as in Binder and Tutz (2008)."""
    return truncated(p, -2, 2)


def as_covariates(draw: Drawer) -> Covariates:
    """Adopt any ``f(rng, n) -> DataFrame``."""
    if isinstance(draw, Covariates):
        return draw
    if not callable(draw):
        raise DesignError(
            f"The covariates must be a function f(rng, n), not {type(draw).__name__}.",
            "Use a block such as ms.covariates.normal(8), or ms.covariates.resample(frame).",
        )
    name = getattr(draw, "__name__", type(draw).__name__)

    def checked(rng: Generator, n: int) -> pd.DataFrame:
        frame: object = draw(rng, n)
        if not isinstance(frame, pd.DataFrame) or len(frame) != n:
            got = f"{len(frame)} rows" if isinstance(frame, pd.DataFrame) else type(frame).__name__
            raise DesignError(
                f"Asked for {n} rows, {name} returned {got}.", "Return a DataFrame of n rows."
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
    return Covariates(name, schema, lambda rng, n: schema.block(checked(rng, n)))


def _margins(
    name: str, p: int, correlation: Structure, margin: Callable[[Floats], Floats], shown: str = ""
) -> Covariates:
    p = whole("The number of columns", p, 1, DesignError)
    if correlation is None:
        return _numbered(
            f"{name}({p}{shown})", p, lambda rng, n: margin(rng.standard_normal((p, n)))
        )
    checked = structure(correlation)
    mix = checked.mixer(p)
    call = f"{name}({p}{shown}, correlation={checked})"
    return _numbered(call, p, lambda rng, n: margin(mix(rng.standard_normal((p, n)))))


def _from_uniform(
    name: str, p: int, correlation: Structure, margin: Callable[[Floats], Floats], shown: str
) -> Covariates:
    if correlation is None:
        p = whole("The number of columns", p, 1, DesignError)
        return _numbered(f"{name}({p}{shown})", p, lambda rng, n: margin(rng.random((p, n))))

    def through_copula(z: Floats) -> Floats:
        from scipy.special import ndtr

        return margin(ndtr(z))

    return _margins(name, p, correlation, through_copula, shown)


def _numbered(call: str, p: int, block: Callable[[Generator, int], Floats]) -> Covariates:
    return Covariates(call, Schema.numbered(p), block)


def _interval(low: float, high: float) -> tuple[float, float]:
    low = between("low", low, error=DesignError)
    return low, between("high", high, low, error=DesignError)
