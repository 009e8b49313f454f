"""Claims that a method meets with room to spare, and claims that any method would meet."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import ModelselError
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.measures import closeness, complexity, interactions, prediction, selection
from pytest_modelsel.measures.claims import Claim
from pytest_modelsel.measures.failure import failures
from pytest_modelsel.measures.quantity import Quantity, number
from pytest_modelsel.measures.shape import type2_shape
from pytest_modelsel.studies import tables
from pytest_modelsel.studies.experiment import Experiment
from pytest_modelsel.studies.explaining import rounded
from pytest_modelsel.studies.judging import Baselines, judge
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.settings import Settings
from pytest_modelsel.studies.simulation import (
    LENIENT,
    PILOT,
    SEARCH,
    Sampling,
    Setup,
    Simulation,
    as_method,
)
from pytest_modelsel.studies.worst import Worst
from pytest_modelsel.verdicts import caps
from pytest_modelsel.verdicts.planning import safe_limit
from pytest_modelsel.verdicts.question import Question

#: The replications from which limits are worked out, unless `reps` says otherwise.
SUGGESTING_REPS = 400

#: The chance that any of the suggested claims is not shown on a new seed.
_DOUBT = 0.01

#: A variable's shape is worth a claim of its own if at least this share of fits meets it.
_WORTH_NAMING = 0.5
_MOST_NAMED = 12

#: The replications from which a cap is chosen.
_CAPPING_REPS = 40

#: A limit says next to nothing within this share of the range, or of 1, from the worst value.
_LEAST_USE = 0.005

#: Below this share of the signal's variance, or of 1, a limit would be about rounding noise.
_NOISE = 1e-12


class _Wanted(NamedTuple):
    """A limit to suggest. One that nobody `asked` for is left out if it is `trivial` or worse."""

    measure: Quantity
    upper: bool
    asked: bool
    trivial: float = math.inf


def suggest(experiment: Experiment, claims: Sequence[Claim]) -> list[str]:
    """Python code for claims on the usual measures and on those already claimed.

    On a grid, each limit is the loosest that any design needs.
    """
    simulations = [experiment.at(position) for position in range(len(experiment.grid))]
    wanted = _wanted(simulations, claims)
    if isinstance(experiment.designs, Worst):
        simulations = _suspects(simulations, wanted, experiment.designs.fits)
    wanted = [want._replace(measure=_bounded(want.measure, simulations)) for want in wanted]
    doubt, reps = (
        _DOUBT / len(wanted) / len(simulations),
        experiment.settings.reps or SUGGESTING_REPS,
    )
    found: dict[_Wanted, list[Series]] = {want: [] for want in wanted}
    for simulation in simulations:
        for want, series in _survey(simulation, wanted, reps, LENIENT):
            if want.measure == failures and series.array().all() and not claims:
                # No fit could be read, and no verdict has said so: let the error out.
                simulation.survey([selection.size], 1, Sampling())
            found[want].append(series)
    limits = {want: _limit(want, found[want], experiment.settings, doubt) for want in wanted}
    return [
        f"{want.measure.source} {'<=' if want.upper else '>='} {number(limit)}"
        for want, limit in limits.items()
        if limit is not None
    ]


def looseness(
    experiment: Experiment, claims: Sequence[Claim], baselines: Baselines | None
) -> list[str]:
    """A warning for each way of not selecting at all that would meet every claim."""
    notes, settings = [], Settings(seed=experiment.settings.seed, reps=100, rule="estimate", jobs=1)
    for what, method in (("nothing", _nothing), ("everything", _everything)):
        idle = Experiment(Setup(as_method(method, settings), settings), experiment.designs)
        try:
            met = judge(idle, claims, baselines).record.passed
        except ModelselError:  # it has no answer to some claim, and so does not meet it
            continue
        if met:
            notes.append(
                f"too loose: selecting {what} would meet all of these claims. Add one that it "
                f"would miss, such as a limit for {'type2' if what == 'nothing' else 'type1'}."
            )
    return notes


def _wanted(simulations: Sequence[Simulation], claims: Sequence[Claim]) -> list[_Wanted]:
    wanted: dict[tuple[Quantity, bool], _Wanted] = {}
    for claim in claims:
        if _is_own(claim.measure):
            for limit, upper in ((claim.low, False), (claim.high, True)):
                if math.isfinite(limit):
                    wanted[claim.measure, upper] = _Wanted(claim.measure, upper, asked=True)
    design = simulations[0].design
    closest = tables.applicable([prediction.pmse, closeness.ped0], design)[:1]
    named = design.nonlinear[:_MOST_NAMED] if len(simulations) == 1 else ()
    errors = [selection.type1, selection.type2]
    if design.groups:
        errors += [measure.by_group() for measure in errors]
    if design.interactions:
        errors += [interactions.type1_interaction, interactions.type2_interaction]
    usual = [
        *(_Wanted(m, True, False) for m in errors),
        *(_Wanted(m, True, False) for m in (complexity.type1_shape, type2_shape)),
        *(_Wanted(type2_shape[name], True, False, _WORTH_NAMING) for name in named),
        *(_Wanted(m, True, False) for m in (*(m.median() for m in closest), failures)),
    ]
    for want in usual:
        wanted.setdefault((want.measure, True), want)
    return list(wanted.values())


def _is_own(measure: Quantity) -> bool:
    """Whether it involves no other method or design, whose code could not be printed."""
    return all(
        not side.is_foreign and side.design is None and _is_own(side.measure)
        for side in measure.sides or ()
    )


def _survey(
    simulation: Simulation, wanted: Sequence[_Wanted], reps: int, sampling: Sampling
) -> list[tuple[_Wanted, Series]]:
    """The values of those measures that apply to the design."""
    fitting = [want for want in wanted if simulation.applies(want.measure)]
    series = simulation.survey([want.measure for want in fitting], reps, sampling)
    return list(zip(fitting, series, strict=True))


def _suspects(
    simulations: Sequence[Simulation], wanted: Sequence[_Wanted], fits: int
) -> list[Simulation]:
    """For each limit, the design that looks worst in a few replications."""
    reps = max(fits // len(simulations), 3)
    worst: dict[_Wanted, tuple[float, Simulation]] = {}
    for simulation in simulations[:: max(len(simulations) * reps // fits, 1)]:
        for want, series in _survey(simulation, wanted, reps, replace(LENIENT, first=SEARCH)):
            badness = tables.estimate(series).value * (1 if want.upper else -1)
            if badness > worst.get(want, (-math.inf,))[0]:
                worst[want] = badness, simulation
    return list(dict.fromkeys(simulation for _, simulation in worst.values())) or [simulations[0]]


def _bounded(measure: Quantity, simulations: Sequence[Simulation]) -> Quantity:
    """The measure, with a cap if it is an unbounded mean."""
    sizes: list[float] = []
    for simulation in filter(lambda each: each.applies(measure), simulations):
        least, most = simulation.series(measure, LENIENT).support
        if measure.level is None and math.isinf(most - least):
            (pilot,) = simulation.survey([measure], _CAPPING_REPS, replace(LENIENT, first=PILOT))
            values = pilot.array()[~np.isnan(pilot.array())]
            if len(values):
                sizes += map(abs, caps.around(values, [float(np.median(values))]))
    return replace(measure, cap=rounded(max(sizes), up=True, digits=2)) if sizes else measure


def _limit(
    want: _Wanted, found: Sequence[Series], settings: Settings, doubt: float
) -> float | None:
    """A limit that new replications of each design will show; None if none is worth claiming."""
    sign, limits, edges, seen = 1 if want.upper else -1, [], [], False
    for series in found:
        values = series.array()
        usable = values[~np.isnan(values)]
        if not len(usable):
            return None
        seen |= bool(usable.any())
        budget = settings.most_reps // series.span
        if len(usable) < len(values):
            budget = int(0.7 * budget * len(usable) / len(values))
        question = Question(support=series.support, quantile=want.measure.level, risk=settings.risk)
        limits.append(sign * safe_limit(question, usable, want.upper, budget, doubt))
        least, most = series.attainable
        edges.append((most if want.upper else -least) - _LEAST_USE * min(most - least, 1))
    if not limits or math.isinf(max(limits)) or all(map(_is_noise, found)):
        return None
    if want.measure == failures and not (seen or want.asked):
        return None
    least, most = want.measure.support()
    limit = rounded(max(limits), up=True, digits=2 if (least, most) == (0, 1) else 3)
    return sign * limit if limit < min(max(edges), want.trivial) else None


def _is_noise(series: Series) -> bool:
    """Whether the values are 0 but for rounding, which differs from one machine to the next."""
    size = np.nanmax(np.abs(series.array()))
    if not 0 < size < _NOISE:
        return False
    variance = series.sources[0].runs.task.design.truth.signal_variance
    return bool(size < _NOISE * (variance or 1))


def _nothing(X: pd.DataFrame, y: Any, design: Design) -> Fit:
    family = design.truth.family
    mean = 1.0 if family.survival else family.outcomes(y.to_numpy(float).T).mean(axis=0)
    return Fit(
        selected=(),
        predict=lambda X: np.full((len(X), *np.shape(mean)), mean),
        scores=np.zeros(X.shape[1]),
    )


def _everything(X: pd.DataFrame, y: Any, design: Design) -> Fit:
    if not design.truth.family.identity_link or X.isna().any(axis=None):
        return Fit(selected=X.columns, nonlinear=(), interactions=())

    def matrix(X: pd.DataFrame) -> Any:
        return np.column_stack([np.ones(len(X)), pd.get_dummies(X).to_numpy(float)])

    beta = np.linalg.lstsq(matrix(X), y, rcond=None)[0]
    return Fit(selected=X.columns, predict=lambda X: matrix(X) @ beta)
