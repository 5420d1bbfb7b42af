"""Figures of a result: the law against the data, the front, and the shape of an SDE."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from empdyn.base.result import Result
from empdyn.output.notation import Notation
from empdyn.output.plots import marks, theme
from empdyn.output.plots.data import rate_name
from empdyn.output.plots.runs import about_runs, each_run, first
from empdyn.output.plots.theme import BLUE, GREY, INK, RED, Plot, axis_name, clock, label, themed


@themed
def fit(result: Result, names: Notation, most: int = 24) -> Plot:
    """The law against the data."""
    if "derivative_fit" in result.tables:
        return _derivative_fit(result, names, most)
    series, model = result.series, result.model
    states, cut = first(model.states, most)
    curve = "fitted trajectory" if model.kind == "ode" else "prediction from the rows before"
    caption = f"The data (points) and the model's {curve} (line).{about_runs(len(series.runs))}"
    if not np.isfinite(series.values).any(axis=0).all():
        caption += " A state with no points is unobserved."
    if has_outliers(result):
        caption += " Crosses are outliers, at the edge if they lie beyond it."
    figure, panels = _fit_grid(caption + cut, len(states))
    times, dots = clock(names, series.times), max(100, 500 // len(series.runs[:20]))
    for index, (state, panel) in enumerate(zip(states, panels, strict=True)):
        observed, kept = series.values[:, series.states.index(state)], counted_values(result, state)
        for rows, style in each_run(np.array(series.runs)[series.run_of_row]):
            marks.dots(panel, times[rows], kept[rows], dots, alpha=0.75, **style)
            points = _curve(times[rows], result.fitted[rows, index], model.kind == "ode")
            marks.line(panel, *points, color=style.get("color", BLUE), zorder=1.5 if rows.sum() > 1000 else 2)
        marks.keep_in_view(panel, kept)
        if (left_out := np.flatnonzero(np.isfinite(observed) & np.isnan(kept))[:300]).size:
            levels = np.clip(observed[left_out], *panel.get_ylim())
            panel.plot(times[left_out], levels, "X", color=RED, markersize=5, clip_on=False, scaley=False)
        label(panel, y=axis_name(names, state))
    theme.time_axes(panels, names)
    theme.legend(figure, panels)
    return figure


def has_outliers(result: Result) -> bool:
    return len(result.tables.get("outliers", ())) > 0


def counted_values(result: Result, state: str) -> np.ndarray:
    """A state's measurements, with NaN for its outliers."""
    series = result.series
    values = series.values[:, series.states.index(state)].copy()
    if has_outliers(result):
        listed = result.tables["outliers"]
        listed = listed[listed.state == state]
        runs = np.array(series.runs)[series.run_of_row]
        own = pd.MultiIndex.from_arrays([listed.run if "run" in listed else [runs[0]] * len(listed), listed.time])
        values[pd.MultiIndex.from_arrays([runs, series.times]).isin(own)] = np.nan
    return values


def _curve(times: np.ndarray, values: np.ndarray, smooth: bool) -> tuple[np.ndarray, np.ndarray]:
    """A trajectory that is known at few rows is joined by a spline, as a draughtsman would join it."""
    if not smooth or not 3 < len(times) < 150 or not np.isfinite(values).all():
        return times, values
    steps = np.diff(times)
    if steps.max() > 3 * steps.min():
        return times, values
    from scipy.interpolate import CubicSpline

    fine = np.linspace(times[0], times[-1], 400)
    return fine, CubicSpline(times, values)(fine)


def _fit_grid(caption: str, count: int) -> tuple[Plot, list[Axes]]:
    return theme.state_grid("fit", caption, count, 1.8 if count < 4 else 1.3)


def _derivative_fit(result: Result, names: Notation, most: int) -> Plot:
    table = result.tables["derivative_fit"]
    states, cut = first(result.model.states, most)
    caption = f"The derivative (points) and the law's value for it (line).{about_runs(len(result.series.runs))}{cut}"
    figure, panels = _fit_grid(caption, len(states))
    for state, panel in zip(states, panels, strict=True):
        own = table[table.state == state]
        for rows, style in each_run(own.run):
            times = clock(names, own.time[rows])
            marks.dots(panel, times, own.derivative[rows], alpha=0.75, **style)
            marks.line(panel, times, own.law[rows], color=style.get("color", BLUE))
        label(panel, y=rate_name(names, state, result.model.order))
    theme.time_axes(panels, names)
    theme.legend(figure, panels)
    return figure


