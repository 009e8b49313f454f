"""Cross-validation: the splits, and the error over them."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.inputs import Inputs, require_count


def splits(cv: Any, inputs: Inputs) -> Iterator[tuple[Indices, Indices]]:
    """The training and test rows. With a number of folds k, row i is in fold i mod k."""
    rows = np.arange(inputs.n)
    remedy = "Give a number of folds, a scikit-learn splitter or a list of (train, test) rows."
    pairs: Any
    if isinstance(cv, Integral):
        require_count("cv", cv, 2, inputs.n)
        folds = rows % int(cv)
        pairs = ((folds != fold, folds == fold) for fold in range(int(cv)))
    elif isinstance(cv, list | tuple) and cv:
        pairs = cv
    elif hasattr(cv, "get_n_splits"):
        pairs = cv.split(inputs.columns.T, inputs.y)
    else:
        raise InputError(f"cv={cv!r} does not describe splits.", remedy)
    for train, test in pairs:
        train, test = rows[train], rows[test]
        if len(train) < 2 or not len(test):
            raise InputError(
                f"cv gives a split of {len(train)} training and {len(test)} test rows.",
                "Leave at least two rows to train on, and one to test.",
            )
        yield train, test


def pool_errors(errors: list[Floats], sizes: list[int]) -> tuple[Floats, Floats]:
    """The mean of the splits' errors, weighted by size, and its standard error (NaN for one)."""
    weights = np.divide(sizes, sum(sizes))
    mean = weights @ np.array(errors)
    spread = weights @ (np.array(errors) - mean) ** 2
    return mean, np.sqrt(spread / (len(errors) - 1 or np.nan))
