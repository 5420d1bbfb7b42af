"""Quick tests of whether values, above all residuals, still hold a pattern. They allow for a spread that varies."""

import math
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats, Ints

SLIGHT = 0.004
"""A share of the residuals' variance too small to call a misfit, however long the record."""
_SLIGHT_IN_A_REGRESSION = 0.01
_CLEAR_MEMORY = 3.0
_LAGS = 10


def beyond_chance(ratio: float, freedom: float, other_freedom: float = math.inf) -> float:
    """By how many standard errors a ratio of variances exceeds 1. Its cube root is about normal (Wilson, Hilferty)."""
    return float((ratio ** (1 / 3) - 1) / math.sqrt(2 / 9 * (1 / freedom + 1 / other_freedom)))


def about_run_means(values: Floats, runs: Ints) -> Floats:
    return values - (np.bincount(runs, values) / np.maximum(np.bincount(runs), 1))[runs]


def persistence_of(values: Floats, runs: Ints) -> float:
    """The correlation of neighbouring values, about the mean of their run. Missing values are passed over."""
    seen = np.isfinite(values)
    centred = about_run_means(values[seen], runs[seen])
    return float((centred[1:] * centred[:-1])[np.diff(runs[seen]) == 0].sum() / (centred @ centred + 1e-300))


class Memory(NamedTuple):
    """How far standardized residuals can be predicted from their own past."""

    clear: bool = False
    ratio: float = 1.0
    """The portmanteau statistic over its value by chance."""
    inflation: float = 1.0
    """The factor by which the variance of their mean exceeds that of independent ones."""


def memory_of(residuals: Floats, slight: float = SLIGHT) -> Memory:
    """A portmanteau test. Memory that explains less than the share `slight` of the variance counts as none."""
    seen = residuals[np.isfinite(residuals)]
    count, lags = len(seen), range(1, min(_LAGS, len(seen) // 5) + 1)
    if len(lags) < 2 or not seen.any():
        return Memory()
    seen, squares = seen / np.sqrt(seen @ seen), seen**2 / (seen @ seen)
    correlations = np.array([seen[lag:] @ seen[:-lag] for lag in lags])
    # Noise whose size comes in bursts makes sample correlations larger, and is allowed for.
    chance = max(sum(squares[lag:] @ squares[:-lag] for lag in lags), 0.5 * len(lags) / count)
    ratio = float(correlations @ correlations / chance)
    if beyond_chance(ratio, len(lags)) < _CLEAR_MEMORY or (ratio - 1) * chance < slight:
        return Memory()
    return Memory(True, ratio, max(1 + 2 * float(correlations.sum()), 1.0))


def is_rounding(residuals: Floats) -> bool:
    """Whether standardized residuals lie under the floor of their standard deviation."""
    return not len(residuals) or float(np.mean(residuals**2)) < 0.5


def remembers(residuals: Floats) -> bool:
    """Whether a regression's residual predicts the next few."""
    return not is_rounding(residuals) and memory_of(residuals, _SLIGHT_IN_A_REGRESSION).clear


def bends(residuals: Floats, columns: Floats, level: float = 1e-3) -> bool:
    """Whether the residuals' mean changes along one of the [row, column] columns."""
    from scipy.special import chdtrc

    if is_rounding(residuals):
        return False
    starts = np.linspace(0, len(residuals), int(np.clip(len(residuals) // 15, 2, 20)), endpoint=False).astype(int)
    for column in columns.T:
        ordered = residuals[np.argsort(column, kind="stable")]
        sums, squares = np.add.reduceat(ordered, starts), np.add.reduceat(ordered**2, starts)
        statistic, count = np.sum(sums[squares > 0] ** 2 / squares[squares > 0]), (squares > 0).sum()
        matters = statistic - count > _SLIGHT_IN_A_REGRESSION * len(residuals)
        if matters and chdtrc(count, statistic) < level / columns.shape[1]:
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
