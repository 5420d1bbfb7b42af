"""The choice among normal, Student's t and skew-normal residuals."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, stats

from empdyn.base.arrays import Floats

_FAMILIES = {"normal": stats.norm, "t": stats.t, "skew-normal": stats.skewnorm}
_MOST_ROWS = 10_000


def compare_distributions(residuals: Floats) -> pd.DataFrame:
    """Fit each family by maximum likelihood, lowest AIC first. `shape` is t's degrees of freedom, or the skewness α.

    A long record is fitted at evenly spaced quantiles and scored on every row.
    """
    sample = residuals
    if len(residuals) > _MOST_ROWS:
        sample = np.sort(residuals)[((np.arange(_MOST_ROWS) + 0.5) * len(residuals) / _MOST_ROWS).astype(int)]
    centre, spread = residuals.mean(), residuals.std()
    unit = (sample - centre) / spread
    side = 1.0 if np.mean(unit**3) > 0 else -1.0
    fits = {
        "normal": (np.nan, 0.0, 1.0),
        "t": _maximize(stats.t, unit, (6.0, 0.0, 0.8), (0.5, 200.0)),
        "skew-normal": _maximize(stats.skewnorm, unit, (2 * side, -side, 1.4), (-50.0, 50.0), _skew_penalty),
    }
    rows = {}
    for name, (shape, location, scale) in fits.items():
        row = {"location": centre + spread * location, "scale": spread * scale, "shape": shape}
        likelihood = float(frozen(name, row).logpdf(residuals).sum())
        rows[name] = {"log_likelihood": likelihood, "aic": 2 * (2 if name == "normal" else 3) - 2 * likelihood, **row}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("distribution").sort_values("aic")


def frozen(name: str, row: Any) -> Any:
    """The SciPy distribution of one row of `compare_distributions`."""
    shapes = () if name == "normal" else (row["shape"],)
    return _FAMILIES[name](*shapes, loc=row["location"], scale=row["scale"])


def _skew_penalty(shape: float) -> float:
    """From Azzalini and Arellano-Valle (2013). The likeliest skewness of a few rows is often infinite."""
    return 0.876 * math.log1p(0.856 * shape**2)


def _maximize(
    family: Any,
    sample: Floats,
    start: tuple[float, ...],
    shapes: tuple[float, float],
    penalty: Callable[[float], float] = lambda shape: 0.0,
) -> tuple[float, ...]:
    def loss(values: Floats) -> float:
        return penalty(values[0]) / len(sample) - family.logpdf(sample, *values).mean()

    # SciPy's own `fit` has no bounds, and wanders for long when the data are nearly normal.
    return tuple(optimize.minimize(loss, start, bounds=[shapes, (None, None), (1e-6, None)]).x)
