"""Reading a test's modelsel markers, and catching slips in writing them."""

import ast
import inspect
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pytest

NAME = "modelsel"

_BY_KEYWORD = (
    "pytest takes a marker's lone function or class for the test itself, and the real test "
    "vanishes.\nGive it by keyword: @pytest.mark.modelsel(claim, ..., method={0})."
)


class Marked(NamedTuple):
    """All of a test's markers together: claims add up, and for keywords the closest wins."""

    claims: list[Any]
    keywords: dict[str, Any]


def read(item: pytest.Item) -> Marked | None:
    """The test's markers; None if it has none."""
    found = list(item.iter_markers_with_node(NAME))
    if not found:
        return None
    of_param = getattr(getattr(item, "callspec", None), "marks", [])
    chain = item.listchain()

    def closeness(entry: tuple[Any, pytest.Mark]) -> tuple[int, int]:
        node, mark = entry
        # pytest lists a function's marks before its param's, and a base's before its subclass's.
        if isinstance(node, pytest.Class):
            return -chain.index(node), _depth(mark, node.obj)
        return -chain.index(node), not any(mark is other for other in of_param)

    claims: dict[int, Any] = {}
    keywords: dict[str, Any] = {}
    for _, mark in sorted(found, key=closeness)[::-1]:
        claims.update({id(claim): claim for claim in mark.args})
        keywords.update(mark.kwargs)
    return Marked(list(claims.values()), keywords)


def refuse_misspelt(item: pytest.Item) -> None:
    """Fail a test whose claims stand in some other marker, where nothing would judge them."""
    module = sys.modules.get("pytest_modelsel.measures.claims")
    if module is None:  # then no claim has been made
        return
    for mark in item.iter_markers():
        if mark.name != NAME and any(isinstance(a, module.Claim) for a in mark.args):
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
        isinstance(mark, pytest.Mark) and mark.name == NAME and not mark.args and not mark.kwargs
        for mark in marks
    )
    if bare and not (collector.istestfunction(obj, name) or collector.istestclass(obj, name)):
        raise collector.CollectError(f"modelsel({name}): {_BY_KEYWORD.format(name)}")


def mentioned_in(module: Path) -> bool:
    """Whether a file that could not be collected seems to use the plugin."""
    return module.is_file() and NAME.encode() in module.read_bytes()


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


def _depth(mark: pytest.Mark, cls: type) -> int:
    """How far up the class's bases the mark was put."""
    for depth, base in enumerate(cls.__mro__):
        own = vars(base).get("pytestmark", [])
        if any(getattr(m, "mark", m) is mark for m in (own if isinstance(own, list) else [own])):
            return depth
    return -1
