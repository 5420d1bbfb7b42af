"""What each column and constant is called: its symbol in mathematics, its label and its unit."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import pandas as pd
from numpy.typing import ArrayLike

from empdyn.base.expression import velocity
from empdyn.base.model import Model
from empdyn.base.series import Series
from empdyn.output.formulas import printed
from empdyn.output.numbers import number_text
from empdyn.output.table import Cell
from empdyn.output.text import GREEK, SUBSCRIPTS, escape, one_line, plural
from empdyn.preprocess.clock import SECONDS, dates_of
from empdyn.spec.analysis import Analysis, analysis_from

_LETTERS = {name: letter for letter, name in GREEK.items()}
_LATIN = "A-Za-zÀ-ÖØ-öø-ž"
_WORD = re.compile(rf"[{_LATIN}][{_LATIN}0-9_]{{0,13}}")
_INDEXED = re.compile(rf"({'|'.join(_LETTERS)}|[A-Za-z{''.join(GREEK)}])(?:_?([0-9]{{1,4}})|_([A-Za-z0-9]{{1,8}}))?")
_UNIT = r"(?:[pnµμumckM]?(?:m|g|s|l|L|V|Pa|Hz|mol)|[pnµμumk][AJMNW]|K|min|h|rad|deg|°[CF]?|%|ppm)(?:[²³]|\^?-?\d)?"
_NAME_AND_UNIT = re.compile(rf"(.*\S) ?[(\[]({_UNIT}(?:[/· ]{_UNIT})*)[)\]]")
"""A heading such as `x (mm)`. Brackets may also hold a place or a remark, so only well-known units count."""


@dataclass(frozen=True)
class Symbol:
    """A name inside mathematics, and the nearest plain text."""

    latex: str
    text: str
    word: bool = False
    """Whether it has several letters, and so needs a dot between it and the next factor."""

    @property
    def markdown(self) -> str:
        return f"${self.latex}$"


def _natural(name: str) -> Symbol | None:
    """The symbol that a name suggests. Only letters, digits and underscores ever get into mathematics."""
    if match := _INDEXED.fullmatch(name):
        letter, digits, tag = _LETTERS.get(match[1], match[1]), match[2], match[3]
        head = rf"\{GREEK[letter]}" if letter in GREEK else letter
        if digits:
            return Symbol(f"{head}_{{{digits}}}", letter + digits.translate(SUBSCRIPTS))
        if tag:
            index = "\\" + tag if tag in _LETTERS else tag if len(tag) == 1 else rf"\mathrm{{{tag}}}"
            return Symbol(f"{head}_{{{index}}}", f"{letter}_{tag}")
        return Symbol(head, letter)
    if _WORD.fullmatch(name):
        command = "mathrm" if name.isascii() else "text"
        return Symbol("\\" + command + "{" + name.replace("_", r"\_") + "}", name, word=True)
    return None


class Notation:
    """The names of one analysis. A name that cannot stand in mathematics gets a short symbol and a legend."""

    def __init__(
        self,
        states: Iterable[str],
        inputs: Iterable[str] = (),
        time: str = "t",
        analysis: Analysis | None = None,
        series: Series | None = None,
    ) -> None:
        settings = analysis or analysis_from({})
        self.states, self.inputs, self.time, self.series = tuple(states), tuple(inputs), time, series
        self.order = settings.order
        self._labels, self._wished, self._units = settings.labels, dict(settings.symbols), dict(settings.units)
        headed = {name: match for name in (*self.states, *self.inputs) if (match := _NAME_AND_UNIT.fullmatch(name))}
        stems = Counter(headed[name][1] if name in headed else name for name in (*self.states, *self.inputs, time))
        self._stems = {name: match[1] for name, match in headed.items() if stems[match[1]] == 1}
        self._wished = self._stems | self._wished
        self._units = {name: match[2] for name, match in headed.items()} | self._units
        if series is not None and series.time_unit:
            self._units[time] = series.time_unit
        self._symbols: dict[str, Symbol] = {}
        columns = dict.fromkeys(self.states, "x") | dict.fromkeys(self.inputs, "u")
        if "t" not in {self._wished.get(name, name) for name in columns} and len(time) > 1:
            self._wished.setdefault(time, "t")
        # Names that can stand as they are go first, so that a generated symbol never takes one of theirs.
        for name, stem in sorted((columns | {time: "t"}).items(), key=lambda item: not self._wanted(item[0])):
            self.symbol(name, stem)

    @classmethod
    def of(cls, series: Series, analysis: Analysis) -> "Notation":
        states = dict.fromkeys([*series.states, *analysis.equations])
        return cls(states, series.inputs, series.time, analysis, series)

    @classmethod
    def of_model(cls, model: Model) -> "Notation":
        return cls(model.states, model.inputs, model.time)

    def _wanted(self, name: str) -> Symbol | None:
        return _natural(self._wished.get(name, name))

    def is_free(self, name: str) -> bool:
        """Whether nothing yet has the symbol that `name` suggests."""
        return _natural(name) not in self._symbols.values()

    def symbol(self, name: str, stem: str = "p") -> Symbol:
        """The symbol of a column, a velocity or a constant. No two names share one."""
        if name in self._symbols:
            return self._symbols[name]
        if name.endswith("'") and name[:-1] in self.states:
            base = self.symbol(name[:-1])
            dotted = re.sub(r"^\\?[A-Za-z]+", r"\\dot{\g<0>}", base.latex)
            return Symbol(f"{{{base.latex}'}}" if base.word else dotted, base.text + "′", base.word)
        chosen = self._wanted(name)
        if chosen is None or chosen in self._symbols.values():
            chosen = _natural(next(f"{stem}{n}" for n in count(1) if self.is_free(f"{stem}{n}")))
        assert chosen is not None
        return self._symbols.setdefault(name, chosen)

    def is_renamed(self, name: str) -> bool:
        """Whether a reader needs a legend to know what the name's symbol stands for."""
        return self.symbol(name) != _natural(name)

    def has_label(self, name: str) -> bool:
        return name in self._labels

    def label(self, name: str) -> str:
        """The plain text by which prose, tables and figures call a column."""
        if name in self._labels:
            return one_line(self._labels[name])
        if name.endswith("'") and name[:-1] in self.states and name not in self.states:
            return self.label(name[:-1]) + "′"
        stem = self._stems.get(name, name)
        return _LETTERS.get(stem, one_line(stem))

    def name(self, name: str) -> str:
        """The label, as Markdown."""
        return escape(self.label(name))

    def unit(self, name: str) -> str | None:
        return one_line(self._units[name]) if name in self._units else None

    def titled(self, name: str) -> str:
        """The label with its unit, as on an axis."""
        label, unit = self.label(name), self.unit(name)
        told = (
            not unit
            or label.endswith((")", "]"))
            or unit.casefold() in re.findall(r"[^\W_]+?(?=s?(?:\b|_))", label.casefold())
        )
        return label if told else f"{label} ({unit})"

    @property
    def time_unit(self) -> str:
        """The unit of time, to follow `per`."""
        return self.unit(self.time) or f"unit of {self.label(self.time)}"

    @property
    def rate_word(self) -> str:
        """What the law gives for each state."""
        return "rate" if self.order == 1 else "acceleration"

    @property
    def per(self) -> str:
        """`time_unit`, as Markdown."""
        return escape(self.time_unit)

    def duration(self, length: float, written: str | None = None) -> str:
        """A length of time with its unit, as Markdown."""
        unit = self.unit(self.time) or ""
        unit = plural(unit, length) if unit in SECONDS else unit
        return f"{written or number_text(length, 4)} {escape(unit)}".strip()

    def constant(self, name: str) -> Cell:
        """A row of a result's parameters: a constant, its value in one run, or an estimate such as `noise[x]`."""
        head, bracket, rest = name.partition("[")
        if not (bracket and name.endswith("]")):
            return Cell(name, self.symbol(name).text, self.symbol(name).markdown)
        inner = rest[:-1]
        if self.series is not None and inner in self.series.runs:
            return Cell(name, self.symbol(head).text, self.symbol(head).markdown, f" in run {inner}")
        return Cell(name, f"{head.replace('_', ' ')} of {self.label(inner)}")

    def mention(self, name: str) -> str:
        """An input or a constant in a sentence."""
        return self.name(name) if name in self.inputs else self.constant(name).written(escape, markup=True)

    def formula(self, text: str, shown: str | None = None) -> Cell:
        """A formula in the parser's notation, or the part of it that is `shown`, with the columns' symbols."""
        velocities = map(velocity, self.states) if self.order == 2 else ()
        symbols = {name: self.symbol(name).text for name in (*self.states, *velocities, *self.inputs, self.time)}
        return Cell(text, printed(str(text if shown is None else shown), symbols))

    def column(self, name: str) -> Cell:
        return Cell(name, self.label(name))

    @property
    def dated(self) -> bool:
        return self.series is not None and self.series.epoch is not None

    def dates(self, times: ArrayLike) -> pd.DatetimeIndex | None:
        return dates_of(self.series, times) if self.series is not None and self.dated else None

    @property
    def whole_times(self) -> bool:
        """Whether the rows lie at whole numbers of the unit of time."""
        return self.series is not None and bool((self.series.times[:100] % 1 == 0).all())

    def moment(self, time: float) -> str:
        """A time as the user would give it."""
        if (dates := self.dates([time])) is None:
            return number_text(time, 6 if abs(time) < 1e6 else 12)
        date, unit = dates[0], self.time_unit
        if unit == "quarter" and date.is_quarter_start and self.whole_times:
            return f"{date.year}Q{date.quarter}"
        if unit == "month" and date.is_month_start and self.whole_times:
            return str(date.strftime("%Y-%m"))
        daily = unit in ("day", "week", "month", "quarter", "year")
        return str(date.strftime("%Y-%m-%d" if daily else "%Y-%m-%d %H:%M:%S"))
