"""The unit of each constant, from the units of the columns. A unit is a word: nothing is converted."""

from collections import defaultdict
from fractions import Fraction

from empdyn.base.expression import Node, summands, variable, velocity
from empdyn.base.model import Model
from empdyn.output.notation import Notation
from empdyn.output.text import SUPERSCRIPTS

_Powers = dict[Node, Fraction]
"""A product of powers of leaves' units. A constant's leaf is an unknown."""
_UNKNOWABLE = Node("unknowable")


def _times(first: _Powers, second: _Powers, power: Fraction | int = 1) -> _Powers:
    merged = {key: first.get(key, Fraction(0)) + power * second.get(key, 0) for key in {**first, **second}}
    return {key: value for key, value in merged.items() if value}


class _Balance:
    """Collects products that must be free of units."""

    def __init__(self, model: Model) -> None:
        self.model, self.time = model, {variable(model.time): Fraction(1)}
        self.conditions: list[_Powers] = []

    def require(self, node: Node, unit: _Powers) -> None:
        self.conditions += [_times(self.of(term), unit, -1) for _, term in summands(node)]

    def of(self, node: Node) -> _Powers:
        if node.op == "var" and node.name not in self.model.states and node.name in self.model.variables:
            state = next(state for state in self.model.states if velocity(state) == node.name)
            return _times({variable(state): Fraction(1)}, self.time, -1)
        if not node.args:
            return {node._replace(value=0.0): Fraction(1)} if node.name else {}
        left, right = node.args[0], node.args[-1]
        if node.op in ("mul", "div"):
            return _times(self.of(left), self.of(right), 1 if node.op == "mul" else -1)
        if node.op in ("add", "sub", "min", "max"):
            first, second = self.of(left), self.of(right)
            self.conditions.append(_times(first, second, -1))
            return min(first, second, key=lambda side: sum(leaf.op != "var" for leaf in side))
        if node.op == "sqrt" or (node.op == "pow" and right.op == "num"):
            return _times(
                {}, self.of(left), Fraction(0.5 if node.op == "sqrt" else right.value).limit_denominator(1000)
            )
        if node.op == "pow":
            self.require(right, {})
            return {_UNKNOWABLE._replace(args=(node,)): Fraction(1)} if self.of(left) else {}
        if node.op == "lag":
            self.require(right, {} if self.model.kind == "map" else self.time)
        if node.op in ("neg", "abs", "lag"):
            return self.of(left)
        if node.op in ("sign", "step"):
            self.of(left)
        else:
            self.require(left, {})
        return {}


def _solved(conditions: list[_Powers]) -> dict[Node, _Powers]:
    """Settle, again and again, the constant of any condition that has just one unknown."""
    known: dict[Node, _Powers] = {}
    while True:
        before = len(known)
        for condition in conditions:
            unknown = [leaf for leaf in condition if leaf.op != "var" and leaf not in known]
            if len(unknown) == 1 and unknown[0].op == "par":
                unit: _Powers = {}
                for leaf, power in condition.items():
                    if leaf != unknown[0]:
                        unit = _times(unit, known.get(leaf, {leaf: Fraction(1)}), -power / condition[unknown[0]])
                known[unknown[0]] = unit
        if len(known) == before:
            return known


def _text(unit: _Powers, model: Model, notation: Notation) -> str:
    powers: dict[str, Fraction] = defaultdict(Fraction)
    for leaf, power in sorted(unit.items(), key=lambda item: (item[1] < 0, item[0].name == model.time)):
        word = notation.unit(leaf.name) or (
            "rad" if leaf.name in model.angles else f"[{notation.symbol(leaf.name).text}]"
        )
        powers[word] += power
    return (
        " ".join(_raised(word, power) for word, power in powers.items() if power and word not in ("rad", "1")) or "none"
    )


def _raised(word: str, power: Fraction) -> str:
    word = word if word.isalpha() or word[0] == "[" or len(word) == 1 else f"({word})"
    if power.denominator > 2:
        return f"{word}^({power})"
    root = f"√{word}" if power.denominator == 2 else word
    return root if power.numerator == 1 else root + str(power.numerator).translate(SUPERSCRIPTS)


def constant_units(model: Model, notation: Notation) -> dict[str, str]:
    """Each constant's unit, where it follows from the law. `[x]` stands for the unit of x, where none is given."""
    balance = _Balance(model)
    order = 0 if model.kind == "map" else model.order
    noise_order = order - Fraction(1, 2) if model.kind == "sde" else 0
    for laws, power in ((model.laws, order), (model.noise_laws, noise_order)):
        for state, law in laws.items():
            balance.require(law, _times({variable(state): Fraction(1)}, balance.time, -power))
    known = {leaf.name: unit for leaf, unit in _solved(balance.conditions).items()}
    return {name: _text(known[name], model, notation) for name in model.parameters if name in known}
