"""First and second derivatives of a fitted curve, from small steps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.arrays import Floats

#: The step, as a share of the range. Steps of the shape grid would miss a sharp bend at its edge.
_STEP = 2e-5

_EPS = float(np.finfo(float).eps)


class Derivatives(NamedTuple):
    """Both derivatives at each point, and which points are clear of kinks and jumps."""

    first: Floats
    second: Floats
    smooth: NDArray[np.bool_]


def stencils(x: Floats, low: float, high: float) -> Floats:
    """Five points from each x toward the middle of the range, so that none leaves it."""
    step = _STEP * (high - low) * np.where(x < (low + high) / 2, 1.0, -1.0)
    return x + np.arange(5)[:, None] * step


def differentiate(points: Floats, values: Floats) -> Derivatives:
    """One-sided differences of third and second order, from a function's values on stencils."""
    step = (points[4] - points[0]) / 4
    f0, f1, f2, f3, _ = values - values[0]
    # A kink or a jump disturbs at most two of the three second differences.
    bends = np.diff(values, 2, axis=0)
    rounding = 1e-10 * np.ptp(values) + 256 * _EPS * np.abs(values).max()
    return Derivatives(
        (-11 * f0 + 18 * f1 - 9 * f2 + 2 * f3) / (6 * step),
        (2 * f0 - 5 * f1 + 4 * f2 - f3) / step**2,
        np.ptp(bends, axis=0) <= 0.2 * np.abs(bends).max(axis=0) + rounding,
    )


def usable(x: Floats, values: Floats, found: Derivatives) -> bool:
    """Whether derivatives at the increasing points `x` tell the story of the function's values.

    They do not if rounding noise or kinks are everywhere, or if the function moves by jumps: the
    slope between two neighbours should lie between the derivatives at the two.
    """
    if np.sum(~found.smooth) > max(0.02 * len(x), 1):
        return False
    x, values, first = x[found.smooth], values[found.smooth], found.first[found.smooth]
    run, rise = np.diff(x), np.diff(values)
    ends = np.array([first[:-1], first[1:]]) * run
    unexplained = np.abs(rise - rise.clip(ends.min(axis=0), ends.max(axis=0)))
    return bool(unexplained.sum() <= 0.05 * np.abs(rise).sum())
