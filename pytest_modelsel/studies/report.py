"""The answer of `Study.shows`."""

from pytest_modelsel.display import table as claims
from pytest_modelsel.display import text
from pytest_modelsel.records import Record, Verdict


class Report:
    """The verdicts on a set of claims: true only if they all pass, and printed as a table."""

    def __init__(self, record: Record) -> None:
        self.record = record
        #: Whether the outcome was ever asked for. Printing does not count: it cannot fail a test.
        self.looked_at = False

    @property
    def verdicts(self) -> list[Verdict]:
        """A verdict for each claim, in order."""
        self.looked_at = True
        return list(self.record.verdicts)

    def __bool__(self) -> bool:
        self.looked_at = True
        return self.record.passed

    def __str__(self) -> str:
        return "\n".join(text.table(self.record))

    def __repr__(self) -> str:
        return f"<Report: {text.printable('; '.join(self.record.complaints)) or 'passed'}>"

    def _repr_html_(self) -> str:
        return claims.notebook(self.record)
