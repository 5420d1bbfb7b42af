"""The arguments of a simulation, checked and turned into arrays."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats, floats
from empdyn.base.checks import numbers
from empdyn.base.model import Model
from empdyn.base.past import delays_of
from empdyn.base.signals import NO_SIGNALS, Signals, interpolate, is_stepwise, joined, switched
from empdyn.errors import SettingError, suggest

_SAMPLES_OF_A_FUNCTION = 4_000


def increasing_times(times: Any, what: str = "`times`") -> Floats:
    grid = numbers(times, what)
    if grid.ndim != 1:
        raise SettingError(f"{what} must list the times, such as numpy.linspace(0, 10, 101), not {str(times)[:60]}.")
    if (back := np.flatnonzero(np.diff(grid) <= 0)).size:
        raise SettingError(f"{what} must increase, but {grid[back[0]]:g} is followed by {grid[back[0] + 1]:g}.")
    return floats(grid)


def starting_states(model: Model, initial: Any, paths: int | None) -> Floats:
    """[path, variable]."""
    names = model.variables
    if isinstance(initial, pd.Series) and pd.api.types.is_integer_dtype(initial.index):
        initial = initial.to_numpy()
    if isinstance(initial, Mapping | pd.Series | pd.DataFrame):
        for name in names:
            if name not in initial:
                role = "" if name in model.states else " (a velocity)"
                raise SettingError(f'`initial` has no value for "{name}"{role}. It needs {", ".join(names)}.')
        columns = [np.ravel(numbers(initial[name], f'`initial` for "{name}"')) for name in names]
        if len({len(column) for column in columns} - {1}) > 1:
            raise SettingError("`initial` gives its variables different numbers of values. Give one, or one a path.")
        starts = np.column_stack(np.broadcast_arrays(*columns))
    else:
        starts = np.atleast_2d(numbers(initial, "`initial`"))
    if starts.ndim != 2 or starts.shape[1] != len(names):
        hint = " Earlier values go in `history`." if model.program.lags else ""
        raise SettingError(f"`initial` has {starts.shape[-1]} values, and needs one for each of {list(names)}.{hint}")
    if paths is None and len(starts) > 1 and model.program.lags:
        raise SettingError(f"`initial` has {len(starts)} rows. Give earlier values as `history`, or set `paths`.")
    if paths is not None and len(starts) not in (1, paths):
        raise SettingError(f"`initial` has {len(starts)} rows, but `paths` is {paths}. Give one row, or one a path.")
    return np.broadcast_to(starts, (paths or len(starts), len(names)))


def input_signals(model: Model, inputs: Any, times: Floats) -> Signals:
    """The model's inputs over `times`."""
    if not model.inputs:
        return NO_SIGNALS
    if inputs is None:
        example = f'{{"{model.inputs[0]}": 1.0}}'
        raise SettingError(f"The law is driven by {', '.join(model.inputs)}. Give `inputs`, such as {example}.")
    parts = []
    for name, (clock, value) in _columns(inputs, model.inputs, model.time, "inputs").items():
        what = f'`inputs` for "{name}"'
        if clock is not None and len(clock) > 1:
            slack = 1.5 * np.diff(clock).max()
            if times[0] < clock[0] - slack or times[-1] > clock[-1] + slack:
                raise SettingError(
                    f"{what} covers {clock[0]:g} to {clock[-1]:g}, and `times` covers {times[0]:g} to {times[-1]:g}. "
                    "Give its values over all of that span."
                )
        parts.append(_signal(value, times if clock is None else clock, what, smooth=model.kind != "map"))
    return joined(parts)


