"""Our cost for each replication, with a method that costs nothing."""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

import pytest_modelsel as ms
from benchmarks import by_hand
from benchmarks.timing import Row, ratio

REPS = 300
CLAIMS = ms.type1 <= 0.1, ms.type2 <= 0.1, ms.type2_shape <= 0.9, ms.pmse.median() <= 3

BETA = np.array([0.01, 0, 0.03, -0.4, 0, -0.1, 0.002, 0, 0.4, 0, 0, 0.021, 0.04, 0, 0, 0, 0])


def straight(X, y):
    return ms.Fit(predict=lambda X: X.to_numpy() @ BETA)


def curved(X, y):
    def predict(X):
        x = X.to_numpy()
        return x @ BETA - 0.001 * (x[:, 0] - 45) ** 2 + 0.001 * x[:, 2] ** 2 + np.sqrt(x[:, 6]) / 20

    return ms.Fit(predict=predict)


def run() -> Iterator[Row]:
    with threadpool_limits(1):
        for n, target in ((200, "at most 2"), (500, ""), (5000, "")):
            design = ms.designs.binder(n=n)
            for method in (straight, curved):

                def ours(method=method, design=design):
                    ms.Study(method, design, reps=REPS, jobs=1).shows(*CLAIMS)

                def drawing(n=n):
                    for seed in range(REPS):
                        by_hand.draw(seed, n)

                def loop(method=method, n=n):
                    for seed in range(REPS):
                        by_hand.replicate(method, seed, n)

                what = f"a replication, n = {n}, {method.__name__} fit"
                yield f"{what}: times the cost", "drawing its rows", ratio(ours, drawing), target
                if n == 200:
                    yield f"{what}: times faster", "a pandas loop", ratio(loop, ours, 3), "6"
