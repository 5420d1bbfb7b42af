"""The form in which searches hold a law: for each state, a sum of terms with coefficients."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from empdyn.base.expression import (
    ONE,
    Node,
    call,
    factors,
    map_leaves,
    number,
    parameter,
    power,
    product,
    size,
    total,
    walk,
)
from empdyn.base.formula import to_text
from empdyn.base.program import assemble

_MOST_TERMS = 40


@lru_cache(maxsize=20_000)
def shape_of(node: Node) -> str:
    """The expression with its adjustable constants blanked."""
    return to_text(map_leaves(node, lambda leaf: parameter("·") if leaf.op == "par" else leaf))


@lru_cache(maxsize=20_000)
def constants_of(atom: Node) -> tuple[Node, ...]:
    """The distinct adjustable constants. Equal leaves are one constant, like the exponent in x^n/(k^n + x^n)."""
    return tuple(dict.fromkeys(leaf for leaf in walk(atom) if leaf.op == "par"))


def is_leaf(node: Node) -> bool:
    return node.op == "var" or node.op == "lag"


@dataclass(frozen=True, slots=True)
class Term:
    """A monomial in the leaves times atoms, which are any other factors. Build one with `term_of`."""

    node: Node
    shape: str = field(compare=False)
    powers: tuple[tuple[Node, int], ...] = field(compare=False)
    atoms: tuple[Node, ...] = field(compare=False)

    @property
    def degree(self) -> int:
        return sum([exponent for _, exponent in self.powers])

    def __hash__(self) -> int:
        # A string remembers its hash, and a tree does not.
        return hash(self.shape)


def _factors(node: Node) -> Iterator[Node]:
    """The factors, with a whole power of a product of leaves multiplied out."""
    for factor in factors(node):
        base, exponent = factor.args if factor.op == "pow" else (factor, ONE)
        whole = base.op == "mul" and exponent.op == "num" and exponent.value.is_integer()
        if whole and all(map(is_leaf, inner := factors(base))):
            yield from (power(leaf, exponent.value) for leaf in inner)
        else:
            yield factor


def term_of(*parts: Node) -> Term:
    """The product of the parts, in a canonical order."""
    powers: Counter[Node] = Counter()
    atoms = []
    for part in (factor for each in parts for factor in _factors(each) if factor != ONE):
        base, exponent = part, 1.0
        if part.op == "pow" and part.args[1].op == "num":
            base, exponent = part.args[0], part.args[1].value
            if base.op == "pow" and base.args[1].op == "num" and exponent.is_integer():
                base, exponent = base.args[0], exponent * base.args[1].value
        elif part.op == "div" and part.args[0] == ONE:
            base, exponent = part.args[1], -1.0
        if is_leaf(base) and exponent.is_integer() and not constants_of(base):
            powers[base] += int(exponent)
        else:
            atoms.append(part)
    ordered = sorted((leaf, exponent) for leaf, exponent in powers.items() if exponent > 0)
    atoms += [call("div", ONE, power(leaf, -exponent)) for leaf, exponent in powers.items() if exponent < 0]
    atoms.sort(key=lambda atom: (atom.op == "div", shape_of(atom)))
    ordered_parts = [*(power(leaf, exponent) for leaf, exponent in ordered), *atoms]
    return Term(product(ordered_parts), "*".join(map(shape_of, ordered_parts)) or "1", tuple(ordered), tuple(atoms))


class Equation(NamedTuple):
    """A sum of terms, each with its coefficient."""

    terms: tuple[Term, ...] = ()
    coefficients: tuple[float, ...] = ()

    @property
    def shape(self) -> tuple[str, ...]:
        return tuple(sorted(term.shape for term in self.terms))

    @property
    def complexity(self) -> int:
        """The number of symbols, numbers and operators."""
        return size(self.node)

    @property
    def node(self) -> Node:
        """The equation with anonymous constants, which evaluate to their values."""
        return total(product([parameter(value=value), *factors(term.node)]) for term, value in self.pairs())

    def pairs(self) -> Iterator[tuple[Term, float]]:
        return zip(self.terms, self.coefficients, strict=True)

    def without(self, index: int) -> "Equation":
        return equation_from(pair for position, pair in enumerate(self.pairs()) if position != index)


def _place(term: Term) -> tuple[int, int, float, str]:
    lag = max((leaf.args[1].value for leaf, _ in term.powers if leaf.args), default=0.0)
    return len(term.atoms), term.degree, lag, term.shape


def equation_from(pairs: Iterable[tuple[Term, float]]) -> Equation:
    """An equation in the order of writing: low degrees first, and functions last. Equal terms are merged."""
    merged: dict[Term, float] = {}
    for term, value in pairs:
        merged[term] = merged.get(term, 0.0) + float(value)
    terms = sorted(merged, key=_place)
    return Equation(tuple(terms), tuple(merged[term] for term in terms))


def expanded(node: Node) -> Equation:
    """Any expression as a sum of terms, with products of sums multiplied out while that stays small."""
    return equation_from((term_of(*parts), value) for value, parts in _expand(node))


def _expand(node: Node) -> list[tuple[float, list[Node]]]:
    if not any(each.op == "var" for each in walk(node)):
        return [(float(assemble([node], []).evaluate([[]])[0, 0]), [])]
    left, right = node.args[0] if node.args else node, node.args[-1] if node.args else node
    if node.op in ("add", "sub", "neg"):
        sign = 1 if node.op == "add" else -1
        return ([] if node.op == "neg" else _expand(left)) + [(sign * value, parts) for value, parts in _expand(right)]
    if node.op == "div" and left != ONE:
        return _expand(call("mul", left, call("div", ONE, right)))
    if node.op == "div" and right.op == "mul":
        return _expand(product(call("div", ONE, factor) for factor in factors(right)))
    if node.op == "pow" and right == number(2) and not is_leaf(left):
        return _expand(call("mul", left, left))
    if node.op == "mul":
        first, second = _expand(left), _expand(right)
        if len(first) * len(second) <= _MOST_TERMS:
            return [(a * b, [*these, *those]) for a, these in first for b, those in second]
    return [(1.0, [node])]


@dataclass(frozen=True)
class Naming:
    """Equations whose constants have names, so that they can be fitted."""

    equations: Sequence[Equation]
    laws: list[Node]
    values: dict[str, float]
    coefficient_names: list[list[str | None]]
    """For each equation and term; None where the coefficient is known."""
    atoms: Mapping[Node, Node]
    """Each atom that has constants, with names for them."""

    def updated(self, values: Mapping[str, float]) -> list[Equation]:
        """The equations with new values for the constants."""

        def valued(leaf: Node) -> Node:
            return parameter(value=values[leaf.name]) if leaf.op == "par" else leaf

        atoms = {atom: map_leaves(named, valued) for atom, named in self.atoms.items()}

        def moved(term: Term) -> Term:
            if not any(atom in atoms for atom in term.atoms):
                return term
            changed = tuple(atoms.get(atom, atom) for atom in term.atoms)
            return Term(product([*(power(*each) for each in term.powers), *changed]), term.shape, term.powers, changed)

        return [
            Equation(
                tuple(map(moved, equation.terms)),
                tuple(values[name] if name else old for name, old in zip(names, equation.coefficients, strict=True)),
            )
            for equation, names in zip(self.equations, self.coefficient_names, strict=True)
        ]


def named(equations: Sequence[Equation], known: Sequence[Collection[Term]] = (), taken: Collection[str] = ()) -> Naming:
    """Name coefficients c1, c2, … and inner constants k1, k2, …, avoiding the names in `taken`.

    Equal atoms share their constants, as one functional response does in a prey's and a predator's equation.
    The coefficients of each equation's `known` terms stay numbers.
    """
    outer = (name for n in count(1) if (name := f"c{n}") not in taken)
    inner = (name for n in count(1) if (name := f"k{n}") not in taken)
    values: dict[str, float] = {}
    atoms: dict[Node, Node] = {}

    def fresh(names: Iterator[str], value: float) -> Node:
        name = next(names)
        values[name] = value
        return parameter(name)

    def with_names(atom: Node) -> Node:
        if constants_of(atom) and atom not in atoms:
            given = {leaf: fresh(inner, leaf.value) for leaf in constants_of(atom)}
            atoms[atom] = map_leaves(atom, lambda leaf: given.get(leaf, leaf))
        return atoms.get(atom, atom)

    laws, coefficient_names = [], []
    for index, equation in enumerate(equations):
        fixed = known[index] if known else ()
        heads = [number(value) if term in fixed else fresh(outer, value) for term, value in equation.pairs()]
        coefficient_names.append([head.name or None for head in heads])
        laws.append(
            total(
                product([head, *(power(*each) for each in term.powers), *map(with_names, term.atoms)])
                for head, term in zip(heads, equation.terms, strict=True)
            )
        )
    return Naming(equations, laws, values, coefficient_names, atoms)
