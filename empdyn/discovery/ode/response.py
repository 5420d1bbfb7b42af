"""How the measurements would respond to a change in one equation, to first order about a trajectory.

With no law yet, the trajectory is the smoother's, and this is regression in integral form. About a fitted law, it
predicts the judge's verdict on every set of terms at once. A Kalman filter whitens both; its process noise sets how
long an error is remembered, which is the length of the window.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from empdyn.base.arrays import Floats, Ints, floats, kernel
from empdyn.base.expression import Node
from empdyn.base.signals import Signals, values_at
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.problem import Problem

_GAUSS = 0.5 + np.array([-0.5, 0.5]) / math.sqrt(3)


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


class Quadrature:
    """Two Gauss points in the interval before each row. A run's first row has an interval of no length."""

    def __init__(self, record: Record) -> None:
        series = record.series
        self.record, self.before = record, np.arange(len(series)) - 1
        self.before[series.edges[:-1]] += 1
        self.steps = series.times - series.times[self.before]
        self.times = (series.times[self.before, None] + self.steps[:, None] * _GAUSS).ravel()
        self._signals: dict[tuple[str, float, bool], Floats] = {}

    def between(self, levels: Floats, rates: Floats, jumps: Floats | float = 0.0) -> Floats:
        """A trajectory at the points, by Hermite's cubic."""
        start, u, steps = levels[self.before, None], _GAUSS[:, None], self.steps[:, None, None]
        chord = (levels - jumps)[:, None] - start
        # The rate of a fast state says little about the whole interval, so it is held near the chords around it.
        limit = 3 * (np.abs(chord) + np.abs(np.roll(chord, 1, axis=0)) + np.abs(np.roll(chord, -1, axis=0)))
        first, last = (np.clip(steps * each[:, None], -limit, limit) for each in (rates[self.before], rates))
        bend = (1 - u) * (first - chord) - u * (last - chord)
        return (start + u * chord + u * (1 - u) * bend).reshape(-1, levels.shape[1])

    def signal(self, name: str, delay: float = 0.0, at_rows: bool = False) -> Floats:
        """An input, or the smoothed past of a state."""
        if (name, delay, at_rows) not in self._signals:
            record, each = self.record, 1 if at_rows else 2
            times, column = record.series.times if at_rows else self.times, record.columns.index(name)
            knots, cubics = record.signals
            self._signals[name, delay, at_rows] = np.concatenate(
                [
                    values_at(
                        Signals(knots[part], cubics[part, column : column + 1]),
                        times[each * part.start : each * part.stop] - delay,
                    )
                    for part in record.series.slices()
                ]
            )[:, 0]
        return self._signals[name, delay, at_rows]

    def table(
        self, leaves: Sequence[Node], levels: Floats, delay: Callable[[Node], float] = lambda node: node.value
    ) -> Floats:
        """The leaves' values along a trajectory, which is given either at the rows or at the points."""
        series, variables, at_rows = self.record.series, self.record.variables, len(levels) == len(self.steps)
        columns = []
        for leaf in leaves:
            if leaf.op == "lag":
                columns.append(self.signal(leaf.args[0].name, delay(leaf.args[1]), at_rows))
            elif leaf.name in variables:
                columns.append(levels[:, variables.index(leaf.name)])
            elif leaf.name == series.time:
                columns.append(series.times if at_rows else self.times)
            else:
                columns.append(self.signal(leaf.name, 0.0, at_rows))
        return np.column_stack(columns)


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


def smoothed_problem(grid: Quadrature, leaves: Sequence[Node], column: int, memory: float) -> Problem:
    """One state's equation in integral form, on the smoothed states."""
    record, guide = grid.record, grid.record.guide
    chosen = list(range(column, len(record.variables), len(record.series.states)))
    levels = np.hstack([guide.levels, guide.rates][: record.order])
    rates = np.hstack([guide.rates, guide.accelerations][: record.order])
    jacobian = np.broadcast_to(np.eye(len(chosen), k=1), (len(grid.times), len(chosen), len(chosen)))
    response = Response(grid, chosen, levels, jacobian, np.zeros((len(levels), len(chosen))), memory)
    respond, rows = response.of(len(chosen) - 1), grid.table(leaves, grid.between(levels, rates))
    target = response.surprises + respond(_own_rate(grid, levels[:, chosen[-1]], rates[:, chosen[-1]]))[:, 0]
    rest = response.rest + 1e-8 * float(target @ target)
    return Problem(rows, target, respond, response.cells, rest, smoothed_rate(grid, column))


