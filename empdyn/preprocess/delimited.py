"""Tables in text, with cells between commas, semicolons, tabs, bars or white space."""

import re
from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd

from empdyn.base import limits
from empdyn.errors import DataError
from empdyn.preprocess.layout import COMMENT, HEAD_LINES, find_layout, find_separator, kind_of, split
from empdyn.preprocess.table import from_cells, require_within
from empdyn.spec.data import FileSettings

_QUOTED = re.compile(r'(?<![^,;\t\n])"[^"]{1,200}"(?![^,;\t\n])')
_HEAD_CHARACTERS = 20_000


def from_text(text: str, settings: FileSettings, source: str) -> pd.DataFrame:
    # Lines are counted, so that a file far past the limit is refused before it is parsed.
    if (lines := text.count("\n")) > limits.MAX_ROWS + HEAD_LINES:
        require_within(lines, limits.MAX_ROWS, "lines", source)
    # A spreadsheet's column name may hold a line break.
    text = _QUOTED.sub(lambda cell: cell[0].replace("\n", " "), text[:_HEAD_CHARACTERS]) + text[_HEAD_CHARACTERS:]
    plain = _without_comments(text)
    count = re.match(r"\s*", plain)[0].count("\n") + HEAD_LINES + (settings.header or 0)  # type: ignore[index]
    head, written = plain.split("\n", count)[:count], text.split("\n", count)[:count]
    if declared := re.fullmatch(r'"?sep=(.)"?', head[0]):
        head[0] = written[0] = ""
    separator = find_separator(head, settings.separator or (declared[1] if declared else None), settings.decimal)
    require_within(
        max(line.count(separator) for line in head) * (separator != " "), limits.MAX_COLUMNS, "columns", source
    )
    comments = {
        place: split(line.lstrip(" \t#%/"), separator) for place, line in enumerate(written) if line != head[place]
    }
    layout = find_layout([split(line, separator) for line in head], comments, settings.header, source)
    body = "".join(plain.split("\n", layout.start)[layout.start :])
    if separator == " ":
        body = _checked_alignment(body, layout.start, source)
    # Only between commas can a point be nothing but a decimal mark, so only there does pandas read the numbers.
    cells = _cells(body, separator, source, as_text=separator != "," or bool(settings.decimal))
    if separator == " " and len(layout.names) > (width := int(cells.notna().any().sum())) > 0:
        layout = replace(layout, names=_spaced_names(written[: layout.start], layout.names, width, settings, source))
    return from_cells(cells, layout, settings, source, separator)


def _without_comments(text: str) -> str:
    """With comment lines left empty, so that lines keep their numbers. Rows that all begin with # are labelled so."""
    if not any(mark in text for mark in ("#", "%", "//", "```")):
        return text
    plain, removed = re.subn(f"(?m)^{COMMENT}.*", "", text)
    return text if removed >= 5 and not re.search(r"\d", plain) else plain


def _checked_alignment(body: str, start: int, source: str) -> str:
    """Between spaces a blank cell cannot be seen, and would shift the cells after it."""
    if '"' in body:
        return body
    body = re.sub(r"[ \t]#(?![A-Z]).*", "", body)
    lines = body.split("\n")
    widths = np.array([len(line.split()) for line in lines])
    usual = np.bincount(widths[widths > 0], minlength=1).argmax()
    last = max((line for line in np.flatnonzero(widths == usual)[-1:]), default=0)
    for line in np.flatnonzero((widths > 0) & (widths != usual)):
        kinds = [kind_of(cell) for cell in lines[line].split()]
        if kinds[0] == "value" or (line < last and "value" in kinds):
            raise DataError(
                f"Line {start + line + 1} of {source} has {widths[line]} cells where others have {usual}, so its "
                "columns are unclear. Write NA for a missing value, and put a label with spaces in quotes."
            )
    return body


def _spaced_names(lines: list[str], words: list[str], width: int, settings: FileSettings, source: str) -> list[str]:
    """Names such as `time (s)`, which hold the separator."""
    line = next(line for line in reversed(lines) if words[0] in line and words[-1] in line).lstrip(" \t#%/").strip()
    for names in (re.split(r"\s+(?![\s(\[])", line), re.split(r"\s\s+|\t", line), settings.columns or []):
        if len(names) == width:
            return names
    raise DataError(f"The header of {source} has {len(words)} words above {width} columns. Name them in `columns`.")


def _cells(body: str, separator: str, source: str, as_text: bool) -> pd.DataFrame:
    width = max(len(line.split()) if separator == " " else line.count(separator) + 1 for line in body.split("\n"))
    require_within(width, limits.MAX_COLUMNS, "columns", source)
    try:
        return pd.read_csv(
            StringIO(body),
            sep=r"\s+" if separator == " " else separator,
            names=range(max(width, 1)),
            dtype=str if as_text else None,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise DataError(f"Cannot split {source} into cells; look for a stray quotation mark. {error}") from None
