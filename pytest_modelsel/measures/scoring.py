"""How a measure is computed: facts are taken from a fit, and a value from the facts."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import ClaimError, choose_from, listing


class Fact(NamedTuple):
    """Something that a study notes about a fit: ``compute(fit, data, *args)``.

    Facts outlive their fit, so that later questions need no refit. One that has a `size`, in
    bytes, is kept only while there is room.
    """

    compute: Callable[..., Any]
    args: tuple[Hashable, ...] = ()
    size: int = 0


class Pool(Protocol):
    """An estimate that ties the replications together, and so is not a mean of their values."""

    def add(self, *facts: Any) -> None: ...

    def estimate(self) -> float: ...


#: From whether values are too high, and a replication's facts, to (variable, what happened).
Blame = Callable[..., Iterable[tuple[str, str]]]


@dataclass(frozen=True)
class Scorer:
    """A measure, made ready for one design.

    `value` takes the facts of `span` successive replications, and gives NaN to be left out.
    `bounds` is the range of the values on this design, and `best` the least that their mean can
    be, where that is above the range's lower end.
    """

    facts: tuple[Fact, ...]
    value: Callable[..., float]
    blame: Blame | None = None
    bounds: tuple[float, float] | None = None
    best: float | None = None
    span: int = 1
    pool: Callable[[], Pool] | None = None
    counts_failures: bool = False

    def of(self, fit: Any, data: Any) -> float:
        """The value for one fit."""
        return self.value(*(fact.compute(fit, data, *fact.args) for fact in self.facts))


def counted(
    measure: str,
    named: tuple[str, ...] | None,
    design: Design,
    countable: Collection[str],
    kind: str,
    usual: Sequence[str] | None = None,
) -> tuple[str, ...]:
    """The variables that a measure runs over: those named, else the `usual` or all countable."""
    if named is None:
        names = design.schema.ordered(countable if usual is None else usual)
        if not names:
            raise ClaimError(
                f"{measure} counts {kind}, and {design!r} has none.",
                "Use another design, or another measure.",
            )
        return names
    allowed = set(countable)
    for name in named:
        if name not in design.schema.position:
            raise ClaimError(
                f"{design!r} has no variable {name!r}.", choose_from(name, design.variables)
            )
        if name not in allowed:
            raise ClaimError(
                f"{measure} counts {kind}, and {name} is not one of them.",
                f"Choose from: {listing(design.schema.ordered(allowed), most=20)}."
                if allowed
                else "This design has none; use another.",
            )
    return named
