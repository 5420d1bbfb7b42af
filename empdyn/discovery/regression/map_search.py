"""The search for a map: lags by a screen, terms by the shared proposers, and the one-step likelihood as the judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from empdyn.base.expression import ONE, Node, variable
from empdyn.base.measurement import Measurement
from empdyn.base.workers import thread_map
from empdyn.discovery.patterns import bends, is_rounding, remembers
from empdyn.discovery.regression.direct import regress
from empdyn.discovery.regression.extras import as_growth, forcing_terms, growth_terms
from empdyn.discovery.regression.families import families_for
from empdyn.discovery.regression.filter_search import FilterSearch
from empdyn.discovery.regression.filtering import Filtered
from empdyn.discovery.regression.lattice import Lattice, checked_lags, depth_of, leaves_in
from empdyn.discovery.regression.law import Law
from empdyn.discovery.regression.map_fitting import Fit, finished, require_steps
from empdyn.discovery.regression.noise import may_be_measured
from empdyn.discovery.regression.pool import Pool, demanded_leaves
from empdyn.discovery.regression.screen import likely_lags, most_lag
from empdyn.discovery.regression.table import Table, stretches
from empdyn.discovery.regression.verdict import Candidate, Verdict, candidates_of, combined, decide, with_names
from empdyn.discovery.rules import allowed_operators
from empdyn.discovery.session import Session
from empdyn.discovery.terms import Equation, Term, equation_from, term_of
from empdyn.errors import DataError, FitError
from empdyn.spec.analysis import Analysis

# Under measurement noise the regressions grow long false laws, which are slow to fit. So the filter comes before them.
_SHORT = 4
_FIRST_ROWS = 1_500
_SEARCHED_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Found:
    fit: Fit
    verdict: Verdict


def _nulls(state: str, table: Table) -> list[Law]:
    """A random walk, and white noise about zero or about a level."""
    own, level = term_of(variable(state)), equation_from([(term_of(ONE), float(table.target.mean()))])
    return [Law(equation_from([(own, 1.0)]), frozenset([own])), Law(Equation()), Law(level)]


def _demanded(lattice: Lattice, analysis: Analysis) -> list[Node]:
    """The leaves of every law: the current row, and whatever the user's terms name."""
    series = lattice.series
    current = [variable(name) for name in (*series.states, *series.inputs)]
    named = demanded_leaves(analysis.search, series.states, [*current, variable(series.time)])
    timed = [variable(series.time)] if analysis.search.explicit_time is True else []
    leaves = dict.fromkeys([*current, *timed, *map(checked_lags, named)])
    return sorted(leaves, key=lambda leaf: leaf.op == "lag")


def _explored(
    state: str,
    lattice: Lattice,
    leaves: Sequence[Node],
    lags: Sequence[Node],
    depth: int,
    analysis: Analysis,
    stop: Session,
) -> Pool:
    series, operators = lattice.series, allowed_operators(analysis.search)
    lags = [lag for lag in lags if lag not in leaves]
    table = lattice.table(state, [*leaves, *lags], depth)
    require_steps(state, table, 2)

    def extra(table: Table) -> list[Term]:
        forced = "sin" in operators and variable(series.time) in table.leaves
        terms = forcing_terms(table, variable(series.time)) if forced else []
        return terms + (growth_terms(table, state) if "exp" in operators else [])

    pool = Pool(state, series, table, analysis, _nulls(state, table), extra, partial(as_growth, state=state))
    families = families_for(lattice.values[:, series.states.index(state)], analysis)
    # Over a narrow range, logarithms order the laws as the values themselves do.
    wide = [each for each in families[1:] if each.family == "log" and table.target.max() > 3 * table.target.min()]
    pool.resume(stop, "map", families[0])
    first = [lag for lag in lags if depth_of([lag]) == 1]
    for some in dict.fromkeys([tuple(leaves), (*leaves, *first), (*leaves, *lags)]):
        for errors in (families[0], *wide):
            if not (pool.judged and stop()):
                pool.explore(some, errors, _SHORT)
    # An exact law has no noise whose family could be told.
    exact = any(is_rounding(pool.residuals(each)) for each in pool.ranked(families[0].family)[:1])
    if exact:
        pool.judged = {key: each for key, each in pool.judged.items() if each.errors.family == families[0].family}
    for law in [*(each.law for each in pool.ranked()[:3]), *pool.nulls]:
        for errors in families[: 1 if exact else None]:
            pool.judge(law, errors)
    if (best := pool.best()).errors.family != "additive" and not pool.is_null(best.law) and not stop():
        used = leaves_in([best.law.equation.node])
        pool.explore([*leaves, *(lag for lag in lags if lag in used)], best.errors, _SHORT)
    if analysis.by_run is True:
        pool.vary_by_run()
        for errors in families:
            pool.judge(pool.best().law, errors)
    return pool


