"""Claims: that a measure lies within limits."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from pytest_modelsel import usage
from pytest_modelsel.arguments import between
from pytest_modelsel.errors import ClaimError, refusals
from pytest_modelsel.measures.quantity import Bounds, Quantity, number


@dataclass(frozen=True)
class Nominal:
    """A limit at which a sound method sits, with the slack within which it is shown to lie."""

    level: float
    slack: float

    __array_ufunc__ = None

    def __repr__(self) -> str:
        return f"nominal({number(self.level)}, slack={number(self.slack)})"

    def __le__(self, other: object) -> Any:
        """Python ends up here for ``ms.rejection >= ms.nominal(0.05)``, which lacks a call."""
        if inspect.isfunction(other):
            raise ClaimError(
                f"{other.__name__} is a function, and only a measure can have a limit.",
                f"Call it, as in {other.__name__}(), or make one of it with ms.measure.",
            )
        return NotImplemented

    __ge__ = __le__


def nominal(level: float, slack: float | None = None) -> Nominal:
    """A limit for a method that sits at its level, as a test does at its size.

    No simulation can show that such a method is within the level itself. So FAIL shows that it is
    beyond the level, and PASS that it is within the level plus the slack. Whichever comes first
    ends the claim. Unless `max_reps` is given, the claim is allowed enough replications for a
    yes/no measure at its level to pass 99% of the time.

    Parameters
    ----------
    level : float
    slack : float, optional
        By default ``min(level, 1 - level) / 2``, the liberal criterion of Bradley (1978).

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.fdr <= ms.nominal(0.1)
    fdr <= nominal(0.1, slack=0.05)
    >>> ms.coverage >= ms.nominal(0.95, slack=0.01)
    coverage >= nominal(0.95, slack=0.01)
    """
    if slack is None:
        level = between("A nominal level without slack=", level, 0, 1, ClaimError)
        return Nominal(level, float(number(min(level, 1 - level) / 2)))
    return Nominal(
        between("A nominal level", level, error=ClaimError),
        between("The slack", slack, 0, error=ClaimError),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Claim:
    """That the mean of a measure, or its quantile, lies within limits.

    Comparing a measure makes one. It has no truth value until a marker or `Study.shows` judges
    it, and under pytest a claim that is thrown away unused fails its test.

    Attributes
    ----------
    measure : Measure
        For a claim that compares two measures, their difference.
    low, high : float
        The limits; infinite where there is none.
    slack : float
        How far beyond a `nominal` limit a PASS may lie.
    is_comparison : bool
        Whether it was written with a measure on each side.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> claim = ms.type1.between(0.03, 0.07)
    >>> claim.low, claim.high
    (0.03, 0.07)
    """

    measure: Quantity
    low: float = -math.inf
    high: float = math.inf
    slack: float = 0.0
    is_comparison: bool = False

    def __post_init__(self) -> None:
        least, most = support = self.measure.support()
        self.check_limits(support)
        if any(math.isfinite(x) and not least <= x <= most for x in (self.low, self.high)):
            raise self._out_of_range(support)
        usage.guard_markers()
        usage.current().unread += 1
        vars(self)["_unused"] = usage.current(), refusals(), f"{self}, at {usage.caller()}"

    def __getattribute__(self, name: str) -> Any:
        # Whatever judges or prints a claim reads its fields, and a marker that holds it does not.
        if not name.startswith("_") and (unused := vars(self).pop("_unused", None)):
            unused[0].unread -= 1
        return super().__getattribute__(name)

    # The default still holds at the exit of Python, when the names of this module are gone.
    def __del__(self, refusals: Callable[[], int] = refusals) -> None:
        if unused := vars(self).get("_unused"):
            made_in, refusals_before, description = unused
            if refusals() == refusals_before:
                made_in.discarded.append(description)

    def __reduce__(self) -> tuple[Any, ...]:
        return Claim, (self.measure, self.low, self.high, self.slack, self.is_comparison)

    def __bool__(self) -> NoReturn:
        raise ClaimError(
            f"The claim {self} has no truth value until a study judges it.",
            "Write `assert study.shows(claim)`, or put it in `@pytest.mark.modelsel(claim, ...)`. "
            f"For two limits, write {self.measure.source}.between(low, high).",
        )

    def __repr__(self) -> str:
        return self.written()

    def written(self, cap: str = "") -> str:
        """The claim as a row shows it, with a word on the `cap` under which it was judged."""
        measure = f"{self.measure} ({cap})" if cap else str(self.measure)
        if math.isfinite(self.low) and math.isfinite(self.high):
            return f"{measure} between {number(self.low)} and {number(self.high)}"
        sign, limit = ("<=", self.high) if math.isfinite(self.high) else (">=", self.low)
        if self.is_comparison and self.measure.sides:
            left, right = self.measure.sides
            text = f"{left} {sign} {replace(right, margin=limit)}"
            return f"{text} (difference: {cap})" if cap else text
        return f"{measure} {sign} {Nominal(limit, self.slack) if self.slack else number(limit)}"

    def check_limits(self, support: Bounds) -> None:
        """Refuse limits that every method meets, or that none can, if values lie in this range."""
        least, most = support
        if self.cannot_fail(support):
            raise ClaimError(
                f"{self._span(support)}, so {self} cannot fail.", "Give a limit inside that range."
            )
        if self.high < least or self.low > most:
            raise self._out_of_range(support)
        if self.low - self.slack <= least and self.high + self.slack >= most:
            raise ClaimError(
                f"{self._span(support)}, so every method is within the slack of {self}.",
                "Give a smaller slack.",
            )

    def cannot_fail(self, support: Bounds) -> bool:
        """Whether all values in this range meet the limits."""
        return self.low <= support[0] and self.high >= support[1]

    def _span(self, support: Bounds) -> str:
        what = "The difference" if self.is_comparison else str(self.measure)
        return f"{what} always lies in [{support[0]:g}, {support[1]:g}]"

    def _out_of_range(self, support: Bounds) -> ClaimError:
        return ClaimError(
            f"{self._span(support)}, so {self} is out of range.", "Give a limit inside it."
        )


def check_claims(claims: Sequence[object]) -> None:
    """Refuse whatever is not a claim."""
    written = [repr(claim) for claim in claims]  # which uses each, whatever is raised below
    for claim, text in zip(claims, written, strict=True):
        if isinstance(claim, Quantity):
            raise ClaimError(f"{claim} has no limit.", f"Write {claim.source} <= limit.")
        if not isinstance(claim, Claim):
            raise ClaimError(
                f"{text:.80} is not a claim.",
                "Write each claim as its own argument, such as ms.type1 <= 0.1, and give the "
                "method and the design by keyword.",
            )
