"""One state's residuals: their tests, and the numbers behind the four diagnostic plots."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.tsa.stattools import acf

from empdyn.base.arrays import Floats, Ints
from empdyn.base.result import Result
from empdyn.errors import SettingError, suggest
from empdyn.residuals.checks import run_tests, testable
from empdyn.residuals.distributions import compare_distributions, frozen
from empdyn.spec.regression import ResidualSettings

_MOST_POINTS = 5_000
_MOST_QUANTILES = 500
_DISTRIBUTION_COLUMNS = ["log_likelihood", "aic", "location", "scale", "shape"]


@dataclass(frozen=True, eq=False)
class Panel:
    """The standardized residuals of one state. Tables that need more rows than there are stay empty."""

    state: str
    tests: pd.DataFrame
    """By test: what it checks, statistic, p_value, passed and advice."""
    sequence: pd.DataFrame
    """time, run, fitted and residual, thinned where the record is long."""
    histogram: pd.DataFrame
    density: pd.DataFrame
    """The standard normal density and that of the best distribution, to draw over the histogram."""
    quantiles: pd.DataFrame
    """Observed against standard normal quantiles, with a pointwise 95% band."""
    autocorrelation: pd.DataFrame
    """By lag, with the 95% bound for white noise."""
    distributions: pd.DataFrame
    distribution: str
    """The distribution of lowest AIC."""


def panel(result: Result, state: str, settings: ResidualSettings | None = None) -> Panel:
    """Test one state's residuals. Runs are joined end to end, which leaves white residuals white."""
    series, settings = result.series, settings or result.analysis.residuals
    if state not in series.states:
        raise SettingError(f'No observed state "{state}".{suggest(state, series.states)}')
    column = result.residuals[:, series.states.index(state)]
    rows = np.flatnonzero(np.isfinite(column))
    residuals, fitted = column[rows], result.fitted[rows]
    predictors = np.column_stack([fitted[:, np.isfinite(fitted).all(axis=0)], series.input_values[rows]])
    level = settings.level / max(np.isfinite(result.residuals).any(axis=0).sum(), 1)
    share = result.estimated / max(result.observations, 1)
    shown = _spread(len(rows), _MOST_POINTS)
    sequence = {
        "time": series.times[rows[shown]],
        "run": np.array(series.runs, object)[series.run_of_row[rows[shown]]],
        "fitted": fitted[shown, result.model.variables.index(state)],
        "residual": residuals[shown],
    }
    enough = testable(residuals)
    distributions = compare_distributions(residuals) if enough else pd.DataFrame(columns=_DISTRIBUTION_COLUMNS)
    best = distributions.index[0] if enough else "normal"
    heights, edges = np.histogram(residuals, int(np.clip(np.sqrt(len(rows)), 3, 60)))
    grid = np.linspace(min(edges[0], -3), max(edges[-1], 3), 200)
    curve = frozen(best, distributions.loc[best]) if enough else stats.norm
    heights = heights / max(len(rows), 1) / np.diff(edges)
    return Panel(
        state,
        run_tests(residuals, predictors, kind=result.model.kind, lags=settings.lags, level=level, fitted=share),
        pd.DataFrame(sequence),
        pd.DataFrame({"left": edges[:-1], "right": edges[1:], "density": heights}),
        pd.DataFrame({"residual": grid, "normal": stats.norm.pdf(grid), "best": curve.pdf(grid)}),
        _quantiles(residuals),
        _autocorrelation(residuals if enough else residuals[:0], settings.lags or 0),
        distributions,
        best,
    )


def _spread(count: int, most: int) -> Ints:
    """At most `most` evenly spaced positions, the first and last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _quantiles(residuals: Floats) -> pd.DataFrame:
    count = len(residuals)
    # The tails are what the plot is read for, so they are never thinned.
    tail = np.arange(min(count, _MOST_QUANTILES // 5))
    ranks = np.unique(np.concatenate([tail, count - 1 - tail, _spread(count, _MOST_QUANTILES)]))
    lower, upper = (stats.norm.ppf(stats.beta.ppf(chance, ranks + 1, count - ranks)) for chance in (0.025, 0.975))
    normal = stats.norm.ppf((ranks + 0.625) / (count + 0.25))
    return pd.DataFrame({"normal": normal, "observed": np.sort(residuals)[ranks], "lower": lower, "upper": upper})


def _autocorrelation(residuals: Floats, tested: int) -> pd.DataFrame:
    count = len(residuals)
    lags = min(max(30, tested), count // 3)
    correlation = acf(residuals, nlags=lags, fft=True)[1:] if lags else np.zeros(0)
    bound = np.full(lags, 1.96 / np.sqrt(max(count, 1)))
    return pd.DataFrame({"lag": np.arange(1, lags + 1), "correlation": correlation, "bound": bound})
