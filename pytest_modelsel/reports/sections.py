"""Which records belong to one study, and which of their numbers its section shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pytest_modelsel.display.names import distinct
from pytest_modelsel.display.table import SIGNS, Standing, standing
from pytest_modelsel.records import Record, Run, Verdict
from pytest_modelsel.records.detail import Absent, Curves, Detail, Findings, MeasureRow

_LONGEST_IN_LINK = 70


@dataclass(frozen=True)
class Part:
    """A study's figures on one design, with the verdicts that were reached there."""

    findings: Findings
    verdicts: list[tuple[Record, Verdict]]

    @property
    def blamed(self) -> list[str]:
        """The variables that the verdicts name."""
        return list(dict.fromkeys(name for _, verdict in self.verdicts for name in verdict.blamed))


@dataclass(frozen=True)
class Section:
    """One method on the same data, from every test that studied it."""

    number: int
    records: list[Record]
    method: str
    short_method: str
    short_design: str

    @property
    def design(self) -> str:
        """The design, grid or search."""
        return self.records[0].design

    @property
    def detail(self) -> Detail | None:
        """That of any record, for what they have in common."""
        return self.records[0].detail

    @property
    def tests(self) -> list[str]:
        """The tests that asked the study something."""
        return list(dict.fromkeys(record.test for record in self.records if record.test))

    @property
    def status(self) -> tuple[Standing, str]:
        """The worst that became of the study's claims, and a few words for it."""
        missed = [record for record in self.records if not record.passed]
        if any(not record.expected for record in missed):
            return "failing", "does not pass"
        if missed:
            return "quiet", "expected not to pass"
        if any(record.verdicts for record in self.records):
            return "holding", "passes"
        return "quiet", "no claims"

    @cached_property
    def parts(self) -> list[Part]:
        """One for each design that has figures."""
        by_design: dict[tuple[int | None, int], list[Findings]] = {}
        for record in self.records:
            for found in record.detail.findings if record.detail else ():
                by_design.setdefault((found.position, found.seed), []).append(found)
        parts = []
        for (position, _), each in by_design.items():
            verdicts = [(r, v) for r in self.records for v in r.verdicts if v.position == position]
            verdicts.sort(key=lambda pair: list(SIGNS).index(standing(*pair)))
            blamed = {name for _, verdict in verdicts for name in verdict.blamed}
            parts.append(Part(_merged(each, blamed), verdicts))
        return parts


def sections(run: Run) -> list[Section]:
    """The studies of a run, in its order."""
    groups: list[list[Record]] = []
    candidates: dict[object, list[list[Record]]] = {}
    for record in run.records:
        alike = candidates.setdefault(_identity(record), [])
        group = next((g for g in alike if _agree(record, g[0]) and _agree(record, g[-1])), None)
        if group is None:
            alike.append(group := [])
            groups.append(group)
        group.append(record)
    methods = _method_names([group[0] for group in groups])
    short_methods = distinct(methods, _LONGEST_IN_LINK)
    short_designs = distinct((group[0].design for group in groups), _LONGEST_IN_LINK)
    return [
        Section(number, group, method, short_methods[method], short_designs[group[0].design])
        for number, (group, method) in enumerate(zip(groups, methods, strict=True), start=1)
    ]


def _identity(record: Record) -> object:
    if not (detail := record.detail):
        return record
    method = detail.method, detail.defined_at, detail.tolerance, detail.clip
    return method, record.design, detail.data, record.seed


def _agree(first: Record, second: Record) -> bool:
    """Whether their fits were the same, since different methods may print alike."""
    assert first.detail
    assert second.detail
    return all(
        one.data == other.data and one.results[: len(other.results)] == other.results[: one.reps]
        for one in first.detail.findings
        for other in second.detail.findings
        if (one.position, one.seed) == (other.position, other.seed)
    )


def _method_names(records: Sequence[Record]) -> list[str]:
    """Functions of one name are told apart by their place, and other twins by a number."""
    named = [
        (record.detail.method, record.detail.defined_at) if record.detail else (record.method, "")
        for record in records
    ]
    places: dict[str, set[str]] = {}
    for name, place in named:
        places.setdefault(name, set()).add(place)
    names = [f"{name} ({at})" if at and len(places[name]) > 1 else name for name, at in named]
    twins: dict[object, list[int]] = {}
    for k, record in enumerate(records):
        if record.detail:
            twins.setdefault((names[k], _identity(record)), []).append(k)
    for alike in (alike for alike in twins.values() if len(alike) > 1):
        for number, k in enumerate(alike, start=1):
            names[k] += f" (variant {number})"
    return names


def _merged(each: Sequence[Findings], blamed: set[str]) -> Findings:
    """The findings of most replications, with the others' claimed measures and blamed curves."""
    if len(each) == 1:
        return each[0]
    longest = max(each, key=lambda found: found.reps)
    rows: dict[tuple[str, int], MeasureRow] = {}
    for found in [longest, *each]:
        seen: list[str] = []
        for row in found.measures:
            # Two measures of the user's may have one name.
            key = row.name, seen.count(row.name)
            seen.append(row.name)
            known = rows.setdefault(key, row)
            better = row if row.tried > known.tried else known
            rows[key] = replace(better, is_asked=True) if row.is_asked or known.is_asked else better
    measures = sorted(rows.values(), key=lambda row: not row.is_asked)
    if isinstance(longest.curves, Absent):
        return replace(longest, measures=measures)
    curves: dict[str, Curves] = {panel.axis.name: panel for panel in longest.curves}
    for found in each:
        for panel in () if isinstance(found.curves, Absent) else found.curves:
            if panel.axis.name in blamed:
                curves.setdefault(panel.axis.name, panel)
    return replace(longest, measures=measures, curves=list(curves.values()))
