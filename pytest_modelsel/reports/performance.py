"""Figures of a method's performance, for a paper: over a grid, and interval by interval."""

import builtins
import math
import textwrap
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pytest_modelsel.arguments import one_of
from pytest_modelsel.display.names import distinct
from pytest_modelsel.display.palette import BLUE, FAINT, GREEN, GREY, INK, ORANGE, SKY, VERMILION
from pytest_modelsel.display.table import scale
from pytest_modelsel.display.text import printable
from pytest_modelsel.errors import FitError, InputError
from pytest_modelsel.measures import inference
from pytest_modelsel.measures.custom import measure as as_measure
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.reports.extra import require
from pytest_modelsel.reports.panels import LITERAL, short
from pytest_modelsel.studies.comparing import Comparison
from pytest_modelsel.studies.simulation import Sampling
from pytest_modelsel.studies.study import Study, experiment_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Measures = Measure | str | Iterable[Measure | str] | None

#: Each method has its own colour, marker and line, so that the figure survives printing in grey.
_COLOURS = (BLUE, VERMILION, GREEN, ORANGE, "#cc79a7", SKY, INK)
_MARKERS, _LINES = "osD^vP", ("-", "--", "-.", ":", (0, (5, 1)))

_Z = 1.96
_MOST_PANELS = 60

#: Stands for the infinite end of an interval, which a measure cannot return.
_ENDLESS = 1e300


def by(results: Comparison, x: str | None = None, measures: Measures = None) -> "Figure":
    """Each method's performance against one keyword of the grid.

    There is a row of panels for each measure, and a column for each value of the other keywords.
    A band spans 1.96 Monte Carlo errors on either side.

    Parameters
    ----------
    results : Comparison
    x : str, optional
        The keyword on the horizontal axis; by default the grid's first.
    measures : measure or list of measures, optional
        By default all.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> grid = ms.Grid(ms.designs.davey, n=[50, 100, 200])
    >>> results = ms.compare([ms.methods.Stepwise()], grid, [ms.type1, ms.type2], reps=10)
    >>> len(by(results, x="n").axes)
    2
    """
    table = _table(results, measures)
    x = one_of("keyword", results.keywords[0] if x is None else x, results.keywords)
    others = [name for name in results.keywords if name != x]
    texts = [f"{name} = " + _texts(table[name]) for name in others]
    settings = [", ".join(parts) for parts in builtins.zip(*texts, strict=True)] or ""
    table = table.assign(setting=settings, position=_positions(table[x]))
    rows, columns = table["measure"].unique(), table["setting"].unique()
    if len(rows) * len(columns) > _MOST_PANELS:
        raise InputError(
            f"The figure would have {len(rows) * len(columns)} panels.",
            "Name fewer measures, or use ms.plots.nested_loop().",
        )
    across = len(columns) if len(columns) > 1 else min(len(rows), 3)
    styles, ticks = _styles(table), table.drop_duplicates("position").sort_values("position")
    is_named = not pd.api.types.is_numeric_dtype(table[x])
    labels = list(distinct(_texts(ticks[x]), 30).values())
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if len("".join(labels)) > 28 else {}
    below = 0.045 * max(map(len, labels)) if slant else 0
    width = max(2.6, 0.4 * len(labels) + below if is_named else 0)
    figure, axes = _grid(len(rows) * len(columns), width, 2.1 + below, across)
    for k, ax in enumerate(axes):
        row, column = divmod(k, len(columns))
        panel = table[(table["measure"] == rows[row]) & (table["setting"] == columns[column])]
        for place, (method, style) in enumerate(styles.items()):
            own = panel[panel["method"] == method].sort_values("position")
            if is_named:  # side by side, so that no method hides another
                own = own.assign(position=own["position"] + 0.6 * (place + 0.5) / len(styles) - 0.3)
                ax.set_xlim(-0.5, len(labels) - 0.5)
            _trend(ax, own, style, is_named)
        ax.set_xticks(ticks["position"], labels, **LITERAL, **slant)
        ax.grid(axis="y", color=FAINT, linewidth=0.6)
        if column == len(columns) - 1:
            _align(axes[k - column : k + 1])
        if column == 0:
            ax.set_ylabel(short(rows[row], 32), fontsize=9, **LITERAL)
        if row == 0 and others:
            ax.set_title(short(columns[column], 36), fontsize=9, **LITERAL)
        if k >= len(axes) - across:
            ax.set_xlabel(x, fontsize=9, **LITERAL)
    _legend(figure, styles, table)
    return figure


