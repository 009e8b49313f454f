"""Writing measures: taking their differences, and comparing them to make claims."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, NoReturn, overload

from pytest_modelsel.arguments import between
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.fits.method import Method
from pytest_modelsel.measures.claims import Claim, Nominal
from pytest_modelsel.measures.narrowing import Narrowable
from pytest_modelsel.measures.quantity import Quantity, Side, difference_bounds, number

_STRICT = "No simulation can tell < from <=, so claims take <= and >= only."


class Measure(Narrowable):
    """One number for each replication. Comparing it makes a claim about its mean.

    ``m["x1", "x2"]`` narrows it to some variables; the name of a group stands for its members.
    Subtracting one measure from another gives
    their difference in each replication, which is a measure too.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.type2["x5", "x6"] <= 0.1
    type2[x5, x6] <= 0.1
    >>> ms.pmse.median() <= 1
    median pmse <= 1
    >>> (ms.power["x5"] - ms.power["x1"]).between(0, 0.3)
    power[x5] - power[x1] between 0 and 0.3
    """

    __array_ufunc__ = None
    __hash__ = Quantity.__hash__

    def of(self, method: Any) -> "Operand":
        """The measure for another method, on identical data and random streams.

        Parameters
        ----------
        method : estimator or callable

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.type1 <= ms.type1.of(ms.methods.Stepwise()) + 0.02
        type1 <= type1.of(Stepwise()) + 0.02
        """
        return _operand(self).of(method)

    def on(self, design: Design) -> "Operand":
        """The measure on another design, paired by replication.

        Parameters
        ----------
        design : Design

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.true_model >= ms.true_model.on(ms.designs.davey(n=100))
        true_model >= true_model.on(davey(n=100))
        """
        return _operand(self).on(design)

    def saved(self) -> "Operand":
        """The measure in the test's baseline, on identical data.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.type1 <= ms.type1.saved() + 0.02
        type1 <= type1.saved() + 0.02
        """
        return replace(_operand(self), is_saved=True)

    def between(self, low: float, high: float) -> Claim:
        """The claim that the measure lies between two limits.

        Parameters
        ----------
        low, high : float

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.size.between(6, 13)
        size between 6 and 13
        """
        low, high = _limit(low), _limit(high)
        if low >= high:
            raise ClaimError(
                f"{self} cannot be shown to lie between {low:g} and {high:g}.",
                "Give the lower limit first, and leave room between the two.",
            )
        return Claim(self, low, high)

    def __le__(self, limit: "float | Nominal | Measure | Operand") -> Claim:
        return self._claim("high", limit)

    def __ge__(self, limit: "float | Nominal | Measure | Operand") -> Claim:
        return self._claim("low", limit)

    def __lt__(self, limit: object) -> NoReturn:
        raise ClaimError(_STRICT, f"Write {self.source} <= {limit}.")

    def __gt__(self, limit: object) -> NoReturn:
        raise ClaimError(_STRICT, f"Write {self.source} >= {limit}.")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Real | Nominal | Operand):
            raise ClaimError(
                "No simulation can show an equality.", f"Write {self.source}.between(low, high)."
            )
        return super().__eq__(other)

    @overload
    def __sub__(self, other: "Measure | Operand") -> "Measure": ...
    @overload
    def __sub__(self, other: float) -> "Operand": ...
    def __sub__(self, other: "float | Measure | Operand") -> "Measure | Operand":
        return _operand(self) - other

    def __add__(self, margin: float) -> "Operand":
        return _operand(self) + margin

    def __mul__(self, factor: float) -> "Operand":
        return _operand(self) * factor

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: object) -> NoReturn:
        raise _divided(self)

    __rtruediv__ = __truediv__

    def __rsub__(self, other: object) -> NoReturn:
        raise _negated(self)

    def __neg__(self) -> NoReturn:
        raise _negated(self)

    def __abs__(self) -> NoReturn:
        raise ClaimError(
            f"abs({self}) could mean the size of the mean, or the mean of the sizes.",
            f"For the first, write {_enclosed(self)}.between(-limit, limit). For the second, make "
            "a measure of your own with ms.measure.",
        )

    def __bool__(self) -> NoReturn:
        raise ClaimError(
            f"{self} is a measure, and has no truth value.",
            f"Write: assert study.shows({self.source} <= limit)",
        )

    def __call__(self, fit: Any, data: Dataset) -> float:
        """The value for one fit, as a measure receives it or `Study.replay` gives it."""
        scorer = self.scorer(data.design)
        if scorer.span > 1:
            raise ClaimError(f"{self} compares several fits.", "Ask a study for its estimate.")
        return self.cut(scorer.of(fit, data))

    def _claim(self, side: Literal["low", "high"], limit: object) -> Claim:
        if isinstance(limit, Measure | Operand):
            return _comparison(_operand(self), side, _operand(limit))
        level, slack = (limit.level, limit.slack) if isinstance(limit, Nominal) else (limit, 0.0)
        return Claim(self, *_limits(side, _limit(level)), slack)


@dataclass(frozen=True, eq=False, repr=False)
class Operand(Side):
    """What a measure is compared with, or what is subtracted from it."""

    __array_ufunc__ = None

    def of(self, method: Any) -> "Operand":
        """The same, for another method."""
        if self.is_foreign:
            raise ClaimError(f"{self} is of another method already.", "Name one method.")
        Method(method)  # refuses what cannot be run
        return replace(self, rival=method)

    def on(self, design: Design) -> "Operand":
        """The same, on another design."""
        if self.is_saved or self.design is not None:
            raise ClaimError(f"{self} has its design already.", "Leave out .on().")
        if not isinstance(design, Design):
            raise ClaimError(
                f"on() takes one design, and {design!r:.80} is not one.",
                "Give one such as ms.designs.binder(n=100).",
            )
        return replace(self, design=design)

    def __add__(self, margin: float) -> "Operand":
        return replace(self, margin=self.margin + between("A margin", margin, error=ClaimError))

    @overload
    def __sub__(self, other: "Measure | Operand") -> Measure: ...
    @overload
    def __sub__(self, other: float) -> "Operand": ...
    def __sub__(self, other: "float | Measure | Operand") -> "Measure | Operand":
        if isinstance(other, Measure | Operand):
            return _difference(self, _operand(other))
        return self + -between("A margin", other, error=ClaimError)

    def __rsub__(self, other: object) -> NoReturn:
        raise _negated(self.measure)

    def __neg__(self) -> NoReturn:
        raise _negated(self.measure)

    def __abs__(self) -> NoReturn:
        raise self._no_claim()

    def __truediv__(self, other: object) -> NoReturn:
        raise _divided(self.measure)

    __rtruediv__ = __truediv__

    def __mul__(self, factor: float) -> "Operand":
        factor = between("A factor", factor, 0, error=ClaimError)
        return replace(self, factor=self.factor * factor, margin=self.margin * factor)

    __radd__, __rmul__ = __add__, __mul__

    def __le__(self, other: "Measure | Operand") -> Claim:
        return _comparison(self._against(other, "<="), "low", self)

    def __ge__(self, other: "Measure | Operand") -> Claim:
        return _comparison(self._against(other, ">="), "high", self)

    def __lt__(self, other: object) -> NoReturn:
        raise ClaimError(_STRICT, "Write <= or >=.")

    __gt__ = __lt__

    def __bool__(self) -> NoReturn:
        raise self._no_claim()

    def _too_late(self, *arguments: object, **keywords: object) -> NoReturn:
        raise ClaimError(
            f"{self} is one side of a comparison, and takes nothing more but a margin or a factor.",
            'Narrow the measure first, as in m["x1"].of(other). Take a quantile or two limits of '
            "the difference, as in (m - m.of(other)).between(-0.1, 0.1).",
        )

    __getitem__ = between = median = quantile = capped = given_selected = unconditional = _too_late

    def _against(self, other: object, sign: str) -> "Operand":
        if isinstance(other, Measure | Operand):
            return _operand(other)
        if isinstance(other, Real):
            raise self._no_claim(f"{sign} {number((float(other) - self.margin) / self.factor)}")
        raise self._no_claim()

    def _no_claim(self, limit: str = "<= limit") -> ClaimError:
        if not self.is_foreign and self.design is None:
            return ClaimError(
                f"{self} has a margin or a factor, which is for comparing two measures.",
                f"Move it into the limit: {self.measure.source} {limit}.",
            )
        return ClaimError(
            f"{self} is a limit, and claims nothing by itself.",
            f"Compare a measure with it, as in {self.measure} <= {self}.",
        )


def _enclosed(measure: Quantity) -> str:
    return f"({measure.source})" if measure.is_bare_difference else measure.source


def _negated(measure: Quantity) -> ClaimError:
    return ClaimError(
        f"{measure} cannot be negated, or subtracted from a number.",
        f"Turn the claim round: for 1 - m >= 0.9, write {measure.source} <= 0.1.",
    )


def _divided(measure: Quantity) -> ClaimError:
    code = _enclosed(measure)
    return ClaimError(
        "A measure cannot be divided, or divided by.",
        f"Multiply the other side, as in {code} <= {code}.of(other) * 1.05.",
    )


def _operand(given: Measure | Operand) -> Operand:
    if isinstance(given, Operand):
        return given
    if given.level is not None:
        mean = replace(given, level=None).source
        raise ClaimError(
            "Quantiles cannot be paired.",
            f"Pair the means, as in {mean} <= {mean}.of(other) + margin, or take the quantile of "
            f"the difference, as in ({mean} - {mean}.of(other)).median().",
        )
    return Operand(given)


def _difference(left: Operand, right: Operand) -> Measure:
    if left.is_foreign and right.is_foreign:
        raise ClaimError(
            f"Neither {left} nor {right} is of the method under test.",
            "Leave .of() or .saved() off one side.",
        )
    paired = left.is_foreign or right.is_foreign
    if paired and left.measure != right.measure:
        raise ClaimError(
            f"{left} and {right} are two different measures, of two methods.",
            f"Write {left.measure.source} on both sides.",
        )
    if not paired and (left.measure, left.design) == (right.measure, right.design):
        raise ClaimError(
            f"{left.measure} is held against itself.",
            "Add .of(another_method), .on(another_design) or .saved() to one side.",
        )
    bounds = difference_bounds(*(side.range(side.measure.support()) for side in (left, right)))
    return Measure("difference", None, bounds, by_variable=False, sides=(left, right))


def _comparison(left: Operand, side: Literal["low", "high"], right: Operand) -> Claim:
    """The claim that `left - right` is at least, or at most, the margin between the two."""
    difference = _difference(replace(left, margin=0.0), replace(right, margin=0.0))
    return Claim(difference, *_limits(side, right.margin - left.margin), is_comparison=True)


def _limits(side: Literal["low", "high"], limit: float) -> tuple[float, float]:
    return (limit, math.inf) if side == "low" else (-math.inf, limit)


def _limit(value: object) -> float:
    return between("A limit", value, error=ClaimError)
