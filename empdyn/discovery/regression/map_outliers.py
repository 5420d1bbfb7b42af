"""Gross errors in a map's record. One spoils two steps: that which ends in it, and that which starts from it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from empdyn.base.arrays import Bools, Floats
from empdyn.discovery.regression.lattice import Lattice, depth_of, leaves_in
from empdyn.discovery.regression.map_fitting import Fit, predictions

_Solved = TypeVar("_Solved")
_FEWEST = 15
_MOST_SHARE = 0.1
_MAD = 0.6745


def _sizes(residuals: Floats) -> Floats:
    """Residuals over their robust spread; zero where there is none."""
    sizes = np.zeros_like(residuals)
    for column, cells in enumerate(np.abs(residuals).T):
        if (seen := ~np.isnan(cells)).sum() >= _FEWEST:
            spread = max(np.median(cells[seen]) / _MAD, np.quantile(cells[seen], 0.8) / 1.28, 1e-3)
            sizes[seen, column] = cells[seen] / spread
    return sizes


def _far_out(lattice: Lattice) -> Bools:
    """Lone cells far outside the bulk of their column. They would bend a first fit enough to hide in it."""
    far = np.zeros(lattice.values.shape, bool)
    for column, cells in enumerate(lattice.values.T):
        if np.isfinite(cells).sum() >= _FEWEST:
            low, high = np.nanquantile(cells, [0.08, 0.92])
            far[:, column] = (np.abs(cells - (low + high) / 2) > 2 * (high - low)) & (high > low)
    return far & ~(np.roll(far, 1, axis=0) & np.roll(far, -1, axis=0))


def _gross(fit: Fit, lattice: Lattice, flagged: Bools) -> Bools:
    """The cells that the fit misses by far, unless the next row follows on from them: a real shock does persist."""
    limit = max(6.0, math.sqrt(2 * math.log(lattice.values.size)) + 1.5)
    reach = depth_of(leaves_in(fit.laws.values())) + 1
    for _ in range(4):
        means, residuals = predictions(fit, lattice.without(flagged), lattice.values)
        large = _sizes(residuals) > limit
        # A cell that is predicted from a wrong one is missed through no fault of its own.
        fresh = (large & ~flagged).any(axis=1)
        spoilt = np.convolve(fresh, np.append(0, np.ones(reach)))[: len(fresh)] > 0
        found = (large & ~spoilt[:, None]) | (flagged & np.isnan(residuals))
        if (found == flagged).all():
            break
        flagged = found
    if not flagged.any():
        return flagged
    mended = replace(lattice, values=np.where(flagged, means, lattice.values))
    as_seen, as_predicted = (
        np.roll(np.nansum(predictions(fit, each, lattice.values)[1] ** 2, axis=1), -1) for each in (lattice, mended)
    )
    return flagged & ~((as_seen + 4 < as_predicted) & (as_seen > 0))[:, None]


def without_outliers(
    lattice: Lattice, solve: Callable[[Lattice], _Solved], fit_of: Callable[[_Solved], Fit], wanted: bool
) -> tuple[_Solved, Bools]:
    """Solve, set aside the gross errors that the solution shows, and solve again until they stay the same."""
    first, none = solve(lattice), np.zeros(lattice.values.shape, bool)
    if not wanted:
        return first, none
    sizes = _sizes(predictions(fit_of(first), lattice, lattice.values)[1])
    far = _far_out(lattice)
    flagged = _gross(fit_of(first), lattice, none)
    if flagged.any() or (far & (sizes > 3)).any():
        flagged |= far
    solved, used = first, none
    for _ in range(3):
        if not flagged.any() or flagged.sum() > _MOST_SHARE * np.isfinite(lattice.values).sum():
            return first, none
        if (flagged == used).all():
            break
        solved, used = solve(lattice.without(flagged)), flagged
        flagged = _gross(fit_of(solved), lattice, used)
    return solved, used
