"""The settings of the test process that can change what a method does."""

import os
import sys
import uuid
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

#: No other process has this name, on any machine.
THIS_PROCESS = uuid.uuid4().hex


class ProcessState:
    """The settings as they are now, in a form that another process can take on."""

    def __init__(self) -> None:
        self.process, self.name = THIS_PROCESS, uuid.uuid4().hex
        self.path, self.directory, self.numpy = list(sys.path), os.getcwd(), np.geterr()
        self.sklearn = sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else {}
        # By name, or each worker would import every package that has ever set a filter.
        self.filters = [
            (action, text, _name(kind), *rest)
            for action, text, kinds, *rest in warnings.filters
            for kind in (kinds if isinstance(kinds, tuple) else (kinds,))
        ]

    def essentials(self) -> object:
        """What of this can change a value, and does not depend on what has been imported."""
        options = {
            name: value
            for name in ("assume_finite", "transform_output", "enable_metadata_routing")
            if (value := self.sklearn.get(name, False)) not in (False, "default")
        }
        errors = [i for i, (action, *_) in enumerate(self.filters) if action == "error"]
        return self.numpy, options, self.filters[: max(errors, default=-1) + 1]

    @contextmanager
    def paths(self) -> Iterator[None]:
        """Find modules and files where the test process does, if this machine has them."""
        own, sys.path = sys.path, list(dict.fromkeys([*self.path, *sys.path]))
        try:
            with chdir(self.directory if os.path.isdir(self.directory) else "."):
                yield
        finally:
            sys.path = own

    @contextmanager
    def options(self) -> Iterator[None]:
        """Take on the warning filters, and NumPy's and scikit-learn's options."""
        with warnings.catch_warnings(), np.errstate(**self.numpy), ExitStack() as stack:
            warnings.resetwarnings()
            filters: Any = warnings.filters
            filters += [(a, text, _category(name), *rest) for a, text, name, *rest in self.filters]
            if sklearn := sys.modules.get("sklearn"):
                stack.enter_context(sklearn.config_context(**self.sklearn))
            yield


class _ByName(type):
    def __subclasscheck__(cls, other: type) -> bool:
        return any(_name(base) == cls.__name__ for base in other.__mro__)


@lru_cache
def _category(name: str) -> type:
    """A category for a warning filter, which matches as the class of this name would."""
    return _ByName(name, (Warning,), {})


def _name(kind: type) -> str:
    return kind.__name__ if isinstance(kind, _ByName) else f"{kind.__module__}.{kind.__qualname__}"
