"""Cheap polynomial regressions that say which lags a map may need, and whether a map is worth searching for."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, variable
from empdyn.base.series import Series
from empdyn.discovery.patterns import SLIGHT
from empdyn.discovery.regression.families import PRECISION
from empdyn.discovery.regression.lattice import Lattice, depth_of, lagged, lattice_of, source_of, step_of
from empdyn.discovery.regression.table import Table, stretches
from empdyn.spec.analysis import Analysis

_FEWEST_STEPS = 5
_USUAL_MOST_LAG = 12
_MOST_ROWS = 5_000
_MOST_TERMS = 20
_MOST_LAGS = 8
_PLENTY = 60


class Screen(NamedTuple):
    """How well a polynomial in the current and earlier rows predicts the next row."""

    score: float
    """The deviance, in the data's units, of every observed cell but each run's first, and log(n) for each constant."""
    null_score: float
    """The same for white noise or a random walk, whichever suits each state."""
    lags: int
    linear: bool
    reverses: bool
    """Whether the step turns the state space over in places, as no flow can."""
    explained: float
    """The share of the variance that is predicted, averaged over the states."""


class _Sketch(NamedTuple):
    """A polynomial in standardized leaves or their logarithms."""

    score: float
    monomials: list[tuple[int, ...]]
    coefficients: Floats
    columns: Floats
    explained: float

    def slope(self, leaf: int) -> Floats:
        """The derivative by one leaf at each row, up to positive factors of the row and of the leaf."""
        slope = np.zeros(len(self.columns))
        for monomial, coefficient in zip(self.monomials, self.coefficients, strict=True):
            for place in (place for place, member in enumerate(monomial) if member == leaf):
                slope += coefficient * self.columns[:, [*monomial[:place], *monomial[place + 1 :]]].prod(axis=1)
        return slope


def most_lag(lattice: Lattice, analysis: Analysis) -> int:
    """The user's limit or ours, cut to what leaves enough of the steps to fit."""
    steps = [int((lattice.history > depth).sum()) for depth in range((analysis.max_lag or _USUAL_MOST_LAG) + 1)]
    needed = 0.2 * steps[0] if analysis.max_lag else np.clip(_PLENTY, 0.2 * steps[0], 0.75 * steps[0])
    return 0 if analysis.max_lag == 0 else max(sum(count >= max(needed, 2 * _FEWEST_STEPS) for count in steps) - 1, 0)


def _leaves(lattice: Lattice, depth: int) -> list[Node]:
    return [lagged(name, lag) for lag in range(depth + 1) for name in (*lattice.states, *lattice.series.inputs)]


def _monomials(leaves: Sequence[Node], own: int) -> Iterator[tuple[int, ...]]:
    current = [i for i, leaf in enumerate(leaves) if leaf.op == "var"]
    for degree in (1, 2, 3) if len(current) <= 5 else (1, 2) if len(current) <= 15 else (1,):
        yield from combinations_with_replacement(current, degree)
    yield from ((own,) * degree for degree in (4, 5))
    for i in range(len(current), len(leaves)):
        yield from [(i,), (i, i), (i, i, i), (own, i)] if len(current) <= 5 else [(i,)]


def _sketches(table: Table, state: str) -> Iterator[_Sketch]:
    """Forward selection of monomials, for the target and, where it is positive, for its logarithm."""
    own, count, roots = table.leaves.index(variable(state)), len(table), np.sqrt(table.weights)
    monomials = list(_monomials(table.leaves, own))
    lag_price = 2 + 3 * math.log(sum(leaf.op == "var" for leaf in table.leaves))
    prices = np.array(
        [math.log(count) + 2 * len(each) + lag_price * (table.leaves[each[-1]].op == "lag") for each in monomials]
    )
    prices[monomials.index((own,))] = math.log(count)
    positive = table.rows.min(axis=0) > 0
    for logarithmic in (False, True) if table.target.min() > 0 and positive[own] else (False,):
        target = np.log(table.target) if logarithmic else table.target
        columns = (table.rows - table.rows.mean(axis=0)) / (table.rows.std(axis=0) + 1e-300)
        if logarithmic:
            # Growth is often log x plus a polynomial in x itself, so only the state's first power is transformed.
            columns = np.column_stack([columns, np.log(table.rows[:, own])])
        listed = [(len(table.leaves),) if logarithmic else (own,), *monomials]
        design = np.column_stack([columns[:, each].prod(axis=1) for each in listed] + [target])
        design = (design - np.average(design, axis=0, weights=table.weights)) * roots[:, None]
        gram = design.T @ design
        floor = count * (PRECISION if logarithmic else table.floor) ** 2 + 1e-12 * gram[-1, -1]
        chosen, squares = _forward(gram, np.append(math.log(count), prices), count, floor)
        coefficients = np.linalg.solve(gram[np.ix_(chosen, chosen)], gram[chosen, -1])
        deviance = count * (math.log(2 * math.pi * squares / count) + 1) - 2 * np.log(roots).sum()
        deviance += 2 * target.sum() + 2 if logarithmic else 0
        score = deviance + math.log(count) * (len(chosen) + 2)
        yield _Sketch(score, [listed[i] for i in chosen], coefficients, columns, 1 - squares / (gram[-1, -1] + floor))


