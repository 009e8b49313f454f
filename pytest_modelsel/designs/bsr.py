"""The design of Binder, Sauerbrei and Royston (2011), FDM preprint 105, section 4."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pytest_modelsel.arrays import Floats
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
_CAPPED = [_SCHEMA.position[f"x{j}"] for j in (3, 5, 6, 7, 10, 11, 12, 13)]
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
        Changes the effects that it names and keeps the others; 0 makes a variable noise.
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
    papers = {name: Effect(form, TABLE_4.get(name)) for name, form in TABLE_3.items()}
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
    """Table 3, column "covariate"."""
    z = dict(enumerate(mix(rng.standard_normal((15, n))), start=1))
    x = np.array(
        [
            np.maximum(np.trunc(10 * z[1] + 55), 1),
            z[2] < 0.6,
            np.exp(0.4 * z[3] + 3),
            z[4] >= -1.2,
            z[4] >= 0.75,
            np.exp(0.5 * z[5] + 1.5),
            np.trunc(np.maximum(0, 100 * np.exp(z[6]) - 20)),
            np.trunc(np.maximum(0, 80 * np.exp(z[7]) - 20)),
            z[8] < -0.35,
            (z[9] >= 0.5) & (z[9] < 1.5),
            z[9] >= 1.5,
            0.01 * np.trunc(100 * (z[10] + 4) ** 2),
            np.trunc(10 * z[11] + 55),
            np.trunc(10 * z[12] + 55),
            np.trunc(10 * z[13] + 55),
            z[14] < 0,
            z[15] < 0,
        ]
    )
    skewed = x[_CAPPED]
    ordered = np.sort(skewed)  # several times faster than np.quantile at these sizes
    first, third = (_quantile(ordered, q) for q in (0.25, 0.75))
    x[_CAPPED] = np.minimum(skewed, (third + 5 * (third - first))[:, None])
    return x


def _quantile(ordered: Floats, q: float) -> Floats:
    last = ordered.shape[1] - 1
    below, weight = divmod(q * last, 1)
    low, high = ordered[:, int(below)], ordered[:, min(int(below) + 1, last)]
    return np.asarray(low + weight * (high - low))
