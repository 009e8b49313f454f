"""Claims that were thrown away, and failed reports that nobody looked at."""

from collections.abc import Sequence
from typing import Any

from pytest_modelsel.usage import Usage


def discarded(usage: Usage) -> str | None:
    """The message for claims that were made and thrown away, if there are any."""
    if not usage.discarded:
        return None
    return "\n".join(
        [
            "A claim was made and then thrown away, so nothing judged it:",
            *(f"  {claim}" for claim in usage.discarded),
            "Write `assert study.shows(claim)`, or `@pytest.mark.modelsel(claim, ...)` with its @.",
        ]
    )


def require_heeded(reports: Sequence[Any]) -> None:
    """Fail for a report that did not pass and was never looked at."""
    if missed := [report for report in reports if not (report.looked_at or report.record.passed)]:
        from pytest_modelsel.plugin.failure import failure

        cause = "A report did not pass, and the test never looked at it."
        tables = (f"At {report.made_at}:\n{report}" for report in missed)
        lines = [cause, "Write: assert study.shows(...)", *tables]
        raise failure("\n".join(lines), [report.record for report in missed])
