"""Automatic starting values for the constants of a specified law, in any units."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice

import numpy as np

from empdyn.base.arrays import Floats, floats
from empdyn.base.expression import Node, names, walk, with_numbers
from empdyn.base.program import Program, assemble
from empdyn.discovery.library import arguments
from empdyn.discovery.magnitudes import magnitudes
from empdyn.discovery.scoring import IMPOSSIBLE, Evaluation, Optimum, minimize
from empdyn.discovery.specified import bounds_of
from empdyn.spec.analysis import Analysis

_MOST_ROWS = 400
_MOST_DRAWS = 120
_FEWEST_DRAWS = 12
_AGREEING = 5
_PHASES = 6
_MOST_FREQUENCIES = 6_000


def size_of(values: Floats) -> float:
    """The root mean square of the values that are there; 1 where that says nothing."""
    seen = values[np.isfinite(values)]
    return float(np.sqrt(np.mean(seen**2))) if seen.any() else 1.0


def limits_of(constants: Sequence[str], analysis: Analysis) -> tuple[Floats, Floats]:
    """The lowest and highest value of each constant. They are equal for one that is fixed."""
    pairs = [(analysis.fixed[name],) * 2 if name in analysis.fixed else bounds_of(name, analysis) for name in constants]
    low, high = np.array(pairs, float).reshape(-1, 2).T
    return low, high


def drawn_starts(usual: Mapping[str, float], analysis: Analysis) -> Iterator[dict[str, float]]:
    """The usual sizes, and then draws ever further from them and of either sign. The user's values stay as given."""
    random, sizes = np.random.default_rng(analysis.seed), np.array(list(usual.values()))
    low, high = limits_of(list(usual), analysis)
    given = {name: value for name, value in (analysis.start | analysis.fixed).items() if name in usual}
    for draw in count():
        values = sizes * np.exp(min(draw / 6, 2) * random.standard_normal(len(sizes)))
        values[(high <= 0) | ((random.random(len(sizes)) < min(draw / 20, 0.3)) & (low < 0))] *= -1
        with np.errstate(invalid="ignore"):
            inside = low + (high - low) * random.random(len(sizes))
        inside = np.where(np.isfinite(inside), inside, np.where(low > -np.inf, low + abs(values), high - abs(values)))
        values = np.where((values > low) & (values < high), values, inside)
        yield dict(zip(usual, values.tolist(), strict=True)) | given


def _tunings(
    laws: Mapping[str, Node], program: Program, rows: Floats, targets: Floats, values: Floats
) -> Iterator[dict[str, float]]:
    """For each sine of one variable, the frequency at which the residuals swing most. A descent would not find it."""
    residuals = np.nan_to_num(targets - program.evaluate(rows, values))
    for law, left in zip(laws.values(), residuals.T, strict=True):
        for angle in dict.fromkeys(node.args[0] for node in walk(law) if node.op in ("sin", "cos")):
            inner = assemble([angle], program.variables, program.parameters)
            if len(used := names([angle], "var")) != 1 or inner.lags:
                continue
            column = program.variables.index(used[0])
            levels = np.unique(rows[:, column])
            if len(levels) < 8:
                continue
            # Beyond half a turn between the closest levels, a frequency is an alias of a lower one.
            grid = np.arange(2, _MOST_FREQUENCIES) * math.pi / (3 * np.ptp(levels))
            grid = grid[grid <= math.pi / np.quantile(np.diff(levels), 0.1)]
            best = grid[
                np.argmax(np.abs(np.exp(1j * np.outer(grid, rows[:, column] - levels[0])) @ (left - left.mean())))
            ]

            def pace(values: Floats, inner: Program = inner, column: int = column) -> float:
                return abs(inner.linearize(rows[:1, : inner.width], values)[1][0, 0, column])

            for place, name in enumerate(program.parameters):
                with np.errstate(all="ignore"):
                    power = np.log2(pace(values * (1 + (np.arange(len(values)) == place))) / pace(values))
                if abs(abs(power) - 1) < 1e-6:
                    yield {name: float(abs(values[place]) * (best / pace(values)) ** power)}


def regressed_starts(
    laws: Mapping[str, Node], leaves: Sequence[Node], rows: Floats, targets: Floats, analysis: Analysis, keep: int = 4
) -> list[dict[str, float]]:
    """The best distinct optima of the regression of `targets` [row, law] on the laws, from many drawn starts.

    `rows` [row, leaf] hold every variable and lag that the laws use. A target may be NaN. The list is empty where no
    constants were found at which the laws are defined at every row.
    """
    thinned = np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]
    rows, targets, constants = rows[thinned], targets[thinned], names(laws.values(), "par")
    program = assemble(list(laws.values()), [leaf.name for leaf in leaves if leaf.op == "var"], constants)
    given, seen = floats(arguments(program.lags, leaves, rows)), np.isfinite(targets)
    floor = np.array([1e-16 * size_of(column) ** 2 for column in targets.T])

    def objective(values: Floats) -> Evaluation:
        fitted, slopes = program.linearize(given, values)
        errors = np.where(seen, targets - fitted, 0)
        spreads = np.sqrt(np.mean(errors**2, axis=0) + floor)
        if not np.isfinite(spreads).all():
            return IMPOSSIBLE
        block = (slopes[:, :, program.width :] / spreads[:, None])[seen], (errors / spreads)[seen]
        return Evaluation(2 * len(rows) * float(np.log(spreads).sum()), lambda: [block])

    usual = magnitudes(
        {state: with_numbers(law, analysis.fixed) for state, law in laws.items()},
        {(leaf.name or leaf.args[0].name): size_of(column) for leaf, column in zip(leaves, rows.T, strict=True)}
        | {state: 1.0 for state in laws if not any(state in names([leaf], "var") for leaf in leaves)},
        {state: size_of(column) for state, column in zip(laws, targets.T, strict=True)},
    )
    draws = drawn_starts({name: usual.get(name, 1.0) for name in constants}, analysis)
    user = analysis.start | analysis.fixed
    settled = all(name in user for name in constants)
    optima: list[Optimum] = []
    for index, start in enumerate(islice(draws, 1 if settled else _MOST_DRAWS), 1):
        optimum = minimize(objective, np.array(list(start.values())), *limits_of(constants, analysis), 60, 1e-3)
        if optimum.evaluation.deviance < math.inf:
            optima = sorted([*optima, optimum], key=lambda each: each.evaluation.deviance)
        agreeing = sum(each.evaluation.deviance < optima[0].evaluation.deviance + 0.02 for each in optima)
        if index >= _FEWEST_DRAWS and agreeing >= _AGREEING:
            break
    for tuned in _tunings(laws, program, given, targets, optima[0].values) if optima and not settled else ():
        for start in islice(draws, _PHASES):
            values = np.array(list((start | tuned | {name: start[name] for name in tuned if name in user}).values()))
            optimum = minimize(objective, values, *limits_of(constants, analysis), 60, 1e-3)
            optima = sorted([*optima, optimum], key=lambda each: each.evaluation.deviance)
    optima = [each for each in optima if each.evaluation.deviance < math.inf]
    distinct: dict[int, Floats] = {}
    # Of optima that fit alike, as a constant and its negative may, the one with the fewest minus signs is kept.
    for optimum in sorted(optima, key=lambda each: int((each.values < 0).sum())):
        distinct.setdefault(int(2 * (optimum.evaluation.deviance - optima[0].evaluation.deviance)), optimum.values)
    return [dict(zip(constants, distinct[key].tolist(), strict=True)) for key in sorted(distinct)[:keep]]
