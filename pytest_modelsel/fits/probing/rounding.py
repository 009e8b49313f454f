"""How small a movement of a model's predictions can be told from its rounding noise."""

from typing import NamedTuple

import numpy as np

from pytest_modelsel.arrays import Floats, Mask
from pytest_modelsel.errors import ModelselError
from pytest_modelsel.fits.probing.batches import Each
from pytest_modelsel.fits.probing.scales import EPS32

EPS64 = float(np.finfo(np.float64).eps)

#: Rounding noise below this share of the response's spread hides no bend that matters.
_FINE = 0.01

_NUDGED_ROWS = 20


class Sizes(NamedTuple):
    """On the scale that is probed: the smallest effect, the smallest bend, the spread of y."""

    effect: float
    bend: float
    spread: float

    def least_effect(self, size: float) -> float:
        """The smallest effect that shows in predictions of this size."""
        return max(self.effect, 64 * EPS64 * size)


def rounding_noise(
    each: Each,
    rows: Floats,
    ends: tuple[Floats, Floats],
    binary: Mask,
    fitted: Floats,
    swept: Floats,
    size: float,
    sizes: Sizes,
) -> float:
    """How large the rounding noise may be in predictions of this size, some of which are given."""
    single, double = 8 * EPS32 * size, 64 * EPS64 * size
    if single <= sizes.bend:
        return single
    # It matters here whether the model really is in single precision. It is not if it can answer
    # a slight nudge with a slight change, and then two nudges show how rough it is.
    few, fitted_few = rows[:, :_NUDGED_ROWS], fitted[:_NUDGED_ROWS]
    low, high = ends
    nudge = 1e-7 * (high - low) * ~binary[:, None] * np.where(few < (low + high) / 2, 1, -1)
    try:
        once, twice = each([few + nudge, few + 2 * nudge])
    except ModelselError:  # it knows some column by its levels
        once = twice = fitted_few
    change = np.abs(once - fitted_few)
    # The largest second differences are left out, since a row may sit on a kink or a jump.
    rough = float(np.sort(np.abs(twice - 2 * once + fitted_few))[9 * (len(once) - 1) // 10])
    if ((change > double) & (change < single / 256)).any() or 0 < 1000 * rough < change.max():
        return min(max(double, 32 * rough), single)
    # Trees ignore a nudge in any precision, but only float32 keeps to its lattice.
    values = np.append(fitted, swept)
    spacing = float(np.spacing(np.float32(max(np.abs(values).min(), size / 4))))
    steps = (values - values[0]) / spacing
    if np.abs(steps - steps.round()).max() < 1e-3:
        return single
    return max(min(single, _FINE * sizes.spread), double)
