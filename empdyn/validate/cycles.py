"""Periodic orbits that attract, or that form a neutral family."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.past import delays_of
from empdyn.validate.fixed_points import FixedPoint, fixed_points_of
from empdyn.validate.system import Bounds, Law, System, system_of

_ROWS = 6_000
_NUDGE = 1e-6
_LONGEST_MAP_CYCLE = 128
# Multipliers come from finite differences, which cannot tell less than this from one.
_NEUTRAL = 2e-4


@dataclass(frozen=True, eq=False)
class Cycle:
    """A periodic orbit."""

    period: float
    stable: bool | None
    """None for one of a neutral family, where the period depends on the start."""
    multiplier: float
    """The factor by which a small departure grows in one period. NaN with lags."""
    orbit: pd.DataFrame
    """Time and the variables over one period."""


def limit_cycles(
    law: Law, *, within: Bounds | None = None, inputs: Mapping[str, float] | None = None, group: object = None
) -> list[Cycle]:
    """Find the cycles that paths reach from the data, from across its range and from beside unstable fixed points.

    Inputs are held and noise is left out. A law that depends on time is forced, and has none. Unstable cycles are
    not sought.
    """
    system = system_of(law, within, inputs, group)
    return cycles_of(system, fixed_points_of(system))


@np.errstate(all="ignore")
def cycles_of(system: System, fixed: Sequence[FixedPoint]) -> list[Cycle]:
    model, state = system.model, system.start
    if model.time in system.held or not system.basis.size:
        return []
    if system.basis.shape[1] == 1 and not (model.kind == "map" or model.angles or system.lag_sources):
        return []
    sources = [np.array(list(point.state.values())) for point in fixed if point.stability in ("unstable", "saddle")]
    nudged = [source + 0.02 * (state - source) for source in sources[:2]]
    starts = system.states(system.points(np.vstack([state, *nudged, system.sample(3, observed=True)])))
    cycles: list[Cycle] = []
    for start in starts:
        cycle = (_of_map if model.kind == "map" else _of_flow)(system, start)
        if cycle is not None and not any(_same(system, cycle, other) for other in cycles):
            cycles.append(cycle)
    return cycles


def _same(system: System, one: Cycle, other: Cycle) -> bool:
    if one.stable is None and other.stable is None:
        return True
    names = [name not in system.model.angles for name in system.model.variables]
    first, second = (each.orbit.to_numpy()[:-1, 1:].mean(axis=0) / system.scale for each in (one, other))
    return abs(one.period / other.period - 1) < 1e-2 and np.abs(first - second)[names].max(initial=0.0) < 1e-2


def _run(system: System, starts: Floats, times: Floats, tolerance: float = 1e-7) -> Floats:
    return system.follow(starts, times, tolerance=tolerance).values


def _apart(system: System, states: Floats, reference: Floats) -> Floats:
    """Scaled differences, in which a whole turn of an angle is nothing."""
    difference = states - reference
    is_angle = np.isin(system.model.variables, system.model.angles)
    return np.where(is_angle, (difference + np.pi) % (2 * np.pi) - np.pi, difference) / system.scale


def _cycle(system: System, times: Floats, orbit: Floats, multiplier: float) -> Cycle | None:
    if multiplier > 1 + _NEUTRAL:
        return None
    names = [system.model.time, *system.model.variables]
    table = pd.DataFrame(np.column_stack([times - times[0], orbit]), columns=names)
    return Cycle(float(times[-1] - times[0]), None if abs(multiplier - 1) < _NEUTRAL else True, multiplier, table)


def _of_map(system: System, start: Floats) -> Cycle | None:
    times = (system.model.step or 1.0) * np.arange(_ROWS, dtype=float)
    path = _run(system, start, times)[0]
    tail = path[-2 * _LONGEST_MAP_CYCLE :]
    # A path that is still closing in on a fixed point also repeats, to within rounding.
    if not np.abs(_apart(system, tail, tail[-1])).max() > 1e-5:
        return None
    for period in range(2, _LONGEST_MAP_CYCLE + 1):
        if np.abs(_apart(system, tail[period:], tail[:-period])).max() < 1e-9:
            orbit, product = path[-period - 1 :], np.eye(system.basis.shape[1])
            for jacobian in system.linearized(system.points(orbit[:-1]))[1]:
                product = (jacobian + np.eye(len(jacobian))) @ product
            multiplier = np.nan if system.lag_sources else float(np.abs(np.linalg.eigvals(product)).max())
            return _cycle(system, times[: period + 1], orbit, multiplier)
    return None


def _of_flow(system: System, start: Floats) -> Cycle | None:
    duration = max(200 / system.pace, 100 * float(delays_of(system.model, system.constants).max(initial=0.0)))
    for _ in range(4):
        times = np.append(0.0, np.linspace(duration / 2, duration, _ROWS))
        path, twin = _run(system, np.array([start, start + _NUDGE * system.scale * system.basis[:, 0]]), times)[:, 1:]
        offsets = _apart(system, path, path[-1])
        size = np.abs(offsets).max()
        # The path has come to rest, or failed, or has lost its twin, as a chaotic one does.
        if not size > 1e-5 or np.median(np.abs(_apart(system, twin, path)).max(axis=1)) > 0.05 * size:
            return None
        returns = _returns(offsets, times[1:], 0.25 * size)
        if len(returns) >= 2:
            if system.lag_sources:
                return _by_recurrence(system, times[1:], path, returns, size)
            return next(filter(None, (_by_shooting(system, path[-1], period) for period, _ in returns[:4])), None)
        duration *= 8
    return None


def _returns(offsets: Floats, times: Floats, radius: float) -> list[tuple[float, float]]:
    """How long before its end a path crossed the plane through its end, and how far from it; latest first."""
    heights = offsets @ -offsets[-2]
    found = []
    for row in np.flatnonzero((heights[:-3] < 0) & (heights[1:-2] >= 0))[::-1]:
        share = heights[row] / (heights[row] - heights[row + 1])
        distance = np.abs(offsets[row] + share * (offsets[row + 1] - offsets[row])).max()
        if distance < radius:
            found.append((float(times[-1] - times[row] - share * (times[1] - times[0])), float(distance)))
    return found


def _by_recurrence(
    system: System, times: Floats, path: Floats, returns: list[tuple[float, float]], size: float
) -> Cycle | None:
    """With a delay the state is a whole stretch of the path, so a cycle is one that has been seen to repeat."""
    if np.abs(_apart(system, path[times >= times[-1] - returns[-1][0] / 2], path[-1])).max() < 0.995 * size:
        return None
    for loops in range(1, min(len(returns) // 2, 8) + 1):
        repeats = returns[loops - 1 :: loops]
        period = repeats[-1][0] / len(repeats)
        if all(d < 5e-3 * size and abs(ago - n * period) < 5e-3 * period for n, (ago, d) in enumerate(repeats, 1)):
            last = np.linspace(times[-1] - period, times[-1], 201)
            return _cycle(system, last, np.column_stack([np.interp(last, times, each) for each in path.T]), np.nan)
    return None


def _by_shooting(system: System, state: Floats, period: float) -> Cycle | None:
    """Newton's method on the start and the period. It rejects a slow spiral, which closes only on its fixed point."""
    size, guess, step = system.basis.shape[1], period, 1e-6
    moves = np.vstack([np.zeros(len(state)), step * (system.basis.T * system.scale)])
    for _ in range(10):
        ends = _run(system, state + moves, np.array([0.0, period]), 1e-11)[:, 1]
        if not np.isfinite(ends).all():
            return None
        miss = _apart(system, ends[0], state) @ system.basis
        monodromy = (_apart(system, ends[1:], ends[0]) @ system.basis).T / step
        leaving, arriving = system.linearized(system.points(np.array([state, ends[0]])))[0] * period
        if not np.abs(leaving).max() > 1e-5:
            return None
        if np.abs(miss).max() < 1e-7 * min(np.abs(leaving).max(), 1.0):
            # Along the flow the multiplier is always one, so that direction is projected out.
            across = np.eye(size) - np.outer(leaving, leaving) / (leaving @ leaving)
            multiplier = float(np.abs(np.linalg.eigvals(across @ monodromy)).max())
            times = np.linspace(0, period, 201)
            return _cycle(system, times, _run(system, state, times)[0], multiplier)
        matrix = np.block([[monodromy - np.eye(size), arriving[:, None]], [leaving, 0.0]])
        change = np.linalg.lstsq(matrix, np.append(-miss, 0.0), rcond=1e-6)[0]
        state, period = state + system.scale * (system.basis @ change[:-1]), period * (1 + change[-1])
        if not 0.7 * guess < period < 1.4 * guess:
            return None
    return None
