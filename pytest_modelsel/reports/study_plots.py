"""The figures of studies, designs and fits."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pytest_modelsel.arguments import one_of
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import FitError, InputError, UnanswerableError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.claims import Claim, check_claims
from pytest_modelsel.reports import detail, diagnostics, panels
from pytest_modelsel.reports.extra import require
from pytest_modelsel.reports.glossary import COMPARED
from pytest_modelsel.studies import tables
from pytest_modelsel.studies.experiment import checked_design
from pytest_modelsel.studies.judging import judge
from pytest_modelsel.studies.simulation import Simulation
from pytest_modelsel.studies.study import Study, experiment_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_VARIABLES = 40
_MOST_RESIDUAL_PANELS = 20
_CORRELATED_ROWS = 20_000

Names = str | Iterable[str] | None


def curves(study: Study, variables: Names = None) -> "Figure":
    """A sample of fitted curves over the true one, with the windows of its features.

    By default, of the true variables that can bend and of noise that is often bent.
    """
    found = _answered(detail.curves(*_replications(study), _named(variables, study.design)))
    if not found:
        raise InputError(
            f"No curve of {study.design!r} is true or was fitted as bent.",
            "Name the variables to draw, as in ms.plots.curves(study, ['x1']).",
        )
    figure, axes = _grid(len(found["panels"]), 3.7, 3.0)
    for ax, panel in zip(axes, found["panels"], strict=True):
        panels.curves(ax, panel)
    columns = 2 if len(axes) == 1 else 4
    handles = axes[0].get_legend_handles_labels()[0][::-1]
    figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def inclusion(study: Study) -> "Figure":
    """How often each variable was selected, by its true form."""
    found = _answered(detail.inclusion(*_replications(study)))
    figure, (ax,) = _grid(1, 5.0, 0.8 + 0.18 * len(panels.inclusion_labels(found)))
    panels.inclusion(ax, found)
    return figure


def complexity(study: Study) -> "Figure":
    """The 3 x 3 table of true against fitted complexity."""
    found = _answered(detail.complexity(*_replications(study)))
    figure, (ax,) = _grid(1, 3.9, 3.2)
    panels.complexity(ax, found)
    return figure


def pmse(study: Study) -> "Figure":
    """The distribution of pmse over the replications."""
    found = _answered(detail.pmse(*_replications(study)))
    figure, (ax,) = _grid(1, 5.0, 2.8)
    panels.pmse(ax, found)
    return figure


def bounds(study: Study, *claims: Claim) -> "Figure":
    """Each claim's bounds as they narrow, until it is settled."""
    check_claims(claims)
    require()
    verdicts = judge(experiment_of(study), claims, trace=True).record.verdicts
    figure, axes = _grid(len(verdicts), 3.9, 2.4)
    for ax, verdict in zip(axes, verdicts, strict=True):
        panels.bounds(ax, verdict)
    return figure


def compare(first: Study, *others: Study) -> "Figure":
    """The main measures of several studies, side by side."""
    studies = first, *others
    wanted = [measure for measure in tables.OVERALL if str(measure) in COMPARED]
    found = []
    for study in studies:
        simulation, reps = _replications(study)
        series = simulation.survey(tables.applicable(wanted, study.design), reps)
        found.append({row["name"]: row for row in map(detail.estimated, series) if row["reps"]})
    names = [name for name in COMPARED if any(name in rows for rows in found)]
    if not names:
        raise FitError("No replication gave a value.", "See why with study.summary().")
    alike = len({repr(study.design) for study in studies}) == 1
    labels = [experiment_of(s).method.label + f" on {s.design!r}" * (not alike) for s in studies]
    figure, axes = _grid(len(names), 3.4, 0.7 + 0.25 * len(studies))
    for ax, name in zip(axes, names, strict=True):
        lacking = {"value": np.nan, "mcse": np.nan}
        panels.estimates(ax, name, [rows.get(name, lacking) for rows in found])
        if ax.get_position().x0 == axes[0].get_position().x0:
            ax.set_yticklabels([panels.short(label, 48) for label in labels], **panels.LITERAL)
    return figure


def effects(design: Design, variables: Names = None) -> "Figure":
    """A design's true functions, over a rug of its first data set (BSR, Figure 3).

    The shade is the range within which fitted curves are checked.
    """
    require()
    truths, data = checked_design(design).truths, design.draw()
    true = [name for name, truth in truths.items() if truth != "noise"]
    names = _named(variables, design) or (true or list(truths))[: detail.MOST_PANELS]
    figure, axes = _grid(len(names), 3.2, 2.3)
    for ax, name in zip(axes, names, strict=True):
        panel, x = detail.axis(data, name), design.truth.grid(name)
        checked = [x[0], x[-1]]
        if not panel["discrete"]:
            x = np.linspace(min(x[0], *panel["rug"]), max(x[-1], *panel["rug"]), 401)
        y = design.truth.signal.part(name, x)
        diagnostics.effect(ax, panel | {"x": x, "y": y, "checked": checked, "truth": truths[name]})
    return figure


def correlations(design: Design, variables: Names = None) -> "Figure":
    """The correlations of a design's covariates; a category has a column for each level.

    Of more than 40 variables, the default is the true ones and then the first of the noise.
    """
    require()
    truths = checked_design(design).truths
    names = _named(variables, design) or design.schema.ordered(list(truths)[:_MOST_VARIABLES])
    columns = {}
    for name in names:
        column = design.truth.column(name)[:_CORRELATED_ROWS]
        if (dtype := design.schema.levels.get(name)) is None:
            columns[name] = column
        else:
            levels = enumerate(dtype.categories)
            columns |= {f"{name} = {level}": (column == k).astype(float) for k, level in levels}
    side = min(2.5 + 0.24 * len(columns), 9)
    figure, (ax,) = _grid(1, side + 0.8, side - 0.3)
    diagnostics.correlations(ax, list(columns), pd.DataFrame(columns).corr().to_numpy().tolist())
    left_out = len(truths) - len(names) if variables is None else 0
    panels.heading(ax, "Correlations", f"{left_out} more variables are left out" * bool(left_out))
    return figure


