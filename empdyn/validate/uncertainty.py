"""Draws of what a fit leaves uncertain: its constants, and with them the state at either end of a run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats, matrix_root
from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.discovery.specified import bounds_of

_VAGUE = 10.0


@dataclass(frozen=True, eq=False)
class Draws:
    """A row for each path."""

    constants: pd.DataFrame
    """A column for each of the model's constants."""
    offsets: Floats
    """Departures of the starting state from its estimate."""
    noise: Floats
    """Factors on the measurement noise, whose level is itself an estimate."""


def draw(result: Result, count: int, seed: int | Sequence[int], joint: Floats | None = None) -> Draws:
    """Draw from the multivariate t that the fit's intervals imply, within the constants' bounds.

    `joint` is a covariance of the rows of `result.parameters` and then a state.
    """
    model, names = result.model, list(result.parameters.index)
    covariance = np.nan_to_num(result.covariance if joint is None else joint, posinf=0.0, neginf=0.0)
    for row in map(names.index, _unbounded(result)):
        # Only a combination of such constants matters, and it is curved. Holding one still leaves the rest its error.
        if covariance[row, row] > (_VAGUE * result.model.constants[names[row]]) ** 2:
            covariance = covariance - np.outer(covariance[row], covariance[row]) / covariance[row, row]
    rng, freedom = np.random.default_rng(seed), max(result.observations - result.estimated, 3)
    noise = np.sqrt(freedom / rng.chisquare(freedom, count))
    sizes = np.sqrt(np.abs(np.diag(covariance)))
    root = matrix_root(covariance / np.outer(*[np.where(sizes > 0, sizes, 1.0)] * 2))
    changes = noise[:, None] * sizes * (rng.standard_normal((count, len(sizes))) @ root)
    constants = {}
    for name, value in model.constants.items():
        limits = bounds_of(name.partition("[")[0] if model.by_run else name, result.analysis)
        change = changes[:, names.index(name)] if name in names else np.zeros(count)
        constants[name] = np.clip(value + change, *limits)
    offsets = np.zeros((count, len(model.variables))) if joint is None else changes[:, len(names) :]
    return Draws(pd.DataFrame(constants, index=range(count)), offsets, noise)


def _unbounded(result: Result) -> list[str]:
    """The constants that the data do not determine."""
    table = result.parameters.reindex([name for name in result.model.constants if name in result.parameters.index])
    flagged = any(each.code == "unidentified" for each in result.findings)
    loose = ~np.isfinite(table["std_error"]) | (flagged & (table["std_error"] > _VAGUE * table["estimate"].abs()))
    return [name for name in table.index[loose] if name.partition("[")[0] not in result.analysis.fixed]


def undetermined(result: Result) -> list[Finding]:
    """A warning if the draws have to leave out the uncertainty of some constants."""
    if not (names := _unbounded(result)):
        return []
    message = (
        f"The data do not determine {', '.join(names)}. The bands leave that out, and may be too narrow beyond the "
        "record. Give a known value in `fixed`, or simplify the law."
    )
    return [Finding("bands", "warning", message)]
