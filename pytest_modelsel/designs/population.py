"""The points of a column's population on which curves are compared."""

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.shapes.curve import GRID_POINTS

#: A column with no more distinct values than this is discrete: nothing lies between them.
MOST_DISCRETE = 12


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
