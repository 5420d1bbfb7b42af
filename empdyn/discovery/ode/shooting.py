"""Fit a flow's constants and states to a record, by multiple shooting.

The record is cut into segments, and the trajectory may jump at each cut for a price. A ladder of rising prices leads
from segments that are nearly free, where a poor start does no harm, to one continuous trajectory. Each
Levenberg–Marquardt step comes from a Riccati recursion over the segments, so it is linear in their number, and is
taken with feedback on the jumps, which keeps a chaotic trajectory beside the data.

Quadratic forms here act on [1, change of the state, change of the constants].
"""

import math
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats, Ints, inner_kernel, kernel
from empdyn.base.flow import Flow
from empdyn.base.integrator import OK, Stepper, integrate, stepper_for
from empdyn.base.linear import cholesky, cholesky_solve

_FAINT = 1e-3


class Course(NamedTuple):
    """The data as the kernels take them."""

    times: Floats
    values: Floats
    """[row, variable]"""
    precisions: Floats
    """[row, variable]: the reciprocal of the standard deviation, or 0 where there is no measurement."""
    logarithmic: Ints
    """For each variable, 1 if its residuals are those of the logarithm."""
    cuts: Ints
    """The first row of each segment, and then the number of rows."""
    runs: Ints
    """The first segment of each run, and then the number of segments."""
    prices: Floats
    """[segment, variable]: the price of a squared jump into the segment. The ladder scales all but a run's first."""
    anchors: Floats
    """[run, variable]: the state from which the first jump is measured."""
    owners: Ints
    """For each variable, the column that is charged for its jumps."""
    counts: Floats
    floors: Floats
    """For each column, the number of measurements, and a sum of squares that counts as none."""
    tolerance: float
    sizes: Floats


class Constants(NamedTuple):
    """The constants being fitted. `places` holds, for each run, the index of each of the flow's parameters."""

    values: Floats
    places: Ints
    lower: Floats
    upper: Floats


class Shot(NamedTuple):
    """A trajectory with its linearization."""

    nodes: Floats
    jumps: Floats
    forms: Floats
    """[segment]: the quadratic form of its squared residuals."""
    ends: Floats
    """[segment, variable]: the derivatives of its last state."""
    levels: Floats
    squares: Floats


@kernel
def blank_shot(course: Course, width: int) -> Shot:
    segments, count = course.prices.shape
    nodes, jumps = np.zeros((segments, count)), np.zeros((segments, count))
    forms, ends = np.zeros((segments, width, width)), np.zeros((segments, count, width))
    return Shot(nodes, jumps, forms, ends, np.zeros(course.values.shape), np.zeros(count))


@inner_kernel
def _price(course: Course, run: int, segment: int, variable: int, rung: float) -> float:
    return course.prices[segment, variable] * (1.0 if segment == course.runs[run] else rung)


@inner_kernel
def _observe(course: Course, shot: Shot, segment: int, out: Floats) -> float:
    """Add a segment's residuals to the shot, and return their sum of squares."""
    first, count, width, form = course.cuts[segment], shot.nodes.shape[1], shot.forms.shape[1], shot.forms[segment]
    total = 0.0
    for a in range(width):
        for b in range(width):
            form[a, b] = 0.0
    for row in range(first, course.cuts[segment + 1]):
        for i in range(count):
            cell = out[row - first, i * width : (i + 1) * width]
            level, seen, scale = cell[0], course.values[row, i], course.precisions[row, i]
            shot.levels[row, i] = level
            if scale == 0:
                continue
            cell[0] = level - seen
            if course.logarithmic[i]:
                # Far below the measurement the logarithm goes on as a straight line, so that zero is no barrier.
                safe = max(level, _FAINT * seen)
                cell[0], scale = safe * math.log(safe / seen) + level - safe, scale / safe
            square = (cell[0] * scale) ** 2
            shot.squares[i] += square
            total += square
            for a in range(width):
                weight = cell[a] * scale * scale
                for b in range(a + 1):
                    form[a, b] += weight * cell[b]
    return total


