"""Matplotlib figures that need no pyplot: grids for notebooks, and SVG for the page."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

import matplotlib
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pytest_modelsel.display.palette import GREY

#: Draws a panel of this height, with this margin for its left labels (both in inches), as SVG.
Svg = Callable[[Callable[[Axes], None], float, float], str]

#: The width of a panel, in inches; on a phone it is shown at about its own size.
WIDTH = 3.7

_COLUMNS = 3

_METADATA = ("Creator", "Date", "Format", "Type")
_PATH = re.compile(r'<path d="[^"]*"')
_DIGITS = re.compile(r"(?<=\.\d)\d+|(?<= )\n|(?<=[MLC]) ")
_NEEDLESS = re.compile(r'(?<=<g) id="[^"]*"|<style.*?</style>|(?<=>)\n +', re.DOTALL)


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


@contextmanager
def inline() -> Iterator[Svg]:
    """Gives a function that draws panels for one page, whatever the user's Matplotlib style."""
    numbers = count()

    def svg(draw: Callable[[Axes], None], height: float, left: float) -> str:
        # Fixed margins, since a layout engine would draw everything twice.
        figure = Figure(figsize=(WIDTH, height))
        box = (left / WIDTH, 0.42 / height, 1 - (left + 0.17) / WIDTH, 1 - 0.72 / height)
        draw(_dressed(figure.add_axes(box)))
        matplotlib.rcParams["svg.hashsalt"] = str(next(numbers))  # ids must differ within a page
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(_METADATA))
        return _compact(text.getvalue())

    style = {"svg.fonttype": "none", "path.simplify_threshold": 0.15, "font.family": "DejaVu Sans"}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # The browser sets the text, in fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield svg


def _dressed(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=GREY, linewidth=0.6)
    ax.tick_params(labelsize=8, colors=GREY, length=2.5, width=0.6)
    ax.locator_params(nbins=6)
    for axis in (ax.xaxis, ax.yaxis):  # an offset in a corner would run into the heading
        axis.set_major_formatter(lambda value, _: f"{value + 0:g}".replace("-", "\N{MINUS SIGN}"))
    ax.set_axisbelow(True)
    return ax


def _compact(svg: str) -> str:
    """The drawing alone, with coordinates to a tenth of a point. A name cannot hold a `<`."""
    svg = _NEEDLESS.sub("", svg[svg.index("<svg") :])
    return _PATH.sub(lambda path: _DIGITS.sub("", path[0]), svg)
