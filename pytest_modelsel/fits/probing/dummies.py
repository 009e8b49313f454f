"""Keeping dummy columns valid: two binary columns never get a pair of values that the data lack."""

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.arrays import Floats, Mask

#: Among more binary columns, as in genetics, too many pairs of values are absent by chance.
_MOST_COLUMNS = 2000


class Dummies:
    """The pairs of values that binary columns never have in the training rows.

    Attributes
    ----------
    linked : ndarray
        The positions of the columns that are in such a pair.
    bases : ndarray
        For each of them, the first training row in which it can take both of its values. Where
        two columns always move together no row allows that, and the least bad one serves.
    """

    def __init__(self, is_high: Mask, binary: Mask, high: Floats) -> None:
        columns = binary.nonzero()[0]
        if len(columns) > _MOST_COLUMNS:
            columns = columns[:0]
        k, literals = len(columns), _literals(is_high[columns])
        forbidden = literals @ literals.T == 0
        # That a column is never both high and low links it to no other.
        forbidden.reshape(2, k, 2, k)[:, np.arange(k), :, np.arange(k)] = False
        linked = forbidden.reshape(2, k, 2 * k).any(axis=(0, 2))
        both = np.concatenate([linked, linked]).nonzero()[0]
        self.linked = columns[linked]
        self._high = high[self.linked, None]
        self._forbidden = forbidden.take(both, axis=0).take(both, axis=1).astype(np.float32)
        clashes, k = self._forbidden @ literals[both], len(self.linked)
        self.bases = (clashes[:k] + clashes[k:]).argmin(axis=1)

    def mixed(self, rows: Floats, donors: Floats, columns: Mask) -> Floats:
        """The rows with the donors' values in these columns; dummies stay where they must."""
        changed = rows.copy()
        changed[columns] = donors[columns]
        moved = columns[self.linked]
        if np.count_nonzero(moved):
            dummies, moved = changed[self.linked], np.concatenate([moved, moved])
            literals = _literals(dummies == self._high)
            invalid = ((self._forbidden[moved] @ literals) * literals[moved]).any(axis=0)
            changed[self.linked] = np.where(invalid, rows[self.linked], dummies)
        return changed


def _literals(is_high: Mask) -> NDArray[np.float32]:
    """One row for each value of each column: first the high values, then the low ones."""
    return np.concatenate([is_high, ~is_high], dtype=np.float32)
