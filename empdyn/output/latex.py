"""Expressions as LaTeX, in pieces between which a line may break."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from empdyn.base.expression import ONE, Node, call, factors, summands
from empdyn.base.formula import without_minus
from empdyn.output.notation import Notation
from empdyn.output.numbers import digits_for, number_latex

LINE = 72.0
"""The width of a line of mathematics on the page, in digits."""
_WIDEST_PIECE = 40.0
_FUNCTIONS = {"atan": r"\arctan", "sign": r"\operatorname{sgn}", "step": r"\operatorname{step}"}


class Piece(NamedTuple):
    """Balanced LaTeX, and about how wide it is."""

    latex: str
    width: float


def piece(latex: str) -> Piece:
    """A piece with no fraction in it, measured by its glyphs."""
    glyphs = re.sub(r"\\(mathrm|text|operatorname|dot|left|right|(?=[a-z]*(sin|cos|tan|exp|log|min|max)))", "", latex)
    glyphs = re.sub(r"[{}^_ ]|\\,", "", re.sub(r"\\[A-Za-z]+", "x", glyphs))
    wide = sum(1.7 if mark in "+-=" else 0.6 * (mark.isupper() or mark in "mw") for mark in glyphs)
    return Piece(latex, len(glyphs) + wide + 0.35 * latex.count(r"\,"))


def joined(pieces: Iterable[Piece]) -> Piece:
    parts = list(pieces)
    return Piece(" ".join(each.latex for each in parts), sum(each.width for each in parts))


def _fits(pieces: list[Piece]) -> bool:
    return joined(pieces).width <= _WIDEST_PIECE


def after(prefix: str, pieces: list[Piece]) -> list[Piece]:
    """The pieces with something tied to the first."""
    return [joined([piece(prefix), pieces[0]]), *pieces[1:]]


def before(pieces: list[Piece], suffix: str) -> list[Piece]:
    """The pieces with something tied to the last."""
    return [*pieces[:-1], joined([pieces[-1], piece(suffix)])]


def bracketed(pieces: list[Piece], opening: str = "(", closing: str = ")") -> list[Piece]:
    """Brackets that stretch cannot span two lines, so a wide group gets plain ones."""
    if not _fits(pieces):
        return before(after(opening, pieces), closing)
    inner = joined(pieces)
    tall = r"\frac" in inner.latex or opening == "|"
    opening, closing = (rf"\left{opening}", rf"\right{closing}") if tall else (opening, closing)
    return [Piece(f"{opening}{inner.latex}{closing}", inner.width + 2)]


def broken(pieces: list[Piece], width: float) -> list[str]:
    """Lines of at most `width`."""
    lines: list[list[Piece]] = [[]]
    for each in pieces:
        if lines[-1] and joined([*lines[-1], each]).width > width:
            lines.append([])
        lines[-1].append(each)
    return [joined(line).latex for line in lines]


class Writer:
    """Writes expressions. A constant in `values` becomes its number, with the digits that its error supports."""

    def __init__(
        self,
        notation: Notation,
        values: Mapping[str, float] | None = None,
        errors: Mapping[str, float] | None = None,
        *,
        show_errors: bool = False,
        discrete: bool = False,
    ) -> None:
        self.notation, self.values, self.errors = notation, values or {}, errors or {}
        self.show_errors, self.discrete = show_errors, discrete

    def pieces(self, node: Node) -> list[Piece]:
        """The expression, with a piece for each term that is narrow enough."""
        written: list[Piece] = []
        for sign, term in summands(node):
            flipped, term = self._unsigned(term)
            body = self._product(term)
            body = [joined(body)] if _fits(body) else body
            minus = (sign < 0) != flipped
            written += after("-" if minus else "+", body) if minus or written else body
        return written or [piece("0")]

    def factor(self, node: Node) -> list[Piece]:
        """The expression, bracketed if it could not stand in a product."""
        return bracketed(self.pieces(node)) if self._is_sum(node) else self.pieces(node)

    def variable(self, name: str, back: str = "") -> str:
        """A variable; in a map, with the index of its row."""
        symbol = self.notation.symbol(name).latex
        if not self.discrete or name == self.notation.time:
            return symbol
        index = next((letter for letter in "knj" if self.notation.is_free(letter)), r"\ell") + back
        return f"{symbol[:-1]},{index}}}" if re.search(r"[^\\]_\{", symbol) else f"{symbol}_{{{index}}}"

    def _value(self, node: Node) -> float | None:
        return self.values.get(node.name) if node.op == "par" and node.name else None if node.name else node.value

    def _is_number(self, node: Node) -> bool:
        return not node.args and self._value(node) is not None

    def _is_sum(self, node: Node) -> bool:
        terms = summands(node)
        return len(terms) > 1 or any(sign < 0 or self._unsigned(term)[0] for sign, term in terms)

    def _unsigned(self, node: Node) -> tuple[bool, Node]:
        """Whether a term starts with a minus, and the rest. A fitted constant's leaf is marked with the value -1."""
        if node.op == "par" and node.name in self.values:
            return (True, node._replace(value=-1)) if self.values[node.name] < 0 and node.value != -1 else (False, node)
        if node.op in ("mul", "div"):
            flipped, first = self._unsigned(node.args[0])
            return flipped, call(node.op, first, node.args[1])
        if (positive := without_minus(node)) is None:
            return False, node
        flipped, positive = self._unsigned(positive)
        return not flipped, positive

    def _number(self, node: Node) -> Piece:
        value, error = abs(float(self._value(node) or 0)), self.errors.get(node.name, 0.0)
        if not node.name and (turns := value / math.pi) in (1, 2, 4):
            return piece(f"{turns:g}".removeprefix("1") + r"\pi")
        if not error > 0:
            exact = value.is_integer() or float(f"{value:.7g}") == value
            return piece(number_latex(value, 12 if exact else 4, trim=exact))
        estimate = piece(number_latex(value, digits_for(value, error), trim=False))
        if not self.show_errors:
            return estimate
        below = piece(f"({number_latex(error, 2, trim=False)})")
        return Piece(rf"\underset{{{below.latex}}}{{{estimate.latex}}}", max(estimate.width, 0.75 * below.width))

    def _product(self, node: Node) -> list[Piece]:
        above, below = _split_fraction(node)
        if not below:
            return self._factors(above)
        # The coefficient stands before the fraction, where its standard error has room.
        lead = above[:1] if len(above) > 1 and self._is_number(above[0]) and self.show_errors else []
        rest = above[len(lead) :]
        top, bottom = (self.pieces(part[0]) if len(part) == 1 else self._factors(part) for part in (rest, below))
        if not (_fits(top) and _fits(bottom)):
            return [*self._factors(above), *after("/", bracketed(bottom))]
        upper, lower = joined(top), joined(bottom)
        fraction = Piece(rf"\frac{{{upper.latex}}}{{{lower.latex}}}", max(upper.width, lower.width) + 1)
        return [*before(self._factors(lead), r"\,"), fraction] if lead else [fraction]

    def _factors(self, parts: list[Node]) -> list[Piece]:
        written: list[Piece] = []
        for previous, part in zip([None, *parts], parts, strict=False):
            body = bracketed(self.pieces(part)) if self._is_sum(part) else self._atom(part)
            if previous is not None:
                numeric = self._is_number(part) or (part.op == "pow" and self._is_number(part.args[0]))
                worded = (self._is_word(part) or self._is_word(previous)) and not self._is_number(previous)
                body = after(r"\cdot" if numeric or worded else r"\,", body)
            written += body
        return written or [piece("1")]

    def _is_word(self, node: Node) -> bool:
        leaf = node.args[0] if node.op in ("pow", "lag") else node
        return bool(leaf.name) and not self._is_number(leaf) and self.notation.symbol(leaf.name).word

    def _atom(self, node: Node) -> list[Piece]:
        if self._is_number(node):
            return [self._number(node)]
        if node.name:
            return [piece(self.variable(node.name) if node.op == "var" else self.notation.symbol(node.name).latex)]
        if node.op in ("add", "sub", "neg"):
            return self.pieces(node)
        if node.op == "pow":
            return self._power(*node.args)
        if node.op == "lag":
            return self._lag(*node.args)
        inner = self.pieces(node.args[0])
        if node.op == "abs":
            return bracketed(inner, "|", "|")
        if node.op == "sqrt" and _fits(inner):
            return [Piece(rf"\sqrt{{{joined(inner).latex}}}", joined(inner).width + 2)]
        if node.op == "sqrt":
            return before(bracketed(inner), "^{1/2}")
        if len(node.args) == 2:
            inner = [*before(inner, ","), *self.pieces(node.args[1])]
        return after(_FUNCTIONS.get(node.op, "\\" + node.op), bracketed(inner))

    def _power(self, base: Node, exponent: Node) -> list[Piece]:
        lower, upper = self.pieces(base), self.pieces(exponent)
        if not _fits(upper):
            return after(r"\operatorname{pow}", bracketed([*before(lower, ","), *upper]))
        plain = (not base.args or base.op == "abs") and not self._is_sum(base) and "^" not in lower[0].latex
        *start, last = lower if plain else bracketed(lower)
        return [*start, Piece(f"{last.latex}^{{{joined(upper).latex}}}", last.width + 0.75 * joined(upper).width)]

    def _lag(self, source: Node, delay: Node) -> list[Piece]:
        if self.discrete:
            return [piece(self.variable(source.name, "-" + joined(self.pieces(delay)).latex))]
        then = call("sub", Node("var", name=self.notation.time), delay)
        return after(self.variable(source.name), bracketed(self.pieces(then)))


def _split_fraction(node: Node) -> tuple[list[Node], list[Node]]:
    """The factors above and below the line."""
    above: list[Node] = []
    below: list[Node] = []
    for part in factors(node):
        if part.op == "div":
            top, bottom = _split_fraction(part.args[0])
            above, below = above + top, below + bottom + [part.args[1]]
        elif part != ONE:
            above.append(part)
    return [part for part in above if part != ONE] or [ONE], below
