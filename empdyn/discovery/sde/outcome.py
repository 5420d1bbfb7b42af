"""A fitted SDE as a result."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.findings import Finding
from empdyn.base.model import Model
from empdyn.base.result import Result, parameter_table
from empdyn.discovery.outliers import listed
from empdyn.discovery.scoring import Evaluation, covariance
from empdyn.discovery.sde.doubts import findings_of
from empdyn.discovery.sde.likelihood import Likelihood, correlation_of, noise_name
from empdyn.discovery.sde.noises import extras
from empdyn.discovery.sde.optimum import Fit
from empdyn.discovery.sde.profiles import moments, stationary


def published(fit: Fit) -> Model:
    """The fit's model, with its measurement errors and correlations in their own fields."""
    model, record, noise = fit.model, fit.record, extras(fit.model)
    measurements = {}
    for state, errors in model.measurements.items():
        size = float(np.sqrt(noise.get(noise_name(state), 0.0)))
        measurements[state] = (
            replace(errors, floor=size) if errors.family == "additive" else replace(errors, share=size)
        )
    correlation = correlation_of(model)
    return replace(
        model,
        constants={name: value for name, value in model.constants.items() if name not in noise},
        measurements=measurements,
        correlation=correlation if np.count_nonzero(correlation) > len(correlation) else None,
        ranges=record.ranges,
    )


def _estimates(fit: Fit) -> tuple[pd.DataFrame, Floats, list[str]]:
    """The table of constants, their covariance, and those that the data do not determine."""
    model, likelihood = fit.model, Likelihood(fit.record, fit.model, fit.names)
    names = [*(name for name in model.constants if name not in extras(model)), *extras(model)]
    values, matrix = np.array([model.constants[name] for name in names]), np.zeros((len(names), len(names)))
    undetermined: list[str] = []
    if fit.names:
        evaluation = Evaluation(fit.deviance, lambda: (each.block() for each in likelihood.slopes(likelihood.start)))
        inner, flags = covariance(evaluation, np.ones(len(fit.names), bool), 2 * len(model.states))
        places = list(map(names.index, fit.names))
        matrix[np.ix_(places, places)] = inner
        undetermined = [name for name, flag in zip(fit.names, flags, strict=True) if flag]
    table = parameter_table(names, values, matrix, fit.record.observations - len(fit.names))
    # Measurement errors are fitted as variances, and reported as standard deviations.
    for index, name in enumerate(names):
        if name in map(noise_name, model.states):
            estimate, error, lower, upper = np.sqrt(np.maximum(table.iloc[index].to_numpy(), 0))
            slope = 1 / max(2 * estimate, error, 1e-300)
            table.iloc[index] = estimate, error**2 * slope, lower, upper
            matrix[index] *= slope
            matrix[:, index] *= slope
        elif name in extras(model):
            table.iloc[index, 2:] = table.iloc[index, 2:].clip(-1, 1)
    return table, matrix, undetermined


def _result(fit: Fit) -> tuple[Result, list[str]]:
    record, (table, matrix, undetermined) = fit.record, _estimates(fit)
    final_state, final_covariance = {}, {}
    for run, (mean, spread) in zip(record.series.runs, Likelihood(record, fit.model).final_states(), strict=True):
        joint = np.pad(matrix, (0, len(mean)))
        joint[len(matrix) :, len(matrix) :] = (spread + spread.T) / 2
        final_state[run], final_covariance[run] = mean, joint
    result = Result(
        published(fit),
        "transition" if record.rows.reach else "euler",
        table,
        matrix,
        record.series,
        record.analysis,
        fit.trace.predicted,
        fit.residuals,
        -fit.deviance / 2,
        len(fit.names),
        tables={"outliers": listed(record.series, record.outliers, fit.trace.predicted)}
        if record.outliers.any()
        else {},
        final_state=final_state,
        final_covariance=final_covariance,
    )
    return result, undetermined


def bare_result(fit: Fit) -> Result:
    """The estimates and predictions alone, which is all that a refit needs."""
    return _result(fit)[0]


def full_result(fit: Fit, remarks: Iterable[Finding]) -> Result:
    """The result with its findings, and the tables behind the report's figures."""
    result, undetermined = _result(fit)
    tables = {**result.tables, "moments": moments(fit)}
    if (density := stationary(result.model, fit.record.rows.values[:, 0])) is not None:
        tables["stationary"] = density
    return replace(result, findings=(*remarks, *findings_of(fit, result, undetermined)), tables=tables)
