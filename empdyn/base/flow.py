"""A program as the right-hand side of an ODE, with its forward sensitivity equations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from empdyn.base.arrays import Floats, Ints, inner_kernel
from empdyn.base.evaluator import differentiate, run
from empdyn.base.program import Program
from empdyn.base.signals import NO_SIGNALS, Signals, locate, signal_at


class Flow(NamedTuple):
    """What a kernel needs to evaluate rates. Its slots are written to, so each thread needs its own."""

    code: Ints
    outputs: Ints
    slots: Floats
    slopes: Floats
    feeds: Ints
    """A row for each input or lag: its slot, its column of the signals, and the slot of its delay or -1."""
    knots: Floats
    cubics: Floats
    first_parameter: int


def flow_of(program: Program, values: ArrayLike, signals: Signals = NO_SIGNALS, columns: Sequence[str] = ()) -> Flow:
    """Bind a program whose variables are the states (one for each expression), time, then the inputs.

    `columns` names the columns of `signals`: every input, and every variable that is lagged.
    """
    count, slots = len(program.outputs), program.loaded(values)
    feeds = [(slot, columns.index(name), -1) for slot, name in enumerate(program.variables) if slot > count]
    for slot, lag in enumerate(program.lags, len(program.variables)):
        source, delay = lag.args
        if delay.name in program.parameters:
            place = program.width + program.parameters.index(delay.name)
        else:
            place, slots = len(slots), np.append(slots, delay.value)
        feeds.append((slot, columns.index(source.name), place))
    table = np.array(feeds, np.int64).reshape(-1, 3)
    return Flow(program.code, program.outputs, slots, np.zeros(len(slots)), table, *signals, program.width)


@inner_kernel
def feed(flow: Flow, piece: int, time: float) -> None:
    """Put time, the inputs and the lags in their slots. `piece` says on which side of a knot the inputs are read."""
    flow.slots[flow.outputs.shape[0]] = time
    for j in range(flow.feeds.shape[0]):
        delay = flow.feeds[j, 2]
        then = time if delay < 0 else time - flow.slots[delay]
        where = piece if delay < 0 else locate(flow.knots, then)
        flow.slots[flow.feeds[j, 0]] = signal_at(flow.knots, flow.cubics, where, flow.feeds[j, 1], then)[0]


@inner_kernel
def rates(flow: Flow, piece: int, time: float, state: Floats, width: int, out: Floats) -> None:
    """The time derivative of `state`, which holds `width` numbers for each variable.

    The first is its value. Any more are its derivatives by the initial states, and then by the parameters.
    """
    code, outputs, slots, slopes = flow.code, flow.outputs, flow.slots, flow.slopes
    count = outputs.shape[0]
    for i in range(count):
        slots[i] = state[i * width]
    if flow.feeds.shape[0]:
        feed(flow, piece, time)
    else:
        slots[count] = time
    run(code, slots)
    for i in range(count):
        row = np.uint64(i * width)
        if width > 1:
            differentiate(code, outputs, i, slots, slopes)
            for j in range(flow.feeds.shape[0]):
                delay = flow.feeds[j, 2]
                if delay >= 0:
                    then = time - slots[delay]
                    slope = signal_at(flow.knots, flow.cubics, locate(flow.knots, then), flow.feeds[j, 1], then)[1]
                    slopes[delay] -= slopes[flow.feeds[j, 0]] * slope
            for k in range(width):
                out[row + np.uint64(k)] = slopes[np.uint64(flow.first_parameter + k - count - 1)] if k > count else 0.0
            for j in range(count):
                weight, other = slopes[j], np.uint64(j * width)
                if weight != 0:
                    for k in range(width):
                        out[row + np.uint64(k)] += weight * state[other + np.uint64(k)]
        out[row] = slots[np.uint64(outputs[i, 2])]
