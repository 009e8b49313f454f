"""Every measure, design, family and interface, from small to large, beside drawing the data.

The method costs next to nothing, so each figure is our own cost for a replication, in units of
the time that it takes to draw its training and test rows.
"""

import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

import pytest_modelsel as ms
from benchmarks.timing import Row, ratio

USUAL = ms.type1 <= 0.5, ms.type2 <= 0.9, ms.type2_shape <= 0.99, ms.ped0.median() <= 9


def free(X, y):
    """Uses the first three columns, bends the first, and reports on them."""
    first, second, third = names = list(X.columns[:3])
    slope = 0.1 + np.asarray(y, dtype=float).flat[0] / 100

    def link(X):
        x = X[first].to_numpy()
        return slope * np.tanh(x / 40) + 0.1 * X[second].to_numpy() + X[third].to_numpy() / 100

    pvalues, intervals = dict.fromkeys(names, 0.5), dict.fromkeys(names, (-1, 1))
    return ms.Fit(linear_predictor=link, pvalues=pvalues, intervals=intervals)


def cost(design: ms.Design, ask: Callable[[ms.Study], object], seconds: float = 0.15) -> float:
    def draw(reps):
        for r in range(reps):
            data = design.draw(1, r)
            data.X, data.y, data.signal_test  # noqa: B018

    draw(1)
    reps = max(2, min(400, int(seconds / timeit.timeit(partial(draw, 1), number=1))))
    return ratio(lambda: ask(ms.Study(free, design, reps=reps, jobs=1)), partial(draw, reps), 3)


def usual(study: ms.Study) -> object:
    family = study.design.truth.family
    last = (
        USUAL[3] if family.survival else ms.pmse.median() <= (0.9 if family.probabilities else 1e4)
    )
    return study.shows(*USUAL[:3], last)


def sizes() -> Iterator[Row]:
    for n, p in ((50, 5), (50, 1000), (1000, 100), (1000, 1000), (100_000, 5), (100_000, 100)):
        yield f"n = {n:,}, p = {p:,}", "", cost(ms.designs.sparse_linear(n, p, 3), usual), ""
    yield "binder, n = 100,000", "", cost(ms.designs.binder(100_000), usual), ""


def designs() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((5000, 8))).assign(site=rng.choice(list("abcde"), 5000))
    catalogue = ("davey", "friedman_silverman", "lin_zhang", "tibshirani", "kipruto_sauerbrei")
    named = {name: getattr(ms.designs, name)() for name in catalogue}
    named["resample"] = ms.Design(ms.covariates.resample(frame), {0: 1, "site": {"a": 1}})
    named["1,000 true variables"] = ms.designs.sparse_linear(100, 1001, 1000)
    for family in ("binomial", "poisson", "cox"):
        named[f"binder, {family}"] = ms.designs.binder(family=family)
    for name, design in named.items():
        yield name, "", cost(design, usual), ""


def measures() -> Iterator[Row]:
    binder, wide = ms.designs.binder(), ms.designs.sparse_linear(100, 1000, 3)
    coverage = ms.coverage.given_selected()
    chosen = ms.kappa, ms.cost, ms.ped0, ms.ped1, ms.variability, coverage, ms.failures
    asks = {str(m): partial(ms.Study.estimate, measure=m) for m in chosen}
    asks |= {"summary()": ms.Study.summary, "by_variable()": ms.Study.by_variable}
    for name, ask in asks.items():
        yield f"{name}, binder", "", cost(binder, ask), ""
        yield f"{name}, p = 1,000", "", cost(wide, ask, seconds=0.3), ""


def free_for_any(X, y, design):
    """Like `free`, with scores, for any number of outputs and with missing values."""
    names, shape = ["x1", "x2", "x3"], np.linspace(1, -1, design.outputs)
    slope = 0.5 + np.asarray(y, dtype=float).flat[0] / 100

    def link(X):
        first, second, third = (np.nan_to_num(X[name].to_numpy()) for name in names)
        values = slope * np.tanh(first) + 0.1 * second + third / 100
        if design.interactions:
            values += first * third
        return values if design.outputs == 1 else np.outer(values, shape)

    scores, intervals = np.arange(X.shape[1]), dict.fromkeys(names, (-1, 1))
    return ms.Fit(linear_predictor=link, scores=scores, intervals=intervals)


def hide_some(rng, X, y):
    values = X.to_numpy(copy=True)
    values[::10, 1] = np.nan
    return values, y


COUNTS = ms.Family(lambda rng, signal: rng.poisson(np.exp(signal)), np.exp, np.abs, np.log)
EFFECTS = {"x1": 0.5, "x2": 0.3, "x3": 0.2}
LISTS = {name: [size, 0, -size] for name, size in EFFECTS.items()}

DESIGN_ADDITIONS = {
    "an interaction": {"effects": EFFECTS | {("x1", "x4"): 0.5}},
    "groups": {"groups": {"a": ["x1", "x4"], "b": ["x5", "x6"]}},
    "errors from SciPy": {"errors": stats.t(3)},
    "errors from a function": {"errors": lambda rng, X: rng.laplace(size=len(X))},
    "observe": {"observe": hide_some},
    "shuffle_columns": {"shuffle_columns": True},
    "no noise": {"error_variance": 0},
    "three outputs": {"effects": LISTS},
    "multinomial": {"effects": LISTS, "family": "multinomial"},
    **{family: {"family": family} for family in ("gamma", "negative_binomial", "ordinal")},
    "ms.Family": {"family": COUNTS},
}

