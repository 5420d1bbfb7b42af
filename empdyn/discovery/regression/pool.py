"""The candidates for one state's equation, each judged by the likelihood of a table."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import Node, names
from empdyn.base.measurement import Measurement
from empdyn.base.series import Series
from empdyn.discovery.evolution import evolve
from empdyn.discovery.patterns import bends
from empdyn.discovery.problem import Problem, weighted_problem
from empdyn.discovery.proposer import Proposer
from empdyn.discovery.regression.direct import regress
from empdyn.discovery.regression.families import NOISE_CONSTANTS, family_price, standardized
from empdyn.discovery.regression.lattice import depth_of, leaves_in
from empdyn.discovery.regression.law import Law, Prices
from empdyn.discovery.regression.table import Table, packed
from empdyn.discovery.rules import rules_for
from empdyn.discovery.session import Session
from empdyn.discovery.terms import Equation, Term, constants_of, named
from empdyn.errors import FitError
from empdyn.spec.analysis import Analysis
from empdyn.spec.law import SearchSettings

_MOST_VARYING_TERMS = 5
_TOLERANCE = 1e-2


class Scored(NamedTuple):
    """A law at its best constants."""

    score: float
    law: Law
    errors: Measurement
    deviance: float
    constants: int
    mean: Floats


def demanded_leaves(search: SearchSettings, states: Sequence[str], leaves: Sequence[Node]) -> list[Node]:
    """The variables and lags that the user's required terms, known terms and factors name."""
    rules = rules_for(search, states, leaves).values()
    return leaves_in(node for each in rules for node in (each.factor, *(t.node for t in (*each.required, *each.known))))


