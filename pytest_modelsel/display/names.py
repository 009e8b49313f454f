"""Names that fit their place."""

from collections.abc import Iterable
from itertools import takewhile

from pytest_modelsel.display.text import printable

#: The characters that are kept before the place where two names differ.
_CONTEXT = 4


def short(text: str, most: int = 28) -> str:
    """A name of at most so many characters."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def distinct(names: Iterable[str], most: int = 28) -> dict[str, str]:
    """For each name a short one, which is no other's."""
    shown = {name: short(name, most) for name in names}
    for alike in _alike(shown):
        common = takewhile(lambda characters: len(set(characters)) == 1, zip(*alike, strict=False))
        start = max(len(list(common)) - _CONTEXT, most // 3)
        for name in alike:
            head, rest = printable(name[: most // 3]), printable(name[start:])
            room = max(most - len(head) - 1, 2 * _CONTEXT)
            shown[name] = f"{head}…{rest if len(rest) <= room else rest[: room - 1] + '…'}"
    for alike in _alike(shown):
        for number, name in enumerate(alike, start=1):
            shown[name] = f"{short(shown[name], most - 4)} #{number}"
    return shown


def _alike(shown: dict[str, str]) -> list[list[str]]:
    by_text: dict[str, list[str]] = {}
    for name, text in shown.items():
        by_text.setdefault(text, []).append(name)
    return [names for names in by_text.values() if len(names) > 1]
