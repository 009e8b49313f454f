"""A method, a design, and the questions that can be asked about them."""

import html
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn, Protocol, overload

import pandas as pd

from pytest_modelsel import usage
from pytest_modelsel.arguments import whole
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.designs.grid import Grid
from pytest_modelsel.engine.control import controlled
from pytest_modelsel.errors import ClaimError, InputError, listing
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.claims import Claim, check_claims
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.studies import tables
from pytest_modelsel.studies.experiment import Designs, Experiment
from pytest_modelsel.studies.judging import judge
from pytest_modelsel.studies.report import Report
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.settings import Settings, check_options
from pytest_modelsel.studies.simulation import (
    LENIENT,
    Sampling,
    Setup,
    Simulation,
    as_method,
    counts_failures,
)
from pytest_modelsel.studies.tables import Estimate


class Host(Protocol):
    """Answers a study's questions. Under pytest, it also follows the run's options."""

    experiment: Experiment

    def shows(self, claims: Sequence[Claim]) -> Report:
        """Judge the claims."""

    def survey(
        self, simulation: Simulation, measures: Sequence[Quantity], sampling: Sampling
    ) -> list[Series]:
        """The measures' values over the replications of an estimate."""

    def replay(self, simulation: Simulation, r: int) -> tuple[Dataset, ReadFit]:
        """The data set and the fit of one replication."""


