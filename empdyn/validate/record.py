"""A result's data as a place to start simulations from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.arrays import Bools, Floats, Ints
from empdyn.base.ensemble import Paths, follow
from empdyn.base.expression import ZERO
from empdyn.base.model import Model
from empdyn.base.past import delays_of
from empdyn.base.program import Program
from empdyn.base.result import Result, check_result
from empdyn.base.series import Series
from empdyn.base.signals import NO_SIGNALS, Signals, interpolate, values_at
from empdyn.discovery.ode.attempts import DELAY_ROOM
from empdyn.preprocess.clock import SECONDS, dates_of
from empdyn.validate.uncertainty import Draws, draw

TOLERANCE = 1e-7
_LEAST_ROWS_OF_A_RUN = 200
_MOST_RUNS = 100


@dataclass(frozen=True, eq=False)
class Record:
    """A model beside a series, with the best estimate of the variables at each row."""

    model: Model
    series: Series
    states: Floats
    """[row, variable]."""
    _inputs: dict[int, Signals] = field(default_factory=dict)

    def constants(self, run: int) -> Floats:
        return self.model.values(self.series.runs[run])

    def inputs(self, run: int) -> Signals:
        if run not in self._inputs and self.model.inputs:
            columns = [self.series.inputs.index(name) for name in self.model.inputs]
            rows = self.series.rows(run)
            self._inputs[run] = interpolate(self.series.times[rows], self.series.input_values[rows][:, columns])
        return self._inputs.get(run, NO_SIGNALS)

    @cached_property
    def noise_factors(self) -> Floats:
        """The noise of each row relative to the fitted level, which is that of a row of average weight."""
        weights = self.series.weights
        return np.sqrt(weights.mean() / np.where(weights > 0, weights, weights.mean()))

    def reach(self, run: int) -> float:
        """How far back in time the law looks."""
        longest = float(delays_of(self.model, self.constants(run)).max(initial=0.0))
        return longest * (self.model.step or 1.0) if self.model.kind == "map" else longest

    def first_row(self, run: int) -> int:
        """The first row of a run that has a state, and enough rows behind it for the lags."""
        rows = self.series.rows(run)
        times, seen = self.series.times[rows], np.isfinite(self.series.values[rows]).any(axis=1)
        first = 0 if self.model.kind == "ode" else seen.argmax()
        # An ODE's fitted path solves its law only from where the longest delay that was tried has its past.
        reach = self.reach(run) * (DELAY_ROOM if self.model.kind == "ode" else 1)
        later = np.searchsorted(times, times[first] + reach - 0.2 * (self.model.step or 0.0))
        return rows.start + min(int(later), len(times) - 1)

    def follow(self, run: int, row: int, times: Floats, starts: Floats | None = None, **options: Any) -> Paths:
        """Simulate from `row` over `times`, which begin with its own. No later state is read."""
        past = None
        if reach := self.reach(run):
            first, clock = self.series.rows(run).start, self.series.times
            first += max(int(np.searchsorted(clock[first:row], clock[row] - 2 * reach)) - 2, 0)
            past = interpolate(clock[first : row + 1], self.states[first : row + 1])
        options = {"constants": self.constants(run), "inputs": self.inputs(run), "past": past, **options}
        options.setdefault("tolerance", TOLERANCE)
        return follow(self.model, self.states[row] if starts is None else starts, times, **options)

    def arguments(self, run: int, rows: Ints, program: Program) -> Floats:
        """What a program over the model's variables reads at some rows of a run, with its lags."""
        model, whole, series = self.model, self.series.rows(run), self.series
        clock, values = series.times[whole], dict(zip(model.parameters, self.constants(run), strict=True))
        columns = np.column_stack([self.states[whole], clock, values_at(self.inputs(run), clock)])
        unit, lagged = (model.step or 1.0) if model.kind == "map" else 1.0, []
        for source, delay in (lag.args for lag in program.lags):
            then = series.times[rows] - unit * values.get(delay.name, delay.value)
            lagged.append(np.interp(then, clock, columns[:, program.variables.index(source.name)]))
        return np.column_stack([columns[rows - whole.start], *lagged])

    def outcome(self, paths: Paths, times: Floats) -> tuple[str, float, str]:
        """How the paths ended, at a date if the data have dates."""
        series = self.series
        if series.epoch is None:
            return paths.outcome(series.time, times)
        layout = "%Y-%m-%d" if series.typical_step * SECONDS[str(series.time_unit)] > 80_000 else "%Y-%m-%d %H:%M:%S"
        return paths.outcome(series.time, times, lambda time: dates_of(series, [time])[0].strftime(layout))


