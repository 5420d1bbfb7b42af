"""A series made ready for trajectory fits: cut into segments, weighted, and with a guide to start from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Bools, Floats, Ints, floats
from empdyn.base.expression import Node, variable, velocity
from empdyn.base.flow import flow_of
from empdyn.base.measurement import Measurement
from empdyn.base.program import Program, assemble
from empdyn.base.series import Series
from empdyn.base.signals import NO_SIGNALS, Signals, interpolate
from empdyn.discovery.ode.shooting import Constants, Course, Shot, climb
from empdyn.discovery.ode.smoother import Guide
from empdyn.spec.law import ErrorFamily

RESOLUTION = 3e-5
"""A misfit below this share of a state's spread is taken for rounding."""
_NOISELESS = 2e-3
_STEADY = 0.1
_KNOWN, _FREE = 1e20, 1e-6


class Fit(NamedTuple):
    """A law's constants and trajectory, at the last rung reached."""

    program: Program
    constants: Constants
    shot: Shot
    deviances: Floats
    """At each rung, minus twice the log-likelihood with a free scale for each column's noise."""
    form: Floats
    rung: float

    @property
    def deviance(self) -> float:
        return float(self.deviances[-1])


def unbounded(values: Sequence[float], runs: int) -> Constants:
    """Constants that every run shares."""
    count = len(values)
    return Constants(
        floats(values), np.tile(np.arange(count), (runs, 1)), np.full(count, -np.inf), np.full(count, np.inf)
    )


