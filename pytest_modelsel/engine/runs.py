"""The replications of one method that a study has run so far."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.engine import printing
from pytest_modelsel.engine.control import Control
from pytest_modelsel.engine.replication import Need, Replication, Request, Task, run_together
from pytest_modelsel.engine.reuse.cache import Cache
from pytest_modelsel.engine.reuse.kept_fits import Budget, KeptFits
from pytest_modelsel.errors import WorkerError
from pytest_modelsel.measures.scoring import Fact

if TYPE_CHECKING:
    from pytest_modelsel.engine.placement import Placement

__all__ = ["AskAgain", "Budget", "Runs", "get_together"]


class AskAgain(WorkerError):
    """Results from workers were counted, and then came into doubt. They have been forgotten."""


class Runs:
    """Answers from memory, from disk or from a kept fit where it can, and else fits.

    Parameters
    ----------
    task : Task
    jobs : int, "auto" or None
    usual : sequence of Fact
        These are noted about each fit before they are asked for, which they will be.
    keep_fits : bool
        Whether to keep the fits too, for questions that need other facts.
    budget : Budget, optional
        Shared by the `Runs` of one study.
    cache : path, optional
        The folder for replications on disk.

    Attributes
    ----------
    kept : dict
        The replications so far, by number.
    reused : set of int
        Those that came from disk and were never fitted.
    notes : list of str
        Why workers or the cache were not used.
    """

    def __init__(
        self,
        task: Task,
        jobs: int | str | None = None,
        usual: Sequence[Fact] = (),
        *,
        keep_fits: bool = True,
        budget: Budget | None = None,
        cache: str | os.PathLike[str] | None = None,
    ) -> None:
        self.task, self.jobs, self.usual = task, jobs, tuple(usual)
        self.kept: dict[int, Replication] = {}
        self.reused: set[int] = set()
        self.notes: list[str] = []
        self._budget = budget or Budget()
        self._fits = KeptFits(task, self._budget, keep_fits)
        self._folder = None if cache is None else Path(cache).absolute()
        self._cache: Cache | None = None
        self._cache_files: set[Path | None] = set()

    def _lacking(self, r: int, facts: Sequence[Fact]) -> list[Fact]:
        if r not in self.kept:
            return self._with_usual(facts)
        known = self.kept[r].facts
        lacking = [fact for fact in facts if fact not in known]
        if lacking and r in self.reused:  # it has not been fitted yet
            return [fact for fact in self._with_usual(lacking) if fact not in known]
        return lacking

    def _with_usual(self, facts: Sequence[Fact]) -> list[Fact]:
        # In one order whichever of them are asked for, so that work done ahead stays good.
        return list(dict.fromkeys([*self.usual, *facts]))

    def _is_stored(self, r: int, facts: Sequence[Fact]) -> bool:
        known = self.kept[r].facts if r in self.kept else ()
        return bool(self._cache and self._cache.has(r, [f for f in facts if f not in known]))

    def _need(self, r: int, facts: Sequence[Fact]) -> Need | None:
        """What a fit of replication r must give; None if none is needed, as things stand."""
        lacking = self._lacking(r, facts)
        if r in self.kept and (not lacking or self._fits.can_answer(r, lacking)):
            return None
        return None if self._is_stored(r, facts) else Need(lacking, self._fits.has_room)

    def _recall(
        self, r: int, facts: Sequence[Fact], control: Control, draw: Callable[[], Dataset]
    ) -> Replication | None:
        """Replication r without a new fit, unless it takes one to check the cache."""
        lacking = self._lacking(r, facts)
        if r in self.kept and not lacking:
            return self.kept[r]
        control.renew()
        if self._folder:
            control.held((Cache, self), partial(self._caching, self._folder, control))
        if disk := self._cache:
            disk.prepare(lacking)
        if disk and self._is_stored(r, facts):
            if not disk.must_check:
                self.reused.update({r} - self.kept.keys())
                return self._keep(r, disk.get(r, lacking))
            with disk.watching():
                fresh = self.task.run_on(draw(), lacking, self._fits.has_room)
            disk.check(r, fresh)
            return self._add(r, fresh, facts)
        if self._fits.can_answer(r, lacking):
            with _watching([self]):
                answer = self._fits.answer(draw(), lacking, control)
            # A fit that was made before something changed must not be stored as made after.
            if answer and disk and len(self._cache_files) == 1:
                disk.put(r, Replication(answer.facts, self.kept[r].warnings, answer.remarks), facts)
            return answer and self._keep(r, answer)
        return None

    @contextmanager
    def _caching(self, folder: Path, control: Control) -> Iterator[None]:
        outer, self._cache = self._cache, Cache(folder, self.task, control, self.notes)
        self._cache_files.add(self._cache.file)
        try:
            yield
        finally:
            self._cache = outer

    def _add(self, r: int, fresh: Replication, asked: Sequence[Fact]) -> Replication:
        self._fits.add(r, fresh)
        self.reused.discard(r)
        if self._cache:
            self._cache.put(r, fresh, asked)
        return self._keep(r, fresh)

    def _keep(self, r: int, new: Replication) -> Replication:
        kept = self.kept.setdefault(r, Replication({}, new.warnings))
        kept.remarks = new.remarks or kept.remarks
        for fact, value in new.facts.items():
            if fact.size <= self._budget.facts:
                self._budget.facts -= fact.size
                kept.facts[fact] = value
        return Replication(kept.facts | new.facts, kept.warnings, kept.remarks)

    def _forget(self) -> None:
        self.kept.clear()
        self.reused.clear()
        self._fits.drop()
        if self._cache:
            self._cache.clear()


Wanted = Mapping[Runs, Sequence[Fact]]


def get_together(
    wanted: Wanted, r: int, control: Control, ahead: Callable[[], int]
) -> dict[Runs, Replication]:
    """Replication r of each, with at least the facts wanted. One design and seed share one draw.

    `ahead` guesses, at some cost, how many replications from r on will be asked for. Workers run
    no further, and what they have run waits for as long as `control` lasts.
    """
    groups: dict[object, dict[Runs, Sequence[Fact]]] = {}
    for runs, facts in wanted.items():
        groups.setdefault((id(runs.task.design), runs.task.seed, runs.jobs), {})[runs] = facts
    captured = printing.captured()
    starts = captured.positions() if captured else []
    found: dict[Runs, Replication] = {}
    for group in groups.values():
        found |= _get_group(group, r, control, ahead)
    if captured and captured.positions() != starts:
        captured.trim(starts, any(done.failed() for done in found.values()))
    return found


def _get_group(
    group: Wanted, r: int, control: Control, ahead: Callable[[], int]
) -> dict[Runs, Replication]:
    first = next(iter(group))
    drawn: list[Dataset] = []

    def draw() -> Dataset:
        if not drawn:
            drawn.append(first.task.draw(r))
        return drawn[0]

    recalled = {runs: runs._recall(r, facts, control, draw) for runs, facts in group.items()}
    found = {runs: done for runs, done in recalled.items() if done}
    if len(found) == len(group):
        return found
    request = _needs(group, r)
    workers = control.held((_Workers, first.jobs), partial(_workers, first.jobs))
    with _watching(group):
        fresh = workers and workers.run(group, r, ahead)
        fresh = fresh or run_together(draw(), request)
    for runs in group.keys() - found.keys():
        found[runs] = runs._add(r, fresh[runs.task], group[runs])
    return found


def _needs(group: Wanted, r: int) -> Request:
    needs = ((runs.task, runs._need(r, facts)) for runs, facts in group.items())
    return {task: need for task, need in needs if need}


def _watching(group: Iterable[Runs]) -> ExitStack:
    stack = ExitStack()
    for runs in group:
        if runs._cache:
            stack.enter_context(runs._cache.watching())
    return stack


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
        every = {runs.task: runs._with_usual(facts) for runs, facts in group.items()}
        fresh = placement.run(r, every, partial(_needs, group), ahead)
        note = f"ran serially because {placement.reason}"
        for runs in group:
            if placement.reason and note not in runs.notes:
                runs.notes.append(note)
        if placement.unsound:
            while placement.unsound:
                self._served[placement.unsound.pop()]._forget()
            raise AskAgain(
                f"The study stopped because {placement.reason}.",
                "Ask again, and it will run in this process; or give jobs=1.",
            )
        return fresh


@contextmanager
def _workers(jobs: int | str | None) -> Iterator[_Workers | None]:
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
