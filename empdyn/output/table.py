"""Tables as Markdown, LaTeX, HTML and CSV."""

import html
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from empdyn.output.numbers import MISSING, number_text
from empdyn.output.text import capital, escape, latex_text, one_line, spreadsheet_text


@dataclass(frozen=True)
class Cell:
    """A cell that is not shown as it is stored."""

    value: Any
    """What the CSV file holds."""
    text: str
    markup: str | None = None
    """The same for Markdown and LaTeX, such as `$…$`. Its maker must escape any user's text in it."""
    note: str = ""
    """Plain text that follows either."""

    def written(self, plain: Callable[[str], str], markup: bool) -> str:
        if markup and self.markup:
            return f"{self.markup} {plain(self.note)}".strip()
        return plain(str(self))

    def __str__(self) -> str:
        return one_line(self.text + self.note)


def cells(values: Iterable[Any], show: Callable[[Any], str]) -> list[Cell]:
    """A column with its own way of being written."""
    return [Cell(value, MISSING if pd.isna(value) else show(value)) for value in values]


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return str(value).replace("-", "−")
    if isinstance(value, Real):
        return number_text(float(value), 4)
    return MISSING if value is None or value is pd.NA or value is pd.NaT else one_line(value)


def _stored(value: Any) -> Any:
    value = value.value if isinstance(value, Cell) else value
    return spreadsheet_text(value) if isinstance(value, str) else value


def _is_numeric(column: pd.Series) -> bool:
    values = (each.value if isinstance(each, Cell) else each for each in column)
    return all(each is None or (isinstance(each, Real) and not isinstance(each, bool)) for each in values)


@dataclass(frozen=True, eq=False)
class Table:
    """A table of plain text, numbers and cells. Only the CSV form keeps every digit."""

    frame: pd.DataFrame
    name: str = "table"
    caption: str = ""
    """Markdown."""
    most_rows: int | None = None
    """How many rows a report prints. The files hold all."""
    data: pd.DataFrame | None = None
    """What the CSV form holds, where that is not the cells' values."""

    @classmethod
    def of(cls, name: str, caption: str, columns: Mapping[Any, Any], **options: Any) -> "Table":
        """A table from its columns, without those that are None."""
        kept = {head: pd.Series(list(column), dtype=object) for head, column in columns.items() if column is not None}
        return cls(pd.DataFrame(kept), name, caption, **options)

    def _written(self, plain: Callable[[str], str], markup: bool) -> tuple[list[str], list[list[str]], list[str]]:
        def write(value: Any) -> str:
            return value.written(plain, markup) if isinstance(value, Cell) else plain(_text(value))

        rows = [list(map(write, row)) for row in self.frame.itertuples(index=False)]
        sides = ["right" if _is_numeric(column) else "left" for _, column in self.frame.items()]
        return list(map(write, self.frame.columns)), rows, sides

    def _tabulated(self, plain: Callable[[str], str], style: str) -> str:
        heads, rows, sides = self._written(plain, markup=style == "pipe")
        return str(tabulate(rows, heads, style, disable_numparse=True, colalign=sides if rows else None))

    def markdown(self) -> str:
        return self._tabulated(escape, "pipe")

    def html(self) -> str:
        return self._tabulated(html.escape, "unsafehtml")

    def latex(self) -> str:
        """A `tabular`, which needs the package booktabs."""
        heads, rows, sides = self._written(latex_text, markup=True)
        head, *body = (" & ".join(row) + r" \\" for row in [heads, *rows])
        opening = rf"\begin{{tabular}}{{{''.join(side[0] for side in sides)}}}"
        return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])

    def csv(self) -> str:
        frame = self.frame if self.data is None else self.data
        return frame.map(_stored).to_csv(index=False, header=list(map(_stored, frame.columns)), lineterminator="\n")

    def __repr__(self) -> str:
        return self._tabulated(str, "simple")

    def _repr_markdown_(self) -> str:
        return self.markdown()


def heading(column: object) -> str:
    """The heading for a column that the library names in snake_case."""
    words = {"aic": "AIC", "aicc": "AICc", "bic": "BIC", "mdl": "MDL", "rmse": "RMSE", "mae": "MAE"}
    words |= {"ols": "OLS", "gls": "GLS", "r_squared": "R²", "p_value": "p", "std_error": "Std. error"}
    name = str(column)
    return words.get(name) or capital(" ".join(words.get(word, word) for word in name.split("_")))
