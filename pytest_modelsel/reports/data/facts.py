"""What a page needs noted about each fit, and reading it back without fitting again."""

from collections.abc import Sequence
from itertools import count, takewhile
from typing import Any

from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.engine.replication import Replication, StoredError
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures import registry
from pytest_modelsel.measures.failure import failures
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.measures.scoring import Fact, Scorer
from pytest_modelsel.measures.selection import NONLINEAR
from pytest_modelsel.measures.usual import usual_facts
from pytest_modelsel.records.detail import Absent
from pytest_modelsel.shapes import Curve
from pytest_modelsel.studies import tables
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.simulation import Sampling, Simulation

#: Facts that can cost more than the fit itself are noted in this many replications only.
EARLY = 30

#: The panels of a figure, and the rows of a list of variables.
MOST_PANELS, MOST_ROWS = 12, 30

#: After the early replications and up to this one, a fit's other curves are noted if they are few.
_LATE, _FEW = 1000, 2

#: Large facts are kept only while there is room, so a figure asks for no more of them than this.
_MOST_WITH_SIZE = 200


def _other_curves(fit: ReadFit, data: Dataset) -> dict[str, Curve | float]:
    """For selected variables without features, the curve, or the slope if it is straight.

    Later replications give only what shows a rare error: a few nonlinear curves.
    """
    design, is_early = data.design, data.replication < EARLY
    others = fit.selected.difference(design.truth.featured, design.interacting)
    if not is_early:
        rare = design.schema.ordered(others & fit.nonlinear)
        return {**fit.curves(rare)} if len(rare) <= _FEW and data.replication < _LATE else {}
    curved = others & (fit.nonlinear | design.schema.levels.keys())
    straight = design.schema.ordered(others - curved)[:MOST_ROWS]
    slopes = {name: fit.curve(name).slope or 0.0 for name in straight}
    return {**slopes, **fit.curves(design.schema.ordered(curved)[:MOST_ROWS])}


OTHER_CURVES = Fact(_other_curves)


def _if_early(fit: ReadFit, data: Dataset, *facts: Fact) -> tuple[Any, ...] | None:
    """Several facts as one, which only the first replications pay for."""
    if data.replication >= EARLY:
        return None
    return tuple(fact.compute(fit, data, *fact.args) for fact in facts)


def page_facts(design: Design) -> tuple[Fact, ...]:
    """What to note about each fit, so that the page needs no fit of its own."""
    always = [*usual_facts(design), *failures.scorer(design).facts]
    needs = (measure.scorer(design).facts for measure in listed_measures(design))
    early = [Fact(_if_early, need) for need in needs if not set(need) <= set(always)]
    return tuple(dict.fromkeys([*always, *early, *[OTHER_CURVES] * has_curves(design)]))


def has_curves(design: Design) -> bool:
    """Whether variables can have curves in this design."""
    return NONLINEAR in usual_facts(design)


def listed_measures(design: Design) -> list[Measure]:
    """The measures of `Study.summary`. Of many variables, only true curves are compared."""
    measures = registry.summarised(design)
    if len(design.variables) > MOST_ROWS:
        true = (design.nonlinear + design.linear)[:MOST_PANELS]
        narrowed = {measure: measure[true] if true else None for measure in registry.CURVES}
        measures = [kept for m in measures if (kept := narrowed.get(m, m)) is not None]
    return tables.applicable(measures, design)


def note(simulation: Simulation, facts: Sequence[Fact]) -> "Noted":
    """Run the replications of an estimate as far as they lack these facts, and read them."""
    reps = simulation.settings.estimate_reps
    simulation.survey([_needing(fact) for fact in facts], min(reps, _MOST_WITH_SIZE))
    simulation.survey([_needing(fact) for fact in facts if not fact.size], reps)
    return Noted(simulation, most=reps)


def _needing(fact: Fact) -> Measure:
    return Measure("This figure", lambda *_: Scorer((fact,), lambda *_: 0.0), is_users=True)


class Noted:
    """The facts that a simulation has at hand, from replication 0 on. It never fits.

    Attributes
    ----------
    reps : int
        The replications that have run, or the `most` that were asked for.
    """

    def __init__(
        self, simulation: Simulation, seed: int | None = None, most: int | None = None
    ) -> None:
        self.simulation, self.design = simulation, simulation.design
        self.runs = simulation.runs(seed=seed)
        self.seed, kept = self.runs.task.seed, self.runs.kept
        numbers = takewhile(kept.__contains__, count() if most is None else range(most))
        self._replications = [_unbundled(kept[r]) if r < EARLY else kept[r] for r in numbers]
        self.reps = len(self._replications)

    def values(self, fact: Fact) -> dict[int, Any] | Absent:
        """A fact, by replication, as far as it was noted and the method did not fail."""
        noted = [each.facts[fact] for each in self._having([fact])]
        errors = [value for value in noted if type(value) is StoredError]
        # As in a series, a figure of only the fits that can answer would mislead.
        for error in errors:
            if issubclass(error.kind, FitError):
                return Absent(error.reason("This figure").splitlines()[0])
        if not noted:
            return Absent("The study had no memory left for what this figure needs.")
        if len(errors) == len(noted):
            return Absent("The method failed in every replication.")
        return {r: value for r, value in enumerate(noted) if type(value) is not StoredError}

    def series(self, measure: Quantity) -> Series:
        """A measure of the study's own fits, over the replications that have its facts."""
        series = self.simulation.series(measure, Sampling(self.seed, tolerant=True, optional=True))
        for r, replication in enumerate(self._having(series.sources[0].scorer.facts)):
            if series.take(r, {self.runs: replication}):
                break
        return series

    def refusal(self, series: Series, subject: str) -> str:
        """Why a series has no value, in a sentence about the subject."""
        facts = series.sources[0].scorer.facts
        for replication in self._having(facts) if series.refusal else ():
            for value in map(replication.facts.get, facts):
                if type(value) is StoredError and issubclass(value.kind, FitError):
                    return value.reason(subject).splitlines()[0]
        if series.refusal:
            return series.refusal.splitlines()[0]
        if series.first_failure:
            return "The method failed in every replication."
        return "No replication gave a value."

    def _having(self, facts: Sequence[Fact]) -> list[Replication]:
        needed = set(facts)
        return list(takewhile(lambda each: each.facts.keys() >= needed, self._replications))


def _unbundled(replication: Replication) -> Replication:
    """An early replication, in which the facts of each bundle stand by themselves."""
    facts: dict[Any, Any] = {}
    for bundle, noted in replication.facts.items():
        if bundle.compute is not _if_early:
            continue
        if type(noted) is StoredError:
            # It is not known which fact the error belongs to, so another bundle's value goes first.
            facts = dict.fromkeys(bundle.args, noted) | facts
        else:
            facts.update(zip(bundle.args, noted, strict=True))
    return Replication(facts | replication.facts)
