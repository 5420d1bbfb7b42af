"""Kernels that advance a batch of paths. Each fills `out[path, row, variable]` and says how every path ended.

Where a law has lags, the variables are the first columns of the flow's signals, and a path writes its own past there.
"""

import math

import numpy as np

from empdyn.base.arrays import Floats, Ints, inner_kernel, kernel
from empdyn.base.evaluator import differentiate
from empdyn.base.flow import Flow, rates
from empdyn.base.integrator import DIVERGED, OK, STALLED, UNDEFINED, integrate, stepper_for
from empdyn.base.signals import locate

EULER, MILSTEIN, HEUN, MAP = range(4)
_ESCAPE = 1e150
_LOCAL_SHARE = 0.25
_MOST_SHRINKAGE = 64


@inner_kernel
def _copy(source: Floats, target: Floats) -> None:
    for i in range(source.shape[0]):
        target[i] = source[i]


@kernel
def ode_paths(
    flow: Flow, starts: Floats, constants: Floats, times: Floats, delayed: bool, relative: float, absolute: Floats,
    budget: int, out: Floats, status: Ints, reached: Floats,
) -> int:  # fmt: skip
    """Integrate each path, by the method of steps if `delayed`. Returns the most steps that a path took."""
    # A literal 1 would compile a copy of each kernel that it is passed to.
    count, one, most = starts.shape[1], starts.ndim - 1, 0
    stepper = stepper_for(one, relative, absolute)
    state, before, after, ends = np.empty(count), np.empty(count), np.empty(count), np.empty((2, count))
    knots, cubics = flow.knots, flow.cubics
    for path in range(starts.shape[0]):
        _copy(constants[path], flow.slots[flow.first_parameter :])
        _copy(starts[path], state)
        code, time, step, left, row = OK, times[0], 0.0, budget, 1
        if not delayed:
            code, time, step, left = integrate(flow, stepper, state, times, out[path], step, left)
        else:
            _copy(state, out[path, 0])
            piece = locate(knots, time)
            while row < times.shape[0] and code == OK:
                # A delay shorter than this piece reads the piece itself, which is extrapolated until it is known.
                for i in range(count):
                    for power in range(4):
                        cubics[piece, i, power] = cubics[piece + 1, i, power] = state[i] if power == 0 else 0.0
                rates(flow, piece, knots[piece], state, one, before)
                width = knots[piece + 1] - knots[piece]
                for i in range(count):
                    cubics[piece, i, 1], cubics[piece + 1, i, 0] = before[i], state[i] + width * before[i]
                code, time, step, left = integrate(flow, stepper, state, knots[piece : piece + 2], ends, step, left)
                rates(flow, piece, time - 1e-9 * width, state, one, after)
                for i in range(count):
                    chord = (state[i] - cubics[piece, i, 0]) / width
                    cubics[piece, i, 2] = (3 * chord - 2 * before[i] - after[i]) / width
                    cubics[piece, i, 3] = (before[i] + after[i] - 2 * chord) / width**2
                piece += 1
                if code == OK and time >= times[row]:
                    _copy(state, out[path, row])
                    row += 1
        status[path], reached[path], most = code, time, max(most, budget - left)
    return most


@inner_kernel
def _local_rate(drift: Flow) -> float:
    """The size of the drift's Jacobian at the last evaluation, by its diagonal, which has no units but time's."""
    rate = 0.0
    for i in range(drift.outputs.shape[0]):
        differentiate(drift.code, drift.outputs, i, drift.slots, drift.slopes)
        rate = max(rate, abs(drift.slopes[i]))
    return rate


@inner_kernel
def _milstein_term(noise: Flow, i: int, amplitudes: Floats, shocks: Floats, correlation: Floats, step: float) -> float:
    """Milstein's correction to one variable, without the Lévy areas."""
    differentiate(noise.code, noise.outputs, i, noise.slots, noise.slopes)
    term = 0.0
    for j in range(amplitudes.shape[0]):
        term += 0.5 * amplitudes[j] * noise.slopes[j] * (shocks[i] * shocks[j] - correlation[i, j] * step)
    return term if math.isfinite(term) else 0.0


