"""Measurement error and correlated process noise, each kept only where the data support it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.measurement import Measurement
from empdyn.base.model import Model
from empdyn.discovery.regression.families import families_for
from empdyn.discovery.sde.likelihood import correlation_name, correlation_of, noise_name
from empdyn.discovery.sde.optimum import Fit, maximize, tried
from empdyn.discovery.sde.record import Record
from empdyn.errors import SettingError

_FAMILY_MARGIN = 4.0


def wanted(record: Record) -> bool | str:
    """Whether there is measurement error: True, False or "auto"."""
    analysis = record.analysis
    if analysis.measurement_noise is False and analysis.errors != "auto":
        raise SettingError(
            f"`errors: {analysis.errors}` describes measurement noise, which is off. Remove one of them."
        )
    if analysis.measurement_noise != "auto":
        return analysis.measurement_noise
    if analysis.errors not in ("auto", "additive"):
        return True
    return False if analysis.likelihood == "euler" and analysis.errors == "auto" else "auto"


def extras(model: Model) -> dict[str, float]:
    """The measurement variances and the correlations among a model's constants."""
    names = [*map(noise_name, model.states), *(correlation_name(*pair) for pair in combinations(model.states, 2))]
    return {name: model.constants[name] for name in names if name in model.constants}


def _charge(record: Record) -> float:
    """More than BIC's: at a coarse step, a false measurement error moves every other constant far."""
    return math.log(record.observations) + 2


def price(fit: Fit) -> float:
    """The deviance, and a charge for each measurement variance and correlation."""
    return fit.deviance + len(extras(fit.model)) * _charge(fit.record)


def measured(record: Record, model: Model, variances: Mapping[str, float], family: Measurement | None = None) -> Model:
    """The model with measurement errors of about these variances: of the user's family, unless one is given."""
    measurements, constants = dict(model.measurements), dict(model.constants)
    for state, variance in variances.items():
        column = record.rows.values[:, model.states.index(state)]
        errors = measurements[state] = family or families_for(column, record.analysis)[0]
        if errors.family not in ("poisson", "binomial"):
            constants[noise_name(state)] = variance / (1.0 if errors.family == "additive" else np.nanmean(column**2))
    return replace(model, measurements=measurements, constants=constants)


def _without(model: Model, names: list[str]) -> Model:
    return replace(
        model,
        constants={name: value for name, value in model.constants.items() if name not in names},
        measurements={state: each for state, each in model.measurements.items() if noise_name(state) not in names},
    )


def begun(record: Record, model: Model, variances: Mapping[str, float]) -> Model:
    """A starting model, with these measurement variances and no correlation, as far as the settings allow."""
    if record.analysis.correlated_noise is True:
        pairs = combinations([state for state in model.states if state in (model.noise_laws or model.laws)], 2)
        model = replace(model, constants={**model.constants, **{correlation_name(*pair): 0.0 for pair in pairs}})
    kept = {state: variance for state, variance in variances.items() if variance > 0 or wanted(record) is True}
    return measured(record, model, kept) if wanted(record) else model


def _correlation(first: Floats, second: Floats) -> tuple[float, float]:
    """The correlation of two columns that have gaps, and that over its standard error."""
    both = np.isfinite(first + second)
    first, second = first[both], second[both]
    value = float(first @ second / math.sqrt((first @ first) * (second @ second) + 1e-300))
    return value, value * math.sqrt(len(first))


def _with_errors(fit: Fit) -> Model | None:
    """The model with the further measurement errors of which the residuals show a sign."""
    record, model, errors = fit.record, fit.model, np.where(fit.record.counted, fit.trace.errors, np.nan)
    variances = {}
    for state, column, residuals in zip(model.states, errors.T, fit.residuals.T, strict=True):
        residuals = residuals[np.isfinite(residuals)]
        value, strength = _correlation(residuals[1:], residuals[:-1])
        # An error in one measurement pushes the changes before and after it in opposite directions.
        if state not in model.measurements and strength < -1:
            variances[state] = -value * float(np.nanmedian(column**2)) / record.analysis.order**2
    return measured(record, model, variances) if variances and wanted(record) else None


def _with_correlations(fit: Fit) -> Model | None:
    """The model with the further correlations of which the residuals show a sign."""
    record, model, correlations = fit.record, fit.model, {}
    for (i, first), (j, second) in combinations(enumerate(model.states), 2):
        name = correlation_name(first, second)
        if name not in model.constants and first in model.noise_laws and second in model.noise_laws:
            value, strength = _correlation(fit.residuals[:, i], fit.residuals[:, j])
            if abs(strength) > 2 and record.analysis.correlated_noise:
                correlations[name] = value
    for share in (1.0, 0.5, 0.0) if correlations else ():
        constants = {**model.constants, **{name: share * value for name, value in correlations.items()}}
        if np.linalg.eigvalsh(correlation_of(richer := replace(model, constants=constants)))[0] > 0:
            return richer
    return None


def _pruned(fit: Fit) -> Fit:
    """The fit without the noise that does not earn its charge."""
    record, charge = fit.record, _charge(fit.record)
    noises = set(map(noise_name, fit.model.states))
    optional = [
        name
        for name in extras(fit.model)
        if (wanted(record) if name in noises else record.analysis.correlated_noise) == "auto"
    ]
    excesses = {name: fit.excess_without(name) for name in optional}
    weak = sorted((name for name in optional if excesses[name] < 1.5 * charge), key=excesses.__getitem__)
    for names in [weak, *([name] for name in weak if len(weak) > 1)] if weak else []:
        if price(simpler := maximize(record, _without(fit.model, names))) < price(fit):
            return _pruned(simpler)
    return fit


def settled(fit: Fit) -> Fit:
    """The fit with the measurement errors and correlations that lower its `price`."""
    if fit.deviance == math.inf:
        return fit
    fit = _pruned(fit)
    for addition in (_with_errors, _with_correlations):
        if (model := addition(fit)) is not None and (richer := maximize(fit.record, model)).deviance < fit.deviance:
            fit = min(fit, _pruned(richer) if len(richer.names) > len(fit.names) + 1 else richer, key=price)
    return fit


def with_best_family(fit: Fit) -> Fit:
    """Measurement errors in proportion to the state in place of additive ones, for each state where they fit better."""
    record = fit.record
    for state, errors in fit.model.measurements.items():
        column = np.abs(record.levels[:, fit.model.states.index(state)])
        if record.analysis.errors == "auto" and errors.family == "additive" and column.std() > 0.1 * column.mean():
            variance = fit.model.constants[noise_name(state)]
            other = measured(record, fit.model, {state: variance}, Measurement("proportional"))
            promising = tried(record, other).deviance < fit.deviance + 20 + 0.02 * record.observations
            if promising and (trial := maximize(record, other)).deviance < fit.deviance - _FAMILY_MARGIN:
                fit = trial
    return fit
