"""Hypothesis strategies. They draw a design's recipe and a seed, and never a data value."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from pytest_modelsel import covariates
from pytest_modelsel.arguments import one_of
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.designs.distribution import Covariates
from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.designs.grid import Grid
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.errors import InputError

_COEFFICIENTS = st.sampled_from([1.0, -1.0, 0.5, -0.5, 2.0, -0.25])

#: The values of each keyword that some family has.
_PARAMETERS: dict[str, list[float]] = {
    "prevalence": [0.5, 0.3, 0.7],
    "mean_count": [2.0, 1.0, 10.0],
    "censoring": [0.3, 0.0, 0.6],
    "dispersion": [0.5, 0.2, 1.0],
    "classes": [3, 4, 5],
}


def designs(
    family: str | Iterable[str] = "gaussian", *, categorical: bool = False
) -> st.SearchStrategy[Design]:
    """Designs of 2 to 9 variables and 40 to 200 rows, with a true and a noise variable at least.

    They shrink toward two independent normal columns and one linear effect.

    Parameters
    ----------
    family : str, or several to choose from
    categorical : bool
        Whether a design may have a categorical column, named ``group``.

    Examples
    --------
    >>> from hypothesis import given, settings
    >>> @settings(max_examples=3, deadline=None, database=None)
    ... @given(designs())
    ... def test_has_noise(design):
    ...     assert design.noise
    >>> test_has_noise()
    """
    names = list(family) if isinstance(family, list | tuple | set) and family else [family]
    chosen = {one_of("family", name, FAMILIES) for name in names}

    @st.composite
    def designs(draw: st.DrawFn, family: list[str], categorical: bool) -> Design:
        return _design(draw, family, categorical)  # reports print the name of this function

    return designs([name for name in FAMILIES if name in chosen], categorical)


def datasets(
    design: Design | Grid | st.SearchStrategy[Design] | None = None,
) -> st.SearchStrategy[Dataset]:
    """Data sets, each of which prints as the call that draws it.

    Parameters
    ----------
    design : Design, Grid, or a strategy for designs, optional
        By default ``designs()``.

    Examples
    --------
    >>> from hypothesis import given, settings
    >>> @settings(max_examples=3, deadline=None, database=None)
    ... @given(datasets(designs("poisson")))
    ... def test_counts(data):
    ...     assert data.y.min() >= 0
    >>> test_counts()
    """
    source: Any = design
    if isinstance(design, Design):
        source = st.just(design)
    elif isinstance(design, Grid):  # its designs are made when they are drawn
        source = st.integers(0, len(design) - 1).map(design.__getitem__)
    if source is not None and not isinstance(source, st.SearchStrategy):
        raise InputError(
            f"datasets() cannot draw from {design!r:.60}.",
            "Give a design, a grid, or a strategy such as ms.properties.designs('binomial').",
        )
    return _datasets(designs() if source is None else source)


@st.composite
def _datasets(draw: st.DrawFn, source: st.SearchStrategy[Design]) -> Dataset:
    return draw(source).draw(seed=draw(st.integers(0, 2**16)))


def _design(draw: st.DrawFn, families: list[str], categorical: bool) -> Design:
    family = FAMILIES[draw(st.sampled_from(families))]
    parts = [_correlated(draw, draw(st.integers(2, 6)))]
    continuous = parts[0].schema.names
    if flags := draw(st.integers(0, 2)):
        parts.append(covariates.binary(flags, draw(st.sampled_from([0.5, 0.3]))))
    if categorical and draw(st.booleans()):
        parts.append(_group(draw(st.integers(2, 4))))
    columns = covariates.combine(*parts) if len(parts) > 1 else parts[0]
    schema = columns.schema

    options: dict[str, Any] = {"snr": draw(st.sampled_from([1.0, 0.25, 2.0]))}
    for keyword in family.defaults:
        if keyword in _PARAMETERS:
            options[keyword] = draw(st.sampled_from(_PARAMETERS[keyword]))
    by_class = family.probabilities and family.allows_outputs
    # The exponential of a squared normal has no mean, so y cannot follow it.
    curves = [np.tanh, np.sin, np.cos]
    if not (family.log_link and family.has_mean):
        curves.append(np.square)

    def effect(name: str) -> Any:
        if name in schema.levels:
            return {level: draw(_COEFFICIENTS) for level in schema.levels[name].categories[1:]}
        if name in continuous and draw(st.booleans()):
            return draw(st.sampled_from(curves))
        return draw(_COEFFICIENTS)

    effects: dict[str, Any] = {}
    count = draw(st.integers(1, len(schema.names) - 1))
    for name in draw(st.permutations(schema.names))[:count]:
        effects[name] = effect(name)
        if by_class:  # one class has the effect
            place = draw(st.integers(0, options["classes"] - 1))
            effects[name] = [effects[name] if k == place else 0 for k in range(options["classes"])]
    return Design(columns, effects, draw(st.integers(40, 200)), family=family.name, **options)


def _correlated(draw: st.DrawFn, p: int) -> Covariates:
    margins: list[Any] = [covariates.normal, partial(covariates.uniform, low=0.5, high=4)]
    margin = draw(st.sampled_from([*margins, covariates.truncated]))
    structures = [
        None,
        *map(covariates.ar1, [0.5, -0.5, 0.9]),
        *map(covariates.compound_symmetry, [0.3, 0.7]),
    ]
    block: Covariates = margin(p, correlation=draw(st.sampled_from(structures)))
    return block


def _group(levels: int) -> Covariates:
    dtype = pd.CategoricalDtype(list("abcd"[:levels]))
    return Covariates(
        f"<group of {levels} levels>",
        Schema(("group",), {"group": dtype}),
        lambda rng, n: rng.integers(levels, size=(1, n)).astype(float),
        lambda: (
            "lambda rng, n: pd.DataFrame({'group': pd.Categorical.from_codes("
            f"rng.integers({levels}, size=n), {dtype.categories.tolist()})}})"
        ),
    )
