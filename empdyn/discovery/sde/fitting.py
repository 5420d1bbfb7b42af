"""A specified SDE, or a found one on other data."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from empdyn.base.expression import Node, names, parameter, walk
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.reporting import own_settings
from empdyn.discovery.sde import noises
from empdyn.discovery.sde.likelihood import correlation_name, noise_name
from empdyn.discovery.sde.optimum import FINE, Fit, maximize, maximize_from_afar, tried
from empdyn.discovery.sde.outcome import bare_result, full_result
from empdyn.discovery.sde.record import Record, record_of, with_euler_steps
from empdyn.discovery.sde.starts import starts_for, with_values
from empdyn.discovery.sde.stepping import MARGIN, may_be_stepped, stepped
from empdyn.discovery.specified import specify, with_states
from empdyn.errors import FitError, SettingError
from empdyn.spec.analysis import Analysis

_FITTED_STARTS = 4
_UNDEFINED = {"drift": 0.05, "diffusion": 0.25}
"""The share of the rows at which each may be undefined. A variance that falls below zero is taken as zero."""


def skeleton(record: Record) -> Model:
    """A model of the record's columns that has no constants yet, and no drift or noise."""
    series = record.series
    return Model(
        "sde",
        dict.fromkeys(series.states, Node("num")),
        {},
        inputs=series.inputs,
        time=series.time,
        order=record.analysis.order,
        runs=series.runs if series.group else (),
        angles=series.angles,
    )


def fit(series: Series, analysis: Analysis) -> Result:
    """Fit the analysis's `equations` and `diffusion`. With no `diffusion` at all, each state has a constant one."""
    given = specify(series, analysis)
    if any(node.op == "lag" for law in (*given.laws.values(), *given.noise_laws.values()) for node in walk(law)):
        raise SettingError("An SDE cannot use lag(). Use `kind: ode` for a delay, or `kind: map` for earlier rows.")
    record = record_of(with_states(series, tuple(given.laws)), analysis)
    taken = {*given.parameters, *record.variables, series.time, *series.inputs}
    noise_laws = given.noise_laws or {
        state: parameter(_fresh("sigma" if len(given.laws) == 1 else f"sigma{number}", taken))
        for number, state in enumerate(given.laws, 1)
    }
    model = replace(skeleton(record), laws=given.laws, noise_laws=noise_laws, by_run=given.by_run)
    if not noises.wanted(record) and analysis.order == 1 and len(record.observed) == len(model.states):
        for state in model.states:
            if state not in noise_laws:
                raise SettingError(f'"{state}" has neither a diffusion nor measurement noise. Give it one of them.')

    def prepared(model: Model, variances: dict[str, float]) -> Model:
        for index, state in enumerate(model.states):
            if state in variances and state not in noise_laws:
                variances = variances | {state: max(variances[state], 0.1 * record.rows.scales[index] ** 2)}
        return noises.begun(record, model, variances)

    best = noises.with_best_family(noises.settled(_from_scratch(record, model, prepared)))
    best, remarks = maximize(record, best.model, FINE), []
    if may_be_stepped(best):
        euler = maximize(with_euler_steps(record), best.model, FINE)
        if (gain := best.deviance - euler.deviance) > MARGIN:
            best, remarks = euler, [stepped(euler, gain)]
    return full_result(_checked(best), remarks)


def _fresh(name: str, taken: set[str]) -> str:
    return _fresh(name + "_", taken) if name in taken else name


def _from_scratch(record: Record, model: Model, prepared: Callable[[Model, dict[str, float]], Model]) -> Fit:
    """The best of rough fits from the most likely automatic starts."""
    models = [prepared(with_values(model, values), variances) for values, variances in starts_for(record, model)]
    trials = sorted((tried(record, each) for each in models), key=lambda each: each.deviance)[:_FITTED_STARTS]
    fits = [maximize_from_afar(trial, 2 * record.observations) for trial in trials if trial.deviance < math.inf]
    if not fits:
        raise FitError(
            "No constants were found with which the drift and the diffusion are defined over the data. "
            "Check the formulas, or give `start` values."
        )
    return min(fits, key=lambda each: each.deviance)


def _checked(fit: Fit) -> Fit:
    """The filter steps around a few states at which a law is undefined. More than a few are the law's fault."""
    model, record = fit.model, fit.record
    undefined = (~np.isfinite(record.evaluated(model, record.arguments(fit.trace.filtered)))).any(axis=2).sum(axis=1)
    for (part, share), count in zip(_UNDEFINED.items(), undefined, strict=True):
        if fit.deviance == math.inf or count > share * len(record.series):
            used = ", ".join(names([*model.laws.values(), *model.noise_laws.values()], "var"))
            raise FitError(
                f"The {part} is undefined at {count} of {len(record.series)} rows. "
                f"Check that the formulas hold over the whole range of {used or 'the data'}."
            )
    return fit


def refit(result: Result, series: Series, warm: bool) -> Result:
    """The result's form, with its measurement errors and correlations, fitted to other data."""
    old, analysis = result.model, own_settings(result)
    record = record_of(with_states(series, old.states), analysis)
    if result.estimator == "euler":
        record = with_euler_steps(record)
    runs = tuple(dict.fromkeys([*old.runs, *series.runs])) if old.runs else ()
    model = replace(old, runs=runs, correlation=None)
    pairs = {
        correlation_name(first, second): float(old.noise_correlation.loc[first, second]) * warm
        for first in old.states
        for second in old.states
        if correlation_name(first, second) in result.parameters.index
    }

    def prepared(model: Model, variances: dict[str, float]) -> Model:
        for state, errors in old.measurements.items():
            least = 0.01 * record.rows.scales[old.states.index(state)] ** 2
            model = noises.measured(record, model, {state: max(variances.get(state, 0.0), least)}, errors)
        return replace(model, constants={**model.constants, **pairs})

    if warm:
        first = dict(zip(old.parameters, old.values(old.runs[0] if old.runs else None), strict=True))
        variances = {noise_name(state): each.floor**2 + each.share**2 for state, each in old.measurements.items()}
        kept = {name: value for name, value in variances.items() if name in result.parameters.index}
        model = replace(model, constants={**with_values(model, first).constants, **old.constants, **kept, **pairs})
    if not warm or tried(record, model).deviance == math.inf:
        model = _from_scratch(record, model, prepared).model
    return bare_result(_checked(maximize(record, model, FINE)))
