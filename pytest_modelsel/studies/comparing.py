"""Several methods on identical data, over a grid of designs."""

import html
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from pytest_modelsel import usage
from pytest_modelsel.arguments import fits_in_memory
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Design
from pytest_modelsel.designs.grid import Grid
from pytest_modelsel.errors import (
    ClaimError,
    InputError,
    ModelselError,
    NothingToCountError,
    listing,
)
from pytest_modelsel.fits.method import Method, label
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.studies import tables
from pytest_modelsel.studies.experiment import checked_designs
from pytest_modelsel.studies.observations import observations
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.settings import Settings, check_options
from pytest_modelsel.studies.simulation import Sampling, Setup, Simulation, as_method, restartable
from pytest_modelsel.studies.tables import Estimate
from pytest_modelsel.studies.worst import Worst

_COLUMNS = ("method", "measure", "estimate", "mcse", "reps", "failed", "replication", "value")


@dataclass(frozen=True)
class _Cell:
    """One measure, of one method, on one design."""

    method: str
    keywords: dict[str, Any]
    measure: str
    estimate: Estimate
    values: Floats
    span: int
    failed: int


class Comparison:
    """The results of `compare`.

    Attributes
    ----------
    keywords : tuple of str
        The columns that tell the designs apart.
    notes : list of str
        The first failure of each method on each design, and its warnings.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> results = compare({"first": lambda X, y: ["x1"]}, ms.designs.davey(50), [ms.power], reps=2)
    >>> results.summary().to_dict("records")
    [{'method': 'first', 'measure': 'power', 'estimate': 0.2, 'mcse': 0.0, 'reps': 2}]
    """

    def __init__(self, cells: Sequence[_Cell], notes: list[str]) -> None:
        self._cells, self.notes = cells, notes
        self.keywords = tuple(cells[0].keywords)

    def summary(self) -> pd.DataFrame:
        """A row for each design, method and measure.

        Returns
        -------
        DataFrame
            With `method`, the grid's keywords, `measure`, `estimate`, its Monte Carlo error `mcse`,
            and the `reps` that gave a value. If any method failed, `failed` counts the
            replications lost to that.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> grid = ms.Grid(ms.designs.davey, n=[20, 50])
        >>> list(compare([lambda X, y: ["x1"]], grid, [ms.power], reps=2).summary())
        ['method', 'n', 'measure', 'estimate', 'mcse', 'reps']
        """
        table = self._labels().assign(
            estimate=[cell.estimate.value for cell in self._cells],
            mcse=[cell.estimate.mcse for cell in self._cells],
            reps=[cell.estimate.reps for cell in self._cells],
        )
        failed = [cell.failed for cell in self._cells]
        return table.assign(failed=failed) if any(failed) else table

    def replications(self) -> pd.DataFrame:
        """A row for each value, in the long form that the R package rsimsum reads.

        Returns
        -------
        DataFrame
            With `method`, the grid's keywords, `replication`, `measure` and `value`, which is NaN
            where the replication gave none.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> results = compare([lambda X, y: ["x1"]], ms.designs.davey(20), [ms.size], reps=3)
        >>> results.replications()["value"].tolist()
        [1.0, 1.0, 1.0]
        """
        labels = self._labels()
        table = labels.loc[labels.index.repeat([len(cell.values) for cell in self._cells])]
        table = table.reset_index(drop=True)
        numbers = [np.arange(len(cell.values)) * cell.span for cell in self._cells]
        table.insert(table.columns.size - 1, "replication", np.concatenate(numbers))
        return table.assign(value=np.concatenate([cell.values for cell in self._cells]))

    def __repr__(self) -> str:
        return "\n".join([self.summary().to_string(index=False, max_rows=60), *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        table = self.summary().to_html(index=False, max_rows=60, border=0)
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'

    def _labels(self) -> pd.DataFrame:
        rows = [{"method": c.method, **c.keywords, "measure": c.measure} for c in self._cells]
        return pd.DataFrame(rows)


def compare(
    methods: Mapping[str, Any] | Iterable[Any],
    designs: Design | Grid,
    measures: Measure | Iterable[Measure],
    *,
    progress: bool = True,
    **options: Any,
) -> Comparison:
    """Run every method on identical data, in every design, and estimate the measures.

    Each data set is drawn once. A replication in which a method fails is left out and counted. A
    measure that has nothing to count on a design gets NaN there.

    Parameters
    ----------
    methods : mapping of names to methods, or list of methods
    designs : Design or Grid
    measures : list of Measure
        A difference such as ``ms.pmse - ms.pmse.of(other)`` has the Monte Carlo error of the
        paired gap. If `other` is among the methods, it is not fitted again.
    progress : bool
        Show a progress bar, once the study has taken two seconds.
    **options
        Those of `Study`. `reps` is 200 by default, and the designs share `max_seconds` equally.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> methods = {"AIC": ms.methods.Stepwise(), "BIC": ms.methods.Stepwise(criterion="bic")}
    >>> results = compare(methods, ms.Grid(ms.designs.davey, n=[100, 400]), [ms.type1], reps=20)
    >>> results.summary().pivot(index="n", columns="method", values="estimate").shape
    (2, 2)
    """
    usage.current()
    check_options(options)
    settings, named, wanted = Settings(**options), _named(methods), _measures(measures)
    grid, keywords = _grid(designs)
    total = settings.estimate_reps * len(grid)
    fits_in_memory("The values", 8 * total * len(named) * len(wanted), "Ask for fewer reps.")
    setup = Setup(as_method(next(iter(named.values())), settings), settings, asks_again=False)
    _require_countable(setup, grid, named, wanted)
    names = {setup.rival(method): name for name, method in named.items()}
    for method, name in names.items():
        method.label = method.label.replace("<lambda>", name)  # for messages
    cells, notes = [], []
    with tqdm(
        total=total, unit=" reps", delay=2, mininterval=1, leave=False, disable=not progress
    ) as bar:
        setup = replace(setup, progress=lambda _: nullcontext(lambda *_: bar.update()))
        for position, design in enumerate(grid):
            # Only the values outlive a design's simulation, so memory stays flat.
            where = grid.source(position) if len(grid) > 1 else ""
            simulation = Simulation(setup, design, None, where)
            seconds = settings.max_seconds and settings.max_seconds / len(grid)
            found = _run(simulation, named, wanted, seconds)
            cells += [
                _cell(name, keywords[position], measure, found.get((name, measure)))
                for name in named
                for measure in wanted
            ]
            on = f"on {grid.label(position)}: " if len(grid) > 1 else ""
            notes += [on + note for note in _notes(found.values(), names)]
    return Comparison(cells, notes)


@restartable
def _run(
    simulation: Simulation,
    methods: Mapping[str, Any],
    measures: Sequence[Measure],
    seconds: float | None,
) -> dict[tuple[str, Measure], Series]:
    found = {}
    for name, method in methods.items():
        for measure in measures:
            with suppress(NothingToCountError):
                found[name, measure] = simulation.series(measure, Sampling(tolerant=True), method)
    try:
        with simulation.setup.feeding(seconds=seconds) as feeder, simulation.naming_design():
            feeder.feed(list(found.values()), range(simulation.settings.estimate_reps))
    except ModelselError as error:
        if at := error.where:  # a comparison has no study to replay
            error.replay = f"ms.Study(method, design, seed={at.seed}).replay({at.replication})"
        raise
    return found


def _cell(name: str, keywords: dict[str, Any], measure: Measure, series: Series | None) -> _Cell:
    if series is None:
        return _Cell(name, keywords, str(measure), Estimate(np.nan, np.nan, 0), np.empty(0), 1, 0)
    failed = len({r for source in series.sources for r in source.failed})
    estimate = tables.estimate(series)
    return _Cell(name, keywords, str(measure), estimate, series.array(), series.span, failed)


def _notes(found: Iterable[Series], names: Mapping[Method, str]) -> list[str]:
    """Each method's first failure and its warnings, under the name that the tables give it."""
    by_name: dict[str, list[Series]] = {}
    for source in (source for series in found for source in series.sources):
        method = source.runs.task.method
        by_name.setdefault(names.get(method, method.label), []).append(source)
    notes = []
    for name, sources in by_name.items():
        notes += [f"{name} failed, {each.first_failure}" for each in sources if each.first_failure]
        notes += [f"{name}: {note}" for note in observations(sources)]
    return list(dict.fromkeys(notes))


def _named(methods: Any) -> dict[str, Any]:
    remedy = 'Give them by name, as in {"MFP": MFP(), "mine": my_function}.'
    is_one = callable(methods) or hasattr(methods, "fit")
    if is_one or not isinstance(methods, Iterable) or isinstance(methods, str):
        raise InputError(f"{methods!r:.80} is not a set of methods.", remedy)
    pairs = methods.items() if isinstance(methods, Mapping) else ((label(m), m) for m in methods)
    named: dict[str, Any] = {}
    for name, method in pairs:
        if str(name) in named:
            raise InputError(f"Two of the methods are called {name}.", remedy)
        named[str(name)] = method
    if not named:
        raise InputError("There is no method to compare.", remedy)
    return named


def _measures(given: Any) -> list[Measure]:
    remedy = "Give a list such as [ms.type1, ms.pmse.median()]. Claims go to Study.shows()."
    measures = list(given) if isinstance(given, Iterable) else [given]
    for text, measure in zip(list(map(repr, measures)), measures, strict=True):
        if not isinstance(measure, Measure):
            raise ClaimError(f"{text:.80} is not a measure.", remedy)
    if not measures:
        raise ClaimError("There is no measure to estimate.", remedy)
    distinct = list(dict.fromkeys(measures))
    if len(set(map(str, distinct))) < len(distinct):
        raise ClaimError(
            f"Some of these measures print alike: {listing(distinct)}.",
            "Give each function its own __name__.",
        )
    return distinct


def _grid(designs: object) -> tuple[Grid, list[dict[str, Any]]]:
    """The designs, and what tells each from the others."""
    checked = checked_designs(designs)
    if isinstance(checked, Worst):
        raise InputError(
            "compare() has no claim by which to find the worst design.", "Give a grid."
        )
    if isinstance(checked, Design):
        return Grid([checked]), [{}]
    keywords = [checked.keywords(position) for position in range(len(checked))]
    if taken := [name for name in keywords[0] if name in _COLUMNS]:
        raise InputError(
            f"The grid has the keyword {taken[0]!r}, which names a column of the tables.",
            "Give that parameter another name.",
        )
    return checked, keywords


def _require_countable(
    setup: Setup, grid: Grid, methods: Mapping[str, Any], measures: Sequence[Measure]
) -> None:
    """Refuse, before any fit, a method that cannot be run or a measure that fits no design."""
    for method in methods.values():
        setup.rival(method)
    for measure in measures:
        if not any(Simulation(setup, design).applies(measure) for design in grid):
            Simulation(setup, grid[0]).series(measure, Sampling())
