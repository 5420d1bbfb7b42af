"""A finished trajectory fit as a `Result`, with its findings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from empdyn.base.arrays import Bools, Floats
from empdyn.base.findings import Finding
from empdyn.base.model import Model
from empdyn.base.result import Result, parameter_table
from empdyn.base.series import Series
from empdyn.discovery import counts, outliers
from empdyn.discovery.ode import misfit
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.uncertainty import constant_covariance, state_covariances
from empdyn.discovery.reporting import optimum_findings, outlier_finding, ranges_of
from empdyn.spec.analysis import Analysis

_NOISE_CONSTANTS = {"proportional": 2, "poisson": 0, "binomial": 0}


def summarized(
    form: Model, keys: Sequence[str], record: Record, fit: Fit, series: Series, analysis: Analysis
) -> Result:
    """`series` holds every measurement. The record may lack its outliers, and have a row for `initial_time`."""
    rows = np.ones(len(record.series), bool)
    rows[record.series.edges[:-1]] = np.diff(record.series.edges) == np.diff(series.edges)
    early = record.early[:, None] & np.isfinite(record.guide.levels[:, :1])
    levels = fit.shot.levels.copy()
    smoothed = np.hstack([record.guide.levels, record.guide.rates][: record.order])
    levels = np.where(early & np.isfinite(smoothed), smoothed, levels)
    residuals, constants = record.residuals(levels), fit.constants

    fitted = int((constants.lower < constants.upper).sum()) + len(series.runs) * (
        len(form.variables) - len(record.initial)
    )
    freedom = max(record.cells - fitted, 1)
    dispersion = float(np.nansum(residuals**2)) / freedom
    measurements = dict(record.measurements)
    if record.family in ("poisson", "binomial"):
        widening = dispersion if dispersion > 1 + 2 * math.sqrt(2 / freedom) else 1.0
    else:
        widening = max(dispersion, record.cells / freedom * 1e-6)
    if record.family not in counts.COUNTS:
        # The likeliest noise is too small by the share of it that the constants absorbed.
        factor = math.sqrt(record.cells / freedom)
        measurements = {
            s: replace(each, floor=each.floor * factor, share=each.share * factor) for s, each in measurements.items()
        }
        residuals = residuals / factor
    share = misfit.independence(record, record.residuals(levels))
    unit, undetermined = constant_covariance(fit)
    covariance, joints = unit * widening / share, state_covariances(record, fit, unit)
    parameters = parameter_table(keys, constants.values, covariance, freedom * share)
    values = dict(zip(keys, constants.values.tolist(), strict=True))
    ranges = ranges_of((*record.variables, *series.inputs), np.hstack([levels, record.series.input_values]))
    model = replace(form, constants=values, measurements=measurements, ranges=ranges)

    flagged = np.isfinite(series.values) & np.isnan(record.series.values[rows])
    tables = {"initial_state": _initial_states(record, levels, [first * widening / share for first, _ in joints])}
    if flagged.any():
        tables["outliers"] = outliers.listed(series, flagged, levels[rows])
    firsts = {run: first * widening / share for run, (first, _) in zip(series.runs, joints, strict=True)}
    return Result(
        model,
        "trajectory",
        parameters,
        covariance,
        series,
        analysis,
        levels[rows],
        residuals[rows],
        _log_likelihood(record, fit),
        fitted + len(measurements) * _NOISE_CONSTANTS.get(record.family, 1),
        tuple(_findings(record, fit, levels, keys, undetermined, flagged, widening, analysis)),
        tables=tables,
        final_state={run: levels[stop - 1] for run, stop in zip(series.runs, record.series.edges[1:], strict=True)},
        final_covariance={run: last * widening / share for run, (_, last) in zip(series.runs, joints, strict=True)},
        first_covariance=firsts if rows.all() else _carried_on(record, fit, firsts),
    )


def _carried_on(record: Record, fit: Fit, firsts: dict[str, Floats]) -> dict[str, Floats]:
    """The joint covariances at `initial_time`, carried to each run's first measured row."""
    carried, count, total = {}, len(record.variables), len(fit.constants.values)
    for run, (name, joint) in enumerate(firsts.items()):
        first, lift = record.series.edges[run], np.eye(total + count)
        if np.isnan(record.series.values[first]).all():
            slopes = record.sensitivities(fit, run, first + 1)
            lift[total:] = np.hstack([slopes[:, count:] @ np.eye(total)[fit.constants.places[run]], slopes[:, :count]])
        carried[name] = lift @ joint @ lift.T
    return carried


