"""Expression trees: plain immutable tuples, cheap enough to build for every candidate of a search."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import NamedTuple

UNARY = ("sin", "cos", "tan", "exp", "log", "sqrt", "abs", "tanh", "atan", "sign", "step")
BINARY = ("min", "max", "lag")


class Node(NamedTuple):
    """A node of an expression.

    Leaves are `num` (a known number), `var` (a column, time or a velocity) and `par` (a constant to fit, which is
    anonymous and carries its own value during a search). The rest are `add`, `sub`, `mul`, `div`, `pow`, `neg` and
    the functions in `UNARY` and `BINARY`. `lag(x, d)` is x as it was d earlier: in rows for a map, else in time.
    """

    op: str
    args: tuple["Node", ...] = ()
    name: str = ""
    value: float = 0.0


def number(value: float) -> Node:
    return Node("num", value=float(value))


def variable(name: str) -> Node:
    return Node("var", name=name)


def parameter(name: str = "", value: float = 0.0) -> Node:
    return Node("par", name=name, value=float(value))


def call(op: str, *args: Node) -> Node:
    return Node(op, args)


ZERO, ONE = number(0), number(1)


def velocity(state: str) -> str:
    """The name of a state's first derivative in a second-order law."""
    return state + "'"


def total(terms: Iterable[Node]) -> Node:
    """The sum of the terms; zero for none."""
    kept = [term for term in terms if term != ZERO]
    return reduce(lambda left, right: Node("add", (left, right)), kept) if kept else ZERO


def product(factors: Iterable[Node]) -> Node:
    """The product of the factors; one for none."""
    kept = [factor for factor in factors if factor != ONE]
    return reduce(lambda left, right: Node("mul", (left, right)), kept) if kept else ONE


def power(base: Node, exponent: float) -> Node:
    return base if exponent == 1 else Node("pow", (base, number(exponent)))


def walk(node: Node) -> Iterator[Node]:
    """Every node, parents first and left to right."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(node.args))


def size(node: Node) -> int:
    """The number of symbols, numbers and operators: an expression's complexity."""
    return sum(1 for _ in walk(node))


def names(nodes: Iterable[Node], op: str) -> tuple[str, ...]:
    """The distinct names of the `var` or `par` leaves, in order of appearance."""
    return tuple(dict.fromkeys(leaf.name for node in nodes for leaf in walk(node) if leaf.op == op))


def map_leaves(node: Node, change: Callable[[Node], Node]) -> Node:
    """Rebuild the tree with each leaf changed, left to right."""
    if not node.args:
        return change(node)
    return Node(node.op, tuple([map_leaves(arg, change) for arg in node.args]))


def with_numbers(node: Node, values: Mapping[str, float]) -> Node:
    """Replace the named constants in `values` by their numbers."""
    return map_leaves(
        node, lambda leaf: number(values[leaf.name]) if leaf.op == "par" and leaf.name in values else leaf
    )


def summands(node: Node, sign: int = 1) -> list[tuple[int, Node]]:
    """The terms of the outermost sum, each with its sign."""
    if node.op == "neg":
        return summands(node.args[0], -sign)
    if node.op in ("add", "sub"):
        return summands(node.args[0], sign) + summands(node.args[1], sign if node.op == "add" else -sign)
    return [] if node == ZERO else [(sign, node)]


def factors(node: Node) -> list[Node]:
    """The factors of the outermost product."""
    return factors(node.args[0]) + factors(node.args[1]) if node.op == "mul" else [node]


def is_linear(node: Node) -> bool:
    """Whether the expression is a constant plus constant multiples of variables and their lags."""
    varying = [arg for arg in node.args if names([arg], "var")]
    if not varying or node.op == "lag":
        return True
    scaled = len(varying) == 1 and (node.op == "mul" or (node.op == "div" and varying[0] == node.args[0]))
    return (scaled or node.op in ("add", "sub", "neg")) and all(map(is_linear, varying))
