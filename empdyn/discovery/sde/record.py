"""A series arranged for the filter. Nothing here depends on the law, so every candidate is judged on the same cells."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from empdyn.base.arrays import Bools, Floats, Ints, floats
from empdyn.base.expression import velocity
from empdyn.base.model import Model
from empdyn.base.series import Series
from empdyn.base.signals import interpolate
from empdyn.discovery.counts import check_family
from empdyn.discovery.outliers import screens
from empdyn.discovery.reporting import ranges_of
from empdyn.discovery.sde.kalman import Rows
from empdyn.discovery.sde.spikes import spikes
from empdyn.errors import DataError, SettingError
from empdyn.spec.analysis import Analysis

LONGEST_GAP = 50
"""Typical steps. After a longer gap the filter starts afresh."""
_MOST_SUBSTEPS = 16
_FEWEST_STEPS = 5


@dataclass(frozen=True, eq=False)
class Record:
    series: Series
    analysis: Analysis
    rows: Rows
    variables: tuple[str, ...]
    step: float
    """The typical time between rows."""
    levels: Floats
    """[row, variable]: the observations with their gaps filled, and velocities by differences."""
    counted: Bools
    """[row, state]: the cells whose likelihood is counted."""
    outliers: Bools

    @cached_property
    def observations(self) -> int:
        return int(self.counted.sum())

    @property
    def observed(self) -> list[str]:
        return [state for state, column in zip(self.series.states, self.counted.T, strict=True) if column.any()]

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        ranges = ranges_of((*self.variables, *self.series.inputs), np.hstack([self.levels, self.series.input_values]))
        return {name: ends for name, ends in ranges.items() if name in self.observed or name not in self.series.states}

    def columns(self, timed: bool = False) -> list[int]:
        """Among the `arguments`, the variables and the inputs; and time, if asked for."""
        width = len(self.variables)
        return [column for column in range(width + 1 + len(self.series.inputs)) if timed or column != width]

    def arguments(self, variables: Floats) -> Floats:
        """The variables at each row, with time and the inputs: what a model's programs take."""
        return np.column_stack([variables, self.series.times, self.series.input_values])

    def evaluated(self, model: Model, arguments: Floats) -> Floats:
        """[0 or 1, row, state]: the drifts and the noise amplitudes, each run with its own constants."""
        runs = list(zip(map(model.values, self.series.runs), self.series.slices(), strict=True))
        return np.array(
            [
                np.vstack([program.evaluate(arguments[rows], values)[:, -len(model.states) :] for values, rows in runs])
                for program in (model.program, model.noise_program)
            ]
        )


