"""Operators on their way to Julia, and equations on their way back."""

from collections.abc import Sequence

from empdyn.base.expression import UNARY, Node, call, map_leaves, number, parameter, variable
from empdyn.base.parser import Operator, parse_known
from empdyn.toolchain.files import digest

_INFIX = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_START = 1.0
"""The value of a named constant in a user's operator, until the judge fits it."""
_U, _V = variable("u"), variable("v")
BUILT_IN = {f"empdyn_{name}": Operator(("u",), call(name, _U)) for name in UNARY} | {
    "empdyn_pow": Operator(("u", "v"), call("pow", _U, _V))
}
"""The functions of julia/operators.jl that a search can be given."""


def julia_definition(operator: Operator) -> tuple[str, str]:
    """A name and a Julia definition for a user's operator. They are written from its tree, with none of its text."""

    def code(node: Node) -> str:
        if node.op == "var":
            return f"u{operator.arguments.index(node.name)}"
        if not node.args:
            return f"oftype(u0, {node.value if node.op == 'num' else _START!r})"
        args = [code(arg) for arg in node.args]
        if node.op == "neg":
            return f"(-{args[0]})"
        return (
            f"({args[0]} {_INFIX[node.op]} {args[1]})" if node.op in _INFIX else f"empdyn_{node.op}({', '.join(args)})"
        )

    rest = f"({', '.join(f'u{i}' for i in range(len(operator.arguments)))}) = {code(operator.body)}"
    name = f"custom_{digest(rest)}"
    return name, name + rest


def from_pysr(text: str, columns: Sequence[Node], operators: dict[str, Operator]) -> Node:
    """An equation of PySR's, whose x0, x1, … stand for `columns`. Its numbers become constants to fit."""
    given = {f"x{i}": column for i, column in enumerate(columns)}
    # The numbers inside a user's operator belong to its definition, so they are hidden until the rest are replaced.
    hidden = {
        name: Operator(
            each.arguments, map_leaves(each.body, lambda x: x._replace(name="known") if x.op == "num" else x)
        )
        for name, each in operators.items()
    }

    def restored(leaf: Node) -> Node:
        if leaf.op == "var":
            return given[leaf.name]
        if leaf.op == "par":
            return parameter(value=_START)
        return number(leaf.value) if leaf.name else parameter(value=leaf.value)

    return map_leaves(parse_known(text, given, hidden), restored)
