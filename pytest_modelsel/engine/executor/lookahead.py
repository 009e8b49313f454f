"""Keeping workers busy with the replications to come, and handing those out in order."""

import math
import pickle
import re
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field

from pytest_modelsel.engine.executor.chunks import CannotTravel, Order, Reply, run_chunk
from pytest_modelsel.engine.executor.pool import Pool


class WorkerDied(Exception):
    """A worker died while it ran the replication asked for, and nothing else."""


@dataclass
class _Chunk:
    orders: list[Order]
    future: Future[bytes]
    replies: list[Reply] = field(default_factory=list)


class Lookahead:
    """Runs the replications of one design before they are asked for.

    What a replication gave, or did to its worker, comes out only when it is asked for.
    """

    def __init__(self, pool: Pool, state: bytes, work: bytes, order: Callable[[int], Order]):
        self._pool, self._state, self._work, self._order = pool, state, work, order
        self._pending: dict[int, tuple[_Chunk, int]] = {}
        self._next = self._horizon = self._review = self._alone_until = 0
        #: A chunk should take this long, so that sending it costs little in comparison.
        self._chunk_seconds = (0.25 if pool.client else 0.05) + len(work) / 1e7
        self._seconds, self._timed = 0.0, 0

    def get(self, r: int, ahead: Callable[[], int]) -> Reply | None:
        """Replication r; None if it let an exception through."""
        chunk, i = self._pending.get(r, (None, 0))
        if not chunk or chunk.orders[i] != self._order(r):
            self._pending, self._next = {}, r
        if r >= self._review:  # a guess is costly, so it serves until half of it is used up
            guess = max(ahead(), 1)
            self._horizon, self._review = r + guess, r + math.ceil(guess / 2)
        self._horizon = max(self._horizon, r + 1)
        alone = r < self._alone_until
        if alone:
            self._pool.stop(only_if_busy=True)
        chunk, i = self._await(r, r + 1 if alone else self._horizon)
        future = chunk.future
        error = future.exception() if future.done() and not future.cancelled() else TimeoutError()
        if isinstance(error, CannotTravel):
            raise error
        if error and not alone:  # any replication under way may be the cause
            self._pool.stop()
            self._pending, self._alone_until = {}, self._next
            return self.get(r, ahead)
        if type(error).__name__ in ("TerminatedWorkerError", "KilledWorker"):
            code = re.search(r"\{\w+\((-?\d+)\)\}", str(error))  # as in {SIGSEGV(-11)}
            raise WorkerDied(f"exited with code {code[1]}" if code else "died")
        if error:
            raise CannotTravel(f"a worker cannot run it ({type(error).__name__}: {error})")
        chunk.replies = chunk.replies or pickle.loads(future.result())
        if i >= len(chunk.replies):
            self._pending = {}
            return None
        self._seconds, self._timed = self._seconds + chunk.replies[i].seconds, self._timed + 1
        return chunk.replies[i]

    def _await(self, r: int, horizon: int) -> tuple[_Chunk, int]:
        """Wait for r's chunk, but not for ever if a replication that nobody needs may hang it."""
        deadline = time.monotonic() + 5 + 20 * max(self._chunk_seconds, self._pace())
        self._top_up(r, horizon)
        chunk, i = self._pending[r]
        while not chunk.future.done():
            queue = self._pool.unfinished()
            has_worker = chunk.future in queue[: self._pool.size]
            if time.monotonic() > deadline and not (has_worker and i + 1 == len(chunk.orders)):
                break
            # In short waits, since on Windows Ctrl-C cannot end one.
            wait([chunk.future, *queue], timeout=0.2, return_when=FIRST_COMPLETED)
            self._top_up(r, horizon)
        return self._pending.pop(r)

    def _top_up(self, r: int, horizon: int) -> None:
        size = self._pool.size
        length = math.ceil(self._chunk_seconds / self._pace()) if self._timed else 1
        while self._next < min(horizon, r + 8 * size * length):
            if self._next > r and len(self._pool.unfinished()) >= 2 * size:
                return
            # Chunks shrink towards the end, so that the workers finish together.
            stop = self._next + min(length, math.ceil((horizon - self._next) / (2 * size)))
            if orders := [o for o in map(self._order, range(self._next, stop)) if o.needs]:
                future = self._pool.submit(run_chunk, self._state, self._work, pickle.dumps(orders))
                chunk = _Chunk(orders, future)
                self._pending.update({o.replication: (chunk, i) for i, o in enumerate(orders)})
            self._next = stop

    def _pace(self) -> float:
        return max(self._seconds / max(self._timed, 1), 1e-6)
