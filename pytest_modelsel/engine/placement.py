"""Where replications run: in this process, on local workers, or on a cluster."""

import math
import multiprocessing
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pytest_modelsel.engine.lookahead import CannotTravel, Crew, Lookahead, interrupts_workers
from pytest_modelsel.engine.replication import Control, Replication, Task
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.shapes import Curve

# Under "auto", in seconds of replications: how much is timed before workers are considered, and is
# then repeated by one; and how much must remain for each worker, which takes about 1 s to start.
_TIMED = 0.25
_WORTH_A_WORKER = 1.5

_MOST_REPEATED = 20


class Placement:
    """Runs one task's replications, for as long as `control` lasts, wherever `jobs` says.

    `facts` are all that any replication may need. If workers cannot be used, `notes` is told why.
    """

    def __init__(
        self, task: Task, jobs: int | str, facts: Sequence[Fact], control: Control, notes: list[str]
    ) -> None:
        self._task, self._jobs, self._facts = task, jobs, facts
        self._control, self._notes = control, notes
        self._client = _active_client()
        self._lookahead: Lookahead | None = None
        #: Under "auto", the latest replications of this process, until a worker has matched them.
        self._unmatched: deque[tuple[int, Replication]] = deque(maxlen=_MOST_REPEATED)
        self._seconds, self._count = 0.0, 0
        self._review = 0.0 if self._client else _TIMED
        # Where this process is one of many, the machine's cores are taken.
        crowded = "PYTEST_XDIST_WORKER" in os.environ or bool(multiprocessing.parent_process())
        self._serial = jobs == "auto" and crowded and not self._client

    def run(
        self, r: int, missing: Callable[[int], Sequence[Fact]], ahead: Callable[[], int]
    ) -> Replication:
        """Replication r; see `Lookahead.get`."""
        try:
            if not self._serial and (lookahead := self._trusted(ahead)):
                return lookahead.get(r, missing, ahead)
        except CannotTravel as reason:
            self._serial = True
            if self._lookahead:
                self._lookahead.cancel()
            note = f"ran serially because {' '.join(str(reason).split()):.300}"
            if note not in self._notes:
                self._notes.append(note)
        self._control.renew()
        start = time.perf_counter()
        done = self._task.run(r, missing(r))
        if not self._serial and not self._lookahead:
            self._unmatched.append((r, done))
            if self._count:  # the first pays for imports and for the design's population
                self._seconds += time.perf_counter() - start
            self._count += 1
        return done

    def _trusted(self, ahead: Callable[[], int]) -> Lookahead | None:
        """The workers, once they are worth having and have matched this process."""
        if not self._lookahead:
            if isinstance(self._jobs, int):
                self._lookahead = self._engage(self._jobs)
            elif self._seconds > self._review:
                self._review = 1.5 * self._seconds
                self._consider(ahead())
        while self._lookahead and self._unmatched:
            r, ours = self._unmatched[0]
            theirs = self._lookahead.repeated(list(ours.facts), wait=bool(self._client))
            if theirs is None:
                return None
            if not _same(ours, theirs):
                raise CannotTravel(
                    f"a worker got another result for replication {r}: the method depends on "
                    "state in this process, or on randomness that is not seeded"
                )
            self._unmatched.popleft()
        return self._lookahead

    def _consider(self, remaining: int) -> None:
        each = self._seconds / (self._count - 1)
        size = min(int(remaining * each / _WORTH_A_WORKER), remaining // 2)
        if size > 1 and not self._client:
            from pytest_modelsel.engine.workers import affordable  # imports joblib

            size = min(size, affordable())
        if size > 1 or self._client:
            while len(self._unmatched) > math.ceil(_TIMED / each):
                self._unmatched.popleft()
            self._lookahead = self._engage(size)
            self._lookahead.repeat([(r, list(done.facts)) for r, done in self._unmatched])

    def _engage(self, size: int) -> Lookahead:
        if self._client:
            size = max(len(self._client.nthreads()), 2)  # a cluster may grow on demand
        elif multiprocessing.current_process().daemon:
            raise CannotTravel("this process is a daemon, which may not start workers")
        crew = self._control.held(Crew, lambda: _crew(self._client))
        return Lookahead(self._task, self._facts, crew, size)


@contextmanager
def _crew(client: Any) -> Iterator[Crew]:
    # A study that stays in this process does not pay for these, nor for joblib.
    from pytest_modelsel.engine.cluster import Cluster
    from pytest_modelsel.engine.workers import Workers

    crew: Crew = Cluster(client) if client else Workers()
    interrupted = False
    try:
        yield crew
    except BaseException as error:
        interrupted = interrupts_workers(error)
        raise
    finally:
        crew.close(interrupted)


def _active_client() -> Any:
    """The Dask client of ``joblib.parallel_config(backend="dask")``, if that is in force."""
    if "distributed" not in sys.modules or "joblib" not in sys.modules:
        return None
    backend, _ = sys.modules["joblib"].parallel.get_active_backend()
    return getattr(backend, "client", None)


def _same(ours: Replication, theirs: Replication) -> bool:
    try:
        np.testing.assert_equal(_plain(ours.facts), _plain(theirs.facts))
    except AssertionError:
        return False
    return (ours.warnings, ours.remarks) == (theirs.warnings, theirs.remarks)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.values if isinstance(value, Curve) else value
