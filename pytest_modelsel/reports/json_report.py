"""Records as the versioned JSON report."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pytest_modelsel.records import Drift, Record, Verdict
from pytest_modelsel.versions import versions

VERSION = 1


def json_report(records: Sequence[Record]) -> str:
    """The report's text. It holds no times, so that equal runs give equal files."""
    report = {
        "format": "pytest-modelsel report",
        "version": VERSION,
        "versions": versions(),
        "studies": [_study(record) for record in records],
    }
    return json.dumps(report, indent=1, allow_nan=False) + "\n"


def _study(record: Record) -> dict[str, Any]:
    plain = ("test", "method", "design", "seed", "risk", "rule", "replications")
    return {name: getattr(record, name) for name in plain} | {
        "passed": record.passed if record.verdicts else None,
        "verdicts": [_row(verdict) for verdict in record.verdicts],
        "drifts": [_row(drift) for drift in record.drifts],
        "notes": record.notes,
        "suggestions": record.suggestions,
    }


def _row(row: Verdict | Drift) -> dict[str, Any]:
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in asdict(row).items()
        if name != "trace"
    }