def past_signals(model: Model, history: Any, start: float, state: Floats, constants: Floats) -> Signals | None:
    """The variables before `start`. One that `history` leaves out stood still at its value in `state`."""
    delays = delays_of(model, constants)
    if history is None or not delays.size:
        return None
    lagged = {lag.args[0].name for lag in (*model.program.lags, *model.noise_program.lags)}
    by_name = isinstance(history, Mapping | pd.DataFrame)
    names = [name for name in model.variables if name in lagged] if by_name else model.states
    given, is_map, reach = _columns(history, names, model.time, "history"), model.kind == "map", float(delays.max())
    step, parts = model.step or 1.0, []
    for name, now in zip(model.variables, state, strict=True):
        (clock, value), what = given.get(name, (None, now)), f'`history` for "{name}"'
        if clock is None and not callable(value) and np.ndim(value):
            value = numbers(value, what)
            if is_map:
                # The rows may run up to the start itself, or stop just before it.
                value = value[:-1] if len(value) > reach and value[-1] == now else value
                clock = start - step * np.arange(len(value), 0, -1)
            else:
                clock = np.linspace(start - reach, start, len(value))
        elif clock is None:
            clock = start - (step * np.arange(round(reach), -1, -1) if is_map else np.array([reach or 1.0, 0.0]))
        elif clock[0] > start:
            raise SettingError(f"{what} begins at {clock[0]:g}, after the start at {start:g}. Give earlier values.")
        elif clock[-1] < start:
            clock, value = np.append(clock, start), np.append(value, now)
        parts.append(_signal(value, clock, what, smooth=not is_map))
    return joined(parts)


def _columns(given: Any, names: Sequence[str], time: str, argument: str) -> dict[str, tuple[Floats | None, Any]]:
    """For each name, its own times if it has any, and its values."""
    if isinstance(given, pd.Series) and names and names[0] in given.index:
        given = given.to_dict()
    if callable(given):
        function = given
        given = {name: (lambda t, j=j, name=name: _entry(function(t), j, name)) for j, name in enumerate(names)}
    elif not isinstance(given, Mapping | pd.DataFrame):
        if len(names) == 1 and (isinstance(given, pd.Series) or numbers(given, f"`{argument}`", True).ndim < 2):
            given = {names[0]: given}
        elif (table := numbers(given, f"`{argument}`", True)).shape[-1:] == (len(names),):
            given = dict(zip(names, table.T, strict=True))
        else:
            raise SettingError(f"`{argument}` must have a column for each of {list(names)}. Give them by name.")
    columns = {}
    for name in names:
        if name not in given:
            raise SettingError(f'`{argument}` has nothing for "{name}".{suggest(name, list(given))}')
        value, clock = given[name], given[time] if time in given else None  # noqa: SIM401
        if (
            clock is None
            and isinstance(value, pd.Series)
            and (value.index.name == time or value.index.dtype.kind == "f")
        ):
            clock = value.index
        timed = clock is not None and not callable(value) and np.ndim(value) > 0
        columns[name] = (increasing_times(clock, f"The time of `{argument}`") if timed else None, value)
    return columns


def _entry(value: Any, column: int, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else np.ravel(value)[column % np.size(value)]


def _signal(value: Any, times: Floats, what: str, smooth: bool) -> Signals:
    if callable(value):
        times, value = _sampled(value, times, what) if smooth else (times, [value(time) for time in times])
    column = numbers(value, what, missing=True)
    if column.size == 1:
        return switched(times[:1], column.reshape(1, 1))
    if column.shape != times.shape:
        raise SettingError(f"{what} has {column.size} values for {len(times)} times. Give one for each time.")
    return interpolate(times, column[:, None])


def _sampled(function: Callable[[float], Any], times: Floats, what: str) -> tuple[Floats, Floats]:
    """A function on a grid fine enough to stand for it, with the moment of each switch found by bisection."""
    parts = max(4, _SAMPLES_OF_A_FUNCTION // len(times))
    grid = np.unique(np.interp(np.arange((len(times) - 1) * parts + 1) / parts, np.arange(len(times)), times))
    values = numbers([function(time) for time in grid], what).ravel()
    if is_stepwise(values) and len(values) == len(grid):
        for row in np.flatnonzero(np.diff(values)):
            low = grid[row]
            for _ in range(30):
                middle = (low + grid[row + 1]) / 2
                if function(middle) == values[row + 1]:
                    grid[row + 1] = middle
                else:
                    low = middle
    return grid, values
