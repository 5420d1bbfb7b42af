"""The size of the noise as a function of the states and inputs, from shocks whose mean square is its square."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import ONE, Node, call, number, power, total, with_numbers
from empdyn.base.series import Series
from empdyn.discovery.description import law_length
from empdyn.discovery.patterns import bends, redundancy
from empdyn.discovery.problem import weighted_problem
from empdyn.discovery.proposer import Proposer
from empdyn.discovery.regression.direct import Predictor
from empdyn.discovery.regression.lattice import leaves_in
from empdyn.discovery.regression.table import Constants, Table, packed, stretches, table_of
from empdyn.discovery.scoring import IMPOSSIBLE, Evaluation, minimize
from empdyn.discovery.terms import Equation, equation_from, named, term_of
from empdyn.spec.analysis import Analysis
from empdyn.spec.law import SearchSettings
from empdyn.spec.regression import DiffusionForm

MEDIAN_OF_CHI_SQUARED = 0.4549364231195727
_MEAN_OF_ABSOLUTE = math.sqrt(2 / math.pi)
_LONGEST_STEP = 5
_MOST_KNOTS = 30
_SEARCHED_ROWS = 10_000
_FEW_LEAVES = 3
_NAME = "g"


@dataclass(frozen=True, eq=False)
class Amplitude:
    """A fitted law for the standard deviation of the shocks."""

    law: Node
    constants: Constants
    evaluation: Evaluation
    count: int
    """How many numbers it took from the data."""

    @property
    def numeric(self) -> Node:
        return with_numbers(self.law, self.constants.named())

    def at(self, table: Table) -> Floats:
        return Predictor(self.law, table, self.constants)(self.constants.values)


def increments(series: Series, state: str, leaves: Sequence[Node]) -> tuple[Table, Floats]:
    """The raw increments over their time steps, beside the leaves at the row where each begins; and those steps."""
    columns = dict(zip(series.states, series.values.T, strict=True)) | {series.time: series.times}
    columns |= dict(zip(series.inputs, series.input_values.T, strict=True))
    steps = np.diff(series.times)
    steps[(np.diff(series.run_of_row) != 0) | (steps > _LONGEST_STEP * series.typical_step)] = np.nan
    rows = np.column_stack([columns[leaf.name][:-1] for leaf in leaves])
    weights = series.weights[1:] / series.weights.mean() * steps / series.typical_step
    table = table_of(leaves, rows, np.diff(columns[state]) / steps, weights, series.run_of_row[:-1])
    return table, steps[table.where]


def shocks(table: Table, mean: Floats, steps: Floats) -> Table:
    """What a law leaves of a table of rates, scaled to one unit of time. A row where it is undefined is dropped."""
    left = replace(table, target=(table.target - mean) * np.sqrt(steps), weights=np.ones(len(table)))
    return left.take(np.isfinite(left.target))


def fit_amplitude(law: Node, constants: Constants, table: Table, iterations: int = 50) -> Amplitude:
    """Maximize the normal likelihood of the table's shocks. It needs only their variance to be right."""
    predictor, squares = Predictor(law, table, constants), table.target**2 + 1e-300

    def objective(values: Floats) -> Evaluation:
        sizes = predictor(values)
        deviance = float(np.sum(squares / sizes**2 + 2 * np.log(sizes))) + len(sizes) * math.log(2 * math.pi)
        roots, residuals = math.sqrt(2) / sizes, (squares / sizes**2 - 1) / math.sqrt(2)
        blocks = lambda: predictor.blocks(values, roots, residuals)  # noqa: E731
        return Evaluation(deviance, blocks) if math.isfinite(deviance) else IMPOSSIBLE

    values, evaluation, _ = minimize(objective, constants.values, constants.low, constants.high, iterations, 1e-4)
    return Amplitude(law, replace(constants, values=values), evaluation, int(constants.free.sum()))


def _of_equation(equation: Equation, table: Table, root: bool = False) -> Amplitude:
    naming = named([equation], taken={leaf.name for leaf in table.leaves})
    law = call("sqrt", naming.laws[0]) if root else naming.laws[0]
    return fit_amplitude(law, packed([law], naming.values), table)


def _polynomial(table: Table, degree: int) -> Amplitude:
    varying = [(leaf, len(np.unique(column[:1000]))) for leaf, column in zip(table.leaves, table.rows.T, strict=True)]
    terms = [term_of(power(leaf, n)) for leaf, levels in varying for n in range(1, min(degree, levels - 1) + 1)]
    level = math.sqrt(np.mean(table.target**2)) + 1e-150
    return _of_equation(equation_from([(term_of(ONE), level), *((term, 0.0) for term in terms)]), table)


def main_leaf(table: Table) -> int:
    """The leaf along which the size of the shocks changes most."""
    starts = np.linspace(0, len(table), min(8, len(table)), endpoint=False).astype(int)
    sizes = np.abs(table.target) - np.abs(table.target).mean()
    changes = [
        np.sum(np.add.reduceat(sizes[np.argsort(column)], starts) ** 2) if np.ptp(column) else -1
        for column in table.rows.T
    ]
    return int(np.argmax(changes))


