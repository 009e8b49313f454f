"""Taking a study's baseline, and holding a study against it."""

import math
from collections.abc import Sequence

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.baselines.files import RESAVE, Baseline, digest
from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import BaselineError
from pytest_modelsel.measures.measure import Claim, Measure
from pytest_modelsel.records import Drift
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.study import Study
from pytest_modelsel.studies.trial import difference
from pytest_modelsel.verdicts.question import Question
from pytest_modelsel.verdicts.shifts import least_rise

#: A study that stopped early would hold too few replications to detect drift.
SAVED_REPS = 500


def take(study: Study, claims: Sequence[Claim]) -> Baseline:
    """Run the replications of a baseline, and keep the values of the claimed measures."""
    reps, seed = study.settings.reps or SAVED_REPS, study.settings.seed
    measures = list(dict.fromkeys(claim.measure.raw for claim in claims))
    found = study.survey(measures, reps, tolerant=study.tolerates(claims), optional=False)
    return Baseline(
        method=study.method.label,
        design=repr(study.design),
        fingerprint=_fingerprint(study.design),
        seed=seed,
        reps=reps,
        data=_data(study.design, seed, reps),
        values={str(series.measure): series.values for series in found},
    )


def require_match(baseline: Baseline, design: Design) -> None:
    """Refuse a baseline whose replications this design would not repeat."""
    same = baseline.fingerprint == _fingerprint(design) and np.allclose(
        baseline.data, _data(design, baseline.seed, baseline.reps), rtol=1e-9, atol=1e-10
    )
    if same:
        return
    if baseline.design != repr(design):
        raise BaselineError(
            f"The baseline was saved on another design, {baseline.design}, and not on {design!r}.",
            RESAVE,
        )
    raise BaselineError(
        f"{design!r} no longer draws the data, or has the truth, that the baseline was saved on. "
        "The design was changed, or NumPy's generator was.",
        RESAVE,
    )


def saved_values(baseline: Baseline, measure: Measure) -> tuple[int, list[float]]:
    """The baseline's seed, and its values of a measure before any cap."""
    if str(measure.raw) not in baseline.values:
        raise BaselineError(f"The baseline was saved before {measure.raw} was claimed.", RESAVE)
    return baseline.seed, baseline.values[str(measure.raw)]


def drifts(study: Study, claims: Sequence[Claim], baseline: Baseline, risk: float) -> list[Drift]:
    """Whether each claimed measure has moved toward a side that its claims forbid."""
    measures = list(dict.fromkeys(claim.measure for claim in claims))
    saved = [saved_values(baseline, measure)[1] for measure in measures]
    reps = min(baseline.reps, study.settings.reps or baseline.reps)
    found = study.survey(measures, reps, baseline.seed, study.tolerates(claims), optional=False)
    results = []
    for series, then in zip(found, saved, strict=True):
        own = [claim for claim in claims if claim.measure == series.measure]
        low = 0 if any(math.isfinite(claim.low) for claim in own) else -math.inf
        high = 0 if any(math.isfinite(claim.high) for claim in own) else math.inf
        results.append(_drift(series, then, low, high, risk, len(measures)))
    return results


def _drift(
    series: Series, saved: list[float], low: float, high: float, risk: float, among: int
) -> Drift:
    measure, now = series.measure, series.array()
    then = np.array([measure.cut(value) for value in saved[: len(now)]])
    paired = np.flatnonzero(~np.isnan(now + then))
    same_gaps = np.array_equal(np.isnan(now), np.isnan(then))
    now, then = now[paired], then[paired]
    moves: Floats = np.array([difference(a, b) for a, b in zip(now, then, strict=True)])
    least, most = measure.support(series.scorer.bounds)
    question = Question(low, high, (least - most, most - least), risk=risk, among=among)

    def change(now: Floats) -> tuple[float, float]:
        if measure.level is None:
            return question.bounds((now - then).clip(*question.support))
        rise = least_rise(now, then, measure.level, question.refuting_risk)
        return rise, -least_rise(-now, -then, 1 - measure.level, question.refuting_risk)

    identical = same_gaps and not moves.any()
    extremes = (change(then + far) for far in (-1e100, 1e100))
    if not identical and all(question.outcome(*bounds) != "fail" for bounds in extremes):
        raise BaselineError(
            f"{measure} has changed, and {len(paired)} pairs of values are too few for any drift "
            "to be shown.",
            "Give the test more reps, and save its baseline again.",
        )
    lower, upper = change(np.where(moves == 0, then, now))
    drifted = question.outcome(lower, upper) == "fail"
    summary = Question(quantile=measure.level)
    worst = int(paired[moves.argmax() if lower > 0 else moves.argmin()]) if drifted else None
    forbidden = [bound for bound, limit in ((upper, high), (lower, low)) if limit == 0]
    return Drift(
        measure=str(measure),
        outcome="identical" if identical else "drifted" if drifted else "not shown",
        saved=summary.estimate(then),
        now=summary.estimate(now),
        lower=float(lower),
        upper=float(upper),
        unexcluded=float(max(forbidden, key=abs)),
        of_share=measure.level is not None,
        reps=len(paired) * series.scorer.span,
        seed=series.runs.task.seed,
        replay=None if worst is None else worst * series.scorer.span,
    )


def _fingerprint(design: Design) -> str:
    """A hash of the truth that the measures count against."""
    features = {name: list(map(str, found)) for name, found in design.features.items()}
    kinds = design.variables, design.linear, design.nonlinear, design.forced
    return digest([design.n, design.family, design.shape_range, kinds, features])


def _data(design: Design, seed: int, reps: int) -> list[float]:
    """Weighted means of the first and last data sets; a hash would trip on the last bit."""
    means = []
    for data in (design.draw(seed, 0), design.draw(seed, reps - 1)):
        for array in (data.block, data.signal, data.response, data.test_block):
            weights = np.linspace(1, 2, array.size)
            means.append(float(f"{np.mean(np.arcsinh(array.ravel()) * weights):.12g}"))
    return means
