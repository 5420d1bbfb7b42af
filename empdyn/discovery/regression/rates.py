"""The tables of the classical route: each state's derivative beside the smoothed states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, variable, velocity
from empdyn.base.findings import Finding
from empdyn.base.series import Series
from empdyn.discovery.regression.diffusion import Amplitude, estimate_amplitude, fit_amplitude, increments, shocks
from empdyn.discovery.regression.direct import Predictor, Regression
from empdyn.discovery.regression.lattice import leaves_in
from empdyn.discovery.regression.table import Constants, Table, table_of
from empdyn.errors import DataError
from empdyn.preprocess.derivatives import of_series
from empdyn.spec.analysis import Analysis
from empdyn.spec.regression import DiffusionForm

# An estimated derivative has a smooth error of its own, which further terms would fit as readily as the law.
_ESTIMATE_PRECISION = 3e-3


@dataclass(frozen=True, eq=False)
class Rates:
    series: Series
    levels: Floats
    """[row, variable]: the smoothed states, and then their velocities in a law of second order."""
    tables: Mapping[str, Table]
    """On the variables, the inputs and then time."""
    findings: tuple[Finding, ...]


def rates_of(series: Series, analysis: Analysis) -> Rates:
    """Differentiate the states, except those whose derivative is given."""
    found = of_series(series, analysis)
    levels, targets = found.smoothed, found.derivative
    if found.second is not None:
        levels, targets = np.hstack([levels, found.derivative]), found.second
    variables = [*series.states, *(map(velocity, series.states) if analysis.order == 2 else ())]
    leaves = [variable(name) for name in (*variables, *series.inputs, series.time)]
    rows, weights = np.column_stack([levels, series.input_values, series.times]), series.weights / series.weights.mean()
    tables = {}
    for state, estimate in zip(series.states, targets.T, strict=True):
        table = table_of(leaves, rows, estimate, weights, series.run_of_row)
        if len(table) < 5:
            raise DataError(
                f'Only {len(table)} rows hold every state and the derivative of "{state}"; a regression needs 5. '
                "`against: observations` can do without complete rows."
            )
        tables[state] = (
            table if state in series.rates and analysis.order == 1 else replace(table, precision=_ESTIMATE_PRECISION)
        )
    return Rates(series, levels, tables, found.findings)


def derivative_errors(rates: Rates, analysis: Analysis) -> dict[str, Floats]:
    """Errors like those of each estimated derivative, at its table's rows.

    What smoothing removed is put back with random signs, and the states are differentiated again.
    """
    series = rates.series
    smoothed = rates.levels[:, : len(series.states)]
    signs = np.random.default_rng(analysis.seed).choice([-1, 1], smoothed.shape)
    again = of_series(replace(series, values=smoothed + signs * (series.values - smoothed)), analysis)
    targets = again.derivative if again.second is None else again.second
    return {
        state: np.nan_to_num(targets[table.where, column] - table.target)
        for column, (state, table) in enumerate(rates.tables.items())
    }


class NoiseEstimator:
    """Estimates the noise's size about one fit after another. A form that a search has found twice is then kept.

    With `stochastic` the size is an SDE's diffusion, by the method in the settings; else that of the residuals.
    """

    def __init__(self, series: Series, tables: Mapping[str, Table], analysis: Analysis, stochastic: bool) -> None:
        self.series, self.tables, self.analysis, self.stochastic = series, tables, analysis, stochastic
        self.forms: dict[str, tuple[Node, Sequence[Constants]]] = {}
        """The laws that are settled, each with its starts."""
        self.levels: dict[str, Node] = {}
        """For a map, the size of each state's prediction, with which its noise often grows."""
        self._last: dict[str, Node] = {}

    def shocks(self, state: str, law: Node, constants: Constants) -> Table:
        """The shocks about one state's law, on every leaf of its table."""
        table = self.tables[state]
        weights = np.full(len(table), self.series.typical_step) if self.stochastic else table.weights
        if self.stochastic and self.analysis.noise.method == "quadratic_variation":
            table, weights = increments(self.series, state, table.leaves)
        left = shocks(table, Predictor(law, table, constants)(constants.values), weights)
        if len(left) < 3:
            raise DataError(f'"{state}" has {len(left)} increments between complete rows, too few for its diffusion.')
        return left

    def estimate(self, state: str, shocks: Table, form: DiffusionForm) -> Amplitude:
        """The noise's size in one form. It may depend on time only where its entry in `levels` does."""
        level = [self.levels[state]] if state in self.levels else []
        used = leaves_in(level)
        table = shocks.on([leaf for leaf in shocks.leaves if leaf.name != self.series.time or leaf in used])
        return estimate_amplitude(table, form, self.analysis, self.series.angles, level)

    def amplitudes(self, fit: Regression) -> dict[str, Amplitude]:
        found = {}
        for state, law in fit.laws.items():
            table = self.shocks(state, law, fit.constants)
            if state in self.forms:
                form, starts = self.forms[state]
                found[state] = min(
                    (fit_amplitude(form, start, table) for start in starts), key=lambda each: each.evaluation.deviance
                )
                continue
            found[state] = self.estimate(state, table, self.analysis.noise.form)
            if self._last.get(state) == found[state].law and self.analysis.noise.form == "symbolic":
                self.forms[state] = found[state].law, [found[state].constants]
            self._last[state] = found[state].law
        return found

    def __call__(self, fit: Regression) -> dict[str, Floats]:
        return {state: amplitude.at(self.tables[state]) for state, amplitude in self.amplitudes(fit).items()}
