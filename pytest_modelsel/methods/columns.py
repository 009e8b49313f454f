"""Centring, scaling and rank checks.

Throughout this package a set of columns is an array of shape (columns, rows), so that each column
is contiguous and choosing some of them is cheap.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import InputError, listing

ROUNDING = 4 * float(np.finfo(np.float64).eps)
# A column of which others leave less than this share of the variance is collinear with them.
COLLINEAR = 1e-10


class Standardised(NamedTuple):
    """Columns of mean 0 and length 1. A constant one is all zeros, with an infinite length."""

    columns: Floats
    means: Floats
    lengths: Floats


def standardise(columns: Floats) -> Standardised:
    """Centre each column and scale it to length 1."""
    n = columns.shape[1]
    weights = np.full(n, 1 / n)
    means = columns @ weights
    centred = columns - means[:, None]
    # A mean of 1e9 is only known to 1e-7, which would pass for signal.
    remainder = centred @ weights
    centred -= remainder[:, None]
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    lengths[lengths <= ROUNDING * n**0.5 * np.abs(means)] = np.inf
    centred *= (1 / lengths)[:, None]
    return Standardised(centred, means + remainder, lengths)


def require_varying(standardised: Standardised, names: Sequence[Hashable]) -> None:
    """Refuse constant columns, by name."""
    constant = np.flatnonzero(np.isinf(standardised.lengths))
    if constant.size:
        raise InputError(
            f"X is constant in column {listing(names[j] for j in constant.tolist())}.",
            "Drop it: the model has its own intercept.",
        )


def require_rows(rows: int, columns: int) -> None:
    """Refuse a model that would leave no residual degrees of freedom."""
    if rows < columns + 2:
        raise InputError(
            f"A model of {columns} columns needs at least {columns + 2} rows, but has {rows}.",
            "Use fewer columns, Lasso, Ridge, or Stepwise('forward', criterion='pvalue').",
        )


def require_independent(columns: Floats, names: Sequence[Hashable]) -> None:
    """Refuse standardised columns of which one is a combination of others, naming them all."""
    gram = columns @ columns.T
    factor, failed_at = lapack.dpotrf(gram)
    shares = factor.diagonal() ** 2
    if failed_at:
        shares[failed_at - 1 :] = 0
    dependent = np.flatnonzero(shares < COLLINEAR)
    if dependent.size:
        j = int(dependent[0])
        weights = np.abs(np.linalg.solve(gram[:j, :j], gram[:j, j]))
        partners = listing(
            names[i] for i in np.flatnonzero(weights > 1e-4 * weights.max()).tolist()
        )
        raise InputError(
            f"Column {names[j]} is collinear with {partners}: their effects cannot be told apart.",
            "Drop one of them, or use Lasso or Ridge.",
        )


def full_rank(columns: Floats, names: Sequence[Hashable]) -> Floats:
    """Standardise columns that must all fit in one model."""
    require_rows(columns.shape[1], len(columns))
    standardised = standardise(columns)
    require_varying(standardised, names)
    require_independent(standardised.columns, names)
    return standardised.columns
