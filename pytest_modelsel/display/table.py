"""Verdicts as an HTML table, for the page and for Jupyter. It needs no extra."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from pytest_modelsel.display.palette import OUTCOMES
from pytest_modelsel.display.text import describe, figure, pair, printable
from pytest_modelsel.records import Drift, Record, Verdict

#: A sign beside each verdict's word, so that none is told by colour alone.
MARKS = {"fail": "✗", "undecided": "?", "pass": "✓"}

_HEAD = (
    '<thead><tr><th>verdict</th><th>claim</th><th class="gauge">bounds against the limit</th>'
    '<th class="number">estimate</th><th class="number">bounds</th><th class="number">reps</th>'
    "</tr></thead>"
)


def safe(text: str) -> str:
    """Text as it was typed, in HTML."""
    return escape(printable(text))


def style() -> str:
    """The CSS of the table."""
    colours = "".join(f".modelsel .{name} {{ --tone: {c}; }}\n" for name, c in OUTCOMES.items())
    return colours + files(__package__).joinpath("table.css").read_text(encoding="utf-8")


def scale(values: Iterable[float]) -> tuple[float, float]:
    """A range that holds the finite values, with a margin."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    margin = 0.12 * (high - low or abs(high) or 1.0)
    return low - margin, high + margin


def interval(estimate: float, lower: float, upper: float, span: tuple[float, float]) -> str:
    """SVG for a dot on a bar. A bar without an end runs off the edge."""
    if math.isnan(estimate):
        return ""
    dot = f'<circle cx="{_at(estimate, span)}%" cy="10" r="4.5"/>'
    if math.isnan(lower) or math.isnan(upper):
        return dot
    ends = f'x1="{_at(lower, span)}%" x2="{_at(upper, span)}%"'
    return f'<line class="bar" {ends} y1="10" y2="10"/>{dot}'


def badge(outcome: str, word: str = "") -> str:
    """A verdict's sign and word."""
    return f'<span class="badge {outcome}">{MARKS[outcome]} {word or outcome.upper()}</span>'


def row(record: Record, verdict: Verdict, below: str) -> str:
    """One verdict, with some HTML below its claim."""
    word = verdict.outcome.upper()
    level = f"{100 * (1 - record.risk):.6g}% bounds"
    return (
        f'<tr class="{verdict.outcome}"><td>{badge(verdict.outcome, word)}</td>'
        f'<td class="claim"><code>{safe(verdict.claim)}</code>{below}</td>'
        f'<td class="gauge">{_gauge(verdict)}</td>'
        f'<td class="number" data-name="estimate">{figure(verdict.estimate)}</td>'
        f'<td class="number" data-name="bounds" title="{level}">'
        f"{pair(verdict.lower, verdict.upper)}</td>"
        f'<td class="number" data-name="reps">{verdict.reps}</td></tr>'
    )


def drift_row(drift: Drift, below: str) -> str:
    """How one measure moved since the baseline."""
    drifted = drift.outcome == "drifted"
    mark = badge("fail", "DRIFT") if drifted else '<span class="aside">baseline</span>'
    return (
        f'<tr><td>{mark}</td><td class="claim" colspan="5">{safe(describe(drift))}{below}</td></tr>'
    )


def table(rows: Sequence[str]) -> str:
    """Rows under their heading; nothing if there are none."""
    return f'<table class="claims">{_HEAD}<tbody>{"".join(rows)}</tbody></table>' if rows else ""


def explained(record: Record) -> str:
    """All that the terminal says of a record: verdicts, reasons, drifts, notes, suggestions."""

    def replay(of: Verdict | Drift) -> str:
        if of.replay is None:
            return ""
        command = safe(record.replay_of(of))
        return f'<div class="aside">replay: <code class="command">{command}</code></div>'

    def reasons(verdict: Verdict) -> str:
        lenient = verdict.outcome != "pass" and record.accepts(verdict)
        notes = verdict.notes + [f'the rule "{record.rule}" lets this through'] * lenient
        on = [] if verdict.position is None else [f"on {verdict.design}"]
        return _asides(on + notes) + replay(verdict)

    rows = [row(record, verdict, reasons(verdict)) for verdict in record.verdicts]
    rows += [drift_row(drift, replay(drift)) for drift in record.drifts]
    suggested = "\n".join(f"{safe(claim)}," for claim in record.suggestions)
    suggestions = f'<div class="aside">suggested claims:</div><pre>{suggested}</pre>'
    return table(rows) + _asides(record.notes) + suggestions * bool(suggested)


def notebook(record: Record) -> str:
    """A record, as Jupyter shows it."""
    title = f"<code>{safe(record.method)}</code> on <code>{safe(record.design)}</code>"
    about = f"seed {record.seed}, {100 * (1 - record.risk):.6g}% bounds"
    # MathJax would take the dollar signs in names for formulas.
    return (
        f'<div class="modelsel tex2jax_ignore mathjax_ignore"><style>{style()}</style>'
        f"<p>{title}, {about}</p>{explained(record)}</div>"
    )


def _asides(notes: Iterable[str]) -> str:
    return "".join(f'<div class="aside">{safe(note)}</div>' for note in notes)


def _at(value: float, span: tuple[float, float]) -> float:
    low, high = span
    return round(100 * min(max((value - low) / (high - low), 0), 1), 1)


def _gauge(verdict: Verdict) -> str:
    """The estimate and its bounds, over the values that the claim allows."""
    low, high = verdict.low, verdict.high
    span = scale([verdict.estimate, verdict.lower, verdict.upper, low, high])
    left, right = _at(low, span), _at(high, span)
    parts = [f'<rect x="{left}%" width="{right - left:.1f}%" y="1" height="18"/>']
    crowded = math.isfinite(high - low) and right - left < 25
    for limit, at, side in ((low, left, "end"), (high, right, "start")):
        if math.isfinite(limit):
            parts.append(
                f'<line class="limit" x1="{at}%" x2="{at}%" y1="0" y2="21"/><text x="{at}%" y="32" '
                f'text-anchor="{side if crowded else "middle"}">{limit:g}</text>'
            )
    parts.append(interval(verdict.estimate, verdict.lower, verdict.upper, span))
    return f'<svg class="interval" height="34" aria-hidden="true">{"".join(parts)}</svg>'
