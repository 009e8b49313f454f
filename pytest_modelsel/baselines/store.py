"""One file of baselines, and judging claims with it at hand.

A study is known by its place among those that are given claims, and a design by its data.
"""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path

from pytest_modelsel.baselines import comparison, files
from pytest_modelsel.baselines.comparison import OutOfTimeError
from pytest_modelsel.baselines.drift import drifts
from pytest_modelsel.baselines.files import RESAVE, Baseline
from pytest_modelsel.errors import BaselineError, MethodError
from pytest_modelsel.measures.claims import Claim, check_claims
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.records import Drift
from pytest_modelsel.studies.experiment import Experiment
from pytest_modelsel.studies.feeding import countdown
from pytest_modelsel.studies.judging import Baselines, Judgement, judge, uses_baseline
from pytest_modelsel.studies.simulation import Simulation
from pytest_modelsel.studies.worst import Worst


class Store:
    """What a test has stored, and what this run of it will store.

    `neighbours` are the files of the test's other parameters.
    """

    def __init__(self, path: Path, test: str, neighbours: Sequence[Path] = ()) -> None:
        self.path, self._test, self._neighbours = path, test, neighbours
        self._claimed: dict[Experiment, list[Quantity]] = {}
        self._saving: dict[int, list[Baseline]] = {}
        self._consulted = self._cut_short = False
        self._comparisons = 0

    def saving(
        self, experiment: Experiment, claims: Sequence[Claim], trace: bool = False
    ) -> Judgement:
        """Judge the claims, and take the baselines that `text` will hold."""
        self._enrol(experiment, claims)
        left = countdown(experiment.settings.max_seconds)
        take = cache(lambda simulation: comparison.take(simulation, claims, left()))
        if any(uses_baseline(claim.measure) for claim in claims):
            for simulation in _simulations(experiment):
                take(simulation)
        judgement = judge(experiment, claims, _offering(take), trace, left())
        found = [trial.simulation for trial in judgement.trials]
        is_search = isinstance(experiment.designs, Worst)
        taken = []
        for simulation in dict.fromkeys(found) if is_search else _simulations(experiment):
            try:
                taken.append(take(simulation))
            except MethodError:
                if simulation in judgement.judged:  # else it was passed over, or never reached
                    raise
            except OutOfTimeError as error:
                self._cut_short = True
                return _unless_it_passed(judgement, error)
        _require_distinct(taken)
        place = self._place(experiment)
        self._saving[place] = _merged(self._saving.get(place, []), taken, keep_others=True)
        return judgement

    def judging(
        self, experiment: Experiment, claims: Sequence[Claim], trace: bool = False
    ) -> Judgement:
        """Judge the claims, of which some may be against the stored baseline."""
        self._enrol(experiment, claims)
        judgement = judge(experiment, claims, self.baselines(experiment), trace)
        if any(uses_baseline(claim.measure) for claim in claims):
            judgement.record.notes.extend(self._renaming(experiment))
        return judgement

    def comparing(
        self, experiment: Experiment, claims: Sequence[Claim], last: bool, trace: bool = False
    ) -> Judgement:
        """Judge the claims, and hold their measures against the stored baseline.

        `last` says that the test will make no further comparison.
        """
        self._enrol(experiment, claims)
        start, pairs = time.perf_counter(), self._pairs(experiment, claims)
        left = countdown(experiment.settings.max_seconds)
        judgement = judge(experiment, claims, self.baselines(experiment), trace)
        risk = self._drift_risk(experiment.settings.risk, last) / len(pairs)
        found: list[Drift] = []
        for simulation, baseline in pairs:
            if baseline is None and simulation in judgement.judged:
                comparison.matching(self._stored_for(experiment), simulation.design)  # raises
            if baseline is not None and all(drift.outcome != "drifted" for drift in found):
                try:
                    found += drifts(simulation, claims, baseline, risk, left())
                except OutOfTimeError as error:
                    return _unless_it_passed(judgement, error)
        notes = self._renaming(experiment)
        if isinstance(experiment.designs, Worst):
            notes += _found_before([simulation for simulation, _ in pairs], judgement)
        record = replace(
            judgement.record,
            drifts=_worst_of_each(found),
            notes=judgement.record.notes + notes,
            seconds=time.perf_counter() - start,
        )
        return judgement._replace(record=record)

    def baselines(self, experiment: Experiment) -> Baselines:
        """The study's stored baselines, read when a claim needs them."""

        @cache
        def stored(simulation: Simulation) -> Baseline:
            return comparison.matching(self._stored_for(experiment), simulation.design)

        return _offering(stored)

    def require_all_used(self) -> None:
        """Refuse a finished test that has lost a study, which may have moved the others up."""
        if self._consulted and len(self._claimed) < len(self._stored):
            raise self._other_studies(str(len(self._claimed)))

    def text(self, whole: bool = True) -> str | None:
        """The new file, if any. Unless the test ran `whole`, what it did not reach is kept."""
        if not self._saving or self._cut_short:
            return None
        try:
            studies = {} if whole else dict(enumerate(self._stored))
        except BaselineError:
            studies = {}
        for place, taken in self._saving.items():
            studies[place] = _merged(studies.get(place, []), taken, keep_others=False)
        return files.dumps(self._test, [studies[place] for place in sorted(studies)])

    @property
    def saved_reps(self) -> int:
        """The most replications in a baseline that this run took."""
        return max((each.reps for taken in self._saving.values() for each in taken), default=0)

    @cached_property
    def _stored(self) -> list[list[Baseline]]:
        return files.load(self.path)

    def _enrol(self, experiment: Experiment, claims: Sequence[Claim]) -> None:
        check_claims(claims)
        self._claimed.setdefault(experiment, []).extend(m.raw for m in comparison.watched(claims))

    def _pairs(
        self, experiment: Experiment, claims: Sequence[Claim]
    ) -> list[tuple[Simulation, Baseline | None]]:
        """Each design with its baseline, checked before any fit.

        On a grid, a design that every claim passes over may have none.
        """
        stored = self._stored_for(experiment)
        pairs: list[tuple[Simulation, Baseline | None]] = []
        for simulation in _simulations(experiment, stored):
            try:
                baseline = comparison.matching(stored, simulation.design)
            except BaselineError:
                if simulation.position is None:
                    raise
                pairs.append((simulation, None))
                continue
            for measure in filter(simulation.applies, comparison.watched(claims)):
                comparison.saved_values(baseline, measure)
            pairs.append((simulation, baseline))
        is_search = isinstance(experiment.designs, Worst)
        if is_search:  # other designs may print like those that it found
            pairs = [(simulation, baseline) for simulation, baseline in pairs if baseline]
        if is_search and {_identity(b) for _, b in pairs if b} != set(map(_identity, stored)):
            raise BaselineError(
                f"The baseline was saved on designs that {experiment.designs!r} lacks.", RESAVE
            )
        return pairs

    def _stored_for(self, experiment: Experiment) -> list[Baseline]:
        self._consulted = True
        place, label = self._place(experiment), experiment.method.label
        if place >= len(self._stored):
            raise self._other_studies(f"at least {place + 1}")
        saved_for = self._stored[place][0].method
        # A method may be renamed or retuned, but not take over the baseline of a neighbour.
        if saved_for != label and label in self._methods_nearby():
            raise BaselineError(
                f"The baseline in {self.path} is that of {saved_for}, while {label} has one "
                "elsewhere. The test's studies or parameters have changed places.",
                RESAVE,
            )
        return self._stored[place]

    def _renaming(self, experiment: Experiment) -> list[str]:
        saved_for = self._stored_for(experiment)[0].method
        return (
            []
            if saved_for == experiment.method.label
            else [f"the baseline was saved for {saved_for}"]
        )

    def _drift_risk(self, risk: float, last: bool) -> float:
        """The share of the test's risk for its next comparison.

        A body may make any number, so the k-th gets 1 / (k (k + 1)), and these add up to 1.
        One that is known to be the last gets all that is left.
        """
        k = self._comparisons = self._comparisons + 1
        return risk / k if last else risk / (k * (k + 1))

    def _place(self, experiment: Experiment) -> int:
        named: dict[str, Quantity] = {}
        for measure in self._claimed[experiment]:
            if named.setdefault(str(measure), measure) != measure:
                raise BaselineError(
                    f"Two different measures are called {measure}, and a baseline knows them "
                    "by name.",
                    "Give each function its own __name__.",
                )
        return list(self._claimed).index(experiment)

    def _methods_nearby(self) -> set[str]:
        studies = self._stored + [study for path in self._neighbours for study in files.load(path)]
        return {baselines[0].method for baselines in studies}

    def _other_studies(self, now: str) -> BaselineError:
        return BaselineError(
            f"The test has {now} studies, and had {len(self._stored)} when {self.path} was saved.",
            RESAVE,
        )


