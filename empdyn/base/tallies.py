"""Iterating a map whose next value is a count. Only SciPy can draw those, so all paths take each step together."""

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.model import Model
from empdyn.base.past import delays_of
from empdyn.base.signals import Signals


@np.errstate(all="ignore")
def iterate_counts(model: Model, starts: Floats, constants: Floats, before: Signals, normals: Floats) -> Floats:
    """[path, row, variable], at the quantiles `normals[path, row, variable]`. `before` is as `with_past` gives it."""
    columns, (count, width) = model.program.variables, starts.shape
    first = len(before.knots) - normals.shape[1]
    record = np.tile(np.insert(before.cubics[:, :, 0], width, before.knots, axis=1), (count, 1, 1))
    record[:, first, :width] = starts
    sources = [columns.index(lag.args[0].name) for lag in (*model.program.lags, *model.noise_program.lags)]
    back, own = np.round(delays_of(model, constants)[0]).astype(np.int64), len(model.program.lags)
    for row in range(first, len(before.knots) - 1):
        now, lagged, normal = record[:, row], record[:, row - back, sources], normals[:, row - first + 1]
        levels = model.program.evaluate_each(np.hstack([now, lagged[:, :own]]), constants)
        amplitudes = model.noise_program.evaluate_each(np.hstack([now, lagged[:, own:]]), constants)
        later = levels + np.nan_to_num(amplitudes) * normal
        for state, scatter in model.scatter.items():
            j = columns.index(state)
            later[:, j] = np.where(scatter.can_sample(levels[:, j]), levels[:, j], np.nan)
            later[:, j] = scatter.sample(later[:, j], normal[:, j])
        finite = np.abs(later + now[:, :width]).max(axis=1, keepdims=True) < 1e150
        record[:, row + 1, :width] = np.where(finite, later, np.nan)
    return record[:, first:, :width]
