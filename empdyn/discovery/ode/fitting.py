"""Fit a law of known form to the trajectory."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from empdyn.base.arrays import floats
from empdyn.base.expression import Node, names, variable, walk, with_numbers
from empdyn.base.model import Model, run_constant
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.discovery.magnitudes import magnitudes
from empdyn.discovery.ode import noise, outliers
from empdyn.discovery.ode.record import Fit, Record
from empdyn.discovery.ode.response import Quadrature, smoothed_rate
from empdyn.discovery.ode.shooting import Constants
from empdyn.discovery.ode.smoother import smooth
from empdyn.discovery.ode.summary import summarized
from empdyn.discovery.specified import specify, with_states
from empdyn.discovery.starts import drawn_starts, limits_of, regressed_starts, size_of
from empdyn.errors import DataError, FitError, SettingError
from empdyn.spec.analysis import Analysis

_MOST_DRAWS, _FEWEST_DRAWS, _AGREEING = 150, 20, 4
_DELAY_ROOM = 1.25

Start = Mapping[str, float]


def fit(series: Series, analysis: Analysis) -> Result:
    """Fit the analysis's equations."""
    given = specify(series, analysis)
    return fit_form(form_of(series, analysis, given.laws, given.by_run), series, analysis)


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
    refitted = fit_form(form_of(series, analysis, model.laws, model.by_run), series, analysis, start if warm else None)
    return replace(refitted, analysis=result.analysis)


def form_of(series: Series, analysis: Analysis, laws: Mapping[str, Node], by_run: Sequence[str] = ()) -> Model:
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


def constants_for(form: Model, runs: int, start: Start, analysis: Analysis) -> tuple[list[str], Constants]:
    """The constants' names, one for each run where they vary by run, and their starting values and bounds."""
    keys = [form.constant_names(form.runs[run] if form.by_run else None) for run in range(runs)]
    owners = {key[k]: name for k, name in enumerate(form.parameters) for key in keys}
    listed, (low, high) = list(owners), limits_of(list(owners.values()), analysis)
    elsewhere = {
        name: value
        for key, value in start.items()
        for name in form.by_run
        if key.startswith(run_constant(name, "")[:-1])
    }
    values = np.array([start.get(key, start.get(name, elsewhere.get(name, 1.0))) for key, name in owners.items()])
    place = {key: index for index, key in enumerate(listed)}
    places = np.array([[place[each] for each in key] for key in keys], np.int64).reshape(runs, len(form.parameters))
    return listed, Constants(floats(np.clip(values, low, high)), places, floats(low), floats(high))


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
    noise.check_family(series, analysis)
    whole = with_origin(series, analysis)
    free = [name for name in form.parameters if name not in analysis.fixed]
    if (cells := int(np.isfinite(series.values).sum())) <= len(free) + len(form.variables) - len(analysis.initial):
        raise DataError(
            f"{cells} measurements cannot determine {len(free)} constants and the initial state. Give more rows."
        )
    kept = outliers.screened(whole, analysis)
    record = Record(kept, smooth(kept), form.order, initial=analysis.initial)
    found = [_tried(form, record, analysis, start)] if start else []
    if not found or found[0][1].deviance == math.inf:
        # Delays are compared on the same rows: those that have their past in the record at the longest of them.
        longest = max((value for each in _delay_starts(form, record, analysis) for value in each.values()), default=0.0)
        longest = max([_DELAY_ROOM * longest, *(node.value for node in _delays(form))])
        found = _from_scratch(form, replace(record, longest_delay=longest), analysis)
    for _ in range(3 if any(node.name for node in _delays(form)) and found else 0):
        leader = min(found, key=_standing)[1].constants
        keys = constants_for(form, len(series.runs), {}, analysis)[0]
        found = [
            _tried(form, record, analysis, dict(start or {}) | dict(zip(keys, leader.values.tolist(), strict=True)))
        ]
    record, best = min(found, key=_standing, default=(record, None))
    if best is None or best.deviance == math.inf:
        raise FitError(
            "No constants were found with which the equations can be followed over the data. Give `start` or `bounds`."
        )
    return finished(form, *noise.likeliest(record, best, analysis), series, analysis)


