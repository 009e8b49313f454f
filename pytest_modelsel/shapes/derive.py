"""The features of a true curve for which none were stated."""

import math

import numpy as np

from pytest_modelsel.shapes import features
from pytest_modelsel.shapes.curve import Curve
from pytest_modelsel.shapes.features import Feature, Window

#: An extremum may lie this share of the grid to either side; Table 4 allows 0.15 for x1.
_LEEWAY = 0.15

#: With more inflections than this, their number says little about a curve.
_MOST_INFLECTIONS = 3


def derive(curve: Curve) -> tuple[Feature, ...]:
    """Describe a curve by its direction, its extrema and its curvature.

    Parameters
    ----------
    curve : Curve

    Returns
    -------
    tuple of Feature
        Those that a true curve gets when none were stated for it.

    Examples
    --------
    >>> grid = np.linspace(-2, 2, 201)
    >>> derive(Curve(grid, grid**2))
    (minimum((-0.6, 0.6)), slope_increasing())
    """
    if curve.slope == 0:
        return ()
    directions = [
        direction(strict)
        for strict in (True, False)
        for direction in (features.increasing, features.decreasing)
    ]
    found = [feature for feature in directions if feature.holds(curve)][:1]
    for peak, extrema in ((True, features.maximum), (False, features.minimum)):
        if windows := [_around(turn.at, curve) for turn in curve.extrema if turn.peak == peak]:
            found.append(extrema(*windows))
    curvatures = [
        features.slope_constant(),
        features.slope_decreasing(),
        features.slope_increasing(),
    ]
    found += [feature for feature in curvatures if feature.holds(curve)]
    count = len(curve.inflections)
    if 0 < count <= _MOST_INFLECTIONS and not _is_steps(curve):
        found.append(features.inflections(count))
    return tuple(found)


def _around(at: float, curve: Curve) -> Window:
    leeway = _LEEWAY * float(curve.grid[-1] - curve.grid[0])
    digits = 1 - math.floor(math.log10(leeway))
    return round(at - leeway, digits) + 0.0, round(at + leeway, digits) + 0.0


def _is_steps(curve: Curve) -> bool:
    return bool(np.mean(np.diff(curve.values) == 0) > 0.9)
