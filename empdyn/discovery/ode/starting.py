"""Automatic starts for a law of known form."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from empdyn.base.expression import names, variable, walk, with_numbers
from empdyn.base.model import Model
from empdyn.base.past import delays_of
from empdyn.discovery.magnitudes import magnitudes
from empdyn.discovery.ode import misfit
from empdyn.discovery.ode.attempts import DELAY_ROOM, Attempt, Start, constants_for, delays_in, standing, tried
from empdyn.discovery.ode.quadrature import Quadrature, smoothed_rate
from empdyn.discovery.ode.record import Record
from empdyn.discovery.starts import drawn_starts, limits_of, regressed_starts, size_of
from empdyn.spec.analysis import Analysis

_MOST_DRAWS, _FEWEST_DRAWS, _AGREEING = 150, 20, 4
_LONG_DELAY_PRICE = 8.0


def best_attempt(form: Model, record: Record, analysis: Analysis, start: Start | None) -> Attempt | None:
    """The fit from `start`, and where there is none or it fails, the best from automatic starts."""
    best = tried(form, record, analysis, start) if start else None
    if best is None or standing(best) == math.inf:
        # Delays are compared on the same rows: those that have their past in the record at the longest of them.
        delays = [DELAY_ROOM * value for each in _delay_starts(form, record, analysis) for value in each.values()]
        longest = max([0.0, *delays, *(node.value for node in delays_in(form))])
        best = min(_from_scratch(form, replace(record, longest_delay=longest), analysis), key=partial(_rank, form))
    keys = constants_for(form, len(record.series.runs), {}, analysis)[0]
    for _ in range(3 if any(node.name for node in delays_in(form)) else 0):
        best = tried(
            form, record, analysis, {**(start or {}), **dict(zip(keys, best[1].constants.values, strict=True))}
        )
    return best if standing(best) < math.inf else None


def _rank(form: Model, found: Attempt) -> float:
    """On a cycle, a delay and one a whole period longer fit alike, so the longer has to be clearly better."""
    constants = found[1].constants
    delays = delays_of(form, constants.values[constants.places[0]])
    return standing(found) + _LONG_DELAY_PRICE * float(np.log(delays[delays > 0]).sum())


def _from_scratch(form: Model, record: Record, analysis: Analysis) -> list[Attempt]:
    """Fits from the regression on the smoother's rates, and then from drawn starts until several agree."""
    found = []
    if not np.isnan(record.path).any():
        found = [tried(form, record, analysis, start) for start in _regressed(form, record, analysis)]
        leader = min(found, key=standing, default=None)
        if (
            leader
            and leader[1].deviance < math.inf
            and not misfit.misfitting(leader[0], leader[0].residuals(leader[1].shot.levels))
        ):
            return found
    affordable = max(min(_MOST_DRAWS, 60_000 // len(record.series)), 3)
    for count, start in enumerate(islice(_drawn(form, record, analysis), affordable), 1):
        found = sorted([*found, tried(form, record, analysis, start)], key=partial(_rank, form))[:_AGREEING]
        agree = len(found) == _AGREEING and _rank(form, found[-1]) - _rank(form, found[0]) < 1
        if agree and count >= _FEWEST_DRAWS:
            break
    return found


def _delay_starts(form: Model, record: Record, analysis: Analysis) -> list[dict[str, float]]:
    """Values to try for the delays that are unknown. One empty choice where there are none."""
    given = analysis.start | analysis.fixed
    unknown = list(dict.fromkeys(node.name for node in delays_in(form) if node.name))
    if all(name in given for name in unknown):
        return [{name: given[name] for name in unknown}]
    low, high = limits_of(unknown, analysis)
    shortest, longest = delay_range(record)
    high = np.where(high < np.inf, high, np.maximum(longest, 2 * low))
    grid = np.geomspace(np.where(low > 0, low, np.minimum(shortest, high / 2)), high, 26)[1:-1]
    return [{name: given.get(name, value) for name, value in zip(unknown, row.tolist(), strict=True)} for row in grid]


def delay_range(record: Record) -> tuple[float, float]:
    """Up to a quarter of the longest run. Within the smoother's span, the past would give away the present."""
    series = record.series
    longest = max(float(np.ptp(series.times[part])) for part in series.slices()) / 4
    return min(max(1.5 * record.guide.span, 1) * series.typical_step, longest / 2), longest


def _regressed(form: Model, record: Record, analysis: Analysis) -> list[Start]:
    grid, starts = Quadrature(record), []
    rates = np.hstack([record.guide.rates, record.guide.accelerations][: record.order])
    points = grid.between(record.path, rates)
    targets = np.column_stack([smoothed_rate(grid, column)[0] for column in range(len(form.states))])
    for delays in _delay_starts(form, record, analysis):
        laws = {state: with_numbers(law, delays) for state, law in form.laws.items()}
        leaves = [variable(name) for name in (*form.variables, form.time, *form.inputs)]
        leaves += dict.fromkeys(node for law in laws.values() for node in walk(law) if node.op == "lag")
        if not names(laws.values(), "par"):
            starts.append(delays)
            continue
        found = regressed_starts(laws, leaves, grid.table(leaves, points), targets, analysis, keep=1 if delays else 4)
        starts += [each | delays for each in found]
    return list(starts)


def _drawn(form: Model, record: Record, analysis: Analysis) -> Iterator[Start]:
    series, guide = record.series, record.guide
    rates = guide.accelerations if record.order == 2 else guide.rates
    sizes = {
        name: size_of(column)
        for name, column in zip(form.variables, record.path.T, strict=True)
        if np.isfinite(column).all()
    }
    seen = [state for state in form.states if state in sizes]
    targets = {state: size_of(rates[:, form.states.index(state)]) for state in seen}
    pace = float(np.mean([targets[state] / sizes[state] for state in seen]))
    sizes |= {
        name: abs(value)
        for name, value in (analysis.start | analysis.initial).items()
        if value and name in form.states and name not in sizes
    }
    targets = {state: targets.get(state, pace * sizes.get(state, 1.0)) for state in form.states}
    sizes |= {form.time: size_of(series.times)} | dict(
        zip(series.inputs, map(size_of, series.input_values.T), strict=True)
    )
    usual = magnitudes({state: with_numbers(law, analysis.fixed) for state, law in form.laws.items()}, sizes, targets)
    hidden = {state: usual.get(state, sizes.get(state, 1.0)) for state in form.states if state not in seen}
    delays = _delay_starts(form, record, analysis)
    draws = drawn_starts({name: usual.get(name, 1.0) for name in form.parameters} | hidden, analysis)
    for count, draw in enumerate(draws):
        yield draw | delays[(7 * count) % len(delays)]
