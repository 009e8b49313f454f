"""Finding the pairs of columns whose effects do not add up.

If i and j are additive, moving both changes a prediction by the sum of what moving each does.
Pairs are many, so they are tried only among the columns whose effect differs between rows.
"""

from collections.abc import Iterator
from itertools import chain, combinations, product

import numpy as np

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.fits.probing.probe import Probe

_FIRST_ROWS = 16

#: While more pairs than this are left, each is tried only in rows where both have an effect.
_FEW_PAIRS = 200

_Move = tuple[int, int]


def interacting_pairs(probe: Probe) -> list[tuple[int, int]]:
    """The positions of the columns of each pair, in increasing order."""
    if probe.seems_additive():
        return []
    pairs = _pairs_in_rows(probe)
    if probe.where_missing:
        pairs |= _pairs_in_rows(probe.where_missing)
    return sorted(pairs)


def _pairs_in_rows(probe: Probe) -> set[tuple[int, int]]:
    used = probe.used.nonzero()[0].tolist()
    if len(used) < 2:
        return set()
    moves = list(product(used, (0, 1)))
    free = np.setdiff1d(used, probe.dummies.linked).tolist()
    at_ends = (probe.at_end([j], end) for j, end in moves)
    answers = probe.each(chain(at_ends, (_with_neighbours_value(probe, j) for j in free)))
    moved = {move: next(answers) for move in moves}
    steady = {j for j, y in zip(free, answers, strict=True) if not _varies(probe, moved, j, y)}
    pairs = set(combinations([j for j in used if j not in steady], 2))
    # Most pairs that interact show it at once, and need not be tried in every row.
    left = pairs - _failing(probe, pairs, moved, slice(_FIRST_ROWS), len(pairs) <= _FEW_PAIRS)
    if len(left) > _FEW_PAIRS:
        left -= _failing(probe, left, moved, slice(_FIRST_ROWS, None), every_row=False)
    if len(left) <= _FEW_PAIRS:
        left -= _failing(probe, left, moved, slice(None), every_row=True)
    return pairs - left


def _with_neighbours_value(probe: Probe, j: int) -> Floats:
    block = probe.rows.copy()
    block[j] = block[j, _neighbours(probe)]
    return block


def _neighbours(probe: Probe) -> Indices:
    """For each row, the one before it."""
    return np.arange(-1, len(probe.fitted) - 1)


def _varies(probe: Probe, moved: dict[_Move, Floats], j: int, traded: Floats) -> bool:
    """Whether a column's effect differs between neighbouring rows."""
    low, high, before = moved[j, 0], moved[j, 1], _neighbours(probe)
    across = probe.differ(high, low, high[before], low[before])
    return across or probe.differ(traded, low, probe.fitted[before], low[before])


def _failing(
    probe: Probe,
    pairs: set[tuple[int, int]],
    moved: dict[_Move, Floats],
    part: slice,
    every_row: bool,
) -> set[tuple[int, int]]:
    """The pairs that do not add up in this part of the rows, with each at either end."""
    everywhere = np.arange(len(probe.fitted))[part]
    acts = {move: np.abs(y - probe.fitted) > probe.threshold for move, y in moved.items()}
    trials: list[tuple[_Move, _Move, Indices]] = []
    for (i, j), end_i, end_j in product(sorted(pairs), (0, 1), (0, 1)):
        a, b = (i, end_i), (j, end_j)
        among = everywhere if every_row else everywhere[(acts[a] & acts[b])[part]]
        if len(among := _movable(probe, a, b, among)):
            trials.append((a, b, among))

    def blocks() -> Iterator[Floats]:
        for a, b, among in trials:
            yield _both_moved(probe, a, b, among)

    return {
        (a[0], b[0])
        for (a, b, among), both in zip(trials, probe.each(blocks()), strict=True)
        if probe.differ(both, moved[a][among], moved[b][among], probe.fitted[among])
    }


def _both_moved(probe: Probe, a: _Move, b: _Move, among: Indices) -> Floats:
    block = probe.rows.take(among, axis=1)
    for j, end in (a, b):
        block[j] = probe.ends[end][j]
    return block


def _movable(probe: Probe, a: _Move, b: _Move, among: Indices) -> Indices:
    """The rows in which each move, and both together, leave the dummy columns valid."""
    if not len(among) or not (a[0] in probe.dummies.linked or b[0] in probe.dummies.linked):
        return among
    rows, target = probe.rows.take(among, axis=1), _both_moved(probe, a, b, among)
    valid = np.ones(len(among), dtype=bool)
    for columns in ([a[0]], [b[0]], [a[0], b[0]]):
        chosen = np.isin(np.arange(len(rows)), columns)
        valid &= (probe.dummies.mixed(rows, target, chosen) == target)[columns].all(axis=0)
    return among[valid]
