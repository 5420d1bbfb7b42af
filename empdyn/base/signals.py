"""Columns as functions of continuous time: inputs, and the past of delayed states."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats, floats, inner_kernel


class Signals(NamedTuple):
    """Piecewise cubics on common knots, held constant before the first knot and after the last."""

    knots: Floats
    cubics: Floats
    """[knot, column, power]: coefficients in the time since that knot."""


def is_stepwise(values: Floats) -> bool:
    """Whether a column looks like a setting that is switched, rather than a smooth quantity that is sampled."""
    return bool(len(values) < 2 or np.mean(np.diff(values) == 0) >= 0.5)


def interpolate(times: Floats, columns: Floats, rates: Floats | None = None) -> Signals:
    """Interpolate [row, column]. A stepwise column keeps each value until the next row; others are smooth.

    `rates` are the columns' slopes, where they are known better than differences would give them.
    """
    cubics = np.zeros((len(times), columns.shape[1], 4))
    steps = np.diff(times)
    for j, column in enumerate(columns.T):
        seen = np.isfinite(column)
        if is_stepwise(column[seen]):
            latest = np.maximum.accumulate(np.where(seen, np.arange(len(times)), np.argmax(seen)))
            cubics[:, j, 0] = column[latest]
            continue
        values = np.interp(times, times[seen], column[seen])
        chords = np.diff(values) / steps
        slopes = np.gradient(values, times, edge_order=2 if len(times) > 2 else 1) if rates is None else rates[:, j]
        cubics[:, j, 0] = values
        cubics[:-1, j, 1] = slopes[:-1]
        cubics[:-1, j, 2] = (3 * chords - 2 * slopes[:-1] - slopes[1:]) / steps
        cubics[:-1, j, 3] = (slopes[:-1] + slopes[1:] - 2 * chords) / steps**2
    return Signals(floats(times), cubics)


def switched(knots: Floats, levels: Floats) -> Signals:
    """Columns that keep each of `levels[knot, column]` until the next knot."""
    cubics = np.zeros((*levels.shape, 4))
    cubics[:, :, 0] = levels
    return Signals(floats(knots), cubics)


NO_SIGNALS = Signals(np.zeros(0), np.zeros((0, 0, 4)))


def on_knots(signals: Signals, knots: Floats, held: bool = False) -> Floats:
    """The cubics of the same functions about other knots. If `held`, each keeps its value until the next knot."""
    # Knots that were computed may fall a rounding error short of the row that they mean.
    slack = 1e-6 * np.diff(knots).min() if held and len(knots) > 1 else 0.0
    piece = np.searchsorted(signals.knots, knots + slack, side="right") - 1
    c0, c1, c2, c3 = np.moveaxis(signals.cubics[np.maximum(piece, 0)], 2, 0)
    u = np.maximum(knots - signals.knots[np.maximum(piece, 0)], 0.0)[:, None]
    cubics = np.stack([c0 + u * (c1 + u * (c2 + u * c3)), c1 + u * (2 * c2 + 3 * u * c3), c2 + 3 * u * c3, c3], axis=2)
    cubics[held | (piece < 0), :, 1:] = 0.0
    return cubics


def joined(parts: Sequence[Signals]) -> Signals:
    """The columns of all the parts, on the knots of all."""
    knots = np.unique(np.concatenate([part.knots for part in parts]))
    return Signals(knots, np.concatenate([on_knots(part, knots) for part in parts], axis=1))


def values_at(signals: Signals, times: Floats) -> Floats:
    """The signals as [time, column]."""
    return on_knots(signals, times)[:, :, 0] if len(signals.knots) else np.zeros((len(times), 0))


@inner_kernel
def locate(knots: Floats, time: float) -> int:
    """The last knot at or before `time`, or -1."""
    low, high = -1, knots.shape[0]
    while high - low > 1:
        middle = (low + high) // 2
        if knots[middle] <= time:
            low = middle
        else:
            high = middle
    return low


@inner_kernel
def signal_at(knots: Floats, cubics: Floats, piece: int, column: int, time: float) -> tuple[float, float]:
    """A column's value and slope on the piece that `locate` gave."""
    if piece < 0:
        return cubics[0, column, 0], 0.0
    u = time - knots[piece]
    c1, c2, c3 = cubics[piece, column, 1], cubics[piece, column, 2], cubics[piece, column, 3]
    return cubics[piece, column, 0] + u * (c1 + u * (c2 + u * c3)), c1 + u * (2 * c2 + 3 * u * c3)
