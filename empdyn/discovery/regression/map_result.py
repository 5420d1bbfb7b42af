"""A fitted map as a result."""

import numpy as np
import pandas as pd

from empdyn.base.arrays import Bools, Floats
from empdyn.base.expression import names
from empdyn.base.findings import Finding
from empdyn.base.measurement import Measurement
from empdyn.base.model import Model
from empdyn.base.result import Result, parameter_table
from empdyn.discovery.outliers import listed
from empdyn.discovery.patterns import bends, is_rounding, remembers
from empdyn.discovery.regression.families import NOISE_CONSTANTS
from empdyn.discovery.regression.filtering import Filter, Filtered
from empdyn.discovery.regression.lattice import Lattice, leaves_in
from empdyn.discovery.regression.map_fitting import Fit, predictions
from empdyn.discovery.regression.noise import as_fields, correlation_of, noisiest, pair_count, split_noise
from empdyn.discovery.reporting import outlier_finding, ranges_of
from empdyn.discovery.scoring import covariance
from empdyn.spec.analysis import Analysis

_MOST_PROBED_ROWS = 20_000


def _uncertainty(fit: Fit, lattice: Lattice) -> tuple[Floats, Bools]:
    """The covariance of the constants, and which of them the data do not determine."""
    count = len(fit.constants.names)
    if not isinstance(fit, Filtered):
        return covariance(fit.evaluation, fit.constants.free)
    wide = noisiest(fit, lattice) if len(lattice) <= _MOST_PROBED_ROWS else fit
    matrix, undetermined = covariance(wide.evaluation, np.append(fit.constants.free, wide.vector[count:] != 0))
    shift = wide.constants.values - fit.constants.values
    return matrix[:count, :count] + np.outer(shift, shift), undetermined[:count]


def _misfits(fit: Fit, lattice: Lattice, means: Floats, residuals: Floats) -> list[Finding]:
    findings = []
    # The filter's predictions are free of the noise in the rows before them; the rows themselves are not.
    leaves = [] if isinstance(fit, Filtered) else leaves_in(fit.laws.values())
    before = np.column_stack([lattice.rows(leaves), np.roll(lattice.drivers, 1, axis=0)])
    for column, state in enumerate(lattice.states):
        seen = np.isfinite(residuals[:, column])
        if remembers(residuals[seen, column]):
            cause = "each predicts the next. Allow more lags, or look for a missing state or input"
        elif bends(residuals[seen, column], np.column_stack([means[seen, column], before[seen]])):
            cause = "their mean changes with the state, an input or time. Allow more terms or operators"
        else:
            continue
        findings.append(
            Finding("misfit", "warning", f'The map leaves a pattern in the residuals of "{state}": {cause}.')
        )
    return findings


def _ends(fit: Fit, lattice: Lattice, means: Floats, matrix: Floats) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Each run's last state, and its covariance with the constants where it is uncertain."""
    last = lattice.places[lattice.series.edges[1:] - 1]
    states = np.where(np.isnan(lattice.values) & np.isfinite(means), means, lattice.filled().values)[last]
    if not isinstance(fit, Filtered):
        return dict(zip(lattice.series.runs, states, strict=True)), {}
    filtering = Filter(fit, lattice)
    _, _, filtered, variances = filtering.run(fit.vector)
    states = np.where(np.isfinite(filtered[last]), filtering.unscaled(filtered[last]), states)
    joint = np.zeros((len(last), *(len(matrix) + states.shape[1],) * 2))
    joint[:, : len(matrix), : len(matrix)] = matrix
    own = np.arange(len(matrix), joint.shape[1])
    joint[:, own, own] = np.nan_to_num(variances[last]) * np.where(filtering.logs, states**2, 1)
    return dict(zip(lattice.series.runs, states, strict=True)), dict(zip(lattice.series.runs, joint, strict=True))


