"""The likelihood of a map whose states are measured with error, seldom observed together, or not observed at all."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats, floats
from empdyn.base.expression import Node, variable
from empdyn.base.measurement import Measurement
from empdyn.base.program import assemble
from empdyn.discovery.regression import kalman
from empdyn.discovery.regression.families import PRECISION
from empdyn.discovery.regression.lattice import Lattice, depth_of, leaves_in, source_of
from empdyn.discovery.regression.table import Constants
from empdyn.discovery.scoring import IMPOSSIBLE, Evaluation, information, minimize

PROCESS, PROCESS_SHARE, MEASURED, MEASURED_SHARE = range(4)
SHARES = PROCESS_SHARE, MEASURED_SHARE
Variances = Mapping[tuple[str, int], float]
"""The parts of the noise that a law has, by state and part. A share multiplies the square of the level."""
_MOST_CORRELATION = 0.999
_STEP = 1e-7
_BLOCK = 100_000


def initial_name(state: str) -> str:
    """The constant that holds an unobserved state's value at the first row of a run."""
    return f"{state}(0)"


class Noise(NamedTuple):
    """The noise of a map as the filter takes it."""

    errors: Mapping[str, Measurement]
    """Only the families count: the noise of a `log` state is that of its logarithm."""
    variances: Variances
    correlations: Mapping[tuple[str, str], float]
    """Of the process noise, for the pairs of states that have one."""

    @property
    def values(self) -> list[float]:
        return [*self.variances.values(), *self.correlations.values()]

    def with_values(self, values: Sequence[float]) -> "Noise":
        variances = dict(zip(self.variances, values, strict=False))
        return Noise(self.errors, variances, dict(zip(self.correlations, values[len(variances) :], strict=True)))

    def correlation(self, states: Sequence[str]) -> Floats:
        matrix = np.eye(len(states))
        for (first, second), value in self.correlations.items():
            i, j = states.index(first), states.index(second)
            matrix[i, j] = matrix[j, i] = value
        return matrix


@dataclass(frozen=True, eq=False)
class Filtered:
    """Laws with their noise, before or after a fit. The noise's values follow the constants in `evaluation`."""

    laws: Mapping[str, Node]
    constants: Constants
    noise: Noise
    evaluation: Evaluation = IMPOSSIBLE
    converged: bool = False
    work: int = 0
    """About how many instructions of the laws the fit ran."""

    @property
    def deviance(self) -> float:
        return self.evaluation.deviance

    @property
    def vector(self) -> Floats:
        return np.append(self.constants.values, self.noise.values)

    def strengths(self) -> Noise:
        """About how far the deviance would rise without each variance and correlation, if nothing else could move."""
        wald = np.diag(information(self.evaluation, len(self.vector))[0]) * self.vector**2
        return self.noise.with_values(wald[len(self.constants.values) :].tolist())

    def with_variances(self, variances: Variances) -> "Filtered":
        return replace(self, noise=self.noise._replace(variances=variances))


