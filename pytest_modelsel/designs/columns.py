"""Building blocks for the covariates of a design. The columns are named x1, x2, ..."""

from collections.abc import Callable, Mapping
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pytest_modelsel.arguments import between, whole
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.correlations import (
    Correlation,
    ar1,
    blocks,
    structure,
)
from pytest_modelsel.designs.distribution import Covariates, combine
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.designs.source import call
from pytest_modelsel.errors import DesignError

Structure = Correlation | ArrayLike | None


class _Margin(NamedTuple):
    """The distribution of each column, as a transformation of normals or of uniforms."""

    name: str
    arguments: Mapping[str, float]
    variance: float
    transform: Callable[[Floats], Floats]
    of_uniforms: bool = False
    #: The columns' correlation from that of the normals behind them, if there is a formula.
    correlation: Callable[[Floats], Floats] | None = None


def normal(p: int, correlation: Structure = None) -> Covariates:
    """Standard normal columns.

    Parameters
    ----------
    p : int
        The number of columns.
    correlation : structure or matrix, optional
        Such as ``ar1(0.5)``. By default the columns are independent.

    Examples
    --------
    >>> normal(3, correlation=ar1(0.5))(np.random.default_rng(0), 10).shape
    (10, 3)
    """
    return _columns(p, correlation, _Margin("normal", {}, 1.0, _same, correlation=_same))


def uniform(p: int, low: float = 0, high: float = 1, correlation: Structure = None) -> Covariates:
    """Uniform columns.

    Parameters
    ----------
    p : int
        The number of columns.
    low, high : float
        The ends of their range.
    correlation : structure or matrix, optional
        That of the normals behind them.

    Examples
    --------
    >>> uniform(2, low=0, high=6).covariance.loc["x1"].tolist()
    [3.0, 0.0]
    """
    low, high = _interval(low, high)
    margin = _Margin(
        "uniform",
        {} if (low, high) == (0, 1) else {"low": low, "high": high},
        (high - low) ** 2 / 12,
        lambda u: low + (high - low) * u,
        of_uniforms=True,
        correlation=lambda rho: 6 / np.pi * np.arcsin(rho / 2),
    )
    return _columns(p, correlation, margin)


def binary(p: int, probability: float = 0.5, correlation: Structure = None) -> Covariates:
    """Columns of zeros and ones.

    Parameters
    ----------
    p : int
        The number of columns.
    probability : float
        That of a one.
    correlation : structure or matrix, optional
        That of the normals behind them.

    Examples
    --------
    >>> sorted(set(binary(1, probability=0.2)(np.random.default_rng(0), 50)["x1"]))
    [0.0, 1.0]
    """
    probability = between("probability", probability, 0, 1, DesignError)
    cut = NormalDist().inv_cdf(probability)
    margin = _Margin(
        "binary",
        {} if probability == 0.5 else {"probability": probability},
        probability * (1 - probability),
        lambda z: (z < cut).astype(float),
    )
    return _columns(p, correlation, margin)


def truncated(
    p: int, low: float = -2, high: float = 2, correlation: Structure = None
) -> Covariates:
    """Standard normal columns, given that they lie in an interval.

    Parameters
    ----------
    p : int
        The number of columns.
    low, high : float
        The ends of the interval.
    correlation : structure or matrix, optional
        That of the normals behind them.

    Examples
    --------
    >>> bool(truncated(1, low=0, high=3)(np.random.default_rng(0), 100)["x1"].min() >= 0)
    True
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

    at_low, at_high = (NormalDist().pdf(end) / (last - first) for end in (low, high))
    variance = 1 + low * at_low - high * at_high - (at_low - at_high) ** 2
    margin = _Margin("truncated", {"low": low, "high": high}, variance, invert, of_uniforms=True)
    return _columns(p, correlation, margin)


def zhang() -> Covariates:
    """Ten uniform and two binary columns, all independent, as in Zhang et al. (2004).

    Examples
    --------
    >>> zhang()
    combine(uniform(10), binary(2))
    """
    return combine(uniform(10), binary(2))


def avalos(rho: float, p: int = 18) -> Covariates:
    """Normals in independent blocks of three, as in Avalos et al. (2007).

    Parameters
    ----------
    rho : float
        Within a block, the correlation is ``rho ** distance``.
    p : int
        The number of columns, a multiple of 3.

    Examples
    --------
    >>> avalos(0.5)
    normal(18, correlation=blocks(3, ar1(0.5)))
    """
    return normal(p, correlation=blocks(3, ar1(rho)))


def binder_tutz(p: int = 10) -> Covariates:
    """Independent normals truncated to [-2, 2], as in Binder and Tutz (2008).

    Parameters
    ----------
    p : int
        The number of columns.

    Examples
    --------
    >>> binder_tutz()
    truncated(10, low=-2, high=2)
    """
    return truncated(p, -2, 2)


def _columns(p: int, correlation: Structure, margin: _Margin) -> Covariates:
    p = whole("The number of columns", p, 1, DesignError)
    checked = None if correlation is None else structure(correlation)
    mix = None if checked is None else checked.mixer(p)

    def block(rng: Generator, n: int) -> Floats:
        if mix is None:
            draw = rng.random if margin.of_uniforms else rng.standard_normal
            return margin.transform(draw((p, n)))
        normals = mix(rng.standard_normal((p, n)))
        return margin.transform(_to_uniforms(normals) if margin.of_uniforms else normals)

    def covariance() -> Floats:
        if checked is None or margin.correlation is None:
            return margin.variance * np.eye(p)
        return margin.variance * margin.correlation(checked.matrix(p))

    shown = [str(p), *(f"{key}={value:g}" for key, value in margin.arguments.items())]
    if checked:
        shown.append(f"correlation={checked}")
    return Covariates(
        f"{margin.name}({', '.join(shown)})",
        Schema.numbered(p),
        block,
        partial(call, f"ms.covariates.{margin.name}", p, **margin.arguments, correlation=checked),
        covariance if checked is None or margin.correlation else None,
    )


def _same(values: Floats) -> Floats:
    return values


def _to_uniforms(normals: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(ndtr(normals))


def _interval(low: float, high: float) -> tuple[float, float]:
    low = between("low", low, error=DesignError)
    return low, between("high", high, low, error=DesignError)
