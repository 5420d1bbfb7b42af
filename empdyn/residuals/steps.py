"""A result's law as a regression, so that its noise can be estimated and its constants reweighted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from empdyn.base.expression import Node, call, variable
from empdyn.base.measurement import Measurement
from empdyn.base.result import Result
from empdyn.discovery.regression.diffusion import increments
from empdyn.discovery.regression.direct import Regression, regress
from empdyn.discovery.regression.gls import Gls, Tables, iterate
from empdyn.discovery.regression.lattice import lattice_of, leaves_in
from empdyn.discovery.regression.rates import NoiseEstimator, rates_of
from empdyn.discovery.regression.table import Constants, packed, stretches
from empdyn.discovery.reporting import own_settings
from empdyn.errors import DataError, FitError
from empdyn.spec.analysis import Analysis

_FEWEST_STEPS = 8
_MOST_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Steps:
    """The targets are a map's next values, an SDE's increments over their time steps, or an ODE's derivatives."""

    laws: Mapping[str, Node]
    constants: Constants
    tables: Tables
    noise: NoiseEstimator

    def gls(self, analysis: Analysis) -> Gls:
        """Ordinary least squares, and iterative GLS from it."""

        def solve(tables: Tables, last: Regression | None) -> Regression:
            errors = dict.fromkeys(self.laws, Measurement())
            fit = regress(self.laws, tables, errors, last.constants if last else self.constants)
            if last is None and fit.deviance == np.inf:
                raise FitError("The law is undefined at some of the observed rows.")
            return fit

        return iterate(self.tables, solve, self.noise, analysis.gls)[0]


def steps_of(result: Result, analysis: Analysis) -> Steps:
    """Raises `DataError`, with the reason, where the law cannot be evaluated on the observed rows."""
    model, series = result.model, result.series
    if "outliers" in result.tables:
        listed, values = result.tables["outliers"], series.values.copy()
        for column, state in enumerate(series.states):
            rows = np.isin(series.times, listed.time[listed.state == state]) & np.isnan(result.residuals[:, column])
            values[rows, column] = np.nan
        series = replace(series, values=values)
    used = leaves_in(model.laws.values())
    leaves = [variable(name) for name in (*series.states, *series.inputs, series.time)]
    if model.kind == "map":
        lattice, lags = lattice_of(series, model.step), [leaf for leaf in used if leaf not in leaves]
        tables = {state: lattice.table(state, [*leaves, *lags]) for state in series.states}
    elif any(leaf.op == "lag" for leaf in used) or (model.kind == "sde" and model.order == 2):
        raise DataError("The law reads the past or a velocity, which no single row holds.")
    elif model.kind == "sde" and analysis.noise.method == "quadratic_variation":
        tables = {state: increments(series, state, leaves)[0] for state in series.states}
    else:
        tables = dict(rates_of(series, analysis).tables)
    if min(map(len, tables.values())) < _FEWEST_STEPS:
        raise DataError(f"Fewer than {_FEWEST_STEPS} steps join rows in which every state is observed.")
    tables = {state: table.take(stretches(len(table), _MOST_ROWS)) for state, table in tables.items()}
    limits = own_settings(result)
    constants = packed(list(model.laws.values()), model.constants, series.runs, model.by_run, limits)
    noise = NoiseEstimator(series, tables, analysis, model.kind == "sde")
    if model.kind == "map" and not model.by_run:
        noise.levels = {state: call("abs", model.numeric(law)) for state, law in model.laws.items() if leaves_in([law])}
    return Steps(model.laws, constants, tables, noise)
