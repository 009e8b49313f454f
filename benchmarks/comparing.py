"""The comparison of docs/binder_study.py, beside its bare fits and draws."""

import copy
import time
import tracemalloc
import warnings
from collections.abc import Iterator
from functools import partial

from threadpoolctl import threadpool_limits

import pytest_modelsel as ms
from benchmarks.timing import Row, ratio
from docs.binder_study import GRID, MEASURES, METHODS


def bare(reps: int) -> None:
    """Draw the training and test rows, and fit each method; measure nothing."""
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for design in GRID:
            for r in range(reps):
                data = design.draw(0, r)
                data.X_test, data.signal_test  # noqa: B018
                for method in METHODS.values():
                    copy.deepcopy(method).fit(data.X, data.y)


def study(reps: int, **options: object) -> None:
    ms.compare(METHODS, GRID, MEASURES, reps=reps, progress=False, **options)


def peak(designs: int) -> float:
    """The most memory in use, in MB, for 500 replications of a free method on each design."""
    grid = ms.Grid(ms.designs.davey, n=range(20, 20 + designs))
    tracemalloc.start()
    ms.compare([lambda X, y: ["x1"]], grid, [ms.type1], reps=500, progress=False)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most / 1e6


def run() -> Iterator[Row]:
    times = ratio(partial(study, 25), partial(bare, 25), rounds=3)
    yield "the paper's study: CPU time", "its bare fits and draws", times, "at most 1.5"
    start = time.perf_counter()
    study(500, jobs=2)
    seconds = time.perf_counter() - start
    yield "the paper's study, 500 replications, 2 workers: seconds", "", seconds, "under 180"
    peak(1)
    # Both are past the small samples that are kept of the latest 32 designs.
    growth = 1000 * (peak(80) - peak(40)) / 40
    yield "kB of peak memory for each further design", "", growth, "flat"
