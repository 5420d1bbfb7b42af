"""Derivatives of a column, or of every state of a series, by a named method or an automatic one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from empdyn.base.arrays import Floats
from empdyn.base.findings import Finding
from empdyn.base.series import Series
from empdyn.base.workers import progress
from empdyn.errors import DataError, SettingError, suggest
from empdyn.preprocess.automatic import choose
from empdyn.preprocess.clock import clock_of
from empdyn.preprocess.dates import holds_dates, holds_durations
from empdyn.preprocess.local import slopes_through
from empdyn.preprocess.record import Estimate, scaled_record
from empdyn.spec.analysis import Analysis, analysis_from
from empdyn.spec.data import METHOD_OPTIONS, DataSettings, DerivativeSettings

# By name, so that TVR's libraries load only when it is used.
_HOMES = {"savitzky_golay": "local", "finite_difference": "local", "spectral": "waves", "sinusoids": "waves"}
_MOST_FULL_CHOICES = 12


@dataclass(frozen=True, eq=False)
class Derivative:
    """A derivative at the rows given, in their units. It is NaN where a value is missing."""

    times: Floats
    values: Floats
    smoothed: Floats
    derivative: Floats
    method: str
    settings: Mapping[str, float] = field(default_factory=dict)
    """The method's options as they were used."""
    noise: float = np.nan
    """The standard deviation of the values about the smoothed curve, corrected for the freedom that it takes."""
    prediction_error: float = np.nan
    """The RMSE to be expected at a held-out row, by generalized cross-validation."""
    reason: str = ""
    """Why `auto` chose this method."""
    solver: str | None = None
    status: str = "ok"
    trials: pd.DataFrame | None = None
    """TVR's search for λ: order, penalty, score (the RMSE at held-out rows), solver and status."""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class SeriesDerivatives:
    """Arrays are [row, state], with NaN where a cell is missing or its run is too short."""

    smoothed: Floats
    derivative: Floats
    second: Floats | None
    """The second derivative, where the law is of second order."""
    fits: Mapping[str, tuple[Derivative, ...]]
    """For each state, the derivative in each run."""
    findings: tuple[Finding, ...] = ()


def differentiate(values: ArrayLike, times: ArrayLike, method: str = "auto", **options: Any) -> Derivative:
    """Estimate the derivative of noisy values at their times: numbers, dates, or one number for an even step.

    The methods are `auto`, `spline`, `tvr`, `savitzky_golay`, `finite_difference`, `spectral`, `sinusoids` and
    `gaussian_process`. The options are those of the setting `derivative`; any left out are chosen from the data.
    The path of an SDE has no derivative, and smoothing it biases a drift: give such data to `discover`.
    """
    if method not in (known := ("auto", *METHOD_OPTIONS)):
        raise SettingError(f'No differentiation method "{method}".{suggest(method, known)}')
    settings = analysis_from({"derivative": {"method": method, **options}}).derivative
    column, moments, findings = checked(values, times)
    result = of_column(moments, column, np.ones(len(column)), settings)
    return replace(result, findings=(*findings, *result.findings))


def checked(values: Any, times: Any) -> tuple[Floats, Floats, tuple[Finding, ...]]:
    """A user's values and times as arrays of numbers."""
    findings: tuple[Finding, ...] = ()
    if np.ndim(times) == 1:
        stamps = pd.Series(times, name="times").reset_index(drop=True).rename(lambda row: row + 1)
        if holds_dates(stamps) or holds_durations(stamps):
            clock = clock_of(stamps.to_frame(), ("times",), DataSettings())
            times, findings = clock.times, (Finding("roles", "info", f"The derivative is per {clock.unit}."),)
    try:
        column, moments = np.array(values, float), np.array(times, float)
    except (TypeError, ValueError) as error:
        raise DataError(f"`values` and `times` must be numbers: {error}.") from None
    if column.ndim != 1:
        raise DataError(f"`values` must be one column, but has the shape {column.shape}.")
    if moments.ndim == 0:
        if not moments > 0:
            raise DataError(f"`times` cannot be {times!r}. Give the time of each value, or a positive step.")
        moments = moments * np.arange(len(column))
    if moments.shape != column.shape:
        raise DataError(f"There are {len(column)} `values`, but `times` has the shape {moments.shape}.")
    for name, bad in (("times", ~np.isfinite(moments)), ("values", np.isinf(column))):
        if bad.any():
            raise DataError(f"`{name}` is not finite at position {bad.argmax()}. Only a value may be missing, as NaN.")
    ordered = np.sort(moments)
    for time in ordered[1:][np.diff(ordered) == 0][:1]:
        raise DataError(f"The time {time:g} is repeated. Differentiate each run apart, or average the replicates.")
    if (count := np.sum(~np.isnan(column))) < 2:
        raise DataError(f"A derivative needs two values at least, and there are {count}.")
    return column, moments, findings


