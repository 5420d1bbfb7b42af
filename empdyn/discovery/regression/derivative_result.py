"""A fit to the derivative as a result."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, map_leaves, parameter
from empdyn.base.findings import Finding
from empdyn.base.measurement import Measurement
from empdyn.base.model import Model
from empdyn.base.result import Result, parameter_table
from empdyn.discovery.patterns import bends, redundancy
from empdyn.discovery.regression.diffusion import Amplitude
from empdyn.discovery.regression.gls import Gls, Iterate
from empdyn.discovery.regression.rates import Rates
from empdyn.discovery.reporting import ranges_of
from empdyn.discovery.scoring import covariance
from empdyn.spec.analysis import Analysis

_MOST_POINTS = 2_000
_FEWEST_TESTED = 15


def _renamed(amplitudes: Mapping[str, Amplitude], taken: set[str], given: Collection[str]) -> dict[str, Amplitude]:
    """The amplitudes, with constants named s1, s2, … except for the `given` states."""
    fresh, found = (name for n in count(1) if (name := f"s{n}") not in taken), {}
    for state, amplitude in amplitudes.items():
        if state in given:
            found[state] = amplitude
            continue
        new = {name: next(fresh) for name in amplitude.constants.parameters}

        def rename(leaf: Node, new: Mapping[str, str] = new) -> Node:
            return parameter(new[leaf.name]) if leaf.op == "par" else leaf

        constants = replace(amplitude.constants, parameters=tuple(new.values()), names=tuple(new.values()))
        found[state] = replace(amplitude, law=map_leaves(amplitude.law, rename), constants=constants)
    return found


def _findings(
    chosen: Iterate, residuals: Floats, gls: Gls, analysis: Analysis, estimated: bool, stochastic: bool
) -> list[Finding]:
    findings = []
    for column, (state, table) in enumerate(chosen.tables.items()):
        left, columns = residuals[table.where, column], np.column_stack([table.rows, chosen.fit.means[state]])
        apart = slice(None, None, round(2 * redundancy(left) - 1))
        if len(left[apart]) >= _FEWEST_TESTED and bends(left[apart], columns[apart]):
            message = (
                f'The law misses the derivative of "{state}" in a pattern. Allow more terms or operators, '
                "or try another `derivative`: too much smoothing also bends it."
            )
            findings.append(Finding("misfit", "warning", message))
    if estimated:
        message = (
            "The law was fitted to an estimated derivative. Smoothing ties neighbouring residuals together, which "
            "the intervals allow for, and biases the constants, which they do not. "
        ) + (
            "A centred derivative also cancels the part of a drift that only pulls back against the noise. "
            * stochastic
        )
        findings.append(
            Finding(
                "derivative",
                "warning" if stochastic else "info",
                message + "`against: observations` needs no derivative.",
            )
        )
    if stochastic and analysis.noise.method == "residuals":
        message = (
            "The diffusion comes from the residuals of the derivative, which keep only what smoothing left of it. "
            "`noise.method: quadratic_variation` takes it from the raw increments."
        )
        findings.append(Finding("diffusion", "warning", message))
    return findings + gls.findings()


def derivative_result(
    rates: Rates,
    chosen: Iterate,
    gls: Gls,
    amplitudes: Mapping[str, Amplitude],
    given: Collection[str],
    analysis: Analysis,
) -> Result:
    """The result of the chosen iterate. With `amplitudes` it is an SDE; the `given` states' keep their names."""
    series, fit = rates.series, chosen.fit
    variables = tuple(leaf.name for leaf in chosen.tables[series.states[0]].leaves)
    named = [name for state in given for name in amplitudes[state].constants.parameters]
    amplitudes = _renamed(amplitudes, {*variables, *fit.constants.parameters, *named}, given)
    drift, undetermined = chosen.covariance()
    parts = [
        (fit.constants, drift),
        *((each.constants, covariance(each.evaluation, each.constants.free)[0]) for each in amplitudes.values()),
    ]
    values = {name: value for constants, _ in parts for name, value in constants.named().items()}
    matrix = np.zeros((len(values), len(values)))
    for constants, block in parts:
        places = [list(values).index(name) for name in constants.names]
        matrix[np.ix_(places, places)] = block
    residuals, points = np.full(series.values.shape, np.nan), []
    for column, (state, table) in enumerate(chosen.tables.items()):
        residuals[table.where, column] = (
            (table.target - fit.means[state]) * np.sqrt(table.weights) / fit.errors[state].floor
        )
        shown = slice(None, None, -(-len(table) // _MOST_POINTS))
        runs = np.array(series.runs, object)[table.runs[shown]]
        columns = {"derivative": table.target[shown], "law": fit.means[state][shown]}
        points.append(pd.DataFrame({"time": series.times[table.where[shown]], "run": runs, "state": state, **columns}))
    scatter = np.sqrt(np.nanmean((series.values - rates.levels[:, : len(series.states)]) ** 2, axis=0))
    model = Model(
        "sde" if amplitudes else "ode",
        fit.laws,
        values,
        {state: amplitude.law for state, amplitude in amplitudes.items()},
        series.inputs,
        series.time,
        analysis.order,
        by_run=tuple(name for constants, _ in parts for name in constants.by_run),
        runs=series.runs,
        angles=series.angles,
        measurements={}
        if amplitudes
        else {
            state: Measurement(floor=float(size)) for state, size in zip(series.states, scatter, strict=True) if size
        },
        ranges=ranges_of(variables[:-1], np.hstack([rates.levels, series.input_values])),
    )
    free, estimated = sum(int(constants.free.sum()) for constants, _ in parts), set(series.states) != set(series.rates)
    # The last estimate of each variable stands in where a run ends in a missing cell.
    levels = pd.DataFrame(rates.levels).groupby(series.run_of_row).last().to_numpy()
    return Result(
        model,
        "derivative",
        parameter_table(
            list(values),
            np.array(list(values.values())),
            matrix,
            sum(each.observations for each in chosen.tables.values()) - free,
        ),
        matrix,
        series,
        analysis,
        rates.levels,
        residuals,
        -fit.deviance / 2,
        free + len(series.states),
        (
            *rates.findings,
            *_findings(chosen, residuals, gls, analysis, estimated, bool(amplitudes)),
            *fit.constants.findings(undetermined, fit.converged),
        ),
        tables={"derivative_fit": pd.concat(points, ignore_index=True), **gls.as_tables()},
        final_state=dict(zip(series.runs, levels, strict=True)),
    )