@kernel
def _shoot(
    flow: Flow,
    stepper: Stepper,
    course: Course,
    constants: Constants,
    rung: float,
    old: Shot,
    gains: Floats,
    change: Floats,
    length: float,
    new: Shot,
    out: Floats,
    bound: float,
    budget: int,
) -> float:
    """Integrate every segment and return the cost, or infinity once it passes `bound`.

    With `length` 0 the segments start at the old nodes; a NaN there continues the segment before. Otherwise the
    constants move by `change`, and the jumps by that share of their step.
    """
    count, width, cost = old.nodes.shape[1], stepper.width, 0.0
    state, offset, end = np.zeros(count * width), np.zeros(width), np.zeros(count)
    for i in range(count):
        new.squares[i] = 0.0
    for run in range(course.runs.shape[0] - 1):
        stop, step = course.cuts[course.runs[run + 1]], 0.0
        begin = course.cuts[course.runs[run]]
        knots, cubics = flow.knots[begin:stop], flow.cubics[begin:stop]
        local = Flow(flow.code, flow.outputs, flow.slots, flow.slopes, flow.feeds, knots, cubics, flow.first_parameter)
        for k in range(constants.places.shape[1]):
            place = constants.places[run, k]
            offset[1 + count + k] = change[place]
            flow.slots[flow.first_parameter + k] = constants.values[place] + change[place]
        for i in range(count):
            end[i] = course.anchors[run, i]
        for segment in range(course.runs[run], course.runs[run + 1]):
            offset[0] = length
            for i in range(count):
                offset[1 + i] = end[i] - old.nodes[segment, i] + (1 - length) * old.jumps[segment, i]
            for i in range(count):
                jump = 0.0 if math.isnan(old.nodes[segment, i]) else old.nodes[segment, i] - end[i]
                if length > 0:
                    jump = (1 - length) * old.jumps[segment, i]
                    for k in range(width):
                        jump -= gains[segment, i, k] * offset[k]
                new.jumps[segment, i], new.nodes[segment, i] = jump, end[i] + jump
                cost += _price(course, run, segment, i, rung) * jump * jump
                for k in range(width):
                    state[i * width + k] = k == 1 + i
                state[i * width] = end[i] + jump
            times = course.times[course.cuts[segment] : min(course.cuts[segment + 1] + 1, stop)]
            status, _, step, budget = integrate(local, stepper, state, times, out, step, budget)
            if status != OK:
                return np.inf
            cost += _observe(course, new, segment, out)
            if not cost < bound:
                return np.inf
            for i in range(count):
                end[i] = state[i * width]
                for k in range(width):
                    new.ends[segment, i, k] = state[i * width + k] if k else 0.0
    return cost


@kernel
def recurse(course: Course, places: Ints, total: int, rung: float, shot: Shot, gains: Floats) -> tuple[Floats, float]:
    """Eliminate the jumps, last first, and write their feedback to `gains`.

    Returns the cost as a quadratic form in [1, change of all constants], and the logarithm of the determinant that
    turns the least cost into a marginal deviance.
    """
    count, width = shot.nodes.shape[1], shot.forms.shape[1]
    whole, determinant = np.zeros((total + 1, total + 1)), 0.0
    form, moved, block = np.zeros((width, width)), np.zeros((width, width)), np.zeros((count, count))
    column, step = np.zeros(count), np.zeros((count, width))
    for run in range(course.runs.shape[0] - 1):
        form.fill(0.0)
        for segment in range(course.runs[run + 1] - 1, course.runs[run] - 1, -1):
            for a in range(width):
                for b in range(width):
                    form[a, b] += shot.forms[segment, max(a, b), min(a, b)]
            first, prices = segment == course.runs[run], 0.0
            for i in range(count):
                for j in range(count):
                    block[i, j] = form[1 + i, 1 + j]
                block[i, i] += _price(course, run, segment, i, rung)
                prices += math.log(_price(course, run, segment, i, rung))
            logarithm = cholesky(block, count) - prices
            determinant += 0.0 if first else logarithm
            for k in range(width):
                for i in range(count):
                    column[i] = form[1 + i, k]
                cholesky_solve(block, count, column)
                for i in range(count):
                    gains[segment, i, k] = column[i]
                    step[i, k] = 0.0 if first else shot.ends[segment - 1, i, k]
                    step[i, k] -= shot.jumps[segment, i] if k == 0 else 0.0
            for a in range(width):
                for b in range(width):
                    entry = form[a, b]
                    for i in range(count):
                        entry -= form[a, 1 + i] * gains[segment, i, b]
                    moved[a, b] = entry
            # Carry the form back through the segment before: once on the right, and then on the left.
            for _ in range(2):
                for a in range(width):
                    for b in range(width):
                        entry = 0.0 if 1 <= b <= count else moved[a, b]
                        for i in range(count):
                            entry += moved[a, 1 + i] * step[i, b]
                        form[b, a] = entry
                form, moved = moved, form
            form, moved = moved, form
        for a in range(places.shape[1] + 1):
            for b in range(places.shape[1] + 1):
                entry = form[count + a if a else 0, count + b if b else 0]
                whole[places[run, a - 1] + 1 if a else 0, places[run, b - 1] + 1 if b else 0] += entry
    return whole, determinant


@kernel
def _step(whole: Floats, constants: Constants, damping: float, change: Floats) -> tuple[float, float]:
    """Write the damped step of the constants, holding those at a bound. Returns the cost it predicts, and its size."""
    total, values = change.shape[0], constants.values
    matrix, scales = np.zeros((total, total)), np.zeros(total)
    for a in range(total):
        slope = whole[0, a + 1]
        held = (values[a] <= constants.lower[a] and slope > 0) or (values[a] >= constants.upper[a] and slope < 0)
        scales[a] = 0.0 if held or not whole[a + 1, a + 1] > 0 else 1 / math.sqrt(whole[a + 1, a + 1])
        change[a] = -slope * scales[a]
        for b in range(a):
            matrix[a, b] = whole[a + 1, b + 1] * scales[a] * scales[b]
        matrix[a, a] = 1 + damping
    if math.isnan(cholesky(matrix, total)):
        return math.nan, math.inf
    cholesky_solve(matrix, total, change)
    predicted, squares = whole[0, 0], 0.0
    for a in range(total):
        squares += change[a] ** 2
        change[a] *= scales[a]
        predicted += change[a] * whole[0, a + 1]
    return predicted, math.sqrt(squares)


