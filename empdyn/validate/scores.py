"""Errors of forecasts, from a table with `observed`, the training `mean` and a column for each method."""

import numpy as np
import pandas as pd

from empdyn.validate.trials import METHODS


def r_squared(table: pd.DataFrame, method: str, variances: pd.Series | float = 1.0) -> float:
    """One less the ratio of the summed squared errors to those of the training mean. `variances` makes states alike."""
    weights = 1 / np.where(variances > 0, variances, 1.0)
    errors, spread = (np.sum(weights * (table["observed"] - table[name]).to_numpy() ** 2) for name in (method, "mean"))
    return float(1 - errors / spread) if spread > 0 else 0.0 if errors == 0 else np.nan


def by_state(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for state, each in table.groupby("state", sort=False):
        for method in METHODS:
            errors = (each["observed"] - each[method]).to_numpy()
            rows.append((state, method, np.sqrt(np.mean(errors**2)), np.abs(errors).mean(), r_squared(each, method)))
    return pd.DataFrame(rows, columns=["state", "method", "rmse", "mae", "r_squared"])


def by_horizon(table: pd.DataFrame) -> pd.DataFrame:
    """Each method's RMSE. One forecast that is missing makes it NaN, rather than dropping out."""
    squares = table[list(METHODS)].sub(table["observed"], axis=0).pow(2).fillna(np.inf)
    groups = pd.concat([table[["state", "horizon", "lead"]], squares], axis=1).groupby(["state", "horizon"], sort=False)
    errors = np.sqrt(groups[list(METHODS)].mean()).replace(np.inf, np.nan)
    summary = pd.concat([groups["lead"].mean(), errors, groups.size().rename("count")], axis=1).reset_index()
    order = np.lexsort((summary["horizon"], pd.factorize(summary["state"])[0]))
    return summary.iloc[order].reset_index(drop=True)


def relative_errors(table: pd.DataFrame) -> dict[str, float]:
    """The model's RMSE over each baseline's, as a geometric mean over the states."""
    errors = by_state(table.dropna(subset="model")).pivot(index="state", columns="method", values="rmse") + 1e-300
    return {method: float(np.exp(np.log(errors["model"] / errors[method]).mean())) for method in METHODS[1:]}
