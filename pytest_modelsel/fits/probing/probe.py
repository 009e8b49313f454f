"""Finding which columns a model uses, and which of them bend.

First each column is swept over its training range at one base row, which suggests whether it
is unused, straight or curved. Then the suggestion is put to the test on the training rows. If
it holds, the model is additive and two calls have been enough. If not, each column is examined
in every row.
"""

import copy
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np

from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.errors import FitError, ModelselError, UnanswerableError
from pytest_modelsel.fits.probing import layouts
from pytest_modelsel.fits.probing.batches import CELLS, Batches
from pytest_modelsel.fits.probing.dummies import Dummies
from pytest_modelsel.fits.probing.layouts import SAMPLE_ROWS
from pytest_modelsel.fits.probing.rounding import EPS64, Sizes, rounding_noise
from pytest_modelsel.fits.probing.scales import Scale, chords
from pytest_modelsel.fits.probing.search import moving_columns

_DEPENDENCE_ROWS = 20
_MISSING_TRADES = 8
_EARLY_CURVES = 8
_FEW_COLUMNS = 8

#: Curves take many rows, and calls of this size stay in the processor's cache.
_CURVE_CELLS = 640_000

#: How many ranks a value is moved, to find points at which predictions are not censored.
_LADDER = np.array([-64, -16, -4, -1, 0, 1, 4, 16, 64])

#: Rounding noise above this share of the response's spread hides too many bends.
_COARSE = 0.05

#: With more columns, a sweep of each would cost more than a search for those that are used.
_WIDE = 1000

_SATURATED = (
    "The model's predictions are so close to their bounds that they do not show its link scale.",
    "Give that scale itself, as in ms.Fit(linear_predictor=model.decision_function).",
)


