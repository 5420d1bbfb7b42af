"""The sizes that a law's constants are likely to have, from the sizes of its variables. They follow any units."""

import math
from collections.abc import Mapping

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, names

_USUAL_EXPONENT = 1.5


def magnitudes(laws: Mapping[str, Node], sizes: Mapping[str, float], targets: Mapping[str, float]) -> dict[str, float]:
    """Sizes at which the sides of each sum are alike, arguments of functions are near 1, and each law meets its target.

    `sizes` are those of the variables. One that is left out, such as an unobserved state, is solved for as well; its
    law's target is then a rate: a multiple of its own size.
    """
    unknown = [*names(laws.values(), "par"), *(name for name in laws if name not in sizes)]
    basis = dict(zip([*unknown, None], np.eye(len(unknown) + 1), strict=True))
    zeros: list[Floats] = []

    def known(size: float) -> Floats:
        return basis[None] * (math.log(abs(size)) if size else 0.0)

    def logarithm(node: Node) -> Floats:
        """The logarithm of the node's size, as coefficients of the unknown logarithms and of 1."""
        if not node.args:
            return basis[node.name] if node.name in basis else known(sizes.get(node.name, node.value))
        first, last = (logarithm(node.args[0]),) * 2 if len(node.args) == 1 else map(logarithm, node.args)
        if node.op in ("add", "sub", "min", "max"):
            zeros.append(first - last)
            return (first + last) / 2
        if node.op in ("mul", "div"):
            return first + last if node.op == "mul" else first - last
        if node.op == "pow" and node.args[1].op != "num":
            zeros.append(10 * (last - known(_USUAL_EXPONENT)))
            return first * _USUAL_EXPONENT
        if node.op in ("pow", "sqrt"):
            return first * (node.args[1].value if node.op == "pow" else 0.5)
        if node.op in ("neg", "abs", "lag"):
            return first
        zeros.append(first / 4)
        return known(1)

    for state, law in laws.items():
        zeros.append(logarithm(law) - known(targets[state]) - (0 if state in sizes else basis[state]))
    # What the law leaves open stays near 1, or for a state near the size of the others.
    usual = float(np.exp(np.mean([math.log(size) for name, size in sizes.items() if name in laws and size] or [0])))
    zeros += [1e-3 * (basis[name] - known(usual if name in laws else 1)) for name in unknown]
    system = np.reshape(zeros, (-1, len(basis)))
    solution = np.linalg.lstsq(system[:, :-1], -system[:, -1])[0]
    return dict(zip(unknown, np.exp(np.clip(solution, -300, 300)).tolist(), strict=True))
