"""A few thousand rows that stand for a long record while its law is searched for."""

from dataclasses import replace

import numpy as np

from empdyn.base.series import Series
from empdyn.base.signals import is_stepwise
from empdyn.discovery.ode.record import Record
from empdyn.discovery.ode.smoother import Guide

MOST_ROWS = 2400
_STRETCHES = 6


def thinned(record: Record) -> Record:
    """Average the noise of rows that lie close beside the time the states take to bend; then keep a few stretches."""
    series, guide = record.series, record.guide
    if len(series) <= MOST_ROWS or record.longest_delay:
        return record
    stride = int(min(guide.span / 6, np.ceil(len(series) / MOST_ROWS), np.diff(series.edges).mean() / 20))
    if stride < 2 or any(map(is_stepwise, series.input_values.T)):
        stride = 1
    runs = series.run_of_row
    starts = np.flatnonzero((np.arange(len(series)) - series.edges[runs]) % stride == 0)
    rows = (starts + np.append(starts[1:], len(series))) // 2
    # Residuals about the smoother are averaged, since a mean of the values themselves would cut the curve's corners.
    errors = record.counted - guide.levels
    counts = np.add.reduceat(np.isfinite(errors), starts)
    with np.errstate(invalid="ignore"):
        values = guide.levels[rows] + np.add.reduceat(np.nan_to_num(errors), starts) / counts
    if stride == 1 or np.nanmin(series.values) > 0 >= np.nanmin(values):
        values = (
            np.where(values * series.values[rows] > 0, values, series.values[rows]) if stride > 1 else series.values
        )
    kept = np.arange(len(rows))
    if len(rows) > MOST_ROWS and not record.initial:
        length = MOST_ROWS // _STRETCHES
        kept = (np.linspace(0, len(rows) - length, _STRETCHES, dtype=int)[:, None] + np.arange(length)).ravel()
    rows = rows[kept]
    edges = np.flatnonzero(np.append(True, (np.diff(kept) != 1) | (np.diff(runs[rows]) != 0)))
    sample = Series(
        series.times[rows],
        values[kept],
        series.states,
        series.input_values[rows],
        series.inputs,
        series.weights[rows] * np.maximum(counts[kept].max(axis=1), 1),
        np.append(edges, len(rows)),
        tuple(map(str, range(len(edges)))),
        series.time,
        angles=series.angles,
    )
    parts = (guide.levels[rows], guide.rates[rows], guide.accelerations[rows], guide.deviations[rows] / stride**0.5)
    return replace(record, series=sample, guide=Guide(*parts, guide.span / stride, guide.coarse))
