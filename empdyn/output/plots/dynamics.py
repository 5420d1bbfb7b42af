"""Figures of how the law behaves: its phase portrait, and its fixed points along a sweep."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from empdyn.base.result import Result
from empdyn.output.notation import Notation
from empdyn.output.plots import marks, theme
from empdyn.output.plots.law import counted_values
from empdyn.output.plots.runs import first
from empdyn.output.plots.theme import BLUE, COLOURS, GREY, INK, ORANGE, RED, Plot, axis_name, label, themed
from empdyn.output.text import counted

if TYPE_CHECKING:
    from empdyn.validate.behaviour import Behaviour
    from empdyn.validate.bifurcation import Sweep
    from empdyn.validate.draw_sweep import DrawSweep


@themed
def portrait(behaviour: "Behaviour", result: Result, names: Notation) -> Plot | None:
    if (field := behaviour.portrait) is None or not field.rates.to_numpy().any():
        return None
    variables, series = list(field.variables), result.series
    change = "change in one step" if result.model.kind == "map" else "rate of change"
    caption = f"The law's {change} at each level." if len(variables) == 1 else f"The direction of the law's {change}."
    figure, (panel,) = theme.grid("portrait", caption, 1, 1, 2.3, 3.9)
    if len(variables) == 1:
        marks.zero_line(panel)
        panel.plot(field.grid[variables[0]], field.rates[variables[0]])
        label(panel, axis_name(names, variables[0]), change.capitalize())
    else:
        places, rates = field.grid[variables].to_numpy(), field.rates[variables].to_numpy()
        spans = np.ptp(places, axis=0)
        # Every other line of the grid is enough to follow the flow.
        sparse = np.all([np.unique(axis, return_inverse=True)[1] % 2 == 0 for axis in places.T], axis=0)
        places, rates = places[sparse], rates[sparse]
        with np.errstate(all="ignore"):
            arrows = rates / np.hypot(*(rates / spans).T)[:, None] / 18
        panel.quiver(*places.T, *arrows.T, angles="xy", scale_units="xy", scale=1, color=GREY, width=0.004, pivot="mid")
        if all(name in series.states for name in variables):
            across, up = (counted_values(result, name) for name in variables)
            marks.dots(panel, across, up, 300, alpha=0.6)
            figure.caption += " Small points are the data."
        for cycle in behaviour.cycles:
            panel.plot(*cycle.orbit[variables].to_numpy().T, "--" if cycle.stable is False else "-", color=BLUE)
        figure.caption += " The blue curve is a cycle." if behaviour.cycles else ""
        label(panel, *(axis_name(names, name) for name in variables))
    panel.set(xlim=panel.get_xlim(), ylim=panel.get_ylim())
    in_view = False
    for point in behaviour.fixed_points:
        x, y = [*(point.state[name] for name in variables), 0][:2]
        fill = RED if point.stability == "stable" else "white"
        panel.plot(x, y, "o", color=RED, markerfacecolor=fill, markersize=6, markeredgewidth=1.2)
        in_view |= panel.viewLim.contains(x, y)
    if in_view:
        figure.caption += " Large circles are fixed points, filled where stable."
    return figure


def _swept(names: Notation, name: str) -> str:
    return axis_name(names, name) if name in names.inputs else str(names.constant(name))


def _by_stability(panel: Axes, values: np.ndarray, levels: np.ndarray, stable: np.ndarray) -> None:
    # Each part reaches one point into the other, so that the branch has no gap where its stability changes.
    for part, dashes, colour in ((stable, "-", BLUE), (~stable, "--", ORANGE)):
        reach = part | np.concatenate([[False], part[:-1]])
        style: dict[str, Any] = {"color": colour, "label": "Stable" if dashes == "-" else "Not stable"}
        if part.any():
            panel.plot(values, np.where(reach, levels, np.nan), dashes if len(values) > 1 else ".", **style)


@themed
def sweep(swept: "Sweep", names: Notation, name: str = "sweep") -> Plot | None:
    states, cut = first(list(dict.fromkeys(swept.branches.state)), 12)
    if not states:
        return None
    dotted = ", and dotted lines mark bifurcations" if len(swept.bifurcations) else ""
    caption = (
        f"Fixed points as {names.mention(swept.name)} changes: solid where stable, dashed where not. The grey line "
        f"marks its present value{dotted}.{cut}"
    )
    figure, panels = theme.state_grid(name, caption, len(states), 1.9)
    for state, panel in zip(states, panels, strict=True):
        for _, branch in swept.branches[swept.branches.state == state].groupby("branch"):
            stable = (branch.stability == "stable").to_numpy()
            _by_stability(panel, branch.value.to_numpy(), branch.level.to_numpy(), stable)
        panel.set_xlim(swept.values.value.min(), swept.values.value.max())
        panel.axvline(swept.nominal, color=GREY, linewidth=0.7)
        for value in swept.bifurcations.value:
            panel.axvline(value, color=RED, linewidth=0.7, linestyle=":")
        label(panel, _swept(names, swept.name), axis_name(names, state))
    return figure


@themed
def uncertain_sweep(swept: "DrawSweep", names: Notation, name: str = "draws") -> Plot:
    states, cut = first(list(dict.fromkeys(swept.branches.state)), 11)
    caption = (
        f"The sweep of {names.mention(swept.name)} over {swept.draws:,} draws of the other constants: each branch's "
        f"median and interval, solid where most draws are stable, and the probability of each outcome.{cut}"
    )
    figure, panels = theme.state_grid(name, caption, len(states) + 1, 1.9)
    for state, panel in zip(states, panels, strict=False):
        for _, branch in swept.branches[swept.branches.state == state].groupby("branch"):
            marks.band(panel, branch.value, branch.lower, branch.upper, color=GREY, alpha=0.3)
            _by_stability(panel, branch.value.to_numpy(), branch["median"].to_numpy(), branch.stable.to_numpy() >= 0.5)
        label(panel, _swept(names, swept.name), axis_name(names, state))
    chances = swept.counts.pivot_table("probability", "value", "roots", fill_value=0)
    for index, roots in enumerate(chances):
        entry = counted(int(roots), "fixed point")
        panels[-1].plot(chances.index, chances[roots], color=COLOURS[(index + 2) % len(COLOURS)], label=entry)
    panels[-1].plot(swept.stability.value, swept.stability.probability, ":", color=INK, label="One is stable")
    panels[-1].set_ylim(-0.04, 1.04)
    label(panels[-1], _swept(names, swept.name), "Probability")
    theme.legend(figure, panels[-1:])
    return figure