def _method(name: str) -> Callable[..., Estimate]:
    return getattr(import_module(f"empdyn.preprocess.{_HOMES.get(name, name)}"), name)


def of_column(
    times: Floats, values: Floats, weights: Floats, settings: DerivativeSettings, quick: bool = False
) -> Derivative:
    """Apply a method to one run of one column. With `quick`, `auto` tries only splines."""
    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[np.argsort(times[rows], kind="stable")]
    record, step, centre, spread = scaled_record(times[rows], values[rows], weights[rows])
    if settings.method == "auto":
        estimate, reason = choose(record, quick)
    else:
        options = {option: getattr(settings, option) for option in METHOD_OPTIONS[settings.method]}
        estimate, reason = _method(settings.method)(record, **options), ""
    smoothed, derivative = np.full((2, len(values)), np.nan)
    smoothed[rows], derivative[rows] = centre + spread * estimate.smoothed, spread / step * estimate.slope
    spare = 1 - estimate.freedom / len(record)
    error = float(spread * estimate.prediction_error(record)) if spare > 0 else np.nan
    trials = None if estimate.trials is None else estimate.trials.assign(score=spread * estimate.trials.score)
    return Derivative(
        times,
        values,
        smoothed,
        derivative,
        estimate.method,
        estimate.settings,
        error * max(spare, 0) ** 0.5,
        error,
        reason,
        estimate.solver,
        estimate.status,
        trials,
        estimate.findings,
    )


def _of_state(series: Series, column: int, settings: DerivativeSettings, findings: list[Finding]) -> list[Derivative]:
    """A run that the method cannot take is left out with a warning, unless all are."""
    state, fits, refusals = series.states[column], [], []
    quick = len(series.runs) > _MOST_FULL_CHOICES
    for label, rows in zip(series.runs, series.slices(), strict=True):
        times, values = series.times[rows], series.values[rows, column]
        fit = Derivative(times, values, values, np.full(len(times), np.nan), "none", status="too few rows")
        if state in series.rates:
            fit = Derivative(times, values, values, series.rates[state][rows], "given", reason="The data supply it.")
        elif np.sum(~np.isnan(values)) >= 2:
            try:
                fit = of_column(times, values, series.weights[rows], settings, quick)
            except (DataError, SettingError) as error:
                refusals.append(error)
                findings.append(
                    Finding("derivative", "warning", f'"{state}" has no derivative in the run "{label}". {error}')
                )
        findings += [replace(finding, message=f'"{state}": {finding.message}') for finding in fit.findings]
        fits.append(fit)
    if refusals and all(fit.method == "none" for fit in fits):
        raise type(refusals[0])(f'Cannot differentiate "{state}". {refusals[0]}')
    return fits


def _second(fit: Derivative) -> Floats:
    second, seen = np.full(len(fit.times), np.nan), ~np.isnan(fit.derivative)
    if seen.sum() >= 3:
        second[seen] = slopes_through(fit.times[seen], fit.derivative[seen], 4 if seen.sum() >= 5 else 2)
    return second


def of_series(series: Series, analysis: Analysis) -> SeriesDerivatives:
    """Differentiate every state, run by run, as the setting `derivative` says. Only the rows given are used."""
    findings: list[Finding] = []
    fits = {
        state: tuple(_of_state(series, column, analysis.derivative, findings))
        for column, state in enumerate(progress("Differentiating", series.states))
    }

    def stacked(part: Callable[[Derivative], Floats]) -> Floats:
        return np.column_stack([np.concatenate([part(fit) for fit in runs]) for runs in fits.values()])

    return SeriesDerivatives(
        stacked(lambda fit: fit.smoothed),
        stacked(lambda fit: fit.derivative),
        stacked(_second) if analysis.order == 2 else None,
        fits,
        tuple(dict.fromkeys(findings)),
    )
