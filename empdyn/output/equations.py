"""A model's equations as LaTeX and Markdown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from empdyn.base.expression import ZERO, summands, velocity
from empdyn.base.model import Model
from empdyn.output.latex import LINE, Piece, Writer, after, before, bracketed, broken, piece
from empdyn.output.notation import Notation

_LINES_IN_A_BLOCK = 12
_D = r"\mathrm{d}"


@dataclass(frozen=True)
class Equations:
    """Typeset equations, as the rows of an `aligned` environment."""

    rows: tuple[str, ...]
    name: str = "law"

    def latex(self) -> str:
        return _aligned(self.rows)

    def markdown(self, numbered: bool = False) -> str:
        """Display mathematics. It comes in blocks, because a page cannot break inside one."""
        blocks = []
        for index, first in enumerate(range(0, len(self.rows), _LINES_IN_A_BLOCK)):
            label = f" {{#eq-{self.name}{f'-{index + 1}' if index else ''}}}" if numbered else ""
            blocks.append(f"$$\n{_aligned(self.rows[first : first + _LINES_IN_A_BLOCK])}\n$${label}")
        return "\n\n".join(blocks)


def _spaced(latex: str) -> str:
    """A sign that starts a line joins two terms, but Typst and MathML would set it as the sign of the second."""
    return re.sub(r"^[-+]", r"\g<0>\\,", latex)


def _aligned(rows: tuple[str, ...]) -> str:
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def typeset(
    model: Model,
    notation: Notation,
    parameters: pd.DataFrame | None = None,
    *,
    values: Mapping[str, float] | None = None,
    errors: bool = False,
    states: Sequence[str] = (),
    name: str = "law",
) -> Equations:
    """The equations, broken to the width of a page.

    With `parameters`, each number is rounded to its standard error, and `errors` prints that error beneath it.
    `values` says which constants become numbers; by default, all. `states` picks some of the equations.
    """
    deviations = {} if parameters is None else parameters.std_error.to_dict()
    values = model.constants if values is None else values
    writer = Writer(notation, values, deviations, show_errors=errors, discrete=model.kind == "map")
    sides = {
        state: (left_side(model, state, writer), right_side(model, state, writer)) for state in states or model.states
    }
    room = LINE - max(left.width for left, _ in sides.values()) - 3
    rows = []
    for left, right in sides.values():
        first, *rest = broken(right, room)
        rows += [f"{left.latex} &= {first}", *(rf"&\quad {_spaced(line)}" for line in rest)]
    return Equations(tuple(rows), name)


def left_side(model: Model, state: str, writer: Writer) -> Piece:
    notation = writer.notation
    if model.kind == "map":
        return piece(writer.variable(state, "+1"))
    if model.kind == "sde":
        return piece(_differential(notation, state if model.order == 1 else velocity(state)))
    square = "^{2}" if model.order == 2 else ""
    above = piece(_differential(notation, state, square))
    return Piece(rf"\frac{{{above.latex}}}{{{_differential(notation, model.time)}{square}}}", above.width + 1)


def _differential(notation: Notation, name: str, power: str = "") -> str:
    symbol = notation.symbol(name)
    return _D + power + (r"\," if symbol.word else " ") + symbol.latex


def noise_symbol(model: Model, notation: Notation, state: str | None = None) -> str:
    """The Wiener process of an SDE, or the standard noise of a map."""
    choices = {"epsilon": r"\varepsilon", "xi": r"\xi"} if model.kind == "map" else {"W": "W", "B": "B"}
    free = (latex for name, latex in choices.items() if notation.is_free(name) and name not in model.parameters)
    symbol = next(free, r"\mathcal{W}")
    return symbol if state is None or len(model.states) == 1 else f"{symbol}_{{{model.states.index(state) + 1}}}"


def right_side(model: Model, state: str, writer: Writer) -> list[Piece]:
    law, noise, notation = model.laws[state], model.noise_laws.get(state, ZERO), writer.notation
    pieces = writer.pieces(law)
    if model.kind == "sde" and law != ZERO:
        pieces = bracketed(pieces) if len(summands(law)) > 1 else pieces
        pieces = before(pieces, r"\," + _differential(notation, model.time))
    if noise == ZERO:
        return pieces
    source = (f"{_D} " if model.kind == "sde" else "") + noise_symbol(model, notation, state)
    shocks = before(writer.factor(noise), r"\," + source)
    return shocks if law == ZERO else [*pieces, *after("+", shocks)]


def inline(pieces: list[Piece]) -> str:
    """Mathematics in running text or a cell, in parts so that every format can wrap it."""
    parts = (re.sub(r"^\\, ", "", each.latex) for each in pieces)
    return " ".join(f"${_spaced(part) if index else part}$" for index, part in enumerate(parts))
