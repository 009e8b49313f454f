"""The fits that nominal claims, grids, searches and comparisons with a baseline take."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import stats

import pytest_modelsel as ms
from benchmarks.timing import Row

SEEDS = range(101)

SIX = ms.Design(ms.covariates.normal(6), {"x1": 1.0}, n=2, error_variance=1)


class Counted:
    """A method, and how often it was called."""

    def __init__(self, method) -> None:
        self.method, self.fits = method, 0

    def __call__(self, X, y, rng):
        self.fits += 1
        return self.method(X, y, rng)


def keeping(rate: float, bad_rows: int = 0) -> Counted:
    """Keeps each of five noise variables at this rate, but at 0.4 on one number of rows.

    Each number of rows has draws of its own, or the bad design would always look the worst.
    """
    return Counted(
        lambda X, y, rng: rng.random(X.shape)[-1] < (0.4 if len(X) == bad_rows else rate)
    )


def benjamini_hochberg(X, y, rng):
    """Exactly at the level 0.1: independent z tests, of which 15 of 20 are null."""
    z = rng.standard_normal(20) + 3 * (np.arange(20) < 5)
    return stats.false_discovery_control(2 * stats.norm.sf(abs(z))) <= 0.1 * 20 / 15


def nominal() -> Iterator[Row]:
    effects = {f"x{j}": 1.0 for j in range(1, 6)}
    design = ms.Design(ms.covariates.normal(20), effects, n=2, error_variance=1)
    studies = (ms.Study(benjamini_hochberg, design, seed=seed) for seed in SEEDS)
    found = [study.shows(ms.fdr <= ms.nominal(0.1)).verdicts[0] for study in studies]
    what = "Benjamini-Hochberg at its level, fdr <= nominal(0.1)"
    yield f"{what}: median fits", "", np.median([v.reps for v in found]), "at most 150"
    yield f"{what}: percent that pass", "", 100 * np.mean([bool(v) for v in found]), ""


def one_bad_design(size: int, space) -> tuple[float, float]:
    """The median fits, and the percent of seeds on which the bad design gets the FAIL."""
    fits, found = [], []
    for seed in SEEDS:
        bad = int(np.random.default_rng(seed).integers(size))
        method, grid = keeping(0.1, 2 + bad), ms.Grid(SIX, n=range(2, 2 + size))
        (verdict,) = ms.Study(method, space(grid), seed=seed).shows(ms.type1 <= 0.2).verdicts
        fits.append(method.fits)
        found.append(verdict.outcome == "fail" and verdict.position == bad)
    return float(np.median(fits)), 100 * float(np.mean(found))


def designs() -> Iterator[Row]:
    fits, _ = one_bad_design(24, lambda grid: grid)
    yield "a grid of 24 with one bad design: median fits", "", fits, "at most 130"
    fits, found = one_bad_design(100, lambda grid: ms.worst(grid, fits=500))
    yield "worst of 100, fits=500: percent that find the bad one", "", found, "at least 90"
    yield "worst of 100, fits=500: median fits", "", fits, ""


def baselines() -> Iterator[Row]:
    claim = ms.type1 <= 0.6
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "baseline.json")
        ms.baselines.save(ms.Study(keeping(0.1), SIX), path, claim)
        for what, method in (("unchanged code", keeping(0.1)), ("a clear drift", keeping(0.3))):
            ms.baselines.compare(ms.Study(method, SIX), path, claim)
            yield f"comparing with a baseline, {what}: fits", "", method.fits, "at most 100"


def run() -> Iterator[Row]:
    yield from nominal()
    yield from designs()
    yield from baselines()
