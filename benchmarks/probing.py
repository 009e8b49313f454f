"""What probing costs: calls and rows on the Binder design, time and memory with many columns."""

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
    """What a replication asks of a spline model, for selection, shape and pmse.

    It is the median of 20, since the first few are also asked for a check of their kept fits.
    """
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
    yield (
        f"{what}: calls of predict, with the test rows'",
        "",
        statistics.median(map(len, asked)),
        "at most 3",
    )
    extra = statistics.median(map(sum, asked)) - n - test_rows
    yield f"{what}: rows beyond the training and test rows", "", extra, "at most 2,500"


def reading_time(fit) -> float:
    """Seconds for the selection, and for the shape of every selected variable."""
    start = time.process_time()
    fit.curves(fit.selected)
    return time.process_time() - start


def reading_memory(fit) -> float:
    """The most megabytes that the same takes."""
    tracemalloc.start()
    reading_time(fit)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def wide(model) -> Iterator[Row]:
    """Selection and every selected variable's shape, for a fitted model."""
    effects = {f"x{j}": 1.0 for j in range(1, 11)}
    study = ms.Study(model, ms.Design(ms.covariates.normal(1000), effects, n=100))

    what = f"probing {model}, p = 1000, n = 100"
    median = statistics.median(reading_time(study.replay(r)[1]) for r in range(7))
    yield f"{what}: ms", "", 1000 * median, "under 100"
    yield f"{what}: MB", "", reading_memory(study.replay(0)[1]), "under 200"


def growth() -> Iterator[Row]:
    """How the cost of reading a depth-3 tree grows from 1,000 to 10,000 columns."""
    effects, tree = {f"x{j}": 1.0 for j in range(1, 11)}, DecisionTreeRegressor(max_depth=3)
    small, large = (
        ms.Study(tree, ms.Design(ms.covariates.normal(p), effects, n=100)) for p in (1000, 10_000)
    )
    times = statistics.median(
        reading_time(large.replay(r)[1]) / reading_time(small.replay(r)[1]) for r in range(9)
    )
    what = "probing a depth-3 tree, n = 100"
    yield f"{what}: time at p = 10,000 over that at 1,000", "", times, "at most 12"
    yield f"{what}: MB at p = 10,000", "", reading_memory(large.replay(0)[1]), "at most 500"


def interactions() -> Iterator[Row]:
    """Calls of predict to find the one pair among 100 variables that all have an effect."""
    asked = []

    def predict(X):
        asked.append(len(X))
        return X.to_numpy().sum(axis=1) + X["x7"] * X["x93"]

    study = ms.Study(lambda X, y: ms.Fit(predict=predict), ms.Design(ms.covariates.normal(100)))
    assert study.replay(0)[1].interactions == {("x7", "x93")}
    yield "one interaction among 100 variables: calls of predict", "", len(asked), "at most 30"


def run() -> Iterator[Row]:
    with threadpool_limits(1):
        for n in (200, 500):
            yield from calls(n)
        for model in (Lasso(0.3), Ridge(), DecisionTreeRegressor(max_depth=4)):
            yield from wide(model)
        yield from growth()
        yield from interactions()
