"""The subset of each size with the least residual sum of squares, by branch and bound.

The columns are decided one at a time, strongest first. A node stands for all the subsets that
agree with its decisions, and holds the fit of the largest of them, which bounds the others. Whole
batches of nodes are bounded and split at once, along the last axis of each array.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.columns import Floats, Indices, Mask
from pytest_modelsel.methods.least_squares import LeastSquares

MOST_COLUMNS = 50
BATCH = 150_000  # numbers in one batch; the stack holds two batches at most for each column
FEW = 100  # nodes that are cheaper to split than to bound


class Nodes(NamedTuple):
    """Nodes with the same columns undecided."""

    # [[inverse Gram matrix, coefficients], [coefficients, -RSS]], for the undecided columns
    swept: Floats
    dropped: NDArray[np.int64]  # one bit for each column
    counts: Indices  # how many are dropped

    def take(self, chosen: Indices) -> "Nodes":
        return Nodes(self.swept.take(chosen, axis=2), self.dropped[chosen], self.counts[chosen])


class Best(NamedTuple):
    """The best subsets so far, by the number of columns dropped."""

    rss: Floats
    dropped: NDArray[np.int64]


def best_subsets(scorer: LeastSquares, columns: Floats, forced: Mask) -> tuple[Mask, Floats]:
    """The best subset of standardised columns for each size, rising, and its share of y's squares.

    Every subset holds the forced columns.
    """
    free = np.flatnonzero(~forced)
    if len(free) > MOST_COLUMNS:
        raise InputError(
            f"A search of the subsets of {len(free)} columns would take too long.",
            f"Leave at most {MOST_COLUMNS} columns unforced, or use Stepwise or Lasso.",
        )
    inverse, slopes, rss = scorer.regress(columns)
    swept = np.empty((len(free) + 1, len(free) + 1))
    swept[:-1, :-1] = inverse[free][:, free]
    swept[-1, :-1] = swept[:-1, -1] = slopes[free]
    swept[-1, -1] = -rss
    order, best = _eliminate(swept)
    positions = np.append(order, len(free))
    none = np.zeros(1, dtype=np.int64)
    _search(Nodes(swept[positions][:, positions, None], none, none), best, scorer.floor)
    subsets = np.ones((len(free) + 1, len(forced)), dtype=bool)
    subsets[:, free[order[::-1]]] = best.dropped[::-1, None] >> np.arange(len(free)) & 1 == 0
    return subsets, best.rss[::-1]


def _eliminate(swept: Floats) -> tuple[Indices, Best]:
    """Backward elimination: the columns from strongest to weakest, and subsets to beat.

    Bit i of a subset stands for the column that was dropped after i others.
    """
    swept = swept.copy()
    count = len(swept) - 1
    slopes, variances = swept[-1, :-1], swept.diagonal()[:-1]
    gone, order, rss = np.zeros(count), [], [-swept[-1, -1]]
    for _ in range(count):
        j = (slopes * slopes / variances + gone).argmin()
        swept -= swept[j, :, None] * (swept[j] / swept[j, j])
        swept[j, j], gone[j] = 1.0, np.inf
        order.append(j)
        rss.append(-swept[-1, -1])
    dropped = (1 << np.arange(count + 1, dtype=np.int64)) - 1
    return np.array(order[::-1], dtype=np.intp), Best(np.array(rss), dropped)


def _search(root: Nodes, best: Best, floor: float) -> None:
    stack = [root]
    while stack:
        nodes = stack.pop()
        if len(nodes.swept) == 1:
            _record(nodes, best)
            continue
        nodes = _split(nodes)
        if len(nodes.counts) <= FEW or len(nodes.swept) == 1:
            stack.append(nodes)
            continue
        _record(nodes, best)
        alive = _promising(nodes, best.rss - floor)
        size = max(FEW, BATCH // len(nodes.swept) ** 2)
        stack.extend(nodes.take(alive[i : i + size]) for i in range(0, len(alive), size)[::-1])


def _split(nodes: Nodes) -> Nodes:
    """Keep the first undecided column, and drop it."""
    swept, dropped, counts = nodes
    rest, count = len(swept) - 1, len(counts)
    children = np.empty((rest, rest, 2 * count))
    children[:, :, :count] = kept = swept[1:, 1:]
    edge = swept[0, 1:]
    np.subtract(kept, edge[:, None] * (edge / swept[0, 0]), out=children[:, :, count:])
    return Nodes(
        children,
        np.concatenate([dropped, dropped | 1 << (rest - 1)]),
        np.concatenate([counts, counts + 1]),
    )


def _record(nodes: Nodes, best: Best) -> None:
    rss = -nodes.swept[-1, -1]
    better = (rss < best.rss[nodes.counts]).nonzero()[0]
    if better.size:
        np.minimum.at(best.rss, nodes.counts[better], rss[better])
        winners = better[rss[better] == best.rss[nodes.counts[better]]]
        best.dropped[nodes.counts[winners]] = nodes.dropped[winners]


def _promising(nodes: Nodes, to_beat: Floats) -> Indices:
    """The nodes that may hold a better subset.

    Dropping any k more columns costs at least the k-th smallest cost of dropping one.
    """
    swept = nodes.swept
    costs = (swept[-1, :-1] ** 2).T / swept.diagonal()[:, :-1]
    costs.sort(axis=1)
    costs -= swept[-1, -1, :, None]
    targets = to_beat[nodes.counts[:, None] + np.arange(1, len(swept))]
    return np.asarray((costs < targets).any(axis=1).nonzero()[0])
