"""A study's figures. Each function draws plain numbers on one Matplotlib axes."""

import math
import textwrap
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pytest_modelsel.display.names import distinct
from pytest_modelsel.display.names import short as short
from pytest_modelsel.display.palette import BLUE, FAINT, GREY, INK, OUTCOMES, SKY, TRUTHS, VERMILION
from pytest_modelsel.display.table import SIGNS, scale
from pytest_modelsel.display.text import figure, printable
from pytest_modelsel.records import Verdict
from pytest_modelsel.records.detail import (
    Axis,
    CheckedFeature,
    Complexity,
    Curves,
    Histogram,
    Inclusion,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.ticker import Locator

#: Users' names are text, whatever dollar signs they hold.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

#: How each kind of curve is drawn: by its dashes and width as well as by its colour.
CURVES: dict[str, dict[str, Any]] = {
    "true": {"label": "true", "color": INK, "lw": 2.2, "zorder": 2.4},
    "mean": {"label": "mean of the fits", "color": BLUE, "lw": 2.0, "dashes": (4, 1.2)},
    "right": {"label": "a fit", "color": SKY, "lw": 0.7},
    "wrong": {"label": "a wrong fit", "color": VERMILION, "lw": 0.7, "dashes": (3, 2)},
}

SMALL = 8

_MOST_LEVELS = 6
_MOST_BARS = 30

#: The share of a panel's height that one feature takes, and how many there is room for.
_FEATURE_ROW, _MOST_FEATURES = 0.105, 4


class Bar(NamedTuple):
    """One row of the figure of inclusion: a variable, or the mean of several."""

    label: str
    truth: str
    share: float
    mcse: float = math.nan
    is_blamed: bool = False


def heading(ax: "Axes", title: str, remark: str = "", colour: str = GREY) -> None:
    """A title on the left and a remark on the right."""
    above = {"xycoords": "axes fraction", "xytext": (0, 6), "textcoords": "offset points"}
    style: dict[str, Any] = above | LITERAL
    room = 33 - 0.65 * len(remark)  # in characters of 10 points; a longer title is set smaller
    title = short(title, max(int(1.4 * room), 22))
    ax.annotate(title, (0, 1), size=10 * min(room / len(title or " "), 1), weight="bold", **style)
    if remark:
        ax.annotate(remark, (1, 1), size=SMALL, ha="right", color=colour, **style)


def covariate(ax: "Axes", axis: Axis, x: Sequence[float]) -> None:
    """The horizontal axis of a variable: its levels, its few values, or a rug."""
    if axis.is_discrete:
        ticks = x[:: math.ceil(len(x) / _MOST_LEVELS)]
        names = [axis.levels[int(at)] if axis.levels else f"{at:g}" for at in ticks]
        width = 40 // len(ticks)
        labels = [textwrap.fill(printable(n), width, max_lines=2, placeholder="…") for n in names]
        ax.set_xticks(ticks, labels, **LITERAL)
        ax.set_xmargin(0.5 / len(ticks))
        return
    ax.set_xlim(x[0], x[-1])
    rug = np.unique([at for at in axis.rug if x[0] <= at <= x[-1]])
    heights = np.tile([0, 0.035, np.nan], len(rug))
    ax.plot(rug.repeat(3), heights, transform=ax.get_xaxis_transform(), color=GREY, lw=0.5)


def curves(ax: "Axes", panel: Curves) -> None:
    """Fitted curves over the true one, under the windows of its features (BSR, Figure 3)."""
    x, features = panel.x, panel.features[:_MOST_FEATURES]
    drawn = {"right": panel.right, "wrong": panel.wrong, "mean": [panel.mean], "true": [panel.true]}
    for kind, lines in drawn.items():
        dots = "o" if panel.axis.is_discrete and kind in ("mean", "true") else ""
        # As one broken line, all the curves cost little more to draw than one.
        y = np.ravel([[*line, math.nan] for line in lines])
        ax.plot(np.tile([*x, math.nan], len(lines)), y, marker=dots, markersize=4, **CURVES[kind])
    # One wild fit must not flatten the others.
    usual = np.nanquantile([panel.true, *panel.right, *panel.wrong], [0.002, 0.998])
    low, high = min(usual[0], *panel.true), max(usual[1], *panel.true)
    height = (high - low) or 1.0
    low, high = low - 0.1 * height, high + 0.05 * height
    free = 1 - _FEATURE_ROW * len(features)
    ax.set_ylim(low, high)
    ax.yaxis.set_major_locator(_fixed([y for y in ax.get_yticks() if low <= y <= high]))
    ax.set_ylim(low, low + (high - low) / free)
    covariate(ax, panel.axis, x)
    if features:
        ax.spines["left"].set_bounds(low, high)
        ax.fill_between([0, 1], free, 1, transform=ax.transAxes, color="white", zorder=2.45)
    for row, feature in enumerate(features):
        _feature(ax, feature, 1 - _FEATURE_ROW * (row + 0.65), x)
    fault = "missed" if features else "left out"
    if panel.axis.truth == "noise":
        fault = "noise, nonlinear"
    heading(ax, panel.axis.label, f"{fault} in {panel.errors} of {panel.reps}")


def _feature(ax: "Axes", feature: CheckedFeature, y: float, x: Sequence[float]) -> None:
    """One row above the curves: the feature, how often it was missed, and where it looks."""
    above: dict[str, Any] = {"transform": ax.transAxes, "size": 7.2, "zorder": 4, **LITERAL}
    ax.text(0.005, y + 0.022, short(feature.text, 44), color=INK, **above)
    if feature.missed:
        ax.text(
            1,
            y + 0.022,
            f"{SIGNS['failing']} {feature.missed}",
            ha="right",
            color=OUTCOMES["fail"],
            **above,
        )
    windows = np.clip(feature.windows, x[0], x[-1])
    ends = np.column_stack([windows, np.full(len(windows), np.nan)]).ravel()
    on_axis: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "color": GREY}
    ax.plot(ends, np.full(len(ends), y), lw=1, marker="|", ms=4, zorder=4, clip_on=False, **on_axis)
    for (low, high), (left, right) in zip(feature.windows, windows, strict=True):
        if math.isfinite(high - low) and left < right:
            ax.fill_between([left, right], 0, y, lw=0, alpha=0.1, **on_axis)


