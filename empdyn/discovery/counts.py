"""The families of error for counts and proportions, and the check that data can have come from a family."""

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.measurement import Measurement
from empdyn.base.series import Series
from empdyn.errors import DataError, SettingError
from empdyn.spec.analysis import Analysis

COUNTS = ("poisson", "negative_binomial", "binomial")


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
