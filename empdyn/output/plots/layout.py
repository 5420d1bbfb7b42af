"""Places a grid of panels so that no label is clipped.

Matplotlib's constrained layout draws every label three times to measure it, which is a third of the cost of a small
report's figures, and it cannot wrap a long name. The size of a label is known from its letters.
"""

import textwrap
from functools import cache

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from empdyn.base.arrays import Floats

_LINE, _TICK, _GAP, _BAR = 0.135, 0.09, 0.07, 0.1
"""In inches: a line of text, a tick with its pad, the space around labels, and a colour bar."""
TICK_POINTS, LABEL_POINTS = 7.0, 7.7


@cache
def _advance(mark: str) -> float:
    """A letter's width in ems. One that our font lacks is taken to be square."""
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    font.set_size(100, 72)
    return font.load_char(ord(mark)).linearHoriAdvance / 65536 / 100 if font.get_char_index(ord(mark)) else 1.0


def inches(text: str, points: float) -> float:
    return sum(map(_advance, text)) * points / 72


def wrapped(text: str, room: float, lines: int = 2, points: float = LABEL_POINTS) -> str:
    """The text in lines of at most `room` inches, cut short if it needs more of them."""
    for width in range(min(len(text), 150), 3, -1):
        parts = textwrap.wrap(text, width)
        if len(parts) > lines:
            parts[lines - 1 :] = [" ".join(parts[lines - 1 :])[: width - 1] + "…"]
        if all(inches(part, points) <= room for part in parts):
            return "\n".join(parts)
    return text[:4]


def _ticks(axis: Axis) -> tuple[float, bool]:
    """The width of the widest tick label, and whether a power of ten or a year stands at the end of the axis."""
    low, high = sorted(axis.get_view_interval())
    formatter, places = axis.get_major_formatter(), axis.get_majorticklocs()
    texts = [text for text, at in zip(formatter.format_ticks(list(places)), places, strict=True) if low <= at <= high]
    return max((inches(text, TICK_POINTS) for text in texts), default=0.0), bool(formatter.get_offset())


def _label(axis: Axis) -> float:
    text = axis.get_label_text()
    return _LINE * (text.count("\n") + 1) + 0.04 if text else 0.0


def _margins(panel: Axes, bar: Axes | None) -> tuple[float, float, float, float]:
    """Left, right, bottom and top."""
    (across, below), (up, above) = _ticks(panel.xaxis), _ticks(panel.yaxis)
    right = across / 2
    if bar is not None:
        width, raised = _ticks(bar.yaxis)
        right, above = 2 * _BAR + _TICK + width + _label(bar.yaxis), above or raised
    bottom = _TICK + _LINE + _label(panel.xaxis) + _LINE * below * (not panel.get_xlabel())
    return _TICK + max(up + _label(panel.yaxis), across / 2) + _GAP, right + _GAP / 2, bottom, _GAP + _LINE * above


def _boxes(panels: list[Axes], columns: int, bars: dict[Axes, Axes], across: float, up: float) -> Floats:
    """The left, bottom, width and height of each panel, in inches."""
    rows = -(-len(panels) // columns)
    margins = np.zeros((rows * columns, 4))
    margins[: len(panels)] = [_margins(panel, bars.get(panel)) for panel in panels]
    sides, ends = (
        margins.reshape(rows, columns, 4).max(axis=0)[:, :2],
        margins.reshape(rows, columns, 4).max(axis=1)[:, 2:],
    )
    width, height = (across - sides.sum()) / columns, (up - ends.sum()) / rows
    lefts = np.cumsum(sides.sum(axis=1) + width) - width - sides[:, 1]
    bottoms = up - np.cumsum(ends.sum(axis=1) + height) + ends[:, 0]
    return np.array([(left, bottom, width, height) for bottom in bottoms for left in lefts])


def arrange(figure: Figure, panels: list[Axes], columns: int, bars: dict[Axes, Axes], legend_lines: int) -> None:
    """Give all panels one size. `bars` holds the colour bar that stands to the right of a panel."""
    size = np.tile(figure.get_size_inches(), 2)
    room = (size[0], size[1] - legend_lines * (_LINE + 0.03) - 0.06 * bool(legend_lines))
    axes = [*(panel.xaxis for panel in panels), *(each.yaxis for each in [*panels, *bars.values()])]
    texts, boxes = [axis.get_label_text() for axis in axes], _boxes(panels, columns, bars, *room)
    # A second line of a label makes the panels smaller, which may wrap another.
    for _ in range(3):
        lengths = [boxes[0, 2 if index < len(panels) else 3] + _GAP for index in range(len(axes))]
        fitted = list(map(wrapped, texts, lengths))
        if fitted == [axis.get_label_text() for axis in axes]:
            break
        for axis, text in zip(axes, fitted, strict=True):
            axis.label.set_text(text)
        boxes = _boxes(panels, columns, bars, *room)
    for panel, (left, bottom, width, height) in zip(panels, boxes, strict=False):
        panel.set_position(tuple((left, bottom, width, height) / size))
        if panel in bars:
            bars[panel].set_position(tuple((left + width + _BAR, bottom, _BAR, height) / size))
