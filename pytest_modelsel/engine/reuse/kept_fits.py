"""The fits that a study keeps in memory, so that a later question needs no refit."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.engine.control import Control
from pytest_modelsel.engine.replication import Replication, StoredError, Task
from pytest_modelsel.engine.reuse.fingerprint import share_state
from pytest_modelsel.engine.reuse.snapshots import FITS_BUDGET, Snapshot
from pytest_modelsel.measures.scoring import Fact

_BYTES_BESIDE_A_PICKLE = 400


@dataclass
class Budget:
    """The bytes that one study still has for fits, and for facts that have a size."""

    fits: int = FITS_BUDGET
    facts: int = 32_000_000


class KeptFits:
    """One task's fits, until the budget is spent or one of them proves unsound."""

    def __init__(self, task: Task, budget: Budget, wanted: bool) -> None:
        self._task, self._budget, self._wanted = task, budget, wanted
        self._fits: dict[int, Snapshot] = {}
        self._errors: dict[int, StoredError] = {}
        self._spent = self._resident = 0
        self._checked_under: Control | None = None
        self._needs_refit: dict[Fact, bool] = {}

    @property
    def has_room(self) -> bool:
        """Whether to take a copy of the next fit."""
        return self._wanted and self._budget.fits > 0

    def add(self, r: int, fresh: Replication) -> None:
        """Keep the fit of replication r if there is room, or the error that stands for it."""
        if fresh.error and fresh.repeatable:
            self._errors[r] = fresh.error
        fit = fresh.fit
        if fit is None or r in self._fits or not self.has_room:
            return
        size = len(fit.pickled) + _BYTES_BESIDE_A_PICKLE
        if not fit.sized:
            size = max(size, self._growth())
        if size > self._budget.fits:
            self._wanted = False
            return
        self._fits[r] = fit
        self._budget.fits -= size
        self._spent += size

    def can_answer(self, r: int, facts: Sequence[Fact]) -> bool:
        """Whether `answer` is worth trying."""
        if r in self._errors:
            return True
        return r in self._fits and not any(map(self._reads_what_the_method_leaves, facts))

    def answer(self, data: Dataset, facts: Sequence[Fact], control: Control) -> Replication | None:
        """These facts about the kept fit on this data set; None if it must be fitted again."""
        if error := self._errors.get(data.replication):
            return Replication(dict.fromkeys(facts, error))
        if control is not self._checked_under:
            # If fits share something that was not copied, the earliest has changed the most.
            self._checked_under = control
            r = next((r for r, fit in self._fits.items() if fit.proof is not None), None)
            if r is None or not self._task.run_on_kept(self._task.draw(r), self._fits[r], ()):
                self.drop()
                return None
        if done := self._task.run_on_kept(data, self._fits[data.replication], facts):
            return done
        self.drop()
        return None

    def drop(self) -> None:
        """Keep none, now or later."""
        self._budget.fits += self._spent
        self._fits, self._errors, self._spent, self._wanted = {}, {}, 0, False

    def _reads_what_the_method_leaves(self, fact: Fact) -> bool:
        if fact not in self._needs_refit:
            self._needs_refit[fact] = share_state(self._task.method.given, fact)
        return self._needs_refit[fact]

    def _growth(self) -> int:
        """How much this process has grown since the last fit that could not be sized."""
        import psutil  # most fits can be sized, and need not pay for the import

        before, self._resident = self._resident, psutil.Process().memory_info().rss
        return self._resident - before if before else 0
