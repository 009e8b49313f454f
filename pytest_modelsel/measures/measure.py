"""Measures, and the claims that comparing them makes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NoReturn

from pytest_modelsel.arguments import between, one_of
from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.fits.method import Method, label
from pytest_modelsel.measures.scoring import Scorer
from pytest_modelsel.shapes.features import KINDS, Feature

Bounds = tuple[float, float]

UNBOUNDED: Bounds = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Measure:
    """One number for each replication. Comparing it makes a claim about its mean.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.type2["x5", "x6"] <= 0.1
    type2[x5, x6] <= 0.1
    >>> ms.pmse.median() <= 1
    median pmse <= 1
    """

    name: str
    prepare: Callable[["Measure", Design], Scorer]
    bounds: Bounds = UNBOUNDED
    by_variable: bool = True
    by_feature: bool = False
    is_users: bool = False
    variables: tuple[str, ...] | None = None
    shape: str | Feature | None = None
    cap: float | None = None
    level: float | None = None

    __iter__ = None
    __array_ufunc__ = None

    def __getitem__(self, names: Any) -> "Measure":
        """The measure over these variables only."""
        if not self.by_variable or self.variables is not None:
            state = "already names its variables" if self.by_variable else "is about the whole fit"
            raise ClaimError(f"{self} {state}.", f"Leave out [{names!r}].")
        names = [names] if isinstance(names, str) or not hasattr(names, "__iter__") else names
        if not (variables := tuple(dict.fromkeys(map(str, names)))):
            raise ClaimError(f"{self}[] names no variable.", "Name one, or leave out the brackets.")
        return replace(self, variables=variables)

    def feature(self, which: str | Feature) -> "Measure":
        """The measure for one column of Table 4, by name, or for any feature from ``ms.shapes``."""
        if not self.by_feature or self.shape is not None:
            raise ClaimError(
                f"{self} cannot be narrowed to a feature.",
                'Write, say, ms.type2_shape["x1"].feature("extrema").',
            )
        if not isinstance(which, Feature):
            one_of("feature", which, KINDS, ClaimError)
        return replace(self, shape=which)

    def median(self) -> "Measure":
        """Makes claims about the median, whose verdicts are exact."""
        return self.quantile(0.5)

    def quantile(self, q: float) -> "Measure":
        """Makes claims about a quantile, whose verdicts are exact."""
        if self.level is not None:
            raise ClaimError(f"{self} is a quantile already.", "Take one quantile.")
        return replace(self, level=between("A quantile's level", q, 0, 1, ClaimError))

    def capped(self, size: float) -> "Measure":
        """Each value counts as at most this in size, which makes a verdict on the mean exact."""
        least = max(self.bounds[0], -self.bounds[1], 0)
        size = between(f"The cap of {self}", size, least, error=ClaimError)
        return replace(self, cap=min(size, self.cap or size))

    def of(self, method: Any) -> "Yardstick":
        """This measure for another method, on identical data."""
        self._refuse_quantile()
        Method(method)  # refuses what cannot be run
        return Yardstick(self, method)

    def saved(self) -> "Yardstick":
        """This measure in the test's saved baseline, on identical data."""
        self._refuse_quantile()
        return Yardstick(self, None)

    def between(self, low: float, high: float) -> "Claim":
        """The claim that the measure lies between two limits."""
        low, high = _limit(low), _limit(high)
        if low >= high:
            raise ClaimError(
                f"{self} cannot be shown to lie between {low:g} and {high:g}.",
                "Give the lower limit first, and leave room between the two.",
            )
        return Claim(self, low, high)

    def __le__(self, limit: "float | Yardstick") -> "Claim":
        if isinstance(limit, Yardstick):
            self._refuse_quantile()
            return Claim(self, high=limit.margin, yardstick=limit)
        return Claim(self, high=_limit(limit))

    def __ge__(self, limit: "float | Yardstick") -> "Claim":
        if isinstance(limit, Yardstick):
            self._refuse_quantile()
            return Claim(self, low=limit.margin, yardstick=limit)
        return Claim(self, low=_limit(limit))

    def __lt__(self, limit: object) -> NoReturn:
        raise ClaimError(_STRICT, f"Write {self.source} <= {limit}.")

    def __gt__(self, limit: object) -> NoReturn:
        raise ClaimError(_STRICT, f"Write {self.source} >= {limit}.")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Real | Yardstick):
            raise ClaimError(
                "No simulation can show an equality.", f"Write {self.source}.between(low, high)."
            )
        if not isinstance(other, Measure) or str(self) != str(other):
            return False
        # Functions from one factory share a name.
        return self.prepare is other.prepare or not (self.is_users or other.is_users)

    def __hash__(self) -> int:
        return hash(str(self))

    def __bool__(self) -> NoReturn:
        raise ClaimError(
            f"{self} is a measure, and has no truth value.",
            f"Write: assert study.shows({self.source} <= limit)",
        )

    def __call__(self, fit: Fit, data: Dataset) -> float:
        """The value for one fit, as a measure receives it or `Study.replay` gives it."""
        scorer = self.scorer(data.design)
        if scorer.span > 1:
            raise ClaimError(f"{self} compares several fits.", "Ask a study for its estimate.")
        return self.cut(scorer.value(*(f.compute(fit, data, *f.args) for f in scorer.facts)))

    def __repr__(self) -> str:
        if self.level == 0.5:
            return f"median {replace(self, level=None)}"
        return self._written(str, "")

    @property
    def source(self) -> str:
        """The measure as Python code."""
        return ("" if self.is_users else "ms.") + self._written(_quoted, "ms.shapes.")

    @property
    def raw(self) -> "Measure":
        """The measure without its cap and quantile."""
        return replace(self, cap=None, level=None)

    def scorer(self, design: Design) -> Scorer:
        """Make the measure ready for a design, or say why it does not apply to it."""
        return self.prepare(self, design)

    def support(self, bounds: Bounds | None = None) -> Bounds:
        """The range of the values, after the cap."""
        low, high = bounds or self.bounds
        return self.cut(low), self.cut(high)

    def cut(self, value: float) -> float:
        """A value, after the cap."""
        if self.cap is None or not abs(value) > self.cap:
            return value
        return math.copysign(self.cap, value)

    def _written(self, spell: Callable[[str], str], shapes: str) -> str:
        text = self.name
        if self.variables is not None:
            text += f"[{', '.join(map(spell, self.variables))}]"
        if (shape := self.shape) is not None:
            text += f".feature({spell(shape) if isinstance(shape, str) else shapes + repr(shape)})"
        if self.cap is not None:
            text += f".capped({number(self.cap)})"
        if self.level is not None:
            text += ".median()" if self.level == 0.5 else f".quantile({self.level})"
        return text

    def _refuse_quantile(self) -> None:
        if self.level is not None:
            mean = replace(self, level=None).source
            if math.isinf(self.support()[1]):
                mean += ".capped(3)"
            raise ClaimError(
                "Quantiles cannot be paired.",
                f"Pair the means, capped if need be: {mean} <= {mean}.of(other) + margin.",
            )


