"""From a file or a DataFrame to the `Series` that every stage works on."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats, floats
from empdyn.base.findings import Finding
from empdyn.base.series import Series
from empdyn.base.signals import is_stepwise
from empdyn.errors import DataError, SettingError, quoted_list
from empdyn.preprocess.clock import Clock, clock_of, unit_named, within
from empdyn.preprocess.reading import load
from empdyn.preprocess.roles import Roles, infer
from empdyn.preprocess.runs import distinct_rows, runs_of
from empdyn.preprocess.selection import chosen_rows, numbers_of, renamed, with_derived, with_one_spelling
from empdyn.spec.analysis import Analysis

FEWEST_ROWS = 5


def table_of(data: Any, analysis: Analysis) -> pd.DataFrame:
    """All the rows of a file or a DataFrame, with columns renamed and derived."""
    table = with_derived(renamed(load(data, analysis), analysis.rename), analysis)
    return with_one_spelling(table, [analysis.group, *analysis.where])


def prepare(data: Any, analysis: Analysis) -> Series:
    """Read the data, choose rows, give columns their roles and sort by run and time. Findings say what was done."""
    whole = table_of(data, analysis)
    _require_rows(len(whole), whole)
    keep = chosen_rows(whole, analysis)
    _require_rows(int(keep.sum()), whole)
    roles = infer(whole, analysis)
    findings = [Finding("reading", "info", note) for note in whole.attrs["notes"]] + list(roles.findings)
    table = whole[keep]
    clock = clock_of(table, roles.time_parts, analysis) if roles.time_parts else _stepped(whole, table, analysis)
    inside = within(clock, analysis)
    timed = ~np.isnan(clock.times)
    if len(lost := table.index[~timed & table[list(roles.states)].notna().any(axis=1)]):
        message = f"{len(lost)} row(s) have values but no time, and were left out. The first is data row {lost[0]}."
        findings.append(Finding("missing_time", "warning", message))
    rows = np.flatnonzero(inside & timed)
    if clock.dates is not None and len(rows) < len(table):
        clock = replace(clock, times=clock.times - clock.times[rows].min(initial=np.inf))
    _require_finite(clock.times[rows], table.index[rows], roles.time_name, analysis)
    labels, runs = runs_of(table.iloc[rows], roles.group)
    order = np.lexsort((clock.times[rows], runs))
    rows, runs = rows[order], runs[order]
    distinct = distinct_rows(table.iloc[rows], clock.times[rows], runs, roles, findings)
    rows, runs = rows[distinct], runs[distinct]
    used, times = table.iloc[rows], floats(clock.times[rows])
    values, weights = _matrix(used, roles.states, analysis), _weights(used, roles, analysis)
    values[weights == 0] = np.nan
    series = Series(
        times,
        values,
        roles.states,
        _matrix(used, roles.inputs, analysis),
        roles.inputs,
        np.where(weights > 0, weights, weights.max(initial=0)),
        np.searchsorted(runs, np.arange(len(labels) + 1)),
        labels,
        roles.time_name,
        roles.group,
        tuple(analysis.angles),
        clock.unit,
        None if clock.dates is None or not len(rows) else clock.dates.iloc[rows].min().isoformat(),
    )
    rates = {state: _matrix(used, (name,), analysis)[:, 0] for state, name in analysis.derivative_columns.items()}
    series = replace(series, rates=rates)
    series = _observed_part(series, analysis, findings, whole)
    _fill_inputs(series, findings)
    _unwrap(series)
    if analysis.step and roles.time_parts and not np.isclose(series.typical_step, analysis.step, rtol=1e-2, atol=0):
        raise SettingError(
            f'`step` is {analysis.step:g}, but the rows of "{series.time}" are {series.typical_step:g} apart. '
            "Give `time` or `step`, not both."
        )
    return replace(series, findings=(_described(series, roles, clock, analysis), *findings))


def _require_rows(count: int, table: pd.DataFrame, of: str = "") -> None:
    if count < FEWEST_ROWS:
        raise DataError(
            f"Too few rows: {table.attrs['source']} has {count} usable{of}. At least {FEWEST_ROWS} are needed to fit "
            "a law and test it, and ten or more are advisable."
        )


def _stepped(whole: pd.DataFrame, table: pd.DataFrame, analysis: Analysis) -> Clock:
    """Times from `step`, from 0 at each run's first chosen row. A row that `where` drops leaves a gap."""
    assert analysis.step is not None
    runs = pd.Series(0, whole.index) if analysis.group is None else whole[analysis.group]
    counts = runs.groupby(runs, dropna=False).cumcount()[table.index]
    first = counts.groupby(runs[table.index], dropna=False).transform("min")
    return Clock((counts - first).to_numpy(float) * analysis.step, analysis.time_unit)


def _require_finite(values: Floats, rows: pd.Index, name: str, analysis: Analysis) -> None:
    for row in rows[np.isinf(values)][:1]:
        if name in analysis.derive:
            raise DataError(
                f'The derived column "{name}" = {analysis.derive[name]} is infinite or undefined in data row {row}. '
                "Change the formula, or drop such rows with `where`."
            )
        raise DataError(
            f'The column "{name}" is infinite in data row {row}. Correct the cell, or set `missing` to [inf, -inf].'
        )


