"""Numbers from cells as people type them: decimal commas, thousands marks, units, and words for nothing."""

import re
import unicodedata
from collections.abc import Collection

import pandas as pd

from empdyn.errors import DataError
from empdyn.spec.data import FileSettings

_MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "<na>", "null", "none", "nil", "missing", "nd", "n.d."]
    + ["-", "--", "---", "–", "—", ".", "..", "...", "?", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!"]
    + ["#name?", "#null!"]
)
_PLAIN = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)"
_WITH_UNIT = r"^([$€£¥]?) ?([-+]?[0-9.,' ]*[0-9](?:e[-+]?[0-9]+)?) ?([^0-9 .,:/+-][^0-9]{0,11}[23]?|)$"
_VALUE = re.compile(
    r"[-+−(]?[$€£¥]?(?:\d{1,3}(?:[ ,.'\xa0\u202f]\d{3})+|\d*)(?:[.,]\d+|(?<=\d)\.?)(?:[eEdD][-+−]?\d+)?[-)]?"
    r"(?: ?[%€°]\w?| [^\W\d]{1,4}(?:/\w{1,3})?)?|[-+]?inf(?:inity)?",
    re.IGNORECASE,
)


def _grouped(thousands: str, decimal: str) -> str:
    return rf"[-+]?[1-9][0-9]{{0,2}}(?:[{thousands} '][0-9]{{3}})+(?:[{decimal}][0-9]*)?"


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def is_number(cell: str) -> bool:
    """Whether a cell is a number in any of the spellings that `with_numbers` reads."""
    return _VALUE.fullmatch(cell if cell.isascii() else unicodedata.normalize("NFKC", cell)) is not None


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiub"


def _mostly_numbers(column: pd.Series) -> bool:
    cells = column.dropna().iloc[:1000]
    return len(cells) > 0 and 2 * sum(is_number(str(cell)) for cell in cells) >= len(cells)


def stray_text(column: pd.Series) -> pd.Series:
    """The cells that keep a column of numbers from being read as one. Empty for a column of words."""
    cells = column.dropna().astype(str)
    if not _mostly_numbers(cells):
        return cells.iloc[:0]
    tidy = _tidy(cells)
    stray = _parse(tidy, ".").isna() & _parse(tidy, ",").isna()
    return cells[stray] if stray.any() else cells[tidy.str.contains(",")]


def _tidy(cells: pd.Series) -> pd.Series:
    """One spelling for digits, signs and exponents."""
    if cells.str.contains("[^ -~]").any():
        cells = cells.str.normalize("NFKC").str.replace("[−–]", "-", regex=True).str.replace("’", "'")
    cells = cells.str.lower().str.replace(r"\s+#.*$", "", regex=True)
    cells = cells.str.replace(r"^\(([0-9.,' ]+)\)$", r"-\1", regex=True)
    cells = cells.str.replace(r"^([0-9.,' ]+)-$", r"-\1", regex=True)
    return cells.str.replace(r"^([-+]?[0-9]*\.[0-9]*)d([-+][0-9]+)$", r"\1e\2", regex=True)


def _without_unit(cells: pd.Series) -> tuple[pd.Series, bool]:
    """Drop a unit or currency that is the same in every cell."""
    first = re.match(_WITH_UNIT, cells.iloc[0]) if len(cells) else None
    if first is None or not (first[1] or first[3]):
        return cells, False
    if not (cells.str.startswith(first[1]) & cells.str.endswith(first[3])).all():
        return cells, False
    return cells.str.removeprefix(first[1]).str.removesuffix(first[3]).str.strip(), True


def _parse(cells: pd.Series, decimal: str) -> pd.Series:
    """The numbers under one decimal mark, with NaN for a cell that is none."""
    thousands = "," if decimal == "." else "."
    grouped = cells.str.fullmatch(_grouped(thousands, decimal))
    if grouped.any():
        cells = cells.mask(grouped, cells.str.replace(f"[{thousands} ']", "", regex=True))
    if decimal == ",":
        cells = cells.str.replace(".", "_").str.replace(",", ".")
    return cells.where(cells.str.fullmatch(_PLAIN), "nan").astype(float)


