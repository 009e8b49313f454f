"""Published simulation designs. Each takes the further options of `Design`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from pytest_modelsel.arguments import between, whole
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.columns import normal, uniform
from pytest_modelsel.designs.correlations import ar1, from_pairs
from pytest_modelsel.designs.design import Design, Origin
from pytest_modelsel.designs.distribution import Covariates, Drawer, as_covariates
from pytest_modelsel.designs.effects import Form
from pytest_modelsel.designs.options import takes_snr
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.designs.source import call
from pytest_modelsel.errors import DesignError, listing


def davey(n: int = 1000, **options: Any) -> Design:
    """Ten independent normals, five with coefficient 1, and an error SD of 5 (Davey 2015).

    Parameters
    ----------
    n : int
        The number of rows.
    **options
        As for `Design`: `snr`, `family`, `errors` and so on.

    Examples
    --------
    >>> davey().noise
    ('x6', 'x7', 'x8', 'x9', 'x10')
    """
    return _published(Origin(davey, {"n": n}, 5.0), normal(10), [1.0] * 5, 25.0, options)


def friedman_silverman(n: int = 100, **options: Any) -> Design:
    """Ten uniforms: two nonlinear effects, three linear ones (Friedman and Silverman 1989).

    y = 0.1 exp(4 x1) + 4 / (1 + exp(-20 (x2 - 0.5))) + 3 x3 + 2 x4 + x5 + N(0, 1).

    Parameters
    ----------
    n : int
        The number of rows.
    **options
        As for `Design`: `snr`, `family`, `errors` and so on.

    Examples
    --------
    >>> friedman_silverman().nonlinear
    ('x1', 'x2')
    """
    effects: list[Form] = [
        lambda x: 0.1 * np.exp(4 * x),
        lambda x: 4 / (1 + np.exp(-20 * (x - 0.5))),
        *(3.0, 2.0, 1.0),
    ]
    return _published(Origin(friedman_silverman, {"n": n}), uniform(10), effects, 1.0, options)


def lin_zhang(
    n: int | None = None,
    p: int = 10,
    *,
    t: float | None = None,
    rho: float | None = None,
    **options: Any,
) -> Design:
    """The additive examples of Lin and Zhang (2006), on covariates in [0, 1].

    Parameters
    ----------
    n : int
        By default 100 for ``p=10`` and 500 for ``p=60``.
    p : {10, 60}
        With four true variables, or twelve.
    t : float
        Compound symmetry, with correlation ``t**2 / (1 + t**2)``; 0 by default.
    rho : float
        In place of `t`: AR(1) normals, trimmed to [-2.5, 2.5] and scaled.
    **options
        As for `Design`: `snr`, `family`, `errors` and so on.

    Examples
    --------
    >>> lin_zhang(t=1).active
    ('x1', 'x2', 'x3', 'x4')
    """
    sizes = {10: (100, 1.74, [5, 3, 4, 6]), 60: (500, 0.5184, [1] * 4 + [1.5] * 4 + [2] * 4)}
    rows, error_variance, weights = _choice("p", p, sizes)
    if t is not None and rho is not None:
        raise DesignError("t and rho both set the correlation.", "Give one of them.")
    if rho is None:
        common = between("t", t, 0, error=DesignError) if t else 0.0
        draw = partial(_with_common_part, p, common)
    else:
        draw = partial(_trimmed, normal(p, ar1(rho)))
    effects: list[Form] = [
        partial(_times, weight, _LIN_ZHANG[j % 4]) if j % 4 else float(weight)
        for j, weight in enumerate(weights)
    ]
    origin = Origin(lin_zhang, {"n": rows if n is None else n, "p": p, "t": t, "rho": rho})
    covariates = Covariates(
        "lin_zhang().covariates",
        Schema.numbered(p),
        draw,
        lambda: call("ms.designs.lin_zhang", p=p, t=t, rho=rho) + ".covariates",
    )
    return _published(origin, covariates, effects, error_variance, options)


def tibshirani(n: int = 20, example: int = 1, **options: Any) -> Design:
    """Eight normals with correlation 0.5 ** distance: examples 1 to 3 of Tibshirani (1996).

    Parameters
    ----------
    n : int
        The number of rows.
    example : {1, 2, 3}
        The coefficients are (3, 1.5, 0, 0, 2, 0, 0, 0); all 0.85; or 5 for x1 alone. The error
        SD is 3, 3 or 2.
    **options
        As for `Design`: `snr`, `family`, `errors` and so on.

    Examples
    --------
    >>> tibshirani().active
    ('x1', 'x2', 'x5')
    """
    examples = {1: ([3, 1.5, 0, 0, 2], 9.0), 2: ([0.85] * 8, 9.0), 3: ([5], 4.0)}
    beta, error_variance = _choice("example", example, examples)
    origin = Origin(tibshirani, {"n": n, "example": example}, _ar1_variance(beta, 0.5))
    return _published(origin, normal(8, ar1(0.5)), beta, error_variance, options)


def sparse_linear(
    n: int = 100,
    p: int = 10,
    s: int = 5,
    *,
    rho: float = 0.35,
    beta_type: int = 2,
    **options: Any,
) -> Design:
    """The sparse linear designs of Hastie, Tibshirani and Tibshirani (2020); snr is 1 by default.

    Parameters
    ----------
    n, p, s : int
        Rows, columns and large coefficients. The paper uses (100, 10, 5), (500, 100, 5),
        (50, 1000, 5) and (100, 1000, 10).
    rho : float
        The columns are normal, with correlation ``rho ** distance``.
    beta_type : {1, 2, 3, 5}
        As the paper numbers them: `s` ones, evenly spread; `s` ones, first; the first `s` from
        10 down to 0.5; `s` ones, then 0.5 ** k.
    **options
        As for `Design`: `snr`, `family`, `errors` and so on.

    Examples
    --------
    >>> sparse_linear(p=20, s=3, beta_type=1).active
    ('x1', 'x10', 'x20')
    """
    covariates = normal(p, ar1(rho))
    if whole("s", s, 1, DesignError) > p:
        raise DesignError(f"s is {s}, with only {p} columns.", "Give s <= p.")
    patterns: dict[int, Callable[[], Any]] = {
        1: lambda: np.isin(np.arange(p), np.linspace(1, p, s).round() - 1),
        2: lambda: np.ones(s),
        3: lambda: np.linspace(10, 0.5, s),
        5: lambda: 0.5 ** np.maximum(np.arange(1, p + 1) - s, 0),
    }
    beta = _choice("beta_type", beta_type, patterns)().astype(float).tolist()
    arguments = {"n": n, "p": p, "s": s, "rho": rho, "beta_type": beta_type}
    origin = Origin(sparse_linear, arguments, _ar1_variance(beta, rho))
    return _published(origin, covariates, beta, None, options)


def kipruto_sauerbrei(n: int = 100, **options: Any) -> Design:
    """15 correlated normals, seven with an effect (Kipruto and Sauerbrei 2022); snr is 1.

    Parameters
    ----------
    n : int
        The number of rows.
    **options
        As for `Design`: `snr`, `family`, `errors` and so on.

    Examples
    --------
    >>> len(kipruto_sauerbrei().active)
    7
    """
    pairs = {(1, 6): 0.5, (5, 7): 0.3, (4, 9): 0.5, (3, 12): 0.5}
    matrix = from_pairs(15, pairs | {(7, 14): 0.5, (6, 11): 0.7, (5, 13): -0.7, (8, 10): 0.7})
    beta = np.array([1.5, 0, 1, 0, 1, 0, 0.5, 0, 0.5, 0, 0.5, 0, -0.5, 0, 0])
    origin = Origin(kipruto_sauerbrei, {"n": n}, float(beta @ matrix @ beta))
    return _published(origin, normal(15, matrix), beta.tolist(), None, options)


def null(covariates: Drawer | None = None, n: int = 200, **options: Any) -> Design:
    """No effect at all, on any covariates; by default ten independent normals.

    Parameters
    ----------
    covariates : a block from ``ms.covariates``, or any ``f(rng, n) -> DataFrame``, optional
    n : int
        The number of rows.
    **options
        As for `Design`: `family`, `errors` and so on.

    Examples
    --------
    >>> null(n=50)
    null(covariates=normal(10), n=50)
    """
    checked = normal(10) if covariates is None else as_covariates(covariates)
    return _published(Origin(null, {"covariates": checked, "n": n}), checked, [], None, options)


def _published(
    origin: Origin,
    covariates: Covariates,
    effects: Sequence[Form],
    error_variance: float | None,
    options: Mapping[str, Any],
) -> Design:
    """A design with these effects on its first columns, and the paper's noise unless changed."""
    for key in options.keys() & {"covariates", "effects"}:
        raise DesignError(
            f"{origin.make.__name__}() has its own {key}.",
            f"Write ms.designs.{origin.make.__name__}().replace({key}=...).",
        )
    named = {name: e for name, e in zip(covariates.schema.names, effects, strict=False) if e != 0}
    noise: dict[str, Any] = {}
    if options.get("snr") is None and options.get("error_variance") is None:
        if error_variance is None and named and takes_snr(options):
            options = {**options, "snr": 1}
        elif options.get("family", "gaussian") == "gaussian":
            noise = {"error_variance": error_variance}
    n: Any = origin.arguments["n"]
    origin = origin._replace(arguments={**origin.arguments, **options})
    return Design(covariates, named, n, _origin=origin, **{**options, **noise})


