"""Findings, formulas and the library's own tables, as every passage prints them."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

from empdyn.base.findings import Finding
from empdyn.output.notation import Notation
from empdyn.output.table import Cell, Table, cells, heading
from empdyn.output.text import SUPERSCRIPTS, escape, sentence

_LEADS = {"info": "", "warning": "**Warning.** ", "error": "**Problem.** "}
_QUOTED = r"`(?:[^`]|``)*`"
_LONGEST_FORMULA = 420


def message(text: str) -> str:
    """A message in plain text as a sentence of Markdown, with typographic quotes and the settings' names as code."""
    parts = re.split(r"(?<![\w`])`([a-z][a-z_.]*(?:: [a-z0-9_]+)?)`(?![\w`'])", sentence(text.strip()))
    curled = (re.sub(r'(?<!\w)"([^"]+)"(?!\w)', r"“\1”", part) for part in parts)
    # Escaping trims a text, so its ends are held by a mark meanwhile.
    return "".join(f"`{part}`" if index % 2 else escape(f"¦{part}¦")[1:-1] for index, part in enumerate(curled))


def paragraph(text: str) -> str:
    """As `message`, where the text starts a block, whose first characters could make it a list or a heading."""
    written = message(text)
    return written if re.match(r"[^\W\d]{2,}+[ ,]|[A“] ?\w", written) else "\u2060" + written


def remarks(findings: Iterable[Finding], told: Collection[Finding] = (), skip: Collection[str] = ()) -> str:
    """A paragraph for each finding, but for those `told` elsewhere and those whose code is in `skip`."""
    fresh = dict.fromkeys(each for each in findings if each not in told and each.code not in skip)
    return "\n\n".join(_LEADS[each.severity] + paragraph(each.message) for each in fresh)


def coded(findings: Iterable[Finding], *codes: str) -> list[Finding]:
    return [each for each in findings if each.code in codes]


def equations_in(text: str) -> list[str]:
    """The equations of a text that joins them with semicolons."""
    return [part.strip() for part in re.findall(rf"(?:{_QUOTED}|[^;\n])+", text)]


def formula(text: str, shown: str | None = None) -> Cell:
    """A formula in the parser's notation, or the part of it that is `shown`, with the signs of print."""

    def printed(match: re.Match[str]) -> str:
        if match[0].startswith("`"):
            return "[" + match[0][1:-1].replace("``", "`") + "]"
        if match["power"]:
            return match["power"].translate(SUPERSCRIPTS)
        if match["exponent"]:
            return "×10" + str(int(match["exponent"])).translate(SUPERSCRIPTS)
        return {"**": "^", "*": "·", "-": "−", "'": "′"}[match[0]]

    marks = rf"{_QUOTED}|\*\*(?P<power>\d+)(?![.\d])|(?<=\d)e(?P<exponent>[-+]\d+)|\*\*|[-*']"
    pretty = re.sub(marks, printed, str(text if shown is None else shown))
    return Cell(
        text, pretty if len(pretty) <= _LONGEST_FORMULA else pretty[:_LONGEST_FORMULA].rpartition(" ")[0] + " …"
    )


def plain_table(name: str, caption: str, table: pd.DataFrame, names: Notation, most_rows: int | None = None) -> Table:
    """A table as the library made it, with headings, labels, times and formulas as a reader would have them."""
    table = table.reset_index() if table.index.name else table
    writers = {
        "state": names.column,
        "equations": formula,
        "formula": formula,
        "law": formula,
        "constant": names.constant,
    }
    columns = {
        heading(key): cells(column, names.moment) if key == "time" else map(writers.get(key, lambda cell: cell), column)
        for key, column in table.items()
        if key != "run" or (column != "").any()
    }
    return Table.of(name, caption, columns, most_rows=most_rows, data=table)