def bars(inclusion: Inclusion, blamed: Collection[str] = ()) -> list[Bar]:
    """The rows of the figure. Of many variables, the blamed and the most often wrong are named."""
    names, truths, shares = inclusion.names, inclusion.truths, inclusion.shares
    wanted = {name for term in blamed for name in _members(term, inclusion)}
    true = sorted((k for k in range(len(names)) if truths[k] != "noise"), key=shares.__getitem__)
    noise = sorted((k for k in range(len(names)) if truths[k] == "noise"), key=lambda k: -shares[k])
    true = true[: max(_MOST_BARS - len(noise), _MOST_BARS * 2 // 3)]
    shown = {*true, *noise[: _MOST_BARS - len(true)]}
    shown.update([k for k, name in enumerate(names) if name in wanted][:_MOST_BARS])
    labels = distinct((names[k] for k in sorted(shown)), 22)
    rows = [
        Bar(labels[names[k]], truths[k], shares[k], inclusion.mcses[k], names[k] in wanted)
        for k in sorted(shown)
    ]
    for truth in dict.fromkeys(truths):
        rest = [shares[k] for k in range(len(names)) if truths[k] == truth and k not in shown]
        if rest:
            rows.append(Bar(f"{len(rest)} others", truth, sum(rest) / len(rest)))
    return rows


def _members(term: str, inclusion: Inclusion) -> Sequence[str]:
    """The variables in what a verdict blames: a variable, a group, or a pair written "(a, b)"."""
    if term in inclusion.groups or term in inclusion.names:
        return inclusion.groups.get(term, [term])
    return [n for n in inclusion.names if term.startswith(f"({n}, ") or term.endswith(f", {n})")]


def inclusion(ax: "Axes", rows: Sequence[Bar], reps: int) -> None:
    """How often each variable was selected, with two Monte Carlo errors either way."""
    shares, errors = np.array([(row.share, 2 * row.mcse) for row in rows]).T
    lower, upper = np.clip([shares - errors, shares + errors], 0, 1)
    for truth, (colour, marker) in TRUTHS.items():
        if at := [k for k, row in enumerate(rows) if row.truth == truth]:
            ax.hlines(at, 0, shares[at], color=colour, lw=6, alpha=0.3)
            ax.hlines(at, lower[at], upper[at], color=colour, lw=1)
            ax.plot(shares[at], at, marker, color=colour, ms=5, label=truth, clip_on=False)
    ax.set_yticks(range(len(rows)), [row.label for row in rows], **LITERAL)
    for k in (k for k, row in enumerate(rows) if row.is_blamed):
        ax.get_yticklabels()[k].set(color=OUTCOMES["fail"], weight="bold")
    ax.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "25%", "50%", "75%", "100%"])
    ax.set(xlim=(0, 1.02), ylim=(len(rows) - 0.4, -0.6))
    ax.set_xlabel(f"selected, in {reps} replications", size=SMALL, color=GREY)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color=FAINT, lw=0.6)
    _legend(ax, ncols=4, borderaxespad=0.1, handletextpad=0.1, columnspacing=0.4)


