"""Reading a test's modelsel markers."""

from typing import Any, NamedTuple

import pytest

from pytest_modelsel.usage import MARKER


class Marked(NamedTuple):
    """All of a test's markers together: claims add up, and for keywords the closest wins."""

    claims: list[Any]
    keywords: dict[str, Any]


def read(item: pytest.Item) -> Marked | None:
    """The test's markers; None if it has none."""
    found = list(item.iter_markers_with_node(MARKER))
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


def _depth(mark: pytest.Mark, cls: type) -> int:
    """How far up the class's bases the mark was put."""
    for depth, base in enumerate(cls.__mro__):
        own = vars(base).get("pytestmark", [])
        if any(getattr(m, "mark", m) is mark for m in (own if isinstance(own, list) else [own])):
            return depth
    return -1
