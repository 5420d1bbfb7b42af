"""Adaptive integration of a `Flow`, which ends with a status and never raises.

Steps are Dormand and Prince's 5(4) pair with dense output. Where stability rather than accuracy limits them, they
change to Rang and Angermann's ROS34PW2, a linearly implicit method that keeps its order with an inexact Jacobian, so
one factorization serves the states and their sensitivities.
"""

import math
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats, Ints, inner_kernel, kernel
from empdyn.base.evaluator import differentiate
from empdyn.base.flow import Flow, rates
from empdyn.base.linear import lu_factor, lu_solve
from empdyn.base.signals import locate

OK, DIVERGED, STALLED, UNDEFINED = range(4)
STATUS_NAMES = ("ok", "diverged", "stalled", "undefined")

# fmt: off
_NODES = np.array([0, 1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1])
_STAGES = np.array([
    [0, 0, 0, 0, 0, 0],
    [1 / 5, 0, 0, 0, 0, 0],
    [3 / 40, 9 / 40, 0, 0, 0, 0],
    [44 / 45, -56 / 15, 32 / 9, 0, 0, 0],
    [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0],
    [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0],
    [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
])
_ERROR = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
_DENSE = np.array([-12715105075 / 11282082432, 0, 87487479700 / 32700410799, -10690763975 / 1880347072,
                   701980252875 / 199316789632, -1453857185 / 822651844, 69997945 / 29380423])

_GAMMA = 0.435866521508459
_ALPHAS = np.array([
    [0, 0, 0, 0],
    [0.87173304301691801, 0, 0, 0],
    [0.84457060015369423, -0.11299064236484185, 0, 0],
    [0, 0, 1, 0],
])
_INVERSE = np.linalg.inv(np.array([
    [_GAMMA, 0, 0, 0],
    [-0.87173304301691801, _GAMMA, 0, 0],
    [-0.90338057013044082, 0.054180672388095326, _GAMMA, 0],
    [0.24212380706095346, -1.2232505839045147, 0.54526025533510214, _GAMMA],
]))
_THIRD = np.array([0.24212380706095346, -1.2232505839045147, 1.5452602553351020, _GAMMA])
_SECOND = np.array([0.37810903145369372, -0.096042292212423178, 0.5, 0.21793326075422950])
# fmt: on
# The usual change of variables, which spares a product with the Jacobian in each stage. The last row is the result.
_STIFF_NODES = _ALPHAS.sum(axis=1)
_STIFF_STAGES = np.vstack([_ALPHAS, _THIRD]) @ _INVERSE
_STIFF_ERROR = (_THIRD - _SECOND) @ _INVERSE

_STABILITY_EDGE = 3.0
_STEPS_AT_EDGE = 12
_ESCAPE = 1e100


class Stepper(NamedTuple):
    """Tolerances and scratch space for one thread."""

    width: int
    relative: float
    absolute: Floats
    stages: Floats
    trial: Floats
    matrix: Floats
    pivots: Ints


@kernel
def stepper_for(width: int, relative: float, absolute: Floats) -> Stepper:
    """Scratch space for `width` numbers a variable (see `rates`), with an absolute tolerance for each variable."""
    count = absolute.shape[0]
    stages, trial = np.zeros((7, count * width)), np.zeros(count * width)
    return Stepper(width, relative, absolute, stages, trial, np.zeros((count, count)), np.zeros(count, np.int64))


@inner_kernel
def _combine(state: Floats, stages: Floats, weights: Floats, count: int, step: float, out: Floats) -> None:
    for k in range(state.shape[0]):
        out[k] = state[k]
    for j in range(count):
        weight = step * weights[j]
        for k in range(state.shape[0]):
            out[k] += weight * stages[j, k]


@inner_kernel
def _error(stepper: Stepper, state: Floats, weights: Floats, step: float) -> float:
    """The root mean square of the values' error estimate, in tolerances."""
    squares, count = 0.0, stepper.absolute.shape[0]
    for i in range(count):
        k, error = i * stepper.width, 0.0
        for j in range(weights.shape[0]):
            error += weights[j] * stepper.stages[j, k]
        allowed = stepper.absolute[i] + stepper.relative * max(abs(state[k]), abs(stepper.trial[k]))
        squares += (step * error / allowed) ** 2
    return math.sqrt(squares / count)


@inner_kernel
def _explicit_step(flow: Flow, stepper: Stepper, piece: int, time: float, step: float, state: Floats) -> float:
    for stage in range(1, 7):
        _combine(state, stepper.stages, _STAGES[stage], stage, step, stepper.trial)
        rates(flow, piece, time + _NODES[stage] * step, stepper.trial, stepper.width, stepper.stages[stage])
    return _error(stepper, state, _ERROR, step)


@inner_kernel
def _stiffness(stepper: Stepper) -> float:
    """The last explicit step times the fastest rate of decay, from its two stages at the same time."""
    change, distance, stages = 0.0, 0.0, stepper.stages
    for i in range(stepper.absolute.shape[0]):
        k, apart = i * stepper.width, 0.0
        for j in range(6):
            apart += (_STAGES[6, j] - _STAGES[5, j]) * stages[j, k]
        change += ((stages[6, k] - stages[5, k]) / stepper.absolute[i]) ** 2
        distance += (apart / stepper.absolute[i]) ** 2
    return math.sqrt(change / distance) if distance > 0 else 0.0


@inner_kernel
def _implicit_step(flow: Flow, stepper: Stepper, piece: int, time: float, step: float, state: Floats) -> float:
    stages, count = stepper.stages, stepper.absolute.shape[0]
    for stage in range(4):
        _combine(state, stages, _STIFF_STAGES[stage], stage, 1.0, stepper.trial)
        rates(flow, piece, time + _STIFF_NODES[stage] * step, stepper.trial, stepper.width, stages[stage])
        if stage == 0:
            for i in range(count):
                differentiate(flow.code, flow.outputs, i, flow.slots, flow.slopes)
                for j in range(count):
                    stepper.matrix[i, j] = (i == j) / (step * _GAMMA) - flow.slopes[j]
            lu_factor(stepper.matrix, stepper.pivots)
        _combine(stages[stage], stages, _INVERSE[stage], stage, -1.0 / step, stages[stage])
        lu_solve(stepper.matrix, stepper.pivots, stages[stage], stepper.width)
    _combine(state, stages, _STIFF_STAGES[4], 4, 1.0, stepper.trial)
    return _error(stepper, state, _STIFF_ERROR, 1.0)


@inner_kernel
def _interpolate(stepper: Stepper, state: Floats, step: float, u: float, out: Floats) -> None:
    """The state a fraction `u` into the last explicit step."""
    stages, v = stepper.stages, 1.0 - u
    chord, bend = u * u * (3 - 2 * u), step * u * u * v * v
    w0, w6 = step * u * v * v + bend * _DENSE[0], bend * _DENSE[6] - step * u * u * v
    w2, w3, w4, w5 = bend * _DENSE[2], bend * _DENSE[3], bend * _DENSE[4], bend * _DENSE[5]
    for k in range(state.shape[0]):
        inner = w2 * stages[2, k] + w3 * stages[3, k] + w4 * stages[4, k] + w5 * stages[5, k]
        out[k] = state[k] + chord * (stepper.trial[k] - state[k]) + w0 * stages[0, k] + w6 * stages[6, k] + inner


@inner_kernel
def integrate(
    flow: Flow, stepper: Stepper, state: Floats, times: Floats, out: Floats, step: float, budget: int
) -> tuple[int, float, float, int]:
    """Advance `state` in place from `times[0]`, and write it to a row of `out` at each of the increasing `times`.

    `step` is a first step to try, or 0. Returns the status, the time reached, a step to go on with, and what is left
    of the budget of steps. Rows of `out` after the time reached are left alone.
    """
    width, stages, last = stepper.width, stepper.stages, times.shape[0] - 1
    # The clock starts at zero, so that short steps are not lost in a large time stamp.
    origin, now, span, row = times[0], 0.0, times[last] - times[0], 1
    for k in range(state.shape[0]):
        out[0, k] = state[k]
    if step <= 0 and last > 0:
        step = times[1] - origin
    piece, fresh, stiff, at_edge, error = locate(flow.knots, origin), True, False, 0, 0.0
    while row <= last:
        stop = times[row] - origin if stiff else span
        if piece + 1 < flow.knots.shape[0]:
            stop = min(stop, flow.knots[piece + 1] - origin)
        lands = now + 1.01 * step >= stop
        taken = stop - now if lands else step
        if budget <= 0 or step <= 1e-14 * now or step <= 1e-30 * span:
            if budget <= 0:
                return STALLED, origin + now, 0.0, budget
            return (DIVERGED if math.isfinite(error) else UNDEFINED), origin + now, 0.0, budget
        budget -= 1
        if stiff:
            error = _implicit_step(flow, stepper, piece, origin + now, taken, state)
        else:
            if fresh:
                rates(flow, piece, origin + now, state, width, stages[0])
                fresh = False
            error = _explicit_step(flow, stepper, piece, origin + now, taken, state)
        factor = min(5.0, max(0.2, 0.9 * error ** (-1 / 3 if stiff else -0.2))) if math.isfinite(error) else 0.1
        if not error <= 1:
            step = taken * factor
            continue
        step = max(step, taken * factor) if lands and factor >= 1 else taken * factor
        later = stop if lands else now + taken
        while row <= last and times[row] - origin <= later:
            if times[row] - origin < later:
                _interpolate(stepper, state, taken, (times[row] - origin - now) / taken, out[row])
            else:
                for k in range(state.shape[0]):
                    out[row, k] = stepper.trial[k]
            row += 1
        if not stiff and row <= last:
            if _stiffness(stepper) > _STABILITY_EDGE:
                at_edge += 1
            stiff = at_edge >= _STEPS_AT_EDGE and 3 * taken < times[row] - times[row - 1]
        elif stiff and taken * _fastest_rate(flow) < 1:
            stiff, fresh, at_edge = False, True, 0
        now = later
        for k in range(state.shape[0]):
            state[k], stages[0, k] = stepper.trial[k], stages[6, k]
        for i in range(stepper.absolute.shape[0]):
            if not abs(state[i * width]) < _ESCAPE * stepper.absolute[i]:
                return DIVERGED, origin + now, 0.0, budget
        while piece + 1 < flow.knots.shape[0] and flow.knots[piece + 1] - origin <= now:
            piece, fresh = piece + 1, True
    return OK, times[last], step, budget


@inner_kernel
def _fastest_rate(flow: Flow) -> float:
    """The size of the Jacobian's diagonal at the last evaluation, which does not depend on the states' units."""
    rate = 0.0
    for i in range(flow.outputs.shape[0]):
        differentiate(flow.code, flow.outputs, i, flow.slots, flow.slopes)
        rate += abs(flow.slopes[i])
    return rate
