"""Terms in time itself: oscillations at the frequencies that an equation leaves unexplained, and trends."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from empdyn.base.expression import ONE, Node, call, number, parameter, walk
from empdyn.discovery.library import evaluate
from empdyn.discovery.problem import Problem
from empdyn.discovery.terms import Equation, Term, term_of

_MOST_FREQUENCIES = 500
_PEAKS = 2


def forcing_terms(leaves: Sequence[Node], fastest: float, problem: Problem, equation: Equation) -> Iterator[Term]:
    """Time is the last of the leaves. Angular frequencies up to `fastest` are tried."""
    *variables, time = leaves
    times = problem.rows[:, -1]
    span = float(np.ptp(times))
    # Phases are counted from the start of the record where time zero lies far before it.
    origin = float(times.min()) if abs(times.min()) > span else 0.0
    clock = call("sub", time, number(origin)) if origin else time
    multipliers = [ONE, *(variables if len(variables) <= 3 else ())]
    yield from (term_of(multiplier, clock) for multiplier in multipliers)
    yield from (term_of(call("exp", call("mul", parameter(value=-rate / span), clock))) for rate in (1, 3, 9))

    steady = [term.node for term in equation.terms if time not in walk(term.node)]
    basis = np.linalg.qr(problem.transform(np.nan_to_num(evaluate([ONE, *variables, *steady], leaves, problem.rows))))[
        0
    ]
    frequencies = np.arange(3, _MOST_FREQUENCIES) * math.pi / (3 * span)
    frequencies = frequencies[frequencies <= max(fastest, frequencies[10])]
    angles = np.outer(times - origin, frequencies)
    waves = np.hstack([np.sin(angles), np.cos(angles)])
    for multiplier in multipliers:
        columns = problem.transform(waves * evaluate([multiplier], leaves, problem.rows))
        pairs = np.stack(np.split(columns - basis @ (basis.T @ columns), 2, axis=1), axis=2).transpose(1, 2, 0)
        moments = pairs @ problem.target
        weights = np.einsum("fij,fj->fi", np.linalg.pinv(pairs @ pairs.transpose(0, 2, 1)), moments)
        gains = np.pad((weights * moments).sum(axis=1), 1)
        peaks = np.flatnonzero((gains[1:-1] > gains[:-2]) & (gains[1:-1] >= gains[2:]))
        for peak in peaks[np.argsort(-gains[peaks + 1])][:_PEAKS]:
            turn = call("mul", parameter(value=frequencies[peak]), clock)
            phase = parameter(value=math.atan2(weights[peak, 1], weights[peak, 0]))
            for wave in (call("sin", call("add", turn, phase)), call("sin", turn), call("cos", turn)):
                yield term_of(multiplier, wave)