def record_of(result: Result) -> Record:
    """A trajectory or a smoother knows a state better than one observation does; a one-step prediction does not."""
    check_result(result)
    series, model = result.series, result.model
    observed = np.pad(series.values, ((0, 0), (0, len(model.variables) - len(model.states))), constant_values=np.nan)
    first, second = (result.fitted, observed) if model.kind == "ode" else (observed, result.fitted)
    if is_level(result):
        first = np.array([result.final_state[run] for run in series.runs])[series.run_of_row]
    return Record(model, series, filled(np.where(np.isfinite(first), first, second), series))


def is_level(result: Result) -> bool:
    """Whether the states never move, so that the estimate at the last row, from all of them, serves every row."""
    model = result.model
    return model.kind == "sde" and not model.noise_laws and all(law == ZERO for law in model.laws.values())


def filled(states: Floats, series: Series) -> Floats:
    """Each missing value replaced by the last one of its run, or failing that by the next."""
    if np.isfinite(states).all():
        return states
    runs = series.run_of_row
    return pd.DataFrame(states).groupby(runs).ffill().groupby(runs).bfill().fillna(0.0).to_numpy()


def trusted_values(result: Result) -> Floats:
    """The observations, without those that the fit set aside as gross errors."""
    set_aside = result.estimator == "trajectory" and len(result.tables.get("outliers", ()))
    return np.where(np.isnan(result.residuals), np.nan, result.series.values) if set_aside else result.series.values


def starts_from(
    result: Result, record: Record, state: Floats, joint: Floats | None, count: int, seed: Sequence[int]
) -> tuple[Floats, Draws]:
    """Draws of a starting state, and of the rest. With no `joint` covariance it is as uncertain as a measurement."""
    draws = draw(result, count, seed, joint)
    # However exact the data, no path is surer than the integrator, whose errors chaos magnifies like any others.
    blur = np.random.default_rng([*seed, 3]).standard_normal(draws.offsets.shape) * (record.model.kind == "ode")
    starts = state * (1 + 10 * TOLERANCE * blur) + draws.offsets
    if joint is None:
        normals = np.random.default_rng([*seed, 1]).standard_normal((count, len(record.model.states)))
        starts[:, : normals.shape[1]] = measured(record.model, starts, normals)
    # A population or a concentration that was never negative is not drawn so.
    positive = [record.model.ranges.get(name, (-1.0,))[0] >= 0 for name in record.model.variables] & (state >= 0)
    return np.where(positive, np.abs(starts), starts), draws


def measured(model: Model, levels: Floats, normals: Floats) -> Floats:
    """Measurements of the states among `levels[..., variable]`, at the quantiles `normals[..., state]`."""
    values = levels[..., : len(model.states)].copy()
    for column, state in enumerate(model.states):
        if state in model.measurements:
            errors = model.measurements[state]
            sane = errors.can_sample(values[..., column])
            values[..., column][sane] = errors.sample(values[..., column][sane], normals[..., column][sane])
    return values


def bounded_rows(series: Series, most: int, at_end: bool = False) -> Bools:
    """About `most` rows at the most: an unbroken stretch at one end of each run, or of the first runs if many."""
    lengths = np.diff(series.edges)
    quota = len(series) if len(series) <= most else max(most // len(lengths), min(_LEAST_ROWS_OF_A_RUN, most))
    kept, run = np.minimum(lengths, quota), series.run_of_row
    kept[(np.cumsum(kept) - kept >= most) | (np.arange(len(kept)) >= _MOST_RUNS)] = 0
    position = np.arange(len(series)) - series.edges[run]
    return (lengths[run] - 1 - position if at_end else position) < kept[run]
