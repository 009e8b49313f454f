"""How a measure is computed: facts are taken from a fit, and a value from the facts."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol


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

    def estimate(self) -> tuple[float, float]:
        """The estimate, and its Monte Carlo standard error."""


#: From whether values are too high, and a replication's facts, to (variable, what happened).
Blame = Callable[..., Iterable[tuple[str, str]]]


@dataclass(frozen=True)
class Scorer:
    """A measure, made ready for one design.

    `value` takes the facts of `span` successive replications, and gives NaN to be left out.
    `bounds` is the range of the values on this design, and `best` the least that their mean can
    be, where that is above the range's lower end. `worst` is the most that a value can be if the
    fit is a sound one, where that is below the upper end.
    """

    facts: tuple[Fact, ...]
    value: Callable[..., float]
    blame: Blame | None = None
    bounds: tuple[float, float] | None = None
    best: float | None = None
    worst: float | None = None
    span: int = 1
    pool: Callable[[], Pool] | None = None
    counts_failures: bool = False

    def of(self, fit: Any, data: Any) -> float:
        """The value for one fit."""
        return self.value(*(fact.compute(fit, data, *fact.args) for fact in self.facts))
