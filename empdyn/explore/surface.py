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
    """[y, x]: the smoothed rate; NaN away from the data."""


def surface(state: str, pair: Mapping[str, Floats], rate: Floats) -> Surface:
    """A Gaussian-weighted plane at each point of a grid, with a bandwidth that narrows as the rows grow."""
    seen = ~np.isnan(rate)
    width = 0.35 * max(int(seen.sum()), 1) ** -0.25
    x, y = axes = [np.linspace(values.min(), values.max(), _CELLS) for values in pair.values()]
    across, up = (
        (values[seen] - axis[:, None]) / (width * (np.ptp(axis) or 1))
        for axis, values in zip(axes, pair.values(), strict=True)
    )
    bell_across, bell_up = np.exp(-0.5 * across**2), np.exp(-0.5 * up**2)

    def moment(i: int, j: int, values: Floats | float = 1.0) -> Floats:
        return (bell_up * up**j * values) @ (bell_across * across**i).T

    powers = ((0, 0), (1, 0), (0, 1))
    gram = np.array([[moment(i + k, j + m) for k, m in powers] for i, j in powers]).transpose(2, 3, 0, 1)
    right = np.array([moment(i, j, rate[seen]) for i, j in powers]).transpose(1, 2, 0)
    # A slight ridge on the slopes keeps the plane level across a path, where the data do not set it.
    planes = np.linalg.solve(gram + np.diag([1e-9, 0.02, 0.02]), right[..., None])
    first, second = pair
    return Surface(state, first, second, x, y, np.where(moment(0, 0) > 0.4, planes[..., 0, 0], np.nan))
