"""The one look of all figures, and their panels, axes and legends."""

import io
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

import matplotlib
import numpy as np
from matplotlib import dates, font_manager, rcsetup, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from empdyn.output.notation import Notation
from empdyn.output.numbers import number_text
from empdyn.output.plots.layout import LABEL_POINTS, TICK_POINTS, arrange, inches, wrapped

COLOURS = ["#0173b2", "#de8f05", "#029e73", "#d55e00", "#cc78bc", "#ca9161", "#fbafe4", "#949494", "#ece133", "#56b4e9"]
"""seaborn's palette for colour-blind readers."""
BLUE, ORANGE, GREEN, RED = COLOURS[:4]
INK, GREY = "#262626", "#949494"
TIME_COLOURS = matplotlib.colormaps["viridis"].resampled(32)
"""With more steps, matplotlib would turn a colour bar into a picture."""
DASHES = ["-", "--", ":", "-."]
WIDTH = 6.4
"""The width of the page's text, in inches."""
_TALLEST = 7.8
_WIDE_FONTS = ["Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS"]
_Arguments = ParamSpec("_Arguments")
_Drawn = TypeVar("_Drawn")


@cache
def _settings() -> dict[Any, Any]:
    installed = set(font_manager.get_font_names())
    return {
        **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
        **dict.fromkeys(["figure.facecolor", "axes.facecolor"], "white"),
        **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.grid"], False),
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], TICK_POINTS),
        **dict.fromkeys(["font.size", "axes.labelsize"], LABEL_POINTS),
        "font.family": ["DejaVu Sans", *(font for font in _WIDE_FONTS if font in installed)],
        "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
        "figure.constrained_layout.use": False,
        "figure.autolayout": False,
        "axes.linewidth": 0.6,
        "axes.titley": 1.0,
        "axes.formatter.limits": (-3, 5),
        "axes.formatter.offset_threshold": 6,
        **{f"{axis}tick.major.{key}": size for axis in "xy" for key, size in (("size", 2.5), ("width", 0.6))},
        "axes.axisbelow": True,
        "lines.linewidth": 1.2,
        "lines.markersize": 4.8,
        "lines.solid_capstyle": "round",
        "lines.markeredgewidth": 0,
        "legend.frameon": False,
        # A name with two dollar signs is not mathematics.
        "text.parse_math": False,
        "text.usetex": False,
        "svg.fonttype": "path",
        "svg.hashsalt": "empdyn",
        "pdf.fonttype": 42,
        "savefig.dpi": 200,
    }


