"""Predicting for many blocks of rows in few calls."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from pytest_modelsel.arrays import Floats

#: From blocks of rows to the predictions for each.
Each = Callable[[Iterable[Floats]], Iterator[Floats]]

#: The most numbers in one call of predict, unless a single block has more.
CELLS = 2_000_000

#: Matrix routines work on groups of rows, and round differently in an incomplete last group.
_GROUP = 16


class Batches:
    """Calls a prediction function. The first block that it is given must be the training rows.

    Each call is filled up with a few training rows, which also shows whether they are always
    predicted alike: `jitter` is the largest difference seen. Once it no longer `watches` for that,
    a call that needs no filling gets none.
    """

    def __init__(self, predict: Callable[[Floats], Floats], rows: Floats) -> None:
        self._predict = predict
        self._repeated = np.arange(2 * _GROUP) % rows.shape[1]
        self._filler = rows.take(self._repeated, axis=1)
        self._expected: Floats | None = None
        self.jitter, self.watches = 0.0, True

    def each(self, blocks: Iterable[Floats], most: int = CELLS) -> Iterator[Floats]:
        """The predictions for each block, in as few calls of `most` numbers as will do."""
        batch: list[Floats] = []
        cells = 0
        for block in blocks:
            if batch and cells + block.size > most:
                yield from self._together(batch)
                batch, cells = [], 0
            batch.append(block)
            cells += block.size
        if batch:
            yield from self._together(batch)

    def _together(self, batch: list[Floats]) -> list[Floats]:
        parts, stop = [], 0
        for block in batch:
            parts.append(slice(stop, stop := stop + block.shape[1]))
        extra = _GROUP * self.watches + -stop % _GROUP
        predictions = self._predict(np.concatenate([*batch, self._filler[:, :extra]], axis=1))
        if self._expected is None:
            self._expected = predictions[self._repeated]
        gaps = predictions[stop:] - self._expected[:extra]
        if np.count_nonzero(gaps):
            self.jitter = max(self.jitter, float(np.abs(gaps).max()))
        return [predictions[part] for part in parts]
