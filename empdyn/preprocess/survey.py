"""The preprocessing stage: what the columns hold, how they were sampled, and their derivatives."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from empdyn.base.findings import Finding
from empdyn.base.series import Series
from empdyn.preprocess.comparison import Comparison, compared
from empdyn.preprocess.derivatives import SeriesDerivatives, of_series
from empdyn.preprocess.record import TUNING_ROWS
from empdyn.preprocess.sampling import Sampling, diagnose, longest_run
from empdyn.spec.analysis import Analysis


@dataclass(frozen=True, eq=False)
class Survey:
    columns: pd.DataFrame
    """column, role, count, missing, minimum, mean and maximum."""
    sampling: Sampling
    derivatives: SeriesDerivatives
    comparisons: Mapping[str, Comparison]
    """For each state with enough values, on the first rows of its longest run."""
    findings: tuple[Finding, ...]


def survey(series: Series, analysis: Analysis) -> Survey:
    """Describe a series, differentiate it as `derivative` says, and compare that method with others."""
    sampling, derivatives = diagnose(series), of_series(series, analysis)
    comparisons = {}
    for column, state in enumerate(series.states):
        run = longest_run(series, column)
        fit, weights = derivatives.fits[state][run], series.weights[series.rows(run)]
        seen = np.flatnonzero(~np.isnan(fit.values))
        if len(seen) >= 2:
            rows = slice(0, seen[TUNING_ROWS] if len(seen) > TUNING_ROWS else None)
            advised = fit if analysis.derivative.method == "auto" and fit.method != "given" and not rows.stop else None
            comparisons[state] = compared(
                fit.times[rows], fit.values[rows], weights[rows], analysis.derivative, advised
            )
    return Survey(_described(series), sampling, derivatives, comparisons, sampling.findings + derivatives.findings)


def _described(series: Series) -> pd.DataFrame:
    roles = {series.time: "time"} | dict.fromkeys(series.states, "state") | dict.fromkeys(series.inputs, "input")
    table = series.frame()[list(roles)]
    return pd.DataFrame(
        {
            "column": list(roles),
            "role": list(roles.values()),
            "count": table.count().to_numpy(),
            "missing": table.isna().sum().to_numpy(),
            "minimum": table.min().to_numpy(),
            "mean": table.mean().to_numpy(),
            "maximum": table.max().to_numpy(),
        }
    )
