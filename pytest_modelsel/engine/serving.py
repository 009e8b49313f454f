"""A worker's side: taking on the test process's conditions, and running replications."""

import faulthandler
import importlib
import linecache
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager, suppress
from multiprocessing.connection import Connection

import cloudpickle
import numpy as np

from pytest_modelsel.engine import shipping
from pytest_modelsel.engine.replication import Task, controlled
from pytest_modelsel.engine.shipping import Conditions, Noted, Order, Parcel, Raised, Refused
from pytest_modelsel.engine.user_modules import changed, forget
from pytest_modelsel.measures.scoring import Fact

#: Says that a worker is free for its next request.
FREE = b""


class _Job:
    """An opened parcel. It serves every chunk, so what a design works out is worked out once."""

    def __init__(self, parcel: Parcel, checked: set[str]) -> None:
        self._checked = checked
        self._conditions: Conditions
        self._task: Task
        self._facts: Sequence[Fact]
        self._conditions, work = pickle.loads(parcel.contents)
        self._filters = [
            (action, text, shipping.warning_named(name), *rest)
            for action, text, name, *rest in self._conditions.filters
        ]
        try:
            with self._placed(), warnings.catch_warnings(action="ignore"):
                self._task, self._facts = pickle.loads(work)
                self._refusal = self._difference()
        except Exception as error:
            self._refusal = Refused(f"a worker cannot load it ({type(error).__name__}: {error})")

    def run(self, orders: Sequence[Order]) -> Iterator[bytes]:
        if self._refusal:
            yield shipping.reply(self._refusal)
            return
        with self._placed(), self._configured(), controlled() as control:
            for r, positions in orders:
                control.renew()
                outcome = self._outcome(r, [self._facts[i] for i in positions])
                self._refusal = self._difference()  # the method may have imported something
                sys.stdout.flush()
                yield shipping.reply(self._refusal or outcome)
                if self._refusal or isinstance(outcome, Raised):
                    return

    def _outcome(self, r: int, facts: Sequence[Fact]) -> Noted | Raised:
        start = time.perf_counter()
        try:
            done = self._task.run(r, facts)
        except BaseException as error:
            return shipping.raised(error)
        values = [done.facts[fact] for fact in facts]
        return Noted(values, done.warnings, done.remarks, time.perf_counter() - start)

    def _difference(self) -> Refused | None:
        for module, theirs in self._conditions.definitions.items():
            if module in sys.modules and module not in self._checked:
                if name := changed(sys.modules[module], theirs):
                    return Refused(f"{name} is not what a worker gets by importing {module}")
                self._checked.add(module)
        return None

    @contextmanager
    def _placed(self) -> Iterator[None]:
        conditions, own = self._conditions, list(sys.path)
        if conditions.environment not in (None, os.environ):
            os.environ.clear()
            os.environ.update(conditions.environment or {})
        # A local worker's own path is that of whichever earlier test started it.
        remote = conditions.environment is None
        sys.path[:] = dict.fromkeys([*conditions.path, *own * remote])
        try:
            # Another machine may have no such directory.
            with chdir(conditions.directory if os.path.isdir(conditions.directory) else "."):
                yield
        finally:
            sys.path[:] = own

    @contextmanager
    def _configured(self) -> Iterator[None]:
        with warnings.catch_warnings(), np.errstate(**self._conditions.numpy_errors):
            warnings.resetwarnings()
            warnings.filters.extend(self._filters)  # type: ignore[attr-defined]
            with ExitStack() as stack:
                if sklearn := sys.modules.get("sklearn"):
                    stack.enter_context(sklearn.config_context(**self._conditions.sklearn_config))
                yield


class _Desk:
    """The jobs of the present sitting. Nothing of the user's is carried over into the next."""

    def __init__(self) -> None:
        self._own_modules = list(sys.modules)
        self._sitting = ""
        self._jobs: dict[str, _Job] = {}
        self._checked: set[str] = set()

    def job(self, parcel: Parcel) -> _Job:
        if parcel.sitting != self._sitting:
            self._sitting, self._jobs, self._checked = parcel.sitting, {}, set()
            forget(self._own_modules)
            importlib.invalidate_caches()
            linecache.clearcache()
            # cloudpickle would reuse a class that it has seen, with attributes since deleted.
            cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID.clear()
        if parcel.name not in self._jobs:
            self._jobs[parcel.name] = _Job(parcel, self._checked)
        return self._jobs[parcel.name]


_desk = _Desk()

#: Random generators and warning filters belong to a whole process, so its threads take turns.
_turn = threading.Lock()


def serve_connection(connection: Connection) -> None:
    """The life of a local worker. None, in place of a request, says to drop the one in hand."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the test process to act on
    faulthandler.enable()
    with suppress(EOFError, ConnectionError):
        connection.send_bytes(FREE)
        while True:
            if request := connection.recv():
                _answer(connection, *request)
                connection.send_bytes(FREE)


def serve_chunk(parcel: Parcel, orders: Sequence[Order]) -> list[bytes]:
    """One task on a cluster."""
    if parcel.sender == shipping.this_process():
        return [shipping.reply(Refused("the cluster's workers are threads of this process"))]
    with _turn:
        return list(_desk.job(parcel).run(orders))


def _answer(connection: Connection, parcel: Parcel, orders: Sequence[Order]) -> None:
    for reply in _desk.job(parcel).run(orders):
        connection.send_bytes(reply)
        if connection.poll():
            return
