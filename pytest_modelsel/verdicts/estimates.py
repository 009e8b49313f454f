"""A sample's mean or quantile, and its Monte Carlo error."""

import math

import numpy as np

from pytest_modelsel.arrays import Floats


def estimate(values: Floats, quantile: float | None = None) -> float:
    """The mean, or the quantile if one is given."""
    if not len(values):
        return math.nan
    if quantile is None:
        return math.fsum(values.tolist()) / len(values)
    return float(np.quantile(values, quantile))


def mcse(values: Floats, quantile: float | None = None) -> float:
    """The estimate's Monte Carlo standard error; 0 if the values differ by rounding alone."""
    n = len(values)
    if n < 2:
        return math.nan
    if np.ptp(values) <= 1e-13 * np.abs(values).max():
        return 0.0
    if quantile is None:
        yes_or_no = ((values == 0) | (values == 1)).all()  # then it is sqrt(p (1 - p) / n)
        return float(values.std(ddof=0 if yes_or_no else 1)) / math.sqrt(n)
    # The share of values below a quantile is binomial; map its error back to the values.
    error = math.sqrt(quantile * (1 - quantile) / n)
    ends = np.quantile(values, np.clip(quantile + np.array([-error, error]), 0, 1))
    return float(ends[1] - ends[0]) / 2
