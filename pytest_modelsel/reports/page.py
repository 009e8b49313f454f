"""Records as one HTML page that needs no network, no server and no script."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jinja2
from markupsafe import Markup

from pytest_modelsel.display import palette, text
from pytest_modelsel.display import table as claims
from pytest_modelsel.records import Record, Run, Verdict
from pytest_modelsel.reports import canvas, glossary, panels

_WORST_FIRST = list(claims.MARKS)
_MOST_TRACES = 12


@dataclass(frozen=True)
class _Study:
    """The records of one study. The one with the most replications gives the figures."""

    number: int
    records: list[Record]

    @property
    def main(self) -> Record:
        return max(self.records, key=lambda record: (record.detail or {}).get("reps", 0))

    @property
    def detail(self) -> dict[str, Any]:
        return self.main.detail or {}

    @property
    def verdicts(self) -> list[Verdict]:
        every = (verdict for record in self.records for verdict in record.verdicts)
        return sorted(every, key=lambda verdict: _WORST_FIRST.index(verdict.outcome))

    @property
    def link(self) -> Markup:
        return Markup('<a href="#study-{0}">{0}. {1} on {2}</a>').format(
            self.number, panels.short(self.main.method, 60), panels.short(self.main.design, 60)
        )


def page(run: Run) -> str:
    """The page: every claim, the methods side by side, and each study's figures and tables."""
    grouped: dict[object, list[Record]] = {}
    # Under xdist, records arrive in no fixed order.
    for record in sorted(run.records, key=lambda record: record.test):
        grouped.setdefault(record.detail["study"] if record.detail else id(record), []).append(
            record
        )
    studies = [_Study(k, group) for k, group in enumerate(grouped.values(), start=1)]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pytest_modelsel.reports"),
        autoescape=True,
        finalize=lambda value: text.printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=text.figure, beside=_beside)
    with canvas.inline() as svg:
        return environment.get_template("page.html").render(
            studies=studies,
            outcomes=Counter(verdict.outcome for study in studies for verdict in study.verdicts),
            totals=text.totals(run),
            run=run,
            overview=_overview(studies),
            comparisons=_comparisons(studies),
            figures=partial(_figures, svg),
            claims=claims,
            meaning=glossary.meaning,
            palette=palette,
            strokes=panels.CURVES,
        )


def _beside(value: float, mcse: float) -> str:
    """A number, with further decimals if its Monte Carlo error would otherwise not show."""
    if 1e-7 <= mcse < 1e-3:
        return f"{value:.{-math.floor(math.log10(mcse))}f}"
    return text.figure(value)


def _overview(studies: Sequence[_Study]) -> str:
    """Every claim and every drift, failures first."""
    ranked = []
    for study in studies:
        for record in study.records:
            test = f" · {claims.safe(record.test)}" if record.test else ""
            rule = f" · by the rule “{record.rule}”" if record.rule != "shown" else ""
            below = f'<div class="aside">{study.link}{test}{rule}</div>'
            for verdict in record.verdicts:
                rank = _WORST_FIRST.index(verdict.outcome)
                ranked.append((rank, claims.row(record, verdict, below)))
            drifted = (drift for drift in record.drifts if drift.outcome == "drifted")
            ranked += [(0, claims.drift_row(drift, below)) for drift in drifted]
    return claims.table([row for _, row in sorted(ranked, key=lambda pair: pair[0])])


def _comparisons(studies: Sequence[_Study]) -> list[dict[str, Any]]:
    """For each design with several studies, the main measures of each on common scales."""
    shared: dict[tuple[str, int], list[_Study]] = {}
    for study in studies:
        if study.detail:
            shared.setdefault((study.main.design, study.detail["data"]), []).append(study)
    return [
        {"design": design, "studies": group, "columns": _columns(group)}
        for (design, _), group in shared.items()
        if len(group) > 1
    ]


def _columns(studies: Sequence[_Study]) -> dict[str, list[dict[str, Any]]]:
    columns = {}
    for name in glossary.COMPARED:
        rows = [row for study in studies for row in study.detail["measures"] if row["name"] == name]
        if not all(math.isnan(row["value"]) for row in rows):
            bars = [[row["value"] + k * row["mcse"] for k in (0, -2, 2)] for row in rows]
            span = claims.scale(end for bar in bars for end in bar)
            columns[name] = [
                row | {"drawn": claims.interval(value, lower, upper, span)}
                for row, (value, lower, upper) in zip(rows, bars, strict=True)
            ]
    return columns


def _figures(svg: canvas.Svg, study: _Study) -> dict[str, Any]:
    """Each panel is a drawing of its own, so that a narrow screen can stack them."""
    detail = study.detail
    traced = [verdict for verdict in study.verdicts if verdict.trace]
    drawn: dict[str, Any] = {
        "bounds": [
            (verdict, svg(partial(panels.bounds, verdict=verdict), 2.0, 0.5))
            for verdict in traced[:_MOST_TRACES]
        ],
        "untraced": len(traced[_MOST_TRACES:]),
        "curves": [
            (panel, svg(partial(panels.curves, panel=panel), 3.1, 0.5))
            for panel in detail.get("curves", {}).get("panels", ())
        ],
    }
    if "rows" in (inclusion := detail.get("inclusion", {})):
        labels = panels.inclusion_labels(inclusion)
        height, left = 0.8 + 0.15 * max(len(labels), 6), 0.25 + 0.07 * max(map(len, labels))
        drawn["inclusion"] = svg(partial(panels.inclusion, inclusion=inclusion), height, left)
    if "counts" in detail.get("pmse", {}):
        drawn["pmse"] = svg(partial(panels.pmse, pmse=detail["pmse"]), 2.8, 0.55)
    return drawn
