"""Keeping dummy columns valid: two binary columns never get a pair of values that the data lack."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.arrays import Floats, Indices, Mask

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
        literals = _literals(is_high.take(columns, axis=0))
        absent = (literals @ literals.T == 0).tobytes()
        linked, both, self._forbidden = _links(absent, len(columns))
        self.linked = columns.take(linked)
        self._high = high.take(self.linked)[:, None]
        clashes, k = self._forbidden @ literals.take(both, axis=0), len(linked)
        self.bases = (clashes[:k] + clashes[k:]).argmin(axis=1)

    def mixed(self, rows: Floats, donors: Floats, columns: Mask) -> Floats:
        """The rows with the donors' values in these columns; dummies stay where they must."""
        changed = rows.copy()
        changed[columns] = donors[columns]
        moved = columns.take(self.linked)
        if np.count_nonzero(moved):
            dummies, moved = changed.take(self.linked, axis=0), np.concatenate([moved, moved])
            literals = _literals(dummies == self._high)
            clashes = self._forbidden.compress(moved, axis=0) @ literals
            invalid = (clashes * literals.compress(moved, axis=0)).any(axis=0)
            changed[self.linked] = np.where(invalid, rows.take(self.linked, axis=0), dummies)
        return changed


@lru_cache(maxsize=2)
def _links(absent: bytes, k: int) -> tuple[Indices, Indices, NDArray[np.float32]]:
    """Of k columns, those in an absent pair; their literals; and which of these never meet.

    Most replications of a design lack the same pairs.
    """
    forbidden = np.frombuffer(absent, dtype=bool).reshape(2 * k, 2 * k).copy()
    # That a column is never both high and low links it to no other.
    forbidden.reshape(2, k, 2, k)[:, np.arange(k), :, np.arange(k)] = False
    linked = np.flatnonzero(forbidden.reshape(2, k, 2 * k).any(axis=(0, 2)))
    both = np.concatenate([linked, linked + k])
    return linked, both, forbidden.take(both, axis=0).take(both, axis=1).astype(np.float32)


def _literals(is_high: Mask) -> NDArray[np.float32]:
    """One row for each value of each column: first the high values, then the low ones."""
    return np.concatenate([is_high, ~is_high], dtype=np.float32)
