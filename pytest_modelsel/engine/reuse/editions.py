"""Telling whether the user has changed a method or a measure between two questions."""

import warnings
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from pytest_modelsel.engine.reuse.fingerprint import fingerprint


class Editions:
    """Counts the changes to the code and values that each part of a study reaches.

    A part that changes them by itself, as one that counts its calls does, is not followed.
    """

    def __init__(self) -> None:
        self._changes: Counter[Hashable] = Counter()
        #: None for a part that is not followed.
        self._digests: dict[Hashable, str | None] = {}
        self._asked: set[Hashable] | None = None

    @contextmanager
    def question(self) -> Iterator[None]:
        """The time during which only the parts themselves can change anything."""
        if self._asked is not None:
            yield
            return
        self._asked = asked = set[Hashable]()
        try:
            yield
        finally:
            self._asked = None
            self._digests.update({p: None for p in asked if _digest(p) != self._digests[p]})

    def of(self, part: Hashable) -> int:
        """How often it has changed, up to the start of the latest question that involved it."""
        if self._asked is not None and part not in self._asked and self._digests.get(part, True):
            now = _digest(part)
            self._changes[part] += self._digests.get(part, now) != now
            self._digests[part] = now
            self._asked.add(part)
        return self._changes[part]


def _digest(part: object) -> str:
    with warnings.catch_warnings(action="ignore"):  # some objects warn when they are taken apart
        return fingerprint(part).digest
