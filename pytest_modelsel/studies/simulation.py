"""One method on one design: its replications, and those that it is held against."""

import math
import pickle
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, NoReturn, ParamSpec, TypeVar

import cloudpickle

from pytest_modelsel.designs.design import Design
from pytest_modelsel.engine.control import controlled
from pytest_modelsel.engine.replication import Task, is_users_fact
from pytest_modelsel.engine.reuse.editions import Editions
from pytest_modelsel.engine.runs import AskAgain, Budget, Runs
from pytest_modelsel.errors import BaselineError, NothingToCountError, Place, WorkerError
from pytest_modelsel.fits.method import Method
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.studies.feeding import Feeder, Progress
from pytest_modelsel.studies.series import Differences, Measured, Saved, Series
from pytest_modelsel.studies.settings import Settings

#: Pilots and searches take their replications from these numbers on, which no verdict reaches.
PILOT, SEARCH = 10**9, 2 * 10**9

#: The values behind a cap.
PILOT_VALUES = 20

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Setup:
    """What the simulations of one study share.

    Attributes
    ----------
    noted : callable
        Gives the facts that are noted about every fit on a design, as they will be asked for.
    asks_again : bool
        Whether there may be a second question, for which fits are worth keeping.
    progress : callable
        From a number of claims to a display of the progress on them.
    """

    method: Method
    settings: Settings
    noted: Callable[[Design], Sequence[Fact]] = lambda _: ()
    asks_again: bool = True
    progress: Callable[[int], AbstractContextManager[Progress | None]] = lambda _: nullcontext()
    budget: Budget = field(default_factory=Budget)
    editions: Editions = field(default_factory=Editions)
    _rivals: dict[Hashable, tuple[Any, Method]] = field(default_factory=dict)

    def rival(self, given: Any) -> Method:
        """Another method, which is the same object wherever it comes up again."""
        key = _identity(given)
        if key not in self._rivals:  # holding on to it keeps its id from being used again
            self._rivals[key] = given, as_method(given, self.settings)
        return self._rivals[key][1]

    def question(self) -> AbstractContextManager[None]:
        """Within it, nothing is reused of a method or a measure that has since been changed."""
        return self.editions.question() if self.asks_again else nullcontext()

    @contextmanager
    def feeding(
        self, claims: int = 0, seconds: float | None = None, settled: int = 0
    ) -> Iterator[Feeder]:
        """The conditions under which replications run, for one question."""
        with self.progress(claims) as progress, controlled() as control:
            yield Feeder(control, progress, seconds, settled)


def _nothing_saved(measure: Quantity) -> NoReturn:
    raise BaselineError(
        f"{measure}.saved() needs a baseline, and baselines belong to tests and their claims.",
        "Make it a claim in a modelsel marker or on a study from the modelsel fixture, or use "
        "ms.baselines.compare().",
    )


@dataclass(frozen=True)
class Sampling:
    """Which replications a series takes, and what it puts up with; see `Measured`.

    `saved` gives a baseline's values of a measure. `margin` is the smallest that is asked of a
    difference.
    """

    seed: int | None = None
    first: int = 0
    tolerant: bool = False
    tolerates_rivals: bool = True
    optional: bool = False
    saved: Callable[[Quantity], Sequence[float]] = _nothing_saved
    margin: float = math.inf


#: For tables and figures, which go on past failures and leave out what the fits cannot answer.
LENIENT = Sampling(tolerant=True, optional=True)


def as_method(given: Any, settings: Settings) -> Method:
    """An estimator or a function, to be read with a study's settings."""
    return Method(given, settings.tolerance, settings.clip, settings.bend_tolerance)


def restartable(question: Callable[P, T]) -> Callable[P, T]:
    """Ask again if results from workers came into doubt; the second time needs no workers."""

    @wraps(question)
    def ask(*args: P.args, **keywords: P.kwargs) -> T:
        while True:
            with suppress(AskAgain):
                return question(*args, **keywords)

    return ask


