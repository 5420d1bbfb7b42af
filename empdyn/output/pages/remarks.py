"""Findings and the library's own tables, as every passage prints them."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from empdyn.base.findings import Finding
from empdyn.output.notation import Notation
from empdyn.output.numbers import error_text, to_error
from empdyn.output.table import Cell, Table, cells, heading
from empdyn.output.text import escape, listed, sentence
from empdyn.spec.analysis import dotted_keys

_SETTING = re.compile(rf"(`(?:{'|'.join(map(re.escape, dotted_keys()))})(?:(?:: |=)[a-z0-9_.]+)?`)")
_NAME = re.compile(r'"[^"]+"')
_APOSTROPHE = re.compile(r"(?<=[^\W\d]{3})'(?=s\b)|(?<=[a-z]{3}s)'(?= [a-z]{2})")
"""After a word, as opposed to the prime of a derivative."""
_LEADS = {"info": "", "warning": "**Warning.** ", "error": "**Problem.** "}


def message(text: str) -> str:
    """A message in plain text as a sentence of Markdown, with typographic quotes and the settings' names as code."""

    def prose(part: str) -> str:
        curled = re.sub(r'(?<!\w)"([^"]+)"(?!\w)', r"“\1”", _APOSTROPHE.sub("’", part))
        # Escaping trims a text, so its ends are held by a mark meanwhile.
        return escape(f"¦{curled}¦")[1:-1]

    parts = _SETTING.split(sentence(text.strip()))
    return "".join(part if index % 2 else prose(part) for index, part in enumerate(parts))


def paragraph(text: str) -> str:
    """As `message`, where the text starts a block, whose first characters could make it a list or a heading."""
    written = message(text)
    return written if re.match(r"[^\W\d]{2,}+[ ,]|[A“] ?\w", written) else "\u2060" + written


def remarks(findings: Iterable[Finding], told: Collection[Finding] = (), skip: Collection[str] = ()) -> str:
    """A paragraph for each finding, but for those `told` elsewhere and those whose code is in `skip`.

    Findings that differ only in the column that they name share one.
    """
    alike: dict[tuple[str, str], list[Finding]] = {}
    for each in dict.fromkeys(findings):
        if each not in told and each.code not in skip:
            alike.setdefault((each.code, _NAME.sub("", each.message, 1)), []).append(each)
    paragraphs = []
    for first, *others in alike.values():
        also = listed(name[0] for each in others if (name := _NAME.search(each.message)))
        text = sentence(first.message) + (f" The same holds for {also}." if also else "")
        paragraphs.append(_LEADS[first.severity] + paragraph(text))
    return "\n\n".join(paragraphs)


def cited(table: str, figure: Any, verb: str) -> str:
    """A table and a figure that may not exist, as the subject of a verb."""
    return f"@tbl-{table} and @fig-{figure.name} {verb}" if figure else f"@tbl-{table} {verb}s"


def exhibits(table: str, figure: Any) -> str:
    """A table and a figure that may not exist, for a citation in brackets."""
    return f"@tbl-{table}, @fig-{figure.name}" if figure else f"@tbl-{table}"


def coded(findings: Iterable[Finding], *codes: str) -> list[Finding]:
    return [each for each in findings if each.code in codes]


def plain_table(name: str, caption: str, table: pd.DataFrame, names: Notation, most_rows: int | None = None) -> Table:
    """A table as the library made it, with headings, labels, times and formulas as a reader would have them."""
    table = table.reset_index() if table.index.name else table
    columns: dict[str, Iterable[object]] = {str(key): column for key, column in table.items()}
    for keys, write in ((("state",), names.column), (("equations", "formula", "law", "term"), names.formula)):
        columns |= {key: map(write, table[key]) for key in keys if key in table}
    if "time" in table:
        columns["time"] = cells(table.time, names.moment)
    if "estimate" in table and "std_error" in table:
        columns["estimate"] = [Cell(row.estimate, to_error(row.estimate, row.std_error)) for row in table.itertuples()]
        columns["std_error"] = cells(table.std_error, error_text)
    if "run" in table and (table.run == "").all():
        del columns["run"]
    headed = {heading(key): column for key, column in columns.items()}
    return Table.of(name, caption, headed, most_rows=most_rows, data=table)
