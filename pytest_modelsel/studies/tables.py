"""Estimates with their Monte Carlo errors, one at a time and in tables."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.measures import registry, selection
from pytest_modelsel.measures.complexity import COMPLEXITIES, cross_table, true_complexities
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.measures.scoring import Scorer
from pytest_modelsel.studies.series import Measured, Series
from pytest_modelsel.verdicts import estimates

#: Runs these measures over a study's replications, going on past failures and refusals.
Survey = Callable[[Sequence[Quantity]], list[Series]]


@dataclass(frozen=True)
class Estimate:
    """A measure's mean or quantile over a fixed number of replications.

    Attributes
    ----------
    value : float
    mcse : float
        Its Monte Carlo standard error.
    reps : int
        The replications that gave a value.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.Study(lambda X, y: ["x1"], ms.designs.davey(50), reps=20).estimate(ms.size).value
    1.0
    """

    value: float
    mcse: float
    reps: int


def estimate(series: Series) -> Estimate:
    """The estimate from a series' values."""
    values = series.array()
    values = values[~np.isnan(values)]
    measure = series.measure
    is_plain = isinstance(series, Measured) and measure == measure.raw and len(values)
    pool = series.sources[0].pool if is_plain else None
    if pool:
        return Estimate(*pool.estimate(), len(values) * series.span)
    value, mcse = estimates.estimate(values, measure.level), estimates.mcse(values, measure.level)
    return Estimate(value, mcse, len(values) * series.span)


def applicable(measures: Iterable[Measure], design: Design) -> list[Measure]:
    """Those of the measures that have something to count in the design."""
    found = []
    for measure in measures:
        try:
            measure.scorer(design)
        except ClaimError:
            continue
        found.append(measure)
    return found


def summary(survey: Survey, design: Design) -> pd.DataFrame:
    """A row for each measure that applies to the design."""
    rows = {}
    for series in survey(applicable(registry.summarised(design), design)):
        found = estimate(series)
        note = series.refusal or (series.first_failure and f"failed, {series.first_failure}")
        rows[str(series.measure)] = found.value, found.mcse, found.reps, note
    table = pd.DataFrame.from_dict(rows, "index", columns=["estimate", "mcse", "reps", "note"])
    return table.rename_axis("measure")


def by_variable(survey: Survey, design: Design) -> pd.DataFrame:
    """A row for each variable, and columns for each measure that the fits can answer."""
    each = (m[name] for m in registry.tabulated() for name in design.variables)
    columns: dict[str, dict[str, Any]] = {"truth": design.truths}
    for series in survey(applicable(each, design)):
        if not series.refusal and series.measure.variables:
            found, (name,) = estimate(series), series.measure.variables
            title = str(replace(series.measure, variables=None))
            columns.setdefault(title, {})[name] = found.value
            columns.setdefault(f"{title}_mcse", {})[name] = found.mcse
            if series.measure.by_selection or series.first_failure:
                columns.setdefault(f"{title}_reps", {})[name] = found.reps
    return pd.DataFrame(columns, index=pd.Index(design.variables, name="variable"))


def complexity_cells() -> list[Measure]:
    """Nine measures: the number of variables in each cell of the 3 x 3 table, row by row."""

    def cell(row: int, column: int) -> Measure:
        def prepare(measure: Measure, design: Design) -> Scorer:
            true = true_complexities(design)
            return Scorer(
                (selection.SELECTED, selection.NONLINEAR),
                lambda *fitted: float(cross_table(true, *fitted)[row, column]),
            )

        return Measure("complexity_table()", prepare, (0, math.inf))

    return [cell(row, column) for row in range(3) for column in range(3)]


def complexity(survey: Survey) -> pd.DataFrame:
    """The mean number of variables with each true (rows) and fitted (columns) complexity."""
    return complexity_table(survey(complexity_cells()))


def complexity_table(cells: Sequence[Series]) -> pd.DataFrame:
    """The table, from the values of its cells."""
    return pd.DataFrame(
        np.reshape([estimate(cell).value for cell in cells], (3, 3)),
        index=pd.Index(COMPLEXITIES, name="true"),
        columns=pd.Index(COMPLEXITIES, name="fitted"),
    )
