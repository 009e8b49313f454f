"""The executor behind `jobs`: loky's on this machine, or Dask's on a cluster."""

import multiprocessing
import os
import sys
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Any

import loky
import psutil

from pytest_modelsel.arguments import memory_limit
from pytest_modelsel.engine.executor import guard
from pytest_modelsel.engine.user_modules import editions

#: Replications run on one thread anyway; this spares each worker a pool of idle ones.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Pool:
    """Workers on this machine, or those of a Dask `client`. They start when first needed."""

    def __init__(self, size: int, client: Any = None) -> None:
        self.size, self.client = size, client
        self._name = f"modelsel-{uuid.uuid4().hex}"
        self._executor: Any = None
        self._futures: list[Future[Any]] = []

    def submit(self, function: Callable[..., Any], *arguments: object) -> Future[Any]:
        """Queue a call. Calls are never cancelled one by one, so keep the queue short."""
        if self.client:
            self._executor = self._executor or self.client.get_executor()
            with warnings.catch_warnings(action="ignore"):  # Dask remarks on a large argument
                key = f"{self._name}-{uuid.uuid4().hex}"
                self._futures.append(self._executor.submit(function, *arguments, key=key))
            return self._futures[-1]
        self._executor = self._executor or loky.ProcessPoolExecutor(
            self.size, timeout=60, initializer=guard.start, initargs=(os.getpid(),), env=_ONE_THREAD
        )
        try:
            self._futures.append(self._executor.submit(function, *arguments))
        except BrokenExecutor:
            self.stop()
            return self.submit(function, *arguments)
        return self._futures[-1]

    def unfinished(self) -> list[Future[Any]]:
        """The calls that are queued or running, oldest first."""
        self._futures = [future for future in self._futures if not future.done()]
        return list(self._futures)

    def await_quiet(self) -> None:
        """A Dask scheduler in this process draws from the global generator while results arrive."""
        wait(self.unfinished(), timeout=5 if self.client else 0)

    def stop(self, only_if_busy: bool = False) -> None:
        """Drop every call, and kill the workers on this machine. Dask cannot stop a task."""
        if only_if_busy and not self.unfinished():
            return
        executor, self._executor, self._futures = self._executor, None, []
        if executor and self.client:
            executor.shutdown(wait=False)
        elif executor:
            executor.shutdown(kill_workers=True)

    def interrupt(self) -> None:
        """Stop, and have a cluster restart each worker that is still in a call a second later."""
        futures = self.unfinished()
        if not (self.client and futures and wait(futures, timeout=1).not_done):
            return self.stop()
        assigned = self.client.processing()
        self.stop()
        for address, keys in assigned.items():
            if self._name in str(keys) and self._is_stuck(address):
                # Client.restart_workers asks first, and waits minutes for a worker that hangs.
                self.client.run(_kill_worker, workers=[address], nanny=True, on_error="ignore")
        return None

    def _is_stuck(self, address: str) -> bool:
        ask = partial(self.client.run, _running, workers=[address], on_error="ignore")
        try:
            return self._name in str(self.client.sync(ask, callback_timeout=1))
        except TimeoutError:  # compiled code holds its interpreter
            return True


#: The pool that waits for the next study, with the setting and the user's files that it has seen.
_idle: list[tuple[Pool, object, dict[str, Any]]] = []


@contextmanager
def pool_of(size: int, client: Any) -> Iterator[Pool]:
    """A pool for one run of replications. The last one serves again if it cannot be out of date."""
    setting = size, client, list(sys.path), os.environ | {"PYTEST_CURRENT_TEST": ""}
    pool, seen = Pool(size, client), editions()
    if _idle:
        last, its_setting, its_files = _idle.pop()
        if its_setting == setting and its_files.items() <= seen.items():
            pool = last
        else:
            last.stop()
    # loky replaces an idle or a swollen worker by itself, and warns of it from another thread.
    warnings.filterwarnings("ignore", module="loky")
    try:
        yield pool
    except BaseException as error:
        if not isinstance(error, Exception):  # Ctrl-C, or a timeout
            pool.interrupt()
        raise
    finally:
        if client or wait(pool.unfinished(), timeout=0.3).not_done:
            pool.stop()
        else:
            _idle.append((pool, setting, editions() | seen))


def free_cores() -> int:
    """How many workers "auto" means: one for each core, as far as memory allows."""
    if "PYTEST_XDIST_WORKER" in os.environ or multiprocessing.parent_process():
        return 1  # this process is one of many, so the cores are taken
    return int(max(min(loky.cpu_count(), memory_limit() // psutil.Process().memory_info().rss), 1))


def _running(dask_worker: Any) -> list[str]:
    return list(dask_worker.active_keys)


def _kill_worker(dask_worker: Any) -> None:
    """Runs on a worker's nanny, which then starts another."""
    guard.kill_tree(psutil.Process(dask_worker.pid))
