"""Taking the baseline of one design, and telling whether it is that of another."""

import math
from collections.abc import Sequence

import numpy as np

from pytest_modelsel.baselines.files import RESAVE, Baseline, digest
from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import BaselineError
from pytest_modelsel.measures.claims import Claim
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.studies.simulation import Sampling, Simulation, counts_failures

#: A study that stopped early would hold too few replications to detect drift.
SAVED_REPS = 500


class OutOfTimeError(BaselineError):
    """`max_seconds` was up before a baseline was taken, or compared, in full."""

    def __init__(self, cause: str, remedy: str = "Allow more time, or give fewer reps.") -> None:
        super().__init__(cause, remedy)


def watched(claims: Sequence[Claim]) -> dict[Quantity, tuple[float, float]]:
    """The measures that a baseline holds for these claims, with the limits of their change.

    Of a claim against another method or the baseline, only the tested method's side is watched.
    """
    found: dict[Quantity, tuple[float, float]] = {}
    for claim in claims:
        measure, forbidden = claim.measure, [math.isfinite(claim.low), math.isfinite(claim.high)]
        if measure.sides and measure.sides[1].is_foreign:
            measure = measure.sides[0].measure
        elif measure.sides and measure.sides[0].is_foreign:
            measure, forbidden = measure.sides[1].measure, forbidden[::-1]
        low, high = found.get(measure, (-math.inf, math.inf))
        found[measure] = 0.0 if forbidden[0] else low, 0.0 if forbidden[1] else high
    return found


def take(simulation: Simulation, claims: Sequence[Claim], seconds: float | None = None) -> Baseline:
    """Run the replications of a baseline, and keep the values of the claimed measures."""
    design, settings = simulation.design, simulation.settings
    reps = settings.reps or SAVED_REPS
    measures = [m for m in dict.fromkeys(m.raw for m in watched(claims)) if simulation.applies(m)]
    tolerant = counts_failures([claim.measure for claim in claims])
    found = simulation.survey(measures, reps, Sampling(tolerant=tolerant), seconds)
    if (done := min((series.sources[0].taken for series in found), default=reps)) < reps:
        raise OutOfTimeError(
            f"max_seconds was up after {done} of a baseline's {reps} replications, so no baseline "
            "was saved."
        )
    return Baseline(
        method=simulation.method.label,
        design=repr(design),
        fingerprint=_fingerprint(design),
        seed=settings.seed,
        reps=reps,
        data=_data(design, settings.seed, reps),
        values={str(series.measure): series.values for series in found},
    )


def matching(baselines: Sequence[Baseline], design: Design) -> Baseline:
    """The one among a study's baselines whose replications this design repeats."""
    fingerprint, written = _fingerprint(design), repr(design)
    # A design that prints alike is the likeliest, but it is the data that decide.
    for baseline in sorted(baselines, key=lambda baseline: baseline.design != written):
        if baseline.fingerprint == fingerprint:
            data = _data(design, baseline.seed, baseline.reps)
            if np.allclose(baseline.data, data, rtol=1e-9, atol=1e-10):
                return baseline
    if any(baseline.design == written for baseline in baselines):
        raise BaselineError(
            f"{written} no longer draws the data, or has the truth, that the baseline was saved "
            "on. The design was changed, or NumPy's generator was.",
            RESAVE,
        )
    saved_on = (
        f"another design, {baselines[0].design}," if len(baselines) == 1 else "other designs,"
    )
    raise BaselineError(f"The baseline was saved on {saved_on} and not on {written}.", RESAVE)


def saved_values(baseline: Baseline, measure: Quantity) -> list[float]:
    """The baseline's values of a measure, before any cap."""
    if str(measure.raw) not in baseline.values:
        raise BaselineError(f"The baseline was saved before {measure.raw} was claimed.", RESAVE)
    return baseline.values[str(measure.raw)]


def _fingerprint(design: Design) -> str:
    """A hash of the truth that the measures count against."""
    features = {name: list(map(str, found)) for name, found in design.features.items()}
    kinds = design.variables, design.linear, design.nonlinear, design.forced
    truth: list[object] = [design.n, design.family, design.shape_range, kinds, features]
    # Files of format 1 know of none of these.
    terms = design.interactions, dict(design.groups), design.shuffle_columns
    return digest([*truth, terms] if any(terms) else truth)


def _data(design: Design, seed: int, reps: int) -> list[float]:
    """Weighted means of the first and last data sets; a hash would trip on the last bit."""
    means = []
    for data in (design.draw(seed, 0), design.draw(seed, reps - 1)):
        for array in (data.block, data.signal, data.response, data.test_block):
            values = np.nan_to_num(array.ravel(), nan=math.pi)
            weights = np.linspace(1, 2, array.size)
            means.append(float(f"{np.mean(np.arcsinh(values) * weights):.12g}"))
    return means
