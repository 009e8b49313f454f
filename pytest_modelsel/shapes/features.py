"""The qualitative features that a curve can be asked to have (BSR, Table 4)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import InputError
from pytest_modelsel.shapes.curve import Curve

Window = tuple[float, float]

#: The columns of Table 4.
KINDS = ("monotonicity", "extrema", "slope", "inflection")

ANYWHERE: Window = (-math.inf, math.inf)


@dataclass(frozen=True)
class Feature:
    """A property that a curve has or misses. `str` words it, and `repr` is its call.

    The functions of ``ms.shapes`` make them, for `Effect` and ``ms.type2_shape.feature``.

    Attributes
    ----------
    kind : {"monotonicity", "extrema", "slope", "inflection"}

    Examples
    --------
    >>> grid = np.linspace(-1, 1, 201)
    >>> minimum().kind, minimum().holds(Curve(grid, grid**2))
    ('extrema', True)
    """

    call: str
    text: str
    miss: str
    windows: tuple[Window, ...]

    kind: ClassVar[str]

    #: Whether a fit that is not additive must have the feature along each row's own curve too.
    in_every_row: ClassVar[bool] = False

    def holds(self, curve: Curve) -> bool:
        """Whether the curve has this feature."""
        raise NotImplementedError

    def broken_by(self, grid: Floats, curves: Floats, tolerance: float) -> bool:
        """Whether any of these curves, one in each row of the array, goes against the feature."""
        return False

    def reaches(self, grid: Floats) -> bool:
        """Whether any of the grid lies where the feature looks."""
        return any(low < grid[-1] and high > grid[0] for low, high in self.windows)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.call


def missed(features: Iterable[Feature], curve: Curve | None) -> tuple[Feature, ...]:
    """The features that a curve lacks. None stands for a variable that was not selected."""
    if curve is None:
        return tuple(features)
    return tuple(f for f in features if not (f.reaches(curve.grid) and f.holds(curve)))


@dataclass(frozen=True, repr=False)
class _Monotone(Feature):
    sign: int
    strict: bool

    kind = "monotonicity"
    in_every_row = True

    def broken_by(self, grid: Floats, curves: Floats, tolerance: float) -> bool:
        for low, high in self.windows:
            y = self.sign * curves[:, (grid >= low) & (grid <= high)]
            if self.strict and (np.diff(y) <= 0).any():
                return True
            if (np.maximum.accumulate(y, axis=1) - y > tolerance).any():
                return True
        return False

    def holds(self, curve: Curve) -> bool:
        if curve.slope is not None:
            return self.sign * curve.slope > 0
        moved = False
        for low, high in self.windows:
            part = slice(curve.grid.searchsorted(low), curve.grid.searchsorted(high, "right"))
            y = self.sign * curve.values[part]
            if len(y) < 2:
                continue
            if self.strict and (y[1:] - y[:-1]).min() <= curve.rounding:
                return False
            if not self.strict and _largest_rise(-y) > curve.tolerance:
                return False
            moved = moved or self.strict or y[-1] - y[0] > curve.tolerance
        return bool(moved)


@dataclass(frozen=True, repr=False)
class _Extrema(Feature):
    peak: bool

    kind = "extrema"

    def holds(self, curve: Curve) -> bool:
        found = [turn.at for turn in curve.extrema if turn.peak == self.peak]
        return len(found) == len(self.windows) and all(
            low <= at <= high for at, (low, high) in zip(found, self.windows, strict=True)
        )


@dataclass(frozen=True, repr=False)
class _SlopeTrend(Feature):
    sign: int

    kind = "slope"

    def holds(self, curve: Curve) -> bool:
        if curve.slope is not None or not self.sign:
            return curve.slope is not None and not self.sign
        rises = self.sign * curve.strides()[1]
        return _largest_rise(-rises) <= curve.tolerance < _largest_rise(rises)


@dataclass(frozen=True, repr=False)
class _Flatter(Feature):
    at: float
    than: tuple[float, ...]

    kind = "slope"

    def holds(self, curve: Curve) -> bool:
        if curve.slope is not None:
            return False
        first, last = curve.grid[0], curve.grid[-1]
        step = (last - first) / (len(curve.grid) - 1)
        points = np.array([self.at, *self.than]).clip(first, last)
        half = step * max(curve.stride / 5, 0.5)
        left, right = np.maximum(points - half, first), np.minimum(points + half, last)
        rises = np.abs(curve(right) - curve(left)) / (right - left) * step * curve.stride
        return bool(rises[0] < rises[1:].min() - curve.tolerance)


@dataclass(frozen=True, repr=False)
class _Inflections(Feature):
    counts: range

    kind = "inflection"

    def holds(self, curve: Curve) -> bool:
        ((low, high),) = self.windows
        return sum(low < turn.at < high for turn in curve.inflections) in self.counts


def _largest_rise(y: Floats) -> float:
    return float((y - np.minimum.accumulate(y)).max())


def increasing(
    strict: bool = True, *, below: float | None = None, above: float | None = None
) -> Feature:
    """The curve rises at every step of the grid.

    Parameters
    ----------
    strict : bool
        If False, the curve only has to rise somewhere and fall nowhere, as a step function may.
    below, above : float, optional
        Look only there. With both, look below the one and above the other; where the two
        overlap, look between them.

    Examples
    --------
    >>> print(increasing(above=20))
    strictly increasing above 20
    """
    return _monotone("increasing", 1, strict, below, above)


def decreasing(
    strict: bool = True, *, below: float | None = None, above: float | None = None
) -> Feature:
    """The curve falls at every step of the grid; the mirror image of `increasing`.

    Parameters
    ----------
    strict : bool
        If False, the curve only has to fall somewhere and rise nowhere.
    below, above : float, optional
        Look only there, as for `increasing`.

    Examples
    --------
    >>> print(decreasing(below=3, above=9))
    strictly decreasing below 3 and above 9
    """
    return _monotone("decreasing", -1, strict, below, above)


def maximum(*within: Window) -> Feature:
    """The curve has exactly one maximum, in the window if one is given; or one in each window.

    Parameters
    ----------
    *within : pair of float
        The low and the high end of each window.

    Examples
    --------
    >>> print(maximum((45, 55)))
    exactly one maximum, in [45, 55]
    """
    return _extrema("maximum", "maxima", within)


def minimum(*within: Window) -> Feature:
    """The curve has exactly one minimum; the mirror image of `maximum`.

    Parameters
    ----------
    *within : pair of float
        The low and the high end of each window.

    Examples
    --------
    >>> print(minimum((0, 1), (3, 4)))
    exactly 2 minima, in [0, 1] and [3, 4]
    """
    return _extrema("minimum", "minima", within)


def slope_decreasing() -> Feature:
    """The curve is concave: its slope never rises, and falls somewhere.

    Examples
    --------
    >>> grid = np.linspace(1, 2, 201)
    >>> slope_decreasing().holds(Curve(grid, np.log(grid)))
    True
    """
    return _slope_trend("decreasing", -1)


def slope_increasing() -> Feature:
    """The curve is convex: its slope never falls, and rises somewhere.

    Examples
    --------
    >>> grid = np.linspace(1, 2, 201)
    >>> slope_increasing().holds(Curve(grid, np.exp(grid)))
    True
    """
    return _slope_trend("increasing", 1)


def slope_constant() -> Feature:
    """The curve is a straight line.

    Examples
    --------
    >>> grid = np.linspace(1, 2, 201)
    >>> slope_constant().holds(Curve(grid, 3 * grid))
    True
    """
    return _slope_trend("constant", 0)


def flatter(at: float, than: float | Sequence[float]) -> Feature:
    """The slope is smaller in size at one point than at others.

    A point beyond the grid is read at the grid's edge.

    Parameters
    ----------
    at : float
        Where the curve is flatter.
    than : float or sequence of float
        Where it is steeper.

    Examples
    --------
    >>> print(flatter(at=7, than=(2, 10)))
    slope smaller in size at 7 than at 2 and 10
    """
    point = _number(at)
    others = tuple(_number(other) for other in np.atleast_1d(than).tolist())
    if not others:
        raise InputError("flatter() has no point to compare with.", "Write flatter(7, than=2).")
    where = f"smaller in size at {point:g} than at {' and '.join(f'{x:g}' for x in others)}"
    call = f"flatter(at={at}, than={than})"
    windows = tuple((x, x) for x in (point, *others))
    return _Flatter(call, f"slope {where}", f"slope not {where}", windows, point, others)


def inflections(
    count: int | None = None,
    *,
    at_most: int | None = None,
    within: Window | None = None,
    above: float | None = None,
) -> Feature:
    """The curvature changes sign exactly `count` times, or `at_most` so many.

    Parameters
    ----------
    count, at_most : int
        Give one of the two.
    within : pair of float, optional
        Count only the inflections in this window.
    above : float, optional
        Count only those above this point.

    Examples
    --------
    >>> print(inflections(at_most=1, above=20))
    at most 1 inflection above 20
    """
    most = at_most if count is None else count
    if (count is None) == (at_most is None) or not isinstance(most, Integral) or most < 0:
        raise InputError(
            "inflections() needs one whole number that is not negative.",
            "Write inflections(1) or inflections(at_most=1).",
        )
    window, where = ANYWHERE, ""
    if within is not None:
        window = _window(within)
        where = f" within ({window[0]:g}, {window[1]:g})"
    if above is not None:
        window = _window((max(_number(above), window[0]), window[1]))
        where += f" above {above:g}"
    noun = f"{most} inflection{'' if most == 1 else 's'}{where}"
    call = _call("inflections", count, at_most=at_most, within=within, above=above)
    if count is None:
        return _Inflections(
            call, f"at most {noun}", f"more than {noun}", (window,), range(most + 1)
        )
    counts = range(count, count + 1)
    return _Inflections(call, f"exactly {noun}", f"not exactly {noun}", (window,), counts)


def _monotone(
    name: str, sign: int, strict: bool, below: float | None, above: float | None
) -> Feature:
    windows, words = [], []
    if below is not None:
        windows.append((-math.inf, _number(below)))
        words.append(f" below {below:g}")
    if above is not None:
        windows.append((_number(above), math.inf))
        words.append(f" above {above:g}")
    if below is not None and above is not None and above < below:
        windows, words = [(above, below)], [f" between {above:g} and {below:g}"]
    text = f"{'strictly ' if strict else ''}{name}{' and'.join(words)}"
    call = _call(name, strict=None if strict else False, below=below, above=above)
    return _Monotone(call, text, f"not {text}", tuple(windows) or (ANYWHERE,), sign, strict)


def _extrema(name: str, plural: str, within: tuple[Window, ...]) -> Feature:
    windows = tuple(sorted(_window(window) for window in within))
    text = f"exactly {len(windows)} {plural}" if len(windows) > 1 else f"exactly one {name}"
    if windows:
        text += ", in " + " and ".join(f"[{low:g}, {high:g}]" for low, high in windows)
    call = _call(name, *within)
    return _Extrema(call, text, f"not {text}", windows or (ANYWHERE,), name == "maximum")


def _slope_trend(word: str, sign: int) -> Feature:
    return _SlopeTrend(f"slope_{word}()", f"slope {word}", f"slope not {word}", (ANYWHERE,), sign)


def _call(name: str, *args: object, **keywords: object) -> str:
    given = [str(value) for value in args if value is not None]
    given += [f"{key}={value}" for key, value in keywords.items() if value is not None]
    return f"{name}({', '.join(given)})"


def _number(value: object) -> float:
    if not isinstance(value, Real) or math.isnan(value):
        raise InputError(f"{value!r} is not a point on a curve's axis.", "Give a number.")
    return float(value)


def _window(pair: Window) -> Window:
    if np.shape(pair) != (2,) or not _number(pair[0]) < _number(pair[1]):
        raise InputError(f"{pair!r} is not a window.", "Give a pair (low, high) with low < high.")
    return float(pair[0]), float(pair[1])
