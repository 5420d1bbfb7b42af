"""One fold of a cross-validation: a fresh fit to its training rows, and forecasts of its test rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from empdyn.base.arrays import Floats, Ints
from empdyn.base.expression import call, map_leaves, variable
from empdyn.base.folds import Fold
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.errors import FitError
from empdyn.validate.baselines import autoregression, persistence
from empdyn.validate.record import Record, filled, record_of
from empdyn.validate.refitting import attempt

METHODS = ("model", "persistence", "autoregression")
_PATHS = 100
_RESTARTS = 20
_LONGEST_RESTART = 50


@dataclass(frozen=True, eq=False)
class Trial:
    """What a fold gave. If it failed, `message` says why, and only the baselines have forecasts."""

    model: Model | None
    message: str
    predictions: pd.DataFrame
    restarted: pd.DataFrame


def run_fold(series: Series, fold: Fold, rolling: bool, fit: Callable[[Series], Result], seed: list[int]) -> Trial:
    """The fit and every forecast in `predictions` are made from a series in which only training rows have states."""
    hidden = ~fold.train
    rates = {state: np.where(hidden, np.nan, column) for state, column in series.rates.items()}
    known = replace(series, values=np.where(hidden[:, None], np.nan, series.values), rates=rates, findings=())
    fitted, message = attempt(lambda: fit(known.take(fold.train) if rolling else known))
    mean = np.nan_to_num(pd.DataFrame(known.values).mean().to_numpy())
    linear, record = autoregression(known, fold.train, mean), None
    if fitted is not None:
        states = np.full((len(series), len(fitted.model.variables)), np.nan)
        states[fold.train if rolling else slice(None)] = record_of(fitted).states
        record = Record(fitted.model, known, filled(states, series))

    def table(source: Series, run: int, since: int, origin: int, rows: Ints, ahead: Floats | None) -> pd.DataFrame:
        whole, count = slice(*series.edges[run : run + 2]), len(series.states)
        cells = {
            "observed": series.values[rows],
            "mean": mean,
            "model": np.nan if ahead is None else ahead[:, :count],
            "persistence": persistence(source.values[since : origin + 1], mean),
            "autoregression": linear.predict(source, slice(since, origin + 1), whole, series.times[rows]),
        }
        start = series.times[origin] if origin >= whole.start else series.times[whole.start] - series.typical_step
        labels = {"time": series.times[rows], "horizon": rows - origin, "lead": series.times[rows] - start}
        return pd.DataFrame(
            {"run": series.runs[run]}
            | {name: np.repeat(column, count) for name, column in labels.items()}
            | {"state": np.tile(np.array(series.states, object), len(rows))}
            | {name: np.broadcast_to(each, (len(rows), count)).ravel() for name, each in cells.items()}
        )

    predictions, restarted, runs = [], [], np.unique(series.run_of_row[fold.test])
    for run in runs:
        first, stop = series.edges[run : run + 2]
        rows = first + np.flatnonzero(fold.test[first:stop])
        earlier = first + np.flatnonzero(fold.train[first : rows[0]])
        since, origin = (earlier[0], earlier[-1]) if earlier.size else (first, first - 1)
        ahead = None
        if fitted is not None and record is not None and not message:
            ahead, message = attempt(lambda: _predicted(fitted, record, fold, run, origin, rows, rolling, seed))  # noqa: B023
        predictions.append(table(known, run, since, origin, rows, ahead))
        if record is not None and ahead is not None and _restartable(record.model, series):
            seen = Record(
                record.model, series, filled(series.values[: rows[-1]], series.take(np.arange(len(series)) < rows[-1]))
            )
            complete = rows[:-1][np.isfinite(series.values[rows[:-1]]).all(axis=1)]
            for row in complete[:: max(-(-len(complete) * len(runs) // _RESTARTS), 1)]:
                later = np.arange(row + 1, min(row + _LONGEST_RESTART, rows[-1]) + 1)
                mean_path = attempt(lambda: _mean_path(seen, run, row, later, None, [*seed, row]))[0]  # noqa: B023
                restarted.append(table(series, run, since, row, later, mean_path))
    frames = [pd.concat(each or [predictions[0][:0]], ignore_index=True) for each in (predictions, restarted)]
    if message:
        frames = [frames[0].assign(model=np.nan), frames[1][:0]]
    return Trial(fitted.model if fitted else None, message, *(frame.dropna(subset="observed") for frame in frames))


def _restartable(model: Model, series: Series) -> bool:
    """Whether a row of data is a state from which the law's forecasts soon fade, so that many origins tell more."""
    return model.kind != "ode" and model.variables == series.states


def _predicted(
    fitted: Result, record: Record, fold: Fold, run: int, origin: int, rows: Ints, rolling: bool, seed: list[int]
) -> Floats:
    series, whole = record.series, record.rows(run)
    if fitted.estimator == "trajectory" and not rolling and np.isfinite(fitted.fitted[rows]).all():
        return fitted.fitted[rows]
    if origin >= whole.start:
        return _mean_path(
            record, run, origin, rows, fitted.final_state.get(series.runs[run]) if rolling else None, seed
        )
    later = whole.start + np.flatnonzero(fold.train[whole])
    if record.model.kind == "ode" and later.size and not record.reach(run):
        return _backwards(record, run, later[0], rows)
    # Nothing comes before the first block, and a random law cannot be run backwards, so it starts from the mean.
    start = record.states[fold.train].mean(axis=0)
    return np.vstack([start, _mean_path(record, run, rows[0], rows[1:], start, seed)])


def _mean_path(record: Record, run: int, origin: int, rows: Ints, start: Floats | None, seed: list[int]) -> Floats:
    """The forecast that has the least squared error: the mean of the paths."""
    model, times = record.model, record.series.times[np.append(origin, rows)]
    starts = np.tile(record.states[origin] if start is None else start, (1, 1))
    if model.noise_laws or model.scatter:
        starts = np.repeat(starts, _PATHS, axis=0)
    paths = record.follow(run, origin, times, starts, noise=True, seed=seed, tolerance=1e-7, threads=1)
    if np.mean(paths.status != 0) > 0.25:
        raise FitError(f"Its forecast ends early. {record.outcome(paths, times)[2]}")
    return paths.values[paths.status == 0, 1:].mean(axis=0)


def _backwards(record: Record, run: int, origin: int, rows: Ints) -> Floats:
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
    return _mean_path(mirror, 0, 0, np.arange(1, len(mirrored)), start, [0])[::-1][: len(rows)]