def finished(form: Model, record: Record, best: Fit, series: Series, analysis: Analysis) -> Result:
    """Settle the outliers, the errors and the constants to full precision."""
    values = with_origin(series, analysis).values
    for _ in range(3):
        if (again := outliers.rescreened(record, values, best.shot.levels, analysis)) is record:
            break
        record, best = noise.likeliest(again, best, analysis)
    exact = replace(record, accuracy=1e-5)
    rung = best.rung if record.longest_delay else 100 * best.rung
    polished = noise.settled(exact, best._replace(rung=rung), record.family, analysis.trials, 6, thorough=True)
    if polished[1].deviance < best.deviance + 0.1 * record.cells:
        record, best = polished
    return summarized(form, constants_for(form, len(series.runs), {}, analysis)[0], record, best, series, analysis)


def _standing(found: tuple[Record, Fit]) -> float:
    return found[1].deviance


def _delays(form: Model) -> list[Node]:
    return [node.args[1] for law in form.laws.values() for node in walk(law) if node.op == "lag"]


def _tried(form: Model, record: Record, analysis: Analysis, start: Start) -> tuple[Record, Fit]:
    """Fit from one start. Unobserved states first follow the law from their starting values."""
    series = record.series
    listed, constants = constants_for(form, len(series.runs), start, analysis)
    if delays := _delays(form):
        for key, place in zip(listed, range(len(listed)), strict=True):
            if any(key in (node.name, *(run_constant(node.name, run) for run in form.runs)) for node in delays):
                constants.lower[place] = max(constants.lower[place], constants.values[place] / _DELAY_ROOM)
                constants.upper[place] = min(constants.upper[place], _DELAY_ROOM * constants.values[place])
        longest = max(
            constants.upper[constants.places[:, form.parameters.index(node.name)]].max() if node.name else node.value
            for node in delays
        )
        record = replace(record, longest_delay=max(float(longest), record.longest_delay, 1e-300))
        if record.cells <= len(listed) + len(form.variables):
            raise DataError(f"A delay of {longest:g} leaves too few rows that have their past in the record.")
    if np.isnan(record.path).any():
        record = _with_hidden(form, record, constants, start)
    return record, record.fit(form.program, constants)


def _with_hidden(form: Model, record: Record, constants: Constants, start: Start) -> Record:
    """The record with a path for its unobserved states, which the law gives when driven by the observed ones."""
    for name in (node.args[0].name for law in form.laws.values() for node in walk(law) if node.op == "lag"):
        if name in form.states and np.isnan(record.path[0, form.states.index(name)]):
            raise SettingError(
                f'The past of "{name}" is not known, as it is unobserved. Only a measured column can lag.'
            )
    first = np.array([(start | dict(record.initial)).get(name, 0.0) for name in form.variables])
    near, firsts = record.path.copy(), record.series.edges[:-1]
    near[firsts] = np.where(np.isnan(near[firsts]), first, near[firsts])
    sizes = np.where(first != 0, np.abs(first), np.nanmean(np.abs(record.path)))
    driven = replace(record, levels=np.where(np.isnan(record.path), sizes, record.path))
    levels = driven.fit(form.program, constants, near=near, iterations=0).shot.levels
    levels = np.where(np.isnan(record.path), levels, record.path)
    return replace(record, levels=levels) if np.isfinite(levels).all() and levels.any(axis=0).all() else driven


