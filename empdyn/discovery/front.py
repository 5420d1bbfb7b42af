"""The Pareto front of fit against complexity, and the choice of a law from it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from empdyn.errors import SettingError
from empdyn.spec.law import Criterion

RIVAL_MARGIN = 6.0
"""A law whose score is within this of the best is at least a twentieth as probable."""


class Entry(NamedTuple):
    """A judged candidate."""

    equations: str
    complexity: int
    constants: int
    deviance: float
    """Minus twice the log-likelihood."""
    mdl: float
    """The judge's score: the deviance and the whole description length."""


def choose(entries: Sequence[Entry], observations: int, select: Criterion | int) -> tuple[pd.DataFrame, int]:
    """The front, and the index among `entries` of the law that `select` picks from it."""
    table = pd.DataFrame(entries)
    table["aic"] = table.deviance + 2 * table.constants
    table["bic"] = table.deviance + math.log(observations) * table.constants
    table = table.sort_values(["complexity", "deviance"], kind="stable")
    # The criteria also count constants and forms, so their favourites may be beaten in fit by a shorter law.
    favourites = table.index.isin(table[["mdl", "aic", "bic"]].idxmin())
    front = table[favourites | (table.deviance < table.deviance.cummin().shift(fill_value=np.inf))]
    chosen = int(front.index[_row(front, select)])
    return front.assign(selected=front.index == chosen).reset_index(drop=True), chosen


def _row(front: pd.DataFrame, select: Criterion | int) -> int:
    if isinstance(select, int):
        if select >= len(front):
            raise SettingError(f"search.select is {select}, but the front's rows are 0 to {len(front) - 1}.")
        return select
    deviance, complexity = front.deviance.to_numpy(), front.complexity.to_numpy()
    gained = (deviance[0] - deviance) / max(np.ptp(deviance), 1e-300)
    if select == "knee":
        return int(np.argmax(gained - (complexity - complexity[0]) / max(np.ptp(complexity), 1)))
    if select == "simplest":
        return int(np.argmax(gained >= 0.9 * gained.max()))
    return int(np.argmin(deviance if select == "best" else front[select]))
