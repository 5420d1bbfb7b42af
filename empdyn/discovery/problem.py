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
    equation: Equation, problem: Problem, leaves: Sequence[Node], known: Collection[Term] = (), iterations: int = 8
) -> tuple[Equation, float]:
    """Optimize every constant by Levenberg–Marquardt. Returns the equation and its sum of squares."""
    naming = named([equation], [known])
    program = assemble(naming.laws, [leaf.name for leaf in leaves if leaf.op == "var"], list(naming.values))
    rows = floats(arguments(program.lags, leaves, problem.rows))

    def linearized(values: Floats) -> tuple[float, Floats, Floats]:
        fitted, slopes = program.linearize(rows, values)
        both = problem.transform(np.hstack([fitted, slopes[:, 0, program.width :]]))
        residuals = problem.target - both[:, 0]
        return (float(residuals @ residuals) if np.isfinite(both).all() else np.inf), residuals, both[:, 1:]

    values, damping = np.array(list(naming.values.values())), 1e-6
    with np.errstate(all="ignore"):
        squares, residuals, jacobian = linearized(values)
        for _ in range(iterations if len(values) and squares < np.inf else 0):
            scales = np.sqrt((jacobian * jacobian).sum(axis=0)) + 1e-300
            scaled = jacobian / scales
            step = np.linalg.solve(scaled.T @ scaled + damping * np.eye(len(values)), scaled.T @ residuals) / scales
            trial = linearized(values + step)
            if not trial[0] <= squares:
                damping = max(damping * 30, 1e-4)
                continue
            gain = problem.observations * (squares - trial[0]) / (squares + problem.rest + 1e-300)
            values, (squares, residuals, jacobian), damping = values + step, trial, max(damping / 30, 1e-12)
            if gain < 0.05:
                break
    return naming.updated(dict(zip(naming.values, values.tolist(), strict=True)))[0], squares
