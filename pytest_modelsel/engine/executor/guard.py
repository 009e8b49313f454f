"""Ends a worker whose parent has gone without a word, as under pytest-timeout's thread method.

The guard is a process, since a thread cannot act while a compiled loop holds the interpreter.
"""

import multiprocessing.util
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil


def start(parent: int) -> None:
    """Run in each new worker on this machine."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    command = [sys.executable, "-P", __file__, str(parent), str(os.getpid())]
    psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    multiprocessing.util.Finalize(None, _end_children, exitpriority=0)


def _end_children() -> None:
    """An exiting worker would wait minutes for the idle processes of an estimator's `n_jobs`."""
    for child in multiprocessing.active_children():
        with suppress(psutil.NoSuchProcess):
            kill_tree(psutil.Process(child.pid))


def kill_tree(process: psutil.Process) -> None:
    """Kill a process and all that it started, except the caller."""
    with suppress(psutil.NoSuchProcess):
        for member in {process, *process.children(recursive=True)} - {psutil.Process()}:
            with suppress(psutil.NoSuchProcess):
                member.kill()


if __name__ == "__main__":
    worker = psutil.Process(int(sys.argv[2]))
    with suppress(psutil.NoSuchProcess):
        watched = psutil.Process(int(sys.argv[1])), worker
        while all(process.status() != psutil.STATUS_ZOMBIE for process in watched):
            time.sleep(0.1)
    kill_tree(worker)
