"""Random changes to a term's tree, with new constants drawn on the scale of what they meet."""

from random import Random

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import ONE, Node, call, factors, parameter, power, size, walk
from empdyn.discovery.library import evaluate
from empdyn.discovery.proposer import Proposer
from empdyn.discovery.rules import allowed_operators, periodic_in, uses_only
from empdyn.discovery.terms import Equation, Term, equation_from, is_leaf, term_of

_LARGEST_TERM = 24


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

    def _argument(self) -> Node:
        leaf, other = self._leaf(), self._leaf()
        return self.random.choice(
            (leaf, leaf, leaf, call("mul", leaf, other), call("div", leaf, other), call("sub", leaf, other))
            if leaf != other
            else (leaf, leaf, leaf, power(leaf, 2))
        )

    def _function(self, u: Node) -> Node:
        """A random function that bends within the range of `u`."""
        (low, high), top, choose = self._range(u), self._top(u), self.random.choice
        span, kind = max(high - low, 1e-6 * top), self.random.randrange(9)
        centred = call("sub", u, parameter(value=self.random.uniform(low, high)))
        if kind == 0:
            return call("div", ONE, call("add", self._constant(top / 3), u))
        if kind == 1:
            return call("div", ONE, call("add", self._constant(top**2 / 6), power(choose((u, centred)), 2)))
        if kind == 2:
            return call("exp", call("mul", self._constant(2 / span, True), u))
        if kind == 3:
            return call("div", ONE, call("add", ONE, call("exp", call("mul", self._constant(6 / span, True), centred))))
        if kind == 4:
            return call(
                choose(("sin", "cos", "tanh")), choose((u, call("mul", self._constant(4 / span), choose((u, centred)))))
            )
        if kind == 5:
            return call("pow", u, self._constant(1.0))
        if kind == 6:
            return call("exp", call("mul", self._constant(-8 / span**2), power(centred, 2)))
        if kind == 7:
            return call(choose(("log", "sqrt")), call("add", self._constant(top / 3), u))
        return choose((call("abs", centred), call("abs", u), call("sqrt", u), call("div", ONE, u), power(u, 3)))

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
