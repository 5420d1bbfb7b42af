"""Figures of the residuals and of the noise."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from empdyn.output.notation import Notation
from empdyn.output.plots import marks, theme
from empdyn.output.plots.runs import each_run, first
from empdyn.output.plots.theme import BLUE, GREY, INK, ORANGE, Plot, axis_name, clock, label, themed

if TYPE_CHECKING:
    from empdyn.residuals.diffusion import Diffusion
    from empdyn.residuals.panel import Panel


@themed
def diagnostics(checked: Sequence["Panel"], names: Notation) -> Plot | None:
    """A row of four panels for each state."""
    shown, cut = first([each for each in checked if len(each.sequence)], 10)
    if not shown:
        return None
    caption = (
        "Standardized residuals: in time; their histogram with the normal density (solid) and the best-fitting one "
        "(dashed, if it differs); their quantiles against the normal's; and their autocorrelation. If the law is "
        f"right, about 95% of the points and bars lie inside the shaded bands.{cut}"
    )
    figure, panels = theme.grid("residuals", caption, 4 * len(shown), 4, 1.3)
    for index, each in enumerate(shown):
        sequence, histogram, quantiles, correlation = panels[4 * index : 4 * index + 4]
        marks.zero_line(sequence)
        for rows, style in each_run(each.sequence.run):
            marks.dots(sequence, clock(names, each.sequence.time[rows]), each.sequence.residual[rows], 250, **style)
        label(sequence, y=axis_name(names, each.state, unit=False))
        theme.time_axis(sequence, names, named=each is shown[-1])

        if len(each.histogram):
            edges = [*each.histogram.left, each.histogram.right.iloc[-1]]
            histogram.stairs(each.histogram.density, edges, fill=True, color=GREY, alpha=0.45, linewidth=0)
        histogram.plot(each.density.residual, each.density.normal, color=BLUE)
        if each.distribution != "normal":
            histogram.plot(each.density.residual, each.density.best, "--", color=ORANGE)
        histogram.set_yticks([])

        marks.band(quantiles, each.quantiles.normal, each.quantiles.lower, each.quantiles.upper)
        marks.dots(quantiles, each.quantiles.normal, each.quantiles.observed, 150)

        lags = each.autocorrelation
        marks.band(correlation, lags.lag, -lags.bound, lags.bound)
        correlation.vlines(lags.lag, 0, lags.correlation, color=INK, linewidth=1.3)
        theme.whole_numbers(correlation)
    for panel, title in zip(panels[-3:], ("Residual", "Normal quantile", "Lag, in rows"), strict=True):
        label(panel, title)
    return figure


@themed
def diffusion(estimates: Sequence["Diffusion"], names: Notation) -> Plot | None:
    shown, cut = first(estimates, 12)
    if not shown:
        return None
    caption = (
        "The size of the noise, estimated afresh in bins (points, with 95% intervals), the curve fitted to it, and "
        f"the law's own.{cut}"
    )
    width = 3.8 if len(shown) == 1 else theme.WIDTH
    figure, panels = theme.grid("diffusion", caption, len(shown), 2 if len(shown) < 5 else 3, 1.8, width)
    for panel, each in zip(panels, shown, strict=True):
        points = each.points
        panel.vlines(points.level, points.lower, points.upper, color=INK, linewidth=0.7)
        marks.dots(panel, points.level, points.estimate)
        panel.plot(points.level, points.fitted, "--", color=ORANGE, label="Fitted here")
        panel.plot(points.level, points.model, color=BLUE, label="The law")
        label(panel, axis_name(names, each.along), f"Noise of {axis_name(names, each.state, unit=False)}")
    theme.legend(figure, panels)
    return figure
