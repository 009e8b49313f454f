"""What probing costs: calls and rows on the Binder design, time and memory at p = 1000."""

import statistics
import time
import tracemalloc
from collections.abc import Iterator

from sklearn.linear_model import Lasso, Ridge
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import pytest_modelsel as ms
from benchmarks.timing import Row
from pytest_modelsel.methods import Splines


def calls(n: int) -> Iterator[Row]:
    """The most that 20 replications ask of a spline model, for selection, shape and pmse."""
    asked: list[list[int]] = []

    def counted(X, y):
        model = Splines(select=1, alpha=1).fit(X, y)
        asked.append(rows := [])

        def predict(X):
            rows.append(len(X))
            return model.predict(X)

        return ms.Fit(predict=predict)

    study = ms.Study(counted, ms.designs.binder(n=n), reps=20, jobs=1)
    study.shows(ms.type1 <= 0.5, ms.type2_shape <= 0.5, ms.pmse.median() <= 3)
    what, test_rows = f"a smooth additive model, n = {n}", len(study.design.draw().X_test)
    yield f"{what}: calls of predict, with the test rows'", "", max(map(len, asked)), "at most 3"
    extra = max(map(sum, asked)) - n - test_rows
    yield f"{what}: rows beyond the training and test rows", "", extra, "at most 2,500"


def wide(model) -> Iterator[Row]:
    """Selection and every selected variable's shape, for a fitted model."""
    effects = {f"x{j}": 1.0 for j in range(1, 11)}
    study = ms.Study(model, ms.Design(ms.covariates.normal(1000), effects, n=100))

    def seconds(fit) -> float:
        start = time.process_time()
        fit.curves(fit.selected)
        return time.process_time() - start

    what = f"probing {model}, p = 1000, n = 100"
    median = statistics.median(seconds(study.replay(r)[1]) for r in range(7))
    yield f"{what}: ms", "", 1000 * median, "under 100"
    _, fit = study.replay(0)
    tracemalloc.start()
    seconds(fit)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    yield f"{what}: MB", "", peak / 1e6, "under 200"


def run() -> Iterator[Row]:
    with threadpool_limits(1):
        for n in (200, 500):
            yield from calls(n)
        for model in (Lasso(0.3), Ridge(), DecisionTreeRegressor(max_depth=4)):
            yield from wide(model)
