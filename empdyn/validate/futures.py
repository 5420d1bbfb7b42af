"""What a scenario assumes: the times ahead, the inputs over them, and changes to constants and states."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.arguments import input_signals
from empdyn.base.arrays import Floats
from empdyn.base.checks import numbers
from empdyn.base.ensemble import check_size
from empdyn.base.parser import parse_known
from empdyn.base.program import assemble
from empdyn.base.signals import NO_SIGNALS, Signals, interpolate, joined, on_knots, switched
from empdyn.errors import SettingError, suggest
from empdyn.preprocess.clock import SECONDS, dates_of
from empdyn.spec.validation import ForecastSettings
from empdyn.validate.record import Record

_MOST_DEFAULT_ROWS = 1_000


def future_times(record: Record, run: int, settings: ForecastSettings) -> Floats:
    """The time of the run's last row, and then those of the forecast."""
    model, series = record.model, record.series
    first, last = series.times[record.series.rows(run)][[0, -1]]
    if settings.until is not None and settings.horizon is not None:
        raise SettingError("Give the forecast either `horizon` or `until`, not both.")
    usual = (model.step or 1.0) if model.kind == "map" else series.typical_step
    horizon = settings.horizon or usual * np.clip(round((last - first) / usual / 4), 1, _MOST_DEFAULT_ROWS)
    if settings.until is not None:
        horizon = _moment(record, settings.until) - last
        if horizon <= 0:
            raise SettingError(f"`until` is {settings.until}, which is not after the last row. Give a later time.")
    step = settings.step or usual * np.ceil(horizon / usual / _MOST_DEFAULT_ROWS)
    check_size(settings.paths, horizon / step, model)
    if model.kind == "map":
        if abs(step / usual - round(step / usual)) > 0.2 or min(step, horizon) < 0.8 * usual:
            raise SettingError(
                f"This map moves in steps of {usual:g}. Give a whole number of them as `step` and `horizon`."
            )
        horizon = usual * round(horizon / usual)
    return last + np.append(step * np.arange(max(np.ceil(horizon / step - 0.01), 1)), horizon)


def _moment(record: Record, value: Any) -> float:
    """A number, or a date, as a time of the series."""
    series = record.series
    try:
        return float(value)
    except (TypeError, ValueError):
        date = pd.to_datetime(str(value), errors="coerce", format="ISO8601", utc=True)
    if series.epoch is None or pd.isna(date):
        advice = "Give a number" + (", or a date such as 2030-01-31." if series.epoch else ": the data have no dates.")
        raise SettingError(f'The forecast cannot read "{value}" as a time. {advice}')
    time = 0.0
    # Calendar months differ in length, so the time is approached.
    for _ in range(8):
        time += (date.tz_localize(None) - dates_of(series, [time])[0]).total_seconds() / SECONDS[str(series.time_unit)]
    return time


def future_inputs(record: Record, run: int, given: Mapping[str, Any], times: Floats) -> Signals:
    """The inputs as in the data up to `times[0]`, and as `given` after it. The rest keep their last values."""
    model = record.model
    for name in given:
        if name not in model.inputs:
            raise SettingError(
                f'The forecast gives "{name}", which is no input of the law.{suggest(name, model.inputs)}'
            )
    if not model.inputs:
        return NO_SIGNALS
    past, parts = record.inputs(run), []
    # A map's next row follows from the inputs of its last, which are data.
    switch = times[0] + ((model.step or 1.0) / 2 if model.kind == "map" else 0.0)
    for column, name in enumerate(model.inputs):
        last = float(past.cubics[-1, column, 0])
        ahead = _future_input(record, name, given.get(name, last), last, times)
        before, knots = past.knots < switch, np.append(switch, ahead.knots[ahead.knots > switch])
        cubics = np.concatenate([past.cubics[before, column : column + 1], on_knots(ahead, knots)])
        parts.append(Signals(np.append(past.knots[before], knots), cubics))
    return joined(parts)


def _future_input(record: Record, name: str, value: Any, last: float, times: Floats) -> Signals:
    model, what = record.model, f'The future of "{name}"'
    if isinstance(value, Mapping):
        schedule = dict(sorted({-np.inf: last, **{_moment(record, key): each for key, each in value.items()}}.items()))
        knots, levels = np.array(list(schedule)), numbers(list(schedule.values()), what)
        knots[0] = min([times[0], *knots[1:]]) - (times[-1] - times[0])
        return switched(knots, levels[:, None])
    if isinstance(value, str):
        program = assemble([parse_known(value, [model.time])], [model.time])
        value = lambda time: program.evaluate([[time]])[0, 0]  # noqa: E731
    elif isinstance(value, list | tuple | np.ndarray):
        if len(value) != len(times) - 1:
            raise SettingError(f"{what} has {len(value)} values, and the forecast has {len(times) - 1} new rows.")
        return interpolate(times, np.append(last, numbers(value, what))[:, None])
    every = np.arange(times[0], times[-1] + model.step / 2, model.step) if model.kind == "map" and model.step else times
    return input_signals(replace(model, inputs=(name,)), {name: value}, every)


def changed(table: pd.DataFrame, changes: Mapping[str, float | str], key: str) -> Floats:
    """A table of draws with some columns set to numbers, or to formulas in the columns as they were."""
    values, names = table.to_numpy(float, copy=True), list(table.columns)
    for name, change in changes.items():
        if name not in names:
            raise SettingError(
                f'The forecast\'s `{key}` names "{name}", which the law does not have.{suggest(name, names)}'
            )
        if isinstance(change, str):
            program = assemble([parse_known(change, names)], names)
            values[:, names.index(name)] = program.evaluate(table.to_numpy())[:, 0]
        else:
            values[:, names.index(name)] = change
    return values
