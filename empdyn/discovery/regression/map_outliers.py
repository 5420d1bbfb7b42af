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
_TURNS = 5
_DOUBTFUL, _GROSS = 4.0, 6.0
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
    """Cells far outside the bulk of their column, alone or in pairs, unless another column was so just before.

    They would bend a first fit enough to hide in it.
    """
    columns = np.hstack([lattice.values, lattice.drivers[:, 1:]])
    far = np.zeros(columns.shape, bool)
    for column, cells in enumerate(columns.T):
        if np.isfinite(cells).sum() >= _FEWEST:
            low, high = np.nanquantile(cells, [0.08, 0.92])
            far[:, column] = np.abs(cells - (low + high) / 2) > 2 * (high - low)
    led = np.roll(far.sum(axis=1, keepdims=True) - far, 1, axis=0) > 0
    middles = far & np.roll(far, 1, axis=0) & np.roll(far, -1, axis=0)
    lasting = middles | np.roll(middles, 1, axis=0) | np.roll(middles, -1, axis=0)
    return (far & ~led & ~lasting)[:, : len(lattice.states)]


def _gross(fit: Fit, lattice: Lattice, flagged: Bools, limit: float | None = None) -> Bools:
    """The cells that the fit misses by far, unless the next row follows on from them: a real shock does persist."""
    limit = limit or max(_GROSS, math.sqrt(2 * math.log(lattice.values.size)) + 1.5)
    reach = depth_of(leaves_in(fit.laws.values())) + 1
    unseen = flagged
    for _ in range(4):
        means, residuals = predictions(fit, lattice.without(flagged), lattice.values)
        large = _sizes(residuals) > limit
        # A cell that is predicted from a wrong one is missed through no fault of its own.
        fresh = (large & ~flagged).any(axis=1)
        spoilt = np.convolve(fresh, np.append(0, np.ones(reach)))[: len(lattice)] > 0
        found = (large & ~spoilt[:, None]) | (unseen & np.isnan(residuals))
        if (found == flagged).all():
            break
        flagged = found
    # A fit that saw a wrong cell may have bent itself to follow on from it, so only the others can be cleared.
    if not (unseen := flagged & unseen).any():
        return flagged
    mended = replace(lattice, values=np.where(flagged, means, lattice.values))
    as_seen, as_predicted = (
        np.roll(np.nansum(predictions(fit, each, lattice.values)[1] ** 2, axis=1), -1) for each in (lattice, mended)
    )
    follows = np.where(as_predicted > 0, as_seen + 4 < as_predicted, as_seen < limit**2) & (as_seen > 0)
    cleared = unseen & follows[:, None]
    # A miss that persists may come from the row before it, if that row could not be checked.
    blamed = np.roll((cleared & np.isfinite(residuals)).any(axis=1), -1)[:, None] & np.isnan(residuals)
    return (flagged & ~cleared) | (blamed & np.isfinite(lattice.values))


def without_outliers(
    lattice: Lattice, solve: Callable[[Lattice], _Solved], fit_of: Callable[[_Solved], Fit], wanted: bool
) -> tuple[_Solved, Bools]:
    """Solve, set aside the gross errors that the solution shows, and solve again until they stay the same."""
    none = np.zeros(lattice.values.shape, bool)
    if not wanted:
        return solve(lattice), none
    most, used = _MOST_SHARE * np.isfinite(lattice.values).sum(), _far_out(lattice)
    used = used if used.sum() <= most else none
    solved, cleared = solve(lattice.without(used)), none
    for turn in range(_TURNS):
        fit = fit_of(solved)
        flagged = _gross(fit, lattice, used) & ~cleared
        if turn == 0:
            # Errors within the column's range widen the first fit's spread, so it gets a lower bar, for one turn.
            doubtful = _gross(fit, lattice, used, _DOUBTFUL)
            flagged = doubtful if max(2, most / 10) <= (doubtful & ~used).sum() <= most else flagged
        # While gross errors are still turning up, the fit is too poor to clear any cell.
        if (flagged & ~used & np.isfinite(predictions(fit, lattice.without(used), lattice.values)[1])).any():
            flagged = flagged | used
        flagged = flagged if flagged.sum() <= most else none
        if (flagged == used).all():
            break
        cleared = cleared | (used & ~flagged) if turn else cleared
        solved, used = solve(lattice.without(flagged)), flagged
    return solved, used
