"""Running one replication, and noting facts about its fit."""

import re
import sys
import traceback
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from threadpoolctl import ThreadpoolController

from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.designs.design import Design
from pytest_modelsel.engine.bystanders import divert_dask
from pytest_modelsel.errors import (
    FitError,
    MethodError,
    ModelselError,
    ReferenceMethodWarning,
    UnanswerableError,
    interrupts,
    listing,
)
from pytest_modelsel.fits.method import Method
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.fits.seeding import globals_restored, seed_globals
from pytest_modelsel.measures.scoring import Fact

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


@dataclass(frozen=True)
class Task:
    """All that determines the replications of one method."""

    method: Method
    design: Design
    seed: int

    def fit(self, replication: int) -> tuple[Dataset, ReadFit]:
        """Run one replication, and let whatever the method raises through."""
        data = self.design.draw(self.seed, replication)
        seed_globals(data)
        return data, self.method.read(self.method.call(data), data)

    def run(self, replication: int, facts: Sequence[Fact]) -> Replication:
        """Run one replication inside `controlled()`, and note these facts."""
        data = self.design.draw(self.seed, replication)
        seed_globals(data)
        caught: list[warnings.WarningMessage] = []
        try:
            with warnings.catch_warnings(record=True) as caught:
                returned = self.method.call(data)
        except Exception as error:
            failure = MethodError(
                f"{self.method.label} raised {type(error).__name__}: {error}",
                self._about_categories()
                + "Mend the method, or claim a limit for ms.failures to let the study go on.",
            )
            return Replication(dict.fromkeys(facts, _problem(failure, error)), _warned(caught))
        # Whatever warns from here on was caused by reading the fit, and is not the method's.
        with warnings.catch_warnings(action="ignore"):
            try:
                fit = self.method.read(returned, data)
            except Exception as error:
                return Replication(dict.fromkeys(facts, self._unread(error)), _warned(caught))
            found = {}
            for fact in facts:
                try:
                    found[fact] = fact.compute(fit, data, *fact.args)
                except Exception as error:
                    found[fact] = self._unread(error)
        return Replication(found, _warned(caught), tuple(fit.remarks()))

    def _about_categories(self) -> str:
        if not (names := listing(self.design.schema.levels)):
            return ""
        return (
            f"X has categorical columns: {names}. A method that needs numbers must code them "
            "itself, in a formula or in a Pipeline that starts with a OneHotEncoder.\n"
        )

    def _unread(self, error: Exception) -> StoredError:
        if isinstance(error, ModelselError):
            return _problem(error, error.__cause__)
        unreadable = FitError(
            f"Reading what {self.method.label} returned raised {type(error).__name__}: {error}",
            "Make sure that the model is fitted, or return ms.Fit(selected=..., predict=...).",
        )
        return _problem(unreadable, error)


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
            divert_dask()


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


def _problem(error: ModelselError, origin: BaseException | None) -> StoredError:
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


def _warned(caught: list[warnings.WarningMessage]) -> tuple[Warned, ...]:
    texts = (f"{w.category.__name__}: {' '.join(str(w.message).split())}" for w in caught)
    return tuple(shared(Warned(_NUMBERS.sub("", text), text)) for text in texts)


def shared(value: T) -> T:
    """One copy serves the thousands of replications that have the same to say."""
    return cast(T, _first_copy(cast(Hashable, value)))


@lru_cache(maxsize=256)
def _first_copy(value: Hashable) -> Hashable:
    return value
