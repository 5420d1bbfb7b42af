"""Expressions as SymPy objects. They are built node by node: no text is ever evaluated."""

import operator
from collections.abc import Callable

import sympy

from empdyn.base.expression import UNARY, Node

_FUNCTIONS: dict[str, Callable[..., sympy.Expr]] = {
    **{name: getattr(sympy, name, sympy.Abs) for name in UNARY},
    "step": lambda value: sympy.Heaviside(value, 1),
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
    "neg": operator.neg,
    "min": sympy.Min,
    "max": sympy.Max,
    "lag": sympy.Function("lag"),
}
_LARGEST_EXACT_POWER = 12


def to_sympy(node: Node) -> sympy.Expr:
    """The expression, in plain symbols that are named exactly as the columns and constants."""
    if node.name:
        return sympy.Symbol(node.name)
    if not node.args:
        whole = node.value.is_integer() and abs(node.value) < 1e15
        return sympy.Integer(int(node.value)) if whole else sympy.Float(node.value)
    args = [to_sympy(arg) for arg in node.args]
    if node.op == "pow":
        # Exact integer powers of powers would be worked out digit by digit.
        base, exponent = args
        if not base.is_Symbol and (base.is_Number or base.is_Mul or abs(node.args[1].value) > _LARGEST_EXACT_POWER):
            return sympy.Pow(base, exponent, evaluate=False)
    return _FUNCTIONS[node.op](*args)