def store_of(module: Path, test: str) -> Store:
    """The store of a test in this module."""
    # Only ids that pytest numbers itself, such as method0, move when a parameter is added.
    function, _, parameters = test.partition("[")
    numbered = re.search(r"method\d", parameters)
    neighbours = files.parametrized(module, function) if numbered else ()
    return Store(files.location(module, test), test, neighbours)


def _unless_it_passed(judgement: Judgement, error: OutOfTimeError) -> Judgement:
    """Time that is up must fail the test, and must not hide a verdict that fails it anyway."""
    if judgement.record.passed:
        raise error
    judgement.record.notes.append(error.cause)
    return judgement


def _offering(baseline_of: Callable[[Simulation], Baseline]) -> Baselines:
    def offer(simulation: Simulation) -> tuple[int, Callable[[Quantity], Sequence[float]]]:
        baseline = baseline_of(simulation)
        return baseline.seed, partial(comparison.saved_values, baseline)

    return offer


def _simulations(experiment: Experiment, stored: Sequence[Baseline] = ()) -> list[Simulation]:
    """Every design. Of a search, those that it had found when the baselines were stored."""
    if not isinstance(experiment.designs, Worst):
        return [experiment.at(position) for position in range(len(experiment.grid))]
    if not stored:
        return []
    grid, found = experiment.designs.candidates(stored[0].seed), {each.design for each in stored}
    return [
        Simulation(experiment.setup, design, position, grid.source(position))
        for position, design in enumerate(grid)
        if repr(design) in found
    ]


