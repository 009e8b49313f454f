"""The papers' figures of a design or of one fit. Each draws plain numbers on one axes."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.display.names import distinct
from pytest_modelsel.display.palette import BLUE, FAINT, GREEN, GREY, INK, ORANGE, SKY, VERMILION
from pytest_modelsel.records.detail import Axis
from pytest_modelsel.reports.panels import LITERAL, SMALL, covariate, heading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: A path names this many variables: each colour once solid, and once dashed.
_PATHS = [(c, line) for line in ("-", "--") for c in (BLUE, VERMILION, GREEN, ORANGE, INK)]

#: A matrix of more variables has no room for its figures.
_MOST_WRITTEN = 20


def effect(ax: "Axes", axis: Axis, x: Floats, y: Floats, checked: tuple[float, float]) -> None:
    """A true function over a rug (BSR, Figure 3), with its checked range shaded.

    With several outputs, `y` has a column for each.
    """
    style = "o" if axis.is_discrete else "-"
    if y.ndim == 1:
        ax.plot(x, y, style, color=INK, lw=2)
    else:
        for k, (output, (colour, _)) in enumerate(zip(y.T, cycle(_PATHS))):
            ax.plot(x, output, style, color=colour, lw=2, label=f"output {k + 1}")
        ax.legend(frameon=False, fontsize=SMALL)
    if not axis.is_discrete:
        ax.axvspan(*checked, color=SKY, alpha=0.2, lw=0)
    ax.set_ymargin(0.12)
    covariate(ax, axis, x.tolist())
    heading(ax, axis.label, axis.truth)


def residuals(
    ax: "Axes", axis: Axis, points: tuple[Floats, Floats], smooth: tuple[Floats, Floats]
) -> None:
    """Residuals against one covariate, with their smooth (BSR, Figure 4)."""
    ax.axhline(0, color=GREY, lw=0.6)
    ax.plot(*points, ".", color=SKY, ms=4, label="residuals")
    ax.plot(*smooth, "D" if axis.is_discrete else "-", color=INK, lw=1.8, ms=5, label="smooth")
    if axis.is_discrete and len(smooth[0]):
        covariate(ax, axis, smooth[0].tolist())


def correlations(ax: "Axes", names: Sequence[str], matrix: Sequence[Sequence[float]]) -> None:
    """A correlation matrix, in which the sizeable entries are written out."""
    image = ax.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
    for (row, column), value in np.ndenumerate(matrix if len(names) <= _MOST_WRITTEN else []):
        if row != column and abs(value) >= 0.1:
            colour = "white" if abs(value) > 0.6 else INK
            ax.text(column, row, f"{value:.1f}", ha="center", va="center", size=7, color=colour)
    labels = list(distinct(names).values())
    ax.set_xticks(range(len(names)), labels, rotation=90, **LITERAL)
    ax.set_yticks(range(len(names)), labels, **LITERAL)
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, ax=ax, shrink=0.6).ax.tick_params(labelsize=SMALL)


def errors_by_size(ax: "Axes", table: Mapping[str, Sequence[float]]) -> None:
    """In-sample and out-of-sample error by model size, the latter within one standard error."""
    size, outside, se = (np.array(table[key]) for key in ("size", "out_of_sample", "se"))
    ax.fill_between(size, outside - se, outside + se, color=VERMILION, alpha=0.15, lw=0)
    ax.plot(size, outside, "o-", color=VERMILION, ms=4, label="out of sample")
    ax.plot(size, table["in_sample"], "s--", color=BLUE, ms=4, label="in sample")
    best = size[outside.argmin()]
    ax.axvline(best, color=GREY, lw=1, ls=":", label=f"least out of sample: {best}")
    ax.set(xlabel="number of variables", ylabel="mean squared error")
    ax.locator_params(axis="x", integer=True, nbins=12)
    ax.legend(frameon=False)


def path(
    ax: "Axes", penalties: Sequence[float], slopes: Mapping[str, Sequence[float]], chosen: float
) -> None:
    """Coefficients as the penalty falls. The first variables are named, and the rest are grey."""
    rows = list(slopes.values())
    named = [
        ax.plot(penalties, row, color=colour, ls=line, lw=1.5)[0]
        for row, (colour, line) in zip(rows, _PATHS, strict=False)
    ]
    labels = list(distinct(slopes).values())[: len(named)]
    if rest := rows[len(named) :]:
        named += ax.plot(penalties, np.transpose(rest), color=FAINT, lw=1, zorder=1)[:1]
        labels.append(f"{len(rest)} more")
    if chosen > 0:
        named.append(ax.axvline(chosen, color=GREY, lw=1, ls=":"))
        labels.append(f"chosen: {chosen:.3g}")
    ax.set(xscale="log", xlabel="penalty")
    ax.invert_xaxis()
    # Some versions of Matplotlib drop a label that starts with an underscore.
    legend = ax.legend(named, ["-"] * len(named), frameon=False, loc=(1.02, 0), fontsize=SMALL)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **LITERAL)
