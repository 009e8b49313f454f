"""Keeps Dask's threads away from the global generator, which is seeded for the method alone."""

import importlib.util
import random
import sys
from functools import cache
from typing import Any


def divert_dask() -> None:
    """Give Dask a `random` of its own.

    Its event loop draws whenever it picks a peer or sizes a result. In the midst of a
    replication, on a worker or beside a client, that would shift the method's numbers.
    """
    if "distributed" not in sys.modules:
        return
    for name, module in list(sys.modules.items()):
        if module and name.startswith(("distributed.", "dask.sizeof", "tornado.ioloop")):
            for key, value in list(vars(module).items()):
                if value is random:
                    setattr(module, key, _twin())
                elif key in random.__all__ and value is getattr(random, key):
                    setattr(module, key, getattr(_twin(), key))


@cache
def _twin() -> Any:
    spec: Any = random.__spec__
    twin = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(twin)
    return twin