class Probe:
    """What a prediction function does with each column of the training rows.

    Parameters
    ----------
    predict : callable
        From a block, which it may overwrite, to finite predictions.
    scale : Scale
        Takes those to the scale on which curves are drawn.
    rows : ndarray
        The training rows, one row of the array for each column of X. Missing values are filled.
    observed : ndarray
        The same with their missing values; the very same array if there are none.
    sizes : Sizes
        What counts as an effect and as a bend.
    grids : callable
        Gives the grids on which curves are likely to be wanted, to be sent with the second call.
    is_continuous : callable
        Whether the column at a position can take values between those in the training rows.

    Attributes
    ----------
    used, curved : mask over the columns
    movement, slopes : ndarray
        How far each column moves the predictions, and the slope of those that are not curved.
    additive, examined : bool
        Whether the effects add up, and whether each column had to be tried in every row.
    noise : float
        The departure from a straight line up to which a curve counts as straight.
    shapeless : FitError or None
        Why the predictions show the selection and no more, if that is so.
    """

    def __init__(
        self,
        predict: Callable[[Floats], Floats],
        scale: Scale,
        rows: Floats,
        observed: Floats,
        sizes: Sizes,
        grids: Callable[[], Mapping[int, Floats]],
        is_continuous: Callable[[int], bool],
    ) -> None:
        self.each = (batches := Batches(lambda block: scale(predict(block)), rows)).each
        self._batches, self.scale, self.rows, self._sizes = batches, scale, rows, sizes
        low, high = self.ends = rows.min(axis=1, keepdims=True), rows.max(axis=1, keepdims=True)
        is_high = rows == high
        self._binary = (is_high != (rows == low)).all(axis=1)
        sparse = [j for j in self._binary.nonzero()[0].tolist() if is_continuous(j)]
        if sparse:
            self._binary[sparse] = False
        self.dummies = Dummies(is_high, self._binary, high[:, 0])
        self._observed = observed
        self._early: dict[int, tuple[Floats, Floats]] = {}
        self.shapeless: FitError | None = None

        steps = self._sweep(sparse)
        likely = grids() if np.count_nonzero(self.curved) else {}
        wanted = [j for j in likely if self.curved[j]][:_EARLY_CURVES]
        try:
            self.additive = self._confirm({j: likely[j] for j in wanted})
        except ModelselError:  # a model may refuse the grids, and still show its selection
            if not wanted:
                raise
            self.additive = self._confirm({})
        # A tree can hide a split in a handful of rows, and censoring can hide anything in most.
        self.examined = steps or scale.censored or not self.additive
        if self.examined:
            self._examine()
            if scale.censored:
                self._climb()
            self.additive = self._confirm({}, thoroughly=True)
        batches.watches = False
        if self._rounding > _COARSE * sizes.spread and (self.used & ~self._binary).any():
            self.shapeless = FitError(
                f"The model seems to predict in float32, whose rounding near {self._size:.3g} "
                "is too coarse to show the shape of a curve.",
                "Fit it to y - y.mean() and return ms.Fit(predict=lambda X: "
                "model.predict(X).astype(float) + y.mean()), or fit it in float64.",
            )

    @cached_property
    def where_missing(self) -> "Probe | None":
        """This probe on the rows with missing values, if the model predicts for such rows.

        A column, or a pair of them, may matter only by being missing, or where another is missing.
        """
        if self._observed is self.rows:
            return None
        other = copy.copy(self)
        incomplete = np.isnan(self._observed).any(axis=0)
        rows = other.rows = self._observed[:, incomplete]
        try:
            (other.fitted,) = self.each([rows])
            unused = (~self.used).nonzero()[0]
            found = moving_columns(self.each, rows, other.fitted, self.ends, unused, self.threshold)
        except UnanswerableError:
            return None
        other.used = self.used.copy()
        other.used[found] = True
        return other

    def seems_additive(self) -> bool:
        """Whether smooth effects add up, also where a value is missing."""
        if self.examined or not self.additive:
            return False
        if not self.where_missing:
            return True
        # Each incomplete row trades values with several filled ones.
        a = self.where_missing.rows.repeat(_MISSING_TRADES, axis=1)
        b = self.rows.take(np.resize(layouts.shuffle(self.rows.shape[1]), a.shape[1]), axis=1)
        trade = layouts.coins(*a.shape).copy()
        trade[self.dummies.linked] = False
        return not self.differ(*self.each([np.where(trade, b, a), a, b, np.where(trade, a, b)]))

    def differ(self, a: Floats, b: Floats, c: Floats, d: Floats) -> bool:
        """Whether a - b differs from c - d in some row in which none of them is censored."""
        gaps = self._where_known(a - b - c + d, a, b, c, d)
        return bool(np.abs(gaps).max(initial=0) > 2 * self.noise)

    def effects(self, points: Mapping[int, Floats]) -> dict[int, Floats]:
        """Each column's effect at its points, up to a constant; see also `is_exactly_straight`.

        In a model that is not additive, this is the partial dependence.
        """
        found = {}
        if self.additive:
            early = self._early
            found = {j: early[j][1] for j, x in points.items() if j in early and early[j][0] is x}
        rest = [j for j in points if j not in found]
        bases = self._base if self.additive else self.rows[:, :_DEPENDENCE_ROWS]
        for j, curves in zip(rest, self._along(bases, {j: points[j] for j in rest}), strict=True):
            found[j] = self.scale.drawn(curves).mean(axis=0)
        return {j: values if j in rest else self.scale.drawn(values) for j, values in found.items()}

    def row_curves(self, j: int, x: Floats) -> Iterator[Floats]:
        """A column's effect along each of the first training rows, a few rows at a time."""
        for part in (slice(_DEPENDENCE_ROWS), slice(_DEPENDENCE_ROWS, SAMPLE_ROWS)):
            if (bases := self.rows[:, part]).size:
                yield from map(self.scale.drawn, self._along(bases, {j: x}))

    def at_end(self, columns: list[int], end: int) -> Floats:
        """The training rows with these columns at their lowest (0) or highest (1) value."""
        moved = np.zeros(len(self.rows), dtype=bool)
        moved[columns] = True
        return self.dummies.mixed(self.rows, self.ends[end], moved)

    def is_exactly_straight(self, j: int) -> bool:
        """Whether a column is straight to double precision, so that its slope says it all."""
        return not self.curved[j] and self._bends[j] <= 1e4 * EPS64 * self._size

    def _along(self, bases: Floats, points: Mapping[int, Floats]) -> Iterator[Floats]:
        """For each column, the predictions at its points: one curve for each base row."""
        n, width = bases.shape[1], max(_CURVE_CELLS // len(bases), 1)
        parts = {j: layouts.parts(n, len(x), width) for j, x in points.items()}
        blocks = (layouts.moved(bases[:, k], j, points[j][m]) for j in parts for k, m in parts[j])
        predictions = self.each(blocks, _CURVE_CELLS)
        for of_column in parts.values():
            yield np.concatenate([next(predictions) for _ in of_column]).reshape(n, -1)

    def _sweep(self, sparse: list[int]) -> bool:
        """Classify the columns at one base row. Returns whether any curve has flat stretches."""
        rows, (low, high) = self.rows, self.ends
        p, points = len(rows), 9 if len(rows) <= 100 else 3
        # Only values that occur, since a model may know a column by its levels; but a continuous
        # column that happens to have just two could not show a bend on those.
        sample = np.sort(rows[:, :SAMPLE_ROWS])
        x = sample.take(layouts.ranks(sample.shape[1], points), axis=1)
        x[:, :1], x[:, -1:] = low, high
        for j in sparse:
            x[j] = np.linspace(x[j, 0], x[j, -1], points)
        bases = np.zeros(p, dtype=np.intp)
        bases[self.dummies.linked] = self.dummies.bases

        columns = self._swept = np.arange(p) if p <= _WIDE else self._candidates()

        def blocks() -> Iterator[Floats]:
            yield rows
            width = max(CELLS // (p * points), 1)
            for start in range(0, len(columns), width):
                chosen = columns[start : start + width]
                block = rows.take(bases[chosen].repeat(points), axis=1)
                block.reshape(p, len(chosen), points)[chosen, np.arange(len(chosen))] = x[chosen]
                yield block

        self.fitted, *swept = self.each(blocks())
        y, sizes = np.full((p, points), self.fitted[0]), np.abs(self.fitted)
        if swept:
            y[columns] = np.concatenate(swept).reshape(-1, points)
        if self.scale.smooth and not self.scale.known(self.fitted).any():
            raise FitError(*_SATURATED)
        # The prediction nearest 0 leaves a curve the most room before it is censored.
        self._base = rows[:, sizes.argmin(), None]
        self._size = max(float(sizes.max()), self._sizes.spread)
        self._rounding = rounding_noise(
            self.each, rows, self.ends, self._binary, self.fitted, y, self._size, self._sizes
        )
        self.noise = max(self._sizes.bend, self.scale.noise, self._rounding)
        self.threshold = self._sizes.least_effect(self._size)
        self._require_steady()

        self.movement: Floats = y.max(axis=1) - y.min(axis=1)
        _, self.slopes, self._bends = chords(x, y, self.scale)
        self.used: Mask = self.movement > self.threshold
        self.curved: Mask = self.used & (self._bends > self.noise)
        if not np.count_nonzero(self.curved):
            return False
        flat = (y[:, 1:] == y[:, :-1]) & (x[:, 1:] > x[:, :-1])
        # Among many points, a single level pair is the top of a parabola.
        return int(np.count_nonzero(flat[self.curved])) > (points > 3)

    def _candidates(self) -> Indices:
        """The columns that move some row, and the dummies, which cannot be moved in groups."""
        (fitted,) = self.each([self.rows])
        threshold = self._sizes.least_effect(float(np.abs(fitted).max()))
        free = np.delete(np.arange(len(self.rows)), self.dummies.linked)
        found = moving_columns(self.each, self.rows, fitted, self.ends, free, threshold)
        return np.union1d(found, self.dummies.linked)

    def _confirm(self, grids: Mapping[int, Floats], thoroughly: bool = False) -> bool:
        """Test on the training rows that the model is additive, with the columns as classified."""
        rows, fitted, mixed = self.rows, self.fitted, self.dummies.mixed
        donors = rows.take(layouts.shuffle(rows.shape[1]), axis=1)
        blocks = [mixed(rows, donors, ~self.used)]
        curved = np.count_nonzero(self.curved)
        if curved:
            few = slice(SAMPLE_ROWS)
            blocks.append(mixed(rows[:, few], donors[:, few], self.used & ~self.curved))
        if curved > 1:
            # In an additive model, two rows that trade some of their values keep their sum.
            first, second = layouts.partners(rows.shape[1], thoroughly)
            trade = np.zeros((len(rows), len(first)), dtype=bool)
            trade[self.curved] = layouts.coins(curved, len(first))
            a, b = rows[:, first], rows[:, second]
            blocks += [np.where(trade, b, a), np.where(trade, a, b)]
        tests = len(blocks)
        blocks += [layouts.moved(self._base, j, grid) for j, grid in grids.items()]
        predictions = list(self.each(blocks))
        for (j, grid), values in zip(grids.items(), predictions[tests:], strict=True):
            self._early[j] = grid, values
        self._require_steady()

        if self._surprise(blocks[0], predictions[0]) > self.threshold:
            return False
        if not curved:
            rest = self._where_known(fitted - self.slopes @ rows, fitted)
            return not len(rest) or bool(rest.max() - rest.min() <= 2 * self.noise)
        if self._surprise(blocks[1], predictions[1]) > 2 * self.noise:
            return False
        if curved == 1:
            return True
        return not self.differ(predictions[2], fitted[first], fitted[second], predictions[3])

    def _examine(self) -> None:
        """Send each column that is not known to be curved to both of its ends in every row."""
        alone = self.used & ~self.curved
        alone[self.dummies.linked] = True
        unused = (~self.used & ~alone).nonzero()[0]
        if len(self.rows) > _WIDE:
            unused = np.intersect1d(unused, self._swept)
        elif len(unused) > _FEW_COLUMNS:
            unused = moving_columns(
                self.each, self.rows, self.fitted, self.ends, unused, self.threshold
            )
        alone[unused] = True
        columns = alone.nonzero()[0]
        ends = self.each(self.at_end([j], end) for j in columns.tolist() for end in (0, 1))
        for j, low, high in zip(columns.tolist(), ends, ends, strict=True):
            x = np.array([self._end_of(j, 0), self.rows[j], self._end_of(j, 1)])
            self._classify(j, x.T, np.array([low, self.fitted, high]).T)

    def _climb(self) -> None:
        """Move the columns that seem straight by small steps too, since the ends are censored."""
        n = self.rows.shape[1]
        for j in (self.used & ~self.curved & ~self._binary).nonzero()[0]:
            values, ranks = np.unique(self.rows[j], return_inverse=True)
            x = values.take(ranks[:, None] + _LADDER, mode="clip")
            y = self.each(
                np.where(np.arange(len(self.rows))[:, None] == j, step, self.rows) for step in x.T
            )
            if self._classify(j, x, np.concatenate(list(y)).reshape(-1, n).T):
                continue
            if self.scale.smooth:
                self.shapeless = FitError(*_SATURATED)
            else:  # it jumps between exact bounds
                self.curved[j] = True

    def _classify(self, j: int, x: Floats, y: Floats) -> bool:
        """Take in a column's predictions along each row. Returns whether any shows a slope."""
        runs, slopes, bends = chords(x, y, self.scale)
        self.movement[j] = max(self.movement[j], np.abs(y - self.fitted[:, None]).max())
        self._bends[j] = max(self._bends[j], bends.max())
        self.used[j] = self.movement[j] > self.threshold
        self.curved[j] = self.used[j] and self._bends[j] > self.noise
        # A column that is level wherever it can be seen has done its moving out of sight.
        hidden = self.movement[j] > self.noise and not slopes.any()
        shown = bool(runs.any()) and not hidden
        if self.scale.smooth and not (shown or self.used[j]) and np.ptp(x, axis=1).any():
            raise FitError(*_SATURATED)
        if self._binary[j] and not (shown and self.scale.smooth):
            runs, slopes, _ = chords(x, self.scale.drawn(y), Scale(None, len(y)))
        if runs.any():
            self.slopes[j] = slopes @ runs / runs.sum()
        return shown

    def _end_of(self, j: int, end: int) -> Floats:
        """Where `at_end` takes one column in each row."""
        linked = j in self.dummies.linked
        column: Floats = self.at_end([j], end)[j] if linked else self.ends[end][j]
        return np.broadcast_to(column, len(self.fitted))

    def _surprise(self, changed: Floats, predictions: Floats) -> float:
        """How far the predictions for changed training rows are from what the slopes foretell."""
        n, scale = len(predictions), self.scale
        fitted, change = self.fitted[:n], self.slopes @ (changed - self.rows[:, :n])
        gaps = predictions - fitted - change
        if scale.censored:  # of a censored value, all that is known is that it goes no further
            either = ~(scale.known(fitted) & scale.known(predictions))
            gaps[either & (gaps * change < 0) & ((predictions - fitted) * change >= 0)] = 0
        return float(np.abs(gaps).max())

    def _where_known(self, values: Floats, *sources: Floats) -> Floats:
        if not self.scale.censored:
            return values
        known: Floats = values[self.scale.known(np.array(sources)).all(axis=0)]
        return known

    def _require_steady(self) -> None:
        if self._batches.jitter > self.noise:
            raise FitError(
                "The model gave one row two different predictions, so they are random, or depend "
                "on the other rows in the same call.",
                "Make predict a fixed function of each row: keep the training set's means and "
                "scales, and draw nothing. Or state ms.Fit(selected=..., nonlinear=...).",
            )
        self.threshold = max(self.threshold, 4 * self._batches.jitter)