def record_of(series: Series, analysis: Analysis) -> Record:
    """Arrange the series. A state with no observed cell is hidden, and starts at its `initial` or `start` value."""
    _check(series, analysis)
    step, euler = series.typical_step, analysis.likelihood == "euler"
    values = np.where(series.weights[:, None] > 0, series.values, np.nan)
    outliers = spikes(values, series.edges) if screens(analysis) and not euler else np.zeros_like(values, bool)
    values[outliers] = np.nan
    seen = np.isfinite(values)
    hidden = seen.sum(axis=0) == 0

    fresh = np.append(True, np.diff(series.run_of_row) != 0)
    present = np.flatnonzero(seen.any(axis=1))
    # Blank rows at the start of a segment say nothing, so the filter starts again at its first observed row.
    fresh[present[np.minimum(np.searchsorted(present, series.edges[:-1]), len(present) - 1)]] = True
    if not hidden.any():
        for before, after in _long_gaps(series.times, present, step):
            fresh[before + 1 : after + 1] = True
    counted = seen & ~fresh[:, None]

    levels = pd.DataFrame(values).groupby(np.cumsum(fresh)).bfill().ffill().bfill().to_numpy(copy=True)
    variables = series.states
    if analysis.order == 2:
        rates = (
            np.diff(levels, axis=0, prepend=levels[:1])
            / np.where(fresh, np.inf, np.diff(series.times, prepend=0))[:, None]
        )
        levels, variables = np.hstack([levels, rates]), (*variables, *map(velocity, variables))
        hidden = np.tile(hidden, 2)
    for column in np.flatnonzero(hidden):
        levels[:, column] = analysis.initial.get(variables[column], analysis.start.get(variables[column], 0.0))

    changes = np.diff(levels, axis=0)[~fresh[1:]]
    scales, spreads = np.sqrt(np.mean(changes**2, axis=0)), levels.var(axis=0)
    for state, scale, count, unseen in zip(series.states, scales, counted.sum(axis=0), hidden, strict=False):
        if not unseen and count < _FEWEST_STEPS:
            raise DataError(f'"{state}" has {count} steps between rows. An SDE needs at least {_FEWEST_STEPS}.')
        if not unseen and scale == 0:
            raise DataError(f'"{state}" never changes, so it has no drift or noise to find. Leave it out of `states`.')
    scales[hidden] = np.mean(scales[~hidden])
    spreads[hidden] = np.maximum(levels[0, hidden] ** 2, np.mean(spreads[~hidden]))
    guesses, doubts = levels[fresh], np.tile(spreads, (fresh.sum(), 1))
    doubts[:, [name in analysis.initial for name in variables]] = 0.0
    doubts[:, len(series.states) :] *= 4

    signals = [interpolate(series.times[run], series.input_values[run]).cubics for run in series.slices()]
    rows = Rows(
        floats(series.times),
        floats(values),
        floats(np.where(series.weights > 0, series.weights / series.weights[series.weights > 0].mean(), 1.0)),
        floats(np.concatenate(signals)),
        np.where(fresh, np.cumsum(fresh) - 1, -1),
        series.run_of_row[fresh],
        floats(guesses),
        floats(doubts),
        floats(scales),
        step / _MOST_SUBSTEPS,
        0.0 if euler else _reach(changes[:, : len(series.states)]),
    )
    return Record(series, analysis, rows, variables, step, levels, counted, outliers)


def with_euler_steps(record: Record) -> Record:
    """The same cells under the Euler likelihood."""
    return replace(record, rows=record.rows._replace(reach=0.0))


def _long_gaps(times: Floats, present: Ints, step: float) -> list[tuple[int, int]]:
    """The observed rows on either side of each long gap."""
    lengths = np.diff(times[present])
    usual = max(step, float(np.median(lengths[lengths > 0])))
    return [(present[i], present[i + 1]) for i in np.flatnonzero(lengths > LONGEST_GAP * usual)]


def _reach(changes: Floats) -> float:
    """Substeps so short that their error, about reach²/12 of a change, stays within the estimates' own."""
    moving = changes[:, changes.any(axis=0)]
    roughness = np.min(np.std(np.diff(moving, axis=0), axis=0) / np.sqrt(2 * np.mean(moving**2, axis=0)))
    return float(np.clip(np.sqrt(12 * roughness / np.sqrt(len(changes))), 0.1, 0.25))


def _check(series: Series, analysis: Analysis) -> None:
    usable = np.isfinite(series.values).any(axis=1) & (series.weights > 0)
    if (steps := int(usable.sum()) - len(series.runs)) < _FEWEST_STEPS:
        raise DataError(f"The data hold {max(steps, 0)} steps between rows. An SDE needs at least {_FEWEST_STEPS}.")
    known = [
        state
        for state, column in zip(series.states, series.values.T, strict=True)
        if state in analysis.initial and np.isfinite(column).any()
    ]
    if known or analysis.initial_time is not None:
        key = f'`initial` for "{known[0]}"' if known else "`initial_time`"
        raise SettingError(f"An SDE is followed from its first observed row, so {key} does not apply. Remove it.")
    if analysis.search.delays:
        raise SettingError("An SDE cannot have delays. Remove search.delays, or use `kind: ode` or `kind: map`.")
    check_family(series, analysis)
