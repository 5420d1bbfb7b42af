"""Figures of the states against each other, and of the rates against the states."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from empdyn.output.notation import Notation
from empdyn.output.plots import marks, theme
from empdyn.output.plots.data import rate_name
from empdyn.output.plots.runs import each_run, first
from empdyn.output.plots.theme import BLUE, GREY, Plot, axis_name, label, themed

if TYPE_CHECKING:
    from empdyn.explore.exploration import Exploration


def is_alone(exploration: "Exploration") -> bool:
    """Whether there is only one column beside time, and so no pair to draw."""
    return len(exploration.points.columns) == 2


@themed
def phase(exploration: "Exploration", names: Notation) -> Plot:
    points, states = exploration.points, list(exploration.rates)
    columns = {name: (axis_name(names, name), points[name].to_numpy()) for name in points.columns[1:]}
    pairs, cut = first([(columns[x], columns[y]) for x, y in combinations(columns, 2)], 12)
    caption = f"The path{' in each pair of columns' if len(pairs) > 1 else ''}, coloured by time.{cut}"
    if is_alone(exploration):
        pairs = [(columns[states[0]], (rate_name(names, states[0]), exploration.rates[states[0]].to_numpy()))]
        caption = "The rate of change against the state, coloured by time."
    alone = len(pairs) == 1
    figure, panels = theme.grid("phase", caption, len(pairs), 3, 2.3 if alone else 1.7, 3.9 if alone else theme.WIDTH)
    times, kept = theme.clock(names, points.iloc[:, 0]), marks.spread(len(points), 600 // len(pairs[:4]))
    # Points that were thinned from a long record lie too far apart to be joined.
    joined = names.series is None or len(names.series) <= 2 * len(points)
    for panel, ((across, x), (up, y)) in zip(panels, pairs, strict=True):
        for rows, _ in each_run(exploration.runs) if joined else ():
            panel.plot(x[rows], y[rows], color=GREY, linewidth=0.4, zorder=1)
        coloured = panel.scatter(
            x[kept], y[kept], c=times[kept], cmap=theme.TIME_COLOURS, s=14 if len(x) < 80 else 5, linewidths=0
        )
        label(panel, across, up)
    theme.colour_bar(coloured, panels[:3][-1], names, None)
    return figure


@themed
def relations(exploration: "Exploration", names: Notation) -> Plot | None:
    found = list(exploration.relations)
    held = ", with the others held at their means" if len(found) > len(exploration.rates.columns) else ""
    caption = f"Each {names.rate_word} against each predictor{held}. The form that won is solid, and the others dotted."
    if len(found) > 12:
        found = [relation for relation in found if relation.form != "none"]
        caption += " Predictors with no effect are left out."
    shown, cut = first(found, 12)
    if not shown:
        return None
    columns = 2 if len(shown) in (2, 4) else 3
    figure, panels = theme.grid("relations", caption + cut, len(shown), columns, 1.6, 3.6 if len(shown) == 1 else 6.4)
    for panel, relation in zip(panels, shown, strict=True):
        marks.dots(panel, relation.x, relation.y, 200, alpha=0.6)
        for form, curve in relation.curves.items():
            won = form == relation.form
            panel.plot(relation.grid, curve, "-" if won else ":", color=BLUE if won else GREY, zorder=3 if won else 2)
        label(panel, axis_name(names, relation.predictor), rate_name(names, relation.state, names.order))
    return figure


@themed
def surfaces(exploration: "Exploration", names: Notation) -> Plot | None:
    shown, cut = first([each for each in exploration.surfaces if np.isfinite(each.z).any()], 6)
    if not shown:
        return None
    caption = (
        f"Each {names.rate_word} over its two strongest predictors, near the data: red where it is positive, blue "
        f"where it is negative, and zero on the black line.{cut}"
    )
    figure, panels = theme.grid("surfaces", caption, len(shown), 2, 1.8, 3.6 if len(shown) == 1 else theme.WIDTH)
    for panel, surface in zip(panels, shown, strict=True):
        reach = np.nanmax(np.abs(surface.z)) or 1.0
        filled = panel.contourf(surface.x, surface.y, surface.z, 8, cmap="coolwarm", vmin=-reach, vmax=reach)
        if np.nanmin(surface.z) < 0 < np.nanmax(surface.z):
            panel.contour(surface.x, surface.y, surface.z, [0], colors=theme.INK, linewidths=0.8)
        label(panel, axis_name(names, surface.first), axis_name(names, surface.second))
        theme.colour_bar(filled, panel, names, rate_name(names, surface.state, names.order))
    return figure