def _best_sketch(table: Table, state: str) -> _Sketch:
    return min(_sketches(table, state), key=lambda each: each.score)


def _forward(gram: Floats, prices: Floats, count: int, floor: float) -> tuple[list[int], float]:
    """Add columns while they pay their price, looking one past a column that does not. The target is the last."""
    left, chosen, spent = gram.copy(), list[int](), 0.0
    best = count * math.log(left[-1, -1] + floor), 0, left[-1, -1] + floor
    while len(chosen) < min(_MOST_TERMS, count // 4, best[1] + 2):
        sizes = np.diag(left)[:-1]
        usable = sizes > 1e-9 * np.diag(gram)[:-1]
        if not usable.any():
            break
        squares = np.maximum(left[-1, -1] - left[:-1, -1] ** 2 / np.where(usable, sizes, np.inf), 0) + floor
        scores = np.where(usable, count * np.log(squares) + spent + prices, np.inf)
        pick = int(np.argmin(scores))
        chosen.append(pick)
        left, spent = left - np.outer(left[pick], left[pick]) / left[pick, pick], spent + prices[pick]
        best = min(best, (scores[pick], len(chosen), squares[pick]))
    return chosen[: best[1]], best[2]


def _lags_in(sketch: _Sketch, table: Table) -> list[Node]:
    used = [table.leaves[i] for monomial in sketch.monomials for i in monomial if i < len(table.leaves)]
    return [leaf for leaf in dict.fromkeys(used) if leaf.op == "lag"]


def likely_lags(lattice: Lattice, state: str, depth: int) -> list[Node]:
    """The lags, of at most `depth` rows, that help to predict the state, with the first lag of each such column."""
    found, rows = [], 0
    for reach in dict.fromkeys(min(depth, each) for each in (depth, 3, 1) if depth):
        # Where cells are missing, far lags leave few rows, and near ones deserve a look with all of theirs.
        if len(table := lattice.table(state, _leaves(lattice, reach))) >= max(1.3 * rows, _FEWEST_STEPS):
            sketches, rows = sorted(_sketches(table, state), key=lambda each: each.score), len(table)
            found += [leaf for sketch in sketches for leaf in _lags_in(sketch, table)]
    found = list(dict.fromkeys(found))[:_MOST_LAGS]
    return sorted({*found, *(lagged(source_of(leaf)[0], 1) for leaf in found)}, key=lambda leaf: source_of(leaf)[::-1])


def screen(series: Series, analysis: Analysis) -> Screen | None:
    """None where the times have no common step, or too few rows are complete. A long record is sampled."""
    if step_of(series) is None:
        return None
    whole = lattice_of(series)
    lattice = whole.part(stretches(len(whole), _MOST_ROWS))
    if lattice.is_sparse(0):
        return None
    most, nulls, scores, best, depths = most_lag(lattice, analysis), lattice.null_deviances(), [], [], [0]
    for column, state in enumerate(lattice.states):
        lags = likely_lags(lattice, state, most)
        table = lattice.table(state, [*_leaves(lattice, 0), *lags])
        if len(table) < _FEWEST_STEPS:
            return None
        best.append(_best_sketch(table, state))
        # Among so many lags, one pays its price by chance now and then.
        if lags and best[-1].score < _best_sketch(table.on(_leaves(lattice, 0)), state).score - SLIGHT * len(table):
            depths.append(depth_of(_lags_in(best[-1], table)))
        scores.append(best[-1].score + nulls[:, column].sum() - nulls[table.where, column].sum())
    null_score = float(whole.null_deviances().sum()) + len(best) * math.log(len(whole))
    gain = nulls.sum() + len(best) * math.log(len(lattice)) - sum(scores)
    return Screen(
        null_score - float(gain) * len(whole) / len(lattice),
        null_score,
        max(depths),
        all(len(monomial) == 1 for sketch in best for monomial in sketch.monomials),
        _reverses(lattice),
        float(np.mean([sketch.explained for sketch in best])),
    )


def _reverses(lattice: Lattice) -> bool:
    """Whether the Jacobian of a polynomial in the current row has a negative determinant on a tenth of the rows."""
    complete = lattice.without(np.isnan(lattice.values.sum(axis=1, keepdims=True)))
    tables = [complete.table(state, _leaves(lattice, 0)) for state in lattice.states]
    if len(tables[0]) < _FEWEST_STEPS:
        return False
    sketches = [next(_sketches(table, state)) for table, state in zip(tables, lattice.states, strict=True)]
    jacobians = np.array([[sketch.slope(leaf) for leaf in range(len(sketches))] for sketch in sketches])
    return bool(np.mean(np.linalg.det(jacobians.transpose(2, 0, 1)) < 0) > 0.1)
