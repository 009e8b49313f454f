"""The files on which a replication depends: those that it reads, and those of installed code."""

import hashlib
import os
import re
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pytest_modelsel.engine.user_modules import file_of, is_test_name, is_users

_SYSTEM = ("/proc/", "/sys/", "/dev/")

_LIKE_A_PATH = re.compile(r".{0,500}(\.[A-Za-z]\w*|[/\\][\w -]+)")

#: For each `opened()` in force: the files opened, and whether each was ever opened for writing.
_watches: list[dict[str, bool]] = []

#: Each file opened under any of them, which a cached function need not open again.
_ever_opened: set[str] = set()


def digest_of(file: str) -> str:
    """A digest of a file's contents; empty if there is no such file."""
    try:
        found = os.stat(file)
        if not stat.S_ISREG(found.st_mode):
            return ""
        return _digest(os.path.abspath(file), found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=4096)
def _digest(file: str, *edition: int) -> str:
    with open(file, "rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:24]


def installed() -> list[object]:
    """Stands for this Python, this package, and the version and build of each installed one."""
    records = [
        (package.name, [digest_of(str(package / name)) for name in ("METADATA", "RECORD")])
        for folder in dict.fromkeys(sys.path)
        for package in Path(folder).glob("*.*-info")
    ]
    return [sys.version, sys.platform, _own_source(), sorted(records)]


def source_of(package: str) -> list[str]:
    """A digest of each module of an imported package, apart from its tests."""
    found = (file for folder in sys.modules[package].__path__ for file in Path(folder).rglob("*"))
    modules = (
        f for f in found if f.suffix in (".py", ".so", ".pyd", ".R") and not is_test_name(f.stem)
    )
    return [digest_of(str(file)) for file in sorted(modules)]


@cache
def _own_source() -> list[str]:
    return source_of("pytest_modelsel")


def named(texts: Collection[str], folders: Iterable[str]) -> list[str]:
    """The data files that these texts name, from here or from one of the folders.

    They may be read where `opened` cannot see: earlier, on a worker, or by compiled code.
    """
    names = list(filter(_LIKE_A_PATH.fullmatch, texts))
    starts = {"", *folders, *filter(os.path.isdir, names)}  # "" leaves a relative name as it is
    found = {os.path.join(start, name) for start in starts for name in names}
    found |= {file for file in _ever_opened if os.path.basename(file) in texts}
    return sorted(file for file in found if os.path.isfile(file) and _is_data(file))


@contextmanager
def opened(files: dict[str, bool]) -> Iterator[None]:
    """Note each data file that Python opens meanwhile, and whether it was ever written."""
    _start_listening()
    _watches.append(files)
    try:
        yield
    finally:
        _watches.pop()


def only_read(files: dict[str, bool]) -> list[str]:
    """Those of the files noted by `opened` that were not written, under any of their names."""
    written = {os.path.abspath(file) for file, is_written in files.items() if is_written}
    return [file for file in files if os.path.abspath(file) not in written]


@cache
def _start_listening() -> None:
    sys.addaudithook(_listen)  # Python cannot remove it again


def _listen(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _watches and not isinstance(arguments[0], int):
        # The mode "r+" is no sign of writing: it is the default of np.memmap, for one.
        file, written = os.fsdecode(arguments[0]), bool(arguments[2] & (os.O_WRONLY | os.O_CREAT))
        if _is_data(file):
            _ever_opened.add(os.path.abspath(file))
            for files in _watches:
                files[file] = written or files.get(file, False)


def _is_data(file: str) -> bool:
    """The user's modules are followed in another way, which is blind to a limit or a comment."""
    if not is_users(file) or file.startswith(_SYSTEM) or "__pycache__" in file:
        return False
    return not file.endswith(".py") or file not in map(file_of, list(sys.modules.values()))
