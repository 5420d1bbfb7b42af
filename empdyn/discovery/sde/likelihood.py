"""The transition likelihood of a model, with its derivatives.

While it is fitted, a model holds two more kinds of constant: the variance of a state's measurement error, under
`noise_name`, and the correlation of two states' process noise, under `correlation_name`.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats, floats
from empdyn.base.expression import ZERO, variable
from empdyn.base.model import Model
from empdyn.base.program import assemble
from empdyn.base.workers import thread_map
from empdyn.discovery.sde.kalman import COVARIANCE, MATRICES, MEAN, Law, filter_rows
from empdyn.discovery.sde.record import Record

_CHUNK_CELLS = 2_000_000
_THREADED_CELLS = 2_000
_NUDGE = 1e-6
"""How far a finite difference moves the predictions, in their standard deviations."""


def noise_name(state: str) -> str:
    return f"noise[{state}]"


def correlation_name(first: str, second: str) -> str:
    return f"correlation[{first}, {second}]"


def correlation_of(model: Model) -> Floats:
    """The correlation matrix that the model's constants hold."""
    matrix = np.eye(len(model.states))
    for (i, first), (j, second) in combinations(enumerate(model.states), 2):
        matrix[i, j] = matrix[j, i] = model.constants.get(correlation_name(first, second), 0.0)
    return matrix


class Trace(NamedTuple):
    """One pass of the filter."""

    errors: Floats
    """[row, state]: each cell less its prediction from all before it."""
    variances: Floats
    predicted: Floats
    """[row, variable]"""
    filtered: Floats

    @property
    def standardized(self) -> Floats:
        return self.errors / np.sqrt(self.variances)


class Slopes(NamedTuple):
    """The derivatives of the cells of some rows, as [constant, row, state]."""

    standardized: Floats
    """[row, state]"""
    shifts: Floats
    """Of the errors, in standard deviations."""
    stretches: Floats
    """Of the logarithms of the standard deviations."""

    def block(self) -> tuple[Floats, Floats]:
        """The form that Fisher scoring takes. Each row of the data has two lines here for each state."""
        jacobian = np.concatenate([-self.shifts, math.sqrt(2) * self.stretches], axis=2)
        residuals = np.hstack([self.standardized, (self.standardized**2 - 1) / math.sqrt(2)])
        # A nudge that leaves what is possible says nothing of its constant.
        jacobian[~np.isfinite(jacobian)] = residuals[~np.isfinite(residuals)] = 0.0
        return jacobian.reshape(len(jacobian), -1).T, residuals.ravel()


