"""Dates, months, quarters and times of day, from text."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from empdyn.errors import DataError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]m)?"
_ZONE = r"(?: ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?))?"
_DAY_AND_MONTH = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)"
_DATE = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|{_DAY_AND_MONTH}|\d\d?[-/ ]{_MONTH}[-/ ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
    rf"(?:(?:t|,? +){_CLOCK}{_ZONE})?"
    rf"|\d{{4}}(?:[-/]| ?m)\d\d?|\d\d?/\d{{4}}|{_MONTH}[-/ ]?\d{{2,4}}|\d{{4}}[- ]{_MONTH}"
    r"|\d{4}[-:/ ]?q[1-4]|q[1-4][-/ ]?\d{4}|\d{4}-?w\d\d",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(_CLOCK, re.IGNORECASE)


def is_moment(cell: str) -> bool:
    """Whether a cell is written like a date or a time of day."""
    return bool(_DATE.fullmatch(cell) or _TIME_OF_DAY.fullmatch(cell))


def _mostly(column: pd.Series, pattern: re.Pattern[str]) -> bool:
    if column.dtype.kind != "O":
        return False
    cells = column.dropna().iloc[:200]
    return len(cells) > 0 and bool(np.mean([bool(pattern.fullmatch(str(cell))) for cell in cells]) > 0.5)


def holds_dates(column: pd.Series) -> bool:
    return column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype) or _mostly(column, _DATE)


def holds_durations(column: pd.Series) -> bool:
    """Whether a column holds times of day, or times elapsed."""
    return column.dtype.kind == "m" or _mostly(column, _TIME_OF_DAY)


def _require_all(parsed: pd.Series, column: pd.Series, what: str) -> pd.Series:
    for row, cell in column[parsed.isna() & column.notna()].iloc[:1].items():
        raise DataError(
            f'"{cell}" in data row {row} of "{column.name}" is not {what} like the others. '
            "Correct it, or list it in `missing`."
        )
    return parsed


def to_durations(column: pd.Series) -> pd.Series:
    """Times of day as time since midnight. Two parts are hours and minutes, unless the second has a fraction."""
    if column.dtype.kind == "m":
        return column
    text = column.str.lower().str.replace(",", ".").str.replace(r"^(\d+:\d\d\.)", r"0:\1", regex=True)
    parts = text.str.extract(r"^(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap])?m?$")
    hours, minutes, seconds = (parts[place].astype(float) for place in range(3))
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * (parts[3] == "p"))
    total = 3600 * hours + 60 * minutes + seconds.fillna(0)
    return _require_all(pd.to_timedelta(total, unit="s").dt.round("us"), column, "a time")


def to_dates(column: pd.Series, day_first: bool | None) -> pd.Series:
    """The dates of a column. A month or quarter is its first day; times with a zone are converted to UTC."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype.kind == "M":
        return column if column.dt.tz is None else _without_zone(column)
    text = column.str.upper().str.replace(r"^Q([1-4])[-/ ]?(\d{4})$", r"\2Q\1", regex=True)
    for quarter in range(1, 5):
        text = text.str.replace(rf"^(\d{{4}})[-:/ ]?Q{quarter}$", rf"\1-{3 * quarter - 2:02}", regex=True)
    text = text.str.replace(r"^(\d{4}) ?M(\d\d?)$", r"\1-\2", regex=True)
    text = text.str.replace(r"^(\d\d?)/(\d{4})$", r"\2-\1", regex=True)
    text = text.str.replace(r"^(\d{4})-?W(\d\d)$", r"\1-W\2-1", regex=True)
    text = _year_first(text, column, day_first)
    for dates in _attempts(text):
        if dates.count() == text.count():
            break
    return _require_all(_without_zone(dates), column, "a date")


def _attempts(text: pd.Series) -> Iterator[pd.Series]:
    for form in ("ISO8601", "%G-W%V-%u", "%b-%y", "%b %y", "%d-%b-%y", "mixed"):
        yield pd.to_datetime(text, format=form, errors="coerce", utc=True)


def _without_zone(dates: pd.Series) -> pd.Series:
    return dates.dt.tz_convert("UTC").dt.tz_localize(None)


def _year_first(text: pd.Series, column: pd.Series, day_first: bool | None) -> pd.Series:
    """Rewrite dates such as 31/01/2024, whose order must be shown by some date or be given."""
    pattern = f"^{_DAY_AND_MONTH}(?:,?( .*))?$"
    written = text.str.fullmatch(rf"{_DAY_AND_MONTH}(?:,? .*)?".replace("(\\", "(?:\\"), na=False)
    if not written.any():
        return text
    parts = text[written].str.extract(pattern)
    first, second, year = (parts[place].astype(int) for place in range(3))
    if day_first is None:
        if (first > 12).any() == (second > 12).any():
            raise DataError(
                f'The dates of "{column.name}", such as "{column[written].iloc[0]}", do not show whether the day or '
                "the month comes first. Set `day_first` to true or false."
            )
        day_first = bool((first > 12).any())
    day, month = (first, second) if day_first else (second, first)
    for cell in column[written][month > 12].iloc[:1]:
        raise DataError(f'"{cell}" in "{column.name}" is not a date when `day_first` is {str(day_first).lower()}.')
    if (year < 100).all():
        # A record is continuous, so the century turns in the widest gap between its years.
        seen = np.unique(year)
        start = seen[(np.argmax(np.diff(seen, append=seen[0] + 100)) + 1) % len(seen)]
        year = (year - start) % 100 + start + (1900 if start >= 50 else 2000)
    rewritten = year.astype(str) + "-" + month.astype(str) + "-" + day.astype(str) + parts[3].fillna("")
    return text.mask(written, rewritten)
