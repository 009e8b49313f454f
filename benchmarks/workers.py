"""Workers beside a serial run, by the wall clock, and a long study's memory and pace.

Each study runs in a fresh process, so that it pays for starting its own workers.
"""

import itertools
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial

import psutil

import pytest_modelsel as ms
from benchmarks.overhead import CLAIMS, curved
from benchmarks.timing import Row
from pytest_modelsel.studies.settings import Settings
from pytest_modelsel.studies.simulation import Setup, Simulation, as_method

LONG = 20_000


def costly(seconds, X, y):
    """A method that keeps a core busy for so long."""
    done = time.thread_time() + seconds
    while time.thread_time() < done:
        sum(range(1000))
    return curved(X, y)


def timed(seconds: float, reps: int | None, jobs: int | str) -> list[float]:
    """The duration of a study; without `reps`, of one that ends when its claims are settled."""
    study = ms.Study(partial(costly, seconds), ms.designs.binder(), reps=reps, jobs=jobs)
    start = time.perf_counter()
    study.shows(*CLAIMS)
    return [time.perf_counter() - start]


def long_study(jobs: int | str) -> list[float]:
    """The most megabytes in use, and the duration of the last tenth over that of the second."""
    process, marks, sizes = psutil.Process(), [], []

    def progress(done, _):
        if done % 100 == 0:
            sizes.append(process.memory_info().rss / 1e6)
        if done % (LONG // 10) == 0:
            marks.append(time.process_time())

    settings = Settings(reps=LONG, jobs=jobs)
    setup = Setup(as_method(curved, settings), settings, progress=lambda _: nullcontext(progress))
    Simulation(setup, ms.designs.binder()).survey([claim.measure for claim in CLAIMS])
    progress(100, 0)
    tenths = [end - start for start, end in itertools.pairwise(marks)]
    return [max(sizes), tenths[-1] / tenths[0]]


def fresh(function, *arguments) -> list[float]:
    """The numbers that a function of these benchmarks returns in a new process."""
    name = function.__name__
    code = f"from {function.__module__} import {name}; print(*{name}(*{arguments!r}))"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    return [float(word) for word in printed.split()]


def speedups(seconds: float, reps: int | None, jobs: list[int | str], rounds: int) -> list[float]:
    """The median time of a serial run over that of each setting, taking turns."""
    times = [[fresh(timed, seconds, reps, j)[0] for j in (1, *jobs)] for _ in range(rounds)]
    return [statistics.median(row[0] / row[i + 1] for row in times) for i in range(len(jobs))]


def run() -> Iterator[Row]:
    for jobs, figure in zip((2, "auto"), speedups(0.05, 400, [2, "auto"], 3), strict=True):
        what = f"a 50 ms method, 400 replications, jobs={jobs!r}: times faster"
        yield what, "serial", figure, "1.7 on two cores"
    for seconds, reps in (0, 2000), (0.005, 600), (0.05, None):
        length = f"{reps} replications" if reps else "until settled"
        what = f"a {1000 * seconds:g} ms method, {length}, jobs=2: times faster"
        yield what, "serial", speedups(seconds, reps, [2], 3)[0], ""
    for jobs in (1, 2):
        megabytes, growth = fresh(long_study, jobs)
        what = f"{LONG:,} Binder replications, jobs={jobs}"
        yield f"{what}: MB in the study's process", "", megabytes, "under 400"
        yield f"{what}: time for the last tenth", "the second", growth, "about 1"
