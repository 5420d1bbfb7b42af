"""The regressions in which an ODE's equations are proposed."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node
from empdyn.discovery.ode.quadrature import Quadrature, own_rate, smoothed_rate
from empdyn.discovery.ode.record import Fit
from empdyn.discovery.ode.response import Response
from empdyn.discovery.problem import Problem


def smoothed_problem(grid: Quadrature, leaves: Sequence[Node], column: int, memory: float) -> Problem:
    """One state's equation in integral form, on the smoothed states."""
    record, guide = grid.record, grid.record.guide
    chosen = list(range(column, len(record.variables), len(record.series.states)))
    levels = np.hstack([guide.levels, guide.rates][: record.order])
    rates = np.hstack([guide.rates, guide.accelerations][: record.order])
    jacobian = np.broadcast_to(np.eye(len(chosen), k=1), (len(grid.times), len(chosen), len(chosen)))
    response = Response(grid, chosen, levels, jacobian, np.zeros((len(levels), len(chosen))), memory)
    respond, rows = response.of(len(chosen) - 1), grid.table(leaves, grid.between(levels, rates))
    target = response.surprises + respond(own_rate(grid, levels[:, chosen[-1]], rates[:, chosen[-1]]))[:, 0]
    rest = response.rest + 1e-8 * float(target @ target)
    return Problem(rows, target, respond, response.cells, rest, smoothed_rate(grid, column))


def relaxing_problem(grid: Quadrature, leaves: Sequence[Node], column: int, levels: Floats, pace: float) -> Problem:
    """The equation of a state that keeps up with the others, returning to its balance at `pace` times a row.

    Its terms are then large and nearly cancel, and a plain regression would shrink them all to zero. A further
    observation prevents that: the mean derivative of the law by its own state.
    """
    record, rates = grid.record, grid.record.guide.rates
    decay, points = pace / record.series.typical_step, grid.between(levels, rates)
    jacobian = np.full((len(points), 1, 1), -decay)
    response = Response(grid, [column], levels, jacobian, np.zeros((len(levels), 1)), max(record.guide.span, 2))
    respond, rows = response.of(0), grid.table(leaves, points)
    target = response.surprises + respond(own_rate(grid, levels[:, column], rates[:, column]))[:, 0]
    probed = np.linspace(0, len(rows) - 1, 24, dtype=int)
    nudge, nudged = 1e-6 * record.sizes[column], rows[probed]
    nudged[:, column] += nudge
    firmness = 10 * math.sqrt(response.rest + float(response.surprises @ response.surprises)) / decay

    def transform(columns: Floats) -> Floats:
        slopes = np.mean(columns[len(rows) :] - columns[probed], axis=0) / nudge
        return np.vstack([respond(columns[: len(rows)]), firmness * slopes])

    pointwise = tuple(np.append(each, np.zeros(len(probed))) for each in smoothed_rate(grid, column))
    target = np.append(target, -firmness * decay)
    return Problem(
        np.vstack([rows, nudged]), target, transform, response.cells, response.rest, (pointwise[0], pointwise[1])
    )


class Neighbourhood(NamedTuple):
    """The regressions about a fitted law."""

    equations: list[Problem]
    """Each state's equation, with the other equations' constants free to adjust."""
    transfer: Callable[[int, int], Problem]
    """A further rate that one state gains and another loses, with every constant free to adjust."""


def fitted_problems(grid: Quadrature, leaves: Sequence[Node], fit: Fit, share: float) -> Neighbourhood:
    """The regressions to first order about a fit, where `share` of the measurements count as independent."""
    record, program, levels = grid.record, fit.program, fit.shot.levels
    values = fit.constants.values[fit.constants.places[0]]
    arguments = [*(Node("var", name=name) for name in program.variables), *program.lags]

    def delay(node: Node) -> float:
        return float(values[program.parameters.index(node.name)]) if node.name else node.value

    jumps = np.zeros(levels.shape)
    jumps[record.cuts[:-1]] = fit.shot.jumps
    jumps[record.series.edges[:-1]] = 0.0
    points = grid.between(levels, program.evaluate(grid.table(arguments, levels, delay), values), jumps)
    rates, slopes = map(np.nan_to_num, program.linearize(grid.table(arguments, points, delay), values))
    count, length = len(record.variables), len(levels) / len(fit.shot.jumps)
    response = Response(grid, range(count), levels, slopes[:, :, :count], jumps, math.sqrt(fit.rung * length))
    driven = range(count - len(record.series.states), count)
    own, by_constants = [], []
    for variable in driven:
        used = np.flatnonzero(slopes[:, variable, program.width :].any(axis=0))
        both = response.of(variable)(np.column_stack([rates[:, variable], slopes[:, variable, program.width + used]]))
        own.append(both[:, 0])
        by_constants.append(np.zeros((len(both), len(values))))
        by_constants[-1][:, used] = both[:, 1:]
    rows, everything = grid.table(leaves, points), np.sum(by_constants, axis=0)

    def problem(index: int, respond: Callable[[Floats], Floats], target: Floats, adjusting: Floats) -> Problem:
        adjusting = np.nan_to_num(adjusting)
        norms = np.linalg.norm(adjusting, axis=0)
        basis = np.linalg.qr(adjusting[:, norms > 0] / norms[norms > 0])[0]

        def apart(columns: Floats) -> Floats:
            return columns - basis @ (basis.T @ columns) if basis.size else columns

        cells, pointwise = response.cells * share, smoothed_rate(grid, index)
        return Problem(rows, apart(target), lambda columns: apart(respond(columns)), cells, response.rest, pointwise)

    def transfer(gaining: int, losing: int) -> Problem:
        gain, loss = response.of(driven[gaining]), response.of(driven[losing])
        return problem(gaining, lambda columns: gain(columns) - loss(columns), response.surprises, everything)

    equations = [
        problem(index, response.of(variable), response.surprises + own[index], everything - by_constants[index])
        for index, variable in enumerate(driven)
    ]
    return Neighbourhood(equations, transfer)
