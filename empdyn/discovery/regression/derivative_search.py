"""The search for a law by regression on the derivative."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from empdyn.base.arrays import Floats
from empdyn.base.expression import variable
from empdyn.base.measurement import Measurement
from empdyn.base.series import Series
from empdyn.base.workers import thread_map
from empdyn.discovery.patterns import persistence_of, redundancy
from empdyn.discovery.regression.direct import Regression, regress
from empdyn.discovery.regression.extras import forcing_terms
from empdyn.discovery.regression.law import Law
from empdyn.discovery.regression.pool import Pool, demanded_leaves
from empdyn.discovery.regression.rates import Rates, derivative_errors
from empdyn.discovery.regression.table import Table, stretches
from empdyn.discovery.regression.verdict import Candidate, Verdict, candidates_of, combined, decide, with_names
from empdyn.discovery.rules import allowed_operators
from empdyn.discovery.session import Session
from empdyn.discovery.starts import size_of
from empdyn.discovery.terms import Equation, Term
from empdyn.spec.analysis import Analysis

_SEARCHED_ROWS = 10_000
_FEWEST_INDEPENDENT = 20
_NO_SIGNAL = 10.0
_ADDITIVE = Measurement()


def with_memory(table: Table, mean: Floats) -> Table:
    """The table with as many independent rows as the residuals about `mean` show. Smoothing ties rows together."""
    memory = redundancy((table.target - mean) * np.sqrt(table.weights))
    return replace(table, redundancy=max(min(memory, len(table) / _FEWEST_INDEPENDENT), 1.0))


def _is_white(series: Series, state: str) -> bool:
    """Whether one measurement says nothing of the next, so that whatever a smoother makes of them is noise."""
    values = series.values[:, series.states.index(state)]
    chance = min(2.5 / np.sqrt(np.isfinite(values).sum()), 0.3)
    return state not in series.rates and persistence_of(values, np.zeros(len(values), np.int64)) < chance


class DerivativeSearch:
    """Searches once for each set of weights, and keeps the verdict of each."""

    def __init__(self, rates: Rates, analysis: Analysis, stochastic: bool) -> None:
        series, tables = rates.series, rates.tables
        self.errors = derivative_errors(rates, analysis)
        self.series, self.analysis, self.stochastic, self.stop = series, analysis, stochastic, Session(analysis.search)
        first = thread_map(
            lambda state: self._opened(state, tables[state]), series.states, analysis.threads, "Searching"
        )
        self.pools, self.verdicts = first, list[Verdict]()
        self.tables = {pool.state: replace(tables[pool.state], redundancy=pool.table.redundancy) for pool in first}

    def _opened(self, state: str, table: Table) -> Pool:
        search, time = self.analysis.search, variable(self.series.time)
        # A law that fits the derivative more closely than its own error has fitted the smoothed noise.
        errors = self.errors[state]
        precision = max(table.precision, size_of(errors) / size_of(table.target) if errors.any() else 0)
        precision = _NO_SIGNAL if _is_white(self.series, state) else precision
        table = replace(with_memory(table, table.target - errors), precision=precision)
        table = table.take(stretches(len(table), _SEARCHED_ROWS))
        if search.explicit_time is True or time in demanded_leaves(search, self.series.states, table.leaves):
            return self._explored(state, table)
        pool = self._explored(state, table.on(table.leaves[:-1]))
        unexplained = np.var(table.target - pool.best().mean) / (np.var(table.target) + 1e-300)
        if search.explicit_time == "auto" and not self.stochastic and unexplained > 0.1 and not self.stop():
            timed = self._explored(state, table)
            if np.var(table.target - timed.best().mean) < 0.3 * unexplained * np.var(table.target):
                return timed
        return pool

    def _explored(self, state: str, table: Table) -> Pool:
        series, time = self.series, variable(self.series.time)

        def extra(table: Table) -> list[Term]:
            forced = time in table.leaves and "sin" in allowed_operators(self.analysis.search)
            return forcing_terms(table, time) if forced else []

        pool = Pool(state, series, table, self.analysis, [Law(Equation())], extra)
        pool.resume(self.stop, "derivative", _ADDITIVE)
        pool.explore(table.leaves, _ADDITIVE)
        # A law that was fitted as if every row counted has absorbed some of the residuals' memory.
        for _ in range(3):
            table = with_memory(pool.table, pool.best().mean)
            if table.redundancy < 1.2 * pool.table.redundancy:
                break
            pool = pool.moved(table)
        pool.evolve(self.stop)
        if self.analysis.by_run is True:
            pool.vary_by_run()
        return pool

    def solve(self, tables: Mapping[str, Table], last: Regression | None) -> Regression:
        def reweighted(pool: Pool) -> Pool:
            weights = tables[pool.state].weights[stretches(len(tables[pool.state]), _SEARCHED_ROWS)]
            settled = self.stop() or np.allclose(weights, pool.table.weights, rtol=0.02)
            return pool if settled else pool.moved(replace(pool.table, weights=weights))

        pools = self.pools = thread_map(reweighted, self.pools, self.analysis.threads)

        for pool in pools:
            pool.save(self.stop, "derivative")

        def judge(laws: Sequence[Law]) -> Candidate:
            return combined([pool.judge(law, _ADDITIVE) for pool, law in zip(pools, laws, strict=True)])

        order = self.analysis.order
        left = (lambda name: f"drift of {name}") if self.stochastic else (lambda name: name + "'" * order)
        self.verdicts.append(decide(candidates_of(pools), judge, pools, left))
        laws, constants = with_names(self.verdicts[-1].chosen.laws, self.series, self.analysis.by_run)
        return regress(laws, tables, dict.fromkeys(laws, _ADDITIVE), constants)
