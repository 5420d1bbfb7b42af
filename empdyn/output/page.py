"""A page of the report: it shows prose and exhibits, and saves each exhibit as files too."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from IPython.display import Markdown, display
from matplotlib.figure import Figure

from empdyn.base.series import Series
from empdyn.errors import SettingError
from empdyn.output.equations import Equations
from empdyn.output.notation import Notation
from empdyn.output.plots.theme import WIDTH, Plot
from empdyn.output.table import Table
from empdyn.spec.analysis import Analysis


@dataclass(frozen=True)
class File:
    """Something that is saved beside the report and not printed in it."""

    path: str
    text: str


Block = str | Equations | Table | Plot | File | None
"""A string is Markdown. None shows nothing, so that a passage can offer a figure that may not exist."""
Passage = Iterator[Block]


class Page:
    """What a template writes to. Files go into figures/, tables/ and equations/ under `folder`."""

    def __init__(
        self, series: Series, analysis: Analysis, figure_formats: Iterable[str] = (), folder: str | Path = "."
    ) -> None:
        self.names = Notation.of(series, analysis)
        self.formats = tuple(dict.fromkeys(["svg", *analysis.figure_formats, *figure_formats]))
        self.folder = Path(folder)

    def show(self, *items: Block | Iterable[Block]) -> None:
        """Put blocks, or passages of blocks, into the report."""
        if text := self.markdown(*items):
            display(Markdown(f"\n\n{text}\n\n"))

    def markdown(self, *items: Block | Iterable[Block]) -> str:
        """Save the blocks' files, and return the Markdown that refers to them."""
        if any(isinstance(item, Figure | pd.DataFrame) and not isinstance(item, Plot) for item in items):
            raise SettingError(
                "A figure or a table needs a name and a caption: show `page.figure(figure, name, caption)` or "
                "`Table(frame, name, caption)`."
            )
        parts = (self._block(item) if isinstance(item, Block) else self.markdown(*item) for item in items)
        return "\n\n".join(filter(None, parts))

    def _path(self, name: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _write(self, name: str, text: str) -> None:
        # Excel reads a CSV file as UTF-8 only if it starts with the mark.
        marked = name.endswith(".csv") and not text.isascii()
        self._path(name).write_text(text.rstrip("\n") + "\n", "utf-8-sig" if marked else "utf-8")

    def _block(self, block: Block) -> str | None:
        if isinstance(block, Plot):
            return self.figure(block, block.name, block.caption)
        if isinstance(block, Table):
            return self._table(block)
        if isinstance(block, Equations):
            self._write(f"equations/{block.name}.tex", block.latex())
            self._write(f"equations/{block.name}.md", block.markdown())
            return block.markdown(numbered=True)
        if isinstance(block, File):
            self._write(block.path, block.text)
            return None
        return block

    def figure(self, figure: Figure, name: str, caption: str) -> str:
        """Save any matplotlib figure, and return the Markdown that shows it as `@fig-name`."""
        for suffix in self.formats:
            # With no date inside, the same figure is the same file.
            undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(suffix)
            figure.savefig(self._path(f"figures/{name}.{suffix}"), metadata=undated)
        share = min(100, round(100 * figure.get_figwidth() / WIDTH))
        return f"![{caption}](figures/{name}.svg){{#fig-{name} width={share}%}}"

    def _table(self, table: Table) -> str:
        self._write(f"tables/{table.name}.csv", table.csv())
        for suffix, write in (("md", table.markdown), ("tex", table.latex), ("html", table.html)):
            self._write(f"tables/{table.name}.{suffix}", write())
        caption, count = table.caption, len(table.frame)
        if table.most_rows is not None and count > table.most_rows:
            caption += f" These are the first {table.most_rows} of {count:,} rows; `tables/{table.name}.csv` has all."
            table = replace(table, frame=table.frame.head(table.most_rows))
        return f"{table.markdown()}\n\n: {caption} {{#tbl-{table.name}}}"