class Simulation:
    """Makes series of a design's replications. In a grid, it has a `position` and its `code`."""

    def __init__(
        self, setup: Setup, design: Design, position: int | None = None, code: str = ""
    ) -> None:
        self.setup, self.design, self.position, self.code = setup, design, position, code
        self.method, self.settings = setup.method, setup.settings
        self._runs: dict[Hashable, Runs] = {}
        self._editions: dict[tuple[Runs, Fact], int] = {}

    def place(self, r: int, seed: int | None = None) -> Place:
        """Where replication r is, for a message."""
        return Place(self.settings.seed if seed is None else seed, r, self.code, self.position)

    @contextmanager
    def naming_design(self) -> Iterator[None]:
        """Add this design to the error of a dead worker, which knows only its replication."""
        try:
            yield
        except WorkerError as error:
            if error.where:
                error.arose_in(*self.place(error.where.replication, error.where.seed))
            raise

    def runs(
        self,
        rival: Any = None,
        design: Design | None = None,
        seed: int | None = None,
        first: int = 0,
    ) -> Runs:
        """Replications from `first` on: by default of the study's own method, design and seed."""
        method = self.method if rival is None else self.setup.rival(rival)
        design, seed = design or self.design, self.place(0, seed).seed
        key = method, self.setup.editions.of(method), design, seed, first
        if key not in self._runs:
            is_own = rival is None and design is self.design and not first
            noted = self.setup.noted(design) if is_own else ()
            self._runs[key] = Runs(
                Task(method, design, seed),
                self.settings.jobs,
                noted,
                keep_fits=self.setup.asks_again,
                budget=self.setup.budget,
                cache=self.settings.cache,
            )
        return self._runs[key]

    def series(
        self,
        measure: Quantity,
        sampling: Sampling,
        rival: Any = None,
        design: Design | None = None,
    ) -> Series:
        """A series that has no values yet. Making it checks the measure against the design."""
        if measure.sides is None:
            runs = self.runs(rival, design, sampling.seed, sampling.first)
            start, is_rival = self.place(sampling.first, sampling.seed), rival is not None
            tolerant = sampling.tolerant and (sampling.tolerates_rivals or not is_rival)
            measured = Measured(measure, runs, start, tolerant, sampling.optional, is_rival)
            if measure.is_users:
                for fact in filter(is_users_fact, measured.scorer.facts):
                    self._drop_if_changed(runs, fact)
            return measured
        parts = []
        for side in measure.sides:
            of = rival if side.rival is None else side.rival
            part = self.series(side.measure, sampling, of, side.design or design)
            parts.append(Saved(part, sampling.saved(side.measure)) if side.is_saved else part)
        return Differences(measure, parts[0], parts[1], sampling.margin)

    def applies(self, measure: Quantity) -> bool:
        """Whether the measure has something to count on the design."""
        try:
            self.series(measure, LENIENT)
        except NothingToCountError:
            return False
        return True

    @restartable
    def survey(
        self,
        measures: Sequence[Quantity],
        reps: int | None = None,
        sampling: Sampling = LENIENT,
        seconds: float | None = None,
    ) -> list[Series]:
        """The measures' values over a fixed number of replications."""
        last = sampling.first + (reps or self.settings.estimate_reps)
        with self.setup.question(), self.setup.feeding(seconds=seconds) as feeder:
            series = [self.series(measure, sampling) for measure in measures]
            feeder.feed(series, range(sampling.first, last))
        return series

    def pilot(
        self,
        measure: Quantity,
        sampling: Sampling,
        feeder: Feeder,
        values: int = PILOT_VALUES,
        later: Sequence[Series] = (),
    ) -> Series:
        """A few values from replications that serve nothing else."""

        def stand_in(saved: Quantity) -> list[float]:
            # A baseline has no such replications. Our own, in another order, vary as much.
            return self.pilot(saved, sampling, feeder, values, later).values[::-1]

        series = self.series(measure, replace(sampling, first=PILOT, saved=stand_in))
        reps = int(min(values * series.span, series.most))
        feeder.feed([series], range(PILOT, PILOT + reps), later=later)
        return series

    def _drop_if_changed(self, runs: Runs, fact: Fact) -> None:
        edition = self.setup.editions.of(fact)
        if self._editions.setdefault((runs, fact), edition) != edition:
            self._editions[runs, fact] = edition
            for replication in runs.kept.values():
                replication.facts.pop(fact, None)


def counts_failures(measures: Sequence[Quantity]) -> bool:
    """Whether one of these is on failures, so that a study goes on past them."""
    return any(
        counts_failures([side.measure for side in measure.sides])
        if measure.sides
        else measure.name == "failures" and not measure.is_users
        for measure in measures
    )


def _identity(method: Any) -> Hashable:
    """Equal for estimators with equal settings, and changed if a setting is."""
    if not hasattr(method, "fit"):
        return id(method)
    try:
        return id(type(method)), cloudpickle.dumps(vars(method))
    except (TypeError, pickle.PicklingError):
        return object()
