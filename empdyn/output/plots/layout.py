"""Places a grid of panels so that no label is clipped.

Matplotlib's constrained layout draws every label three times to measure it, which is a third of the cost of a small
report's figures. The size of our labels is known from their letters.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

_DIGIT, _LINE, _TICK, _GAP = 0.063, 0.135, 0.09, 0.07
"""In inches: the width of a digit, the height of a line of text, a tick with its pad, and the space around labels."""
_BAR = 0.1


def _ticks(axis: Axis) -> tuple[float, bool]:
    """The width of the widest tick label, and whether a power of ten or a year stands at the end of the axis."""
    low, high = sorted(axis.get_view_interval())
    formatter, places = axis.get_major_formatter(), axis.get_majorticklocs()
    texts = [text for text, place in zip(formatter.format_ticks(places), places, strict=True) if low <= place <= high]
    widths = (
        sum(1.35 if mark in "−×" or mark.isalpha() else 0.5 if mark == "." else 1 for mark in text) for text in texts
    )
    return _DIGIT * max(widths, default=0), bool(formatter.get_offset())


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
    bottom = _TICK + _LINE + max(_label(panel.xaxis), _LINE * below)
    return _TICK + up + _label(panel.yaxis) + _GAP, right + _GAP / 2, bottom, _GAP + _LINE * above


def arrange(figure: Figure, panels: list[Axes], columns: int, bars: dict[Axes, Axes], legend_lines: int) -> None:
    """Give all panels one size. `bars` holds the colour bar that stands to the right of a panel."""
    rows = -(-len(panels) // columns)
    margins = np.zeros((rows * columns, 4))
    margins[: len(panels)] = [_margins(panel, bars.get(panel)) for panel in panels]
    by_column, by_row = margins.reshape(rows, columns, 4).max(axis=0), margins.reshape(rows, columns, 4).max(axis=1)
    size = figure.get_size_inches()
    top = size[1] - legend_lines * (_LINE + 0.03) - 0.06 * bool(legend_lines)
    width, height = (size[0] - by_column[:, :2].sum()) / columns, (top - by_row[:, 2:].sum()) / rows
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        x = by_column[:column, :2].sum() + column * width + by_column[column, 0]
        y = top - by_row[:row, 2:].sum() - (row + 1) * height - by_row[row, 3]
        panel.set_position((x / size[0], y / size[1], width / size[0], height / size[1]))
        if panel in bars:
            bars[panel].set_position(((x + width + _BAR) / size[0], y / size[1], _BAR / size[0], height / size[1]))
