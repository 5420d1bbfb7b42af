"""An SDE beside the data along one state: the moments of its increments, its stationary density and its potential."""

from dataclasses import replace

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats
from empdyn.base.expression import names
from empdyn.base.model import Model
from empdyn.discovery.sde.optimum import Fit

_MOST_BINS = 25
_POINTS = 401
_FINER = 8
_ESCAPING = 0.01


def moments(fit: Fit) -> pd.DataFrame:
    """The drift and the noise amplitude in bins of each state: from the data, and from the model over the same rows.

    The data's are the model's, corrected by the filter's errors in the bin. They are thereby free of the bias that
    coarse steps and measurement error give to plain means of increments.
    """
    record, model, working, rows = fit.record, fit.model, fit.working, []
    drifts, amplitudes = record.evaluated(model, working.arguments)
    for index, state in enumerate(model.states):
        if state not in record.observed or state not in model.noise_laws:
            continue
        level = working.arguments[:, index]
        marks = np.quantile(level, np.linspace(0, 1, int(np.clip(np.sqrt(len(level)) / 2, 3, _MOST_BINS)) + 1))
        # Bins of equal count would blur the tails, and bins of equal width leave them nearly empty.
        bins = np.searchsorted((0.7 * marks + 0.3 * np.linspace(marks[0], marks[-1], len(marks)))[1:-1], level)
        extended = replace(
            working, arguments=np.nan_to_num(np.column_stack([level, drifts[:, index], amplitudes[:, index] ** 2]))
        )
        drift, power = (extended.pooled((part, state), range(3), bins) for part in ("drift", "diffusion"))
        if len(drift.rows) != len(power.rows):
            continue
        amplitude = np.sqrt(power.rows[:, 2])
        columns = {
            "state": state,
            "x": drift.rows[:, 0],
            "drift": drift.rows[:, 1] + drift.corrections,
            "drift_error": drift.precisions**-0.5,
            "drift_model": drift.rows[:, 1],
            "diffusion": amplitude * np.sqrt(np.maximum(1 + power.corrections, 0)),
            "diffusion_error": amplitude * power.precisions**-0.5 / 2,
            "diffusion_model": amplitude,
        }
        rows.append(pd.DataFrame(columns)[power.precisions > min(1.0, np.median(power.precisions) / 10)])
    return pd.concat(rows, ignore_index=True) if rows else pd.DataFrame()


def _integral(values: Floats, step: float) -> Floats:
    return np.append(0.0, np.cumsum(values[1:] + values[:-1]) * step / 2)


def stationary(model: Model, observed: Floats) -> pd.DataFrame | None:
    """The stationary density p ∝ exp(∫ 2f/g²)/g² and the potential −∫ f, beside a histogram of the observations.

    None unless the law is of one state alone and holds that state near the data. The density is that of the
    measurements where these have additive errors, so that it compares with the histogram.
    """
    used = set(names([*model.laws.values(), *model.noise_laws.values()], "var"))
    if len(model.variables) > 1 or used - set(model.states) or model.by_run or model.angles or not model.noise_laws:
        return None
    observed = observed[np.isfinite(observed)]
    low, span = observed.min(), np.ptp(observed)
    # The density is normalized over a far wider range than is shown, which also tells whether the state escapes.
    grid, step = np.linspace(low - 3 * span, low + 4 * span, 7 * _FINER * _POINTS, retstep=True)
    arguments = np.column_stack([grid, np.zeros((len(grid), 1 + len(model.inputs)))])
    drift = model.program.evaluate(arguments, model.values())[:, 0]
    amplitude = model.noise_program.evaluate(arguments, model.values())[:, 0]
    middle = int(np.searchsorted(grid, np.median(observed)))
    blocked = np.flatnonzero(~(np.isfinite(drift + amplitude) & (amplitude * np.sign(amplitude[middle]) > 0)))
    first, stop = blocked[blocked <= middle].max(initial=-1) + 1, blocked[blocked >= middle].min(initial=len(grid))
    if stop - first < _POINTS or not drift.any():
        return None
    inside = slice(first, stop)
    logarithm = _integral(2 * drift[inside] / amplitude[inside] ** 2, step) - np.log(amplitude[inside] ** 2)
    # Beyond the data a fitted law may turn outwards. The density is that within the barrier which holds the data.
    outside = (grid[inside] < low, grid[inside] > low + span)
    lowest = [
        int(np.argmin(np.where(side, logarithm, np.inf))) if side.any() else end
        for side, end in zip(outside, (0, stop - first - 1), strict=True)
    ]
    held = slice(lowest[0], lowest[1] + 1)
    density, potential = np.zeros(len(grid)), np.full(len(grid), np.nan)
    density[inside][held] = np.exp(logarithm[held] - logarithm[held].max())
    for end, side, wall in zip(lowest, outside, (first > 0, stop < len(grid)), strict=True):
        at_wall = wall and (not side.any() or end in (0, stop - first - 1) or side.sum() < _POINTS)
        if not at_wall and density[inside][end] > _ESCAPING:
            return None
    density /= density.sum() * step
    errors = model.measurements.get(model.states[0])
    if errors and errors.family == "additive" and step < errors.floor < span:
        reach = int(3 * errors.floor / step)
        blur = np.exp(-0.5 * (np.arange(-reach, reach + 1) * step / errors.floor) ** 2)
        density = np.convolve(density, blur / blur.sum(), "same")
    potential[inside] = -_integral(drift[inside], step)
    shown = np.flatnonzero((grid > low - 0.1 * span) & (grid < low + 1.1 * span) & np.isfinite(potential))[::_FINER]
    heights, edges = np.histogram(observed, int(np.clip(np.sqrt(len(observed)), 5, 60)), density=True)
    columns = {
        "x": grid[shown],
        "density": density[shown],
        "potential": potential[shown] - potential[shown].min(),
        "observed": np.pad(heights, 1)[np.searchsorted(edges, grid[shown], "right")],
    }
    return pd.DataFrame(columns)
