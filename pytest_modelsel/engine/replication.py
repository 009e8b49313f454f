"""Running one replication, and noting facts about its fit."""

import math
import random
import re
import traceback
import warnings
import zlib
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.designs.streams import Stream
from pytest_modelsel.engine.reuse import snapshots
from pytest_modelsel.engine.reuse.snapshots import Snapshot
from pytest_modelsel.errors import (
    MethodError,
    ModelselError,
    UnanswerableError,
    interrupts,
)
from pytest_modelsel.fits.method import Method
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.shapes import Curve

_OUR_FRAMES = tuple(
    str(Path(__file__).parents[1] / package)
    for package in ("engine", "studies", "fits", "measures")
)
_NUMBERS = re.compile(r"[-+]?\d[\d.]*(e[-+]?\d+)?")

#: Of so many kept fits, the first few get a proof.
_PROOF_PERIOD, _PROOFS = 500, 8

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
    #: A copy of the fit, on its way to where it is kept.
    fit: Snapshot | None = None
    #: False after an error that need not come again, such as a lack of memory.
    repeatable: bool = True
    #: Why there is no fit, which is then the value of any fact.
    error: StoredError | None = None

    def failed(self) -> bool:
        """Whether the method raised, or gave something that is not a number."""
        return any(type(v) is StoredError and v.kind is MethodError for v in self.facts.values())

    def renamed(self, names: Any) -> "Replication":
        """The same, with each fact's value under ``names[fact]``."""
        facts = {
            names[k]: shared(v) if type(v) is StoredError else v for k, v in self.facts.items()
        }
        warned, remarks = tuple(map(shared, self.warnings)), shared(self.remarks)
        return Replication(facts, warned, remarks, self.fit, self.repeatable, shared(self.error))

    def agrees_with(self, other: "Replication") -> bool:
        """Whether each value is the same to the last bit, with the same kinds of warning."""
        if _comparable(self.facts) != _comparable(other.facts):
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

    def run_on(
        self,
        data: Dataset,
        facts: Sequence[Fact],
        keep_fit: bool = False,
        common: Sequence[type] | None = None,
    ) -> Replication:
        """Fit inside `controlled()`, and note these facts. For `common`, see `snapshots.take`."""
        fit, failure, caught, result = self.method.attempt(data)
        if fit is None:
            assert failure is not None
            error = _stored(failure)
            failed, recurs = dict.fromkeys(facts, error), _would_recur(failure)
            return Replication(failed, _warned(caught), repeatable=recurs, error=error)
        # Whatever warns from here on was caused by reading the fit, and is not the method's.
        with warnings.catch_warnings(action="ignore"):
            snapshot = snapshots.take(result, data, common) if keep_fit else None
            done = self._noted(fit, data, facts)
            if snapshot and data.replication % _PROOF_PERIOD < _PROOFS:
                snapshot.proof = _proof(fit, data)
        done.warnings, done.fit = _warned(caught), snapshot
        return done

    def run_on_kept(
        self, data: Dataset, kept: Snapshot, facts: Sequence[Fact]
    ) -> Replication | None:
        """Note these facts about a kept fit, or without facts check its proof. None if it fails."""
        with warnings.catch_warnings(action="ignore"):
            try:
                fit = self.method.read(kept.restore(data), data)
            except Exception:
                return None
            if not facts and kept.proof != _proof(fit, data):
                return None
            return self._noted(fit, data, facts)

    def _noted(self, fit: ReadFit, data: Dataset, facts: Sequence[Fact]) -> Replication:
        done = Replication({})
        for fact in facts:
            if is_users_fact(fact):
                _seed_for_a_measure(data)
            try:
                done.facts[fact] = fact.compute(fit, data, *fact.args)
            except Exception as raised:
                error = self.method.unreadable(raised)
                done.facts[fact] = _stored(error)
                done.repeatable &= _would_recur(error)
        done.remarks = tuple(fit.remarks())
        return done


class Need(NamedTuple):
    """The facts to note about a fit, and whether to take a copy of it."""

    facts: Sequence[Fact]
    keep_fit: bool


#: What is needed of tasks with one design and one seed.
Request = Mapping[Task, Need]


def run_together(data: Dataset, request: Request) -> dict[Task, Replication]:
    """Run each task on one draw, in this process."""
    return {task: task.run_on(data, *need) for task, need in request.items()}


def is_users_fact(fact: Fact) -> bool:
    """Whether this fact has been given a function, as that of a user's measure has."""
    return isinstance(fact.compute, partial) or any(map(callable, fact.args))


def checksum(data: Dataset) -> int:
    """A number that tells one draw from another."""
    return zlib.crc32(data.response.tobytes(), zlib.crc32(data.block.tobytes()))


def _would_recur(error: ModelselError) -> bool:
    return not isinstance(error.__cause__, MemoryError | OSError)


def _seed_for_a_measure(data: Dataset) -> None:
    """Its draws must not depend on what has run before it, nor repeat the method's."""
    words = Stream.METHOD.of(data.seed, data.replication).spawn(1)[0].generate_state(4)
    np.random.seed(words[:2])  # noqa: NPY002
    random.seed(words[2:].tobytes())


def _proof(fit: ReadFit, data: Dataset) -> int:
    """A checksum of a fit's predictions for the training rows, or else of its selection."""
    for predict in (fit.predict, fit.linear_predictor):
        with suppress(Exception):
            return zlib.crc32(np.asarray(predict(data.new_X())).tobytes())
    with suppress(Exception):
        return zlib.crc32(repr(sorted(fit.selected)).encode())
    return 0


def _stored(error: ModelselError) -> StoredError:
    origin = error.__cause__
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
    """The value in built-in types, for which == says whether two are the same."""
    if type(value) is StoredError:  # its text may hold an address in memory
        return value.kind
    if isinstance(value, dict):
        return {key: _comparable(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_comparable(item) for item in value]
    if isinstance(value, Curve):
        return _comparable(value.values)
    if isinstance(value, np.ndarray | np.generic):
        return _comparable(value.tolist())
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def _warned(caught: list[warnings.WarningMessage]) -> tuple[Warned, ...]:
    texts = (f"{w.category.__name__}: {' '.join(str(w.message).split())}" for w in caught)
    return tuple(shared(Warned(_NUMBERS.sub("", text), text)) for text in texts)


def shared(value: T) -> T:
    """One copy serves the thousands of replications that have the same to say."""
    return cast(T, _first_copy(cast(Hashable, value)))


@lru_cache(maxsize=256)
def _first_copy(value: Hashable) -> Hashable:
    return value
