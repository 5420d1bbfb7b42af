"""Where the table is in a file: its separator, its header, and its first row of data."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from empdyn.errors import DataError, SettingError
from empdyn.preprocess.cells import is_missing, is_number
from empdyn.preprocess.dates import is_moment

Rows = list[list[str]]
HEAD_LINES = 300
COMMENT = r"[ \t]*\"?(?:#(?!(?:N/?A|DIV/0|VALUE|REF|NUM|NAME|NULL)\b)|%|//|```)"
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/%°].*|[kcmµμun]?(?:s|m|g|l|L|V|A|W|Pa|Hz|mol|M)|h|d|K|-|rad|deg|ppm|sec|min|hrs?|yrs?|units?"
    r"|(?:second|minute|hour|day|week|month|year|count|thousand|million)s?"
)


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """The header's cells; empty where there is none."""
    start: int
    """The number of lines above the data."""
    units: list[str]
    """The cells of a row of units between the header and the data."""


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Literal["missing", "value", "text"]:
    return "missing" if is_missing(cell) else "value" if is_number(cell) or is_moment(cell) else "text"


def split(line: str, separator: str) -> list[str]:
    """The trimmed cells of one line, without empty ones at its end."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        cells = [line]
    return trimmed(cells)


def shown(cell: object) -> str:
    """A cell as a spreadsheet shows it."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_separator(lines: list[str], given: str | None, decimal: str | None) -> str:
    """The separator under which the lines look most like a table of values. A space stands for any white space."""
    if given is not None:
        separator = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " "}.get(given, given)
        if len(separator) != 1 or separator in '"\r\n' or not separator.isascii():
            raise SettingError(f'`separator` cannot be "{given}". Give one character, `tab` or `space`.')
        return separator
    lines = [line for line in lines if line.strip()]
    sample = lines[:10] + lines[10:][-30:]
    scores = {separator: _tidiness(sample, separator) for separator in "\t;,| "}
    if decimal == "," and not any('"' in line for line in sample):
        del scores[","]
    return max(scores, key=scores.__getitem__)


def _tidiness(lines: list[str], separator: str) -> float:
    """How far the cells with digits are values, from -1 to 1, and 1 more for a header that is as wide."""
    rows = [split(line, separator) for line in lines]
    with_digits = [[cell for cell in row if any(map(str.isdigit, cell))] for row in rows]
    widths = [len(row) for row, cells in zip(rows, with_digits, strict=True) if cells]
    divided = [len(row) > 1 or line.endswith(separator) for line, row in zip(lines, rows, strict=True)]
    if 2 * sum(each for each, cells in zip(divided, with_digits, strict=True) if cells) <= len(widths):
        return -2.0
    kinds = Counter(kind_of(cell) for cells in with_digits for cell in cells)
    width = Counter(widths).most_common(1)[0][0]
    has_header = any(len(row) >= width and all(kind_of(cell) != "value" for cell in row) for row in rows)
    return (kinds["value"] - kinds["text"]) / kinds.total() + has_header


def find_layout(rows: Rows, comments: dict[int, list[str]], header: int | None, source: str) -> Layout:
    """Find the header and the data among the first lines. A comment line is an empty row, and is in `comments`."""
    if header:
        if header > len(rows) or not (names := rows[header - 1] or comments.get(header - 1)):
            raise SettingError(f"`header` is {header}, but that line of {source} is empty.")
        below = rows[header] if header < len(rows) else []
        has_units = _is_units(below)
        return Layout(names, header + has_units, below if has_units else [])
    kinds = [[kind_of(cell) for cell in row] for row in rows]
    body = [row for row in kinds if "value" in row]
    if not body:
        raise DataError(f"{source} has no rows of numbers.")
    body = body[len(body) // 3 :]
    tallies = [Counter(row[place] for row in body if place < len(row)) for place in range(max(map(len, body)))]
    numeric = [place for place, tally in enumerate(tallies) if tally["value"] > tally["text"]]
    start = _first_data_line(rows, numeric, len(tallies))
    above = [
        line for line in range(start) if "text" in kinds[line] and 2 * sum(map(bool, rows[line])) > min(len(numeric), 2)
    ]
    if header is False:
        return Layout([], start, [])
    if not above:
        return _without_plain_header(rows, comments, start, len(tallies), source)
    line = _header_line(rows, above[-4:])
    between = [later for later in range(line + 1, start) if rows[later]]
    labels = [later for later in between if "text" in kinds[later] and "value" not in kinds[later]]
    first = min([start, *(later for later in between if later not in labels)])
    return Layout(rows[line], first, rows[labels[0]] if labels else [])


def _first_data_line(rows: Rows, numeric: list[int], width: int) -> int:
    """The first line with values, and no names, in the columns that hold values further down."""
    # Export details, such as "Rate,100", come in pairs: above a wider header they are not data.
    wide = next((line for line, row in enumerate(rows) if sum(map(bool, row)) >= min(width, 3)), 0)
    top = 0 if "value" in map(kind_of, rows[wide]) else wide

    def holds_data(row: list[str]) -> bool:
        cells = [row[place] for place in numeric if place < len(row)]
        # A word beside a decimal number is a slip in the data, to be reported, and not a name.
        names = [cell for cell in cells if kind_of(cell) == "text" and not re.search(r"(?<!\w)\d+[.,]\d+$", cell)]
        return "value" in map(kind_of, cells) and not names

    lines = range(top, len(rows))
    start = next((line for line in lines if holds_data(rows[line])), None)
    if start is None:
        return next(line for line, row in enumerate(rows) if "value" in map(kind_of, row))
    while start > top and len(rows[start - 1]) > 1 and set(map(kind_of, rows[start - 1])) == {"missing"}:
        start -= 1
    return start


def _header_line(rows: Rows, lines: list[int]) -> int:
    """The line that names the most columns: a row of groups repeats itself, and a row of units comes last."""
    filled = {line: [cell for cell in rows[line] if cell] for line in lines}
    if len(lines) > 1 and _is_units(rows[lines[-1]]) and len(filled[lines[-2]]) >= len(filled[lines[-1]]):
        lines = lines[:-1]
    return max(
        reversed(lines),
        key=lambda line: len({cell for cell in filled[line] if kind_of(cell) != "value"}) + len(filled[line]) / 2,
    )


def _is_units(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    if not cells or any(kind_of(cell) == "value" for cell in cells):
        return False
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) >= len(cells)


def _without_plain_header(rows: Rows, comments: dict[int, list[str]], start: int, width: int, source: str) -> Layout:
    """The names may stand behind a comment mark, or be the numbers that pandas gives to unnamed columns."""
    for line in sorted((line for line in comments if line < start), reverse=True)[:2]:
        cells = comments[line]
        if len(cells) == width and all(kind_of(cell) != "value" for cell in cells) and not _is_units(cells[1:]):
            return Layout(cells, start, [])
    one_name = start and width == 2 and len(rows[start - 1]) == 1
    if one_name and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(row)) for row in rows[start:] if row):
        raise DataError(
            f'{source} has one name, "{rows[start - 1][0]}", above lines such as "{",".join(rows[start])}". '
            'Set `decimal` to "," if that is one number, or `header` to false if it is two.'
        )
    first, counted = rows[start], [str(place) for place in range(width)]
    below = [cell for row in rows[start + 1 : start + 4] for cell in row]
    if first == ["", *counted[:-1]] or (first == counted and below and all("." in cell for cell in below)):
        return Layout([], start + 1, [])
    return Layout([], start, [])
