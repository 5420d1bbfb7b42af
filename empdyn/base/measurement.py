"""How a measurement scatters about the state that it measures."""

from dataclasses import dataclass

import numpy as np

from empdyn.base.arrays import Bools, Floats
from empdyn.spec.law import ErrorFamily


@dataclass(frozen=True)
class Measurement:
    """The errors of one column.

    Their variance at a level x is `floor`² for `additive`, `floor`² + (`share`·x)² for `proportional`, x for
    `poisson`, x + (`share`·x)² for `negative_binomial` and x(`whole` − x)/`trials` for `binomial`. For `log`, the
    logarithm of the measurement has the standard deviation `share`.
    """

    family: ErrorFamily = "additive"
    floor: float = 0.0
    share: float = 0.0
    trials: int = 0
    whole: float = 1.0
    """What a binomial column holds when every trial succeeds: 1 for proportions, `trials` for counts."""

    @property
    def is_count(self) -> bool:
        """Whether the measurements are whole numbers of events, or their shares."""
        return self.family in ("poisson", "negative_binomial", "binomial")

    def deviation(self, level: Floats) -> Floats:
        """The standard deviation at each level, in the column's units."""
        # Counts are given the variance of a small part of one event at least, so that a zero has a finite weight.
        if self.family == "binomial":
            chance = np.clip(level / self.whole, 0.05 / self.trials, 1 - 0.05 / self.trials)
            return self.whole * np.sqrt(chance * (1 - chance) / self.trials)
        if self.family in ("poisson", "negative_binomial"):
            return np.sqrt(np.maximum(level, 0.05) + (self.share * level) ** 2)
        return np.hypot(self.floor, self.share * level)

    def standardized(self, observed: Floats, level: Floats) -> Floats:
        """Residuals with unit variance, if the level and these errors are right."""
        with np.errstate(all="ignore"):
            if self.family == "log":
                return np.log(observed / np.maximum(level, 1e-6 * observed)) / self.share
            return (observed - level) / self.deviation(level)

    def can_sample(self, level: Floats) -> Bools:
        """Where the level has not run away. The quantiles of a huge count would take too long to find."""
        return np.abs(level) < (1e12 if self.is_count else 1e100)

    def sample(self, level: Floats, normal: Floats) -> Floats:
        """Measurements of `level` at the quantiles of standard normal draws, which may be correlated."""
        if self.family == "log":
            return level * np.exp(self.share * normal)
        if self.family in ("additive", "proportional"):
            return level + self.deviation(level) * normal
        from scipy import stats

        quantile, mean = np.clip(stats.norm.cdf(normal), 1e-12, 1 - 1e-12), np.maximum(level, 1e-12)
        if self.family == "binomial":
            return stats.binom.ppf(quantile, self.trials, np.minimum(mean / self.whole, 1)) * self.whole / self.trials
        if self.share == 0:
            return stats.poisson.ppf(quantile, mean)
        return stats.nbinom.ppf(quantile, self.share**-2, 1 / (1 + self.share**2 * mean))
