"""The figures of a design, and of one fitted reference method."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pytest_modelsel.arguments import one_of
from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.reports import diagnostics, panels
from pytest_modelsel.reports.data import curves as curve_data
from pytest_modelsel.reports.data.facts import MOST_PANELS
from pytest_modelsel.reports.extra import require
from pytest_modelsel.studies.experiment import checked_design

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_VARIABLES = 40
_CORRELATED_ROWS = 20_000

Names = str | Iterable[str] | None


def effects(design: Design, variables: Names = None) -> "Figure":
    """Draw a design's true functions, over a rug of its first data set.

    The shade is the range within which fitted curves are checked (Binder, Sauerbrei and Royston
    2011, Figure 3). With several outputs, each has a line. A variable in an interaction has no
    function of its own.

    Parameters
    ----------
    design : Design
    variables : str or sequence of str, optional
        By default the first 12 true variables.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> len(ms.plots.effects(ms.designs.friedman_silverman()).axes)
    5
    """
    require()
    truth, own = checked_design(design).truth, design.nonlinear + design.linear
    names = (
        named(variables, design) or list(own or design.interacting or design.noise)[:MOST_PANELS]
    )
    require_own_curves(design, names)
    figure, axes = grid(len(names), 3.2, 2.3)
    for ax, axis in zip(axes, curve_data.axes(design.draw(), names), strict=True):
        x = truth.grid(axis.name)
        checked = x[0], x[-1]
        if not axis.is_discrete:
            x = np.linspace(min(x[0], *axis.rug), max(x[-1], *axis.rug), 401)
        diagnostics.effect(ax, axis, x, truth.signal.part(axis.name, x), checked)
    if variables is None and design.interacting:
        remark = f"In an interaction, and not drawn: {listing(design.interacting, 6)}"
        figure.supxlabel(remark, size=panels.SMALL, **panels.LITERAL)
    return figure


def correlations(design: Design, variables: Names = None) -> "Figure":
    """Draw the Pearson correlations of a design's covariates.

    They are those of up to 20,000 rows of the population. A category has a column for each level.

    Parameters
    ----------
    design : Design
    variables : str or sequence of str, optional
        By default up to 40: the true ones, and then the first of the noise.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> figure = ms.plots.correlations(ms.designs.tibshirani(), ["x1", "x2"])
    >>> figure.axes[0].images[0].get_array().round(1).tolist()
    [[1.0, 0.5], [0.5, 1.0]]
    """
    require()
    truths = checked_design(design).truths
    names = named(variables, design) or design.schema.ordered(list(truths)[:_MOST_VARIABLES])
    columns = {}
    for name in names:
        column = design.truth.column(name)[:_CORRELATED_ROWS]
        if (dtype := design.schema.levels.get(name)) is None:
            columns[name] = column
        else:
            levels = enumerate(dtype.categories)
            columns |= {f"{name} = {level}": (column == k).astype(float) for k, level in levels}
    side = min(2.5 + 0.24 * len(columns), 9)
    figure, (ax,) = grid(1, side + 0.8, side - 0.3)
    diagnostics.correlations(ax, list(columns), pd.DataFrame(columns).corr().to_numpy().tolist())
    left_out = len(truths) - len(names) if variables is None else 0
    panels.heading(ax, "Correlations", f"{left_out} more variables are left out" * bool(left_out))
    return figure


def size_curve(table: pd.DataFrame) -> "Figure":
    """Draw in-sample and out-of-sample error by model size.

    Parameters
    ----------
    table : DataFrame
        From ``ms.methods.size_curve(X, y)``.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> data = ms.designs.tibshirani(60).draw()
    >>> table = ms.methods.size_curve(data.X, data.y, cv=3)
    >>> ms.plots.size_curve(table).axes[0].get_xlabel()
    'number of variables'
    """
    require()
    columns = ["size", "in_sample", "out_of_sample", "se"]
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table.columns):
        raise InputError(
            f"This {type(table).__name__} is not a table of errors by size.",
            "Write ms.plots.size_curve(ms.methods.size_curve(X, y)).",
        )
    figure, (ax,) = grid(1, 5.5, 3.2)
    diagnostics.errors_by_size(ax, {column: table[column].tolist() for column in columns})
    return figure


def lasso_path(model: Any, X: Any = None) -> "Figure":
    """Draw the coefficients of a penalised model as the penalty falls.

    The first ten variables to enter are named.

    Parameters
    ----------
    model : a fitted ``ms.methods.Lasso`` or ``Ridge``
    X : DataFrame or array, optional
        The rows that it was fitted on. With them, each coefficient is for one standard deviation
        of its column.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> data = ms.designs.tibshirani(60).draw()
    >>> model = ms.methods.Lasso(cv=3).fit(data.X, data.y)
    >>> ms.plots.lasso_path(model, data.X).axes[0].get_ylabel()
    'coefficient for one standard deviation'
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
    figure, (ax,) = grid(1, 6.5, 3.4)
    slopes = {str(name): path[name].tolist() for name in order}
    diagnostics.path(ax, path.index.tolist(), slopes, model.penalty_)
    ax.set_ylabel("coefficient" if X is None else "coefficient for one standard deviation")
    return figure


def grid(count: int, width: float, height: float) -> tuple["Figure", list["Axes"]]:
    """`canvas.grid`, imported late so that ``ms.plots`` loads without Matplotlib."""
    from pytest_modelsel.reports import canvas

    return canvas.grid(count, width, height)


def named(variables: Names, design: Design) -> list[str] | None:
    """The variables that a figure was given, if any."""
    if variables is None:
        return None
    names = dict.fromkeys([variables] if isinstance(variables, str) else map(str, variables))
    if not names:
        raise InputError("There is no variable to draw.", "Name one, or leave variables out.")
    return [one_of("variable", name, design.schema.position) for name in names]


def require_own_curves(design: Design, names: Iterable[str]) -> None:
    """Refuse variables whose effect depends on another."""
    if interacting := [name for name in names if name in design.interacting]:
        raise InputError(
            f"A variable in an interaction has no curve of its own: {listing(interacting)}.",
            "Name other variables. ms.type2_interaction tells whether the pair was found.",
        )
