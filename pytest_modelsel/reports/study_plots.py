"""The figures of a study. They rest on the same replications as its estimates."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.population import MOST_DISCRETE
from pytest_modelsel.display.names import distinct
from pytest_modelsel.display.palette import GREY, OUTCOMES
from pytest_modelsel.errors import ClaimError, FitError, InputError, UnanswerableError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures import prediction, registry
from pytest_modelsel.measures.claims import Claim, check_claims
from pytest_modelsel.measures.counting import require_curves
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.selection import SELECTED
from pytest_modelsel.records.detail import Absent
from pytest_modelsel.reports import diagnostics, panels
from pytest_modelsel.reports.data import curves as curve_data
from pytest_modelsel.reports.data import findings
from pytest_modelsel.reports.data.detail import method_name
from pytest_modelsel.reports.data.facts import Noted, note
from pytest_modelsel.reports.design_plots import Names, grid, named, require_own_curves
from pytest_modelsel.reports.extra import require
from pytest_modelsel.reports.glossary import COMPARED
from pytest_modelsel.studies import tables
from pytest_modelsel.studies.judging import judge
from pytest_modelsel.studies.simulation import Simulation
from pytest_modelsel.studies.study import Study, experiment_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_RESIDUAL_PANELS = 20

T = TypeVar("T")


def curves(study: Study, variables: Names = None) -> "Figure":
    """Draw the first 25 fitted curves over the true one, with the windows of its features.

    Curves are centred, on the link scale. A fit is dashed if it misses a feature, leaves a true
    variable out, or makes noise nonlinear.

    Parameters
    ----------
    study : Study
    variables : str or sequence of str, optional
        By default, the true variables that have a shape, and noise that is often nonlinear.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(ms.methods.Stepwise(), ms.designs.friedman_silverman(), reps=10)
    >>> len(ms.plots.curves(study, ["x1", "x2"]).axes)
    2
    """
    simulation = _simulation(study)
    design = simulation.design
    require_curves(design)
    names = named(variables, design)
    require_own_curves(design, names or ())
    noted = note(simulation, curve_data.curve_facts(design, names))
    if not (found := _answered(curve_data.curves(noted, names))):
        raise InputError(
            f"No variable of {design!r} has a true curve of its own, or was fitted as nonlinear.",
            "Name the variables to draw, as in ms.plots.curves(study, ['x1']).",
        )
    figure, axes = grid(len(found), 3.7, 3.0)
    for ax, panel in zip(axes, found, strict=True):
        panels.curves(ax, panel)
    columns = 2 if len(axes) == 1 else 4
    handles = axes[0].get_legend_handles_labels()[0][::-1]
    figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def inclusion(study: Study) -> "Figure":
    """Draw how often each variable was selected, by its true form.

    Lines span two Monte Carlo errors either way. Of more than 30 variables, those most often
    wrong are named, and the others are averaged.

    Parameters
    ----------
    study : Study

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1"], ms.designs.davey(50), reps=10)
    >>> ms.plots.inclusion(study).axes[0].get_xlabel()
    'selected, in 10 replications'
    """
    found = _answered(findings.inclusion(note(_simulation(study), [SELECTED])))
    rows = panels.bars(found)
    figure, (ax,) = grid(1, 5.0, 0.8 + 0.18 * len(rows))
    panels.inclusion(ax, rows, found.reps)
    return figure


def complexity(study: Study) -> "Figure":
    """Draw the 3 x 3 table of true against fitted complexity.

    Each cell has the mean number of variables, and is shaded by its share of the row.

    Parameters
    ----------
    study : Study

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(ms.methods.Stepwise(), ms.designs.davey(100), reps=10)
    >>> ms.plots.complexity(study).axes[0].get_xlabel()
    'fitted'
    """
    found = _answered(findings.complexity(_noted_for(study, tables.complexity_cells()[0])))
    figure, (ax,) = grid(1, 3.9, 3.2)
    panels.complexity(ax, found)
    return figure


def pmse(study: Study) -> "Figure":
    """Draw a histogram of pmse, with its median and that of the true model.

    Values more than five interquartile ranges above the third quartile are only counted.

    Parameters
    ----------
    study : Study

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(ms.methods.Stepwise(), ms.designs.davey(100), reps=10)
    >>> ms.plots.pmse(study).axes[0].get_legend().get_texts()[1].get_text()
    'true model 25.000'
    """
    found = _answered(findings.pmse(_noted_for(study, prediction.pmse)))
    figure, (ax,) = grid(1, 5.0, 2.8)
    panels.pmse(ax, found)
    return figure


def bounds(study: Study, *claims: Claim) -> "Figure":
    """Draw each claim's estimate and bounds as they narrow, until it is settled.

    On a grid or a search, each panel is of the design that decided its claim, and names it.

    Parameters
    ----------
    study : Study
    *claims : Claim
        They are judged together, as by ``study.shows``.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1"], ms.designs.davey(50))
    >>> len(ms.plots.bounds(study, ms.type1 <= 0.2, ms.type2 <= 0.2).axes)
    2
    """
    check_claims(claims)
    require()
    experiment = experiment_of(study)
    verdicts = judge(experiment, claims, trace=True).record.verdicts
    titles = distinct((verdict.claim for verdict in verdicts), 36)
    figure, axes = grid(len(verdicts), 3.9, 2.4)
    for ax, verdict in zip(axes, verdicts, strict=True):
        colour = OUTCOMES[verdict.outcome]
        panels.bounds(ax, verdict, colour)
        panels.heading(ax, titles[verdict.claim], verdict.outcome.upper(), colour)
        if verdict.is_difference:
            ax.set_ylabel("difference", size=panels.SMALL, color=GREY)
        if verdict.position is not None:
            design = panels.short(experiment.grid.label(verdict.position), 44)
            ax.set_xlabel(f"replications on {design}", **panels.LITERAL)
    return figure


def compare(first: Study, *others: Study) -> "Figure":
    """Draw the four error rates, median pmse and model size of several studies, side by side.

    Lines span two Monte Carlo errors either way.

    Parameters
    ----------
    first, *others : Study

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> methods = ms.methods.Stepwise(), ms.methods.Stepwise(criterion="bic")
    >>> studies = [ms.Study(method, ms.designs.davey(100), reps=10) for method in methods]
    >>> len(ms.plots.compare(*studies).axes)
    6
    """
    simulations = [_simulation(study) for study in (first, *others)]
    found = []
    for simulation in simulations:
        wanted = [m for m in registry.summarised(simulation.design) if str(m) in COMPARED]
        surveyed = simulation.survey(tables.applicable(wanted, simulation.design))
        estimates = {str(series.measure): tables.estimate(series) for series in surveyed}
        found.append({name: (e.value, e.mcse) for name, e in estimates.items() if e.reps})
    names = [name for name in COMPARED if any(name in rows for rows in found)]
    if not names:
        raise FitError("No replication gave a value.", "See why with study.summary().")
    labels = _labels(simulations)
    figure, axes = grid(len(names), 3.4, 0.7 + 0.25 * len(simulations))
    for ax, name in zip(axes, names, strict=True):
        panels.estimates(ax, name, [rows.get(name, (math.nan, math.nan)) for rows in found])
        if ax.get_position().x0 == axes[0].get_position().x0:
            ax.set_yticklabels(labels, **panels.LITERAL)
    return figure


def residuals(study: Study, variables: Names = None, *, replication: int = 0) -> "Figure":
    """Draw one fit's residuals against each covariate, with a smooth.

    Residuals are y less its fitted mean; for survival times, martingale residuals. The smooth is
    loess of degree 2 and span 0.75, or a discrete variable's means (Binder, Sauerbrei and Royston
    2011, Figure 4). A row in which the covariate is missing is left out of its panel.

    Parameters
    ----------
    study : Study
    variables : str or sequence of str, optional
        By default the first 20 continuous covariates, the true ones first.
    replication : int

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(ms.methods.Stepwise(), ms.designs.friedman_silverman())
    >>> len(ms.plots.residuals(study, ["x1", "x2"], replication=3).axes)
    2
    """
    design = _simulation(study).design
    if design.outputs > 1:
        raise InputError(
            f"A row has no single residual in a design with {design.outputs} outputs.",
            "Get the data and the fit with study.replay(0), and draw the output that you want.",
        )
    names = named(variables, design)
    if names is None:
        first = list(design.truths)[: 2 * _MOST_RESIDUAL_PANELS]
        names = (list(filter(design.truth.is_continuous, first)) or first)[:_MOST_RESIDUAL_PANELS]
    data, fit = study.replay(replication)
    left = _residuals(data, fit)
    figure, axes = grid(len(names), 3.0, 2.2)
    for ax, axis in zip(axes, curve_data.axes(data, names), strict=True):
        values = data.block[design.schema.position[axis.name]]
        points = values[~np.isnan(values)], left[~np.isnan(values)]
        # An error of measurement can make a discrete variable continuous.
        few = bool(axis.levels) or (axis.is_discrete and len(set(points[0])) <= MOST_DISCRETE)
        smooth = _means(*points) if few else _loess(*points)
        diagnostics.residuals(ax, replace(axis, is_discrete=few), points, smooth)
        remark = f"{axis.truth}; {'selected' if axis.name in fit.selected else 'left out'}"
        panels.heading(ax, axis.label, remark if len(smooth[0]) else f"{remark}; no smooth")
    figure.supylabel(design.truth.family.residual_name, size=10)
    return figure


def _simulation(study: Study) -> Simulation:
    """Check all that a study's figure needs, before any fit."""
    require()
    return experiment_of(study).single("A figure")