def relaxing_problem(grid: Quadrature, leaves: Sequence[Node], column: int, levels: Floats, pace: float) -> Problem:
    """The equation of a state that keeps up with the others, returning to its balance at `pace` times a row.

    Its terms are then large and nearly cancel, and a plain regression would shrink them all to zero. A further
    observation prevents that: the mean derivative of the law by its own state.
    """
    record, rates = grid.record, grid.record.guide.rates
    decay, points = pace / record.series.typical_step, grid.between(levels, rates)
    jacobian = np.full((len(points), 1, 1), -decay)
    response = Response(grid, [column], levels, jacobian, np.zeros((len(levels), 1)), max(record.guide.span, 2))
    respond, rows = response.of(0), grid.table(leaves, points)
    target = response.surprises + respond(_own_rate(grid, levels[:, column], rates[:, column]))[:, 0]
    probed = np.linspace(0, len(rows) - 1, 24, dtype=int)
    nudge, nudged = 1e-6 * record.sizes[column], rows[probed]
    nudged[:, column] += nudge
    firmness = 10 * math.sqrt(response.rest + float(response.surprises @ response.surprises)) / decay

    def transform(columns: Floats) -> Floats:
        slopes = np.mean(columns[len(rows) :] - columns[probed], axis=0) / nudge
        return np.vstack([respond(columns[: len(rows)]), firmness * slopes])

    pointwise = tuple(np.append(each, np.zeros(len(probed))) for each in smoothed_rate(grid, column))
    target = np.append(target, -firmness * decay)
    return Problem(
        np.vstack([rows, nudged]), target, transform, response.cells, response.rest, (pointwise[0], pointwise[1])
    )


def _own_rate(grid: Quadrature, levels: Floats, rates: Floats) -> Floats:
    """A curve's rate at the points as one column, made to integrate exactly to its increments."""
    with np.errstate(all="ignore"):
        chords = np.nan_to_num((levels - levels[grid.before]) / grid.steps)
    return (chords[:, None] + (rates - rates[grid.before])[:, None] * (_GAUSS - 0.5)).reshape(-1, 1)


def fitted_problems(grid: Quadrature, leaves: Sequence[Node], fit: Fit, share: float) -> list[Problem]:
    """Each state's equation about a fitted law, with the other equations' constants free to adjust.

    `share` of the measurements count as independent.
    """
    record, program, levels = grid.record, fit.program, fit.shot.levels
    values = fit.constants.values[fit.constants.places[0]]
    arguments = [*(Node("var", name=name) for name in program.variables), *program.lags]

    def delay(node: Node) -> float:
        return float(values[program.parameters.index(node.name)]) if node.name else node.value

    jumps = np.zeros(levels.shape)
    jumps[record.cuts[:-1]] = fit.shot.jumps
    jumps[record.series.edges[:-1]] = 0.0
    points = grid.between(levels, program.evaluate(grid.table(arguments, levels, delay), values), jumps)
    rates, slopes = map(np.nan_to_num, program.linearize(grid.table(arguments, points, delay), values))
    count, length = len(record.variables), len(levels) / len(fit.shot.jumps)
    response = Response(grid, range(count), levels, slopes[:, :, :count], jumps, math.sqrt(fit.rung * length))
    driven = range(count - len(record.series.states), count)
    own, by_constants = [], []
    for variable in driven:
        used = np.flatnonzero(slopes[:, variable, program.width :].any(axis=0))
        both = response.of(variable)(np.column_stack([rates[:, variable], slopes[:, variable, program.width + used]]))
        own.append(both[:, 0])
        by_constants.append(np.zeros((len(both), len(values))))
        by_constants[-1][:, used] = both[:, 1:]
    rows, everything = grid.table(leaves, points), np.sum(by_constants, axis=0)

    def problem(index: int) -> Problem:
        others = np.nan_to_num(everything - by_constants[index])
        norms = np.linalg.norm(others, axis=0)
        basis = np.linalg.qr(others[:, norms > 0] / norms[norms > 0])[0]
        respond = response.of(driven[index])

        def apart(columns: Floats) -> Floats:
            return columns - basis @ (basis.T @ columns) if basis.size else columns

        pointwise = smoothed_rate(grid, index)
        target = apart(response.surprises + own[index])
        return Problem(
            rows, target, lambda columns: apart(respond(columns)), response.cells * share, response.rest, pointwise
        )

    return [problem(index) for index in range(len(driven))]


def smoothed_rate(grid: Quadrature, column: int) -> tuple[Floats, Floats]:
    """The smoother's estimate of a state's law at the points, and its relative precision."""
    record = grid.record
    rate = (record.guide.accelerations if record.order == 2 else record.guide.rates)[:, column]
    weights = record.scatter[:, column] ** -2.0 * (grid.steps > 0)
    return (rate[grid.before, None] * (1 - _GAUSS) + rate[:, None] * _GAUSS).ravel(), np.repeat(weights, 2)