class Standalone:
    """The host of a study that is made directly."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment

    def shows(self, claims: Sequence[Claim]) -> Report:
        return Report(judge(self.experiment, claims).record)

    def survey(
        self, simulation: Simulation, measures: Sequence[Quantity], sampling: Sampling
    ) -> list[Series]:
        return simulation.survey(measures, None, sampling, simulation.settings.max_seconds)

    def replay(self, simulation: Simulation, r: int) -> tuple[Dataset, ReadFit]:
        with controlled() as control:
            control.renew()
            return simulation.runs().task.fit(r)


class Study:
    """Runs a method on seeded replications of a design.

    Parameters
    ----------
    method : estimator or callable
        An unfitted estimator, or a function ``f(X, y)``, which may also take `rng` and `design`.
    design : Design, Grid, or ``ms.worst(...)``
    seed : int
    reps : int, optional
        Run exactly this many replications. By default each claim runs until it is settled, and an
        estimate takes 200.
    max_reps : int, optional
        Where an unsettled claim stops. By default 2,000, or what a `nominal` claim needs.
    max_seconds : float, optional
        How long one question may take. A claim that is unsettled by then is UNDECIDED.
    risk : float
        The chance of a false verdict.
    rule : {"shown", "not_refuted", "estimate"}
        What a claim needs: to be shown; only not to be refuted; or an estimate within its limit.
    jobs : int or "auto", optional
        The number of worker processes; "auto" is every core. Left unset it is 1, unless joblib's
        Dask back end is active.
    tolerance : float
        The smallest movement of predictions that is an effect, in standard deviations of the
        error.
    bend_tolerance : float, optional
        The smallest departure from a straight line that is a bend, in the same unit.
    clip : bool
        Pull test rows into the training range, for models that refuse to extrapolate.
    cache : path, optional
        A folder in which replications are kept, and reused while nothing behind them has changed.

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
        design: Designs,
        *,
        seed: int = Settings.seed,
        reps: int | None = None,
        max_reps: int | None = None,
        max_seconds: float | None = None,
        risk: float = Settings.risk,
        rule: str = Settings.rule,
        jobs: int | str | None = None,
        tolerance: float = Settings.tolerance,
        bend_tolerance: float | None = None,
        clip: bool = Settings.clip,
        cache: str | os.PathLike[str] | None = None,
        **unknown: NoReturn,
    ) -> None:
        usage.current()
        check_options(unknown)
        settings = Settings(
            seed=seed,
            reps=reps,
            max_reps=max_reps,
            max_seconds=max_seconds,
            risk=risk,
            rule=rule,
            jobs=jobs,
            tolerance=tolerance,
            bend_tolerance=bend_tolerance,
            clip=clip,
            cache=cache,
        )
        setup = Setup(as_method(method, settings), settings)
        self._host: Host = Standalone(Experiment(setup, design))

    @property
    def design(self) -> Any:
        """The design, grid or search that the study was given."""
        return self._host.experiment.designs

    def shows(self, *claims: Claim, **unknown: NoReturn) -> Report:
        """Judge the claims, which share the study's risk of a false FAIL.

        Parameters
        ----------
        *claims : Claim

        Returns
        -------
        Report
            True only if every claim passes.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> study = Study(lambda X, y: ["x1"], ms.designs.davey(50))
        >>> [v.outcome for v in study.shows(ms.type1 <= 0.2, ms.type2 <= 0.2).verdicts]
        ['pass', 'fail']
        """
        __tracebackhide__ = True
        if unknown:
            check_claims(claims)
            raise InputError(
                f"shows() takes claims only, and was given {listing(unknown)}.",
                "Give options to the study, as in ms.Study(method, design, reps=100).",
            )
        return self._host.shows(claims)

    @overload
    def estimate(self, measure: Measure) -> Estimate: ...
    @overload
    def estimate(self, measure: Measure, *more: Measure) -> tuple[Estimate, ...]: ...
    def estimate(self, measure: Measure, *more: Measure) -> Estimate | tuple[Estimate, ...]:
        """A measure's uncapped mean, or its quantile, over `reps` replications or 200.

        A failure of the method is an error, unless `failures` is among the measures.

        Parameters
        ----------
        measure, *more : Measure

        Returns
        -------
        Estimate, or for several measures a tuple of them

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> Study(lambda X, y: ["x1"], ms.designs.davey(50), reps=20).estimate(ms.power)
        Estimate(value=0.2, mcse=0.0, reps=20)
        """
        __tracebackhide__ = True
        found = tuple(map(tables.estimate, self._series("An estimate", (measure, *more))))
        return found if more else found[0]

    def values(self, measure: Measure) -> Floats:
        """The values behind an estimate; NaN for a replication that gives none.

        Parameters
        ----------
        measure : Measure

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> Study(lambda X, y: ["x1"], ms.designs.davey(50), reps=3).values(ms.size).tolist()
        [1.0, 1.0, 1.0]
        """
        __tracebackhide__ = True
        return self._series("values()", [measure])[0].array()

    def summary(self) -> pd.DataFrame:
        """A row for each measure that applies, with `estimate`, `mcse`, `reps` and a `note`.

        For a grid, this and the other tables have the design as the first level of their index.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> table = Study(lambda X, y: ["x1"], ms.designs.davey(50), reps=4).summary()
        >>> float(table.loc["type2", "estimate"])
        0.8
        """
        return self._table(tables.summary)

    def by_variable(self) -> pd.DataFrame:
        """A row for each variable, with columns such as `inclusion` and `inclusion_mcse`.

        A figure that may rest on some of the replications only has a `_reps` column too.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> table = Study(lambda X, y: ["x1"], ms.designs.davey(50), reps=4).by_variable()
        >>> table["inclusion"].tolist()[:3]
        [1.0, 0.0, 0.0]
        """
        return self._table(tables.by_variable)

    def complexity_table(self) -> pd.DataFrame:
        """The mean number of variables of each true (rows) and fitted (columns) complexity.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> def first(X, y):
        ...     return ms.Fit(coefficients={"x1": 1.0})
        >>> Study(first, ms.designs.davey(50), reps=4).complexity_table().loc["linear"].tolist()
        [4.0, 1.0, 0.0]
        """
        return self._table(lambda survey, _: tables.complexity(survey), Sampling())

    def replay(self, r: int, design: int | str | Design | None = None) -> tuple[Dataset, ReadFit]:
        """The data set and the fit of one replication, run in this process.

        Whatever the method raises comes through untouched.

        Parameters
        ----------
        r : int
        design : int, str or Design, optional
            In a study of many designs: one of them, its name, or a verdict's `design` or
            `position`.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> data, fit = Study(lambda X, y: ["x1"], ms.designs.davey(50)).replay(7)
        >>> data.replication, sorted(fit.selected)
        (7, ['x1'])
        """
        experiment = self._host.experiment
        if design is None and len(experiment.grid) > 1:
            raise InputError(
                f"{experiment.designs!r} has many designs.",
                f"Say which, as in study.replay({r}, design=verdict.position).",
            )
        simulation = experiment.at(0 if design is None else experiment.position(design))
        return self._host.replay(simulation, whole("The replication", r, 0))

    def __bool__(self) -> NoReturn:
        raise ClaimError("A study has no truth value.", "Write: assert study.shows(claim, ...)")

    def __repr__(self) -> str:
        experiment = self._host.experiment
        seed = experiment.settings.seed
        return f"<Study of {experiment.method.label} on {experiment.designs!r}, seed {seed}>"

    def _repr_html_(self) -> str:
        return f'<p class="mathjax_ignore"><code>{html.escape(repr(self)[1:-1])}</code></p>'

    def _series(self, what: str, measures: Sequence[Measure]) -> list[Series]:
        __tracebackhide__ = True
        if strays := [repr(each) for each in measures if not isinstance(each, Measure)]:
            raise ClaimError(
                f"{strays[0]} is not a measure.",
                "Give one such as ms.type1, or ms.rejection(0.05); claims go to shows().",
            )
        simulation = self._host.experiment.single(what)
        sampling = Sampling(tolerant=counts_failures(measures), margin=0.0)
        return self._host.survey(simulation, measures, sampling)

    def _table(
        self,
        make: Callable[[tables.Survey, Design], pd.DataFrame],
        sampling: Sampling = LENIENT,
    ) -> pd.DataFrame:
        def table(simulation: Simulation) -> pd.DataFrame:
            survey = partial(self._host.survey, simulation, sampling=sampling)
            return make(survey, simulation.design)

        experiment = self._host.experiment
        if not isinstance(grid := experiment.designs, Grid):
            return table(experiment.single("A table"))
        parts = [table(experiment.at(k)) for k in range(len(grid))]
        return pd.concat(parts, keys=[grid.label(k) for k in range(len(grid))], names=["design"])


def hosted(host: Host) -> Study:
    """A study whose questions go to this host."""
    study = Study.__new__(Study)
    study._host = host
    return study


def experiment_of(study: Study) -> Experiment:
    """What is behind a study, for figures and baselines."""
    if not isinstance(study, Study):
        raise InputError(f"{study!r:.80} is not a study.", "Give ms.Study(method, design).")
    return study._host.experiment
