"""A Kalman filter for a map, by the second-order divided differences of Nørgaard, Poulsen and Ravn (2000).

A first-order filter ignores the law's curvature across the measurement noise, and a search would find that as a term.
"""

import math

import numpy as np

from empdyn.base.arrays import Bools, Floats, Ints, inner_kernel, kernel
from empdyn.base.evaluator import run

_REACH = math.sqrt(3)
SKIP, CONTINUE, RESTART = range(3)


@inner_kernel
def _advance(code: Ints, outputs: Ints, slots: Floats, layout: Ints, logs: Bools, point: Floats, after: Floats) -> None:
    for i in range(point.shape[0]):
        if layout[i, 2] >= 0:
            slots[layout[i, 2]] = math.exp(point[i]) if logs[layout[i, 0]] else point[i]
    run(code, slots)
    for i in range(point.shape[0]):
        if layout[i, 3] >= 0:
            after[i] = point[layout[i, 3]]
        else:
            after[i] = math.log(slots[outputs[i, 2]]) if logs[i] else slots[outputs[i, 2]]


@inner_kernel
def _root(matrix: Floats, root: Floats) -> None:
    """The Cholesky factor of a matrix that may be singular, with its columns as the rows of `root`."""
    size = matrix.shape[0]
    for j in range(size):
        pivot = 0.0
        for i in range(j, size):
            entry = matrix[i, j]
            for k in range(j):
                entry -= root[k, i] * root[k, j]
            if i == j and entry > 1e-12 * matrix[j, j] and entry > 0:
                pivot = 1 / math.sqrt(entry)
            root[j, i] = entry * pivot


@kernel
def run_filter(
    code: Ints,
    outputs: Ints,
    slots: Floats,
    runs: Ints,
    driven: Ints,
    drivers: Floats,
    layout: Ints,
    logs: Bools,
    noise: Floats,
    correlation: Floats,
    observed: Floats,
    weights: Floats,
    modes: Ints,
    guesses: Floats,
    limits: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Predict each row from the observations before it, in logarithms for the states in `logs`.

    `slots` has a row for each run, into whose places `driven` go the columns of `drivers`. `layout` has a row for each
    entry of the filter's state: its column, its lag, its slot or -1, and the entry one step younger or -1; the
    columns at lag zero come first. `noise` [state, 4] holds process and then measurement variances, each constant and
    then by the level squared; `correlation` is that of the process noise. At a restart the past is read from `guesses`.
    `limits` [state, 4] holds the lowest and highest mean, the highest variance, and the variance of a guess.

    Returns, as [row, state], the mean and variance of the prediction and those of the state once it is observed.
    """
    size, states = layout.shape[0], observed.shape[1]
    found = np.full((4, observed.shape[0], states), np.nan)
    mean, spread, root = np.zeros(size), np.zeros((size, size)), np.zeros((size, size))
    work = np.zeros((5, size))
    point, centre, above, below, shift = work[0], work[1], work[2], work[3], work[4]
    for row in range(observed.shape[0]):
        if modes[row] == SKIP:
            continue
        if modes[row] == RESTART:
            for i in range(size):
                j, past = layout[i, 0], row - 1 - layout[i, 1]
                mean[i] = guesses[past, j]
                for k in range(size):
                    spread[i, k] = 0.0
                measured = (noise[j, 2] + noise[j, 3] * mean[i] ** 2) / weights[past]
                spread[i, i] = limits[j, 3] if math.isnan(observed[past, j]) else measured
        loaded = slots[runs[row]]
        for i in range(driven.shape[0]):
            loaded[driven[i]] = drivers[row, i]
        _root(spread, root)
        _advance(code, outputs, loaded, layout, logs, mean, centre)
        for i in range(size):
            for k in range(size):
                spread[i, k] = 0.0
            shift[i] = 0.0
        for column in range(size):
            if root[column, column] == 0:
                continue
            for i in range(size):
                point[i] = mean[i] + _REACH * root[column, i]
            _advance(code, outputs, loaded, layout, logs, point, above)
            for i in range(size):
                point[i] = mean[i] - _REACH * root[column, i]
            _advance(code, outputs, loaded, layout, logs, point, below)
            for i in range(size):
                rise, fall = above[i] - centre[i], centre[i] - below[i]
                # Where one side lies outside the law's domain, the other gives the slope.
                rise, fall = rise if math.isfinite(rise) else fall, fall if math.isfinite(fall) else rise
                above[i], below[i] = (rise + fall) / (2 * _REACH), (rise - fall) / _REACH**2
            for i in range(size):
                for k in range(size):
                    spread[i, k] += above[i] * above[k] + below[i] * below[k] / 2
            for j in range(states):
                shift[j] += below[j] / 2
        for i in range(size):
            mean[i] = centre[i]
        for j in range(states):
            level = mean[j] + shift[j]
            # Across a gap, a chaotic law would carry a wide belief to infinity.
            mean[j] = limits[j, 0] if level < limits[j, 0] else limits[j, 1] if level > limits[j, 1] else level
            if spread[j, j] > limits[j, 2]:
                shrink = math.sqrt(limits[j, 2] / spread[j, j])
                for i in range(size):
                    spread[i, j] *= shrink
                    spread[j, i] *= shrink
            below[j] = math.sqrt((noise[j, 0] + noise[j, 1] * mean[j] ** 2) / weights[row])
        for j in range(states):
            for k in range(states):
                spread[j, k] += correlation[j, k] * below[j] * below[k]
            point[j] = (noise[j, 2] + noise[j, 3] * (mean[j] ** 2 + spread[j, j])) / weights[row]
        for j in range(states):
            total = spread[j, j] + point[j]
            found[0, row, j], found[1, row, j] = mean[j], total
            if math.isnan(observed[row, j]):
                continue
            miss = observed[row, j] - mean[j]
            for i in range(size):
                above[i] = spread[i, j]
            for i in range(size):
                mean[i] += above[i] / total * miss
                for k in range(size):
                    spread[i, k] -= above[i] * above[k] / total
            for i in range(size):
                spread[i, j] = spread[j, i] = above[i] * point[j] / total
        for j in range(states):
            found[2, row, j], found[3, row, j] = mean[j], spread[j, j]
    return found[0], found[1], found[2], found[3]
