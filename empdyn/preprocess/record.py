"""One column in the scaled form in which every differentiation method takes it, and what a method gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats, floats
from empdyn.base.findings import Finding

TUNING_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Record:
    """Values of unit deviation with none missing, at times counted in typical steps."""

    times: Floats
    values: Floats
    weights: Floats
    block: int = 1
    """The rows of which each of these is the mean."""

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | np.ndarray) -> "Record":
        return Record(floats(self.times[rows]), floats(self.values[rows]), floats(self.weights[rows]), self.block)

    @cached_property
    def noise(self) -> float:
        return noise_of(self.times, self.values)

    def averaged(self, block: int) -> "Record":
        """The weighted means of blocks of rows."""
        if block == 1:
            return self
        starts = np.arange(0, len(self), block)
        weights = np.add.reduceat(self.weights, starts)
        times, values = (np.add.reduceat(self.weights * each, starts) / weights for each in (self.times, self.values))
        return Record(times, values, weights, block)

    @cached_property
    def sample(self) -> "Record":
        """A few thousand rows on which to choose a method's settings.

        They are block means where those lose nothing but noise. Otherwise the search narrows to the roughest part.
        """
        part = self
        while len(part) > 2 * TUNING_ROWS:
            means = part.averaged(len(part) // TUNING_ROWS)
            squares = (part.values - np.interp(part.times, means.times, means.values)) ** 2
            if squares.mean() <= 1.03 * part.noise**2:
                return means
            size = max(len(part) // 4, TUNING_ROWS)
            totals = np.cumsum(squares)
            first = int(np.argmax(totals[size:] - totals[:-size]))
            part = part[first : first + size]
        return part


@dataclass(frozen=True, eq=False)
class Estimate:
    """A smoothed record and its slope, in the record's scale."""

    method: str
    smoothed: Floats
    slope: Floats
    freedom: float
    """The degrees of freedom that the smoothing takes."""
    settings: dict[str, float]
    solver: str | None = None
    status: str = "ok"
    trials: pd.DataFrame | None = None
    findings: tuple[Finding, ...] = ()

    def prediction_error(self, record: Record) -> float:
        """The RMSE to be expected at held-out rows, by generalized cross-validation."""
        error = np.sqrt(np.mean(record.weights * (record.values - self.smoothed) ** 2))
        return float(max(error, 1e-13) / max(1 - self.freedom / len(record), 1e-9))

    def cost(self, record: Record) -> float:
        """A deviance by which to choose. Freedom is charged extra, as it harms a slope more than a value."""
        return 2 * len(record) * float(np.log(self.prediction_error(record))) + 0.8 * self.freedom


def scaled_record(times: Floats, values: Floats, weights: Floats) -> tuple[Record, float, float, float]:
    """The record, so that nothing depends on units, and then the step, centre and spread that restore them."""
    step, centre = float(np.median(np.diff(times))), float(values.mean())
    largest = np.abs(values - centre).max() or 1.0
    spread = float(largest * np.std((values - centre) / largest)) or 1.0
    record = Record(
        floats((times - times[0]) / step), floats((values - centre) / spread), floats(weights / weights.mean())
    )
    return record, step, centre, spread


def noise_of(times: Floats, values: Floats) -> float:
    """The noise, from each value's distance to the line through its neighbours (Gasser, Sroka and Jennen-Steinmetz)."""
    if len(times) < 3:
        return 0.0
    share = (times[2:] - times[1:-1]) / (times[2:] - times[:-2])
    misses = share * values[:-2] + (1 - share) * values[2:] - values[1:-1]
    return float(np.sqrt(np.mean(misses**2 / (1 + share**2 + (1 - share) ** 2))))


def lowest(function: Callable[[float], float], low: float, high: float, step: float) -> float:
    """Where a function is least: on a grid, since it may have several valleys, and then by halving the step."""
    grid = np.linspace(low, high, max(int((high - low) / step), 1) + 1)
    found = {float(point): function(point) for point in grid}
    for _ in range(3):
        best, step = min(found, key=found.__getitem__), step / 2
        found |= {point: function(point) for point in (best - step, best + step) if low < point < high}
    return min(found, key=found.__getitem__)
