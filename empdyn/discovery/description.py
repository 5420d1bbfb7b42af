"""The description length of a law's form, on the scale of a deviance: twice its improbability in nats.

It charges for the size of the search, less for the forms that the sciences use most, and nothing twice.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

from empdyn.base.expression import Node, walk
from empdyn.discovery.terms import Equation, Term, constants_of, is_leaf

_TERM = 1.0
_DEGREE = 2.0
_HIGH_DEGREE = 1.5
_FOREIGN_PRODUCT = 2.0
_OTHER_VARIABLE = 1.0
_INNER_CONSTANT = 0.5
_FURTHER_ATOM = 1.0
_REPEATED_TERM = 0.5
_REPEATED_ATOM = 1.5
_OPERATORS = {
    "add": 0.5,
    "sub": 0.5,
    "mul": 0.5,
    "neg": 0.0,
    "div": 3.5,
    "sin": 3.0,
    "cos": 4.0,
    "abs": 4.0,
    "lag": 3.0,
}
_RARE_OPERATOR = 6.0
_FREE_EXPONENT = 4.0


def _leaves(node: Node) -> set[Node]:
    return {node} if is_leaf(node) else {leaf for arg in node.args for leaf in _leaves(arg)}


@lru_cache(maxsize=20_000)
def _atom_length(atom: Node) -> float:
    length = _INNER_CONSTANT * len(constants_of(atom))
    for node in dict.fromkeys(walk(atom)):
        if node.op == "pow":
            length += _FREE_EXPONENT if node.args[1].op != "num" else _DEGREE / 2
        elif node.args:
            length += _OPERATORS.get(node.op, _RARE_OPERATOR)
    return length


@lru_cache(maxsize=50_000)
def term_length(term: Term, own: Node | None, choices: int) -> float:
    """The length of one term in the equation of the state `own`, among `choices` variables. Constants are apart."""
    degree = sum(exponent for _, exponent in term.powers)
    leaves = {leaf for leaf, _ in term.powers}.union(*map(_leaves, term.atoms))
    others = len(leaves - {own})
    length = _TERM + others * (_OTHER_VARIABLE + 2 * math.log(max(choices - 1, 1)))
    length += _DEGREE * max(degree + len(term.atoms) - 1, 0) + _HIGH_DEGREE * max(degree - 3, 0)
    if degree > 1 and own not in leaves:
        length += _FOREIGN_PRODUCT
    if term.atoms:
        length += sum(map(_atom_length, term.atoms)) + _FURTHER_ATOM * (len(term.atoms) - 1)
    return length


def constant_count(term: Term) -> int:
    """The coefficient, and the constants inside."""
    return 1 + sum(len(constants_of(atom)) for atom in term.atoms)


def law_length(equations: Sequence[Equation], owners: Sequence[Node | None], choices: int) -> float:
    """The length of a system. A term or an atom that it already holds is cheap to use again."""
    lengths: dict[Term, list[float]] = {}
    for equation, own in zip(equations, owners, strict=True):
        for term in equation.terms:
            lengths.setdefault(term, []).append(term_length(term, own, choices))
    length, atoms = 0.0, set()
    for term, uses in lengths.items():
        first, *again = sorted(uses)
        length += first + sum(min(use, _TERM + _REPEATED_TERM) for use in again)
        length -= sum(_atom_length(atom) - _REPEATED_ATOM for atom in term.atoms if atom in atoms)
        atoms.update(term.atoms)
    return length
