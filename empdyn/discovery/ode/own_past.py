"""The last fit of a law with delays, in which the law reads its own past.

A past that is read from the smoothed data forgives a poor start. But it is taken for exact, so at a coarse step its
errors bias the constants and narrow their intervals. Here each run is one solution of the delay equation, from a
history that is fitted too. Noise in the process, or strong chaos, leaves no such solution, and so
keeps the earlier fit.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from empdyn.base.arrays import Floats, matrix_root
from empdyn.base.ensemble import follow
from empdyn.base.model import Model
from empdyn.base.past import delays_of
from empdyn.base.signals import NO_SIGNALS, interpolate, values_at
from empdyn.discovery.ode import misfit, noise
from empdyn.discovery.ode.attempts import constants_for
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.shooting import Constants
from empdyn.discovery.scoring import IMPOSSIBLE, Evaluation, Optimum, information, minimize
from empdyn.spec.analysis import Analysis

_KNOTS = 10
_MOST_KNOTS, _MOST_DELAYS = 200, 2_000
_LEEWAY = 0.3
"""By what share of its spread a variable's history may depart from the smoother's, where no row says otherwise."""
_WORSE = 3.0
"""How much larger the residuals may be than those of a fit that was put back on course."""
_NUDGE = 1e-5


@dataclass(frozen=True, eq=False)
class _Solutions:
    """The unknowns are the constants, and then [run, knot, variable]: the history's departures, in leeways."""

    form: Model
    record: Record
    constants: Constants
    smoothed: Floats
    """[row, variable]"""

    @cached_property
    def whole(self) -> Record:
        """The record with its early rows counted, since they tell the history."""
        return replace(self.record, longest_delay=0.0)

    @cached_property
    def leeway(self) -> Floats:
        return _LEEWAY * self.smoothed.std(axis=0)

    def path(self, unknowns: Floats, run: int, reach: float) -> Floats:
        """The variables at each row of a run, as far as `reach` after its history. NaN beyond."""
        series, opening = self.record.series, self.record.openings[run]
        rows, times, count = series.rows(run), series.times, len(self.constants.values)
        early, later = slice(rows.start, opening + 1), times[opening : rows.stop]
        knots = np.linspace(times[rows.start], times[opening], _KNOTS)
        # The history has no wiggles between the rows, since later stages know it by its rows alone.
        smoothing = matrix_root(np.exp(-(((knots - knots[:, None]) / (2 * series.typical_step)) ** 2)))
        departures = smoothing @ unknowns[count:].reshape(len(series.runs), _KNOTS, -1)[run] * self.leeway
        past = interpolate(knots, values_at(interpolate(times[early], self.smoothed[early]), knots) + departures)
        inputs = interpolate(times[rows], series.input_values[rows]) if series.inputs else NO_SIGNALS
        ahead = follow(
            self.form, past.cubics[-1, :, 0], later[later <= later[0] + reach], inputs=inputs, past=past,
            constants=unknowns[self.constants.places[run]], tolerance=1e-9, threads=1,
        ).values[0]  # fmt: skip
        path = np.vstack([values_at(past, times[rows.start : opening]), ahead])
        return np.pad(path, ((0, rows.stop - rows.start - len(path)), (0, 0)), constant_values=np.nan)

    def levels(self, unknowns: Floats, reach: float = math.inf) -> Floats:
        return np.vstack([self.path(unknowns, run, reach) for run in range(len(self.record.openings))])

    def evaluation(self, unknowns: Floats, reach: float) -> Evaluation:
        series, count = self.record.series, len(self.constants.values)
        levels, runs = self.levels(unknowns, reach), len(series.runs)
        reached = series.times <= series.times[self.record.openings][series.run_of_row] + reach
        used = np.isfinite(self.whole.counted) & reached[:, None]
        residuals, history = self.whole.residuals(levels)[used], unknowns[count:]
        if not np.isfinite(residuals).all():
            return IMPOSSIBLE

        def slope(index: int) -> Floats:
            nudged, moved = unknowns.copy(), levels.copy()
            step = _NUDGE * (abs(unknowns[index]) if index < count and unknowns[index] else 1.0)
            nudged[index] += step
            for run in range(runs) if index < count else [(index - count) * runs // len(history)]:
                moved[series.rows(run)] = self.path(nudged, run, reach)
            return (residuals - self.whole.residuals(moved)[used]) / step

        def blocks() -> Iterator[tuple[Floats, Floats]]:
            yield np.nan_to_num(np.column_stack([slope(index) for index in range(len(unknowns))])), residuals
            yield np.eye(len(unknowns))[count:], -history

        return Evaluation(float(residuals @ residuals + history @ history), blocks)

    def optimum(self, start: Floats, reach: float, tolerance: float) -> Optimum:
        free = np.full(len(start) - len(self.constants.values), np.inf)
        low, high = np.append(self.constants.lower, -free), np.append(self.constants.upper, free)
        return minimize(partial(self.evaluation, reach=reach), start, low, high, 12, tolerance)

    def grown(self, span: float) -> Floats | None:
        """The unknowns, from ever longer stretches: a small error in a period puts a long solution out of step."""
        record = self.record
        history = np.zeros(len(record.openings) * _KNOTS * len(self.form.variables))
        unknowns = np.append(self.constants.values, history)
        reach = max(4 * record.longest_delay, 15 * record.series.typical_step) / 3
        while True:
            best = self.optimum(unknowns, reach := 3 * reach, 0.3)
            if best.evaluation is IMPOSSIBLE:
                return None
            unknowns, residuals = best.values, record.residuals(self.levels(best.values, reach))
            if np.nanmean(residuals**2) > _WORSE**2 and misfit.relative_miss(record, residuals) > misfit.SMALL:
                return None
            if reach >= span:
                return unknowns


def with_own_past(form: Model, record: Record, fit: Fit, analysis: Analysis) -> tuple[Record, Fit]:
    """The record and the fit of whole solutions, if those leave nothing but noise. Otherwise, the ones given."""
    series, count = record.series, len(fit.constants.values)
    span = max(float(np.ptp(series.times[rows])) for rows in series.slices())
    shortest = delays_of(form, fit.constants.values[fit.constants.places]).min(initial=math.inf)
    affordable = len(series.runs) * len(form.variables) * _KNOTS <= _MOST_KNOTS and span <= _MOST_DELAYS * shortest
    reads_a_state = any(lag.args[0].name in form.variables for lag in form.program.lags)
    if not (reads_a_state and affordable and len(record.openings) == len(series.runs)):
        return record, fit
    # The smoother kept a delay from being short. The history keeps it from being long.
    least = constants_for(form, len(series.runs), {}, analysis)[1].lower
    lower = np.where(fit.constants.lower > least, np.maximum(least, fit.constants.lower / 4), least)
    constants = fit.constants._replace(lower=lower)
    guide = np.hstack([record.guide.levels, record.guide.rates][: record.order])
    solutions = _Solutions(form, record, constants, np.where(np.isfinite(guide), guide, fit.shot.levels))
    if (unknowns := solutions.grown(span)) is None:
        return record, fit
    exact = noise.reweighted(record, solutions.levels(unknowns), record.family, analysis.trials)
    best = replace(solutions, record=exact).optimum(unknowns, math.inf, 1e-2)
    levels = solutions.levels(best.values)
    if not best.converged or misfit.largest_miss(exact, levels)[2] > misfit.SLIGHT:
        return record, fit
    matrix = information(best.evaluation, len(unknowns))[0]
    own, cross = matrix[:count, :count], matrix[:count, count:]
    marginal = own - cross @ np.linalg.solve(matrix[count:, count:], cross.T)
    exact = replace(exact, guide=replace(record.guide, levels=levels[:, : len(form.states)]), levels=levels)
    # A shot of the usual kind along the solution gives the covariance of its first and last states.
    along = exact.fit(fit.program, constants._replace(values=best.values[:count]), record.ladder[-1:], iterations=0)
    if along.deviance == math.inf:
        return record, fit
    deviance = np.nansum(exact.residuals(levels) ** 2 + np.log(math.tau * exact.deviations**2))
    shot, quadratic = along.shot._replace(levels=levels), np.pad(marginal, (1, 0))
    return exact, along._replace(shot=shot, deviances=np.array([deviance]), form=quadratic)