def _matrix(table: pd.DataFrame, columns: tuple[str, ...], analysis: Analysis) -> Floats:
    matrix = np.empty((len(table), len(columns)))
    for place, name in enumerate(columns):
        matrix[:, place] = numbers_of(table[name])
        _require_finite(matrix[:, place], table.index, name, analysis)
    return matrix


def _weights(table: pd.DataFrame, roles: Roles, analysis: Analysis) -> Floats:
    if roles.weights is None:
        return np.ones(len(table))
    weights = _matrix(table, (roles.weights,), analysis)[:, 0]
    observed = table[list(roles.states)].notna().any(axis=1).to_numpy()
    for row in table.index[observed & ~(weights >= 0)][:1]:
        raise DataError(f'The weight "{roles.weights}" is missing or negative in data row {row}. 0 leaves a row out.')
    return np.where(observed, weights, 0.0)


def _observed_part(series: Series, analysis: Analysis, findings: list[Finding], table: pd.DataFrame) -> Series:
    """Without the rows before a run's first observation and after its last, and without runs of one row."""
    seen = ~np.isnan(series.values)
    _require_rows(int(seen.any(axis=1).sum()), table)
    keep, short = np.zeros(len(series), bool), []
    for label, rows in zip(series.runs, series.slices(), strict=True):
        observed = rows.start + np.flatnonzero(seen[rows].any(axis=1))
        if len(observed) < 2:
            short.append(label)
        else:
            # Known initial values belong to the first row, whether or not it has an observation.
            keep[rows.start if analysis.initial else observed[0] : observed[-1] + 1] = True
    if short:
        if not keep.any():
            raise DataError(f'Every run of "{series.group}" has one row. `group` must name runs, not rows.')
        message = f"{len(short)} run(s) have under two rows, and were left out: {quoted_list(short)}."
        findings.append(Finding("short_runs", "warning", message))
    _require_rows(int(seen[keep].any(axis=1).sum()), table)
    for state, column in zip(series.states, series.values[keep].T, strict=True):
        # A specified law may lean on a few values of one state; a search cannot.
        if not analysis.equations:
            _require_rows(int(np.sum(~np.isnan(column))), table, f' with a value of "{state}" (see `states`)')
            if np.nanmin(column) == np.nanmax(column):
                raise DataError(f'The state "{state}" is constant in the rows used. Leave it out of `states`.')
    return series if keep.all() else series.take(keep)


def _fill_inputs(series: Series, findings: list[Finding]) -> None:
    for name, column in zip(series.inputs, series.input_values.T, strict=True):
        if not (count := int(np.isnan(column).sum())):
            continue
        for label, rows in zip(series.runs, series.slices(), strict=True):
            times, seen = series.times[rows], ~np.isnan(column[rows])
            if not seen.any():
                raise DataError(f'The input "{name}" has no value in the run "{label}". Drop it with `where`.')
            known = column[rows][seen]
            held = known[np.maximum(np.cumsum(seen) - 1, 0)]
            column[rows] = held if is_stepwise(known) else np.interp(times, times[seen], known)
        message = f'{count} missing cell(s) of the input "{name}" were filled in from the neighbouring rows.'
        findings.append(Finding("filled_input", "warning", message))


def _unwrap(series: Series) -> None:
    for name, column in zip(series.states, series.values.T, strict=True):
        if name not in series.angles:
            continue
        steps = np.abs(np.diff(column[~np.isnan(column)]))
        if np.mean(steps > 2.5 * np.pi) > 0.1 or 300 < steps.max(initial=0) <= 360 and len(series.runs) == 1:
            raise DataError(f'The angle "{name}" seems to be in degrees. `derive` it in radians: {name}*pi/180.')
        for rows in series.slices():
            seen = ~np.isnan(column[rows])
            column[rows][seen] = np.unwrap(column[rows][seen])


def _described(series: Series, roles: Roles, clock: Clock, analysis: Analysis) -> Finding:
    time = " with ".join(f'"{part}"' for part in roles.time_parts) or f"{series.time}, in steps of {analysis.step:g}"
    unit = (unit_named(clock.unit) or clock.unit) if clock.unit else f"unit of {series.time}"
    time += f", counted from {series.epoch.removesuffix('T00:00:00')}" if series.epoch else ""
    time += f"; rates are per {unit}"
    parts = [f"Time: {time}.{clock.remark}", f"States: {quoted_list(roles.states)}."]
    for label, columns in (
        ("Unobserved states", [name for name in analysis.equations if name not in roles.states]),
        ("Inputs", list(roles.inputs)),
        ("Derivatives", list(analysis.derivative_columns.values())),
        ("Weights", [roles.weights] if roles.weights else []),
    ):
        parts += [f"{label}: {quoted_list(columns)}."] if columns else []
    if roles.group:
        parts.append(f'Group: "{roles.group}", with {len(series.runs)} run(s).')
    by_reason: dict[str, list[str]] = {}
    for name, reason in roles.set_aside.items():
        by_reason.setdefault(reason, []).append(name)
    if by_reason:
        listed = (f"{quoted_list(names)} ({reason})" for reason, names in by_reason.items())
        parts.append(f"Set aside: {'; '.join(listed)}.")
    return Finding("roles", "info", " ".join(parts))
