"""Trajectories, inputs and rates between the rows, where integrals over each interval need them."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node
from empdyn.base.signals import Signals, values_at
from empdyn.discovery.ode.record import Record

_GAUSS = 0.5 + np.array([-0.5, 0.5]) / math.sqrt(3)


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


def own_rate(grid: Quadrature, levels: Floats, rates: Floats) -> Floats:
    """A curve's rate at the points as one column, made to integrate exactly to its increments."""
    with np.errstate(all="ignore"):
        chords = np.nan_to_num((levels - levels[grid.before]) / grid.steps)
    return (chords[:, None] + (rates - rates[grid.before])[:, None] * (_GAUSS - 0.5)).reshape(-1, 1)


def smoothed_rate(grid: Quadrature, column: int) -> tuple[Floats, Floats]:
    """The smoother's estimate of a state's law at the points, and its relative precision."""
    record = grid.record
    rate = (record.guide.accelerations if record.order == 2 else record.guide.rates)[:, column]
    weights = record.scatter[:, column] ** -2.0 * (grid.steps > 0)
    return (rate[grid.before, None] * (1 - _GAUSS) + rate[:, None] * _GAUSS).ravel(), np.repeat(weights, 2)
