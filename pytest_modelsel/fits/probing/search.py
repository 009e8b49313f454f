"""Finding the few columns, among many, that move a model's predictions.

All the columns go to an end of their range at once, in every row. In a row that moves, they go
there one stretch after another, and each stretch that makes a difference is divided further. The
columns that are found stay where they are in the next round, until nothing moves any more.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.fits.probing.batches import Each

_PARTS = 12
_PATHS = 16


class _Stretch(NamedTuple):
    """On the way of one row to one end: the columns from `start` to `stop` make a difference."""

    end: int
    row: int
    start: int
    stop: int


def moving_columns(
    each: Each,
    rows: Floats,
    fitted: Floats,
    ends: Sequence[Floats],
    columns: Indices,
    threshold: float,
) -> Indices:
    """Those of the columns on which one of the `fitted` predictions for the rows depends."""
    left = columns
    while len(left):
        moved = list(each(_replaced(rows, left, end) for end in ends))
        gaps = np.abs(np.array(moved) - fitted)
        # Rows that move by the same amount probably do so for the same reason.
        sizes, first = np.unique(gaps, return_index=True)
        first = first[sizes > threshold][::-1]
        chosen = first[:: max(len(first) // _PATHS, 1)][:_PATHS].tolist()
        stretches = [_Stretch(k // len(fitted), k % len(fitted), 0, len(left)) for k in chosen]
        if not (found := _trace(each, rows, ends, left, stretches, threshold)):
            break
        left = np.delete(left, found)
    return np.setdiff1d(columns, left)


def _replaced(rows: Floats, columns: Indices, values: Floats) -> Floats:
    changed = rows.copy()
    changed[columns] = values[columns]
    return changed


def _trace(
    each: Each,
    rows: Floats,
    ends: Sequence[Floats],
    columns: Indices,
    stretches: list[_Stretch],
    threshold: float,
) -> list[int]:
    """The places, among the columns, of single ones that make a difference in these stretches."""
    place = np.full((len(rows), 1), len(columns))
    place[columns, 0] = np.arange(len(columns))
    while any(stretch.stop - stretch.start > 1 for stretch in stretches):
        cuts = [
            np.linspace(start, stop, min(stop - start, _PARTS) + 1).astype(int)
            for _, _, start, stop in stretches
        ]
        steps = each(
            np.where(place < cut, ends[stretch.end], rows[:, [stretch.row]])
            for stretch, cut in zip(stretches, cuts, strict=True)
        )
        # Paths that arrive at the same columns are followed only once.
        parts = {
            (int(cut[k]), int(cut[k + 1])): stretch
            for stretch, cut, values in zip(stretches, cuts, steps, strict=True)
            for k in np.flatnonzero(np.abs(np.diff(values)) > threshold)
        }
        stretches = [stretch._replace(start=a, stop=b) for (a, b), stretch in parts.items()]
    return [stretch.start for stretch in stretches]
