"""What we add to a replication of a method in R, beyond the draws and R's own fit and predict."""

import statistics
import time
from collections.abc import Iterator
from importlib.util import find_spec

import psutil

import pytest_modelsel as ms
from benchmarks.timing import Row

REPS, ROUNDS = 40, 25
FIT = "lm(y ~ x1 + x3 + x4a + x5 + x6 + x8 + x10 + x11, X)"
CURVED = "lm(y ~ x1 + I(x1^2) + x3 + x4a + x5 + x6 + x8 + x10 + x11, X)"
GAM = "mgcv::gam(y ~ s(x1, k = 5) + x3 + x4a + x5 + x6 + x8 + x10 + x11, data = X)"
LASSO = "glmnet::glmnet(as.matrix(X), y, lambda = 0.05)"

#: The same work in R alone, on data of the same size: a fit, and a prediction for each size given.
BARE = """
function(data, rows, reps) {{
  X <- data[[1]]
  fit <- function(X, y) {fit}
  predictions <- function(model, X) {predict}
  new <- lapply(rows, function(n) data.frame(lapply(X, rep_len, n)))
  function() for (r in seq_len(reps)) {{
    model <- fit(X, data[[2]])
    for (rows in new) predictions(model, rows)
  }}
}}
"""


def cost(name: str, fit: str, predict: str | None, calls: int, /, **keywords: str) -> Iterator[Row]:
    """For type1, and for pmse if it predicts. `calls` is how often we need R's predict()."""
    from rpy2 import rinterface

    design, method = ms.designs.binder(), ms.R(f"function(X, y) {fit}", **keywords)
    measures = [ms.type1, ms.pmse] if predict else [ms.type1]
    data = ms.Study(ms.R("function(X, y) list(X, y)", selected="function(m) 1"), design).replay(0)
    make = rinterface.evalr(BARE.format(fit=fit, predict=predict or "NULL"))

    def bare(*rows: int):
        return make(data[1].model.value, rinterface.IntSexpVector(rows), REPS)

    def milliseconds(work) -> float:
        start = time.process_time()
        work()
        return 1000 * (time.process_time() - start) / REPS

    def draws() -> None:
        for r in range(REPS):
            drawn = design.draw(0, r)
            _ = predict and drawn.signal_test

    def study() -> None:
        ms.Study(method, design, reps=REPS, jobs=1).estimate(*measures)

    rivals = {"one predict": bare(1000)} if predict else {"no predict": bare()}
    if calls > 1:
        rivals[f"all {calls} predicts"] = bare(1000, *[design.n] * (calls - 1))
    study()
    for label, in_r in rivals.items():
        in_r()
        ours = [
            milliseconds(study) - milliseconds(draws) - milliseconds(in_r) for _ in range(ROUNDS)
        ]
        yield f"{name}: ms beyond the fit and {label}", "", statistics.median(ours), "at most 3"


def memory() -> Row:
    """Growth of the process over replications whose fits are not kept."""
    study = ms.Study(ms.R("function(X, y) lm(y ~ ., X)"), ms.designs.binder())

    def megabytes_after(replications: int) -> float:
        for r in range(replications):
            study.replay(r)
        return psutil.Process().memory_info().rss / 1e6

    before = megabytes_after(300)
    return "MB more after another 1,000 fits of lm", "", megabytes_after(1000) - before, "flat"


def run() -> Iterator[Row]:
    if find_spec("rpy2") is None:
        return
    yield from cost("names", "names(X)[1:8]", None, 0)
    yield from cost("lm", FIT, "predict(model, X)", 0)
    yield from cost("lm with a curve", CURVED, "predict(model, X)", 0)
    predict = "predict(model, as.matrix(X))"
    yield from cost("glmnet", LASSO, predict, 3, predict=f"function(model, X) {predict}")
    yield from cost("gam", GAM, "predict(model, X)", 4)
    yield memory()