@dataclass(frozen=True, eq=False)
class Yardstick:
    """A measure of another method or, if that is None, of the saved baseline; with a margin."""

    measure: Measure
    method: Any
    factor: float = 1.0
    margin: float = 0.0

    __array_ufunc__ = None

    def __add__(self, margin: float) -> "Yardstick":
        return replace(self, margin=self.margin + between("A margin", margin, error=ClaimError))

    __radd__ = __add__

    def __sub__(self, margin: float) -> "Yardstick":
        return self + -between("A margin", margin, error=ClaimError)

    def __mul__(self, factor: float) -> "Yardstick":
        factor = between("A factor", factor, 0, error=ClaimError)
        return replace(self, factor=self.factor * factor, margin=self.margin * factor)

    __rmul__ = __mul__

    def __le__(self, measure: Measure) -> "Claim":
        return self._against(measure) >= self

    def __ge__(self, measure: Measure) -> "Claim":
        return self._against(measure) <= self

    def __bool__(self) -> NoReturn:
        raise self._no_claim()

    def __repr__(self) -> str:
        text = f"{self.measure}.{'saved()' if self.method is None else f'of({self.name})'}"
        if self.factor != 1:
            text += f" * {number(self.factor)}"
        if self.margin:
            text += f" {'+' if self.margin > 0 else '-'} {number(abs(self.margin))}"
        return text

    @property
    def name(self) -> str:
        """What the method is held against."""
        return "the baseline" if self.method is None else label(self.method)

    def _against(self, measure: object) -> Measure:
        if not isinstance(measure, Measure):
            raise self._no_claim()
        return measure

    def _no_claim(self) -> ClaimError:
        return ClaimError(
            f"{self} is a limit, and claims nothing by itself.",
            f"Compare the measure with it, as in {self.measure} <= {self}.",
        )


