"""The files of the cache: one line of JSON for each entry, behind its checksum.

Lines are only ever appended, each in one write. So two runs can share a file, and a kill or a
damaged line loses one entry.
"""

import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

#: The most bytes in a folder, and in one of its files.
FOLDER_LIMIT = 500_000_000
FILE_LIMIT = 100_000_000

_OURS = re.compile(r"([0-9a-f]{24}-){4}[0-9a-f]{24}\.jsonl")


def read(file: Path) -> Iterator[dict[str, Any] | None]:
    """Each entry; None for one that is damaged."""
    with suppress(FileNotFoundError), file.open("rb") as lines:
        for line in filter(None, map(bytes.strip, lines)):
            checksum, _, text = line.partition(b" ")
            yield json.loads(text) if checksum == _checksum(file, text) else None
        with suppress(OSError):
            os.utime(file)  # what was used last is removed last


def append(file: Path, entry: dict[str, Any]) -> bool:
    """Returns False, and writes nothing, if the file is full."""
    text = json.dumps(entry, separators=(",", ":")).encode()
    # The line starts with its own newline, since the one before may have been cut short.
    line = b"\n%s %s" % (_checksum(file, text), text)
    with file.open("ab", buffering=0) as out:
        return out.tell() + len(line) <= FILE_LIMIT and bool(out.write(line))


def remove(folder: Path, pattern: str) -> None:
    """Remove those of our files that match."""
    for file in _files(folder, pattern):
        file.unlink(missing_ok=True)


def prune(folder: Path) -> None:
    """Remove the files that have gone unused the longest, until a full one would fit."""
    found = []
    for file in _files(folder, "*"):
        with suppress(FileNotFoundError):  # another run was first
            found.append((file.stat().st_mtime, file.stat().st_size, file))
    total = 0
    for _, size, file in sorted(found, reverse=True):
        total += max(size, 4096)
        if total > FOLDER_LIMIT - FILE_LIMIT:
            file.unlink(missing_ok=True)


def _files(folder: Path, pattern: str) -> list[Path]:
    return [file for file in folder.glob(pattern) if _OURS.fullmatch(file.name)]


def _checksum(file: Path, text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text, zlib.crc32(file.name.encode()))
