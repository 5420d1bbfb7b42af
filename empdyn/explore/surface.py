"""A rate as a function of two predictors, with no form assumed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from empdyn.base.arrays import Floats

_CELLS = 40


@dataclass(frozen=True, eq=False)
class Surface:
    state: str
    first: str
    second: str
    x: Floats
    y: Floats
    z: Floats
    """[y, x]: the local mean of the rate; NaN away from the data."""


def surface(state: str, pair: Mapping[str, Floats], rate: Floats) -> Surface:
    """A Gaussian-weighted mean on a grid, with a bandwidth that narrows as the rows grow."""
    seen = ~np.isnan(rate)
    width = 0.25 * max(int(seen.sum()), 1) ** -0.25
    axes = [np.linspace(values.min(), values.max(), _CELLS) for values in pair.values()]
    across, up = (
        np.exp(-0.5 * ((axis[:, None] - values[seen]) / (width * (np.ptp(axis) or 1))) ** 2)
        for axis, values in zip(axes, pair.values(), strict=True)
    )
    mass = up @ across.T
    first, second = pair
    return Surface(
        state, first, second, axes[0], axes[1], (up * rate[seen]) @ across.T / np.where(mass > 0.2, mass, np.nan)
    )
