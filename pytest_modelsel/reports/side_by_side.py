"""The main measures of the studies that share a design, on common axes."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator

from pytest_modelsel.display import table
from pytest_modelsel.records.detail import Findings, MeasureRow
from pytest_modelsel.reports.glossary import COMPARED
from pytest_modelsel.reports.sections import Section


class Column(NamedTuple):
    """One measure: the ticks of its axis, and each study's row and bar, if it has a value."""

    name: str
    meaning: str
    ticks: list[tuple[float, str]]
    cells: list[tuple[MeasureRow, str] | None]


class SideBySide(NamedTuple):
    """The studies of one design."""

    design: str
    studies: list[tuple[Section, Findings]]
    columns: list[Column]


def side_by_side(sections: Sequence[Section]) -> list[SideBySide]:
    """A table for each design that has several studies."""
    shared: dict[tuple[str, int], list[tuple[Section, Findings]]] = {}
    for section in sections:
        if section.parts and (found := section.parts[0].findings).position is None:
            shared.setdefault((found.design, found.data), []).append((section, found))
    tables = []
    for (design, _), studies in shared.items():
        columns = (_column(name, [found for _, found in studies]) for name in COMPARED)
        if len(studies) > 1 and (answered := [column for column in columns if column]):
            tables.append(SideBySide(design, studies, answered))
    return tables


def _column(name: str, studies: Sequence[Findings]) -> Column | None:
    rows = [
        next((row for row in found.measures if row.name == name and row.reps), None)
        for found in studies
    ]
    if not (answered := [row for row in rows if row]):
        return None
    ends = [end for row in answered for end in _bar(row) if math.isfinite(end)]
    ticks = _ticks(max(min(ends), 0), max(ends))
    span = ticks[0], ticks[-1]
    return Column(
        name,
        answered[0].meaning,
        [(100 * k / (len(ticks) - 1), f"{tick:.6g}") for k, tick in enumerate(ticks)],
        [(row, table.interval(*_bar(row), span)) if row else None for row in rows],
    )


def _bar(row: MeasureRow) -> tuple[float, float, float]:
    return row.value, row.value - 2 * row.mcse, row.value + 2 * row.mcse


@lru_cache(maxsize=1024)
def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers, evenly spaced, of which the outer ones hold the range."""
    if high - low <= 1e-4 * high:
        low, high = 0, high or 1
    locator = MaxNLocator(4, steps=[1, 2, 2.5, 5, 10])
    ticks = [float(tick) for tick in locator.tick_values(low, high)]
    first = max((k for k, tick in enumerate(ticks) if tick <= low), default=0)
    return ticks[first:]
