"""The command that reruns one test, in words that bash, cmd.exe and PowerShell all read alike."""

import re
import zlib
from pathlib import Path

import pytest

#: What some shell acts on even between double quotes, which PowerShell may drop for a .bat file.
_LIVE = re.compile('["$`\\\\!%<>&|^\u201c\u201d\u201e\x00-\x1f]')


def name_in_file(item: pytest.Item) -> str:
    """The test's id within its file, without the group that xdist may append."""
    chain = item.listchain()
    file = next(k for k, node in enumerate(chain) if isinstance(node, pytest.File))
    return "::".join(node.name for node in chain[file + 1 :])


def key(item: pytest.Item) -> str:
    """What `--modelsel-test` knows a test by."""
    name = f"{item.path.name}::{name_in_file(item)}"
    return f"{zlib.crc32(name.encode(errors='backslashreplace')):08x}"


def rerun(item: pytest.Item) -> str:
    """The command. If no quoting of the id is safe everywhere, it names the test by its key."""
    path, here = item.path, item.config.invocation_params.dir
    path = path.relative_to(here) if path.is_relative_to(here) else path
    target = f"{path.as_posix()}::{name_in_file(item)}"
    if not _LIVE.search(target):
        return f'pytest "{target}"'
    safe = next(p for p in (path, *path.parents, Path()) if not _LIVE.search(p.as_posix()))
    return f'pytest "{safe.as_posix()}" --modelsel-test={key(item)}'
