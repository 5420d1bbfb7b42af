"""From the cells below a header, or from a DataFrame, to a table of numbers with distinct names."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base import limits
from empdyn.errors import DataError, SettingError
from empdyn.preprocess.cells import with_numbers
from empdyn.preprocess.layout import Layout, kind_of, shown
from empdyn.spec.data import FileSettings

_SUMMARY = re.compile(r"(?:grand |sub)?(?:total|sum|mean|average|median)s?:?", re.IGNORECASE)


def require_within(count: int, limit: int, what: str, source: str) -> None:
    if count > limit:
        raise DataError(f"There are {count:,} {what} in {source}; the limit is {limit:,}. Use a part of the data.")


def from_frame(data: Any, settings: FileSettings, source: str) -> pd.DataFrame:
    """An index becomes a column if it has a name, or holds dates or fractions."""
    try:
        frame = pd.DataFrame(data)
    except ValueError as error:
        raise DataError(f"The data are not a table: {error}.") from None
    require_within(len(frame), limits.MAX_ROWS, "rows", source)
    if frame.index.dtype.kind in "mMf" or isinstance(frame.index, pd.PeriodIndex):
        frame = frame.rename_axis(frame.index.name or "time")
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns]
    table = _finished(frame, names, settings, source)
    units = data.attrs.get("units") if isinstance(data, pd.DataFrame) else None
    table.attrs["units"] = units if isinstance(units, dict) else {}
    return table


def from_cells(
    cells: pd.DataFrame, layout: Layout, settings: FileSettings, source: str, separator: str | None = None
) -> pd.DataFrame:
    """`cells` has its places for column labels, and NaN where it is blank. A workbook has no `separator`."""
    for place in cells.columns[[dtype.kind == "O" for dtype in cells.dtypes]]:
        cells[place] = cells[place].mask(cells[place].astype(str).str.strip() == "")
    cells, notes = _without_footer(cells)
    cells = _without_extra_rows(cells, layout.names, keep_gaps=separator is not None)
    used = [place for place in cells if cells[place].notna().any()]
    if not used:
        raise DataError(f"{source} has no rows of numbers.")
    names = _aligned(layout.names, cells, used[-1], source, separator)
    names, units = (row + [""] * (used[-1] + 1 + len(names) - len(row)) for row in (names, layout.units))
    kept = [place for place, name in enumerate(names) if name or place in used]
    labels = [unicodedata.normalize("NFC", " ".join(names[place].split())) for place in kept]
    table = _finished(cells.reindex(columns=kept), labels, settings, source, separator)
    table.attrs["notes"] += notes
    table.attrs["units"] = {name: units[place] for name, place in zip(table, kept, strict=True) if units[place]}
    return table


def _without_footer(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Without the totals, remarks and empty rows below the data."""
    notes: list[str] = []
    # A spreadsheet may write out a million empty rows.
    for last in np.flatnonzero(cells.notna().any(axis=1))[::-1] + 1:
        row = cells.iloc[last - 1].dropna().map(shown)
        kinds = set(map(kind_of, row))
        # A word that stands in many rows labels a run, whatever it says.
        sums_up = any(_SUMMARY.fullmatch(cell) and (cells[place] == cell).sum() < 2 for place, cell in row.items())
        if not sums_up and ("value" in kinds or "text" not in kinds):
            return cells.iloc[:last], notes[::-1][:5]
        notes.append(f'A line below the data, beginning "{row.iloc[0][:40]}", was left out.')
    return cells.iloc[:0], []


def _without_extra_rows(cells: pd.DataFrame, names: list[str], keep_gaps: bool) -> pd.DataFrame:
    """Without empty rows, and the headers of further files that were joined to the first."""
    named = [(place, name) for place, name in enumerate(names[: cells.shape[1]]) if name]
    if named and all(cells[place].dtype.kind == "O" for place, _ in named):
        matches = [cells[place].astype(str).str.strip() == name for place, name in named]
        cells = cells[~np.all(matches, axis=0)]
    filled = cells.notna()
    empty = ~filled.any(axis=1)
    # A row of bare separators is a row of missing values, if the file leaves other missing values blank too.
    partial = ~empty & ~filled.loc[:, filled.mean() > 0.5].all(axis=1)
    return cells if keep_gaps and partial.any() else cells[~empty]


def _aligned(names: list[str], cells: pd.DataFrame, last: int, source: str, separator: str | None) -> list[str]:
    """The names, if they can belong to these cells."""
    if not names or last < len(names) or separator is None:
        return names
    if last == len(names) and separator in (" ", "\t") and cells[0].astype(str).str.isdecimal().all():
        return ["", *names]  # R writes no name above its row names.
    if any(kind_of(shown(cell)) == "value" for cell in cells[last].dropna().iloc[:20]):
        raise DataError(
            f"Data row {cells[last].notna().argmax() + 1} of {source} has {last + 1} cells under {len(names)} names. "
            "Look for a separator inside a number or a name, or set `header` to false and give `columns`."
        )
    return names


def _finished(
    cells: pd.DataFrame, labels: list[str], settings: FileSettings, source: str, separator: str | None = None
) -> pd.DataFrame:
    require_within(len(labels), limits.MAX_COLUMNS, "columns", source)
    require_within(len(cells), limits.MAX_ROWS, "rows", source)
    if settings.columns is not None and len(settings.columns) != len(labels):
        raise SettingError(f"`columns` has {len(settings.columns)} names, but {source} has {len(labels)} columns.")
    names: dict[str, None] = {}
    notes = []
    for place, label in enumerate(settings.columns or labels, 1):
        name = label or (f"Unnamed: {place}" if any(labels) else f"x{place}")
        while name in names:
            name += f"_{place}"
        if label and name != label:
            notes.append(f'Column {place} repeats the name "{label}", and is called "{name}".')
        names[name] = None
    table = cells.set_axis(list(names), axis=1).set_axis(pd.RangeIndex(1, len(cells) + 1))
    table, assumed = with_numbers(table, settings, separator)
    table.attrs = {"source": source, "notes": notes + assumed}
    return table
