"""The conditions under which replications give the same results anywhere."""

import sys
import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

from pytest_modelsel.errors import ReferenceMethodWarning
from pytest_modelsel.fits.seeding import globals_restored

T = TypeVar("T")


class Control:
    """Lasts for one run of replications, and holds what must end with it."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._modules = stack, 0
        self._held: dict[Hashable, Any] = {}

    def held(self, key: Hashable, make: Callable[[], AbstractContextManager[T]]) -> T:
        """What is held under this key; it is made and entered when first asked for."""
        if key not in self._held:
            self._held[key] = self._stack.enter_context(make())
        return cast(T, self._held[key])

    def renew(self) -> None:
        """Call before each replication, to hold even newly loaded libraries to one thread."""
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            self._stack.enter_context(_libraries(self._modules).limit(limits=1))


@contextmanager
def controlled() -> Iterator[Control]:
    """One thread, and global generators that are put back afterwards.

    The user's warning filters hold, except that a warning which would be shown once is counted
    every time.
    """
    with globals_restored(), warnings.catch_warnings(), ExitStack() as stack:
        filters: Any = warnings.filters
        filters[:] = [(a if a in ("error", "ignore") else "always", *rest) for a, *rest in filters]
        warnings.simplefilter("always", append=True)
        warnings.simplefilter("always", ReferenceMethodWarning)
        yield Control(stack)


@lru_cache(maxsize=1)
def _libraries(modules: int) -> Any:
    """Finding the libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()