def pmse(ax: "Axes", histogram: Histogram) -> None:
    """The distribution of pmse, beside the least that any model can reach."""
    ax.stairs(histogram.counts, histogram.edges, fill=True, color=SKY)
    median, floor = histogram.median, histogram.floor
    ax.axvline(median, color=INK, lw=1.4, label=f"median {figure(median)}")
    ax.axvline(floor, color=GREY, lw=1.4, ls=":", label=f"true model {figure(floor)}")
    label = f"pmse, in {histogram.reps} replications"
    if histogram.beyond:
        label = f"pmse; {histogram.beyond} of {histogram.reps} lie beyond"
        label += f", up to {figure(histogram.largest)}"
    ax.set_xlabel(label, size=SMALL, color=GREY)
    ax.set_ylabel("replications", size=SMALL, color=GREY)
    ax.locator_params(axis="y", integer=True)
    _legend(ax, ncols=2, borderaxespad=0.1, columnspacing=1)


def bounds(ax: "Axes", verdict: Verdict, colour: str) -> None:
    """A claim's estimate and bounds over the replications, against its limits."""
    reps, estimate, lower, upper = np.reshape(verdict.trace, (-1, 4)).T
    limits = [limit for limit in (verdict.low, verdict.high) if math.isfinite(limit)]
    # The first bounds are too wide to set the scale by.
    late = reps >= verdict.reps / 4
    slack = [verdict.low - verdict.slack, verdict.high + verdict.slack] if verdict.slack else []
    low, high = scale([*limits, *slack, *estimate[late], *lower[late], *upper[late]])
    beyond = 2 * low - high, 2 * high - low
    ax.fill_between(reps, lower.clip(*beyond), upper.clip(*beyond), color=colour, alpha=0.18, lw=0)
    ax.plot(reps, estimate, color=colour, lw=1.5, marker="o", ms=4, markevery=slice(-1, None))
    for limit in limits:
        ax.axhline(limit, color=INK, lw=1, dashes=(4, 2))
    for limit in filter(math.isfinite, slack):
        ax.axhline(limit, color=GREY, lw=1, ls=":")
    ax.set(xlim=(0, 1.03 * max(verdict.reps, 1)), ylim=(low, high))
    ax.set_xlabel("replications", size=SMALL, color=GREY)
    ax.locator_params(axis="x", integer=True)


def complexity(ax: "Axes", table: Complexity) -> None:
    """The 3 x 3 table of true against fitted complexity, shaded by the share of each row."""
    ax.imshow(table.shares, cmap="Blues", vmin=0, vmax=1.8)
    for (row, column), mean in np.ndenumerate(table.means):
        ax.text(column, row, f"{mean:.2f}", ha="center", va="center", color=INK)
    ax.set_xticks(range(3), table.labels)
    ax.set_yticks(range(3), table.labels)
    ax.set(xlabel="fitted", ylabel="true")
    heading(ax, "Mean number of variables", f"{table.reps} fits")


def estimates(ax: "Axes", name: str, rows: Sequence[tuple[float, float]]) -> None:
    """One measure's value for several methods, with two Monte Carlo errors either way."""
    values, errors = np.transpose(rows)
    ax.hlines(range(len(rows)), values - 2 * errors, values + 2 * errors, color=BLUE)
    ax.plot(values, range(len(rows)), "o", color=BLUE, ms=5)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_yticks(range(len(rows)), [""] * len(rows))
    ax.grid(axis="y", color=FAINT, lw=0.6)
    heading(ax, name)


def _fixed(ticks: Sequence[float]) -> "Locator":
    """Unlike `set_ticks`, this makes no artist until the figure is drawn."""
    from matplotlib.ticker import FixedLocator

    return FixedLocator(ticks)


def _legend(ax: "Axes", **spacing: Any) -> None:
    above: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1)}
    ax.legend(frameon=False, fontsize=SMALL, handlelength=1.2, **above, **spacing)