MEASURE_ADDITIONS = [
    (ms.type1_interaction, {}),
    (ms.type2_interaction, DESIGN_ADDITIONS["an interaction"]),
    (ms.fdr.by_group(), DESIGN_ADDITIONS["groups"]),
    *((m, {}) for m in (ms.fdr.ignoring("x4"), ms.auc, ms.top(), ms.stability, ms.relative_risk)),
    *((m["x1"], {}) for m in (ms.interval_width, ms.squared_error)),
    *(
        (m, {"family": family})
        for m in (ms.concordance, ms.calibration_slope)
        for family in ("gaussian", "binomial", "cox", "ordinal")
    ),
]


def additions() -> Iterator[Row]:
    """A replication with each further option or measure, beside one with type1 and pmse alone."""

    def run(design, measure, reps):
        study = ms.Study(free_for_any, design, reps=reps, jobs=1)
        return study.estimate(ms.type1, measure)

    for n, p, reps in ((100, 10, 40), (10_000, 200, 2)):
        plain = ms.Design(ms.covariates.normal(p), EFFECTS, n)
        cases = [(name, changes, ms.pmse) for name, changes in DESIGN_ADDITIONS.items()]
        for measure, changes in MEASURE_ADDITIONS:
            name = ", ".join(filter(None, [str(measure), changes.get("family")]))
            cases.append((name, changes, measure))
        for name, changes, measure in cases:
            added = partial(run, plain.replace(**changes), measure, reps)
            figure = ratio(added, partial(run, plain, ms.pmse, reps), 5)
            yield f"{name}, n = {n:,}, p = {p}", "the plain design", figure, "at most 3"


def replications() -> Iterator[Row]:
    design = ms.designs.davey(n=50)

    def unsettled(most):
        study = ms.Study(lambda X, y: y[:10].to_numpy() > 0, design, max_reps=most, jobs=1)
        return study.shows(ms.type1 <= 0.5, ms.size.quantile(0.623) <= 5, ms.power >= 0.5)

    growth = ratio(partial(unsettled, 20_000), partial(unsettled, 2000), 1) / 10
    yield "time for each of 20,000 sequential replications", "each of 2,000", growth, "about 1"


INTERFACES = """
import time, pytest, pytest_modelsel as ms
from benchmarks.scaling import USUAL, free

study = dict(method=free, design=ms.designs.binder(), reps=1000, jobs=1)
def test_warm_up(): ms.Study(**study).shows(*USUAL)
def test_study(): assert ms.Study(**study).shows(*USUAL)
def test_fixture(modelsel): assert modelsel(**study).shows(*USUAL)
@pytest.mark.modelsel(*USUAL, **study)
def test_marker(): pass
"""


def interfaces() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_it.py").write_text(INTERFACES)
        command = [sys.executable, "-m", "pytest", "--durations=0", folder, f"--rootdir={folder}"]
        output = subprocess.run(command, capture_output=True, text=True).stdout
    rows = (line.split() for line in output.splitlines() if " call " in line)
    seconds = {row[-1].rpartition("_")[2]: float(row[0][:-1]) for row in rows}
    for name in ("fixture", "marker"):
        yield f"through the {name}", "Study", seconds[name] / seconds["study"], ""


def making() -> Iterator[Row]:
    def first_use(make):
        design = make()
        return design.draw(), design.noise

    for name, make in {
        "sparse_linear()": ms.designs.sparse_linear,
        "binder()": ms.designs.binder,
        "p = 1,000": partial(ms.designs.sparse_linear, 100, 1000, 10, beta_type=5),
    }.items():
        best = min(timeit.repeat(partial(first_use, make), number=1, timer=time.process_time))
        yield f"milliseconds to make a design and draw from it, {name}", "", 1000 * best, "under 25"


MEMORY = """
import resource, sys, pytest_modelsel as ms
from benchmarks.scaling import free, usual
{}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak / (1e6 if sys.platform == "darwin" else 1e3))
"""


def memory() -> Iterator[Row]:
    long = "usual(ms.Study(free, ms.designs.binder(), reps=20_000, jobs=1))"
    wide = (
        "d = ms.designs.sparse_linear(100, 1000); d.describe(); usual(ms.Study(free, d, reps=20))"
    )
    for name, code, most in (("20,000 Binder replications", long, 300), ("p = 1,000", wide, 500)):
        peak = subprocess.check_output([sys.executable, "-c", MEMORY.format(code)])
        yield f"peak MB of the whole process, {name}", "", float(peak), f"under {most}"


def run() -> Iterator[Row]:
    with threadpool_limits(1):
        # Memory comes first, because a child process inherits its parent's peak.
        parts = memory, making, sizes, designs, measures, additions, replications, interfaces
        for part in parts:
            yield from part()
