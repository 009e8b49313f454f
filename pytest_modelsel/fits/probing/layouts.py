"""Which rows and points a probe tries. They are the same in every replication."""

from functools import lru_cache
from itertools import product

import numpy as np

from pytest_modelsel.arrays import Floats, Indices, Mask

SAMPLE_ROWS = 200
_SWAPPED_PAIRS = 50


def parts(rows: int, points: int, width: int) -> list[tuple[slice, slice]]:
    """Base rows and points for blocks of at most this width: several curves, or a piece of one."""
    step = max(width // points, 1)
    starts = product(range(0, rows, step), range(0, points, width))
    return [(slice(k, k + step), slice(m, m + width)) for k, m in starts]


def moved(bases: Floats, j: int, x: Floats) -> Floats:
    """Each base row in turn, with column j at each of the points."""
    block = bases.repeat(len(x), axis=1)
    block[j].reshape(-1, len(x))[:] = x
    return block


@lru_cache(maxsize=16)
def partners(n: int, thoroughly: bool) -> tuple[Indices, Indices]:
    """Pairs of rows: a few, or several for each of the first rows."""
    if not thoroughly:
        m = min(n // 2, _SWAPPED_PAIRS)
        return np.arange(m), np.arange(m, 2 * m)
    m = min(n, SAMPLE_ROWS)
    return np.tile(np.arange(m), 2), np.append(shuffle(m), shuffle(m)[shuffle(m)])


@lru_cache(maxsize=16)
def ranks(n: int, points: int) -> Indices:
    """So many evenly spaced places among n sorted values."""
    return np.linspace(0, n - 1, points).round().astype(np.intp)


@lru_cache(maxsize=16)
def shuffle(n: int) -> Indices:
    """A fixed permutation that leaves no row in its place."""
    cycle = np.random.default_rng(0).permutation(n)
    donors = np.empty(n, dtype=np.intp)
    donors[cycle] = np.roll(cycle, 1)
    return donors


@lru_cache(maxsize=16)
def coins(p: int, m: int) -> Mask:
    """A fixed choice of about half of p columns, in each of m rows."""
    return np.random.default_rng(0).random((p, m)) < 0.5
