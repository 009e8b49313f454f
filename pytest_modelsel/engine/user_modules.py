"""The user's own modules, as against installed ones: which they are, and what they define."""

import inspect
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from glob import glob
from types import CodeType, FunctionType, ModuleType
from typing import Any

_NEVER_THEIRS = os.path.dirname(os.path.dirname(__file__)), sysconfig.get_path("stdlib")
_SCALARS = (bool, int, float, str, type(None))

#: A longer collection is data, which is too slow to compare.
_MOST_ITEMS = 100


def user_modules() -> dict[str, ModuleType]:
    """The imported modules that are neither installed nor part of Python."""
    stores = [folder for folder in sys.path if folder and glob("*.dist-info", root_dir=folder)]
    installed = tuple(os.path.join(folder, "") for folder in (*_NEVER_THEIRS, *stores))
    found = {}
    for name, module in list(sys.modules.items()):
        # A plain look-up would set off modules that load lazily.
        file = inspect.getattr_static(module, "__file__", None)
        if isinstance(file, str) and not file.startswith(installed) and not name.startswith("__"):
            found[name] = module
    return found


def is_test(module: ModuleType) -> bool:
    """Whether this is a test module or a conftest, whose name does not say which file it is."""
    name = module.__name__.rpartition(".")[2]
    by_name = name == "conftest" or name.startswith("test_") or name.endswith("_test")
    return by_name or "@pytest_ar" in vars(module)  # pytest has rewritten its assertions


def forget(spared: Iterable[str]) -> None:
    """Have the user's packages imported afresh, except these and the compiled ones."""
    modules = user_modules()
    compiled = [name for name in modules if not str(modules[name].__file__).endswith(".py")]
    staying = {name.partition(".")[0] for name in (*spared, *compiled)}
    for name, module in modules.items():
        if name.partition(".")[0] not in staying:
            del sys.modules[name]
            parent, _, child = name.rpartition(".")
            siblings = getattr(sys.modules.get(parent), "__dict__", {})
            if siblings.get(child) is module:
                del siblings[child]


def definitions(module: ModuleType) -> dict[str, str]:
    """The constants and the code of a module and its classes, as text that any process shares."""
    if is_test(module):
        return {f"{module.__name__}.__file__": os.path.realpath(str(module.__file__))}
    found = dict(_described(module.__name__, vars(module)))
    for name, value in list(vars(module).items()):
        if issubclass(type(value), type) and value.__module__ == module.__name__:
            found.update(_described(f"{module.__name__}.{name}", vars(value)))
    return found


def changed(module: ModuleType, elsewhere: Mapping[str, str]) -> str | None:
    """The name of something that a freshly imported module defines otherwise than `elsewhere`."""
    for name, text in definitions(module).items():
        # What starts empty is a cache or a log, and fills as the method runs.
        if text != elsewhere.get(name, text) and text not in ("list()", "dict()"):
            return name
    return None


def _described(owner: str, members: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in list(members.items()):
        bookkeeping = name.startswith("__") and type(value) is not FunctionType
        if not bookkeeping and (text := _text(value)) is not None:
            yield f"{owner}.{name}", text


def _text(value: Any, depth: int = 3) -> str | None:
    kind = type(value)
    if kind in _SCALARS:
        return repr(value)
    if kind is FunctionType:
        return f"{_text(value.__code__)} {_text(value.__defaults__)} {_text(value.__kwdefaults__)}"
    if kind is CodeType:
        constants = [_text(constant) for constant in value.co_consts]
        return f"{value.co_qualname} {value.co_code.hex()} {value.co_names} {constants}"
    if kind in (tuple, list, dict) and depth and len(value) <= _MOST_ITEMS:
        items = list(value.items() if kind is dict else value)
        texts = [None if callable(item) else _text(item, depth - 1) for item in items]
        return None if None in texts else f"{kind.__name__}({', '.join(map(str, texts))})"
    if callable(value):
        return str(value.__qualname__ if issubclass(kind, type) else kind.__qualname__)
    return None