def _smooth(table: Table, window: int | None) -> Amplitude:
    """A rolling median of the squared shocks, joined by straight lines.

    The median of a squared normal is 0.455 of its mean, so the bare median would shrink the noise by a third.
    """
    along = main_leaf(table)
    order, window = np.argsort(table.rows[:, along]), min(window or max(int(len(table) ** 0.8), 9), len(table))
    firsts = np.linspace(0, len(table) - window, min(2 * len(table) // window, _MOST_KNOTS)).astype(int)
    windows = [order[first : first + window] for first in firsts]
    knots, kept = np.unique([np.median(table.rows[rows, along]) for rows in windows], return_index=True)
    medians = np.array([np.median(table.target[windows[index]] ** 2) for index in kept])
    sizes = np.sqrt(np.maximum(medians / MEDIAN_OF_CHI_SQUARED, 1e-6 * np.mean(table.target**2) + 1e-300))
    pieces = []
    for low, high, slope in zip(knots[:-1], knots[1:], np.diff(sizes) / np.diff(knots), strict=True):
        held = call("min", call("max", table.leaves[along], number(low)), number(high))
        pieces.append(call("mul", number(slope), call("sub", held, number(low))))
    law = total([number(sizes[0]), *pieces])
    return replace(fit_amplitude(law, packed([], {}), table), count=len(knots))


def _symbolic(whole: Table, analysis: Analysis, angles: Sequence[str], extra: Sequence[Node]) -> Amplitude:
    """The best of the proposers' laws for the size, and of the roots of their polynomials for its square."""
    table, given = whole.take(stretches(len(whole), _SEARCHED_ROWS)), analysis.search
    sizes = np.abs(table.target) / np.abs(table.target).std() if np.ptp(np.abs(table.target)) else np.ones(len(table))
    telling = [
        leaf
        for leaf, column in zip(table.leaves, table.rows.T, strict=True)
        if bends(sizes - sizes.mean(), column[:, None], 0.05)
    ]
    if not telling:
        return _polynomial(whole, 0)
    # Among many columns, only those along which the size changes are worth a search.
    if len(table.leaves) > _FEW_LEAVES:
        table = table.on(
            [leaf for leaf in table.leaves if leaf in telling[: 2 * _FEW_LEAVES] or leaf in leaves_in(extra)]
        )
    # The user's required terms, signs and the like are those of the drift.
    kept = given.model_dump(include={"operators", "custom_operators", "degree"})
    search = SearchSettings.model_validate(kept | {"max_terms": 3})
    proposer, constant = Proposer([_NAME], table.leaves, table.rows, search, angles), _polynomial(table, 0)
    judged: dict[object, tuple[float, Amplitude]] = {None: (0.0, constant)}
    # Shocks that a smoother has spread over several rows are fewer than they seem.
    count = len(table) / redundancy(table.target) ** 0.5

    def score(pair: tuple[float, Amplitude]) -> float:
        return pair[1].evaluation.deviance * count / len(table) + pair[0] + pair[1].count * math.log(count)

    best, terms = constant, [term_of(node) for node in extra]
    for _ in range(2):
        sizes = best.at(table)
        weights = 1 / np.maximum(sizes, 0.1 * np.median(sizes)) ** 2
        for root, target in ((False, np.abs(table.target) / _MEAN_OF_ABSOLUTE), (True, table.target**2)):
            problem = replace(weighted_problem(table.rows, target, weights ** (1 + root)), observations=count)
            for _, equation, _ in proposer.from_terms(
                _NAME, problem, wide=not root, extra=terms, familiar=terms, keep=4, width=6
            ):
                if (
                    equation.terms
                    and (key := (equation.shape, root)) not in judged
                    and (len(equation.terms) > 1 or not root)
                ):
                    unfamiliar = equation_from(pair for pair in equation.pairs() if pair[0] not in terms)
                    length = given.parsimony * (law_length([unfamiliar], [""], len(table.leaves)) + 2 * root)
                    judged[key] = length, _of_equation(equation, table, root)
        if (best := min(judged.values(), key=score)[1]) is constant:
            break
    found = fit_amplitude(best.law, best.constants, whole)
    return found if found.evaluation.deviance < math.inf else _polynomial(whole, 0)


def estimate_amplitude(
    table: Table, form: DiffusionForm, analysis: Analysis, angles: Sequence[str] = (), extra: Sequence[Node] = ()
) -> Amplitude:
    """The noise's size in the given form. Where the shocks are too few for it, or all zero, it is a constant.

    `extra` holds further terms for the symbolic form.
    """
    degree = {"linear": 1, "quadratic": 2}.get(form, 0)
    if form == "constant" or len(table) < max(15, 5 * (1 + degree * len(table.leaves))) or not table.target.any():
        return _polynomial(table, 0)
    if form == "smooth":
        return _smooth(table, analysis.noise.window)
    return _symbolic(table, analysis, angles, extra) if form == "symbolic" else _polynomial(table, degree)
