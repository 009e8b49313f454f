"""Keeping workers busy with the replications to come, and handing those out in order."""

import math
import pickle
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty
from typing import Protocol

from pytest_modelsel.engine.replication import Replication, StoredError, Task, shared
from pytest_modelsel.engine.shipping import Chunk, Died, Noted, Order, Raised, Refused, pack
from pytest_modelsel.errors import WorkerError
from pytest_modelsel.measures.scoring import Fact

#: The chunks under way for each worker: enough that one slow replication leaves nobody idle.
_DEPTH = 6

_IN_A_WORKER = "In a worker, in replication"


class Crew(Protocol):
    """Workers, on this machine or on a cluster."""

    sitting: str
    environment: dict[str, str] | None
    chunk_seconds: float

    def staff(self, count: int) -> None: ...

    def submit(self, chunk: Chunk) -> None: ...

    def cancel(self, chunk: Chunk) -> None: ...

    def close(self, interrupted: bool) -> None: ...


class CannotTravel(Exception):
    """Workers cannot stand in for this process, for the reason given."""


class Lookahead:
    """Runs a task's replications on `size` workers before they are asked for.

    What a replication gave, raised or did to its worker comes out only when it is asked for.
    `facts` are all that any replication may need.
    """

    def __init__(self, task: Task, facts: Sequence[Fact], crew: Crew, size: int) -> None:
        self._task, self._crew, self._size = task, crew, size
        self._positions = {fact: i for i, fact in enumerate(facts)}
        try:
            self._parcel = pack(task, facts, crew.sitting, crew.environment)
        except Exception as error:
            raise CannotTravel(f"it cannot be pickled ({type(error).__name__}: {error})") from None
        self._pending: deque[tuple[Order, Chunk]] = deque()
        self._next = self._horizon = self._review = 0
        self._alone_until = 0
        self._seconds, self._timed = 0.0, 0

    def get(
        self, r: int, missing: Callable[[int], Sequence[Fact]], ahead: Callable[[], int]
    ) -> Replication:
        """Replication r. `missing` gives the facts that a replication needs, as things stand."""
        facts = missing(r)
        # Reading a fit leaves remarks, so work done for a claim that has since ended is void.
        if not self._pending or self._pending[0][0] != self._order(r, facts):
            self._start_over(r)
        self._top_up(r, missing, ahead)
        outcome = self._outcome()
        if isinstance(outcome, Died) and not outcome.exact and r >= self._alone_until:
            self._alone_until = self._next
            self._start_over(r)
            return self.get(r, missing, ahead)
        if isinstance(outcome, Noted):
            return _replication(facts, outcome)
        raise self._error(outcome, r)

    def repeat(self, replications: Sequence[tuple[int, Sequence[Fact]]]) -> None:
        """Have a worker begin on these, and leave a core to this process in the meantime."""
        self._submit([self._order(r, facts) for r, facts in replications])
        self._crew.staff(self._size - 1)

    def repeated(self, facts: Sequence[Fact], wait: bool) -> Replication | None:
        """The next of those given to `repeat`; None if it is not ready."""
        (r, _), chunk = self._pending[0]
        if not wait and chunk.replies.empty():
            return None
        outcome = self._outcome()
        if isinstance(outcome, Noted):
            return _replication(facts, outcome)
        if isinstance(outcome, Refused):
            raise CannotTravel(outcome.reason)
        raise CannotTravel(f"replication {r} broke off in a worker, and not in this process")

    def cancel(self) -> None:
        """Drop all that is under way."""
        for chunk in dict.fromkeys(chunk for _, chunk in reversed(self._pending)):
            self._crew.cancel(chunk)
        self._pending.clear()

    def _start_over(self, r: int) -> None:
        self.cancel()
        self._next = r
        self._crew.staff(self._size)

    def _top_up(
        self, r: int, missing: Callable[[int], Sequence[Fact]], ahead: Callable[[], int]
    ) -> None:
        if r >= self._review:  # a guess is costly, so it serves until half of it is used up
            guess = max(ahead(), 1)
            self._horizon, self._review = r + guess, r + math.ceil(guess / 2)
        horizon = r + 1 if r < self._alone_until else self._horizon
        length = 1
        if self._timed:
            length = math.ceil(self._crew.chunk_seconds * self._timed / max(self._seconds, 1e-6))
        while self._next < horizon and len(self._pending) <= (_DEPTH * self._size - 1) * length:
            # Chunks shrink towards the end, so that the workers finish together.
            stop = self._next + min(length, math.ceil((horizon - self._next) / (2 * self._size)))
            wanted = ((s, missing(s)) for s in range(self._next, stop))
            self._submit([self._order(s, facts) for s, facts in wanted if facts])
            self._next = stop

    def _order(self, r: int, facts: Sequence[Fact]) -> Order:
        return r, tuple(self._positions[fact] for fact in facts)

    def _submit(self, orders: list[Order]) -> None:
        if orders:
            chunk = Chunk(self._parcel, orders)
            self._pending.extend((order, chunk) for order in orders)
            self._crew.submit(chunk)

    def _outcome(self) -> Noted | Raised | Refused | Died:
        _, chunk = self._pending[0]
        while True:
            try:  # in short waits, since on Windows Ctrl-C cannot end one
                message = chunk.replies.get(timeout=0.2)
                break
            except Empty:
                self._crew.staff(self._size)
        self._pending.popleft()
        outcome: Noted | Raised | Refused | Died = pickle.loads(message)
        if isinstance(outcome, Noted):
            self._seconds += outcome.seconds
            self._timed += 1
        return outcome

    def _error(self, outcome: Raised | Refused | Died, r: int) -> BaseException:
        if isinstance(outcome, Refused):
            return CannotTravel(outcome.reason)
        if isinstance(outcome, Died):
            return WorkerError(
                f"A worker {outcome.how} while it ran {self._task.method.label}.",
                "Look for a crash in compiled code, a call of os._exit, or a lack of memory. "
                "A replay runs in the test process, and may end it in the same way.",
            ).arose_in(self._task.seed, r)
        with suppress(Exception):  # not every exception can be rebuilt
            error: BaseException = pickle.loads(outcome.pickled)
            error.add_note(f"{_IN_A_WORKER} {r}:\n{outcome.traceback}")
            return error
        return WorkerError(
            f"{outcome.traceback}\nThis was raised in a worker.", "Replay it to see it first hand."
        ).arose_in(self._task.seed, r)


def interrupts_workers(error: BaseException) -> bool:
    """Whether this is Ctrl-C or a timeout, and not an error or a skip that a worker reported."""
    reported = any(note.startswith(_IN_A_WORKER) for note in getattr(error, "__notes__", ()))
    return not (reported or isinstance(error, Exception))


def _replication(facts: Sequence[Fact], noted: Noted) -> Replication:
    values = (shared(value) if type(value) is StoredError else value for value in noted.values)
    return Replication(
        dict(zip(facts, values, strict=True)),
        tuple(map(shared, noted.warnings)),
        shared(noted.remarks),
    )
