"""Expressions as plain text that the parser reads back."""

import re

from empdyn.base.expression import Node, call, number

_SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(5)
_IDENTIFIER = re.compile(r"[^\W\d]\w*'?")


def quoted(name: str) -> str:
    """A name as it stands in a formula."""
    return name if _IDENTIFIER.fullmatch(name) else "`" + name.replace("`", "``") + "`"


def to_text(node: Node, digits: int | None = None) -> str:
    """The formula, with numbers to `digits` significant digits, or exact."""
    return _write(node, digits)[0]


def without_minus(node: Node) -> Node | None:
    """The negative of a term that would be written with a leading minus, else None."""
    if node.op == "neg":
        return node.args[0]
    if node.op == "num" or (node.op == "par" and not node.name):
        return number(-node.value) if node.value < 0 else None
    if node.op in ("mul", "div") and (first := without_minus(node.args[0])) is not None:
        return call(node.op, first, node.args[1])
    return None


def _write(node: Node, digits: int | None) -> tuple[str, int]:
    def operand(arg: Node, binding: int) -> str:
        text, strength = _write(arg, digits)
        return text if strength >= binding else f"({text})"

    if node.name:
        return quoted(node.name), _ATOM
    if not node.args:
        text = repr(node.value).removesuffix(".0") if digits is None else f"{node.value:.{digits}g}"
        return text, _SIGNED if text.startswith("-") else _ATOM
    left, right = node.args[0], node.args[-1]
    if node.op in ("add", "sub"):
        flipped = without_minus(right)
        mark = "+" if (node.op == "add") == (flipped is None) else "-"
        return f"{operand(left, _SUM)} {mark} {operand(flipped or right, _PRODUCT)}", _SUM
    if node.op == "mul":
        if right.op == "div" and right.args[0] == number(1):
            return _write(call("div", left, right.args[1]), digits)
        signed = without_minus(right) is not None
        return f"{operand(left, _PRODUCT)}*{operand(right, _POWER if signed else _PRODUCT)}", _PRODUCT
    if node.op == "div":
        return f"{operand(left, _PRODUCT)}/{operand(right, _POWER)}", _PRODUCT
    if node.op == "pow":
        return f"{operand(left, _ATOM)}**{operand(right, _ATOM)}", _POWER
    if node.op == "neg":
        return f"-{operand(left, _POWER)}", _SIGNED
    return f"{node.op}({', '.join(operand(arg, _SUM) for arg in node.args)})", _ATOM
