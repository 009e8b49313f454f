"""Keeping dummy columns valid: two binary columns never get a pair of values that the data lack."""

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.designs.schema import Floats


class Dummies:
    """The binary columns of the training rows, and the pairs of their values that never occur."""

    def __init__(self, rows: Floats, low: Floats, high: Floats) -> None:
        is_high = rows == high[:, None]
        binary = (is_high | (rows == low[:, None])).all(axis=1) & (low < high)
        self.columns = binary.nonzero()[0]
        self._high = high[self.columns, None]
        # One literal for each value of each column: first the high values, then the low ones.
        self._literals = _literals(is_high[self.columns])
        k = len(self.columns)
        self._forbidden = (self._literals @ self._literals.T == 0).astype(np.float32)
        own = np.arange(k)
        self._forbidden[own, own + k] = self._forbidden[own + k, own] = 0
        clashes = self._forbidden.any(axis=1)
        self.linked = self.columns[clashes[:k] | clashes[k:]]

    def base_rows(self, p: int) -> NDArray[np.intp]:
        """For each column, the first training row in which it can take all of its values.

        Where two columns always move together no row allows that, and the least bad one serves.
        """
        bases = np.zeros(p, dtype=np.intp)
        if len(self.linked):
            clashes, k = self._forbidden @ self._literals, len(self.columns)
            bases[self.columns] = (clashes[:k] + clashes[k:]).argmin(axis=1)
        return bases

    def repair(self, changed: Floats, original: Floats) -> Floats:
        """Put the original dummies back in each changed row that has a forbidden pair."""
        if len(self.linked):
            literals = _literals(changed[self.columns] == self._high)
            invalid = ((self._forbidden @ literals) * literals).any(axis=0)
            if invalid.any():
                changed[self.linked] = np.where(
                    invalid, original[self.linked], changed[self.linked]
                )
        return changed


def _literals(is_high: NDArray[np.bool_]) -> NDArray[np.float32]:
    return np.concatenate([is_high, ~is_high], dtype=np.float32)
