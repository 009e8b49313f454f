"""The true effect of a variable, or of a pair."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pytest_modelsel.arguments import between
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.designs.source import brief, call, code
from pytest_modelsel.designs.terms import Term, checked_term, members, title
from pytest_modelsel.errors import DesignError, choose_from
from pytest_modelsel.shapes import Feature

_Single = float | Callable[..., ArrayLike] | Mapping[Any, float]
Form = _Single | Sequence[_Single] | Floats


@dataclass(frozen=True, eq=False, init=False)
class Effect:
    """What a variable or a pair adds to the signal, and the features that its curve has.

    Parameters
    ----------
    function : float, callable, mapping or list
        A coefficient; a function of an array, or of two for a pair; for a categorical variable,
        the effect of each level (0 for those left out); or a list of these, one for each output.
    features : sequence of features from ``ms.shapes``, optional
        What a fitted curve must share with the true one. By default they are derived from it.

    Examples
    --------
    >>> from pytest_modelsel import shapes
    >>> Effect(np.sqrt, features=[shapes.increasing()])([4, 9]).tolist()
    [2.0, 3.0]
    """

    function: "_Single | tuple[Effect, ...]"
    features: tuple[Feature, ...] | None

    def __init__(
        self, function: "Form | Sequence[Effect]", features: Iterable[Feature] | None = None
    ) -> None:
        if features is not None:
            features = tuple(features) if isinstance(features, Iterable) else (features,)
            if strays := [f for f in features if not isinstance(f, Feature)]:
                raise DesignError(
                    f"{strays[0]!r} is not a feature.", "Write, say, [ms.shapes.increasing()]."
                )
        object.__setattr__(self, "function", _checked_form(function))
        object.__setattr__(self, "features", features)

    def __call__(self, *columns: ArrayLike) -> Floats:
        """The effect at these values; with several outputs, a column for each."""
        function = self.function
        if callable(function):  # it may write into its arguments
            return np.asarray(function(*map(_copy, columns)), float)
        if isinstance(function, tuple):
            return np.stack([effect(*columns) for effect in function], axis=-1)
        if isinstance(function, Mapping):
            return np.array([function.get(level, 0.0) for level in np.asarray(columns[0], object)])
        return np.asarray(function * np.prod([_copy(column) for column in columns], axis=0))

    def __repr__(self) -> str:
        form = brief(self._written)
        return form if self.features is None else f"Effect({form}, features={list(self.features)})"

    @property
    def source(self) -> str:
        """Code that stands for this effect among a design's arguments."""
        if self.features is None:
            return code(self._written)
        return call("ms.Effect", self._written, features=list(self.features))

    @property
    def by_output(self) -> tuple["Effect", ...]:
        """The effect on each output."""
        return self.function if isinstance(self.function, tuple) else (self,)

    @cached_property
    def coefficients(self) -> list[float] | None:
        """The coefficient for each output, if the effect was given by coefficients alone."""
        found = [effect.function for effect in self.by_output if isinstance(effect.function, float)]
        return found if len(found) == len(self.by_output) else None

    @property
    def is_zero(self) -> bool:
        """Whether the effect was given as 0."""
        return self.coefficients is not None and not any(self.coefficients)

    def scaled(self, factor: float) -> "Effect":
        """This effect times a positive number, which changes none of its features."""
        if isinstance(self.function, tuple):
            return Effect([effect.scaled(factor) for effect in self.function])
        if isinstance(self.function, Mapping):
            return Effect({k: factor * v for k, v in self.function.items()}, self.features)
        if callable(self.function):
            return Effect(lambda *columns: factor * self(*columns), self.features)
        return Effect(factor * self.function, self.features)

    def on_codes(self, term: Term, schema: Schema) -> Callable[..., Floats]:
        """The effect as a function of the term's rows in a block."""
        if isinstance(self.function, tuple):
            each = [effect.on_codes(term, schema) for effect in self.function]
            return lambda *rows: np.stack([function(*rows) for function in each], axis=-1)
        if self.is_zero:
            return lambda *rows: np.zeros(len(rows[0]))
        if not isinstance(term, str):
            return self._on_pair(term, schema)
        if term in schema.levels:
            return self._on_levels(term, schema.levels[term].categories.tolist())
        if isinstance(self.function, Mapping):
            raise DesignError(
                f"{term} is numeric, and its effect is given by level.",
                f"Give a coefficient or a function, or make {term} a category.",
            )
        return self

    @property
    def _written(self) -> object:
        return list(self.function) if isinstance(self.function, tuple) else self.function

    def _on_levels(self, name: str, levels: list[Any]) -> Callable[[Floats], Floats]:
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

    def _on_pair(self, pair: Term, schema: Schema) -> Callable[..., Floats]:
        categorical = any(name in schema.levels for name in members(pair))
        if isinstance(self.function, Mapping) or (categorical and not callable(self.function)):
            raise DesignError(
                f"The interaction {title(pair)} cannot be {self!r}.",
                "Give a coefficient if both variables are numeric, or else a function of both, "
                "such as lambda site, age: (site == 'Oslo') * age.",
            )

        def values(name: str, row: Floats) -> Any:
            if name not in schema.levels:
                return row
            return schema.levels[name].categories.to_numpy()[row.astype(int)]

        return lambda *rows: self(*map(values, members(pair), rows))


