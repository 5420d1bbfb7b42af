"""Starting values for an SDE's constants, from the changes between rows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import call, names, variable, with_numbers
from empdyn.base.model import Model, run_constant
from empdyn.discovery.library import evaluate
from empdyn.discovery.magnitudes import magnitudes
from empdyn.discovery.sde.noises import wanted
from empdyn.discovery.sde.record import Record
from empdyn.discovery.sde.working import cells_of
from empdyn.discovery.starts import drawn_starts, regressed_starts, size_of

_DRAWS = 40
_CELLS = 60

Start = tuple[dict[str, float], dict[str, float]]
"""Values for the laws' constants, and a measurement variance for each state."""


def changes_of(record: Record) -> tuple[Floats, Floats, Floats]:
    """For each step between observed rows: the arguments at its start, its length, and each state's rate over it.

    The rate of a second-order law is that of the velocity. It is NaN where a state is observed at neither end.
    """
    rows, count = record.rows, len(record.series.states)
    seen = np.isfinite(rows.values)
    kept = np.flatnonzero(seen.any(axis=1))
    first, last = kept[:-1], kept[1:]
    joined = rows.segments[last] < 0
    if record.analysis.order == 2:
        joined &= rows.segments[first] < 0
    first, last = first[joined], last[joined]
    steps = rows.times[last] - rows.times[first]
    rates = (record.levels[last, -count:] - record.levels[first, -count:]) / steps[:, None]
    return record.arguments(record.levels)[first], steps, np.where(seen[first] | seen[last], rates, np.nan)


def split_noise(record: Record, misses: Floats, steps: Floats) -> tuple[float, float]:
    """A noise amplitude and a measurement variance that would explain what a drift leaves of one state's rates."""
    order, seen = record.analysis.order, np.isfinite(misses)
    changes, step = (misses * steps)[seen], float(np.mean(steps[seen]))
    total = float(np.mean(changes**2))
    # Measurement error alone would make neighbouring changes this much alike.
    echo = -1 / 2 if order == 1 else -2 / 3
    share = min(max(float(np.mean(changes[1:] * changes[:-1])) / (total + 1e-300) / echo, 0.0), 0.97)
    if not wanted(record) or (share < 3 / math.sqrt(len(changes)) and share < 0.4):
        share = 0.02 if wanted(record) is True else 0.0
    variance = share * total / 2 if order == 1 else share * total * record.step**2 / 6
    return math.sqrt((1 - share) * total / step), variance


def with_values(model: Model, values: Mapping[str, float]) -> Model:
    """The model with these values for its laws' constants, the same in every run."""
    constants = {
        run_constant(name, run) if name in model.by_run else name: values[name]
        for name in model.parameters
        for run in (model.runs if name in model.by_run else ("",))
    }
    return replace(model, constants=constants)


def _smoothed(rows: Floats, targets: Floats, columns: list[int]) -> tuple[Floats, Floats]:
    """Each row and its target replaced by the means of its cell, so that a few rows speak for them all."""
    if len(rows) < 10 * _CELLS or not columns:
        return rows, targets
    cells = cells_of(rows[:, columns], _CELLS)
    both = np.hstack([rows, targets])
    with np.errstate(invalid="ignore"):
        means = [np.bincount(cells, np.nan_to_num(each)) / np.bincount(cells, np.isfinite(each)) for each in both.T]
    pooled = np.column_stack(means)[cells]
    return pooled[:, : rows.shape[1]], pooled[:, rows.shape[1] :]


def _regressed(record: Record, model: Model) -> Iterator[Start]:
    """The drift by regression on the rates, and the diffusion by regression on the sizes of what is left."""
    arguments, analysis = [*model.variables, model.time, *model.inputs], record.analysis
    leaves = list(map(variable, arguments))
    rows, steps, rates = changes_of(record)

    def regressed(laws: dict, targets: Floats, keep: int) -> list[dict[str, float]]:
        if not names(laws.values(), "par"):
            return [{}]
        used = list(map(arguments.index, names(laws.values(), "var")))
        return regressed_starts(laws, leaves, *_smoothed(rows, targets, used), analysis, keep)

    for drift in regressed(dict(model.laws), rates, 3):
        misses = rates - evaluate([with_numbers(law, drift) for law in model.laws.values()], leaves, rows)
        if np.isinf(misses).any() or np.isnan(misses).all(axis=0).any():
            continue
        amplitudes, variances = np.array([split_noise(record, column, steps) for column in misses.T]).T
        sizes = np.abs(misses) * np.sqrt(steps)[:, None]
        sizes *= amplitudes / (np.nanmean(sizes, axis=0) + 1e-300)
        laws = {state: call("abs", with_numbers(law, drift)) for state, law in model.noise_laws.items()}
        for noise in regressed(laws, sizes[:, list(map(model.states.index, laws))], 1):
            yield drift | noise, dict(zip(model.states, variances.tolist(), strict=True))


def _drawn(record: Record, model: Model) -> Iterator[Start]:
    """The user's values, and draws around the sizes that the other constants are likely to have."""
    hidden = set(model.states) - set(record.observed)
    columns = zip([*model.variables, model.time, *model.inputs], record.arguments(record.levels).T, strict=True)
    sizes = {name: size_of(column) for name, column in columns if name not in hidden}
    scales = record.rows.scales[-len(model.states) :]
    spreads = np.sqrt(record.rows.doubts.max(axis=0))[-len(model.states) :]
    # Where a state diffuses, it forgets its past in the time that it takes to cross its range.
    pace = (
        float(np.max(np.minimum(scales / (spreads + 1e-300), 1.0)[[s not in hidden for s in model.states]]))
        / record.step
    )
    rates = {
        state: pace * (1.0 if state in hidden else spread) for state, spread in zip(model.states, spreads, strict=True)
    }
    usual = magnitudes({s: with_numbers(law, record.analysis.fixed) for s, law in model.laws.items()}, sizes, rates)
    sizes |= {state: usual.get(state, 1.0) for state in hidden}
    amplitudes = dict(zip(model.states, 0.5 * scales / math.sqrt(record.step), strict=True))
    usual = magnitudes(model.noise_laws, sizes, amplitudes) | usual
    variances = {s: 0.1 * record.rows.scales[i] ** 2 for i, s in enumerate(model.states) if s not in hidden}
    draws = drawn_starts({name: usual.get(name, 1.0) for name in model.parameters}, record.analysis)
    return ((values, variances) for values in islice(draws, _DRAWS))


def starts_for(record: Record, model: Model) -> list[Start]:
    """Several starts, none of which owes anything to the model's own constants."""
    whole = len(record.observed) == len(model.states)
    regressed = list(_regressed(record, model)) if whole else []
    enough = regressed and model.order == 1 and len(model.noise_laws) == len(model.states)
    given = all(name in record.analysis.start | record.analysis.fixed for name in model.parameters)
    return [*islice(_drawn(record, model), 1 if given else 0 if enough else _DRAWS), *regressed]
