"""Figures of what the law predicts: held-out rows, simulations and forecasts."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from empdyn.base.result import Result
from empdyn.output.notation import Notation
from empdyn.output.numbers import percent
from empdyn.output.plots import marks, theme
from empdyn.output.plots.law import counted_values
from empdyn.output.plots.runs import about_runs, each_run, first
from empdyn.output.plots.theme import BLUE, COLOURS, GREEN, GREY, ORANGE, Plot, axis_name, clock, label, themed
from empdyn.output.words import PREDICTORS

if TYPE_CHECKING:
    from empdyn.validate.comparison import Comparison
    from empdyn.validate.cross_validation import CrossValidation
    from empdyn.validate.forecast import Forecast
    from empdyn.validate.sensitivity import Sensitivity

_STYLES = {"model": (BLUE, "-"), "persistence": (ORANGE, ":"), "autoregression": (GREEN, "--")}


@themed
def held_out(tested: "CrossValidation", names: Notation) -> Plot | None:
    states, cut = first(list(dict.fromkeys(tested.by_horizon.state)), 6)
    if not states:
        return None
    caption = "Held-out rows (points) with the forecast from the start of each fold (left), and the root-mean-square "
    starts = "" if tested.restarted.empty else ", from many starts in each fold"
    caption += f"error by how far ahead a forecast looks{starts} (right).{cut}"
    by_horizon = tested.by_horizon if tested.restarted.empty else tested.restarted
    figure, panels = theme.grid("held-out", caption, 2 * len(states), 2, 1.45)
    for state, left, right in zip(states, panels[::2], panels[1::2], strict=True):
        rows = tested.predictions[tested.predictions.state == state]
        rows = rows[np.any([drawn for drawn, _ in each_run(rows.run)], axis=0)] if len(rows) else rows
        marks.dots(left, clock(names, rows.time), rows.observed, 300, alpha=0.75)
        for _, fold in list(rows.groupby(["fold", "run"]))[:100]:
            marks.line(
                left, clock(names, fold.time), fold.model, 300, color=BLUE, marker="s" if len(fold) < 8 else "", ms=3
            )
        marks.keep_in_view(left, rows.observed)
        label(left, y=axis_name(names, state))
        theme.time_axis(left, names, named=state == states[-1])
        errors = by_horizon[by_horizon.state == state]
        for method, (colour, dashes) in _STYLES.items():
            style: dict[str, Any] = {
                "color": colour,
                "linestyle": dashes,
                "marker": "o" if len(errors) < 15 else "",
                "markersize": 3,
            }
            marks.line(right, errors.horizon, errors[method], label=PREDICTORS[method], **style)
        marks.keep_in_view(right, errors.persistence, [0], reach=2)
        right.set_ylim(bottom=0)
        theme.whole_numbers(right)
        label(right, "Rows ahead" if state == states[-1] else None, "Error")
    theme.legend(figure, panels)
    return figure


def _bands(panel: Axes, names: Notation, rows: pd.DataFrame, colour: str, entry: str | None = None) -> None:
    times = clock(names, rows.time)
    marks.band(panel, times, rows.predicted_lower, rows.predicted_upper, color=colour, alpha=0.13)
    marks.band(panel, times, rows.lower, rows.upper, color=colour)
    marks.line(panel, times, rows["median"], color=colour, label=entry)


def _about_bands(bands: pd.DataFrame, level: float) -> str:
    if bands.predicted_lower.equals(bands.lower):
        return f"the median and the {percent(level)} band"
    return f"the median, the {percent(level)} band of the state (dark) and that of a new measurement (light)"


@themed
def simulation(compared: "Comparison", names: Notation, noisy: bool = False) -> Plot:
    bands, samples = compared.bands, compared.samples
    states, cut = first(list(dict.fromkeys(bands.state)), 24)
    caption = f"The data (points) against {compared.paths:,} simulations: {_about_bands(bands, compared.level)}."
    caption += (" The grey line is one simulation." if noisy else "") + about_runs(bands.run.nunique()) + cut
    figure, panels = theme.state_grid("simulation", caption, len(states), 1.8)
    for state, panel in zip(states, panels, strict=True):
        own = bands[bands.state == state]
        for rows, style in each_run(own.run):
            _bands(panel, names, own[rows], style.get("color", BLUE))
            marks.dots(panel, clock(names, own.time[rows]), own.observed[rows], 300, alpha=0.75, **style)
        if noisy and len(paths := samples[samples.state == state]):
            path = paths[(paths.path == paths.path.iloc[0]) & (paths.run == paths.run.iloc[0])]
            marks.line(panel, clock(names, path.time), path.value, 600, color=GREY, linewidth=0.5, zorder=1)
        marks.keep_in_view(panel, own.observed if own.observed.notna().any() else own["median"])
        label(panel, y=axis_name(names, state))
    theme.time_axes(panels, names)
    theme.legend(figure, panels)
    return figure


@themed
def forecast(ahead: "Forecast", result: Result, names: Notation) -> Plot:
    bands, series = ahead.bands, result.series
    states, cut = first(list(dict.fromkeys(bands.state)), 24)
    scenarios = list(dict.fromkeys(bands.scenario))
    caption = f"The data (points) and the forecast: {_about_bands(bands, ahead.level)}.{cut}"
    figure, panels = theme.state_grid("forecast", caption, len(states), 1.9)
    # A short forecast would vanish beside a long record.
    recent = series.times >= bands.time.min() - max(5 * np.ptp(bands.time), 50 * series.typical_step)
    for state, panel in zip(states, panels, strict=True):
        own = bands[bands.state == state]
        observed = counted_values(result, state)[recent] if state in series.states else np.empty(0)
        marks.dots(panel, clock(names, series.times[recent][: len(observed)]), observed, 300, alpha=0.75)
        for index, scenario in enumerate(scenarios):
            for _, rows in list(own[own.scenario == scenario].groupby("run"))[:20]:
                _bands(panel, names, rows, COLOURS[index % len(COLOURS)], theme.entry(str(scenario)))
        typical = own["median"].quantile([0.02, 0.98] if (ahead.outcomes.status == "ok").all() else [0.3, 0.7])
        marks.keep_in_view(panel, observed, typical, reach=1.5)
        label(panel, y=axis_name(names, state))
    theme.time_axes(panels, names)
    theme.legend(figure, panels)
    return figure


@themed
def sensitivity(measured: "Sensitivity", names: Notation) -> Plot | None:
    curves = measured.curves
    states, cut = first(list(dict.fromkeys(curves.state)), 6)
    strongest = measured.table.groupby("parameter", sort=False).elasticity.max().nlargest(8).index
    if not states or strongest.empty:
        return None
    caption = f"Elasticities: by how many per cent of its typical size the {measured.of} moves when a constant rises "
    caption += "by one per cent of its own."
    # Against the level at each time, an elasticity would leap wherever the state crosses zero.
    sizes = measured.table.set_index(["parameter", "state"])
    scales = sizes.elasticity / sizes.sensitivity
    caption += (" Only the eight strongest constants are drawn." if curves.parameter.nunique() > 8 else "") + cut
    figure, panels = theme.state_grid("sensitivity", caption, len(states), 1.6)
    constants = [name for name in dict.fromkeys(curves.parameter) if name in strongest]
    for state, panel in zip(states, panels, strict=True):
        marks.zero_line(panel)
        for index, name in enumerate(constants):
            rows = curves[(curves.state == state) & (curves.parameter == name)]
            style = {"color": COLOURS[index], "linestyle": theme.DASHES[index % 4]}
            text = theme.entry(str(names.constant(name)))
            elasticity = rows.sensitivity * scales.get((name, state), np.nan)
            marks.line(panel, clock(names, rows.time), elasticity, 400, label=text, **style)
        label(panel, y=f"Elasticity of {axis_name(names, state, unit=False)}")
    theme.time_axes(panels, names)
    theme.legend(figure, panels)
    return figure
