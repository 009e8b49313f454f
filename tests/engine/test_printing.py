import pytest

SOURCE = """
import os, sys
import pytest, pytest_modelsel as ms

DESIGN = ms.Design(ms.covariates.normal(2), {"x1": 1.0}, n=20, error_variance=1)
NUMBER = {DESIGN.draw(0, r).y[0]: r for r in range(20)}

def talks(X, y):
    print("out of", NUMBER[y[0]])
    print("err of", NUMBER[y[0]], file=sys.stderr)
    return ["x2"]

def breaks(X, y):
    return talks(X, y) if NUMBER[y[0]] != 7 else talks(X, y) / 0

@pytest.mark.modelsel(ms.type1 <= 0.1, method=talks, design=DESIGN, reps=20)
def test_claim():
    print("before")

def test_error():
    print("before")
    ms.Study(breaks, DESIGN, reps=20).values(ms.type1)
"""


def said(result):
    return [line for line in result.outlines if line.startswith(("out of", "err of", "before"))]


@pytest.mark.parametrize("capture", ["fd", "sys"])
def test_a_failure_shows_one_replication_and_prefers_the_one_that_raised(pytester, capture):
    pytester.makepyfile(SOURCE)
    result = pytester.runpytest(f"--capture={capture}")
    assert said(result) == ["before", "out of 0", "err of 0", "before", "out of 7", "err of 7"]
    assert result.stdout.str().count("the output of other replications is left out") == 2


def test_without_capture_everything_is_printed(pytester):
    pytester.makepyfile(SOURCE)
    assert pytester.runpytest("-s", "-k", "claim").stdout.str().count("out of") == 20
