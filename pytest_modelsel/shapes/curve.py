"""A function of one variable on a grid, and where it turns."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import InputError

GRID_POINTS = 201

#: A departure below this share of the response's scale is not a bend.
BEND = 1e-4

_ROUNDING = 64 * float(np.finfo(float).eps)


class Turn(NamedTuple):
    """A change of direction: where, and whether from up to down."""

    at: float
    peak: bool


class Curve:
    """A function's values on an increasing grid.

    Parameters
    ----------
    grid, values : array_like
        The points, and the function at each.
    tolerance : float, optional
        The size up to which a bend or a turn is rounding noise. By default, 1e-4 of the
        values' range.

    Attributes
    ----------
    slope : float or None
        The slope if the curve is straight within the tolerance, else None.

    Examples
    --------
    >>> grid = np.linspace(-1, 2, 201)
    >>> Curve(grid, 3 * grid).slope
    3.0
    >>> [round(turn.at, 1) for turn in Curve(grid, (grid - 1) ** 2).extrema]
    [1.0]
    """

    def __init__(self, grid: ArrayLike, values: ArrayLike, tolerance: float | None = None) -> None:
        self.grid = x = np.asarray(grid, dtype=float)
        self.values = y = np.asarray(values, dtype=float)
        self.rounding = _ROUNDING * float(np.abs(y).max())
        if tolerance is None:
            tolerance = max(BEND * float(np.ptp(y)), self.rounding)
        self.tolerance = tolerance
        rise = float(y[-1] - y[0])
        chord = rise / float(x[-1] - x[0]) if abs(rise) > self.rounding else 0.0
        straight = np.abs(y - y[0] - chord * (x - x[0])).max() <= tolerance
        self.slope: float | None = chord if straight else None

    def __call__(self, x: ArrayLike) -> Floats:
        """The curve between its grid points, by linear interpolation."""
        x = np.asarray(x, dtype=float)
        if ((x < self.grid[0]) | (x > self.grid[-1])).any():
            raise InputError(
                f"The curve is known only from {self.grid[0]:.6g} to {self.grid[-1]:.6g}.",
                "Stay within its grid, widen the design's shape_range, or use fit.predict.",
            )
        return np.asarray(np.interp(x, self.grid, self.values))

    def __repr__(self) -> str:
        form = "nonlinear" if self.slope is None else f"slope {self.slope:.3g}"
        return f"<Curve on [{self.grid[0]:.3g}, {self.grid[-1]:.3g}], {form}>"

    @property
    def extrema(self) -> list[Turn]:
        """The maxima and minima inside the grid."""
        return [] if self.slope is not None else turns(self.grid, self.values, self.tolerance)

    @property
    def inflections(self) -> list[Turn]:
        """The changes in the sign of curvature, which are the turns of the slope."""
        return [] if self.slope is not None else turns(*self.strides(), self.tolerance)

    @property
    def stride(self) -> int:
        """How many grid steps a slope is taken over; one step would be lost in float32 noise."""
        return max(1, len(self.grid) // 20)

    def strides(self) -> tuple[Floats, Floats]:
        """The middle of each stride, and the rise over a stride of average length there."""
        x, y, k = self.grid, self.values, self.stride
        run = x[k:] - x[:-k]
        usual = k * (x[-1] - x[0]) / (len(x) - 1)
        return x[:-k] + run / 2, (y[k:] - y[:-k]) * (usual / run)


class Line(Curve):
    """A curve known to be straight; its values are worked out only on request."""

    def __init__(self, grid: Floats, slope: float) -> None:
        self.grid = grid
        self.slope = self._slope = slope
        self.tolerance = self.rounding = 0.0

    @cached_property
    def values(self) -> Floats:  # type: ignore[override]
        return self(self.grid)

    def __call__(self, x: ArrayLike) -> Floats:
        """The line at any points."""
        return np.asarray(self._slope * (np.asarray(x, dtype=float) - self.grid.mean()))


def turns(x: Floats, y: Floats, tolerance: float) -> list[Turn]:
    """Find where y reverses by more than the tolerance; a plateau turns at its middle."""
    rising = y[1:] > y[:-1]
    corners = np.flatnonzero(rising[1:] != rising[:-1]) + 1
    if not len(corners):
        return []
    found = []
    low = high = 0
    direction = 0
    for i in [*corners.tolist(), len(y) - 1]:
        high = i if y[i] > y[high] else high
        low = i if y[i] < y[low] else low
        if direction >= 0 and y[high] - y[i] > tolerance:
            if direction:
                found.append(Turn(_middle(x, y, high, tolerance), peak=True))
            direction, low = -1, i
        elif direction <= 0 and y[i] - y[low] > tolerance:
            if direction:
                found.append(Turn(_middle(x, y, low, tolerance), peak=False))
            direction, high = 1, i
    return found


def _middle(x: Floats, y: Floats, top: int, tolerance: float) -> float:
    """The middle of the run around `top` that stays within the tolerance of it."""
    away = np.flatnonzero(np.abs(y - y[top]) > tolerance)
    after = int(away.searchsorted(top))
    return float(x[away[after - 1] + 1] + x[away[after] - 1]) / 2
