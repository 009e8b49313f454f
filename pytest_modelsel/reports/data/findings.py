"""What the replications of one method on one design show."""

import math
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from pytest_modelsel.designs.design import Design
from pytest_modelsel.engine.replication import checksum
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.measures import prediction
from pytest_modelsel.measures.counting import ones
from pytest_modelsel.measures.failure import failures
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.measures.registry import meaning
from pytest_modelsel.measures.selection import SELECTED
from pytest_modelsel.records.detail import (
    Absent,
    Complexity,
    Findings,
    Histogram,
    Inclusion,
    MeasureRow,
)
from pytest_modelsel.reports.data.curves import curves
from pytest_modelsel.reports.data.facts import EARLY, Noted, listed_measures
from pytest_modelsel.reports.data.recipe import recipe
from pytest_modelsel.studies import tables
from pytest_modelsel.studies.series import Series
from pytest_modelsel.verdicts import estimates

#: A figure below this share of its measure's ordinary size is rounding noise.
_ROUNDING = 1e-13

_DENOMINATORS = {
    None: "over all variables that it counts",
    "given_selected": "over the selected variables only",
    "unconditional": "over all, with a dropped variable as 0 and not rejected",
}


@np.errstate(all="ignore")  # wild fits overflow, and a report must not fail their test
def findings(noted: Noted, asked: Sequence[Series] = (), blamed: Collection[str] = ()) -> Findings:
    """All that the page shows. Each measure that was `asked` for gets a row."""
    design, failed = noted.design, noted.series(failures)
    return Findings(
        design=noted.simulation.code or repr(design),
        position=noted.simulation.position,
        seed=noted.seed,
        data=checksum(design.draw()),
        results=_checksums(noted),
        reps=noted.reps,
        failed=round(sum(failed.values)),
        first_failure=failed.first_failure,
        curves=curves(noted, blamed=blamed),
        inclusion=inclusion(noted),
        complexity=complexity(noted),
        pmse=pmse(noted),
        measures=_measures(noted, asked),
        recipe=recipe(design),
    )


def inclusion(noted: Noted) -> Inclusion | Absent:
    """How often each variable was selected."""
    design, selected = noted.design, noted.values(SELECTED)
    if isinstance(selected, Absent):
        return selected
    counts = Counter(design.variables[j] for flags in selected.values() for j in ones(flags))
    truths, reps = design.truths, len(selected)

    @cache
    def mcse(count: int) -> float:
        return estimates.mcse((np.arange(reps) < count).astype(float))

    return Inclusion(
        reps=reps,
        names=list(truths),
        truths=list(truths.values()),
        shares=[counts[name] / reps for name in truths],
        mcses=[mcse(counts[name]) for name in truths],
        groups={group: list(members) for group, members in design.groups.items()},
    )


def complexity(noted: Noted) -> Complexity | Absent:
    """The 3 x 3 table: mean numbers of variables, and each as a share of its row."""
    try:
        cells = [noted.series(cell) for cell in tables.complexity_cells()]
    except ClaimError as error:
        return Absent(error.cause)
    if not (reps := tables.estimate(cells[0]).reps):
        return Absent(noted.refusal(cells[0], "This figure"))
    table = tables.complexity_table(cells)
    means = table.to_numpy()
    totals = means.sum(axis=1, keepdims=True).round()
    return Complexity(
        reps=reps,
        labels=list(table.index),
        totals=totals.ravel().astype(int).tolist(),
        means=means.tolist(),
        shares=(means / totals.clip(1)).tolist(),
    )


def pmse(noted: Noted) -> Histogram | Absent:
    """A histogram of pmse. Values far out are only counted, so that the rest stay visible."""
    try:
        series = noted.series(prediction.pmse)
    except ClaimError as error:
        return Absent(error.cause)
    values = series.array()
    values = values[~np.isnan(values)]
    if not len(values):
        return Absent(noted.refusal(series, "This figure"))
    values[values < _ROUNDING * _ordinary_size(noted.design)] = 0
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    near = values[values <= third + 5 * (third - first)]
    low, high = float(near.min()), float(near.max())
    if high - low <= 1e-6 * median:
        low, high = 0.99 * low, 1.01 * high or 0.01
    counts, edges = np.histogram(near, min(max(round(1.5 * len(near) ** 0.5), 5), 30), (low, high))
    return Histogram(
        reps=len(values),
        counts=counts.tolist(),
        edges=edges.tolist(),
        median=median,
        floor=float(series.best),
        beyond=len(values) - len(near),
        largest=float(values.max()),
    )


def measure_row(noted: Noted, series: Series, is_asked: bool = False) -> MeasureRow:
    """One row of the table of measures."""
    measure, found = series.measure, tables.estimate(series)
    size = _ordinary_size(noted.design) if math.isinf(series.bounds[1]) else 1.0
    value, mcse = (
        0.0 if abs(x) < _ROUNDING * size else float(x) for x in (found.value, found.mcse)
    )
    spoilt = {r // series.span for source in series.sources for r in source.failed}
    return MeasureRow(
        name=str(measure),
        meaning=_meaning(measure),
        value=value,
        mcse=mcse,
        reps=found.reps,
        lacking=len(series.values) * series.span - found.reps,
        tried=max(source.taken for source in series.sources),
        failed=series.span * len(spoilt.intersection(range(len(series.values)))),
        denominator=_DENOMINATORS[measure.denominator] if measure.by_selection else "",
        refusal="" if found.reps else noted.refusal(series, "This"),
        is_asked=is_asked,
    )


def _measures(noted: Noted, asked: Sequence[Series]) -> list[MeasureRow]:
    """The measures that were asked for, with the study's own side of each, and the usual ones."""
    own = [source for series in asked for source in series.sources if source.runs is noted.runs]
    differences = [series for series in asked if series.measure.sides]
    longest: dict[Quantity, Series] = {}
    for series in [*own, *differences]:
        if len(series.values) >= len(longest.setdefault(series.measure, series).values):
            longest[series.measure] = series
    wanted = set(longest)
    for measure in [*(source.measure for source in own), *listed_measures(noted.design)]:
        at_hand = noted.series(measure)
        if measure not in wanted or len(at_hand.values) > len(longest[measure].values):
            longest[measure] = at_hand
    return [measure_row(noted, series, measure in wanted) for measure, series in longest.items()]


def _meaning(measure: Quantity) -> str:
    if measure.sides:
        return "a difference, taken in each replication"
    return "" if measure.is_users else meaning(str(measure))


def _ordinary_size(design: Design) -> float:
    """Below 1 if y is in units that make every squared error tiny."""
    return min(design.truth.signal_variance or design.error_variance or 1.0, 1.0)


def _checksums(noted: Noted) -> list[int]:
    """One for each of the first fits, from its selection and its pmse."""

    def text(value: object) -> str:
        if isinstance(value, int):
            return hex(value)
        return f"{value:.8g}" if isinstance(value, float) else ""

    kept = (noted.runs.kept[r].facts for r in range(min(noted.reps, EARLY)))
    texts = (f"{text(facts.get(SELECTED))} {text(facts.get(prediction.PMSE))}" for facts in kept)
    return [zlib.crc32(each.encode()) for each in texts]
