"""The description length of a law's form, on the scale of a deviance: twice its improbability in nats.

It charges for the size of the search, less for the forms that the sciences use most, and nothing twice.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from empdyn.base.expression import Node, call, map_leaves, names, variable, walk
from empdyn.discovery.rules import periodic_in
from empdyn.discovery.terms import Equation, Term, constants_of, is_leaf, shape_of

_TERM = 1.0
_DEGREE = 2.0
_HIGH_DEGREE = 1.5
_FOREIGN_PRODUCT = 2.0
_OTHER_VARIABLE = 1.0
_OPEN_EQUATION = 2.0
_REPEATED_TERM = 0.5
_REPEATED_ATOM = 1.5
_MIRRORED_SHARE = 0.5
_HALF_ANGLE, _FURTHER_WAVE = 3.0, 2.0

# The textbook functions, by the power of their own variable that multiplies them. A dot is a constant to fit.
_TEXTBOOK = {
    "1/(· + u)": (5.5, 4.5),
    "1/(· + u**2)": (6.0, 7.0, 5.5),
    "1/(u + ·*v)": (8.0, 6.0),
    "1/(1 + (u/·)**·)": (5.0, 6.0),
    "(u/·)**·/(1 + (u/·)**·)": (4.5,),
    "1/(1 + (u/·)**3)": (7.5,),
    "1/(1 + (u/·)**4)": (7.5,),
    "(u/·)**3/(1 + (u/·)**3)": (7.5,),
    "(u/·)**4/(1 + (u/·)**4)": (7.5,),
    "1/(1 + exp(·*(u - ·)))": (4.5,),
    "tanh(·*u)": (5.5,),
    "exp(·*u)": (5.0, 5.0),
    "log(·*u)": (7.0, 4.5),
    "u**·": (4.5,),
    "sqrt(u)": (6.0,),
    "abs(u)": (7.0, 5.0),
    "1/u": (6.0,),
    "1/u**2": (7.0,),
    "sin(u)": (4.0,),
    "cos(u)": (5.5,),
    "1/sin(u)": (4.0,),
    "1/cos(u)": (4.0,),
    "sin(u - v)": (4.0,),
    "sin(·*u)": (10.0,),
    "sin(·*u + ·)": (9.0,),
}
_ODD_DEGREE = 4.0
_FURTHER_ATOM = 0.5
_ODD_ATOM = 3.0
_OPERATORS = {
    "add": 1.0,
    "sub": 1.0,
    "mul": 1.0,
    "neg": 0.0,
    "div": 3.5,
    "sin": 3.0,
    "cos": 4.0,
    "abs": 4.0,
    "lag": 3.0,
}
_RARE_OPERATOR = 5.0
_FREE_EXPONENT = 4.0
_LETTERS = "uvwabcdefghijklmnopqrstxyz"


@lru_cache(maxsize=50_000)
def _leaves(node: Node) -> list[Node]:
    return [node] if is_leaf(node) else list(dict.fromkeys(leaf for arg in node.args for leaf in _leaves(arg)))


@lru_cache(maxsize=50_000)
def _pattern(node: Node, first: str = "") -> str:
    """The form with its variables lettered in order of appearance, after `first`."""
    letters = dict(zip(dict.fromkeys([*filter(None, [first]), *names([node], "var")]), _LETTERS, strict=False))
    lettered = map_leaves(node, lambda leaf: variable(letters.get(leaf.name, "z")) if leaf.op == "var" else leaf)
    return shape_of(lettered).replace("`", "")


@lru_cache(maxsize=20_000)
def _atom_lengths(atom: Node) -> tuple[float, ...]:
    if (pattern := _pattern(atom)) in _TEXTBOOK:
        return _TEXTBOOK[pattern]
    length = _ODD_ATOM
    for node in dict.fromkeys(walk(atom)):
        if node.op == "pow":
            length += _FREE_EXPONENT if node.args[1].op != "num" else _DEGREE / 2
        elif node.args:
            length += _OPERATORS.get(node.op, _RARE_OPERATOR)
    return (length, length + _DEGREE)


def _term_length(term: Term, own: Node, choices: int) -> float:
    powers = dict(term.powers)
    leaves = set(powers).union(*map(_leaves, term.atoms))
    length = _TERM + len(leaves - {own}) * (_OTHER_VARIABLE + 2 * math.log(max(choices - 1, 1)))
    length += _HIGH_DEGREE * max(sum(powers.values()) - 3, 0)
    if not term.atoms:
        degree = sum(powers.values())
        return length + _DEGREE * max(degree - 1, 0) + (_FOREIGN_PRODUCT if degree > 1 and own not in leaves else 0)
    distinct = dict.fromkeys(term.atoms)
    length += _DEGREE * (len(term.atoms) - len(distinct))
    for atom in distinct:
        lengths, inside = _atom_lengths(atom), _leaves(atom)
        degree = powers.pop(inside[0], 0) if inside else 0
        usual = min(degree, len(lengths) - 1)
        length += lengths[usual] + _ODD_DEGREE * (degree - usual)
    return length + _DEGREE * sum(powers.values()) + _FURTHER_ATOM * (len(distinct) - 1)


def constant_count(term: Term) -> int:
    """The coefficient, and the constants inside."""
    return 1 + sum(len(constants_of(atom)) for atom in term.atoms)


class Place(NamedTuple):
    """What a term's form means in one state's equation."""

    length: float
    """Without its constants."""
    role: str
    """The form, with only the equation's own state told from the other variables."""
    proportional: bool
    """Whether it holds the equation's own state."""
    angles: frozenset[str]
    """The variables that it takes as radians."""
    amounts: frozenset[str]
    """The variables in which it is not periodic."""