class Filter:
    """The filter of given laws over a lattice. Cells count after `depth` earlier rows: by default, the laws' own."""

    def __init__(self, form: Filtered, lattice: Lattice, depth: int | None = None) -> None:
        series, states, laws = lattice.series, lattice.states, [form.laws[state] for state in lattice.states]
        self.form, self.lattice = form, lattice
        self.program = assemble(laws, [*states, series.time, *series.inputs], form.constants.parameters)
        used = leaves_in(laws)
        depth = depth_of(used) if depth is None else depth
        slot = {leaf: i for i, leaf in enumerate([*map(variable, self.program.variables), *self.program.lags])}
        read = {source_of(leaf): slot[leaf] for leaf in used}
        driven = [leaf for leaf in used if source_of(leaf)[0] not in states]
        self.driven, self.drivers = np.array([slot[leaf] for leaf in driven], np.int64), floats(lattice.rows(driven))
        reach = {state: max([lag for name, lag in read if name == state], default=0) for state in states}
        entries = [(state, lag) for lag in range(depth + 1) for state in states if lag <= reach[state]]
        self.layout = np.array(
            [
                (states.index(state), lag, read.get((state, lag), -1), entries.index((state, lag - 1)) if lag else -1)
                for state, lag in entries
            ]
        )
        self.logs = np.array([form.noise.errors[state].family == "log" for state in states])
        self.observed, self.counted = self.scaled(lattice.values), lattice.counted(depth)
        active = (lattice.age if lattice.is_sparse(depth) else lattice.history) > depth
        self.modes = np.where(active, np.where(np.roll(active, 1), kalman.CONTINUE, kalman.RESTART), kalman.SKIP)
        self.hidden = np.flatnonzero(np.isnan(lattice.values).all(axis=0))
        self.guesses = self.scaled(lattice.filled().values)
        self.guesses[:, self.hidden] = 0
        low, high = self.guesses.min(axis=0), self.guesses.max(axis=0)
        self.squares = np.where(self.logs, 1, np.mean(self.guesses**2, axis=0))
        self.limits = np.column_stack([2 * low - high, 2 * high - low, (high - low) ** 2, self.guesses.var(axis=0)])
        self.limits[self.hidden] = -np.inf, np.inf, np.inf, 0

    def scaled(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return floats(np.where(self.logs, np.log(values), values))

    def unscaled(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.where(self.logs, np.exp(values), values)

    def wholes(self) -> dict[tuple[str, int], float]:
        """For each part of the noise, the value at which it would make up all of its state's."""
        squares = dict(zip(self.lattice.states, self.squares.tolist(), strict=True))
        totals = {state: PRECISION**2 * square for state, square in squares.items()}
        for (state, part), value in self.form.noise.variances.items():
            totals[state] += value * (squares[state] if part in SHARES else 1)
        return {
            (state, part): totals[state] / (squares[state] if part in SHARES else 1)
            for state, part in self.form.noise.variances
        }

    def loosened(self) -> "Filter":
        """The filter with no variance near zero. Without process noise, the likelihood of a wrong start is rugged."""
        variances = {key: max(self.form.noise.variances[key], 0.02 * whole) for key, whole in self.wholes().items()}
        loose = copy(self)
        loose.form = self.form.with_variances(variances)
        return loose

    def run(self, vector: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """See `kalman.run_filter`. The vector holds the constants and then the values of the noise."""
        constants, lattice = self.form.constants, self.lattice
        noise = np.zeros((len(lattice.states), 4))
        noise[:, PROCESS] = PRECISION**2 * self.squares
        given = self.form.noise.with_values(vector[len(constants.values) :].tolist())
        for (state, part), value in given.variances.items():
            noise[lattice.states.index(state), part] += value
        by_run = vector[constants.places]
        for column in self.hidden:
            initial = constants.parameters.index(initial_name(lattice.states[column]))
            self.guesses[:, column] = by_run[lattice.runs, initial]
        slots = np.array([self.program.loaded(values) for values in by_run])
        law = self.program.code, self.program.outputs, slots, lattice.runs, self.driven, self.drivers, self.layout
        return kalman.run_filter(
            *law,
            self.logs,
            noise,
            given.correlation(lattice.states),
            self.observed,
            lattice.weights,
            self.modes,
            self.guesses,
            self.limits,
        )

    def fitted(
        self, tolerance: float = 1e-4, iterations: int = 100, held: Collection[tuple[str, int]] = ()
    ) -> Filtered:
        """Maximize the likelihood by finite differences, from the form's own values. `held` variances stay."""
        form, count, observed = self.form, len(self.form.constants.values), self.observed[self.counted]
        variances, pairs = np.ones(len(form.noise.variances)), np.ones(len(form.noise.correlations))
        low = np.concatenate([form.constants.low, 0 * variances, -_MOST_CORRELATION * pairs])
        high = np.concatenate([form.constants.high, np.inf * variances, _MOST_CORRELATION * pairs])
        for place, key in enumerate(form.noise.variances, count):
            if key in held:
                low[place] = high[place] = form.noise.variances[key]
        offset = len(observed) * math.log(2 * math.pi) + 2 * self.observed[self.counted & self.logs].sum()
        sizes = np.abs(form.constants.values)
        least = np.concatenate(
            [np.where(sizes > 0, 0.1 * sizes, 1), [0.01 * each for each in self.wholes().values()], pairs]
        )

        passes = 0

        def predicted(vector: Floats) -> tuple[Floats, Floats]:
            nonlocal passes
            passes += 1
            mean, variance, _, _ = self.run(vector)
            return mean[self.counted], np.log(variance[self.counted]) / 2

        def objective(vector: Floats) -> Evaluation:
            mean, logarithm = predicted(vector)
            inverse = np.exp(-logarithm)
            misses = (observed - mean) * inverse
            deviance = float(misses @ misses + 2 * logarithm.sum() + offset)
            slopes: list[Floats] = []

            def blocks() -> Iterator[tuple[Floats, Floats]]:
                if not slopes:
                    slopes.extend(np.zeros((2, len(vector), len(mean))))
                    for i in np.flatnonzero(low < high):
                        step = _STEP * max(abs(vector[i]), least[i])
                        moved, widened = predicted(vector + step * (np.arange(len(vector)) == i))
                        slopes[0][i], slopes[1][i] = (moved - mean) * inverse / step, (widened - logarithm) / step
                for first in range(0, len(mean), _BLOCK):
                    rows = slice(first, first + _BLOCK)
                    yield slopes[0][:, rows].T, misses[rows]
                    yield math.sqrt(2) * slopes[1][:, rows].T, (misses[rows] ** 2 - 1) / math.sqrt(2)

            return Evaluation(deviance, blocks) if math.isfinite(deviance) else IMPOSSIBLE

        vector, evaluation, converged = minimize(objective, form.vector, low, high, iterations, tolerance)
        constants = replace(form.constants, values=vector[:count])
        work = passes * len(self.lattice) * len(self.layout) * len(self.program.code)
        noise = form.noise.with_values(vector[count:].tolist())
        return Filtered(form.laws, constants, noise, evaluation, converged, work)
