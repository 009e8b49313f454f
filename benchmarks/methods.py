"""How many times faster the reference methods are than R and than 0.1.0, in CPU time on one thread.

Run as ``python -m benchmarks methods``. It needs the project's git history, and Rscript on the PATH
with MASS, leaps, glmnet and survival. Both sides fit the same data sets in the same run.
"""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pytest_modelsel import designs
from pytest_modelsel.methods import MFP, BestSubset, Lasso, Ridge, Splines, Stepwise

Data = tuple[pd.DataFrame, Any]
Row = tuple[str, str, float, str]

ROOT = Path(__file__).parents[1]
RELEASED = "eeb4dde"  # 0.1.0
ONE_THREAD = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# Fits what it is sent with the package in the working directory, and prints the CPU seconds.
TIMER = """
import pickle, sys, time
while True:
    try:
        method, data = pickle.load(sys.stdin.buffer)
    except EOFError:
        break
    start = time.process_time()
    method.fit(*data)
    print(time.process_time() - start, flush=True)
"""
DRAWS = 7
PEERS = {
    "stepAIC": "MASS::stepAIC",
    "leaps": "leaps::regsubsets on the data frame",
    "leaps_matrix": "leaps::regsubsets on a ready matrix",
    "lasso": "cv.glmnet",
    "ridge": "cv.glmnet(alpha = 0)",
}


def binder(n: int, family: str = "gaussian", draws: int = DRAWS) -> list[Data]:
    design = designs.binder(n=n, family=family)
    return [(d.X, d.y) for d in (design.draw(seed=0, replication=r) for r in range(draws))]


def correlated(p: int) -> list[Data]:
    """200 rows with correlation 0.7^distance, and eight true terms."""
    rng, positions = np.random.default_rng(p), np.arange(p)
    root = np.linalg.cholesky(0.7 ** np.abs(positions[:, None] - positions))
    slopes = np.zeros(p)
    slopes[[0, 1, 4, 8, 9, 13, 18, 22]] = [1, -0.8, 0.6, 0.5, -0.5, 0.4, 0.3, 0.2]
    frames = [
        pd.DataFrame(rng.normal(size=(200, p)) @ root.T).add_prefix("x") for _ in range(DRAWS)
    ]
    return [(X, X @ slopes + rng.normal(0, 1.5, 200)) for X in frames]


def our_seconds(method: Any, data: Data) -> float:
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        method.fit(*data)
        start, fits = time.process_time(), 0
        while time.process_time() - start < 0.2:
            method.fit(*data)
            fits += 1
        return (time.process_time() - start) / fits


def r_seconds(peer: str, family: str, datasets: list[Data]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{i}.csv") for i in range(len(datasets))]
        for file, (X, y) in zip(files, datasets, strict=True):
            X.join(y if family == "cox" else y.rename("y")).astype(float).to_csv(file, index=False)
        output = subprocess.check_output(
            ["Rscript", Path(__file__).with_suffix(".R"), peer, family, *files],
            env=ONE_THREAD,
        )
    return [float(line) for line in output.split()]


def compare(where: str, datasets: list[Data], peer: str, *ours: tuple[Any, str]) -> Iterator[Row]:
    theirs = r_seconds(peer, ours[0][0].family, datasets)
    if not theirs:  # R has said which package it lacks
        return
    for method, target in ours:
        ratios = np.divide(theirs, [our_seconds(method, data) for data in datasets])
        yield f"{method} on {where}", PEERS[peer], float(np.median(ratios)), target


def timer(folder: Path) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-W", "ignore", "-c", TIMER]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=folder, env=ONE_THREAD, stdin=pipe, stdout=pipe)


def seconds_in(process: Any, method: Any, data: Data) -> float:
    pickle.dump((method, data), process.stdin)
    process.stdin.flush()
    return float(process.stdout.readline())


def beside_the_release() -> Iterator[Row]:
    """Ratios of total times, since a few nearly separated data sets take much of a study's."""
    cases = [
        (MFP(family="binomial"), 200, 100, "at least 3"),
        (MFP(family="cox"), 200, 100, "at least 4"),
        (MFP(family="poisson"), 200, 20, "none"),
        (MFP(), 200, 100, "none"),
        *(
            (method(family=family), n, draws, "none")
            for method in (Stepwise, Splines)
            for family in ("binomial", "cox")
            for n, draws in ((200, 20), (5000, 2))
        ),
    ]
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "released.tar")
        subprocess.check_call(["git", "archive", "-o", archive, RELEASED], cwd=ROOT)
        subprocess.check_call(["tar", "xf", archive], cwd=folder)
        with timer(Path(folder)) as released, timer(ROOT) as current:
            for method, n, draws, target in cases:
                datasets = binder(n, method.family, draws)
                times = [
                    [seconds_in(process, method, data) for process in (released, current)]
                    for data in [datasets[0], *datasets]
                ]
                before, now = np.sum(times[1:], axis=0)  # the first fit also imports
                yield f"{method} on binder(n={n})", "version 0.1.0", float(before / now), target


def beside_r() -> Iterator[Row]:
    """Each ratio is a median over data sets."""
    if not shutil.which("Rscript"):
        print("Skipping the comparison with R: Rscript is not on the PATH.", file=sys.stderr)
        return
    for n in (200, 500):
        on = f"binder(n={n})", binder(n)
        searches = (Stepwise(), "at least 30"), (MFP(), "at least 8"), (Splines(), "none")
        yield from compare(*on, "stepAIC", *searches)
        yield from compare(*on, "leaps", (BestSubset(), "at least 1"))
        yield from compare(*on, "leaps_matrix", (BestSubset(), "none"))
        yield from compare(*on, "lasso", (Lasso(), "at least 2"))
        yield from compare(*on, "ridge", (Ridge(), "none"))
    for p, target in ((30, "at least 2"), (40, "at least 5")):
        yield from compare(
            f"{p} correlated columns", correlated(p), "leaps", (BestSubset(), target)
        )
    for family in ("binomial", "poisson", "cox"):
        ours = [(method(family=family), "none") for method in (Stepwise, MFP, Splines)]
        yield from compare("binder(n=200)", binder(200, family), "stepAIC", *ours)


def run() -> Iterator[Row]:
    """Yield what was timed, beside what, how many times faster it was, and the target."""
    yield from beside_the_release()
    yield from beside_r()


if __name__ == "__main__":
    for what, beside, ratio, target in run():
        print(f"{what}: {ratio:.3g} times as fast as {beside} (target: {target})", flush=True)