def _from_scratch(form: Model, record: Record, analysis: Analysis) -> list[tuple[Record, Fit]]:
    """Fits from the regression on the smoother's rates, and then from drawn starts until several agree."""
    found = []
    if not np.isnan(record.path).any():
        found = [_tried(form, record, analysis, start) for start in _regressed(form, record, analysis)]
        leader = min(found, key=_standing, default=None)
        if (
            leader
            and leader[1].deviance < math.inf
            and not noise.misfitting(leader[0], leader[0].residuals(leader[1].shot.levels))
        ):
            return found
    affordable = max(min(_MOST_DRAWS, 60_000 // len(record.series)), 3)
    for count, start in enumerate(islice(_drawn(form, record, analysis), affordable), 1):
        found = sorted([*found, _tried(form, record, analysis, start)], key=_standing)[:_AGREEING]
        agree = len(found) == _AGREEING and _standing(found[-1]) - _standing(found[0]) < 1
        if agree and count >= _FEWEST_DRAWS:
            break
    return found


def _delay_starts(form: Model, record: Record, analysis: Analysis) -> list[dict[str, float]]:
    """Values to try for the delays that are unknown. One empty choice where there are none."""
    given = analysis.start | analysis.fixed
    unknown = list(dict.fromkeys(node.name for node in _delays(form) if node.name))
    if all(name in given for name in unknown):
        return [{name: given[name] for name in unknown}]
    low, high = limits_of(unknown, analysis)
    shortest, longest = delay_range(record)
    high = np.where(high < np.inf, high, np.maximum(longest, 2 * low))
    grid = np.geomspace(np.where(low > 0, low, np.minimum(shortest, high / 2)), high, 26)[1:-1]
    return [{name: given.get(name, value) for name, value in zip(unknown, row.tolist(), strict=True)} for row in grid]


def delay_range(record: Record) -> tuple[float, float]:
    """Up to a quarter of the longest run. At a delay shorter than the smoother's span, the past would show the present."""
    series = record.series
    longest = max(float(np.ptp(series.times[part])) for part in series.slices()) / 4
    return min(max(1.5 * record.guide.span, 1) * series.typical_step, longest / 2), longest


def _regressed(form: Model, record: Record, analysis: Analysis) -> list[Start]:
    grid, starts = Quadrature(record), []
    rates = np.hstack([record.guide.rates, record.guide.accelerations][: record.order])
    points = grid.between(record.path, rates)
    targets = np.column_stack([smoothed_rate(grid, column)[0] for column in range(len(form.states))])
    for delays in _delay_starts(form, record, analysis):
        laws = {state: with_numbers(law, delays) for state, law in form.laws.items()}
        leaves = [variable(name) for name in (*form.variables, form.time, *form.inputs)]
        leaves += dict.fromkeys(node for law in laws.values() for node in walk(law) if node.op == "lag")
        if not names(laws.values(), "par"):
            starts.append(delays)
            continue
        found = regressed_starts(laws, leaves, grid.table(leaves, points), targets, analysis, keep=1 if delays else 4)
        starts += [each | delays for each in found]
    return list(starts)


def _drawn(form: Model, record: Record, analysis: Analysis) -> Iterator[Start]:
    series, guide = record.series, record.guide
    rates = guide.accelerations if record.order == 2 else guide.rates
    sizes = {
        name: size_of(column)
        for name, column in zip(form.variables, record.path.T, strict=True)
        if np.isfinite(column).all()
    }
    seen = [state for state in form.states if state in sizes]
    targets = {state: size_of(rates[:, form.states.index(state)]) for state in seen}
    pace = float(np.mean([targets[state] / sizes[state] for state in seen]))
    sizes |= {
        name: abs(value)
        for name, value in (analysis.start | analysis.initial).items()
        if value and name in form.states and name not in sizes
    }
    targets = {state: targets.get(state, pace * sizes.get(state, 1.0)) for state in form.states}
    sizes |= {form.time: size_of(series.times)} | dict(
        zip(series.inputs, map(size_of, series.input_values.T), strict=True)
    )
    usual = magnitudes({state: with_numbers(law, analysis.fixed) for state, law in form.laws.items()}, sizes, targets)
    hidden = {state: usual.get(state, sizes.get(state, 1.0)) for state in form.states if state not in seen}
    delays = _delay_starts(form, record, analysis)
    draws = drawn_starts({name: usual.get(name, 1.0) for name in form.parameters} | hidden, analysis)
    for count, draw in enumerate(draws):
        yield draw | delays[(7 * count) % len(delays)]
