"""Whole processes, from start to exit."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import Row, ratio

ROOT = Path(__file__).parents[1]

STUDY = """
import pytest
import pytest_modelsel as ms

@pytest.mark.modelsel(
    ms.type1 <= 0.10,
    ms.type2 <= 0.10,
    ms.type2_shape <= 0.40,
    ms.pmse.median() <= 1.0,
    method=ms.methods.MFP(),
    design=ms.designs.binder(n=500),
)
def test_mfp():
    pass
"""

LOOP = """
from threadpoolctl import threadpool_limits
from benchmarks.by_hand import replicate
from pytest_modelsel.methods import MFP

threadpool_limits(1)
results = [replicate(MFP().fit, seed, 500) for seed in range(1000)]
"""


def python(*arguments: str, cwd: Path | str) -> None:
    subprocess.run([sys.executable, *arguments], cwd=cwd, check=True, capture_output=True)


def run() -> Iterator[Row]:
    wall = partial(ratio, clock=time.perf_counter)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_study.py").write_text(STUDY)
        Path(folder, "test_empty.py").write_text("def test_nothing(): pass")
        pytest = partial(python, "-m", "pytest", "-q", cwd=folder)
        speed_up = wall(partial(python, "-c", LOOP, cwd=ROOT), partial(pytest, "test_study.py"), 3)
        yield "pytest on four claims about MFP: times faster", "a loop of 1,000", speed_up, "5"
        empty = partial(pytest, "test_empty.py")
        cost = wall(empty, partial(empty, "-p", "no:pytest_modelsel.plugin"), 41)
        yield "an empty pytest run: times as long", "no plugin", cost, "at most 1.03"