def _noted_for(study: Study, measure: Measure) -> Noted:
    simulation = _simulation(study)
    try:
        facts = measure.scorer(simulation.design).facts
    except ClaimError as error:
        raise FitError(f"There is nothing to draw. {error.cause}", error.remedy) from None
    return note(simulation, facts)


def _answered(found: T | Absent) -> T:
    if isinstance(found, Absent):
        raise FitError(
            f"There is nothing to draw. {found.reason}",
            "See what the fits can answer with study.summary(), or one fit with study.replay(0).",
        )
    return found


def _labels(simulations: list[Simulation]) -> list[str]:
    """A short name for each study, which is no other's."""
    names = [method_name(simulation.method) for simulation in simulations]
    if len({repr(simulation.design) for simulation in simulations}) > 1:
        names = [
            f"{name} on {each.design!r}" for name, each in zip(names, simulations, strict=True)
        ]
    names = [f"{k}. {n}" if names.count(n) > 1 else n for k, n in enumerate(names, start=1)]
    return list(distinct(names, 48).values())


def _residuals(data: Dataset, fit: ReadFit) -> Floats:
    family = data.design.truth.family
    try:
        predicted = fit.link(data.block) if family.survival else fit.mean(data.block)
    except UnanswerableError as error:
        raise error.asked_by("This figure") from None
    return family.residuals(data.response, predicted)


def _means(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    values, where = np.unique(x, return_inverse=True)
    return values, np.bincount(where, y) / np.bincount(where)


def _loess(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """R's default smooth; none where too few values are distinct for local quadratics."""
    from skmisc.loess import loess

    grid, first = np.unique(x, return_index=True)
    try:
        model = loess(x, y, span=0.75, degree=2, trace_hat="approximate")
        model.fit()
        return grid, np.array(model.outputs.fitted_values)[first]
    except ValueError:
        return grid[:0], grid[:0]
