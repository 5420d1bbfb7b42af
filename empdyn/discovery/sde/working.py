"""What the data say of the drift and the variance at each row, beyond what a fitted model says.

The filter's likelihood is linearized in a constant added to each drift, and in a factor on each variance. That turns
the search into a regression whose errors are white and owe nothing to the regressors, however coarse the sampling or
large the measurement error. The rows are then pooled in cells, so that a proposer's cost does not grow with them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats, Ints, floats
from empdyn.base.expression import call, parameter
from empdyn.base.model import Model
from empdyn.discovery.patterns import beyond_chance
from empdyn.discovery.sde.likelihood import Likelihood, Trace
from empdyn.discovery.sde.record import Record

_SAMPLE = 20_000
_BROAD_CELLS = 40


class Pooled(NamedTuple):
    """Corrections to one function, by cell."""

    rows: Floats
    """[cell, leaf]"""
    corrections: Floats
    """For a drift, what to add. For a variance, what to add as a share of it."""
    precisions: Floats
    within: float
    """The sum of squares that is left within the cells."""
    observations: int
    """The number of rows."""

    @property
    def squares(self) -> float:
        return float(self.precisions @ self.corrections**2)

    @property
    def unexplained(self) -> float:
        """The part of the deviance that the corrections would remove, beyond chance."""
        return self.squares - len(self.corrections) * self.within / max(self.observations - len(self.corrections), 1)

    @property
    def lack_of_fit(self) -> float:
        """By how many standard errors the cells' corrections exceed their own scatter."""
        cells = len(self.corrections)
        if not 2 <= cells <= self.observations / 3:
            return 0.0
        ratio = self.squares / cells / (self.within / (self.observations - cells) + 1e-300)
        return beyond_chance(ratio, cells, self.observations - cells)


@dataclass(frozen=True, eq=False)
class Working:
    arguments: Floats
    """[row, argument]: the variables, time and the inputs, halfway through the step that ends at the row."""
    scores: dict[tuple[str, str], Floats]
    """For ("drift" or "diffusion", state), each row's score."""
    precisions: dict[tuple[str, str], Floats]

    def pooled(self, key: tuple[str, str], columns: Sequence[int], cells: Ints) -> Pooled:
        """The corrections in each cell, at the mean of these columns of the arguments."""
        used = self.precisions[key] > 1e-12 * self.precisions[key].mean()
        scores, precisions, cells = self.scores[key][used], self.precisions[key][used], cells[used]
        totals = floats(np.bincount(cells, precisions))
        filled = totals > 0
        means = [np.bincount(cells, precisions * self.arguments[used, j])[filled] / totals[filled] for j in columns]
        corrections = np.bincount(cells, scores)[filled] / totals[filled]
        within = float(scores @ (scores / precisions) - totals[filled] @ corrections**2)
        return Pooled(floats(np.column_stack(means)), corrections, totals[filled], max(within, 0.0), int(used.sum()))


def working_of(record: Record, model: Model, trace: Trace) -> Working:
    # The names hold a character that no column or formula of the user's can.
    probes = {("drift", state): f"\0drift {state}" for state in model.states}
    probes |= {("diffusion", state): f"\0diffusion {state}" for state in model.noise_laws}
    probed = replace(
        model,
        laws={state: call("add", law, parameter(probes["drift", state])) for state, law in model.laws.items()},
        noise_laws={
            state: call("mul", law, parameter(probes["diffusion", state])) for state, law in model.noise_laws.items()
        },
        constants={**model.constants, **{name: float(part == "diffusion") for (part, _), name in probes.items()}},
    )
    likelihood = Likelihood(record, probed, list(probes.values()))
    scores, precisions = [], []
    for slopes in likelihood.slopes(likelihood.start):
        jacobian, residuals = slopes.block()
        by_row = jacobian.T.reshape(len(probes), len(slopes.standardized), -1)
        scores.append(np.einsum("prs,rs->pr", by_row, residuals.reshape(by_row.shape[1:])))
        precisions.append(np.einsum("prs,prs->pr", by_row, by_row))
    # A factor on the amplitude is half of that on the variance.
    halves = np.array([[0.5 if part == "diffusion" else 1.0] for part, _ in probes])
    return Working(
        _halfway(record, trace),
        dict(zip(probes, np.hstack(scores) * halves, strict=True)),
        dict(zip(probes, np.hstack(precisions) * halves**2, strict=True)),
    )


def _halfway(record: Record, trace: Trace) -> Floats:
    """Where each step is expected to be at its middle, from the earlier rows alone."""
    rows = record.rows
    share = 0.5 if rows.reach else 0.0
    starts = np.roll(trace.filtered, 1, axis=0)
    elapsed = share * (rows.times - np.roll(rows.times, 1))
    inputs = np.einsum("rjp,rp->rj", np.roll(rows.cubics, 1, axis=0), elapsed[:, None] ** np.arange(4))
    halfway = np.column_stack([starts + share * (trace.predicted - starts), np.roll(rows.times, 1) + elapsed, inputs])
    return np.where(rows.segments[:, None] < 0, halfway, record.arguments(record.levels))


def broad_cells(points: Floats) -> Ints:
    """Cells so few that a smooth misfit stands out from their scatter."""
    return cells_of(points, min(_BROAD_CELLS, len(points) // 8 + 1))


def cells_of(points: Floats, most: int) -> Ints:
    """A cell for each row of `points`, on the finest grid of which about `most` cells are occupied."""
    if len(points) <= most:
        return np.arange(len(points))
    sample = slice(None, None, len(points) // _SAMPLE + 1)
    places = np.empty(points.shape)
    for j, column in enumerate(points.T):
        # Halfway between ranks and values: the bulk is resolved, and so are the tails.
        marks = np.quantile(column[sample], np.linspace(0, 1, 33))
        places[:, j] = np.interp(column, marks, np.linspace(0, 1, 33)) + (column - marks[0]) / (np.ptp(marks) or 1)
    mixers = np.random.default_rng(0).integers(1, 2**62, points.shape[1])

    def keys(rows: Floats, divisions: float) -> Ints:
        return np.floor(rows * (0.4999 * divisions)).astype(np.int64) @ mixers

    low, high = 2.0, 2.0 * most
    for _ in range(7):
        middle = np.sqrt(low * high)
        low, high = (middle, high) if len(np.unique(keys(places[sample], middle))) <= most else (low, middle)
    # In very many dimensions even two divisions are too many, and cells are merged.
    return np.unique(keys(places, low), return_inverse=True)[1] % (8 * most)
