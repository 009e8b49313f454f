"""Keeps what a method prints in one replication, and not in thousands."""

from collections.abc import Sequence
from typing import BinaryIO
from weakref import WeakKeyDictionary

from pytest_modelsel import usage

_LEFT_OUT = b"[the output of other replications is left out]\n"


class Captured:
    """The files in which one test's output is collected.

    Output is cut out after it was written, so that a debugger or compiled code sees no change.
    """

    def __init__(self, files: Sequence[BinaryIO]) -> None:
        self._files = files
        self._shown: tuple[list[int], list[int]] | None = None
        self._shows_failure = self._has_cut = False

    def positions(self) -> list[int]:
        """Where the next output will start."""
        return [file.tell() for file in self._files]

    def trim(self, starts: list[int], failed: bool) -> None:
        """After a replication that printed: keep that if it is the first, or the first to fail."""
        if self._shown is None:
            self._shown, self._shows_failure = (starts, self.positions()), failed
            return
        first, last = self._shown
        follows = last == starts  # the test itself has printed nothing in between
        if self._shows_failure or not failed:
            self._cut(starts, self.positions())
        elif follows:
            self._cut(first, last)
            self._has_cut = False
        if not self._has_cut:
            self._files[0].write(_LEFT_OUT)
        self._has_cut, self._shows_failure = True, self._shows_failure or failed
        if follows:
            self._shown = first, self.positions()

    def _cut(self, starts: list[int], ends: list[int]) -> None:
        for file, start, end in zip(self._files, starts, ends, strict=True):
            if start < end:  # a debugger empties the file
                file.seek(end)
                rest = file.read()
                file.seek(start)
                file.truncate()
                file.write(rest)


_of_test: WeakKeyDictionary[usage.Usage, Captured] = WeakKeyDictionary()


def captured() -> Captured | None:
    """The running test's output. None if no runner collects it, and so all of it is wanted."""
    if not (usage.active and (test := usage.active[-1]).output):
        return None
    if test not in _of_test:
        _of_test[test] = Captured(test.output)
    return _of_test[test]
