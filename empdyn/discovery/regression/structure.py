"""Quick tests of whether residuals still hold a pattern. They allow for a spread that varies."""

import numpy as np
from scipy.special import chdtrc

from empdyn.base.arrays import Floats

_LEVEL = 1e-3
_LEAST_SHARE = 0.01


def _stands_out(sums: Floats, squares: Floats, residuals: Floats, level: float) -> bool:
    """Whether the sums are too far from zero for chance, and by enough to matter however long the record is."""
    statistic, count = float(np.sum(sums[squares > 0] ** 2 / squares[squares > 0])), int((squares > 0).sum())
    return count > 0 and chdtrc(count, statistic) < level and statistic - count > _LEAST_SHARE * len(residuals)


def is_rounding(residuals: Floats) -> bool:
    """Whether standardized residuals lie under the floor of their standard deviation."""
    return not len(residuals) or float(np.mean(residuals**2)) < 0.5


def remembers(residuals: Floats, level: float = _LEVEL) -> bool:
    """Whether a residual predicts the next few."""
    products = [residuals[lag:] * residuals[:-lag] for lag in range(1, min(10, len(residuals) // 5) + 1)]
    sums, squares = np.array([[each.sum(), each @ each] for each in products]).reshape(-1, 2).T
    return not is_rounding(residuals) and _stands_out(sums, squares, residuals, level)


def bends(residuals: Floats, columns: Floats, level: float = _LEVEL) -> bool:
    """Whether the residuals' mean changes along one of the [row, column] columns."""
    if is_rounding(residuals):
        return False
    starts = np.linspace(0, len(residuals), int(np.clip(len(residuals) // 15, 2, 20)), endpoint=False).astype(int)
    for column in columns.T:
        ordered = residuals[np.argsort(column, kind="stable")]
        sums, squares = np.add.reduceat(ordered, starts), np.add.reduceat(ordered**2, starts)
        if _stands_out(sums, squares, residuals, level / columns.shape[1]):
            return True
    return False


def redundancy(residuals: Floats) -> float:
    """How many rows are worth one independent row: the autocorrelations, summed as far as they stay positive."""
    centred = residuals - residuals.mean()
    products = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * len(centred))) ** 2)[: len(centred)]
    if not products[0] > 0:
        return 1.0
    positive = int(np.argmax(products <= 0))
    return float(1 + 2 * products[1:positive].sum() / products[0])