@dataclass(frozen=True, eq=False)
class Claim:
    """That a measure, or its paired difference from a yardstick, lies in [low, high]."""

    measure: Measure
    low: float = -math.inf
    high: float = math.inf
    yardstick: Yardstick | None = None

    def __post_init__(self) -> None:
        if self.yardstick is not None and self.yardstick.measure != self.measure:
            raise ClaimError(
                f"{self} pairs two different measures.",
                f"Write {self.measure.source} on both sides.",
            )
        self.check_limits(self.support())

    def support(self, bounds: Bounds | None = None) -> Bounds:
        """The range of the values that the claim is judged on."""
        low, high = self.measure.support(bounds)
        if self.yardstick is None:
            return low, high
        return low - self.yardstick.factor * high, high - self.yardstick.factor * low

    def check_limits(self, support: Bounds) -> None:
        """Refuse limits that every method meets, or that none can."""
        least, most = support
        what = str(self.measure) if self.yardstick is None else "The difference"
        span = f"{what} always lies in [{least:g}, {most:g}]"
        if self.low <= least and self.high >= most:
            raise ClaimError(f"{span}, so {self} cannot fail.", "Give a limit inside that range.")
        if any(math.isfinite(x) and not least <= x <= most for x in (self.low, self.high)):
            raise ClaimError(f"{span}, so {self} is out of range.", "Give a limit inside it.")

    def __bool__(self) -> NoReturn:
        raise ClaimError(
            f"The claim {self} has no truth value until a study judges it.",
            "Write `assert study.shows(claim)`, or put it in `@pytest.mark.modelsel(claim, ...)`. "
            f"For two limits, write {self.measure.source}.between(low, high).",
        )

    def __repr__(self) -> str:
        if math.isfinite(self.low) and math.isfinite(self.high):
            return f"{self.measure} between {number(self.low)} and {number(self.high)}"
        sign, limit = ("<=", self.high) if math.isfinite(self.high) else (">=", self.low)
        return (
            f"{self.measure} {sign} {number(limit) if self.yardstick is None else self.yardstick}"
        )


_STRICT = "No simulation can tell < from <=, so claims take <= and >= only."


def number(value: float) -> str:
    """A limit as one would type it."""
    return f"{value:.12g}"


def _limit(value: object) -> float:
    if isinstance(value, Measure):
        raise ClaimError(
            "A claim cannot compare two measures of one method.",
            "Give a number, or the same measure .of(another_method) or .saved().",
        )
    return between("A limit", value, error=ClaimError)


def _quoted(text: str) -> str:
    return f'"{text}"' if repr(text) == f"'{text}'" and '"' not in text else repr(text)
