"""Getting at a study's facts for a report, without refitting."""

from collections.abc import Sequence
from typing import Any

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.engine.replication import StoredError
from pytest_modelsel.engine.runs import Runs
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.studies.feeding import Latest
from pytest_modelsel.studies.series import Measured
from pytest_modelsel.studies.simulation import Simulation

#: Facts that can cost more than the fit itself are noted in this many replications only.
EARLY = 30


def _if_early(fit: ReadFit, data: Dataset, *bundle: Fact) -> tuple[Any, ...] | None:
    if data.replication >= EARLY:
        return None
    return tuple(fact.compute(fit, data, *fact.args) for fact in bundle)


def early(bundle: tuple[Fact, ...]) -> Fact:
    """Several facts as one, which only the first replications pay for."""
    return Fact(_if_early, bundle)


class EarlySeries(Measured):
    """A series that reads its facts from their `early` bundle."""

    def __init__(self, measure: Measure, simulation: Simulation) -> None:
        super().__init__(
            measure, simulation.runs(), simulation.place(0), tolerant=True, optional=True
        )
        self._bundle = early(self.scorer.facts)

    def needs(self) -> list[tuple[Runs, Sequence[Fact]]]:
        return [(self.runs, [self._bundle])]

    def take(self, r: int, latest: Latest) -> bool:
        noted, needed = latest[self.runs].facts[self._bundle], self.scorer.facts
        values = [noted] * len(needed) if type(noted) is StoredError else noted
        return self.take_facts(r, list(values))


class _Notes:
    """A consumer that holds on to the facts of each replication."""

    def __init__(self, runs: Runs, wanted: Sequence[Fact]) -> None:
        self._runs, self._wanted = runs, wanted
        self.noted: list[dict[Fact, Any]] = []

    def needs(self) -> list[tuple[Runs, Sequence[Fact]]]:
        return [(self._runs, self._wanted)]

    def take(self, r: int, latest: Latest) -> bool:
        self.noted.append(latest[self._runs].facts)
        return False

    def ahead(self) -> None:
        return None


def note(simulation: Simulation, wanted: Sequence[Fact], reps: int) -> list[dict[Fact, Any]]:
    notes = _Notes(simulation.runs(), wanted)
    with simulation.setup.feeding() as feeder:
        feeder.feed([notes], range(reps))
    return notes.noted


def values_of(simulation: Simulation, fact: Fact, reps: int) -> tuple[dict[int, Any], str]:
    """A fact in each replication that has it, and why the first of the others has not."""
    noted = [known[fact] for known in note(simulation, [fact], reps)]
    problem = next((value for value in noted if type(value) is StoredError), None)
    values = {r: value for r, value in enumerate(noted) if type(value) is not StoredError}
    if problem is None:
        return values, ""
    # As in a series, a figure of only the fits that can answer would mislead.
    unanswered = any(type(v) is StoredError and issubclass(v.kind, FitError) for v in noted)
    reason, *_ = problem.reason("this figure").splitlines()
    return {} if unanswered else values, reason


def at_hand(simulation: Simulation, wanted: Sequence[Fact], reps: int) -> int:
    """How many replications, from the first on, have these facts at hand."""
    kept, needed = simulation.runs().kept, set(wanted)
    return next((r for r in range(reps) if r not in kept or needed - kept[r].facts.keys()), reps)
