"""A smoothing spline of any order in linear time, as a square-root information filter and smoother.

The spline that minimizes Σ wᵢ(yᵢ − f(tᵢ))² + λ∫(f⁽ᵐ⁾)² is the posterior mean of an m-fold integrated Wiener process
(Wahba, 1978). The state is f and its first m − 1 derivatives. Rotations keep the filter accurate where the normal
equations lose every digit: at high orders, strong smoothing and very uneven steps.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats, inner_kernel


class Pass(NamedTuple):
    """What the filter leaves for the smoother."""

    sums: Floats
    """The penalized sum of squares, and the log determinant of the restricted likelihood."""
    shocks: Floats
    """[step, shock, (coefficients of the next state…, right side, coefficient of the shock)]."""
    root: Floats
    """The last state's information root, with its right side as a further column."""


@cache
def _spread(order: int) -> Floats:
    """A factor of the covariance that a unit step adds to the state."""
    left = np.arange(order)[::-1]
    scale = np.array([math.factorial(each) for each in left], float)
    return np.ascontiguousarray(np.linalg.cholesky(1 / (np.add.outer(left, left) + 1) / np.outer(scale, scale)))


@inner_kernel
def _rotate(keep: Floats, clear: Floats, a: float, b: float, first: int) -> float:
    """Rotate two rows, from column `first` on, so that the entries a and b become their length and zero."""
    length = math.sqrt(a * a + b * b)
    if length > 0:
        cosine, sine = a / length, b / length
        for j in range(first, keep.shape[0]):
            keep[j], clear[j] = cosine * keep[j] + sine * clear[j], cosine * clear[j] - sine * keep[j]
    return length


@inner_kernel
def _terms(step: float, variance: float, work: Floats) -> None:
    """Row 0: the Taylor coefficients of a step backwards. Row 1: the size of a shock to each derivative."""
    m = work.shape[1] - 2
    work[0, 0], work[1, m - 1] = 1.0, math.sqrt(variance * step)
    for j in range(1, m):
        work[0, j] = -work[0, j - 1] * step / j
        work[1, m - 1 - j] = work[1, m - j] * step


@inner_kernel
def _filter(
    times: Floats,
    values: Floats,
    weights: Floats,
    variances: Floats,
    spread: Floats,
    work: Floats,
    sums: Floats,
    shocks: Floats,
    root: Floats,
) -> None:
    m, row = spread.shape[0], work[2]
    squares = logarithm = 0.0
    for k in range(times.shape[0]):
        if k > 0:
            _terms(times[k] - times[k - 1], variances[k - 1], work)
            for i in range(m):
                for j in range(m - 1, i, -1):
                    for lower in range(i, j):
                        root[i, j] += root[i, lower] * work[0, j - lower]
            product = 1.0
            for shock in range(m):
                kept, pivot = shocks[min(k - 1, shocks.shape[0] - 1), shock], 1.0
                for j in range(m + 2):
                    kept[j] = 0.0
                # From the last row upwards, so that the root stays triangular.
                for i in range(m - 1, -1, -1):
                    entry = 0.0
                    for j in range(max(i, shock), m):
                        entry -= root[i, j] * work[1, j] * spread[j, shock]
                    pivot = _rotate(kept, root[i], pivot, entry, i)
                kept[m + 1] = pivot
                product *= pivot
            logarithm += 2 * math.log(product)
        for j in range(m + 2):
            row[j] = 0.0
        row[0] = math.sqrt(weights[k])
        row[m] = row[0] * values[k]
        for i in range(m):
            _rotate(root[i], row, root[i, i], row[i], i)
        squares += row[m] * row[m]
    for i in range(m):
        logarithm += 2 * math.log(root[i, i])
    sums[0], sums[1] = squares, logarithm


@inner_kernel
def _smooth(
    times: Floats,
    variances: Floats,
    spread: Floats,
    work: Floats,
    shocks: Floats,
    moments: Floats,
    states: Floats,
    sizes: Floats,
) -> None:
    """`moments` starts as the last state's covariance, with its mean as a further row."""
    m, cross = spread.shape[0], work[2]
    for k in range(times.shape[0] - 1, -1, -1):
        for i in range(m):
            states[k, i] = moments[m, i]
        if k == 0:
            break
        _terms(times[k] - times[k - 1], variances[k - 1], work)
        for shock in range(m - 1, -1, -1):
            kept = shocks[k - 1, shock]
            pivot, mean, explained = kept[m + 1], kept[m], 0.0
            for i in range(m):
                mean -= kept[i] * moments[m, i]
                cross[i] = 0.0
                for j in range(m):
                    cross[i] += moments[i, j] * kept[j] / pivot
                explained += cross[i] * kept[i] / pivot
            mean, variance = mean / pivot, explained + 1 / (pivot * pivot)
            sizes[k - 1, 0] += mean * mean
            sizes[k - 1, 1] += 1 - variance
            for i in range(m):
                by_i = work[1, i] * spread[i, shock]
                moments[m, i] -= by_i * mean
                for j in range(m):
                    by_j = work[1, j] * spread[j, shock]
                    moments[i, j] += by_i * cross[j] + by_j * cross[i] + by_i * by_j * variance
        for i in range(m + 1):
            for j in range(m):
                for higher in range(j + 1, m):
                    moments[i, j] += work[0, higher - j] * moments[i, higher]
        for i in range(m):
            for j in range(m):
                for higher in range(i + 1, m):
                    moments[i, j] += work[0, higher - i] * moments[higher, j]


def filtered(times: Floats, values: Floats, weights: Floats, variances: Floats, order: int, keep: bool = False) -> Pass:
    """Run forwards. `variances` is 1/λ for each step. Only with `keep` can the result be smoothed."""
    rows = len(times)
    result = Pass(np.empty(2), np.empty((rows - 1 if keep else 1, order, order + 2)), np.zeros((order, order + 2)))
    _filter(times, values, weights, variances, _spread(order), np.zeros((3, order + 2)), *result)
    return result


def smoothed(times: Floats, variances: Floats, forwards: Pass) -> tuple[Floats, Floats]:
    """Run backwards, for the states as [row, derivative], and [step, (squared shock, freedom that it takes)]."""
    order = len(forwards.root)
    scale = np.abs(forwards.root[:, :order]).max(axis=0)
    inverse = np.linalg.inv(forwards.root[:, :order] / scale) / scale[:, None]
    moments = np.vstack([inverse @ inverse.T, inverse @ forwards.root[:, order]])
    states, sizes = np.empty((len(times), order)), np.zeros((len(times) - 1, 2))
    _smooth(times, variances, _spread(order), np.zeros((3, order + 2)), forwards.shocks, moments, states, sizes)
    return states, sizes