def blanked(column: pd.Series, missing: Collection[str] = ()) -> pd.Series:
    """A column with its text trimmed, and NaN for every spelling of a missing value."""
    if is_numeric(column):
        codes = pd.to_numeric(pd.Series(list(missing), dtype=object), errors="coerce").dropna()
        return column.mask(column.isin(codes)) if len(codes) else column
    text = column[_is_text(column)].astype(str).str.strip()
    text = text.mask(text.str.lower().isin({*_MISSING, *(word.lower() for word in missing)}))
    if len(text) == column.count():
        return text.reindex(column.index)
    mixed = column.astype(object)
    mixed[text.index] = text
    return mixed


def _is_text(column: pd.Series) -> pd.Series:
    return column.map(lambda cell: isinstance(cell, str)).astype(bool) if column.dtype == object else column.notna()


def _readings(cells: pd.Series, marks: str) -> tuple[dict[str, pd.Series], str | None]:
    """The numbers under each decimal mark that reads every cell, and a cell as an example if they share a unit."""
    is_text = _is_text(cells)
    given = pd.to_numeric(cells[~is_text].astype(object), errors="coerce")
    if given.dtype.kind == "c" or given.count() < cells[~is_text].count():
        return {}, None
    text, had_unit = _without_unit(_tidy(cells[is_text].astype(str)))
    parsed = {mark: _parse(text, mark) for mark in marks}
    valid = {
        mark: pd.concat([given.astype(float), each]).reindex(cells.index)
        for mark, each in parsed.items()
        if each.notna().all()
    }
    return valid, cells[is_text].iloc[0] if had_unit else None


def with_numbers(
    table: pd.DataFrame, settings: FileSettings, separator: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Turn every column of text that holds only numbers into numbers. Also gives notes on what was assumed."""
    columns, notes, missing = dict(table.items()), [], settings.missing
    readings: dict[str, dict[str, pd.Series]] = {}
    for name, column in table.items():
        if is_numeric(column) or column.dtype.kind in "mMc" or isinstance(column.dtype, pd.PeriodDtype):
            continue
        # A column of words keeps labels such as "none" and "NA": only its blank cells are missing.
        words = column.astype(str).str.strip().where(column.notna())
        columns[name] = words.mask(words.isin(["", *missing]))
        cells = blanked(column, missing)
        valid, with_unit = _readings(cells, settings.decimal or ".,")
        if name == settings.label_column() and (with_unit or cells.count() < columns[name].count()):
            continue
        if valid:
            readings[name] = valid
            notes += [f'The unit in the cells of "{name}", as in "{with_unit}", was dropped.'] if with_unit else []
        elif _mostly_numbers(cells):
            columns[name] = columns[name].where(cells.notna())
    marks = {mark for valid in readings.values() if len(valid) == 1 for mark in valid}
    for name, valid in readings.items():
        first, *others = valid.values()
        if others and not first.equals(others[0]):
            row = (first != others[0]) & first.notna()
            mark = _settle(name, str(table[name][row].iloc[0]), first, marks, separator, notes)
            first = valid[mark]
        columns[name] = first
    numbers = {name: blanked(column, missing) if is_numeric(column) else column for name, column in columns.items()}
    return pd.DataFrame(numbers, index=table.index), notes


def _settle(name: str, cell: str, by_point: pd.Series, marks: set[str], separator: str | None, notes: list[str]) -> str:
    """The decimal mark of a column in which every mark is followed by three digits, as in 1,234."""
    if len(marks) == 1:
        return next(iter(marks))
    if "," not in cell:
        # Where semicolons suggest a continental file, 987 beside 1.234 is likelier to be a count than not.
        if separator != ";" or not ((by_point % 1 == 0) & (by_point.abs() >= 100)).any():
            return "."
    elif separator in (",", ";"):
        mark = "." if separator == "," else ","
        meaning = "thousands mark" if mark == "." else "decimal mark"
        notes.append(f'The comma in "{cell}" of "{name}" was read as a {meaning}. If it is not, set `decimal`.')
        return mark
    raise DataError(
        f'"{cell}" in the column "{name}" may hold a decimal mark or a thousands mark. Set `decimal` to "." or ",".'
    )
