"""Forecasts and scenarios beyond the last row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.checks import check_seeding
from empdyn.base.findings import Finding
from empdyn.base.result import Result, check_result
from empdyn.base.workers import progress
from empdyn.errors import SettingError
from empdyn.preprocess.clock import dates_of
from empdyn.spec.analysis import analysis_from
from empdyn.spec.validation import ForecastSettings, Scenario
from empdyn.validate.bands import bands_of
from empdyn.validate.futures import changed, future_inputs, future_times
from empdyn.validate.record import record_of, starts_from
from empdyn.validate.uncertainty import undetermined

BASELINE = "baseline"


@dataclass(frozen=True, eq=False)
class Forecast:
    """Bands for each scenario, from the last row of each run on."""

    bands: pd.DataFrame
    """The `median`; `lower` to `upper` for the state; `predicted_lower` to `predicted_upper` for a measurement."""
    outcomes: pd.DataFrame
    """By scenario and run: the `status`, the time `reached`, and a `message`."""
    level: float
    paths: int
    findings: tuple[Finding, ...] = ()


def forecast(
    result: Result, horizon: float | None = None, *, seed: int = 0, threads: int | None = None, **settings: Any
) -> Forecast:
    """Forecast a fitted or loaded result `horizon` units of time ahead.

    The settings are the keys under `forecast` in the analysis file. An input may also be a function of time, and
    `inputs` a table. The bands hold the uncertainty of the constants and of the last state, and the process noise.
    They do not hold doubt about the law's form, or about future inputs.
    """
    check_result(result)
    check_seeding(seed, threads)
    scenarios = settings.pop("scenarios", None) or {}
    if not isinstance(scenarios, Mapping) or not all(isinstance(each, Mapping) for each in scenarios.values()):
        raise SettingError(
            '`scenarios` must give the changes of each by name, such as {"low": {"parameters": {"r": 1}}}.'
        )
    # The schema has no place for tables and functions, so inputs go round it, and are checked where they are read.
    given = {BASELINE: settings.pop("inputs", None)} | {name: each.get("inputs") for name, each in scenarios.items()}
    plain = {name: {key: value for key, value in each.items() if key != "inputs"} for name, each in scenarios.items()}
    checked = analysis_from({"forecast": {"horizon": horizon, "scenarios": plain, **settings}}).forecast
    assert checked is not None
    inputs = {str(name): _by_name(each, result.model.time, result.model.inputs) for name, each in given.items()}
    others = {name: each.model_copy(update={"inputs": inputs[name]}) for name, each in checked.scenarios.items()}
    return forecast_of(
        result, checked.model_copy(update={"inputs": inputs[BASELINE], "scenarios": others}), seed, threads
    )


def _by_name(inputs: Any, time: str, names: tuple[str, ...]) -> Mapping[str, Any]:
    if isinstance(inputs, pd.DataFrame):
        table = inputs.set_index(time) if time in inputs else inputs
        wanted = [name for name in table if name in names] or list(table)
        return {name: table[name] if table.index.name == time else table[name].to_numpy() for name in wanted}
    if inputs is None or isinstance(inputs, Mapping):
        return inputs or {}
    if len(names) != 1:
        raise SettingError(f"`inputs` must give the future of the law's inputs by name. They are {list(names)}.")
    return {names[0]: inputs}


def forecast_of(
    result: Result, settings: ForecastSettings, seed: int, threads: int | None, method: str = "heun"
) -> Forecast:
    """Every scenario starts from the baseline's changes, and shares its draws, so that differences are its own."""
    if BASELINE in settings.scenarios:
        raise SettingError(f'"{BASELINE}" is the forecast itself. Give the scenario another name.')
    record, model, series = record_of(result), result.model, result.series
    scenarios, bands, outcomes = {BASELINE: Scenario(), **settings.scenarios}, [], []
    for name, run in progress("Forecasting", [(name, run) for name in scenarios for run in range(len(series.runs))]):
        own, label, last = scenarios[name], series.runs[run], record.series.rows(run).stop - 1
        times, state = future_times(record, run, settings), result.final_state.get(label, record.states[last])
        starts, draws = starts_from(
            result, record, state, result.final_covariance.get(label), settings.paths, [seed, run]
        )
        constants = draws.constants[model.constant_names(label)].set_axis(model.parameters, axis=1)
        starts = changed(pd.DataFrame(starts, columns=model.variables), settings.initial | own.initial, "initial")
        found = record.follow(
            run, last, times, starts, constants=changed(constants, settings.parameters | own.parameters, "parameters"),
            inputs=future_inputs(record, run, {**settings.inputs, **own.inputs}, times),
            noise=True, seed=[seed, run], method=method, threads=threads,
        )  # fmt: skip
        table = bands_of(record.model, found, times, draws.noise[:, None], settings.level, [seed, run, 2])
        surviving = np.tile(np.isfinite(found.values).all(axis=2).mean(axis=0), len(model.states))
        bands.append(pd.DataFrame({"scenario": name, "run": label, **table, "surviving": surviving}))
        outcomes.append((name, label, *record.outcome(found, times)))
    table = pd.concat(bands, ignore_index=True)
    if series.epoch is not None:
        table.insert(3, "date", dates_of(series, table["time"].to_numpy()))
    ends = pd.DataFrame(outcomes, columns=["scenario", "run", "status", "reached", "message"])
    return Forecast(table, ends, settings.level, settings.paths, tuple(_findings(result, settings, table, ends)))


def _findings(result: Result, settings: ForecastSettings, bands: pd.DataFrame, outcomes: pd.DataFrame) -> list[Finding]:
    model, findings = result.model, undetermined(result)
    for each in outcomes[outcomes["status"] != "ok"].drop_duplicates("scenario").itertuples():
        subject = "The forecast" if each.scenario == BASELINE else f'The scenario "{each.scenario}"'
        surviving = bands["surviving"][(bands["scenario"] == each.scenario) & (bands["run"] == each.run)].min()
        advice = (
            "Do not use the law that far." if surviving < 0.5 else "The bands widen to allow for those that diverge."
        )
        message = f"{subject} ends early. {each.message} {advice}"
        findings.append(Finding("forecast", "warning" if surviving < 0.95 else "info", message))
    if held := [name for name in model.inputs if name not in settings.inputs]:
        message = f"The forecast holds {', '.join(held)} at the last value. Give `forecast.inputs` to change that."
        findings.append(Finding("forecast", "info", message))
    outside = [
        state
        for state, (low, high) in model.ranges.items()
        if ((bands["median"][bands["state"] == state] - (low + high) / 2).abs() > 0.6 * (high - low)).any()
    ]
    if outside := [state for state in outside if state not in model.angles]:
        message = f"The forecast takes {', '.join(outside)} beyond the range of the data, where the law is untested."
        findings.append(Finding("forecast", "info", message))
    return findings
