"""The statistics that suites ask for, such as `share exact` or `median seconds`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

_OF_NUMBERS: dict[str, Callable[[pd.Series], float]] = {
    "median": pd.Series.median,
    "mean": pd.Series.mean,
    "min": pd.Series.min,
    "max": pd.Series.max,
    "sum": pd.Series.sum,
    "rms": lambda values: np.sqrt((values**2).mean()),
}
STATISTICS = ("share", "count", *_OF_NUMBERS)
ABSENT = "–"


def checked(measure: str) -> str:
    statistic, _, column = measure.partition(" ")
    if statistic not in STATISTICS or not column:
        raise ValueError(f'"{measure}" must be one of {", ".join(STATISTICS)}, and then a column')
    return measure


def selected(rows: pd.DataFrame, where: Mapping[str, Any]) -> pd.DataFrame:
    """The rows that have the given value, or one of the given values, in each column. A failed case has no
    measures, so it is kept by any test of a column that it lacks."""
    for column, wanted in where.items():
        values = column_of(rows, column)
        allowed = wanted if isinstance(wanted, list) else [wanted]
        allowed = list(map(str, allowed)) if column == "system" else allowed
        rows = rows[values.isin(allowed) | (values.isna() & failed(rows))]
    return rows


def column_of(rows: pd.DataFrame, column: str) -> pd.Series:
    return rows[column] if column in rows else pd.Series(np.nan, rows.index)


def failed(rows: pd.DataFrame) -> pd.Series:
    return column_of(rows, "failure").notna()


def value_of(rows: pd.DataFrame, measure: str) -> float:
    """The measure over the rows; NaN if there is nothing to take it over. A failed case is never true."""
    statistic, _, column = measure.partition(" ")
    values = column_of(rows, column)
    if statistic in _OF_NUMBERS:
        numbers = pd.to_numeric(values, errors="coerce").astype(float).dropna()
        return float(_OF_NUMBERS[statistic](numbers)) if len(numbers) else np.nan
    # A finding is recorded only where it was made.
    counted = values.notna() | failed(rows) | column.startswith("finding_")
    if not counted.any():
        return np.nan
    true = float(values.eq(True).sum())
    return true / (counted.sum() if statistic == "share" else rows["seed"].nunique())


def text_of(rows: pd.DataFrame, measure: str) -> str:
    """The measure as it stands in a table."""
    value, statistic = value_of(rows, measure), measure.partition(" ")[0]
    if np.isnan(value):
        return ABSENT
    if statistic == "count":
        return f"{round(value, 1):g} of {round(len(rows) / rows['seed'].nunique(), 1):g}"
    return percent(value) if statistic == "share" else number_text(value)


def percent(share: float) -> str:
    return f"{round(100 * share, 1):g}%"


def number_text(value: float) -> str:
    """Three significant digits, and more for a number that would be rounded up to 1."""
    if 1e3 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.6g}" if 0.9995 <= value < 1 else f"{value:.3g}"
