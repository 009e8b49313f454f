"""The true effect of one variable."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pytest_modelsel.arguments import between
from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import DesignError, choose_from
from pytest_modelsel.shapes import Feature

Form = float | Callable[[Floats], ArrayLike] | Mapping[Any, float]


@dataclass(frozen=True, eq=False, init=False)
class Effect:
    """What a variable adds to the signal, and the features that a fitted curve must share.

    Parameters
    ----------
    function : float, callable or mapping
        A coefficient; a function of an array; or, for a categorical variable, the effect of
        each level (0 for those left out).
    features : sequence of features from ``ms.shapes``, optional
        By default they are derived from the true curve.

    Examples
    --------
    >>> from pytest_modelsel import shapes
    >>> Effect(np.sqrt, features=[shapes.increasing()])([4, 9]).tolist()
    [2.0, 3.0]
    """

    function: Form
    features: tuple[Feature, ...] | None

    def __init__(self, function: Form, features: Iterable[Feature] | None = None) -> None:
        if isinstance(function, Mapping):
            function = {
                level: between(f"The effect of level {level!r}", value, error=DesignError)
                for level, value in function.items()
            }
        elif isinstance(function, Real):
            function = between("A coefficient", function, error=DesignError)
        elif not callable(function):
            raise DesignError(
                f"{function!r} is not an effect.",
                "Give a coefficient, a function of an array, or {level: effect} for a category.",
            )
        if features is not None:
            features = tuple(features) if isinstance(features, Iterable) else (features,)
            if strays := [f for f in features if not isinstance(f, Feature)]:
                raise DesignError(
                    f"{strays[0]!r} is not a feature.", "Write, say, [ms.shapes.increasing()]."
                )
        object.__setattr__(self, "function", function)
        object.__setattr__(self, "features", features)

    def __call__(self, x: ArrayLike) -> Floats:
        if isinstance(self.function, Mapping):
            return np.array([self.function.get(level, 0.0) for level in np.asarray(x, object)])
        x = np.array(x, dtype=float)  # a copy, since the function may write into it
        return np.asarray(self.function(x), float) if callable(self.function) else self.function * x

    def __repr__(self) -> str:
        form = getattr(self.function, "__name__", None) or (
            type(self.function).__name__ if callable(self.function) else repr(self.function)
        )
        return form if self.features is None else f"Effect({form}, features={list(self.features)})"

    def scaled(self, factor: float) -> "Effect":
        """This effect times a positive number, which changes none of its features."""
        if isinstance(self.function, Mapping):
            return Effect({k: factor * v for k, v in self.function.items()}, self.features)
        if callable(self.function):
            return Effect(lambda x: factor * self(x), self.features)
        return Effect(factor * self.function, self.features)

    def on_codes(self, name: str, dtype: pd.CategoricalDtype | None) -> Callable[[Floats], Floats]:
        """The effect as a function of the variable's row in a block."""
        if dtype is None:
            if isinstance(self.function, Mapping):
                raise DesignError(
                    f"{name} is numeric, and its effect is given by level.",
                    f"Give a coefficient or a function, or make {name} a category.",
                )
            return self
        levels = dtype.categories.tolist()
        if not isinstance(self.function, Mapping) or self.features:
            raise DesignError(
                f"{name} is categorical, so it has no coefficient, curve or features.",
                f"Give an effect for each level, as in {{{levels[-1]!r}: 0.5}}.",
            )
        for level in self.function:
            if level not in levels:
                raise DesignError(f"{name} has no level {level!r}.", choose_from(level, levels))
        table = self(levels)
        return lambda codes: table[codes.astype(int)]
