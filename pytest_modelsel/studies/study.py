"""A method, a design, and the questions that can be asked about them."""

import html
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NoReturn

import pandas as pd

from pytest_modelsel.arguments import fits_in_memory, whole
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.designs.design import Design
from pytest_modelsel.engine.replication import Task, controlled
from pytest_modelsel.engine.runs import Runs
from pytest_modelsel.errors import BaselineError, ClaimError, InputError, choose_from
from pytest_modelsel.fits.method import Method
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.measure import Claim, Measure
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.measures.usual import usual_facts
from pytest_modelsel.records import Record
from pytest_modelsel.studies import explaining, tables
from pytest_modelsel.studies.report import Report
from pytest_modelsel.studies.series import Progress, Series, feed
from pytest_modelsel.studies.settings import Settings
from pytest_modelsel.studies.tables import Estimate
from pytest_modelsel.studies.trial import Trial

#: The replications behind an estimate, unless `reps` says otherwise.
ESTIMATE_REPS = 200

_BYTES_PER_REPLICATION = 700
_MOST_WARNINGS = 5

#: For a claim against the baseline, gives the baseline's seed and its values of the measure.
Saved = Callable[[Measure], tuple[int, Sequence[float]]]


class Study:
    """Runs a method on seeded replications of a design.

    Parameters
    ----------
    method : estimator or callable
        An unfitted estimator, a function ``f(X, y)``, or ``f(X, y, rng)``.
    design : Design
    seed : int
    reps : int, optional
        Run exactly this many replications. By default each claim runs until it is settled.
    max_reps : int
        Where an unsettled claim stops.
    risk : float
        The chance of a false verdict.
    rule : {"shown", "not_refuted", "estimate"}
        What a claim needs: to be shown; only not to be refuted; or an estimate within its limit.
    jobs : int or "auto"
        The number of worker processes; "auto" uses them when they pay.
    tolerance : float
        The smallest movement of predictions, in standard deviations of y, that is an effect.
    clip : bool
        Pull test rows into the training range, for models that refuse to extrapolate.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def correlated(X, y):
    ...     return X.corrwith(y).abs() > 0.1
    >>> study = Study(correlated, ms.designs.davey())
    >>> bool(study.shows(ms.type1 <= 0.2, ms.type2 <= 0.2))
    True
    """

    def __init__(
        self,
        method: Any,
        design: Design,
        *,
        seed: int = 0,
        reps: int | None = None,
        max_reps: int = 2000,
        risk: float = 0.01,
        rule: str = "shown",
        jobs: int | str = "auto",
        tolerance: float = 1e-5,
        clip: bool = False,
        **unknown: NoReturn,
    ) -> None:
        check_options(unknown)
        self.settings = Settings(seed, reps, max_reps, risk, rule, jobs, tolerance, clip)
        self.method = Method(method, self.settings.tolerance, clip)
        self.design = checked_design(design)
        if reps:
            size = reps * (_BYTES_PER_REPLICATION + len(design.variables) // 4)
            fits_in_memory(f"The records of {reps:,} replications", size, "Ask for fewer.")
        #: Whether to note the facts of selection, shape and pmse before they are asked for.
        self.provident = True
        #: Further facts to note about every fit, for a report.
        self.for_report: tuple[Fact, ...] = ()
        self.progress: Progress | None = None
        self._runs: dict[int, Runs] = {}
        self._allowed_failures: object = None

    def shows(self, *claims: Claim) -> Report:
        """Judge the claims. The report is true only if every one passes."""
        return Report(self.judge(claims))

    def estimate(self, measure: Measure) -> Estimate:
        """A measure's mean or quantile over `reps` replications, 200 by default."""
        return tables.estimate(self._series([measure])[0])

    def values(self, measure: Measure) -> Floats:
        """Each of those replications' values; NaN for one that gives none."""
        return self._series([measure])[0].array()

    def summary(self) -> pd.DataFrame:
        """Every measure that applies to the design, with its Monte Carlo error."""
        return tables.summary(self.survey, self.design)

    def by_variable(self) -> pd.DataFrame:
        """The measures of each variable, with their Monte Carlo errors."""
        return tables.by_variable(self.survey, self.design)

    def complexity_table(self) -> pd.DataFrame:
        """The mean number of variables of each true (rows) and fitted (columns) complexity."""
        return tables.complexity_table(self._series(tables.complexity_cells()))

    def replay(self, r: int) -> tuple[Dataset, ReadFit]:
        """The data set and the fit of replication r, run in this process."""
        with controlled() as control:
            control.renew()
            return self.runs().task.fit(whole("The replication", r, 0))

    def __bool__(self) -> NoReturn:
        raise ClaimError("A study has no truth value.", "Write: assert study.shows(claim, ...)")

    def __repr__(self) -> str:
        return f"<Study of {self.method.label} on {self.design!r}, seed {self.settings.seed}>"

    def _repr_html_(self) -> str:
        title, run = html.escape(repr(self)[1:-1]), len(self.runs().kept)
        return f'<p class="mathjax_ignore"><code>{title}</code><br>{run} replications so far</p>'

    # What follows serves the plugin, baselines and reports.

    @property
    def asker(self) -> object:
        """Whose claim on failures lets later estimates go on past them: under pytest, a test's."""
        return self

    def runs(self, seed: int | None = None) -> Runs:
        """The replications of the study's own method, on its seed or on another."""
        seed = self.settings.seed if seed is None else seed
        if seed not in self._runs:
            task = Task(self.method, self.design, seed)
            usual = usual_facts(self.design) if self.provident else ()
            self._runs[seed] = Runs(task, self.settings.jobs, usual + self.for_report)
        return self._runs[seed]

    def survey(
        self,
        measures: Sequence[Measure],
        reps: int | None = None,
        seed: int | None = None,
        tolerant: bool = True,
        optional: bool = True,
    ) -> list[Series]:
        """The measures' values over a fixed number of replications; see `Series`."""
        series = [Series(measure, self.runs(seed), tolerant, optional) for measure in measures]
        feed(series, reps or self.settings.reps or ESTIMATE_REPS, self.progress)
        return series

    def judge(
        self, claims: Sequence[Claim], saved: Saved | None = None, trace: bool = False
    ) -> Record:
        """Run the claims' trials side by side, and make their record."""
        start = time.perf_counter()
        trials = self.trials(claims, saved)
        run = feed(trials, max(trial.most for trial in trials), self.progress)
        verdicts = [explaining.verdict(trial, trace) for trial in trials]
        notes = explaining.approximation_note(trials) + _observations(trials)
        seconds = time.perf_counter() - start
        return replace(self.record(run), verdicts=verdicts, notes=notes, seconds=seconds)

    def record(self, replications: int) -> Record:
        """A record of the study that holds no verdict yet."""
        settings = self.settings
        return Record(
            method=self.method.label,
            design=repr(self.design),
            seed=settings.seed,
            risk=settings.risk,
            rule=settings.rule,
            replications=replications,
        )

    def trials(self, claims: Sequence[Claim], saved: Saved | None = None) -> list[Trial]:
        """Check the claims against the design and the rule, without any fit."""
        check_claims(claims)
        if not claims:
            raise ClaimError(
                "There is no claim to judge, so nothing could fail.",
                "Give one or more, as in study.shows(ms.type1 <= 0.1).",
            )
        tolerant = self.tolerates(claims)
        if tolerant:
            self._allowed_failures = self.asker
        rivals: dict[int, Runs] = {}

        def trial(claim: Claim) -> Trial:
            seed: int | None = None
            other: Series | Sequence[float] | None = None
            if claim.yardstick is not None and (given := claim.yardstick.method) is not None:
                if id(given) not in rivals:
                    rivals[id(given)] = Runs(self.task_of(given), self.settings.jobs)
                other = Series(claim.measure, rivals[id(given)], tolerant)
            elif claim.yardstick is not None:
                seed, other = (saved or _nothing_saved)(claim.measure)
            own = Series(claim.measure, self.runs(seed), tolerant)
            return Trial(claim, own, other, self.settings, len(claims))

        return [trial(claim) for claim in claims]

    def tolerates(self, claims: Sequence[Claim]) -> bool:
        """Whether one of the claims is on failures, so that the study goes on past them."""
        return any(claim.measure.scorer(self.design).counts_failures for claim in claims)

    def task_of(self, method: Any) -> Task:
        """Another method, on this study's data and random streams."""
        settings = self.settings
        return Task(Method(method, settings.tolerance, settings.clip), self.design, settings.seed)

    def _series(self, measures: Sequence[Measure]) -> list[Series]:
        for measure in measures:
            if not isinstance(measure, Measure):
                raise ClaimError(
                    f"{measure!r} is not a measure.",
                    "Give one such as ms.type1, or ms.rejection(0.05); claims go to shows().",
                )
        return self.survey(measures, tolerant=self._allowed_failures is self.asker, optional=False)


def check_options(options: Mapping[str, object], also: Sequence[str] = ()) -> None:
    """Refuse a keyword that no study takes."""
    known = [*(field.name for field in fields(Settings)), *also]
    for name in options:
        if name not in known:
            hint = "The chance of a false verdict is called risk. " if name == "alpha" else ""
            raise InputError(f"A study has no option {name!r}.", hint + choose_from(name, known))


def check_claims(claims: Sequence[object]) -> None:
    """Refuse whatever is not a claim."""
    for claim in claims:
        if isinstance(claim, Measure):
            raise ClaimError(f"{claim} has no limit.", f"Write {claim.source} <= limit.")
        if not isinstance(claim, Claim):
            raise ClaimError(
                f"{claim!r:.80} is not a claim.",
                "Write each claim as its own argument, such as ms.type1 <= 0.1, and give the "
                "method and the design by keyword.",
            )


def checked_design(design: object) -> Design:
    """Refuse whatever is not a design."""
    if not isinstance(design, Design):
        raise InputError(
            f"{design!r:.80} is not a design.",
            "Give one such as ms.designs.binder(), with the parentheses, or ms.Design(...).",
        )
    return design


def _nothing_saved(measure: Measure) -> NoReturn:
    raise BaselineError(
        f"{measure}.saved() needs a baseline, and baselines belong to tests.",
        "Make the claim in a modelsel marker, or on a study from the modelsel fixture.",
    )


def _observations(trials: Sequence[Trial]) -> list[str]:
    """Warnings and remarks, counted over the replications that the verdicts rest on."""
    used: dict[Runs, int] = {}
    for trial in trials:
        for series in filter(None, (trial.own, trial.other)):
            used[series.runs] = max(used.get(series.runs, 0), len(series.values) * trial.span)
    notes = []
    for runs, count in used.items():
        kept = [runs.kept[r] for r in range(count)]
        whose = f"{runs.task.method.label}: " if len(used) > 1 else ""
        remarks = Counter(remark for replication in kept for remark in set(replication.remarks))
        notes += [f"{whose}in {n} of {count}, {text}" for text, n in sorted(remarks.items())]
        warned = [warning for replication in kept for warning in replication.warnings]
        first = {warning.kind: warning.text for warning in reversed(warned)}
        kinds = Counter(warning.kind for warning in warned)
        for kind, n in kinds.most_common(_MOST_WARNINGS):
            times = f"{n} time{'s' * (n > 1)} in {count} replications"
            notes.append(f"{whose}warned {times}: {first[kind]:.200}")
        if len(kinds) > _MOST_WARNINGS:
            notes.append(f"{whose}and {len(kinds) - _MOST_WARNINGS} more kinds of warning")
        notes += [whose + note for note in runs.notes]
    return notes
