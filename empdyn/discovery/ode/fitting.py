"""Fit a law of known form to the trajectory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from empdyn.base.expression import Node
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery import counts, outliers
from empdyn.discovery.ode import noise
from empdyn.discovery.ode.attempts import Start, constants_for, standing
from empdyn.discovery.ode.own_past import with_own_past
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.smoother import guides
from empdyn.discovery.ode.starting import best_attempt
from empdyn.discovery.ode.summary import summarized
from empdyn.discovery.specified import specify, with_states
from empdyn.errors import DataError, FitError, SettingError
from empdyn.spec.analysis import Analysis


def fit(series: Series, analysis: Analysis) -> Result:
    """Fit the analysis's equations."""
    given = specify(series, analysis)
    return fit_form(blank_model(series, analysis, given.laws, given.by_run), series, analysis)


def refit(result: Result, series: Series, warm: bool) -> Result:
    """Fit the result's form to other data, with errors of the same family."""
    model = result.model
    family = next(iter(model.measurements.values())).family
    changes: dict[str, object] = {"errors": family}
    if family == "log" and np.nanmin(series.values) <= 0 and result.analysis.errors == "auto":
        changes["errors"] = "proportional"
    if not result.analysis.equations:
        changes |= {"start": {}, "bounds": {}, "fixed": {}}
    analysis = result.analysis.model_copy(update=changes)
    start = dict(model.constants) | dict(zip(model.variables, result.fitted[0].tolist(), strict=True))
    refitted = fit_form(
        blank_model(series, analysis, model.laws, model.by_run), series, analysis, start if warm else None
    )
    return replace(refitted, analysis=result.analysis)


def blank_model(series: Series, analysis: Analysis, laws: Mapping[str, Node], by_run: Sequence[str] = ()) -> Model:
    """A model that has no constants yet."""
    return Model(
        "ode",
        laws,
        {},
        inputs=series.inputs,
        time=series.time,
        order=analysis.order,
        by_run=tuple(by_run),
        runs=series.runs if by_run else (),
        angles=series.angles,
    )


def with_origin(series: Series, analysis: Analysis) -> Series:
    """The series with an empty row at `initial_time` before each run that starts later."""
    if analysis.initial_time is None:
        return series
    firsts = series.edges[:-1]
    if analysis.initial_time > series.times[firsts].min():
        raise SettingError(
            f"`initial_time` is after the first row, at {series.times[firsts].min():g}. Give an earlier one."
        )
    late = firsts[series.times[firsts] > analysis.initial_time]
    return replace(
        series,
        times=np.insert(series.times, late, analysis.initial_time),
        values=np.insert(series.values, late, np.nan, axis=0),
        input_values=np.insert(series.input_values, late, series.input_values[late], axis=0),
        weights=np.insert(series.weights, late, series.weights.mean()),
        edges=series.edges + np.searchsorted(late, series.edges),
    )


def fit_form(form: Model, series: Series, analysis: Analysis, start: Start | None = None) -> Result:
    """Fit from `start`, and where there is none or it fails, from automatic starts."""
    series = with_states(series, form.states)
    counts.check_family(series, analysis)
    whole = with_origin(series, analysis)
    free = [name for name in form.parameters if name not in analysis.fixed]
    if (cells := int(np.isfinite(series.values).sum())) <= len(free) + len(form.variables) - len(analysis.initial):
        raise DataError(
            f"{cells} measurements cannot determine {len(free)} constants and the initial state. Give more rows."
        )
    kept = outliers.screened(whole, analysis)
    records = (Record(kept, guide, form.order, initial=analysis.initial) for guide in guides(kept))
    found = [attempt for record in records if (attempt := best_attempt(form, record, analysis, start))]
    if not found:
        raise FitError(
            "No constants were found with which the equations can be followed over the data. Give `start` or `bounds`."
        )
    return finished(form, *noise.likeliest(*min(found, key=standing), analysis), series, analysis)


def finished(form: Model, record: Record, best: Fit, series: Series, analysis: Analysis) -> Result:
    """Settle the outliers, the errors and the constants to full precision."""
    values = with_origin(series, analysis).values
    for _ in range(3):
        if (again := noise.rescreened(record, values, best.shot.levels, analysis)) is record:
            break
        record, best = noise.likeliest(again, best, analysis)
    exact = replace(record, accuracy=1e-5)
    rung = best.rung if record.longest_delay else 100 * best.rung
    polished = noise.settled(exact, best._replace(rung=rung), record.family, analysis.trials, 6, thorough=True)
    if polished[1].deviance < best.deviance + 0.1 * record.cells:
        record, best = polished
    if record.longest_delay:
        record, best = with_own_past(form, record, best, analysis)
    return summarized(form, constants_for(form, len(series.runs), {}, analysis)[0], record, best, series, analysis)
