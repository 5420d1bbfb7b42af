"""A continuous–discrete Gaussian filter, which gives an SDE's transition likelihood.

Between rows it carries the mean and covariance of the state in substeps. In each, the drift and the variance are
averaged over the state's spread at the midpoint, and the linear SDE that results is solved. That is exact for a linear
law at any step, and of second order for others. At each row the observed cells update the state one by one.
"""

import math
from typing import NamedTuple

from empdyn.base.arrays import Bools, Floats, Ints, inner_kernel
from empdyn.base.evaluator import run
from empdyn.base.signals import signal_at

_TERMS = 4
_SHRINKS = 6


class Rows(NamedTuple):
    """The data, and what is assumed of them whatever the law."""

    times: Floats
    values: Floats
    weights: Floats
    cubics: Floats
    """The inputs between rows, as in `Signals`."""
    segments: Ints
    """At a row where the filter starts afresh, the number of that segment; elsewhere -1."""
    runs: Ints
    """The run of each segment."""
    guesses: Floats
    """[segment, variable]: the mean before the segment's first row."""
    doubts: Floats
    """[segment, variable]: the variance before it."""
    scales: Floats
    """The size of each variable's change over a step."""
    shortest: float
    """The shortest substep."""
    reach: float
    """The longest substep, times the law's fastest rate. Zero asks for one Euler step between rows."""


class Law(NamedTuple):
    """A program whose outputs are each variable's drift and then its noise amplitude, with all its numbers."""

    code: Ints
    outputs: Ints
    slots: Floats
    constants: Floats
    """[run, parameter]"""
    correlation: Floats
    errors: Floats
    """[state, power]: the variance of a measurement, as a quadratic in the size of the state."""
    exact: Bools
    """Whether each variable is free of measurement error. A row's weight then applies to its process noise."""
    least: Floats
    """The least variance rate of each variable."""


# The rows of the work array: vectors first, and then square matrices.
MEAN, _LIMIT, _CENTRE, _RATE, _POWER, _SIGN, _AT, _AT_POWER, _UP, _UP_POWER, _DOWN, _DOWN_POWER, COVARIANCE = range(13)
MATRICES = 4


@inner_kernel
def _evaluate(law: Law, work: Floats, into: int) -> bool:
    """Put the drift and the variance rate in two rows of `work`. A variance that is undefined is zero."""
    run(law.code, law.slots)
    n, total = work.shape[1], 0.0
    for i in range(n):
        rate, amplitude = law.slots[law.outputs[i]], law.slots[law.outputs[n + i]]
        work[into, i], work[into + 1, i] = rate, amplitude * amplitude if amplitude == amplitude else 0.0
        total += rate
    return math.isfinite(total)


@inner_kernel
def _linearize(rows: Rows, law: Law, work: Floats, half: float) -> None:
    """Average the law, and take its slopes, over three Gauss–Hermite points on each axis around the centre."""
    n, slots = work.shape[1], law.slots
    slopes = COVARIANCE + n
    for j in range(n):
        # The spread at the midpoint, from the last slopes. It waits in the rows of the Taylor terms.
        growth = work[_AT_POWER, j]
        for k in range(n):
            growth += 2 * work[slopes + j, k] * work[COVARIANCE + k, j]
        work[slopes + n, j] = max(work[COVARIANCE + j, j] + half * growth, 0.0)
        slots[j] = work[_CENTRE, j]
    if half > 0 and not _evaluate(law, work, _AT):
        for j in range(n):
            slots[j] = work[_CENTRE, j] = work[MEAN, j]
        _evaluate(law, work, _AT)
    for i in range(n):
        work[_RATE, i], work[_POWER, i] = work[_AT, i], work[_AT_POWER, i]
        work[_SIGN, i] = -1.0 if slots[law.outputs[n + i]] < 0 else 1.0
    for j in range(n):
        spread = work[slopes + n, j] if half > 0 else 0.0
        offset, defined = math.sqrt(3 * spread + 1e-6 * rows.scales[j] ** 2), False
        for _ in range(_SHRINKS):
            slots[j] = work[_CENTRE, j] + offset
            defined = _evaluate(law, work, _UP)
            slots[j] = work[_CENTRE, j] - offset
            defined = _evaluate(law, work, _DOWN) and defined
            if defined:
                break
            offset *= 0.25
        slots[j], inverse = work[_CENTRE, j], 0.5 / offset
        weight = min(2 * spread * inverse * inverse, 1 / 6)
        for i in range(n):
            work[slopes + i, j] = (work[_UP, i] - work[_DOWN, i]) * inverse if defined else 0.0
            if defined:
                work[_RATE, i] += weight * (work[_UP, i] + work[_DOWN, i] - 2 * work[_AT, i])
            work[_POWER, i] += weight * (work[_UP_POWER, i] + work[_DOWN_POWER, i] - 2 * work[_AT_POWER, i])


