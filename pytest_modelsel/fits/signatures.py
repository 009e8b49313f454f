"""The names of a function's parameters, which are slow to look up."""

import inspect
from functools import lru_cache
from typing import Any


def parameters(method: Any) -> tuple[str, ...]:
    """The names of a function's parameters, without `self`, `*args` and `**kwargs`."""
    if inspect.ismethod(method):
        return _names(method.__func__)[1:]
    return _names(method) if inspect.isfunction(method) else _names.__wrapped__(method)


@lru_cache(maxsize=128)
def _names(function: Any) -> tuple[str, ...]:
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # a compiled function may not say
        return ()
    return tuple(p.name for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