def _log_likelihood(record: Record, fit: Fit) -> float:
    if record.family not in counts.COUNTS:
        return -fit.deviance / 2
    total = 0.0
    for column, state in enumerate(record.series.states):
        if (seen := np.isfinite(record.counted[:, column])).any():
            chances = counts.count_likelihood(
                record.measurements[state], record.counted[seen, column], fit.shot.levels[seen, column]
            )
            total += float(chances @ record.relative_weights[seen])
    return total


def _initial_states(record: Record, levels: Floats, joints: Sequence[Floats]) -> pd.DataFrame:
    series, count = record.series, len(record.variables)
    table = pd.DataFrame(
        {
            "run": np.repeat(np.array(series.runs, object), count),
            "time": np.repeat(series.times[series.edges[:-1]], count),
            "state": record.variables * len(series.runs),
            "estimate": levels[series.edges[:-1]].ravel(),
            "std_error": np.sqrt(np.abs([np.diag(joint)[-count:] for joint in joints])).ravel(),
        }
    )
    known = table.state.isin(list(record.initial))
    table.loc[known, "estimate"], table.loc[known, "std_error"] = (
        table.state[known].map(record.initial).astype(float),
        0.0,
    )
    return table if series.group else table.drop(columns="run")


def _findings(
    record: Record,
    fit: Fit,
    levels: Floats,
    keys: Sequence[str],
    undetermined: Bools,
    flagged: Bools,
    widening: float,
    analysis: Analysis,
) -> Iterator[Finding]:
    constants, (state, worst, share) = fit.constants, misfit.largest_miss(record, levels)
    gap = f'The residuals of "{state}" run in long stretches, and the law misses it by up to {worst:.2g}'
    if share > misfit.SLIGHT and misfit.systematic(record, record.residuals(levels)):
        cause = "The data have no noise, so either a small term is missing or the solver that made them was coarse."
        yield Finding("misfit", "warning", f"{gap}. {cause} The intervals are widened for that.")
    elif share > misfit.SLIGHT:
        advice = "Try further terms, an input, `order: 2`, a delay, or `kind: sde`."
        yield Finding(
            "misfit", "warning", f"{gap}. The law is incomplete; the intervals are widened for that. {advice}"
        )
    elif record.longest_delay and fit.rung < record.ladder[-1]:
        message = "The law follows the data only when it is put back on course every few rows, so it is incomplete or "
        yield Finding("misfit", "warning", message + "the dynamics are noisy. Trust its short forecasts alone.")
    elif share:
        yield Finding(
            "slight_misfit", "info", f"{gap}: {share:.1g} of its range, as a coarse solver or rounding leaves."
        )
    if flagged.any():
        yield outlier_finding(flagged, "far from both the neighbouring values and the law")
    free = constants.lower < constants.upper
    pressed = free & ((constants.values <= constants.lower) | (constants.values >= constants.upper))
    yield from optimum_findings(compress(keys, undetermined), compress(keys, pressed), converged=True)
    if record.family in ("poisson", "binomial") and widening > 1.5:
        yield Finding(
            "overdispersed",
            "warning",
            f"The counts vary {widening:.2g} times as much as {record.family} errors allow, and the "
            "intervals are widened for that. Try `errors: negative_binomial`.",
        )
    if analysis.errors == "auto":
        yield Finding(
            "errors", "info", f"Of the families of measurement error, {record.family} errors have most evidence."
        )