@contextmanager
def _theme() -> Iterator[None]:
    with matplotlib.rc_context(_settings()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class Plot(Figure):
    """A matplotlib figure with a name and a caption in Markdown. It shows itself in Jupyter, with no pyplot."""

    def __init__(self, name: str, caption: str, size: tuple[float, float], columns: int) -> None:
        super().__init__(figsize=size)
        self.name, self.caption, self.columns = name, caption, columns
        self.panels: list[Axes] = []
        self.bars: dict[Axes, Axes] = {}
        self.legend_lines = 0

    def savefig(self, *args: Any, **options: Any) -> None:
        with _theme():
            super().savefig(*args, **options)

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        self.savefig(text, format="svg")
        return text.getvalue()


def themed(draw: Callable[_Arguments, _Drawn]) -> Callable[_Arguments, _Drawn]:
    """Run a drawing function in the theme and lay out its figure. The user's own matplotlib settings are left alone."""

    @wraps(draw)
    def inside(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Drawn:
        with _theme():
            if isinstance(figure := draw(*args, **kwargs), Plot):
                arrange(figure, figure.panels, figure.columns, figure.bars, figure.legend_lines)
            return figure

    return inside


def grid(
    name: str, caption: str, count: int, columns: int = 1, height: float = 1.6, width: float = WIDTH
) -> tuple[Plot, list[Axes]]:
    """A figure of `count` panels, each `height` inches high unless the page is too short for that."""
    columns = min(columns, count)
    figure = Plot(name, caption, (width, min(math.ceil(count / columns) * height + 0.3, _TALLEST)), columns)
    figure.panels = [figure.add_axes((0, 0, 1, 1)) for _ in range(count)]
    for panel in figure.panels:
        panel.locator_params(axis="x", nbins=max(3, 8 // columns))
        panel.locator_params(axis="y", nbins=4, min_n_ticks=3)
    return figure, figure.panels


def _plot_of(panel: Axes) -> Plot:
    return cast(Plot, panel.figure)


def state_grid(name: str, caption: str, count: int, height: float) -> tuple[Plot, list[Axes]]:
    """A panel for each state. Three would be too narrow in a row, so they are stacked, and lower."""
    if count == 3:
        return grid(name, caption, count, 1, 0.55 * height)
    return grid(name, caption, count, 3 if count == 9 or count > 10 else 2, height)


def _drawable(text: str) -> bool:
    paths = (
        font_manager.findfont(font_manager.FontProperties(family=[family])) for family in _settings()["font.family"]
    )
    fonts = [font_manager.get_font(path) for path in paths]
    return all(any(font.get_char_index(ord(mark)) for font in fonts) for mark in text)


def axis_name(names: Notation, column: str, unit: bool = True) -> str:
    """A column's label; its symbol, if no installed font has the label's letters."""
    text = names.titled(column) if unit else names.label(column)
    return text if text.isascii() or _drawable(text) else names.symbol(column).text


def label(panel: Axes, x: str | None = None, y: str | None = None) -> None:
    """Name the axes. A long name is wrapped when the figure is laid out."""
    if x:
        panel.set_xlabel(x)
    if y:
        panel.set_ylabel(y)


def legend(figure: Plot, panels: Sequence[Axes]) -> None:
    """One legend above all panels, for what they have labelled with `entry`."""
    found = {text: mark for panel in panels for mark, text in zip(*panel.get_legend_handles_labels(), strict=True)}
    if len(found) > 1:
        fit = int(figure.get_figwidth() / (max(inches(text, TICK_POINTS) for text in found) + 0.42))
        columns = max(1, min(len(found), fit))
        figure.legend(
            found.values(), found.keys(), loc="upper center", ncols=columns, columnspacing=1.2, borderaxespad=0
        )
        figure.legend_lines = math.ceil(len(found) / columns)
        figure.set_figheight(figure.get_figheight() + 0.18 * figure.legend_lines)


def entry(text: str) -> str:
    """A user's text as a legend's entry. Matplotlib would hide one that starts with an underscore."""
    return ("\u200b" if text.startswith("_") else "") + wrapped(text, 1.8, 1, TICK_POINTS)


def logarithmic(panel: Axes, which: str) -> None:
    """A logarithmic axis with plain numbers."""
    panel.set(**{f"{which}scale": "log"})
    axis = panel.xaxis if which == "x" else panel.yaxis
    low, high = axis.get_data_interval()
    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,), numticks=5))
    plain_ticks(axis)


def plain_ticks(axis: Axis) -> None:
    """Matplotlib writes the ticks of a logarithmic axis as mathematics, which the theme turns off."""
    axis.set_major_formatter(lambda value, _: number_text(value))
    axis.set_minor_locator(ticker.NullLocator())


def whole_numbers(panel: Axes) -> None:
    panel.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))


def clock(names: Notation, times: ArrayLike) -> Any:
    """Times as they are plotted: as dates, where the file had dates."""
    return np.asarray(times, float) if (dated := names.dates(times)) is None else dates.date2num(dated)


def _date_ticks(axis: Axis, fewest: int, most: int) -> None:
    locator = dates.AutoDateLocator(minticks=fewest, maxticks=most)
    axis.set_major_locator(locator)
    axis.set_major_formatter(dates.ConciseDateFormatter(locator))


def time_axis(panel: Axes, names: Notation, named: bool = True) -> None:
    """Finish an axis on which `clock` times were drawn."""
    dated = names.dated
    if dated:
        columns = _plot_of(panel).columns
        _date_ticks(panel.xaxis, 2 if columns > 1 else 4, max(5, 10 // columns))
    elif names.whole_times:
        panel.xaxis.get_major_locator().set_params(integer=True, steps=[1, 2, 5, 10])  # type: ignore[call-arg]
    if named:
        label(panel, axis_name(names, names.time, unit=not dated))


def time_axes(panels: Sequence[Axes], names: Notation) -> None:
    """Finish a grid of time series. Only the lowest panel of each column names the axis."""
    columns = _plot_of(panels[0]).columns
    for index, panel in enumerate(panels):
        time_axis(panel, names, named=index >= len(panels) - columns)


def colour_bar(coloured: Any, panel: Axes, names: Notation, title: str | None) -> None:
    """The scale of a colour, beside a panel; with no title, of time."""
    figure = _plot_of(panel)
    figure.bars[panel] = figure.add_axes((0, 0, 1, 1))
    bar = figure.colorbar(coloured, cax=figure.bars[panel], ticks=ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
    bar.set_label(title or axis_name(names, names.time, unit=not names.dated))
    bar.ax.spines["outline"].set_visible(False)
    if title is None and names.dated:
        _date_ticks(bar.ax.yaxis, 3, 6)