def _leaves_something(pool: Pool) -> bool:
    residuals = pool.residuals(pool.best())
    return remembers(residuals) or bends(residuals, pool.table.where[:, None].astype(float))


def _may_be_forced(pool: Pool) -> bool:
    """Whether no law fits without time, or only one with far lags, which can mimic a season."""
    return depth_of(leaves_in([pool.best().law.equation.node])) > 2 or _leaves_something(pool)


def search(whole: Lattice, analysis: Analysis, stop: Session) -> Found:
    """Search a sample of a long record, and fit the chosen law to all of it.

    Under measurement noise, more rows only let the regressions grow longer false laws, so a small sample comes first.
    """
    if len(whole) > 2 * _FIRST_ROWS and may_be_measured(analysis):
        found = _searched(whole, _FIRST_ROWS, analysis, stop)
        if isinstance(found.fit, Filtered) or stop():
            return found
    return _searched(whole, _SEARCHED_ROWS, analysis, stop)


def _searched(whole: Lattice, rows: int, analysis: Analysis, stop: Session) -> Found:
    lattice, series = whole.part(stretches(len(whole), rows)), whole.series
    for state, column in zip(series.states, lattice.values.T, strict=True):
        if np.isnan(column).all():
            raise DataError(f'"{state}" has no values. A search needs every state; `fit` allows unobserved ones.')
    leaves = _demanded(lattice, analysis)
    sparse = lattice.is_sparse(depth_of(leaves))
    source = lattice.filled() if sparse else lattice
    # Interpolated cells have a memory of their own.
    most = 0 if sparse and analysis.max_lag is None else most_lag(source, analysis)
    while most and not sparse and lattice.is_sparse(most):
        most -= 1
    lags = {state: likely_lags(source, state, most) for state in series.states}
    depth, time = depth_of([*leaves, *(lag for each in lags.values() for lag in each)]), variable(series.time)

    def explored(state: str) -> Pool:
        pool = _explored(state, source, leaves, lags[state], depth, analysis, stop)
        if analysis.search.explicit_time == "auto" and time not in leaves and _may_be_forced(pool) and not stop():
            timed = _explored(state, source, [time, *leaves], lags[state], depth, analysis, stop)
            pool = timed if timed.best().score < pool.best().score and not _leaves_something(timed) else pool
        return pool

    pools = thread_map(explored, series.states, analysis.threads, "Searching for a map")
    filtering = None
    with stop.interruptible():
        for pool in pools:
            pool.save(stop, "map")
        filtering = _by_filter(pools, lattice, depth, sparse, stop)
        if filtering is None and not stop():
            short = [pool.best().law.key for pool in pools]
            thread_map(Pool.deepen, pools, analysis.threads, "Judging longer laws")
            if short != [pool.best().law.key for pool in pools]:
                filtering = _by_filter(pools, lattice, depth, sparse, stop)
        if filtering is None:
            thread_map(lambda pool: pool.evolve(stop), pools, analysis.threads, "Evolving")
            for pool in pools:
                pool.save(stop, "map")
    if sparse and filtering is None:
        raise FitError("No map could be followed across the missing cells. Give its equations to `fit`, with `start`.")

    def judge(laws: Sequence[Law]) -> Candidate:
        return combined([pool.judge(law, errors[pool.state]) for pool, law in zip(pools, laws, strict=True)])

    candidates = [each for each, _ in filtering.judged.values()] if filtering else candidates_of(pools)
    verdict = decide(candidates, filtering.judge if filtering else judge, pools, "{}[k+1]".format)
    laws, constants = with_names(verdict.chosen.laws, series, analysis.by_run)
    if filtering:
        noise = filtering.judged[verdict.chosen.key][1].noise
        return Found(finished(Filtered(laws, constants, noise), whole), verdict)
    errors: dict[str, Measurement] = {
        pool.state: next(each.errors for each in pool.ranked() if each.law.key == law.key)
        for pool, law in zip(pools, verdict.chosen.laws, strict=True)
    }
    return Found(regress(laws, whole.tables(laws), errors, constants), verdict)


def _by_filter(pools: Sequence[Pool], lattice: Lattice, depth: int, sparse: bool, stop: Session) -> FilterSearch | None:
    """The filter's search, where it is needed or beats the regression."""
    analysis, best = pools[0].analysis, [pool.best() for pool in pools]
    forced = sparse or analysis.measurement_noise is True
    settled = all(
        pool.is_null(each.law) or is_rounding(pool.residuals(each)) for pool, each in zip(pools, best, strict=True)
    )
    if not forced and (settled or stop() or not may_be_measured(analysis)):
        return None
    filtering = FilterSearch(pools, lattice, depth, stop)
    return filtering if filtering.run(combined(best), forced) else None
