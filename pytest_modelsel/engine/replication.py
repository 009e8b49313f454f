"""Running one replication, and noting facts about its fit."""

import re
import sys
import traceback
import warnings
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import (
    MethodError,
    ModelselError,
    ReferenceMethodWarning,
    UnanswerableError,
    interrupts,
)
from pytest_modelsel.fits.method import Method
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.fits.seeding import globals_restored
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.shapes import Curve

_OUR_FRAMES = tuple(
    str(Path(__file__).parents[1] / package)
    for package in ("engine", "studies", "fits", "measures")
)
_NUMBERS = re.compile(r"[-+]?\d[\d.]*(e[-+]?\d+)?")

T = TypeVar("T")


class StoredError(NamedTuple):
    """An error as text, which stands in for a fact until some claim needs that fact."""

    kind: type[ModelselError]
    cause: str
    remedy: str
    traceback: str

    def error(self, subject: str = "This measure") -> ModelselError:
        """The error again, with its traceback as text. `subject` is what needed the fact."""
        cause = f"{self.cause}\n{self.traceback}".rstrip()
        if issubclass(self.kind, UnanswerableError):
            return self.kind(cause, self.remedy, subject)
        return self.kind(cause, self.remedy)

    def reason(self, subject: str) -> str:
        """The error's cause, without its traceback."""
        return self._replace(traceback="").error(subject).cause


class Warned(NamedTuple):
    """One warning of the method's. Those that differ only in their figures are of one `kind`."""

    kind: str
    text: str


@dataclass(slots=True)
class Replication:
    """What is kept of one replication: the value of each fact asked for, or a `StoredError`."""

    facts: dict[Fact, Any]
    warnings: tuple[Warned, ...] = ()
    remarks: tuple[str, ...] = ()

    def failed(self) -> bool:
        """Whether the method raised, or gave something that is not a number."""
        return any(type(v) is StoredError and v.kind is MethodError for v in self.facts.values())

    def renamed(self, names: Any) -> "Replication":
        """The same, with each fact's value under ``names[fact]``."""
        facts = {
            names[k]: shared(v) if type(v) is StoredError else v for k, v in self.facts.items()
        }
        return Replication(facts, tuple(map(shared, self.warnings)), shared(self.remarks))

    def agrees_with(self, other: "Replication") -> bool:
        """Whether each value is the same to the last bit, with the same kinds of warning."""
        try:
            np.testing.assert_equal(_comparable(self.facts), _comparable(other.facts))
        except AssertionError:
            return False
        return [w.kind for w in self.warnings] == [w.kind for w in other.warnings]


@dataclass(frozen=True, eq=False)
class Task:
    """All that determines the replications of one method."""

    method: Method
    design: Design
    seed: int

    def draw(self, replication: int) -> Dataset:
        """The data set of one replication."""
        return self.design.draw(self.seed, replication)

    def fit(self, replication: int) -> tuple[Dataset, ReadFit]:
        """Run one replication, and let whatever the method raises through."""
        data = self.draw(replication)
        return data, self.method.read(self.method.call(data), data)

    def run(self, replication: int, facts: Sequence[Fact]) -> Replication:
        """Run one replication inside `controlled()`, and note these facts."""
        return self.run_on(self.draw(replication), facts)

    def run_on(self, data: Dataset, facts: Sequence[Fact]) -> Replication:
        """`run`, for a data set that has been drawn."""
        fit, failure, caught, _ = self.method.attempt(data)
        if fit is None:
            assert failure is not None
            return Replication(dict.fromkeys(facts, self._unread(failure)), _warned(caught))
        found = {}
        # Whatever warns from here on was caused by reading the fit, and is not the method's.
        with warnings.catch_warnings(action="ignore"):
            for fact in facts:
                try:
                    found[fact] = fact.compute(fit, data, *fact.args)
                except Exception as error:
                    found[fact] = self._unread(error)
        return Replication(found, _warned(caught), tuple(fit.remarks()))

    def _unread(self, error: Exception) -> StoredError:
        problem = self.method.unreadable(error)
        return _stored(problem, problem.__cause__)


#: For tasks with one design and one seed, the facts to note about each one's fit.
Request = Mapping[Task, Sequence[Fact]]


def run_together(replication: int, request: Request) -> dict[Task, Replication]:
    """Run each task on one draw, in this process."""
    if len(request) == 1:
        return {task: task.run(replication, facts) for task, facts in request.items()}
    data = next(iter(request)).draw(replication)
    return {task: task.run_on(data, facts) for task, facts in request.items()}


def checksum(data: Dataset) -> int:
    """A number that tells one draw from another."""
    return zlib.crc32(data.response.tobytes(), zlib.crc32(data.block.tobytes()))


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
        """Call before each replication, to hold even newly loaded libraries to the conditions."""
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            self._stack.enter_context(_libraries(self._modules).limit(limits=1))


@contextmanager
def controlled() -> Iterator[Control]:
    """The conditions under which replications give the same results anywhere.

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


def _stored(error: ModelselError, origin: BaseException | None) -> StoredError:
    if isinstance(origin, Exception) and interrupts(origin):
        raise origin
    text = ""
    if origin is not None:
        report = traceback.TracebackException.from_exception(origin)
        theirs = [frame for frame in report.stack if not frame.filename.startswith(_OUR_FRAMES)]
        report.stack = traceback.StackSummary.from_list(theirs or report.stack)
        text = "".join(report.format())
    cause = error.need if isinstance(error, UnanswerableError) else error.cause
    return shared(StoredError(type(error), cause, error.remedy, text))


def _comparable(value: Any) -> Any:
    if type(value) is StoredError:  # its text may hold an address in memory
        return value.kind
    if isinstance(value, dict):
        return {key: _comparable(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_comparable(item) for item in value]
    return value.values if isinstance(value, Curve) else value


def _warned(caught: list[warnings.WarningMessage]) -> tuple[Warned, ...]:
    texts = (f"{w.category.__name__}: {' '.join(str(w.message).split())}" for w in caught)
    return tuple(shared(Warned(_NUMBERS.sub("", text), text)) for text in texts)


def shared(value: T) -> T:
    """One copy serves the thousands of replications that have the same to say."""
    return cast(T, _first_copy(cast(Hashable, value)))


@lru_cache(maxsize=256)
def _first_copy(value: Hashable) -> Hashable:
    return value
