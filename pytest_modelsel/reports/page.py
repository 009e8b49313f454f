"""Records as one HTML page that needs no network, no server and no script."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import count
from typing import Any, TypeVar, cast

import jinja2
from markupsafe import Markup
from matplotlib.axes import Axes

from pytest_modelsel.display import palette, table, text
from pytest_modelsel.records import Record, Run, Verdict
from pytest_modelsel.records.detail import Absent, Curves, Histogram, Inclusion
from pytest_modelsel.reports import canvas, panels, references, wording
from pytest_modelsel.reports.data.curves import SAMPLE
from pytest_modelsel.reports.data.facts import MOST_PANELS
from pytest_modelsel.reports.data.recipe import SIZEABLE
from pytest_modelsel.reports.sections import Section, sections
from pytest_modelsel.reports.side_by_side import side_by_side

T = TypeVar("T")

_COLOURS = {
    "failing": palette.OUTCOMES["fail"],
    "holding": palette.OUTCOMES["pass"],
    "quiet": palette.GREY,
}


class Page:
    """The page of one run. It is written again after each test, so it makes each piece once."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}
        self._salts = map(str, count())
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("pytest_modelsel.reports"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=lambda value: text.printable(value) if type(value) is str else value,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters.update(
            figure=text.figure, counted=text.counted, with_error=wording.with_error
        )
        environment.tests.update(absent=lambda value: isinstance(value, Absent))
        environment.globals.update(
            page=self,
            table=table,
            wording=wording,
            palette=palette,
            references=references,
            strokes=panels.CURVES,
            themed=canvas.themed,
            sample=SAMPLE,
            most_panels=MOST_PANELS,
            sizeable=SIZEABLE,
        )
        self._page, self._study = map(environment.get_template, ("page.html", "study.html"))

    def html(self, run: Run) -> str:
        """Whether the run failed, every claim, the methods side by side, and each study."""
        studies = sections(run)
        by_test: dict[str, list[tuple[Section, Record]]] = {}
        for study in studies:
            for record in study.records:
                by_test.setdefault(record.test, []).append((study, record))
        return self._page.render(
            run=run,
            studies=studies,
            by_test=by_test,
            claims=self._claims(studies),
            comparisons=side_by_side(studies),
        )

    def study(self, study: Section) -> Markup:
        """All of a study's section that does not depend on its place in the page."""
        key = "study", study.method, *study.records
        return self._once(key, lambda: Markup(self._study.render(study=study)))

    def link(self, study: Section) -> Markup:
        """A study's number and name, which lead to its section."""
        return Markup('<a href="#study-{0}">{0}. {1} on {2}</a>').format(
            study.number, study.short_method, study.short_design
        )

    def curves(self, panel: Curves) -> Markup:
        """The drawing of one variable's curves."""
        return self._drawn(panel, partial(panels.curves, panel=panel), 3.1, 0.5)

    def inclusion(self, inclusion: Inclusion, blamed: Sequence[str]) -> Markup:
        """The drawing of how often each variable was selected."""
        rows = panels.bars(inclusion, blamed)
        height = 0.8 + 0.15 * max(len(rows), 6)
        left = 0.25 + 0.07 * max(len(row.label) for row in rows)
        draw = partial(panels.inclusion, rows=rows, reps=inclusion.reps)
        return self._drawn((inclusion, *blamed), draw, height, left)

    def pmse(self, histogram: Histogram) -> Markup:
        """The drawing of the distribution of pmse."""
        return self._drawn(histogram, partial(panels.pmse, histogram=histogram), 2.8, 0.55)

    def bounds(self, record: Record, verdict: Verdict) -> Markup:
        """The drawing of how a claim's bounds narrowed."""
        colour = _COLOURS[table.standing(record, verdict)]
        draw = partial(panels.bounds, verdict=verdict, colour=colour)
        return self._drawn((record, id(verdict)), draw, 1.9, 0.5)

    def _claims(self, studies: Sequence[Section]) -> dict[table.Standing, list[str]]:
        """The row of every claim and every drift, by what it means for its test."""
        found: dict[table.Standing, list[str]] = {standing: [] for standing in table.SIGNS}
        for study in studies:
            for record in study.records:
                test = f" · {table.safe(record.test)}" if record.test else ""
                link = f'<div class="aside">{self.link(study)}{test}</div>'
                for row in self._once(("rows", record), partial(_rows, record)):
                    found[row.standing].append(row.html(link))
        return found

    def _drawn(
        self, key: Hashable, draw: Callable[[Axes], None], height: float, left: float
    ) -> Markup:
        return self._once(key, lambda: Markup(canvas.svg(draw, height, left, next(self._salts))))

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return cast(T, self._made[key])


def _rows(record: Record) -> list[table.Row]:
    rows = [table.row(record, verdict, full=False) for verdict in record.verdicts]
    return rows + [table.drift_row(record, d) for d in record.drifts if d.outcome == "drifted"]
