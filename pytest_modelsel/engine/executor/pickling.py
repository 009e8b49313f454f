"""Pickling the user's objects for a worker."""

import io
import marshal
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from pytest_modelsel.engine.executor.chunks import CannotTravel
from pytest_modelsel.engine.user_modules import is_test

CACHED_FUNCTION = type(lru_cache(len))


def dumps(value: object, copied: Sequence[ModuleType]) -> tuple[bytes, list[type]]:
    """Two pickles: of the value, and of the classes in it, which are returned too.

    What these modules define is copied, since a worker cannot import it.
    """
    with ExitStack() as stack, warnings.catch_warnings(action="ignore"), io.BytesIO() as file:
        for module in copied:
            name = module.__name__
            if name in sys.modules and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        pickler = _Pickler(file)
        classes: list[type] = []
        pickler.classes = classes
        try:
            pickler.dump(value)
            pickler.dump(list(classes))
        except Exception as error:
            raise CannotTravel(f"it cannot be pickled ({type(error).__name__}: {error})") from None
        return file.getvalue(), classes


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type):
            self.classes.append(value)
        if type(value) is CodeType:  # cloudpickle may drop the file's name, which tracebacks need
            return marshal.loads, (marshal.dumps(value),)
        # Left alone, a cached function goes by reference even where its module is copied.
        if type(value) is CACHED_FUNCTION:
            home = sys.modules.get(value.__module__)
            if home is None or home.__name__ == "__main__" or is_test(home):
                return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
