"""The sentences of a page that depend on its numbers."""

import math
import re
from collections.abc import Sequence

from pytest_modelsel.display import text
from pytest_modelsel.display.table import Standing
from pytest_modelsel.records import Failure, Record, Run
from pytest_modelsel.records.detail import MeasureRow, Recipe
from pytest_modelsel.reports.sections import Part

#: The module before the name of one of our exceptions.
_OUR_MODULE = re.compile(r"^pytest_modelsel[\w.]*\.(?=\w+: )")

_FAMILIES = {
    "Cox": "an exponential survival time, censored by an independent exponential time",
    "ordinal": "ordinal with proportional odds",
}
_PARAMETERS = {"censoring": "a censored share of {:.4g}", "classes": "{:g} classes"}


def headline(run: Run) -> tuple[Standing, str]:
    """Whether the run failed, in a few words."""
    elsewhere = text.counted(run.failed_elsewhere, "test")
    so_far = "" if run.finished else " so far"
    if run.failures:
        more = f", and {elsewhere} without a study" if run.failed_elsewhere else ""
        return "failing", f"{text.counted(len(run.failures), 'test')} failed{so_far}{more}"
    if run.failed_elsewhere:
        return "failing", f"No study failed{so_far}, but {elsewhere} without a study did"
    if not run.finished:
        return "quiet", "The run has not finished"
    return ("holding", "The run passed") if run.records else ("quiet", "No study ran")


def counts(run: Run) -> list[tuple[Standing, str]]:
    """How many claims had each outcome, real failures first."""
    found: list[tuple[Standing, str]] = []
    for word, count in text.tally(run).items():
        phrase = f"{text.counted(count, 'measure' if 'drifted' in word else 'claim')} {word}"
        if word in text.FAILING:
            found.append(("failing", phrase))
        else:
            found.append(("holding" if word == "passed" else "quiet", phrase))
    return found


def error_lines(failure: Failure, records: Sequence[Record]) -> list[str]:
    """A test's error, without the tables of its studies, which the page has in its own form."""
    tables = {line.strip() for record in records for line in text.table(record)}
    error = _OUR_MODULE.sub("", failure.error)
    lines = [line for line in error.splitlines() if line.strip() not in tables]
    complaints = [each for record in records for each in record.complaints]
    unsaid = [each for each in complaints if not any(each in line for line in lines)]
    return [text.printable(line.expandtabs()) for line in lines + unsaid]


def with_error(value: float, mcse: float) -> str:
    """A number, with further digits if its Monte Carlo error would otherwise not show."""
    if 1e-7 <= mcse < 1e-3:
        return f"{value:.{-math.floor(math.log10(mcse))}f}"
    return f"{value:.0f}" if 1000 <= abs(value) < 1e7 else text.figure(value)


def remarks(row: MeasureRow, part: Part) -> list[str]:
    """Why a row lacks replications, and why the page has another value for its measure."""
    found = []
    if row.lacking:
        cause = "a fit failed" if row.failed else "there was nothing to count"
        if 0 < row.failed < row.lacking:
            cause = f"{row.failed} since a fit failed, and the others had nothing to count"
        found.append(f"{row.lacking} of {row.tried} replications are left out: {cause}")
    if row.is_asked and row.tried < part.findings.reps:
        found.append(f"taken in the first {row.tried} replications only")
    for _, verdict in part.verdicts:
        shown = text.estimate(verdict)
        if verdict.measure == row.name and shown != text.figure(row.value):
            fewer = f" from the first {verdict.reps} replications" * (verdict.reps != row.reps)
            found.append(f"the claim has {shown}{fewer}{', with its cap' * bool(verdict.cap)}")
    return list(dict.fromkeys(found))


def refusals(rows: Sequence[MeasureRow]) -> dict[str, list[str]]:
    """The measures that have no estimate, by the reason."""
    found: dict[str, list[str]] = {}
    for row in rows:
        if row.refusal:
            found.setdefault(row.refusal, []).append(row.name)
    return found


def response(recipe: Recipe) -> str:
    """The distribution of y, to follow "The response was"."""
    family = _FAMILIES.get(recipe.family, recipe.family or "drawn by the design's own function")
    parameters = (
        _PARAMETERS.get(name, name.replace("_", " ") + " {:.4g}").format(value)
        for name, value in recipe.parameters.items()
    )
    return ", with ".join(filter(None, [family, " and ".join(parameters)]))


def signal(terms: Sequence[str]) -> str:
    """The sum of the formulas of a design's effects."""
    return " + ".join(terms).replace(" + -", " - ")
