"""What we add to a replication of a method in R, beyond R's own fit and predict."""

import statistics
import time
from collections.abc import Iterator
from importlib.util import find_spec

import psutil

import pytest_modelsel as ms
from benchmarks.timing import Row

REPS = 40

#: For each method: the fit, and how it predicts if it must say so.
METHODS = {
    "names alone": ("names(X)[1:8]", None),
    "lm": ("lm(y ~ x1 + x3 + x4a + x5 + x6 + x8 + x10 + x11, X)", None),
    "glmnet": ("glmnet::glmnet(as.matrix(X), y, lambda = 0.05)", "predict(model, as.matrix(X))"),
}

# R itself keeps the time that it spends in the fit, and in every call of predict().
TIMED = """
timed <- function(part, value) {{
  start <- proc.time()
  force(value)
  spent <- sum((proc.time() - start)[1:2])
  options(setNames(list(getOption(part, 0) + spent), part))
  value
}}
predict.timed <- function(object, ...) timed("in_predict", NextMethod())
function(X, y) {{
  model <- timed("in_fit", {fit})
  if (is.list(model)) class(model) <- c("timed", class(model))
  model
}}
"""


def in_r() -> float:
    """The seconds that R has counted since it was last asked."""
    from rpy2.rinterface import evalr

    return evalr("sum(unlist(options(in_fit = 0, in_predict = 0)))")[0]


def cost(name: str, fit: str, predict: str | None) -> Iterator[Row]:
    """A study of selection and prediction, less the draws and the time that R counted."""
    design = ms.designs.binder()
    method = ms.R(TIMED.format(fit=fit), predict=predict and f"function(model, X) {predict}")
    measures = [ms.type1] if name == "names alone" else [ms.type1, ms.pmse]

    def once(seed: int) -> tuple[float, float]:
        start = time.process_time()
        ms.Study(method, design, reps=REPS, seed=seed).estimate(*measures)
        middle = time.process_time()
        for r in range(REPS):
            data = design.draw(seed, r)
            if len(measures) > 1:
                _ = data.signal_test
        draws, theirs = time.process_time() - middle, in_r()
        return 1000 * (middle - start - draws - theirs) / REPS, 1000 * theirs / REPS

    once(0)
    ours, theirs = map(statistics.median, zip(*map(once, range(1, 6)), strict=True))
    yield f"{name}: our ms for a replication", f"{theirs:.1f} in R", ours, "at most 3"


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
    for name, (fit, predict) in METHODS.items():
        yield from cost(name, fit, predict)
    yield memory()
