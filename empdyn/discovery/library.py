"""The terms from which equations are put together: monomials, and monomials times atoms."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations_with_replacement

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import ONE, Node, product
from empdyn.base.parser import parse_operators
from empdyn.base.program import assemble
from empdyn.discovery import atoms
from empdyn.discovery.rules import allowed_operators, periodic_in, uses_only
from empdyn.discovery.terms import Term, shape_of, term_of
from empdyn.spec.law import SearchSettings

_MOST_MONOMIALS = 400


def evaluate(nodes: Sequence[Node], leaves: Sequence[Node], rows: Floats) -> Floats:
    """Expressions in the leaves at each row of their values, as [row, expression]."""
    program = assemble(nodes, [leaf.name for leaf in leaves if leaf.op == "var"])
    return program.evaluate(arguments(program.lags, leaves, rows))


def arguments(lags: Sequence[Node], leaves: Sequence[Node], rows: Floats) -> Floats:
    """The rows in the order in which a program takes them: the variables, then its own lags."""
    plain = [i for i, leaf in enumerate(leaves) if leaf.op == "var"]
    return rows if len(plain) == len(leaves) else rows[:, plain + [leaves.index(lag) for lag in lags]]


class Library:
    """Terms held as pairs of a multiplier and an atom, so that thousands cost only a few dozen evaluations."""

    def __init__(self, leaves: Sequence[Node]) -> None:
        self.leaves = leaves
        self._parts: dict[Node, int] = {ONE: 0}
        self._pairs: dict[tuple[int, int], None] = {}
        self._shapes: dict[tuple[int, str], int] = {}
        self._terms: dict[int, Term] = {}
        self.shapes: list[int] = []
        """For each term, the index of the first with the same form."""

    def add(self, multipliers: Iterable[Node], functions: Iterable[Node]) -> None:
        left = [self._parts.setdefault(node, len(self._parts)) for node in multipliers]
        for function in functions:
            right, shape = self._parts.setdefault(function, len(self._parts)), shape_of(function)
            for multiplier in left:
                if (multiplier, right) not in self._pairs:
                    self.shapes.append(self._shapes.setdefault((multiplier, shape), len(self._pairs)))
                    self._pairs[multiplier, right] = None
        self._listed, self._indices = list(self._parts), np.array(list(self._pairs), np.int64).reshape(-1, 2)

    def __len__(self) -> int:
        return len(self._pairs)

    @property
    def rich(self) -> list[bool]:
        """Whether each term has an atom."""
        return (self._indices[:, 1] > 0).tolist()

    def term(self, index: int) -> Term:
        if index not in self._terms:
            self._terms[index] = term_of(*(self._listed[part] for part in self._indices[index]))
        return self._terms[index]

    def columns(self, rows: Floats) -> Floats:
        """Every term at every row, as [row, term]."""
        parts = evaluate(self._listed, self.leaves, rows)
        with np.errstate(all="ignore"):
            return np.take(parts, self._indices[:, 0], axis=1) * np.take(parts, self._indices[:, 1], axis=1)


def _monomials(leaves: Sequence[Node], degree: int | None) -> list[Node]:
    """All of a low degree, which falls as the variables grow many; and higher powers of each alone."""
    found: list[tuple[Node, ...]] = [()]
    for n in range(1, (degree or (4 if len(leaves) <= 2 else 3)) + 1):
        level = list(combinations_with_replacement(leaves, n))
        crowded = degree is None and n > 2 and len(found) + len(level) > _MOST_MONOMIALS // 3
        found += [(leaf,) * n for leaf in leaves] if crowded else level
    if degree is None and len(leaves) <= 3:
        found += [(leaf,) * n for leaf in leaves for n in (4, 5)]
    return list(dict.fromkeys(term_of(product(each)).node for each in found))


def build_library(
    leaves: Sequence[Node],
    rows: Floats,
    own: Node | None,
    search: SearchSettings,
    angles: Collection[str],
    wide: bool,
) -> Library:
    """The terms for the equation of `own`: polynomials and the user's operators, and with `wide` all the atoms."""
    library, operators = Library(leaves), allowed_operators(search)
    varying = [i for i in range(len(leaves)) if np.ptp(rows[:, i]) > 0]
    plain = [i for i in varying if periodic_in(leaves[i], angles)]
    amounts, values = [leaves[i] for i in plain], rows[:, plain]
    owner = [own] if own is not None and own in amounts else []
    few = amounts if len(amounts) <= 4 else owner

    def add(multipliers: Iterable[Node], functions: Iterable[Node]) -> None:
        permitted: dict[str, bool] = {}
        kept = []
        for node in functions:
            if (shape := shape_of(node)) not in permitted:
                permitted[shape] = uses_only(node, operators)
            if permitted[shape]:
                kept.append(node)
        library.add(dict.fromkeys(term_of(node).node for node in multipliers), kept)

    library.add(_monomials(amounts, search.degree), [ONE])
    for operator in parse_operators(search.custom_operators).values():
        library.add([ONE, *few], atoms.applications(operator, amounts, values))
    for i in set(varying) - set(plain):
        add([ONE, *few], atoms.trigonometry(leaves[i]))
    radians = [
        i in varying and (i not in plain or (wide and atoms.could_be_radians(rows[:, i]))) for i in range(len(leaves))
    ]
    add([ONE], atoms.couplings(leaves, radians))
    if wide:
        for leaf, column in zip(amounts, values.T, strict=True):
            add([ONE, leaf, *(few if len(few) <= 2 else owner)], atoms.functions(leaf, column))
            partners = [product([leaf] * n + [other]) for n in (0, 1, 2) for other in (ONE, *few)]
            add(partners, atoms.saturations(leaf, column))
        if len(amounts) <= 4:
            for numerators, reciprocal in atoms.quotients(amounts, values, [radians[i] for i in plain]):
                add([each for each in numerators if uses_only(each, operators)], [reciprocal])
            for ratio in atoms.ratios(amounts, values):
                first, second = ratio.args[1].args[0], ratio.args[1].args[1].args[1]
                add([first, second, product([first, second])], [ratio])
    return library