@themed
def front(result: Result, names: Notation) -> Plot | None:
    """Fit against complexity, for the best candidate of each size."""
    if len(table := result.front) < 2:
        return None
    caption = (
        "The best candidate of each complexity: its deviance (left), and the same with the cost of describing the law "
        "added (right), each above its lowest value. Lower is better. The ring marks the one that was selected."
    )
    figure, panels = theme.grid("front", caption, 2, 2, 1.75)
    for panel, column, title in zip(panels, ("deviance", "mdl"), ("Deviance", "Description length"), strict=True):
        excess = table[column] - table[column].min()
        panel.plot(table.complexity, excess, "o-", color=INK, markersize=3.5, linewidth=0.6)
        ring: dict[str, Any] = {"markersize": 9, "markerfacecolor": "none", "markeredgewidth": 1.2, "color": RED}
        panel.plot(table.complexity[table.selected], excess[table.selected], "o", clip_on=False, **ring)
        panel.set_yscale("symlog", linthresh=1, linscale=0.4)
        theme.plain_ticks(panel.yaxis)
        panel.set_ylim(-0.6, 2 * max(excess[np.isfinite(excess)].max(), 1))
        theme.whole_numbers(panel)
        label(panel, "Complexity", title)
    return figure


@themed
def stationary(result: Result, names: Notation) -> Plot | None:
    """A one-state SDE's long-run density against the data, and its potential."""
    if (table := result.tables.get("stationary")) is None:
        return None
    caption = "The law's stationary density (line) over the histogram of the data (left), and the potential, minus the "
    caption += "integral of the drift (right). Wells of the potential are the states to which the drift returns."
    figure, (left, right) = theme.grid("stationary", caption, 2, 2, 1.8)
    left.fill_between(table.x, table.observed, step="mid", color=GREY, alpha=0.45, linewidth=0)
    left.plot(table.x, table.density)
    marks.keep_in_view(left, table.observed, [0])
    right.plot(table.x, table.potential)
    state = axis_name(names, result.model.states[0])
    label(left, state, "Density")
    label(right, state, "Potential")
    return figure


@themed
def moments(result: Result, names: Notation) -> Plot | None:
    """An SDE's drift and diffusion against those of the binned increments."""
    if (table := result.tables.get("moments")) is None or table.empty:
        return None
    states, cut = first(list(dict.fromkeys(table.state)), 6)
    caption = "Drift and diffusion read from the increments in bins of the state (points, with two standard errors), "
    caption += f"and what the law predicts for the same bins (line).{cut}"
    figure, panels = theme.grid("moments", caption, 2 * len(states), 2, 1.7)
    parts = [(state, part) for state in states for part in ("drift", "diffusion")]
    for panel, (state, part) in zip(panels, parts, strict=True):
        own = table[table.state == state]
        panel.errorbar(own.x, own[part], 2 * own[f"{part}_error"], fmt="o", color=INK, markersize=3, linewidth=0.7)
        panel.plot(own.x, own[f"{part}_model"], color=BLUE)
        label(panel, axis_name(names, state), part.capitalize())
    return figure


@themed
def rivals(courses: pd.DataFrame, names: Notation) -> Plot:
    """The selected law and its rivals, from one start."""
    states, cut = first(list(dict.fromkeys(courses.state)), 6)
    caption = f"The selected law and its rivals, run from the start that best separates it from the first.{cut}"
    figure, panels = theme.state_grid("rivals", caption, len(states), 1.6)
    for state, panel in zip(states, panels, strict=True):
        own = courses[courses.state == state]
        for index, course in own.groupby("law"):
            entry = f"Rival {index}" if index else "Selected law"
            panel.plot(clock(names, course.time), course.value, theme.DASHES[index], label=entry)
        marks.keep_in_view(panel, own.value[own.law == 0])
        label(panel, y=axis_name(names, state))
    theme.time_axes(panels, names)
    theme.legend(figure, panels)
    return figure
