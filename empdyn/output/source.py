"""A model as Python: the text of a module, or a function that is ready to call."""

import keyword
import re
from collections.abc import Callable, Iterable
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from empdyn.base.arrays import Floats
from empdyn.base.expression import UNARY, ZERO, Node, map_leaves, names, variable, walk
from empdyn.base.formula import to_text
from empdyn.base.model import Model
from empdyn.errors import SettingError
from empdyn.output.text import counted

_IMPORTS = {"atan": "arctan as atan", "min": "minimum as min", "max": "maximum as max", "step": "heaviside"}
_RESERVED = {*UNARY, *keyword.kwlist, "min", "max", "heaviside", "array", "state", "t", "law", "noise"}
_MEANING = {
    "ode": ("The derivative of each variable", ""),
    "sde": ("The drift of each variable", "The factor g of g dW (Ito) for each variable"),
    "map": ("The next value of each variable", "The standard deviation of what is added to each variable"),
}


def _identifiers(given: Iterable[str]) -> dict[str, str]:
    """A distinct, harmless Python name for each name."""
    chosen: dict[str, str] = {}
    for name in given:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", name.replace("'", "_dot")).strip("_")
        stem = stem if stem[:1].isalpha() else f"x{stem}"
        candidates = (stem + (f"_{n}" if n > 1 else "") for n in count(1))
        chosen[name] = next(each for each in candidates if each not in _RESERVED and each not in chosen.values())
    return chosen


def python_source(model: Model) -> str:
    """A module that needs only NumPy. Its `law(t, state, …)` suits SciPy's `solve_ivp`; every digit is kept.

    Inputs, lagged values and constants that vary by run are further arguments.
    """
    nodes = [*model.laws.values(), *model.noise_laws.values()]
    lags = {node: to_text(node) for each in nodes for node in walk(each) if node.op == "lag"}
    python = _identifiers([*model.variables, *model.inputs, *model.parameters, *lags.values()]) | {model.time: "t"}

    def renamed(node: Node) -> Node:
        if node in lags:
            return variable(python[lags[node]])
        if node.args:
            return node._replace(args=tuple(map(renamed, node.args)))
        return map_leaves(node, lambda leaf: leaf._replace(name=python.get(leaf.name, "")))

    def function(name: str, meaning: str, expressions: list[Node]) -> str:
        own_lags = dict.fromkeys(lags[node] for each in expressions for node in walk(each) if node in lags)
        arguments = ", ".join(["t", "state", *(python[each] for each in (*model.inputs, *own_lags, *model.by_run))])
        unpacked = ", ".join(python[each] for each in model.variables)
        rows = "".join(f"        {to_text(renamed(each))},\n" for each in expressions)
        body = f"    [{unpacked}] = state\n    return array([\n{rows}    ])"
        return f'def {name}({arguments}):\n    """{meaning}."""\n{body}'

    used = {node.op for each in nodes for node in walk(each)} & {*UNARY, "min", "max"}
    head = [f"from numpy import {', '.join(sorted(['array', *(_IMPORTS.get(op, op) for op in used)]))}", ""]
    head += [f"# {short} is {name!r}" for name, short in python.items() if short != name]
    head += [
        f"{python[name]} = {float(model.constants[name])!r}" for name in names(nodes, "par") if name in model.constants
    ]
    head += [f"# {name!r} = {float(value)!r}" for name, value in model.constants.items() if name not in python]
    velocities = [variable(name) for name in model.variables[len(model.states) :]]
    parts = ["\n".join(head), function("law", _MEANING[model.kind][0], [*velocities, *model.laws.values()])]
    if "step" in used:
        parts.insert(1, "def step(value):\n    return heaviside(value, 1)")
    if model.noise_laws:
        noises = [ZERO] * len(velocities) + [model.noise_laws.get(state, ZERO) for state in model.states]
        parts.append(function("noise", _MEANING[model.kind][1], noises))
    return "\n\n\n".join(parts) + "\n"


def as_function(model: Model, group: object = None) -> Callable[..., Floats]:
    """`law(t, state, *inputs, *lagged)`, as in `python_source`, for one run."""
    program, values = model.program, model.values(group)
    wanted = [*model.variables, *model.inputs, *map(to_text, program.lags)]

    def law(t: float, state: ArrayLike, *others: float) -> Floats:
        row = np.concatenate([np.ravel(state), [t], others])
        if len(row) != program.width:
            raise SettingError(f"After the time, the law takes {counted(len(wanted), 'number')}: {', '.join(wanted)}.")
        return program.evaluate(row[None], values)[0]

    return law
