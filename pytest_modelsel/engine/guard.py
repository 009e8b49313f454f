"""Ends workers whose parent has gone without a word, as under pytest-timeout's thread method.

This runs as a process of its own, since a thread in a worker cannot act while a compiled loop
holds the interpreter. It reads process ids until its input closes, and then kills them.
"""

import sys
from contextlib import suppress

import psutil


def kill_tree(process: psutil.Process) -> None:
    """Kill a process and all that it started, as far as they still exist."""
    with suppress(psutil.NoSuchProcess):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                member.kill()


if __name__ == "__main__":
    watched = []
    for line in sys.stdin:
        with suppress(psutil.NoSuchProcess):
            watched.append(psutil.Process(int(line)))
    for worker in watched:
        kill_tree(worker)
