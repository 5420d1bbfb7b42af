"""Simulations over the record, set beside the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from empdyn.base.checks import check_count, check_seeding, check_share
from empdyn.base.findings import Finding
from empdyn.base.result import Result
from empdyn.base.workers import progress
from empdyn.validate.bands import bands_of
from empdyn.validate.record import TOLERANCE, bounded_rows, is_level, record_of, starts_from, trusted_values
from empdyn.validate.uncertainty import undetermined

_SHOWN_ROWS = 1_000
_SHOWN_PATHS = 5
_MOST_RUNS = 24


@dataclass(frozen=True, eq=False)
class Comparison:
    """An ensemble that starts where each run does and then sees no data."""

    bands: pd.DataFrame
    """By run, time and state: the `median`, the band of the state, the band of a measurement, and the `observed`."""
    scores: pd.DataFrame
    """By state: the errors of the median, and the `coverage` of the observations by the measurement's band."""
    samples: pd.DataFrame
    level: float
    paths: int
    failed: int
    findings: tuple[Finding, ...] = ()


def compare_with_data(
    result: Result, *, paths: int = 200, level: float = 0.95, method: str = "heun", max_rows: int = 10_000,
    seed: int = 0, threads: int | None = None,
) -> Comparison:  # fmt: skip
    """Simulate each run from its start, with uncertain constants and the fitted noise, and compare with its data.

    One path of an SDE or a chaotic law is not expected to follow the median: judge those by the coverage.
    """
    check_count("paths", paths, 2)
    check_count("max_rows", max_rows, 2)
    check_share("level", level)
    check_seeding(seed, threads)
    record, series, model = record_of(result), result.series, result.model
    observed, kept = trusted_values(result), bounded_rows(series, max_rows) & (series.run_of_row < _MOST_RUNS)
    stride, findings = -(-int(kept.sum()) // _SHOWN_ROWS), undetermined(result)
    covariances = result.final_covariance if is_level(result) else result.first_covariance
    bands, samples, endings, failed = [], [], [], 0
    for run in progress("Comparing", np.unique(series.run_of_row[kept])):
        label, first, whole = series.runs[run], record.first_row(run), record.series.rows(run)
        rows = np.arange(first, max(whole.start + kept[whole].sum(), first + 1))
        rows = np.union1d(rows[::stride], rows[-1:])
        joint = covariances.get(label) if first == whole.start else None
        starts, draws = starts_from(result, record, record.states[first], joint, paths, [seed, run])
        times, constants = series.times[rows], draws.constants[model.constant_names(label)]
        found = record.follow(
            run, first, times, starts, constants=constants.to_numpy(), noise=True, seed=[seed, run], method=method,
            threads=threads,
        )  # fmt: skip
        errors = draws.noise[:, None] * record.noise_factors[rows]
        table = bands_of(record.model, found, times, errors, level, [seed, run, 2])
        bands.append(table.assign(run=label, observed=observed[rows].T.ravel()))
        for path, values in enumerate(found.values[:_SHOWN_PATHS, :, : len(model.states)]):
            samples.append(table[["time", "state"]].assign(run=label, path=path, value=values.T.ravel()))
        failed += int(np.count_nonzero(found.status))
        endings += [record.outcome(found, times)[2]] if found.status.any() else []
    if endings:
        message = f"Some simulations over the record ended early. {endings[0]} The law may not hold beyond the data."
        findings.append(Finding("simulation", "warning" if failed > 0.05 * paths * len(bands) else "info", message))
    if not kept.all():
        message = f"The comparison with the data uses the first {kept.sum():,} of {len(kept):,} rows."
        findings.append(Finding("simulation", "info", message))
    table = pd.concat(bands, ignore_index=True)
    table.insert(0, "run", table.pop("run"))
    shown = pd.concat(samples, ignore_index=True)[["run", "path", "time", "state", "value"]]
    return Comparison(table, _scores(table), shown, level, paths, failed, tuple(findings))


def _scores(bands: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for state, each in bands.dropna(subset="observed").groupby("state", sort=False):
        observed = each["observed"].to_numpy()
        errors, slack = observed - each["median"].to_numpy(), 100 * TOLERANCE * np.ptp(observed)
        # A limit is missing where diverging paths have opened the band; with no median there is no band at all.
        outside = (observed + slack < each["predicted_lower"]) | (observed - slack > each["predicted_upper"])
        coverage = (~outside & each["median"].notna()).mean()
        explained = 1 - np.mean(errors**2) / observed.var() if observed.var() > 0 else np.nan
        rows.append((state, np.sqrt(np.mean(errors**2)), np.abs(errors).mean(), explained, coverage))
    return pd.DataFrame(rows, columns=["state", "rmse", "mae", "r_squared", "coverage"])
