"""Figures of the data and of their derivatives."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from empdyn.base.series import Series
from empdyn.output.notation import Notation
from empdyn.output.plots import marks, theme
from empdyn.output.plots.runs import about_runs, each_run, first
from empdyn.output.plots.theme import BLUE, COLOURS, GREY, INK, RED, Plot, axis_name, clock, label, themed
from empdyn.output.words import METHODS

if TYPE_CHECKING:
    from empdyn.preprocess.comparison import Comparison
    from empdyn.preprocess.derivatives import Derivative
    from empdyn.preprocess.survey import Survey


def rate_name(names: Notation, state: str, order: int = 1) -> str:
    return f"{'Rate' if order == 1 else 'Acceleration'} of {axis_name(names, state, unit=False)}"


@themed
def series_and_rates(series: Series, survey: "Survey", names: Notation) -> Plot:
    states, cut = first(series.states, 10)
    inputs, estimated = series.inputs[:4], survey.derivatives
    rates = [estimated.derivative] if estimated.second is None else [estimated.derivative, estimated.second]
    caption = f"Each state with its smoothed course (left), and its estimated rate of change per {names.per}"
    caption += " (middle) and acceleration (right)." if len(rates) == 2 else " (right)."
    caption += (" The inputs are at the bottom." if inputs else "") + about_runs(len(series.runs)) + cut
    columns = 1 + len(rates)
    figure, panels = theme.grid("series", caption, columns * len(states) + len(inputs), columns, 1.45)
    times, most = clock(names, series.times), max(100, 500 // len(series.runs[:20]))
    for rows, style in each_run(np.array(series.runs)[series.run_of_row]):
        for index in range(len(states)):
            level, *others = panels[columns * index : columns * (index + 1)]
            marks.dots(level, times[rows], series.values[rows, index], most, **style)
            for panel, values in zip([level, *others], [estimated.smoothed, *rates], strict=True):
                seen = rows & np.isfinite(values[:, index])
                marks.line(panel, times[seen], values[seen, index], color=style.get("color", BLUE))
        for index, panel in enumerate(panels[columns * len(states) :]):
            marks.line(panel, times[rows], series.input_values[rows, index], color=style.get("color", INK))
    titles = [
        rate_name(names, state, order) if order else axis_name(names, state)
        for state in states
        for order in range(columns)
    ]
    for index, panel in enumerate(panels[: columns * len(states)]):
        if index % columns:
            marks.zero_line(panel)
    for panel, title in zip(panels, [*titles, *(axis_name(names, name) for name in inputs)], strict=True):
        label(panel, y=title)
    theme.time_axes(panels, names)
    theme.legend(figure, panels)
    return figure


def _draw_methods(panel: Axes, comparison: "Comparison", names: Notation) -> None:
    for method, found in comparison.results.items():
        index, best = list(METHODS).index(method), method == comparison.recommended
        style = {"color": COLOURS[index], "linestyle": theme.DASHES[index % 4], "zorder": 3 if best else 2}
        marks.line(panel, clock(names, found.times), found.derivative, 600, label=METHODS[method].short, **style)
    bulk = (pd.Series(found.derivative).quantile([0.1, 0.9]) for found in comparison.results.values())
    marks.keep_in_view(panel, comparison.results[comparison.recommended].derivative, *bulk, reach=0.5)


@themed
def methods(comparison: "Comparison", names: Notation) -> Plot:
    figure, panels = theme.grid("methods", "The derivative by each method.", 1, 1, 2.0)
    _draw_methods(panels[0], comparison, names)
    label(panels[0], y="Derivative")
    theme.time_axes(panels, names)
    theme.legend(figure, panels)
    return figure


@themed
def derivative(found: "Derivative", names: Notation) -> Plot:
    """One column with its smoothed course and its derivative; for TVR, the diagnostic plot."""
    if found.method == "tvr":
        return tvr_diagnostic({"values": found}, names)
    figure, (left, right) = theme.grid("derivative", "The values, smoothed, and their derivative.", 2, 2, 1.9)
    marks.dots(left, found.times, found.values)
    for panel, curve, title in ((left, found.smoothed, "Values"), (right, found.derivative, "Derivative")):
        marks.line(panel, found.times, curve)
        label(panel, y=title)
    theme.time_axes(figure.panels, names)
    return figure


@themed
def methods_and_spectra(survey: "Survey", names: Notation) -> Plot | None:
    states, cut = first([state for state in survey.comparisons if state in survey.sampling.spectra], 6)
    if not states:
        return None
    caption = f"The derivative by each method (left), and the power of each state by period (right).{cut}"
    figure, panels = theme.grid("methods", caption, 2 * len(states), 2, 1.45)
    for state, left, right in zip(states, panels[::2], panels[1::2], strict=True):
        _draw_methods(left, survey.comparisons[state], names)
        label(left, y=rate_name(names, state))
        theme.time_axis(left, names, named=state == states[-1])
        marks.line(right, *survey.sampling.spectra[state], color=INK)
        theme.logarithmic(right, "x")
        label(right, f"Period ({names.time_unit})" if state == states[-1] else None, "Power")
    theme.legend(figure, panels)
    return figure


@themed
def tvr_diagnostic(fits: Mapping[str, "Derivative"], names: Notation) -> Plot:
    states, cut = first(list(fits), 5)
    caption = (
        "Total-variation regularization: what the smoothing leaves of the data, the derivative, and the error on "
        f"held-out points for each penalty. The dashed line marks the penalty used; a cross, a failed solve.{cut}"
    )
    figure, panels = theme.grid("tvr", caption, 3 * len(states), 3, 1.5)
    for index, state in enumerate(states):
        found, (left, middle, right) = fits[state], panels[3 * index : 3 * index + 3]
        times = clock(names, found.times)
        marks.zero_line(left)
        marks.dots(left, times, found.values - found.smoothed, 300)
        marks.line(middle, times, found.derivative)
        label(left, y=f"{axis_name(names, state, unit=False)} − smoothed")
        label(middle, y=rate_name(names, state))
        for panel in (left, middle):
            theme.time_axis(panel, names)
        if found.trials is None:
            right.set_axis_off()
            continue
        for order, trials in found.trials.sort_values("penalty").groupby("order"):
            right.plot(trials.penalty, trials.score, "o-", color=COLOURS[order], markersize=3, label=f"Order {order}")
        failed = found.trials.penalty[~np.isfinite(found.trials.score)]
        right.plot(failed, [0.95] * len(failed), "X", color=RED, transform=right.get_xaxis_transform())
        right.axvline(found.settings["penalty"], color=GREY, linestyle="--")
        theme.logarithmic(right, "x")
        label(right, "Penalty", "Held-out error")
    theme.legend(figure, panels)
    return figure
