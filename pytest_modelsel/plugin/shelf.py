"""One test's baselines. A study is known by its place among those that the test puts claims to."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pytest_modelsel.baselines import files as baseline_files
from pytest_modelsel.baselines.files import RESAVE, Baseline
from pytest_modelsel.errors import BaselineError
from pytest_modelsel.measures.measure import Claim, Measure
from pytest_modelsel.studies.study import Study


class Shelf:
    """What is stored for a test, and what this run of it will store."""

    def __init__(self, module: Path, test: str) -> None:
        self._module, self._test = module, test
        self.path = baseline_files.location(module, test)
        self._claimed: dict[Study, list[Measure]] = {}
        self._saving: dict[int, Baseline] = {}
        self._consulted = False
        self._comparisons = 0

    def enrol(self, study: Study, claims: Sequence[Claim]) -> None:
        """Give the study its place, if it has none yet."""
        self._claimed.setdefault(study, []).extend(claim.measure.raw for claim in claims)

    def stored(self, study: Study) -> Baseline:
        """The study's stored baseline."""
        self._consulted = True
        place, label = self._place(study), study.method.label
        if place >= len(self._stored):
            raise self._other_studies(f"at least {place + 1}")
        baseline = self._stored[place]
        # A method may be renamed or retuned, but not take over the baseline of a neighbour.
        if baseline.method != label and label in self._neighbours():
            raise BaselineError(
                f"The baseline in {self.path} is that of {baseline.method}, while {label} has one "
                "elsewhere. The test's studies or parameters have changed places.",
                RESAVE,
            )
        return baseline

    def require_all_used(self) -> None:
        """Refuse a finished test that has lost a study, which may have moved the others up."""
        if self._consulted and len(self._claimed) < len(self._stored):
            raise self._other_studies(str(len(self._claimed)))

    def drift_risk(self, risk: float, last: bool) -> float:
        """The share of the test's risk for its next comparison with the baseline.

        A body may make any number, so the k-th gets 1 / (k (k + 1)), and these add up to 1.
        One that is known to be the last gets all that is left.
        """
        k = self._comparisons = self._comparisons + 1
        return risk / k if last else risk / (k * (k + 1))

    def save(self, study: Study, baseline: Baseline) -> None:
        """Have a study's baseline written when the test ends, with any that it gave earlier."""
        place = self._place(study)
        earlier = self._saving.get(place, baseline)
        self._saving[place] = replace(baseline, values=earlier.values | baseline.values)

    def text(self, whole: bool) -> str | None:
        """The new file, if any. Unless the test ran `whole`, what it did not reach is kept."""
        if not self._saving:
            return None
        try:
            baselines = {} if whole else dict(enumerate(self._stored))
        except BaselineError:
            baselines = {}
        for place, new in self._saving.items():
            old = baselines.get(place, new)
            same_data = (old.fingerprint, old.data) == (new.fingerprint, new.data)
            baselines[place] = replace(new, values=old.values | new.values) if same_data else new
        return baseline_files.dumps(self._test, [baselines[place] for place in sorted(baselines)])

    @cached_property
    def _stored(self) -> list[Baseline]:
        return baseline_files.load(self.path)

    def _place(self, study: Study) -> int:
        named: dict[str, Measure] = {}
        for measure in self._claimed[study]:
            if named.setdefault(str(measure), measure) != measure:
                raise BaselineError(
                    f"Two different measures are called {measure}, and a baseline knows them "
                    "by name.",
                    "Give each function its own __name__.",
                )
        return list(self._claimed).index(study)

    def _neighbours(self) -> set[str]:
        """The methods in this test's file, and in those of its other parameters."""
        methods = {baseline.method for baseline in self._stored}
        # Only ids that pytest numbers itself, such as method0, move when a parameter is added.
        function, _, parameters = self._test.partition("[")
        if re.search(r"method\d", parameters):
            for path in baseline_files.parametrized(self._module, function):
                methods.update(baseline.method for baseline in baseline_files.load(path))
        return methods

    def _other_studies(self, now: str) -> BaselineError:
        return BaselineError(
            f"The test has {now} studies, and had {len(self._stored)} when {self.path} was saved.",
            RESAVE,
        )
