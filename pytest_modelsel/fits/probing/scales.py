"""Taking predicted means to the link scale, and knowing how far that can be trusted."""

import math

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.families import BaseFamily

EPS32 = float(np.finfo(np.float32).eps)

#: The logits within which a probability still tells its logit. Beyond the first, float32 has too
#: few digits left; just beyond the second, many models clip.
_SINGLE_LOGIT, _DOUBLE_LOGIT = 7.0, 16.0

#: The logarithm below which a float32 mean underflows.
_LOWEST_LOG = -80.0

#: The limit for a link of which nothing is known.
_LARGEST = 1e100


class Scale:
    """Converts one model's means; without a family, leaves its predictions as they are.

    A value at `low` or `high` is censored: the true one lies there or beyond.

    Attributes
    ----------
    noise : float
        The rounding error that the link adds between the limits.
    censored, smooth : bool
        Whether a value has reached a limit, and whether one did so without being exactly 0 or 1,
        which a tree's never does.
    """

    def __init__(self, family: BaseFamily | None, n: int) -> None:
        self._family, self._n = family, n
        self.low, self.high, self.noise = -math.inf, math.inf, 0.0
        self.censored = self.smooth = False

    def __call__(self, predictions: Floats) -> Floats:
        if self._family is None:
            return predictions
        if self.low == -math.inf:
            self._set_limits(self._family, predictions)
        with np.errstate(divide="ignore"):
            values = self._family.link(predictions)
        if (known := self.known(values)).all():
            return values
        self.censored = True
        self.smooth |= bool(np.isfinite(values[~known]).any())
        return values.clip(self.low, self.high)

    def known(self, values: Floats) -> NDArray[np.bool_]:
        """Which values are not censored."""
        return (values > self.low) & (values < self.high)

    def drawn(self, values: Floats) -> Floats:
        """Values for a curve, in which a tree's exact 0 or 1 counts as half an observation off."""
        if self._family is None or self.smooth or not self.censored:
            return values
        edge = float(self._family.link(np.array(0.5 / self._n)))
        known = values[self.known(values)]
        return values.clip(known.min(initial=edge), known.max(initial=-edge))

    def _set_limits(self, family: BaseFamily, means: Floats) -> None:
        if not family.classes:
            self.low = _LOWEST_LOG if family.log_link else -_LARGEST
            self.high = math.inf if family.log_link else _LARGEST
            return
        self.low, self.high = -_DOUBLE_LOGIT, _DOUBLE_LOGIT
        inner = means[(means > 0) & (means < 1)]
        if 4 * np.sum(inner.astype(np.float32) == inner) > len(inner):
            self.high = _SINGLE_LOGIT
            self.noise = 4 * EPS32 * math.exp(_SINGLE_LOGIT)
            if not (inner[inner < 0.25] * 2**24 % 1).any():  # small ones were found as 1 - p
                self.low = -_SINGLE_LOGIT


def chords(x: Floats, y: Floats, scale: Scale) -> tuple[Floats, Floats, Floats]:
    """For each row of rising x: the run and slope of the chord, and the largest gap from it.

    The chord joins the outermost values that are not censored; without two, all three are 0.
    """
    if not scale.censored:
        x, y = x - x[:, :1], y - y[:, :1]
        run = x[:, -1]
        slope = y[:, -1] / np.where(run > 0, run, np.inf)
        return run, slope, np.abs(y - slope[:, None] * x).max(axis=1)
    known, each = scale.known(y), np.arange(len(x))
    first, last = known.argmax(axis=1), -1 - known[:, ::-1].argmax(axis=1)
    x, start = x - x[each, first, None], y[each, first]
    run = x[each, last] * known.any(axis=1)
    divisor = np.where(run > 0, run, np.inf)
    slope = (y[each, last] - start) / divisor
    line = (start[:, None] + slope[:, None] * x).clip(scale.low, scale.high)
    # Beyond its ends, the chord's own rounding error grows with the distance.
    gaps = np.abs(y - line) / np.maximum(np.abs(2 * x / divisor[:, None] - 1), 1)
    return run, slope, gaps.max(axis=1) * (run > 0)
