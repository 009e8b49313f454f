"""The replications of one method that a study has run so far."""

from collections.abc import Callable, Sequence

from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.studies.replication import Control, Replication, Task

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
        """
        kept = self.kept.get(r)
        known = kept.facts if kept else {}
        missing = [fact for fact in facts if fact not in known]
        if kept and not missing:
            return kept
        if not kept:
            missing = list(dict.fromkeys([*missing, *self.usual]))
        control.renew()
        return self._keep(r, self.task.run(r, missing))

    def _keep(self, r: int, fresh: Replication) -> Replication:
        kept = self.kept.setdefault(r, Replication({}, fresh.warnings))
        kept.remarks = fresh.remarks or kept.remarks
        for fact, value in fresh.facts.items():
            if fact.size <= self._room:
                self._room -= fact.size
                kept.facts[fact] = value
        return Replication(kept.facts | fresh.facts, kept.warnings, kept.remarks)
