"""The least-squares problem in which one equation is proposed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from empdyn.base.arrays import Floats, floats
from empdyn.base.expression import Node
from empdyn.base.program import assemble
from empdyn.discovery.library import arguments
from empdyn.discovery.terms import Equation, Term, named


@dataclass(frozen=True)
class Problem:
    """Find f such that `transform`(f at the rows) is near `target`, whose errors are white."""

    rows: Floats
    """[row, leaf]"""
    target: Floats
    transform: Callable[[Floats], Floats]
    """A linear map from [row, column] to [observation, column]."""
    observations: float
    """The effective number of independent observations."""
    rest: float
    """A sum of squares that no equation can reduce."""
    pointwise: tuple[Floats, Floats]
    """An estimate of f at each row and its precision, for a proposer that can only fit points."""


def weighted_problem(rows: Floats, target: Floats, weights: Floats) -> Problem:
    """An ordinary weighted regression of the target on functions of the rows."""
    roots = np.sqrt(weights)
    scaled = target * roots
    # A fit closer than a millionth of the target is rounding, and earns no further term.
    rest = 1e-12 * float(scaled @ scaled)
    return Problem(floats(rows), scaled, lambda columns: columns * roots[:, None], len(target), rest, (target, weights))


def refine(
    equation: Equation, problem: Problem, leaves: Sequence[Node], known: Collection[Term] = (), iterations: int = 10
) -> tuple[Equation, float]:
    """Optimize every constant by Levenberg–Marquardt. Returns the equation and its sum of squares."""
    naming = named([equation], [known])
    program = assemble(naming.laws, [leaf.name for leaf in leaves if leaf.op == "var"], list(naming.values))
    rows = floats(arguments(program.lags, leaves, problem.rows))

    outer = np.isin(list(naming.values), [name for name in naming.coefficient_names[0] if name])

    def solved(jacobian: Floats, residuals: Floats, damping: float) -> Floats:
        normal = jacobian.T @ jacobian
        scales = np.sqrt(normal.diagonal()) + 1e-150
        scaled = normal / scales / scales[:, None] + damping * np.eye(len(scales))
        return np.linalg.solve(scaled, residuals @ jacobian / scales) / scales

    def projected(values: Floats) -> tuple[float, Floats, Floats, Floats]:
        """The best coefficients for these inner constants, which straightens the valleys that the steps follow."""
        fitted, slopes = program.linearize(rows, values)
        both = problem.transform(np.hstack([fitted, slopes[:, 0, program.width :]]))
        residuals, jacobian, values = problem.target - both[:, 0], both[:, 1:], values.copy()
        if not np.abs(both).max() < 1e150:
            return np.inf, residuals, jacobian, values
        change = solved(jacobian[:, outer], residuals, 1e-14)
        values[outer] += change
        residuals = residuals - jacobian[:, outer] @ change
        return float(residuals @ residuals), residuals, jacobian, values

    with np.errstate(all="ignore"):
        squares, residuals, jacobian, values = projected(np.array(list(naming.values.values())))
        damping, failures = 1e-7, 0
        if not outer.all() and squares < np.inf:
            # The derivatives by inner constants are proportional to the coefficients, which may have moved far.
            squares, residuals, jacobian, values = projected(values)
        for _ in range(iterations if not outer.all() and squares < np.inf else 0):
            trial = projected(values + solved(jacobian, residuals, damping))
            if not trial[0] <= squares:
                damping, failures = max(damping * 30, 1e-4), failures + 1
                if failures > 3:
                    break
                continue
            gain = problem.observations * (squares - trial[0]) / (squares + problem.rest + 1e-300)
            (squares, residuals, jacobian, values), damping = trial, max(damping / 30, 1e-12)
            if gain < 0.1:
                break
    return naming.updated(dict(zip(naming.values, values.tolist(), strict=True)))[0], squares
