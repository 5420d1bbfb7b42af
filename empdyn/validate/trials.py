"""One fold of a cross-validation: a fresh fit to its training rows, and forecasts of its test rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from empdyn.base.arrays import Bools, Floats, Ints
from empdyn.base.folds import Fold
from empdyn.base.model import Model
from empdyn.base.result import Result
from empdyn.base.series import Series
from empdyn.validate.baselines import Autoregression, autoregression, persistence, stretches_of
from empdyn.validate.prediction import mean_path, opening_path
from empdyn.validate.record import Record, filled, record_of
from empdyn.validate.refitting import attempt

METHODS = ("model", "persistence", "autoregression")
_RESTARTS = 20
_LONGEST_RESTART = 50


@dataclass(frozen=True, eq=False)
class Trial:
    """What a fold gave. If it failed, `message` says why, and only the baselines have forecasts."""

    model: Model | None
    message: str
    predictions: pd.DataFrame
    restarted: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Window:
    """The rows of one run to forecast, from its rows `since` to `origin`. There may be none of those."""

    run: int
    since: int
    origin: int
    rows: Ints


def run_fold(
    result: Result, series: Series, fold: Fold, rolling: bool, fit: Callable[[Series], Result], seed: list[int]
) -> Trial:
    """The fit and every forecast in `predictions` are made from a series in which only training rows have states."""
    rates = {state: np.where(fold.train, column, np.nan) for state, column in series.rates.items()}
    known = replace(series, values=np.where(fold.train[:, None], series.values, np.nan), rates=rates, findings=())
    # A trajectory is best not followed through a long hole, unless a run's constants or its start must stay one.
    apart = result.estimator == "trajectory" and not (result.model.by_run or result.analysis.initial)
    training = known.take(fold.train) if rolling else _in_stretches(known, fold.train) if apart else known
    fitted, message = attempt(fit, training)
    linear = autoregression(known, fold.train, np.nan_to_num(pd.DataFrame(known.values).mean().to_numpy()))
    windows, aheads, restarted = list(_windows(series, fold)), None, []
    if fitted is not None:
        aheads, message = attempt(_forecasts, fitted, known, fold.train, rolling, windows, seed)
        if aheads is not None and _restartable(fitted.model, known):
            restarted = list(_restarts(fitted.model, series, linear, windows, seed))
    tables = [_table(series, known, linear, each, aheads[n] if aheads else None) for n, each in enumerate(windows)]
    frames = (pd.concat(each or [tables[0][:0]], ignore_index=True) for each in (tables, restarted))
    return Trial(fitted.model if fitted else None, message, *(frame.dropna(subset="observed") for frame in frames))


def _in_stretches(series: Series, train: Bools) -> Series:
    """The training rows, with each unbroken stretch as a run of its own."""
    edges = np.cumsum([0, *map(len, stretches_of(series, train))])
    return replace(series.take(train), edges=edges, runs=tuple(map(str, range(len(edges) - 1))))


def _windows(series: Series, fold: Fold) -> Iterator[_Window]:
    for run, whole in enumerate(series.slices()):
        if (rows := whole.start + np.flatnonzero(fold.test[whole])).size:
            earlier = whole.start + np.flatnonzero(fold.train[whole.start : rows[0]])
            since, origin = (earlier[0], earlier[-1]) if earlier.size else (whole.start, whole.start - 1)
            yield _Window(run, since, origin, rows)


def _forecasts(
    fitted: Result, known: Series, train: Bools, rolling: bool, windows: list[_Window], seed: list[int]
) -> list[Floats]:
    with_holes = len(fitted.series) == len(known)
    if with_holes and fitted.estimator == "trajectory":
        return [fitted.fitted[each.rows] for each in windows]
    states = np.full((len(known), len(fitted.model.variables)), np.nan)
    states[slice(None) if with_holes else train] = record_of(fitted).states
    record, ends = Record(fitted.model, known, filled(states, known)), fitted.final_state if rolling else {}
    return [
        mean_path(record, each.run, each.origin, each.rows, ends.get(known.runs[each.run]), [*seed, each.run])
        if each.origin >= each.since
        else opening_path(record, train, each.run, each.rows, [*seed, each.run])
        for each in windows
    ]


def _restartable(model: Model, known: Series) -> bool:
    """Whether the law is random, and one row of data tells its state well enough to start from."""
    if model.kind == "ode" or model.variables != known.states:
        return False
    changes = pd.DataFrame(known.values, columns=known.states).diff().std()
    return not any(noise > 0.3 * changes[state] for state, noise in model.observation_noise.items())


def _restarts(
    model: Model, series: Series, linear: Autoregression, windows: list[_Window], seed: list[int]
) -> Iterator[pd.DataFrame]:
    """A random law's forecasts soon fade, so short ones from many rows of the windows tell more than one."""
    record = Record(model, series, filled(series.values, series))
    complete = np.isfinite(series.values.sum(axis=1))
    origins = [(each, row) for each in windows for row in each.rows[:-1][complete[each.rows[:-1]]]]
    for each, row in origins[:: max(-(-len(origins) // _RESTARTS), 1)]:
        later = np.arange(row + 1, min(row + _LONGEST_RESTART, each.rows[-1]) + 1)
        path, _ = attempt(mean_path, record, each.run, row, later, None, [*seed, row])
        yield _table(series, series, linear, replace(each, origin=row, rows=later), path)


def _table(
    series: Series, known: Series, linear: Autoregression, window: _Window, ahead: Floats | None
) -> pd.DataFrame:
    """A row for each cell of the window: what was observed, and each method's forecast of it from `known`."""
    rows, count, before = window.rows, len(series.states), slice(window.since, window.origin + 1)
    times, whole = series.times[rows], series.rows(window.run)
    cells = {
        "observed": series.values[rows],
        "mean": linear.mean,
        "model": np.array(np.nan) if ahead is None else ahead[:, :count],
        "persistence": persistence(known.values[before], linear.mean),
        "autoregression": linear.predict(known, before, whole, times),
    }
    start = series.times[window.origin] if window.origin >= window.since else times[0] - linear.step
    labels = {"time": times, "horizon": rows - window.origin, "lead": times - start}
    return pd.DataFrame(
        {"run": series.runs[window.run]}
        | {name: np.repeat(column, count) for name, column in labels.items()}
        | {"state": np.tile(np.array(series.states, object), len(rows))}
        | {name: np.broadcast_to(each, (len(rows), count)).ravel() for name, each in cells.items()}
    )
