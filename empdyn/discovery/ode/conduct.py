"""A charge for laws that misbehave a little way from the data.

The laws of real systems seldom blow up, become undefined, or drive an amount below zero. Curves that merely fit often
do. The charge is small, so it decides only between laws that fit alike.
"""

from functools import lru_cache

import numpy as np

from empdyn.base.arrays import Floats, floats, kernel
from empdyn.base.flow import Flow, flow_of
from empdyn.base.integrator import OK, STALLED, integrate, stepper_for
from empdyn.base.signals import Signals
from empdyn.discovery.ode.record import Fit, Record

_STARTS = 16
WORST_CONDUCT = 4.0
_TURNS_NEGATIVE = 1.5
_STEPS = 150


@kernel
def _faults(
    flow: Flow, starts: Floats, times: Floats, sizes: Floats, floors: Floats, width: int, budget: int
) -> tuple[int, int]:
    """From how many starts the law breaks down, up to a quarter, and from how many more it passes below a floor."""
    stepper, out = stepper_for(width, 1e-3, 1e-4 * sizes), np.zeros((times.shape[0], sizes.shape[0]))
    broken, negative = 0, 0
    for start in range(starts.shape[0]):
        out.fill(0.0)
        state = starts[start].copy()
        status = integrate(flow, stepper, state, times, out, 0.0, budget)[0]
        fails, sinks = status != OK and status != STALLED, False
        for i in range(sizes.shape[0]):
            fails = fails or (status == STALLED and not abs(state[i]) < 1e3 * sizes[i])
            for row in range(times.shape[0]):
                sinks = sinks or out[row, i] < floors[i]
        broken, negative = broken + fails, negative + (sinks and not fails)
        if 4 * broken >= starts.shape[0]:
            break
    return broken, negative


def hypercube(low: Floats, high: Floats, count: int) -> Floats:
    """[start, variable]: a Latin hypercube, the same at every call."""
    return floats(np.random.default_rng(0).permuted(np.linspace(low, high, count).T, axis=1).T)


@lru_cache(maxsize=4)
def _trials(record: Record) -> tuple[Floats, Floats, Floats, Floats]:
    """Starts in a box about twice as wide as the data, times, and each variable's size and floor."""
    low, high = record.path.min(axis=0), record.path.max(axis=0)
    amounts, reach = low > -0.02 * high, np.maximum(high, -low)
    lowest, highest = np.where(amounts, 0.02 * high, -1.6 * reach), np.where(amounts, 2.5, 1.6) * reach
    last = min(record.series.edges[1] - 1, int(20 * record.guide.span))
    times = np.linspace(record.series.times[0], record.series.times[last], 12)
    floors = np.where(amounts, -0.05 * high, -np.inf)
    return hypercube(lowest, highest, _STARTS), floats(times), floats(reach + 1e-150), floats(floors)


def misconduct(record: Record, fit: Fit) -> float:
    """The charge, on the scale of a deviance. It is whole once a quarter of the starts go wrong."""
    first = slice(int(record.series.edges[1]))
    signals = Signals(record.signals.knots[first], record.signals.cubics[first])
    flow = flow_of(fit.program, fit.constants.values, signals, record.columns)
    broken, negative = _faults(flow, *_trials(record), 1, _STEPS)
    charge = (WORST_CONDUCT * broken + _TURNS_NEGATIVE * min(negative, _STARTS / 4)) / (_STARTS / 4)
    return min(charge, WORST_CONDUCT)