def _choice(name: str, value: int, choices: Mapping[int, Any]) -> Any:
    if value not in choices:
        raise DesignError(f"{name} cannot be {value!r}.", f"Choose from: {listing(choices)}.")
    return choices[value]


def _ar1_variance(beta: Sequence[float], rho: float) -> float:
    """The variance of X beta when the columns have correlation rho ** distance."""
    variance = carried = 0.0
    for coefficient in beta:
        variance += coefficient * (coefficient + 2 * carried)
        carried = rho * (carried + coefficient)
    return variance


def _with_common_part(p: int, t: float, rng: Generator, n: int) -> Floats:
    return (rng.random((p, n)) + t * rng.random(n)) / (1 + t)


def _trimmed(normals: Covariates, rng: Generator, n: int) -> Floats:
    return np.asarray(normals.block(rng, n).clip(-2.5, 2.5) / 5 + 0.5)


def _times(weight: float, function: Callable[[Floats], Floats], x: Floats) -> Floats:
    return weight * function(x)


def _waves(x: Floats) -> Floats:
    s, c = np.sin(2 * np.pi * x), np.cos(2 * np.pi * x)
    return np.asarray(0.1 * s + 0.2 * c + 0.3 * s**2 + 0.4 * c**3 + 0.5 * s**3)


_LIN_ZHANG: dict[int, Callable[[Floats], Floats]] = {
    1: lambda x: (2 * x - 1) ** 2,
    2: lambda x: np.sin(2 * np.pi * x) / (2 - np.sin(2 * np.pi * x)),
    3: _waves,
}
