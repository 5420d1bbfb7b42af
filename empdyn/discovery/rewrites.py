"""Small simplifications of a law, which a search on a grid of inner constants would miss."""

from collections.abc import Iterator, Sequence

from empdyn.base.expression import Node, call, factors, map_leaves, number, parameter, power, velocity, walk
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


def _absorbed(term: Term) -> Iterator[Term]:
    """x·x^k as one power of x."""
    powers = dict(term.powers)
    for atom in term.atoms:
        if atom.op == "pow" and atom.args[0] in powers and atom.args[1].op == "par":
            leaf, exponent = atom.args
            whole = call("pow", leaf, parameter(value=exponent.value + powers[leaf]))
            yield term_of(
                whole, *(each for each in factors(term.node) if each not in (atom, power(leaf, powers[leaf])))
            )


def _pruned(node: Node) -> Iterator[Node]:
    """The expression without one side of an inner sum, where that side has a constant of its own."""
    for index, arg in enumerate(node.args if node.op != "lag" else ()):
        if node.op in ("add", "sub") and constants_of(arg) and (index or node.op == "add"):
            yield node.args[1 - index]
        yield from (node._replace(args=(*node.args[:index], new, *node.args[index + 1 :])) for new in _pruned(arg))


def _varies(node: Node) -> bool:
    """Whether every function in it has a variable in its argument."""
    return not node.args or (any(leaf.op == "var" for leaf in walk(node)) and all(map(_varies, node.args)))


def images(equation: Equation, source: int, states: Sequence[str]) -> Iterator[dict[int, Equation]]:
    """The equations that would follow from a state's if two states could change places, or all formed a ring."""

    def renamed(names: dict[str, str]) -> Equation:
        names = names | {velocity(old): velocity(new) for old, new in names.items()}

        def moved(leaf: Node) -> Node:
            return leaf._replace(name=names.get(leaf.name, leaf.name)) if leaf.op == "var" else leaf

        return equation_from((term_of(map_leaves(term.node, moved)), value) for term, value in equation.pairs())

    count = len(states)
    for target in set(range(count)) - {source}:
        yield {target: renamed({states[source]: states[target], states[target]: states[source]})}
    for stride in (stride for stride in range(1, count) if count % stride == 0 and count > 2):
        yield {
            (source + shift) % count: renamed(dict(zip(states, [*states[shift:], *states[:shift]], strict=True)))
            for shift in range(stride, count, stride)
        }


def rewritten(law: Sequence[Equation]) -> list[tuple[Equation, ...]]:
    """The law with two like atoms or powers made one, an exponent made whole, or a term or an inner part dropped."""
    atoms = list(
        dict.fromkeys(atom for each in law for term in each.terms for atom in term.atoms if constants_of(atom))
    )
    laws = [_replaced(law, old, new) for old in atoms for new in atoms if old != new and shape_of(old) == shape_of(new)]
    laws += [
        _replaced(law, atom, whole) for atom in atoms for whole in (*_rounded(atom), *filter(_varies, _pruned(atom)))
    ]
    for index, equation in enumerate(law):
        laws += [(*law[:index], equation.without(i), *law[index + 1 :]) for i in range(len(equation.terms))]
        for term in equation.terms:
            for new in _absorbed(term):
                pairs = ((new if each == term else each, value) for each, value in equation.pairs())
                laws.append((*law[:index], equation_from(pairs), *law[index + 1 :]))
    return laws
