"""The file in which a test's baselines are stored."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pytest_modelsel.errors import BaselineError
from pytest_modelsel.versions import versions

FOLDER = "modelsel_baselines"
#: Format 2 adds studies of many designs. A file without one is still written in format 1.
VERSION = 2

RESAVE = "Run the test with --modelsel-save on code that you trust, and commit the file."

_FORMAT = "pytest-modelsel baseline"
_PER_LINE = 10
_DIGITS = ".11g"


@dataclass(frozen=True)
class Baseline:
    """A study's saved values on one design. `data` sums up some data sets, to see them change."""

    method: str
    design: str
    fingerprint: str
    seed: int
    reps: int
    data: list[float]
    values: dict[str, list[float]]


def location(module: Path, test: str) -> Path:
    """The file for a test of this module: readable, safe on any system, and the test's alone."""
    return module.parent / FOLDER / module.stem / f"{_readable(test)}-{digest(test)}.json"


def parametrized(module: Path, function: str) -> list[Path]:
    """The files of a test function's parameters."""
    return sorted(location(module, function).parent.glob(f"{_readable(function)}-*.json"))


def _readable(test: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", test).strip("-")[:60]


def digest(content: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def as_stored(value: float) -> float:
    """A value as it comes back from a file."""
    return float(f"{value:{_DIGITS}}")


def dumps(test: str, baselines: Sequence[Sequence[Baseline]]) -> str:
    """The file's text, from each study's baselines."""
    entries = [list(map(_entry, each)) for each in baselines]
    studies = [each[0] if len(each) == 1 else {"designs": each} for each in entries]
    version = VERSION if any("designs" in study for study in studies) else 1
    head = {"format": _FORMAT, "version": version, "test": test, "versions": versions()}
    return json.dumps(head | {"checksum": digest(studies), "studies": studies}, indent=1) + "\n"


def load(path: Path) -> list[list[Baseline]]:
    """Each study's baselines, in the order in which the test uses its studies."""
    damaged = f"Restore it from version control. Or: {RESAVE}"
    try:
        content: Any = json.loads(path.read_bytes())
        version = int(content["version"])
        if version > VERSION:
            raise BaselineError(
                f"The baseline {path} has the newer format {version}, and this release reads "
                f"up to {VERSION}.",
                "Upgrade pytest-modelsel.",
            )
        if content["format"] != _FORMAT or digest(content["studies"]) != content["checksum"]:
            raise BaselineError(f"The baseline {path} is damaged: it fails its checksum.", damaged)
        return [list(map(_baseline, s.get("designs", [s]))) for s in content["studies"]]
    except FileNotFoundError:
        raise BaselineError(f"This test has no baseline: {path} is missing.", RESAVE) from None
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise BaselineError(f"The baseline {path} is damaged: {error!r}.", damaged) from None


def _entry(baseline: Baseline) -> dict[str, Any]:
    return asdict(baseline) | {"values": {name: _lines(v) for name, v in baseline.values.items()}}


def _baseline(entry: dict[str, Any]) -> Baseline:
    values: Any = {name: _numbers(lines) for name, lines in entry["values"].items()}
    return Baseline(**entry | {"values": values})


def _lines(values: list[float]) -> list[str]:
    rows = (values[start : start + _PER_LINE] for start in range(0, len(values), _PER_LINE))
    return [" ".join(f"{value:{_DIGITS}}" for value in row) for row in rows]


def _numbers(lines: list[str]) -> list[float]:
    return [float(word) for line in lines for word in line.split()]
