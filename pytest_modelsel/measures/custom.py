"""A user's own measure."""

import math
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, overload

import numpy as np

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import ClaimError, ModelselError, interrupts
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.quantity import UNBOUNDED, Bounds
from pytest_modelsel.measures.scoring import Fact, Scorer

Function = Callable[[Any, Dataset], float | None]


@overload
def measure(function: Function, /) -> Measure: ...
@overload
def measure(*, bounds: Bounds = UNBOUNDED) -> Callable[[Function], Measure]: ...
def measure(function: Function | None = None, /, *, bounds: Bounds = UNBOUNDED) -> Any:
    """Turn ``f(fit, data) -> float`` into a measure, equal to the built-in ones.

    A replication for which it returns None is left out, and counted.

    Parameters
    ----------
    function : callable
        It gets the `Fit` and the `Dataset` of a replication.
    bounds : pair of float, optional
        The range of its values. A value outside it is an error. Without finite bounds, a claim
        is about the mean under a cap, which its row prints.

    Examples
    --------
    >>> @measure(bounds=(0, 1))
    ... def keeps_both(fit, data):
    ...     return {"x1", "x2"} <= fit.selected
    >>> keeps_both >= 0.9
    keeps_both >= 0.9
    """
    pair = np.array(bounds)
    valid = pair.shape == (2,) and pair.dtype.kind in "iuf" and pair[0] < pair[1]
    if not valid or not (function is None or callable(function)):
        raise ClaimError(
            f"A measure's bounds cannot be {bounds if function is None else function!r}.",
            "Write @ms.measure(bounds=(low, high)), with low < high.",
        )
    checked = float(pair[0]), float(pair[1])

    def decorate(function: Function) -> Measure:
        name = getattr(function, "__name__", type(function).__name__)
        # A partial can be hashed even where the user's callable cannot.
        scorer = Scorer((Fact(partial(_value, function, name, checked)),), float)
        return Measure(name, lambda *_: scorer, checked, by_variable=False, is_users=True)

    return decorate if function is None else decorate(function)


def _value(function: Function, name: str, bounds: Bounds, fit: Any, data: Dataset) -> float:
    try:
        value: object = function(fit, data)
    except Exception as error:
        if interrupts(error) or isinstance(error, ModelselError):
            raise
        raise ClaimError(
            f"The measure {name} raised {type(error).__name__}: {error}", "Fix the measure."
        ) from error
    if value is None:
        return math.nan
    if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
        raise ClaimError(
            f"The measure {name} returned {value!r:.60}.",
            "Return a finite number, or None to leave the replication out.",
        )
    if not bounds[0] <= float(value) <= bounds[1]:
        raise ClaimError(
            f"The measure {name} returned {float(value)!r}, outside its bounds "
            f"({bounds[0]:g}, {bounds[1]:g}), on which the verdict's guarantee rests.",
            "Widen the bounds, or clip the value.",
        )
    return float(value)
