"""A fitted law's point forecasts of rows that it has not seen."""

from dataclasses import replace

import numpy as np

from empdyn.base.arrays import Bools, Floats, Ints
from empdyn.base.expression import call, map_leaves, variable
from empdyn.errors import FitError
from empdyn.validate.record import Record, measured
from empdyn.validate.refitting import attempt

_PATHS = 100
_WILD = 100.0


def mean_path(record: Record, run: int, origin: int, rows: Ints, start: Floats | None, seed: list[int]) -> Floats:
    """The forecast that has the least squared error: the mean of the paths from row `origin`."""
    model, times = record.model, record.series.times[np.append(origin, rows)]
    starts = np.atleast_2d(record.states[origin] if start is None else start)
    if model.noise_laws or model.scatter:
        starts = np.repeat(starts, _PATHS, axis=0)
    elif model.kind == "map":
        # Chaos forgets a start that is a little uncertain, and one path alone would then be a bad guess.
        normals = np.random.default_rng(seed).standard_normal((_PATHS // 2, starts.shape[1]))
        starts = measured(model, np.repeat(starts, _PATHS, axis=0), np.vstack([normals, -normals]))
    paths = record.follow(run, origin, times, starts, noise=True, seed=seed, threads=1)
    if np.mean(paths.status != 0) > 0.25:
        raise FitError(f"Its forecast ends early. {record.outcome(paths, times)[2]}")
    return paths.values[paths.status == 0, 1:].mean(axis=0)


def opening_path(record: Record, train: Bools, run: int, rows: Ints, seed: list[int]) -> Floats:
    """The forecast of a run's first rows, which nothing comes before.

    An ODE is run backwards from the training rows. Where that cannot be done, as with noise, delays or strong
    damping, the law starts from the training mean.
    """
    whole, known = record.series.rows(run), record.states[train]
    later, mean = whole.start + np.flatnonzero(train[whole]), known.mean(axis=0)
    if record.model.kind == "ode" and later.size and not record.reach(run):
        path, _ = attempt(_backwards, record, later[0], rows)
        if path is not None and (np.abs(path) <= _WILD * np.abs(known).max(axis=0)).all():
            return path
    return np.vstack([mean, mean_path(record, run, rows[0], rows[1:], mean, seed)])


def _backwards(record: Record, origin: int, rows: Ints) -> Floats:
    """An ODE's path to earlier rows: that of its mirror image in time."""
    model, series, mirrored = record.model, record.series, np.arange(origin, rows[0] - 1, -1)
    odd = {model.time, *model.variables[len(model.states) :]}
    laws = {
        state: map_leaves(
            law, lambda leaf: call("neg", variable(leaf.name)) if leaf.op == "var" and leaf.name in odd else leaf
        )
        for state, law in model.laws.items()
    }
    laws = {state: call("neg", law) if model.order == 1 else law for state, law in laws.items()}
    stretch = series.take(np.isin(np.arange(len(series)), mirrored))
    stretch = replace(stretch, times=-stretch.times[::-1], input_values=stretch.input_values[::-1])
    start = record.states[origin] * np.where(np.arange(len(model.variables)) < len(model.states), 1, -1)
    mirror = Record(replace(model, laws=laws, noise_laws={}), stretch, record.states[mirrored])
    return mean_path(mirror, 0, 0, np.arange(1, len(mirrored)), start, [0])[::-1][: len(rows)]
