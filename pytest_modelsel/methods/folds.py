"""Cross-validation: the splits, and the error over them."""

from numbers import Integral
from typing import Any

import numpy as np

from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.columns import Floats, Indices
from pytest_modelsel.methods.inputs import Sample, require_count


def splits(cv: Any, sample: Sample) -> list[tuple[Indices, Indices]]:
    """The training and test rows. With a number of folds k, row i is in fold i mod k."""
    rows = np.arange(sample.n)
    if isinstance(cv, Integral):
        require_count("cv", cv, 2, sample.n)
        folds = rows % int(cv)
        return [(rows[folds != fold], rows[folds == fold]) for fold in range(int(cv))]
    remedy = "Give a number of folds, a scikit-learn splitter or a list of (train, test) rows."
    if isinstance(cv, list | tuple):
        pairs = cv
    elif hasattr(cv, "get_n_splits"):
        pairs = cv.split(sample.columns.T, sample.y)
    else:
        raise InputError(f"cv={cv!r} does not describe splits.", remedy)
    chosen = [(rows[train], rows[test]) for train, test in pairs]
    if not chosen or any(len(train) < 2 or not len(test) for train, test in chosen):
        raise InputError("cv gives no split, or one with too few rows on a side.", remedy)
    return chosen


def pool_errors(errors: list[Floats], sizes: list[int]) -> tuple[Floats, Floats]:
    """The mean of the splits' errors, weighted by size, and its standard error (NaN for one)."""
    weights = np.divide(sizes, sum(sizes))
    mean = weights @ np.array(errors)
    spread = weights @ (np.array(errors) - mean) ** 2
    return mean, np.sqrt(spread / (len(errors) - 1 or np.nan))
