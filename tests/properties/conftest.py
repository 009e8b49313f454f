import os

import pytest

from pytest_modelsel.properties import checking


@pytest.fixture(scope="session")
def seeds():
    """One seed, or as many as PROPERTY_SEEDS says."""
    return range(int(os.environ.get("PROPERTY_SEEDS", "1")))


@pytest.fixture(scope="session")
def examples(seeds):
    """Few data sets; with PROPERTY_SEEDS, the default number."""
    return 2 if len(seeds) == 1 else 20


@pytest.fixture
def unshrunk(monkeypatch):
    """Shrinking takes most of a failing check's time."""
    monkeypatch.setattr(checking, "shrink", lambda pair, comparer: pair)
