"""Pieces of the website's Markdown."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape as html_text
from typing import Any

import pandas as pd
import yaml

from empdyn.output.plots.theme import Plot
from empdyn.output.text import escape, one_line

_FIGURE = re.compile(r"[-−–]?[\d.,]*(e[-+]\d+)?%?( of [\d.,]+)?")
_SHORT = 20
_METHOD_STYLES = {"empdyn": "own", "ceiling": "ceiling"}


@dataclass
class Pages:
    """The generated files, by their paths within the folder `pages`."""

    files: dict[str, bytes] = field(default_factory=dict)

    def add(self, path: str, blocks: Iterable[str], title: str | None = None, **metadata: Any) -> None:
        """A page; with no title, a part that another page includes."""
        head = yaml.safe_dump({"title": escape(title), **metadata}, allow_unicode=True, width=1e9)
        self.files[path] = "\n\n".join([f"---\n{head}---" * bool(title), *filter(None, blocks), ""]).encode()

    def add_figure(self, name: str, figure: Plot) -> str:
        """Save a figure, and return its address from the root of the website."""
        content = io.BytesIO()
        figure.savefig(content, format="svg", metadata={"Date": None})
        self.files[f"figures/{name}.svg"] = content.getvalue()
        return f"/pages/figures/{name}.svg"


class Html(str):
    """A cell that is markup already."""


def link(text: str, address: str) -> Html:
    return Html(f'<a href="{html_text(address)}">{html_text(text)}</a>')


def code(text: str) -> Html:
    return Html(f"<code>{html_text(text)}</code>")


def raw(markup: str) -> str:
    return f"```{{=html}}\n{one_line(markup)}\n```"


def _class_of(column: pd.Series) -> str:
    if all(map(_FIGURE.fullmatch, column)):
        return "figure-cell"
    return "short-cell" if max(map(len, column)) <= _SHORT else ""


def table(cells: pd.DataFrame, caption: str = "") -> str:
    """A table of texts that scrolls sideways on a narrow screen. Quarto would take seconds over it in Markdown.

    Rows that share their first cell form a group, in which that cell is written once.
    """
    if cells.empty:
        return ""
    sides = [_class_of(column) for _, column in cells.items()]

    def row(tag: str, texts: Iterable[str], style: str = "") -> str:
        marked = (
            f'<{tag} class="{"missed" if text == "missed" else side}">'
            f"{text if isinstance(text, Html) else html_text(text)}</{tag}>"
            for text, side in zip(texts, sides, strict=True)
        )
        return f'<tr class="{style}">{"".join(marked)}</tr>'

    body, previous = "", None
    is_grouped = cells.iloc[:, 0].duplicated().any()
    for line in cells.to_dict("records"):
        first, *rest = line.values()
        styles = [_METHOD_STYLES.get(line.get("Method", ""), ""), "opening" * int(is_grouped and first != previous)]
        body += row("td", ["" if first == previous else first, *rest], " ".join(styles).strip())
        previous = first
    above = f'<p class="table-note">{html_text(caption)}</p>' if caption else ""
    opening = '<table class="table table-sm" data-quarto-disable-processing="true">'
    return raw(f"{above}{opening}<thead>{row('th', cells.columns)}</thead><tbody>{body}</tbody></table>")


def folded(summary: str, block: str) -> list[str]:
    """A block that is shown when its summary is clicked."""
    return [raw(f"<details><summary>{html_text(summary)}</summary>"), block, raw("</details>")]


def image(address: str, caption: str) -> str:
    return f"![{escape(caption)}]({address})"


def slug(text: str) -> str:
    """A text as part of an address."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-") or "x"
