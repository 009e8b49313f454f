"""Verdicts as an HTML table, for the page and for Jupyter. It needs no extra."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from typing import Literal, NamedTuple

from pytest_modelsel.display import text
from pytest_modelsel.display.palette import OUTCOMES
from pytest_modelsel.records import Drift, Record, Verdict

_HEAD = (
    '<thead><tr><th>verdict</th><th>claim</th><th class="gauge">bounds against the limit</th>'
    '<th class="number">estimate</th><th class="number">bounds</th><th class="number">reps</th>'
    "</tr></thead>"
)


#: What a row means for its test: it fails it, it holds, or it is let through.
Standing = Literal["failing", "holding", "quiet"]

#: In the order of a page. A sign stands beside each word, so that none is told by colour alone.
SIGNS: dict[Standing, str] = {"failing": "✗", "holding": "✓", "quiet": "○"}


class Row(NamedTuple):
    """The HTML of a verdict or a drift, before and after the place for a link."""

    standing: Standing
    start: str
    end: str

    def html(self, link: str = "") -> str:
        """The whole row."""
        return self.start + link + self.end


def safe(typed: str) -> str:
    """Text as it was typed, in HTML."""
    return escape(text.printable(typed))


def style() -> str:
    """The CSS of the table."""
    tones = {"failing": "fail", "holding": "pass", "quiet": "undecided"}
    colours = "".join(
        f".modelsel .{standing} {{ --tone: var(--modelsel-{outcome}, {OUTCOMES[outcome]}); }}\n"
        for standing, outcome in tones.items()
    )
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


def standing(record: Record, verdict: Verdict) -> Standing:
    """An UNDECIDED that fails its test is a failure, and a FAIL that was expected is not."""
    if verdict:
        return "holding"
    return "quiet" if record.expected or record.accepts(verdict) else "failing"


def badge(record: Record, verdict: Verdict) -> str:
    """A verdict's sign and word."""
    return _badge(standing(record, verdict), verdict.outcome.upper())


def row(record: Record, verdict: Verdict, full: bool = True) -> Row:
    """One verdict. Unless it is in `full`, only a failing one has its notes and its replay."""
    kind = standing(record, verdict)
    below = _asides(_about(record, verdict))
    if full or kind == "failing":
        below += _asides(verdict.notes) + _replay(record, verdict)
    level = f"{100 * (1 - record.risk):.6g}% bounds"
    name = "difference" if verdict.is_difference else "estimate"
    return Row(
        kind,
        f'<tr class="{kind}"><td>{badge(record, verdict)}</td>'
        f'<td class="claim"><code>{safe(verdict.claim)}</code>',
        f'{below}</td><td class="gauge">{_gauge(verdict)}</td>'
        f'<td class="number" data-name="{name}">{text.estimate(verdict)}'
        f"{'<small>difference</small>' * verdict.is_difference}</td>"
        f'<td class="number" data-name="{level}" title="{level}">'
        f"{text.bounds_of(verdict)}</td>"
        f'<td class="number" data-name="reps">{verdict.reps}</td></tr>',
    )


def drift_row(record: Record, drift: Drift) -> Row:
    """How one measure moved since the baseline."""
    drifted = drift.outcome == "drifted"
    kind: Standing = "failing" if drifted and not record.expected else "quiet"
    mark = _badge(kind, "DRIFT") if drifted else '<span class="aside">baseline</span>'
    notes = [text.expectation(record)] * (drifted and record.expected)
    if drift.position is not None and drift.outcome != "identical":
        notes.append(f"on {drift.design}")
    return Row(
        kind,
        f'<tr class="{kind}"><td>{mark}</td>'
        f'<td class="claim" colspan="5">{safe(text.describe(drift))}',
        f"{_asides(notes)}{_replay(record, drift)}</td></tr>",
    )


def table(rows: Sequence[str]) -> str:
    """Rows under their heading; nothing if there are none."""
    return f'<table class="claims">{_HEAD}<tbody>{"".join(rows)}</tbody></table>' if rows else ""


