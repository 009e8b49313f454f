"""What a methods section says of a design."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np

from pytest_modelsel.designs.design import Design
from pytest_modelsel.designs.signal import Signal
from pytest_modelsel.designs.source import code
from pytest_modelsel.designs.streams import TEST_ROWS
from pytest_modelsel.records.detail import Correlated, Recipe, Variable
from pytest_modelsel.reports.data.facts import MOST_ROWS
from pytest_modelsel.reports.data.formulas import formula
from pytest_modelsel.reports.references import DESIGNS

#: A pair of covariates is named if its correlation is at least this large.
SIZEABLE = 0.1

#: Studies share designs, and the population is large.
_RECIPES: WeakKeyDictionary[Design, Recipe] = WeakKeyDictionary()


def recipe(design: Design) -> Recipe:
    """The design in words and numbers."""
    if design not in _RECIPES:
        _RECIPES[design] = _recipe(design)
    return _RECIPES[design]


def _recipe(design: Design) -> Recipe:
    truth, family, described = design.truth, design.truth.family, design.describe()
    names = list(design.truths)[:MOST_ROWS]
    numeric = [name for name in design.schema.ordered(names) if name not in design.schema.levels]
    with_y = _correlations_with_y(design, numeric)
    calls = re.findall(r"\bms\.(?:designs|covariates)\.(\w+)\(", design.source)
    errors, observe = design.arguments["errors"], design.arguments["observe"]
    return Recipe(
        sources=[name for name in dict.fromkeys(calls) if name in DESIGNS],
        n=design.n,
        test_rows=TEST_ROWS,
        covariates=repr(design.covariates),
        types=dict(Counter(map(str, described["type"]))),
        truths=dict(Counter(design.truths.values())),
        terms=[
            formula(term, effect) for term, effect in truth.stated.items() if not effect.is_zero
        ],
        factor=_factor(design),
        intercept=float(truth.intercept),
        family=family.title if isinstance(design.arguments["family"], str) else "",
        link=family.link_name,
        is_on_scale_of_y=family.identity_link,
        outputs=design.outputs,
        parameters={name: float(value) for name, value in truth.parameters.items()},
        snr=float(design.snr),
        errors="" if errors is None else code(errors),
        observe="" if observe is None else code(observe),
        is_shuffled=design.shuffle_columns,
        groups={group: list(members) for group, members in design.groups.items()},
        forced=list(design.forced),
        shape_range=[float(quantile) for quantile in design.shape_range],
        variables=[
            Variable(
                name=name,
                type=str(row["type"]),
                truth=str(row["truth"]),
                delta_r2=float(row["delta_r2"]),
                correlation=with_y.get(name, math.nan),
                features=str(row["features"]),
            )
            for name, row in zip(names, described.loc[names].to_dict("records"), strict=True)
        ],
        correlations=_correlated_pairs(design, numeric),
    )


def _factor(design: Design) -> float:
    """The number by which `snr` scaled the effects as they were written."""
    truth = design.truth
    if truth.effects is truth.stated:
        return 1.0
    rows, stated = (
        design.covariates.population(),
        Signal(design.schema, truth.stated, design.outputs),
    )
    return float(np.ptp(truth.signal(rows)) / np.ptp(stated(rows)))


def _correlations_with_y(design: Design, names: Sequence[str]) -> dict[str, float]:
    """Pearson's correlation, from ``var(y) = var(mean of y) + mean(variance of y)``."""
    truth, family = design.truth, design.truth.family
    if design.outputs > 1 or not family.has_variance:
        return {}
    mean = family.mean(truth.signal(design.covariates.population()) + truth.intercept)
    mean = mean - mean.mean()
    spread = math.sqrt(mean.var() + truth.least_error)
    columns = {name: truth.column(name) for name in names}
    return {name: float(x @ mean / len(x) / x.std() / spread) for name, x in columns.items()}


def _correlated_pairs(design: Design, names: Sequence[str]) -> list[Correlated]:
    if len(names) < 2:
        return []
    matrix = np.asarray(np.corrcoef([design.truth.column(name) for name in names]))
    pairs = [
        Correlated(names[i], names[j], round(float(matrix[i, j]), 2))
        for i, j in combinations(range(len(names)), 2)
        if abs(matrix[i, j]) >= SIZEABLE
    ]
    return sorted(pairs, key=lambda pair: -abs(pair.correlation))
