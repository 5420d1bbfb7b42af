"""Bands of an ensemble, for the states and for new measurements of them."""

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.ensemble import Paths
from empdyn.base.integrator import DIVERGED
from empdyn.base.model import Model
from empdyn.validate.record import measured


def bands_of(model: Model, paths: Paths, times: Floats, errors: Floats, level: float, seed: list[int]) -> pd.DataFrame:
    """A row for each state and time. `errors[path, row]` scales the measurement noise.

    A path that has diverged counts as beyond every other, so a limit that it would set is NaN, not too narrow.
    """
    count = len(model.states)
    values, gone = paths.values[:, :, :count], np.isnan(paths.values[:, :, :count])
    last = values[np.arange(len(values)), np.maximum((~gone[:, :, 0]).sum(axis=1) - 1, 0)]
    beyond = np.where(last >= values[:, 0], np.inf, -np.inf)[:, None]
    values = np.where(gone & (paths.status == DIVERGED)[:, None, None], beyond, values)
    normals = np.random.default_rng(seed).standard_normal(values.shape) * errors[:, :, None]
    ends = [(1 - level) / 2, (1 + level) / 2]
    columns = [*_quantiles(values, [0.5, *ends]), *_quantiles(measured(model, values, normals), ends)]
    names = ["median", "lower", "upper", "predicted_lower", "predicted_upper"]
    labels = {"time": np.tile(times, count), "state": np.repeat(np.array(model.states, object), len(times))}
    return pd.DataFrame(labels | {name: column.T.ravel() for name, column in zip(names, columns, strict=True)})


@np.errstate(invalid="ignore")
def _quantiles(values: Floats, shares: list[float]) -> list[Floats]:
    """Over the first axis, placed so that a further draw falls below with just that chance."""
    ordered, known = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0, keepdims=True)
    quantiles = []
    for share in shares:
        place = np.clip(share * (known + 1) - 1, 0, np.maximum(known - 1, 0))
        low, high = (np.take_along_axis(ordered, each(place).astype(int), axis=0) for each in (np.floor, np.ceil))
        quantile = low + (place % 1) * (high - low)
        quantiles.append(np.where(np.isfinite(quantile) & (2 * known >= len(values)), quantile, np.nan)[0])
    return quantiles
