"""The website's figures: those that a suite declares, and each system's trajectories."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from empdyn.base.model import Model
from empdyn.output.plots import marks, theme
from empdyn.output.plots.theme import Plot, themed
from empdyn.recovery.catalogue import TIME
from empdyn.recovery.data import Dataset
from empdyn.recovery.statistics import STATISTICS, column_of, selected, value_of
from empdyn.recovery.suite import Figure
from empdyn.recovery.summary import groups, heading_of, label_of

_MARKERS = "osD^vPXph*"
# The theme's palest colours come last, because a lone marker is lost in them.
_COLOURS = [theme.COLOURS[index] for index in (0, 1, 2, 3, 4, 5, 7, 9, 6, 8)]
_USUAL_METHODS = ("empdyn", "ceiling", "pysindy-tuned", "pysindy-weak", "operon", "pysindy-ensemble", "pysindy-default")
_ROWS_SHOWN = {"ode": 1000, "sde": 600, "map": 60}
_STATES_SHOWN = 4


@themed
def chart(spec: Figure, rows: pd.DataFrame, methods: Sequence[str]) -> Plot | None:
    """A declared figure; None if the results hold nothing for it. A usual method has one colour on every page."""
    rows = selected(rows, spec.where)
    rows = rows[column_of(rows, spec.panels).notna()] if spec.panels else rows
    if np.isnan(value_of(rows, spec.y)):
        return None
    parts = list(groups(rows, [spec.panels] if spec.panels else []))
    peers = [name for name in methods if name not in _USUAL_METHODS]
    ordered = list(methods) if len(peers) >= len(methods) - 1 else [*_USUAL_METHODS, *peers]
    series = ordered if spec.by == "method" else [label_of(key[0]) for key, _ in groups(rows, [spec.by])]
    columns = 3 if len(parts) > 4 else 2
    figure, panels = theme.grid("chart", spec.caption, len(parts), columns, height=3 if len(parts) < 3 else 2)
    if _is_scatter(spec):
        for panel in panels[1:]:
            panel.sharex(panels[0])
    for panel, (key, part) in zip(panels, parts, strict=True):
        for (name,), members in groups(part, [spec.by]):
            _draw(panel, spec, members, label_of(name), series.index(label_of(name)))
        for which, measure in (("x", spec.x), ("y", spec.y)):
            axis = getattr(panel, f"{which}axis")
            if which in spec.log and axis.get_minpos() < np.inf:
                theme.logarithmic(panel, which)
            elif measure.startswith("share "):
                panel.set(**{f"{which}lim": (-0.03, 1.03), f"{which}ticks": np.linspace(0, 1, 5)})
                axis.set_major_formatter(PercentFormatter(1))
        panel.grid(axis="y", linewidth=0.4)
        theme.label(panel, spec.x_label or heading_of(spec.x), spec.y_label or heading_of(spec.y))
        for value in key:
            which = value if isinstance(value, str) else f"{spec.panels} {label_of(value)}".replace("_", " ")
            panel.set_xlabel(f"{panel.get_xlabel()}\n({which})")
    theme.legend(figure, panels)
    return figure


def _is_scatter(spec: Figure) -> bool:
    return spec.x.partition(" ")[0] in STATISTICS and " " in spec.x


def _draw(panel: Axes, spec: Figure, rows: pd.DataFrame, name: str, index: int) -> None:
    if is_scatter := _is_scatter(spec):
        points = [(value_of(rows, spec.x), value_of(rows, spec.y))]
    else:
        points = [(x, value_of(part, spec.y)) for (x,), part in groups(rows, [spec.x]) if pd.notna(x)]
    if points := [point for point in points if np.isfinite(point[1])]:
        panel.plot(
            *zip(*points, strict=True), label=theme.entry(name), color=_COLOURS[index % len(_COLOURS)],
            marker=_MARKERS[index % len(_MARKERS)], markersize=7 if is_scatter else 4, zorder=3 if index else 4,
            linestyle="none" if is_scatter or isinstance(points[0][0], str) else "-", linewidth=1 if index else 2,
        )  # fmt: skip


@themed
def trajectories(data: Dataset, found: Model | None) -> Plot:
    """The true paths as pale bands and the found ones as lines, with each state scaled to its own range."""
    kind = data.truth.kind
    starts, rows = (False, True) if kind == "ode" else (False,), slice(_ROWS_SHOWN[kind])
    times = data.complete[TIME].to_numpy()[rows]
    seen = data.frame[data.frame[TIME] <= times[-1]]
    figure, panels = theme.grid("paths", "", len(starts), columns=2, height=1.45)
    for panel, second in zip(panels, starts, strict=True):
        true = data.followed(data.truth, second, shocks=kind != "ode")[rows]
        path = None if found is None else data.followed(found, second, shocks=kind != "ode")[rows]
        for index, state in enumerate(data.states[:_STATES_SHOWN]):
            low, colour = np.nanmin(true[:, index]), theme.COLOURS[index]
            span = np.nanmax(true[:, index]) - low or 1.0
            panel.plot(times, (true[:, index] - low) / span, color=colour, linewidth=3.5, alpha=0.3, label=state)
            if path is not None:
                panel.plot(times, np.clip((path[:, index] - low) / span, -2, 3), color=colour, linewidth=0.9)
            if not second and kind == "ode":
                marks.dots(panel, seen[TIME], (seen[state] - low) / span, most=150, color=colour, markersize=1.5)
        how = f"from the {'second' if second else 'first'} start" if kind == "ode" else "with the same shocks"
        panel.set(xlabel=f"Time, {how}", xlim=(times[0], times[-1]), ylim=(-0.2, 1.2), yticks=[])
        panel.spines["left"].set_visible(False)
    theme.legend(figure, panels)
    return figure
