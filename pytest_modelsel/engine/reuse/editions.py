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
            for part in asked:
                if _digest(part) != self._digests[part]:
                    self._digests[part] = None

    def of(self, part: Hashable) -> int:
        """How often it has changed, up to the start of the latest question that involved it."""
        is_followed = self._digests.get(part, "") is not None
        if is_followed and self._asked is not None and part not in self._asked:
            now = _digest(part)
            if self._digests.get(part, now) != now:
                self._changes[part] += 1
            self._digests[part] = now
            self._asked.add(part)
        return self._changes[part]


def _digest(part: object) -> str:
    with warnings.catch_warnings(action="ignore"):  # some objects warn when they are taken apart
        return fingerprint(part).digest
