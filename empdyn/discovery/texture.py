"""What a series looks like before any law is fitted: noise, a curve, or a path that diffuses."""

from dataclasses import dataclass

import numpy as np

from empdyn.base.arrays import Floats, Ints
from empdyn.base.series import Series
from empdyn.base.signals import is_stepwise
from empdyn.discovery.outliers import suspects
from empdyn.discovery.patterns import about_run_means, beyond_chance, persistence_of
from empdyn.discovery.roughness import roughness

_MOST_ROWS = 100_000
FEWEST_ROWS = 16
_CLEAR = 2.8
ROUGH, SURELY_ROUGH = 6.0, 25.0


@dataclass(frozen=True)
class Texture:
    rows: int
    """The observed rows of the best observed state."""
    roughness: float
    """The evidence, as a deviance, that the paths are rough rather than smooth curves seen through white noise."""
    persistence: float
    """The highest correlation of a state with its previous value."""
    persistent: bool
    """Whether any state is more like its recent past than independent values would be."""
    momentum: float
    """How far a change tends to go on, as it does along a curve: a correlation, or 0 where chance would give it."""
    rough_inputs: bool


def _persistent(values: Floats, runs: Ints) -> bool:
    """By the neighbours' correlation, at the scale of a row and of blocks of rows, where a faint curve shows."""
    if persistence_of(values, runs) > min(_CLEAR / np.sqrt(len(values)), 0.4):
        return True
    centred = about_run_means(values, runs)
    for blocks in (4, 16) if len(values) >= 48 else ():
        sums = np.array([each.sum() / np.sqrt(len(each)) for each in np.array_split(centred, blocks)])
        ratio = sums @ sums / (blocks - 1) / (centred.var() + 1e-300)
        if beyond_chance(ratio, blocks - 1) > _CLEAR:
            return True
    return False


def _momentum(values: Floats, runs: Ints) -> float:
    """The likeness of the changes over two neighbouring stretches, at the length where it is greatest.

    Where the stretches share a row, its noise hides the likeness. They are therefore also tried one row apart.
    """
    first, greatest, span = 0.0, 0.0, 1
    while span <= len(values) // 6:
        changes = values[span:] - values[:-span]
        for shift in (span, span + 1):
            within = runs[span + shift :] == runs[: -span - shift]
            earlier, later = changes[:-shift][within], changes[shift:][within]
            likeness = earlier @ later / np.sqrt((earlier @ earlier) * (later @ later) + 1e-300)
            if likeness > np.clip(_CLEAR * np.sqrt(0.7 * span / (len(earlier) + 1)), 0.1, 0.4):
                greatest = max(greatest, float(likeness))
        # Once the changes dwarf the noise, longer stretches add only chances for a random walk to seem to trend.
        size = float(np.mean(changes[runs[span:] == runs[:-span]] ** 2)) if within.any() else np.inf
        if size > 5 * (first := first or size) or greatest > 0.9:
            break
        span += max(span // 2, 1)
    return greatest


def texture_of(series: Series, order: int = 1) -> Texture:
    """Look at the states, without their gross errors. Of a very long record, the start is enough."""
    series = series.take(np.arange(len(series)) < _MOST_ROWS) if len(series) > _MOST_ROWS else series
    values = np.where(suspects(series) | (series.weights[:, None] == 0), np.nan, series.values)
    columns = [column for column in values.T if np.isfinite(column).any() and np.nanmax(column) > np.nanmin(column)]
    seen = [(column[np.isfinite(column)], series.run_of_row[np.isfinite(column)]) for column in columns]
    rows = max((len(runs) for _, runs in seen), default=0)
    persistence = max((persistence_of(*each) for each in seen), default=1.0)
    if rows < FEWEST_ROWS * len(series.runs) and rows < 10 * FEWEST_ROWS:
        # So few rows cannot show that they are no curve, unless they zigzag.
        return Texture(rows, 0.0, persistence, persistence > -0.2, 1.0, False)
    evidence = [roughness(series, column, order) for column in columns]
    inputs = (roughness(series, column) for column in series.input_values.T if not is_stepwise(column))
    rough = max(sum(evidence), max(evidence) + 0.25 * (sum(evidence) - max(evidence)))
    return Texture(
        rows,
        rough,
        persistence,
        any(_persistent(*each) for each in seen),
        max(_momentum(*each) for each in seen),
        any(each > ROUGH for each in inputs),
    )
