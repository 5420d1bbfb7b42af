"""Laws fitted straight to a table: the one-step likelihood of a map, and regression on a derivative."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from empdyn.base.arrays import Floats, floats
from empdyn.base.expression import Node, names, variable
from empdyn.base.measurement import Measurement
from empdyn.base.program import assemble
from empdyn.discovery.regression.families import Assessment, assess
from empdyn.discovery.regression.table import Constants, Table
from empdyn.discovery.scoring import IMPOSSIBLE, Evaluation, minimize

NO_CONSTANTS = "No constants were found with which the equations are defined at every row. Give `start` or `bounds`."
_BLOCK = 100_000


class Predictor:
    """One law at the rows of a table, for any values of the constants."""

    def __init__(self, law: Node, table: Table, constants: Constants) -> None:
        self.program, self.constants = assemble([law], names([law], "var"), constants.parameters), constants
        place = {leaf: column for column, leaf in enumerate(table.leaves)}
        # A variable that is only ever lagged has a slot that nothing reads.
        columns = [place.get(key, 0) for key in (*map(variable, self.program.variables), *self.program.lags)]
        self.rows = floats(table.rows[:, columns])
        cuts = {*range(0, len(table), _BLOCK), len(table), *(table.edges if constants.by_run else ())}
        self.pieces = [
            (slice(first, stop), constants.places[table.runs[first] if constants.by_run else 0])
            for first, stop in pairwise(sorted(cuts))
        ]

    def __call__(self, values: Floats) -> Floats:
        parts = [self.program.evaluate(self.rows[rows], values[places])[:, 0] for rows, places in self.pieces]
        return np.concatenate(parts) if parts else np.zeros(0)

    def blocks(self, values: Floats, roots: Floats, residuals: Floats) -> Iterator[tuple[Floats, Floats]]:
        """The derivatives by the constants, times `roots`, beside the residuals of the same rows."""
        for rows, places in self.pieces:
            slopes = self.program.linearize(self.rows[rows], values[places])[1][:, 0, self.program.width :]
            jacobian = np.zeros((len(slopes), len(values)))
            jacobian[:, places] = slopes * roots[rows, None]
            yield jacobian, residuals[rows]


@dataclass(frozen=True, eq=False)
class Regression:
    """Fitted laws. Where no constants make them possible, the deviance is infinite and `errors` are as given."""

    laws: Mapping[str, Node]
    constants: Constants
    errors: Mapping[str, Measurement]
    means: Mapping[str, Floats]
    evaluation: Evaluation
    converged: bool

    @property
    def deviance(self) -> float:
        return self.evaluation.deviance


def regress(
    laws: Mapping[str, Node],
    tables: Mapping[str, Table],
    errors: Mapping[str, Measurement],
    constants: Constants,
    tolerance: float = 1e-6,
) -> Regression:
    """Maximize the likelihood from the constants' values. The laws may share constants."""
    predictors = {state: Predictor(law, tables[state], constants) for state, law in laws.items()}

    def assessed(values: Floats) -> Sequence[Assessment]:
        found = [
            assess(errors[state], tables[state].target, law(values), tables[state].weights, tables[state].floor)
            for state, law in predictors.items()
        ]
        return [] if None in found else [each for each in found if each]

    def objective(values: Floats) -> Evaluation:
        def blocks() -> Iterator[tuple[Floats, Floats]]:
            for predictor, part in zip(predictors.values(), parts, strict=True):
                yield from predictor.blocks(values, part.roots, part.residuals)

        parts = assessed(values)
        return Evaluation(sum(part.deviance for part in parts), blocks) if parts else IMPOSSIBLE

    with np.errstate(all="ignore"):
        if any(each.family != "additive" for each in errors.values()) and not assessed(constants.values):
            # A start that predicts a negative amount may still lead, by least squares, to one that does not.
            constants = regress(laws, tables, dict.fromkeys(laws, Measurement()), constants, 1e-2).constants
    iterations = 200 if tolerance < 1e-3 else 25
    values, evaluation, converged = minimize(
        objective, constants.values, constants.low, constants.high, iterations, tolerance
    )
    with np.errstate(all="ignore"):
        fitted = {state: part.errors for state, part in zip(laws, assessed(values), strict=False)}
    means = {state: predictor(values) for state, predictor in predictors.items()}
    return Regression(laws, replace(constants, values=values), fitted or errors, means, evaluation, converged)
