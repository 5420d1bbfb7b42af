"""Whether the rows come regularly, and often enough for what the states do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats, Ints
from empdyn.base.findings import Finding
from empdyn.base.series import Series
from empdyn.errors import quoted_list
from empdyn.preprocess.prepare import prepare
from empdyn.preprocess.record import noise_of
from empdyn.preprocess.waves import power_spectrum
from empdyn.spec.analysis import analysis_from

_MOST_ROWS = 250_000
_SPECTRUM_POINTS = 400
_FEWEST_PER_PERIOD = 6
_QUIET_ROWS = 26
"""A state that hardly moves in this many rows is oversampled."""


@dataclass(frozen=True, eq=False)
class Sampling:
    regular: bool
    """Whether all steps, gaps apart, are within 1% of the typical one."""
    step: float
    step_variation: float
    """The standard deviation of the steps over their mean."""
    gaps: pd.DataFrame
    """run, start, end and length of each stretch without an observation."""
    states: pd.DataFrame
    """state, period (NaN where none dominates), rows_per_period, autocorrelation (at one row), noise and verdict."""
    spectra: Mapping[str, tuple[Floats, Floats]]
    """For each state: periods, and the power at each as a share of the highest."""
    findings: tuple[Finding, ...]


def longest_run(series: Series, column: int) -> int:
    """The run in which a state has the most values."""
    return int(np.argmax(np.add.reduceat(~np.isnan(series.values[:, column]), series.edges[:-1], dtype=int)))


def longest_stretch(series: Series, column: int) -> Ints:
    """The rows of that run at which the state has a value."""
    rows = series.rows(longest_run(series, column))
    return rows.start + np.flatnonzero(~np.isnan(series.values[rows, column]))


def diagnose_sampling(data: Any, **settings: Any) -> Sampling:
    """The steps and gaps of a table or a file, and whether its rows come often enough for each state.

    The settings are the keys of the analysis file.
    """
    return diagnose(prepare(data, analysis_from(settings)))


def diagnose(series: Series) -> Sampling:
    """Describe the steps and gaps of all runs, and the time scales of each state in its longest run."""
    observed = series.take(np.isfinite(series.values).sum(axis=1) > 0)
    inside = np.flatnonzero(np.diff(observed.run_of_row) == 0)
    steps, step = np.diff(observed.times)[inside], observed.typical_step
    even = np.abs(steps / step - 1) < 0.01
    # Among uneven steps, a gap must stand out from its neighbours: times may be spaced geometrically, or at random.
    usual = 1.5 * step if even.mean() >= 0.6 else 10 * pd.Series(steps).rolling(21, 1, center=True).median().to_numpy()
    long = steps > usual
    first = inside[long]
    gaps = pd.DataFrame(
        {
            "run": np.array(observed.runs, object)[observed.run_of_row[first]],
            "start": observed.times[first],
            "end": observed.times[first + 1],
            "length": steps[long],
        }
    )
    findings, rows, spectra = [], [], {}
    regular = bool((even | long).all())
    if not regular:
        message = (
            f"The steps are uneven, from {steps.min():.3g} to {steps.max():.3g}. The true times are used throughout."
        )
        findings.append(Finding("uneven", "info", message))
    if len(gaps):
        widest = gaps.loc[gaps.length.idxmax()]
        message = f"The record has {len(gaps)} gap(s). The longest runs from {widest.start:.10g} to {widest.end:.10g}."
        findings.append(Finding("gaps", "info", message))
    for column, state in enumerate(series.states):
        seen = longest_stretch(series, column)[:_MOST_ROWS]
        if len(seen) >= 5 and np.ptp(series.values[seen, column]) > 0:
            row, spectra[state] = _time_scales(series.times[seen], series.values[seen, column])
            rows.append({"state": state, **row})
    table = pd.DataFrame(rows, columns=["state", "period", "rows_per_period", "autocorrelation", "noise", "verdict"])
    return Sampling(
        regular, step, float(steps.std() / steps.mean()), gaps, table, spectra, (*findings, *_verdicts(table))
    )


def _time_scales(times: Floats, values: Floats) -> tuple[dict[str, object], tuple[Floats, Floats]]:
    times, step = times - times[0], float(np.median(np.diff(times)))
    scaled = (values - values.mean()) / np.ptp(values)
    level = scaled - np.polynomial.Polynomial.fit(times, scaled, 1)(times)
    frequencies, power = power_spectrum(times, level)
    peak = frequencies[1 + np.argmax(power[1:])]
    period = 1 / peak if _is_rhythm(times, level, peak) and level.std() > 1e-9 else np.nan

    def correlation(lag: int) -> float:
        return float(1 - np.mean((scaled[lag:] - scaled[:-lag]) ** 2) / (2 * scaled.var()))

    verdict = "adequate"
    if period / step < _FEWEST_PER_PERIOD or (np.isnan(period) and correlation(1) < 0.3):
        verdict = "undersampled"
    elif len(times) > 8 * _QUIET_ROWS and min(map(correlation, range(1, _QUIET_ROWS, 3))) > 0.9 * correlation(1):
        verdict = "oversampled"
    row = {
        "period": period,
        "rows_per_period": period / step,
        "autocorrelation": correlation(1),
        "noise": noise_of(times, scaled) * np.ptp(values),
        "verdict": verdict,
    }
    # The highest power in each of a few hundred bands, so that no peak is lost in the thinning.
    lowest = max(int(np.searchsorted(frequencies, 1 / times[-1])), 1)
    bands = np.unique(np.geomspace(lowest, len(frequencies) - 1, _SPECTRUM_POINTS).astype(int))
    return row, (1 / frequencies[bands], np.maximum.reduceat(power, bands) / (power[lowest:].max() or 1))


def _is_rhythm(times: Floats, level: Floats, frequency: float) -> bool:
    """Whether one wave explains more than noise would, and, if it has few cycles, more than a wandering level would."""
    phases = 2 * np.pi * frequency * times
    wave = np.column_stack([np.ones(len(times)), np.sin(phases), np.cos(phases)])
    share = np.var(wave @ np.linalg.lstsq(wave, level)[0]) / (level.var() or 1)
    by_chance, cycles = 1 - (0.01 / len(times)) ** (2 / (len(times) - 3)), frequency * times[-1]
    return bool(cycles >= 1.7 and share > max(by_chance, 0.1, 1.2 / cycles))


def _verdicts(table: pd.DataFrame) -> list[Finding]:
    findings = []
    for row in table[table.verdict == "undersampled"].itertuples():
        evidence = (
            f"is barely related from one row to the next (autocorrelation {row.autocorrelation:.2f})"
            if np.isnan(row.period)
            else f"has only {row.rows_per_period:.1f} rows to a period"
        )
        message = f'"{row.state}" {evidence}, so its derivative is unreliable. Sample more often, or look for a map.'
        findings.append(Finding("undersampled", "warning", message))
    if dense := list(table.state[table.verdict == "oversampled"]):
        message = f"Little changes in {quoted_list(dense)} from row to row, so plain differences would be mostly noise."
        findings.append(Finding("oversampled", "info", message))
    return findings
