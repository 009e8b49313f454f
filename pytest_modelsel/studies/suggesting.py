"""Claims that a method meets with room to spare, and claims that any method would meet."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.errors import ModelselError
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.measures import closeness, selection
from pytest_modelsel.measures.failure import failures
from pytest_modelsel.measures.measure import Claim, Measure, number
from pytest_modelsel.measures.shape import type2_shape
from pytest_modelsel.studies import tables
from pytest_modelsel.studies.explaining import rounded
from pytest_modelsel.studies.study import Saved, Study
from pytest_modelsel.verdicts.planning import safe_limit
from pytest_modelsel.verdicts.question import Question

PILOT_REPS = 400

#: The chance that any of the suggested claims is not shown on a new seed.
_DOUBT = 0.01

#: A variable's shape is worth a claim of its own if at least this share of fits meets it.
_WORTH_NAMING = 0.5
_MOST_NAMED = 12


def suggest(study: Study, claims: Sequence[Claim]) -> list[str]:
    """Python code for claims on the usual measures and on those already claimed."""
    design, settings = study.design, study.settings
    closest = closeness.ped0 if design.family == "cox" else closeness.pmse
    shapes = [type2_shape[name] for name in design.nonlinear[:_MOST_NAMED]]
    usual = [selection.type1, selection.type2, selection.type1_shape, type2_shape, *shapes]
    usual = tables.applicable([*usual, closest.median(), failures], design)
    claimed = [side for claim in claims if claim.yardstick is None for side in _sides(claim, study)]
    sides = list(dict.fromkeys([*claimed, *((measure, True) for measure in usual)]))
    pilot = study.survey([measure for measure, _ in sides], settings.reps or PILOT_REPS)
    suggestions = []
    for series, (measure, upper) in zip(pilot, sides, strict=True):
        values = series.array()
        usable = values[~np.isnan(values)]
        asked = (measure, upper) in claimed
        if measure == failures and values.all():  # no fit could be read, so let the error out
            study.survey([selection.size], tolerant=False, optional=False)
        if not len(usable) or (measure == failures and not usable.any() and not asked):
            continue
        budget = (settings.reps or settings.max_reps) // series.scorer.span
        if len(usable) < len(values):
            budget = int(0.7 * budget * len(usable) / len(values))
        support = measure.support(series.scorer.bounds)
        question = Question(support=support, quantile=measure.level, risk=settings.risk)
        limit = safe_limit(question, usable, upper, budget, _DOUBT / len(sides))
        if math.isinf(limit):
            continue
        limit = rounded(limit, upper, digits=2 if support == (0, 1) else 3)
        edge = _WORTH_NAMING if measure in shapes and not asked else support[1]
        if limit < edge if upper else limit > support[0]:
            suggestions.append(f"{measure.source} {'<=' if upper else '>='} {number(limit)}")
    return suggestions


def looseness(study: Study, claims: Sequence[Claim], saved: Saved) -> list[str]:
    """A warning for each way of not selecting at all that would meet every claim."""
    notes = []
    for what, method in (("nothing", _nothing), ("everything", _everything)):
        idle = Study(
            method, study.design, seed=study.settings.seed, reps=100, rule="estimate", jobs=1
        )
        try:
            met = idle.judge(claims, saved).passed
        except ModelselError:  # it has no answer to some claim, and so does not meet it
            continue
        if met:
            notes.append(
                f"too loose: selecting {what} would meet all of these claims. Add one that it "
                f"would miss, such as a limit for {'type2' if what == 'nothing' else 'type1'}."
            )
    return notes


def _sides(claim: Claim, study: Study) -> list[tuple[Measure, bool]]:
    """The claim's measure, in a form whose verdict is exact, with each side that has a limit."""
    measure = claim.measure
    least, most = measure.support(measure.scorer(study.design).bounds)
    if measure.level is None and math.isinf(most - least):
        measure = measure.median()
    limits = ((claim.low, False), (claim.high, True))
    return [(measure, upper) for limit, upper in limits if math.isfinite(limit)]


def _nothing(X: pd.DataFrame, y: Any) -> Fit:
    mean = 1.0 if y.ndim == 2 else y.mean()
    return Fit(selected=(), predict=lambda X: np.full(len(X), mean))


def _everything(X: pd.DataFrame, y: Any) -> Fit:
    if y.ndim == 2 or y.dtype != float:
        return Fit(selected=X.columns, nonlinear=())

    def matrix(X: pd.DataFrame) -> Any:
        return np.column_stack([np.ones(len(X)), pd.get_dummies(X).to_numpy(float)])

    beta = np.linalg.lstsq(matrix(X), y, rcond=None)[0]
    return Fit(selected=X.columns, predict=lambda X: matrix(X) @ beta)