def _copy(column: ArrayLike) -> Any:
    """Numbers as floats; the levels of a category as they are."""
    values = np.array(column)
    is_text = values.dtype.kind in "OU" and isinstance(next(values.flat, None), str)
    return values if is_text else values.astype(float, copy=False)


def _checked_form(form: Any) -> _Single | tuple[Effect, ...]:
    if isinstance(form, Mapping):
        return {
            level: between(f"The effect of level {level!r}", value, error=DesignError)
            for level, value in form.items()
        }
    if isinstance(form, Real):
        return between("A coefficient", form, error=DesignError)
    if isinstance(form, list | tuple) or (isinstance(form, np.ndarray) and form.ndim):
        outputs = tuple(map(as_effect, form))
        if len(outputs) < 2 or any(len(effect.by_output) > 1 for effect in outputs):
            raise DesignError(
                f"{form!r} is not a list with an effect for each of several outputs.",
                "Give two or more coefficients, or a plain number for one output.",
            )
        return outputs
    if not callable(form):
        raise DesignError(
            f"{form!r} is not an effect.",
            "Give a coefficient, a function of an array, or {level: effect} for a category.",
        )
    return form  # type: ignore[no-any-return]


def as_effect(given: Effect | Form) -> Effect:
    """An effect from any of the ways to write one."""
    return given if isinstance(given, Effect) else Effect(given)


def checked_effects(effects: object, schema: Schema) -> dict[Term, Effect]:
    """The effects of variables in column order, and then those of pairs."""
    if not isinstance(effects, Mapping | pd.Series):
        raise DesignError(
            f"The effects must map names to effects, and are a {type(effects).__name__}.",
            "Write, say, effects={'x1': 1.5, 'x2': np.square}.",
        )
    checked = {checked_term(key, schema): as_effect(effect) for key, effect in effects.items()}
    pairs = [term for term in checked if not isinstance(term, str)]
    for first, second in pairs:
        if (second, first) in checked:
            raise DesignError(
                f"The interaction of {first} and {second} is given twice.", "Give it once."
            )
    interacting = {name for pair in pairs if not checked[pair].is_zero for name in pair}
    for term, effect in checked.items():
        has_curve = isinstance(term, str) and term not in interacting and len(effect.by_output) == 1
        if not has_curve and any(e.features for e in (effect, *effect.by_output)):
            raise DesignError(
                f"{title(term)} has features, but no single curve: it is in an interaction, or "
                "has several outputs.",
                "Give its function alone, which for an Effect is effect.function.",
            )
    names = schema.ordered(term for term in checked if isinstance(term, str))
    ordered: list[Term] = [*names, *pairs]
    return {term: checked[term] for term in ordered}


def count_outputs(effects: Mapping[Term, Effect]) -> int:
    """The length that the lists among the effects share; 1 without lists."""
    lengths = {
        len(effect.by_output): term
        for term, effect in effects.items()
        if effect.function != 0  # a plain 0 is no effect on any output
    }
    if len(lengths) > 1:
        few, many = min(lengths), max(lengths)
        raise DesignError(
            f"{title(lengths[many])} has effects on {many} outputs, and {title(lengths[few])} "
            f"on {few}.",
            f"Give each a list of {many} coefficients, with 0 where it has no effect.",
        )
    return next(iter(lengths), 1)
