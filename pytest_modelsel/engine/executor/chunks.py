"""A worker's side: running a chunk of replications."""

import gc
import io
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from functools import lru_cache
from typing import Any, NamedTuple

from pytest_modelsel.engine.control import controlled
from pytest_modelsel.engine.process_state import THIS_PROCESS, ProcessState
from pytest_modelsel.engine.replication import Replication, Task, checksum


class Order(NamedTuple):
    """A replication, and the `Need` of each task that must be fitted, all by position."""

    replication: int
    needs: dict[int, tuple[tuple[int, ...], bool]]


class Reply(NamedTuple):
    """What an order gave. Its facts are known by position, since a function has no equal."""

    done: dict[int, Replication]
    checksum: int
    printed: tuple[str, str]
    seconds: float


class CannotTravel(Exception):
    """Workers cannot stand in for this process, for the reason given."""


#: Random generators and warning filters belong to a whole process, so its threads take turns.
_turn = threading.Lock()


def run_chunk(pickled_state: bytes, work: bytes, pickled_orders: bytes) -> bytes:
    """The replies, up to the first replication that lets an exception through."""
    with _turn, _dask_draws_nothing():
        state, replies = _state(pickled_state), []
        if state.process == THIS_PROCESS:
            raise CannotTravel("the cluster's workers are threads of this process")
        with state.paths():
            loaded = _load(work)
            with state.options(), controlled() as control:
                for order in pickle.loads(pickled_orders):
                    control.renew()
                    try:
                        replies.append(_run(order, *loaded))
                    except BaseException:  # the test process will raise it first hand
                        break
    return pickle.dumps(replies)


def _run(order: Order, tasks: list[Task], facts: list[Any], classes: list[type]) -> Reply:
    start, done = time.perf_counter(), {}
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        data = tasks[0].draw(order.replication)
        for k, (positions, keep_fit) in order.needs.items():
            wanted = {facts[i]: i for i in positions}
            done[k] = tasks[k].run_on(data, list(wanted), keep_fit, classes).renamed(wanted)
    printed = out.getvalue(), err.getvalue()
    return Reply(done, checksum(data), printed, time.perf_counter() - start)


@contextmanager
def _dask_draws_nothing() -> Iterator[None]:
    """Dask sizes each message from a random sample, which would shift the method's numbers."""
    with ExitStack() as stack:
        for kind in (list, tuple, set, frozenset) if "distributed" in sys.modules else ():
            sizeof = sys.modules["dask.sizeof"].sizeof
            stack.callback(sizeof.register, kind, sizeof.dispatch(kind))
            sizeof.register(kind, lambda items: sum(map(sys.getsizeof, [items, *items])))
        yield


@lru_cache(maxsize=1)
def _state(pickled: bytes) -> ProcessState:
    """Each run of replications starts afresh."""
    if _load.cache_info().currsize:
        _load.cache_clear()
        gc.collect()  # or cloudpickle would reuse a class, with attributes since deleted
    state: ProcessState = pickle.loads(pickled)
    return state


@lru_cache(maxsize=512)
def _load(work: bytes) -> Any:
    """Kept, so that what a design works out is worked out once."""
    try:
        with warnings.catch_warnings(action="ignore"):
            unpickler = pickle.Unpickler(io.BytesIO(work))
            (tasks, facts, expected), classes = unpickler.load(), unpickler.load()
    except Exception as error:
        raise CannotTravel(f"a worker cannot load it ({type(error).__name__}: {error})") from None
    for name in filter(None, (each.settle_in() for each in expected)):
        raise CannotTravel(f"{'.'.join(name)} is not what a worker gets by importing {name[0]}")
    return tasks, facts, classes
