"""Fits that are not made twice, and the memory and the time that this costs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

import pytest_modelsel as ms
from benchmarks.overhead import CLAIMS, curved
from benchmarks.timing import Row, ratio
from benchmarks.workers import LONG, fresh

FITS = []


def counted(X, y):
    FITS.append(None)
    return ms.methods.Stepwise().fit(X, y)


def holds_its_data(X, y):
    """A fit of about 30 kB, so that the budget is spent long before the study ends."""
    means = X.mean
    return ms.Fit(predict=lambda new: new["x1"] - means()["x1"], selected=["x1"], nonlinear=[])


@ms.measure
def first_prediction(fit, data):
    return fit.predict(data.X_test)[0]


def four_questions() -> int:
    FITS.clear()
    study = ms.Study(counted, ms.designs.binder(), reps=30)
    for measure in ms.type1, ms.ped1, ms.bias["x4a"], first_prediction:
        study.estimate(measure)
    return len(FITS)


def after_editing_a_limit(folder: str) -> int:
    for limit in 0.5, 0.4:
        FITS.clear()
        study = ms.Study(counted, ms.designs.binder(), reps=100, cache=folder)
        study.shows(ms.type1 <= limit, ms.pmse.median() <= 10 * limit)
    return len(FITS)


def megabytes() -> list[float]:
    study = ms.Study(holds_its_data, ms.designs.binder(), reps=LONG)
    study.estimate(ms.type1)
    return [psutil.Process().memory_info().rss / 1e6]


def run() -> Iterator[Row]:
    yield "four questions about 30 replications: fits", "", four_questions(), "at most 32"
    with tempfile.TemporaryDirectory() as folder:
        yield "a cached study after editing a limit: fits", "", after_editing_a_limit(folder), "2"

        def study(cache=None):
            ms.Study(curved, ms.designs.binder(), reps=300, cache=cache).shows(*CLAIMS)

        def writing():
            study(Path(tempfile.mkdtemp(dir=folder)))

        what = "a method that costs nothing"
        yield f"{what}, writing the cache: times the cost", "no cache", ratio(writing, study), ""
        yield (
            f"{what}, reading it: times faster",
            "no cache",
            ratio(study, lambda: study(folder)),
            "",
        )
    what = f"{LONG:,} Binder replications, with the budget for fits spent: MB"
    yield what, "", fresh(megabytes)[0], "under 400"
