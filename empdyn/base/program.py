"""Expressions as flat programs for the one evaluator. Nothing is compiled for an expression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from empdyn.base import evaluator
from empdyn.base.arrays import Floats, Ints, floats
from empdyn.base.evaluator import OPCODES
from empdyn.base.expression import Node, walk


@dataclass(frozen=True)
class Program:
    """Instructions over a row of slots: the variables, the lags, the parameters, then numbers and results."""

    code: Ints
    """A row for each instruction: opcode, result slot and three operand slots."""
    outputs: Ints
    """A row for each expression: its first instruction, the one past its last, and the slot of its value."""
    slots: Floats
    variables: tuple[str, ...]
    lags: tuple[Node, ...]
    """The distinct `lag` nodes. The caller supplies their values, as further variables."""
    parameters: tuple[str, ...]

    @property
    def width(self) -> int:
        """The number of values in a row of arguments, which is also the slot of the first parameter."""
        return len(self.variables) + len(self.lags)

    def loaded(self, values: ArrayLike) -> Floats:
        """A fresh row of slots that holds the parameters' values."""
        slots = self.slots.copy()
        slots[self.width : self.width + len(self.parameters)] = values
        return slots

    def evaluate(self, rows: ArrayLike, values: ArrayLike = ()) -> Floats:
        """The expressions at each row of variables and lags, as [row, expression]."""
        return evaluator.evaluate_rows(self.code, self.outputs, self.loaded(values), floats(rows))

    def evaluate_each(self, rows: Floats, values: Floats) -> Floats:
        """As `evaluate`, with a row of parameters for each row."""
        return evaluator.evaluate_rows(self.code, self.outputs, self.slots.copy(), floats(np.hstack([rows, values])))

    def linearize_each(self, rows: Floats, values: Floats) -> tuple[Floats, Floats]:
        """As `linearize`, with a row of parameters for each row."""
        both = floats(np.hstack([rows, values]))
        return evaluator.linearize_rows(self.code, self.outputs, self.slots.copy(), both, both.shape[1])

    def linearize(self, rows: ArrayLike, values: ArrayLike = ()) -> tuple[Floats, Floats]:
        """The expressions, and their exact derivatives as [row, expression, variable, lag or parameter]."""
        count = self.width + len(self.parameters)
        return evaluator.linearize_rows(self.code, self.outputs, self.loaded(values), floats(rows), count)


def assemble(expressions: Sequence[Node], variables: Sequence[str], parameters: Sequence[str] = ()) -> Program:
    """Flatten expressions. A `par` leaf that is not among `parameters` stands for its own value."""
    lags = tuple(dict.fromkeys(node for each in expressions for node in walk(each) if node.op == "lag"))
    variable_slots = {name: slot for slot, name in enumerate(variables)}
    parameter_slots = {name: slot for slot, name in enumerate(parameters, len(variables) + len(lags))}
    slots = [0.0] * (len(variables) + len(lags) + len(parameters))
    code: list[tuple[int, int, int, int, int]] = []

    def emit(op: str, first: int, second: int = 0, third: int = 0) -> int:
        code.append((OPCODES[op], len(slots), first, second, third))
        slots.append(0.0)
        return len(slots) - 1

    def place(node: Node) -> int:
        op, args = node.op, node.args
        if op == "var":
            return variable_slots[node.name]
        if not args:
            if node.name in parameter_slots:
                return parameter_slots[node.name]
            slots.append(node.value)
            return len(slots) - 1
        if op == "lag":
            return len(variables) + lags.index(node)
        if op == "add" and args[1].op == "mul":
            return emit("add_product", place(args[1].args[0]), place(args[1].args[1]), place(args[0]))
        if op == "pow" and args[1].op == "num" and args[1].value in (2, 3, 4, 5, 6):
            result = base = place(args[0])
            for _ in range(int(args[1].value) - 1):
                result = emit("mul", result, base)
            return result
        return emit(op, *map(place, args))

    outputs = []
    for expression in expressions:
        begin, slot = len(code), place(expression)
        outputs.append((begin, len(code), slot))
    return Program(
        np.array(code, np.int64).reshape(-1, 5),
        np.array(outputs, np.int64).reshape(-1, 3),
        np.array(slots or [0.0]),
        tuple(variables),
        lags,
        tuple(parameters),
    )
