"""A record as a table of text."""

import math
import textwrap
from collections import Counter
from collections.abc import Callable

from pytest_modelsel.records import Drift, Record, Run, Verdict

#: Gives a verdict's word its colour; the second argument is an outcome.
Paint = Callable[[str, str], str]

WIDTH = 80

#: The words of `tally` that fail a test.
FAILING = ("failed", "undecided", "drifted")

_NARROWEST_CLAIM = 26


def plain(word: str, outcome: str) -> str:
    """Leave a word uncoloured."""
    return word


def figure(value: float) -> str:
    """A number in at most eight characters, with at least two significant digits."""
    if math.isnan(value):
        return "-"
    if abs(value) < 1e-100:
        return "0.000"
    if not 0.001 <= abs(value) < 1000:
        return f"{value:.1e}"
    return f"{value:.4f}" if abs(value) < 0.01 else f"{value:.3f}"


def estimate(verdict: Verdict) -> str:
    """A verdict's estimate, which is 0 if beside the claim's limits it is rounding noise."""
    limits = [abs(limit) for limit in (verdict.low, verdict.high) if math.isfinite(limit)]
    size = max(limits, default=0) or verdict.upper - verdict.lower
    is_noise = math.isfinite(size) and abs(verdict.estimate) < 1e-12 * size
    return figure(0.0 if is_noise else verdict.estimate)


def counted(count: int, noun: str) -> str:
    """A number with its noun."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def pair(lower: float, upper: float, against_zero: bool = False) -> str:
    """A pair of bounds. One that is negligible beside the other shows as 0.000, unless the
    question is on which side of zero it lies."""
    large = max(abs(lower), abs(upper)) >= 0.01

    def end(x: float) -> str:
        keeps_digits = not large or abs(x) >= 0.01 or (against_zero and abs(x) < 0.0005)
        return figure(x) if keeps_digits else f"{x:.3f}"

    return f"[{end(lower)}, {end(upper)}]"


def bounds_of(verdict: Verdict) -> str:
    """A verdict's bounds."""
    against_zero = verdict.is_difference and 0 in (verdict.low, verdict.high)
    return pair(verdict.lower, verdict.upper, against_zero)


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def table(record: Record, width: int = WIDTH, paint: Paint = plain) -> list[str]:
    """The lines of a record: its heading, a row for each claim, and the notes."""

    def note(text: str, indent: int) -> list[str]:
        return textwrap.wrap(
            printable(text),
            width,
            initial_indent=" " * indent,
            subsequent_indent=" " * (indent + 2),
            break_on_hyphens=False,
        )

    def design(row: Verdict | Drift) -> list[str]:
        # Code to paste is never wrapped.
        return [] if row.position is None else [f"    on {printable(row.design)}"]

    def replay(row: Verdict | Drift) -> list[str]:
        return [] if row.replay is None else [f"    replay: {printable(record.replay_of(row))}"]

    # A tilde stands for the space while the heading is wrapped, to keep the seed in one piece.
    *lines, last = note(f"{record.method} on {record.design}, seed~{record.seed}", 0)
    lines.append("seed ".join(last.rsplit("seed~", 1)))
    head, *rows = _rows(record, width, paint)
    lines += head if rows else []
    for verdict, row in zip(record.verdicts, rows, strict=True):
        lines += row + design(verdict)
        lines += [line for text in verdict.notes for line in note(text, 4)] + replay(verdict)
    if record.drifts:
        lines.append("  against the baseline:")
    for drift in record.drifts:
        lines += [
            line.replace("DRIFT", paint("DRIFT", "fail"), 1) for line in note(describe(drift), 4)
        ]
        lines += [] if drift.outcome == "identical" else design(drift)
        lines += replay(drift)
    if record.expected and not record.passed:
        lines += note(expectation(record), 2)
    lines += [line for text in record.notes for line in note(text, 2)]
    if record.could_use_workers:
        hint = 'this took a while: jobs="auto" or --modelsel-jobs=auto would use every core'
        lines += note(hint, 2)
    if record.suggestions:
        lines.append("  suggested claims:")
        lines += [f"    {printable(claim)}," for claim in record.suggestions]
    return lines


def expectation(record: Record) -> str:
    """Why a study that did not pass has not failed its test."""
    return "the test expects this study not to pass" + (f": {record.reason}" * bool(record.reason))


