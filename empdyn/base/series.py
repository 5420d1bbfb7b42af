"""The data as every stage sees it: numbers, sorted by run and then by time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from empdyn.base.arrays import Bools, Floats, Ints
from empdyn.base.findings import Finding


@dataclass(frozen=True, eq=False)
class Series:
    """Observations of states and inputs in one or more runs. Within a run, times increase strictly."""

    times: Floats
    values: Floats
    """[row, state], NaN where a cell is missing. Angles are unwrapped."""
    states: tuple[str, ...]
    input_values: Floats
    """[row, input], with no missing cell."""
    inputs: tuple[str, ...]
    weights: Floats
    """The relative precision of each row."""
    edges: Ints
    """The first row of each run, and then the number of rows."""
    runs: tuple[str, ...] = ("",)
    time: str = "t"
    """The name of time: its column's, where it has one."""
    group: str | None = None
    angles: tuple[str, ...] = ()
    time_unit: str | None = None
    """The unit of `times`, where it is known."""
    epoch: str | None = None
    """The ISO date and time at which `times` is zero, where the file holds dates."""
    findings: tuple[Finding, ...] = ()
    """What was inferred or set aside while the data were prepared."""
    rates: Mapping[str, Floats] = field(default_factory=dict)
    """For the states whose derivative the user supplies: its value at each row, NaN where it is missing."""

    def __len__(self) -> int:
        return len(self.times)

    def rows(self, run: int) -> slice:
        """The rows of one run."""
        return slice(int(self.edges[run]), int(self.edges[run + 1]))

    def slices(self) -> Iterator[slice]:
        """The rows of each run."""
        return map(self.rows, range(len(self.edges) - 1))

    @property
    def run_of_row(self) -> Ints:
        return np.repeat(np.arange(len(self.runs)), np.diff(self.edges))

    @property
    def typical_step(self) -> float:
        """The median time between rows of one run."""
        return float(np.median(np.diff(self.times)[np.diff(self.run_of_row) == 0]))

    def take(self, keep: Bools) -> "Series":
        """The rows where `keep` holds. Runs left with no row are dropped."""
        counts = np.bincount(self.run_of_row[keep], minlength=len(self.runs))
        return replace(
            self,
            times=self.times[keep],
            values=self.values[keep],
            input_values=self.input_values[keep],
            weights=self.weights[keep],
            rates={state: column[keep] for state, column in self.rates.items()},
            edges=np.concatenate([[0], np.cumsum(counts[counts > 0])]),
            runs=tuple(run for run, count in zip(self.runs, counts, strict=True) if count),
        )

    def frame(self) -> pd.DataFrame:
        """The group (if any), time, states and inputs as a table."""
        numbers = np.column_stack([self.times, self.values, self.input_values])
        table = pd.DataFrame(numbers, columns=[self.time, *self.states, *self.inputs])
        if self.group is not None:
            table.insert(0, self.group, np.array(self.runs, object)[self.run_of_row])
        return table
