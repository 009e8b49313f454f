import os

import pytest


@pytest.fixture(scope="session")
def seeds():
    """One seed, or as many as PROPERTY_SEEDS says."""
    return range(int(os.environ.get("PROPERTY_SEEDS", "1")))
