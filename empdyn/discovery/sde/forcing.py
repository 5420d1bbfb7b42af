"""Periodic forcing, which shows as a peak in the spectrum of a drift's errors."""

import math

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import call, names, parameter, variable, walk
from empdyn.discovery.terms import Term, term_of

_PADDING = 8
_MOST_POINTS = 2**21
_FEWEST_PERIODS = 3
_BEYOND_CHANCE = 16.0
_MEDIAN_GAIN = 1.386
"""That of white noise: the median of χ² with two degrees of freedom."""


def is_forcing(term: Term, time: str) -> bool:
    return names([term.node], "var") == (time,) and any(node.op in ("sin", "cos") for node in walk(term.node))


def forcing(times: Floats, scores: Floats, precisions: Floats, step: float, time: str) -> list[tuple[Term, float]]:
    """The sine and the cosine of time that best explain a drift's scores at each row, if chance would not give them."""
    places = np.rint((times - times.min()) / step).astype(np.int64)
    span = int(places.max()) + 1
    if span > _MOST_POINTS or not precisions.any():
        return []
    length = 2 ** math.ceil(math.log2(min(_PADDING * span, 2 * _MOST_POINTS)))
    # Less their mean, the scores say nothing of a constant drift.
    centred = scores - precisions * scores.sum() / precisions.sum()
    gains = 2 * np.abs(np.fft.rfft(np.bincount(places, centred), length)) ** 2 / (centred @ centred + 1e-300)
    gains[: math.ceil(_FEWEST_PERIODS * length / span)] = gains[length // 4 :] = 0
    peak = int(np.argmax(gains))
    # Memory of another kind lifts the whole neighbourhood of a frequency. A peak must stand above it.
    width = 30 * length // span
    around = gains[max(peak - width, 0) : peak + width]
    background = max(np.median(around[around > 0]) / _MEDIAN_GAIN, 1) if gains[peak] else 1
    if gains[peak] < (2 * math.log(span) + _BEYOND_CHANCE) * background:
        return []
    frequency = 2 * math.pi * peak / (length * step)
    angle = call("mul", parameter(value=frequency), variable(time))
    waves = (("sin", np.sin(frequency * times)), ("cos", np.cos(frequency * times)))
    return [(term_of(call(name, angle)), float(centred @ wave / (precisions @ wave**2))) for name, wave in waves]
