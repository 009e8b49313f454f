"""All that a page needs of a study, gathered while the study still exists."""

import inspect
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from pytest_modelsel.designs.source import code
from pytest_modelsel.engine.replication import checksum
from pytest_modelsel.fits.method import Method
from pytest_modelsel.fits.r import session
from pytest_modelsel.fits.r.method import R
from pytest_modelsel.records import Record
from pytest_modelsel.records.detail import Detail, Findings
from pytest_modelsel.reports.data.facts import Noted
from pytest_modelsel.reports.data.findings import findings
from pytest_modelsel.studies.experiment import Experiment
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.simulation import Simulation
from pytest_modelsel.studies.trial import Trial
from pytest_modelsel.studies.worst import Worst
from pytest_modelsel.versions import versions

_LONGEST_NAME = 200


def detail_of_claims(experiment: Experiment, record: Record, trials: Sequence[Trial]) -> Detail:
    """The findings on each design that decided one of the claims, or on which a measure drifted."""
    decided = sorted(zip(record.verdicts, trials, strict=True), key=lambda pair: bool(pair[0]))
    seeds = {trial.simulation: verdict.seed for verdict, trial in decided}
    if not isinstance(experiment.designs, Worst):  # its baseline may be of another search
        for drift in (drift for drift in record.drifts if drift.outcome == "drifted"):
            seeds.setdefault(experiment.at(drift.position or 0), drift.seed)
    found = []
    for simulation, seed in seeds.items():
        here = [(verdict, trial) for verdict, trial in decided if trial.simulation is simulation]
        blamed = [name for verdict, _ in here for name in verdict.blamed]
        if (noted := Noted(simulation, seed)).reps:
            found.append(findings(noted, [trial.series for _, trial in here], blamed))
    return _detail(experiment, found)


def detail_of_estimates(
    experiment: Experiment, simulation: Simulation, asked: Sequence[Series] = ()
) -> Detail:
    """The findings on one design, of a study that has no claims."""
    noted = Noted(simulation)
    return _detail(experiment, [findings(noted, asked)] if noted.reps else [])


def _detail(experiment: Experiment, found: list[Findings]) -> Detail:
    settings = experiment.settings
    return Detail(
        method=method_name(experiment.method),
        defined_at=_defined_at(experiment.method.given),
        data=checksum(experiment.at(0).design.draw()),
        has_fixed_reps=settings.reps is not None,
        tolerance=settings.tolerance,
        clip=bool(settings.clip),
        versions=versions() | (_r_version() if isinstance(experiment.method.given, R) else {}),
        findings=found,
    )


@cache
def _r_version() -> dict[str, str]:
    return {"R": session.call("installation")[0].removeprefix("R ").removeprefix("version ")}


def method_name(method: Method) -> str:
    """A lambda is called by its text, and a function from a factory by the values that it got."""
    function = method.given
    if not inspect.isfunction(function):
        return method.label
    try:
        enclosed = inspect.getclosurevars(function).nonlocals.items()
    except ValueError:  # it names a variable that has no value yet
        return method.label
    if function.__name__ == "<lambda>":
        name = code(function)
    else:
        plain = [f"{key}={code(v)}" for key, v in enclosed if isinstance(v, int | float | str)]
        name = f"{method.label} ({', '.join(plain)})" if plain else method.label
    return name if len(name) <= _LONGEST_NAME else method.label


def _defined_at(method: Any) -> str:
    while isinstance(method, partial):
        method = method.func
    if not inspect.isfunction(method):
        return ""
    compiled = method.__code__
    return f"{Path(compiled.co_filename).name}:{compiled.co_firstlineno}"