@inner_kernel
def _measure(course: Course, shot: Shot, rung: float, squares: Floats) -> float:
    """Write each column's cost, jumps included, and return the deviance with a free scale for each column."""
    deviance = 0.0
    for i in range(squares.shape[0]):
        squares[i] = shot.squares[i]
    for run in range(course.runs.shape[0] - 1):
        for segment in range(course.runs[run], course.runs[run + 1]):
            for i in range(squares.shape[0]):
                squares[course.owners[i]] += _price(course, run, segment, i, rung) * shot.jumps[segment, i] ** 2
    for i in range(squares.shape[0]):
        if course.counts[i] > 0:
            deviance += course.counts[i] * math.log((squares[i] + course.floors[i]) / course.counts[i])
    return deviance


@kernel
def climb(
    flow: Flow,
    course: Course,
    constants: Constants,
    nodes: Floats,
    ladder: Floats,
    cutoff: float,
    iterations: int,
    patience: float,
    budget: int,
) -> tuple[Shot, Floats, Floats]:
    """Optimize `constants.values` in place and the states, at each rung of the ladder in turn.

    A rung is left once a step promises less than `patience` in deviance (ten times that below the top). The climb is
    given up where the deviance, which can only rise with the rungs, passes `cutoff`. Returns the last shot, the
    marginal deviance at each rung (infinite where it was not reached), and the last quadratic form in the constants.
    """
    count, total, values = nodes.shape[1], constants.values.shape[0], constants.values
    width, longest = 1 + count + constants.places.shape[1], 0
    for segment in range(nodes.shape[0]):
        longest = max(longest, course.cuts[segment + 1] - course.cuts[segment])
    stepper = stepper_for(width, course.tolerance, course.tolerance * course.sizes)
    shot, trial = blank_shot(course, width), blank_shot(course, width)
    gains, out = np.zeros((nodes.shape[0], count, width)), np.zeros((longest + 1, count * width))
    change, squares, whole = np.zeros(total), np.zeros(count), np.zeros((total + 1, total + 1))
    deviances, cells, floor = np.full(ladder.shape[0], np.inf), course.counts.sum(), course.floors.sum()
    given = Shot(nodes, trial.jumps, trial.forms, trial.ends, trial.levels, trial.squares)
    length, damping = 0.0, 1e-7
    cost = _shoot(flow, stepper, course, constants, ladder[0], given, gains, change, length, shot, out, np.inf, budget)
    for index in range(ladder.shape[0] if cost < np.inf else 0):
        rung, length, damping = ladder[index], 1.0, min(damping, 1e-7)
        deviance = _measure(course, shot, rung, squares)
        cost, enough = squares.sum(), patience * (1 if index == ladder.shape[0] - 1 else 10)
        whole, determinant = recurse(course, constants.places, total, rung, shot, gains)
        failures = 0
        for iteration in range(iterations):
            predicted, reach = _step(whole, constants, damping, change)
            promise = cells * math.log((cost + floor) / (max(predicted, 0.0) + floor))
            if promise < enough or length < 1e-3 or (iteration and deviance - 2 * promise > cutoff + cells / 8):
                break
            for a in range(total):
                moved = min(max(values[a] + length * change[a], constants.lower[a]), constants.upper[a])
                change[a] = moved - values[a]
            after = np.inf
            if not math.isnan(predicted):
                after = _shoot(
                    flow, stepper, course, constants, rung, shot, gains, change, length, trial, out, cost, budget
                )
            if after == np.inf:
                # Damping shortens the step where the data say least. If that fails, the jumps' step is to blame.
                damping, failures = 4 * damping, failures + 1
                while damping < 1e-2 and not _step(whole, constants, damping, change)[1] < reach / 3:
                    damping *= 4
                length *= 0.35 if failures > 1 or damping >= 1e-2 else 1.0
                continue
            gained = cells * math.log((cost + floor) / (after + floor))
            for a in range(total):
                values[a] += change[a]
            shot, trial, cost, failures = trial, shot, after, 0
            deviance = _measure(course, shot, rung, squares)
            whole, determinant = recurse(course, constants.places, total, rung, shot, gains)
            if gained < enough / 4 and length == 1 and promise < 4 * enough:
                break
            length, damping = min(3 * length, 1.0), max(damping / (10 if gained > promise / 2 else 2), 1e-12)
        deviances[index] = deviance + determinant if math.isfinite(determinant) else np.inf
        if deviance > cutoff:
            break
    return shot, deviances, whole