# Searches meet one form with ever new constants, so this cache goes by the form alone.
_PLACES: dict[tuple[str, str, int], Place] = {}
_MOST_PLACES = 50_000


def place_of(term: Term, state: str, choices: int) -> Place:
    """The term in the equation of `state`, among `choices` variables."""
    if (place := _PLACES.get((term.shape, state, choices))) is None:
        if len(_PLACES) > _MOST_PLACES:
            _PLACES.clear()
        own = variable(state)
        powers = sorted((leaf == own, exponent) for leaf, exponent in term.powers)
        waves = (node for node in walk(term.node) if node.op in ("sin", "cos") and not constants_of(node))
        place = _PLACES[term.shape, state, choices] = Place(
            _term_length(term, own, choices),
            f"{powers} {sorted(_pattern(atom, state) for atom in term.atoms)}",
            own in _leaves(term.node),
            frozenset(names(waves, "var")),
            frozenset(name for name in names([term.node], "var") if not periodic_in(term.node, [name])),
        )
    return place


def pattern_of(equation: Equation, places: Sequence[Place]) -> list[tuple[str, bool]]:
    """The roles and signs of the terms, which equations that mirror each other have in common."""
    return sorted([(place.role, value > 0) for place, value in zip(places, equation.coefficients, strict=True)])


def law_length(equations: Sequence[Equation], states: Sequence[str], choices: int) -> float:
    """The length of a system. A term, an atom or the pattern of a whole equation is cheap to use again."""
    uses: dict[Node, tuple[Term, Place, list[float]]] = {}
    length, patterns = 0.0, []
    for equation, state in zip(equations, states, strict=True):
        places = [place_of(term, state, choices) for term in equation.terms]
        share = _MIRRORED_SHARE if (pattern := pattern_of(equation, places)) in patterns else 1.0
        patterns.append(pattern)
        length += 0.0 if all(place.proportional for place in places) else share * _OPEN_EQUATION
        for term, place in zip(equation.terms, places, strict=True):
            uses.setdefault(term.node, (term, place, []))[2].append(share * place.length)
    atoms: set[Node] = set()
    angles: set[str] = set()
    for term, place, lengths in uses.values():
        if len(lengths) == 1 and not term.atoms:
            length += lengths[0]
            continue
        first, *again = sorted(lengths)
        saved = sum(min(_atom_lengths(atom)) - _REPEATED_ATOM for atom in atoms.intersection(term.atoms))
        # A further use, even in an equation that the term suits better, never makes it cheaper.
        joint = first + sum(min(use, _TERM + _REPEATED_TERM) for use in again)
        length += max(max(joint, *lengths) - saved, _TERM * _MIRRORED_SHARE * len(lengths))
        atoms.update(term.atoms)
        angles.update(place.angles)
    # A law that takes the sine of a variable is as a rule periodic in it, and its cosine is then no surprise.
    for name in angles:
        if any(name in place.amounts for _, place, _ in uses.values()):
            length += _HALF_ANGLE
        elif {call("sin", variable(name)), call("cos", variable(name))} <= atoms:
            length -= _FURTHER_WAVE
    return length
