"""Fits in other processes, each of which has its own PYTHONHASHSEED."""

import os
import pickle
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import loky

from pytest_modelsel.engine.control import controlled
from pytest_modelsel.engine.executor import guard
from pytest_modelsel.engine.executor.chunks import CannotTravel
from pytest_modelsel.engine.executor.pickling import dumps
from pytest_modelsel.engine.patches import patches
from pytest_modelsel.engine.process_state import ProcessState
from pytest_modelsel.engine.user_modules import editions, is_test, user_modules
from pytest_modelsel.errors import InputError, WorkerError
from pytest_modelsel.properties.answers import Answer
from pytest_modelsel.properties.changes import Call


class Processes:
    """Runs `fit` elsewhere. The processes wait a minute for another check, and then end."""

    def __init__(self, fit: Callable[[Call], Answer]) -> None:
        if patched := patches(environment=False):
            raise InputError(
                f"hash_seed cannot be checked while {patched[0][0]} is patched, since another "
                "process would lack the patch.",
                "Check it in a test without monkeypatch or mock.",
            )
        self._fit, self._state = fit, ProcessState()
        self._copied = list(filter(is_test, user_modules().values()))
        environment = {**os.environ, "PYTEST_CURRENT_TEST": ""}
        self._executors = _executors(repr((sys.path, environment, editions())))

    def fit(self, call: Call) -> Answer:
        """The answer, without the fit itself."""
        try:
            found: Answer = self._submit(call).result()
        except CannotTravel as reason:
            raise InputError(
                f"hash_seed cannot be checked, since the method must go to another process, and "
                f"{reason}.",
                "Make files, connections and locks inside the method.",
            ) from None
        except BrokenExecutor as error:
            self._stop()
            raise WorkerError(
                f"The process with PYTHONHASHSEED={call.hash_seed} died.",
                'Look for a crash in compiled code, by checking "repeatable".',
            ) from error
        except BaseException as error:
            if not isinstance(error, Exception):  # Ctrl-C, or a timeout
                self._stop()
            raise
        return replace(found, call=call)

    def _submit(self, call: Call) -> Future[Any]:
        work, _ = dumps(partial(self._fit, call), self._copied)
        if call.hash_seed not in self._executors:
            # loky ends an idle process by itself, and may warn of it from another thread.
            warnings.filterwarnings("ignore", module="loky")
            self._executors[call.hash_seed] = loky.ProcessPoolExecutor(
                1,
                timeout=60,
                initializer=guard.start,
                initargs=(os.getpid(),),
                env={"PYTHONHASHSEED": str(call.hash_seed)},
            )
        future: Future[Any] = self._executors[call.hash_seed].submit(_run, self._state, work)
        return future

    def _stop(self) -> None:
        while self._executors:
            self._executors.popitem()[1].shutdown(kill_workers=True)


@lru_cache(maxsize=1)
def _executors(setting: str) -> dict[int | None, Any]:
    """Those that were started with these paths, this environment and these files of the user's."""
    return {}


def _run(state: ProcessState, work: bytes) -> Answer:
    with state.paths():
        try:
            with warnings.catch_warnings(action="ignore"):
                fit = pickle.loads(work)
        except Exception as error:
            raise CannotTravel(f"it cannot be loaded ({type(error).__name__}: {error})") from None
        with state.options(), controlled() as control:
            control.renew()
            found: Answer = replace(fit(), call=None, fit=None, data=None)
    return found
