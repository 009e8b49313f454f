"""The answer of `Study.shows`."""

from pytest_modelsel import usage
from pytest_modelsel.display import table, text
from pytest_modelsel.records import Record, Verdict


class Report:
    """The verdicts on a set of claims: true only if they all pass, and printed as a table.

    Under pytest, a report that did not pass fails its test unless its truth or its `verdicts`
    was asked for. Printing it does not count.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> report = ms.Study(lambda X, y: ["x1"], ms.designs.davey(50)).shows(ms.type2 <= 0.2)
    >>> bool(report), report
    (False, <Report: type2 <= 0.2: FAIL>)
    """

    def __init__(self, record: Record) -> None:
        self.record = record
        self.looked_at = False
        self.made_at = usage.caller()
        usage.current().reports.append(self)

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
        return table.notebook(self.record)