def describe(drift: Drift) -> str:
    """One sentence on how a measure moved since the baseline."""
    if drift.outcome == "identical":
        text = f"{drift.measure}: identical in {drift.reps} replications"
        if drift.designs > 1:
            text += f" on each of {drift.designs} designs"
        if drift.unseen is not None:
            text += f", which excludes a change in more than {drift.unseen:.1%} of them"
        return text
    moved = f"{figure(drift.saved)} then, {figure(drift.now)} now"
    reps = f"({counted(drift.reps, 'replication')})"
    unit = " in the share of replications above it" if drift.of_share else ""
    if drift.cap:
        unit = f" (cap {drift.cap[0]:g} to {drift.cap[1]:g})"
    if drift.outcome == "drifted":
        change = pair(drift.lower, drift.upper, against_zero=True)
        return f"{drift.measure}: DRIFT, {moved}; the change{unit} lies in {change} {reps}"
    if drift.unexcluded == drift.upper < 0 or drift.unexcluded == drift.lower > 0:
        return f"{drift.measure}: {moved}; it moved the way that the claims allow {reps}"
    largest = f"{'+' if drift.unexcluded > 0 else ''}{figure(drift.unexcluded)}"
    return f"{drift.measure}: {moved}; cannot exclude a drift of {largest}{unit} {reps}"


def other_failures(run: Run, width: int = WIDTH) -> list[str]:
    """A line for each failed test that no row of a table accounts for."""
    shown = {record.test for record in run.records if not record.passed}
    lines = []
    for failure in run.failures:
        if failure.test not in shown:
            cause = textwrap.shorten(printable(headline(failure.error)), width - 2)
            lines += [f"{printable(failure.test)} failed:", f"  {cause}"]
    return lines


def headline(error: str) -> str:
    """The line that says most about an error: of a traceback, the one that names the exception."""
    lines = error.strip().splitlines() or [""]
    marked = [line for line in lines if line.startswith("E   ")]
    has_places = ": in " in error or error.startswith("file ")  # the second, for a missing fixture
    is_traceback = marked and has_places and not lines[0].startswith("E   ")
    return marked[0].removeprefix("E").strip() if is_traceback else lines[0]


def tally(run: Run) -> dict[str, int]:
    """How many claims had each outcome, and how many measures drifted: real failures first."""
    counts: Counter[str] = Counter()
    for record in run.records:
        expected = " as expected" * record.expected
        for verdict in record.verdicts:
            if verdict:
                counts["passed"] += 1
            elif record.accepts(verdict):
                counts["not refuted"] += 1
            else:
                counts[("failed" if verdict.outcome == "fail" else "undecided") + expected] += 1
        counts["drifted" + expected] += sum(drift.outcome == "drifted" for drift in record.drifts)
    order = [*FAILING, "passed", "not refuted", *(f"{word} as expected" for word in FAILING)]
    return {word: counts[word] for word in order if counts[word]}


def totals(run: Run) -> str:
    """The closing line: how many claims had each outcome, how many tests failed, and the time."""
    counts = tally(run)
    parts = [f"{counted(counts.pop('passed', 0), 'claim')} passed"]
    parts += [f"{count} {word}" for word, count in counts.items()]
    tests = f"; {counted(len(run.failures), 'test')} failed" if run.failures else ""
    return f"{', '.join(parts)}{tests}, in {sum(record.seconds for record in run.records):.1f} s"


def _rows(record: Record, width: int, paint: Paint) -> list[list[str]]:
    """The heading and each verdict, aligned; a claim too long for its column gets its own line."""
    level = f"bounds ({100 * (1 - record.risk):.6g}%)"
    cells = [("claim", "estimate", level, "reps", "verdict")]
    for v in record.verdicts:
        word = v.outcome.upper()
        cells.append((printable(v.claim), estimate(v), bounds_of(v), str(v.reps), word))
    longest, estimates, bounds_, reps, words = (max(map(len, c)) for c in zip(*cells, strict=True))
    reps = max(reps, 5)
    room = width - (2 + 2 + estimates + 2 + bounds_ + 2 + reps + 2 + words)
    claims = min(max(longest, _NARROWEST_CLAIM), room)
    rows = []
    outcomes = ["", *(verdict.outcome for verdict in record.verdicts)]
    for (claim, value, bounds, count, word), outcome in zip(cells, outcomes, strict=True):
        lines = []
        if len(claim) > claims:
            lines = textwrap.wrap(claim, width, initial_indent="  ", subsequent_indent="      ")
            claim = ""
        figures = f"{value:>{estimates}}  {bounds:<{bounds_}}  {count:>{reps}}"
        shown = paint(word, outcome) if outcome else word
        rows.append([*lines, f"  {claim:<{claims}}  {figures}  {shown}"])
    return rows
