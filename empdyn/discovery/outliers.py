"""Isolated gross errors, which are listed and given no weight."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from empdyn.base.arrays import Bools, Floats
from empdyn.base.series import Series
from empdyn.discovery.counts import COUNTS
from empdyn.spec.analysis import Analysis

_FEWEST = 15
_SUSPECT, _GROSS = 7.0, 6.0
_MAD = 0.6745


def suspects(series: Series) -> Bools:
    """[row, state]: cells far from their neighbours' median, beside the steps that those neighbours take."""
    flagged = np.zeros(series.values.shape, bool)
    for part in series.slices():
        for column, cells in enumerate(series.values[part].T):
            rows = np.flatnonzero(np.isfinite(cells))
            if len(rows) < _FEWEST:
                continue
            values = cells[rows]
            steps = np.abs(np.diff(values))
            middle = np.median(sliding_window_view(np.pad(values, 2, "reflect"), 5), axis=1)
            usual = np.median(sliding_window_view(np.pad(steps, 5, "reflect"), 10), axis=1)
            far = np.abs(values - middle) > _SUSPECT * np.maximum(usual, np.median(steps))
            # A fast transient at either end is not isolated: its steps shrink by degrees.
            far[[0, -1]] &= steps[[0, -1]] > _SUSPECT * steps[[1, -2]]
            flagged[part.start + rows, column] = far & (usual > 0)
    return flagged


def gross(residuals: Floats, least: Floats) -> Bools:
    """[row, state]: residuals far beyond the usual ones, and beyond those around them, which a misfit would raise.

    `least` is each state's smallest usual residual: below it lies only rounding.
    """
    flagged = np.zeros(residuals.shape, bool)
    for column, cells in enumerate(np.abs(residuals).T):
        rows = np.flatnonzero(np.isfinite(cells))
        if len(rows) >= _FEWEST:
            sizes = cells[rows]
            far = np.flatnonzero(sizes > _GROSS * max(np.median(sizes) / _MAD, 0.3, least[column]))
            around = np.median(sliding_window_view(np.pad(sizes, 3, "reflect"), 7)[far], axis=1)
            flagged[rows[far[sizes[far] > 4 * around]], column] = True
    return flagged


def blanked(series: Series, flagged: Bools) -> Series:
    return replace(series, values=np.where(flagged, np.nan, series.values))


def screens(analysis: Analysis) -> bool:
    """Whether outliers are looked for. Counts have long tails of their own."""
    return analysis.outliers == "auto" and analysis.errors not in COUNTS


def screened(series: Series, analysis: Analysis) -> Series:
    """The series without its suspects, for a start."""
    return blanked(series, suspects(series)) if screens(analysis) else series


def listed(series: Series, flagged: Bools, levels: Floats) -> pd.DataFrame:
    rows, columns = np.nonzero(flagged)
    table = pd.DataFrame(
        {
            "run": np.array(series.runs, object)[series.run_of_row[rows]],
            "time": series.times[rows],
            "state": np.array(series.states, object)[columns],
            "observed": series.values[rows, columns],
            "fitted": levels[rows, columns],
        }
    )
    return table if series.group else table.drop(columns="run")
