"""A run as the versioned JSON report."""

import json
import math
import textwrap
from dataclasses import asdict
from typing import Any
from weakref import WeakKeyDictionary

from pytest_modelsel.records import Drift, Estimated, Record, Run, Verdict
from pytest_modelsel.versions import versions

VERSION = 1

#: The report is written again after each test, so each study's text is made once.
_TEXTS: WeakKeyDictionary[Record, str] = WeakKeyDictionary()


def json_report(run: Run) -> str:
    """The report's text. It holds no times, so that equal runs give equal files."""
    head = {
        "format": "pytest-modelsel report",
        "version": VERSION,
        "versions": versions(),
        "finished": run.finished,
        "failed_tests": [asdict(failure) for failure in run.failures],
    }
    opening = json.dumps(head, indent=1).removesuffix("\n}")
    studies = ",\n".join(map(_text, run.records))
    return f'{opening},\n "studies": [\n{studies}\n ]\n}}\n'


def _text(record: Record) -> str:
    if record not in _TEXTS:
        _TEXTS[record] = textwrap.indent(
            json.dumps(_study(record), indent=1, allow_nan=False), "  "
        )
    return _TEXTS[record]


def _study(record: Record) -> dict[str, Any]:
    plain = ("test", "method", "design", "seed", "risk", "rule", "replications")
    return {name: getattr(record, name) for name in plain} | {
        "passed": record.passed if record.verdicts else None,
        "verdicts": [_row(verdict) for verdict in record.verdicts],
        "drifts": [_row(drift) for drift in record.drifts],
        "notes": record.notes,
        "suggestions": record.suggestions,
        "estimates": [_row(estimated) for estimated in record.estimates],
    }


def _row(row: Verdict | Drift | Estimated) -> dict[str, Any]:
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in asdict(row).items()
        if name != "trace"
    }
