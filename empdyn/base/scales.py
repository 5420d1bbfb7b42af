"""The natural sizes of a model's variables and time, from which a simulation takes its tolerances and steps."""

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.model import Model


def absolute_tolerance(model: Model, starts: Floats, tolerance: float) -> Floats:
    """The error allowed in each variable where it is near zero, from its magnitude in the data or at the start."""
    seen = [max(map(abs, model.ranges.get(name, (0.0,)))) for name in model.variables]
    sizes = np.fmax(seen, np.abs(np.atleast_2d(starts)).max(axis=0))
    return 1e-3 * tolerance * np.where(sizes > 0, sizes, 1.0)


def longest_step(model: Model, start: Floats, constants: Floats, times: Floats, share: float) -> float:
    """A share of the time scale on which the drift or the noise changes, where the path is likely to be."""
    span, count = float(times[-1] - times[0]), len(start)
    around = {name: (x - (abs(x) or 1), x + (abs(x) or 1)) for name, x in zip(model.variables, start, strict=True)}
    box = {**around, **model.ranges, model.time: (times[0], times[-1])}
    rates = [0.0]
    for program in (model.program, model.noise_program):
        names = [*program.variables, *(lag.args[0].name for lag in program.lags)]
        low, high = np.array([box.get(name, (-1.0, 1.0)) for name in names]).T
        values, slopes = program.linearize(
            low + (high - low) * np.random.default_rng(0).random((32, len(low))), constants
        )
        values, slopes = np.nan_to_num(values, posinf=0, neginf=0), np.nan_to_num(slopes, posinf=0, neginf=0)
        if program is model.program:
            local = np.abs(np.linalg.eigvals(slopes[:, :, :count])).max(axis=1)
        else:
            local = (np.diagonal(slopes, axis1=1, axis2=2) ** 2).max(axis=1)
        in_time = np.abs(slopes[:, :, count]).mean(axis=0) / np.maximum(np.abs(values).mean(axis=0), 1e-300)
        rates += [float(np.sort(local)[24]), float(in_time.max())]
    return min(share / max(rates), span) if max(rates) > 0 else span
