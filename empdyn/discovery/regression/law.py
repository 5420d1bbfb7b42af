"""One state's candidate law, and what its form costs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, variable
from empdyn.base.model import run_constant
from empdyn.base.series import Series
from empdyn.discovery.description import law_length
from empdyn.discovery.regression.lattice import leaves_in, source_of
from empdyn.discovery.regression.table import Table
from empdyn.discovery.rewrites import rewritten
from empdyn.discovery.terms import Equation, Term

# A law must beat "nothing" by this much more than its length, since a random walk's statistics are not chi-squared.
_NULL_MARGIN = 4.0
# The library holds many more functions than monomials, and one of them fits noise better by chance.
_FUNCTION_PRICE = 2.0
_NARROW = 0.25
_LAG_PRICE = 2.0
_VARYING_PRICE = 2.0


class Law(NamedTuple):
    """One state's equation, with the way in which its constants are fitted."""

    equation: Equation
    known: frozenset[Term] = frozenset()
    """The terms whose coefficients are not fitted."""
    varying: tuple[int, ...] = ()
    """The constants that vary by run, by their order of appearance."""
    by_run: Floats | None = None
    """[run, constant]: their last values, where some vary. The equation holds the medians."""

    @property
    def key(self) -> tuple[object, ...]:
        return self.equation.shape, self.known, self.varying

    def run_values(self, parameters: Sequence[str], runs: Sequence[str]) -> dict[str, float]:
        """The last value in each run of the constants that vary, given the names of all in order of appearance."""
        if self.by_run is None:
            return {}
        return {
            run_constant(parameters[i], run): self.by_run[row, i] for i in self.varying for row, run in enumerate(runs)
        }

    def without(self, index: int) -> "Law":
        return Law(self.equation.without(index), self.known - {self.equation.terms[index]})

    def simpler(self) -> list["Law"]:
        return [Law(equation, self.known & set(equation.terms)) for (equation,) in rewritten([self.equation])]


@dataclass(frozen=True, eq=False)
class Prices:
    """What laws for one state add to their deviance. `plainer` gives the equation whose length a law has."""

    state: str
    series: Series
    table: Table
    parsimony: float
    plainer: Callable[[Equation], Equation]

    @cached_property
    def _narrow(self) -> set[Node]:
        narrow = self.table.rows.std(axis=0) < _NARROW * np.abs(self.table.rows.mean(axis=0))
        return {leaf for leaf, holds in zip(self.table.leaves, narrow, strict=True) if holds}

    def _length(self, law: Law) -> float:
        plain, constant = self.plainer(law.equation), math.log(self.table.observations)
        length = law_length([plain], [self.state], sum(leaf.op == "var" for leaf in self.table.leaves))
        length += _FUNCTION_PRICE * sum(bool(term.atoms) for term in plain.terms)
        # Over a narrow range every function is nearly straight, and its choice does the work of a constant.
        curved = [term for term in plain.terms if term.atoms or sum(n for _, n in term.powers) > 1]
        length += constant * any(set(leaves_in([term.node])) <= self._narrow for term in curved)
        # A frequency is the best of as many as there are rows.
        waves = [atom for term in plain.terms for atom in term.atoms if atom.op in ("sin", "cos")]
        length += constant * sum(variable(self.series.time) in leaves_in([atom]) for atom in waves)
        lags = [source_of(leaf)[1] for leaf in leaves_in([law.equation.node]) if leaf.op == "lag"]
        return length + sum(_LAG_PRICE + 2 * math.log(lag) for lag in lags) + _VARYING_PRICE * len(law.varying)

    def of(self, law: Law, constants: int, null: bool) -> float:
        """The price of a law with this many fitted constants."""
        count = self.table.observations
        length = -_NULL_MARGIN - 2 * math.log(len(self.series.states)) if null else self._length(law)
        # With few rows a constant buys more fit by chance than the asymptotic price allows for.
        crowding = 2 * constants * (constants + 1) / max(count - constants - 1, 0.1)
        return self.parsimony * length + constants * math.log(count) + crowding