def nested_loop(results: Comparison, measures: Measures = None) -> "Figure":
    """All designs along one axis, with the keywords drawn as nested steps below.

    This is the nested-loop plot of Rücker and Schwarzer (2014). Each measure has a panel.

    Parameters
    ----------
    results : Comparison
    measures : measure or list of measures, optional
        By default all.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> grid = ms.Grid(ms.designs.sparse_linear, n=[50, 100], rho=[0, 0.5])
    >>> results = ms.compare([ms.methods.Stepwise()], grid, [ms.type2], reps=10)
    >>> len(nested_loop(results).axes)
    2
    """
    table, keywords = _table(results, measures), list(results.keywords)
    names, styles = table["measure"].unique(), _styles(table)
    designs = table[(table["measure"] == names[0]) & (table["method"] == next(iter(styles)))]
    figure, (*axes, key) = _grid(len(names) + 1, 7.2, 1.9, 1)
    edges = np.arange(len(designs) + 1)
    outer = np.flatnonzero(np.diff(pd.factorize(designs[keywords[0]])[0])) + 1
    for ax, name in builtins.zip(axes, names, strict=True):
        for method, style in styles.items():
            rows = table[(table["measure"] == name) & (table["method"] == method)]
            estimate, error = rows["estimate"].to_numpy(), _Z * rows["mcse"].fillna(0).to_numpy()
            colour = style["color"]
            ax.stairs(estimate, edges, baseline=None, color=colour, ls=style["ls"], lw=1.3)
            band = np.repeat([estimate - error, estimate + error], 2, axis=1)
            ax.fill_between(edges.repeat(2)[1:-1], *band, color=colour, alpha=0.15, lw=0)
        ax.set_ylabel(short(name, 28), fontsize=9, **LITERAL)
        ax.use_sticky_edges = False
    for ax in (*axes, key):
        ax.set(xlim=(0, len(designs)), xticks=[])
        for edge in outer.tolist() if len(keywords) > 1 else ():
            ax.axvline(edge, color=FAINT, lw=0.8, zorder=0)
    _loops(key, designs[keywords])
    _legend(figure, {name: style | {"marker": ""} for name, style in styles.items()}, table)
    return figure


def zip(study: Study, variable: str) -> "Figure":
    """A variable's intervals, ranked by how far each is from holding the truth.

    This is the zip plot of Morris, White and Crowther (2019). The colour changes at the coverage,
    and the dashed lines are 1.96 Monte Carlo errors on either side of it. Replications that drop
    the variable, or in which the method fails, are left out, and the title counts them.

    Parameters
    ----------
    study : Study
        Of a method that reports intervals.
    variable : str

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> import pytest_modelsel as ms
    >>> def least_squares(X, y):
    ...     return sm.OLS(y, sm.add_constant(X)).fit()
    >>> len(zip(ms.Study(least_squares, ms.designs.davey(100), reps=20), "x1").axes)
    1
    """
    require()
    simulation, name = experiment_of(study).single("A figure"), str(variable)
    wanted = [inference.coverage[name].given_selected(), _end(name, 0), _end(name, 1)]
    found = simulation.survey(wanted, None, Sampling(tolerant=True))
    covered, low, high = (series.array() for series in found)
    failed = len(found[0].sources[0].failed)
    drawn, true = ~np.isnan(covered), simulation.design.truth.slopes.get(name) or 0.0
    if not (n := int(drawn.sum())):
        why = f" The method failed in {failed}, {found[0].first_failure}" if failed else ""
        raise FitError(f"{name} was selected in no replication.{why}", "Draw another variable.")
    covered, low, high = covered[drawn] == 1, low[drawn], high[drawn]
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = np.nan_to_num(np.abs(low + high - 2 * true) / (high - low))
    centiles = 100 * (np.lexsort((distance, ~covered)).argsort() + 0.5) / n
    figure, (ax,) = _grid(1, 4.2, 4.0, 1)
    ends = np.array([*low, *high, true])
    ends = ends[np.abs(ends) < _ENDLESS]
    ax.set_xlim(edges := scale(ends.tolist()))
    low, high = np.clip([low, high], *edges)
    width = min(max(200 / n, 0.3), 2.0)
    for which, colour, word in ((covered, SKY, "covers"), (~covered, VERMILION, "misses")):
        ax.hlines(centiles[which], low[which], high[which], colors=colour, lw=width)
        ax.plot([], [], color=colour, lw=2, label=word)
    share = covered.mean()
    error = _Z * math.sqrt(share * (1 - share) / n)
    for level in (share - error, share + error):
        ax.axhline(100 * min(max(level, 0), 1), color=INK, lw=0.7, ls="--")
    ax.axvline(true, color=INK, lw=1, label=f"truth, {true:.3g}")
    among = f"{n} replications" if n == len(drawn) else f"the {n} of {len(drawn)} that select it"
    title = f"{short(simulation.method.label, 48)}\ncoverage {share:.1%}, in {among}"
    title += f"\nthe method failed in {failed}" if failed else ""
    ax.set_title(title, fontsize=9, **LITERAL)
    ax.set_xlabel(f"interval for the coefficient of {short(name, 24)}", fontsize=9, **LITERAL)
    ax.set_ylabel("centile of |z| against the truth", fontsize=9)
    ax.set(ylim=(0, 101), yticks=[0, 25, 50, 75, 95])
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def _end(name: str, which: int) -> Measure:
    def interval(fit: Any, data: Any) -> float | None:
        ends = fit.intervals.get(name)
        return None if ends is None else min(max(ends[which], -_ENDLESS), _ENDLESS)

    return as_measure(interval)


