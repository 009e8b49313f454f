"""Workers on a Dask cluster.

Chunks go to the client of joblib's active back end directly, since that back end waits for ever
on a task whose worker was killed.
"""

import time
import uuid
import warnings
from functools import partial
from typing import Any

import psutil

from pytest_modelsel.engine.guard import kill_tree
from pytest_modelsel.engine.serving import serve_chunk
from pytest_modelsel.engine.shipping import Chunk, Died, Parcel, Refused, reply

#: After an interruption, a worker that is not free within so many seconds is taken to hang.
_PATIENCE = 1.0


class Cluster:
    """A cluster's workers, for one sitting."""

    chunk_seconds = 0.25

    def __init__(self, client: Any) -> None:
        self.sitting = uuid.uuid4().hex
        #: Other machines have their own, and this one's may hold secrets.
        self.environment: dict[str, str] | None = None
        self._client = client
        self._parcels: dict[str, Any] = {}
        self._futures: dict[Chunk, Any] = {}

    def staff(self, count: int) -> None:
        """The cluster sees to its own workers."""

    def submit(self, chunk: Chunk) -> None:
        """Queue a chunk."""
        parcel = chunk.parcel
        if parcel.name not in self._parcels:
            # As a task's result it is sent once, and unlike scattered data outlives its worker.
            with warnings.catch_warnings(action="ignore"):  # Dask remarks on a large one
                key = f"modelsel-parcel-{parcel.name}"
                self._parcels[parcel.name] = self._client.submit(Parcel, *parcel, key=key)
        future = self._futures[chunk] = self._client.submit(
            partial(serve_chunk, orders=chunk.orders),
            self._parcels[parcel.name],
            key=f"modelsel-{uuid.uuid4().hex}",
            priority=-chunk.orders[0][0],
        )
        future.add_done_callback(partial(self._deliver, chunk))

    def cancel(self, chunk: Chunk) -> None:
        """Drop a chunk. One that has begun runs on, since Dask cannot stop a task."""
        if future := self._futures.pop(chunk, None):
            future.cancel()

    def close(self, interrupted: bool) -> None:
        """After an interruption, restart the workers that are stuck in one of these chunks."""
        ours = {future.key for future in list(self._futures.values())}
        assigned = self._client.processing() if interrupted else {}
        for chunk in list(self._futures):
            self.cancel(chunk)
        self._parcels.clear()
        busy = [address for address, keys in assigned.items() if ours.intersection(keys)]
        deadline = time.monotonic() + _PATIENCE
        while busy := [address for address in busy if self._runs_any(address, ours)]:
            if time.monotonic() > deadline:
                # Client.restart_workers asks first, and waits minutes for a worker that hangs.
                self._client.run(_kill_worker, workers=busy, nanny=True, on_error="ignore")
                return
            time.sleep(0.1)

    def _runs_any(self, address: str, keys: set[str]) -> bool:
        asked = partial(self._client.run, _active_keys, workers=[address], on_error="ignore")
        try:
            running = self._client.sync(asked, callback_timeout=_PATIENCE)
        except TimeoutError:  # compiled code holds its interpreter
            return True
        return not keys.isdisjoint(running.get(address, ()))

    def _deliver(self, chunk: Chunk, future: Any) -> None:
        if self._futures.pop(chunk, None) is None:
            return
        try:
            replies = future.result()
        except BaseException as error:  # a cancellation is no Exception
            if type(error).__name__ == "KilledWorker":
                replies = [reply(Died("of the cluster died", exact=False))]
            else:
                cause = f"the cluster cannot run it ({type(error).__name__}: {error})"
                replies = [reply(Refused(cause))]
        for message in replies:
            chunk.replies.put(message)


def _active_keys(dask_worker: Any) -> list[str]:
    return list(dask_worker.active_keys)


def _kill_worker(dask_worker: Any) -> None:
    """Runs on a worker's nanny, which then starts another."""
    kill_tree(psutil.Process(dask_worker.pid))
