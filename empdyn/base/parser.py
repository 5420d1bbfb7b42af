"""A parser for users' formulas. It builds trees and runs nothing."""

import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NoReturn

from empdyn.base import limits
from empdyn.base.expression import BINARY, ONE, UNARY, Node, call, map_leaves, names, number, parameter, variable
from empdyn.errors import FormulaError, suggest

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*'?)|(?P<quoted>`(?:[^`]|``)+`'?)|(?P<mark>\*\*|\S))"
)
_TYPOGRAPHY = {"−": "-", "–": "-", "·": "*", "⋅": "*", "×": "*", "**": "^"}
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": math.pow,
    "neg": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
    "sign": lambda value: (value > 0) - (value < 0),
    "step": lambda value: value >= 0,
    **{name: getattr(math, name) for name in UNARY if hasattr(math, name)},
}


@dataclass(frozen=True)
class Operator:
    """A function defined by a formula in its arguments."""

    arguments: tuple[str, ...]
    body: Node

    def applied(self, *args: Node) -> Node:
        given = dict(zip(self.arguments, args, strict=True))
        return map_leaves(self.body, lambda leaf: given[leaf.name] if leaf.op == "var" else leaf)


_U = variable("u")
_DERIVED = {
    "ln": Operator(("u",), call("log", _U)),
    "log10": Operator(("u",), call("div", call("log", _U), number(math.log(10)))),
    "Abs": Operator(("u",), call("abs", _U)),
    "cot": Operator(("u",), call("div", ONE, call("tan", _U))),
}


def parse(text: str, variables: Collection[str], operators: Mapping[str, Operator] | None = None) -> Node:
    """Parse a formula. A name in `variables` is a variable, `pi` is π, and any other name is a constant to fit.

    A name that is not an identifier goes in backticks, with any backtick in it doubled.
    """
    if len(text) > limits.MAX_FORMULA_CHARACTERS:
        raise FormulaError(f"A formula has {len(text):,} characters; the limit is {limits.MAX_FORMULA_CHARACTERS:,}.")
    return _Parser(text, variables, {**_DERIVED, **(operators or {})}).whole()


def parse_known(text: str, variables: Collection[str], operators: Mapping[str, Operator] | None = None) -> Node:
    """Parse a formula in which every name must be a variable."""
    node = parse(text, variables, operators)
    for name in names([node], "par"):
        raise FormulaError(f'No column "{name}" for the formula "{text[:80]}".{suggest(name, variables)}')
    return node


def parse_operators(definitions: Iterable[str]) -> dict[str, Operator]:
    """Parse definitions such as `hill(u) = u^2/(k + u^2)`. A name that is no argument is a constant to fit."""
    operators: dict[str, Operator] = {}
    for definition in definitions:
        head, _, body = definition.partition("=")
        name, _, listed = head.strip().removesuffix(")").partition("(")
        arguments = tuple(argument.strip() for argument in listed.split(","))
        if not body or not all(word.isidentifier() for word in (name.strip(), *arguments)):
            raise FormulaError(f'Write the operator "{definition[:80]}" in the form "hill(u) = u^2/(1 + u^2)".')
        operators[name.strip()] = Operator(arguments, parse(body, arguments, operators))
    return operators


