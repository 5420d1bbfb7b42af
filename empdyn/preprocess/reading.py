"""Text tables, workbooks, Parquet and JSON, as a DataFrame."""

import json
import re
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base import limits
from empdyn.errors import DataError, SettingError, suggest
from empdyn.preprocess.cells import is_numeric, with_numbers
from empdyn.preprocess.dates import holds_dates, to_dates
from empdyn.preprocess.layout import COMMENT, Layout, find_layout, find_separator, kind_of, split, trimmed
from empdyn.spec.analysis import analysis_from
from empdyn.spec.data import FileSettings

_HEAD = 300
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SUMMARY = re.compile(r"(?:grand |sub)?(?:total|sum|mean|average|median)s?:?", re.IGNORECASE)


def read(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a CSV, TSV, whitespace, Excel, Parquet or JSON table, with numbers as numbers and dates as dates.

    The layout is inferred. Where it is ambiguous, an error names the option that settles it: `sheet`, `encoding`,
    `separator`, `decimal`, `header`, `columns`, `missing` or `day_first`. `attrs["notes"]` says what was left out.
    """
    for option in options.keys() - FileSettings.model_fields.keys():
        raise SettingError(f'`read` has no option "{option}".{suggest(option, FileSettings.model_fields)}')
    settings = analysis_from(options)
    table = load(path, settings)
    for name in table:
        if table[name].dtype.kind == "O" and holds_dates(table[name]):
            table[name] = to_dates(table[name], settings.day_first)
    return table.reset_index(drop=True)


def load(data: Any, settings: FileSettings) -> pd.DataFrame:
    """A file or a DataFrame as a table with distinct names, indexed by data row from 1. Dates may still be text."""
    if isinstance(data, pd.DataFrame | pd.Series | dict):
        return _from_frame(data, settings, "the data")
    if not isinstance(data, str | PathLike):
        raise DataError(f"The data must be a DataFrame or the path of a file, not {type(data).__name__}.")
    path = Path(data).expanduser()
    try:
        if not path.exists():
            beside = [each.name for each in path.parent.glob("*.*")]
            raise DataError(f'No file "{path}".{suggest(path.name, beside) if beside else ""}')
        if path.is_dir():
            raise DataError(f'"{path}" is a folder. Give the path of a data file.')
        _require_within(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes", path.name)
        suffix = path.suffix.lower()
        if suffix in _WORKBOOKS:
            return _from_workbook(path, settings)
        if settings.sheet is not None:
            raise SettingError(f"`sheet` is for workbooks, and {path.name} is not one.")
        if suffix in (".parquet", ".pq"):
            return _from_frame(_parquet(path), settings, path.name)
        text = _text(path, settings.encoding)
    except OSError as error:
        raise DataError(f'Cannot read "{path}": {error.strerror or error}.') from None
    if suffix == ".json":
        try:
            return _from_frame(pd.DataFrame(json.loads(text)), settings, path.name)
        except (ValueError, TypeError, RecursionError) as error:
            raise DataError(f"{path.name} is not a JSON list of rows, or of columns by name: {error}.") from None
    return _from_text(text, settings, path.name)


def _require_within(count: int, limit: int, what: str, source: str) -> None:
    if count > limit:
        raise DataError(f"There are {count:,} {what} in {source}; the limit is {limit:,}. Use a part of the data.")


def _text(path: Path, encoding: str | None) -> str:
    remedy = "Set `encoding`, for example to cp1252 or utf-16, or save the file as UTF-8."
    try:
        text = path.read_text(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        raise DataError(f"{path.name} is not text in the encoding {encoding or 'UTF-8'}. {remedy}") from None
    except LookupError:
        raise SettingError(f'`encoding` cannot be "{encoding}". Try utf-8, cp1252, latin-1 or utf-16.') from None
    if "\0" in text:
        raise DataError(f"{path.name} holds null characters, so it is not plain text. {remedy}")
    if not text.strip():
        raise DataError(f"{path.name} is empty.")
    return text


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    try:
        _require_within(parquet.read_metadata(path).num_rows, limits.MAX_ROWS, "rows", path.name)
        return pd.read_parquet(path)
    except ArrowException as error:
        raise DataError(f"{path.name} is not a readable Parquet file: {error}") from None


def _from_frame(data: Any, settings: FileSettings, source: str) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(data)
    except ValueError as error:
        raise DataError(f"The data are not a table: {error}.") from None
    _require_within(len(frame), limits.MAX_ROWS, "rows", source)
    index = frame.index
    if index.dtype.kind in "mMf" or isinstance(index, pd.PeriodIndex):
        frame = frame.rename_axis(index.name or "time")
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns]
    return _finished(frame, names, settings, source, [])


def _from_text(text: str, settings: FileSettings, source: str) -> pd.DataFrame:
    # Lines are counted, and not rows, so that a file far past the limit is refused before it is parsed.
    _require_within(max(text.count("\n") - _HEAD, 0) and text.count("\n"), limits.MAX_ROWS + _HEAD, "lines", source)
    plain = re.sub(f"(?m)^{COMMENT}.*", "", text) if any(mark in text for mark in ("#", "%", "//", "```")) else text
    if not re.search(r"\d", plain):
        plain = text
    count = plain.count("\n", 0, len(plain) - len(plain.lstrip())) + _HEAD + (settings.header or 0)
    head, written = plain.split("\n", count)[:count], text.split("\n", count)[:count]
    declared = re.fullmatch(r'"?sep=(.)"?', head[0])
    if declared:
        head[0] = written[0] = ""
    separator = find_separator(head, settings.separator or (declared[1] if declared else None), settings.decimal)
    rows = [split(line, separator) for line in head]
    comments = {
        place: split(re.sub(r"^\s*[#%/]+", "", line), separator)
        for place, line in enumerate(written)
        if line != head[place]
    }
    _require_within(max(map(len, rows)), limits.MAX_COLUMNS, "columns", source)
    layout = find_layout(rows, comments, settings.header, source)
    body = "".join(plain.split("\n", layout.start)[layout.start :])
    cells = _cells(body, separator, rows, layout, source, as_text=separator != "," or bool(settings.decimal))
    return _from_cells(cells, layout, settings, source, separator)


def _cells(
    body: str, separator: str, rows: list[list[str]], layout: Layout, source: str, as_text: bool
) -> pd.DataFrame:
    """The cells below the header. Only where a point can be nothing but a decimal mark does pandas read numbers."""
    lines = body.split("\n")
    if separator == " " and '"' not in body:
        widths = np.array([len(line.split()) for line in lines])
        usual = np.bincount(widths[widths > 0], minlength=1).argmax()
        for line in np.flatnonzero((widths > 0) & (widths != usual)):
            if kind_of(lines[line].split()[0]) == "value" and not re.search(r"\s#", lines[line]):
                raise DataError(
                    f"Line {layout.start + line + 1} of {source} has {widths[line]} cells where others have {usual}, "
                    "so its columns are unclear. Write NA for a missing value."
                )
        body = re.sub(r"[ \t]#(?![A-Z]).*", "", body)
    width = max(len(line.split()) if separator == " " else line.count(separator) + 1 for line in lines)
    _require_within(width, limits.MAX_COLUMNS, "columns", source)
    del lines
    try:
        return pd.read_csv(
            StringIO(body),
            sep=r"\s+" if separator == " " else separator,
            names=range(max(width, 1)),
            dtype=str if as_text else None,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            float_precision="round_trip",
            low_memory=False,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise DataError(f"Cannot split {source} into cells; look for a stray quotation mark. {error}") from None


def _from_workbook(path: Path, settings: FileSettings) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if settings.sheet is not None:
                names = [_sheet_name(settings.sheet, names, path.name)]
            sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except CalamineError as error:
        raise DataError(f"{path.name} is empty, damaged or not a workbook: {error}.") from None
    count = _HEAD + (settings.header or 0)
    heads = {name: [trimmed([_shown(cell) for cell in row]) for row in grid[:count]] for name, grid in sheets.items()}
    sizes = {name: sum("value" in map(kind_of, row) for row in rows) for name, rows in heads.items()}
    name = max(sizes, key=sizes.__getitem__)
    if len(tables := [each for each, size in sizes.items() if size >= 5]) > 1:
        raise DataError(f"{path.name} has a table on each of {len(tables)} sheets. Set `sheet`.{suggest('', tables)}")
    rows = [[] if row and re.match(COMMENT, row[0]) else row for row in heads[name]]
    layout = find_layout(
        rows, {line: row for line, row in enumerate(heads[name]) if row != rows[line]}, settings.header, path.name
    )
    body = [row for row in sheets[name][layout.start :] if not re.match(COMMENT, str(row[0]))]
    cells = pd.DataFrame(body, dtype=object)
    return _from_cells(cells.mask(cells == "").infer_objects(), layout, settings, path.name, None)


def _shown(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def _sheet_name(sheet: int | str, names: list[str], source: str) -> str:
    if str(sheet) in names:
        return str(sheet)
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise SettingError(f'No sheet "{sheet}" in {source}.{suggest(str(sheet), names)}')


def _from_cells(
    cells: pd.DataFrame, layout: Layout, settings: FileSettings, source: str, separator: str | None
) -> pd.DataFrame:
    names, notes = list(layout.names), []
    for place in cells:
        if not is_numeric(cells[place]) and cells[place].dtype.kind == "O":
            cells[place] = cells[place].mask(cells[place].astype(str).str.strip() == "")
    last = len(cells)
    for last in range(len(cells), 0, -1):
        row = [_shown(cell) for cell in cells.iloc[last - 1].dropna()]
        kinds = list(map(kind_of, row))
        if row and not _SUMMARY.fullmatch(row[0]) and ("value" in kinds or "text" not in kinds):
            break
        notes += [f'A line below the data, beginning "{row[0][:40]}", was left out.'] if row else []
    cells = cells.iloc[:last]
    if names:
        cells = cells[~(cells.iloc[:, : len(names)] == pd.Series(names).iloc[: cells.shape[1]]).all(axis=1)]
    filled = cells.notna()
    used = [place for place in cells if filled[place].any()]
    if not used:
        raise DataError(f"{source} has no rows of numbers.")
    if names and used[-1] >= len(names):
        if used[-1] == len(names) and cells[0].astype(str).str.isdecimal().all() and separator in (" ", "\t"):
            names.insert(0, "")  # R writes no name above its row names.
        elif any(kind_of(_shown(cell)) == "value" for cell in cells[used[-1]].dropna().iloc[:20]) and separator:
            raise DataError(
                f"Data row {filled[used[-1]].argmax() + 1} of {source} has {used[-1] + 1} cells under {len(names)} "
                "names. Look for a separator inside a number or a name, or set `header` to false and give `columns`."
            )
    # An empty row is a row of missing values only in a file that leaves other missing values blank.
    complete = filled.loc[:, [place for place in used if filled[place].mean() > 0.5]].all(axis=1)
    empty = ~filled.any(axis=1)
    if separator is None or (complete | empty).all():
        cells = cells[~empty]
    kept = [place for place in range(max(used[-1] + 1, len(names))) if place in used or any(names[place : place + 1])]
    labels = [" ".join(names[place].split()) if place < len(names) else "" for place in kept]
    table = _finished(cells.reindex(columns=kept), labels, settings, source, notes, separator)
    units = (layout.units + [""] * (kept[-1] + 1))[: kept[-1] + 1]
    table.attrs["units"] = {name: units[place] for name, place in zip(table, kept, strict=True) if units[place]}
    return table


def _finished(
    cells: pd.DataFrame,
    labels: list[str],
    settings: FileSettings,
    source: str,
    notes: list[str],
    separator: str | None = None,
) -> pd.DataFrame:
    _require_within(len(labels), limits.MAX_COLUMNS, "columns", source)
    _require_within(len(cells), limits.MAX_ROWS, "rows", source)
    if settings.columns is not None and len(settings.columns) != len(labels):
        raise SettingError(f"`columns` has {len(settings.columns)} names, but {source} has {len(labels)} columns.")
    names: dict[str, None] = {}
    for place, label in enumerate(settings.columns or labels, 1):
        name = label or (f"Unnamed: {place}" if any(labels) else f"x{place}")
        while name in names:
            name += f"_{place}"
        if label and name != label:
            notes.append(f'Column {place} repeats the name "{label}", and is called "{name}".')
        names[name] = None
    inherited = cells.attrs
    table = cells.set_axis(list(names), axis=1).set_axis(pd.RangeIndex(1, len(cells) + 1))
    table, assumed = with_numbers(table, settings.decimal, settings.missing, separator)
    table.attrs = {"source": source, "notes": notes + assumed, "units": inherited.get("units", {})}
    return table