def residuals(study: Study, variables: Names = None, *, replication: int = 0) -> "Figure":
    """One fit's residuals against each covariate, with a local quadratic smooth (BSR, Figure 4).

    They are y less its fitted mean; in a Cox design, martingale residuals. The default is the
    first 20 continuous covariates, the true ones first.
    """
    _replications(study)
    design, truths = study.design, study.design.truths
    names = _named(variables, design)
    if names is None:
        first = list(truths)[:_MOST_VARIABLES]
        names = (list(filter(design.truth.is_continuous, first)) or first)[:_MOST_RESIDUAL_PANELS]
    data, fit = study.replay(replication)
    try:
        left = _residuals(data, fit)
    except UnanswerableError as error:
        raise error.asked_by("This figure") from None
    figure, axes = _grid(len(names), 3.0, 2.2)
    for ax, name in zip(axes, names, strict=True):
        panel, values = detail.axis(data, name), data.block[design.schema.position[name]]
        x, smooth = _means(values, left) if panel["discrete"] else _loess(values, left)
        remark = f"{truths[name]}; {'selected' if name in fit.selected else 'left out'}"
        remark += "" if len(x) else "; no smooth"
        drawn = {"values": values, "residuals": left, "x": x, "smooth": smooth, "remark": remark}
        diagnostics.residuals(ax, panel | drawn)
    figure.supylabel("martingale residual" if design.family == "cox" else "residual", size=10)
    return figure


def size_curve(table: pd.DataFrame) -> "Figure":
    """In-sample and out-of-sample error by model size, from ``ms.methods.size_curve(X, y)``."""
    require()
    columns = ["size", "in_sample", "out_of_sample", "se"]
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table.columns):
        raise InputError(
            f"This {type(table).__name__} is not a table of errors by size.",
            "Write ms.plots.size_curve(ms.methods.size_curve(X, y)).",
        )
    figure, (ax,) = _grid(1, 5.5, 3.2)
    diagnostics.errors_by_size(ax, {column: table[column].tolist() for column in columns})
    return figure


def lasso_path(model: Any, X: Any = None) -> "Figure":
    """The coefficients of a fitted ``ms.methods.Lasso`` or ``Ridge`` as the penalty falls.

    With the `X` that it was fitted on, they are for one standard deviation of each column.
    """
    require()
    path = getattr(model, "path_", None)
    if not isinstance(path, pd.DataFrame) or path.index.name != "penalty":
        raise InputError(
            f"{model!r:.80} has no path of coefficients.",
            "Give a fitted ms.methods.Lasso or Ridge, as in Lasso().fit(X, y).",
        )
    path = path[path.index > 0]  # the axis is logarithmic
    if X is not None:
        model.predict(X)  # refuses other columns than those that it was fitted on
        by_name = isinstance(X, pd.DataFrame) and set(path.columns) <= set(X.columns)
        path = path * np.asarray(X[path.columns] if by_name else X, float).std(axis=0)
    sizes = path.abs().to_numpy()
    entry = np.where(sizes.any(axis=0), (sizes > 0).argmax(axis=0), len(path))
    order = path.columns[np.lexsort((-sizes.max(axis=0), entry))]
    figure, (ax,) = _grid(1, 6.5, 3.4)
    slopes = {str(name): path[name].tolist() for name in order}
    diagnostics.path(ax, path.index.tolist(), slopes, model.penalty_)
    ax.set_ylabel("coefficient" if X is None else "coefficient for one standard deviation")
    return figure


def _grid(count: int, width: float, height: float) -> tuple["Figure", list["Axes"]]:
    # Imported here so that this module, like the rest of the package, loads without the extra.
    from pytest_modelsel.reports.canvas import grid

    return grid(count, width, height)


def _replications(study: Study) -> tuple[Simulation, int]:
    """Check all that a study's figure needs before any fit, and give its replications."""
    require()
    simulation = experiment_of(study).single("A figure")
    return simulation, simulation.settings.estimate_reps


def _named(variables: Names, design: Design) -> list[str] | None:
    if variables is None:
        return None
    names = dict.fromkeys([variables] if isinstance(variables, str) else map(str, variables))
    if not names:
        raise InputError("There is no variable to draw.", "Name one, or leave variables out.")
    return [one_of("variable", name, design.schema.position) for name in names]


def _answered(found: detail.Plain) -> detail.Plain:
    if "refusal" in found:
        raise FitError(
            f"There is nothing to draw: {found['refusal'].rstrip('.')}.",
            "See what the fits can answer with study.summary(), or one fit with study.replay(0).",
        )
    return found


def _residuals(data: Dataset, fit: ReadFit) -> Floats:
    if data.design.family != "cox":
        return data.response - fit.predict(data.X)
    time, event = data.response
    score = fit.linear_predictor(data.X)
    hazard = np.exp(score - score.max())
    # Breslow's cumulative baseline hazard, over the distinct times.
    _, when = np.unique(time, return_inverse=True)
    at_risk = np.bincount(when, hazard)[::-1].cumsum()[::-1]
    left: Floats = event - hazard * (np.bincount(when, event) / at_risk).cumsum()[when]
    return left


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
