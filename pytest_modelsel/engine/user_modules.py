"""The user's own modules, as against those of Python and of installed packages."""

import os
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import ModuleType

_NEVER_THEIRS = Path(__file__).parents[1], Path(sysconfig.get_path("stdlib"))


@cache
def is_users(file: str) -> bool:
    """Whether this file can change while every installed version stays the same."""
    path = Path(file)
    installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    return not (installed or file.startswith("<frozen ") or _is_never_theirs(path))


def file_of(module: object) -> str:
    """A module's file, if it has one, found without setting off a module that loads lazily."""
    if not issubclass(type(module), ModuleType):
        return ""
    return str(object.__getattribute__(module, "__dict__").get("__file__") or "")


def user_modules() -> dict[str, ModuleType]:
    """Those that have been imported."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if (file := file_of(module)) and is_users(file) and not name.startswith("__")
    }


def is_test(module: ModuleType) -> bool:
    """Whether this is a test module or a conftest, whose name does not say which file it is."""
    is_rewritten = "@pytest_ar" in vars(module)  # as pytest does to assertions
    return is_rewritten or is_test_name(module.__name__.rpartition(".")[2])


def is_test_name(name: str) -> bool:
    """Whether pytest would by default collect a module of this name, or take it as a conftest."""
    return name == "conftest" or name.startswith("test_") or name.endswith("_test")


def editions() -> dict[str, tuple[str, float]]:
    """The file of each imported module of the user's, and when it was last written."""
    files = {name: file_of(module) for name, module in user_modules().items()}
    return {name: (f, os.path.getmtime(f)) for name, f in files.items() if os.path.exists(f)}


def _is_never_theirs(path: Path) -> bool:
    return any(map(path.is_relative_to, _NEVER_THEIRS))
