"""The past that a law with lags reads, as signals."""

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.flow import Flow
from empdyn.base.model import Model
from empdyn.base.signals import Signals, on_knots, switched

MOST_PIECES = 200_000
_PIECES_IN_A_DELAY = 32


def delays_of(model: Model, constants: Floats) -> Floats:
    """[path, lag]: the delay of each lag of the law and then of its noise. A map's are in rows."""
    constants, names = np.atleast_2d(constants), model.parameters
    delays = [lag.args[1] for lag in (*model.program.lags, *model.noise_program.lags)]
    columns = [
        constants[:, names.index(d.name)] if d.name in names else np.full(len(constants), d.value) for d in delays
    ]
    return np.column_stack(columns) if columns else np.zeros((len(constants), 0))


def lagged_by_rows(flow: Flow, step: float) -> Flow:
    """Aim each lag at the middle of its row, where rounding cannot move it to the next."""
    feeds, lagged = flow.feeds.copy(), flow.feeds[:, 2] >= 0
    delays = (np.round(flow.slots[feeds[lagged, 2]]) - 0.5) * step
    feeds[lagged, 2] = len(flow.slots) + np.arange(len(delays))
    slots = np.concatenate([flow.slots, delays])
    return flow._replace(feeds=feeds, slots=slots, slopes=np.zeros(len(slots)))


def with_past(
    model: Model, times: Floats, delays: Floats, inputs: Signals, past: Signals | None, start: Floats
) -> Signals:
    """The variables and then the inputs, on knots that reach back by the longest delay and leave room for a path."""
    first, last, reach = times[0], times[-1], float(delays.max(initial=0.0))
    if past is None:
        past = switched(times[:1], start[None])
    if model.kind == "map":
        knots = np.concatenate([first - (model.step or 1.0) * np.arange(round(reach) + 1, 0, -1), times])
    else:
        width = max(float(delays.min()) / _PIECES_IN_A_DELAY, (last - first) / MOST_PIECES, 1e-300)
        earliest = first - reach - width
        known = np.concatenate([past.knots[past.knots < first], inputs.knots])
        parts = [[earliest], known[(known > earliest) & (known < last)], np.arange(first, last, width), times]
        knots = np.unique(np.concatenate(parts))
    cubics = on_knots(past, knots, model.kind == "map")
    cubics[knots >= first] = 0.0
    if model.inputs:
        cubics = np.concatenate([cubics, on_knots(inputs, knots, model.kind == "map")], axis=1)
    return Signals(knots, cubics)
