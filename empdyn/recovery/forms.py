"""Whether two expressions have the same form, however each is written."""

from collections.abc import Collection
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, names, parameter
from empdyn.base.program import assemble
from empdyn.discovery.terms import Equation, expanded

_AGREEMENT = 1e-7
_NEGLIGIBLE = 1e-6
_FEWEST_POINTS = 30


class Freed(NamedTuple):
    """An expression with names in place of its numbers."""

    node: Node
    values: dict[str, float]


def freed(node: Node, prefix: str = "c", keep: Collection[float] = ()) -> Freed:
    """Name every number but whole exponents, lags and those in `keep`."""
    values: dict[str, float] = {}
    fresh = (f"{prefix}{index}" for index in count(1))

    def visit(part: Node) -> Node:
        if part.op == "lag" or part.op == "var" or (part.op == "num" and part.value in keep):
            return part
        if not part.args:
            values[name := next(fresh)] = part.value
            return parameter(name)
        if part.op == "pow" and part.args[1].op == "num" and part.args[1].value.is_integer():
            return part._replace(args=(visit(part.args[0]), part.args[1]))
        return part._replace(args=tuple(map(visit, part.args)))

    return Freed(visit(node), values)


def constant_errors(true: Node, found: Node, points: pd.DataFrame, signless: bool = False) -> Floats | None:
    """The relative error of each constant of `found` if it has the form of `true`, else None.

    The forms are the same when each, multiplied out and with its numbers refitted, reproduces the other at the
    points, and no term of `found` vanishes in doing so. `signless` compares magnitudes, as suits a noise amplitude.
    """
    first, second = (_without_zeros(expanded(node)) for node in (true, found))
    if not first.terms or not second.terms:
        return None if first.terms or second.terms else np.zeros(0)
    if set(names([first.node], "var")) != set(names([second.node], "var")) or len(second.terms) > 2 * len(first.terms):
        return None
    columns = list(points.columns)
    values = assemble([true, found], columns).evaluate(points.to_numpy())
    defined = np.isfinite(values).all(axis=1)
    if defined.sum() < _FEWEST_POINTS:
        return None
    rows, values = points.to_numpy()[defined], np.abs(values[defined]) if signless else values[defined]
    form = freed(second.node, keep=(1,))
    ideal = _reproducing(form, columns, rows, values[:, 0], signless)
    if ideal is None or _reproducing(freed(first.node), columns, rows, values[:, 1], signless) is None:
        return None
    _, slopes = assemble([form.node], columns, list(form.values)).linearize(rows, ideal)
    effects = np.linalg.norm(slopes[:, 0, len(columns) :] * ideal, axis=0)
    if effects.min() < _NEGLIGIBLE * np.linalg.norm(values[:, 0]):
        return None
    return np.abs(np.array(list(form.values.values())) / ideal - 1)


def _without_zeros(equation: Equation) -> Equation:
    pairs = [(term, value) for term, value in equation.pairs() if value != 0]
    return Equation(tuple(term for term, _ in pairs), tuple(value for _, value in pairs))


def _reproducing(form: Freed, columns: list[str], rows: Floats, target: Floats, signless: bool) -> Floats | None:
    """The constants with which the form gives the target exactly, if there are any near its own."""
    from scipy.optimize import least_squares

    node = Node("abs", (form.node,)) if signless else form.node
    program, size = assemble([node], columns, list(form.values)), np.linalg.norm(target) or 1.0
    start = np.array(list(form.values.values()))
    units = np.where(start == 0, 1, start)

    def misfit(factors: Floats) -> Floats:
        return (program.evaluate(rows, factors * units)[:, 0] - target) / size

    def slopes(factors: Floats) -> Floats:
        return np.nan_to_num(program.linearize(rows, factors * units)[1][:, 0, len(columns) :] * units / size)

    with np.errstate(all="ignore"):
        fit = least_squares(misfit, start / units, slopes, ftol=1e-10, xtol=1e-14, gtol=None, max_nfev=200)
    return fit.x * units if np.linalg.norm(fit.fun) < _AGREEMENT else None
