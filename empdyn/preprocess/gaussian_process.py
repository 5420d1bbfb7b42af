"""A line plus a stationary Gaussian process, for signals that are very smooth at one time scale.

The process has a squared-exponential covariance, and is expanded in sines on a wider interval (Solin and Särkkä, 2020).
Unlike a spline of high order it does not run away at the ends, where most of a derivative's error lies.
"""

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.errors import DataError
from empdyn.preprocess.record import Estimate, Record, lowest
from empdyn.preprocess.spline import by_order

MOST_ROWS = 20_000
_FEWEST_ROWS, _MOST_FREEDOM = 8, 150
_HALF_WIDTH = 1.25
"""Of the interval on which the sines live, in lengths of the record."""
_RIDGES = np.geomspace(1e-10, 1e3, 100)[:, None]


def gaussian_process(record: Record, freedom: float | None = None) -> Estimate:
    """The length and the noise maximize the restricted likelihood. A spline's `freedom` sets the size of the basis."""
    if not _FEWEST_ROWS <= len(record) <= MOST_ROWS:
        raise DataError(f"The method gaussian_process takes {_FEWEST_ROWS} to {MOST_ROWS:,} values. Use spline.")
    freedom = min(freedom or by_order(record, 3)[3].freedom, _MOST_FREEDOM)
    span, root = record.times[-1] - record.times[0], np.sqrt(record.weights)
    places = (record.times - record.times[0]) / span - 0.5
    rates = np.pi / (2 * _HALF_WIDTH) * np.arange(1, min(6 * freedom, max(160, 3.2 * freedom)))
    phases, line = np.outer(places + _HALF_WIDTH, rates), np.vander(places, 2, increasing=True)
    sines = np.sin(phases)
    # The line has no prior, so it is taken out of both the sines and the values.
    table = root[:, None] * np.column_stack([sines, record.values])
    lines = np.linalg.lstsq(root[:, None] * line, table)[0]
    table -= root[:, None] * line @ lines
    gram = table.T @ table

    def solved(log_length: float) -> tuple[float, Floats, float]:
        """The deviance, coefficients and freedom at the likeliest noise."""
        sizes = np.exp(-((rates * np.exp(log_length)) ** 2) / 4)
        count = int(np.sum(sizes > 1e-7))
        powers, axes = np.linalg.eigh(gram[:count, :count] * np.outer(sizes[:count], sizes[:count]))
        powers, along = powers.clip(0), axes.T @ (sizes[:count] * gram[:count, -1])
        squares = np.maximum(gram[-1, -1] - np.sum(along**2 / (powers + _RIDGES), axis=1), 1e-13 * len(record))
        deviances = (len(record) - 2) * np.log(squares) + np.log1p(powers / _RIDGES).sum(axis=1)
        damped, coefficients = powers + _RIDGES[deviances.argmin()], np.zeros(len(rates))
        coefficients[:count] = sizes[:count] * (axes @ (along / damped))
        return float(deviances.min()), coefficients, 2 + float(np.sum(powers / damped))

    log_length = lowest(lambda each: solved(each)[0], np.log(0.7 / freedom), np.log(0.5), 0.4)
    _, coefficients, taken = solved(log_length)
    trend = lines[:, -1] - lines[:, :-1] @ coefficients
    smoothed = sines @ coefficients + line @ trend
    if freedom == _MOST_FREEDOM and np.std(record.values - smoothed) > 1.2 * record.noise + 1e-3:
        raise DataError("The signal has too many turns for the method gaussian_process. Use spline.")
    slope = (np.cos(phases) @ (rates * coefficients) + trend[1]) / span
    settings = {"length": float(np.exp(log_length) * span)}
    return Estimate("gaussian_process", smoothed, slope, taken, settings)