def _table(results: Comparison, measures: Measures) -> pd.DataFrame:
    """The rows of the summary that a figure draws."""
    require()
    if not isinstance(results, Comparison):
        raise InputError(f"{results!r:.80} is not a comparison.", "Give what ms.compare() returns.")
    if not results.keywords:
        raise InputError("The comparison has only one design.", "Give ms.compare() an ms.Grid.")
    table = results.summary()
    if measures is None:
        return table
    listed = [measures] if isinstance(measures, Measure | str) else measures
    names = [one_of("measure", str(each), list(table["measure"].unique())) for each in listed]
    return table[table["measure"].isin(names)]


def _grid(panels: int, width: float, height: float, columns: int) -> tuple["Figure", list["Axes"]]:
    from pytest_modelsel.reports.canvas import grid

    return grid(panels, width, height, columns)


def _styles(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    looks = builtins.zip(cycle(_COLOURS), cycle(_MARKERS), cycle(_LINES), strict=False)
    return {
        method: {"color": colour, "marker": marker, "ls": line}
        for method, (colour, marker, line) in builtins.zip(
            table["method"].unique(), looks, strict=False
        )
    }


def _positions(values: "pd.Series[Any]") -> Sequence[float]:
    """Where the values go on an axis: on a linear or a log scale, whichever spaces them better."""
    if not pd.api.types.is_numeric_dtype(values):
        return pd.factorize(values)[0].tolist()
    numbers = values.to_numpy(dtype=float)
    if not np.isfinite(numbers).all():
        return pd.factorize(numbers, sort=True)[0].tolist()

    def crowding(scaled: Any) -> float:
        gaps = np.diff(np.unique(scaled))
        return float(gaps.max() / gaps.min()) if len(gaps) else 1.0

    is_log = numbers.min() > 0 and crowding(np.log(numbers)) < crowding(numbers)
    return list(np.log(numbers) if is_log else numbers)


def _trend(ax: "Axes", rows: pd.DataFrame, style: dict[str, Any], is_named: bool) -> None:
    x, estimate, error = rows["position"], rows["estimate"], _Z * rows["mcse"].fillna(0)
    if is_named or len(rows) == 1:  # a line would suggest that something lies between
        ax.errorbar(x, estimate, error, fmt=style["marker"], color=style["color"], ms=3.5, lw=1)
        return
    ax.plot(x, estimate, **style, ms=3.5, lw=1.2)
    ax.fill_between(x, estimate - error, estimate + error, color=style["color"], alpha=0.15, lw=0)


def _align(axes: Sequence["Axes"]) -> None:
    """Give a row of panels one vertical scale, unless that would flatten them all."""
    lows, highs = np.transpose([ax.get_ylim() for ax in axes])
    if highs.max() - lows.min() <= 3 * (highs - lows).max():
        for ax in axes:
            ax.set_ylim(lows.min(), highs.max())
            ax.tick_params(labelleft=ax is axes[0])


def _loops(ax: "Axes", designs: pd.DataFrame) -> None:
    """A step line for each keyword, the outermost at the top."""
    edges, level = np.arange(len(designs) + 1), 0.0
    for name in designs:
        codes, values = pd.factorize(_texts(designs[name]))
        text = textwrap.fill(printable(f"{name}: {', '.join(values)}"), 100, max_lines=6)
        level -= 1 + 0.35 * text.count("\n")
        ax.stairs(0.5 * codes / max(codes.max(), 1) + level, edges, baseline=None, color=GREY, lw=1)
        ax.text(0.005 * len(designs), level + 0.6, text, fontsize=8, color=INK, **LITERAL)
    ax.set(ylim=(level - 0.15, 0), yticks=[])
    ax.set_xlabel(f"{len(designs)} designs, in order", fontsize=9)
    ax.spines[["left", "bottom"]].set_visible(False)
    grid = ax.get_gridspec()
    assert grid is not None
    grid.set_height_ratios([1.0] * (grid.nrows - 1) + [-0.3 * level])


def _legend(figure: "Figure", styles: dict[str, dict[str, Any]], table: pd.DataFrame) -> None:
    """A method that failed is marked, since its points rest on the replications that were left."""
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], **style, ms=4, lw=1.2) for style in styles.values()]
    lost = table.groupby("method")["failed"].max() if "failed" in table else dict[str, int]()
    labels = [
        f"{label} (up to {lost[name]} replications lost)" if lost.get(name) else label
        for name, label in distinct(styles, 40).items()
    ]
    fitting = int(13 * figure.get_figwidth() // (max(map(len, labels)) + 7))
    columns = min(len(labels), max(fitting, 1))
    # The names are set afterwards, since Matplotlib may hide one that starts with an underscore.
    blanks = [" "] * len(labels)
    legend = figure.legend(
        handles, blanks, loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )
    for text, label in builtins.zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **LITERAL)


def _texts(values: "pd.Series[Any]") -> "pd.Series[str]":
    """A keyword's values, with more digits if two would otherwise print alike."""
    texts = values.map(lambda value: f"{value:g}" if isinstance(value, float) else str(value))
    return texts if texts.nunique() == values.nunique(dropna=False) else values.map(str)
