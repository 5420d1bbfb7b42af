"""Fisher scoring with Levenberg–Marquardt damping and bounds, for any likelihood that can be linearized."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Bools, Floats

_SINGULAR = 1e-14


class Evaluation(NamedTuple):
    """A likelihood at one point."""

    deviance: float
    """Infinite where the point is impossible."""
    blocks: Callable[[], Iterable[tuple[Floats, Floats]]]
    """Pairs of a matrix J and a vector r. Summed over the pairs, JᵀJ is the information and Jᵀr the score."""


IMPOSSIBLE = Evaluation(math.inf, tuple)
Objective = Callable[[Floats], Evaluation]


class Optimum(NamedTuple):
    values: Floats
    evaluation: Evaluation
    converged: bool


def information(evaluation: Evaluation, count: int) -> tuple[Floats, Floats]:
    """The information matrix and the score."""
    matrix, score = np.zeros((count, count)), np.zeros(count)
    with np.errstate(all="ignore"):
        for jacobian, residuals in evaluation.blocks():
            matrix += jacobian.T @ jacobian
            score += residuals @ jacobian
    return matrix, score


def minimize(
    objective: Objective, start: Floats, low: Floats, high: Floats, iterations: int = 200, tolerance: float = 1e-6
) -> Optimum:
    """Lower the deviance until a step gains less than `tolerance`. A value whose bounds are equal is fixed.

    A value that the score pushes against its bound is held there while the rest move.
    """
    values, damping = np.clip(start, low, high), 1e-10
    with np.errstate(all="ignore"):
        here = objective(values)
        for _ in range(iterations if here.deviance < math.inf else 0):
            matrix, score = information(here, len(values))
            sizes = np.sqrt(np.diag(matrix))
            moving = (sizes > 0) & (sizes < np.inf) & np.where(score > 0, values < high, values > low)
            sizes = sizes[moving]
            matrix, score = matrix[np.ix_(moving, moving)] / np.outer(sizes, sizes), score[moving] / sizes
            if not moving.any() or not np.isfinite(score).all():
                return Optimum(values, here, not moving.any())
            strengths, directions = np.linalg.eigh(matrix)
            strengths, along = np.maximum(strengths, _SINGULAR), score @ directions
            if along @ (along / strengths) < tolerance:
                return Optimum(values, here, True)
            while True:
                trial = values.copy()
                trial[moving] += directions @ (along / (strengths + damping)) / sizes
                there = objective(trial := np.clip(trial, low, high))
                if there.deviance < here.deviance:
                    break
                damping = max(10 * damping, strengths[0], 1e-6)
                if damping > 1e6 or along @ (along / (strengths + damping)) < tolerance:
                    return Optimum(values, here, True)
            gain = here.deviance - there.deviance
            values, here, damping = trial, there, damping / 10
            if gain < tolerance:
                return Optimum(values, here, True)
    return Optimum(values, here, False)


def covariance(evaluation: Evaluation, free: Bools, batch: int = 1) -> tuple[Floats, Bools]:
    """The covariance of the values, and which of them the data do not determine.

    It is the inverse information, widened in each direction where the scores of batches of `batch` rows scatter more
    than the likelihood expects. Uneven or correlated errors then widen the intervals, and luck never narrows them.
    """
    count = int(free.sum())
    expected, observed = np.zeros((count, count)), np.zeros((count, count))
    for jacobian, residuals in evaluation.blocks():
        jacobian = jacobian[:, free]
        scores = np.add.reduceat(jacobian * residuals[:, None], np.arange(0, len(residuals), batch))
        expected += jacobian.T @ jacobian
        observed += scores.T @ scores
    root, undetermined = inverse_root(expected, free, 10 * _SINGULAR)
    excess, turns = np.linalg.eigh(root[free].T @ observed @ root[free])
    root = root @ turns * np.sqrt(np.maximum(excess, 1))
    return root @ root.T, undetermined


def inverse_root(matrix: Floats, free: Bools, faint: float) -> tuple[Floats, Bools]:
    """A root R of the inverse information of the free values, with a row for every value: RRᵀ is their covariance.

    Also which values have a part in a direction whose share of the information is below `faint`.
    """
    sizes = np.sqrt(np.abs(np.diag(matrix)))
    sizes[sizes == 0] = 1
    strengths, directions = np.linalg.eigh(np.nan_to_num(matrix / np.outer(sizes, sizes)))
    root, undetermined = np.zeros((len(free), len(sizes))), np.zeros(len(free), bool)
    root[free] = directions / np.sqrt(np.maximum(strengths, _SINGULAR)) / sizes[:, None]
    undetermined[free] = (np.abs(directions[:, strengths < faint]) > 1e-2).any(axis=1)
    return root, undetermined
