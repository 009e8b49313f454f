"""What a measure is, apart from the ways of writing one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import ClaimError, NothingToCountError
from pytest_modelsel.fits.method import label
from pytest_modelsel.measures.scoring import Scorer
from pytest_modelsel.shapes.features import Feature

Bounds = tuple[float, float]

UNBOUNDED: Bounds = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False, repr=False)
class Quantity:
    """One number for each replication.

    `prepare` makes it ready for a design. A difference has two `sides` in place of that.
    `by_variable`, `by_feature`, `by_selection` and `groupable` say how it may be narrowed, and
    the fields after them how it was.
    """

    name: str
    prepare: Callable[[Any, Design], Scorer] | None
    bounds: Bounds = UNBOUNDED
    by_variable: bool = True
    by_feature: bool = False
    by_selection: bool = False
    groupable: bool = False
    is_users: bool = False
    sides: "tuple[Side, Side] | None" = None
    variables: tuple[str, ...] | None = None
    ignored: tuple[str, ...] = ()
    grouped: bool = False
    shape: str | Feature | None = None
    denominator: Literal["given_selected", "unconditional"] | None = None
    cap: float | None = None
    level: float | None = None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Quantity) or str(self) != str(other) or self.sides != other.sides:
            return False
        # Functions from one factory share a name.
        return self.prepare is other.prepare or not (self.is_users or other.is_users)

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        if self.level != 0.5:
            return self._written(code=False)
        mean = replace(self, level=None)
        return f"median ({mean})" if mean.is_bare_difference else f"median {mean}"

    @property
    def source(self) -> str:
        """The measure as Python code."""
        return self._written(code=True)

    @property
    def raw(self) -> Self:
        """The measure without its cap and quantile."""
        return replace(self, cap=None, level=None)

    @property
    def is_bare_difference(self) -> bool:
        """Whether it is written `a - b`, with nothing after that."""
        return self.sides is not None and self.cap is None and self.level is None

    def scorer(self, design: Design) -> Scorer:
        """Make the measure ready for a design, or say why it does not apply to it."""
        if self.prepare is None:
            raise ClaimError(f"{self} is a difference.", "Ask a study for its estimate.")
        try:
            return self.prepare(self, design)
        except ClaimError as error:
            raise NothingToCountError(error.cause, error.remedy) from None

    def support(self, bounds: Bounds | None = None) -> Bounds:
        """The range of the values, after the cap."""
        low, high = bounds or self.bounds
        return self.cut(low), self.cut(high)

    def cut(self, value: float) -> float:
        """A value, after the cap."""
        if self.cap is None or not abs(value) > self.cap:
            return value
        return math.copysign(self.cap, value)

    def _written(self, code: bool) -> str:
        spell, prefix = (_quoted, "ms.") if code else (str, "")
        if self.sides is None:
            text = self.name if self.is_users else prefix + self.name
        else:
            left, right = (side.written(code, enclose=True) for side in self.sides)
            text = f"{left} - {right}" if self.is_bare_difference else f"({left} - {right})"
        if self.variables is not None:
            text += f"[{', '.join(map(spell, self.variables))}]"
        if self.grouped:
            text += ".by_group()"
        if self.ignored:
            text += f".ignoring({', '.join(map(spell, self.ignored))})"
        if isinstance(self.shape, str):
            text += f".feature({spell(self.shape)})"
        elif self.shape is not None:
            text += f".feature({'ms.shapes.' if code else ''}{self.shape!r})"
        if self.denominator is not None:
            text += f".{self.denominator}()"
        if self.cap is not None:
            text += f".capped({number(self.cap)})"
        if self.level is not None:
            text += ".median()" if self.level == 0.5 else f".quantile({self.level})"
        return text


@dataclass(frozen=True, eq=False, repr=False)
class Side:
    """One side of a difference: ``measure * factor + margin``.

    The measure is that of a `rival` method, on another `design`, or in the test's baseline if
    `is_saved`. With none of these it is the study's own.
    """

    measure: Quantity
    rival: Any = None
    design: Design | None = None
    is_saved: bool = False
    factor: float = 1.0
    margin: float = 0.0

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Side)
            and (self.measure, str(self)) == (other.measure, str(other))
            and self.rival is other.rival
            and self.design is other.design
        )

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return self.written(code=False)

    @property
    def is_foreign(self) -> bool:
        """Whether its values come from elsewhere than the method under test."""
        return self.is_saved or self.rival is not None

    @property
    def name(self) -> str:
        """A few words that tell it from the other side."""
        if self.is_saved:
            return "the baseline"
        if self.rival is not None:
            return label(self.rival)
        return str(self.measure) if self.design is None else repr(self.design)

    def range(self, support: Bounds) -> Bounds:
        """The range of its values, from that of the measure's."""
        low, high = support
        return self.factor * low + self.margin, self.factor * high + self.margin

    def written(self, code: bool, enclose: bool = False) -> str:
        """As text or as Python code; if `enclose`, with the brackets that a difference needs."""
        text = self.measure.source if code else str(self.measure)
        if self.measure.is_bare_difference:
            text = f"({text})"
        if self.rival is not None:
            text += f".of({label(self.rival)})"
        if self.design is not None:
            text += f".on({self.design!r})"
        if self.is_saved:
            text += ".saved()"
        if self.factor != 1:
            text += f" * {number(self.factor)}"
        if self.margin:
            text += f" {'+' if self.margin > 0 else '-'} {number(abs(self.margin))}"
        return f"({text})" if self.margin and enclose else text


def difference_bounds(left: Bounds, right: Bounds) -> Bounds:
    """The range of a value from one range less a value from the other."""
    return left[0] - right[1], left[1] - right[0]


def number(value: float) -> str:
    """A limit as one would type it."""
    return f"{value + 0.0:.12g}"


def _quoted(text: str) -> str:
    return f'"{text}"' if repr(text) == f"'{text}'" and '"' not in text else repr(text)
