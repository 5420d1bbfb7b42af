"""The figure of the recovery test."""

from typing import TYPE_CHECKING

import numpy as np

from empdyn.output.notation import Notation
from empdyn.output.plots import theme
from empdyn.output.plots.runs import first
from empdyn.output.plots.theme import BLUE, GREY, Plot, label, themed

if TYPE_CHECKING:
    from empdyn.validate.appendix import Recovery


@themed
def estimates(recovery: "Recovery", names: Notation) -> Plot | None:
    truth = recovery.constants.truth
    constants, cut = first([name for name in recovery.estimates if truth.get(name, 0)], 30)
    if recovery.estimates.empty or not constants:
        return None
    caption = f"How far each replicate's estimate fell from the constant with which its data were made.{cut}"
    figure, (panel,) = theme.grid("recovery", caption, 1, 1, 0.55 + 0.2 * len(constants))
    panel.axvline(0, color=GREY, linewidth=0.6)
    for row, name in enumerate(constants):
        errors = 100 * (recovery.estimates[name].dropna().to_numpy()[:200] - truth[name]) / abs(truth[name])
        panel.plot(errors, np.full(len(errors), row), "o", color=BLUE, alpha=0.55, markersize=4.5)
    panel.set_yticks(range(len(constants)), [theme.entry(str(names.constant(name))) for name in constants])
    panel.set_ylim(len(constants) - 0.5, -0.5)
    label(panel, "Error, per cent of the constant")
    return figure