class Pool:
    """Proposes and judges laws for `state`. `nulls` are the laws that would mean that nothing was found.

    `extra` gives terms from outside the library that suit a table, and `plainer` the equation whose length a law has.
    """

    def __init__(
        self,
        state: str,
        series: Series,
        table: Table,
        analysis: Analysis,
        nulls: Sequence[Law],
        extra: Callable[[Table], list[Term]] = lambda table: [],
        plainer: Callable[[Equation], Equation] = lambda equation: equation,
    ) -> None:
        self.state, self.states, self.table, self.analysis = state, series.states, table, analysis
        self.runs, self.angles, self.extra = series.runs, series.angles, extra
        self._proposers: dict[tuple[Node, ...], Proposer] = {}
        self.rules = self.proposer(table.leaves).rules[state]
        self.nulls = [law for law in nulls if self.rules.admits(law.equation) and not self.rules.known]
        self._prices = Prices(state, series, table, analysis.search.parsimony, plainer)
        self._waiting: list[tuple[list[Law], Measurement]] = []
        self.judged: dict[tuple[object, ...], Scored] = {}

    def proposer(self, leaves: Sequence[Node]) -> Proposer:
        if (key := tuple(leaves)) not in self._proposers:
            rows = self.table.on(leaves).rows
            self._proposers[key] = Proposer(self.states, leaves, rows, self.analysis.search, self.angles)
        return self._proposers[key]

    def moved(self, table: Table) -> "Pool":
        """A pool for the same rows with other weights, which starts from this one's leading laws."""
        pool, best = copy(self), self.best()
        pool.table, pool.judged, pool._prices = table, {}, replace(self._prices, table=table)
        pool.judge_all((each.law for each in (*self.ranked()[:8], *self.leaders())), best.errors)
        pool.explore(table.leaves, best.errors)
        return pool

    def resume(self, session: Session, kind: str, errors: Measurement) -> None:
        saved = session.resumed(f"{kind} {self.state}", self.table.leaves)
        self.judge_all((Law(each, frozenset(self.rules.known) & set(each.terms)) for (each,) in saved), errors)

    def save(self, session: Session, kind: str) -> None:
        session.save(f"{kind} {self.state}", [[each.law.equation] for each in self.ranked()[:20]])

    def is_null(self, law: Law) -> bool:
        return any(law.key[:2] == null.key[:2] for null in self.nulls)

    def price(self, law: Law, constants: int) -> float:
        """What a law with this many fitted constants adds to its deviance."""
        return self._prices.of(law, constants, self.is_null(law))

    def judge(self, law: Law, errors: Measurement) -> Scored:
        """Fit and keep a law. One that is impossible, or breaks a rule, scores infinity."""
        key = (*law.key, errors.family)
        before = self.judged.get(key)
        if before and before.score < math.inf and not any(map(constants_of, (t.node for t in law.equation.terms))):
            return before
        naming = named([law.equation], [law.known])
        parameters = names(naming.laws, "par")
        values = naming.values | law.run_values(parameters, self.runs)
        constants = packed(naming.laws, values, self.runs, [parameters[i] for i in law.varying])
        tables, families = {self.state: self.table}, {self.state: errors}
        fit = regress({self.state: naming.laws[0]}, tables, families, constants, _TOLERANCE)
        typical = np.median(by_run := fit.constants.values[constants.places], axis=0)
        law = law._replace(by_run=by_run if law.varying else None)
        law = law._replace(equation=naming.updated(dict(zip(parameters, typical.tolist(), strict=True)))[0])
        deviance, count = fit.deviance / self.table.redundancy, len(constants.values)
        score = deviance + self.price(law, count) + family_price(errors, self.table.observations)
        scored = Scored(
            score if self.rules.admits(law.equation) else math.inf,
            law,
            fit.errors[self.state],
            deviance,
            count + NOISE_CONSTANTS[errors.family],
            fit.means[self.state],
        )
        self.judged[key] = min(before or scored, scored, key=lambda each: each.score)
        return self.judged[key]

    def ranked(self, family: str | None = None) -> list[Scored]:
        """The possible laws, best first, each under its best family or under the one given."""
        best: dict[tuple[object, ...], Scored] = {}
        for scored in sorted(self.judged.values(), key=lambda each: each.score):
            if scored.score < math.inf and family in (None, scored.errors.family):
                best.setdefault(scored.law.key, scored)
        return list(best.values())

    def best(self) -> Scored:
        for scored in self.ranked():
            return scored
        raise FitError(f'No law for "{self.state}" obeys the settings of the search. Loosen them, or change `errors`.')

    def residuals(self, scored: Scored) -> Floats:
        return standardized(scored.errors, self.table.target, scored.mean, self.table.weights)

    def problem(self, table: Table, errors: Measurement) -> Problem:
        """The weighted regression that approximates the family's likelihood near the best law so far."""
        target, weights = table.target, table.weights
        best = next((each for each in self.ranked(errors.family) if not self.is_null(each.law)), None)
        if errors.family == "log":
            near = best.mean if best and table.target is self.table.target and best.errors.share < 0.5 else target
            target, weights = near * (1 + np.log(target / near)), weights / near**2
        elif errors.family != "additive" and best and table.target is self.table.target:
            weights = weights / best.errors.deviation(best.mean) ** 2
        problem = weighted_problem(table.rows, target, weights)
        rest = max(problem.rest, table.precision**2 * float(problem.target @ problem.target))
        return replace(problem, observations=table.observations, rest=rest)

    def proposals(self, table: Table, errors: Measurement, seeds: Sequence[Equation] = ()) -> list[Law]:
        """Polynomials, and then laws from the whole library, in the leaves of `table`."""
        proposer, problem = self.proposer(table.leaves), self.problem(table, errors)
        seeds = [seed for seed in seeds if set(leaves_in([seed.node])) <= set(table.leaves)]
        found = proposer.from_terms(self.state, problem, wide=False, keep=4, width=8)
        seeds += [each.equation for each in found[:2]]
        extra = self.extra(table)
        found += proposer.from_terms(self.state, problem, seeds=seeds, extra=extra, keep=8, each=3)
        alone = [Equation((term,), (1.0,)) for term in extra]
        found += [proposer.refined(self.state, problem, each) for each in alone if self.rules.admits(each)]
        return [Law(each.equation, frozenset(self.rules.known)) for each in found]

    def explore(self, leaves: Sequence[Node], errors: Measurement, most_terms: float = math.inf) -> None:
        """Judge the null laws and the proposals in some of the leaves. Those past `most_terms` wait for `deepen`."""
        for law in self.nulls:
            self.judge(law, errors)
        seeds = [each.law.equation for each in self.ranked(errors.family)[:3]]
        laws = self.proposals(self.table.on(leaves), errors, seeds)
        most_terms += len(self.rules.required) + len(self.rules.known)
        self.judge_all([law for law in laws if len(law.equation.terms) <= most_terms], errors)
        self._waiting.append(([law for law in laws if len(law.equation.terms) > most_terms], errors))

    def deepen(self) -> None:
        """Judge the long laws that have waited."""
        while self._waiting:
            self.judge_all(*self._waiting.pop())

    def judge_all(self, laws: Iterable[Law], errors: Measurement) -> None:
        for law in {law.key: law for law in reversed(list(laws))}.values():
            self.judge(law, errors)
        pruned = set()
        while (ranked := self.ranked(errors.family)) and (best := ranked[0]).law.key not in pruned:
            pruned.add(best.law.key)
            for law in best.law.simpler():
                self.judge(law, errors)

    def evolve(self, stop: Callable[[], bool]) -> None:
        """Search outside the library, if the residuals show that something is left or the law is a long one."""
        best, others = self.best(), self.ranked()[1:]
        unexplained = bends(self.residuals(best), np.column_stack([self.table.rows, best.mean]), 0.01)
        if not (unexplained or len(best.law.equation.terms) > 3 or self.analysis.backend == "pysr"):
            return
        used = leaves_in([best.law.equation.node])
        table = self.table.on([leaf for leaf in self.table.leaves if leaf.op == "var" or leaf in used])
        seeds = [each.law.equation for each in (best, *others[:10])]
        seeds = [seed for seed in seeds if set(leaves_in([seed.node])) <= set(table.leaves)]
        problem = self.problem(table, best.errors)
        found = evolve(self.proposer(table.leaves), self.state, problem, seeds, self.analysis, stop)
        self.judge_all((Law(each.equation, frozenset(self.rules.known)) for each in found[:8]), best.errors)

    def leaders(self) -> list[Scored]:
        """The best law of each number of terms, with and without lags, and the null laws."""
        best: dict[object, Scored] = {}
        for scored in self.ranked():
            depth = depth_of(leaves_in([scored.law.equation.node]))
            place = scored.law.key if self.is_null(scored.law) else (len(scored.law.equation.terms), min(depth, 2))
            best.setdefault(place, scored)
        return list(best.values())

    def vary_by_run(self) -> None:
        """Let the constants of short laws vary by run, and then share each one that need not.

        Runs that differ blur a pooled search, so the longest also propose laws on their own.
        """
        demanded = demanded_leaves(self.analysis.search, self.states, self.table.leaves)
        errors = self.best().errors
        table = self.table.on([leaf for leaf in self.table.leaves if leaf.op == "var" or leaf in demanded])
        laws = [each.law for each in sorted(self.leaders(), key=lambda each: each.constants)[:10]]
        for run in np.argsort(-np.bincount(table.runs), kind="stable")[:3]:
            if len(alone := table.take(table.runs == run)) >= 8:
                laws += self.proposals(alone, errors)
        free = []
        for law in {law.key: law for law in reversed(laws) if len(law.equation.terms) <= _MOST_VARYING_TERMS}.values():
            count = len(named([law.equation], [law.known]).values)
            free.append(self.judge(law._replace(varying=tuple(range(count))), errors))
        for scored in sorted(free, key=lambda each: each.score)[:5]:
            while varying := scored.law.varying:
                fewer = [scored.law._replace(varying=tuple(j for j in varying if j != i)) for i in varying]
                best = min((self.judge(law, errors) for law in fewer), key=lambda each: each.score)
                if best.score >= scored.score:
                    break
                scored = best