def _noise_table(process: dict[str, Measurement], measured: dict[str, Measurement], lattice: Lattice) -> pd.DataFrame:
    """Each state's noise, as a standard deviation at its median level."""
    rows = [
        (state, source, errors[state].family, float(errors[state].deviation(np.nanmedian(np.abs(column)))))
        for state, column in zip(lattice.states, lattice.values.T, strict=True)
        for source, errors in (("process", process), ("measurement", measured))
        if state in errors
    ]
    return pd.DataFrame(rows, columns=["state", "source", "family", "deviation"])


def map_result(fit: Fit, whole: Lattice, outliers: Bools, analysis: Analysis) -> Result:
    """The result of a fit to the lattice less its outliers."""
    lattice, series, constants = whole.without(outliers), whole.series, fit.constants
    means, residuals = predictions(fit, lattice, lattice.values)
    if isinstance(fit, Filtered):
        (process, measured), gain, noise_count = split_noise(fit), 0.0, len(fit.noise.values)
        correlation = fit.noise.correlation(series.states) if fit.noise.correlations else None
    else:
        process, measured, (correlation, gain) = dict(fit.errors), {}, correlation_of(residuals, analysis)
        noise_count = sum(NOISE_CONSTANTS[errors.family] for errors in fit.errors.values()) + pair_count(correlation)
    cells, fitted_count = int(np.isfinite(residuals).sum()), int(constants.free.sum())
    matrix, undetermined = _uncertainty(fit, lattice)
    matrix = matrix * cells / max(cells - fitted_count, 1)
    used = names(fit.laws.values(), "par")
    places = np.unique(constants.places[:, : len(used)])
    levels = np.where(np.isnan(lattice.values).all(axis=0), means, lattice.values)
    exact = [
        state
        for state, column in zip(series.states, residuals.T, strict=True)
        if is_rounding(column[np.isfinite(column)])
    ]
    if not isinstance(fit, Filtered) and analysis.errors in ("auto", "additive"):
        process = {state: errors for state, errors in process.items() if state not in exact}
    noise_laws, scatter = as_fields(process)
    model = Model(
        "map",
        fit.laws,
        {constants.names[place]: float(constants.values[place]) for place in places},
        noise_laws,
        series.inputs,
        series.time,
        step=lattice.step,
        by_run=tuple(name for name in constants.by_run if name in used),
        runs=series.runs,
        angles=series.angles,
        measurements=measured,
        correlation=correlation,
        ranges=ranges_of(series.states, levels) | ranges_of(series.inputs, series.input_values),
        scatter=scatter,
    )
    findings = [*_misfits(fit, lattice, means, residuals), *constants.findings(undetermined, fit.converged)]
    tables = {"noise": _noise_table(process, measured, lattice)}
    if measured:
        noisy = ", ".join(f'"{state}"' for state in measured)
        message = (
            f"Measurement noise in {noisy} is told apart from the noise of the "
            "steps by a Kalman filter. Ordinary regression would understate how strongly one row depends on the last."
        )
        findings.append(Finding("measurement_noise", "info", message))
    if outliers.any():
        tables["outliers"] = listed(series, outliers[lattice.places], means[lattice.places])
        findings.append(outlier_finding(outliers, "far from the law, and the next row does not follow on"))
    # Cells with too little history are scored as if nothing had been found, so that laws of any lag compare.
    deviance = fit.deviance - gain + float(lattice.null_deviances()[np.isnan(residuals)].sum())
    final_state, final_covariance = _ends(fit, lattice, means, matrix)
    return Result(
        model,
        "filter" if isinstance(fit, Filtered) else "one_step",
        parameter_table(constants.names, constants.values, matrix, cells - fitted_count),
        matrix,
        series,
        analysis,
        means[lattice.places],
        residuals[lattice.places],
        -deviance / 2,
        fitted_count + noise_count,
        tuple(findings),
        tables=tables,
        final_state=final_state,
        final_covariance=final_covariance,
    )
