"""Random changes to a term's tree, with new constants drawn on the scale of what they meet."""

from random import Random

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import ONE, Node, call, factors, parameter, power, product, size, walk
from empdyn.discovery.library import evaluate
from empdyn.discovery.proposer import Proposer
from empdyn.discovery.rules import allowed_operators, periodic_in, uses_only
from empdyn.discovery.terms import Equation, Term, constants_of, equation_from, is_leaf, term_of

_LARGEST_TERM = 24
_FUNCTIONS = 12


def _replaced(node: Node, old: Node, new: Node) -> Node:
    if node == old:
        return new
    return node if is_leaf(node) else node._replace(args=tuple(_replaced(arg, old, new) for arg in node.args))


def _parts(node: Node) -> list[Node]:
    """The subtrees that may be changed, which leaves out fixed numbers and the insides of a lag."""
    inner = [] if is_leaf(node) else [part for arg in node.args for part in _parts(arg)]
    return inner if node.op == "num" else [node, *inner]


class Mutator:
    def __init__(self, proposer: Proposer, rows: Floats, random: Random) -> None:
        self.leaves, self.angles, self.random = proposer.leaves, proposer.angles, random
        self.operators = allowed_operators(proposer.search)
        self.sample = rows[:: max(1, len(rows) // 48)].copy()
        self.deck: list[tuple[Node | None, int]] = []
        self.ranges: dict[Node, tuple[float, float]] = {}

    def offspring(self, parent: Equation) -> list[Term]:
        """New terms: one of the parent's changed, or all of them under one new factor."""
        if not parent.terms or self.random.random() < 0.1:
            factor = self._function(self._argument())
            nodes = [call("mul", term.node, factor) for term in parent.terms] or [factor]
        else:
            rich = [term for term in parent.terms if term.atoms]
            nodes = [self._mutated(self.random.choice([*parent.terms, *rich, *rich]).node)]
        return [term for term in map(term_of, nodes) if self._is_valid(term.node)]

    def scaffold(self, parent: Equation) -> Equation:
        """A new function, or one of the parent's mutated, times several multipliers, beside the plain terms.

        Fitted so, its inner constants find their place before it is known which of these terms belong.
        """
        choose, rich = self.random.choice, [term for term in parent.terms if term.atoms]
        leaves = self.random.sample(self.leaves, min(len(self.leaves), 3))
        multipliers, kept = [ONE, *leaves], [term for term in parent.terms if not term.atoms]
        if rich and self.random.random() < 0.35:
            old = choose(rich)
            function = product(term_of(self._mutated(product(old.atoms))).atoms)
            multipliers.append(product(power(*each) for each in old.powers))
            kept += [term for term in rich if term != old and len(rich) == 2]
        else:
            if not self.deck:
                # Dealing every function of every variable in turn misses none by bad luck.
                self.deck = [(u, kind) for u in (*leaves, None, None) for kind in range(_FUNCTIONS)]
                self.random.shuffle(self.deck)
            u, kind = self.deck.pop()
            function = self._function(u or self._argument(pair=True), kind)
            multipliers.append(call("mul", self._leaf(), self._leaf()))
        terms = [*kept, *map(term_of, (ONE, *leaves)), *(term_of(each, function) for each in multipliers)]
        return equation_from((term, 1.0) for term in dict.fromkeys(terms) if self._is_valid(term.node))

    def varied(self, parent: Equation) -> Equation:
        """The parent with one part of a term made slightly more general."""
        parts = [part for term in parent.terms for atom in term.atoms or [term.node] for part in _parts(atom)[-6:]]
        if not parts:
            return parent
        old = self.random.choice(parts)
        new = self._generalized(old, 0.05)
        holder = self.random.choice([term for term in parent.terms if old in walk(term.node)])
        changed = term_of(_replaced(holder.node, old, new))
        if not self._is_valid(changed.node):
            return parent
        return equation_from((changed if term == holder else term, value) for term, value in parent.pairs())

    def _is_valid(self, node: Node) -> bool:
        # A factor that holds no variable would only repeat the coefficient.
        varies = node == ONE or all(any(map(is_leaf, walk(factor))) for factor in factors(node))
        # A factor that is a sum would only repeat several terms.
        return (
            varies
            and not any(factor.op in ("add", "sub") for factor in factors(node))
            # Without a constant inside, these functions would mean something else in other units.
            and all(constants_of(each) for each in walk(node) if each.op in ("exp", "log", "tanh"))
            and size(node) <= _LARGEST_TERM
            and uses_only(node, self.operators)
            and periodic_in(node, self.angles)
        )

    def _range(self, node: Node) -> tuple[float, float]:
        if node not in self.ranges:
            values = evaluate([node], self.leaves, self.sample)
            low, high = float(values.min()), float(values.max())
            self.ranges[node] = (
                (low, high) if np.isfinite(high - low) and 1e-100 < max(high, -low) < 1e100 else (0.0, 1.0)
            )
        return self.ranges[node]

    def _top(self, node: Node) -> float:
        return max(map(abs, self._range(node)))

    def _constant(self, scale: float, signed: bool = False) -> Node:
        sign = self.random.choice((-1, 1)) if signed else 1
        return parameter(value=sign * scale * self.random.lognormvariate(0, 0.8))

    def _leaf(self) -> Node:
        return self.random.choice(self.leaves)

    def _plus_variable(self, node: Node, share: float) -> Node:
        other = power(self._leaf(), self.random.choice((1, 1, 1, 2)))
        return call("add", node, call("mul", self._constant(share * self._top(node) / self._top(other), True), other))

    def _argument(self, pair: bool = False) -> Node:
        leaf, other = self.random.sample(self.leaves, 2) if pair and self.leaves[1:] else (self._leaf(), self._leaf())
        if leaf == other:
            return leaf if self.random.random() < 0.9 else power(leaf, 2)
        mixed = call("add", leaf, call("mul", self._constant(self._top(leaf) / self._top(other), True), other))
        radius = call("add", power(min(leaf, other), 2), power(max(leaf, other), 2))
        return self.random.choice(
            (leaf, mixed, mixed, mixed, radius, call("mul", leaf, other), call("div", leaf, other))
        )

    def _function(self, u: Node, kind: int | None = None) -> Node:
        """A random function that bends within the range of `u`."""
        (low, high), top, choose = self._range(u), self._top(u), self.random.choice
        span = max(high - low, 1e-6 * top)
        centred = call("sub", u, parameter(value=self.random.uniform(low, high)))
        shifted = call("add", parameter(value=self._constant(top / 3).value - min(low, 0)), u)

        def times(scale: float, node: Node, signed: bool = False) -> Node:
            return call("mul", self._constant(scale, signed), node)

        def over(node: Node) -> Node:
            return call("div", ONE, node)

        bump = call("add", self._constant(top**2 / 6), power(choose((u, centred)), 2))
        functions = (
            over(shifted),
            over(bump),
            over(call("add", shifted, times(1 / top, power(u, 2)))),
            over(call("add", ONE, call("exp", times(6 / span, centred, True)))),
            call("exp", times(2 / span, u, True)),
            call("exp", times(-8 / span**2, power(centred, 2))),
            call("exp", times(-top / 2, over(u))),
            call("sin", call("add", times(6 / span, u), self._constant(1.0, True))),
            call(choose(("sin", "cos", "tanh")), choose((u, times(4 / span, choose((u, centred)))))),
            call("pow", choose((u, u, shifted)), self._constant(1.0, True)),
            choose((call("log", shifted), call("sqrt", shifted), call("sqrt", bump), over(call("sqrt", bump)))),
            choose((call("abs", centred), call("abs", u), call("sqrt", u), over(u), power(u, 3))),
        )
        return choose(functions) if kind is None else functions[kind]

    def _generalized(self, node: Node, share: float) -> Node:
        """Something more general, which differs from `node` by about `share` of its size."""
        kind = self.random.randrange(4)
        if node.op == "par" or kind == 0:
            return self._plus_variable(node, share)
        if kind == 1:
            return call("add", node, self._constant(share * self._top(node), True))
        if node.op == "pow" and node.args[1].op == "num":
            return call(
                "pow", node.args[0], parameter(value=node.args[1].value * (1 + self.random.gauss(0, share / 2)))
            )
        return call("pow", node, parameter(value=1 + self.random.gauss(0, share)))

    def _mutated(self, node: Node) -> Node:
        kind, parts = self.random.randrange(8), _parts(node)
        if kind < 2 or not parts:
            return call("mul", node, self._function(self._argument()))
        old = self.random.choice(parts)
        if kind == 2:
            return call("mul", node, self._leaf())
        if kind == 3:
            return _replaced(node, self.random.choice(factors(node)), ONE)
        if kind == 4 and old.op == "par":
            return _replaced(node, old, self._constant(old.value))
        if kind == 4:
            return _replaced(node, old, self._argument())
        if kind == 5 and old.op != "par":
            return _replaced(node, old, self._function(old))
        return _replaced(node, old, self._generalized(old, 0.5))
