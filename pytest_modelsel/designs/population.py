"""A large sample from a fixed seed, which stands for the population of the covariates."""

from functools import lru_cache

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.covariates import Covariates
from pytest_modelsel.shapes.curve import GRID_POINTS

SEED = 2011

#: A column with no more distinct values than this is discrete: nothing lies between them.
MOST_DISCRETE = 12


@lru_cache(maxsize=2)
def sample(covariates: Covariates) -> Floats:
    """Up to 200,000 rows; fewer where that would be more than 10 million numbers."""
    rows = min(max(10**7 // len(covariates.schema.names), 2000), 200_000)
    block = covariates.block(np.random.default_rng(SEED), rows)
    block.flags.writeable = False
    return block


def grid(column: Floats, shape_range: tuple[float, float], categorical: bool) -> Floats:
    """Evenly spaced points between two quantiles; for a discrete column, all of its values."""
    if categorical or len(np.unique(column[:500])) <= MOST_DISCRETE:
        distinct = np.unique(column)
        if categorical or len(distinct) <= MOST_DISCRETE:
            return distinct
    low, high = np.quantile(column, shape_range, method="inverted_cdf")
    if low == high:  # nearly all of the rows share one value
        low, high = column.min(), column.max()
    return np.linspace(low, high, GRID_POINTS)


def landmarks(column: Floats) -> Floats:
    """1,000 values that each stand for a thousandth of the population."""
    return np.sort(column).take(np.arange(1, 2000, 2) * len(column) // 2000)
