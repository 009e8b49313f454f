"""What travels between the test process and a worker, and how it is packed."""

import io
import marshal
import math
import os
import pickle
import sys
import traceback
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from queue import SimpleQueue
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from pytest_modelsel.engine.replication import Task, Warned
from pytest_modelsel.engine.user_modules import definitions, is_test, user_modules
from pytest_modelsel.measures.scoring import Fact

_IMPORT = uuid.uuid4().hex

#: A replication's number, and the positions of the facts to note among those of its parcel.
Order = tuple[int, tuple[int, ...]]


class Parcel(NamedTuple):
    """A task, for one `sitting`: a run of replications in which the user's code stays as it is."""

    sender: str
    sitting: str
    name: str
    contents: bytes


class Noted(NamedTuple):
    """A replication that ran. Its facts are known by position, since a function has no twin."""

    values: list[Any]
    warnings: tuple[Warned, ...]
    remarks: tuple[str, ...]
    seconds: float


class Raised(NamedTuple):
    """What a replication let through, such as pytest's skip; as text too, in case it is lost."""

    pickled: bytes
    traceback: str


class Refused(NamedTuple):
    """Why a worker cannot run a task as the test process would."""

    reason: str


class Died(NamedTuple):
    """The end of a worker. Unless it is `exact`, any replication under way may be the cause."""

    how: str
    exact: bool


@dataclass(eq=False)
class Chunk:
    """Replications for one worker, which replies to each in turn until one does not run."""

    parcel: Parcel
    orders: list[Order]
    replies: SimpleQueue[bytes] = field(default_factory=SimpleQueue)
    #: Once it is not wanted, the time on the monotonic clock by which its worker must be free.
    deadline: float = math.inf


@dataclass(frozen=True)
class Conditions:
    """The state of the test process that a worker takes on."""

    path: list[str]
    directory: str
    environment: dict[str, str] | None
    filters: list[tuple[Any, ...]]
    numpy_errors: Any
    sklearn_config: dict[str, Any]
    definitions: dict[str, dict[str, str]]


def this_process() -> str:
    """A name that no other process has, on any machine."""
    return f"{_IMPORT}-{os.getpid()}"


def pack(
    task: Task, facts: Sequence[Fact], sitting: str, environment: dict[str, str] | None
) -> Parcel:
    """Pack a task with its conditions, which a worker must take on before it unpickles the task."""
    modules = user_modules()
    with _by_value(filter(is_test, modules.values())), warnings.catch_warnings(action="ignore"):
        work = _dumps(_TaskPickler, (task, tuple(facts)))
    sklearn = sys.modules.get("sklearn")
    conditions = Conditions(
        list(sys.path),
        os.getcwd(),
        environment,
        # By name, or each worker would import every package that has ever set a filter.
        [
            (action, text, _name(kind), *rest)
            for action, text, kinds, *rest in warnings.filters
            for kind in (kinds if isinstance(kinds, tuple) else (kinds,))
        ],
        np.geterr(),
        sklearn.get_config() if sklearn else {},
        {name: definitions(module) for name, module in modules.items()},
    )
    return Parcel(this_process(), sitting, uuid.uuid4().hex, pickle.dumps((conditions, work)))


def reply(outcome: Noted | Raised | Refused | Died) -> bytes:
    """Pack the outcome of one replication."""
    return _dumps(_ReplyPickler, outcome)


def raised(error: BaseException) -> Raised:
    """Pack an exception."""
    text = "".join(traceback.format_exception(error))
    try:
        return Raised(_dumps(_ReplyPickler, error), text)
    except Exception:
        return Raised(b"", text)


def warning_named(name: str) -> type:
    """A category for a warning filter, which matches as the class of this name would."""
    return _ByName(name, (Warning,), {})


class _ByName(type):
    def __subclasscheck__(cls, other: type) -> bool:
        return any(_name(base) == cls.__name__ for base in other.__mro__)


class _TaskPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if type(value) is CodeType:  # cloudpickle may drop the file's name, which tracebacks need
            return marshal.loads, (marshal.dumps(value),)
        # Left alone, a cached function goes by reference even where its module goes by value.
        if type(value) is _CACHED:
            home = sys.modules.get(value.__module__)
            if home is None or home.__name__ == "__main__" or is_test(home):
                return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


class _ReplyPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # pytest's outcomes claim a module in which they cannot be found.
        if isinstance(value, type) and issubclass(value, BaseException):
            return _exception_named, (_name(value),)
        return NotImplemented


def _dumps(pickler: Any, value: object) -> bytes:
    file = io.BytesIO()
    pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)
    return file.getvalue()


@contextmanager
def _by_value(modules: Iterator[Any]) -> Iterator[None]:
    with ExitStack() as stack:
        for module in modules:
            name = module.__name__
            if name in sys.modules and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


_CACHED = type(_cached(len, {}))


def _name(kind: type) -> str:
    return kind.__name__ if isinstance(kind, _ByName) else f"{kind.__module__}.{kind.__qualname__}"


def _exception_named(name: str) -> type[BaseException]:
    """This process's class of that name; the newest, if a module was loaded more than once."""
    kinds = [BaseException]
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    return {_name(kind): kind for kind in kinds if not isinstance(kind, _ByName)}[name]
