"""The range to which unbounded values are clipped, so that a verdict on their mean is exact.

A cap must not depend on the values that are judged. It comes from the limit and what is known of
the design, or from pilot values that serve nothing else.
"""

import math
from collections.abc import Sequence

import numpy as np

from pytest_modelsel.arrays import Floats

Range = tuple[float, float]

#: A cap lies this many times as far from the best or the typical value as the limit does.
REACH = 10


def above_best(best: float, limit: float) -> float:
    """The cap for an upper limit on values whose mean cannot be below `best`.

    Examples
    --------
    >>> above_best(0.868, 1)
    2.19
    """
    width = REACH * (limit - best)
    return _rounded(best + width, width)


def around(pilot: Floats, limits: Sequence[float]) -> Range:
    """A range that holds the limits well inside, and all but the far tails of such values.

    The pilot's outer tenths are left out, so that one wild value cannot make it too wide to
    settle anything.
    """
    first, last = np.quantile(pilot, [0.1, 0.9]).tolist() if len(pilot) else (0.0, 0.0)
    centre = float(np.median(pilot)) if len(pilot) else 0.0
    farthest = max(abs(limit - centre) for limit in limits)
    room = max(2 * (last - first), (REACH - 1) * farthest)
    if room <= 1e-9 * abs(centre):  # the pilot is constant, and at the limit
        room = abs(centre) or 1.0
    return _rounded(min(first, *limits) - room, room), _rounded(max(last, *limits) + room, room)


def for_changes(pilot: Floats) -> Range:
    """A range around 0 for the change in such values. Its symmetry favours neither direction."""
    first, last = np.quantile(pilot, [0.1, 0.9]).tolist() if len(pilot) else (0.0, 0.0)
    size = max(abs(first), abs(last))
    room = 2 * (last - first) if last - first > 1e-6 * size else size or 1.0
    return -_rounded(room, room), _rounded(room, room)


def _rounded(value: float, width: float) -> float:
    """To three digits of the width, so that the cap that is printed is the cap that is used."""
    return round(value, 2 - math.floor(math.log10(width)))
