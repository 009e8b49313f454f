"""The design of Binder, Sauerbrei and Royston (2011), FDM preprint 105, section 4."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.designs.correlations import Correlation, Mix, from_pairs, structure
from pytest_modelsel.designs.design import Design, Origin
from pytest_modelsel.designs.distribution import Covariates
from pytest_modelsel.designs.effects import Effect, Form, as_effect
from pytest_modelsel.designs.options import takes_snr
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.designs.source import call
from pytest_modelsel.shapes import (
    decreasing,
    flatter,
    increasing,
    inflections,
    maximum,
    minimum,
    slope_constant,
    slope_decreasing,
)

#: Figure 2: the correlations of the 15 underlying normals.
FIGURE_2 = {
    0.8: [(1, 2)],
    0.5: [(5, 12), (6, 7), (6, 11), (11, 14)],
    0.3: [(1, 9), (3, 5), (6, 9), (6, 14), (7, 11), (7, 14), (8, 11)],
    -0.3: [(4, 7), (5, 6), (8, 9)],
    -0.5: [(3, 9), (4, 6)],
}

#: Table 3, column "predictor".
TABLE_3: dict[str, Form] = {
    "x1": lambda x: 3.5 * np.sqrt(x) - 0.25 * x,
    "x3": lambda x: 2 * np.log((x + 10) / 25) ** 2,
    "x4a": -0.4,
    "x5": lambda x: -(0.15 * x + 0.75 * np.exp(-((np.log(x) - 1.5) ** 2) / 0.4)),
    "x6": lambda x: 0.25 * np.log(x + 1),
    "x8": 0.4,
    "x10": 0.021,
    "x11": 0.04,
}

#: Table 4: monotonicity, extrema, slope and inflection, where the paper asks for them.
TABLE_4 = {
    "x1": [maximum((45, 55)), slope_decreasing()],
    "x3": [increasing(above=20), minimum((12, 20)), inflections(at_most=1, above=20)],
    "x5": [
        decreasing(below=3, above=9),
        flatter(at=7, than=(2, 10)),
        inflections(1, within=(3, 9)),
    ],
    "x6": [increasing(), slope_decreasing()],
    "x10": [increasing(), slope_constant()],
    "x11": [increasing(), slope_constant()],
}

#: The paper's error variance at a signal-to-noise ratio of 1.
_SIGNAL_VARIANCE = 0.868

_SCHEMA = Schema(
    (
        *("x1", "x2", "x3", "x4a", "x4b", "x5", "x6", "x7", "x8"),
        *("x9a", "x9b", "x10", "x11", "x12", "x13", "x14", "x15"),
    )
)
_CAPPED = np.array([_SCHEMA.position[f"x{j}"] for j in (3, 5, 6, 7, 10, 11, 12, 13)])
_X6_X7 = np.array([[100.0], [80.0]])
_PAIRS = {pair: value for value, pairs in FIGURE_2.items() for pair in pairs}


def binder(
    n: int = 200,
    snr: float | None = None,
    *,
    correlation: Mapping[tuple[int, int], float] | Correlation | ArrayLike | None = None,
    effects: Mapping[Any, Effect | Form] | None = None,
    **options: Any,
) -> Design:
    """17 correlated covariates, as in a prognostic study: 9 noise, 4 linear and 4 nonlinear.

    Parameters
    ----------
    n : int
        The paper uses 200 and 500.
    snr : float
        1 by default; the paper also suggests 0.25, 4 and 9.
    correlation : mapping, structure or 15 x 15 matrix, optional
        That of the underlying normals. A mapping such as ``{(1, 2): 0.4}`` changes those pairs
        and keeps the others.
    effects : mapping, optional
        Changes the effects that it names and keeps the others; 0 makes a variable noise, and a
        pair adds an interaction.
    **options
        As for `Design`: `family`, `forced`, `shape_range` and so on.

    Examples
    --------
    >>> design = binder(n=500)
    >>> design, design.nonlinear
    (binder(n=500, snr=1), ('x1', 'x3', 'x5', 'x6'))
    """
    if snr is None and options.get("error_variance") is None and takes_snr(options):
        snr = 1
    shown: object = correlation
    if correlation is None:
        covariates = _paper_covariates()
    elif isinstance(correlation, Mapping):
        covariates = _covariates(structure(from_pairs(15, {**_PAIRS, **correlation})), correlation)
    else:
        shown = checked = structure(correlation)
        covariates = _covariates(checked, checked)
    changed = {k: as_effect(v) for k, v in (effects or {}).items()}
    pairs = (term for term, effect in changed.items() if not effect.is_zero)
    interacting = {name for term in pairs if isinstance(term, tuple) for name in term}
    features = {name: TABLE_4[name] for name in TABLE_4.keys() - interacting}
    papers = {name: Effect(form, features.get(name)) for name, form in TABLE_3.items()}
    origin = Origin(
        binder,
        {"n": n, "snr": snr, "correlation": shown, "effects": changed or None, **options},
        _SIGNAL_VARIANCE if correlation is None and not changed else None,
    )
    return Design(covariates, papers | changed, n, snr=snr, _origin=origin, **options)


@cache
def _paper_covariates() -> Covariates:
    return _covariates(structure(from_pairs(15, _PAIRS)), None)


def _covariates(correlation: Correlation, written: object) -> Covariates:
    return Covariates(
        "binder().covariates",
        _SCHEMA,
        partial(_draw, correlation.mixer(15)),
        lambda: call("ms.designs.binder", correlation=written) + ".covariates",
    )


def _draw(mix: Mix, rng: Generator, n: int) -> Floats:
    """Table 3, column "covariate". Variables with the same formula are made together."""
    z = mix(rng.standard_normal((15, n)))
    z1, z2, z3, z4, z5, _, _, z8, z9, z10 = z[:10]
    x = np.empty((17, n))
    x[0] = np.maximum(np.trunc(10 * z1 + 55), 1)
    x[1] = z2 < 0.6
    x[2] = np.exp(0.4 * z3 + 3)
    x[3] = z4 >= -1.2
    x[4] = z4 >= 0.75
    x[5] = np.exp(0.5 * z5 + 1.5)
    x[6:8] = np.trunc(np.maximum(0, _X6_X7 * np.exp(z[5:7]) - 20))
    x[8] = z8 < -0.35
    x[9] = (z9 >= 0.5) & (z9 < 1.5)
    x[10] = z9 >= 1.5
    x[11] = 0.01 * np.trunc(100 * (z10 + 4) ** 2)
    x[12:15] = np.trunc(10 * z[10:13] + 55)
    x[15:] = z[13:] < 0
    ordered = x.take(_CAPPED, axis=0)
    ordered.sort()  # several times faster than np.quantile at these sizes
    first, third = _quartiles(ordered)
    caps = third + 5 * (third - first)
    for k in (ordered[:, -1] > caps).nonzero()[0].tolist():
        column = x[_CAPPED[k]]
        np.minimum(column, caps[k], out=column)
    return x


def _quartiles(ordered: Floats) -> Floats:
    """The first and the third quartile of each sorted row."""
    below, above, weights = _quartile_places(ordered.shape[1])
    low, high = ordered.take(below, axis=1), ordered.take(above, axis=1)
    quartiles: Floats = (low + weights * (high - low)).T
    return quartiles


@cache
def _quartile_places(n: int) -> tuple[Indices, Indices, Floats]:
    below, weights = np.divmod(np.array([0.25, 0.75]) * (n - 1), 1)
    places = below.astype(np.intp)
    return places, np.minimum(places + 1, n - 1), weights