@dataclass(frozen=True, eq=False)
class Record:
    series: Series
    guide: Guide
    order: int = 1
    measurements: Mapping[str, Measurement] = field(default_factory=dict)
    """Each observed state's errors, once a law has shown them. Until then the guide's deviations serve."""
    levels: Floats | None = None
    """[row, variable]: the trajectory at which the errors are weighted."""
    initial: Mapping[str, float] = field(default_factory=dict)
    longest_delay: float = 0.0
    """Rows that depend on a past from before the record are left out. A positive value allows lags."""
    accuracy: float = 1e-3
    """The integrator's tolerance, as a share of the noise."""

    @property
    def variables(self) -> tuple[str, ...]:
        states = self.series.states
        return states + (tuple(map(velocity, states)) if self.order == 2 else ())

    @cached_property
    def path(self) -> Floats:
        """[row, variable]: the best guess of the trajectory."""
        return (
            self.levels if self.levels is not None else np.hstack([self.guide.levels, self.guide.rates][: self.order])
        )

    @cached_property
    def counted(self) -> Floats:
        """The measurements that the likelihood counts, with NaN for the rest."""
        return np.where((self.early | (self.series.weights <= 0))[:, None], np.nan, self.series.values)

    @cached_property
    def early(self) -> Bools:
        series = self.series
        return series.times < series.times[series.edges[:-1]][series.run_of_row] + self.longest_delay

    @cached_property
    def openings(self) -> Ints:
        """The first row of each run that has its whole past in the record. The state there is free."""
        return np.flatnonzero(self.early[:-1] & ~self.early[1:]) + 1

    @property
    def ladder(self) -> Floats:
        """The price of a jump at each rung, in measurements. A past read from the smoother leaves small errors."""
        return np.array([0.5, 5.0, 50.0] if self.longest_delay else [0.5, 50.0, 1e5])

    @cached_property
    def deviations(self) -> Floats:
        """[row, state]: the standard deviation of each measurement, in its own units."""
        deviations, roots = self.guide.deviations.copy(), np.sqrt(self.relative_weights)
        for column, state in enumerate(self.series.states):
            if errors := self.measurements.get(state):
                level = self.path[:, column]
                if errors.family == "log":
                    level = np.where(np.isnan(self.series.values[:, column]), level, self.series.values[:, column])
                deviations[:, column] = np.maximum(errors.deviation(level), 1e-150) / roots
        return deviations

    @cached_property
    def relative_weights(self) -> Floats:
        return np.maximum(self.series.weights / self.series.weights.mean(), 1e-12)

    @cached_property
    def cuts(self) -> Ints:
        """Segments about as long as the fastest state takes to bend."""
        series = self.series
        rows = max(min(self.guide.span, len(series) / len(series.runs) / 8), 2.0, min(len(series) / 400, 8))
        rows = (1 if self.guide.coarse else rows) / np.isfinite(series.values).mean(axis=0).max()
        starts = [
            np.linspace(part.start, part.stop, max(int((part.stop - part.start) / rows), 1), endpoint=False, dtype=int)
            for part in series.slices()
        ]
        return np.unique(np.concatenate([*starts, self.openings, [len(series)]])).astype(np.int64)

    @cached_property
    def scatter(self) -> Floats:
        """[row, variable]: the deviations, with a like share of its size for what is not measured."""
        sizes = self.sizes[: len(self.series.states)]
        typical = np.sqrt(np.mean(self.deviations**2, axis=0))
        # Where the noise shrinks with the level, a jump is not made dearer than a tenth of its usual size would be.
        scatter = np.hypot(self.deviations, 0.1 * typical)
        scatter = np.where(np.isnan(scatter), np.nanmean(typical / sizes) * sizes, scatter)
        duration = self.series.typical_step * len(self.series) / (len(self.cuts) - 1)
        return np.hstack([scatter, 2 * scatter / duration][: self.order])

    @cached_property
    def sizes(self) -> Floats:
        """The root mean square of each variable."""
        sizes = np.sqrt(np.mean(self.path**2, axis=0))
        return np.where(sizes > 0, sizes, 1.0)

    @cached_property
    def steady(self) -> list[Node]:
        """The variables whose range is a small share of their level."""
        slight = np.ptp(self.path, axis=0) < _STEADY * self.sizes
        return [variable(name) for name in compress(self.variables, slight)]

    @cached_property
    def course(self) -> Course:
        series, count, seen = self.series, len(self.series.states), np.isfinite(self.counted)
        extra = ((0, 0), (0, len(self.variables) - count))
        logarithmic = np.array([self.family == "log" and name in self.measurements for name in self.variables])
        precisions = np.where(seen, np.where(logarithmic[:count], series.values, 1) / self.deviations, 0.0)
        runs = np.searchsorted(self.cuts, series.edges)
        prices, anchors = self.scatter[self.cuts[:-1]] ** -2.0, self.path[series.edges[:-1]].copy()
        prices[runs[:-1]] *= _FREE
        prices[np.searchsorted(self.cuts, self.openings)] *= _FREE
        for name, value in self.initial.items():
            column = self.variables.index(name)
            prices[runs[:-1], column] *= _KNOWN
            anchors[:, column] = value
        counts, observed = seen.sum(axis=0), np.flatnonzero(seen.any(axis=0))
        typical = np.sqrt(np.mean(self.deviations**2, axis=0))
        spreads = np.std(self.guide.levels, axis=0) + 1e-9 * self.sizes[:count]
        noise = np.nanmin(np.maximum(typical, RESOLUTION * spreads) / self.sizes[:count])
        finest = np.nan_to_num(np.min(self.deviations, axis=0) / typical, nan=1.0)
        return Course(
            floats(series.times),
            floats(np.pad(np.nan_to_num(series.values), extra)),
            floats(np.pad(precisions, extra)),
            logarithmic.astype(np.int64),
            self.cuts,
            runs,
            floats(prices),
            floats(anchors),
            np.tile(np.where(counts > 0, np.arange(count), observed[0]), self.order),
            floats(np.pad(counts, extra[1])),
            floats(np.pad(np.nan_to_num(counts * (RESOLUTION * spreads / typical) ** 2), extra[1])),
            float(np.clip(self.accuracy * noise, 1e-11, 1e-4)),
            floats(self.sizes * np.tile(np.maximum(finest, 1e-12), self.order)),
        )

    @property
    def family(self) -> ErrorFamily:
        return next((errors.family for errors in self.measurements.values()), "additive")

    @cached_property
    def cells(self) -> int:
        return int(np.isfinite(self.counted).sum())

    @cached_property
    def counts(self) -> Ints:
        """The measurements of each state, or 1 where there are none."""
        return np.maximum(np.isfinite(self.counted).sum(axis=0), 1)

    @cached_property
    def outright_misses(self) -> Floats:
        """For each state, the root mean square error of a trajectory that does not follow it at all."""
        noise = np.sqrt(np.mean(self.guide.deviations**2, axis=0))
        return np.maximum(0.9 * np.std(self.guide.levels, axis=0), 3 * noise)

    @cached_property
    def noiseless(self) -> bool:
        """Whether the smoother finds next to no noise, as in simulated data."""
        seen = np.isfinite(self.counted).any(axis=0)
        noise, spreads = np.median(self.guide.deviations[:, seen], axis=0), np.nanstd(self.counted[:, seen], axis=0)
        return self.cells >= 50 and bool((noise < _NOISELESS * spreads).all())

    @cached_property
    def _normalization(self) -> float:
        return float(2 * np.log(self.deviations[np.isfinite(self.counted)]).sum()) + self.cells * math.log(
            math.tau * math.e
        )

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of `signals`."""
        return self.series.inputs + (self.series.states if self.longest_delay else ())

    @cached_property
    def signals(self) -> Signals:
        """The inputs and, for lags, the smoothed states. Each run has the pieces of its own rows."""
        if not self.columns:
            return NO_SIGNALS
        series, guide, cubics = self.series, self.guide, []
        for part in series.slices():
            both = [interpolate(series.times[part], series.input_values[part]).cubics]
            if self.longest_delay:
                both.append(
                    interpolate(series.times[part], np.nan_to_num(guide.levels[part]), guide.rates[part]).cubics
                )
            cubics.append(np.concatenate(both, axis=1))
        return Signals(floats(series.times), np.concatenate(cubics))

    def assembled(self, laws: Sequence[Node], parameters: Sequence[str]) -> Program:
        positions = [variable(name) for name in self.variables[len(laws) :]]
        return assemble([*positions, *laws], [*self.variables, self.series.time, *self.series.inputs], parameters)

    def fit(
        self,
        program: Program,
        constants: Constants,
        ladder: Floats | None = None,
        *,
        near: Floats | None = None,
        cutoff: float = math.inf,
        thorough: bool = False,
        iterations: int = 20,
    ) -> Fit:
        """Fit from the constants given, and the trajectory `near` or else the path. Give up past `cutoff`."""
        course, ladder = self.course, self.ladder if ladder is None else ladder
        nodes = floats((self.path if near is None else near)[self.cuts[:-1]])
        for name, value in self.initial.items():
            nodes[course.runs[:-1], self.variables.index(name)] = value
        constants = constants._replace(values=constants.values.copy())
        flow = flow_of(program, constants.values[constants.places[0]], self.signals, self.columns)
        steps = (len(self.series) + 100) * (2 + 0.3 * course.tolerance**-0.2) * (30 if thorough else 1)
        iterations, patience = (100, 1e-4) if thorough else (iterations, 0.1)
        shot, deviances, form = climb(
            flow, course, constants, nodes, ladder, cutoff - self._normalization, iterations, patience, int(steps)
        )
        reached = ladder[max(np.isfinite(deviances).sum() - 1, 0)]
        return Fit(program, constants, shot, deviances + self._normalization, form, float(reached))

    def loosened(self, fit: Fit) -> Fit:
        """A fit on the whole ladder, with as much freedom to jump as the data ask for."""
        rung = int(np.argmin(fit.deviances + np.array([6.0, 3.0, 0.0])))
        if self.ladder[rung] == fit.rung or fit.deviances[rung] == math.inf:
            return fit
        looser = self.fit(fit.program, fit.constants, self.ladder[: rung + 1], near=fit.shot.levels)
        return looser if looser.deviance < math.inf else fit

    def sensitivities(self, fit: Fit, run: int, row: int) -> Floats:
        """The derivatives of the state at a row early in a run, by its first state and then by its constants."""
        first = int(self.series.edges[run])
        stretch = slice(first, row + 1)
        course = self.course._replace(
            times=self.course.times[stretch],
            cuts=np.array([0, row + 1 - first]),
            runs=np.array([0, 1]),
            prices=self.course.prices[:1],
        )
        constants = fit.constants._replace(places=fit.constants.places[run : run + 1])
        signals = Signals(*(part[stretch] for part in self.signals))
        flow = flow_of(fit.program, constants.values[constants.places[0]], signals, self.columns)
        nodes = fit.shot.levels[first : first + 1]
        return climb(flow, course, constants, nodes, self.ladder, math.inf, 0, 1.0, 100_000)[0].ends[0, :, 1:]

    def residuals(self, levels: Floats) -> Floats:
        """[row, state], in units of the deviations."""
        levels = levels[:, : len(self.series.states)]
        with np.errstate(all="ignore"):
            if self.family == "log":
                return np.log(self.counted / np.maximum(levels, 1e-6 * self.counted)) * self.counted / self.deviations
            return (self.counted - levels) / self.deviations

    def with_values(self, values: Floats) -> "Record":
        return replace(self, series=replace(self.series, values=values))
