"""Worker processes on this machine.

They are started by joblib's launcher, which needs neither fork nor a guarded ``__main__``. Each
has its own pipe and reports every replication, which `joblib.Parallel` cannot offer: a death is
then pinned on its replication, and a hang holds up nothing that came before it.
"""

import math
import os
import subprocess
import sys
import threading
import time
import uuid
from collections import deque
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.util import Finalize

import joblib
import psutil
from joblib.externals.loky.backend.process import LokyProcess

from pytest_modelsel.engine import guard
from pytest_modelsel.engine.serving import FREE, serve_connection
from pytest_modelsel.engine.shipping import Chunk, Died, Parcel, reply

#: Replications run on one thread anyway; this spares each worker a pool of idle ones.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

# In seconds: how often a busy worker is looked at, how long it may spend on a replication that is
# no longer wanted (during a study, and at its end), and how long it waits for the next study.
_TICK = 0.02
_PATIENCE = 2.0
_LAST_PATIENCE = 0.1
_IDLE = 60.0


class _Worker:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        self._process = LokyProcess(target=serve_connection, args=(theirs,), env=_ONE_THREAD)
        with theirs:
            self._process.start()
        self.handle = psutil.Process(self._process.pid)
        self.busy = True
        # This runs at exit too, before multiprocessing would wait for the process.
        self._kill = Finalize(None, guard.kill_tree, (self.handle,), exitpriority=10)

    def ask(self, parcel: Parcel, orders: object) -> None:
        self.busy = True
        self.connection.send((parcel, orders))

    def listen(self) -> bytes:
        """Its next reply, or nothing if there is none for now."""
        if self.connection.poll(_TICK):
            message = self.connection.recv_bytes()
            self.busy = message != FREE
            return message
        if not self.alive() and not self.connection.poll():  # a child may hold its pipe open
            raise EOFError
        return b""

    def alive(self) -> bool:
        return bool(self._process.is_alive())

    def end(self, wait: float = 0.0) -> int:
        """Kill it, unless it ends within so many seconds. Returns its exit code."""
        self._process.join(wait)
        self._kill()
        self._process.join()
        self.connection.close()
        return int(self._process.exitcode)


#: Workers between studies, each with the timer that will end it. Whoever pops one owns it.
_idle: dict[_Worker, threading.Timer] = {}


def _rest(worker: _Worker) -> None:
    timer = _idle[worker] = threading.Timer(_IDLE, _dismiss, (worker,))
    timer.daemon = True
    timer.start()


def _wake(worker: _Worker) -> bool:
    if timer := _idle.pop(worker, None):
        timer.cancel()
    return timer is not None


def _dismiss(worker: _Worker) -> None:
    if _wake(worker):
        worker.end()


def _hire() -> _Worker:
    for worker in filter(_wake, list(_idle)):
        if worker.alive():
            return worker
        worker.end()
    return _Worker()


def affordable() -> int:
    """How many workers this machine has the cores and the memory for."""
    room = psutil.virtual_memory().available // psutil.Process().memory_info().rss
    return int(min(joblib.cpu_count(), room))


class Workers:
    """The local workers of one sitting. A thread for each hands it chunks, oldest first."""

    chunk_seconds = 0.05

    def __init__(self) -> None:
        self.sitting = uuid.uuid4().hex
        self.environment: dict[str, str] | None = os.environ | _ONE_THREAD
        self._waiting: deque[Chunk] = deque()
        self._change = threading.Condition()
        self._threads: dict[_Worker, threading.Thread] = {}
        self._deadline = math.inf
        self._guard = subprocess.Popen(
            [sys.executable, "-P", guard.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def staff(self, count: int) -> None:
        """See that at least so many workers are alive."""
        for _ in range(count - sum(thread.is_alive() for thread in self._threads.values())):
            worker = _hire()
            print(worker.handle.pid, file=self._guard.stdin, flush=True)
            thread = threading.Thread(target=self._attend, args=(worker,), daemon=True)
            thread.start()
            self._threads[worker] = thread

    def submit(self, chunk: Chunk) -> None:
        """Queue a chunk."""
        with self._change:
            self._waiting.append(chunk)
            self._change.notify_all()

    def cancel(self, chunk: Chunk) -> None:
        """Drop a chunk, whether or not it has begun."""
        chunk.deadline = time.monotonic() + _PATIENCE
        self._take(chunk)

    def close(self, interrupted: bool) -> None:
        """Keep the workers for the next study; after an interruption, leave none."""
        with self._change:
            self._deadline = time.monotonic() + (0 if interrupted else _LAST_PATIENCE)
            self._change.notify_all()
        for thread in self._threads.values():
            thread.join()
        for worker in list(_idle) if interrupted else ():
            _dismiss(worker)
        with self._guard:
            self._guard.kill()

    def _attend(self, worker: _Worker) -> None:
        opened: set[str] = set()
        chunk: Chunk | None = None
        taken = False
        try:
            while self._await_start(worker) and (chunk := self._oldest()):
                # A chunk stays in the queue while a worker imports, for one that is ready.
                if chunk.parcel.name not in opened:
                    opened.add(chunk.parcel.name)
                    worker.ask(chunk.parcel, [])
                elif taken := self._take(chunk):
                    worker.ask(chunk.parcel._replace(contents=b""), chunk.orders)
                    if not self._relay(worker, chunk):
                        worker.end()
                        return
                    taken = False
        except (EOFError, OSError):
            code = worker.end(wait=_PATIENCE)
            how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
            # One that dies on starting fails a chunk too, or it would be replaced for ever.
            chunk = chunk or self._oldest()
            if chunk and (taken or self._take(chunk)):
                chunk.replies.put(reply(Died(how, exact=True)))
        else:
            _rest(worker)

    def _await_start(self, worker: _Worker) -> bool:
        """Wait while a worker imports; it can go on with that after the study has ended."""
        while worker.busy and self._deadline == math.inf:
            worker.listen()
        return not worker.busy

    def _relay(self, worker: _Worker, chunk: Chunk) -> bool:
        """Pass on a worker's replies. Returns whether it came free in time."""
        told = False
        while worker.busy:
            deadline = min(chunk.deadline, self._deadline)
            if time.monotonic() >= deadline:
                return False
            if deadline < math.inf and not told:
                worker.connection.send(None)
                told = True
            if message := worker.listen():
                chunk.replies.put(message)
        return True

    def _oldest(self) -> Chunk | None:
        with self._change:
            self._change.wait_for(lambda: self._waiting or self._deadline < math.inf)
            return self._waiting[0] if self._deadline == math.inf else None

    def _take(self, chunk: Chunk) -> bool:
        with self._change, suppress(ValueError):
            self._waiting.remove(chunk)
            return True
        return False
