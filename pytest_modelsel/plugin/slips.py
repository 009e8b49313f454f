"""Slips that would leave a claim unjudged: in a marker, a claim thrown away, a report ignored."""

import ast
import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from pytest_modelsel.usage import MARKER, Usage

_BY_KEYWORD = (
    "pytest takes a marker's lone function or class for the test itself, and the real test "
    "vanishes.\nGive it by keyword: @pytest.mark.modelsel(claim, ..., method={0})."
)


def refuse_misspelt(item: pytest.Item) -> None:
    """Fail a test whose claims stand in some other marker, where nothing would judge them."""
    module = sys.modules.get("pytest_modelsel.measures.claims")
    if module is None:  # then no claim has been made
        return
    for mark in item.iter_markers():
        if mark.name != MARKER and any(isinstance(a, module.Claim) for a in mark.args):
            pytest.fail(
                f"The marker {mark.name!r} holds claims, and only modelsel judges them.\n"
                "Write @pytest.mark.modelsel(...).",
                pytrace=False,
            )


def refuse_async(item: pytest.Item) -> None:
    """Fail a marked test whose body the plugin cannot be sure has run."""
    body: Any = getattr(item, "obj", None)
    function = inspect.unwrap(body)
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        pytest.fail(
            "The modelsel marker does not work on an async test.\nWrite it with a plain def.",
            pytrace=False,
        )


def refuse_swallowed(collector: Any, name: str, obj: object) -> None:
    """Stop collection at a method that was given to the marker as its only argument."""
    if not (inspect.isfunction(obj) or inspect.isclass(obj)):
        return
    marks = vars(obj).get("pytestmark")
    bare = isinstance(marks, list) and any(
        isinstance(mark, pytest.Mark) and mark.name == MARKER and not mark.args and not mark.kwargs
        for mark in marks
    )
    if bare and not (collector.istestfunction(obj, name) or collector.istestclass(obj, name)):
        raise collector.CollectError(f"modelsel({name}): {_BY_KEYWORD.format(name)}")


def mentioned_in(module: Path) -> bool:
    """Whether a file that could not be collected seems to use the plugin."""
    return module.is_file() and MARKER.encode() in module.read_bytes()


def explain_swallowed(module: Path) -> str | None:
    """Why a module may have failed to import: a marker that called the method on the test."""
    try:
        tree = ast.parse(module.read_bytes())
    except (SyntaxError, OSError):
        return None
    for node in ast.walk(tree):
        match node:
            case ast.Call(
                func=ast.Attribute(attr="modelsel"),
                args=[ast.Name() | ast.Attribute() as lone],
                keywords=[],
            ):
                method = ast.unparse(lone)
                return f"If {method} is the method under test: {_BY_KEYWORD.format(method)}"
    return None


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
