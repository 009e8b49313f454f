import textwrap

import pytest

# A run in this process unloads what it imported, and Matplotlib cannot be loaded twice.
import pytest_modelsel.reports.canvas  # noqa: F401

PREAMBLE = """
import pytest
import pytest_modelsel as ms

TINY = ms.Design(ms.covariates.normal(10), {"x1": 1.0}, n=5, error_variance=1)
TRUE, FALSE = ms.type1 <= 0.5, ms.type1 >= 0.5
mark = pytest.mark.modelsel

def right(X, y):
    return ["x1"]

def greedy(X, y):
    return list(X)

def coin(X, y, rng):
    return rng.random(10) < 0.2

def broken(X, y):
    return 1 / 0
"""


@pytest.fixture
def write(pytester, monkeypatch):
    """write(source): a test file with a few methods and claims at hand."""
    # Cached bytecode would hide a rewrite of the same size within the same second.
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return lambda source: pytester.makepyfile(test_it=PREAMBLE + textwrap.dedent(source))


@pytest.fixture
def run(pytester, write):
    """run(source, *options): write that file, and run pytest on it."""

    def run(source, *options):
        write(source)
        return pytester.runpytest(*options)

    return run
