"""Tables in Excel and OpenDocument workbooks."""

import re
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from empdyn.base import limits
from empdyn.errors import DataError, SettingError, suggest
from empdyn.preprocess.layout import COMMENT, HEAD_LINES, find_layout, kind_of, shown, trimmed
from empdyn.preprocess.table import from_cells, require_within
from empdyn.spec.data import FileSettings

_FEWEST_ROWS_OF_A_TABLE = 5


def from_workbook(path: Path, settings: FileSettings) -> pd.DataFrame:
    """The named sheet, or the one that holds a table. A formula gives the value that was saved with it."""
    count, source = HEAD_LINES + (settings.header or 0), path.name
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names if settings.sheet is None else [_named(settings.sheet, book.sheet_names, source)]
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise DataError(f"{source} is empty, damaged or not a workbook: {error}.") from None
    heads = {
        name: [trimmed(list(map(shown, row))) for row in sheet.to_python(skip_empty_area=False, nrows=count)]
        for name, sheet in sheets.items()
    }
    sizes = {name: sum("value" in map(kind_of, row) for row in rows) for name, rows in heads.items()}
    if len(tables := [name for name, size in sizes.items() if size >= _FEWEST_ROWS_OF_A_TABLE]) > 1:
        raise DataError(f"{source} has a table on each of {len(tables)} sheets. Set `sheet`.{suggest('', tables)}")
    name = max(sizes, key=sizes.__getitem__)
    require_within(sheets[name].width, limits.MAX_COLUMNS, "columns", source)
    comments = {line: row for line, row in enumerate(heads[name]) if _is_remark(row)}
    rows = [[] if line in comments else row for line, row in enumerate(heads[name])]
    layout = find_layout(rows, comments, settings.header, source)
    body = [row for row in sheets[name].to_python(skip_empty_area=False)[layout.start :] if not _is_remark(row)]
    cells = pd.DataFrame(body, dtype=object)
    return from_cells(cells.mask(cells == "").infer_objects(), layout, settings, source)


def _is_remark(row: list) -> bool:
    """A comment fills one cell, which tells it from a row that is labelled #1."""
    return bool(row and isinstance(row[0], str) and re.match(COMMENT, row[0]) and all(cell == "" for cell in row[1:]))


def _named(sheet: int | str, names: list[str], source: str) -> str:
    if str(sheet) in names:
        return str(sheet)
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise SettingError(f'No sheet "{sheet}" in {source}.{suggest(str(sheet), names)}')
