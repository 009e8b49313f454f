"""Finding a model's structure from its predictions alone.

First each column is swept over its training range at one base row, which suggests whether it
is unused, straight or curved. Then the suggestion is put to the test on the training rows. If
it holds, the model is additive and two calls have been enough. If not, each column is examined
in every row.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.designs.schema import Floats
from pytest_modelsel.errors import FitError, ModelselError
from pytest_modelsel.fits.dummies import Dummies
from pytest_modelsel.shapes.curve import BEND

Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]

#: The most numbers in one call of predict, unless the training rows alone are more.
_CELLS = 4_000_000

_MOST_CHECKED_ROWS = 2000
_STRAIGHT_ROWS = 200
_SWAPPED_PAIRS = 50
_DEPENDENCE_ROWS = 20
_EARLY_CURVES = 8
_BRANCHES = 16

_EPS32 = float(np.finfo(np.float32).eps)
_EPS64 = float(np.finfo(np.float64).eps)


class Probe:
    """What a prediction function does with each column of the training rows.

    Parameters
    ----------
    predict : callable
        From a block, which it may overwrite, to finite predictions.
    rows : ndarray
        The training rows, one row of the array for each column of X.
    unit : float
        The size of the response, to which all tolerances are relative.
    tolerance : float
        The smallest movement of predictions that is an effect.
    grids : mapping
        The grids on which curves are likely to be wanted; they ride along with the second call.
    check : callable
        Sees the predictions for the training rows, and raises if they make no sense.

    Attributes
    ----------
    used, curved : mask over the columns
    movement, slopes : ndarray
        How far each column moves the predictions, and the slope of those that are not curved.
    additive : bool
    noise : float
        The departure from a straight line up to which a curve counts as straight.
    """

    def __init__(
        self,
        predict: Callable[[Floats], Floats],
        rows: Floats,
        unit: float,
        tolerance: float,
        grids: Mapping[int, Floats],
        check: Callable[[Floats], None],
    ) -> None:
        self._predict = predict
        self._low, self._high = rows.min(axis=1), rows.max(axis=1)
        self._dummies = Dummies(rows, self._low, self._high)
        self._rows = rows[:, :_MOST_CHECKED_ROWS]
        self.unit = unit
        self._early: dict[int, tuple[Floats, Floats]] = {}
        steps = self._sweep(rows, tolerance, check)
        wanted = [j for j in grids if self.curved[j]][:_EARLY_CURVES]
        try:
            self.additive = self._confirm({j: grids[j] for j in wanted})
        except ModelselError:  # a model may refuse the grids, and still show its selection
            if not wanted:
                raise
            self.additive = self._confirm({})
        if steps or not self.additive:  # a tree can hide a split in a handful of rows
            self._examine()
            self.additive = self._confirm({})

    def effects(self, points: Mapping[int, Floats]) -> dict[int, Floats]:
        """Each column's effect at its points, up to a constant; see also `is_exactly_straight`.

        In a model that is not additive, this is the partial dependence.
        """
        found = {
            j: self._early[j][1]
            for j, x in points.items()
            if self.additive and j in self._early and self._early[j][0] is x
        }
        rest = [j for j in points if j not in found]
        bases = self._rows[:, : 1 if self.additive else _DEPENDENCE_ROWS]
        predictions = self._each(_moved(bases, j, points[j]) for j in rest)
        for j, values in zip(rest, predictions, strict=True):
            found[j] = values.reshape(bases.shape[1], -1).mean(axis=0)
        return found

    def is_exactly_straight(self, j: int) -> bool:
        """Whether a column is straight to double precision, so that its slope says it all."""
        return not self.curved[j] and self._bends[j] <= 1e4 * _EPS64 * self._size

    def _sweep(self, rows: Floats, tolerance: float, check: Callable[[Floats], None]) -> bool:
        """Classify the columns at one base row. Returns whether any curve has flat stretches."""
        p = len(rows)
        points = 9 if p <= 100 else 3
        # Only values that occur: a model may know a column by its levels.
        x = np.sort(self._rows)[:, _ranks(self._rows.shape[1], points)]
        x[:, 0], x[:, -1] = self._low, self._high
        bases = rows[:, self._dummies.base_rows(p)]

        def blocks() -> Iterator[Floats]:
            yield rows
            yield rows[:, :1]
            width = max(_CELLS // (p * points), 1)
            for start in range(0, p, width):
                chosen = np.arange(start, min(start + width, p))
                block = bases[:, start : start + width].repeat(points, axis=1)
                block.reshape(p, len(chosen), points)[chosen, chosen - start] = x[chosen]
                yield block

        try:
            fitted, again, *swept = self._each(blocks())
        except ModelselError:
            check(self._predict(rows.copy()))  # a fault on the training rows is the plainer one
            raise
        check(fitted)
        self._fitted = fitted[:_MOST_CHECKED_ROWS]
        y = np.concatenate(swept).reshape(p, points)
        self._size = max(float(np.abs(fitted).max()), self.unit)
        self.noise = max(BEND * self.unit, _rounding(fitted, self._size, self.unit))
        self.threshold = max(tolerance * self.unit, 64 * _EPS64 * self._size)
        self._require_same(again, "are random")

        y = y - y[:, :1]
        x -= x[:, :1].copy()
        self.movement: Floats = y.max(axis=1) - y.min(axis=1)
        self.slopes: Floats = y[:, -1] / np.where(x[:, -1] > 0, x[:, -1], 1)
        self._bends = np.abs(y - self.slopes[:, None] * x).max(axis=1)
        self.used: Mask = self.movement > self.threshold
        self.curved: Mask = self.used & (self._bends > self.noise)
        if not self.curved.any():
            return False
        x, y = x[self.curved], y[self.curved]
        return bool(((y[:, 1:] == y[:, :-1]) & (x[:, 1:] > x[:, :-1])).any())

    def _confirm(self, grids: Mapping[int, Floats]) -> bool:
        """Test on the training rows that the model is additive, with the columns as classified."""
        rows, fitted = self._rows, self._fitted
        donors = rows[:, _shuffle(rows.shape[1])]
        unused = self._mixed(rows, donors, ~self.used)
        blocks = [rows[:, :1], unused]
        curved = int(self.curved.sum())
        if curved:
            few = slice(_STRAIGHT_ROWS)
            blocks.append(self._mixed(rows[:, few], donors[:, few], self.used & ~self.curved))
        if curved > 1:
            # In an additive model, two rows that trade some of their values keep their sum.
            m = min(rows.shape[1] // 2, _SWAPPED_PAIRS)
            trade = _coins(len(rows), m) & self.curved[:, None]
            a, b = rows[:, :m], rows[:, m : 2 * m]
            blocks += [np.where(trade, b, a), np.where(trade, a, b)]
        tests = len(blocks)
        blocks += [_moved(rows[:, :1], j, grid) for j, grid in grids.items()]
        predictions = list(self._each(blocks))
        for (j, grid), values in zip(grids.items(), predictions[tests:], strict=True):
            self._early[j] = grid, values
        self._require_same(predictions[0], "depend on the other rows in the same call")

        if self._surprise(unused, predictions[1]) > self.threshold:
            return False
        if not curved:
            return bool(np.ptp(fitted - self.slopes @ rows) <= 2 * self.noise)
        if self._surprise(blocks[2], predictions[2]) > 2 * self.noise:
            return False
        if curved == 1:
            return True
        gaps = predictions[3] + predictions[4] - fitted[:m] - fitted[m : 2 * m]
        return bool(np.abs(gaps).max() <= 2 * self.noise)

    def _examine(self) -> None:
        """Send each column that is not known to be curved to both ends of its range in every row.

        Unused columns go in groups, and a group is split only if it moves the predictions.
        """
        alone = self.used & ~self.curved
        alone[self._dummies.linked] = True
        groups = [np.array([j]) for j in alone.nonzero()[0]]
        groups += _split((~self.used & ~alone).nonzero()[0])
        while groups:
            ends = self._each(self._at(group, end) for group in groups for end in (0, 1))
            suspects = []
            for group, low, high in zip(groups, ends, ends, strict=True):
                if len(group) == 1:
                    self._classify(group, low, high)
                elif self.threshold < max(
                    self._surprise(self._at(group, 0), low),
                    self._surprise(self._at(group, 1), high),
                ):
                    suspects += _split(group)
            groups = suspects

    def _classify(self, alone: Positions, low: Floats, high: Floats) -> None:
        (j,) = alone
        x, fitted = self._rows[j], self._fitted
        start, stop = np.full_like(x, self._low[j]), np.full_like(x, self._high[j])
        if j in self._dummies.linked:
            start, stop = self._at(alone, 0)[j], self._at(alone, 1)[j]
        if not (free := stop > start).any():
            return
        slopes = (high - low)[free] / (stop - start)[free]
        bend = np.abs((fitted - low)[free] - slopes * (x - start)[free]).max()
        moved = max(np.abs(high - fitted).max(), np.abs(low - fitted).max())
        self.movement[j] = max(self.movement[j], moved)
        self._bends[j] = max(self._bends[j], bend)
        self.slopes[j] = slopes.mean()
        self.used[j] = self.movement[j] > self.threshold
        self.curved[j] = self.used[j] and bend > self.noise

    def _at(self, columns: Positions, end: int) -> Floats:
        block = self._rows.copy()
        block[columns] = (self._high if end else self._low)[columns, None]
        return self._dummies.repair(block, self._rows)

    def _mixed(self, rows: Floats, donors: Floats, columns: Mask) -> Floats:
        return self._dummies.repair(np.where(columns[:, None], donors, rows), rows)

    def _surprise(self, changed: Floats, predictions: Floats) -> float:
        """How far the predictions for changed training rows are from what the slopes foretell."""
        n = len(predictions)
        foretold = self._fitted[:n] + self.slopes @ (changed - self._rows[:, :n])
        return float(np.abs(predictions - foretold).max())

    def _require_same(self, again: Floats, fault: str) -> None:
        if abs(again[0] - self._fitted[0]) > self.noise:
            raise FitError(
                f"The model gave one row two different predictions, so they {fault}.",
                "Make predict a fixed function of each row: keep the training set's means and "
                "scales, and draw nothing. Or state ms.Fit(selected=..., nonlinear=...).",
            )

    def _each(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """The predictions for each block, in as few calls as memory allows."""
        batch: list[Floats] = []
        cells = 0
        for block in blocks:
            if batch and cells + block.size > _CELLS:
                yield from self._together(batch)
                batch, cells = [], 0
            batch.append(block)
            cells += block.size
        if batch:
            yield from self._together(batch)

    def _together(self, batch: list[Floats]) -> Iterator[Floats]:
        predictions, start = self._predict(np.concatenate(batch, axis=1)), 0
        for block in batch:
            yield predictions[start : start + block.shape[1]]
            start += block.shape[1]


def _rounding(fitted: Floats, size: float, unit: float) -> float:
    """How large the rounding noise in a model's predictions may be."""
    single = 8 * _EPS32 * size
    if single <= BEND * unit:
        return single
    # Far from zero it matters whether the model really is in single precision. If it is, its
    # predictions lie on a coarse lattice, and no two are much closer than its spacing.
    gaps = np.diff(np.unique(fitted))
    return max(min(single, 256 * float(gaps.min(initial=single))), 64 * _EPS64 * size)


def _moved(bases: Floats, j: int, x: Floats) -> Floats:
    """Each base row in turn, with column j at each of the points."""
    block = bases.repeat(len(x), axis=1)
    block[j].reshape(-1, len(x))[:] = x
    return block


def _split(columns: Positions) -> list[Positions]:
    return np.array_split(columns, min(len(columns), _BRANCHES)) if len(columns) else []


@lru_cache(maxsize=16)
def _ranks(n: int, points: int) -> Positions:
    return np.linspace(0, n - 1, points).round().astype(np.intp)


@lru_cache(maxsize=16)
def _shuffle(n: int) -> Positions:
    """A fixed permutation that leaves no row in its place."""
    cycle = np.random.default_rng(0).permutation(n)
    donors = np.empty(n, dtype=np.intp)
    donors[cycle] = np.roll(cycle, 1)
    return donors


@lru_cache(maxsize=16)
def _coins(p: int, m: int) -> Mask:
    return np.random.default_rng(0).random((p, m)) < 0.5
