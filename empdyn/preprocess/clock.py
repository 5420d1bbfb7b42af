"""The cells of a time column as numbers in a stated unit, and such numbers as dates again."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from empdyn.base.arrays import Bools, Floats
from empdyn.base.series import Series
from empdyn.errors import DataError, SettingError, suggest
from empdyn.preprocess.dates import holds_dates, holds_durations, to_dates, to_durations
from empdyn.preprocess.selection import numbers_of
from empdyn.spec.data import DataSettings

_YEAR = 365.25 * 86400
SECONDS = {"microsecond": 1e-6, "millisecond": 1e-3, "second": 1.0, "minute": 60.0, "hour": 3600.0, "day": 86400.0}
SECONDS |= {"week": 7 * 86400.0, "month": _YEAR / 12, "quarter": _YEAR / 4, "year": _YEAR}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_SHORT = {"us": "microsecond", "ms": "millisecond", "s": "second", "sec": "second", "min": "minute", "h": "hour"}
_SHORT |= {"hr": "hour", "d": "day", "wk": "week", "yr": "year"}


@dataclass(frozen=True)
class Clock:
    """The time of each row of a table; NaN where it has none."""

    times: Floats
    unit: str | None
    dates: pd.Series | None = None
    remark: str = ""


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def unit_named(word: str) -> str | None:
    word = word.strip("()[] ").casefold()
    return next((_SHORT.get(each, each) for each in (word, word.removesuffix("s")) if each in SECONDS | _SHORT), None)


def _assembled(table: pd.DataFrame, parts: tuple[str, ...], day_first: bool | None) -> pd.Series:
    if dated := [name for name in parts if holds_dates(table[name])]:
        (other,) = set(parts) - set(dated)
        return to_dates(table[dated[0]], day_first) + to_durations(table[other])
    fields = {unit_named(name): table[name] for name in parts}
    if "quarter" in fields:
        fields["month"] = 3 * fields.pop("quarter") - 2
    return pd.to_datetime(pd.DataFrame({"day": 1} | fields), errors="coerce")


def _packed_dates(column: pd.Series) -> pd.Series | None:
    """Dates written as 20240131 or 202401, which are not evenly spaced as numbers."""
    numbers = column.dropna()
    for form, scale in (("%Y%m%d", 10_000), ("%Y%m", 100)):
        if len(numbers) and numbers.between(1700 * scale, 2200 * scale).all() and (numbers % 1 == 0).all():
            dates = pd.to_datetime(numbers.astype(int).astype(str), format=form, errors="coerce")
            return dates.reindex(column.index) if dates.notna().all() else None
    return None


def clock_of(table: pd.DataFrame, parts: tuple[str, ...], settings: DataSettings) -> Clock:
    """The times in the column, or columns, of `parts`."""
    column = table[parts[0]]
    if len(parts) > 1:
        return _from_dates(_assembled(table, parts, settings.day_first), settings.time_unit)
    if holds_dates(column):
        return _from_dates(to_dates(column, settings.day_first), settings.time_unit)
    if holds_durations(column):
        return _from_durations(column, settings.time_unit)
    times = numbers_of(column)
    if (dates := _packed_dates(column)) is not None:
        return _from_dates(dates, settings.time_unit)
    words = words_of(parts[0])
    units = [table.attrs.get("units", {}).get(parts[0], ""), *words[:0:-1], *(word for word in words if len(word) > 1)]
    unit = next(filter(None, map(unit_named, units)), None)
    if words == ["date"] and column.dropna().between(15_000, 55_000).all():
        serial = pd.Timestamp("1899-12-30") + pd.to_timedelta(column, unit="D").dt.round("s")
        return replace(
            _from_dates(serial, settings.time_unit), remark=" The dates were read as a spreadsheet's day numbers."
        )
    if unit and (wanted := unit_named(settings.time_unit or unit)) and wanted != unit:
        raise SettingError(
            f'`time_unit` is {wanted}, but "{parts[0]}" counts {unit}s. To convert it, `derive` a column.'
        )
    return Clock(times, settings.time_unit or unit)


def _unit_for(seconds: Floats, wanted: str | None) -> str:
    if wanted is not None:
        if (unit := unit_named(wanted)) is None:
            raise SettingError(f'Dates cannot be counted in the `time_unit` "{wanted}".{suggest(wanted, SECONDS)}')
        return unit
    steps = np.diff(np.unique(seconds[np.isfinite(seconds)]))
    step = np.median(steps) if len(steps) else 0.0
    return next((unit for unit in ("year", "day", "hour", "minute") if step >= 0.95 * SECONDS[unit]), "second")


def _from_durations(column: pd.Series, wanted: str | None) -> Clock:
    seconds = to_durations(column).dt.total_seconds().to_numpy()
    remark = ""
    if column.dtype.kind != "m":
        if np.nanmax(seconds) < 86400 and (np.diff(unwrapped := np.unwrap(seconds, period=86400)) > 0).all():
            seconds = unwrapped
        if re.fullmatch(r"\d+:\d\d", cell := column.dropna().iloc[0]):
            remark = f' "{cell}" was read as hours and minutes.'
    unit = _unit_for(seconds, wanted)
    return Clock(seconds / SECONDS[unit], unit, remark=remark)


def _from_dates(dates: pd.Series, wanted: str | None) -> Clock:
    seconds = (dates - dates.min()).dt.total_seconds().to_numpy()
    unit, known = _unit_for(seconds, wanted), dates.dropna()
    months = (12 * dates.dt.year + dates.dt.month).to_numpy(float, na_value=np.nan)
    steps = np.diff(np.unique(months[np.isfinite(months)])).astype(int)
    # Months differ in length, but a monthly record is meant to be even. Month ends may fall on working days.
    if len(steps) and len(steps) + 1 == known.nunique() and known.dt.day.max() - known.dt.day.min() <= 6:
        common = np.gcd.reduce(steps)
        unit = unit if wanted else "year" if common % 12 == 0 else "quarter" if common % 3 == 0 else "month"
        if unit in _MONTHS:
            return Clock((months - np.nanmin(months)) / _MONTHS[unit], unit, dates)
    return Clock(seconds / SECONDS[unit], unit, dates)


def within(clock: Clock, settings: DataSettings) -> Bools:
    """The rows inside `time_range`. A year, quarter or month stands for the whole of it."""
    keep = np.ones(len(clock.times), bool)
    for bound, is_last in zip(settings.time_range or (), (False, True), strict=False):
        if bound is None:
            continue
        try:
            if clock.dates is None:
                values, edge = clock.times, float(bound)
                edge += (1e-12 if is_last else -1e-12) * abs(edge)
            else:
                period = pd.Period(bound if isinstance(bound, str) else f"{bound:g}")
                values, edge = clock.dates, period.end_time if is_last else period.start_time
        except ValueError:
            form = "numbers" if clock.dates is None else "dates, such as 2024-01-31"
            raise SettingError(f'`time_range` cannot hold "{bound}": these times are {form}.') from None
        keep &= ~np.asarray(values > edge if is_last else values < edge)
    if settings.time_range and not keep.any():
        shown = pd.Series(clock.times) if clock.dates is None else clock.dates
        raise DataError(f"No row lies within `time_range`: the times run from {shown.min()} to {shown.max()}.")
    return keep


def dates_of(series: Series, times: ArrayLike) -> pd.DatetimeIndex:
    """The dates at `times`, for a series whose file had dates. A monthly record keeps to the calendar."""
    epoch, unit, times = pd.Timestamp(series.epoch), str(series.time_unit), np.asarray(times, float)
    start, seconds = epoch.to_datetime64().astype("M8[us]"), times * SECONDS[unit]
    if unit in _MONTHS and np.allclose(counted := series.times[:1000] * _MONTHS[unit], counted.round(), 0, 1e-6):
        whole, part = np.divmod((times * _MONTHS[unit]).round(6), 1)
        first = start.astype("M8[M]") + whole.astype("m8[M]")
        days = ((first + 1).astype("M8[D]") - first.astype("M8[D]")).astype(float)
        day = days if epoch.is_month_end else np.minimum(epoch.day, days)
        start = first.astype("M8[us]") + (epoch - epoch.normalize()).to_timedelta64()
        seconds = (day - 1 + part * days) * 86400
    return pd.DatetimeIndex(start + (seconds * 1e3).round().astype("m8[ms]"))
