"""Matplotlib figures that need no pyplot: grids for notebooks, and SVG for the page."""

import io
import math
import re
import warnings
from collections.abc import Callable
from typing import Any, cast

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT
from matplotlib.ticker import FuncFormatter, NullLocator
from matplotlib.transforms import offset_copy

from pytest_modelsel.display import palette
from pytest_modelsel.display.palette import GREY

#: The width of a panel, in inches; on a phone it is shown at about its own size.
WIDTH = 3.7

_COLUMNS = 3

_METADATA = ("Creator", "Date", "Format", "Type")
_PATH = re.compile(r'<path d="[^"]*"')
_DIGITS = re.compile(r"(?<=\.\d)\d+|(?<= )\n|(?<=[MLC]) ")
_NEEDLESS = re.compile(r'(?<=<g) id="[^"]*"|<style.*?</style>|(?<=>)\n +', re.DOTALL)
_STYLE = re.compile(r'<[^<>]* style="[^"]*"')
_COLOUR = re.compile("#[0-9a-f]{6}")

#: The colours that the page's style sheet sets, so that they follow a dark theme.
_THEMED = {
    "#ffffff": "var(--modelsel-paper)",
    palette.INK: "var(--ink)",
    palette.GREY: "var(--grey)",
    palette.FAINT: "var(--faint)",
    palette.BLUE: "var(--blue)",
    palette.SKY: "var(--sky)",
    palette.OUTCOMES["fail"]: "var(--modelsel-fail)",
    palette.OUTCOMES["pass"]: "var(--modelsel-pass)",
}

_FOR_PAGE = {
    "svg.fonttype": "none",
    "path.simplify_threshold": 0.15,
    "font.family": "DejaVu Sans",
    "text.color": palette.INK,
}


class Picture(Figure):
    """A figure that Jupyter shows even if pyplot was never imported."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=200)
        return image.getvalue(), {"width": round(100 * self.get_figwidth())}


def grid(
    panels: int, width: float, height: float, columns: int | None = None
) -> tuple[Figure, list[Axes]]:
    """A figure with so many axes, each of this size in inches; by default, three to a row."""
    columns = min(columns or _COLUMNS, panels)
    rows = math.ceil(panels / columns)
    figure = Picture(figsize=(width * columns, height * rows + 0.3), layout="constrained")
    return figure, [_dressed(figure.add_subplot(rows, columns, k + 1)) for k in range(panels)]


def svg(draw: Callable[[Axes], None], height: float, left: float, salt: str) -> str:
    """A panel for the page, whatever the user's Matplotlib style.

    The height and the `left` margin are in inches. The `salt` keeps its ids apart from others'.
    """
    style = _FOR_PAGE | {"svg.hashsalt": salt}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # The browser sets the text, in fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        # Fixed margins, since a layout engine would draw everything twice.
        figure = Figure(figsize=(WIDTH, height), frameon=False)
        box = (left / WIDTH, 0.42 / height, 1 - (left + 0.17) / WIDTH, 1 - 0.72 / height)
        ax = _dressed(figure.add_axes(box))
        draw(ax)
        _write_numbers(ax)
        # Left to itself, Matplotlib lays out every tick several times to place these.
        ax.set_title("", y=1)
        ax.xaxis.set_label_coords(0.5, -0.27 / (height - 0.72))
        ax.yaxis.set_label_coords(-0.11, 0.5)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(_METADATA))
    return _with_theme(_compact(text.getvalue()))


def themed(colour: str) -> str:
    """A colour of the palette in CSS, as the page's light or dark theme has it."""
    return _THEMED.get(colour, colour)


def _dressed(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=GREY, linewidth=0.6)
    ax.tick_params(labelsize=8, colors=GREY, length=2.5, width=0.6)
    ax.locator_params(nbins=6)
    for axis in (ax.xaxis, ax.yaxis):  # an offset in a corner would run into the heading
        axis.set_major_formatter(_number)
    ax.set_axisbelow(True)
    return ax


def _number(value: float, _: object = None) -> str:
    return f"{value + 0:g}".replace("-", "\N{MINUS SIGN}")


def _write_numbers(ax: Axes) -> None:
    """Replace the ticks of numeric axes by plain text, which is quicker to make and to draw."""
    for axis, is_x in ((ax.xaxis, True), (ax.yaxis, False)):
        formatter = axis.get_major_formatter()
        if not isinstance(formatter, FuncFormatter) or formatter.func is not _number:
            continue
        low, high = sorted(axis.get_view_interval())
        values = [value for value in axis.get_majorticklocs() if low <= value <= high]
        axis.set_major_locator(NullLocator())
        edge = [0.0] * len(values)
        if is_x:
            xs, ys, along, mark = values, edge, ax.get_xaxis_transform(), TICKDOWN
            place: dict[str, Any] = {"ha": "center", "va": "top"}
        else:
            xs, ys, along, mark = edge, values, ax.get_yaxis_transform(), TICKLEFT
            place = {"ha": "right", "va": "center_baseline"}
        style: dict[str, Any] = {"color": GREY, "clip_on": False}
        marks: dict[str, Any] = {"ls": "", "marker": mark, "ms": 2.5, "mew": 0.6}
        ax.add_artist(Line2D(xs, ys, transform=along, **marks, **style))
        beside = offset_copy(along, cast(Figure, ax.figure), -5 * (not is_x), -5 * is_x, "points")
        for x, y, value in zip(xs, ys, values, strict=True):
            ax.text(x, y, _number(value), size=8, transform=beside, **style, **place)


def _with_theme(drawing: str) -> str:
    def recoloured(tag: re.Match[str]) -> str:
        return _COLOUR.sub(lambda colour: themed(colour[0]), tag[0])

    return _STYLE.sub(recoloured, drawing)


def _compact(drawing: str) -> str:
    """The drawing alone, with coordinates to a tenth of a point. A name cannot hold a `<`."""
    drawing = _NEEDLESS.sub("", drawing[drawing.index("<svg") :])
    return _PATH.sub(lambda path: _DIGITS.sub("", path[0]), drawing)
