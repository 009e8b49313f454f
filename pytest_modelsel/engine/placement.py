"""Where replications run: on workers, for as long as those give what this process would."""

import multiprocessing
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from pytest_modelsel.engine.definitions import expected_by
from pytest_modelsel.engine.executor.chunks import CannotTravel, Order
from pytest_modelsel.engine.executor.lookahead import Lookahead, WorkerDied
from pytest_modelsel.engine.executor.pickling import dumps
from pytest_modelsel.engine.executor.pool import Pool, free_cores, pool_of
from pytest_modelsel.engine.patches import patches
from pytest_modelsel.engine.process_state import ProcessState
from pytest_modelsel.engine.replication import (
    Replication,
    Request,
    Task,
    checksum,
    is_users_fact,
    run_together,
)
from pytest_modelsel.engine.user_modules import is_test, user_modules
from pytest_modelsel.errors import WorkerError
from pytest_modelsel.fits.method import Method
from pytest_modelsel.measures.scoring import Fact

#: For each task, all the facts that any replication may need.
Every = Mapping[Task, Sequence[Fact]]

#: Gives what a replication needs, as things stand.
Needs = Callable[[int], Request]

_MOST_DESIGNS = 512

#: The methods for which a worker has given another result, and how that showed.
_distrusted: WeakKeyDictionary[Method, str] = WeakKeyDictionary()


class _Differs(CannotTravel):
    def __init__(self, r: int) -> None:
        super().__init__(
            f"a worker got another result for replication {r}: it depends on state in this "
            "process, or on randomness that is not seeded"
        )


class Placement:
    """Serves any number of tasks from one pool, and repeats a few replications as a check.

    Once workers cannot be used, `pool` is None, `reason` says why, and `unsound` has the tasks
    whose earlier results are in doubt.
    """

    def __init__(self, pool: Pool | None, reason: str = "") -> None:
        self.pool, self.reason = pool, reason
        self.unsound: set[Task] = set()
        self._state = pickle.dumps(ProcessState())
        self._copied = list(filter(is_test, user_modules().values()))
        self._served: Counter[Hashable] = Counter()
        self._expected = cache(expected_by)
        self._unchecked: set[Task] = set()
        self._lookaheads: dict[Hashable, tuple[Lookahead, list[type]]] = {}

    def run(
        self, r: int, every: Every, needs: Needs, ahead: Callable[[], int]
    ) -> Mapping[Task, Replication] | None:
        """Replication r, from a worker or not at all."""
        if self.pool is None:
            return None
        try:
            return self._from_worker(self.pool, r, every, needs, ahead)
        except CannotTravel as error:
            self.pool.stop(only_if_busy=True)
            self.pool, self.reason = None, f"{' '.join(str(error).split()):.300}"
            if isinstance(error, _Differs):
                _distrusted.update({task.method: self.reason for task in every})
                self.unsound = self._unchecked
            return None
        except WorkerDied as death:
            labels = " or ".join(task.method.label for task in needs(r))
            raise WorkerError(
                f"A worker {death} while it ran {labels}.",
                "Look for a crash in compiled code, a call of os._exit, or a lack of memory. "
                "A replay runs in the test process, and may end it in the same way.",
            ).arose_in(next(iter(every)).seed, r) from None

    def _from_worker(
        self, pool: Pool, r: int, every: Every, needs: Needs, ahead: Callable[[], int]
    ) -> Mapping[Task, Replication]:
        tasks, drawn = list(every), None
        facts = list(dict.fromkeys(fact for task in tasks for fact in every[task]))
        key = tuple((task, *every[task]) for task in tasks)
        if key not in self._lookaheads:
            # The draw checks a new design without a fit. It comes first, so that the population
            # quantities that it works out travel with the design.
            drawn = checksum(tasks[0].draw(r))
            if len(self._lookaheads) >= _MOST_DESIGNS:
                del self._lookaheads[next(iter(self._lookaheads))]
            self._lookaheads[key] = self._lookahead(pool, tasks, facts, needs)
        lookahead, classes = self._lookaheads[key]
        reply = lookahead.get(r, ahead)
        if reply is None:
            run_together(tasks[0].draw(r), needs(r))  # raises it first hand, if it can
        if reply is None or drawn not in (None, reply.checksum):
            raise _Differs(r)
        theirs = {tasks[k]: done.renamed(facts) for k, done in reply.done.items()}
        for done in theirs.values():
            if done.fit:
                done.fit.referred = classes
        due = [task for task, done in theirs.items() if self._is_due(task, done)]
        if not due:
            self._unchecked.update(theirs)
            sys.stdout.write(reply.printed[0])
            sys.stderr.write(reply.printed[1])
            return theirs
        pool.await_quiet()
        ours = run_together(tasks[0].draw(r), needs(r))
        if not all(ours[task].agrees_with(theirs[task]) for task in ours):
            raise _Differs(r)
        return ours

    def _is_due(self, task: Task, done: Replication) -> bool:
        """Count a result. The first two are repeated, then those after 32, 64, 128 and so on.

        The count runs over all designs, for each method and each measure of the user's.
        Failures have a count of their own.
        """
        measures = filter(is_users_fact, done.facts)
        keys = [(task.method, done.failed(), measure) for measure in (None, *measures)]
        counts = [self._served[key] for key in keys]
        self._served.update(keys)
        return any(n < 2 or (n >= 32 and n.bit_count() == 1) for n in counts)

    def _lookahead(
        self, pool: Pool, tasks: list[Task], facts: list[Any], needs: Needs
    ) -> tuple[Lookahead, list[type]]:
        for task in tasks:
            if task.method in _distrusted:
                raise CannotTravel(_distrusted[task.method])
        position = {fact: i for i, fact in enumerate(facts)}

        def order(r: int) -> Order:
            wanted = {
                tasks.index(task): (tuple(position[fact] for fact in need.facts), need.keep_fit)
                for task, need in needs(r).items()
            }
            return Order(r, wanted)

        parts = tasks[0].design, *(task.method for task in tasks), *filter(is_users_fact, facts)
        work, classes = dumps((tasks, facts, list(map(self._expected, parts))), self._copied)
        return Lookahead(pool, self._state, work, order), classes


@contextmanager
def placed(jobs: int | str | None, client: Any) -> Iterator[Placement]:
    """The placement that `jobs` means here and now, given the active Dask client or None."""
    if client:
        size = max(len(client.nthreads()), 2)  # a cluster may grow on demand
    else:
        size = jobs if isinstance(jobs, int) else free_cores()
    if size == 1:
        yield Placement(None)
    elif not client and multiprocessing.current_process().daemon:
        yield Placement(None, "this process is a daemon, which may not start workers")
    elif patched := patches(environment=bool(client)):
        yield Placement(None, f"{patched[0][0]} is patched, and a worker would not have the patch")
    else:
        with pool_of(size, client) as pool:
            yield Placement(pool)
