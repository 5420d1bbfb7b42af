"""What the peers that regress on derivatives share: the same smoothed record, and the same way to choose a law."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_smoothing_spline

from empdyn.base.arrays import Floats
from empdyn.base.expression import ZERO, Node, map_leaves, size, variable
from empdyn.base.model import Model
from empdyn.base.parser import parse_known
from empdyn.errors import FormulaError
from empdyn.recovery.catalogue import TIME
from empdyn.recovery.data import Dataset, simulated

# SciPy seeks the spline's penalty in a fixed interval. At this step the interval runs from no smoothing to a line.
_STEP = 1 / 15
_LONG, _STRETCH, _MOST_STRETCHES = 600, 40, 10
_FLOOR = 0.005
_MOST_STEPS = 5_000
# A term such as `+ 2*x`, which has one constant, is four nodes.
_NODES_IN_A_TERM = 4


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


def parsed(data: Dataset, formula: str) -> Node:
    """A formula in the plain names, as an expression in the columns."""
    columns = dict(zip(plain_names(data), map(variable, [*data.states, *data.inputs]), strict=True))
    return map_leaves(parse_known(formula, columns), lambda leaf: columns.get(leaf.name, leaf))


def ode_from(data: Dataset, laws: Sequence[Node]) -> Model:
    return Model("ode", dict(zip(data.states, laws, strict=True)), {}, inputs=tuple(data.inputs), time=TIME)


def simulated_bic(data: Dataset, smooth: Smoothed, model: Model, terms: float) -> float:
    """BIC of the simulation against the record.

    A long record may be chaotic, so it is followed over short stretches that start from the smoothed states. Errors
    have a floor, or in clean data spurious terms would win by cancelling the bias of the derivatives.
    """
    observed = data.frame[data.states].to_numpy()
    count = len(observed)
    firsts = np.linspace(0, count - _STRETCH, min(count // _STRETCH, _MOST_STRETCHES)).astype(int)
    stretches = [np.arange(count)] if count <= _LONG else [first + np.arange(_STRETCH) for first in firsts]
    starts = smooth.features[:, : len(data.states)]
    paths = [
        simulated(model, starts[rows[0]], data.frame.iloc[rows], tolerance=1e-6, max_steps=_MOST_STEPS)
        for rows in stretches
    ]
    with np.errstate(all="ignore"):
        errors = np.mean((np.vstack(paths) - observed[np.concatenate(stretches)]) ** 2, axis=0)
        misfit = sum(map(len, stretches)) * np.log(np.maximum(errors, _FLOOR**2 * observed.var(axis=0))).sum()
    return float(misfit + terms * np.log(observed.size)) if np.isfinite(misfit) else np.inf


def best_of_fronts(data: Dataset, smooth: Smoothed, formulas: Sequence[Sequence[str]]) -> Model:
    """One equation from each state's front, by `simulated_bic`. This serves a peer better than its own choice,
    which sees only the estimated derivatives."""
    fronts = []
    for texts in formulas:
        fronts.append([ZERO])
        for text in texts:
            # A constant may have overflowed.
            with suppress(FormulaError):
                fronts[-1].append(parsed(data, text))
        fronts[-1].sort(key=size)

    @cache
    def cost(laws: tuple[Node, ...]) -> float:
        return simulated_bic(data, smooth, ode_from(data, laws), sum(map(size, laws)) / _NODES_IN_A_TERM)

    alike = (tuple(front[round(share * (len(front) - 1))] for front in fronts) for share in np.linspace(0, 1, 6))
    best = min(alike, key=cost)
    for index, front in enumerate(fronts):
        best = min(((*best[:index], law, *best[index + 1 :]) for law in front), key=cost)
    return ode_from(data, best)
