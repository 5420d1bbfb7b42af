"""The rows of a regression, and the constants that are fitted to them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from empdyn.base.arrays import Bools, Floats, Ints
from empdyn.base.expression import Node, names
from empdyn.base.findings import Finding
from empdyn.base.model import run_constant
from empdyn.discovery.regression.families import PRECISION
from empdyn.discovery.reporting import optimum_findings
from empdyn.discovery.starts import limits_of, size_of
from empdyn.spec.analysis import Analysis


@dataclass(frozen=True, eq=False)
class Table:
    """One state's target beside the values of the variables and lags that may explain it. No cell is missing."""

    leaves: Sequence[Node]
    rows: Floats
    """[row, leaf]"""
    target: Floats
    weights: Floats
    runs: Ints
    """The run of each row, in order."""
    where: Ints
    """The row of the record that each target belongs to."""
    redundancy: float = 1.0
    """How many rows count as one independent observation."""
    precision: float = PRECISION
    """The share of the target's size below which an error means nothing."""

    def __len__(self) -> int:
        return len(self.target)

    @property
    def observations(self) -> float:
        return len(self) / self.redundancy

    @cached_property
    def floor(self) -> float:
        return self.precision * size_of(self.target)

    @property
    def edges(self) -> Ints:
        """The first row of each run that has any, and then the number of rows."""
        return np.append(np.unique(self.runs, return_index=True)[1], len(self))

    def take(self, keep: Bools | Ints) -> "Table":
        columns = {name: getattr(self, name)[keep] for name in ("rows", "target", "weights", "runs", "where")}
        return replace(self, **columns)

    def on(self, leaves: Sequence[Node]) -> "Table":
        """The table with only these leaves."""
        return replace(self, leaves=leaves, rows=self.rows[:, [self.leaves.index(leaf) for leaf in leaves]])


def table_of(leaves: Sequence[Node], rows: Floats, target: Floats, weights: Floats, runs: Ints) -> Table:
    """The table of the rows that are complete and have weight."""
    where = np.flatnonzero(np.isfinite(rows).all(axis=1) & np.isfinite(target) & (weights > 0))
    return Table(leaves, rows[where], target[where], weights[where], runs[where], where)


def stretches(count: int, most: int, pieces: int = 10) -> Bools:
    """A mask of at most about `most` rows, in unbroken pieces that are spread over the record."""
    return np.arange(count) * pieces % max(count, 1) < most


@dataclass(frozen=True, eq=False)
class Constants:
    """The values of some laws' constants as one vector, in which a constant that varies by run has several places."""

    parameters: tuple[str, ...]
    by_run: tuple[str, ...]
    runs: tuple[str, ...]
    names: tuple[str, ...]
    places: Ints
    """[run, parameter]: the place in the vector."""
    values: Floats
    low: Floats
    high: Floats

    @property
    def free(self) -> Bools:
        return self.low < self.high

    def findings(self, undetermined: Bools, converged: bool) -> Iterator[Finding]:
        pressed = self.free & ((self.values == self.low) | (self.values == self.high))
        return optimum_findings(compress(self.names, undetermined), compress(self.names, pressed), converged)

    def named(self) -> dict[str, float]:
        return dict(zip(self.names, self.values.tolist(), strict=True))


def packed(
    laws: Sequence[Node],
    values: Mapping[str, float],
    runs: tuple[str, ...] = ("",),
    by_run: Sequence[str] = (),
    analysis: Analysis | None = None,
) -> Constants:
    """The laws' constants, with the analysis's bounds and fixed values. One value may stand for every run's."""
    parameters = names(laws, "par")
    keys = [[run_constant(name, run) if name in by_run else name for name in parameters] for run in runs]
    owners = {row[column]: name for column, name in enumerate(parameters) for row in keys}
    place = {key: index for index, key in enumerate(owners)}
    unbounded = np.full(len(owners), np.inf)
    low, high = limits_of(list(owners.values()), analysis) if analysis else (-unbounded, unbounded)
    return Constants(
        parameters,
        tuple(name for name in parameters if name in by_run),
        runs,
        tuple(owners),
        np.array([[place[key] for key in row] for row in keys], np.int64),
        np.array([values[key if key in values else name] for key, name in owners.items()], float),
        low,
        high,
    )
