"""Text tables, workbooks, Parquet and JSON, as a DataFrame."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from empdyn.base import limits
from empdyn.errors import DataError, SettingError, suggest
from empdyn.preprocess.dates import holds_dates, to_dates
from empdyn.preprocess.delimited import from_text
from empdyn.preprocess.table import from_frame, require_within
from empdyn.spec.analysis import analysis_from
from empdyn.spec.data import FileSettings

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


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
        return from_frame(data, settings, "the data")
    if not isinstance(data, str | PathLike):
        raise DataError(f"The data must be a DataFrame or the path of a file, not {type(data).__name__}.")
    path = Path(data).expanduser()
    try:
        if not path.exists():
            beside = [each.name for each in path.parent.glob("*.*")]
            raise DataError(f'No file "{path}".{suggest(path.name, beside) if beside else ""}')
        if path.is_dir():
            raise DataError(f'"{path}" is a folder. Give the path of a data file.')
        require_within(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes", path.name)
        suffix = path.suffix.lower()
        if suffix in _WORKBOOKS:
            from empdyn.preprocess.workbook import from_workbook

            return from_workbook(path, settings)
        if settings.sheet is not None:
            raise SettingError(f"`sheet` is for workbooks, and {path.name} is not one.")
        if suffix in (".parquet", ".pq"):
            return from_frame(_parquet(path), settings, path.name)
        text = _text(path, settings.encoding)
    except OSError as error:
        raise DataError(f'Cannot read "{path}": {error.strerror or error}.') from None
    if suffix == ".json":
        try:
            return from_frame(pd.DataFrame(json.loads(text)), settings, path.name)
        except (ValueError, TypeError, RecursionError) as error:
            raise DataError(f"{path.name} is not a JSON list of rows, or of columns by name: {error}.") from None
    return from_text(text, settings, path.name)


def _text(path: Path, encoding: str | None) -> str:
    remedy = "Set `encoding`, for example to cp1252 or utf-16, or save the file as UTF-8."
    try:
        text = path.read_text(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        raise DataError(f"{path.name} is not text in the encoding {encoding or 'UTF-8'}. {remedy}") from None
    except LookupError:
        raise SettingError(f'`encoding` cannot be "{encoding}". Try utf-8, cp1252, latin-1 or utf-16.') from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DataError(f"Line {line} of {path.name} holds a null character, so it is not plain text. {remedy}")
    if not text.strip():
        raise DataError(f"{path.name} is empty.")
    return text


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    try:
        require_within(parquet.read_metadata(path).num_rows, limits.MAX_ROWS, "rows", path.name)
        return pd.read_parquet(path)
    except ArrowException as error:
        raise DataError(f"{path.name} is not a readable Parquet file: {error}") from None
