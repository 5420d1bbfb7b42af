"""The likelihood of values that scatter about their means by one of the error families."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.measurement import Measurement
from empdyn.discovery.counts import COUNTS, count_likelihood
from empdyn.spec.analysis import Analysis

NOISE_CONSTANTS = {"additive": 1, "log": 1, "proportional": 2, "poisson": 0, "negative_binomial": 1, "binomial": 0}
PRECISION = 1e-7
"""A fit closer than this share of the values is rounding, and earns no further term."""
_FAMILY_PRICE = 2.0
_LOG_TAU = math.log(2 * math.pi)


class Assessment(NamedTuple):
    """The fit of given means, with the family's own constants at their best."""

    deviance: float
    errors: Measurement
    roots: Floats
    """The square root of each cell's information about its mean."""
    residuals: Floats
    """Each cell's score for its mean, over its root."""


def families_for(values: Floats, analysis: Analysis) -> list[Measurement]:
    """The families among which the evidence is to choose, for a column with these values."""
    seen = values[np.isfinite(values)]
    if analysis.errors == "auto":
        return [Measurement(), *([Measurement("log")] if (seen > 0).all() else []), Measurement("proportional")]
    if analysis.errors == "binomial" and analysis.trials:
        return [Measurement("binomial", trials=analysis.trials, whole=1.0 if (seen <= 1).all() else analysis.trials)]
    return [Measurement(analysis.errors)]


def family_price(errors: Measurement, observations: float) -> float:
    """What a family adds to a score: its constants, and a little for not being the additive one."""
    return NOISE_CONSTANTS[errors.family] * math.log(observations) + _FAMILY_PRICE * (errors.family != "additive")


def assess(errors: Measurement, observed: Floats, mean: Floats, weights: Floats, floor: float) -> Assessment | None:
    """None where the means are impossible. `floor` is the least standard deviation of additive errors."""
    if not np.isfinite(mean).all():
        return None
    if errors.family in COUNTS:
        return _counts(errors, observed, mean, weights)
    if errors.family == "proportional":
        return _proportional(observed, mean, weights, floor)
    logarithmic, roots = errors.family == "log", np.sqrt(weights)
    if logarithmic and mean.min() <= 0:
        return None
    misses = roots * (np.log(observed / mean) if logarithmic else observed - mean)
    spread = math.hypot(math.sqrt(misses @ misses / len(misses)), PRECISION if logarithmic else floor)
    deviance = len(misses) * (2 * math.log(spread) + 1 + _LOG_TAU) - float(np.log(weights).sum())
    if logarithmic:
        deviance += 2 * float(np.log(observed).sum())
        return Assessment(deviance, Measurement("log", share=spread), roots / (spread * mean), misses / spread)
    return Assessment(deviance, Measurement(floor=spread), roots / spread, misses / spread)


def _proportional(observed: Floats, mean: Floats, weights: Floats, floor: float) -> Assessment | None:
    squares, levels = weights * (observed - mean) ** 2 + floor**2, mean**2
    # The variance is a multiple of (levels + offset). The offset stays above zero, or one mean near zero would win all.
    offsets = (np.mean(levels) + floor**2) * np.array([1e-6, 1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0, 1e3])

    def profile(offset: float) -> float:
        shape = levels + offset
        return float(len(shape) * np.log(np.mean(squares / shape)) + np.log(shape).sum())

    scores = [profile(offset) for offset in offsets]
    best = int(np.argmin(scores))
    offset = offsets[best]
    if 0 < best < len(offsets) - 1 and np.isfinite(scores).all():
        curve = np.polyfit(np.log(offsets[best - 1 : best + 2] / offset), scores[best - 1 : best + 2], 2)
        offset = min(offset, offset * math.exp(-curve[1] / (2 * curve[0])) if curve[0] > 0 else offset, key=profile)
    deviance = profile(offset) + len(mean) * (1 + _LOG_TAU) - float(np.log(weights).sum())
    if not math.isfinite(deviance):
        return None
    share = math.sqrt(np.mean(squares / (levels + offset)))
    variance, slope = share**2 * (levels + offset) / weights, mean / (levels + offset)
    roots = np.sqrt(1 / variance + 2 * slope**2)
    score = (observed - mean) / variance + (squares / weights / variance - 1) * slope
    return Assessment(deviance, Measurement("proportional", share * math.sqrt(offset), share), roots, score / roots)


def _counts(errors: Measurement, observed: Floats, mean: Floats, weights: Floats) -> Assessment | None:
    if mean.min() < 0 or (errors.family == "binomial" and mean.max() > errors.whole):
        return None

    def deviance(errors: Measurement) -> float:
        return -2 * float(weights @ count_likelihood(errors, observed, mean))

    if errors.family == "negative_binomial":
        from scipy.optimize import minimize_scalar

        best = minimize_scalar(lambda x: deviance(replace(errors, share=math.exp(x))), bounds=(-6, 2))
        errors = replace(errors, share=math.exp(best.x))
    binomial = errors.family == "binomial"
    variance = mean * (errors.whole - mean) / errors.trials if binomial else mean + (errors.share * mean) ** 2
    roots = np.sqrt(weights / np.maximum(variance, 1e-9))
    return Assessment(deviance(errors), errors, roots, roots * (observed - mean))


def standardized(errors: Measurement, observed: Floats, mean: Floats, weights: Floats) -> Floats:
    """Residuals that are standard normal if the means and errors are right.

    For counts they are the randomized quantile residuals of Dunn and Smyth (1996), always from the same draws.
    """
    if errors.family not in COUNTS:
        return errors.standardized(observed, mean) * np.sqrt(weights)
    from scipy import stats

    mean = np.maximum(mean, 1e-12)
    if errors.family == "binomial":
        observed = np.round(observed / errors.whole * errors.trials)
        law = stats.binom(errors.trials, np.minimum(mean / errors.whole, 1))
    elif errors.family == "poisson":
        law = stats.poisson(mean)
    else:
        law = stats.nbinom(errors.share**-2, 1 / (1 + errors.share**2 * mean))
    quantiles = law.cdf(observed) - np.random.default_rng(0).random(len(mean)) * law.pmf(observed)
    return stats.norm.ppf(np.clip(quantiles, 1e-15, 1 - 1e-15))
