"""Making the records of a study: with suggestions, of its estimates, or of one replication."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import InputError, interrupts
from pytest_modelsel.measures.claims import Claim
from pytest_modelsel.measures.failure import failures
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.records import Estimated, Record
from pytest_modelsel.reports.data.detail import detail_of_estimates
from pytest_modelsel.studies import replaying, suggesting, tables
from pytest_modelsel.studies.experiment import Experiment
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.simulation import Simulation


def with_suggestions(record: Record, experiment: Experiment, claims: Sequence[Claim]) -> Record:
    """The record, with claims that the method would meet."""
    if suggestions := suggesting.suggest(experiment, claims):
        return replace(record, suggestions=suggestions)
    return replace(record, notes=[*record.notes, _why_no_suggestion(experiment)])


def _why_no_suggestion(experiment: Experiment) -> str:
    reps = experiment.settings.reps or suggesting.SUGGESTING_REPS
    for simulation in map(experiment.at, range(len(experiment.grid))):
        # One replication clears most designs, of which a search may have fitted only a few.
        if simulation.survey([failures], 1)[0].first_failure:
            (series,) = simulation.survey([failures], reps)
            if series.array().all():
                where = f" of {simulation.code}" if simulation.code else ""
                return (
                    f"no claim can be suggested, since the method failed in all {reps} "
                    f"replications{where}; {series.first_failure}"
                )
    return "no claim is sure to pass within the replications allowed"


def first_suggestions(experiment: Experiment, for_page: bool) -> Record:
    """The record of a study that has no claims yet."""
    reps = experiment.settings.reps or suggesting.SUGGESTING_REPS
    record = with_suggestions(experiment.record(reps), experiment, ())
    detail = detail_of_estimates(experiment, experiment.at(0)) if for_page else None
    return replace(record, detail=detail)


class Estimates:
    """What one test has asked a study to estimate on a design."""

    def __init__(self, experiment: Experiment, simulation: Simulation, for_page: bool) -> None:
        self._experiment, self._simulation, self._for_page = experiment, simulation, for_page
        self._asked: dict[Quantity, Series] = {}
        self._reps = 0

    def add(self, found: Sequence[Series], is_table: bool) -> None:
        """Take in the answer to one question. The rows of a table are too many to list."""
        self._reps = max([self._reps, *(each.taken for one in found for each in one.sources)])
        if not is_table:
            self._asked |= {series.measure: series for series in found}

    def record(self) -> Record:
        """The record of a study that was given no claim."""
        asked = list(self._asked.values())
        estimates = []
        for series in asked:
            found = tables.estimate(series)
            estimates.append(Estimated(str(series.measure), found.value, found.mcse, found.reps))
        record = replace(
            self._experiment.record(self._reps), estimates=estimates, only_estimates=True
        )
        if not self._for_page:
            return record
        return replace(
            record, detail=detail_of_estimates(self._experiment, self._simulation, asked)
        )


class Replayed(NamedTuple):
    """The record of one replication, and the first error that was put up with."""

    record: Record
    error: Exception | None


def simulation_to_replay(experiment: Experiment, position: int | None) -> Simulation:
    """The design that a replay command names, if the study has several."""
    if position is None or isinstance(experiment.designs, Design):
        return experiment.at(0)
    if position >= len(experiment.grid):
        raise InputError(
            f"{experiment.designs!r} has no design at position {position}.",
            "Copy the replay command from the row that failed.",
        )
    return experiment.at(position)


def replay(
    experiment: Experiment,
    simulation: Simulation,
    r: int,
    measures: Sequence[Quantity],
    tolerant: bool,
) -> Replayed:
    """Tell one replication, for each method and design that the measures involve."""
    notes, errors = [], []
    for task, asked in replaying.tasks(simulation, measures).items():
        try:
            notes += replaying.narrate(task, r, asked, task.design is not experiment.designs)
        except Exception as error:
            if interrupts(error) or not tolerant:
                raise
            errors.append(error)
    return Replayed(replace(experiment.record(1), notes=notes), errors[0] if errors else None)
