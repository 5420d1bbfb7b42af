"""The roots of a system, by Newton's method from many starts and for many settings at once."""

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.validate.system import System

_ITERATIONS = 80
_LONGEST_STEP = 1.0
# A multiple root is known only to a root of the rounding error.
_BLUR = 1e-4


def starting_points(system: System, count: int) -> Floats:
    """Points over the box and the observed range. Some have zeros, where extinction and rest usually lie."""
    states = np.vstack([system.sample(count // 2), system.sample(count // 2, observed=True)])
    zeros = np.random.default_rng(0).random(states.shape) < 0.5
    zeros[np.arange(len(states)) % 3 > 0] = False
    zeros[0] = True
    return system.points(np.where(zeros, np.clip(0.0, system.low, system.high), states))


def roots_of(system: System, settings: Floats, starts: Floats) -> list[Floats]:
    """For each row of `settings`, its distinct roots in the box as [root, coordinate], in the order of the states."""
    groups, (count, size) = len(settings), starts.shape
    points, blur = polished(system, np.tile(starts, (groups, 1)), np.repeat(settings, count, axis=0))
    points, blur = points.reshape(groups, count, size), blur.reshape(groups, count)
    found: list[list[Floats]] = [[] for _ in range(groups)]
    while (live := np.flatnonzero(np.isfinite(blur).any(axis=1))).size:
        best = blur[live].argmin(axis=1)
        chosen, radius = points[live, best], blur[live, best]
        apart = np.abs(points[live] - chosen[:, None]).max(axis=2)
        blur[live] = np.where(
            apart <= 1e-9 + np.minimum(10 * (radius[:, None] + blur[live]), _BLUR), np.inf, blur[live]
        )
        for group, point in zip(live, chosen, strict=True):
            found[group].append(point)
    roots = [np.array(each).reshape(-1, size) for each in found]
    return [each[np.lexsort(np.round(system.states(each) / system.scale, 7).T[::-1])] for each in roots]


@np.errstate(all="ignore")
def polished(system: System, starts: Floats, settings: Floats) -> tuple[Floats, Floats]:
    """Where Newton's method leads from each start, and how uncertain that root is: infinitely, if there is none."""
    points, anchors, typical = starts.copy(), starts.copy(), system.typical_rates
    roots, blur, live = starts.copy(), np.full(len(starts), np.inf), np.arange(len(starts))
    for _ in range(_ITERATIONS):
        rates, jacobians, _ = system.linearized(points[live], settings[live])
        rates, jacobians = rates / typical, jacobians / typical[:, None]
        defined = np.asarray(np.isfinite(rates).all(axis=1))
        jacobians = np.nan_to_num(jacobians, posinf=0.0, neginf=0.0)
        inverses = _inverses(jacobians)
        steps = (inverses @ np.where(defined[:, None], rates, 0.0)[:, :, None])[:, :, 0]
        length, residual = np.abs(steps).max(axis=1), np.abs(rates).max(axis=1)
        # A pole has a short step and a large rate; a tail that only tends to zero has a small rate and a long step.
        doubt = length + np.minimum(1e-15 * np.abs(inverses).max(axis=(1, 2)), 1e-6)
        better = (residual < 1e-11) & (length < _BLUR / 10) & (doubt < blur[live]) & system.inside(points[live])
        roots[live[better]], blur[live[better]] = points[live[better]], doubt[better]
        # Outside the law's domain, go back towards the last point that was inside.
        ahead = points[live] - steps / np.maximum(length / _LONGEST_STEP, 1.0)[:, None]
        anchors[live[defined]] = points[live[defined]]
        points[live] = np.where(defined[:, None], ahead, (points[live] + anchors[live]) / 2)
        moving = np.where(defined, length > 1e-14, (points[live] != anchors[live]).any(axis=1))
        live = live[moving & system.inside(points[live], margin=2.0)]
        if not live.size:
            break
    return roots, blur


def _inverses(matrices: Floats) -> Floats:
    if matrices.shape[1] == 1:
        return np.where(np.abs(matrices) > 1e-300, 1 / matrices, 0.0)
    inverses = np.empty_like(matrices)
    regular = np.abs(np.linalg.det(matrices)) > 1e-13 * np.abs(matrices).max(axis=2).prod(axis=1) + 1e-300
    inverses[regular] = np.linalg.inv(matrices[regular])
    if not regular.all():
        inverses[~regular] = np.linalg.pinv(matrices[~regular], rcond=1e-13)
    return inverses