class Likelihood:
    """A model's likelihood as a function of the constants in `names`."""

    def __init__(self, record: Record, model: Model, names: Sequence[str] = (), least: float = 0.0) -> None:
        """`least` is a floor under each variance rate, as a share of what the data's own changes would give."""
        self.record, self.model, self.names = record, model, list(names)
        self.start = np.array([model.constants[name] for name in self.names], float)
        self._positions = len(model.variables) - len(model.states)
        drift = [*map(variable, model.variables[len(model.states) :]), *model.laws.values()]
        noise = [*[ZERO] * self._positions, *(model.noise_laws.get(state, ZERO) for state in model.states)]
        self._program = assemble([*drift, *noise], [*model.variables, model.time, *model.inputs], model.parameters)
        self._keys = [model.constant_names(run) for run in record.series.runs]
        self._least = floats(least * record.rows.scales**2 / record.step)
        self._least[: self._positions] = 0.0
        self._nudges = np.where(self.start == 0, 1e-9, _NUDGE * np.abs(self.start))
        self._calibrated = False

    def at(self, values: Floats) -> Model:
        return self.model.with_constants(dict(zip(self.names, values, strict=True)))

    def _law(self, values: Floats) -> Law:
        model, program, size = self.at(values), self._program, len(self.model.variables)
        correlation = np.eye(size)
        correlation[self._positions :, self._positions :] = correlation_of(model)
        if len(model.states) > 2 and np.linalg.eigvalsh(correlation)[0] <= 0:
            correlation[:] = np.nan
        errors = np.zeros((len(model.states), 3))
        for row, state in zip(errors, model.states, strict=True):
            if measurement := model.measurements.get(state):
                row[0 if measurement.family == "additive" else 2] = model.constants.get(noise_name(state), 0.0)
                if measurement.family == "binomial":
                    row[1:] = measurement.whole / measurement.trials, -1 / measurement.trials
                elif measurement.family in ("poisson", "negative_binomial"):
                    row[1] = 1.0
        exact = np.resize([state not in model.measurements for state in model.states], size)
        constants = floats([[model.constants[key] for key in keys] for keys in self._keys])
        outputs = program.outputs[:, 2].copy()
        return Law(program.code, outputs, program.slots.copy(), constants, correlation, errors, exact, self._least)

    def _work(self) -> Floats:
        size = len(self.model.variables)
        return np.zeros((COVARIANCE + MATRICES * size, size))

    def trace(self, values: Floats | None = None) -> Trace:
        rows = self.record.rows
        cells, path = np.empty((2, *rows.values.shape)), np.empty((2, *self.record.levels.shape))
        filter_rows(rows, self._law(self.start if values is None else values), self._work(), 0, cells, path)
        return Trace(*cells, *path)

    def deviance(self, values: Floats) -> float:
        """Minus twice the log-likelihood; infinite where the law cannot be followed."""
        cells = np.empty((2, *self.record.rows.values.shape))
        filter_rows(self.record.rows, self._law(values), self._work(), 0, cells, np.empty((2, 0, 0)))
        with np.errstate(all="ignore"):
            total = float(np.sum(cells[0] ** 2 / cells[1] + np.log(cells[1])))
        return total + self.record.observations * math.log(2 * math.pi) if math.isfinite(total) else math.inf

    def final_states(self) -> Iterator[tuple[Floats, Floats]]:
        """For each run, the mean and covariance of the state at its last row."""
        law, work, size = self._law(self.start), self._work(), len(self.model.variables)
        for run in self.record.series.slices():
            cells = np.empty((2, run.stop - run.start, len(self.model.states)))
            filter_rows(self.record.rows, law, work, run.start, cells, np.empty((2, 0, 0)))
            yield work[MEAN].copy(), work[COVARIANCE : COVARIANCE + size].copy()

    def slopes(self, values: Floats) -> Iterator[Slopes]:
        """Forward differences, a stretch of rows at a time so that memory does not grow with the record."""
        for _ in range(0 if self._calibrated else 4):
            # A constant's size says little of its effect, so the nudges are tried on a few rows first.
            effects = np.sqrt(np.mean(next(self._slopes(values, 200)).block()[0] ** 2, axis=0)) * self._nudges
            astray = np.isfinite(effects) & ((effects < _NUDGE / 300) | (effects > _NUDGE * 30))
            # One that does nothing in those rows, as a later run's does, keeps its nudge.
            astray &= (effects > 0) | (self.start == 0)
            if not astray.any():
                break
            self._nudges[astray] *= np.clip(_NUDGE / np.maximum(effects[astray], 1e-300), 1e-6, 1e4)
        self._calibrated = True
        return self._slopes(values, max(_CHUNK_CELLS // ((len(values) + 1) * len(self.model.states)), 200))

    def _slopes(self, values: Floats, length: int) -> Iterator[Slopes]:
        rows, count = self.record.rows, len(values)
        trials = values + np.vstack([np.zeros(count), np.diag(self._nudges)])
        nudges = np.maximum(np.diag(trials[1:] - values), 1e-300)[:, None, None]
        lanes = [(self._law(trial), self._work()) for trial in trials]
        for first in range(0, len(rows.times), length):
            cells = np.empty((count + 1, 2, *rows.values[first : first + length].shape))

            def follow(lane: int, first: int = first, cells: Floats = cells) -> None:
                filter_rows(rows, *lanes[lane], first, cells[lane], np.empty((2, 0, 0)))

            thread_map(
                follow, range(count + 1), self.record.analysis.threads if cells[0, 0].size > _THREADED_CELLS else 1
            )
            (errors, variances), others = cells[0], cells[1:]
            with np.errstate(all="ignore"):
                precision = 1 / np.sqrt(variances)
                shifts = (others[:, 0] - errors) * precision / nudges
                stretches = (others[:, 1] - variances) / (2 * variances) / nudges
                slopes = Slopes(errors * precision, shifts, stretches)
            yield slopes