@kernel
def stepped_paths(
    drift: Flow, noise: Flow, starts: Floats, constants: Floats, times: Floats, delayed: bool, factor: Floats,
    correlation: Floats, scatter: Floats, seeds: Ints, totals: Floats, scheme: int, longest: float, substeps: int,
    budget: int, out: Floats, status: Ints, reached: Floats,
) -> None:  # fmt: skip
    """Advance an SDE or a map, in `substeps` equal steps a row or, if that is 0, in steps of at most `longest`.

    `factor` turns independent normal draws into correlated ones. Unless it is empty, `totals[row, variable]` fixes
    their standardized sum over each row, and the steps between follow a Brownian bridge. `scatter[variable]` is a
    map's further noise: the floor and the share of a proportional error, and the share of a logarithmic one.
    """
    count, one, knots, origin = starts.shape[1], starts.ndim - 1, drift.knots, times[0]
    state, rate, later, amplitudes = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    draws, shocks, spent = np.empty(count), np.empty(count), np.zeros(count)
    for path in range(starts.shape[0]):
        # The generator belongs to the thread, and a seed for each path makes the path independent of the batch.
        np.random.seed(seeds[path])  # noqa: NPY002
        _copy(constants[path], drift.slots[drift.first_parameter :])
        _copy(constants[path], noise.slots[noise.first_parameter :])
        _copy(starts[path], state)
        _copy(state, out[path, 0])
        now, row, code, left, piece = 0.0, 1, OK, budget, locate(knots, origin)
        recorded = piece
        while row < times.shape[0] and code == OK:
            while delayed and recorded <= piece:
                for i in range(count):
                    drift.cubics[recorded, i, 0] = state[i]
                recorded += 1
            rates(drift, piece, origin + now, state, one, rate)
            rates(noise, piece, origin + now, state, one, amplitudes)
            stop = times[row] - origin
            if substeps:
                step = (times[row] - times[row - 1]) / substeps
            else:
                step = max(min(longest, _LOCAL_SHARE / _local_rate(drift)), longest / _MOST_SHRINKAGE)
                if piece + 1 < knots.shape[0]:
                    stop = min(stop, knots[piece + 1] - origin)
            lands = now + 1.01 * step >= stop
            step = stop - now if lands else step
            for i in range(count):
                draws[i] = np.random.standard_normal() * (1.0 if scheme == MAP else math.sqrt(step))  # noqa: NPY002
                if totals.shape[0]:
                    spent[i] = 0.0 if now == times[row - 1] - origin else spent[i]
                    share = min(step / (times[row] - origin - now), 1.0)
                    deviation = 1.0 if scheme == MAP else math.sqrt(times[row] - times[row - 1])
                    owed = totals[row, i] * deviation - spent[i]
                    draws[i] = share * owed + math.sqrt(1 - share) * draws[i]
                    spent[i] += draws[i]
                # Where the variance would be negative there is no noise, and the drift brings the path back.
                amplitudes[i] = 0.0 if math.isnan(amplitudes[i]) else amplitudes[i]
                code = UNDEFINED if math.isnan(rate[i]) else code
            for i in range(count):
                shocks[i] = 0.0
                for j in range(count):
                    shocks[i] += factor[i, j] * draws[j]
            for i in range(count):
                if scheme == MAP:
                    amplitudes[i] += math.hypot(scatter[i, 0], scatter[i, 1] * rate[i])
                    state[i] = rate[i] * math.exp(scatter[i, 2] * shocks[i])
                else:
                    state[i] += step * rate[i]
                state[i] += amplitudes[i] * shocks[i]
                if scheme in (MILSTEIN, HEUN) and amplitudes[i] != 0:
                    state[i] += _milstein_term(noise, i, amplitudes, shocks, correlation, step)
            if scheme == HEUN:
                rates(drift, piece, origin + now + step, state, one, later)
                for i in range(count):
                    state[i] += 0.5 * step * (later[i] - rate[i]) if math.isfinite(later[i]) else 0.0
            for i in range(count):
                code = DIVERGED if code == OK and not abs(state[i]) < _ESCAPE else code
            now, left = stop if lands else now + step, left - 1
            if code == OK and now >= times[row] - origin:
                _copy(state, out[path, row])
                row += 1
            if code == OK and left <= 0 and row < times.shape[0]:
                code = STALLED
            while piece + 1 < knots.shape[0] and knots[piece + 1] - origin <= now:
                piece += 1
        status[path], reached[path] = code, origin + now
