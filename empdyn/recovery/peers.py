"""What the peers that regress on derivatives share: the same smoothed record, and plain names for its columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_smoothing_spline

from empdyn.base.arrays import Floats
from empdyn.base.expression import map_leaves, variable
from empdyn.base.model import Model
from empdyn.base.parser import parse_known
from empdyn.recovery.catalogue import TIME
from empdyn.recovery.data import Dataset

# SciPy seeks the spline's penalty in a fixed interval. At this step the interval runs from no smoothing to a line.
_STEP = 1 / 15


class Smoothed(NamedTuple):
    features: Floats
    """The smoothed states, and then the inputs."""
    rates: Floats


def smoothed(data: Dataset) -> Smoothed:
    """Each state by a cubic smoothing spline whose penalty is chosen by generalized cross-validation."""
    times = data.frame[TIME].to_numpy()
    unit = (times[-1] - times[0]) / (len(times) - 1) / _STEP
    clock = (times - times[0]) / unit
    splines = [make_smoothing_spline(clock, data.frame[state].to_numpy()) for state in data.states]
    states, slopes = (np.column_stack([spline(clock, order) for spline in splines]) for order in (0, 1))
    return Smoothed(np.column_stack([states, data.frame[data.inputs].to_numpy()]), slopes / unit)


def plain_names(data: Dataset) -> list[str]:
    """Names for the states and then the inputs that no peer reserves."""
    return [f"x{index}" for index in range(len(data.states) + len(data.inputs))]


def ode_from(data: Dataset, formulas: Sequence[str]) -> Model:
    """The ODE whose rates are these formulas in the plain names."""
    columns = dict(zip(plain_names(data), map(variable, [*data.states, *data.inputs]), strict=True))
    laws = [map_leaves(parse_known(text, columns), lambda leaf: columns.get(leaf.name, leaf)) for text in formulas]
    return Model("ode", dict(zip(data.states, laws, strict=True)), {}, inputs=tuple(data.inputs), time=TIME)