@inner_kernel
def _advance(law: Law, work: Floats, step: float, euler: bool, weight: float) -> None:
    """Solve the linearized law over one substep, by the Taylor series of its mean and covariance."""
    n = work.shape[1]
    slopes, term, product = COVARIANCE + n, COVARIANCE + 2 * n, COVARIANCE + 3 * n
    for i in range(n):
        power = max(work[_POWER, i], law.least[i]) / (weight if law.exact[i] else 1.0)
        work[_POWER, i] = math.sqrt(power) * work[_SIGN, i]
        for j in range(n):
            work[_RATE, i] += work[slopes + i, j] * (work[MEAN, j] - work[_CENTRE, j])
            work[term + i, j] = work[COVARIANCE + i, j]
    for order in range(1, 2 if euler else _TERMS + 1):
        factor = step / order
        for i in range(n):
            work[_UP, i] = work[_RATE, i] * factor
            work[MEAN, i] += work[_UP, i]
            for j in range(n):
                total = 0.0
                for k in range(n):
                    total += work[slopes + i, k] * work[term + k, j]
                work[product + i, j] = total
        for i in range(n):
            total = 0.0
            for j in range(n):
                total += work[slopes + i, j] * work[_UP, j]
                change = work[product + i, j] + work[product + j, i]
                if order == 1:
                    change += law.correlation[i, j] * work[_POWER, i] * work[_POWER, j]
                for k in range(n if euler else 0):
                    change += step * work[product + i, k] * work[slopes + j, k]
                work[term + i, j] = change * factor
                work[COVARIANCE + i, j] += change * factor
            work[_RATE, i] = total


@inner_kernel
def _predict(rows: Rows, law: Law, work: Floats, row: int) -> None:
    """Carry the state from the row before to this one."""
    n, slots, euler = work.shape[1], law.slots, rows.reach == 0
    slopes, time, left = COVARIANCE + n, rows.times[row - 1], rows.times[row] - rows.times[row - 1]
    while left > 0:
        # The last substep shrinks smoothly to nothing, which keeps the likelihood continuous in the constants.
        step = left if euler else min(left, work[_LIMIT, 0])
        half = 0.0 if euler else step / 2
        slots[n] = time + half
        for j in range(rows.cubics.shape[1]):
            slots[n + 1 + j] = signal_at(rows.times, rows.cubics, row - 1, j, time + half)[0]
        for i in range(n):
            slots[i] = work[MEAN, i]
        if not _evaluate(law, work, _AT):
            # A filtered state can stray just outside the law's domain. There it keeps the drift that it last had.
            for i in range(n):
                slots[i] = work[_CENTRE, i]
            _evaluate(law, work, _AT)
        for i in range(n):
            work[_CENTRE, i] = slots[i] + half * work[_AT, i]
        _linearize(rows, law, work, half)
        fastest = 1e-300
        for i in range(n):
            total = 0.0
            for j in range(n):
                total += abs(work[slopes + i, j] * work[slopes + j, i])
            fastest = max(fastest, total)
        work[_LIMIT, 0] = max(rows.reach / math.sqrt(fastest), rows.shortest)
        if euler or not step > 3 * work[_LIMIT, 0]:
            _advance(law, work, step, euler, rows.weights[row])
            time, left = time + step, left - step if math.isfinite(work[MEAN, 0] + fastest) else 0.0


@inner_kernel
def filter_rows(rows: Rows, law: Law, work: Floats, first: int, cells: Floats, path: Floats) -> None:
    """Filter from the row `first` on. `work` carries the state from one call to the next.

    `cells` gets [0 or 1, row, state]: the error of each cell, given the earlier rows and the cells to its left, and
    its variance. They are 0 and 1 where a cell is missing or starts a segment. Unless it is empty, `path` gets
    [0 or 1, row, variable]: the state predicted for the row, and the state filtered by it.
    """
    n = work.shape[1]
    for index in range(cells.shape[1]):
        row = first + index
        segment = rows.segments[row]
        if segment < 0:
            _predict(rows, law, work, row)
        else:
            for j in range(law.constants.shape[1]):
                law.slots[n + 1 + rows.cubics.shape[1] + j] = law.constants[rows.runs[segment], j]
            work[_LIMIT, 0] = math.inf
            for i in range(n):
                work[MEAN, i] = work[_CENTRE, i] = rows.guesses[segment, i]
                for j in range(n):
                    work[COVARIANCE + i, j] = rows.doubts[segment, i] if i == j else 0.0
                    work[COVARIANCE + n + i, j] = 0.0
        for i in range(n if path.shape[1] else 0):
            path[0, index, i] = work[MEAN, i] if segment < 0 else math.nan
        for i in range(rows.values.shape[1]):
            value = rows.values[row, i]
            cells[0, index, i], cells[1, index, i] = 0.0, 1.0
            if value != value:
                continue
            size = abs(work[MEAN, i])
            noise = max(law.errors[i, 0] + size * (law.errors[i, 1] + size * law.errors[i, 2]), 0.0) / rows.weights[row]
            if segment >= 0:
                work[COVARIANCE + i, i] = noise
                continue
            error, variance = value - work[MEAN, i], work[COVARIANCE + i, i] + noise + 1e-14 * rows.scales[i] ** 2
            cells[0, index, i], cells[1, index, i] = error, variance
            for j in range(n):
                work[_UP, j] = work[COVARIANCE + j, i]
            for j in range(n):
                gain = work[_UP, j] / variance
                work[MEAN, j] += gain * error
                for k in range(n):
                    work[COVARIANCE + j, k] -= gain * work[_UP, k]
        for i in range(n if path.shape[1] else 0):
            path[1, index, i] = work[MEAN, i]
