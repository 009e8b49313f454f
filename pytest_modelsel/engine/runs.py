"""The replications of one method that a study has run so far."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

from pytest_modelsel.engine.placement import Placement
from pytest_modelsel.engine.replication import Control, Replication, Task
from pytest_modelsel.measures.scoring import Fact

#: The memory, in bytes, for facts that are too large to keep for every replication.
_ROOM = 32_000_000


class Runs:
    """Runs each replication when it is first needed, and again only for facts not yet noted.

    The facts in `usual` are noted whether or not they are asked for, in case they will be.
    """

    def __init__(self, task: Task, jobs: int | str, usual: Sequence[Fact] = ()) -> None:
        self.task, self.jobs, self.usual = task, jobs, tuple(usual)
        self.kept: dict[int, Replication] = {}
        self.notes: list[str] = []
        self._room = _ROOM

    def get(
        self, r: int, facts: Sequence[Fact], control: Control, ahead: Callable[[], int]
    ) -> Replication:
        """Replication r, with at least these facts.

        `ahead` guesses, at some cost, how many replications from r on will be asked for.
        Under one `control`, r only rises and the facts only become fewer.
        """
        missing = self._missing(facts, r)
        if not missing and r in self.kept:
            return self.kept[r]
        if self.jobs == 1:
            control.renew()
            return self._keep(r, self.task.run(r, missing))
        placement = control.held(self, lambda: nullcontext(self._placement(facts, control)))
        return self._keep(r, placement.run(r, partial(self._missing, facts), ahead))

    def _missing(self, facts: Sequence[Fact], r: int) -> list[Fact]:
        if kept := self.kept.get(r):
            return [fact for fact in facts if fact not in kept.facts]
        return self._with_usual(facts)

    def _with_usual(self, facts: Sequence[Fact]) -> list[Fact]:
        # In one order whichever of them are asked for, so that work done ahead stays good.
        return list(dict.fromkeys([*self.usual, *facts]))

    def _placement(self, facts: Sequence[Fact], control: Control) -> Placement:
        return Placement(self.task, self.jobs, self._with_usual(facts), control, self.notes)

    def _keep(self, r: int, fresh: Replication) -> Replication:
        kept = self.kept.setdefault(r, Replication({}, fresh.warnings))
        kept.remarks = fresh.remarks or kept.remarks
        for fact, value in fresh.facts.items():
            if fact.size <= self._room:
                self._room -= fact.size
                kept.facts[fact] = value
        return Replication(kept.facts | fresh.facts, kept.warnings, kept.remarks)