class _Parser:
    def __init__(self, text: str, variables: Collection[str], operators: Mapping[str, Operator]) -> None:
        self.text, self.variables, self.operators = text, variables, operators
        found = [(match.lastgroup or "", match.group().strip()) for match in _TOKEN.finditer(text.rstrip())]
        self.tokens = [("end", ""), *((kind, _TYPOGRAPHY.get(word, word)) for kind, word in reversed(found))]
        self.nesting = 0

    def fail(self, reason: str) -> NoReturn:
        shown = self.text if len(self.text) <= 80 else self.text[:77] + "..."
        raise FormulaError(f'Cannot read the formula "{shown}": {reason}')

    def take(self, *marks: str) -> str | None:
        kind, word = self.tokens[-1]
        return self.tokens.pop()[1] if kind == "mark" and word in marks else None

    def whole(self) -> Node:
        node = self.sum()
        kind, word = self.tokens[-1]
        if kind != "end":
            hint = "" if kind == "mark" and word != "(" else " Write * for a product."
            self.fail(f'unexpected "{word}".{hint} A name with spaces or signs goes in backticks.')
        return self.bounded(node)

    def bounded(self, node: Node) -> Node:
        level, count = [node], 0
        for _ in range(limits.MAX_FORMULA_DEPTH):
            count += len(level)
            if count > limits.MAX_FORMULA_NODES:
                self.fail(f"it has more than {limits.MAX_FORMULA_NODES:,} symbols and operators.")
            level = [arg for each in level for arg in each.args]
            if not level:
                return node
        self.fail(f"it chains more than {limits.MAX_FORMULA_DEPTH} operations.")

    def combine(self, op: str, *args: Node) -> Node:
        """Apply an operator. Numbers are combined here, in floating point, so that SymPy never meets 9^9^9^9."""
        if op == "div" and args[1] == number(0):
            self.fail("it divides by zero.")
        if any(arg.op != "num" for arg in args):
            return call(op, *args)
        try:
            return self.finite(_ARITHMETIC[op](*(arg.value for arg in args)))
        except (OverflowError, ValueError):
            return self.finite(math.inf)

    def finite(self, value: float) -> Node:
        if not math.isfinite(value):
            self.fail("a number in it is too large, or not real.")
        return number(value)

    def sum(self) -> Node:
        node = self.product()
        while mark := self.take("+", "-"):
            node = self.combine("add" if mark == "+" else "sub", node, self.product())
        return node

    def product(self) -> Node:
        node = self.signed()
        while mark := self.take("*", "/"):
            node = self.combine("mul" if mark == "*" else "div", node, self.signed())
        return node

    def signed(self) -> Node:
        self.nesting += 1
        if self.nesting > limits.MAX_FORMULA_NESTING:
            self.fail(f"it is nested more than {limits.MAX_FORMULA_NESTING} deep.")
        if mark := self.take("+", "-"):
            node = self.signed() if mark == "+" else self.combine("neg", self.signed())
        else:
            node = self.atom()
            if self.take("^"):
                node = self.combine("pow", node, self.signed())
        self.nesting -= 1
        return node

    def closed(self) -> list[Node]:
        args = [self.sum()]
        while self.take(","):
            args.append(self.sum())
        if not self.take(")"):
            word = self.tokens[-1][1]
            self.fail(f'expected ")" or an operator before "{word}".' if word else "a bracket is not closed.")
        return args

    def atom(self) -> Node:
        if self.take("("):
            node, *more = self.closed()
            return self.fail("a comma stands outside a function. The decimal mark is a point.") if more else node
        kind, word = self.tokens.pop()
        if kind == "number":
            return self.finite(float(word))
        if kind == "name" and self.take("("):
            return self.function(word, self.closed())
        if kind == "quoted":
            inside, _, prime = word[1:].rpartition("`")
            word = inside.replace("``", "`") + prime
        elif kind != "name":
            self.fail(f'unexpected "{word}".' if word else "it ends too early.")
        if word in self.variables:
            return variable(word)
        if word.endswith("'"):
            self.fail(f"{word} is a velocity, which needs order=2 and a state of that name.")
        return number(math.pi) if word in ("pi", "π") else parameter(word)

    def function(self, name: str, args: list[Node]) -> Node:
        arities = dict.fromkeys(UNARY, 1) | dict.fromkeys(BINARY, 2)
        arities |= {known: len(defined.arguments) for known, defined in self.operators.items()}
        if name not in arities:
            self.fail(f'"{name}" is not a function; write * for a product.{suggest(name, arities)}')
        if len(args) != arities[name]:
            self.fail(f"{name} takes {arities[name]} argument(s), not {len(args)}.")
        if name in self.operators:
            return self.bounded(self.operators[name].applied(*args))
        if name == "lag":
            column, delay = args
            if column.op != "var" or not (delay.op == "par" or (delay.op == "num" and delay.value >= 0)):
                self.fail("lag takes a column, and a delay that is a positive number or a constant.")
        return self.combine(name, *args)
