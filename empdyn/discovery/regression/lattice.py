"""A series laid out at a map's steps, so that "the row before" means one step earlier."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from empdyn.base.arrays import Bools, Floats, Ints
from empdyn.base.expression import Node, call, number, variable
from empdyn.base.formula import to_text
from empdyn.base.limits import MAX_LAG
from empdyn.base.series import Series
from empdyn.discovery.regression.families import PRECISION
from empdyn.discovery.regression.table import Table, table_of
from empdyn.discovery.starts import size_of
from empdyn.discovery.terms import is_leaf
from empdyn.errors import DataError, SettingError

# Months differ in length by a tenth, and still count as equal steps.
_SLACK = 0.15
_LONGEST_BRIDGE = 10
_LONGEST_HIDDEN_BRIDGE = 10_000
_FEWEST_COMPLETE = 15


def lagged(name: str, rows: int) -> Node:
    return call("lag", variable(name), number(rows)) if rows else variable(name)


def source_of(leaf: Node) -> tuple[str, int]:
    """The column of a leaf, and how many rows before the current one it is read."""
    return (leaf.name, 0) if leaf.op == "var" else (leaf.args[0].name, int(leaf.args[1].value))


def leaves_in(laws: Iterable[Node]) -> list[Node]:
    """The distinct variables and lags."""
    return list(dict.fromkeys(leaf for law in laws for leaf in ([law] if is_leaf(law) else leaves_in(law.args))))


def checked_lags(law: Node) -> Node:
    """The law with lag(x, 0) as x, once every lag is known to be a whole number of rows."""
    if law.op != "lag":
        return law._replace(args=tuple(map(checked_lags, law.args)))
    column, rows = law.args
    if rows.op != "num" or not rows.value.is_integer() or rows.value > MAX_LAG:
        raise SettingError(f"In a map, a lag is a whole number of rows up to {MAX_LAG:,}, which {to_text(law)} is not.")
    return lagged(column.name, int(rows.value))


def depth_of(leaves: Iterable[Node]) -> int:
    return max((source_of(leaf)[1] for leaf in leaves), default=0)


@dataclass(frozen=True, eq=False)
class Lattice:
    """A row for each step. A short gap is filled with missing cells; a long one begins a new stretch."""

    series: Series
    step: float
    places: Ints
    """Where each row of the series stands."""
    values: Floats
    """[row, state]"""
    drivers: Floats
    """[row, column]: time, and then the inputs, held across a gap."""
    weights: Floats
    runs: Ints
    age: Ints
    """The steps since the row's stretch began."""

    def __len__(self) -> int:
        return len(self.age)

    @property
    def states(self) -> tuple[str, ...]:
        return self.series.states

    def column(self, leaf: Node) -> Floats:
        """The leaf as the prediction of each row sees it: from the row before, or earlier by its lag."""
        name, lag = source_of(leaf)
        drivers = (self.series.time, *self.series.inputs)
        values = (
            self.values[:, self.states.index(name)] if name in self.states else self.drivers[:, drivers.index(name)]
        )
        return np.where(self.age > lag, np.roll(values, lag + 1), np.nan)

    def rows(self, leaves: Sequence[Node]) -> Floats:
        return np.column_stack([np.zeros((len(self), 0)), *map(self.column, leaves)])

    @cached_property
    def history(self) -> Ints:
        """How many complete rows stand just before each row."""
        index = np.arange(len(self))
        broken = np.maximum.accumulate(np.where(np.isfinite(self.values).all(axis=1), -1, index))
        return np.minimum(index - 1 - np.append(-1, broken[:-1]), self.age)

    def table(
        self, state: str, leaves: Sequence[Node], depth: int | None = None, values: Floats | None = None
    ) -> Table:
        """The steps that end in an observation of `state`, and follow `depth` + 1 complete rows.

        The targets are read from `values`, where those are given.
        """
        usable = self.history > (depth_of(leaves) if depth is None else depth)
        target = np.where(usable, (self.values if values is None else values)[:, self.states.index(state)], np.nan)
        return table_of(leaves, self.rows(leaves), target, self.weights, self.runs)

    def tables(self, laws: Mapping[str, Node], values: Floats | None = None) -> dict[str, Table]:
        """A table for each law, of the steps that follow as many complete rows as the deepest law needs."""
        depth = depth_of(leaves_in(laws.values()))
        return {state: self.table(state, leaves_in([law]), depth, values) for state, law in laws.items()}

    def is_sparse(self, depth: int) -> bool:
        """Whether so few cells follow complete rows that a filter has to predict across the missing ones."""
        seen = np.isfinite(self.values)
        complete, possible = seen[self.history > depth].sum(axis=0), seen[self.age > depth].sum(axis=0)
        return bool((complete <= np.clip(_FEWEST_COMPLETE, 0.05 * possible, 0.5 * possible)).any())

    def counted(self, depth: int) -> Bools:
        """[row, state]: the cells that the likelihood of a law of this depth counts."""
        return np.isfinite(self.values) & ((self.age if self.is_sparse(depth) else self.history) > depth)[:, None]

    def null_deviances(self) -> Floats:
        """[row, state]: each cell's deviance as white noise or as a random walk, whichever suits its column.

        It is zero for a cell that is missing, or the first of its run.
        """
        deviances = np.zeros_like(self.values)
        for column, values in enumerate(self.values.T):
            rows = np.flatnonzero(np.isfinite(values))
            later = np.flatnonzero(np.diff(self.runs[rows]) == 0) + 1
            now, before = rows[later], rows[later - 1]
            if not len(now):
                continue
            steps = (self.drivers[now, 0] - self.drivers[before, 0]) / self.step
            options = []
            for misses, widths in ((values[now] - values[now].mean(), 1.0), (values[now] - values[before], steps)):
                variance = widths * (np.mean(misses**2 / widths) + (PRECISION * size_of(values)) ** 2)
                options.append(misses**2 / variance + np.log(2 * np.pi * variance))
            deviances[now, column] = min(options, key=np.sum)
        return deviances

    def without(self, cells: Bools) -> "Lattice":
        return replace(self, values=np.where(cells, np.nan, self.values))

    def filled(self) -> "Lattice":
        """The lattice with its missing cells interpolated. A state that is never observed is zero."""
        index, values = np.arange(len(self)), np.zeros_like(self.values)
        for column, seen in enumerate(np.isfinite(self.values).T):
            if seen.any():
                values[:, column] = np.interp(index, index[seen], self.values[seen, column])
        return replace(self, values=values)

    def part(self, keep: Bools) -> "Lattice":
        """Some of the rows, for a search. The result no longer lines up with the series."""
        rows = np.flatnonzero(keep)
        fresh = (np.diff(rows, prepend=-2) > 1) | (self.age[rows] == 0)
        columns = {name: getattr(self, name)[rows] for name in ("values", "drivers", "weights", "runs")}
        return replace(self, age=_ages(fresh), **columns)


