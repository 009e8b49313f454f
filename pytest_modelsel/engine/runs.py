"""The replications of one method that a study has run so far."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from pytest_modelsel.engine.replication import Control, Replication, Request, Task, run_together
from pytest_modelsel.errors import WorkerError
from pytest_modelsel.measures.scoring import Fact

if TYPE_CHECKING:
    from pytest_modelsel.engine.placement import Placement

Jobs = int | str | None

#: The memory, in bytes, for facts that are too large to keep for every replication.
_ROOM = 32_000_000


class AskAgain(WorkerError):
    """Results from workers were counted, and then came into doubt. They have been forgotten."""


class Runs:
    """Runs each replication when it is first needed, and again only for facts not yet noted.

    The facts in `usual` are noted whether or not they are asked for, in case they will be.
    Without `remember`, nothing is kept, so memory stays flat.
    """

    def __init__(
        self, task: Task, jobs: Jobs = None, usual: Sequence[Fact] = (), *, remember: bool = True
    ) -> None:
        self.task, self.jobs, self.usual = task, jobs, tuple(usual)
        self.kept: dict[int, Replication] = {}
        self.notes: list[str] = []
        self._remember, self._room = remember, _ROOM

    def get(
        self, r: int, facts: Sequence[Fact], control: Control, ahead: Callable[[], int]
    ) -> Replication:
        """Replication r, with at least these facts.

        `ahead` guesses, at some cost, how many replications from r on will be asked for. Workers
        run no further, and what they have run waits for as long as `control` lasts.
        """
        return get_together({self: facts}, r, control, ahead)[self]

    def missing(self, facts: Sequence[Fact], r: int) -> list[Fact] | None:
        """The facts to note from a fit of replication r; None if it needs no fit."""
        if kept := self.kept.get(r):
            return [fact for fact in facts if fact not in kept.facts] or None
        return self.with_usual(facts)

    def with_usual(self, facts: Sequence[Fact]) -> list[Fact]:
        """In one order whichever of them are asked for, so that work done ahead stays good."""
        return list(dict.fromkeys([*self.usual, *facts]))

    def keep(self, r: int, fresh: Replication) -> Replication:
        """Add what a fit gave to what is known of replication r, and return it all."""
        if not self._remember:
            return fresh
        kept = self.kept.setdefault(r, Replication({}, fresh.warnings))
        kept.remarks = fresh.remarks or kept.remarks
        for fact, value in fresh.facts.items():
            if fact.size <= self._room:
                self._room -= fact.size
                kept.facts[fact] = value
        return Replication(kept.facts | fresh.facts, kept.warnings, kept.remarks)

    def forget(self) -> None:
        """Drop all that is known."""
        self.kept.clear()


Wanted = Mapping[Runs, Sequence[Fact]]


def get_together(
    wanted: Wanted, r: int, control: Control, ahead: Callable[[], int]
) -> dict[Runs, Replication]:
    """`Runs.get` for several methods. Those with one design and one seed share one draw."""
    groups: dict[object, dict[Runs, Sequence[Fact]]] = {}
    for runs, facts in wanted.items():
        groups.setdefault((id(runs.task.design), runs.task.seed, runs.jobs), {})[runs] = facts
    found = {}
    for group in groups.values():
        fresh = _fit(group, r, control, ahead)
        for runs in group:
            found[runs] = runs.keep(r, fresh[runs.task]) if runs.task in fresh else runs.kept[r]
    return found


def _missing(group: Wanted, r: int) -> Request:
    needs = ((runs.task, runs.missing(facts, r)) for runs, facts in group.items())
    return {task: facts for task, facts in needs if facts is not None}


def _fit(
    group: Wanted, r: int, control: Control, ahead: Callable[[], int]
) -> Mapping[Task, Replication]:
    if not (request := _missing(group, r)):
        return {}
    control.renew()
    workers = control.held((_Workers, next(iter(group)).jobs), partial(_workers, group))
    return (workers and workers.run(group, r, ahead)) or run_together(r, request)


class _Workers:
    """Tells each `Runs` what became of its workers."""

    def __init__(self, placement: "Placement") -> None:
        self._placement = placement
        self._served: dict[Task, Runs] = {}

    def run(
        self, group: Wanted, r: int, ahead: Callable[[], int]
    ) -> Mapping[Task, Replication] | None:
        placement = self._placement
        self._served.update({runs.task: runs for runs in group})
        every = {runs.task: runs.with_usual(facts) for runs, facts in group.items()}
        fresh = placement.run(r, every, partial(_missing, group), ahead)
        note = f"ran serially because {placement.reason}"
        for runs in group:
            if placement.reason and note not in runs.notes:
                runs.notes.append(note)
        if placement.unsound:
            while placement.unsound:
                self._served[placement.unsound.pop()].forget()
            raise AskAgain(
                f"The study stopped because {placement.reason}.",
                "Ask again, and it will run in this process; or give jobs=1.",
            )
        return fresh


@contextmanager
def _workers(group: Wanted) -> Iterator[_Workers | None]:
    jobs = next(iter(group)).jobs
    client = None if jobs == 1 else _active_client()
    if not client and jobs in (None, 1):
        yield None
        return
    from pytest_modelsel.engine.placement import placed  # a serial study does not pay for loky

    with placed(jobs, client) as placement:
        yield _Workers(placement)


def _active_client() -> Any:
    """The Dask client of ``joblib.parallel_config(backend="dask")``, if that is in force."""
    if "distributed" not in sys.modules or "joblib" not in sys.modules:
        return None
    backend, _ = sys.modules["joblib"].parallel.get_active_backend()
    return getattr(backend, "client", None)
