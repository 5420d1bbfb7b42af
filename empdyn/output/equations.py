"""A model's equations as LaTeX and Markdown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from empdyn.base.expression import ZERO, names, summands, velocity
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.output.latex import LINE, Piece, Writer, after, before, bracketed, broken, piece
from empdyn.output.notation import Notation

_LINES_IN_A_BLOCK, _TALLEST_BLOCK = 12, 20
_D = r"\mathrm{d}"


@dataclass(frozen=True)
class Equations:
    """Typeset equations, each as rows of an `aligned` environment."""

    equations: tuple[tuple[str, ...], ...]
    name: str = "law"

    @property
    def rows(self) -> tuple[str, ...]:
        return tuple(row for equation in self.equations for row in equation)

    def latex(self) -> str:
        return _aligned(self.rows)

    def parts(self) -> list["Equations"]:
        """The equations in groups that suit a page. Only one that is longer than a page is itself divided."""
        groups: list[list[tuple[str, ...]]] = []
        for equation in self.equations:
            for first in range(0, len(equation), _TALLEST_BLOCK):
                rows = equation[first : first + _TALLEST_BLOCK]
                if not groups or sum(map(len, groups[-1])) + len(rows) > _LINES_IN_A_BLOCK:
                    groups.append([])
                groups[-1].append(rows)
        return [Equations(tuple(each), f"{self.name}-{n}" if n > 1 else self.name) for n, each in enumerate(groups, 1)]

    def markdown(self, numbered: bool = False) -> str:
        """Display mathematics. It comes in parts, because a page cannot break inside one."""
        return "\n\n".join(
            f"$$\n{part.latex()}\n$$" + (f" {{#eq-{part.name}}}" if numbered else "") for part in self.parts()
        )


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
    equations = []
    for left, right in sides.values():
        first, *rest = broken(right, room)
        equations.append((f"{left.latex} &= {first}", *(rf"&\quad {_spaced(line)}" for line in rest)))
    return Equations(tuple(equations), name)


def for_rounding(result: Result) -> pd.DataFrame:
    """The parameters, with errors small enough that the law still fits once its numbers are rounded to them.

    Terms that nearly cancel, as in 1.2221·x − 0.2216·lag(x), each have a wide error while their sum is known closely.
    """
    table = result.parameters.copy()
    for law in result.model.laws.values():
        own = table.index.isin(names([law], "par")) & np.isfinite(table.std_error) & (table.std_error > 0)
        errors = result.parameters.std_error[own].to_numpy()
        correlation = result.covariance[np.ix_(own, own)] / np.outer(errors, errors)
        if len(errors) > 1 and np.isfinite(correlation).all():
            given_the_others = errors / np.sqrt(np.abs(np.diag(np.linalg.pinv(correlation, hermitian=True))))
            table.loc[own, "std_error"] = np.fmin(table.std_error[own], 10 * given_the_others)
    return table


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
