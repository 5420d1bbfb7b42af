"""The forecasts that a law has to beat: persistence, and a linear autoregression with the same inputs."""

from dataclasses import dataclass

import numpy as np

from empdyn.base.arrays import Bools, Floats, Ints
from empdyn.base.series import Series

_MOST_LAGS = 12
_ROWS_A_COEFFICIENT = 3


def persistence(known: Floats, fallback: Floats) -> Floats:
    """The last value of each column of `known[row, state]`."""
    if not len(known):
        return fallback
    seen = np.isfinite(known)
    return np.where(
        seen.any(axis=0), known[len(known) - 1 - seen[::-1].argmax(axis=0), np.arange(len(fallback))], fallback
    )


@dataclass(frozen=True, eq=False)
class Autoregression:
    """Every standardized state from the last `lags` rows of all, and the inputs of the last row and its own."""

    step: float
    lags: int
    coefficients: Floats
    mean: Floats
    scale: Floats

    def predict(self, series: Series, known: slice, run: slice, times: Floats) -> Floats:
        """The states at `times` from the `known` rows, which lie before them in the same `run`."""
        if known.stop <= known.start:
            return np.tile(self.mean, (len(times), 1))
        origin = series.times[known.stop - 1]
        step = max(self.step, (times[-1] - origin) / (100 * len(times) + 1_000))
        grid = origin + step * np.arange(1 - self.lags, np.ceil((times[-1] - origin) / step - 1e-6) + 1)
        recent = slice(max(known.start, known.stop - 50 * self.lags), known.stop)
        values = _resampled(grid, series.times[recent], (series.values[recent] - self.mean) / self.scale)
        drivers = _drivers(_resampled(grid, series.times[run], series.input_values[run]))
        own, outside = np.split(self.coefficients, [self.lags * len(self.mean)])
        pushes = drivers @ outside
        with np.errstate(all="ignore"):
            for row in range(self.lags, len(grid)):
                values[row] = values[row - self.lags : row].ravel() @ own + pushes[row - 1]
        return self.mean + self.scale * _resampled(times, grid, np.clip(values, -1e12, 1e12))


def stretches_of(series: Series, keep: Bools) -> list[Ints]:
    """The rows where `keep` holds, split at every hole and at the end of every run."""
    rows = np.flatnonzero(keep)
    return np.split(rows, 1 + np.flatnonzero((np.diff(rows) > 1) | (np.diff(series.run_of_row[rows]) > 0)))


def autoregression(series: Series, train: Bools, mean: Floats) -> Autoregression:
    """Fit by least squares on an even grid over each unbroken stretch of `train`, with the order chosen by BIC."""
    stretches, rows = stretches_of(series, train), np.flatnonzero(train)
    gaps = np.concatenate([np.diff(series.times[each]) for each in stretches])
    step = max(float(np.median(gaps)), float(gaps.mean()) / 4) if gaps.size else series.typical_step
    scale = np.sqrt(np.nansum((series.values[train] - mean) ** 2, axis=0) / len(rows))
    scale, count = np.where(scale > 0, scale, 1.0), len(mean)
    grids = []
    for each in stretches:
        times = series.times[each]
        grid = times[-1] - step * np.arange(int((times[-1] - times[0]) / step + 0.01), -1, -1)
        values = _resampled(grid, times, (series.values[each] - mean) / scale)
        grids.append((values, _drivers(_resampled(grid, times, series.input_values[each]))))

    def solved(lags: int, skipped: int) -> tuple[float, Floats]:
        blocks = [
            np.hstack(
                [
                    *(values[skipped - lag : -lag] for lag in range(lags, 0, -1)),
                    drivers[skipped - 1 :],
                    values[skipped:],
                ]
            )
            for values, drivers in grids
            if len(values) > skipped
        ]
        table = np.vstack(blocks) if blocks else np.zeros((1, (lags + 1) * count + grids[0][1].shape[1]))
        design, sizes = table[:, :-count], np.maximum(np.abs(table[:, :-count]).max(axis=0), 1e-300)
        coefficients = np.linalg.lstsq(design / sizes, table[:, -count:], rcond=1e-8)[0] / sizes[:, None]
        variances = np.mean((table[:, -count:] - design @ coefficients) ** 2, axis=0) + 1e-20
        return len(table) * np.log(variances).sum() + coefficients.size * np.log(len(table)), coefficients

    typical = int(np.median([len(values) for values, _ in grids]))
    most = max(min(_MOST_LAGS, 48 // count, len(rows) // (_ROWS_A_COEFFICIENT * count + len(grids)), typical // 3), 1)
    lags = min(range(1, most + 1), key=lambda lags: solved(lags, most)[0])
    return Autoregression(step, lags, solved(lags, lags)[1], mean, scale)


def _drivers(inputs: Floats) -> Floats:
    """For the step out of each row but the last: a constant, and the inputs at both of its ends."""
    return np.hstack([np.ones((len(inputs) - 1, 1)), inputs[:-1], inputs[1:]])


def _resampled(grid: Floats, times: Floats, columns: Floats) -> Floats:
    """Linear interpolation past missing cells. A column with none is zero."""
    out = np.zeros((len(grid), columns.shape[1]))
    for j, column in enumerate(columns.T):
        if (seen := np.isfinite(column)).any():
            out[:, j] = np.interp(grid, times[seen], column[seen])
    return out
