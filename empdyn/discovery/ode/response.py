"""How the measurements would respond to a change in one equation, to first order about a trajectory.

With no law yet, the trajectory is the smoother's, and this is regression in integral form. About a fitted law, it
predicts the judge's verdict on every set of terms at once. A Kalman filter whitens both; its process noise sets how
long an error is remembered, which is the length of the window.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from empdyn.base.arrays import Floats, Ints, floats, kernel
from empdyn.discovery.ode.quadrature import Quadrature


@kernel
def _filter(
    moves: Floats, shocks: Floats, drifts: Floats, errors: Floats, variances: Floats
) -> tuple[Floats, Floats, Floats]:
    """The gains, the reciprocal deviations and the standardized innovations of each measurement, taken one by one."""
    rows, count = errors.shape
    gains, scales, surprises = np.zeros((rows, count, count)), np.zeros((rows, count)), np.zeros((rows, count))
    joint, moved = np.zeros((count, count + 1)), np.zeros((count, count + 1))
    for row in range(rows):
        for i in range(count):
            for j in range(count + 1):
                moved[i, j] = 0.0
                for k in range(count):
                    moved[i, j] += moves[row, i, k] * joint[k, j]
        for i in range(count):
            joint[i, count] = moved[i, count] + drifts[row, i]
            for j in range(i + 1):
                entry = shocks[row, i] if i == j else 0.0
                for k in range(count):
                    entry += moved[i, k] * moves[row, j, k]
                joint[i, j] = joint[j, i] = entry
        for seen in range(count):
            if math.isnan(errors[row, seen]):
                continue
            variance, surprise = abs(joint[seen, seen]) + variances[row, seen], errors[row, seen] - joint[seen, count]
            scales[row, seen] = 1 / math.sqrt(variance)
            surprises[row, seen] = surprise * scales[row, seen]
            for i in range(count):
                gains[row, seen, i] = joint[i, seen] / variance
            for i in range(count):
                joint[i, count] += gains[row, seen, i] * surprise
                for j in range(count):
                    joint[i, j] -= gains[row, seen, i] * gains[row, seen, j] * variance
    return gains, scales, surprises


@kernel
def _respond(moves: Floats, pushes: Floats, gains: Floats, scales: Floats, bins: Ints, columns: Floats) -> Floats:
    """The innovations that each column of rates would cause, summed into bins."""
    (rows, count), width = scales.shape, columns.shape[1]
    out = np.zeros(((bins[rows - 1] + 1) * count, width))
    state, moved, held = np.zeros((count, width)), np.zeros((count, width)), np.zeros(width)
    for row in range(rows):
        for i in range(count):
            early, late = pushes[row, 0, i], pushes[row, 1, i]
            for m in range(width):
                moved[i, m] = early * columns[2 * row, m] + late * columns[2 * row + 1, m]
            for k in range(count):
                weight = moves[row, i, k]
                for m in range(width):
                    moved[i, m] += weight * state[k, m]
        state, moved = moved, state
        for seen in range(count):
            scale, place = scales[row, seen], bins[row] * count + seen
            if scale > 0:
                for m in range(width):
                    held[m] = state[seen, m]
                    out[place, m] += scale * held[m]
                for i in range(count):
                    weight = gains[row, seen, i]
                    for m in range(width):
                        state[i, m] -= weight * held[m]
    return out


def _exponential(matrices: Floats, sizes: Floats) -> Floats:
    norm = np.abs(matrices * sizes / sizes[:, None]).sum(axis=-1).max()
    halvings, identity = int(np.clip(np.log2(norm + 1e-9) + 2, 0, 30)), np.eye(len(sizes))
    small = matrices / 2**halvings
    result = identity + small + small @ (small / 2 + small @ small / 6)
    with np.errstate(all="ignore"):
        for _ in range(halvings):
            result = result @ result
    return np.clip(np.nan_to_num(result), -1e30, 1e30)


class Response:
    """The filter for the `chosen` variables about one trajectory, whose derivatives at the points are given."""

    def __init__(
        self, grid: Quadrature, chosen: Sequence[int], levels: Floats, jacobian: Floats, jumps: Floats, memory: float
    ) -> None:
        record, starts = grid.record, grid.record.series.edges[:-1]
        count, rows, scatter = len(chosen), len(grid.steps), record.scatter[:, chosen]
        quarters = _exponential(jacobian * np.repeat(grid.steps, 2)[:, None, None] / 4, record.sizes[chosen])
        early, late = quarters[0::2], quarters[1::2]
        onward = late @ late @ early
        self.moves = floats(onward @ early)
        self.pushes = np.stack([onward, late], axis=1) * grid.steps[:, None, None, None] / 2
        shocks = scatter**2 * (grid.steps / grid.steps.mean())[:, None] / memory**2
        self.moves[starts], shocks[starts] = 0.0, 1e6 * scatter[starts] ** 2
        unmeasured = ((0, 0), (0, len(record.variables) - len(record.series.states)))
        errors = np.pad(record.residuals(levels) * record.deviations, unmeasured, constant_values=np.nan)[:, chosen]
        variances = np.pad(record.deviations**2, unmeasured)[:, chosen]
        self.gains, self.scales, surprises = _filter(self.moves, *map(floats, (shocks, -jumps, errors, variances)))
        # Responses are smooth, so neighbouring innovations are summed: the search then costs less and loses nothing.
        self.bins = np.arange(rows) // max(int(min(record.guide.span / 4, rows / 40, memory / 2)), 1)
        places = (self.bins[:, None] * count + np.arange(count)).ravel()
        members = np.bincount(places, self.scales.ravel() > 0)
        self.kept = np.flatnonzero(members)
        self.shares = members[self.kept, None] ** -0.5
        self.surprises = np.bincount(places, surprises.ravel())[self.kept] * self.shares[:, 0]
        self.rest = max(float((surprises**2).sum() - self.surprises @ self.surprises), 0.0)
        self.rest += float(record.course.floors[chosen].sum())
        self.cells = int(members.sum())

    def of(self, variable: int) -> Callable[[Floats], Floats]:
        """The map from rates of one of the chosen variables, at the points, to whitened measurements."""
        pushes = floats(self.pushes[..., variable])

        def respond(columns: Floats) -> Floats:
            out = _respond(self.moves, pushes, self.gains, self.scales, self.bins, floats(columns))
            out = out if len(out) == len(self.kept) else out[self.kept]
            out *= self.shares
            return out

        return respond
