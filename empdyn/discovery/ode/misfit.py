"""What a trajectory's residuals say of its law: whether it misses, and how many of them count as independent."""

import math
from itertools import compress

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.discovery.ode.record import Record

SLIGHT = 2e-3
"""A misfit below this share of a state's range is no more than a coarse solver or rounding leaves."""
SMALL = 0.02
FACTS = 5
"""How many measurements of each state a systematic miss counts as."""
_MODERATE = 0.6


def correlation(record: Record, residuals: Floats) -> tuple[Floats, Floats]:
    """For each state, the correlation of its successive residuals, and their number."""
    correlations, counts = np.zeros(residuals.shape[1]), np.zeros(residuals.shape[1])
    for column, values in enumerate(residuals.T):
        seen = np.isfinite(values)
        values, joined = values[seen], np.diff(record.series.run_of_row[seen]) == 0
        if joined.any():
            floor = record.course.floors[column]
            correlations[column] = (values[1:] * values[:-1]) @ joined / (values @ values + floor + 1e-300)
            counts[column] = joined.sum()
    return correlations, counts


def independence(record: Record, residuals: Floats) -> float:
    """The share of the measurements that count as independent, given the correlation that chance cannot explain."""
    correlations, counts = correlation(record, residuals)
    pooled = float(correlations @ counts / max(counts.sum(), 1))
    chance = 2 / math.sqrt(max(counts.sum(), 1))
    excess = max(pooled - chance * (1 - pooled**2), 0.0)
    each = np.count_nonzero(counts) / record.cells
    if systematic(record, residuals):
        return min(FACTS * each, 1.0)
    return max((1 - excess) / (1 + excess), min(12 * each, 1.0))


def systematic(record: Record, residuals: Floats) -> bool:
    """Whether the residuals are small and smooth with no noise on them, as a simulation by a coarse solver leaves.

    However many rows show such an error, it is a few facts, and a further term must remove most of it to count.
    """
    if not record.noiseless:
        return False
    smooth = np.nansum(residuals[1:] * residuals[:-1]) > _MODERATE * np.nansum(residuals**2)
    return bool(smooth and relative_miss(record, residuals) < SMALL)


def relative_miss(record: Record, residuals: Floats) -> float:
    """The largest root mean square residual of a state, as a share of its spread."""
    seen = np.isfinite(residuals).any(axis=0)
    misses = np.sqrt(np.nanmean((residuals * record.deviations)[:, seen] ** 2, axis=0))
    return float(np.max(misses / (np.nanstd(record.counted[:, seen], axis=0) + 1e-300)))


def unfollowed(record: Record, residuals: Floats) -> list[str]:
    """The states that the trajectory misses by about their whole spread, and by far more than their noise."""
    misses = np.sqrt(np.nansum((residuals * record.deviations) ** 2, axis=0) / record.counts)
    return list(compress(record.series.states, misses > record.outright_misses))


def rebate(record: Record, residuals: Floats) -> float:
    """The deviance saved by a moderate first-order correlation of the residuals, less its price.

    Real laws are approximate. Without this, a short record rewards any term that soaks up a stretch of residuals.
    """
    correlations, counts = correlation(record, residuals)
    pooled = min(max(float(correlations @ counts / max(counts.sum(), 1)), 0.0), _MODERATE)
    return max(-float(counts.sum()) * math.log(1 - pooled**2) - 2, 0.0)


def misfitting(record: Record, residuals: Floats) -> list[str]:
    """The states whose residuals follow one another more closely than chance allows."""
    correlations, counts = correlation(record, residuals)
    failing = correlations > np.maximum(3.2 / np.sqrt(counts + 1), 0.05)
    return [state for state, fails in zip(record.series.states, failing, strict=True) if fails]


def largest_miss(record: Record, levels: Floats) -> tuple[str, float, float]:
    """The misfitting state that is missed most, by how much, and as what share of its range. Zeros if none misfits."""
    misses = [("", 0.0, 0.0)]
    for state in misfitting(record, record.residuals(levels)):
        column = record.series.states.index(state)
        values = record.counted[:, column]
        worst = float(np.nanmax(np.abs(values - levels[:, column])))
        misses.append((state, worst, worst / float(np.nanmax(values) - np.nanmin(values) + 1e-300)))
    return max(misses, key=lambda miss: miss[2])
