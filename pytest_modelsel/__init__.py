"""Test variable- and function-selection methods on simulations with a known truth.

The public names load on first use, since pytest imports this package in every run.
"""

from functools import cache
from typing import Any


@cache
def _attached() -> Any:
    import lazy_loader  # even reading the list of names would slow a short run

    return lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    load, _, names = _attached()
    return names if name == "__all__" else load(name)


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
