"""Which columns of a table are its time."""

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.preprocess.cells import is_numeric
from empdyn.preprocess.clock import SECONDS, unit_named, words_of
from empdyn.preprocess.dates import holds_dates, holds_durations

_CLEAR = {"t", "time", "times", "timestamp", "date", "datetime"}
_POSSIBLE = {
    *("step", "timestep", "period", "generation", "gen", "iteration", "epoch", "elapsed", "age", "doy", "frame"),
    *("zeit", "temps", "tiempo", "tempo", "tijd", "datum", "fecha", "jahr", "année", "año", "tag", "jour", "día"),
}


def _likeness(column: pd.Series) -> int:
    """2 for a column that is plainly a time, 1 for one that is a time if no other is, and otherwise 0."""
    name = str(column.name)
    if not is_numeric(column):
        named = name.casefold() in _CLEAR
        return 2 * ((named or holds_dates(column) or holds_durations(column)) and column.nunique() > 1)
    words = words_of(name)
    if not words or (len(column) > 1 and not column.max() > column.min()):
        return 0
    units_follow = all(word == "in" or unit_named(word) for word in words[1:])
    # T is more often a temperature, and s, h or d a state.
    if (words[0] in _CLEAR and name[:2].strip() != "T" or words[0].removesuffix("s") in SECONDS) and units_follow:
        return 2
    if {words[0], words[-1]} & (_CLEAR | _POSSIBLE | SECONDS.keys()) or (len(name) > 1 and unit_named(name)):
        values = column.to_numpy(float, na_value=np.nan)
        values = values[np.isfinite(values)]
        steps = np.diff(values)
        rising = len(steps) > 0 and np.mean(steps > 0) > 0.8
        return int((rising and name != "T") or _is_even(steps) or _is_even(np.diff(np.sort(values))))
    return 0


def _is_even(steps: Floats) -> bool:
    return len(steps) > 0 and (usual := np.median(steps)) != 0 and bool(np.mean(np.abs(steps / usual - 1) < 1e-3) > 0.8)


def is_plainly_time(column: pd.Series) -> bool:
    return _likeness(column) == 2


def time_columns(table: pd.DataFrame, among: list[str]) -> list[str]:
    """The columns that are most like a time."""
    likeness = {name: _likeness(table[name]) for name in among}
    most = max([1, *likeness.values()])
    return [name for name in among if likeness[name] == most]


def make_one_time(table: pd.DataFrame, columns: list[str]) -> bool:
    """Whether the columns are parts of one time: a date and a time of day, or a year, a month and so on."""
    orders = (columns, columns[::-1]) if len(columns) == 2 else ()
    if any(holds_dates(table[first]) and holds_durations(table[second]) for first, second in orders):
        return True
    units = {unit_named(name): table[name] for name in columns if is_numeric(table[name])}
    order = ["year", "month", "day", "hour", "minute", "second"]
    if len(units) < max(len(columns), 2) or set(units) not in ({"year", "quarter"}, set(order[: len(units)])):
        return False
    return bool(units["month"].max() <= 12 if "month" in units else units["quarter"].max() <= 4)
