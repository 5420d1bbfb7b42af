"""The measurement errors that a fitted trajectory shows, and the choice among their families."""

import math
from dataclasses import replace

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.measurement import Measurement
from empdyn.base.series import Series
from empdyn.discovery.ode.record import RESOLUTION, Fit, Record
from empdyn.errors import DataError, SettingError
from empdyn.spec.analysis import Analysis
from empdyn.spec.law import ErrorFamily

COUNTS = ("poisson", "negative_binomial", "binomial")
SLIGHT = 2e-3
"""A misfit below this share of a state's range is no more than a coarse solver or rounding leaves."""
SMALL = 0.02
_MODERATE = 0.6
_KNEES = np.geomspace(1e-3, 30, 10)
_KNEE_PRICE = 3.0


def check_family(series: Series, analysis: Analysis) -> None:
    """Refuse data that the chosen errors cannot have produced."""
    family = analysis.errors
    if family == "binomial" and analysis.trials is None:
        raise SettingError("Binomial errors need `trials`, the number of trials behind each value.")
    for state, column in zip(series.states, series.values.T, strict=True):
        seen = column[np.isfinite(column)]
        if family == "log" and (seen <= 0).any():
            raise DataError(f'Log errors need positive values, and "{state}" holds {seen.min():g}. Try `proportional`.')
        if family in COUNTS and (seen < 0).any():
            raise DataError(f'"{state}" holds {seen.min():g}, which is no count. Choose other `errors`.')
        if family == "binomial" and analysis.trials and (seen > analysis.trials).any():
            raise DataError(f'"{state}" holds {seen.max():g}, which is more than the {analysis.trials} `trials`.')


def _measurement(family: ErrorFamily, seen: Floats, level: Floats, weights: Floats, trials: int) -> Measurement:
    least = 1e-3 * RESOLUTION * float(np.abs(seen).max()) + 1e-150
    squares = weights * (seen - level) ** 2
    if family == "additive":
        return Measurement(family, floor=max(math.sqrt(squares.mean()), least))
    if family == "log":
        logarithms = np.log(seen / np.maximum(level, 1e-3 * seen))
        return Measurement(family, share=max(math.sqrt(np.mean(weights * logarithms**2)), 1e-3 * RESOLUTION))
    if family == "proportional":
        size = math.sqrt(np.mean(seen**2)) + least
        # Where a state crosses zero, its level is too uncertain for the smallest errors to be trusted.
        knees = np.maximum(_KNEES, 0.6 * math.sqrt(squares.mean()) / size if np.ptp(np.sign(level)) else 0)
        shapes = (level**2 + (knee * size) ** 2 for knee in knees)
        variances = [((squares / shape).mean() + (least / size) ** 2, np.log(shape).mean()) for shape in shapes]
        best = int(np.argmin([math.log(variance) + logarithm for variance, logarithm in variances]))
        share = math.sqrt(variances[best][0])
        return Measurement(family, floor=share * knees[best] * size, share=share)
    if family == "binomial":
        return Measurement(family, trials=trials, whole=1.0 if seen.max() <= 1 else trials)
    shares = np.append(0, np.geomspace(0.01, 4, 120)) if family == "negative_binomial" else [0]
    candidates = [Measurement(family, share=float(share)) for share in shares]
    return max(candidates, key=lambda errors: weights @ count_likelihood(errors, seen, level))


def count_likelihood(errors: Measurement, seen: Floats, level: Floats) -> Floats:
    """The log-probability of each count or proportion."""
    from scipy.special import gammaln, xlogy

    if errors.family == "binomial":
        n, k = errors.trials, seen * errors.trials / errors.whole
        chance = np.clip(level / errors.whole, 1e-9, 1 - 1e-9)
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1) + xlogy(k, chance) + xlogy(n - k, 1 - chance)
    mean = np.maximum(level, 1e-9)
    if errors.share == 0:
        return xlogy(seen, mean) - mean - gammaln(seen + 1)
    size = errors.share**-2
    ways = gammaln(seen + size) - gammaln(size) - gammaln(seen + 1)
    return ways + xlogy(seen, mean / (mean + size)) - size * np.log1p(mean / size)


def reweighted(record: Record, levels: Floats, family: ErrorFamily, trials: int | None = None) -> Record:
    """The record with errors of one family, estimated about a trajectory."""
    measurements = {}
    for column, state in enumerate(record.series.states):
        if (seen := np.isfinite(record.counted[:, column])).any():
            parts = record.counted[seen, column], levels[seen, column], record.relative_weights[seen]
            measurements[state] = _measurement(family, *parts, trials or 0)
    return replace(record, measurements=measurements, levels=levels)


def settled(
    record: Record, fit: Fit, family: ErrorFamily, trials: int | None, rounds: int, thorough: bool = False
) -> tuple[Record, Fit]:
    """Estimate the errors and refit in turn, until the deviance stands still."""
    for _ in range(rounds):
        weighted = reweighted(record, fit.shot.levels, family, trials)
        ladder = np.array([min(50.0, fit.rung), fit.rung])
        refit = weighted.fit(fit.program, fit.constants, ladder, near=fit.shot.levels, thorough=thorough)
        if refit.deviance == math.inf:
            return weighted, fit._replace(deviances=refit.deviances)
        still = (
            bool(record.measurements)
            and record.family == family
            and abs(refit.deviance - fit.deviance) < (1e-3 if thorough else 0.3)
        )
        record, fit = weighted, refit
        if still:
            break
    return record, fit


def likeliest(record: Record, fit: Fit, analysis: Analysis) -> tuple[Record, Fit]:
    """The record and the fit under the errors that the settings name, or else under those with most evidence."""
    found = (settled(record, fit, family, analysis.trials, 3) for family in families(record, analysis))
    return min(found, key=lambda pair: pair[1].deviance + price(pair[0]))


def families(record: Record, analysis: Analysis) -> list[ErrorFamily]:
    if analysis.errors != "auto":
        return [analysis.errors]
    return ["additive", "proportional", "log"] if np.nanmin(record.series.values) > 0 else ["additive", "proportional"]


def price(record: Record) -> float:
    """The charge for the errors' second constant, where they have one."""
    return _KNEE_PRICE * len(record.measurements) if record.family == "proportional" else 0.0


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
        return min(5 * each, 1.0)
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


def rebate(record: Record, levels: Floats) -> float:
    """The deviance saved by a moderate first-order correlation of the residuals, less its price.

    Real laws are approximate. Without this, a short record rewards any term that soaks up a stretch of residuals.
    """
    correlations, counts = correlation(record, record.residuals(levels))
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