def _found_before(compared: Sequence[Simulation], judgement: Judgement) -> list[str]:
    """Say so if a search's baselines are of other designs than its verdicts."""
    found_now = {verdict.design for verdict in judgement.record.verdicts}
    return [
        f"the baseline is of the design that the search found when it was saved: {simulation.code}"
        for simulation in compared
        if simulation.code not in found_now
    ]


def _identity(baseline: Baseline) -> tuple[object, ...]:
    return baseline.design, baseline.fingerprint, *baseline.data


def _require_distinct(taken: Sequence[Baseline]) -> None:
    """Refuse designs that would later be compared with each other's baseline."""
    seen: dict[tuple[object, ...], Baseline] = {}
    for baseline in taken:
        twin = seen.setdefault(_identity(baseline), baseline)
        if twin is not baseline and repr(twin.values) != repr(baseline.values):  # NaN equals NaN
            raise BaselineError(
                f"Two designs of the grid print as {baseline.design}, and their first and last "
                "data sets are the same, so a baseline cannot tell them apart.",
                "Give each of their functions its own __name__.",
            )


def _merged(old: Sequence[Baseline], new: Sequence[Baseline], keep_others: bool) -> list[Baseline]:
    """The new baselines, with any other measures that the old ones have on the same data."""
    before = {_identity(baseline): baseline for baseline in old}
    merged = dict(before) if keep_others else {}
    for baseline in new:
        values = before.get(_identity(baseline), baseline).values | baseline.values
        merged[_identity(baseline)] = replace(baseline, values=values)
    return list(merged.values())


def _worst_of_each(found: Sequence[Drift]) -> list[Drift]:
    """For each measure, its drift on the design where it moved most."""

    def severity(drift: Drift) -> tuple[bool, bool, float]:
        return drift.outcome == "drifted", drift.outcome != "identical", abs(drift.unexcluded)

    by_measure: dict[str, list[Drift]] = {}
    for drift in found:
        by_measure.setdefault(drift.measure, []).append(drift)
    return [replace(max(each, key=severity), designs=len(each)) for each in by_measure.values()]