def explained(record: Record) -> str:
    """All that the terminal says of a record: verdicts, reasons, drifts, notes, suggestions."""
    rows = [row(record, verdict) for verdict in record.verdicts]
    rows += [drift_row(record, drift) for drift in record.drifts]
    suggested = "\n".join(f"{safe(claim)}," for claim in record.suggestions)
    suggestions = f'<div class="aside">suggested claims:</div><pre>{suggested}</pre>'
    claims = table([each.html() for each in rows])
    return claims + _asides(record.notes) + suggestions * bool(suggested)


def notebook(record: Record) -> str:
    """A record, as Jupyter shows it."""
    title = f"<code>{safe(record.method)}</code> on <code>{safe(record.design)}</code>"
    about = f"seed {record.seed}, {100 * (1 - record.risk):.6g}% bounds"
    # MathJax would take the dollar signs in names for formulas.
    return (
        f'<div class="modelsel tex2jax_ignore mathjax_ignore"><style>{style()}</style>'
        f"<p>{title}, {about}</p>{explained(record)}</div>"
    )


def _badge(kind: Standing, word: str) -> str:
    return f'<span class="badge {kind}">{SIGNS[kind]} {word}</span>'


def _about(record: Record, verdict: Verdict) -> list[str]:
    """What a reader must know to read the row rightly."""
    notes = []
    if not verdict and record.accepts(verdict):
        notes.append(f'not refuted, which is all that the rule "{record.rule}" asks')
    elif not verdict and record.expected:
        notes.append(text.expectation(record))
    elif verdict.outcome == "undecided":
        notes.append("neither shown nor refuted, so the claim does not pass")
    if record.rule == "estimate":
        notes.append('by the rule "estimate", which goes by the estimate and not by its bounds')
    if verdict.position is not None:
        notes.append(f"on {verdict.design}")
    if verdict.slack:
        is_upper = math.isfinite(verdict.high)
        level, sign = (verdict.high, 1) if is_upper else (verdict.low, -1)
        within, beyond = ("at most", "above") if is_upper else ("at least", "below")
        notes.append(
            f"slack {verdict.slack:g}: a pass shows {within} {level + sign * verdict.slack:g}, "
            f"and a failure shows {beyond} {level:g}"
        )
    if verdict.cap:
        low, high = verdict.cap
        notes.append(f"about a capped mean: each value is kept between {low:.4g} and {high:.4g}")
    return notes


def _replay(record: Record, of: Verdict | Drift) -> str:
    if of.replay is None:
        return ""
    command = safe(record.replay_of(of))
    return f'<div class="aside">replay: <code class="command">{command}</code></div>'


def _asides(notes: Iterable[str]) -> str:
    return "".join(f'<div class="aside">{safe(note)}</div>' for note in notes)


def _at(value: float, span: tuple[float, float]) -> float:
    low, high = span
    return round(100 * min(max((value - low) / (high - low), 0), 1), 1)


def _gauge(verdict: Verdict) -> str:
    """The estimate and its bounds, over the values that the claim allows."""
    low, high = verdict.low, verdict.high
    slack = [low - verdict.slack, high + verdict.slack]
    span = scale([verdict.estimate, verdict.lower, verdict.upper, low, high, *slack])
    left, right = _at(low, span), _at(high, span)
    parts = [f'<rect x="{left}%" width="{right - left:.1f}%" y="1" height="18"/>']
    if verdict.slack:
        start, end = (_at(limit, span) for limit in slack)
        parts.append(
            f'<rect class="slack" x="{start}%" width="{end - start:.1f}%" y="1" height="18"/>'
        )
    crowded = math.isfinite(high - low) and right - left < 25
    for limit, at, side in ((low, left, "end"), (high, right, "start")):
        if math.isfinite(limit):
            parts.append(
                f'<line class="limit" x1="{at}%" x2="{at}%" y1="0" y2="21"/><text x="{at}%" y="32" '
                f'text-anchor="{side if crowded else "middle"}">{limit:g}</text>'
            )
    parts.append(interval(verdict.estimate, verdict.lower, verdict.upper, span))
    return f'<svg class="interval" height="34" aria-hidden="true">{"".join(parts)}</svg>'
