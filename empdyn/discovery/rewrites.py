"""Small simplifications of a law, which a search on a grid of inner constants would miss."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from empdyn.base.expression import Node, map_leaves, number, power, walk
from empdyn.discovery.terms import Equation, Term, constants_of, equation_from, shape_of, term_of


def _with_atom(term: Term, old: Node, new: Node) -> Term:
    return term_of(*(power(*each) for each in term.powers), *(new if atom == old else atom for atom in term.atoms))


def _replaced(law: Sequence[Equation], old: Node, new: Node) -> tuple[Equation, ...]:
    return tuple(
        equation_from(
            (_with_atom(term, old, new) if old in term.atoms else term, value) for term, value in equation.pairs()
        )
        for equation in law
    )


def _rounded(atom: Node) -> Iterator[Node]:
    """The atom with a free exponent made whole."""
    for node in dict.fromkeys(walk(atom)):
        exponent = node.args[1] if node.op == "pow" else node
        if node.op == "pow" and exponent.op == "par" and 1.5 < exponent.value < 6.5:
            yield map_leaves(atom, lambda leaf: number(round(leaf.value)) if leaf == exponent else leaf)  # noqa: B023


def _pruned(node: Node) -> Iterator[Node]:
    """The expression without one side of an inner sum, where that side has a constant of its own."""
    for index, arg in enumerate(node.args if node.op != "lag" else ()):
        if node.op in ("add", "sub") and constants_of(arg) and (index or node.op == "add"):
            yield node.args[1 - index]
        yield from (node._replace(args=(*node.args[:index], new, *node.args[index + 1 :])) for new in _pruned(arg))


def _varies(node: Node) -> bool:
    """Whether every function in it has a variable in its argument."""
    return not node.args or (any(leaf.op == "var" for leaf in walk(node)) and all(map(_varies, node.args)))


def mirrored(law: Sequence[Equation], states: Sequence[str]) -> Iterator[tuple[int, Equation]]:
    """Each equation's index with the image of each other equation, in which their two states change places."""
    for source, target in permutations(range(len(law)), 2):
        names = {states[source]: states[target], states[target]: states[source]}

        def exchanged(leaf: Node, names: dict[str, str] = names) -> Node:
            return leaf._replace(name=names.get(leaf.name, leaf.name)) if leaf.op == "var" else leaf

        pairs = law[source].pairs()
        yield target, equation_from((term_of(map_leaves(term.node, exchanged)), value) for term, value in pairs)


def rewritten(law: Sequence[Equation]) -> list[tuple[Equation, ...]]:
    """The law with two like atoms made one, with an exponent made whole, or with a term or an inner part dropped."""
    atoms = list(
        dict.fromkeys(atom for each in law for term in each.terms for atom in term.atoms if constants_of(atom))
    )
    laws = [_replaced(law, old, new) for old in atoms for new in atoms if old != new and shape_of(old) == shape_of(new)]
    laws += [
        _replaced(law, atom, whole) for atom in atoms for whole in (*_rounded(atom), *filter(_varies, _pruned(atom)))
    ]
    for index, equation in enumerate(law):
        laws += [(*law[:index], equation.without(i), *law[index + 1 :]) for i in range(len(equation.terms))]
    return laws
