"""The subset of each size with the least residual sum of squares, by branch and bound.

The columns are decided one at a time, strongest first. A node stands for all the subsets that
agree with its decisions, and holds the fit of the largest of them, which bounds the others. Whole
batches of nodes are bounded and split at once, along the last axis of each array.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.least_squares import LeastSquares

MOST_COLUMNS = 50
BATCH = 150_000  # numbers in one batch; the stack holds two batches at most for each column
FEW = 100  # nodes that are cheaper to split than to bound
SAMPLE = 500  # nodes of each level in a forecast
MANY = 3_000  # coefficients in a batch that repay the second bound
MOST_NODES = 200_000_000  # about two minutes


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


@dataclass
class Search:
    """Improves `best` in place, until nothing beats it by more than `floor`."""

    root: Nodes
    best: Best
    floor: float
    ceilings: dict[int, Floats] = field(default_factory=dict)

    def run(self) -> None:
        if 2 ** len(self.root.swept) > MOST_NODES:
            self._require_affordable(self._forecast())
        stack, visited = [self.root], 0
        while stack:
            nodes = stack.pop()
            if len(nodes.swept) == 1:
                self._record(nodes)
                continue
            nodes = _split(nodes)
            visited += len(nodes.counts)
            self._require_affordable(visited)
            if len(nodes.counts) <= FEW or len(nodes.swept) == 1:
                stack.append(nodes)
                continue
            alive = self._promising(nodes)
            size = max(FEW, BATCH // len(nodes.swept) ** 2)
            stack.extend(nodes.take(alive[i : i + size]) for i in range(0, len(alive), size)[::-1])

    def _forecast(self) -> float:
        """The number of nodes, from an even sample of each level. It errs on the high side."""
        nodes, weight, total = self.root, 1.0, 0.0
        while len(nodes.swept) > 2:
            nodes = _split(nodes)
            total += weight * len(nodes.counts)
            alive = self._promising(nodes)
            if len(alive) > SAMPLE:
                weight *= len(alive) / SAMPLE
                alive = alive[np.arange(SAMPLE) * len(alive) // SAMPLE]
            nodes = nodes.take(alive)
        return total

    def _require_affordable(self, count: float) -> None:
        if count > MOST_NODES:
            raise InputError(
                f"So many subsets of these {len(self.root.swept) - 1} columns fit about equally "
                f"well that the search would take too long: some {count:.0e} models.",
                "Use fewer columns, force some, or use Stepwise or Lasso.",
            )

    def _record(self, nodes: Nodes) -> None:
        best, rss = self.best, -nodes.swept[-1, -1]
        better = (rss < best.rss[nodes.counts]).nonzero()[0]
        if better.size:
            np.minimum.at(best.rss, nodes.counts[better], rss[better])
            winners = better[rss[better] == best.rss[nodes.counts[better]]]
            best.dropped[nodes.counts[winners]] = nodes.dropped[winners]

    def _promising(self, nodes: Nodes) -> Indices:
        """Record the nodes' own fits, and find those that may still hold a better subset.

        Dropping k more columns costs at least the k-th smallest cost of dropping one. It also
        costs at least the sum of the k smallest squared coefficients over their ceilings.
        """
        self._record(nodes)
        swept, undecided = nodes.swept, len(nodes.swept) - 1
        squares = (swept[-1, :-1] ** 2).T
        costs = np.sort(squares / swept.diagonal()[:, :-1], axis=1)
        if len(costs) * undecided > MANY:
            costs = np.maximum(costs, np.sort(squares / self._ceiling(undecided)).cumsum(axis=1))
        to_beat = (self.best.rss - self.floor)[nodes.counts[:, None] + np.arange(1, undecided + 1)]
        return np.asarray((costs - swept[-1, -1, :, None] < to_beat).any(axis=1).nonzero()[0])

    def _ceiling(self, undecided: int) -> Floats:
        """A diagonal that exceeds every node's inverse Gram matrix, since it exceeds the root's."""
        if undecided not in self.ceilings:
            block = self.root.swept[-1 - undecided : -1, -1 - undecided : -1, 0]
            sds = np.sqrt(block.diagonal())
            self.ceilings[undecided] = sds**2 * np.linalg.eigvalsh(block / np.outer(sds, sds))[-1]
        return self.ceilings[undecided]


def best_subsets(fitter: LeastSquares, columns: Floats, forced: Mask) -> tuple[Mask, Floats]:
    """The best subset of standardised columns for each size, rising, and its share of y's squares.

    Every subset holds the forced columns.
    """
    free = np.flatnonzero(~forced)
    if len(free) > MOST_COLUMNS:
        raise InputError(
            f"A search of the subsets of {len(free)} columns would take too long.",
            f"Leave at most {MOST_COLUMNS} columns unforced, or use Stepwise or Lasso.",
        )
    inverse, slopes, rss = fitter.regress(columns)
    swept = np.empty((len(free) + 1, len(free) + 1))
    swept[:-1, :-1] = inverse[free][:, free]
    swept[-1, :-1] = swept[:-1, -1] = slopes[free]
    swept[-1, -1] = -rss
    order, best = _eliminate(swept)
    positions = np.append(order, len(free))
    none = np.zeros(1, dtype=np.int64)
    Search(Nodes(swept[positions][:, positions, None], none, none), best, fitter.floor).run()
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
