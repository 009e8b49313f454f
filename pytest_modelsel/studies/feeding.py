"""Handing replications, in order, to whatever is waiting for them."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from pytest_modelsel.engine.control import Control
from pytest_modelsel.engine.replication import Replication
from pytest_modelsel.engine.runs import Runs, get_together
from pytest_modelsel.measures.scoring import Fact

#: One replication, of each method and design that is being run.
Latest = Mapping[Runs, Replication]

Needs = list[tuple[Runs, Sequence[Fact]]]

#: Is told, after each replication, how many have run and how many claims are settled.
Progress = Callable[[int, int], object]


class Consumer(Protocol):
    """Something that is fed replications until it has had enough."""

    def needs(self) -> Needs:
        """The facts that the next replication must have."""

    def take(self, r: int, latest: Latest) -> bool:
        """Note replication r. Returns whether it wants no more."""

    def ahead(self) -> int | None:
        """A guess at how many more replications it wants; None for all that there are."""


class Feeder:
    """Runs replications for one question, until its time is up.

    The progress line counts on from the claims that were `settled` before.

    Attributes
    ----------
    fed : int
        The replications so far.
    out_of_time : bool
    """

    def __init__(
        self, control: Control, progress: Progress | None, seconds: float | None, settled: int
    ) -> None:
        self._control, self._progress = control, progress
        self._left = countdown(seconds)
        self._settled, self.fed = settled, 0
        self.out_of_time = self._left() < 0

    def feed(
        self,
        consumers: Sequence[Consumer],
        replications: range,
        horizon: int | None = None,
        later: Sequence[Consumer] = (),
    ) -> int:
        """Feed these replications until no consumer wants more. Returns how many that took.

        Workers may run ahead as far as the `horizon`. The facts that `later` consumers will want
        of the same fits are noted too.
        """
        waiting, before = list(consumers), self.fed
        wanted, end = _wanted(waiting, later), horizon or replications.stop

        def ahead() -> int:
            return max(min(end - r, max(each.ahead() or end for each in waiting)), 1)

        for r in replications:
            if not waiting or self.out_of_time:
                break
            latest = get_together(wanted, r, self._control, ahead)
            still = [consumer for consumer in waiting if not consumer.take(r, latest)]
            if len(still) < len(waiting):
                waiting, wanted = still, _wanted(still, later)
            self.fed += 1
            self.out_of_time = self._left() < 0
            if self._progress:
                self._progress(
                    self.fed, self._settled + (0 if horizon else len(consumers) - len(waiting))
                )
        return self.fed - before


def countdown(seconds: float | None) -> Callable[[], float]:
    """Tells how many of these seconds are left, for the parts of one question that share them."""
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)
    return lambda: deadline - time.monotonic()


def _wanted(now: Sequence[Consumer], later: Sequence[Consumer]) -> dict[Runs, list[Fact]]:
    wanted: dict[Runs, dict[Fact, None]] = {runs: {} for each in now for runs, _ in each.needs()}
    for consumer in (*now, *later):
        for runs, facts in consumer.needs():
            if runs in wanted:
                wanted[runs].update(dict.fromkeys(facts))
    return {runs: list(facts) for runs, facts in wanted.items()}