def _ages(fresh: Bools) -> Ints:
    index = np.arange(len(fresh))
    return index - np.maximum.accumulate(np.where(fresh, index, 0))


def step_of(series: Series) -> float | None:
    """The step of which the times between rows are whole multiples, if there is one."""
    gaps = np.diff(series.times)[np.diff(series.run_of_row) == 0]
    if not len(gaps):
        return None
    single = gaps[gaps < 1.5 * gaps.min()]
    step = float(np.median(single) if np.ptp(single) < 1e-6 * single[0] else single.mean())
    return step if len(single) >= len(gaps) / 10 and _whole(gaps / step).all() else None


def _whole(steps: Floats) -> Bools:
    return (np.abs(steps - steps.round()) <= _SLACK) & (steps > 0.5) | (steps > _LONGEST_BRIDGE + 0.5)


def lattice_of(series: Series, step: float | None = None) -> Lattice:
    """Lay out the series at `step`, or at the step that its times show."""
    within, gaps = np.diff(series.run_of_row) == 0, np.diff(series.times)
    if not within.any():
        raise DataError("A map needs at least two rows of one run. Check `group`.")
    step = step or step_of(series)
    if step is None or not _whole(gaps[within] / step).all():
        raise DataError(
            f'A map needs equal steps, and those of "{series.time}" run from {gaps[within].min():g} to '
            f"{gaps[within].max():g}. To count each row as one step, give `step` in place of `time`; "
            "for a law in continuous time, use kind: sde or kind: ode."
        )
    steps = np.round(gaps / step)
    # An unobserved state has to be carried across every gap.
    hidden = np.isnan(series.values).all(axis=0).any()
    joined = within & (steps <= (_LONGEST_HIDDEN_BRIDGE if hidden else _LONGEST_BRIDGE))
    places = np.append(0, np.cumsum(np.where(joined, steps, 1))).astype(np.int64)
    latest = np.repeat(np.arange(len(series)), np.diff(places, append=places[-1] + 1))
    values = np.full((len(latest), len(series.states)), np.nan)
    values[places] = np.where(series.weights[:, None] > 0, series.values, np.nan)
    times = series.times[latest] + step * (np.arange(len(latest)) - places[latest])
    fresh = np.zeros(len(latest), bool)
    fresh[places] = np.append(True, ~joined)
    weights = np.where(series.weights > 0, series.weights / series.weights[series.weights > 0].mean(), 1)[latest]
    drivers = np.column_stack([times, series.input_values[latest]])
    return Lattice(series, step, places, values, drivers, weights, series.run_of_row[latest], _ages(fresh))
